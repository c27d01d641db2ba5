//! `reviewbox report`.

mod findings;
mod hidden;
mod research;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::Scratch;
use crate::support::written::{HOSTILE, Written, digest, plugin};

const FORMATS: [&str; 5] = ["table", "json", "markdown", "csv", "latex"];

fn entry<'a>(report: &'a Value, reviewer: &str) -> &'a Value {
    let mut entries = report["entries"].as_array().unwrap().iter();
    entries.find(|entry| entry["name"] == format!("{reviewer}__judge_fixed")).unwrap()
}

fn csv_rows(text: &str) -> Vec<BTreeMap<String, String>> {
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

#[test]
fn an_entry_has_its_means_costs_and_breakdowns() {
    let scratch = Scratch::new();
    let written = Written::with_contexts("one", &[("A", &[0.5, 0.25]), ("marked@4000", &[0.0, 0.75])]);
    let mut heavy = written.records[3]["strict"].clone();
    heavy["weight"] = json!(5.0);
    written.change(3, json!({"strict": heavy})).save(&scratch, "run/one");
    let report = scratch.run("report run --json").exits(0).json();
    for (pointer, expected) in [
        ("/records", json!(4)),
        ("/strict/overall_score", json!(0.375)),
        ("/strict/overall_score_weighted", json!(0.5625)),
        ("/strict/interval", json!([0.25, 0.5])),
        ("/strict/detection_rate", json!(0.375)),
        ("/paper/overall_score", json!(0.5)),
        ("/issues_per_review", json!(2.0)),
        ("/words_per_issue", json!(3.0)),
        ("/per_review", json!({"tokens": 1000.0, "cost_usd": 0.25, "latency_ms": 1500.0})),
        ("/cost_usd", json!(3.0)),
        ("/by_context/1/name", json!("marked@4000")),
        ("/by_context/1/shown_rate", json!(0.5)),
        ("/by_context/1/by_difficulty/1/strict/overall_score", json!(0.75)),
        ("/by_language/0/strict/overall_score", json!(0.25)),
    ] {
        assert_eq!(entry(&report, "one").pointer(pointer), Some(&expected), "{pointer}");
    }
    let rows = csv_rows(&scratch.run("report run --format csv").exits(0).stdout);
    assert_eq!(
        [&rows[0]["table"], &rows[0]["strict_score"], &rows[0]["paper_high"]],
        ["leaderboard", "0.375", "0.625"]
    );
    assert_eq!(rows.iter().filter(|row| row["table"] == "ablation").count(), 4);
}

#[test]
fn rank_counts_only_the_significantly_better() {
    let scratch = Scratch::new();
    Written::new("high", &[0.6, 0.8].repeat(6)).save(&scratch, "run/high");
    Written::new("close", &[0.78, 0.6].repeat(6)).save(&scratch, "run/close");
    Written::new("low", &[0.1; 12]).save(&scratch, "other/low");
    let report = scratch.run("report run other run/high --json").exits(0).json();
    assert_eq!(["high", "close", "low"].map(|name| entry(&report, name)["rank"].clone()), [1, 1, 3]);
    assert_eq!(
        report["leaderboards"][0]["entries"],
        json!(["high__judge_fixed", "close__judge_fixed", "low__judge_fixed"])
    );
}

#[test]
fn ranks_never_go_backwards_down_the_table() {
    let scratch = Scratch::new();
    Written::new("top", &[0.5; 12]).save(&scratch, "run/top");
    Written::new("steady", &[0.49; 12]).save(&scratch, "run/steady");
    Written::new("unsteady", &[0.9, 0.0].repeat(6)).save(&scratch, "run/unsteady");
    let report = scratch.run("report run --json").exits(0).json();
    let column = |key: &str| ["top", "steady", "unsteady"].map(|name| entry(&report, name)[key].clone());
    assert_eq!([column("beaten_by"), column("rank")], [[0, 1, 0], [1, 2, 2]]);
}

#[test]
fn a_crowded_leaderboard_is_ranked_too() {
    let scratch = Scratch::new();
    for at in 0..102 {
        let scores = [if at < 2 { 0.75 } else { 0.25 }; 6];
        Written::new(&format!("e{at}"), &scores).save(&scratch, &format!("run/e{at}"));
    }
    let report = scratch.run("report run --json").exits(0).json();
    assert_eq!(["e0", "e1", "e2", "e101"].map(|name| entry(&report, name)["rank"].clone()), [1, 1, 3, 3]);
}

#[test]
fn only_a_judge_that_can_detect_fabrication_gets_that_column() {
    for (judge, detects) in [("fixed", true), ("similarity", false)] {
        let scratch = Scratch::new();
        Written::new("a", &[0.5; 2]).set("/judge", plugin(judge)).save(&scratch, "run/a");
        assert_eq!(scratch.run("report run").exits(0).stdout.contains("Fabricated"), detects);
        assert_eq!(scratch.run("report run --json").json()["leaderboards"][0]["judge_detects_fabrication"], detects);
    }
}

#[test]
fn spending_is_told_by_stage_and_counts_unfinished_records() {
    let scratch = Scratch::new();
    let mut written = Written::new("a", &[0.5; 2]).unfinished(1, "outage");
    let usage = &mut written.records[1]["usage"];
    usage["context"] = usage["reviewer"].clone();
    for (key, number) in [("cached_tokens", 700), ("reasoning_tokens", 60), ("refused_calls", 1), ("reused_calls", 2)] {
        usage["reviewer"][key] = json!(number);
    }
    written.save(&scratch, "run/a");
    let table = scratch.run("report run").exits(1).prints("refused 1 call").prints("answered 2 calls").stdout;
    let spending = table.split("Spending").nth(1).unwrap().lines().nth(3).unwrap();
    let expected = ["a", "$1.75", "$0.2500", "$0.5000", "$1.00", "6300", "700", "700", "60"];
    assert_eq!(Vec::from_iter(spending.split_whitespace()), expected);
}

#[test]
fn every_format_gives_the_warnings() {
    let scratch = Scratch::new();
    Written::new("a", &[0.5; 2]).change(0, json!({"retries": 1})).save(&scratch, "run/a");
    for command in ["report run", "compare run run"] {
        for format in FORMATS {
            let output = scratch.run(&format!("{command} --format {format}")).exits(0);
            let said = if ["csv", "latex"].contains(&format) { output.stderr } else { output.stdout };
            assert!(said.contains("--retry-failed"), "{command} as {format}: {said}");
        }
    }
}

#[test]
fn more_contexts_of_the_same_tasks_do_not_narrow_the_interval() {
    let scratch = Scratch::new();
    let scores = [0.0, 0.25, 0.5, 0.75, 0.125, 0.0, 0.625, 0.375];
    Written::new("one", &scores).save(&scratch, "run/one");
    Written::with_contexts("three", &[("A", &scores), ("B", &scores), ("C", &scores)]).save(&scratch, "run/three");
    let report = scratch.run("report run --json").exits(0).json();
    assert_eq!(entry(&report, "one")["strict"]["interval"], entry(&report, "three")["strict"]["interval"]);
}

#[test]
fn entries_run_in_other_ways_are_ranked_apart_with_the_reason() {
    for (pointer, value, reason) in [
        ("/dataset", json!({"name": "theirs", "digest": digest("theirs")}), "dataset (theirs, not ours)"),
        ("/dataset/digest", json!(digest("edited")), "dataset (another version of ours"),
        ("/contexts/0/tasks", json!(["private__000"]), "tasks (1 against 2, with 1 in common)"),
        ("/contexts/0/origin", json!({"kind": "strategy", "plugin": plugin("A")}), "contexts (A: made in another way)"),
        ("/reviewer/grants/source", json!(true), "source (granted, not withheld)"),
        ("/embedder/digest", json!(digest("tuned")), "embedder (another version of words"),
        ("/judge", plugin("kind"), "judge (kind, not fixed)"),
        ("/judge/model", json!({"id": "m", "provider": "p", "name": "m"}), "judge (p/m, not no model)"),
        ("/judge/settings", json!({"prompt": "long"}), "judge (setting `prompt`)"),
        ("/reviewer/grants/hosts", json!(["api.acme.test"]), "access (open, not sealed)"),
        ("/reviewer", json!({"kind": "reviews", "name": "b", "digest": digest("b")}), "access (external, not sealed)"),
    ] {
        let scratch = Scratch::new();
        Written::new("a", &[0.5, 0.5]).save(&scratch, "run/a");
        Written::new("b", &[0.5, 0.5]).set(pointer, value).save(&scratch, "run/b");
        let report = scratch.run("report run --json").exits(0).json();
        let differs = report["leaderboards"][1]["differs"].as_array().unwrap();
        assert!(differs.len() == 1 && differs[0]["text"].as_str().unwrap().starts_with(reason), "{differs:?}");
    }
}

#[test]
fn unfinished_records_and_shards_are_unranked_and_in_no_mean() {
    let scratch = Scratch::new();
    let mut written = Written::new("cut", &[0.5; 4]).unfinished(0, "the provider is down");
    written.records.pop();
    written.save(&scratch, "run/cut");
    Written::new("part", &[0.5; 4]).set("/shard", json!({"index": 1, "count": 2})).save(&scratch, "run/part");
    let report = scratch.run("report run --json").exits(1).json();
    let cut = entry(&report, "cut");
    assert_eq!(json!([cut["complete"], cut["unfinished"], cut["rank"]]), json!([false, 2, null]));
    assert_eq!(json!([cut["strict"]["scored"], cut["strict"]["overall_score"]]), json!([2, 0.5]));
    assert_eq!(json!([entry(&report, "part")["complete"], entry(&report, "part")["rank"]]), json!([true, null]));
    scratch.run("report run").prints("1 × the provider is down").prints("1 × not run yet").prints("shard 1 of 2");
}

#[test]
fn one_short_run_of_shared_words_among_many_records_is_chance() {
    let scratch = Scratch::new();
    let shares = |words: usize| json!({"copied_words": words});
    Written::new("chance", &[0.5; 20]).change(0, shares(19)).save(&scratch, "run/chance");
    Written::new("long", &[0.5; 20]).change(0, shares(20)).save(&scratch, "run/long");
    Written::new("often", &[0.5; 20]).change(0, shares(12)).change(1, shares(12)).save(&scratch, "run/often");
    let report = scratch.run("report run --json").exits(0).json();
    let flagged = ["chance", "long", "often"].map(|name| entry(&report, name)["copied"]["flagged"].clone());
    assert_eq!(flagged, [false, true, true]);
}

#[test]
fn failures_retries_and_copied_wording_are_told_against_their_owner() {
    let scratch = Scratch::new();
    Written::new("a", &[0.5; 4])
        .failed(0, "strategy", "over its budget")
        .failed(1, "reviewer", "out of fuel")
        .change(2, json!({"retries": 2, "copied_words": 12}))
        .save(&scratch, "run/a");
    Written::new("b", &[0.5; 4]).change(0, json!({"copied_words": 11})).save(&scratch, "run/b");
    let report = scratch.run("report run --json").exits(0).json();
    let a = entry(&report, "a");
    assert_eq!(json!([a["failed"], a["failed_by_strategy"], a["strict"]["overall_score"]]), json!([2, 1, 0.25]));
    assert_eq!([&a["copied"]["flagged"], &entry(&report, "b")["copied"]["flagged"]], [true, false]);
    (scratch.run("report run"))
        .prints("a: 1 record failed and scored 0:\n    1 × out of fuel [private__001]")
        .prints("The strategy A failed 1 record")
        .prints("another go (2 retries)");
}

#[test]
fn repeats_show_their_spread() {
    let scratch = Scratch::new();
    let mut written = Written::new("a", &[0.25, 0.25]).set("/repeats", 2);
    let second = Written::new("a", &[0.5, 1.0]).change(0, json!({"repeat": 2})).change(1, json!({"repeat": 2}));
    written.records.extend(second.records);
    written.save(&scratch, "run/a");
    scratch.run("report run").exits(0).prints("its repeats scored 0.250, 0.750 (standard deviation 0.354)");
}

#[test]
fn a_cost_with_an_unpriced_call_is_unknown_and_not_zero() {
    let scratch = Scratch::new();
    let mut written = Written::new("a", &[0.5, 0.5]);
    written.records[0]["usage"]["reviewer"]["unpriced_calls"] = json!(1);
    written.save(&scratch, "run/a");
    assert_eq!(entry(&scratch.run("report run --json").json(), "a")["per_review"]["cost_usd"], Value::Null);
    scratch.run("report run").prints("unknown");
}

#[test]
fn any_number_of_contexts_fits_100_columns() {
    let scratch = Scratch::new();
    let names: Vec<String> = (1..=20).map(|budget| format!("marked@{budget}000")).collect();
    let contexts: Vec<(&str, &[f64])> = names.iter().map(|name| (name.as_str(), &[0.5, 0.25][..])).collect();
    Written::with_contexts("claude-sonnet-4-6-with-thinking", &contexts).save(&scratch, "run/a");
    let table = scratch.run("report run --published").exits(0).prints("marked@20000").prints("Llama 3.3 70B").stdout;
    assert!(table.lines().all(|line| line.chars().count() <= 100), "{table}");
}

#[test]
fn outside_text_stays_text() {
    let scratch = Scratch::new();
    Written::new("a", &[0.5; 3]).spelled_with(HOSTILE).save(&scratch, "run/a");
    let [table, _, markdown, csv, latex] =
        FORMATS.map(|format| scratch.run(&format!("report run --html page.html --format {format}")).exits(0).stdout);
    assert!(!table.contains('\u{1b}'));

    assert!(markdown.contains("=1+1 &lt;/script&gt;") && markdown.contains(r"a\|b \[l\](x)"), "{markdown}");
    assert!(!markdown.contains(['<', '\u{1b}']) && !markdown.contains("a|b"), "{markdown}");

    assert!(latex.contains(r"\textless{}/script\textgreater{}") && !latex.contains(['<', '\u{1b}']), "{latex}");

    let rows = csv_rows(&csv);
    assert!(rows[0]["entry"].starts_with("'=1+1 </script>"), "{csv}");
    assert!(rows.iter().flat_map(|row| row.values()).all(|cell| !cell.starts_with('=')), "{csv}");

    let page = scratch.read("page.html");
    assert!(page.contains(r"\u003c/script>") && !page.contains("<img") && !page.contains("<!--"));
}

#[test]
fn entries_of_one_name_are_told_apart_by_their_runs() {
    let scratch = Scratch::new();
    Written::new("a", &[0.5; 2]).save(&scratch, "monday/a");
    Written::new("a", &[0.25; 2]).save(&scratch, "friday/a");
    let report = scratch.run("report monday friday --json").exits(0).json();
    assert_eq!(report["leaderboards"][0]["entries"], json!(["monday/a", "friday/a"]));
}

#[test]
fn a_stray_copy_of_a_record_counts_for_nothing() {
    let scratch = Scratch::new();
    Written::new("a", &[1.0, 0.0]).save(&scratch, "run/a");
    scratch.write("run/a/records/A/copy.json", scratch.read("run/a/records/A/private__000.json"));
    assert_eq!(entry(&scratch.run("report run --json").exits(0).json(), "a")["strict"]["overall_score"], 0.5);
}

#[test]
fn bad_input_is_named() {
    let scratch = Scratch::new();
    scratch.run("report nowhere").exits(2).says("there is no run or entry at nowhere");
    Written::new("a", &[0.5]).set("/format", 99).save(&scratch, "newer/a");
    scratch.run("report newer").exits(2).says("upgrade reviewbox");
}

#[test]
fn a_damaged_file_is_named_and_all_else_is_reported() {
    let scratch = Scratch::new();
    for name in ["a", "b"] {
        Written::new(name, &[0.5; 2]).save(&scratch, &format!("run/{name}"));
    }
    scratch.write("run/b/manifest.json", "");
    scratch.run("report run").exits(1).says("manifest.json").prints("0.500");
    scratch.write("run/a/records/A/private__000.json", "{");
    let report = scratch.run("report run/a --json").exits(1).says("private__000.json is damaged").json();
    assert_eq!([&entry(&report, "a")["unfinished"], &entry(&report, "a")["strict"]["scored"]], [1, 1]);
    std::fs::remove_dir_all(scratch.path("run/store")).unwrap();
    scratch.run("report run/a").says("copy a run whole").prints("0.500");
}

#[test]
fn further_goes_unplaced_issues_and_commands_are_told() {
    let scratch = Scratch::new();
    let written = Written::new("a", &[0.5; 2]).set("/reviewer/kind", "command");
    written.change(0, json!({"retries": 2, "goes": 2, "unplaced": 3})).save(&scratch, "run/a");
    let table = scratch.run("report run").exits(0).prints("gave nothing (2 times)").prints("3 issues named a file");
    assert!(!table.prints("shares the host's kernel").stdout.contains("--retry-failed"));
    scratch.run("report run --hide-ground-truth").prints("shares the host's kernel").prints("had another go");
}

#[test]
fn a_real_run_is_summarised_as_it_is_reported() {
    let scratch = Scratch::new();
    let run = "run --split quick --reviewer rules quote --embedder lexical --out run";
    scratch.run(run).exits(0).prints("Scores are estimates").prints("model-labelled").prints("embedder lexical");
    assert_eq!(scratch.run("report run --json").exits(0).json(), scratch.json("run/summary.json"));
}

#[test]
fn the_reference_harnesss_folders_have_paper_scores_and_with_their_dataset_strict_ones() {
    let scratch = Scratch::new();
    let ours = scratch.run("run --split quick --reviewer quote --embedder lexical --out run --json").exits(0).json();
    let ours = &ours["entries"][0];
    std::fs::remove_file(scratch.path("run/quote__judge_similarity/manifest.json")).unwrap();

    let bare = &scratch.run("report run --json --html page.html").exits(0).json()["entries"][0];
    assert_eq!(json!([bare["paper"], bare["strict"]["scored"], bare["rank"]]), json!([ours["paper"], 0, null]));
    scratch.run("report run").prints("`--dataset DIR`");
    scratch.run("compare run run").exits(2).says("--dataset DIR");
    scratch.run("compare run run --protocol paper").exits(0);

    let rescored = &scratch.run("report run --json --dataset sample --embedder lexical").exits(0).json()["entries"][0];
    assert_eq!(json!([rescored["strict"], rescored["access"]]), json!([ours["strict"], "reference"]));
}
