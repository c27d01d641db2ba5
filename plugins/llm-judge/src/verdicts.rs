//! Reads the model's answer, which must have exactly one valid verdict for each issue.

use reviewbox_sdk::reply::{self, field};
use reviewbox_sdk::serde_json::Value;
use reviewbox_sdk::{Comment, Issue, Label, Result, Verdict, json};

const LABEL_KEYS: [&str; 3] = ["label", "classification", "verdict"];

/// The reasoning is required before the label, so that the model writes it first.
pub fn schema() -> Value {
    let verdict = json!({
        "type": "object",
        "properties": {
            "issue": {"type": "string"},
            "reasoning": {"type": "string"},
            "label": {"type": "string", "enum": ["CONFIRMED", "PLAUSIBLE", "FABRICATED"]},
            "comment": {"type": ["string", "null"]},
            "actionability": {"type": "integer", "enum": [1, 2, 3, 4, 5]},
        },
        "required": ["issue", "reasoning", "label", "comment", "actionability"],
        "additionalProperties": false,
    });
    json!({
        "type": "object",
        "properties": {"verdicts": {"type": "array", "items": verdict}},
        "required": ["verdicts"],
        "additionalProperties": false,
    })
}

/// The error's text is shown to the model when it is asked again.
pub fn read(text: &str, issues: &[Issue], comments: &[Comment]) -> Result<Vec<Verdict>> {
    let mut verdicts = vec![None; issues.len()];
    for item in reply::list(text, &["verdicts", "issues", "results"], &LABEL_KEYS)? {
        let [place] = places(field(&item, &["issue", "issue_id", "id"]), "issue", issues.len())[..] else {
            return Err(format!("a verdict's `issue` is not one of I1 to I{}", issues.len()).into());
        };
        let verdict = verdict(&item, comments).map_err(|fault| format!("the verdict for I{} {fault}", place + 1))?;
        if verdicts[place].replace(verdict).is_some() {
            return Err(format!("I{} has more than one verdict", place + 1).into());
        }
    }
    (1..)
        .zip(verdicts)
        .map(|(number, verdict)| verdict.ok_or_else(|| format!("I{number} has no verdict").into()))
        .collect()
}

fn verdict(item: &Value, comments: &[Comment]) -> Result<Verdict, &'static str> {
    let text = |keys| field(item, keys).and_then(Value::as_str).unwrap_or_default();
    // An issue counts against one comment, so of several the first is taken.
    let named = places(field(item, &["comment", "comment_id", "comments", "comment_ids"]), "comment", comments.len());
    let label = Label::parse(text(&LABEL_KEYS), named.first().map(|&place| comments[place].id.as_str()))
        .ok_or("is not PLAUSIBLE, FABRICATED, or CONFIRMED with the id of a comment")?;
    let actionability = field(item, &["actionability"])
        .and_then(|value| value.as_f64().or_else(|| out_of_five(value.as_str()?)))
        .and_then(|value| (1..=5).find(|&whole| f64::from(whole) == value))
        .ok_or("has no actionability from 1 to 5")?;
    Ok(Verdict::new(label, actionability).because(text(&["reasoning", "reason"])))
}

/// The number in `4`, `**4**` or `4/5`.
fn out_of_five(text: &str) -> Option<f64> {
    text.trim_matches(['*', '`', '_', ' ']).trim_end_matches("/5").trim().parse().ok()
}

/// The places, from 0, of the ids in `"C3"`, `"**c3**"`, `"comment 3"`, `3`, `"C1 and C3"` or `["C1", "C3"]`.
/// There are none if any word is not such an id.
fn places(ids: Option<&Value>, noun: &str, count: usize) -> Vec<usize> {
    let text = ids.map(|ids| ids.as_str().map_or(ids.to_string(), Into::into)).unwrap_or_default().to_lowercase();
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !["", "and", noun, &noun[..1]].contains(word));
    let place = |word: &str| word.trim_start_matches(&noun[..1]).parse::<usize>().ok()?.checked_sub(1);
    // -1 is a way to say none.
    words
        .map(|word| place(word).filter(|&at| at < count && !text.starts_with('-')))
        .collect::<Option<_>>()
        .unwrap_or_default()
}
