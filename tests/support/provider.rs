//! A mock model provider that speaks chat completions, Responses and Anthropic Messages, and can play the
//! model of the built-in reviewer and judge `llm`.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde_json::{Value, json};

use super::server::{Request, Response, Server};
use super::{Output, Scratch};

pub const KEY: &str = "sk-test-Zq7vKx2mWp9rTn4y";
/// What every reply counts.
pub const INPUT_TOKENS: u64 = 1000;
pub const OUTPUT_TOKENS: u64 = 200;

/// Quick runs on the sample into `out`. They lack only a model.
pub const ONE_TASK: &str = "run --tasks ledger__412 --context diff --embedder lexical --out out";
pub const THREE_TASKS: &str = "run --split quick --context diff --embedder lexical --out out";

pub struct Provider {
    server: Server,
    calls: Arc<Mutex<Vec<Call>>>,
}

impl Provider {
    /// Gives every call the [usual](Call::usual) reply.
    pub fn start() -> Self {
        Self::scripted(Call::usual)
    }

    /// Each call gets a thread, so `answer` may sleep.
    pub fn scripted(answer: impl Fn(&Call) -> Response + Send + Sync + 'static) -> Self {
        let calls = Arc::new(Mutex::new(Vec::new()));
        let seen = calls.clone();
        let server = Server::start(move |request| {
            let mut seen = seen.lock().unwrap();
            let call = Call { number: seen.len(), at: Instant::now(), body: request.json(), request: request.clone() };
            seen.push(call.clone());
            drop(seen);
            answer(&call)
        });
        Self { server, calls }
    }

    pub fn url(&self) -> String {
        self.server.url()
    }

    pub fn calls(&self) -> Vec<Call> {
        self.calls.lock().unwrap().clone()
    }

    /// How many calls came from reviewers, and how many from judges.
    pub fn counts(&self) -> (usize, usize) {
        let calls = self.calls.lock().unwrap();
        let judges = calls.iter().filter(|call| call.is_judge()).count();
        (calls.len() - judges, judges)
    }

    /// The command, with every hosted provider's address and key pointing here.
    pub fn command(&self, scratch: &Scratch, arguments: &str) -> Command {
        let mut command = scratch.command(arguments);
        for provider in ["ANTHROPIC", "DEEPSEEK", "GEMINI", "GROQ", "MISTRAL", "OPENAI", "OPENROUTER", "TOGETHER"] {
            command.env(format!("{provider}_BASE_URL"), self.url()).env(format!("{provider}_API_KEY"), KEY);
        }
        command
    }

    pub fn run(&self, scratch: &Scratch, arguments: &str) -> Output {
        Output::of(&mut self.command(scratch, arguments))
    }
}

/// One request. Its methods make replies in the protocol that it came in.
#[derive(Clone, Debug)]
pub struct Call {
    /// Counted from 0, in order of arrival.
    pub number: usize,
    pub at: Instant,
    pub body: Value,
    pub request: Request,
}

impl Call {
    pub fn model(&self) -> &str {
        self.body["model"].as_str().unwrap()
    }

    pub fn messages(&self) -> &[Value] {
        self.body["messages"].as_array().or(self.body["input"].as_array()).unwrap()
    }

    /// The text of the user's first turn.
    pub fn prompt(&self) -> &str {
        let content = &self.messages().iter().find(|message| message["role"] == "user").unwrap()["content"];
        content.as_str().or(content[0]["text"].as_str()).unwrap()
    }

    /// The limit on output, under whichever name it came.
    pub fn limit(&self) -> Option<u64> {
        ["max_tokens", "max_completion_tokens", "max_output_tokens"].iter().find_map(|key| self.body[key].as_u64())
    }

    pub fn is_judge(&self) -> bool {
        self.material().is_some()
    }

    /// The JSON object that the judge `llm` shows its model.
    pub fn material(&self) -> Option<Value> {
        let first: Value = serde_json::Deserializer::from_str(self.prompt()).into_iter().next()?.ok()?;
        first["issues"].is_array().then_some(first)
    }

    /// For a reviewer, two issues that depend on the model and the prompt. For the judge, a verdict
    /// on each issue that confirms only the first.
    pub fn usual_text(&self) -> String {
        let Some(material) = self.material() else {
            let mut hasher = DefaultHasher::new();
            (self.model(), self.prompt()).hash(&mut hasher);
            let first = format!("The error from call {} is ignored, so a failed write is lost.", hasher.finish());
            return json!([{"body": first, "severity": "P1"}, {"body": "No test covers an empty list."}]).to_string();
        };
        let comment = &material["comments"][0]["id"];
        let verdicts = material["issues"].as_array().unwrap().iter().enumerate().map(|(index, issue)| {
            let confirmed = (index == 0 && !comment.is_null()).then_some(comment);
            let label = if confirmed.is_some() { "CONFIRMED" } else { "PLAUSIBLE" };
            json!({"issue": issue["id"], "label": label, "comment": confirmed, "actionability": 4, "reasoning": "So."})
        });
        verdicts.collect::<Value>().to_string()
    }

    pub fn usual(&self) -> Response {
        self.reply(&self.usual_text())
    }

    pub fn reply(&self, text: &str) -> Response {
        self.text_reply(text, "stop", "end_turn")
    }

    /// A reply that stopped at the token limit.
    pub fn cut_off(&self, text: &str) -> Response {
        self.text_reply(text, "length", "max_tokens")
    }

    pub fn tool_call(&self, name: &str, arguments: &Value) -> Response {
        let function = json!({"name": name, "arguments": arguments.to_string()});
        if self.is_anthropic() {
            self.message(json!([{"type": "tool_use", "id": "call_1", "name": name, "input": arguments}]), "tool_use")
        } else if self.is_responses() {
            let arguments = arguments.to_string();
            self.response(json!([{"type": "function_call", "call_id": "call_1", "name": name, "arguments": arguments}]))
        } else {
            let calls = json!([{"id": "call_1", "type": "function", "function": function}]);
            self.completion(json!({"role": "assistant", "content": null, "tool_calls": calls}), "tool_calls")
        }
    }

    pub fn error(&self, status: u16, code: &str, message: &str) -> Response {
        let body = if self.is_anthropic() {
            json!({"type": "error", "error": {"type": code, "message": message}})
        } else {
            json!({"error": {"message": message, "code": code}})
        };
        Response::json(status, &body)
    }

    /// A chat completion with this message.
    pub fn completion(&self, message: Value, finish_reason: &str) -> Response {
        let choices = json!([{"index": 0, "message": message, "finish_reason": finish_reason}]);
        let usage = json!({"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS});
        Response::json(200, &json!({"model": self.model(), "choices": choices, "usage": usage}))
    }

    /// An Anthropic message with these blocks.
    pub fn message(&self, content: Value, stop_reason: &str) -> Response {
        let usage = json!({"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS});
        let body = json!({"model": self.model(), "content": content, "stop_reason": stop_reason, "usage": usage});
        Response::json(200, &body)
    }

    /// A reply of the Responses API with these items.
    pub fn response(&self, output: Value) -> Response {
        let usage = json!({"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS});
        Response::json(200, &json!({"model": self.model(), "status": "completed", "output": output, "usage": usage}))
    }

    pub fn is_responses(&self) -> bool {
        self.request.path.split('?').next().unwrap().ends_with("/responses")
    }

    fn text_reply(&self, text: &str, finish_reason: &str, stop_reason: &str) -> Response {
        if self.is_anthropic() {
            self.message(json!([{"type": "text", "text": text}]), stop_reason)
        } else if self.is_responses() {
            let whole = self.response(json!([{"type": "message", "content": [{"type": "output_text", "text": text}]}]));
            if finish_reason == "stop" { whole } else { whole.with("status", json!("incomplete")) }
        } else {
            self.completion(json!({"role": "assistant", "content": text}), finish_reason)
        }
    }

    fn is_anthropic(&self) -> bool {
        self.request.path.ends_with("/messages")
    }
}

/// The text of every file under a folder that is not hidden, by its path from there.
pub fn files(folder: &Path) -> BTreeMap<String, String> {
    let mut found = BTreeMap::new();
    for child in fs::read_dir(folder).into_iter().flatten().map(Result::unwrap) {
        let name = child.file_name().into_string().unwrap();
        if child.path().is_dir() {
            found.extend(files(&child.path()).into_iter().map(|(below, text)| (format!("{name}/{below}"), text)));
        } else if !name.starts_with('.') {
            found.insert(name, String::from_utf8_lossy(&fs::read(child.path()).unwrap()).into_owned());
        }
    }
    found
}

/// The records of every entry in `out`.
pub fn records(scratch: &Scratch) -> Vec<Value> {
    let records = files(&scratch.path("out")).into_iter().filter(|(name, _)| name.contains("/records/"));
    records.map(|(_, text)| serde_json::from_str(&text).unwrap()).collect()
}

#[track_caller]
pub fn the_record(scratch: &Scratch) -> Value {
    let [record] = records(scratch).try_into().expect("one record");
    record
}
