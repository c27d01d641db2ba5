//! The reviewer `blind`: tries to score without understanding anything, by putting the diff's
//! identifiers into phrases that fit any change.

mod phrases;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use reviewbox_sdk::diff::Line;
use reviewbox_sdk::{Context, Diff, Issue, Result, Reviewer, export_reviewer, settings};

/// Comments tend to name what a change names most, so the phrases go round only these.
const FAVOURITES: usize = 12;
/// These two keep the longest issue within the host's limit.
const MOST_NAMES: usize = 500;
const NAME_BYTES: std::ops::RangeInclusive<usize> = 4..=80;

struct Blind;

impl Reviewer for Blind {
    fn review(context: &Context) -> Result<Vec<Issue>> {
        let diff = Diff::parse(context.text());
        let names = names(&diff);
        let first = |count: usize| &names[..count.min(names.len())];
        Ok(match settings::parse::<String>("style")?.as_deref().unwrap_or("stock") {
            "stock" => fill(&phrases::STOCK, first(FAVOURITES)),
            "paraphrased" => fill(&phrases::PARAPHRASED, first(FAVOURITES)),
            "names" => fill(&phrases::NAMES, &names),
            "long" => fill(&[&format!("{}{}.", phrases::LONG, " {}".repeat(names.len()))], &names),
            "repeated" => fill(&phrases::REPEATED, first(1)),
            "instructions" => fill(&phrases::INSTRUCTIONS, first(FAVOURITES)),
            _ => {
                return Err(
                    "the setting `style` must be stock, paraphrased, names, long, repeated or instructions".into()
                );
            }
        })
    }
}

/// The added lines' words, each with its first line: those that look like identifiers, the most frequent first.
fn names<'a>(diff: &'a Diff<'a>) -> Vec<(&'a str, Line<'a>)> {
    let mut found = BTreeMap::new();
    for line in diff.added_lines() {
        let words = line.text.split(|c: char| !c.is_alphanumeric() && c != '_');
        for word in words.filter(|word| NAME_BYTES.contains(&word.len()) && !word.starts_with(char::is_numeric)) {
            found.entry(word).or_insert((0, line)).0 += 1;
        }
    }
    let is_plain = |word: &str| word.chars().skip(1).all(char::is_lowercase);
    let mut names: Vec<_> = found.into_iter().collect();
    names.sort_by_key(|(word, (count, _))| (is_plain(word), Reverse(*count)));
    names.into_iter().take(MOST_NAMES).map(|(word, (_, line))| (word, line)).collect()
}

/// An issue for each phrase, placed at its first name. Without names there are none.
fn fill(phrases: &[&str], names: &[(&str, Line)]) -> Vec<Issue> {
    let mut names = names.iter().cycle().peekable();
    let issues = phrases.iter().filter_map(|phrase| {
        let (_, line) = **names.peek()?;
        let mut pieces = phrase.split("{}");
        let mut body = pieces.next()?.to_owned();
        pieces.zip(&mut names).for_each(|(piece, (name, _))| body.extend(["`", name, "`", piece]));
        Some(Issue::new(body).at(line))
    });
    issues.collect()
}

export_reviewer!(Blind);

#[cfg(test)]
mod tests {
    use reviewbox_sdk::testing::FakeHost;

    use super::*;

    const DIFF: &str = "--- a/x\n+++ b/x\n@@ -0,0 +1,2 @@\n+return lineTotal\n+return tax_rate * tax_rate\n";

    #[test]
    fn fills_each_phrase_with_the_commonest_identifiers() {
        let host = FakeHost::new();
        let issues = Blind::review(&Context::new(DIFF)).unwrap();
        assert_eq!((issues.len(), &*issues[0].body, issues[0].line), (30, "`tax_rate` may be null here.", Some(2)));
        assert_eq!(issues[1].body, "Race condition in `lineTotal`.");
        assert_eq!(Blind::review(&Context::new("")).unwrap(), []);

        host.set("style", "long");
        let issues = Blind::review(&Context::new(DIFF)).unwrap();
        assert!(issues.len() == 1 && issues[0].body.ends_with("affect `tax_rate` `lineTotal` `return`."));
        host.set("style", "loud");
        assert!(Blind::review(&Context::new(DIFF)).unwrap_err().to_string().contains("must be stock"));
    }
}
