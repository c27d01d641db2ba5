//! Precision, recall and F1, on a dataset with a clean task and with optional and known-wrong comments.

use serde_json::{Value, json};

use super::csv_rows;
use crate::support::Scratch;
use crate::support::provider::Provider;

/// Its issues' bodies tell the judge's model which comment to confirm.
fn judged_run() -> Scratch {
    let scratch = Scratch::new();
    let added: String = (1..=40).map(|line| format!("+total_{line} = compute_share({line})\n")).collect();
    let diff = format!("--- /dev/null\n+++ b/pay.py\n@@ -0,0 +1,40 @@\n{added}");
    let comment = |id: &str, line: u32, severity: &str, category: &str, standing: &str| {
        json!({"comment_id": id, "body": format!("About {id}."), "file": "pay.py", "line": line, "severity": severity,
            "category": category, "standing": standing})
    };
    let comments = [
        comment("leak", 1, "P0", "security", "expected"),
        comment("slow", 10, "P2", "speed", "expected"),
        comment("name", 20, "P2", "style", "optional"),
        comment("myth", 30, "P1", "speed", "wrong"),
    ];
    let annotations = [
        ("faulty", json!({"format": 2, "benchmark": "bc-bench", "comments": comments})),
        ("sound", json!({"format": 2, "benchmark": "bc-bench", "clean": true, "comments": []})),
    ];
    let rows =
        annotations.iter().map(|(id, _)| format!("{}\n", json!({"task_id": id, "title": id, "diff_patch": diff})));
    scratch.write("data/prs.jsonl", rows.collect::<String>());
    for (id, annotation) in annotations {
        scratch.write(&format!("data/annotations/{id}_human.json"), annotation.to_string());
    }
    let review = |task: &str, issues: &[(&str, u32)]| {
        let issue = |(id, line): &(&str, u32)| json!({"body": format!("About {id}."), "file": "pay.py", "line": line, "severity": "P0"});
        format!("{}\n", json!({"task_id": task, "issues": Vec::from_iter(issues.iter().map(issue))}))
    };
    scratch.write("quiet.jsonl", review("faulty", &[("leak", 1)]) + &review("sound", &[]));
    scratch.write("kind.jsonl", review("faulty", &[("leak", 1), ("name", 20)]) + &review("sound", &[]));
    scratch.write("noisy.jsonl", review("faulty", &[("leak", 1)]) + &review("sound", &[("this", 5), ("that", 6)]));
    scratch.write("misled.jsonl", review("faulty", &[("myth", 30), ("near", 11)]) + &review("sound", &[]));
    scratch.write("silent.jsonl", review("faulty", &[]) + &review("sound", &[]));
    let provider = Provider::scripted(|call| {
        let material = call.material().unwrap();
        let verdicts = material["issues"].as_array().unwrap().iter().map(|issue| {
            let same = material["comments"].as_array().into_iter().flatten().find(|it| it["body"] == issue["body"]);
            let label = if same.is_some() { "CONFIRMED" } else { "PLAUSIBLE" };
            json!({"issue": issue["id"], "label": label, "comment": same.map(|it| &it["id"]), "actionability": 5, "reasoning": "So."})
        });
        call.reply(&verdicts.collect::<Value>().to_string())
    });
    let reviews = "--reviews quiet.jsonl kind.jsonl noisy.jsonl misled.jsonl silent.jsonl";
    provider
        .run(&scratch, &format!("run --dataset data --embedder lexical --judge-model openai/m --out run {reviews}"))
        .exits(0);
    scratch
}

fn entry(report: &Value, reviewer: &str) -> Value {
    report["entries"].as_array().unwrap().iter().find(|entry| entry["reviewer"] == reviewer).unwrap().clone()
}

fn findings(precision: Option<f64>, recall: f64, f1: f64, alarms: f64) -> Value {
    json!({"precision": precision, "recall": recall, "f1": f1, "false_alarms_per_clean_task": alarms})
}

#[test]
fn each_kind_of_comment_and_a_clean_task_count_as_they_should() {
    let scratch = judged_run();
    let summary = scratch.json("run/summary.json");
    let [quiet, kind, noisy, misled, silent] =
        ["quiet", "kind", "noisy", "misled", "silent"].map(|it| entry(&summary, it));
    assert_eq!(quiet["findings"], findings(Some(1.0), 0.5, 2.0 / 3.0, 0.0));
    assert_eq!(noisy["findings"], findings(Some(1.0 / 3.0), 0.5, 0.4, 2.0));
    assert_eq!(misled["findings"], findings(Some(0.0), 0.0, 0.0, 0.0));
    assert_eq!(silent["findings"], findings(None, 0.0, 0.0, 0.0));
    // Raising an optional comment changes nothing, and noise on a clean task earns nothing.
    assert_eq!([&kind["findings"], &kind["strict"]], [&quiet["findings"], &quiet["strict"]]);
    assert_eq!(noisy["strict"]["overall_score"], quiet["strict"]["overall_score"]);
    assert_eq!(summary["leaderboards"][0]["entries"][2], noisy["name"]);
    assert_eq!([&kind["findings_counts"]["optional"], &misled["findings_counts"]["known_wrong"]], [1, 1]);

    let recalls =
        |slices: &Value| Vec::from_iter(slices.as_array().unwrap().iter().map(|it| json!([it["name"], it["recall"]])));
    assert_eq!(recalls(&quiet["by_severity"]), [json!(["P0", 1.0]), json!(["P2", 0.0])]);
    assert_eq!(recalls(&quiet["by_category"]), [json!(["security", 1.0]), json!(["speed", 0.0])]);
    assert_eq!(noisy["by_severity"][0]["precision"], 1.0 / 3.0);
    assert_eq!([&misled["misses"]["raised_not_matched"], &misled["misses"]["unknown"]], [1, 1]);
    // BC-Bench's empty divisor gives 1.
    assert_eq!([&silent["benchmarks"][0]["precision"], &kind["benchmarks"][0]["precision"]], [1.0, 1.0]);

    assert_eq!(scratch.run("report run --json").exits(0).json(), summary);
    scratch.run("verify run").exits(0);
    scratch.run("report run").prints("Clean tasks").prints("Recall by category").prints("BC-Bench (its own formula");
    scratch
        .run("report run --rank-by precision")
        .exits(0)
        .prints("silent: unranked, as Precision has nothing to divide by");
    let rows = csv_rows(&scratch.run("report run --format csv").exits(0).stdout);
    assert_eq!([&rows[2]["f1"], &rows[2]["false_alarms_per_clean_task"]], ["0.4", "2.0"]);
    let compared = &scratch.run("compare run/quiet run/noisy --json").exits(0).json()["comparisons"][0];
    let alarms = &compared["findings"]["false_alarms_per_clean_task"];
    assert_eq!(json!([alarms["difference"], alarms["tasks_worse"]]), json!([2.0, 1]));
    assert_eq!(compared["recall_by_category"][0]["name"], "security");
}
