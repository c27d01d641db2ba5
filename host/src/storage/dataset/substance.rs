//! Whether a comment raises a concern. Word lists stand in for a reader, so it knows only English.

use std::sync::LazyLock;

use regex::{Regex, regex};
use serde::Serialize;

const EXPLANATION_WORDS: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Weakness {
    TooShort,
    Praise,
    StyleOnly,
    BareQuestion,
    NoConcern,
}

/// Matches any of some whole words, in any letter case.
macro_rules! words {
    ($name:ident, $words:literal) => {
        static $name: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(concat!(r"(?ix-u)\b(?:", $words, r")\b")).expect("the pattern is valid"));
    };
}

words!(
    DEFECT,
    r"bug\w* | crash\w* | panic\w* | fail\w* | break\w* | broke\w* | error\w* | exception\w* | throw\w* | rais(e|es|ed|ing)
    | wrong\w* | incorrect\w* | invalid\w* | unsafe | undefined | null\w* | nil | nan | leak\w* | rac(e|es|y) | deadlock\w*
    | overflow\w* | underflow\w* | corrupt\w* | regress\w* | vulnerab\w* | inject\w* | secur\w* | insecure | unhandled
    | off[-\s]by[-\s]one | out[-\s]of[-\s](bounds|range) | hangs? | forever | infinite | quadratic | slow\w* | stale | los(e|es|t|s)
    | silently | swallow\w* | overwrit\w* | bypass\w* | concurren\w* | thread[-\s]?safe\w* | edge[-\s]cases? | flaky | incompatib\w*"
);
words!(
    REQUEST,
    r"should\w* | must | needs? | ought | please | consider\w* | suggest\w* | recommend\w* | prefer\w* | avoid\w* | ensure
    | make\ssure | let(?u:['’])?s | (can|could|might)\s(we|be|also|just) | (can|could)\syou\s(add|use|move|remove|make|check|handle)
    | have\sto | want\sto | better | worth | what\s(if|happens|about) | how\sabout | why\snot"
);
words!(
    DOUBT,
    r"not | no | never | cannot | \w+n(?u:['’])t | without | only | always | twice | still | but | however | instead | rather
    | miss\w* | lack\w* | unused | unnecessar\w* | redundant | duplicat\w* | unreachable | dead | deprecated | hard[-\s]?cod\w*
    | empty | ignor\w* | skip\w* | drop\w* | block\w* | assum\w* | unexpected\w* | inconsisten\w* | mismatch\w* | mislead\w*
    | confus\w* | risk\w* | problem\w* | issues? | expensive | violat\w* | expos\w* | caus\w* | prevent\w* | requir\w*
    | would | could | might | may | maybe | perhaps | probably | use | add | remove | move | check | handle | returns?"
);
words!(
    STYLE,
    r"nit\w* | typos? | spell\w* | grammar | wording | whitespace | indent\w* | formatting | reformat\w* | (code|coding)\sstyle
    | stylistic | style\sguide | (blank|empty|new)\s?lines? | trailing\s(comma|space)\w* | semicolons? | line\slength
    | renam\w* | naming | (snake|camel|pascal)[-_\s]?case | capitali[sz]\w* | alphabetical\w* | import\sorder | cosmetic"
);
words!(
    PRAISE,
    r"thanks | thank\syou | lgtm | looks?\s(good|great|fine) | well\sdone | kudos | awesome | excellent | brilliant | appreciat\w*
    | (i|we)\s(really\s)?(like|love) | (nice|good|great|neat)\s(work|job|catch|find|idea|fix|change|one|cleanup|refactor\w*|solution|improvement)
    | (really|very|so)\s(nice|clean|neat) | ^\s*(nice|great|neat|love|perfect) | much\s(cleaner|nicer|better|clearer)\s(now|than\sbefore)"
);

/// None for a comment that raises a concern.
pub fn weakness(body: &str, min_words: usize) -> Option<Weakness> {
    let prose = prose(body);
    let words = |text: &str| text.split_whitespace().filter(|word| word.contains(char::is_alphanumeric)).count();
    if words(&prose) < min_words {
        return Some(Weakness::TooShort);
    }
    let (praise, rest): (Vec<&str>, Vec<&str>) =
        clauses(&prose).partition(|clause| PRAISE.is_match(clause) && !REQUEST.is_match(clause));
    let says = |words: &Regex| rest.iter().any(|clause| words.is_match(clause));
    let statements = || rest.iter().filter(|clause| !clause.trim_end().ends_with('?'));
    // A concern often has none of the listed words, but then it cites code or takes some explaining.
    let explains = statements().any(|clause| DOUBT.is_match(clause) || clause.contains('`'))
        || statements().map(|clause| words(clause)).sum::<usize>() >= EXPLANATION_WORDS;
    if says(&DEFECT) {
        None
    } else if says(&STYLE) {
        Some(Weakness::StyleOnly)
    } else if says(&REQUEST) || body.contains("```suggestion") || explains {
        None
    } else if !praise.is_empty() {
        Some(Weakness::Praise)
    } else if statements().count() < rest.len() {
        Some(Weakness::BareQuestion)
    } else {
        Some(Weakness::NoConcern)
    }
}

/// The writer's own words, without quotations and blocks of code.
fn prose(body: &str) -> String {
    let outside_fences = body.split("```").step_by(2);
    outside_fences
        .flat_map(str::lines)
        .filter(|line| !line.trim_start().starts_with('>'))
        .collect::<Vec<_>>()
        .join("\n")
}

/// Sentences, split again before a "but", which often turns praise into a concern.
fn clauses(prose: &str) -> impl Iterator<Item = &str> {
    let borders = regex!(r"(?i-u)[.!?]\s|\n|\s(but|however|though)\b").find_iter(prose);
    let ends = borders.map(|border| border.start() + 1).chain([prose.len()]);
    let clauses = ends.scan(0, |start, end| Some(&prose[std::mem::replace(start, end)..end]));
    clauses.filter(|clause| clause.contains(char::is_alphanumeric))
}

#[cfg(test)]
mod tests {
    use super::Weakness::*;
    use super::*;

    #[test]
    fn only_concerns_are_ground_truth() {
        for (body, expected) in [
            ("This leaks the file handle when the parser gives up half way.", None),
            ("Nice cleanup, but the lock is released before the write is done now.", None),
            ("Great work on this. The total is never reset between the two batches.", None),
            ("What happens if the list has a single element and the loop starts at 1?", None),
            ("nit: this can overflow when the count is above two billion or so", None),
            ("`now()` is in milliseconds here and the lifetime is in seconds.", None),
            ("This will crash.", Some(TooShort)),
            ("> it fails when the list is empty and nobody has checked\n\nOh.", Some(TooShort)),
            ("```suggestion\nif a is None or b is None or c is None or d is None:\n```", Some(TooShort)),
            ("Great catch, thanks for fixing this bug so quickly and adding a test!", Some(Praise)),
            ("nit: please rename this variable so that it matches the ones above it", Some(StyleOnly)),
            ("Why did you decide to use this library here instead of the other one?", Some(BareQuestion)),
            ("I will take another look at this tomorrow after the team meeting.", Some(NoConcern)),
        ] {
            assert_eq!(weakness(body, 10), expected, "{body}");
        }
    }
}
