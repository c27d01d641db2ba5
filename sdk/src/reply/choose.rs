//! Tells a reply's answer from the rest of it.
//!
//! The rule is that the answer must account for the whole reply. If an element stands anywhere
//! else, or an empty answer stands beside words that may be a finding, to choose would be to guess.

use std::collections::BTreeSet;

use serde_json::Value;

use super::scan::{self, Parts, Piece, Place};
use super::{Error, clean, field, is_blank, plain_key};

/// What the answer looks like.
pub(super) struct Shape<'a> {
    pub wrappers: &'a [&'a str],
    /// The first is the one that was asked for.
    pub keys: &'a [&'a str],
    /// Whether an object has so much of an element that it is no example, whatever its keys.
    pub is_full: fn(&Value) -> bool,
}

/// How surely a list is the answer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Certainty {
    Example,
    Empty,
    /// Its elements have only some other key than the one asked for.
    Likely,
    /// Elements with no list around them.
    Loose,
    Sure,
}

impl Shape<'_> {
    pub fn answer(&self, text: &str) -> Result<Vec<Value>, Error> {
        let parts = scan::parts(text)?;
        if self.has_broken_element(&parts) {
            return Err(Error::Malformed);
        }
        let missing = if parts.broken.is_empty() { Error::Missing } else { Error::Malformed };
        let (certainty, answer) = self.likeliest(&parts.pieces).ok_or(missing)?;
        if certainty == Certainty::Loose && !parts.broken.is_empty() {
            return Err(Error::Malformed);
        }
        let known: BTreeSet<String> = answer.iter().map(|item| identity(item)).collect();
        for piece in &parts.pieces {
            let is_example = piece.place == Place::CodeSpan && certainty > Certainty::Example;
            self.check(piece, &known, is_example)?;
            // With nothing surer to go by, one such list is as good as another.
            let rival = self.list_in(&piece.value).filter(|_| certainty <= Certainty::Likely && !is_example);
            if rival.is_some_and(|list| list.iter().any(|item| !known.contains(&identity(item)))) {
                return Err(Error::Several);
            }
        }
        let says_more = |piece: &Piece| !clean::is_quiet(&piece.value);
        if answer.is_empty() && (!clean::says_nothing_more(&parts.prose) || parts.pieces.iter().any(says_more)) {
            return Err(Error::Unclear);
        }
        Ok(answer.into_iter().cloned().collect())
    }

    fn asked_key(&self) -> &[&str] {
        self.keys.get(..1).unwrap_or_default()
    }

    fn is_element(&self, value: &Value) -> bool {
        has_key(value, self.asked_key()) || (self.is_full)(value)
    }

    /// The last of the surest lists, or else the elements that stand alone.
    fn likeliest<'v>(&self, pieces: &'v [Piece]) -> Option<(Certainty, Vec<&'v Value>)> {
        let (mut lists, mut loose) = (Vec::new(), Vec::new());
        for Piece { value, place, .. } in pieces {
            if let Some(list) = self.list_in(value) {
                let certainty = match place {
                    Place::CodeSpan if !list.iter().any(|item| (self.is_full)(item)) => Certainty::Example,
                    _ if list.is_empty() => Certainty::Empty,
                    _ if list.iter().any(|item| self.is_element(item)) => Certainty::Sure,
                    Place::Apart => Certainty::Likely,
                    _ => continue,
                };
                lists.push((certainty, list));
            } else if *place != Place::CodeSpan && self.is_element(value) {
                loose.push(value);
            }
        }
        lists.extend((!loose.is_empty()).then_some((Certainty::Loose, loose)));
        lists.into_iter().max_by_key(|(certainty, _)| *certainty)
    }

    /// The parser has bounded the depth.
    fn list_in<'v>(&self, value: &'v Value) -> Option<Vec<&'v Value>> {
        if let Value::Array(items) = value {
            let is_answer = items.is_empty() || items.iter().any(|it| has_key(it, self.keys) || self.is_element(it));
            return is_answer.then(|| items.iter().collect());
        }
        if self.is_element(value) {
            return None;
        }
        let wrapped = self.wrappers.iter().filter_map(|wrapper| self.list_in(field(value, &[wrapper])?));
        // Failing that, elements under a key of the model's own.
        let unnamed = || {
            let mut lists = value.as_object()?.values().filter_map(Value::as_array);
            lists.find(|items| items.iter().any(|item| self.is_element(item))).map(|items| items.iter().collect())
        };
        wrapped.reduce(|all, list| [all, list].concat()).or_else(unnamed)
    }

    /// Fails if a piece holds what the answer lacks.
    fn check(&self, piece: &Piece, known: &BTreeSet<String>, is_example: bool) -> Result<(), Error> {
        let mut pending = vec![(&piece.value, false)];
        let mut is_involved = self.list_in(&piece.value).is_some();
        while let Some((value, in_answer)) = pending.pop() {
            let is_known = value.is_object() && known.contains(&identity(value));
            let is_stray = (self.is_full)(value) || (!is_example && self.is_element(value));
            if is_stray && !is_known {
                return Err(Error::Several);
            }
            is_involved |= is_known;
            let in_answer = in_answer || is_known;
            match value {
                Value::Array(items) => pending.extend(items.iter().map(|item| (item, in_answer))),
                Value::Object(fields) => pending.extend(fields.values().map(|item| (item, in_answer))),
                Value::String(text) if !in_answer && !is_example && self.quotes_element(text) => {
                    return Err(Error::Malformed);
                }
                _ => {}
            }
        }
        if !is_involved || is_example {
            return Ok(());
        }
        if let Some(key) = &piece.repeated_key {
            return Err(Error::KeyTwice(key.clone()));
        }
        let is_unread = |wrapper: &&str| {
            let inner = field(&piece.value, &[wrapper]);
            inner.is_some_and(|inner| inner.is_array() && self.list_in(inner).is_none())
        };
        let errors = ["error", "errors", "refusal"].map(|key| field(&piece.value, &[key]));
        let has_error = errors.into_iter().flatten().any(|error| !is_blank(error) && *error != false);
        let is_wrapper = !known.contains(&identity(&piece.value));
        if is_wrapper && (has_error || self.wrappers.iter().any(is_unread)) { Err(Error::Unclear) } else { Ok(()) }
    }

    fn has_broken_element(&self, parts: &Parts) -> bool {
        let names_answer = |text: &str| {
            let text = text.to_ascii_lowercase();
            self.asked_key().iter().chain(self.wrappers).any(|key| text.contains(&format!("\"{key}\"")))
        };
        parts.broken.iter().any(|(text, place)| *place == Place::Apart && names_answer(text))
            || self.quotes_element(&parts.prose)
    }

    /// Whether a text has the asked key and its text, as in `'body': 'x'`: an element in some other notation.
    fn quotes_element(&self, text: &str) -> bool {
        const QUOTES: [char; 5] = ['"', '\'', '“', '”', '\\'];
        let text = text.to_ascii_lowercase();
        self.asked_key().iter().flat_map(|key| text.match_indices(key)).any(|(at, key)| {
            let before = text[..at].trim_end_matches(QUOTES).trim_end_matches([' ', '\t', '-']);
            let value = text[at + key.len()..].trim_start_matches(QUOTES).strip_prefix(':');
            (before.is_empty() || before.ends_with(['{', ',', '\n']))
                && value.is_some_and(|value| value.trim_start().starts_with(QUOTES))
        })
    }
}

fn has_key(item: &Value, keys: &[&str]) -> bool {
    item.as_object()
        .is_some_and(|item| item.keys().any(|name| keys.iter().any(|key| plain_key(name) == plain_key(key))))
}

/// The same for equal values, in whatever order their keys were written.
fn identity(value: &Value) -> String {
    let mut value = value.clone();
    value.sort_all_objects();
    value.to_string()
}
