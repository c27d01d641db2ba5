//! JSON from a plugin. A tree takes up to a hundred times the memory of its text, so the text is
//! measured before it is parsed.

use serde::de::DeserializeOwned;

pub const MOST_BYTES: usize = 64 << 20;
pub const MOST_LEVELS: usize = 64;
pub const MOST_VALUES: usize = 100_000;

/// Reads after a verb: "returned JSON with more than the limit of 100000 values".
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("JSON that is larger than the limit of {} MiB", MOST_BYTES >> 20)]
    TooLarge,
    #[error("invalid JSON: it is nested deeper than the limit of {MOST_LEVELS} levels")]
    TooDeep,
    #[error("JSON with more than the limit of {MOST_VALUES} values")]
    TooManyValues,
    #[error("invalid JSON: {0}")]
    Invalid(serde_json::Error),
}

/// [`check`]s the text, and parses it as [`standardise`] leaves it.
pub fn parse<T: DeserializeOwned>(text: impl AsRef<[u8]>) -> Result<T, Refusal> {
    let text = text.as_ref();
    check(text)?;
    serde_json::from_slice(text).or_else(|_| serde_json::from_slice(&standardise(text))).map_err(Refusal::Invalid)
}

/// Holds a text to the limits, in one pass that allocates nothing. Whether it is JSON is for the parser to say.
pub fn check(text: impl AsRef<[u8]>) -> Result<(), Refusal> {
    let text = text.as_ref();
    if text.len() > MOST_BYTES {
        return Err(Refusal::TooLarge);
    }
    let (mut depth, mut values, mut in_string, mut just_opened) = (0_usize, 1, false, false);
    let mut bytes = text.iter();
    while let Some(&byte) = bytes.next() {
        match byte {
            b'\\' if in_string => _ = bytes.next(),
            _ if in_string => in_string = byte != b'"',
            _ if byte.is_ascii_whitespace() => {}
            b']' | b'}' => (depth, just_opened) = (depth.saturating_sub(1), false),
            _ => {
                values += usize::from(just_opened || byte == b',');
                (in_string, just_opened) = (byte == b'"', matches!(byte, b'[' | b'{'));
                depth += usize::from(just_opened);
                if depth > MOST_LEVELS {
                    return Err(Refusal::TooDeep);
                }
                if values > MOST_VALUES {
                    return Err(Refusal::TooManyValues);
                }
            }
        }
    }
    Ok(())
}

/// Replaces two things that Python and JavaScript write and JSON forbids: `NaN`, which pandas means as null, and
/// half of a surrogate pair.
pub fn standardise(bytes: &[u8]) -> Vec<u8> {
    let surrogate = |rest: &[u8], kinds: &[u8]| match rest {
        [b'\\', b'u', b'd' | b'D', kind, _, _, ..] => kinds.contains(&kind.to_ascii_lowercase()),
        _ => false,
    };
    let mut standard = Vec::with_capacity(bytes.len());
    let (mut rest, mut in_string) = (bytes, false);
    while let Some(&byte) = rest.first() {
        let (length, replacement): (usize, Option<&[u8]>) = match byte {
            b'N' if !in_string && rest.starts_with(b"NaN") => (3, Some(b"null")),
            b'\\' if surrogate(rest, b"89ab") && surrogate(&rest[6..], b"cdef") => (12, None),
            b'\\' if surrogate(rest, b"89abcdef") => (6, Some(br"\ufffd")),
            b'\\' => (rest.len().min(2), None),
            _ => (1, None),
        };
        in_string ^= byte == b'"';
        standard.extend_from_slice(replacement.unwrap_or(&rest[..length]));
        rest = &rest[length..];
    }
    standard
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn the_stated_limits_are_the_real_ones() {
        let nested = |levels| parse::<Value>("[".repeat(levels) + &"]".repeat(levels));
        assert!(nested(MOST_LEVELS).is_ok());
        assert!(matches!(nested(MOST_LEVELS + 1), Err(Refusal::TooDeep)));

        let list = |values: usize| check(format!("[{}]", vec!["{ }"; values - 1].join(",")));
        assert!(list(MOST_VALUES).is_ok());
        assert!(matches!(list(MOST_VALUES + 1), Err(Refusal::TooManyValues)));
        assert!(matches!(check(vec![b' '; MOST_BYTES + 1]), Err(Refusal::TooLarge)));
    }

    #[test]
    fn what_is_in_a_string_does_not_count() {
        let text = r#"\"[{,\"#.repeat(MOST_VALUES);
        assert_eq!(parse::<[String; 1]>(Value::from([text.as_str()]).to_string()).unwrap(), [text]);
    }
}
