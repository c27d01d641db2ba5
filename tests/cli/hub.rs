//! The hub's client: whose token it sends, and how it waits.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::support::server::{Response, Server};
use crate::support::{Output, Scratch};

fn pull(scratch: &Scratch, hub: &Server, variables: &[(&str, &str)]) -> Output {
    let mut command = scratch.command("dataset pull");
    for name in ["HF_HUB_OFFLINE", "HF_HUB_CACHE", "HF_TOKEN_PATH", "HF_HUB_DISABLE_IMPLICIT_TOKEN"] {
        command.env_remove(name);
    }
    Output::of(command.env("HF_ENDPOINT", hub.url()).env("HF_HOME", scratch.path("home")).envs(variables.to_vec()))
}

#[test]
fn the_token_of_a_login_is_sent_unless_a_variable_has_one() {
    let (scratch, hub) = (Scratch::new(), Server::start(|_| Response::new(401, "")));
    let sent = |variables: &[(&str, &str)]| {
        pull(&scratch, &hub, variables).says("hf auth login");
        hub.requests().pop().unwrap().headers.get("authorization").cloned()
    };
    assert_eq!(sent(&[]), None);
    scratch.write("home/token", "stored\r\n");
    scratch.write("elsewhere", "moved");
    assert_eq!(sent(&[]).unwrap(), "Bearer stored");
    assert_eq!(sent(&[("HF_TOKEN_PATH", "elsewhere")]).unwrap(), "Bearer moved");
    assert_eq!(sent(&[("HF_TOKEN", "given")]).unwrap(), "Bearer given");
    assert_eq!(sent(&[("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")]), None);
}

#[test]
fn a_limit_that_ends_within_the_second_is_waited_for_longer_each_time() {
    let first = Mutex::new(None);
    let hub = Server::start(move |_| {
        let is_limited = first.lock().unwrap().get_or_insert_with(Instant::now).elapsed() < Duration::from_millis(2500);
        Response::new(if is_limited { 429 } else { 404 }, "").header("ratelimit", "\"api\";r=0;t=0")
    });
    pull(&Scratch::new(), &hub, &[]).says("Waiting 1 s").says("404");
    assert!(hub.requests().len() <= 3);
}
