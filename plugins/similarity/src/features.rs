//! Measures how far an issue's concern makes the same claim as each comment.
//!
//! Naming what a comment names is cheap, since the diff has those words. So the measures tell the
//! diff's words from the reviewer's own, and names from prose. `training/` fits their `weights`.

use reviewbox_plugin_shared::clip;
use reviewbox_sdk::{Comment, Result, embed};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::words::{Stem, Vocabulary, Words};
use crate::{concern, script, weights};

/// About as much of a comment as the embedder reads.
const COMMENT_CHARS: usize = 2000;
const MOST_SENTENCES: usize = 4;
/// Past this many words a comment only goes on explaining, and no finding is expected to keep up.
const LONG_COMMENT: usize = 19;

pub type Measures = [(&'static str, f32); 13];
/// A bias, and a weight for each measure.
pub type Weights = (f32, &'static [(&'static str, f32)]);

pub struct Pair {
    pub measures: Measures,
    /// The vectors were of no use, or were made without a model.
    is_by_wording: bool,
}

impl Pair {
    /// From 0 to 1.
    pub fn likeness(&self) -> f32 {
        let (bias, weights) = if self.is_by_wording { weights::WORDING } else { weights::MEANING };
        let value = |name| self.measures.iter().find(|(measure, _)| measure == name).map(|(_, value)| value);
        let sum: f32 = weights.iter().filter_map(|(name, weight)| Some(value(name)? * weight)).sum();
        (1.0 + (-bias - sum).exp()).recip()
    }
}

struct Text<'a> {
    words: Words<'a>,
    vector: Vec<f32>,
    is_foreign: bool,
}

impl Text<'_> {
    fn nearness(&self, other: &Self, by_vectors: bool) -> f32 {
        if by_vectors { embed::cosine(&self.vector, &other.vector) } else { overlap(&self.words.all, &other.words.all) }
    }
}

/// A concern, and the same without the diff's words. Or a comment, and its own first concern.
type Sides<'a> = [&'a Text<'a>; 2];

/// For each concern, its pair with each comment.
pub fn pairs(concerns: &[&str], comments: &[Comment], diff: &[&str]) -> Result<Vec<Vec<Pair>>> {
    if concerns.is_empty() || comments.is_empty() {
        return Ok(concerns.iter().map(|_| Vec::new()).collect());
    }
    let vocabulary = &Vocabulary::of(diff);
    let bodies: Vec<_> = comments.iter().map(|comment| script::spaced(clip(&comment.body, COMMENT_CHARS))).collect();
    let claims: Vec<_> = concerns.iter().map(|concern| vocabulary.removed_from(concern)).collect();
    // Scoring embeds whole comments and issues too, so a text that is left as it is costs nothing more.
    let sides: Vec<[&str; 2]> = (concerns.iter().zip(&claims).map(|(concern, claim)| [*concern, claim]))
        .chain(bodies.iter().map(|body| [&**body, concern::first(body).map_or(body, |concern| concern.text)]))
        .collect();
    let texts = read(sides.as_flattened(), vocabulary)?;
    let sides: Vec<Sides> = sides.iter().map(|sides| sides.map(|text| &texts[text])).collect();
    let (concerns, comments) = sides.split_at(concerns.len());
    let sentences_of = |body| {
        let sentences = concern::sentences(body).take(MOST_SENTENCES).filter(|sentence| *sentence != body);
        sentences.map(|sentence| Words::of(sentence, vocabulary)).collect()
    };
    let sentences: Vec<Vec<Words>> = bodies.iter().map(|body| sentences_of(body)).collect();
    let is_lexical = embed::name() == "lexical";

    let with_each_comment = |concern: &Sides| {
        let meanings: Vec<[f32; 2]> = comments.iter().map(|comment| meaning(concern, comment)).collect();
        let nearest = meanings.iter().map(|[meaning, _]| *meaning).fold(f32::MIN, f32::max);
        let pairs = comments.iter().zip(&sentences).zip(meanings).map(|((comment, sentences), meaning)| Pair {
            measures: measure(&concern[0].words, &comment[0].words, sentences, meaning, nearest, vocabulary),
            is_by_wording: is_lexical || !is_readable(concern, comment),
        });
        pairs.collect()
    };
    Ok(concerns.iter().map(with_each_comment).collect())
}

/// Each different text once.
fn read<'a>(texts: &[&'a str], vocabulary: &Vocabulary) -> Result<FxHashMap<&'a str, Text<'a>>> {
    let mut seen = FxHashSet::default();
    let texts: Vec<&str> = texts.iter().copied().filter(|text| seen.insert(*text)).collect();
    let read = |(&text, vector): (&&'a str, _)| {
        (text, Text { words: Words::of(text, vocabulary), vector, is_foreign: script::is_foreign(text) })
    };
    Ok(texts.iter().zip(embed::embed(&texts)?).map(read).collect())
}

fn is_readable([concern, _]: &Sides, [comment, _]: &Sides) -> bool {
    !concern.is_foreign && !comment.is_foreign
}

/// How near each side of the concern comes to either side of the comment.
fn meaning(concern: &Sides, comment: &Sides) -> [f32; 2] {
    let by_vectors = is_readable(concern, comment);
    concern.map(|ours| ours.nearness(comment[0], by_vectors).max(ours.nearness(comment[1], by_vectors)))
}

fn measure(
    ours: &Words,
    theirs: &Words,
    sentences: &[Words],
    [meaning, own_meaning]: [f32; 2],
    nearest: f32,
    diff: &Vocabulary,
) -> Measures {
    // A comment's explanations would dilute its point, so each sentence is tried alone too.
    let best = |of: &dyn Fn(&Words) -> f32| sentences.iter().chain([theirs]).map(of).fold(0.0, f32::max);
    let rarity = |a, b| shared(a, b).map(|stem| diff.rarity(stem)).sum::<f32>().ln_1p();
    let worth = |stem: &Stem| diff.rarity(stem) * theirs.shares[stem];
    let covered: f32 = shared(&ours.all, &theirs.all).map(worth).sum();
    let diff_words = rarity(&ours.of_diff, &theirs.of_diff);
    // Of a small diff anyone can name everything, while much of a true finding's wording is its own.
    let smallness = diff.smallness();
    let unshared = ours.names.difference(&theirs.spelled).count();
    [
        ("meaning", meaning),
        ("own_meaning", own_meaning),
        ("nearer_elsewhere", nearest - meaning),
        ("shared_words", rarity(&ours.all, &theirs.all)),
        ("shared_diff_words", diff_words),
        ("shared_words_of_small_diff", diff_words * smallness),
        ("own_meaning_on_small_diff", if diff_words > 0.0 { own_meaning * smallness } else { 0.0 }),
        ("comment_covered", covered / (theirs.all.iter().map(worth).sum::<f32>() + 1.0)),
        ("comment_length", (theirs.all.len().min(LONG_COMMENT) as f32).ln_1p()),
        ("prose_overlap", best(&|words| overlap(&ours.prose, &words.prose))),
        ("diff_overlap", best(&|words| overlap(&ours.of_diff, &words.of_diff))),
        ("shared_name", f32::from(unshared < ours.names.len())),
        ("unshared_names", unshared as f32 / (ours.names.len() + 1) as f32),
    ]
}

fn shared<'a>(a: &'a [Stem], b: &'a [Stem]) -> impl Iterator<Item = &'a Stem> {
    a.iter().filter(|stem| b.binary_search(stem).is_ok())
}

/// The cosine of two sets, and a little less for tiny ones.
fn overlap(a: &[Stem], b: &[Stem]) -> f32 {
    shared(a, b).count() as f32 / ((a.len() as f32 + 0.5) * (b.len() as f32 + 0.5)).sqrt()
}
