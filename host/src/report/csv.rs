//! CSV, in which no text can act as a spreadsheet formula.

use std::io::Write;

use anyhow::Result;
use serde_json::{Map, Value};

use crate::values::words::plain;

/// Writes JSON objects as rows. `columns` names their keys, with spaces between.
pub fn write(columns: &str, rows: impl IntoIterator<Item = Value>) -> Result<String> {
    let mut bytes = Vec::new();
    write_to(&mut bytes, columns, rows.into_iter().map(Ok))?;
    Ok(String::from_utf8(bytes)?)
}

/// The same a row at a time.
pub fn write_to(sink: impl Write, columns: &str, rows: impl Iterator<Item = Result<Value>>) -> Result<()> {
    let mut writer = csv::Writer::from_writer(sink);
    writer.write_record(columns.split(' '))?;
    for row in rows {
        let row = row?;
        writer.write_record(columns.split(' ').map(|column| cell(&row[column])))?;
    }
    Ok(writer.flush()?)
}

fn cell(value: &Value) -> String {
    let Value::String(text) = value else {
        return if value.is_null() { String::new() } else { value.to_string() };
    };
    // A spreadsheet set to split at semicolons starts a cell after each one.
    let parts = plain(text).replace(['\n', '\t'], " ");
    let is_formula =
        |part: &str| part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    let parts = parts.split(';').map(|part| if is_formula(part) { format!("'{part}") } else { part.to_owned() });
    parts.collect::<Vec<_>>().join(";")
}

/// One object with the keys of several.
pub fn merged(objects: impl IntoIterator<Item = Value>) -> Value {
    let keys = objects.into_iter().flat_map(|object| if let Value::Object(keys) = object { keys } else { Map::new() });
    keys.collect()
}
