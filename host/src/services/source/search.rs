//! Searches a tree's text files line by line.

use std::time::{Duration, Instant};

use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

use super::tree::Tree;
use super::{MAX_FILE_BYTES, ReadError, as_text, clip};

const MAX_PATTERN_BYTES: usize = 4096;
const MAX_COMPILED_BYTES: usize = 2 << 20;
const MAX_HITS: u32 = 10_000;
/// Only minified and generated files have longer lines.
const SEARCHED_LINE_BYTES: usize = 4096;
const HIT_BYTES: usize = 500;
const MAX_SEARCHED_BYTES: u64 = 1 << 30;
/// For patterns that are slow on every line. Only matching counts, so a slow disk fails nobody.
const TIME_LIMIT: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SearchHit {
    pub path: String,
    pub line: u32,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SearchResult {
    pub hits: Vec<SearchHit>,
    pub truncated: bool,
}

pub fn search(tree: &Tree, pattern: &str, prefix: &str, max_hits: u32) -> Result<SearchResult, ReadError> {
    let pattern = compile(pattern)?;
    let files = tree.under(prefix).iter().filter(|file| file.size <= MAX_FILE_BYTES);
    if files.clone().map(|file| file.size).sum::<u64>() > MAX_SEARCHED_BYTES {
        return Err(ReadError::TooLarge);
    }
    let (mut reader, mut hits, mut spent) = (tree.reader()?, Vec::new(), Duration::ZERO);
    for file in files {
        let text = as_text(reader(file)?).unwrap_or_default();
        let started = Instant::now();
        for (line, text) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
            if line % 8 == 1 && spent + started.elapsed() > TIME_LIMIT {
                return Err(ReadError::Other("the search took too long; narrow the pattern or the prefix".into()));
            }
            if pattern.is_match(clip(text, SEARCHED_LINE_BYTES)) {
                if hits.len() == max_hits.min(MAX_HITS) as usize {
                    return Ok(SearchResult { hits, truncated: true });
                }
                hits.push(SearchHit { path: file.path.clone(), line, text: clip(text, HIT_BYTES).into() });
            }
        }
        spent += started.elapsed();
    }
    Ok(SearchResult { hits, truncated: false })
}

fn compile(pattern: &str) -> Result<Regex, ReadError> {
    if pattern.len() > MAX_PATTERN_BYTES {
        return Err(ReadError::Other(format!("the pattern is longer than {MAX_PATTERN_BYTES} bytes")));
    }
    RegexBuilder::new(pattern)
        .size_limit(MAX_COMPILED_BYTES)
        .build()
        .map_err(|error| ReadError::Other(format!("the pattern is not a usable regular expression: {error}")))
}
