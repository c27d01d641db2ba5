//! A document as LaTeX tables, which need only the `booktabs` package.

use super::{Block, Column, Document, Kind, Table, one_row};

/// About as many characters as fit across the `article` class in the tables' type.
const WIDTH: usize = 76;

impl Document {
    /// A heading becomes the caption of the table after it. Notes become comments.
    pub fn as_latex(&self) -> String {
        let mut parts = vec![r"% Needs \usepackage{booktabs}.".to_owned()];
        let mut heading = String::new();
        for block in &self.0 {
            match block {
                Block::Heading { title, detail } => heading = format!("{title} ({detail})"),
                Block::Table(table) => {
                    let caption = [std::mem::take(&mut heading), table.title.clone()];
                    parts.push(
                        table.as_latex(&Vec::from_iter(caption.into_iter().filter(|it| !it.is_empty())).join(". ")),
                    );
                }
                Block::Notes(notes) => {
                    let lines = notes.iter().map(|note| format!("% {}", latex(&note.text)));
                    parts.push(lines.collect::<Vec<_>>().join("\n"));
                }
            }
        }
        parts.join("\n\n")
    }
}

impl Table {
    fn as_latex(&self, caption: &str) -> String {
        let parts = self.parts(self.written_columns(), WIDTH);
        let tabulars = Vec::from_iter(parts.iter().map(|part| tabular(part))).join("\n  \\par\\medskip\n");
        let start = "\\begin{table}[htbp]\n  \\centering\\footnotesize";
        format!("{start}\n  \\caption{{{}}}\n{tabulars}\n\\end{{table}}", latex(caption))
    }
}

fn tabular(columns: &[&Column]) -> String {
    let line = |cell: &dyn Fn(&Column) -> &str| {
        format!(r"    {} \\", columns.iter().map(|column| latex(cell(column))).collect::<Vec<_>>().join(" & "))
    };
    let alignment: String = columns.iter().map(|column| if column.kind == Kind::Text { 'l' } else { 'r' }).collect();
    let mut lines = vec![
        format!(r"  \begin{{tabular}}{{{alignment}}}"),
        r"    \toprule".to_owned(),
        line(&|column| &column.head),
        r"    \midrule".to_owned(),
    ];
    lines.extend((0..columns[0].cells.len()).map(|row| line(&|column| &column.cells[row])));
    lines.extend([r"    \bottomrule", r"  \end{tabular}"].map(str::to_owned));
    lines.join("\n")
}

/// One line that LaTeX prints as it is, with no command in it.
fn latex(text: &str) -> String {
    let mut escaped = String::new();
    for c in one_row(text).chars() {
        match c {
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => escaped.extend(['\\', c]),
            // At the start of a row these would be arguments of the `\\` before it, and two dashes would join.
            '[' | ']' | '*' => escaped.extend(['{', c, '}']),
            '-' if escaped.ends_with('-') => escaped.push_str("{}-"),
            '\\' => escaped.push_str(r"\textbackslash{}"),
            '~' => escaped.push_str(r"\textasciitilde{}"),
            '^' => escaped.push_str(r"\textasciicircum{}"),
            '<' => escaped.push_str(r"\textless{}"),
            '>' => escaped.push_str(r"\textgreater{}"),
            '|' => escaped.push_str(r"\textbar{}"),
            '`' => {}
            '–' => escaped.push_str("--"),
            '·' => escaped.push_str(r"$\cdot$"),
            _ => escaped.push(c),
        }
    }
    escaped
}
