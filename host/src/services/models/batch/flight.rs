//! One batch, from its submission to its results on disk.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Seek};
use std::time::Duration;

use bytes::Bytes;
use chrono::Utc;
use futures_util::TryStreamExt;
use reqwest::Method;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt};
use tokio::time::sleep;
use tokio_util::io::StreamReader;
use url::Url;

use super::api::{self, Api, End};
use super::store::{self, Delivery, Intent, Store};
use crate::services::models::call::CallError;
use crate::services::models::fault::{Fault, Kind};
use crate::services::models::health::back_off;
use crate::services::models::line::LARGEST_REPLY;
use crate::storage::files;
use crate::values::digest::Digest;
use crate::values::words::{count, one_line};

const FIRST_POLL: Duration = Duration::from_millis(100);
const SLOWEST_POLL: Duration = Duration::from_secs(60);

pub struct Flight<'a> {
    pub api: Api<'a>,
    pub store: &'a Store,
    pub intent: &'a mut Intent,
    /// What each call with a result cost.
    pub costs: BTreeMap<Digest, f64>,
}

pub enum Landing {
    Delivered,
    /// An earlier process was killed before it submitted the batch.
    NeverSent,
    TooLarge,
    /// Nothing of it is left at the provider.
    Refused(CallError),
    /// It may be running. Its intent stays, for the next process.
    Unreachable(CallError),
}

enum Trouble {
    Provider(Fault),
    Disk(anyhow::Error),
}

impl From<Fault> for Trouble {
    fn from(fault: Fault) -> Self {
        Self::Provider(fault)
    }
}

impl From<anyhow::Error> for Trouble {
    fn from(error: anyhow::Error) -> Self {
        Self::Disk(error)
    }
}

impl Flight<'_> {
    /// `unsent` has the requests of a batch that is yet to be submitted. Uploads take turns, as each is held in memory.
    pub async fn fly(&mut self, unsent: Option<File>, uploading: &tokio::sync::Mutex<()>) -> anyhow::Result<Landing> {
        let path = self.store.intent_path(&self.intent.name);
        let flown = async {
            if let Some(requests) = unsent {
                let _turn = uploading.lock().await;
                if let Some(fault) = self.submit(requests).await? {
                    return Ok(Landing::Refused(self.refusal(&fault)));
                }
            }
            self.follow().await
        };
        match flown.await {
            Ok(landing) => files::remove(&path).map(|()| landing),
            Err(Trouble::Disk(error)) => Err(error),
            Err(Trouble::Provider(fault)) => Ok(Landing::Unreachable(CallError::Unavailable(format!(
                "cannot follow a batch: {}. The same command goes on with it; to give it up, delete {}",
                self.api.model.explain(&fault),
                path.display()
            )))),
        }
    }

    /// Gives the fault that kept the batch from being made, where it surely was not.
    async fn submit(&mut self, mut requests: File) -> Result<Option<Fault>, Trouble> {
        let mut lines = Vec::new();
        requests.rewind().and_then(|()| requests.read_to_end(&mut lines)).map_err(anyhow::Error::from)?;
        let lines = Bytes::from(lines);
        let body = match self.patiently(|| self.api.prepare(self.intent, &lines)).await {
            Ok(body) => body,
            Err(fault) => return Ok(Some(fault)),
        };
        let path = self.store.intent_path(&self.intent.name);
        self.intent.written_at = Utc::now();
        store::write(&path, &*self.intent).await?;
        let mut failures = 0;
        loop {
            let fault = match self.api.create(body.clone()).await {
                Ok(id) => {
                    self.intent.id = Some(id);
                    store::write(&path, &*self.intent).await?;
                    return Ok(None);
                }
                Err(fault) if fault.kind.may_pass() => fault,
                Err(fault) => return Ok(Some(fault)),
            };
            pause(&fault, failures).await;
            // The batch may have been made, and only the answer lost.
            if fault.kind != Kind::RateLimited && !self.patiently(|| self.api.find(self.intent)).await?.is_empty() {
                return Ok(None);
            }
            if failures == self.api.model.patience.retries {
                return Ok(Some(fault));
            }
            failures += 1;
        }
    }

    async fn follow(&mut self) -> Result<Landing, Trouble> {
        let (candidates, is_sure) = match &self.intent.id {
            Some(id) => (vec![id.clone()], true),
            None => (self.patiently(|| self.api.find(self.intent)).await?, !self.api.is_anthropic()),
        };
        for id in candidates {
            let (end, batch) = self.wait_for(&id).await?;
            let landing = match end {
                End::Results(results) => {
                    let mut ours = 0;
                    for url in results {
                        ours += self.collect(&url).await?;
                    }
                    if ours == 0 && !is_sure {
                        continue;
                    }
                    Landing::Delivered
                }
                End::Failed(why) => Landing::Refused(self.refusal(&Fault::new(Kind::Rejected, why))),
                End::TooLarge => Landing::TooLarge,
            };
            self.api.remove_upload(&batch).await;
            return Ok(landing);
        }
        Ok(Landing::NeverSent)
    }

    async fn wait_for(&self, id: &str) -> Result<(End, Value), Fault> {
        let (model, calls) = (self.api.model, count(self.intent.calls.len(), "call"));
        tracing::info!("waiting for batch {} of {calls} to {}", model.quote(id), model.identity.id);
        let mut interval = FIRST_POLL;
        loop {
            match self.patiently(|| self.api.end(id)).await? {
                Some(ended) => return Ok(ended),
                None => sleep(interval).await,
            }
            interval = interval.mul_f64(1.5).min(SLOWEST_POLL);
        }
    }

    /// Stores a file of results, and says how many were this batch's.
    async fn collect(&mut self, url: &Url) -> Result<usize, Trouble> {
        let mut failures = 0;
        loop {
            match self.download(url).await {
                Err(Trouble::Provider(fault)) => self.endure(fault, &mut failures).await?,
                other => return other,
            }
        }
    }

    async fn download(&mut self, url: &Url) -> Result<usize, Trouble> {
        let model = self.api.model;
        let response = model.line.send(self.api.http(Method::GET, url.clone())?).await?;
        if !response.status().is_success() {
            return model.line.read(response, b"").await.map(|_| 0).map_err(Into::into);
        }
        let bytes = response.bytes_stream().map_err(|error| std::io::Error::other(error.without_url()));
        let (mut lines, mut ours) = (StreamReader::new(Box::pin(bytes)), 0);
        loop {
            let mut line = Vec::new();
            let read = (&mut lines).take(LARGEST_REPLY as u64).read_until(b'\n', &mut line).await;
            if read.map_err(|error| Fault::new(Kind::Outage, one_line(&error.into())))? == 0 {
                return Ok(ours);
            }
            // A call whose line can't be read gets no result, and its record says so.
            let line: Value = serde_json::from_slice(&line).unwrap_or_default();
            let Some((key, terms)) = line["custom_id"].as_str().and_then(|id| self.intent.call(id)) else { continue };
            ours += 1;
            let Some((status, mut body)) = api::response(line) else { continue };
            model.endpoint.credentials.redact_reply(&mut body);
            let delivery = Delivery { terms: terms.clone(), status, body };
            store::write(&self.store.delivery_path(key), &delivery).await?;
            self.costs.insert(key.clone(), delivery.cost_usd());
        }
    }

    async fn patiently<T, F: Future<Output = Result<T, Fault>>>(&self, step: impl Fn() -> F) -> Result<T, Fault> {
        let mut failures = 0;
        loop {
            match step().await {
                Ok(done) => return Ok(done),
                Err(fault) => self.endure(fault, &mut failures).await?,
            }
        }
    }

    /// Pauses before another try, or gives the fault back when there is to be none.
    async fn endure(&self, fault: Fault, failures: &mut u32) -> Result<(), Fault> {
        if !fault.kind.may_pass() || *failures == self.api.model.patience.retries {
            return Err(fault);
        }
        pause(&fault, *failures).await;
        *failures += 1;
        Ok(())
    }

    /// A batch as a whole is the host's work, so no refusal of it is a plugin's fault.
    fn refusal(&self, fault: &Fault) -> CallError {
        let model = self.api.model;
        if fault.kind.may_pass() || matches!(fault.kind, Kind::BadKey | Kind::SpentQuota) {
            return model.give_up(fault);
        }
        let (id, cause) = (&model.identity.id, model.quote(&fault.cause));
        CallError::SetUp(format!("the provider of {id} refused a batch: {cause} (run this without --batch)"))
    }
}

async fn pause(fault: &Fault, failures: u32) {
    sleep(fault.retry_after.unwrap_or_default().min(SLOWEST_POLL * 60) + back_off(failures)).await;
}
