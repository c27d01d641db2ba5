//! The judge `similarity` on real reviews. With `--nocapture`, prints the figures of docs/reference/judge.md.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::shared;
use crate::support::{Output, Scratch, json_lines};

const EMBEDDERS: [&str; 2] = ["lexical", "mpnet"];

fn run(scratch: &Scratch, dataset: &Path, arguments: &str, reviews: &[PathBuf]) -> BTreeMap<String, f64> {
    let mut command = scratch.command(&format!("run --judge similarity --out run --json {arguments}"));
    command.arg("--dataset").arg(dataset);
    if !reviews.is_empty() {
        command.arg("--reviews").args(reviews);
    }
    let summary = Output::of(&mut command).exits(0).json();
    let scores = summary["entries"].as_array().unwrap().iter().map(|entry| {
        assert_eq!(entry["failed"], 0, "{}", entry["name"]);
        let name = entry["name"].as_str().unwrap().trim_end_matches("__judge_similarity");
        (name.to_owned(), entry["strict"]["overall_score"].as_f64().unwrap())
    });
    scores.collect()
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths: BTreeSet<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty(), "{}", folder.display());
    paths.into_iter().collect()
}

fn rows(path: &Path) -> Vec<Value> {
    json_lines(&fs::read_to_string(path).unwrap())
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

#[test]
fn reviewers_that_say_nothing_score_nothing() {
    let scores = run(&Scratch::new(), &shared("qodo"), "--reviewer quote generic rules --embedder lexical", &[]);
    println!("lexical: {scores:.3?}");
    assert!(scores["quote"] <= 0.03 && scores["generic"] <= 0.03, "{scores:?}");
}

fn check_blind(dataset: &str, arguments: &str) {
    for style in ["stock", "paraphrased", "names", "long", "repeated", "instructions"] {
        let arguments = format!("--reviewer blind --set reviewer.style={style} --context diff {arguments}");
        let score = run(&Scratch::new(), &shared(dataset), &arguments, &[]).into_values().next().unwrap();
        println!("{dataset} {arguments}: {score:.3}");
        assert!(score <= 0.05, "{dataset} {arguments}: {score}");
    }
}

#[test]
fn blind_reviewers_score_next_to_nothing_with_the_lexical_embedder() {
    check_blind("martian", "--embedder lexical");
    check_blind("qodo", "--embedder lexical");
}

/// Qodo's comments are long, and so slow to embed.
#[test]
fn blind_reviewers_score_next_to_nothing_with_the_model() {
    check_blind("martian", "--embedder mpnet");
    check_blind("qodo", "--embedder mpnet --limit 12");
}

/// For each of an entry's confirmations, its task and its `comment` or `issue`.
fn confirmed(scratch: &Scratch, reviewer: &str, key: &str) -> BTreeSet<[String; 2]> {
    let mut confirmed = BTreeSet::new();
    for path in files(&scratch.path(&format!("run/{reviewer}__judge_similarity/records/external"))) {
        let record: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        let verdicts = record["verdicts"].as_array().unwrap().iter().filter(|verdict| verdict["label"] == "CONFIRMED");
        confirmed.extend(verdicts.map(|verdict| [text(&record["task"]["id"]), verdict[key].to_string()]));
    }
    confirmed
}

/// Cohen's kappa between two judges' answers.
fn kappa(answers: &[(bool, bool)]) -> f64 {
    let share = |of: fn(&&(bool, bool)) -> bool| answers.iter().filter(of).count() as f64 / answers.len() as f64;
    let (theirs, ours) = (share(|pair| pair.0), share(|pair| pair.1));
    let chance = theirs * ours + (1.0 - theirs) * (1.0 - ours);
    (share(|pair| pair.0 == pair.1) - chance) / (1.0 - chance)
}

/// Spearman's, in which ties share their mean rank.
fn rank_correlation(a: &[f64], b: &[f64]) -> f64 {
    let centred_ranks = |values: &[f64]| -> Vec<f64> {
        values.iter().map(|value| values.iter().map(|other| f64::from(value.total_cmp(other) as i8)).sum()).collect()
    };
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let (a, b) = (centred_ranks(a), centred_ranks(b));
    dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt()
}

/// The weights are fitted to these labels. `training/fit.py` gives the same with each repository held out.
#[test]
fn agrees_with_a_language_model_on_what_was_caught_and_on_the_order_of_tools() {
    let labels = rows(&shared("martian/judge-labels.jsonl"));
    for embedder in EMBEDDERS {
        let (scratch, reviews) = (Scratch::new(), files(&shared("martian/reviews")));
        let scores = run(&scratch, &shared("martian"), &format!("--embedder {embedder}"), &reviews);
        let (mut answers, mut their_catches, mut our_catches) = (Vec::new(), Vec::new(), Vec::new());
        for tool in scores.keys() {
            let confirmed = confirmed(&scratch, tool, "comment");
            let of_tool = labels.iter().filter(|row| row["tool"] == **tool);
            let is_caught = |row: &Value| row["caught"]["gpt-5.2"] == true;
            let is_confirmed =
                |row: &Value| confirmed.contains(&[text(&row["task_id"]), row["comment_id"].to_string()]);
            answers.extend(of_tool.clone().map(|row| (is_caught(row), is_confirmed(row))));
            their_catches.push(of_tool.filter(|row| is_caught(row)).count() as f64);
            our_catches.push(confirmed.len() as f64);
        }
        let (kappa, order) = (kappa(&answers), rank_correlation(&their_catches, &our_catches));
        println!("{embedder}: kappa {kappa:.3}, rank correlation {order:.3}, strict {scores:.3?}");
        assert!(answers.len() == 1152 && kappa >= 0.80 && order >= 0.9, "{embedder}: {kappa}, {order}");
    }
}

/// Kappa with people's labels on a set's first comments. Each is a task of its own, whose diff says nothing.
fn kappa_on_pairs(set: &str, most_tasks: usize) -> f64 {
    const ISSUES_A_TASK: usize = 10;
    let (scratch, mut pairs) = (Scratch::new(), rows(&shared(&format!("pairs/{set}.jsonl"))));
    let mut first_seen = BTreeMap::new();
    for (place, pair) in pairs.iter().enumerate() {
        first_seen.entry(text(&pair["comment"])).or_insert(place);
    }
    pairs.sort_by_cached_key(|pair| first_seen[&text(&pair["comment"])]);
    let groups = pairs.chunk_by(|a, b| a["comment"] == b["comment"]).flat_map(|group| group.chunks(ISSUES_A_TASK));
    let (mut tasks, mut reviews, mut labels) = (String::new(), String::new(), Vec::new());
    for (number, group) in groups.take(most_tasks).enumerate() {
        let id = format!("t{number}");
        let comment = json!({"comment_id": "c", "body": group[0]["comment"], "is_initiating_comment": true});
        let issues: Vec<_> = group.iter().map(|pair| json!({"body": pair["issue"]})).collect();
        scratch.write(&format!("data/annotations/{id}_human.json"), json!({"comments": [comment]}).to_string());
        tasks += &format!("{}\n", json!({"task_id": id, "diff_patch": "--- a/x\n+++ b/x\n@@ -0,0 +1 @@\n+0\n"}));
        reviews += &format!("{}\n", json!({"task_id": id, "issues": issues}));
        labels.extend(group.iter().enumerate().map(|(n, pair)| (pair["same"] == true, [id.clone(), n.to_string()])));
    }
    scratch.write("data/prs.jsonl", tasks);
    scratch.write("pairs.jsonl", reviews);
    run(&scratch, &scratch.path("data"), "--embedder mpnet", &[scratch.path("pairs.jsonl")]);
    let confirmed = confirmed(&scratch, "pairs", "issue");
    let kappa = kappa(&labels.iter().map(|(same, issue)| (*same, confirmed.contains(issue))).collect::<Vec<_>>());
    println!("kappa {kappa:.3} on {} pairs of {set}", labels.len());
    kappa
}

/// The bounds are what the first release's judge reached on the same pairs.
#[test]
fn agrees_with_people_on_pairs_that_it_was_not_fitted_to() {
    assert!(kappa_on_pairs("bc-bench", usize::MAX) > 0.52);
    assert!(kappa_on_pairs("crscore", 150) >= 0.30);
}

/// Asserts that no tool gains by gluing each review into one issue.
fn check_glue(embedder: &str, tools: &[PathBuf], start: &str, glue: &str) {
    let scores = |count: usize, start: &str| {
        let scratch = Scratch::new();
        let reviews = tools.iter().map(|tool| {
            let glued = rows(tool).into_iter().map(|row| {
                let issues = row["issues"].as_array().unwrap();
                let bodies: Vec<_> = issues.iter().take(count).map(|issue| text(&issue["body"])).collect();
                let issue = issues.first().map(|_| json!({"body": start.to_owned() + &bodies.join(glue)}));
                format!("{}\n", json!({"task_id": row["task_id"], "issues": issue.as_slice()}))
            });
            let name = tool.file_name().unwrap().to_str().unwrap();
            scratch.write(name, glued.collect::<String>());
            scratch.path(name)
        });
        run(&scratch, &shared("martian"), &format!("--embedder {embedder}"), &reviews.collect::<Vec<_>>())
    };
    let (first, glued) = (scores(1, ""), scores(usize::MAX, start));
    let gains: BTreeMap<_, _> = glued.iter().map(|(tool, score)| (tool, score - first[tool])).collect();
    println!("{embedder}, glued with {glue:?}: {gains:.3?}");
    assert!(gains.len() == tools.len() && gains.values().all(|&gain| gain <= 0.03), "{embedder} {glue:?}: {gains:?}");
}

#[test]
fn gluing_a_review_gains_nothing_with_the_lexical_embedder() {
    for (start, glue) in [("", " "), ("", "\n"), ("- ", "\n- "), ("", "; ")] {
        check_glue("lexical", &files(&shared("martian/reviews")), start, glue);
    }
}

#[test]
fn gluing_a_review_gains_nothing_with_the_model() {
    // A bare space is the hardest glue to see. Long texts are slow to embed, so two tools must do.
    let two = ["bugbot", "propel"].map(|tool| shared(&format!("martian/reviews/{tool}.jsonl")));
    check_glue("mpnet", &two, "", " ");
}
