//! Turns texts into vectors, for scoring and for plugins.
//!
//! An [`Embedder`] with a model is a handle to threads of its own (`service`). They answer from the disk
//! `cache` and, failing that, from the `model`. Callers wait in lines, which take `turns`. `lexical` is
//! cheap enough for the caller's own thread.

mod cache;
mod lexical;
mod model;
mod service;
mod turns;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use reviewbox_mpnet::MOST_TOKENS;

use self::model::Model;
pub use self::model::downloaded::DefaultModel;
use self::service::Service;
use crate::values::digest::Digest;
use crate::values::identity::Identity;
use crate::values::words::hinted;

/// Only this many bytes of a text are embedded. The model's 384 tokens end far sooner.
const LONGEST_TEXT: usize = 64 << 10;
const LEXICAL: &str = "lexical";

type Vector = Arc<[f32]>;

#[derive(Clone)]
pub struct Embedder {
    identity: Arc<Identity>,
    /// None for `lexical`.
    service: Option<Service>,
}

impl Embedder {
    /// Opens `mpnet`, `lexical` or a model's folder. A model is downloaded now if it must be, but
    /// loaded only when a text isn't in the cache.
    pub async fn open(choice: &str) -> Result<Self> {
        let model = match choice {
            LEXICAL => {
                let identity = Identity { name: LEXICAL.into(), digest: Digest::of(lexical::VERSION) };
                return Ok(Self { identity: identity.into(), service: None });
            }
            "mpnet" => Model::from_hub().await,
            folder => Model::from_folder(Path::new(folder)).await,
        };
        let model = model.map_err(|error| {
            let advice = "use `--embedder mpnet` to download the model, `--embedder DIR` for a folder with its \
                config.json, tokenizer.json and model.safetensors, or `--embedder lexical` for rough scores without it";
            hinted(error, advice)
        })?;
        let identity = model.identity.clone().into();
        Ok(Self { identity, service: Some(Service::batched(model.cache()?, move || model.load())?) })
    }

    pub fn identity(&self) -> Identity {
        (*self.identity).clone()
    }

    /// The same embedder, whose texts take turns with those of other lines. Each entry has one, so
    /// that its work holds up no other's.
    pub fn with_own_line(&self) -> Self {
        Self { identity: self.identity.clone(), service: self.service.as_ref().map(Service::with_own_line) }
    }

    /// The method of an embedder that has no model, for a caller whose own thread should do the work.
    pub fn without_model(&self) -> Option<fn(&str) -> Vector> {
        self.service.is_none().then_some(|text| lexical::embed(clip(text)))
    }

    /// One vector of length 1 per text. A text's vector doesn't depend on the other texts.
    pub async fn embed_each(&self, texts: Vec<&str>) -> Result<Vec<Vector>> {
        match &self.service {
            Some(service) => service.embed(texts.into_iter().map(|text| clip(text).to_owned()).collect()).await,
            None => Ok(texts.into_iter().map(clip).map(lexical::embed).collect()),
        }
    }
}

/// What a text costs the model, about. It goes by length alone, so it is the same on every machine,
/// whatever is cached: a millisecond for each token that it may have, and a microsecond a byte to find them.
pub fn model_time(text: &str) -> Duration {
    const END_MARKERS: usize = 2;
    let bytes = clip(text).len();
    // No token is shorter than a byte.
    Duration::from_millis((bytes + END_MARKERS).min(MOST_TOKENS) as u64) + Duration::from_micros(bytes as u64)
}

fn clip(text: &str) -> &str {
    text[..text.floor_char_boundary(LONGEST_TEXT)].trim()
}
