//! What a reviewer finds.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use crate::diff::Line;

/// One finding: a single concern, and where it is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Issue {
    /// Set by the host when it shows the issue to a judge. Opaque.
    pub id: String,
    /// What is wrong, and why it matters.
    pub body: String,
    /// The path from the repository's root.
    pub file: Option<String>,
    /// The line in the new file, counted from 1.
    pub line: Option<u32>,
    /// The last line, when the issue spans several.
    pub end_line: Option<u32>,
    /// How much it matters.
    pub severity: Option<Severity>,
    /// A model's word that [`Severity::parse`] doesn't know. The host gets it as written, so that it passes no gate.
    pub unknown_severity: Option<String>,
}

impl Serialize for Issue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("body", &self.body)?;
        map.serialize_entry("file", &self.file)?;
        map.serialize_entry("line", &self.line)?;
        if let Some(end_line) = &self.end_line {
            map.serialize_entry("end_line", end_line)?;
        }
        map.serialize_entry("severity", &self.severity.map(Severity::as_str).or(self.unknown_severity.as_deref()))?;
        map.end()
    }
}

impl Issue {
    /// An issue with no location or severity.
    pub fn new(body: impl Into<String>) -> Self {
        Self {
            id: String::new(),
            body: body.into(),
            file: None,
            line: None,
            end_line: None,
            severity: None,
            unknown_severity: None,
        }
    }

    /// Places the issue at a diff's [`Line`], at `("path", 12)`, or in `"path"`.
    #[must_use]
    pub fn at(self, location: impl Into<Location>) -> Self {
        let Location { file, line } = location.into();
        Self { file: Some(file).filter(|file| !file.is_empty()), line, ..self }
    }

    /// Sets the severity.
    #[must_use]
    pub fn severity(self, severity: Severity) -> Self {
        Self { severity: Some(severity), unknown_severity: None, ..self }
    }
}

/// What [`Issue::at`] takes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub(crate) file: String,
    pub(crate) line: Option<u32>,
}

impl From<Line<'_>> for Location {
    fn from(line: Line<'_>) -> Self {
        Self::from((line.path, line.number))
    }
}

impl From<&Line<'_>> for Location {
    fn from(line: &Line<'_>) -> Self {
        Self::from(*line)
    }
}

impl<P: Into<String>> From<(P, u32)> for Location {
    fn from((file, line): (P, u32)) -> Self {
        Self { file: file.into(), line: Some(line) }
    }
}

impl From<&str> for Location {
    fn from(file: &str) -> Self {
        Self { file: file.to_owned(), line: None }
    }
}

/// How much an issue matters. The most severe sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[non_exhaustive]
pub enum Severity {
    /// Breaks production, loses data or opens a security hole.
    P0,
    /// Should be fixed before the merge.
    P1,
    /// A credible risk.
    P2,
}

impl Severity {
    /// Reads `P0`, `P1` or `P2` in any letter case, or a word such as `critical`, `warning` or `low`.
    /// `None` for any other word, and for words that disagree, as in `medium-high`.
    pub fn parse(text: &str) -> Option<Self> {
        const WORDS: [(Severity, &str); 3] = [
            (Severity::P0, "p0 critical blocker blocking fatal error severe urgent"),
            (Severity::P1, "p1 high major important warning warn"),
            (
                Severity::P2,
                "p2 p3 p4 medium moderate low minor trivial nit nitpick note info informational suggestion style",
            ),
        ];
        let of = |word: &str| WORDS.iter().find(|(_, words)| words.split(' ').any(|it| it == word)).map(|(it, _)| *it);
        let text = text.to_ascii_lowercase();
        let mut words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let first = words.next()?;
        // After a code, as in `P1 (critical path)`, only another code can disagree.
        let is_code = |word: &str| word.len() == 2;
        let mut others = words.filter(|word| is_code(word) || !is_code(first)).filter_map(of);
        of(first).filter(|&severity| others.all(|other| other == severity))
    }

    /// `P0`, `P1` or `P2`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::P0 => "P0",
            Self::P1 => "P1",
            Self::P2 => "P2",
        }
    }
}
