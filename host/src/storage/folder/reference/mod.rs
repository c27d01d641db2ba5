//! The reference harness's files, which an entry has beside its records so that people's scripts
//! keep working. That harness's names and keys appear nowhere else.
//!
//! `wire` has the files' shapes. `write` makes a record's three files, and `report` an entry's two.
//! `read` gives back reviews and verdicts for rescoring, and `import` the scores as they stand.

mod import;
mod read;
mod report;
mod wire;
mod write;

use std::path::{Path, PathBuf};

pub use self::import::import_results;
pub use self::read::{Foreign, Listed, is_entry, raw_response};
pub use self::report::write_report;
pub use self::write::{Extras, write_record};
use crate::storage::files;

/// The files that sum up a whole entry.
pub const REPORT_FILES: [&str; 2] = ["eval_report.json", "validation_failures.json"];

/// Whether a name in an entry's folder is one of that harness's.
pub fn is_part(name: &str) -> bool {
    REPORT_FILES.contains(&name) || [Part::REVIEW, Part::VERDICTS, Part::RESULT].iter().any(|part| part.folder == name)
}

/// The frozen contexts: our name, the name in their files, and the name in file names.
const CONFIGS: [[&str; 3]; 3] = [
    ["A", "config_A", "config_A_diff_only"],
    ["B", "config_B", "config_B_with_file_content"],
    ["C", "config_C", "config_C_full_context"],
];

/// A context's three names, from any of them. Other contexts have only one.
fn config_names(name: &str) -> [&str; 3] {
    CONFIGS.into_iter().find(|names| names.contains(&name)).unwrap_or([name; 3])
}

/// One of the three files that a record has.
#[derive(Clone, Copy)]
struct Part {
    folder: &'static str,
    ending: &'static str,
}

impl Part {
    const REVIEW: Self = Self { folder: "agent_outputs", ending: "_agent.json" };
    const VERDICTS: Self = Self { folder: "judge_outputs", ending: "_judge.json" };
    const RESULT: Self = Self { folder: "eval_results", ending: "_eval.json" };

    fn path(self, folder: &Path, stem: &str) -> PathBuf {
        folder.join(self.folder).join(format!("{stem}{}", self.ending))
    }

    /// The stems of the files of this kind, in the order of their names.
    fn stems(self, folder: &Path) -> anyhow::Result<Vec<String>> {
        let stem = |path: &PathBuf| Some(path.file_name()?.to_str()?.strip_suffix(self.ending)?.to_owned());
        Ok(files::list(&folder.join(self.folder))?.iter().filter_map(stem).collect())
    }
}

/// What a record's three file names begin with.
fn stem(file_stem: &str, context: &str) -> String {
    let [.., in_file_names] = config_names(context);
    format!("{}_{}", files::safe_name(file_stem), files::safe_name(in_file_names))
}
