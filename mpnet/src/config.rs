//! The model's `config.json`.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::buffer::Layout;

#[derive(Clone, Copy, Deserialize)]
pub struct Config {
    pub vocab_size: usize,
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_attention_heads: usize,
    pub num_hidden_layers: usize,
    pub max_position_embeddings: usize,
    pub layer_norm_eps: f32,
}

impl Config {
    pub fn read(path: &Path) -> Result<Self> {
        let attempt = || {
            let json: serde_json::Value = serde_json::from_slice(&std::fs::read(path)?)?;
            ensure!(json["model_type"] == "mpnet", "model_type is {}, and only \"mpnet\" works", json["model_type"]);
            ensure!(json["hidden_act"] == "gelu", "hidden_act is {}, and only \"gelu\" works", json["hidden_act"]);
            let config = Self::deserialize(json)?;
            let sizes = [config.hidden_size, config.intermediate_size, config.num_attention_heads];
            ensure!(
                sizes.iter().chain([&config.num_hidden_layers]).all(|size| (1..=1 << 16).contains(size))
                    && config.hidden_size.is_multiple_of(config.num_attention_heads)
                    && config.max_position_embeddings >= crate::MOST_TOKENS + 2,
                "its sizes don't fit together"
            );
            Ok(config)
        };
        attempt().with_context(|| format!("cannot use {}", path.display()))
    }

    /// Of a token's state.
    pub fn state(&self) -> Layout {
        Layout::new(1, self.hidden_size)
    }

    /// Of a token's query, key or value.
    pub fn heads(&self) -> Layout {
        Layout::new(self.num_attention_heads, self.hidden_size / self.num_attention_heads)
    }

    /// Of what lies between a layer's last two products.
    pub fn wide(&self) -> Layout {
        Layout::new(1, self.intermediate_size)
    }
}
