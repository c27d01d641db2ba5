//! The many ways to write one review, and its limits.

use serde_json::{Value, json};

use super::{issues, run};
use crate::dataset::{lines, two_tasks, utf16};
use crate::support::guest::judge;

#[test]
fn a_sheet_reads_the_same_however_it_was_exported() {
    let scratch = two_tasks();
    let body = "Déjà vu, la requête échoue; \"réessayez\"\nplus tard.";
    let cell = format!("\"{}\"", body.replace('"', "\"\""));
    let sheet = |rows: &str| rows.replace("BODY", &cell);
    let clean = sheet("task_id,file,line,severity,body\n2,app.py,1,P1,BODY\nshop__1,,,,\n");
    let saved: [Vec<u8>; 9] = [
        clean.clone().into(),
        clean.replace('\n', "\r").into(),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into(),
        clean.chars().map(|c| c as u8).collect(),
        utf16(&sheet("task_id\tfile\tline\tseverity\tbody\r\n2\tapp.py\t1\tP1\tBODY\r\nshop__1\r\n")),
        sheet("sep=;\nFindings, by task\n;;;;\nBody;Task ID ;File;Line;Severity;\nBODY;2;app.py;1,00;p1;\n;;;;\n;shop__1\n").into(),
        sheet("task_id, body, file, line, severity\n  \n2, BODY , app.py, 1.00E+00, P1\nshop__1, , , ,").into(),
        sheet(",task_id,location,severity,body,note\n0,2,app.py:1,P1,BODY,x\n1,shop__1,,,,clean\n").into(),
        sheet("task_id|path|line|severity|body\n2|app.py|1|P1|BODY\ntask_id|path|line|severity|body\nshop__1\n").into(),
    ];
    for sheet in saved {
        scratch.write("acme.csv", &sheet);
        run(&scratch, "acme.csv").exits(0);
        let read = [issues(&scratch, "2"), issues(&scratch, "shop__1")];
        assert_eq!(read, [json!([[body, "app.py", 1, null, "P1"]]), json!([])], "{}", String::from_utf8_lossy(&sheet));
    }
}

#[test]
fn a_sheet_that_could_be_misread_is_refused_at_its_line() {
    let scratch = two_tasks();
    for (sheet, cause) in [
        ("task_id,body\n2,\"Never closed.\nshop__1,Lost.\n", ":2: a cell's opening quote is never closed"),
        ("task_id,body\n2,\"Open.\nshop__1,\"Lost.\"\n", ":2: a cell goes on after its closing quote"),
        ("Title\n\ntask_id,body\n\n2,Fails, then retries.\n", ":5: the row has more cells than there are headings"),
        ("task_id,body,body\n2,One.,Another.\n", ":2: two columns are headed `body`"),
        ("task_id,body,line\n2,Fails.,1.000\n", ":2: issue 1: `line` should be a line number"),
        ("task_id,body,line\n2,Fails.,12-Oct\n", ":2: issue 1: `line` should be a line number"),
        ("task_id,body\n2,One.\n,Merged cells.\n", ":3: the row has no `task_id`"),
        ("task_id,remark\n2,Fails.\n", ":2: the row has no `issues`, nor the `body`"),
        ("pr,body\n2,Fails.\n", ":1: this is not JSON, and as CSV it has no heading `task_id`"),
        ("task_id,body\n", " holds no reviews"),
        ("PK\u{3}\u{4}", " is compressed"),
    ] {
        scratch.write("acme.csv", sheet);
        run(&scratch, "acme.csv").exits(2).says(&format!("acme.csv{cause}"));
    }
}

#[test]
fn a_place_is_read_under_other_tools_keys_or_warned_of() {
    let scratch = two_tasks();
    let review = |places: Value| {
        let rows = places.as_array().unwrap().iter().cloned().map(|mut row| {
            (row["task_id"], row["body"]) = (json!(2), json!("b"));
            row
        });
        scratch.write("acme.jsonl", lines(&Vec::from_iter(rows)));
        run(&scratch, "acme.jsonl").exits(0)
    };
    let output = review(json!([
        {"filePath": "app.py", "lineStart": 3, "lineEnd": 5},
        {"filename": "app.py", "lines": [3, 5]},
        {"path": "app.py", "start_line": 3, "line": 5},
        {"path": "app.py", "start_line": null, "line": "3-5"},
        {"location": {"path": "app.py", "lines": {"begin": 3, "end": 5}}},
        {"location": "b/app.py#L3-L5", "deadline": "today"},
    ]));
    assert!(!output.stderr.contains("a place under"), "{}", output.stderr);
    assert_eq!(issues(&scratch, "2"), json!(vec![json!(["b", "app.py", 3, 5, null]); 6]));

    review(json!([{"file": "app.py", "position": 4}, {"sourceFile": "app.py"}, {"location": {"path": "app.py", "span": [1, 2]}}]))
        .says("a place under `position`")
        .says("a place under `sourceFile`")
        .says("a place under `span`");
}

#[test]
fn a_results_rule_is_found_as_the_standard_lays_down() {
    let scratch = two_tasks();
    let rule = |id: &str, level: &str| json!({"id": id, "guid": format!("{id}-{level}"), "defaultConfiguration": {"level": level}});
    let tool = json!({
        "driver": {"name": "lint", "rules": [rule("A", "note"), rule("A", "error"), rule("B", "note")]},
        "extensions": [{"name": "pack", "rules": [rule("B", "error")]}],
    });
    let raise =
        json!({"ruleConfigurationOverrides": [{"descriptor": {"index": 2}, "configuration": {"level": "warning"}}]});
    let (results, levels): (Vec<Value>, Vec<&str>) = [
        (json!({"ruleId": "A", "ruleIndex": 1}), "P0"),
        (json!({"ruleId": "A/part", "ruleIndex": -1}), "P2"),
        (json!({"rule": {"guid": "A-error"}}), "P0"),
        (json!({"ruleId": "B"}), "P2"),
        (json!({"ruleIndex": 2.0, "provenance": {"invocationIndex": "1"}}), "P1"),
        (json!({"rule": {"index": 0, "toolComponent": {"index": 0}}}), "P0"),
        (json!({"rule": {"id": "B", "toolComponent": {"name": "pack"}}}), "P0"),
        (json!({"ruleId": "B", "provenance": {"invocationIndex": 1}}), "P1"),
        (json!({"ruleId": "B", "provenance": {"invocationIndex": 1}, "level": "error"}), "P0"),
        (json!({"ruleIndex": 1, "kind": "review"}), "P2"),
    ]
    .into_iter()
    .map(|(mut result, level)| {
        result["message"] = json!({"text": "Wrong."});
        (result, level)
    })
    .unzip();
    let log = json!({"runs": [{"tool": tool, "invocations": [{}, raise], "results": results}]});
    scratch.write("acme/2.sarif", log.to_string());
    run(&scratch, "acme").exits(0);
    assert_eq!(Vec::from_iter(issues(&scratch, "2").as_array().unwrap().iter().map(|issue| issue[4].clone())), levels);
}

#[test]
fn a_field_past_its_limit_is_refused() {
    let scratch = two_tasks();
    scratch.write("acme.jsonl", json!({"task_id": 2, "issues": [{"body": "b", "file": "a".repeat(4097)}]}).to_string());
    run(&scratch, "acme.jsonl")
        .exits(2)
        .says("acme.jsonl:1: issue 1: `file` has 4097 bytes, more than the limit of 4096");
}

#[test]
fn a_verdict_past_its_limit_leaves_the_record_unfinished() {
    let scratch = two_tasks();
    scratch.write("acme.jsonl", json!({"task_id": 2, "issues": [{"body": "b"}]}).to_string());
    for (field, at) in [("reasoning", 148), ("extra", 156)] {
        let body = format!(
            "(drop (memory.grow (i32.const 5)))
            (i32.store (i32.const {at}) (i32.const 65536)) (i32.store offset=4 (i32.const {at}) (i32.const 262145))
            (call $verdict (i32.const 0) «» (i32.const 3))"
        );
        scratch.write("wordy.wasm", judge(&body));
        let cause = format!("gave 262145 bytes of `{field}`, more than the limit of 262144");
        run(&scratch, "acme.jsonl --judge wordy.wasm").exits(1).says(&cause);
    }
}
