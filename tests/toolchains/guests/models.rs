//! A context strategy in each language that has several model calls in flight. One is answered, one is refused,
//! and one has no message, which the host rejects.

use serde_json::json;

use super::{Project, RUN};
use crate::support::Output;
use crate::support::provider::Provider;

const RUST: &str = r#"
use reviewbox_sdk::llm::{self, Request};
use reviewbox_sdk::{PullRequest, Result, Strategy, export_strategy};

struct Asks;

impl Strategy for Asks {
    fn build(_: &PullRequest, _: Option<usize>) -> Result<String> {
        let answers = llm::chat_all(&[Request::new().user("one"), Request::new().user("two"), Request::new()]);
        let told = answers.into_iter().map(|answer| match answer {
            Ok(reply) => reply.refusal.unwrap_or(reply.text),
            Err(llm::Error::Invalid(_)) => "invalid".to_owned(),
            Err(other) => other.to_string(),
        });
        Ok(told.collect::<Vec<_>>().join(", "))
    }
}

export_strategy!(Asks);
"#;

const PYTHON: &str = r#"
from reviewbox_sdk import llm

def build(pull_request, budget):
    answers = llm.chat_all([[{"role": "user", "content": "one"}], [{"role": "user", "content": "two"}], []])
    return ", ".join(it.kind if isinstance(it, llm.Error) else it.refusal or it.text for it in answers)
"#;

/// It imports the SDK by its package's name.
const JS: &str = r#"
import { chatAll, HostError } from "reviewbox-sdk";

export function build() {
  const answers = chatAll([[{ role: "user", content: "one" }], [{ role: "user", content: "two" }], []]);
  return answers.map((it) => (it instanceof HostError ? it.kind : (it.refusal ?? it.text))).join(", ");
}
"#;

fn asks_a_model(language: &'static str, file: &str, code: &str) {
    let project = Project::new("asks", "context", language);
    project.write(file, code);
    project.write("plugin.toml", project.read("plugin.toml").replace("capabilities = []", "capabilities = ['llm']"));
    project.run("plugin build").exits(0).says("--context-model");

    let provider = Provider::scripted(|call| match call.prompt() {
        "one" => call.reply("first"),
        "two" => call.completion(json!({"role": "assistant", "content": null, "refusal": "not that"}), "stop"),
        _ => call.usual(),
    });
    let arguments = format!("{RUN} --context asks.wasm --context-model openai/c --model openai/m");
    Output::of(project.enter(&mut provider.command(&project.scratch, &arguments))).exits(0);
    let calls = provider.calls();
    assert_eq!(calls.iter().map(|call| call.model()).collect::<Vec<_>>(), ["c", "c", "m"]);
    assert_eq!(calls[2].prompt(), "first, not that, invalid");
}

#[test]
fn a_rust_strategy_asks_a_model() {
    asks_a_model("rust", "src/lib.rs", RUST);
}

#[test]
fn a_python_strategy_asks_a_model() {
    asks_a_model("python", "plugin.py", PYTHON);
}

#[test]
fn a_js_strategy_asks_a_model() {
    asks_a_model("js", "plugin.js", JS);
}
