//! Runs a plugin natively, against a fake host.
//!
//! [`FakeHost`] scripts the services. Outside WebAssembly the inputs have constructors too:
//! [`Context::new`], [`PullRequest::new`] and [`GroundTruth::new`].
//!
//! ```
//! use reviewbox_sdk::testing::FakeHost;
//! use reviewbox_sdk::{llm, settings};
//!
//! let host = FakeHost::new();
//! host.set("tone", "terse").reply("Looks fine.");
//!
//! let tone = settings::get("tone").unwrap();
//! let reply = llm::chat(&llm::Request::new().user(tone)).unwrap();
//!
//! assert_eq!(reply.text, "Looks fine.");
//! assert_eq!(host.requests()[0]["messages"][0]["content"], "terse");
//! ```

pub(crate) mod host;
mod pull_request;

use std::marker::PhantomData;
use std::rc::Rc;

use serde_json::{Value, json};

use self::host::{STATE, State};
use crate::{Comment, Context, GroundTruth, PullRequest, llm};

/// The services that plugin code on this thread gets, until this is dropped.
///
/// It starts with no settings and no model, and with an embedder named `lexical` that counts words.
#[derive(Debug)]
pub struct FakeHost(PhantomData<Rc<()>>);

impl FakeHost {
    /// A fresh host for this thread.
    #[must_use = "the host is reset when it is dropped"]
    pub fn new() -> Self {
        STATE.set(State::default());
        Self(PhantomData)
    }

    /// Gives a setting.
    pub fn set(&self, key: &str, value: &str) -> &Self {
        self.change(|state| drop(state.settings.insert(key.to_owned(), value.to_owned())))
    }

    /// Queues the model's next reply.
    pub fn reply(&self, text: &str) -> &Self {
        self.queue(json!({"content": text}), "stop")
    }

    /// Queues a reply that ran into the token limit.
    pub fn reply_cut_off(&self, text: &str) -> &Self {
        self.queue(json!({"content": text}), "length")
    }

    /// Queues a refusal.
    pub fn reply_with_refusal(&self, reason: &str) -> &Self {
        self.queue(json!({"content": "", "refusal": reason}), "content_filter")
    }

    /// Queues a reply with the reasoning that a thinking model wants back.
    pub fn reply_with_reasoning(&self, text: &str, reasoning: &str) -> &Self {
        self.queue(json!({"content": text, "reasoning_content": reasoning}), "stop")
    }

    /// Queues a reply that calls a tool.
    pub fn reply_with_tool_call(&self, name: &str, arguments: Value) -> &Self {
        let id = STATE.with_borrow(|state| format!("call_{}", state.requests.len() + state.replies.len()));
        let call =
            json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments.to_string()}});
        self.queue(json!({"content": null, "tool_calls": [call]}), "tool_calls")
    }

    /// Queues a failed call.
    pub fn reply_with_error(&self, error: llm::Error) -> &Self {
        self.change(|state| state.replies.push_back(Err(error)))
    }

    /// Replaces the embedder. Its vectors are scaled to length 1.
    pub fn embedder(&self, name: &str, embed: impl Fn(&str) -> Vec<f32> + 'static) -> &Self {
        self.change(|state| state.embedder = Some((name.to_owned(), Rc::new(embed))))
    }

    /// The requests sent to the model so far, in the chat-completions shape.
    pub fn requests(&self) -> Vec<Value> {
        STATE.with_borrow(|state| state.requests.clone())
    }

    /// The texts of each call to the embedder so far.
    pub fn embedded(&self) -> Vec<Vec<String>> {
        STATE.with_borrow(|state| state.embedded.clone())
    }

    /// The log so far.
    pub fn log(&self) -> Vec<String> {
        STATE.with_borrow(|state| state.log.clone())
    }

    fn queue(&self, message: Value, finish_reason: &str) -> &Self {
        let reply = json!({"choices": [{"message": message, "finish_reason": finish_reason}]});
        self.change(|state| state.replies.push_back(Ok(reply.to_string())))
    }

    fn change(&self, change: impl FnOnce(&mut State)) -> &Self {
        STATE.with_borrow_mut(change);
        self
    }
}

impl Default for FakeHost {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for FakeHost {
    fn drop(&mut self) {
        STATE.set(State::default());
    }
}

/// For tests, outside WebAssembly.
impl Context {
    /// A context with no `source` grant.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), pull_request: None }
    }

    /// Grants `source`.
    #[must_use]
    pub fn with_pull_request(self, pull_request: PullRequest) -> Self {
        Self { pull_request: Some(pull_request), ..self }
    }
}

/// For tests, outside WebAssembly.
impl GroundTruth {
    /// The ground truth for a review that was made outside reviewbox.
    pub fn new(pull_request: PullRequest, comments: impl Into<Vec<Comment>>) -> Self {
        Self { comments: comments.into(), pull_request, context: String::new(), saw_only_context: false }
    }

    /// Says that the reviewer was shown this text and nothing else.
    #[must_use]
    pub fn with_context(self, text: impl Into<String>) -> Self {
        Self { context: text.into(), saw_only_context: true, ..self }
    }
}
