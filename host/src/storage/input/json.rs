//! One JSON value, with errors that give the line in its file.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::text::NOT_UTF8;
use super::unambiguous::Unambiguous;
use super::{BadInput, DEEPEST_NESTING, newlines, read_text};
use crate::values::json::standardise;

/// A file that holds one value.
pub fn read_json(path: &Path) -> Result<Value> {
    parse(&path.display().to_string(), 1, read_text(path)?.as_bytes())
}

/// Parses a value that begins on `first_line` of the file `name`.
pub(super) fn parse(name: &str, first_line: usize, bytes: &[u8]) -> Result<Value> {
    let read = |bytes: &[u8]| serde_json::from_slice(bytes).map(|Unambiguous(value)| value);
    read(bytes).or_else(|_| read(&standardise(bytes))).map_err(|error| {
        if let Err(error) = str::from_utf8(bytes) {
            return BadInput::at(name, first_line + newlines(&bytes[..error.valid_up_to()]), NOT_UTF8);
        }
        let line = first_line + error.line().saturating_sub(1);
        let message = error.to_string();
        let cause = match message.split(" at line ").next().unwrap_or_default() {
            _ if bytes.trim_ascii().is_empty() => "the file is empty".to_owned(),
            _ if error.is_eof() => "the JSON is cut off, or a quote or bracket is not closed".to_owned(),
            "recursion limit exceeded" => too_deep(),
            cause @ "expected value" => {
                format!("not valid JSON: {cause} at column {}, not {:?}", error.column(), text_at(bytes, &error))
            }
            cause => format!("not valid JSON: {cause} at column {}", error.column()),
        };
        if first_line == 1 || line == first_line {
            BadInput::at(name, line, cause)
        } else {
            BadInput::at(name, line, format!("{cause}, in the row that begins on line {first_line}"))
        }
    })
}

/// Shows a comment, a code fence or an `Infinity` for what it is.
fn text_at(bytes: &[u8], error: &serde_json::Error) -> String {
    let parsed = standardise(bytes);
    let line = parsed.split(|&byte| byte == b'\n').nth(error.line().saturating_sub(1)).unwrap_or_default();
    let rest = line.get(error.column().saturating_sub(1)..).unwrap_or_default();
    format!("{:.16}", String::from_utf8_lossy(rest).trim_end())
}

pub(super) fn too_deep() -> String {
    format!("the JSON is nested deeper than the limit of {DEEPEST_NESTING} levels")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_python_writes_is_read() {
        let text = br#"{"line": NaN, "body": "NaN \"NaN\" \ud83e\udd80 \ud83e \\ud83e"}"#;
        assert_eq!(parse("f", 1, text).unwrap(), json!({"line": null, "body": "NaN \"NaN\" 🦀 \u{fffd} \\ud83e"}));
    }

    #[test]
    fn a_key_cannot_have_two_values() {
        assert_eq!(parse("f", 1, br#"{"a": [1.5, -2], "a": [1.5, -2]}"#).unwrap(), json!({"a": [1.5, -2]}));
        let error = parse("f", 1, b"[{\"issues\": [1],\n\"issues\": []}]").unwrap_err().to_string();
        assert!(error.starts_with("f:2: not valid JSON: the key `issues` gets a second value"), "{error}");
    }

    #[test]
    fn the_stated_nesting_is_the_real_limit() {
        let nested = |depth| parse("f", 1, ("[".repeat(depth) + &"]".repeat(depth)).as_bytes());
        assert!(nested(DEEPEST_NESTING).is_ok());
        assert_eq!(nested(DEEPEST_NESTING + 1).unwrap_err().to_string(), format!("f:1: {}", too_deep()));
    }
}
