//! How messages are worded: errors with advice, counts, and others' text made harmless.

use std::fmt::{self, Display};

/// Text from a plugin, dataset or server, without anything that could steer a terminal.
pub fn plain(text: &str) -> String {
    let reorders = |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    console::strip_ansi_codes(text)
        .chars()
        .filter(|&c| matches!(c, '\n' | '\t') || !(c.is_control() || reorders(c)))
        .collect()
}

/// An error with advice on what to do next, which is printed on a line of its own.
pub fn hinted(error: impl Into<anyhow::Error>, advice: impl Into<String>) -> anyhow::Error {
    anyhow::Error::new(Hint { advice: advice.into(), error: error.into() })
}

#[derive(Debug)]
struct Hint {
    advice: String,
    error: anyhow::Error,
}

impl Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "({})", self.advice)
    }
}

impl std::error::Error for Hint {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.error.as_ref())
    }
}

/// An error's causes as one line, and its advice.
pub fn explain(error: &anyhow::Error) -> (String, impl Iterator<Item = &str>) {
    let causes: Vec<String> = error.chain().filter(|cause| !cause.is::<Hint>()).map(ToString::to_string).collect();
    (causes.join(": "), error.chain().filter_map(|cause| Some(cause.downcast_ref::<Hint>()?.advice.as_str())))
}

/// An error's causes and advice as one line, for storing with a record.
pub fn one_line(error: &anyhow::Error) -> String {
    let (causes, advice) = explain(error);
    advice.fold(causes, |line, advice| format!("{line} ({advice})"))
}

/// "1 record", "2 records".
pub fn count(number: usize, noun: &str) -> String {
    match (number, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{number} {stem}ies"),
        (_, None) => format!("{number} {noun}s"),
    }
}

/// "a, b, c and 4 more".
pub fn some_of(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 3;
    let shown = names.iter().take(SHOWN).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if names.len() > SHOWN { format!("{shown} and {} more", names.len() - SHOWN) } else { shown }
}
