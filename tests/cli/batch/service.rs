//! A mock of both providers' batch APIs, beside their live ones.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::Scratch;
use crate::support::provider::Call;
use crate::support::server::{Request, Response, Server};

/// What goes wrong with a batch.
#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Refused,
    AnswerLost,
    TooManyTokens,
    FirstExpires,
    Cancelled,
}

#[derive(Default)]
pub struct State {
    /// Of the next batches.
    pub fates: Vec<Fate>,
    pub is_running: bool,
    pub answers_creation: bool,
    pub polls: usize,
    pub live_calls: usize,
    pub uploads: BTreeMap<String, Vec<Value>>,
    calls: usize,
    batches: Vec<Batch>,
}

struct Batch {
    creation: Value,
    fate: Option<Fate>,
    results: Vec<Value>,
}

pub struct Service(Server, Arc<Mutex<State>>);

type Script = fn(&Call) -> Response;

impl Service {
    pub fn start(answer: Script) -> Self {
        let state = Arc::new(Mutex::new(State { answers_creation: true, ..State::default() }));
        let shared = state.clone();
        let server = Server::start(move |request| {
            let mut state = shared.lock().unwrap();
            let response = state.route(request, answer);
            if request.method == "POST" && request.path.ends_with("/batches") && !state.answers_creation {
                drop(state);
                std::thread::sleep(Duration::from_secs(60));
            }
            response
        });
        Self(server, state)
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.1.lock().unwrap()
    }

    /// How many requests each batch had.
    pub fn sizes(&self) -> Vec<usize> {
        self.state().batches.iter().map(|batch| batch.results.len()).collect()
    }

    pub fn add_a_strangers_batch(&self, size: usize) {
        let results = vec![json!({"custom_id": "theirs", "result": {"type": "expired"}}); size];
        self.state().batches.push(Batch { creation: json!({}), fate: None, results });
    }

    pub fn command(&self, scratch: &Scratch, arguments: &str) -> Command {
        let mut command = scratch.command(&format!("{arguments} --batch"));
        command.env("OPENAI_BASE_URL", self.0.url()).env("ANTHROPIC_BASE_URL", self.0.url());
        command
    }
}

impl State {
    fn route(&mut self, request: &Request, answer: Script) -> Response {
        let is_anthropic = request.path.starts_with("/v1/messages");
        let path = request.path.split('?').next().unwrap().replace("/messages/", "/");
        let ok = |body: Value| Response::json(200, &body);
        match (request.method.as_str(), &path.split('/').skip(2).collect::<Vec<_>>()[..]) {
            ("POST", ["files"]) => {
                let form = String::from_utf8(request.body.clone()).unwrap();
                assert!(form.contains("name=\"purpose\"\r\n\r\nbatch\r\n") && form.contains(".jsonl\""));
                let id = format!("file-{}", self.batches.len());
                self.uploads
                    .insert(id.clone(), form.lines().filter_map(|line| serde_json::from_str(line).ok()).collect());
                ok(json!({"id": id}))
            }
            ("DELETE", ["files", id]) => ok(json!({"deleted": self.uploads.remove(*id).is_some()})),
            ("POST", ["batches"]) => self.create(request, is_anthropic, answer),
            ("GET", ["batches"]) => {
                let data: Vec<_> = (0..self.batches.len()).rev().map(|id| self.describe(id, is_anthropic)).collect();
                ok(json!({"data": data, "has_more": false}))
            }
            ("GET", ["batches", id]) => {
                self.polls += 1;
                ok(self.describe(id.parse().unwrap(), is_anthropic))
            }
            ("GET", ["batches", id, "results"] | ["files", id, "content"]) => {
                let results = self.batches[id.parse::<usize>().unwrap()].results.iter().rev();
                Response::new(200, results.map(Value::to_string).collect::<Vec<_>>().join("\n"))
            }
            _ => {
                self.live_calls += 1;
                self.call(request.clone(), request.json(), answer)
            }
        }
    }

    fn call(&mut self, request: Request, body: Value, answer: Script) -> Response {
        self.calls += 1;
        answer(&Call { number: self.calls - 1, at: Instant::now(), body, request })
    }

    fn create(&mut self, request: &Request, is_anthropic: bool, answer: Script) -> Response {
        let (creation, fate) = (request.json(), self.fates.pop());
        if fate == Some(Fate::Refused) {
            return Response::json(400, &json!({"error": {"message": "This model has no batches."}}));
        }
        let lines = creation["requests"].as_array().cloned();
        let lines = lines.unwrap_or_else(|| self.uploads[creation["input_file_id"].as_str().unwrap()].clone());
        let mut results = Vec::new();
        for (index, line) in lines.iter().enumerate() {
            let id = line["custom_id"].as_str().unwrap();
            assert!(id.len() <= 64 && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-'));
            assert_eq!(line["url"], creation["endpoint"]);
            let as_live = Request { path: line["url"].as_str().unwrap_or("/v1/messages").into(), ..request.clone() };
            let (status, body) =
                self.call(as_live, line[if is_anthropic { "params" } else { "body" }].clone(), answer).parts();
            let expires = fate == Some(Fate::FirstExpires) && index == 0;
            let (key, result) = match is_anthropic {
                true if fate == Some(Fate::Cancelled) => ("result", json!({"type": "canceled"})),
                true if expires => ("result", json!({"type": "expired"})),
                true if status == 200 => ("result", json!({"type": "succeeded", "message": body})),
                true => ("result", json!({"type": "errored", "error": body})),
                false if expires => ("error", json!({"code": "batch_expired", "message": "Too late."})),
                false => ("response", json!({"status_code": status, "body": body})),
            };
            results.push(json!({"custom_id": id, key: result}));
        }
        self.batches.push(Batch { creation, fate, results });
        let status = if fate == Some(Fate::AnswerLost) { 502 } else { 200 };
        Response::json(status, &json!({"id": (self.batches.len() - 1).to_string()}))
    }

    fn describe(&self, id: usize, is_anthropic: bool) -> Value {
        let (Batch { creation, fate, results }, id) = (&self.batches[id], id.to_string());
        if is_anthropic {
            let status = if self.is_running { "in_progress" } else { "ended" };
            let counts = json!({"processing": results.len(), "succeeded": 0});
            return json!({"id": id, "processing_status": status, "request_counts": counts, "created_at": chrono::Utc::now()});
        }
        let (status, errors) = match fate {
            _ if self.is_running => ("in_progress", Value::Null),
            Some(Fate::TooManyTokens) => ("failed", json!({"data": [{"code": "token_limit_exceeded"}]})),
            Some(Fate::FirstExpires) => ("expired", Value::Null),
            _ => ("completed", Value::Null),
        };
        json!({
            "id": id, "status": status, "errors": errors, "output_file_id": id, "error_file_id": null,
            "input_file_id": creation["input_file_id"], "metadata": creation["metadata"],
        })
    }
}
