//! `reviewbox plugin dev` on a Python project, edited while it watches.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::{Output, Scratch};

fn plugin(imports: &str, body: &str) -> String {
    format!(
        "{imports}\nfrom reviewbox_sdk import Issue\nimport words\n\ndef review(context):\n    return [Issue({body})]\n"
    )
}

#[test]
fn each_save_is_scored_and_only_a_new_import_needs_a_whole_build() {
    let scratch = Scratch::new();
    scratch.run("plugin new acme --lang python").exits(0);
    scratch.write("acme/words.py", "FINDING = 'First words.'");
    scratch.write("acme/plugin.py", plugin("", "words.FINDING"));
    let mut command = scratch.command("plugin dev acme --tries 5 --embedder lexical --tasks ledger__412");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut shows = |expected: &[&str]| {
        let shown = lines.by_ref().take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
        assert!(expected.iter().all(|text| shown.contains(text)), "{shown}");
    };
    shows(&["try 1: strict", "ledger__412", "+ [plausible] First words."]);
    scratch.write("acme/words.py", "FINDING = 'Second thoughts.'");
    shows(&["try 2", "- [plausible] First words.", "+ [plausible] Second thoughts."]);
    scratch.write("acme/plugin.py", plugin("", "words.FINDING +"));
    shows(&["try 3", "! returned an error: SyntaxError"]);
    scratch.write("acme/plugin.py", plugin("import calendar", "calendar.month_name[3]"));
    shows(&["try 4", "+ [plausible] March"]);
    scratch.write("acme/plugin.py", plugin("import calendar", "calendar.month_name[4]"));
    shows(&["try 5", "+ [plausible] April"]);

    let output = child.wait_with_output().unwrap();
    let output =
        Output { code: output.status.code(), stdout: String::new(), stderr: String::from_utf8(output.stderr).unwrap() };
    assert_eq!(output.exits(0).stderr.matches("building acme").count(), 2);
}
