//! What a rule is, and how it is matched.

use std::cell::OnceCell;

use regex_lite::Regex;
use reviewbox_sdk::Severity;

pub struct Rule {
    pub severity: Severity,
    /// File extensions, between spaces.
    pub languages: &'static str,
    /// The line must hold one of these, between bars. It spares most lines the slow pattern.
    pub words: &'static str,
    pub pattern: &'static str,
    /// `$1` stands for the pattern's first group.
    pub message: &'static str,
    /// Code that the rule finds and code that it must leave, which the tests try.
    #[cfg_attr(not(test), expect(dead_code))]
    pub examples: (&'static str, &'static str),
    /// A pattern that excuses the line.
    pub unless: Option<&'static str>,
    /// A pattern for the line after.
    pub then: Option<&'static str>,
    pub side: Side,
    pub place: Place,
}

#[derive(Clone, Copy)]
pub enum Side {
    Added,
    Removed,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// Code outside tests.
    Product,
    Tests,
    /// Any line, comments too.
    Anywhere,
}

impl Rule {
    pub fn applies_to(&self, extension: &str, is_test: bool) -> bool {
        let in_place = self.place == Place::Anywhere || is_test == (self.place == Place::Tests);
        in_place && self.languages.split(' ').any(|language| language == extension)
    }
}

/// A rule whose patterns are compiled when a line first needs them.
pub struct Matcher {
    pub rule: &'static Rule,
    words: Vec<&'static str>,
    patterns: OnceCell<(Regex, Option<Regex>, Option<Regex>)>,
}

impl Matcher {
    pub fn new(rule: &'static Rule) -> Self {
        Self { rule, words: rule.words.split('|').collect(), patterns: OnceCell::new() }
    }

    /// What the rule says of a line, if anything.
    pub fn message<'a>(&self, line: &str, mut following: impl Iterator<Item = &'a str>) -> Option<String> {
        if !self.words.iter().any(|word| line.contains(word))
            || (self.rule.place != Place::Anywhere && is_comment(line))
        {
            return None;
        }
        let (pattern, unless, then) = self.patterns.get_or_init(|| {
            let compile = |pattern| Regex::new(pattern).expect("the tests compile every pattern");
            (compile(self.rule.pattern), self.rule.unless.map(compile), self.rule.then.map(compile))
        });
        let groups = pattern.captures(line)?;
        let excused = unless.as_ref().is_some_and(|unless| unless.is_match(line));
        let followed = then.as_ref().is_none_or(|then| following.next().is_some_and(|next| then.is_match(next)));
        // On a minified line a group can be of any length.
        let name: String = groups.get(1).map_or("", |group| group.as_str()).chars().take(200).collect();
        (followed && !excused).then(|| self.rule.message.replace("$1", &name))
    }
}

fn is_comment(line: &str) -> bool {
    let line = line.trim_start();
    ["//", "/*", "* ", "-- "].iter().any(|start| line.starts_with(start))
        || (line.starts_with('#') && !line.starts_with("#["))
}
