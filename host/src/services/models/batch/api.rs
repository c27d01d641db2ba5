//! OpenAI's and Anthropic's batch APIs, as the same few steps.

use bytes::Bytes;
use chrono::{DateTime, TimeDelta};
use reqwest::header::CONTENT_TYPE;
use reqwest::multipart::{Form, Part};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use url::Url;

use super::store::Intent;
use crate::services::models::fault::{Fault, Kind};
use crate::services::models::model::Shared;
use crate::services::models::protocol::{Protocol, items, string};

/// How far this machine's clock may be ahead of the provider's.
const CLOCK_SKEW: TimeDelta = TimeDelta::minutes(15);
const MOST_PAGES: usize = 100;

pub struct Api<'a> {
    pub model: &'a Shared,
    pub protocol: Protocol,
}

pub enum End {
    Results(Vec<Url>),
    /// It passed the account's limit on queued tokens.
    TooLarge,
    Failed(String),
}

/// One request of a batch, as a line. `body` is JSON already.
pub fn line(protocol: Protocol, id: &str, body: &[u8]) -> Vec<u8> {
    let opening = match protocol {
        Protocol::Anthropic => format!(r#"{{"custom_id":"{id}","params":"#),
        _ => format!(r#"{{"custom_id":"{id}","method":"POST","url":"/v1{}","body":"#, protocol.path()),
    };
    [opening.as_bytes(), body, b"}\n"].concat()
}

/// A line of results as the status and body of a live response. None for a request that was cancelled.
pub fn response(mut line: Value) -> Option<(u16, Value)> {
    let expired = || (408, json!({"error": "the batch expired before this request's turn"}));
    match line["result"]["type"].as_str() {
        Some("succeeded") => Some((200, line["result"]["message"].take())),
        Some("errored") => {
            let error = line["result"]["error"].take();
            Some((if error["error"]["type"] == "invalid_request_error" { 400 } else { 500 }, error))
        }
        Some("expired") => Some(expired()),
        Some(_) => None,
        None => match (line["response"]["status_code"].as_u64(), line["error"]["code"].as_str()) {
            (_, Some("batch_expired")) => Some(expired()),
            (_, Some("batch_cancelled")) => None,
            (Some(status), _) => Some((status.try_into().unwrap_or(500), line["response"]["body"].take())),
            (None, _) => Some((500, json!({"error": line["error"]}))),
        },
    }
}

impl Api<'_> {
    pub fn is_anthropic(&self) -> bool {
        self.protocol == Protocol::Anthropic
    }

    fn batches<'a>(&self, more: impl IntoIterator<Item = &'a str>) -> Url {
        let under = self.is_anthropic().then_some("messages");
        self.model.endpoint.address.at(under.into_iter().chain(["batches"]).chain(more))
    }

    pub fn http(&self, method: Method, url: Url) -> Result<RequestBuilder, Fault> {
        Ok(self.model.http(method, url)?.timeout(self.model.patience.timeout_for(0)))
    }

    async fn id_from(&self, request: RequestBuilder) -> Result<String, Fault> {
        string(&self.model.line.json(request, b"").await?["id"]).ok_or(Fault::new(Kind::Outage, "the reply has no id"))
    }

    /// The body that creates the batch. OpenAI takes the requests as a file first, which costs nothing.
    pub async fn prepare(&self, intent: &Intent, lines: &Bytes) -> Result<Bytes, Fault> {
        if self.is_anthropic() {
            let list = lines.trim_ascii_end().iter().map(|&byte| if byte == b'\n' { b',' } else { byte });
            return Ok(br#"{"requests":["#.iter().copied().chain(list).chain(*b"]}").collect());
        }
        let file = Part::stream_with_length(lines.clone(), lines.len() as u64).file_name("requests.jsonl");
        let upload = self.http(Method::POST, self.model.endpoint.address.at(["files"]))?;
        let file = self.id_from(upload.multipart(Form::new().text("purpose", "batch").part("file", file))).await?;
        let body = json!({
            "input_file_id": file,
            "endpoint": format!("/v1{}", self.protocol.path()),
            "completion_window": "24h",
            "metadata": {"reviewbox": intent.name},
        });
        Ok(body.to_string().into())
    }

    pub async fn create(&self, body: Bytes) -> Result<String, Fault> {
        self.id_from(self.http(Method::POST, self.batches([]))?.header(CONTENT_TYPE, "application/json").body(body))
            .await
    }

    /// The batches that could be this one, oldest first. Anthropic's have no label, so only their results can tell.
    pub async fn find(&self, intent: &Intent) -> Result<Vec<String>, Fault> {
        let is_older = |batch: &Value| {
            let written = batch["created_at"].as_str().and_then(|text| DateTime::parse_from_rfc3339(text).ok());
            let seconds = batch["created_at"].as_i64().or(written.map(|time| time.timestamp()));
            seconds.is_some_and(|seconds| seconds < (intent.written_at - CLOCK_SKEW).timestamp())
        };
        let could_be_ours = |batch: &&Value| {
            let counts = batch["request_counts"].as_object().into_iter().flatten();
            let size = counts.filter_map(|(_, count)| count.as_u64()).fold(0, u64::saturating_add);
            batch["metadata"]["reviewbox"] == json!(intent.name)
                || (self.is_anthropic() && size == intent.calls.len() as u64 && !is_older(batch))
        };
        let (mut found, mut after) = (Vec::new(), None);
        for _ in 0..MOST_PAGES {
            let mut url = self.batches([]);
            let cursor = after.take().map(|id: String| (if self.is_anthropic() { "after_id" } else { "after" }, id));
            url.query_pairs_mut().append_pair("limit", "100").extend_pairs(cursor);
            let page = self.model.line.json(self.http(Method::GET, url)?, b"").await?;
            found.extend(items(&page["data"]).filter(could_be_ours).filter_map(|batch| string(&batch["id"])));
            let last = items(&page["data"]).last().filter(|last| page["has_more"] == true && !is_older(last));
            after = last.and_then(|last| string(&last["id"]));
            if after.is_none() {
                found.reverse();
                return Ok(found);
            }
        }
        Err(Fault::new(Kind::Outage, "its list of batches has no end"))
    }

    /// How a batch ended, and all that the provider says of it. None while it runs.
    pub async fn end(&self, id: &str) -> Result<Option<(End, Value)>, Fault> {
        let batch = self.model.line.json(self.http(Method::GET, self.batches([id]))?, b"").await?;
        let address = &self.model.endpoint.address;
        let errors = || items(&batch["errors"]["data"]);
        let end = match batch["processing_status"].as_str().or(batch["status"].as_str()) {
            Some("ended") => {
                // The key goes along, so it goes only to the provider.
                let given = batch["results_url"].as_str().and_then(|url| Url::parse(url).ok());
                let given = given.filter(|url| url.origin() == address.root().origin());
                End::Results(vec![given.unwrap_or_else(|| self.batches([id, "results"]))])
            }
            Some("completed" | "expired" | "cancelled") => {
                let files = ["output_file_id", "error_file_id"].into_iter().filter_map(|key| batch[key].as_str());
                End::Results(files.map(|file| address.at(["files", file, "content"])).collect())
            }
            Some("failed") if errors().any(|error| error["code"] == "token_limit_exceeded") => End::TooLarge,
            Some("failed") => {
                End::Failed(errors().find_map(|error| string(&error["message"])).unwrap_or("it failed".into()))
            }
            Some(_) => return Ok(None),
            None => return Err(Fault::new(Kind::Outage, "the reply has no status")),
        };
        Ok(Some((end, batch)))
    }

    /// OpenAI would keep the uploaded code for a month. A failure to remove it loses no result.
    pub async fn remove_upload(&self, batch: &Value) {
        let Some(file) = batch["input_file_id"].as_str() else { return };
        let url = self.model.endpoint.address.at(["files", file]);
        let removal = async { self.model.line.json(self.http(Method::DELETE, url)?, b"").await };
        if let Err(fault) = removal.await {
            tracing::warn!(
                "cannot remove {} from the provider: {}",
                self.model.quote(file),
                self.model.quote(&fault.cause)
            );
        }
    }
}
