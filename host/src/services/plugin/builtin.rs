//! The components that ship inside the command. `cargo xtask plugins` rebuilds them.

use include_dir::{Dir, include_dir};

use super::Role;

static COMPONENTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/host/builtins");

pub struct Builtin {
    pub role: Role,
    pub name: &'static str,
    pub bytes: &'static [u8],
}

/// By role, then name.
pub fn all() -> impl Iterator<Item = Builtin> {
    Role::ALL.into_iter().flat_map(|role| {
        COMPONENTS.files().filter_map(move |file| {
            let name = file.path().to_str()?.strip_suffix(".wasm")?.strip_prefix(&format!("{role}-"))?;
            Some(Builtin { role, name, bytes: file.contents() })
        })
    })
}

pub fn names(role: Option<Role>) -> Vec<&'static str> {
    all().filter(|builtin| role.is_none_or(|role| role == builtin.role)).map(|builtin| builtin.name).collect()
}

/// Prefers the wanted role, and else gives another, so that the caller can say which it has.
pub fn find(name: &str, role: Option<Role>) -> Option<&'static [u8]> {
    let named = all().filter(|builtin| builtin.name == name);
    named.min_by_key(|builtin| Some(builtin.role) != role).map(|builtin| builtin.bytes)
}
