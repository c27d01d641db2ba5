//! Turns texts into vectors, for scoring and for plugins.
//!
//! An [`Embedder`] is a handle to threads of its own (`service`). They answer from `lexical`, or
//! from the disk `cache` and, failing that, from the `model`.

mod cache;
mod lexical;
mod model;
mod service;

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use self::model::Model;
use self::service::Service;
use crate::values::digest::Digest;
use crate::values::identity::Identity;
use crate::values::words::hinted;

/// Only this many bytes of a text are embedded. The model's 384 tokens end far sooner.
const LONGEST_TEXT: usize = 64 << 10;

type Vector = Arc<[f32]>;

#[derive(Clone)]
pub struct Embedder {
    identity: Arc<Identity>,
    service: Service,
}

impl Embedder {
    /// Opens `mpnet`, `lexical` or a model's folder. A model is downloaded now if it must be, but
    /// loaded only when a text isn't in the cache.
    pub async fn open(choice: &str) -> Result<Self> {
        let model = match choice {
            "lexical" => {
                let identity = Identity { name: "lexical".into(), digest: Digest::of(lexical::VERSION) };
                return Ok(Self { identity: identity.into(), service: Service::direct(lexical::embed)? });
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
        Ok(Self { identity, service: Service::batched(model.cache()?, move || model.load())? })
    }

    pub fn identity(&self) -> Identity {
        (*self.identity).clone()
    }

    /// One vector of length 1 per text. A text's vector doesn't depend on the other texts.
    pub async fn embed(&self, texts: &[String]) -> Result<Vec<Vector>> {
        self.embed_each(texts.iter().map(String::as_str).collect()).await
    }

    pub async fn embed_each(&self, texts: Vec<&str>) -> Result<Vec<Vector>> {
        let clipped = texts.iter().map(|text| text[..text.floor_char_boundary(LONGEST_TEXT)].trim().to_owned());
        self.service.embed(clipped.collect()).await
    }
}
