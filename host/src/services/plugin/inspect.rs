//! Reads a component's imports, exports and metadata without compiling it.

use anyhow::{Context, Result, anyhow, bail, ensure};
use wasmparser::{Chunk, Parser, Payload};

use super::{Role, metadata};
use crate::values::words::hinted;

const PACKAGE: &str = "reviewbox:plugin/";
const GROUND_TRUTH: &str = "reviewbox:plugin/judge-input";

#[derive(Default)]
pub struct Surface<'a> {
    /// These two with their versions.
    pub imports: Vec<&'a str>,
    pub exports: Vec<&'a str>,
    pub metadata: Option<&'a [u8]>,
}

pub fn surface(bytes: &[u8]) -> Result<Surface<'_>> {
    if Parser::is_core_wasm(bytes) {
        let error = anyhow!("it is a core WebAssembly module, not a component");
        return Err(hinted(error, "`reviewbox plugin build` makes a component"));
    }
    ensure!(Parser::is_component(bytes), "it is not a WebAssembly component");
    read_outermost(bytes).context("it is not a valid WebAssembly component")
}

fn read_outermost(mut rest: &[u8]) -> Result<Surface<'_>> {
    let mut surface = Surface::default();
    let mut parser = Parser::new(0);
    loop {
        let Chunk::Parsed { consumed, payload } = parser.parse(rest, true)? else { bail!("it ends early") };
        rest = &rest[consumed..];
        match payload {
            Payload::ComponentImportSection(imports) => {
                for import in imports {
                    surface.imports.push(import?.name.name);
                }
            }
            Payload::ComponentExportSection(exports) => {
                for export in exports {
                    surface.exports.push(export?.name.name);
                }
            }
            Payload::CustomSection(section) if section.name() == metadata::SECTION => {
                surface.metadata = Some(section.data());
            }
            Payload::ModuleSection { unchecked_range, .. } | Payload::ComponentSection { unchecked_range, .. } => {
                rest = rest.get(unchecked_range.len()..).context("it ends early")?;
            }
            Payload::End(_) => return Ok(surface),
            _ => {}
        }
    }
}

fn split_version(name: &str) -> (&str, &str) {
    name.split_once('@').unwrap_or((name, ""))
}

impl Surface<'_> {
    /// The wanted role, or else the first that the component has, with its interface version.
    pub fn role(&self, wanted: Option<Role>) -> Result<(Role, String)> {
        let roles = Role::ALL.into_iter().filter_map(|role| Some((role, self.exported_version(role)?)));
        let Some((role, version)) = roles.min_by_key(|(role, _)| Some(*role) != wanted) else {
            bail!("it is not a reviewbox plugin: it exports none of {PACKAGE}{{review, judge, strategy}}");
        };
        if let Some(wanted) = wanted.filter(|wanted| *wanted != role) {
            let error = anyhow!("it is a {}, not a {}", role.noun(), wanted.noun());
            return Err(hinted(error, format!("its flag is `--{role}`")));
        }
        ensure!(
            version.starts_with("1."),
            "it was built for version {version:?} of the plugin interface, and this reviewbox has version 1"
        );
        ensure!(
            role == Role::Judge || !self.imported_interfaces().any(|import| import == GROUND_TRUTH),
            "it is a {} that imports {GROUND_TRUTH}, and only a judge may see ground truth",
            role.noun()
        );
        Ok((role, version.to_owned()))
    }

    /// Without their versions.
    pub fn imported_interfaces(&self) -> impl Iterator<Item = &str> {
        self.imports.iter().map(|import| split_version(import).0)
    }

    fn exported_version(&self, role: Role) -> Option<&str> {
        let mut exports = self.exports.iter().map(|export| split_version(export));
        exports.find(|(name, _)| name.strip_prefix(PACKAGE) == Some(role.interface())).map(|(_, version)| version)
    }
}
