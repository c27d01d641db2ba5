//! The keys of a JSON object, read in the spellings that people and their tools give them.

use anyhow::{Result, anyhow};
use serde_json::{Map, Value};

/// An object whose keys match in any letter case, with or without underscores. A null, a blank and
/// an absent key are all None. A value that can't be understood is an error that names its key.
#[derive(Clone, Copy)]
pub struct Fields<'a>(&'a Map<String, Value>);

impl<'a> Fields<'a> {
    pub fn of(value: &'a Value) -> Result<Self> {
        value.as_object().map(Self).ok_or_else(|| anyhow!("expected an object, found {}", describe(value)))
    }

    /// Whether the key is there, even as null.
    pub fn has(self, key: &str) -> bool {
        self.raw(key).is_some()
    }

    /// The first of a key's names that has a value, or else that is there.
    pub fn first_of(self, keys: &[&'static str]) -> &'static str {
        let filled = keys.iter().find(|key| self.get(key).is_some_and(|value| value != ""));
        filled.or_else(|| keys.iter().find(|key| self.has(key))).unwrap_or(&keys[0])
    }

    /// The keys that have a value, as they are written.
    pub fn filled(self) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(|(_, value)| !value.is_null() && *value != "").map(|(key, _)| key.as_str())
    }

    pub fn get(self, key: &str) -> Option<&'a Value> {
        self.raw(key).filter(|value| !value.is_null())
    }

    /// Text exactly as written.
    pub fn text(self, key: &str) -> Result<Option<String>> {
        match self.get(key) {
            None => Ok(None),
            Some(Value::String(text)) => Ok(Some(text.clone()).filter(|text| !text.is_empty())),
            Some(value @ (Value::Number(_) | Value::Bool(_))) => Ok(Some(value.to_string())),
            Some(value) => Err(unexpected(key, "text", value)),
        }
    }

    /// An id, name or path, without white space around it.
    pub fn word(self, key: &str) -> Result<Option<String>> {
        let word = self.get(key).map(|value| as_id(value).ok_or_else(|| unexpected(key, "text", value)));
        Ok(word.transpose()?.filter(|word| !word.is_empty()))
    }

    pub fn number(self, key: &str) -> Result<Option<u64>> {
        self.parsed(key, "a whole number", |word| whole_number(word.trim_start_matches('#')))
    }

    /// A line such as `12`, `"12"` or `"L12"`, and the end of a range such as `"10-12"`.
    pub fn lines(self, key: &str) -> Result<Option<(u32, Option<u32>)>> {
        let line = |word: &str| {
            let digits = word.trim().trim_start_matches("lines").trim_start_matches("line").trim_start_matches('l');
            u32::try_from(whole_number(digits.trim())?).ok()
        };
        self.parsed(key, "a line number", |word| match word.split_once(['-', '–']) {
            Some((start, end)) => Some((line(start)?, Some(line(end)?))),
            None => Some((line(word)?, None)),
        })
    }

    pub fn flag(self, key: &str) -> Result<Option<bool>> {
        self.parsed(key, "true or false", |word| match word {
            "true" | "yes" | "1" => Some(true),
            "false" | "no" | "0" => Some(false),
            _ => None,
        })
    }

    /// Empty when absent or null.
    pub fn list(self, key: &str) -> Result<&'a [Value]> {
        match self.get(key) {
            None => Ok(&[]),
            Some(Value::Array(items)) => Ok(items),
            // PowerShell and XML converters write a list of one as its item.
            Some(item @ Value::Object(_)) => Ok(std::slice::from_ref(item)),
            Some(value) => Err(unexpected(key, "an array", value)),
        }
    }

    fn parsed<T>(self, key: &str, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        let Some(value) = self.get(key) else { return Ok(None) };
        match as_id(value).or_else(|| value.as_bool().map(|flag| flag.to_string())).map(|word| word.to_lowercase()) {
            Some(word) if ["", "null", "none", "nan", "n/a"].contains(&word.as_str()) => Ok(None),
            word => word.and_then(|word| parse(&word)).map(Some).ok_or_else(|| unexpected(key, expected, value)),
        }
    }

    fn raw(self, key: &str) -> Option<&'a Value> {
        self.0.get(key).or_else(|| self.0.iter().find(|(other, _)| is_same_key(other, key)).map(|pair| pair.1))
    }
}

/// Whether two keys are spellings of one, as `task_id`, `taskId` and `Task ID` are.
pub fn is_same_key(one: &str, other: &str) -> bool {
    fn letters(key: &str) -> impl Iterator<Item = char> {
        key.chars().filter(|&c| !(c == '_' || c == '-' || c.is_whitespace())).map(|c| c.to_ascii_lowercase())
    }
    letters(one).eq(letters(other))
}

/// A string or a number as an id, so that `7`, `7.0` and `"7"` are the same.
pub fn as_id(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()),
        Value::Number(number) => Some(number.to_string().trim_end_matches(".0").to_owned()),
        _ => None,
    }
}

/// Also as a spreadsheet formats one. `1.000` may be a thousand, so it is not read.
fn whole_number(word: &str) -> Option<u64> {
    let digits = [".0", ".00", ",0", ",00"].iter().find_map(|zeros| word.strip_suffix(zeros)).unwrap_or(word);
    let scientific = || word.parse::<f64>().ok().filter(|n| word.contains('e') && n.fract() == 0.0 && *n >= 0.0);
    digits.parse().ok().or_else(|| scientific().filter(|&number| number < 1e15).map(|number| number as u64))
}

fn unexpected(key: &str, expected: &str, value: &Value) -> anyhow::Error {
    anyhow!("`{key}` should be {expected}, not {}", describe(value))
}

/// A value in a few words, however large it is.
pub(super) fn describe(value: &Value) -> String {
    const LONGEST: usize = 40;
    match value {
        Value::Array(_) => "an array".to_owned(),
        Value::Object(_) => "an object".to_owned(),
        Value::String(text) if text.chars().nth(LONGEST).is_some() => {
            format!("{:?}...", text.chars().take(LONGEST).collect::<String>())
        }
        short => short.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_empty_key_does_not_hide_its_other_name() {
        for empty in [json!(null), json!("")] {
            let value = json!({"file": empty, "path": "a.py"});
            assert_eq!(Fields::of(&value).unwrap().first_of(&["file", "path"]), "path");
        }
    }
}
