//! The words of a text, and how common each is in the diff.

use std::borrow::Cow;
use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ascii;
use crate::script::is_unspaced;

pub const FILLER: &str = "a also an and are as at be been but by can could do does for from has have here i if in \
    into is it its may might of on or s should so t than that the then there these this to was we were when which \
    will with would you";
/// Words that fit any finding.
const STOCK: &str = "about after all any because before behavior behaviour being both bug case cause causes causing \
    code consider current currently due e each either ensure etc even g however incorrect incorrectly instead issue \
    issues just lead leading leads like likely make makes making missing more need needs new no not now only other \
    possible possibly potential potentially problem rather result resulting results risk risking risks same since \
    some still such their them they those use used uses using via where whether while without wrong \
    可能 能性 导致 建议 应该 问题 問題 这里 需要 使用 场合 場合 必要";
/// "validate" and "validation" begin alike.
pub const STEM_CHARS: usize = 5;
const SHORTEST_NAME: usize = 3;

static EMPTY_WORDS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| FILLER.split(' ').chain(STOCK.split(' ')).collect());

/// A word's first letters in lower case, packed into a number.
pub type Stem = u128;

/// The lists of stems are in order, and have each once.
#[derive(Default)]
pub struct Words<'a> {
    pub all: Vec<Stem>,
    /// Each stem's share of a word, so that a long name doesn't count as many words.
    pub shares: FxHashMap<Stem, f32>,
    /// Those that are not part of a name in the code.
    pub prose: Vec<Stem>,
    /// Those that the diff has too.
    pub of_diff: Vec<Stem>,
    /// Whole identifiers that are written as code.
    pub names: FxHashSet<Cow<'a, str>>,
    /// Whole words of any kind, among which another text's names are looked for.
    pub spelled: FxHashSet<Cow<'a, str>>,
}

impl<'a> Words<'a> {
    pub fn of(text: &'a str, diff: &Vocabulary) -> Self {
        let mut words = Self::default();
        for chunk in text.split_whitespace() {
            let stems = in_order(telling_stems(chunk).collect());
            let share = if chunk.contains(is_unspaced) { 0.5 } else { (stems.len() as f32).sqrt().recip() };
            for &stem in &stems {
                words.shares.entry(stem).and_modify(|known| *known = known.max(share)).or_insert(share);
            }
            let spelled = chunk.split(|c: char| !c.is_alphanumeric() && c != '_').map(lower_case);
            words.spelled.extend(spelled.clone());
            if is_code(chunk) {
                words.names.extend(spelled.filter(|name| name.len() >= SHORTEST_NAME));
            } else {
                words.prose.extend(stems);
            }
        }
        let all = in_order(words.shares.keys().copied().collect());
        let of_diff = all.iter().copied().filter(|stem| diff.has(stem)).collect();
        Self { all, of_diff, prose: in_order(words.prose), ..words }
    }
}

fn in_order(mut stems: Vec<Stem>) -> Vec<Stem> {
    stems.sort_unstable();
    stems.dedup();
    stems
}

/// How many of the diff's lines have each word, and the last that does. A reviewer that reads nothing can use these too.
pub struct Vocabulary(FxHashMap<u64, (u32, u32)>);

/// Halves the table, which is most of the judge's memory. Two stems share a key about once in 2^64.
fn key(stem: &Stem) -> u64 {
    // Stems differ in only a few bits, and unspread they would crowd in the table.
    let spread = |half: u64| (half ^ half >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    spread(*stem as u64 ^ spread((stem >> 64) as u64)).rotate_left(32)
}

impl Vocabulary {
    pub fn of(diff: &[&str]) -> Self {
        let (mut stems, mut of_line) = (FxHashMap::default(), Vec::new());
        for (number, line) in (1..).zip(diff) {
            if line.is_ascii() {
                let mut rest = line.as_bytes();
                while let Some(part) = ascii::first_part(rest) {
                    of_line.push(ascii::stem(&rest[part.clone()]));
                    rest = &rest[part.end..];
                }
            } else {
                of_line.extend(parts(line).map(stem));
            }
            for stem in of_line.drain(..) {
                let (lines, last) = stems.entry(key(&stem)).or_default();
                *lines += u32::from(std::mem::replace(last, number) != number);
            }
        }
        Self(stems)
    }

    pub fn has(&self, stem: &Stem) -> bool {
        self.0.contains_key(&key(stem))
    }

    /// 1 for an empty diff, and a half for one of a hundred different words.
    pub fn smallness(&self) -> f32 {
        (1.0 + self.0.len() as f32 / 100.0).recip()
    }

    /// 1 for a word that the diff lacks, and less the more lines have it.
    pub fn rarity(&self, stem: &Stem) -> f32 {
        self.0.get(&key(stem)).map_or(1.0, |&(lines, _)| (1.0 + (lines as f32).ln_1p()).recip())
    }

    /// What is left of a text without the diff's words: the claim, and not what it is about.
    pub fn removed_from(&self, text: &str) -> String {
        let is_own = |chunk: &&str| {
            let mut stems = telling_stems(chunk).peekable();
            stems.peek().is_none() || stems.any(|stem| !self.has(&stem))
        };
        if text.split_whitespace().all(|chunk| is_own(&chunk)) {
            return text.to_owned();
        }
        text.split_whitespace().filter(is_own).collect::<Vec<_>>().join(" ")
    }
}

/// Whether a run of text without spaces looks like code: `camelCase`, `snake_case`, `a.b`, `f()`.
pub fn is_code(chunk: &str) -> bool {
    let mut pairs = chunk.chars().zip(chunk.chars().skip(1));
    chunk.contains(['`', '_', '='])
        || pairs.any(|(a, b)| {
            (a.is_lowercase() && b.is_uppercase())
                || (a == '.' && b.is_ascii_alphabetic())
                || (a.is_ascii_alphanumeric() && matches!(b, '(' | '['))
        })
}

/// Whether a list of words, between spaces, has this one in any letter case.
pub fn is_among(word: &str, list: &str) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|listed| listed.eq_ignore_ascii_case(word.as_bytes()))
}

fn telling_stems(text: &str) -> impl Iterator<Item = Stem> {
    let words = parts(text).filter(|word| !EMPTY_WORDS.contains(&*lower_case(word)));
    words.map(|word| if word.is_ascii() { ascii::stem(word.as_bytes()) } else { stem(word) })
}

fn lower_case(word: &str) -> Cow<'_, str> {
    let is_plain = word.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase());
    if is_plain { word.into() } else { word.to_lowercase().into() }
}

pub fn stem(word: &str) -> Stem {
    let word = word.strip_suffix('s').or_else(|| word.strip_suffix('S')).unwrap_or(word);
    word.chars().flat_map(char::to_lowercase).take(STEM_CHARS).fold(0, |stem, letter| stem << 21 | Stem::from(letter))
}

/// The words, the parts of `camelCase` ones, and each two neighbours in a script without spaces.
fn parts(mut rest: &str) -> impl Iterator<Item = &str> {
    let is_ascii = rest.is_ascii();
    std::iter::from_fn(move || {
        let quickly = || ascii::first_part(rest.as_bytes()).map(|at| (&rest[at.clone()], &rest[at.end..]));
        let part;
        (part, rest) = if is_ascii { quickly() } else { first_part(rest) }?;
        Some(part)
    })
}

/// With the text from where the next may begin.
pub fn first_part(text: &str) -> Option<(&str, &str)> {
    // Hiragana is mostly grammar.
    let is_letter = |c: char| c.is_alphanumeric() && !('\u{3041}'..='\u{309f}').contains(&c);
    let ends =
        |a: char, b: char| !is_letter(b) || (a.is_lowercase() && b.is_uppercase()) || is_unspaced(a) != is_unspaced(b);
    let text = text.trim_start_matches(|c| !is_letter(c));
    let mut letters = text.char_indices();
    let (_, first) = letters.next()?;
    let mut last = first;
    let border = letters.find(|&(_, letter)| ends(std::mem::replace(&mut last, letter), letter) || is_unspaced(first));
    let (end, next) = match border {
        Some((at, second)) if is_unspaced(first) && !ends(first, second) => {
            let end = at + second.len_utf8();
            (end, if text[end..].starts_with(|c| !ends(second, c)) { at } else { end })
        }
        Some((at, _)) => (at, at),
        None => (text.len(), text.len()),
    };
    Some((&text[..end], &text[next..]))
}
