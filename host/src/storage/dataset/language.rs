//! The programming language of a file or a change, going by paths.

use std::collections::BTreeMap;

use reviewbox_sdk::Diff;

pub fn of_path(path: &str) -> Option<&'static str> {
    Some(match path.rsplit_once('.')?.1 {
        "py" | "pyi" => "Python",
        "js" | "jsx" | "mjs" | "cjs" => "JavaScript",
        "ts" | "tsx" | "mts" | "cts" => "TypeScript",
        "go" => "Go",
        "java" => "Java",
        "rs" => "Rust",
        "rb" => "Ruby",
        "c" => "C",
        "cc" | "cpp" | "cxx" | "hpp" => "C++",
        "cs" => "C#",
        "kt" => "Kotlin",
        "scala" => "Scala",
        "swift" => "Swift",
        "php" => "PHP",
        _ => return None,
    })
}

/// That of the most changed lines.
pub fn of_diff(diff: &Diff) -> Option<&'static str> {
    let mut lines: BTreeMap<&str, usize> = BTreeMap::new();
    for file in &diff.files {
        if let Some(language) = of_path(file.path()) {
            *lines.entry(language).or_default() += file.lines().count();
        }
    }
    lines.into_iter().max_by_key(|(_, lines)| *lines).map(|(language, _)| language)
}
