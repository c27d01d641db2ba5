//! The three SDKs' files, which `reviewbox plugin new` writes into a project.
//!
//! They are here because a package can ship only what is under its own folder.

use include_dir::{Dir, include_dir};

/// Each file's path in the project's copy of an SDK, and its content. To build, a copy also needs `wit/`.
pub type Files = Vec<(String, &'static [u8])>;

/// This crate, without the other two.
pub fn files() -> Files {
    static SRC: Dir = include_dir!("$CARGO_MANIFEST_DIR/src");
    // In a packaged crate this is the manifest that cargo rewrote. It builds as well, because it
    // names no file outside `src/`.
    [vec![("Cargo.toml".to_owned(), include_bytes!("../Cargo.toml").as_slice())], under("src/", &SRC)].concat()
}

/// The Python package.
pub fn python() -> Files {
    static PACKAGE: Dir = include_dir!("$CARGO_MANIFEST_DIR/python/reviewbox_sdk");
    under("", &PACKAGE)
}

/// The JavaScript package's modules.
pub fn js() -> Files {
    static MODULES: Dir = include_dir!("$CARGO_MANIFEST_DIR/js/reviewbox-sdk");
    under("", &MODULES)
}

fn under(prefix: &str, folder: &'static Dir) -> Files {
    let own = folder.files().map(|file| (format!("{prefix}{}", file.path().display()), file.contents()));
    let inner = folder.dirs().filter(|inner| !inner.path().ends_with("__pycache__"));
    own.chain(inner.flat_map(|inner| under(prefix, inner))).collect()
}
