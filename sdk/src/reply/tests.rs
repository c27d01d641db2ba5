use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::Severity;

fn bodies(text: &str) -> Result<Vec<String>, Error> {
    Ok(issues(text)?.into_iter().map(|issue| issue.body).collect())
}

#[test]
fn reads_lines_and_severities_as_models_write_them() {
    for (line, expected) in [
        (json!(12), (Some(12), None)),
        (json!(12.0), (Some(12), None)),
        (json!(" 12 "), (Some(12), None)),
        (json!("10-12"), (Some(10), Some(12))),
        (json!("L10–L12"), (Some(10), Some(12))),
        (json!("lines 10 - 12"), (Some(10), Some(12))),
        (json!([10, "12"]), (Some(10), Some(12))),
        (json!("12-10"), (Some(12), None)),
        (json!("12:40"), (Some(12), None)),
        (json!(0), (None, None)),
        (json!(-3), (None, None)),
        (json!(1e99), (None, None)),
        (json!("n/a"), (None, None)),
    ] {
        let issue = issue(&json!({"body": "a", "line": line})).unwrap();
        assert_eq!((issue.line, issue.end_line), expected, "{line}");
    }
    let severities = ["error", " P1 (critical path)", "Low", "P7", "medium-high"].map(Severity::parse);
    assert_eq!(severities, [Some(Severity::P0), Some(Severity::P1), Some(Severity::P2), None, None]);
}

/// Quadratic work on any of these would take hours.
#[test]
fn huge_hostile_input_takes_one_pass() {
    for piece in [
        "[",
        "{",
        "[{",
        "{\"",
        "[{\"a\":",
        "[{x",
        "[] ",
        "[1,",
        "[\"",
        "<think>",
        "</think>",
        "<think></",
        "\"{",
        "[THINK]",
        "a <think> b",
        " `",
        "\"\\",
    ] {
        assert_eq!(bodies(&piece.repeat(50_000)).unwrap_or_default(), [""; 0], "{piece}");
    }
    let deep = format!("{}{{\"body\": \"a\"}}{}", "{\"review\":".repeat(100_000), "}".repeat(100_000));
    assert!(bodies(&deep).is_err());
}

const PIECES: &[&str] = &[
    "[", "]", "{", "}", "\"", "\\", "\\u", "\"body\"", ":", ",", "é", "1", "-", "null", "<think>", "</think>", "<",
    "`", "\n", " ",
];

/// Ways to put a list into a reply, where `@` stands for it.
const WRAPPINGS: &[&str] = &[
    "@",
    "```json\n@\n```",
    "Here you are: @ Thanks.",
    "`@`",
    "{\"issues\": @}",
    "{\"summary\": \"Two files.\", \"comments\": [], \"findings\": @}",
    "{\"review\": {\"issues\": @}}",
    "{\"my_own_key\": @}",
    "<answer>@</answer>",
    "It returns\n[]\nhere, so:\n@\nand then\n[]",
];
const THOUGHTS: &[&str] =
    &["", "<think>[{\"body\": \"draft\"}]</think>", "<|channel|>analysis<|message|>[]<|channel|>final<|message|>"];

fn findings() -> impl Strategy<Value = Vec<String>> {
    let text =
        prop::collection::vec(prop::sample::select(PIECES), 0..9).prop_map(|text| format!("x{}x", text.concat()));
    prop::collection::vec(text, 1..5)
}

fn written(bodies: &[String]) -> String {
    bodies.iter().map(|body| json!({"body": body, "file": "a.py", "severity": "P0"})).collect::<Value>().to_string()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 500, ..Default::default() })]

    #[test]
    fn any_text_gives_real_issues_or_an_error(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..40)) {
        prop_assert!(bodies(&pieces.concat()).unwrap_or_default().iter().all(|body| !body.is_empty()));
    }

    #[test]
    fn one_list_is_read_however_it_is_wrapped(
        found in findings(),
        thought in prop::sample::select(THOUGHTS),
        wrapping in prop::sample::select(WRAPPINGS),
    ) {
        prop_assert_eq!(bodies(&format!("{thought}{}", wrapping.replace('@', &written(&found)))), Ok(found));
    }

    #[test]
    fn of_several_lists_no_finding_is_lost(
        lists in prop::collection::vec((findings(), prop::sample::select(WRAPPINGS), 0..3), 1..4),
    ) {
        let part = |(found, wrapping, form): &(Vec<String>, &str, i32)| wrapping.replace('@', &match form {
            0 => written(found),
            1 => json!(written(found)).to_string(),
            _ => written(found).replace("\"body\":", "'body':"),
        });
        let reply = lists.iter().map(part).collect::<Vec<_>>().join("\n");
        if let Ok(read) = bodies(&reply) {
            prop_assert!(lists.iter().flat_map(|(found, ..)| found).all(|body| read.contains(body)), "{reply}");
        }
    }

    #[test]
    fn an_answer_is_read_whole_or_not_at_all(
        parts in prop::collection::vec(prop::collection::vec(prop::sample::select(PIECES), 0..9), 1..4),
        cut: prop::sample::Index,
    ) {
        let written: Vec<String> = parts.iter().map(|pieces| format!("x{}x", pieces.concat())).collect();
        let answer = written.iter().map(|body| json!({"body": body})).collect::<Value>().to_string();
        prop_assert_eq!(bodies(&format!("Here:\n```json\n{answer}\n```\nDone.")), Ok(written));
        let start: String = answer.chars().take(1 + cut.index(answer.chars().count() - 1)).collect();
        prop_assert_eq!(bodies(&start), Err(Error::CutOff));
    }
}
