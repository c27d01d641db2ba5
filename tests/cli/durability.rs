//! Run folders that are damaged, half replaced, from another release or from a stranger.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::support::provider::{ONE_TASK, Provider, THREE_TASKS, the_record};
#[cfg(unix)]
use crate::support::under;
use crate::support::{Output, Scratch, repository};

const MODELS: &str =
    "--model openai/m --judge-model openai/j --price openai/m=1,1 --price openai/j=1,1 --name e --json";

fn score(output: &Output) -> Value {
    output.json()["entries"][0]["strict"]["overall_score"].take()
}

#[test]
fn a_damaged_file_is_named_and_made_again_and_costs_at_most_its_own_call() {
    let (scratch, provider) = (Scratch::new(), Provider::start());
    let run = format!("{THREE_TASKS} {MODELS} --max-cost 50");
    let expected = score(&provider.run(&scratch, &run).exits(0));
    let stored = ["plugins", "tasks", "texts", "contexts", "reviews", "verdicts", "receipts", "calls"]
        .map(|kind| format!("out/store/{kind}"));
    let of_entry = ["records", "agent_outputs", "eval_results"].map(|kind| format!("out/e/{kind}"));
    let files = stored.iter().chain(&of_entry).map(|folder| scratch.first_file(folder));
    for (number, file) in files.chain(["out/e/manifest.json".into(), "out/summary.json".into()]).enumerate() {
        let zeros = if number % 2 == 0 { fs::read(scratch.path(&file)).unwrap().len() } else { 0 };
        scratch.write(&file, vec![0; zeros]);
        let before = provider.calls().len();
        assert_eq!(score(&provider.run(&scratch, &run).exits(0).says(&file)), expected, "{file}");
        assert_eq!(provider.calls().len() - before, usize::from(file.contains("/calls/")), "{file}");
        scratch.run("verify out").exits(0);
    }
}

#[test]
fn a_damaged_file_stops_no_report_and_no_other_entry() {
    let scratch = Scratch::new();
    scratch.run(&format!("{THREE_TASKS} --reviewer quote rules")).exits(0);
    let record = scratch.first_file("out/quote__judge_similarity/records");
    scratch.write(&record, "");
    let report = scratch.run("report out --json").exits(1).says(&record).json();
    assert_eq!([&report["entries"][0]["unfinished"], &report["entries"][1]["unfinished"]], [1, 0]);

    let manifest = "out/rules__judge_similarity/manifest.json";
    scratch.write(manifest, "");
    scratch.run(&format!("{THREE_TASKS} --reviewer generic")).exits(0).says(&record).says(manifest);
    scratch.run("report out").exits(1).says(manifest).prints("generic");
}

#[test]
fn what_a_kill_leaves_of_a_replaced_entry_is_cleared_but_not_another_program_s_folder() {
    let scratch = Scratch::new();
    let run = format!("{ONE_TASK} --reviewer quote --name e --replace");
    scratch.run(&run).exits(0);
    fs::remove_file(scratch.path("out/e/manifest.json")).unwrap();
    scratch.write("out/.partial-discarded/records/diff/x.json", "{}");
    scratch.run(&run).exits(0);
    assert!(!scratch.path("out/.partial-discarded").exists());
    scratch.run("verify out").exits(0);

    for file in ["site/manifest.json", "theirs/agent_outputs/x_agent.json"] {
        scratch.write(&format!("out/{file}"), r#"{"name": "theirs"}"#);
        let name = file.split('/').next().unwrap();
        scratch.run(&run.replace("--name e", &format!("--name {name}"))).exits(2).says("is not a reviewbox entry");
        assert!(scratch.path(&format!("out/{file}")).exists());
    }
}

#[test]
fn a_verdict_is_reused_only_for_the_issues_that_it_judged() {
    let changed = Arc::new(AtomicBool::new(false));
    let has_changed = changed.clone();
    let provider = Provider::scripted(move |call| match has_changed.load(Ordering::SeqCst) {
        true => call.reply(r#"[{"body": "The weather is fine."}]"#),
        false => {
            let comments: Value = serde_json::from_slice(
                &fs::read(repository("examples/sample/annotations/ledger__412_human.json")).unwrap(),
            )
            .unwrap();
            call.reply(&json!([{"body": comments["comments"][0]["body"]}]).to_string())
        }
    });
    let (scratch, fresh, run) = (Scratch::new(), Scratch::new(), format!("{ONE_TASK} --model openai/m --json"));
    let first = score(&provider.run(&scratch, &run).exits(0));
    ["reviews", "receipts"]
        .iter()
        .for_each(|kind| scratch.write(&scratch.first_file(&format!("out/store/{kind}")), ""));
    changed.store(true, Ordering::SeqCst);
    let second = score(&provider.run(&scratch, &run).exits(0));
    assert_eq!(second, score(&provider.run(&fresh, &run).exits(0)));
    assert!(second.as_f64() < first.as_f64());
}

#[test]
fn a_reply_that_a_limit_cut_short_is_not_reused_under_a_higher_one() {
    let provider = Provider::scripted(|call| {
        let most = call.body.get("max_tokens").or(call.body.get("max_completion_tokens")).and_then(Value::as_u64);
        if most.is_some_and(|most| most < 3000) { call.cut_off("[{") } else { call.usual() }
    });
    let (scratch, run) = (Scratch::new(), format!("{ONE_TASK} --model openai/m --replace --max-llm-tokens"));
    provider.run(&scratch, &format!("{run} 3000")).exits(0);
    assert_eq!(the_record(&scratch)["status"], "failed");
    let calls = provider.calls().len();
    provider.run(&scratch, &format!("{run} 100000")).exits(0);
    assert_eq!((&the_record(&scratch)["status"], provider.calls().len()), (&json!("scored"), calls + 1));
    assert_eq!(the_record(&scratch)["usage"]["reviewer"]["llm_calls"], calls + 1);
    scratch.run("verify out").exits(0);
}

#[test]
fn other_limits_go_on_from_the_last_attempt_and_a_dry_run_knows_it() {
    let provider = Provider::scripted(|call| if call.number < 2 { call.reply("No.") } else { call.usual() });
    let (scratch, run) = (Scratch::new(), format!("{ONE_TASK} {MODELS}"));
    provider.run(&scratch, &run).exits(0);
    let retried = score(&provider.run(&scratch, &format!("{run} --retry-failed")).exits(0));
    let (calls, other) = (provider.calls().len(), format!("{run} --timeout 400 --replace"));
    let estimate = provider.run(&scratch, &format!("{other} --dry-run")).exits(0).json();
    assert_eq!([&estimate["models"][0]["calls"], &estimate["models"][1]["calls"]], [0, 0]);
    assert_eq!(score(&provider.run(&scratch, &other).exits(0)), retried);
    assert_eq!((provider.calls().len(), &the_record(&scratch)["retries"]), (calls, &json!(1)));
    scratch.run("verify out").exits(0);
}

#[test]
fn the_same_work_with_other_timings_merges_and_other_work_does_not() {
    let (scratch, provider) = (Scratch::new(), Provider::start());
    let run = format!("run --limit 6 --context diff --embedder lexical {MODELS}");
    for (shard, out) in [(1, "one"), (2, "two"), (2, "again")] {
        provider.run(&scratch, &format!("{run} --shard {shard}/2 --out {out}")).exits(0);
    }
    provider.run(&scratch, &format!("{} --out one", run.replace("--name e", "--name all"))).exits(0);
    fs::remove_dir_all(scratch.path("one/all")).unwrap();
    for second in ["two", "again"] {
        scratch.run(&format!("merge one {second} --out merged")).exits(0);
        scratch.run("verify merged").exits(0);
    }
    let other =
        Provider::scripted(|call| if call.is_judge() { call.usual() } else { call.reply(r#"[{"body": "Other."}]"#) });
    other.run(&scratch, &format!("{run} --shard 2/2 --out differing")).exits(0);
    let before = scratch.files("merged");
    scratch.run("merge one differing --out merged").exits(2).says("differs from");
    assert!(scratch.files("merged") == before);
}

fn edit_manifest(scratch: &Scratch, pointer: &str, value: Value) {
    let mut manifest = scratch.json("out/e/manifest.json");
    *manifest.pointer_mut(pointer).unwrap() = value;
    scratch.write("out/e/manifest.json", manifest.to_string());
}

#[test]
fn a_manifest_s_numbers_are_held_to_the_flags() {
    let scratch = Scratch::new();
    scratch.run(&format!("{ONE_TASK} --reviewer quote --name e")).exits(0);
    edit_manifest(&scratch, "/limits/max_fuel", json!(900_000_000_000_u64));
    scratch.run("verify out").exits(1).prints("its limit max_fuel is 900000000000");
    edit_manifest(&scratch, "/repeats", json!(4_000_000_000_u64));
    for command in ["report out", "verify out", "merge out --out x", "score out --embedder lexical --out y"] {
        let output = scratch.run(command).says("4000000000 repeats");
        assert_ne!(output.code, Some(0), "{command}");
    }
}

#[cfg(unix)]
#[test]
fn no_command_goes_through_a_link_or_waits_on_a_pipe() {
    let original = Scratch::new();
    let run = format!("{ONE_TASK} --reviewer quote --name e --shard 1/1");
    original.run(&run).exits(0);
    let (record, text) = (original.first_file("out/e/records"), original.first_file("out/store/texts"));
    let all = [
        &run,
        "report out --html page.html",
        "verify out",
        "merge out --out x",
        "score out --embedder lexical --out y",
    ];
    for (place, commands) in [
        ("out/.lock", &all[..1]),
        ("out/summary.json", &all),
        ("out/e", &all),
        ("out/e/records", &all),
        (&record, &all),
        ("out/store", &all),
        ("out/store/texts", &all),
        (&text, &all),
    ] {
        for as_link in [true, false] {
            let scratch = Scratch::copy_of(&original.path(""));
            scratch.write("out/.lock", "mine");
            fs::create_dir(scratch.path("outside")).unwrap();
            fs::rename(scratch.path(place), scratch.path("outside/it")).unwrap();
            match as_link {
                true => std::os::unix::fs::symlink(scratch.path("outside/it"), scratch.path(place)).unwrap(),
                false => {
                    assert!(std::process::Command::new("mkfifo").arg(scratch.path(place)).status().unwrap().success())
                }
            }
            let before = scratch.files("outside");
            for command in commands {
                let cause = if as_link { "is a link" } else { "is not a plain file" };
                scratch.run(command).exits(2).says(&format!("{place} {cause}"));
            }
            assert!(scratch.files("outside") == before, "{place}");
        }
    }
}

#[cfg(unix)]
#[test]
fn a_shortage_of_descriptors_slows_a_run_and_loses_no_reply() {
    let scratch = Scratch::new();
    let provider = Provider::scripted(|call| {
        std::thread::sleep(std::time::Duration::from_millis(50));
        call.usual()
    });
    let run = format!("run --context diff --embedder lexical --out out --repeats 10 --concurrency 512 {MODELS}");
    under("-n 128", &provider.command(&scratch, &run)).exits(0).says("`ulimit -n` allows only 128");
    assert_eq!(provider.counts(), (150, 150));
}

#[cfg(target_os = "linux")]
#[test]
fn a_run_makes_do_with_little_address_space() {
    let scratch = Scratch::new();
    let summary =
        under("-v 4194304", &scratch.command("run --embedder lexical --reviewer quote --json")).exits(0).json();
    assert_eq!([&summary["entries"][0]["records"], &summary["entries"][0]["failed"]], [15, 0]);
}

#[test]
fn a_run_of_the_first_release_goes_on_with_the_built_ins_that_it_stores() {
    let (scratch, provider) = (Scratch::copy_of(&repository("tests/fixtures/1.0")), Provider::start());
    let run = "run --dataset dataset --embedder lexical --out run --json --reviewer agent --model openai/m \
        --price openai/m=1,2 --allow source --context A related@1500";
    let manifest = "run/agent+openai_m__judge_similarity/manifest.json";
    let before = scratch.json(manifest);
    provider
        .run(&scratch, run)
        .exits(0)
        .says("going on with the built-in reviewer agent")
        .says("built-in judge similarity");
    // The one call that the outage left unanswered.
    assert_eq!((provider.calls().len(), &scratch.json(manifest)["judge"]), (1, &before["judge"]));
    scratch.run("verify run").exits(0);

    provider.run(&scratch, &format!("{run} --name new")).exits(0);
    assert_eq!(provider.calls().len(), 1);
    assert_ne!(scratch.json("run/new/manifest.json")["judge"], before["judge"]);
    provider.run(&scratch, &format!("{run} --replace")).exits(0);
    assert_ne!(scratch.json(manifest)["reviewer"], before["reviewer"]);
}
