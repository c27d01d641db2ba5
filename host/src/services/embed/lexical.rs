//! An embedder with no model: it hashes a text's words, and their parts, into a vector.
//!
//! It sees shared wording and not shared meaning. It uses only exactly rounded arithmetic, so
//! every machine gets the same vector.

use std::collections::BTreeSet;

use super::Vector;

/// What the embedder's digest is made from. Stored runs are verified with these very vectors, so
/// another method would be another embedder.
pub const VERSION: &str = "reviewbox lexical embedder 1";

const DIMENSIONS: usize = 1024;
/// As many as the model reads, roughly.
const MOST_WORDS: usize = 384;
/// Words that begin alike this far count as partly the same: "validate" and "validation".
const STEM_LETTERS: usize = 5;

const FILLER: &[&str] = &[
    "a", "also", "an", "and", "are", "as", "at", "be", "been", "but", "by", "can", "could", "do", "does", "for",
    "from", "has", "have", "here", "i", "if", "in", "into", "is", "it", "its", "may", "might", "of", "on", "or", "s",
    "should", "so", "t", "than", "that", "the", "then", "there", "these", "this", "to", "was", "we", "were", "when",
    "which", "will", "with", "would", "you",
];

pub fn embed(text: &str) -> Vector {
    let words: BTreeSet<String> = words(text).take(MOST_WORDS).map(str::to_lowercase).collect();
    let mut vector = vec![0.0; DIMENSIONS];
    for word in words.iter().filter(|word| FILLER.binary_search(&word.as_str()).is_err()) {
        let singular = word.strip_suffix('s').unwrap_or(word);
        add(&mut vector, 0, singular.chars());
        add(&mut vector, 1, singular.chars().take(STEM_LETTERS));
    }
    if vector.iter().all(|&value| value == 0.0) {
        // A text without words still needs a direction, and is like only itself.
        add(&mut vector, 2, text.chars().take(MOST_WORDS));
    }
    let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt();
    vector.iter().map(|value| value / length).collect()
}

/// Splits at everything but letters and digits, and inside `camelCase`.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_alphanumeric());
        let mut neighbours = rest.chars().zip(rest.char_indices().skip(1));
        let border = neighbours.find(|&(a, (_, b))| !b.is_alphanumeric() || (a.is_lowercase() && b.is_uppercase()));
        let word;
        (word, rest) = rest.split_at(border.map_or(rest.len(), |(_, (position, _))| position));
        (!word.is_empty()).then_some(word)
    })
}

/// Adds one feature, with a sign from its hash so that collisions cancel on average.
fn add(vector: &mut [f32], kind: u64, letters: impl Iterator<Item = char>) {
    let mix = |hash: u64, value: u64| (hash ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
    let hash = mix(letters.map(u64::from).fold(mix(1, kind << 8), mix), 0);
    vector[(hash >> 1) as usize % DIMENSIONS] += if hash & 1 == 0 { 1.0 } else { -1.0 };
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cosine(a: &str, b: &str) -> f32 {
        embed(a).iter().zip(&*embed(b)).map(|(a, b)| a * b).sum()
    }

    #[test]
    fn shared_words_are_near_and_others_far() {
        assert!(cosine("The `userId` is never validated.", "Missing validation of user_id") > 0.5);
        assert!(cosine("The lock is released too early.", "This is the wrong colour for a button.").abs() < 0.15);
        assert!(FILLER.is_sorted());
    }

    #[test]
    fn every_text_gets_a_unit_vector() {
        for text in ["", "the", "🚨", "边界检查", "İß", &"word ".repeat(9999)] {
            assert!((cosine(text, text) - 1.0).abs() < 1e-5, "{text}");
        }
    }
}
