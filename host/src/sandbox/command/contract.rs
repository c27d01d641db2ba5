//! ReviewBench's container contract: the files and variables that a reviewer gets, and the file that it leaves.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::os::fd::OwnedFd;

use rustix::fs::{Mode, OFlags, openat};
use rustix::io::Errno;
use serde_json::{Value, json};

use crate::sandbox::limits::Limits;
use crate::sandbox::{Review, gateway, reviewer};
use crate::storage::{input, reviews};
use crate::values::json;
use crate::values::task::PullRequest;
use crate::values::words::one_line;

pub const PLUGIN: &str = "/plugin";
pub const WORK: &str = "/work";
pub const REPO: &str = "/work/repo";
pub const HOME: &str = "/work/home";
pub const OUT_FOLDER: &str = "/work/out";
pub const DIFF: &str = "/work/pr/diff.patch";
pub const PR_JSON: &str = "/work/pr/pr.json";
const FINDINGS: &str = "findings.json";

/// Every sandbox has a loopback of its own, so the port is always free.
pub const GATEWAY: &str = "127.0.0.1:18080";
const STAND_IN_KEY: &str = "stand-in";

// The real ones would let a reviewer look the answers up in a table of its own.
const NWO: &str = "example/project";
const PR_NUMBER: u64 = 1;

pub struct Commits {
    pub base: String,
    pub head: String,
}

/// For a reviewer that gets no checkout.
impl Default for Commits {
    fn default() -> Self {
        Self { base: "a".repeat(40), head: "b".repeat(40) }
    }
}

pub fn pr_json(change: &PullRequest, commits: &Commits) -> String {
    let pr = json!({
        "repo": format!("https://github.com/{NWO}"),
        "pr_number": PR_NUMBER,
        "base": commits.base,
        "head": commits.head,
        "nwo": NWO,
        "title": change.title,
        "body": change.description,
    });
    pr.to_string()
}

fn owned<const N: usize>(pairs: [(&str, &str); N]) -> BTreeMap<String, String> {
    pairs.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}

/// What an image or a reviewer.toml may set otherwise.
pub fn usual_variables() -> BTreeMap<String, String> {
    owned([
        ("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"),
        ("HOME", HOME),
        ("LANG", "C.UTF-8"),
        ("RB_CONFIG_MODEL", gateway::MODEL),
    ])
}

/// What the usual client libraries read, so that they find the gateway with no more said.
pub fn client_variables() -> BTreeMap<String, String> {
    owned([
        ("OPENAI_BASE_URL", &format!("http://{GATEWAY}/v1")),
        ("OPENAI_API_KEY", STAND_IN_KEY),
        ("ANTHROPIC_BASE_URL", &format!("http://{GATEWAY}")),
        ("ANTHROPIC_API_KEY", STAND_IN_KEY),
    ])
}

pub fn setting_variable(key: &str) -> String {
    let name = key.chars().map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_uppercase() } else { '_' });
    format!("RB_CONFIG_{}", name.collect::<String>())
}

pub fn variables(agent: &str, commits: &Commits) -> BTreeMap<String, String> {
    owned([
        ("RB_REPO", REPO),
        ("RB_DIFF", DIFF),
        ("RB_PR_JSON", PR_JSON),
        ("RB_OUT", &format!("{OUT_FOLDER}/{FINDINGS}")),
        ("RB_NWO", NWO),
        ("RB_PR_NUMBER", &PR_NUMBER.to_string()),
        ("RB_BASE", &commits.base),
        ("RB_HEAD", &commits.head),
        ("RB_AGENT", agent),
        ("RB_ATTEMPT", "1"),
        ("RB_MODEL_BASE_URL", &format!("http://{GATEWAY}/v1")),
        ("GIT_CONFIG_COUNT", "1"),
        ("GIT_CONFIG_KEY_0", "safe.directory"),
        ("GIT_CONFIG_VALUE_0", "*"),
    ])
}

/// The review that an ended program left under `work`, or its fault in words.
pub fn review(work: &OwnedFd, change: &PullRequest, commits: &Commits, limits: &Limits) -> Result<Review, String> {
    let invalid = |error: anyhow::Error| format!("wrote invalid findings: {}", one_line(&error));
    let text = input::decode(FINDINGS, read_findings(work, limits)?).map_err(invalid)?;
    let text = match json::parse::<Value>(&text) {
        Ok(findings) if !is_for(&findings["pr"], commits) => {
            return Err("wrote findings whose `pr.head` or `pr.pr_number` is not the one that it was given".to_owned());
        }
        _ => reviews::tool_output(FINDINGS, &text, &change.diff).map_err(invalid)?,
    };
    reviewer::parse(text, limits)
}

/// Only the contract's own format names a pull request.
fn is_for(pr: &Value, commits: &Commits) -> bool {
    let is_number = pr["pr_number"] == PR_NUMBER || pr["pr_number"] == *PR_NUMBER.to_string();
    pr.is_null() || (is_number && pr["head"] == commits.head)
}

/// A link would be followed on the host, and a FIFO would never end.
fn read_findings(work: &OwnedFd, limits: &Limits) -> Result<Vec<u8>, String> {
    let not_a_file = || "left something other than a regular file at $RB_OUT".to_owned();
    let open = |folder: &OwnedFd, name: &str| {
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        openat(folder, name, flags, Mode::empty()).map_err(|error| match error {
            Errno::NOENT => "wrote no findings to $RB_OUT".to_owned(),
            _ => not_a_file(),
        })
    };
    let file = File::from(open(&open(work, "out")?, FINDINGS)?);
    if !file.metadata().is_ok_and(|metadata| metadata.is_file()) {
        return Err(not_a_file());
    }
    let mut bytes = Vec::new();
    file.take(limits.max_output.saturating_add(1)).read_to_end(&mut bytes).map_err(|_| not_a_file())?;
    if bytes.len() as u64 > limits.max_output {
        return Err(limits.breach("returned too long a review", "max_output"));
    }
    Ok(bytes)
}
