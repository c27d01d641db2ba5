//! Compiles plugins and wraps them as components.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use wasm_encoder::{ComponentSection, CustomSection};
use wit_component::ComponentEncoder;

use crate::plugin::{COMPONENTS, Plugin, SOURCES_SECTION};

const TARGET: &str = "wasm32-unknown-unknown";

pub fn components(root: &Path, plugins: &[&Plugin]) -> Result<()> {
    // Its own folder, because another toolchain would invalidate the host's build scripts.
    let target_dir = root.join("target/plugins");
    fs::create_dir_all(root.join(COMPONENTS))?;
    for plugin in plugins {
        // One at a time, so that no plugin's features leak into another.
        compile(root, &target_dir, plugin)?;
        let module = target_dir.join(TARGET).join("plugin").join(format!("{}.wasm", plugin.package.replace('-', "_")));
        let component = wrap(&module, plugin).with_context(|| format!("can't wrap {}", module.display()))?;
        fs::write(&plugin.component, &component)?;
        eprintln!("{:>4} KiB  {}", component.len().div_ceil(1024), plugin.component.strip_prefix(root)?.display());
    }
    Ok(())
}

fn compile(root: &Path, target_dir: &Path, plugin: &Plugin) -> Result<()> {
    let mut cargo = cargo();
    let flags = [remap_flags(root), vec!["-Ctarget-feature=+simd128".to_owned()]].concat();
    cargo.current_dir(root).env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    cargo.args(["build", "--quiet", "--profile", "plugin", "--target", TARGET, "--package", &plugin.package]);
    let status = cargo.arg("--target-dir").arg(target_dir).status();
    ensure!(
        status.with_context(|| format!("can't run {}", cargo.get_program().display()))?.success(),
        "plugins/{} doesn't build\n  hint: if the target is missing, run `rustup target add {TARGET}`, \
         or set REVIEWBOX_WASM_TOOLCHAIN to a toolchain that has it",
        plugin.folder
    );
    Ok(())
}

fn cargo() -> Command {
    let Some(toolchain) = env::var_os("REVIEWBOX_WASM_TOOLCHAIN").filter(|path| !path.is_empty()) else {
        return Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    };
    let bin = Path::new(&toolchain).join("bin");
    let mut cargo = Command::new(bin.join("cargo"));
    cargo.env("RUSTC", bin.join("rustc"));
    cargo
}

/// Panic messages hold source paths, which must not tell of the machine that built them.
fn remap_flags(root: &Path) -> Vec<String> {
    let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
    let registries = cargo_home.and_then(|home| fs::read_dir(home.join("registry/src")).ok());
    let mut flags = vec![format!("--remap-path-prefix={}=.", root.display())];
    for registry in registries.into_iter().flatten().flatten() {
        flags.push(format!("--remap-path-prefix={}=crates", registry.path().display()));
    }
    flags
}

fn wrap(module: &Path, plugin: &Plugin) -> Result<Vec<u8>> {
    let mut component = ComponentEncoder::default().validate(true).module(&fs::read(module)?)?.encode()?;
    for (name, data) in [("reviewbox:manifest", &plugin.manifest), (SOURCES_SECTION, &plugin.sources_digest)] {
        CustomSection { name: name.into(), data: data.as_bytes().into() }.append_to_component(&mut component);
    }
    Ok(component)
}
