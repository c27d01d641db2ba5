//! The threads behind an embedder, which end when its last handle is dropped.
//!
//! One thread takes requests and answers those that the cache can. It passes the other texts, once
//! each, to a second thread, which encodes in one batch whatever has gathered since the last.
//! So a cached text never waits for the model. Both threads serve the callers' lines in turn.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread;

use anyhow::{Context, Result, anyhow};
use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::Vector;
use super::cache::Cache;
use super::turns::{self, Entrance, Line, Turns};
use crate::values::digest::Digest;
use crate::values::words::one_line;

/// About 250 tokens for each core keep the matrix kernels at full speed, and more only delay answers.
const BATCH_BYTES_PER_CORE: usize = 1 << 10;
/// The fewest keep the wait for a batch's last core small beside the batch. The most cap its memory.
const BATCH_BYTES: RangeInclusive<usize> = 8 << 10..=16 << 10;
/// About what the model reads of one text.
const COUNTED_BYTES: usize = 1536;

const STOPPED: &str = "the embedder has stopped";

/// An error is a string because every caller that waits gets a copy.
type Answer = Result<Vector, String>;

struct Request {
    text: String,
    line: Line,
    caller: oneshot::Sender<Answer>,
}

#[derive(Clone)]
pub struct Service {
    requests: Entrance<Request>,
    line: Line,
}

impl Service {
    /// `load` is asked for the model on the first text that isn't cached.
    pub fn batched<Encode>(cache: Cache, load: impl FnOnce() -> Result<Encode> + Send + 'static) -> Result<Self>
    where
        Encode: Fn(&[&str]) -> Result<Vec<Vec<f32>>>,
    {
        let shared = Arc::new(Shared { cache, waiting: Mutex::default() });
        let (misses, mut queue) = turns::channel();
        let encoder = shared.clone();
        spawn("embed-model", move || {
            // After a panic, which has been printed, callers must get an error and not wait for ever.
            let _ = catch_unwind(AssertUnwindSafe(|| encoder.encode_all(&mut queue, load)));
            drop(queue);
            encoder.waiting.lock().clear();
        })?;
        let (requests, queue) = turns::channel();
        spawn("embed", move || queue.for_each(|request| shared.look_up(request, &misses)))?;
        Ok(Self { requests, line: Line::new() })
    }

    pub fn with_own_line(&self) -> Self {
        Self { requests: self.requests.clone(), line: Line::new() }
    }

    pub async fn embed(&self, texts: Vec<String>) -> Result<Vec<Vector>> {
        let (callers, answers): (Vec<_>, Vec<_>) = texts.iter().map(|_| oneshot::channel()).unzip();
        let requests = texts.into_iter().zip(callers).map(|(text, caller)| Request { text, line: self.line, caller });
        self.requests.send((self.line, requests.collect())).ok().context(STOPPED)?;
        let mut vectors = Vec::with_capacity(answers.len());
        // The last answer tends to come last, so the caller is woken once and not for each.
        for answer in answers.into_iter().rev() {
            vectors.push(answer.await.ok().context(STOPPED)?.map_err(|cause| anyhow!(cause))?);
        }
        vectors.reverse();
        Ok(vectors)
    }
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<()> {
    thread::Builder::new().name(name.into()).spawn(work).map(drop).context("cannot start the embedder")
}

struct Shared {
    cache: Cache,
    /// Who waits for each text that is queued or being encoded.
    waiting: Mutex<HashMap<Digest, Vec<oneshot::Sender<Answer>>>>,
}

struct Miss {
    key: Digest,
    text: String,
}

impl Shared {
    /// A vector is cached before its text stops waiting, so checking in this order misses neither.
    fn look_up(&self, Request { text, line, caller }: Request, misses: &Entrance<Miss>) {
        let key = Digest::of(&text);
        let mut waiting = self.waiting.lock();
        if !waiting.contains_key(&key)
            && let Some(vector) = self.cache.get(&key)
        {
            return drop(caller.send(Ok(vector)));
        }
        waiting.entry(key.clone()).or_default().push(caller);
        // A text that is waiting joins this line too, as it may be at the back of a long one.
        if misses.send((line, vec![Miss { key, text }])).is_err() {
            waiting.clear();
        }
    }

    fn encode_all<Encode>(&self, queue: &mut Turns<Miss>, load: impl FnOnce() -> Result<Encode>)
    where
        Encode: Fn(&[&str]) -> Result<Vec<Vec<f32>>>,
    {
        let model = std::cell::LazyCell::new(|| load().map_err(|error| one_line(&error)));
        while let Some(first) = queue.find(|miss| self.still_wanted(&miss.key)) {
            // Loaded before the batch is formed, so that the texts which come meanwhile join it.
            let model = model.as_ref().map_err(String::clone);
            let batch = self.batch(first, queue);
            let texts: Vec<&str> = batch.iter().map(|miss| miss.text.as_str()).collect();
            match model.and_then(|encode| encode(&texts).map_err(|error| one_line(&error))) {
                Ok(vectors) => batch.iter().zip(vectors).for_each(|(miss, vector)| {
                    self.cache.put(&miss.key, &vector);
                    self.answer(&miss.key, &Ok(vector.into()));
                }),
                Err(cause) => batch.iter().for_each(|miss| self.answer(&miss.key, &Err(cause.clone()))),
            }
        }
    }

    fn batch(&self, first: Miss, queue: &mut Turns<Miss>) -> Vec<Miss> {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let full = (cores * BATCH_BYTES_PER_CORE).clamp(*BATCH_BYTES.start(), *BATCH_BYTES.end());
        let (mut batch, mut bytes) = (Vec::<Miss>::new(), 0);
        for miss in std::iter::once(first).chain(std::iter::from_fn(|| queue.try_next())) {
            if !self.still_wanted(&miss.key) || batch.iter().any(|taken| taken.key == miss.key) {
                continue;
            }
            bytes += miss.text.len().clamp(8, COUNTED_BYTES);
            batch.push(miss);
            if bytes >= full {
                break;
            }
        }
        batch
    }

    /// Not if it was answered in another line's turn, or its callers have all gone.
    fn still_wanted(&self, key: &Digest) -> bool {
        let mut waiting = self.waiting.lock();
        let wanted = waiting.get(key).is_some_and(|callers| callers.iter().any(|caller| !caller.is_closed()));
        if !wanted {
            waiting.remove(key);
        }
        wanted
    }

    fn answer(&self, key: &Digest, answer: &Answer) {
        let callers = self.waiting.lock().remove(key);
        callers.into_iter().flatten().for_each(|caller| drop(caller.send(answer.clone())));
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use futures_util::future::try_join_all;

    use super::*;

    fn texts(texts: &[&str]) -> Vec<String> {
        texts.iter().map(|&text| text.into()).collect()
    }

    fn broken(folder: &tempfile::TempDir) -> Service {
        type Encode = fn(&[&str]) -> Result<Vec<Vec<f32>>>;
        Service::batched::<Encode>(Cache::new(folder.path().into()), || Err(anyhow!("no weights"))).unwrap()
    }

    #[tokio::test]
    async fn each_text_is_encoded_once_and_then_needs_no_model() {
        let folder = tempfile::tempdir().unwrap();
        let (log, encoded) = mpsc::channel();
        let encode = move |batch: &[&str]| {
            log.send(texts(batch))?;
            Ok(batch.iter().map(|text| vec![text.len() as f32]).collect())
        };
        let service = Service::batched(Cache::new(folder.path().into()), || Ok(encode)).unwrap();
        let calls = (0..200).map(|n| service.embed(vec!["x".repeat(n % 50), "y".into()]));
        for (n, vectors) in try_join_all(calls).await.unwrap().iter().enumerate() {
            assert_eq!([vectors[0][0], vectors[1][0]], [(n % 50) as f32, 1.0]);
        }
        assert_eq!(encoded.try_iter().flatten().count(), 51);
        assert_eq!(*broken(&folder).embed(texts(&["xxx"])).await.unwrap()[0], [3.0]);
    }

    #[tokio::test]
    async fn a_long_line_holds_up_no_other() {
        let folder = tempfile::tempdir().unwrap();
        let (log, encoded) = mpsc::channel();
        let (open, gate) = mpsc::channel::<()>();
        let load = move || {
            gate.recv()?;
            Ok(move |batch: &[&str]| {
                log.send(texts(batch))?;
                Ok(vec![vec![1.0]; batch.len()])
            })
        };
        let cache = Cache::new(folder.path().into());
        cache.put(&Digest::of("cached"), &[1.0]);
        let greedy = Service::batched(cache, load).unwrap();
        let modest = greedy.with_own_line();
        let many: Vec<_> = (0..500).map(|n| format!("{n:>2000}")).collect();
        let last = many[499].clone();
        let open_once_all_are_queued = async {
            for service in [&greedy, &modest] {
                service.embed(texts(&["cached"])).await?;
            }
            Ok(open.send(())?)
        };
        tokio::try_join!(biased; greedy.embed(many), modest.embed(texts(&["own", &last])), open_once_all_are_queued)
            .unwrap();
        let batches: Vec<_> = encoded.try_iter().collect();
        assert!(batches[0].contains(&"own".to_owned()) && batches[0].contains(&last));
        assert_eq!(batches.concat().len(), 501);
    }

    #[tokio::test]
    async fn a_model_that_does_not_load_fails_every_call_with_the_cause() {
        let folder = tempfile::tempdir().unwrap();
        let service = broken(&folder);
        for _ in 0..2 {
            assert_eq!(service.embed(texts(&["a", "b"])).await.unwrap_err().to_string(), "no weights");
        }
    }

    #[tokio::test]
    async fn a_panic_leaves_no_caller_waiting() {
        let folder = tempfile::tempdir().unwrap();
        let service = Service::batched(Cache::new(folder.path().into()), || Ok(|_: &[&str]| panic!("bug"))).unwrap();
        for _ in 0..2 {
            assert_eq!(service.embed(texts(&["a", "b"])).await.unwrap_err().to_string(), STOPPED);
        }
    }
}
