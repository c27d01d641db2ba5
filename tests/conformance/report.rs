//! Reports on real reviews, real judges' labels and the reference harness's own folders.

use serde_json::Value;

use crate::import::imported_martian;
use crate::shared;
use crate::support::{Output, Scratch};

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// What is checked here doesn't depend on the embedder, so the quick one will do.
#[test]
fn martians_reviewers_make_one_leaderboard_and_its_judges_agree_as_published() {
    let scratch = Scratch::new();
    let reviews = std::fs::read_dir(shared("martian/reviews")).unwrap().map(|file| file.unwrap().path());
    let mut run = scratch.command("run --embedder lexical --out run --json --dataset");
    let summary = Output::of(run.arg(shared("martian")).arg("--reviews").args(reviews)).exits(0).json();
    assert_eq!(summary["leaderboards"][0]["entries"].as_array().unwrap().len(), 12);
    assert!(summary["entries"].as_array().unwrap().iter().all(|entry| entry["rank"].is_u64()));
    assert!(summary["entries"].as_array().unwrap().iter().all(|entry| entry["copied"]["flagged"] == false));

    let mut agreement = scratch.command("agreement run --json --labels");
    let found = Output::of(agreement.arg(shared("martian/judge-labels.jsonl"))).exits(0).json();
    let pairs = found["comments"]["pairs"].as_array().unwrap();
    for (other, kappa) in [("claude-opus-4.5", 0.95), ("claude-sonnet-4.5", 0.93)] {
        let pair = pairs.iter().find(|pair| pair["first"] == "gpt-5.2" && pair["second"] == other).unwrap();
        assert_eq!(pair["items"], 1152);
        assert!((number(&pair["kappa"]) - kappa).abs() < 0.005, "{pair}");
    }
}

#[test]
fn the_reference_harnesss_means_are_reported_as_it_wrote_them() {
    let scratch = Scratch::new();
    let folder = shared("qodo/reference-runs/scripted__judge_fixed");
    let theirs: Value = serde_json::from_slice(&std::fs::read(folder.join("eval_report.json")).unwrap()).unwrap();
    let report = Output::of(scratch.command("report --json").arg(&folder)).exits(0).json();
    let (ours, theirs) = (&report["entries"][0]["paper"], &theirs["by_config"]["config_A"]);
    assert_eq!(ours["scored"], theirs["n"]);
    for key in ["overall_score", "overall_score_weighted", "detection_rate", "precision"] {
        assert!((number(&ours[key]) - number(&theirs[key])).abs() <= 0.0005, "{key}");
    }
}

#[test]
fn with_their_dataset_the_reference_harnesss_folders_are_ranked_by_strict() {
    let scratch = Scratch::new();
    let mut report = scratch.command("report --json --dataset");
    let report = Output::of(report.arg(shared("martian")).arg(shared("martian/reference-runs"))).exits(0).json();
    for (entry, strict) in [(&report["entries"][0], 0.3751), (&report["entries"][1], 0.2725)] {
        assert!((number(&entry["strict"]["overall_score"]) - strict).abs() < 1e-4, "{}", entry["name"]);
        assert!(entry["rank"].is_u64());
    }
}

#[test]
fn martians_own_figures_follow_from_its_own_match_labels() {
    let report = imported_martian().run("report data/published --json").exits(0).json();
    let own = |tool: &str| {
        let mut entries = report["entries"].as_array().unwrap().iter();
        entries.find(|entry| entry["reviewer"] == tool).unwrap()["benchmarks"][0].clone()
    };
    let counts = |tool: &str| ["hits", "false_alarms", "misses"].map(|key| own(tool)[key].as_u64().unwrap());
    for (tool, expected, figures) in [
        ("augment", [56, 88, 40], [0.3889, 0.5833, 0.4667]),
        ("bugbot", [43, 65, 53], [0.3981, 0.4479, 0.4216]),
        ("graphite", [7, 4, 89], [0.6364, 0.0729, 0.1308]),
    ] {
        assert_eq!(counts(tool), expected, "{tool}");
        for (key, figure) in ["precision", "recall", "f1"].into_iter().zip(figures) {
            assert!((number(&own(tool)[key]) - figure).abs() < 5e-5, "{key} of {tool}");
        }
    }
    let file = shared("native/martian/offline/results/openai_gpt-5.2/evaluations.json");
    let published: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    let tasks = || published.as_object().unwrap().values();
    assert_eq!(report["entries"].as_array().unwrap().len(), 12);
    for tool in tasks().next().unwrap().as_object().unwrap().keys() {
        let sums = ["tp", "fp", "fn"].map(|key| tasks().filter_map(|task| task[tool][key].as_u64()).sum::<u64>());
        assert_eq!(counts(tool), sums, "{tool}");
    }
}
