//! JSON Lines, or a JSON array, read one row at a time so that memory follows the largest row.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::Result;
use fs_err::File;
use serde_json::Value;

use super::{BadInput, DEEPEST_NESTING, LONGEST_ROW, MIB, json, table, text};

#[derive(Debug)]
pub struct Row {
    pub value: Value,
    pub span: Span,
}

/// Where a row is in its file.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    /// Counted from 1.
    pub line: usize,
    offset: u64,
    length: usize,
}

pub struct RowFile {
    name: String,
    file: File,
}

impl RowFile {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self { name: path.display().to_string(), file: text::open_utf8(path)? })
    }

    /// After a bad row this goes on with the next, where it can tell where that begins.
    pub fn rows(&mut self) -> Result<impl Iterator<Item = Result<Row>>> {
        Ok(Rows::new(&self.name, BufReader::with_capacity(1 << 16, self.rewound()?)))
    }

    /// As [`Self::rows`], or the rows of a spreadsheet's CSV that has a column `key`. Those can't be read again.
    pub fn rows_or_table(&mut self, key: &str) -> Result<Box<dyn Iterator<Item = Result<Row>> + '_>> {
        let is_table = match self.name.to_lowercase().rsplit('.').next() {
            Some("csv" | "tsv") => true,
            Some("json" | "jsonl" | "ndjson") => false,
            _ => !self.holds_json()?,
        };
        if !is_table {
            return Ok(Box::new(self.rows()?));
        }
        let text = text::decode_guessing(&self.name, text::read_all(self.rewound()?, 0)?)?;
        let rows = table::rows(&self.name, &text, key)?;
        Ok(Box::new(rows.map(|row| row.map(|(line, value)| Row { value, span: Span { line, offset: 0, length: 0 } }))))
    }

    pub fn holds_json(&mut self) -> Result<bool> {
        let start = text::read_all(self.rewound()?.take(4096), 0)?;
        Ok(begins_as_json(&String::from_utf8_lossy(&start)))
    }

    /// The whole text, for a file that turns out not to hold JSON.
    pub fn text(&mut self) -> Result<String> {
        text::decode(&self.name, text::read_all(self.rewound()?, 0)?)
    }

    fn rewound(&self) -> io::Result<&File> {
        let mut file = &self.file;
        file.rewind().map(|()| file)
    }

    /// Reads a row again.
    pub fn row(&mut self, span: Span) -> Result<Value> {
        let mut bytes = vec![0; span.length];
        self.file.seek(SeekFrom::Start(span.offset))?;
        self.file.read_exact(&mut bytes)?;
        json::parse(&self.name, span.line, &bytes)
    }
}

/// Whether the text begins as an object or an array does.
pub fn begins_as_json(text: &str) -> bool {
    text.trim_start_matches('\u{feff}').trim_start().starts_with(['{', '['])
}

/// The rows of a text that is not in a file.
pub fn rows_of<'a>(name: &'a str, text: &'a str) -> impl Iterator<Item = Result<Row>> + 'a {
    Rows::new(name, text.as_bytes())
}

struct Rows<'a, R> {
    name: &'a str,
    reader: R,
    offset: u64,
    line: usize,
    in_array: bool,
    lost: bool,
}

impl<'a, R: BufRead> Rows<'a, R> {
    fn new(name: &'a str, reader: R) -> Self {
        Self { name, reader, offset: 0, line: 1, in_array: false, lost: false }
    }

    /// Moves to the next row, past blank lines, byte order marks and an array's punctuation.
    fn find_row(&mut self) -> Result<bool> {
        loop {
            match self.reader.fill_buf()?.first() {
                None if self.in_array => {
                    return Err(BadInput::at(self.name, self.line, "the file ends before its array does"));
                }
                None => return Ok(false),
                Some(b'\n') => self.line += 1,
                Some(b' ' | b'\t' | b'\r' | b',' | 0xef | 0xbb | 0xbf) => {}
                Some(b'[') if !self.in_array => self.in_array = true,
                Some(b']') if self.in_array => self.in_array = false,
                Some(_) => return Ok(true),
            }
            self.reader.consume(1);
            self.offset += 1;
        }
    }

    fn next_text(&mut self) -> Result<Option<(Span, Vec<u8>)>> {
        if !self.find_row()? {
            return Ok(None);
        }
        let mut frame = Frame { in_array: self.in_array, ..Frame::default() };
        let mut bytes = Vec::new();
        loop {
            let chunk = self.reader.fill_buf()?;
            let length = frame.take(chunk);
            let ended = chunk.is_empty() || length < chunk.len();
            bytes.extend_from_slice(&chunk[..length]);
            self.reader.consume(length);
            if frame.depth > DEEPEST_NESTING {
                return Err(BadInput::at(self.name, self.line, json::too_deep()));
            }
            if bytes.len() as u64 > LONGEST_ROW {
                let cause = format!("the row is longer than the limit of {} MiB", LONGEST_ROW / MIB);
                return Err(BadInput::at(self.name, self.line, cause));
            }
            if ended {
                let span = Span { line: self.line, offset: self.offset, length: bytes.trim_ascii_end().len() };
                self.line += frame.newlines;
                self.offset += bytes.len() as u64;
                bytes.truncate(span.length);
                return Ok(Some((span, bytes)));
            }
        }
    }
}

impl<R: BufRead> Iterator for Rows<'_, R> {
    type Item = Result<Row>;

    fn next(&mut self) -> Option<Result<Row>> {
        if self.lost {
            return None;
        }
        let text = self.next_text().transpose()?;
        let one_line = text.as_ref().is_ok_and(|(span, _)| !self.in_array && self.line <= span.line + 1);
        let row = text.and_then(|(span, bytes)| Ok(Row { value: json::parse(self.name, span.line, &bytes)?, span }));
        self.lost = row.is_err() && !one_line;
        let has_more = self.lost && self.reader.fill_buf().is_ok_and(|rest| !rest.trim_ascii().is_empty());
        Some(row.map_err(|mut error| {
            if let Some(bad) = error.downcast_mut::<BadInput>().filter(|_| has_more) {
                bad.cause += "; the rest of the file was not read";
            }
            error
        }))
    }
}

/// Finds where a value ends without parsing it. A broken row of JSON Lines ends with its line.
#[derive(Default)]
struct Frame {
    in_array: bool,
    depth: usize,
    in_string: bool,
    escaped: bool,
    closed: bool,
    newlines: usize,
    at_line_start: bool,
    /// The last byte that was not white space or within a string.
    last: Option<u8>,
}

impl Frame {
    /// How many of these bytes belong to the value.
    fn take(&mut self, chunk: &[u8]) -> usize {
        chunk.iter().position(|&byte| !self.accepts(byte)).unwrap_or(chunk.len())
    }

    fn accepts(&mut self, byte: u8) -> bool {
        if self.in_string {
            self.in_string = self.escaped || byte != b'"';
            self.escaped = !self.escaped && byte == b'\\';
            return byte != b'\n';
        }
        let at_top = self.depth == 0 && self.last.is_some();
        match byte {
            _ if self.depth > DEEPEST_NESTING => return false,
            b'\n' if at_top => return false,
            b',' if at_top && (self.in_array || self.closed) => return false,
            b']' if at_top && self.in_array => return false,
            b'{' | 0xef if at_top && self.closed => return false,
            b'{' if self.at_line_start && !matches!(self.last, Some(b'[' | b',' | b':')) => return false,
            b'"' => self.in_string = true,
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        self.at_line_start = byte == b'\n';
        self.newlines += usize::from(self.at_line_start);
        if !byte.is_ascii_whitespace() {
            self.last = Some(byte);
            self.closed = self.depth == 0 && byte == b'}';
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    /// Each row as `line: value`, or its error. The tiny buffer splits every token.
    fn read(text: impl AsRef<[u8]>) -> Vec<String> {
        Rows::new("f", BufReader::with_capacity(3, text.as_ref()))
            .map(|row| row.map_or_else(|error| error.to_string(), |row| format!("{}: {}", row.span.line, row.value)))
            .collect()
    }

    #[test]
    fn rows_keep_their_lines_in_every_layout() {
        for (text, lines) in [
            ("{\"a\":1}\n{\"b\":\"}\\\"\"}", [1, 2]),
            ("\u{feff}{\"a\":1}\r\n\r\n  \r\n\u{feff}{\"b\":\"}\\\"\"}\r\n", [1, 4]),
            ("[{\"a\":1},{\"b\":\"}\\\"\"}]", [1, 1]),
            ("[\n {\n  \"a\": 1\n },\n {\n  \"b\": \"}\\\"\"\n }\n]\n", [2, 5]),
            ("{\n  \"a\": 1\n}\n{\n  \"b\": \"}\\\"\"\n}\n", [1, 4]),
        ] {
            assert_eq!(
                read(text),
                [format!("{}: {{\"a\":1}}", lines[0]), format!("{}: {{\"b\":\"}}\\\"\"}}", lines[1])]
            );
        }
        assert_eq!(read("[\"a\", 2]"), ["1: \"a\"", "1: 2"]);
    }

    #[test]
    fn a_bad_line_is_reported_and_the_next_is_read() {
        for (bad, cause) in [
            (&b"{\"a\": \"cut"[..], "cut off"),
            (b"{\"a\": [1", "cut off"),
            (b"{'a': 1}", "key must be a string"),
            (b"# a note, typed", "expected value"),
            (b"{\"a\": 1}}", "trailing characters"),
            (b"{\"a\": \"caf\xe9\"}", "not UTF-8"),
        ] {
            let rows = read([b"{}\n", bad, b"\n{}\n"].concat());
            assert!(rows[1].starts_with("f:2: ") && rows[1].contains(cause), "{rows:?}");
            assert_eq!(rows[2..], ["3: {}"]);
        }
    }

    #[test]
    fn an_array_that_is_cut_off_is_an_error() {
        assert_eq!(read("[\n{},\n"), ["2: {}", "f:3: the file ends before its array does"]);
    }

    #[test]
    fn endless_nesting_is_refused_at_once() {
        let error = Rows::new("f", BufReader::new(io::repeat(b'['))).next().unwrap().unwrap_err();
        assert_eq!(error.to_string(), format!("f:1: {}; the rest of the file was not read", json::too_deep()));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        /// Each row uses up at least a byte, and no byte is read twice, so time is linear.
        #[test]
        fn any_text_is_read_in_one_pass(text in r#"([\[\]{}",:\\ \n\r\x0ca1é]|NaN|\\ud83e){0,200}"#) {
            let mut end = 0;
            for (count, row) in Rows::new("f", text.as_bytes()).enumerate() {
                prop_assert!(count <= text.len());
                if let Ok(Row { span, .. }) = row {
                    prop_assert!(span.offset >= end);
                    end = span.offset + span.length as u64;
                }
            }
        }

        #[test]
        fn what_is_written_is_read_back(texts in prop::collection::vec(any::<String>(), 0..5)) {
            let rows: Vec<Value> = texts.iter().map(|text| json!({text: [{"body": text}]})).collect();
            let lines: String = rows.iter().map(|row| format!("{row}\r\n")).collect();
            for text in [lines, json!(rows).to_string(), format!("{:#}", json!(rows))] {
                let read: Vec<Value> = Rows::new("f", text.as_bytes()).map(|row| row.unwrap().value).collect();
                prop_assert_eq!(&read, &rows);
            }
        }
    }
}
