//! A document for a terminal.

use console::{Alignment, measure_text_width, pad_str, style};

use super::{Block, Column, Document, GAP, Kind, Table, span};
use crate::report::notes::Note;
use crate::values::words::plain;

const WIDTH: usize = 100;

impl Document {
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
}

impl Column {
    fn padded(&self, text: &str, width: usize) -> String {
        let is_number = matches!(self.kind, Kind::Number | Kind::Headline);
        pad_str(text, width, if is_number { Alignment::Right } else { Alignment::Left }, None).into_owned()
    }
}

impl Table {
    fn for_terminal(&self) -> String {
        let fits = span(&self.columns) <= WIDTH + GAP.len();
        let parts = self.parts(if fits { self.columns.iter().collect() } else { self.written_columns() }, WIDTH);
        let title: String = wrap(&self.title, WIDTH).iter().map(|line| format!("{}\n", style(line).bold())).collect();
        title + &parts.iter().map(|part| grid(part)).collect::<Vec<_>>().join("\n\n")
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
