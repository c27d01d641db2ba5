//! From `--dataset` to the paths of a dataset's parts.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};

use super::sample;
use crate::storage::files::{self, parent};
use crate::values::words::hinted;

/// A built-in name or a folder, and parts to take from elsewhere.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DatasetSpec {
    pub dataset: Option<PathBuf>,
    pub prs: Option<PathBuf>,
    pub annotations: Option<PathBuf>,
    pub contexts: Option<PathBuf>,
}

impl DatasetSpec {
    pub fn named(dataset: impl Into<PathBuf>) -> Self {
        Self { dataset: Some(dataset.into()), ..Self::default() }
    }

    /// The command that lists this dataset's problems.
    fn check_command(&self) -> String {
        let parts = [
            ("", &self.dataset),
            ("--prs ", &self.prs),
            ("--annotations ", &self.annotations),
            ("--contexts ", &self.contexts),
        ];
        let given = parts.into_iter().filter_map(|(flag, path)| Some(format!(" {flag}{}", path.as_ref()?.display())));
        format!("reviewbox dataset check{}", given.collect::<String>())
    }
}

pub struct Layout {
    pub(super) check_command: String,
    pub name: String,
    pub is_partial: bool,
    pub prs: PathBuf,
    pub annotations: PathBuf,
    pub contexts: PathBuf,
    pub evals: PathBuf,
    pub sources: PathBuf,
}

impl Layout {
    /// `pulled` is the name and folder of a download that stands for the spec's dataset.
    pub fn find(spec: &DatasetSpec, pulled: Option<(&str, PathBuf)>) -> Result<Self> {
        let (name, place) = match (pulled, spec.dataset.as_ref().or(spec.prs.as_ref())) {
            (Some((name, folder)), _) => (Some(name), folder),
            (None, Some(path)) if path.as_os_str() != sample::NAME => (None, path.clone()),
            _ => (Some(sample::NAME), sample::unpack()?),
        };
        let prs = if place.is_dir() { spec.prs.clone().map_or_else(|| rows_in(&place), Ok)? } else { place.clone() };
        if !prs.exists() {
            let error = anyhow!("there is no dataset at {}", prs.display());
            return Err(hinted(
                error,
                "name `sample`, `swe-prbench` or a folder that holds prs.jsonl; `reviewbox dataset pull --help` lists more",
            ));
        }
        let root = match rows_in(&place) {
            Ok(rows) => parent(&rows).to_owned(),
            Err(_) if place.is_dir() => place,
            Err(_) => parent(&prs).to_owned(),
        };
        let part = |given: &Option<PathBuf>, name: &str| match given {
            Some(folder) if !folder.is_dir() => Err(anyhow!("`--{name}`: there is no folder {}", folder.display())),
            Some(folder) => Ok(folder.clone()),
            None => Ok(beside_or_above(&root, name)),
        };
        Ok(Self {
            check_command: spec.check_command(),
            name: name.map_or_else(|| name_of(&root), str::to_owned),
            is_partial: false,
            prs: spec.prs.clone().unwrap_or(prs),
            annotations: part(&spec.annotations, "annotations")?,
            contexts: part(&spec.contexts, "contexts")?,
            evals: beside_or_above(&root, "evals"),
            sources: beside_or_above(&root, "sources"),
        })
    }

    /// A file beside the rows, or above their `dataset/`.
    pub(super) fn find_beside(&self, name: &str) -> Option<PathBuf> {
        let root = parent(&self.prs);
        let above = root.ends_with("dataset").then(|| parent(root).join(name));
        [root.join(name)].into_iter().chain(above).find(|path| path.is_file())
    }
}

fn rows_in(folder: &Path) -> Result<PathBuf> {
    let places = ["prs.jsonl", "dataset/prs.jsonl", "prs.json", "dataset/prs.json"];
    places.iter().map(|place| folder.join(place)).find(|path| path.exists()).ok_or_else(|| {
        let error = anyhow!("{} is not a dataset: it has no prs.jsonl or dataset/prs.jsonl", folder.display());
        hinted(error, "name the folder that holds prs.jsonl and annotations/")
    })
}

/// Each part may be at a dataset's root or under its `dataset/`.
fn beside_or_above(root: &Path, name: &str) -> PathBuf {
    let above = Some(parent(root).join(name)).filter(|_| root.ends_with("dataset"));
    let places = [Some(root.join(name)), above, Some(root.join("dataset").join(name))];
    places.into_iter().flatten().find(|path| path.is_dir()).unwrap_or_else(|| root.join(name))
}

pub(super) fn name_of(root: &Path) -> String {
    let root = root.canonicalize().unwrap_or_else(|_| root.to_owned());
    let named = if root.ends_with("dataset") { parent(&root) } else { &root };
    named.file_name().map_or_else(|| "dataset".to_owned(), |name| files::safe_name(&name.to_string_lossy()))
}
