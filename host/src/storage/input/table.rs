//! CSV as spreadsheets export it: with any usual separator, and perhaps a title above the headings.

use std::io::Cursor;

use anyhow::{Result, bail, ensure};
use csv::StringRecord;
use regex::Regex;
use serde_json::{Map, Value};

use super::fields::is_same_key;
use super::{BadInput, newlines};

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
const MOST_LINES_ABOVE: usize = 100;
const MOST_COLUMNS: usize = 256;
const LONGEST_HEADING: usize = 256;

/// The rows under the line that has the heading `key`, each with its line, as objects of their cells.
/// An empty cell is null.
pub fn rows(name: &str, text: &str, key: &str) -> Result<impl Iterator<Item = Result<(usize, Value)>> + use<>> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let Some((start, separator)) = find_headings(&text, key) else {
        ensure!(!text.trim().is_empty(), BadInput::at(name, 1, "the file is empty"));
        return Err(BadInput::at(name, 1, format!("this is not JSON, and as CSV it has no heading `{key}`")));
    };
    let lines_above = newlines(&text.as_bytes()[..start]);
    let name = name.to_owned();
    let bad = move |line: usize, cause: String| BadInput::at(&name, lines_above + line, cause);
    let table = with_plain_quotes(&text[start..], separator).map_err(|(line, cause)| bad(line, cause.into()))?;

    let mut reader =
        csv::ReaderBuilder::new().delimiter(separator as u8).flexible(true).from_reader(Cursor::new(table));
    let mut headings: Vec<String> = reader.headers()?.iter().map(|heading| heading.trim().to_owned()).collect();
    headings.truncate(headings.iter().rposition(|heading| !heading.is_empty()).map_or(0, |last| last + 1));
    if headings.len() > MOST_COLUMNS || headings.iter().any(|heading| heading.len() > LONGEST_HEADING) {
        return Err(bad(1, format!("the limit is {MOST_COLUMNS} headings of {LONGEST_HEADING} bytes")));
    }

    let mut record = StringRecord::new();
    Ok(std::iter::from_fn(move || {
        loop {
            let before = reader.position().clone();
            match reader.read_record(&mut record) {
                Ok(true) => {}
                Ok(false) => return None,
                Err(error) => return Some(Err(error.into())),
            }
            let cells = || record.iter().map(str::trim);
            // Exports that were joined have their headings again.
            if cells().any(|cell| !cell.is_empty()) && !cells().eq(headings.iter().map(String::as_str)) {
                let rest = &reader.get_ref().get_ref()[before.byte() as usize..];
                let line = before.line() as usize + rest.len() - rest.trim_start_matches('\n').len();
                let row = object(&headings, &record).map_err(|cause| bad(line, cause.to_string()));
                return Some(row.map(|row| (lines_above + line, row)));
            }
        }
    }))
}

/// Where the line of headings begins, and the separator that gives it the most.
fn find_headings(text: &str, key: &str) -> Option<(usize, char)> {
    let mut start = 0;
    for line in text.split_inclusive('\n').take(MOST_LINES_ABOVE + 1) {
        let has_key =
            |separator: &char| line.split(*separator).any(|cell| is_same_key(cell.trim().trim_matches('"'), key));
        let separators = SEPARATORS.into_iter().rev().filter(has_key);
        if let Some(separator) = separators.max_by_key(|&separator| line.matches(separator).count()) {
            return Some((start, separator));
        }
        start += line.len();
    }
    None
}

/// The CSV reader takes any text, so one stray quote would make the rows after it a single cell, and
/// it takes a quote after `, ` for text. The error is a line and its fault.
fn with_plain_quotes(table: &str, separator: char) -> Result<String, (usize, &'static str)> {
    let separator = regex::escape(&separator.to_string());
    let quoted_cell = Regex::new(&format!(r#"(?m)(^|{separator}) *("(?:[^"]|"")*)("?) *([^\n{separator}]?)"#));
    let (mut plain, mut copied) = (String::with_capacity(table.len()), 0);
    for found in quoted_cell.expect("it is valid").captures_iter(table) {
        let (whole, (_, [before, cell, closing, stray])) = (found.get_match(), found.extract());
        let line = || newlines(&table.as_bytes()[..whole.start()]) + 1;
        if closing.is_empty() {
            return Err((line(), "a cell's opening quote is never closed"));
        }
        if !stray.is_empty() {
            return Err((line(), "a cell goes on after its closing quote; within quotes, write a quote twice"));
        }
        plain.extend([&table[copied..whole.start()], before, cell, closing]);
        copied = whole.end();
    }
    Ok(plain + &table[copied..])
}

fn object(headings: &[String], record: &StringRecord) -> Result<Value> {
    ensure!(
        record.iter().skip(headings.len()).all(|cell| cell.trim().is_empty()),
        "the row has more cells than there are headings; put quotes around a text that holds the separator"
    );
    let mut row = Map::new();
    for (column, heading) in headings.iter().enumerate().filter(|(_, heading)| !heading.is_empty()) {
        let value = row.entry(heading).or_insert(Value::Null);
        match record.get(column).unwrap_or_default().trim() {
            "" => {}
            cell if value.is_null() || *value == cell => *value = cell.into(),
            _ => bail!("two columns are headed `{heading}`, and their cells differ"),
        }
    }
    Ok(row.into())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn read(text: &str) -> Result<Vec<(usize, Value)>> {
        rows("f", text, "task_id")?.collect()
    }

    #[test]
    fn rows_keep_their_lines() {
        let read = read("Title\r\rtask_id;body\r\r\r1;\"a\rb\"\r;\r2\r").unwrap();
        assert_eq!(read, [(6, json!({"task_id": "1", "body": "a\nb"})), (9, json!({"task_id": "2", "body": null}))]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn what_is_written_is_read_back(
            bodies in prop::collection::vec(r#"a[a",;|\t\n é]{0,12}a"#, 1..5),
            separator in prop::sample::select(&SEPARATORS[..]),
        ) {
            let mut writer = csv::WriterBuilder::new().delimiter(separator as u8).from_writer(Vec::new());
            writer.write_record(["body", "task_id"]).unwrap();
            bodies.iter().for_each(|body| writer.write_record([body, "1"]).unwrap());
            let rows = read(&String::from_utf8(writer.into_inner().unwrap()).unwrap()).unwrap();
            prop_assert_eq!(rows.iter().map(|(_, row)| row["body"].as_str().unwrap()).collect::<Vec<_>>(), bodies);
        }
    }
}
