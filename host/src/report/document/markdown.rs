//! A document as Markdown.

use super::{Block, Column, Document, Kind, Table, one_row};
use crate::report::notes::Note;

impl Document {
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
    fn as_markdown(&self) -> String {
        let columns = self.written_columns();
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

/// One line that Markdown shows as it is, with no markup, link, mention or cell border.
fn markdown(text: &str) -> String {
    let text = one_row(text);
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
