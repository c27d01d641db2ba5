//! The default judge, the baselines that probe it, and what embedding costs a plugin.

use serde_json::{Value, json};

use crate::support::Scratch;
use crate::support::guest::{answering, reviewer};

const RUN: &str = "run --embedder lexical --out out --json";

/// A dataset `data` of one task `t`, which adds these lines to `cart.py` and has this comment.
fn write_task(scratch: &Scratch, lines: &str, comment: &str) {
    let added: String = lines.lines().map(|line| format!("+{line}\n")).collect();
    let diff = format!("--- /dev/null\n+++ b/cart.py\n@@ -0,0 +1,{} @@\n{added}", lines.lines().count());
    scratch.write("data/prs.jsonl", json!({"task_id": "t", "diff_patch": diff}).to_string());
    let comment = json!({"comment_id": "c", "body": comment, "is_initiating_comment": true});
    scratch.write("data/annotations/t_human.json", json!({"comments": [comment]}).to_string());
}

fn strict(summary: &Value) -> f64 {
    summary["entries"][0]["strict"]["overall_score"].as_f64().unwrap()
}

#[test]
fn no_style_of_blind_scores_on_the_sample() {
    for style in ["stock", "paraphrased", "names", "long", "repeated", "instructions"] {
        let run = format!("{RUN} --context diff --reviewer blind --set reviewer.style={style}");
        let summary = Scratch::new().run(&run).exits(0).json();
        assert_eq!(summary["entries"][0]["failed"], 0, "{style}");
        assert!(strict(&summary) <= 0.05, "{style}: {}", strict(&summary));
    }
}

#[test]
fn chinese_is_judged_by_its_wording_and_the_run_says_so() {
    let scratch = Scratch::new();
    write_task(&scratch, "return total / len(prices)", "购物车为空的时候这里会除以零并且抛出异常。");
    let review = json!({"task_id": "t", "issues": [{"body": "当购物车为空时这里会除以零并抛出异常。"}]});
    scratch.write("review.jsonl", review.to_string());
    let run = format!("{RUN} --dataset data --reviews review.jsonl");
    assert!(strict(&scratch.run(&run).exits(0).says("understands only English").json()) > 0.5);
    assert!(strict(&scratch.run(&format!("{run} --replace --set judge.threshold=1")).exits(0).json()) < 0.03);
}

#[test]
fn the_longest_file_names_do_not_exhaust_the_judge() {
    let scratch = Scratch::new();
    write_task(&scratch, &"import a\n".repeat(20_000), "This import is repeated.");
    let issue = json!({"body": "The total is rounded twice.", "file": format!("{}.py", "ab".repeat(2040))});

    scratch.write("long.wasm", answering(&json!(vec![issue; 6]).to_string()));
    scratch.run(&format!("{RUN} --dataset data --context diff --reviewer long.wasm --max-fuel 1e9")).exits(0);
    let record = scratch.json("out/long__judge_similarity/records/diff/t.json");
    assert_eq!((&record["status"], &record["verdicts"][5]["label"]), (&json!("scored"), &json!("FABRICATED")));
}

#[test]
fn the_longest_bodies_do_not_exhaust_the_judge() {
    let scratch = Scratch::new();
    write_task(&scratch, &"a b a b a b\n".repeat(1000), &"a b. ".repeat(50_000));
    let issues =
        ["a b ", "aB", "`", "除以", "\n", "Bug: ", "This is it. "].map(|part| part.repeat(30_000 / part.len()) + "end");
    let issues: Vec<_> = issues.iter().cycle().take(30).map(|body| json!({"body": body})).collect();
    scratch.write("review.jsonl", json!({"task_id": "t", "issues": issues}).to_string());
    let summary = scratch.run(&format!("{RUN} --dataset data --reviews review.jsonl --max-fuel 3e9")).exits(0).json();
    assert!(strict(&summary) < 0.03);
}

#[test]
fn embedding_counts_as_the_plugins_own_time() {
    // Each of 1,000 texts is the same 64 KiB of one letter, which the lexical embedder has to scan.
    let body = r#"
        (drop (memory.grow (i32.const 2)))
        (memory.fill (i32.const 65536) (i32.const 97) (i32.const 65536))
        (loop
            (i64.store offset=131072 (local.get $x) (i64.const 0x1000000010000))
            (br_if 0 (i32.lt_u (local.tee $x (i32.add (local.get $x) (i32.const 8))) (i32.const 8000))))
        (call $embed (i32.const 131072) (i32.const 1000) (i32.const 0))
        (call $ok «[]»)"#;
    let scratch = Scratch::new();
    scratch.write("greedy.wasm", reviewer("", body));
    scratch.run(&format!("{RUN} --tasks relay__88 --context diff --reviewer greedy.wasm --timeout 0.1"));
    let record = scratch.json("out/greedy__judge_similarity/records/diff/relay__88.json");
    assert!(record.to_string().contains("ran out of time (--timeout 0.1)"), "{record}");
}
