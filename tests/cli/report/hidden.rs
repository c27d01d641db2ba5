//! `--hide-ground-truth`.

use serde_json::{Value, json};

use super::FORMATS;
use crate::support::Scratch;
use crate::support::written::{Written, plugin};

#[test]
fn hiding_ground_truth_leaves_nothing_of_any_task_in_any_format() {
    let scratch = Scratch::new();
    Written::new("a", &[0.75; 8]).failed(1, "reviewer", "private trap").save(&scratch, "run/a");
    Written::new("b", &[0.5; 8]).unfinished(2, "private quote").save(&scratch, "run/b");
    Written::new("a", &[0.0; 8]).set("/judge", plugin("harsh")).save(&scratch, "run/c");
    for command in ["report run --html page.html", "compare run/a run/b", "agreement run"] {
        scratch.run(command).prints("private");
        for format in FORMATS {
            let output = scratch.run(&format!("{command} --format {format} --hide-ground-truth")).exits(1);
            // Only one task is in Go, so that row would be its score.
            assert!(!output.stdout.contains("private__") && !output.stdout.contains("private "), "{}", output.stdout);
            assert!(!output.stdout.contains("Go"), "{}", output.stdout);
        }
    }
    let hidden = scratch.run("report run --json --hide-ground-truth").json();
    // With the whole, the other language's mean would give that score away too.
    assert_eq!(hidden["entries"][0]["by_language"], json!([]));
    let (page, task_block) = (scratch.read("page.html"), r#"id="data-task-"#);
    assert!(page.contains("b__judge_fixed") && !page.contains(task_block) && !page.contains("private_"));
    assert!(!page.contains("private "));
    scratch.run("report run --html full.html").exits(1);
    assert!(scratch.read("full.html").contains(task_block));
}

#[test]
fn hiding_leaves_no_context_or_group_with_one_scored_task() {
    let scratch = Scratch::new();
    Written::with_contexts("a", &[("A", &[0.5; 8]), ("B", &[0.25])]).save(&scratch, "run/a");
    // The odd tasks are of Type 2.
    let partial = [1, 3, 5].into_iter().fold(Written::new("b", &[0.5; 8]), |it, task| it.unfinished(task, "outage"));
    partial.save(&scratch, "run/b");
    let hidden = scratch.run("report run --json --hide-ground-truth").exits(1).json();
    assert_eq!([&hidden["entries"][0]["by_context"], &hidden["entries"][1]["by_difficulty"]], [&json!([]); 2]);
    for format in FORMATS {
        scratch.run(&format!("report run --hide-ground-truth --format {format}")).exits(1);
    }
}

/// An entry that spells `secret` in all that a plugin can steer, without moving a score by a thousandth.
fn telling(secret: u32) -> Written {
    let number = f64::from(secret);
    let mut written = Written::new("a", &[0.5 + number * 1e-8, 0.25, 0.75, 0.5, 0.0, 0.0, 0.25, 0.5]);
    for record in &mut written.records {
        record["issues"][1]["body"] = json!("word ".repeat(secret as usize));
        record["issues"][1]["severity"] = json!(if secret > 100 { "P1" } else { "P2" });
        record["shown"] = json!({"tokens": secret, "located": 2, "shown": secret % 2});
        record["copied_words"] = json!(secret % 11);
        record["unplaced"] = json!(secret % 2);
        record["goes"] = json!(secret % 2);
        record["usage"]["reviewer"] = json!({"llm_calls": secret, "unpriced_calls": 0, "input_tokens": secret,
            "output_tokens": secret, "cached_tokens": secret % 2, "refused_calls": secret % 2, "reused_calls": secret % 2,
            "cost_usd": 0.2 + number * 1e-6, "latency_ms": secret, "adaptations": [format!("max_tokens lowered to {secret}")]});
    }
    // Failing and staying silent both score 0.
    written = written.failed(4, "reviewer", &format!("trapped at {secret}"));
    let written = written.failed(5, "reviewer", "trapped");
    if secret > 100 { written.change(5, json!({"status": "scored"})) } else { written }
}

#[test]
fn entries_with_the_same_scores_have_the_same_public_reports() {
    let [first, second] = [6553, 42].map(|secret| {
        let scratch = Scratch::new();
        telling(secret).save(&scratch, "run/a");
        Written::new("b", &[0.125; 8]).save(&scratch, "run/b");
        let commands =
            ["report run --html page.html --plots plots", "compare run/b run/a --min-score 0.1 --fail-if-worse"];
        let outputs =
            commands.iter().flat_map(|command| FORMATS.map(|format| (command, format))).map(|(command, format)| {
                let output = scratch.run(&format!("{command} --format {format} --hide-ground-truth")).exits(0);
                output.stdout + &output.stderr
            });
        let mut outputs: Vec<String> = outputs.collect();
        outputs.extend([scratch.read("page.html"), scratch.read("plots/score-cost.svg")]);
        scratch.run("report run").prints(&format!("max_tokens lowered to {secret}"));
        outputs
    });
    first.iter().zip(&second).for_each(|(first, second)| assert_eq!(first, second));
}

#[test]
fn a_public_report_keeps_every_key_and_rounds_what_it_shows() {
    fn assert_keys_kept(full: &Value, public: &Value, path: &str) {
        for (key, value) in full.as_object().into_iter().flatten() {
            let kept = public.get(key).unwrap_or_else(|| panic!("{path}.{key} is gone"));
            if !["findings_counts", "misses"].contains(&key.as_str()) {
                assert_keys_kept(value, kept, &format!("{path}.{key}"));
            }
        }
    }
    let scratch = Scratch::new();
    Written::new("a", &[0.123_456; 8]).save(&scratch, "run/a");
    let [full, public] = ["", "--hide-ground-truth"]
        .map(|flag| scratch.run(&format!("report run --json {flag}")).exits(0).json()["entries"][0].clone());
    assert_keys_kept(&full, &public, "entry");
    assert_eq!(json!([public["strict"]["overall_score"], public["findings"]["f1"]]), json!([0.123, 0.5]));
    assert_eq!(json!([full["cost_usd"], public["cost_usd"]]), json!([6.0, 5.0]));
    assert_eq!(public["per_review"], json!({"tokens": null, "cost_usd": 0.2, "latency_ms": null}));
    assert_eq!(public["by_difficulty"][1]["strict"]["overall_score"], 0.123);
    scratch.run("report run --hide-ground-truth --export tables").exits(2).says("cannot be used with");
}

#[test]
fn a_public_agreement_counts_nothing() {
    let scratch = Scratch::new();
    Written::new("a", &[0.5; 7]).save(&scratch, "run/a");
    Written::new("a", &[0.5, 0.0, 0.5, 0.0, 0.5, 0.5, 0.5]).set("/judge", plugin("harsh")).save(&scratch, "run/b");
    let issues = &scratch.run("agreement run --json --hide-ground-truth").exits(0).json()["issues"];
    let pair =
        json!({"first": "fixed", "second": "harsh", "items": null, "agreement": 0.857, "kappa": 0.75, "confusion": []});
    assert_eq!(json!([issues["pairs"][0], issues["items"], issues["majority"]]), json!([pair, null, []]));
}

#[test]
fn a_public_comparison_has_no_context_of_one_task() {
    let scratch = Scratch::new();
    Written::with_contexts("a", &[("A", &[0.5; 8]), ("B", &[0.25])]).save(&scratch, "run/a");
    let contexts =
        |flag| scratch.run(&format!("compare run run --json {flag}")).json()["comparisons"][0]["by_context"].clone();
    assert_eq!(contexts("").as_array().unwrap().len(), 2);
    assert_eq!(contexts("--hide-ground-truth"), json!([]));
}
