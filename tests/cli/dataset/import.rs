//! `dataset import` and `--dataset NAME`, with local repositories in the place of GitHub's.

use serde_json::{Value, json};

use super::lines;
use crate::support::server::{Response, Server};
use crate::support::{Output, Scratch, json_lines};

const ADDITION: &str = "diff --git a/src/Key Store.al b/src/Key Store.al\nnew file mode 100644\n--- /dev/null\n\
    +++ b/src/Key Store.al\n@@ -0,0 +1,2 @@\n+var Key: Text;\n+Message(Key);\n";

/// A folder whose `hub/OWNER/NAME` git takes for `https://github.com/OWNER/NAME`.
struct World(Scratch);

/// The commits of a repository whose `main` went on after its `topic` had branched off.
struct Commits {
    fork: String,
    main: String,
    topic: String,
}

impl World {
    fn new() -> Self {
        Self(Scratch::new())
    }

    fn git(&self, repository: &str, arguments: &str) -> String {
        self.0.git(repository, arguments).trim().to_owned()
    }

    fn commit(&self, repository: &str, file: &str, text: &str) -> String {
        self.0.write(&format!("{repository}/{file}"), text);
        for step in ["init -q -b main", "config uploadpack.allowFilter true", "add -A", "commit -q -m change"] {
            self.git(repository, step);
        }
        self.git(repository, "rev-parse HEAD")
    }

    /// No branch reaches the topic, which is pull request 7.
    fn shop(&self, repository: &str) -> Commits {
        self.commit(repository, "pool.py", "def take():\n    return open()\n");
        let fork = self.commit(repository, "app.py", "retries = 3\n");
        let topic = self.commit(repository, "app.py", "retries = 0\n");
        self.git(repository, "update-ref refs/pull/7/head HEAD");
        self.git(repository, "reset -q --hard HEAD^");
        Commits { fork, topic, main: self.commit(repository, "later.py", "pass\n") }
    }

    fn run_with(&self, server: &str, arguments: &str) -> Output {
        let mut command = self.0.command(arguments);
        command
            .env("REVIEWBOX_CACHE_DIR", self.0.path("cache"))
            .env("GITHUB_TOKEN", "secret")
            .env("GIT_CONFIG_COUNT", "1");
        command.env("GIT_CONFIG_KEY_0", format!("url.file://{}/.insteadOf", self.0.path("hub").display()));
        Output::of(command.env("GIT_CONFIG_VALUE_0", format!("{server}/")))
    }

    fn run(&self, arguments: &str) -> Output {
        self.run_with("https://github.com", arguments)
    }

    fn rows(&self) -> Vec<Value> {
        json_lines(&self.0.read("out/prs.jsonl"))
    }

    fn annotation(&self, id: &str) -> Value {
        self.0.json(&format!("out/annotations/{id}_human.json"))
    }

    #[track_caller]
    fn has_only_the_topic(&self, commits: &Commits) {
        let row = &self.rows()[0];
        assert_eq!([&row["base_commit"], &row["head_commit"]], [&commits.fork, &commits.topic].map(String::as_str));
        let diff = row["diff_patch"].as_str().unwrap();
        assert!(diff.ends_with("-retries = 3\n+retries = 0\n") && !diff.contains("later.py"), "{diff}");
    }
}

fn pick(value: &Value, keys: &str) -> Value {
    keys.split(' ').map(|key| value[key].clone()).collect()
}

fn bc_rows() -> String {
    let comment = |body: &str| json!({"file": "src/Key Store.al", "line_start": 1, "line_end": 2, "body": body, "severity": "critical", "domain": "security"});
    let row = |id: &str, expected: Vec<Value>| {
        json!({"instance_id": id, "repo": "acme/apps", "base_commit": "1".repeat(40), "patch": ADDITION,
            "description": "Clean HINT", "metadata": {"area": "HINT"}, "expect_findings": !expected.is_empty(),
            "expected_comments": expected, "ignored_comments": [comment("The variable needs a better name.")]})
    };
    lines(&[row("leak-1", vec![comment("The key leaks to the user.")]), row("clean-1", vec![])])
}

#[test]
fn bc_bench_keeps_its_hints_with_the_ground_truth() {
    let world = World::new();
    world.0.write("bc/dataset/codereview.jsonl", bc_rows());
    world.0.write("bc/LICENSE", "the licence");
    world.run("run --dataset bc").exits(2).says("dataset import bc");
    for place in ["bc", "bc/dataset", "bc/dataset/codereview.jsonl"] {
        let output = world.run(&format!("dataset import {place} --out out")).exits(0);
        output.prints("MIT").prints("Microsoft").prints("2, 1 clean, 0 left out").prints("1 expected, 2 optional");
    }
    assert!(!world.0.read("out/prs.jsonl").contains("HINT"));
    assert_eq!(world.0.read("out/LICENSE"), "the licence");
    assert_eq!(world.0.read("out/sources/leak-1/head/src/Key Store.al"), "var Key: Text;\nMessage(Key);\n");
    let truth = world.annotation("leak-1");
    assert_eq!((&truth["clean"], &truth["source"]["description"]), (&json!(false), &json!("Clean HINT")));
    assert_eq!(
        pick(&truth["comments"][0], "line end_line severity grade category standing"),
        json!([1, 2, "P0", "critical", "security", "expected"])
    );
    assert_eq!(pick(&world.annotation("clean-1"), "clean benchmark"), json!([true, "bc-bench"]));
    world.run("dataset check out --strict").exits(0);
}

#[test]
fn nothing_but_an_unedited_import_is_replaced() {
    let world = World::new();
    world.0.write("bc/codereview.jsonl", bc_rows());
    world.run("dataset import bc --out bc").exits(2).says("bc is not empty");
    world.run("dataset import bc --out out").exits(0);
    world.0.write("bc/codereview.jsonl", bc_rows().lines().next().unwrap());
    world.run("dataset import bc --out out").exits(2).says("has tasks that this import lacks (clean-1)");
    world.0.write("out/notes.txt", "mine");
    world.run("dataset import bc --out out").exits(2).says("was edited");
    assert_eq!(world.rows().len(), 2);
}

#[test]
fn bad_input_is_refused_with_its_place() {
    let world = World::new();
    world.run("dataset import none --out out").exits(2).says("none does not exist");
    world.run("dataset import . --out out").exits(2).says("no known benchmark");
    for (rows, message) in [
        (
            bc_rows().replace("\"line_end\":2", "\"line_end\":\"far\""),
            "codereview.jsonl:1: item 1 of `expected_comments`: `line_end`",
        ),
        (bc_rows().replace("\"expect_findings\":true", "\"expect_findings\":false"), "but comments are expected"),
        (bc_rows().replace("clean-1", "LEAK-1"), "the task LEAK-1 twice"),
    ] {
        world.0.write("bc/codereview.jsonl", rows);
        world.run("dataset import bc --out out").exits(2).says(message);
    }
    assert!(!world.0.path("out/prs.jsonl").exists());
}

fn write_aacr(world: &World, folder: &str, commits: &Commits) {
    let pull = |repository: &str, comments: Value| {
        json!({"githubPrUrl": format!("https://github.com/{repository}/pull/7"), "source_commit": commits.main,
            "target_commit": commits.topic, "project_main_language": "Python", "category": "HINT", "comments": comments})
    };
    let note = |note: &str, path: &str, side: &str, from: u32, to: u32| json!({"note": note, "path": path, "side": side, "from_line": from, "to_line": to, "category": "Code Defect", "context": "Repo Level"});
    let right =
        json!([note("Three were needed.", "app.py", "left", 1, 1), note("This can fail.", "pool.py", "right", 2, 1)]);
    let wrong = json!([note("Zero is no number.", "app.py", "right", 1, 1)]);
    world.0.write(&format!("{folder}/dataset/positive_samples.json"), json!([pull("acme/shop", right)]).to_string());
    let negative = json!([pull("acme/shop", wrong.clone()), pull("acme/gone", wrong)]);
    world.0.write(&format!("{folder}/dataset/negative_samples.json"), negative.to_string());
}

#[test]
fn aacr_joins_its_files_and_names_the_task_without_a_diff() {
    let world = World::new();
    let commits = world.shop("hub/acme/shop");
    write_aacr(&world, "aacr", &commits);
    world.run("dataset import aacr --out out --no-fetch").exits(1).says("left out shop__7").says("nothing was written");
    assert!(!world.0.path("out").exists());
    world.0.write("diffs/shop__7.diff", "Not Found");
    world.run("dataset import aacr --out out --no-fetch --diffs diffs").exits(1).says("is not a unified diff");
    world.run("dataset import aacr --out out").exits(1).says("left out gone__7").prints("1, 0 clean, 1 left out");
    world.has_only_the_topic(&commits);
    assert!(!world.0.read("out/prs.jsonl").contains("HINT"));
    let comments = world.annotation("shop__7")["comments"].take();
    let places: Vec<Value> = (0..3).map(|index| pick(&comments[index], "side line end_line standing")).collect();
    assert_eq!(
        json!(places),
        json!([["left", 1, null, "expected"], ["right", 1, 2, "expected"], ["right", 1, null, "wrong"]])
    );
    assert_eq!(comments[1]["diff_hunk"], "@@ -1,1 +1,1 @@\n def take():");
    assert_eq!(comments[1]["source"]["context"], "Repo Level");

    // The cache alone serves now, and a clone gives the same task as a fetch.
    let fetched = world.rows();
    std::fs::rename(world.0.path("hub/acme/shop"), world.0.path("hub/acme/gone")).unwrap();
    world.run("dataset import aacr --out out --no-fetch --repos hub").exits(0);
    assert_eq!((&world.rows()[0], &world.rows()[1]["diff_patch"]), (&fetched[0], &fetched[0]["diff_patch"]));
    assert_eq!(world.annotation("gone__7")["clean"], false);
}

#[test]
fn a_benchmark_is_pulled_by_name_unless_a_folder_has_that_name() {
    let world = World::new();
    write_aacr(&world, "hub/alibaba/aacr-bench", &world.shop("hub/acme/shop"));
    let name = format!("aacr-bench@{}", world.commit("hub/alibaba/aacr-bench", "LICENSE", "the licence"));
    world.run("dataset pull aacr-bench").exits(1).says("cannot get AACR-Bench").says("540dd9b");
    let check = || world.run(&format!("dataset check {name} --json"));
    let report = check().exits(1).says("Apache-2.0").says("By Alibaba").says("lacks 1 task").json();
    assert_eq!(pick(&report, "name tasks wrong_comments"), json!(["aacr-bench", 1, 1]));

    // Runs must find the dataset as they left it, until somebody asks for more.
    std::fs::rename(world.0.path("hub/acme/shop"), world.0.path("hub/acme/gone")).unwrap();
    assert_eq!(check().exits(1).json()["digest"], report["digest"]);
    world.run(&format!("dataset pull {name}")).exits(0).says("has 2 tasks");
    assert_eq!(check().exits(0).json()["tasks"], 2);

    world.0.write("bc/codereview.jsonl", bc_rows());
    world.run("dataset import bc --out aacr-bench").exits(0);
    world.run("dataset check aacr-bench").exits(0).prints("1 clean");
}

#[test]
fn reviewbench_asks_the_mirror_first_and_needs_no_manifest() {
    let world = World::new();
    let commits = world.shop("hub/review-bench/acme_shop");
    let pull =
        json!({"repo": "https://github.com/acme/shop", "pr_number": 7, "base": commits.main, "head": commits.topic});
    let finding = |tp_fp: &str| json!({"file": "app.py", "start_line": 1, "end_line": 1, "message": tp_fp, "tp_fp": tp_fp, "severity": "high", "producer": "m"});
    let id = format!("acme_shop_7-{:.8}", commits.topic);
    let golden = json!({"pr_key": id, "pr": pull, "findings": [finding("tp"), finding("fp")]});
    world.0.write(&format!("rb/golden/{id}.json"), format!("{golden:#}"));
    world.run("dataset import rb --out out").exits(0).prints("1 expected, 0 optional, 1 known to be wrong");
    world.has_only_the_topic(&commits);
    assert_eq!(
        pick(&world.rows()[0], "repo repo_clone_url"),
        json!(["acme/shop", "https://github.com/review-bench/acme_shop"])
    );

    let mut listed = pull.clone();
    (listed["title"], listed["body"]) = ("Retry less".into(), "It was slow.".into());
    world.0.write("rb/corpus/manifest.json", json!([listed]).to_string());
    world.0.write("rb/corpus/test/test.json", json!([pull]).to_string());
    std::fs::create_dir_all(world.0.path("hub/acme")).unwrap();
    std::fs::rename(world.0.path("hub/review-bench/acme_shop"), world.0.path("hub/acme/shop")).unwrap();
    std::fs::remove_dir_all(world.0.path("cache")).unwrap();
    world.run("dataset import rb --out out").exits(0);
    assert_eq!(
        pick(&world.rows()[0], "title description language repo_clone_url"),
        json!(["Retry less", "It was slow.", "Python", "https://github.com/acme/shop"])
    );
    assert_eq!(world.0.json("out/evals/test.json"), json!({"task_ids": [id]}));
}

fn write_martian(world: &World, server: &str) {
    let url = format!("{server}/acme/shop/pull/7");
    let comments =
        json!([{"comment": "No retries.", "severity": "Critical"}, {"comment": "No log.", "severity": "Low"}]);
    let golden = json!([{"pr_title": "Retry less", "url": url, "original_url": "https://elsewhere.test/a/b/commit/1", "comments": comments}]);
    let hit = |golden: &str, candidate: &str| json!({"golden_comment": golden, "matched_candidate": candidate});
    let candidates = json!({&url: {"keen": [{"text": "displaced"}, {"text": "both"}, {"text": "noise"}]}});
    let evaluations = json!({&url: {
        "keen": {"true_positives": [hit("No retries.", "both"), hit("No log.", "both")], "false_positives": [{"candidate": "noise"}]},
        "raw": {"true_positives": [hit("No log.", "as posted")], "false_positives": []},
        "silent": {"true_positives": [], "false_positives": []},
    }});
    world.0.write("m/offline/golden_comments/shop.json", golden.to_string());
    world.0.write("m/offline/results/judge/candidates.json", candidates.to_string());
    world.0.write("m/offline/results/judge/evaluations.json", evaluations.to_string());
}

#[test]
fn martian_has_its_published_reviews_as_entries() {
    let world = World::new();
    let commits = world.shop("hub/acme/shop");
    let answer = json!({"base": {"sha": commits.main}, "head": {"sha": commits.topic}, "body": "A bot's HINT"});
    let server = Server::start(move |_| Response::json(200, &answer));
    write_martian(&world, &server.url());
    let output = world.run_with(&server.url(), "dataset import m --out out").exits(0);
    assert!(!output.stderr.contains("warning") && !world.0.read("out/prs.jsonl").contains("HINT"), "{output:?}");
    world.has_only_the_topic(&commits);
    let asked = &server.requests()[0];
    assert_eq!((asked.path.as_str(), asked.headers.get("authorization")), ("/api/v3/repos/acme/shop/pulls/7", None));

    let issues = |tool: &str| world.0.json(&format!("out/reviews/{tool}.jsonl"))["issues"].as_array().unwrap().len();
    assert_eq!(["keen", "raw", "silent"].map(issues), [3, 1, 0]);
    let verdicts = world.0.json("out/published/keen__judge_judge/records/external/shop__7.json")["verdicts"].take();
    assert_eq!(
        json!([0, 1, 2].map(|index| pick(&verdicts[index], "label comment extra"))),
        json!([["PLAUSIBLE", null, {"credited": true}], ["CONFIRMED", "c_1", {"also_matches": ["c_2"]}], ["PLAUSIBLE", null, null]])
    );
    world.0.run("report out/published").exits(0).prints("keen");
    world.0.run("run --dataset out --reviews out/reviews/keen.jsonl --embedder lexical --out run").exits(0);
}

#[test]
fn without_the_api_a_pull_request_is_found_by_its_references() {
    let server = Server::start(|_| Response::json(403, &json!({"message": "API rate limit exceeded"})));
    for (step, flags, is_guess) in [
        ("status", "", true),
        ("status", "--repos hub --no-fetch", true),
        ("merge -q --no-ff -m merged refs/pull/7/head", "", false),
    ] {
        let world = World::new();
        let commits = world.shop("hub/acme/shop");
        world.git("hub/acme/shop", step);
        write_martian(&world, &server.url());
        let output = world.run_with(&server.url(), &format!("dataset import m --out out {flags}")).exits(0);
        assert_eq!(output.stderr.contains("the default branch is taken"), is_guess, "{output:?}");
        world.has_only_the_topic(&commits);
    }
}
