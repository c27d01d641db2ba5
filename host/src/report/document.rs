//! Headings, tables and notes, laid out for a terminal or as Markdown. Any text in them may come from
//! a stranger, so it is made harmless here and nowhere else.

use console::{Alignment, measure_text_width, pad_str, style};

use super::notes::Note;
use crate::values::words::plain;

const WIDTH: usize = 100;
const GAP: &str = "  ";
/// Stands for a figure that doesn't exist.
pub const NONE: &str = "–";

#[derive(Default)]
pub struct Document(Vec<Block>);

pub enum Block {
    Heading { title: String, detail: String },
    Table(Table),
    Notes(Vec<Note>),
}

pub struct Table {
    pub title: String,
    pub columns: Vec<Column>,
    /// How many of the first columns say what a row is. A table too wide for a terminal is cut into
    /// several, and each begins with these.
    pub keys: usize,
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
    pub fn new(head: &str, kind: Kind, cells: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let line = |text: &str| plain(text).replace(['\n', '\t', '\u{2028}', '\u{2029}'], " ");
        Self { head: line(head), kind, cells: cells.into_iter().map(|cell| line(cell.as_ref())).collect() }
    }

    fn width(&self) -> usize {
        self.cells.iter().chain([&self.head]).map(|text| measure_text_width(text)).max().unwrap_or(0)
    }

    fn padded(&self, text: &str, width: usize) -> String {
        let is_number = matches!(self.kind, Kind::Number | Kind::Headline);
        pad_str(text, width, if is_number { Alignment::Right } else { Alignment::Left }, None).into_owned()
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

    pub fn for_terminal(&self) -> String {
        let blocks = self.0.iter().map(|block| match block {
            Block::Heading { title, detail } => {
                let title = wrap(title, WIDTH).into_iter().map(|line| style(line).bold().to_string());
                let detail = wrap(detail, WIDTH).into_iter().map(|line| style(line).dim().to_string());
                title.chain(detail).collect::<Vec<_>>().join("\n")
            }
            Block::Table(table) => table.for_terminal(),
            Block::Notes(notes) => notes.iter().map(note_for_terminal).collect::<Vec<_>>().join("\n"),
        });
        blocks.collect::<Vec<_>>().join("\n\n")
    }

    pub fn as_markdown(&self) -> String {
        let note = |note: &Note| {
            let lines: Vec<String> = note.text.lines().map(markdown).collect();
            format!("- {}{}", if note.warning { "**Warning:** " } else { "" }, lines.join("\n  - "))
        };
        let blocks = self.0.iter().map(|block| match block {
            Block::Heading { title, detail } => format!("## {}\n\n{}", markdown(title), markdown(detail)),
            Block::Table(table) => table.as_markdown(),
            Block::Notes(notes) => notes.iter().map(note).collect::<Vec<_>>().join("\n"),
        });
        blocks.collect::<Vec<_>>().join("\n\n")
    }
}

impl Table {
    fn for_terminal(&self) -> String {
        let span = |columns: &[&Column]| columns.iter().map(|column| column.width() + GAP.len()).sum::<usize>();
        let mut columns: Vec<&Column> = self.columns.iter().collect();
        if span(&columns) > WIDTH + GAP.len() {
            columns.retain(|column| column.kind != Kind::Picture);
        }
        let (keys, values) = columns.split_at(self.keys);
        let mut parts: Vec<Vec<&Column>> = Vec::new();
        for &column in values {
            match parts.last_mut().filter(|part| span(part) + column.width() <= WIDTH) {
                Some(part) => part.push(column),
                None => parts.push([keys, &[column]].concat()),
            }
        }
        let title: String = wrap(&self.title, WIDTH).iter().map(|line| format!("{}\n", style(line).bold())).collect();
        title + &parts.iter().map(|part| grid(part)).collect::<Vec<_>>().join("\n\n")
    }

    fn as_markdown(&self) -> String {
        let columns: Vec<&Column> = self.columns.iter().filter(|column| column.kind != Kind::Picture).collect();
        let line = |cell: &dyn Fn(&Column) -> String| {
            format!("| {} |", columns.iter().map(|column| cell(column)).collect::<Vec<_>>().join(" | "))
        };
        let mut lines = vec![
            line(&|column| markdown(&column.head)),
            line(&|column| if column.kind == Kind::Text { "---" } else { "---:" }.to_owned()),
        ];
        lines.extend((0..columns[0].cells.len()).map(|row| line(&|column| markdown(&column.cells[row]))));
        let title = if self.title.is_empty() { String::new() } else { format!("### {}\n\n", markdown(&self.title)) };
        title + &lines.join("\n")
    }
}

fn grid(columns: &[&Column]) -> String {
    let widths: Vec<usize> = columns.iter().map(|column| column.width()).collect();
    let line = |cell: &dyn Fn(&Column, usize) -> String| {
        let cells: Vec<String> = columns.iter().zip(&widths).map(|(column, &width)| cell(column, width)).collect();
        cells.join(GAP).trim_end().to_owned()
    };
    let mut lines = vec![
        line(&|column, width| column.padded(&column.head, width)),
        style(line(&|_, width| "─".repeat(width))).dim().to_string(),
    ];
    lines.extend((0..columns[0].cells.len()).map(|row| {
        line(&|column, width| {
            let text = style(column.padded(&column.cells[row], width));
            match column.kind {
                Kind::Headline => text.bold().to_string(),
                Kind::Picture => text.cyan().to_string(),
                Kind::Text | Kind::Number => text.to_string(),
            }
        })
    }));
    lines.join("\n")
}

fn note_for_terminal(note: &Note) -> String {
    let mark = if note.warning { style("!").yellow().bold() } else { style("·").dim() };
    let mut paragraphs = note.text.lines();
    let first = wrap(paragraphs.next().unwrap_or_default(), WIDTH - 2).join("\n  ");
    paragraphs
        .fold(format!("{mark} {first}"), |text, more| format!("{text}\n    {}", wrap(more, WIDTH - 6).join("\n      ")))
}

fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in plain(text).split_whitespace() {
        match lines.last_mut().filter(|line| measure_text_width(line) + measure_text_width(word) < width) {
            Some(line) => *line = format!("{line} {word}"),
            None => lines.push(word.to_owned()),
        }
    }
    lines
}

/// One line that Markdown shows as it is, with no markup, link, mention or cell border.
fn markdown(text: &str) -> String {
    let text = excerpt(text, usize::MAX);
    let mut escaped = String::new();
    let mut before = None;
    for (index, c) in text.char_indices() {
        let (start, rest) = text.split_at(index);
        let starts_list = (index == 0 && matches!(c, '-' | '+' | '=') && !rest[1..].starts_with(char::is_numeric))
            || (matches!(c, '.' | ')') && rest[1..].starts_with(' ') && start.bytes().all(|b| b.is_ascii_digit()));
        let starts_link = rest.starts_with("://") || (c == '.' && start.ends_with("www"));
        let inside_word =
            before.is_some_and(char::is_alphanumeric) && rest[c.len_utf8()..].starts_with(char::is_alphanumeric);
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '_' if inside_word => escaped.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' | '@' => escaped.extend(['\\', c]),
            _ if starts_list || starts_link => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
        before = Some(c);
    }
    escaped
}

/// The start of a text, on one line.
pub fn excerpt(text: &str, longest: usize) -> String {
    let line = plain(text).split_whitespace().collect::<Vec<_>>().join(" ");
    if line.chars().count() <= longest { line } else { line.chars().take(longest - 1).chain(['…']).collect() }
}

pub fn decimal(value: Option<f64>) -> String {
    value.map_or(NONE.to_owned(), |value| format!("{value:.3}"))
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
