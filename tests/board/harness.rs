//! A board in a scratch folder, with its processes, its teams and a mock model.
#![allow(dead_code, reason = "each test binary uses a part of this")]

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use reqwest::header::HeaderMap;
use reqwest::{Method, RequestBuilder};
use serde_json::Value;

use crate::support::provider::Provider;
use crate::support::{Output, Scratch, guest};

/// Three tasks, and nothing to download.
pub const QUICK: &str = "--dataset sample --split quick --context diff --embedder lexical";
pub const RECORDS: usize = 3;
/// A reply of the mock costs a dollar, which is also the most that `asking` can be charged.
pub const MODEL: &str = "--model openai/mock --price openai/mock=0,5000 --retries 0";

pub static RUNTIME: LazyLock<tokio::runtime::Runtime> = LazyLock::new(|| tokio::runtime::Runtime::new().unwrap());
static CLIENT: LazyLock<reqwest::Client> = LazyLock::new(|| {
    let client = reqwest::Client::builder().no_proxy().pool_max_idle_per_host(0);
    client.redirect(reqwest::redirect::Policy::none()).build().unwrap()
});

pub struct Board {
    pub scratch: Scratch,
    pub model: Provider,
    /// In place of SQLite.
    pub database: Option<String>,
}

impl Board {
    pub fn new() -> Self {
        Self::with_model(Provider::start())
    }

    pub fn with_model(model: Provider) -> Self {
        Self { scratch: Scratch::new(), model, database: None }
    }

    /// `reviewbox-board`, with the environment that tests give `reviewbox`.
    pub fn command(&self, arguments: &str) -> Command {
        let like = self.model.command(&self.scratch, arguments);
        let mut command = Command::new(env!("CARGO_BIN_EXE_reviewbox-board"));
        command.args(like.get_args()).current_dir(self.scratch.path("")).stdin(Stdio::null());
        for (name, value) in like.get_envs() {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command.env_remove("REVIEWBOX_BOARD_DATABASE").env("REVIEWBOX_BOARD_DATA", "data");
        command.args(self.database.iter().flat_map(|url| ["--database", url]));
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        Output::of(&mut self.command(arguments))
    }

    /// Returns its token.
    pub fn team(&self, name: &str) -> String {
        Output::of(self.command("team add --data data").arg(name)).exits(0).stdout.trim().to_owned()
    }

    /// On the quick tasks, without baselines.
    pub fn serve(&self, flags: &str) -> Site {
        self.serve_with(&format!("{QUICK} --no-baselines {flags}"))
    }

    pub fn serve_with(&self, flags: &str) -> Site {
        let mut process = self.start(&format!("serve --listen 127.0.0.1:0 {flags}"));
        let mut line = String::new();
        BufReader::new(process.child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let url = line.strip_prefix("listening on ").unwrap_or_else(|| panic!("{line}{}", self.log()));
        Site { url: url.trim().to_owned(), process }
    }

    pub fn start(&self, arguments: &str) -> Process {
        let path = self.scratch.path("log");
        let log = File::options().create(true).append(true).open(&path).unwrap();
        Process { child: self.command(arguments).stdout(Stdio::piped()).stderr(log).spawn().unwrap(), log: path }
    }

    /// What all its processes wrote to standard error.
    pub fn log(&self) -> String {
        self.scratch.read("log")
    }

    /// The subjects of these actions in the audit trail, in order.
    pub fn audited(&self, actions: &[&str]) -> Vec<String> {
        let trail = self.run("audit").exits(0).stdout;
        let acts = trail.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let acts = acts.filter(|act| actions.iter().any(|action| act["action"] == *action));
        acts.map(|act| text(&act["subject"])).collect()
    }

    pub fn submit_command(&self, site: &Site, token: &str, arguments: &str) -> Output {
        let mut command = self.scratch.command(&format!("submit --to {} {arguments}", site.url));
        Output::of(command.env("REVIEWBOX_TOKEN", token).env("NO_PROXY", "127.0.0.1"))
    }
}

/// Killed when dropped.
pub struct Process {
    child: Child,
    log: PathBuf,
}

impl Process {
    /// Sends SIGTERM, and returns the exit code.
    pub fn stop(mut self) -> Option<i32> {
        let pid = rustix::process::Pid::from_child(&self.child);
        rustix::process::kill_process(pid, rustix::process::Signal::TERM).unwrap();
        until("the process ends", || self.child.try_wait().unwrap()).code()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!("{}", std::fs::read_to_string(&self.log).unwrap_or_default());
        }
    }
}

pub struct Site {
    pub url: String,
    pub process: Process,
}

impl Site {
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        CLIENT.request(method, format!("{}{path}", self.url))
    }

    pub fn get(&self, path: &str) -> Answer {
        send(self.request(Method::GET, path))
    }

    /// A route under `/api/v1/`.
    pub fn api(&self, method: Method, token: &str, route: &str) -> Answer {
        send(self.request(method, &format!("/api/v1/{route}")).bearer_auth(token))
    }

    /// A page, as a signed-in team gets it.
    pub fn page(&self, token: &str, path: &str) -> Answer {
        send(self.request(Method::GET, path).header("cookie", format!("reviewbox_token={token}")))
    }

    pub fn upload_request(&self, token: &str, name: &str, bytes: &[u8]) -> RequestBuilder {
        self.request(Method::POST, "/api/v1/submissions")
            .query(&[("name", name)])
            .bearer_auth(token)
            .body(bytes.to_vec())
    }

    pub fn upload(&self, token: &str, name: &str, bytes: &[u8]) -> Answer {
        send(self.upload_request(token, name, bytes))
    }

    /// Returns the new submission's id.
    #[track_caller]
    pub fn submit(&self, token: &str, name: &str, bytes: &[u8]) -> String {
        text(&self.upload(token, name, bytes).is(201).json()["id"])
    }

    #[track_caller]
    pub fn submission(&self, token: &str, id: &str) -> Value {
        self.api(Method::GET, token, &format!("submissions/{id}")).is(200).json()
    }

    #[track_caller]
    pub fn when(&self, token: &str, id: &str, test: impl Fn(&Value) -> bool) -> Value {
        until("a submission changes", || Some(self.submission(token, id)).filter(&test))
    }

    #[track_caller]
    pub fn ended(&self, token: &str, id: &str) -> Value {
        self.when(token, id, |it| it["state"] != "queued" && it["state"] != "running")
    }

    #[track_caller]
    pub fn scored(&self, token: &str, id: &str) -> Value {
        let submission = self.ended(token, id);
        assert_eq!(submission["state"], "scored", "{submission}");
        submission
    }

    pub fn leaderboard(&self) -> Value {
        self.get("/api/v1/leaderboard").is(200).json()
    }

    /// The leaderboard's entries, in alphabetical order.
    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<_> =
            self.leaderboard()["entries"].as_array().unwrap().iter().map(|it| text(&it["name"])).collect();
        names.sort();
        names
    }
}

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Answer {
    #[track_caller]
    pub fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.text);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.text.contains(words), "no {words:?} in {}", self.text);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap()
    }
}

pub fn try_send(request: RequestBuilder) -> reqwest::Result<Answer> {
    RUNTIME.block_on(async {
        let response = request.send().await?;
        Ok(Answer {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            text: response.text().await?,
        })
    })
}

pub fn send(request: RequestBuilder) -> Answer {
    try_send(request).unwrap()
}

#[track_caller]
pub fn until<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(started.elapsed() < Duration::from_secs(180), "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text")).to_owned()
}

/// A reviewer that needs no model. Each number gives other bytes.
pub fn fixed(number: usize) -> Vec<u8> {
    let body = format!("The search term is interpolated into the SQL, which is an injection. Bind it. ({number})");
    guest::answering(&format!(r#"[{{"body": "{body}", "file": "ledger/invoices.py", "line": 29}}]"#))
}

/// A reviewer that makes one model call a record, whose prompt is the number.
pub fn asking(number: usize) -> Vec<u8> {
    let chat = format!(
        r#"(call $chat «{{"messages": [{{"role": "user", "content": "{number}"}}], "max_tokens": 200}}» (i32.const 0))"#
    );
    guest::reviewer("", &format!(r#"{chat} (call $ok «[{{"body": "No test covers this."}}]»)"#))
}

/// A model that answers only once the flag is set.
pub fn held_model() -> (Provider, Arc<AtomicBool>) {
    let released = Arc::new(AtomicBool::new(false));
    let flag = released.clone();
    let model = Provider::scripted(move |call| {
        until("the model is released", || flag.load(SeqCst).then_some(()));
        call.usual()
    });
    (model, released)
}
