//! Components that misbehave. Each is refused or fails its own record, and harms no other.

use serde_json::{Value, json};

use crate::support::Scratch;
use crate::support::guest::{answering, judge, reviewer, strategy};
use crate::support::provider::Provider;
use crate::support::server::Response;

const RUN: &str = "run --embedder lexical --tasks ledger__412 relay__88";
const LIMITS: &str = "--max-fuel 2e8 --max-memory 64MiB --max-call-size 4MiB --max-transfer 16MiB --timeout 60";
const CHAT: &str = r#"(call $chat «{"messages": [{"role": "user", "content": "Hi."}]}» (i32.const 0))"#;

fn record(scratch: &Scratch, reviewer: &str) -> Value {
    scratch.json(&format!("out/{reviewer}__judge_similarity/records/diff/relay__88.json"))
}

fn forever(step: &str) -> Vec<u8> {
    reviewer("", &format!("(loop {step} (br 0)) unreachable"))
}

/// Grows memory and gives an address and a length of this many MiB.
fn mebibytes(count: u32) -> String {
    format!("(drop (memory.grow (i32.const {}))) (i32.const 65536) (i32.const {})", count * 16, count << 20)
}

/// Makes a request, and calls one of its setters with these tags and a text of 1 MiB.
fn long_request(setter: &str, tags: &[u32]) -> Vec<u8> {
    let tags: String = tags.iter().map(|tag| format!("(i32.const {tag})")).collect();
    reviewer(
        "",
        &format!("(call $request (call $fields)) {tags} {} (drop (call {setter})) (call $ok «[]»)", mebibytes(1)),
    )
}

/// A good reviewer, with a nested component that instantiates one module of many globals many times.
fn many_large_instances() -> Vec<u8> {
    use wasm_encoder::{ComponentInstanceSection, ComponentSection, ComponentSectionId, RawSection};
    let globals = "(global (mut i64) (i64.const 0))".repeat(10_000);
    let nested = format!("(component (core module $m {globals}) {})", "(core instance (instantiate $m))".repeat(900));
    let mut component = answering("[]");
    let data = &wat::parse_str(nested).unwrap();
    RawSection { id: ComponentSectionId::Component.into(), data }.append_to_component(&mut component);
    ComponentInstanceSection::new().instantiate::<[_; 0], &str>(1, []).append_to_component(&mut component);
    component
}

/// Name, component, and what its failure must say.
fn offenders() -> Vec<(&'static str, Vec<u8>, &'static str)> {
    let growing = |number: u32| format!("(drop (memory.grow {number} (i32.const 400)))");
    vec![
        ("loop", forever(""), "--max-fuel 200000000"),
        ("start-loop", reviewer("(func $spin (loop (br 0))) (start $spin)", "unreachable"), "--max-fuel"),
        ("fill-loop", forever("(memory.fill (i32.const 0) (i32.const 0) (i32.const 65536))"), "--max-fuel"),
        ("host-call-loop", forever("(drop (call $monotonic))"), "--max-fuel"),
        ("sleep", reviewer("", "(call $block (call $timer (i64.const -1))) unreachable"), "--timeout 60"),
        (
            "long-nap",
            reviewer("", "(call $block (call $timer (i64.const 61_000_000_000))) unreachable"),
            "--timeout 60",
        ),
        ("recursion", reviewer("(func $deeper (call $deeper))", "(call $deeper) unreachable"), "overflowed its stack"),
        ("memory-growth", forever("(drop (memory.grow (i32.const 100)))"), "--max-memory 64MiB"),
        ("large-start", reviewer("(memory 65536)", "unreachable"), "--max-memory 64MiB"),
        (
            "table-growth",
            reviewer(
                "(table 1 funcref)",
                "(loop (drop (table.grow (ref.null func) (i32.const 1000000))) (br 0)) unreachable",
            ),
            "--max-memory 64MiB",
        ),
        (
            "three-memories",
            reviewer("(memory 1) (memory 1)", &format!("{} {} {} (call $ok «[]»)", growing(0), growing(1), growing(2))),
            "--max-memory 64MiB",
        ),
        ("many-memories", reviewer(&"(memory 1)".repeat(50), "(call $ok «[]»)"), "limit exceeded: memory count"),
        ("many-large-instances", many_large_instances(), "limit exceeded: instance count"),
        ("long-method", long_request("$set_method", &[9]), "method is too long (the limit is 1KiB)"),
        ("long-scheme", long_request("$set_scheme", &[1, 2]), "scheme is too long (the limit is 1KiB)"),
        ("long-authority", long_request("$set_authority", &[1]), "authority is too long (the limit is 1KiB)"),
        ("long-path", long_request("$set_path", &[1]), "path-with-query is too long (the limit is 32KiB)"),
        ("handle-flood", forever("(drop (call $stdout))"), "--max-handles 4096"),
        ("huge-output", reviewer("", &format!("{} (call $ok)", mebibytes(2))), "--max-output 1MiB"),
        ("huge-result", reviewer("", &format!("{} (call $ok)", mebibytes(8))), "--max-call-size 4MiB"),
        (
            "huge-argument",
            reviewer("", &format!("{} (i32.const 0) (call $setting) unreachable", mebibytes(8))),
            "--max-call-size",
        ),
        ("wild-pointer", reviewer("", "(call $ok (i32.const -16) (i32.const 100))"), "out of bounds"),
        (
            "not-utf8",
            reviewer("", "(i32.store (i32.const 0) (i32.const -1)) (call $ok (i32.const 0) (i32.const 4))"),
            "utf-8",
        ),
        ("not-json", answering("Looks good to me!"), "invalid JSON"),
        ("not-issues", answering("[1, 2]"), "invalid review"),
        ("deep-json", answering(&"[".repeat(10_000)), "invalid JSON"),
        ("log-flood", forever("(call $log (i32.const 0) (i32.const 4096))"), "--max-log 1MiB"),
        (
            "stdout-flood",
            reviewer(
                "",
                "(local.set $x (call $stdout)) (loop (call $write (local.get $x) (i32.const 0) (i32.const 4096) (i32.const 8000)) (br 0)) unreachable",
            ),
            "--max-log 1MiB",
        ),
        ("chat-flood", forever(CHAT), "--max-llm-calls 64"),
        (
            "embed-flood",
            forever("(call $embed (i32.const 8192) (i32.const 1000) (i32.const 0))"),
            "--max-embed-texts 2048",
        ),
        (
            "embed-bytes",
            forever(
                "(i32.store (i32.const 8192) (i32.const 8200)) (i32.store (i32.const 8196) (i32.const 20000))
                (call $embed (i32.const 8192) (i32.const 1) (i32.const 0))",
            ),
            "--max-transfer 16MiB",
        ),
        ("exit", reviewer("", "(call $exit (i32.const 0)) unreachable"), "crashed"),
        (
            "crash",
            reviewer("", "(call $log «index 7 is out of range») unreachable"),
            "its log ends: index 7 is out of range",
        ),
    ]
}

#[test]
fn each_offender_fails_alone_and_names_its_limit() {
    let scratch = Scratch::new();
    let offenders = offenders();
    let mut files = String::new();
    for (name, component, _) in &offenders {
        scratch.write(&format!("{name}.wasm"), component);
        files += &format!(" {name}.wasm");
    }
    // With no room to share, every instance takes its turn at the reserve.
    scratch.run(&format!("{RUN} {LIMITS} --max-total-memory 64MiB --out out --reviewer quote {files}")).exits(0);
    let mut wrong = Vec::new();
    for (name, _, expected) in offenders {
        let record = record(&scratch, name);
        let blamed = (&record["status"], &record["blame"], &record["strict"]["overall"])
            == (&json!("failed"), &json!("reviewer"), &json!(0.0));
        if !blamed || !record["cause"].as_str().unwrap().contains(expected) {
            wrong.push(format!("{name}: {} {}", record["status"], record["cause"]));
        }
    }
    assert_eq!(wrong, Vec::<String>::new());
    let kinds = ["sleep", "loop", "memory-growth", "recursion", "crash", "exit", "not-json", "log-flood"];
    let kinds = kinds.map(|name| record(&scratch, name)["fault"].take());
    assert_eq!(json!(kinds), json!(["time", "fuel", "memory", "stack", "crash", "crash", "output", null]));

    scratch.run(&format!("{RUN} --out alone --reviewer quote")).exits(0);
    let (crowded, alone) =
        (record(&scratch, "quote"), scratch.json("alone/quote__judge_similarity/records/diff/relay__88.json"));
    assert!(alone["paper"]["overall"].as_f64().unwrap() > 0.0);
    for key in ["issues", "verdicts", "strict", "paper"] {
        assert_eq!(crowded[key], alone[key]);
    }
    scratch.run("verify out").exits(0).prints("Not replayed: 4 plugin runs that ended at the time limit");
}

#[cfg(target_os = "linux")]
#[test]
fn the_hosts_memory_stays_under_the_total() {
    let scratch = Scratch::new();
    let hold =
        "(drop (memory.grow (i32.const 1600))) (memory.fill (i32.const 65536) (i32.const 1) (i32.const 104857600))
        (call $block (call $timer (i64.const 50_000_000))) (call $ok «[]»)";
    scratch.write("hog.wasm", reviewer("", hold));
    let arguments = "run --embedder lexical --reviewer hog.wasm --concurrency 15 --max-memory 128MiB --max-total-memory 256MiB --json";
    let mut child = scratch
        .command(arguments)
        .stdout(std::process::Stdio::null())
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    let mut peak_kib = 0;
    while child.try_wait().unwrap().is_none() {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let peak =
            status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse().ok());
        peak_kib = peak.unwrap_or(peak_kib);
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    // All at once, they would take 1,500 MiB.
    assert!((100 << 10..400 << 10).contains(&peak_kib), "{peak_kib} KiB");
    let entry = &scratch.json("runs/sample/summary.json")["entries"][0];
    assert_eq!((&entry["complete"], &entry["failed"]), (&json!(true), &json!(0)));
}

#[test]
fn the_timeout_counts_running_and_sleeping() {
    let scratch = Scratch::new();
    scratch.write("busy.wasm", forever(""));
    scratch.write("naps.wasm", forever("(call $block (call $timer (i64.const 40_000_000)))"));
    scratch.write(
        "slow-calls.wasm",
        forever("(global.set $heap (i32.const 32768)) (call $random (i64.const 1000000) (i32.const 0))"),
    );
    scratch
        .run(&format!("{RUN} --out out --timeout 0.3 --max-fuel 1e15 --reviewer busy.wasm naps.wasm slow-calls.wasm"))
        .exits(0);
    for name in ["busy", "naps", "slow-calls"] {
        assert_eq!(record(&scratch, name)["cause"], "ran out of time (--timeout 0.3)");
    }
}

#[test]
fn the_timeout_does_not_count_a_providers_delay() {
    let scratch = Scratch::new();
    let provider = Provider::scripted(|call| {
        std::thread::sleep(std::time::Duration::from_millis(1200));
        call.usual()
    });
    let summary = provider.run(&scratch, &format!("{RUN} --model openai/m --timeout 1 --json")).exits(0).json();
    assert_eq!(summary["entries"][0]["failed"], 0);
}

#[test]
fn model_calls_and_tokens_are_bounded() {
    let scratch = Scratch::new();
    scratch.write("flood.wasm", forever(CHAT));
    for (limit, calls) in [("--max-llm-calls 3", 6), ("--max-llm-tokens 2000", 4)] {
        let provider = Provider::start();
        std::fs::remove_dir_all(scratch.path("out")).ok();
        provider
            .run(
                &scratch,
                &format!(
                    "{RUN} --reviewer flood.wasm --model openai/m --name flood__judge_similarity --out out {limit}"
                ),
            )
            .exits(0);
        assert!(record(&scratch, "flood")["cause"].as_str().unwrap().contains(limit));
        assert_eq!(provider.calls().len(), calls);
    }
}

#[test]
fn a_reply_that_the_token_limit_cut_off_names_the_limit() {
    let scratch = Scratch::new();
    let choice = json!({"message": {"role": "assistant", "content": "[{"}, "finish_reason": "length"});
    let provider = Provider::scripted(move |_| Response::json(200, &json!({"choices": [choice]})));
    provider
        .run(&scratch, &format!("{RUN} --model openai/m --name m__judge_similarity --out out --max-llm-tokens 3000"))
        .exits(0);
    assert!(record(&scratch, "m")["cause"].as_str().unwrap().contains("had a reply cut off (--max-llm-tokens 3000)"));
}

#[test]
fn half_a_character_in_a_plugins_json_is_mended() {
    let (scratch, provider) = (Scratch::new(), Provider::start());
    let chat = CHAT.replace("Hi.", r"Hi \ud83e");
    scratch.write("half.wasm", reviewer("", &format!(r#"{chat} (call $ok «[{{"body": "Cut \ud83e"}}]»)"#)));
    provider
        .run(&scratch, &format!("{RUN} --reviewer half.wasm --model openai/m --name half__judge_similarity --out out"))
        .exits(0);
    assert_eq!(record(&scratch, "half")["issues"][0]["body"], "Cut \u{fffd}");
    assert_eq!(provider.calls()[0].messages()[0]["content"], "Hi \u{fffd}");
}

#[test]
fn source_calls_are_bounded() {
    let scratch = Scratch::new();
    let read = "(call $read_file (local.get $input) (i32.const 1) «absent» (i32.const 0))";
    scratch.write("greedy.wasm", strategy(&format!("(loop {read} (br 0)) unreachable")));
    scratch.run(&format!("{RUN} --out out --context greedy.wasm --max-source-calls 10")).exits(0);
    let record = scratch.json("out/rules__judge_similarity/records/greedy/relay__88.json");
    assert_eq!(
        (&record["blame"], &record["cause"]),
        (&json!("strategy"), &json!("read the source too often (--max-source-calls 10)"))
    );
}

#[test]
fn nothing_is_there_that_was_not_granted() {
    let scratch = Scratch::new();
    scratch.write("private.txt", "Not for plugins.");
    let empty_list = |call: &str| format!("(call {call} (i32.const 0)) (call $word (i32.const 4))");
    let no_socket =
        |call: &str| format!("(call {call} (i32.const 0) (i32.const 0)) (i32.eqz (call $tag (i32.const 0)))");
    // Each probe leaves 1 if it found anything.
    let probes = [
        ("files", empty_list("$directories")),
        ("variables", empty_list("$environment")),
        ("arguments", empty_list("$arguments")),
        ("tcp", no_socket("$tcp_socket")),
        ("udp", no_socket("$udp_socket")),
        ("source", "(call $pull_request (local.get $input) (i32.const 0)) (call $tag (i32.const 0))".to_owned()),
        ("setting", "(call $setting «key» (i32.const 0)) (call $tag (i32.const 0))".to_owned()),
        ("state", "(call $word (i32.const 512)) (i32.store (i32.const 512) (i32.const 1))".to_owned()),
    ];
    let mut files = String::new();
    for (name, probe) in &probes {
        scratch.write(
            &format!("{name}.wasm"),
            reviewer("", &format!("{probe} (if (result i32) (then (call $err «found»)) (else (call $ok «[]»)))")),
        );
        files += &format!(" {name}.wasm");
    }
    let others = "--allow quote=source --set state.key=value --concurrency 1";
    let summary = scratch.run(&format!("{RUN} --json --reviewer quote {files} {others}")).exits(0).json();
    for entry in summary["entries"].as_array().unwrap() {
        assert_eq!(entry["failed"], 0, "{}", entry["name"]);
    }
    // The probes do notice what is granted.
    let granted = "--reviewer source.wasm setting.wasm --allow source=source --set setting.key=value";
    let summary = scratch.run(&format!("{RUN} --json --out granted {granted}")).exits(0).json();
    assert_eq!((&summary["entries"][0]["failed"], &summary["entries"][1]["failed"]), (&json!(2), &json!(2)));
}

#[test]
fn only_a_judge_may_import_ground_truth() {
    let scratch = Scratch::new();
    let peek = "(call $comments (i32.const 1) (i32.const 0)) (call $ok «[]»)";
    scratch.write("reviewer.wasm", reviewer("", peek));
    scratch.write("strategy.wasm", strategy(peek));
    for flag in ["--reviewer reviewer.wasm", "--context strategy.wasm"] {
        scratch.run(&format!("{RUN} {flag}")).exits(2).says("only a judge may see ground truth");
    }
    assert!(!scratch.path("runs").exists());
}

#[test]
fn a_judges_fault_leaves_the_record_unfinished() {
    let scratch = Scratch::new();
    for (name, body, expected) in [
        ("spins", "(loop (br 0)) unreachable", "the judge ran out of fuel"),
        (
            "invents",
            "(call $verdict (i32.const 1) «c99» (i32.const 3))",
            "the judge confirmed the unknown comment \"c99\"",
        ),
        ("overrates", "(call $verdict (i32.const 0) «» (i32.const 9))", "the judge gave an actionability of 9"),
    ] {
        scratch.write(&format!("{name}.wasm"), judge(body));
        let output = scratch
            .run(&format!("{RUN} {LIMITS} --reviewer quote --judge {name}.wasm --out {name} --json"))
            .exits(1)
            .says(expected);
        let entry = &output.json()["entries"][0];
        assert_eq!(
            (&entry["unfinished"], &entry["failed"], &entry["strict"]["scored"]),
            (&json!(2), &json!(0), &json!(0))
        );
    }
}

#[test]
fn a_strategy_over_its_budget_fails_the_record_for_every_entry() {
    let scratch = Scratch::new();
    scratch.write("wordy.wasm", strategy("(call $ok «twelve chars»)"));
    scratch.run(&format!("{RUN} --out out --context wordy.wasm@2 wordy.wasm@3")).exits(0);
    for entry in ["rules", "quote", "generic"] {
        let record =
            |context: &str| scratch.json(&format!("out/{entry}__judge_similarity/records/{context}/relay__88.json"));
        assert_eq!(record("wordy@2")["blame"], "strategy");
        assert_eq!(record("wordy@2")["cause"], "built 3 tokens, over its budget of 2");
        assert_eq!(record("wordy@3")["status"], "scored");
    }
}

#[test]
fn compiling_is_bounded() {
    let scratch = Scratch::new();
    let step = "(local.set 0 (i32.div_u (i32.load (local.get 0)) (local.get 0)))".repeat(20_000);
    scratch.write("heavy.wasm", reviewer(&format!("(func (export \"heavy\") (param i32) {step})"), "(call $ok «[]»)"));
    let run = |limit: &str| scratch.run(&format!("{RUN} --reviewer heavy.wasm {limit}")).exits(2).says("heavy");
    run("--max-plugin-size 100KiB").says("--max-plugin-size");
    run("--compile-timeout 0.05").says("--compile-timeout 0.05");
    #[cfg(target_os = "linux")]
    run("--max-compile-memory 16MiB").says("--max-compile-memory 16MiB");
}

#[test]
fn a_damaged_compiled_copy_is_rebuilt() {
    let scratch = Scratch::new();
    let run = |out: &str| {
        let mut command = scratch.command(&format!("{RUN} --reviewer generic --out {out}"));
        crate::support::Output::of(command.env("REVIEWBOX_CACHE_DIR", scratch.path("cache"))).exits(0)
    };
    run("first");
    for file in std::fs::read_dir(scratch.path("cache/compiled")).unwrap() {
        let path = file.unwrap().path();
        let mut bytes = std::fs::read(&path).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        std::fs::write(path, bytes).unwrap();
    }
    run("second").says("the compiled copy of generic is damaged");
    assert!(!run("third").stderr.contains("damaged"));
}

#[test]
fn a_plugins_text_cannot_steer_the_terminal() {
    let scratch = Scratch::new();
    let nasty = "\u{1b}[2J\u{1b}]0;title\u{7}\u{9b}31m\rplain\u{202e}";
    scratch.write("rude.wasm", reviewer("", &format!("(call $log «{nasty}») (call $err «{nasty}»)")));
    scratch.write("loud.wasm", answering(&json!([{"body": nasty, "file": nasty, "line": 1}]).to_string()));
    scratch.write("change.diff", "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n");
    for arguments in [
        &format!("{RUN} --out out --reviewer rude.wasm"),
        "verify out --task relay__88",
        "review change.diff --reviewer rude.wasm",
        "review change.diff --reviewer loud.wasm",
    ] {
        let output = scratch.run(arguments);
        let shown = output.stdout + &output.stderr;
        assert!(shown.contains("plain"), "{arguments}: {shown}");
        assert!(!shown.contains(['\u{1b}', '\u{7}', '\u{9b}', '\r', '\u{202e}']), "{arguments}: {shown:?}");
    }
}
