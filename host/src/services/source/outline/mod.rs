//! A file's functions, classes and imports, from tree-sitter. `languages` says which nodes those are.

mod languages;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use self::languages::{Declaration, Language};
use super::{ReadError, clip};

/// A syntax tree takes dozens of times the memory of its text.
const MAX_BYTES: usize = 1 << 20;
const MAX_SYMBOLS: usize = 20_000;
const NAME_BYTES: usize = 200;
const SIGNATURE_BYTES: usize = 400;
/// Python's scanner overruns its buffer, and aborts the process, from 383 nested blocks on.
const MAX_INDENTATIONS: usize = 300;
/// For text that keeps the parser recovering from errors. No ordinary file comes near it.
const TIME_LIMIT: Duration = Duration::from_secs(20);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Symbol {
    pub kind: String,
    pub name: String,
    pub signature: String,
    pub start_line: u32,
    pub end_line: u32,
    pub depth: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileOutline {
    pub language: String,
    pub symbols: Vec<Symbol>,
    pub has_errors: bool,
}

pub fn outline(path: &str, text: &str) -> Result<Option<FileOutline>, ReadError> {
    let Some(language) = Language::of(path) else { return Ok(None) };
    let tree = parse(&language, text).ok_or(ReadError::TooLarge)?;
    let symbols = symbols(&language, &tree, text).ok_or(ReadError::TooLarge)?;
    Ok(Some(FileOutline { language: language.name.into(), symbols, has_errors: tree.root_node().has_error() }))
}

fn parse(language: &Language, text: &str) -> Option<Tree> {
    if text.len() > MAX_BYTES || (language.name == "python" && indentations(text) > MAX_INDENTATIONS) {
        return None;
    }
    let mut parser = Parser::new();
    parser.set_language(&language.grammar).expect("the grammars are built with this tree-sitter");
    let started = Instant::now();
    let mut in_time = |_: &ParseState| {
        if started.elapsed() < TIME_LIMIT { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let mut read = |offset: usize, _| text.as_bytes().get(offset..).unwrap_or_default();
    parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut in_time)))
}

/// How many widths of indentation there are, counted as Python's scanner does. Blocks nest no deeper.
fn indentations(text: &str) -> usize {
    let (mut widths, mut width) = (HashSet::new(), 0_u16);
    let mut bytes = text.bytes().peekable();
    while let Some(byte) = bytes.next() {
        match byte {
            b' ' => width = width.wrapping_add(1),
            b'\t' => width = width.wrapping_add(8),
            b'\n' | b'\r' | b'\x0c' => width = 0,
            _ => {
                widths.insert(width);
                // Indentation goes on after a backslash that ends a line.
                if byte == b'\\' {
                    bytes.next_if_eq(&b'\r');
                    if bytes.next_if_eq(&b'\n').is_some() {
                        continue;
                    }
                }
                width = 0;
            }
        }
    }
    widths.len()
}

/// What the walk knows of a node from its parent and earlier siblings, which are slow to ask for.
#[derive(Clone, Copy, Default)]
struct Level {
    depth: u32,
    /// The row of the decorators, attributes or `export` that come before the node.
    lead_row: Option<usize>,
    /// Where the `export`, `const` or `type` that belongs to its signature begins.
    lead_byte: Option<usize>,
}

/// Walks with a cursor and a stack, since nesting is as deep as the file's author likes.
fn symbols(language: &Language, tree: &Tree, text: &str) -> Option<Vec<Symbol>> {
    let (mut cursor, mut symbols) = (tree.walk(), Vec::new());
    let (mut level, mut parents) = (Level::default(), Vec::new());
    loop {
        let node = cursor.node();
        let declarations = if node.is_named() { (language.declarations)(node, text) } else { Vec::new() };
        if !declarations.is_empty() {
            let start = level.lead_byte.unwrap_or_else(|| languages::start_after_decorations(node));
            symbols.extend(declarations.iter().map(|declaration| symbol(node, declaration, start, level, text)));
        }
        if symbols.len() > MAX_SYMBOLS {
            return None;
        }
        let mut inner = Level { depth: level.depth + u32::from(!declarations.is_empty()), ..Level::default() };
        if languages::is_wrapper(node) {
            inner.lead_row = level.lead_row.or(Some(node.start_position().row));
            inner.lead_byte = level.lead_byte.or_else(|| Some(languages::start_after_decorations(node)));
        }
        if languages::is_decoration(node) {
            level.lead_row = level.lead_row.or(Some(node.start_position().row));
        } else if (node.is_named() && !node.is_extra()) || node.kind() == "(" {
            (level.lead_row, level.lead_byte) = (None, None);
        }
        if cursor.goto_first_child() {
            parents.push(std::mem::replace(&mut level, inner));
            continue;
        }
        while !cursor.goto_next_sibling() {
            let Some(parent) = parents.pop() else { return Some(symbols) };
            cursor.goto_parent();
            level = parent;
        }
    }
}

fn symbol(node: Node, declaration: &Declaration, start: usize, level: Level, text: &str) -> Symbol {
    let end = declaration.body.map_or(node.end_byte(), |body| body.start_byte());
    let signature = one_line(text.get(start..end).unwrap_or_default(), SIGNATURE_BYTES);
    let (first, last) = (node.start_position(), node.end_position());
    let ends_with_newline = last.column == 0 && last.row > first.row;
    Symbol {
        kind: declaration.kind.into(),
        name: one_line(&declaration.name, NAME_BYTES),
        signature: signature.trim_end_matches([' ', ':', ';', '=']).into(),
        start_line: level.lead_row.unwrap_or(first.row) as u32 + 1,
        end_line: last.row as u32 + u32::from(!ends_with_newline),
        depth: level.depth,
    }
}

fn one_line(text: &str, bytes: usize) -> String {
    let words: Vec<&str> = clip(text, 4 * bytes).split_whitespace().collect();
    clip(&words.join(" ").replace("( ", "(").replace(", )", ")").replace(" )", ")"), bytes).into()
}
