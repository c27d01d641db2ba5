//! Headings, tables and notes, with a file for each way to lay them out. Any text in them may come
//! from a stranger, so each of those files makes it harmless for its own format.

mod latex;
mod markdown;
mod terminal;

use anyhow::Result;
use console::measure_text_width;
use serde::Serialize;

use super::notes::Note;
use crate::values::words::plain;

const GAP: &str = "  ";
/// Stands for a figure that doesn't exist.
pub const NONE: &str = "–";

/// A result that can be printed in every format.
pub trait Printable: Serialize {
    fn document(&self) -> Document;
    fn csv(&self) -> Result<String>;
}

#[derive(Default)]
pub struct Document(Vec<Block>);

enum Block {
    Heading { title: String, detail: String },
    Table(Table),
    Notes(Vec<Note>),
}

struct Table {
    title: String,
    columns: Vec<Column>,
    /// How many of the first columns say what a row is. A table too wide for a terminal or a page is cut into
    /// several, and each begins with these.
    keys: usize,
}

pub struct Column {
    head: String,
    kind: Kind,
    cells: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Text,
    Number,
    /// The number that the table is about.
    Headline,
    /// Drawn in characters, so only for terminals.
    Picture,
}

impl Column {
    fn width(&self) -> usize {
        self.cells.iter().chain([&self.head]).map(|text| measure_text_width(text)).max().unwrap_or(0)
    }

    pub fn new(head: &str, kind: Kind, cells: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let line = |text: &str| plain(text).replace(['\n', '\t', '\u{2028}', '\u{2029}'], " ");
        Self { head: line(head), kind, cells: cells.into_iter().map(|cell| line(cell.as_ref())).collect() }
    }
}

impl Document {
    pub fn heading(&mut self, title: impl Into<String>, detail: impl Into<String>) {
        self.0.push(Block::Heading { title: title.into(), detail: detail.into() });
    }

    /// A table with no rows, or with nothing but keys, is left out.
    pub fn table(&mut self, title: impl Into<String>, keys: usize, columns: Vec<Column>) {
        if columns.get(keys).is_some_and(|column| !column.cells.is_empty()) {
            self.0.push(Block::Table(Table { title: title.into(), columns, keys }));
        }
    }

    pub fn notes(&mut self, notes: impl IntoIterator<Item = Note>) {
        let notes: Vec<Note> = notes.into_iter().collect();
        if !notes.is_empty() {
            self.0.push(Block::Notes(notes));
        }
    }

    /// For the formats that have no place for them.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        let notes = self.0.iter().flat_map(|block| if let Block::Notes(notes) = block { &notes[..] } else { &[] });
        notes.filter(|note| note.warning).map(|note| note.text.as_str())
    }
}

impl Table {
    /// The columns that mean something outside a terminal.
    fn written_columns(&self) -> Vec<&Column> {
        self.columns.iter().filter(|column| column.kind != Kind::Picture).collect()
    }

    /// Cuts the columns into tables of at most so many characters across, each of which begins with the keys.
    fn parts<'a>(&self, columns: Vec<&'a Column>, width: usize) -> Vec<Vec<&'a Column>> {
        let (keys, values) = columns.split_at(self.keys);
        let mut parts: Vec<Vec<&Column>> = Vec::new();
        for &column in values {
            match parts.last_mut().filter(|part| span(part.iter().copied()) + column.width() <= width) {
                Some(part) => part.push(column),
                None => parts.push([keys, &[column]].concat()),
            }
        }
        parts
    }
}

fn span<'a>(columns: impl IntoIterator<Item = &'a Column>) -> usize {
    columns.into_iter().map(|column| column.width() + GAP.len()).sum()
}

/// Others' words on one line, so that they can't pass for another of ours.
pub fn one_row(text: &str) -> String {
    plain(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The start of a text, on one line.
pub fn excerpt(text: &str, longest: usize) -> String {
    let line = one_row(text);
    if line.chars().count() <= longest { line } else { line.chars().take(longest - 1).chain(['…']).collect() }
}

pub fn decimal(value: Option<f64>) -> String {
    value.map_or(NONE.to_owned(), |value| format!("{value:.3}"))
}

pub fn range(interval: Option<[f64; 2]>) -> String {
    interval.map_or(NONE.to_owned(), |[low, high]| format!("{low:.3}–{high:.3}"))
}

pub fn whole(number: Option<impl ToString>) -> String {
    number.map_or(NONE.to_owned(), |number| number.to_string())
}

pub fn dollars(amount: Option<f64>) -> String {
    match amount {
        None => "unknown".to_owned(),
        Some(amount) if amount >= 1.0 || amount == 0.0 => format!("${amount:.2}"),
        Some(amount) => format!("${amount:.4}"),
    }
}

pub fn percent(share: Option<f64>) -> String {
    share.map_or(NONE.to_owned(), |share| format!("{:.1}%", share * 100.0))
}

pub fn share_with_counts(part: usize, whole: usize) -> String {
    match crate::values::stats::ratio(part as f64, whole as f64) {
        None => NONE.to_owned(),
        share => format!("{} ({part} of {whole})", percent(share)),
    }
}
