//! Loops over the bytes of an ASCII line, which nearly all of a diff's are. A sandbox meters every call, so these make
//! none. Each gives what the general way does.

use std::ops::Range;

use crate::words::{STEM_CHARS, Stem};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Kind {
    Gap,
    Underscore,
    Digit,
    Lower,
    Upper,
}

static KINDS: [Kind; 256] = {
    let (mut kinds, mut byte) = ([Kind::Gap; 256], 0);
    while byte < 128 {
        kinds[byte as usize] = match byte {
            b'_' => Kind::Underscore,
            b'0'..=b'9' => Kind::Digit,
            b'a'..=b'z' => Kind::Lower,
            b'A'..=b'Z' => Kind::Upper,
            _ => Kind::Gap,
        };
        byte += 1;
    }
    kinds
};

/// Puts a letter in lower case, and leaves a digit as it is.
const LOWER: u8 = 0x20;

/// As [`crate::words::first_part`].
#[inline(always)]
pub fn first_part(text: &[u8]) -> Option<Range<usize>> {
    let kind = |byte: &u8| KINDS[usize::from(*byte)];
    let start = text.iter().position(|byte| kind(byte) >= Kind::Digit)?;
    let mut last = kind(&text[start]);
    let ends = |next: Kind| {
        let last = std::mem::replace(&mut last, next);
        next != last && (next < Kind::Digit || (last, next) == (Kind::Lower, Kind::Upper))
    };
    Some(start..text[start..].iter().map(kind).position(ends).map_or(text.len(), |length| start + length))
}

/// As [`crate::words::stem`], of a part.
#[inline(always)]
pub fn stem(part: &[u8]) -> Stem {
    let singular = if let [singular @ .., b's' | b'S'] = part { singular } else { part };
    singular.iter().take(STEM_CHARS).fold(0, |stem, letter| stem << 21 | Stem::from(letter | LOWER))
}

/// Knows most words that are not among its own, by a hash that ignores letter case.
pub struct Sieve(Box<[bool; SLOTS]>);

const SLOTS: usize = 1 << 13;

fn hashed(hash: usize, byte: u8) -> usize {
    hash.wrapping_mul(31).wrapping_add(usize::from(byte | LOWER))
}

impl Sieve {
    pub fn of<'a>(words: impl Iterator<Item = &'a String>) -> Self {
        let mut slots = Box::new([false; SLOTS]);
        words.for_each(|word| slots[word.bytes().fold(0, hashed) % SLOTS] = true);
        Self(slots)
    }

    /// False only if the line has no `length` of the words in a row, and is not wholly of them either.
    pub fn may_have_run(&self, line: &str, length: usize) -> bool {
        let (line, mut at, mut words, mut run) = (line.as_bytes(), 0, 0, 0);
        while at < line.len() && run < length {
            let (start, mut hash) = (at, 0);
            while let Some(&byte) = line.get(at).filter(|&&byte| KINDS[usize::from(byte)] != Kind::Gap) {
                (hash, at) = (hashed(hash, byte), at + 1);
            }
            if at > start {
                (words, run) = (words + 1, if self.0[hash % SLOTS] { run + 1 } else { 0 });
            }
            at += 1;
        }
        run == length || (run == words && words > 1)
    }
}
