//! MPNet's forward pass: a BERT encoder whose attention also knows how far apart two tokens are.

use std::cell::RefCell;
use std::ops::RangeInclusive;

use anyhow::{Context, Result};
use rayon::prelude::*;

use crate::MOST_TOKENS;
use crate::buffer::{Buffer, LINE, Line};
use crate::config::Config;
use crate::math::{self, LayerNorm, Linear};
use crate::matrix::{Matrix, Rows, WHOLE_TILES};
use crate::weights::Weights;

/// Padding has this id and this position, and real positions count up from it.
const PADDING: usize = 1;
const DISTANCE_BUCKETS: usize = 32;
/// The most tokens that go through all the layers together, unless they are one text.
const GROUP_TOKENS: usize = 800;
/// How many tokens one thread takes through a layer at once. Fewer would wait for the weights to be
/// fetched, and more wouldn't stay in its cache.
const BLOCK_TOKENS: RangeInclusive<usize> = 24..=156;

pub struct Network {
    config: Config,
    words: Vec<f32>,
    positions: Vec<f32>,
    norm: LayerNorm,
    /// Per head, what attention adds for a key from `MOST_TOKENS - 1` before the query to as many after.
    distance_bias: Vec<Vec<f32>>,
    layers: Vec<Layer>,
}

struct Layer {
    query_key_value: Linear,
    mix: Linear,
    mix_norm: LayerNorm,
    expand: Linear,
    contract: Linear,
    contract_norm: LayerNorm,
}

impl Network {
    pub fn load(config: Config, file: &Weights) -> Result<Self> {
        let (width, heads) = (config.hidden_size, config.num_attention_heads);
        let layers = (0..config.num_hidden_layers).into_par_iter().map(|n| Layer::load(config, file, n));
        let (layers, words) = rayon::join(
            || layers.collect::<Result<_>>(),
            || file.read("embeddings.word_embeddings.weight", &[config.vocab_size, width]),
        );
        let by_bucket = file.read("encoder.relative_attention_bias.weight", &[DISTANCE_BUCKETS, heads])?;
        let distances = 1 - MOST_TOKENS as isize..MOST_TOKENS as isize;
        Ok(Self {
            layers: layers?,
            words: words?,
            positions: file.read("embeddings.position_embeddings.weight", &[config.max_position_embeddings, width])?,
            norm: LayerNorm::load(file, "embeddings", width, config.layer_norm_eps)?,
            distance_bias: (0..heads)
                .map(|head| distances.clone().map(|distance| by_bucket[bucket(distance) * heads + head]).collect())
                .collect(),
            config,
        })
    }

    pub fn encode(&self, texts: &[Vec<u32>]) -> Result<Vec<Vec<f32>>> {
        let share = count_tokens(texts).div_ceil(rayon::current_num_threads());
        self.encode_in_groups(texts, share.clamp(*BLOCK_TOKENS.start(), *BLOCK_TOKENS.end()))
    }

    /// Groups don't wait for one another, so a thread idles only at the end of the batch.
    fn encode_in_groups(&self, texts: &[Vec<u32>], block: usize) -> Result<Vec<Vec<f32>>> {
        let tokens = count_tokens(texts);
        let from_half = |&at: &usize| count_tokens(&texts[..at]).abs_diff(tokens / 2);
        match (1..texts.len()).min_by_key(from_half).filter(|_| tokens > GROUP_TOKENS) {
            Some(middle) => {
                let encode = |texts| move || self.encode_in_groups(texts, block);
                let (first, second) = rayon::join(encode(&texts[..middle]), encode(&texts[middle..]));
                Ok([first?, second?].concat())
            }
            None if tokens == 0 => Ok(Vec::new()),
            None => self.encode_group(texts, tokens.div_ceil(tokens.div_ceil(block)).next_multiple_of(WHOLE_TILES)),
        }
    }

    fn encode_group(&self, texts: &[Vec<u32>], block_tokens: usize) -> Result<Vec<Vec<f32>>> {
        let (width, heads) = (self.config.state().row_lines(), self.config.heads().row_lines());
        let (tokens, block, block_of_heads) = (count_tokens(texts), block_tokens * width, block_tokens * heads);
        let mut states = self.first_states(texts)?;
        let mut projections = Buffer::zeros(tokens * heads * 3);
        let mut attended = Buffer::zeros(tokens * heads);
        for layer in &self.layers {
            let blocks = states.par_chunks(block).zip(projections.par_chunks_mut(block_of_heads * 3));
            blocks.for_each(|(states, output)| {
                layer.query_key_value.write(Rows::new(states, width), Rows::new(output, heads * 3));
            });

            let by_text =
                split(&mut projections, texts, heads * 3).into_par_iter().zip(split(&mut attended, texts, heads));
            by_text.with_max_len(1).for_each(|(projections, output)| self.attend(projections, output));

            let blocks = states.par_chunks_mut(block).zip(attended.par_chunks(block_of_heads));
            blocks.for_each(|(states, attended)| layer.finish(self.config, states, attended));
        }
        let by_text = split(&mut states, texts, width).into_iter();
        Ok(by_text.map(|states| math::mean_direction(states, self.config.hidden_size)).collect())
    }

    fn first_states(&self, texts: &[Vec<u32>]) -> Result<Buffer> {
        let (width, lines) = (self.config.hidden_size, self.config.state().row_lines());
        let mut states = Buffer::zeros(count_tokens(texts) * lines);
        for (text, rows) in texts.iter().zip(split(&mut states, texts, lines)) {
            let mut last_position = PADDING;
            for (&token, row) in text.iter().zip(rows.chunks_exact_mut(lines)) {
                let (token, row) = (token as usize, &mut row.as_flattened_mut()[..width]);
                // A text can spell out the padding token.
                last_position += usize::from(token != PADDING);
                let position = if token == PADDING { PADDING } else { last_position };
                let word = self.words.chunks_exact(width).nth(token).context("the tokenizer doesn't fit the model")?;
                row.copy_from_slice(word);
                math::add(row, &self.positions[position * width..]);
            }
        }
        self.norm.apply(&mut states);
        Ok(states)
    }

    /// Self-attention within one text. Each row of `projections` is a token's query, key and value.
    fn attend(&self, projections: &[Line], output: &mut [Line]) {
        let heads = self.config.heads();
        let (width, size) = (heads.row_lines(), heads.lines);
        let tokens = output.len() / width;
        let (mut keys, mut values) = (Matrix::zeros(size * LINE, tokens), Matrix::zeros(tokens, size * LINE));
        let stride = tokens.div_ceil(LINE);
        let (mut scores, zeros) = (Buffer::zeros(tokens * stride), Buffer::zeros(stride.max(size)));
        let scale = (heads.size as f32).sqrt().recip();
        for (head, bias) in self.distance_bias.iter().enumerate() {
            let part = |n: usize| Rows::new(&projections[n * width + head * size..], width * 3);
            keys.set_columns(0, part(1));
            values.set_rows(part(2));
            keys.multiply(part(0), Some(&zeros), Rows::new(&mut scores, stride));
            math::softmax(&mut scores, tokens, scale, |query| &bias[MOST_TOKENS - 1 - query..]);
            values.multiply(Rows::new(&scores, stride), Some(&zeros), Rows::new(&mut output[head * size..], width));
        }
    }
}

impl Layer {
    fn load(config: Config, file: &Weights, number: usize) -> Result<Self> {
        let (state, heads, wide) = (config.state(), config.heads(), config.wide());
        let name = |part: &&str| format!("encoder.layer.{number}.{part}");
        let linear = |parts: &[&str], inputs, outputs| {
            Linear::load(file, &parts.iter().map(name).collect::<Vec<_>>(), inputs, outputs)
        };
        let norm = |part| LayerNorm::load(file, &name(&part), config.hidden_size, config.layer_norm_eps);
        Ok(Self {
            query_key_value: linear(&["attention.attn.q", "attention.attn.k", "attention.attn.v"], state, heads)?,
            mix: linear(&["attention.attn.o"], heads, state)?,
            mix_norm: norm("attention")?,
            expand: linear(&["intermediate.dense"], state, wide)?,
            contract: linear(&["output.dense"], wide, state)?,
            contract_norm: norm("output")?,
        })
    }

    /// All that follows attention, in which tokens don't affect one another.
    fn finish(&self, config: Config, states: &mut [Line], attended: &[Line]) {
        thread_local!(static WIDE: RefCell<Buffer> = RefCell::default());
        // The spare line keeps the rows from all competing for the same places in the cache.
        let (width, wide_stride) = (config.state().row_lines(), config.wide().row_lines() + 1);
        self.mix.add(Rows::new(attended, config.heads().row_lines()), Rows::new(states, width));
        self.mix_norm.apply(states);
        WIDE.with_borrow_mut(|wide| {
            let wide = wide.scratch(states.len() / width * wide_stride);
            self.expand.write(Rows::new(states, width), Rows::new(wide, wide_stride));
            math::gelu(wide);
            self.contract.add(Rows::new(wide, wide_stride), Rows::new(states, width));
        });
        self.contract_norm.apply(states);
    }
}

fn count_tokens(texts: &[Vec<u32>]) -> usize {
    texts.iter().map(Vec::len).sum()
}

/// Each text's rows of a batch.
fn split<'a>(mut rows: &'a mut [Line], texts: &[Vec<u32>], width: usize) -> Vec<&'a mut [Line]> {
    texts.iter().map(|text| rows.split_off_mut(..text.len() * width).expect("there is a row per token")).collect()
}

/// The bias for a key that is `distance` tokens after its query. Each direction has 16: one for each
/// distance under 8, and then two for each doubling.
fn bucket(distance: isize) -> usize {
    let steps = distance.unsigned_abs();
    let within = if steps < 8 { steps } else { (8 + (steps * steps / 64).ilog2() as usize).min(15) };
    within + if distance > 0 { DISTANCE_BUCKETS / 2 } else { 0 }
}
