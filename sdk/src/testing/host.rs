//! The fake host's services. `wasm::host` has the same names.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use serde_json::Value;

pub use super::pull_request::PullRequest;
use crate::llm;

type Embedder = Rc<dyn Fn(&str) -> Vec<f32>>;

#[derive(Default)]
pub(super) struct State {
    pub settings: BTreeMap<String, String>,
    pub replies: VecDeque<Result<String, llm::Error>>,
    pub requests: Vec<Value>,
    pub embedder: Option<(String, Embedder)>,
    pub embedded: Vec<Vec<String>>,
    pub log: Vec<String>,
}

thread_local! {
    pub(super) static STATE: RefCell<State> = RefCell::default();
}

pub fn setting(key: &str) -> Option<String> {
    STATE.with_borrow(|state| state.settings.get(key).cloned())
}

pub fn log(message: &str) {
    STATE.with_borrow_mut(|state| state.log.push(message.to_owned()));
}

pub fn chat(request: &str) -> Result<String, llm::Error> {
    let request = serde_json::from_str(request).map_err(|error| llm::Error::Invalid(error.to_string()))?;
    STATE.with_borrow_mut(|state| {
        state.requests.push(request);
        let none_left = || Err(llm::Error::Denied("no reply is queued; call `FakeHost::reply`".to_owned()));
        state.replies.pop_front().unwrap_or_else(none_left)
    })
}

pub fn chat_all(requests: &[String]) -> Vec<Result<String, llm::Error>> {
    requests.iter().map(|request| chat(request)).collect()
}

pub fn embedder_name() -> String {
    STATE.with_borrow(|state| state.embedder.as_ref().map_or("lexical", |(name, _)| name).to_owned())
}

pub fn embed(texts: &[String]) -> Result<Vec<Vec<f32>>, String> {
    let embedder = STATE.with_borrow_mut(|state| {
        state.embedded.push(texts.to_vec());
        state.embedder.as_ref().map_or_else(|| Rc::new(count_words) as Embedder, |(_, embed)| embed.clone())
    });
    Ok(texts.iter().map(|text| unit(embedder(text))).collect())
}

fn count_words(text: &str) -> Vec<f32> {
    const SIZE: usize = 1021;
    let mut counts = vec![0.0; SIZE];
    for word in text.to_lowercase().split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        // Short words are mostly "the" and "is", which the real embedders all but ignore.
        let weight = if word.len() > 3 { 1.0 } else { 0.1 };
        counts[word.bytes().fold(0, |hash, byte| (hash * 31 + usize::from(byte)) % SIZE)] += weight;
    }
    counts
}

fn unit(vector: Vec<f32>) -> Vec<f32> {
    let length = crate::embed::cosine(&vector, &vector).sqrt().max(f32::MIN_POSITIVE);
    vector.into_iter().map(|value| value / length).collect()
}
