//! The all-mpnet-base-v2 sentence encoder on the CPU.
//!
//! `tokenizer` turns texts into tokens, and `network` runs them through the weights that `weights`
//! reads, with the building blocks in `math` and the products in `matrix`.
//!
//! A batch is the texts' tokens end to end, with no padding. Every number is summed in one fixed
//! order, so a text's vector doesn't depend on its batch, the number of threads or the width of the
//! CPU's vectors.

mod buffer;
mod config;
mod math;
mod matrix;
mod network;
#[cfg(test)]
mod tests;
mod tokenizer;
mod weights;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use self::config::Config;
use self::network::Network;
use self::tokenizer::Tokenizer;
use self::weights::Weights;

pub const CONFIG_FILE: &str = "config.json";
pub const TOKENIZER_FILE: &str = "tokenizer.json";
pub const WEIGHTS_FILE: &str = "model.safetensors";

/// Raised by any change that alters a bit of a vector, so that cached ones aren't mixed with new. Such a
/// change can also stop a stored run from verifying, as a judge may round a cosine the other way.
pub const ARITHMETIC: u32 = 1;

/// Where sentence-transformers cuts a text for this model, the two end markers included.
pub const MOST_TOKENS: usize = 384;

pub struct Encoder {
    tokenizer: Tokenizer,
    network: Network,
    /// Its own, so that it doesn't queue behind other users of rayon's global pool.
    pool: rayon::ThreadPool,
}

impl Encoder {
    /// Checks quickly that a folder has an MPNet model, without loading it.
    pub fn check(folder: &Path) -> Result<()> {
        Config::read(&folder.join(CONFIG_FILE))?;
        let tokenizer = folder.join(TOKENIZER_FILE);
        ensure!(tokenizer.is_file(), "{} is missing", tokenizer.display());
        Weights::open(&folder.join(WEIGHTS_FILE)).map(drop)
    }

    pub fn load(folder: &Path) -> Result<Self> {
        let config = Config::read(&folder.join(CONFIG_FILE))?;
        let weights = Weights::open(&folder.join(WEIGHTS_FILE))?;
        let pool = rayon::ThreadPoolBuilder::new().thread_name(|n| format!("mpnet-{n}")).build();
        let pool = pool.context("cannot start the encoder's threads")?;
        let (tokenizer, network) = pool.join(
            || Tokenizer::load(&folder.join(TOKENIZER_FILE), config.vocab_size),
            || Network::load(config, &weights),
        );
        Ok(Self { tokenizer: tokenizer?, network: network?, pool })
    }

    /// The tokens that the model reads of a text.
    pub fn tokens(&self, text: &str) -> Result<Vec<u32>> {
        self.tokenizer.tokens(text)
    }

    /// One vector of length 1 per text: the mean of its tokens' states. Speed stops growing at
    /// some hundreds of tokens a core, and a token takes about 15 kB while it is worked on.
    pub fn encode(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        let vectors = self.pool.install(|| {
            let texts: Vec<Vec<u32>> = texts.par_iter().map(|text| self.tokens(text)).collect::<Result<_>>()?;
            self.network.encode(&texts)
        })?;
        ensure!(vectors.iter().flatten().all(|value| value.is_finite()), "the model's weights are damaged");
        Ok(vectors)
    }
}
