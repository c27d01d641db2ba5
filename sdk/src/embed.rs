//! The embedder that scoring uses.

use crate::{Result, host};

/// One vector of length 1 per text. Embedding is slow, so pass all the texts in one call.
pub fn embed(texts: &[impl AsRef<str>]) -> Result<Vec<Vec<f32>>> {
    let texts: Vec<String> = texts.iter().map(|text| text.as_ref().to_owned()).collect();
    Ok(host::embed(&texts)?)
}

/// `lexical`, or the model's name. Cosines of different embedders need different thresholds.
pub fn name() -> String {
    host::embedder_name()
}

/// The cosine of two vectors from [`embed`].
#[inline]
pub fn cosine(a: &[f32], b: &[f32]) -> f32 {
    // Summed in several parts, which the processor can add side by side.
    const PARTS: usize = 16;
    let whole = a.len().min(b.len()) / PARTS * PARTS;
    let mut parts = [0.0; PARTS];
    for (a, b) in a.as_chunks::<PARTS>().0.iter().zip(b.as_chunks::<PARTS>().0) {
        parts = std::array::from_fn(|at| parts[at] + a[at] * b[at]);
    }
    parts.into_iter().chain(a[whole..].iter().zip(&b[whole..]).map(|(a, b)| a * b)).sum()
}
