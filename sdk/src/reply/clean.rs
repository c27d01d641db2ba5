//! Whether the words beside an empty answer only say that nothing was found.
//!
//! No list could hold every way to describe a bug, or to say that the review was not done. So the
//! lists here hold the harmless words, and any other word makes the answer unclear.

use serde_json::Value;

const NEGATIONS: &str = "no not t none nothing zero without";
const FAULTS: &str = "issue issues problem problems bug bugs finding findings concern concerns defect defects \
    error errors comments regressions risks vulnerabilities anything wrong";
/// What may stand between a negation and the fault that it denies.
const LINKS: &str = "actionable any blocking critical detect find found has have identify major meaningful notable \
    obvious real see serious significant spot";
const HARMLESS: &str = "a about after all am an and answer appear appears approve approved are array as at assistant \
    be can careful carefully change changed changes check checked clean code complete completed \
    confidence correct correctly could couldn detected did didn diff do don done empty \
    everything final fine flag flagging for from given good great had here i identified \
    implementation in is it its json lgtm list ll look looked looking looks m me mention \
    mentioning merge my note of ok okay on or output overall pass passed patch pr provided pull \
    raise raising read ready report reported reporting request response result results return \
    returning review reviewed reviewing s safe seem seems so solid sound status success \
    successful summary sure that the there therefore these this thorough thoroughly through to \
    ve verdict was we well were with worth";

/// Whether a value is empty, or has only harmless words. A flag or a number counts as its key's words.
pub(super) fn is_quiet(value: &Value) -> bool {
    match value {
        Value::String(text) => says_nothing_more(text),
        Value::Array(items) => items.iter().all(is_quiet),
        Value::Object(fields) => fields.iter().all(|(key, value)| match value {
            Value::Bool(false) => says_nothing_more(&format!("no {key}")),
            Value::Number(number) if number.as_f64() == Some(0.0) => true,
            Value::Bool(true) | Value::Number(_) => says_nothing_more(&format!("a {key}")),
            _ => is_quiet(value),
        }),
        Value::Bool(true) => false,
        _ => true,
    }
}

pub(super) fn says_nothing_more(prose: &str) -> bool {
    without_tags(&prose.to_lowercase()).split(['.', ',', ';', ':', '!', '?', '\n']).all(is_harmless)
}

/// A fault may be named only to deny it, or as a heading. Nothing but a fault may be denied.
fn is_harmless(clause: &str) -> bool {
    let is_in = |list: &str, word: &str| list.split(' ').any(|known| known == word);
    let words: Vec<&str> = clause.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let denial = words.iter().position(|word| is_in(NEGATIONS, word));
    let fault = words.iter().position(|word| is_in(FAULTS, word));
    let is_consistent = match (denial, fault) {
        (None, None) => true,
        (None, Some(_)) => words[0] == "here" || matches!(words[..], ["issues" | "findings" | "comments"]),
        (Some(denial), Some(fault)) => match words.get(denial + 1..fault) {
            Some(between) => between.iter().all(|word| is_in(LINKS, word)),
            None => words.last() == Some(&"none"),
        },
        (Some(denial), None) => {
            let names_result = words.iter().any(|word| is_in("found report flag raise", word));
            is_in("none nothing", words[denial]) && (names_result || words.len() == 1)
        }
    };
    is_consistent && words.iter().all(|word| [NEGATIONS, FAULTS, LINKS, HARMLESS].iter().any(|list| is_in(list, word)))
}

/// Leaves out the likes of `<answer>` and `<|end|>`.
fn without_tags(text: &str) -> String {
    let mut parts = text.split('<');
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |text, part| match part.split_once('>') {
        Some((tag, rest)) if !tag.contains(char::is_whitespace) => text + "\n" + rest,
        _ => text + " " + part,
    })
}
