//! A real llama.cpp server. `llama-server` must be on PATH, and REVIEWBOX_TEST_GGUF must name the file that
//! local_model/gguf_model.py writes.

use std::fs::File;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command};
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::provider::{ONE_TASK, the_record};
use crate::support::{Output, Scratch};

struct LlamaCpp {
    process: Child,
    port: u16,
}

impl LlamaCpp {
    fn start(scratch: &Scratch, window: u32) -> Self {
        let model = std::env::var("REVIEWBOX_TEST_GGUF").expect("REVIEWBOX_TEST_GGUF names the model");
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let flags = format!("--host 127.0.0.1 --port {port} --ctx-size {window} --parallel 1 --threads 1 --offline");
        let log = File::create(scratch.path("server.log")).unwrap();
        let process = Command::new("llama-server").args(["--model", &model]).args(flags.split(' ')).stderr(log).spawn();
        let mut server = Self { process: process.expect("llama-server is on PATH"), port };
        let deadline = Instant::now() + Duration::from_secs(120);
        while !server.is_ready().unwrap_or(false) {
            let is_starting = server.process.try_wait().unwrap().is_none() && Instant::now() < deadline;
            assert!(is_starting, "{}", scratch.read("server.log"));
            sleep(Duration::from_millis(100));
        }
        server
    }

    fn is_ready(&self) -> std::io::Result<bool> {
        let (mut stream, mut response) = (TcpStream::connect(("127.0.0.1", self.port))?, String::new());
        stream.write_all(b"GET /health HTTP/1.0\r\n\r\n")?;
        stream.read_to_string(&mut response)?;
        Ok(response.contains("\"ok\""))
    }

    fn review(&self, scratch: &Scratch, flags: &str) -> (Output, Value) {
        scratch.write("prompt.txt", "List this change's bugs as JSON.");
        let mut command =
            scratch.command(&format!("{ONE_TASK} --model llamacpp/smol --set llm.prompt=@prompt.txt {flags}"));
        command.env("LLAMACPP_BASE_URL", format!("http://127.0.0.1:{}", self.port));
        (Output::of(&mut command), the_record(scratch))
    }
}

impl Drop for LlamaCpp {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

#[test]
fn a_window_too_small_leaves_the_record_for_a_larger_one_to_finish() {
    let scratch = Scratch::new();
    let (output, record) = LlamaCpp::start(&scratch, 256).review(&scratch, "--set llm.max_tokens=24");
    output.exits(1).says("--ctx-size");
    let cause = record["cause"].as_str().unwrap();
    assert!(record["status"] == "unfinished" && cause.contains("and the window 256"), "{record}");

    let (output, record) = LlamaCpp::start(&scratch, 2048).review(&scratch, "--set llm.max_tokens=24");
    assert!(!output.exits(0).stderr.contains("may have cut"));
    // The model is too small to review, so the record may fail. The counts are the server's, and it took the schema.
    let usage = &record["usage"]["reviewer"];
    assert!(usage["input_tokens"].as_u64() > Some(256) && usage["output_tokens"].as_u64() > Some(0), "{usage}");
    assert_eq!(usage["adaptations"], serde_json::json!([]));
    scratch.run("verify out --embedder lexical").exits(0);
}
