//! Parses JSON as models write it.
//!
//! It mends trailing commas, raw line breaks, bare ranges such as `10-12`, half an emoji and strings
//! whose backslashes were never escaped. It mends nothing that has two readings.

use serde_json::{Map, Value};

use super::plain_key;

const MAX_DEPTH: usize = 64;

/// Why there is no value.
pub(super) enum Fault {
    /// The text ends inside it.
    Unfinished,
    Invalid,
}

pub(super) struct Parser<'a> {
    text: &'a str,
    /// How far it has read.
    pub at: usize,
    /// A key that one object has twice, with different values.
    pub repeated_key: Option<String>,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0, repeated_key: None }
    }

    pub fn value(&mut self, depth: usize) -> Result<Value, Fault> {
        match self.peek()? {
            _ if depth > MAX_DEPTH => Err(Fault::Invalid),
            b'[' => {
                let mut items = Vec::new();
                self.members(b']', |parser| parser.value(depth + 1).map(|item| items.push(item)))?;
                Ok(Value::Array(items))
            }
            b'{' => self.object(depth),
            b'"' => self.string().map(Value::String),
            _ => self.word(),
        }
    }

    fn peek(&mut self) -> Result<u8, Fault> {
        self.at = self.text.len() - self.text[self.at..].trim_ascii_start().len();
        self.text.as_bytes().get(self.at).copied().ok_or(Fault::Unfinished)
    }

    fn expect(&mut self, byte: u8) -> Result<(), Fault> {
        if self.peek()? != byte {
            return Err(Fault::Invalid);
        }
        self.at += 1;
        Ok(())
    }

    fn members(&mut self, close: u8, mut member: impl FnMut(&mut Self) -> Result<(), Fault>) -> Result<(), Fault> {
        self.at += 1;
        while self.peek()? != close {
            member(self)?;
            if self.peek()? != close {
                self.expect(b',')?;
            }
        }
        self.expect(close)
    }

    fn object(&mut self, depth: usize) -> Result<Value, Fault> {
        let (mut object, mut spellings) = (Map::new(), std::collections::BTreeMap::new());
        self.members(b'}', |parser| {
            let key = parser.string()?;
            parser.expect(b':')?;
            let value = parser.value(depth + 1)?;
            let first = spellings.entry(plain_key(&key)).or_insert_with(|| key.clone());
            match object.get(first.as_str()) {
                None => drop(object.insert(key, value)),
                Some(earlier) if *earlier != value => parser.repeated_key = Some(key),
                Some(_) => {}
            }
            Ok(())
        })?;
        Ok(Value::Object(object))
    }

    fn word(&mut self) -> Result<Value, Fault> {
        let rest = &self.text[self.at..];
        let len = rest.find(|c: char| !c.is_ascii_alphanumeric() && !"+-.".contains(c)).ok_or(Fault::Unfinished)?;
        let word = &rest[..len];
        let range = || word.starts_with(|c: char| c.is_ascii_digit()).then(|| word.into());
        let value = serde_json::from_str(word).ok().or_else(range).ok_or(Fault::Invalid)?;
        self.at += len;
        Ok(value)
    }

    fn string(&mut self) -> Result<String, Fault> {
        self.expect(b'"')?;
        let (start, mut is_escaped) = (self.at, true);
        loop {
            self.at += self.text[self.at..].find(['"', '\\']).ok_or(Fault::Unfinished)? + 1;
            if self.text.as_bytes()[self.at - 1] == b'"' {
                return Ok(unescape(&self.text[start..self.at - 1], is_escaped));
            }
            let rest = &self.text[self.at..];
            let next = rest.chars().next().ok_or(Fault::Unfinished)?;
            is_escaped &= "\"\\/bfnrt'".contains(next) || code_unit(rest).is_some();
            self.at += next.len_utf8();
        }
    }
}

/// The number in `u00e9`.
fn code_unit(text: &str) -> Option<u16> {
    let digits = text.strip_prefix('u')?.get(..4).filter(|digits| !digits.starts_with('+'))?;
    u16::from_str_radix(digits, 16).ok()
}

/// One escape that JSON lacks, as in `C:\logs\new`, shows that the other backslashes are meant as written too.
fn unescape(mut rest: &str, is_escaped: bool) -> String {
    let mut units = Vec::new();
    while let Some((before, after)) = rest.split_once('\\') {
        units.extend(before.encode_utf16());
        let (unit, len) = match (after.bytes().next(), code_unit(after)) {
            (_, Some(unit)) => (unit, 5),
            (Some(same @ (b'"' | b'\'' | b'/' | b'\\')), _) => (same.into(), 1),
            (Some(b'b'), _) if is_escaped => (0x08, 1),
            (Some(b'f'), _) if is_escaped => (0x0c, 1),
            (Some(b'n'), _) if is_escaped => (b'\n'.into(), 1),
            (Some(b'r'), _) if is_escaped => (b'\r'.into(), 1),
            (Some(b't'), _) if is_escaped => (b'\t'.into(), 1),
            _ => (b'\\'.into(), 0),
        };
        units.push(unit);
        rest = &after[len..];
    }
    units.extend(rest.encode_utf16());
    String::from_utf16_lossy(&units)
}
