//! Text that is not in the Latin alphabet, which the embedding model can't read.

/// Chinese, Japanese, Korean and Thai, in which spaces don't mark off every word.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}')
}

/// How much a text's letters say, counted in letters of an alphabet.
pub fn letters(text: &str) -> usize {
    text.chars().filter(|c| c.is_alphabetic()).map(|c| if is_unspaced(c) { 3 } else { 1 }).sum()
}

/// Whether a third or more of a text is in another script.
pub fn is_foreign(text: &str) -> bool {
    let is_latin = |c: char| c < '\u{250}' || ('\u{1e00}'..='\u{1eff}').contains(&c);
    !text.is_ascii() && text.split(is_latin).map(letters).sum::<usize>() * 3 >= letters(text).max(1)
}

/// With spaces around the code in an unspaced script, and Latin punctuation for its own.
pub fn spaced(text: &str) -> String {
    if text.is_ascii() {
        return text.to_owned();
    }
    let (mut spaced, mut last) = (String::new(), ' ');
    for c in text.chars() {
        match c {
            '。' | '！' | '？' => spaced += ". ",
            '，' | '、' | '；' | '：' => spaced += ", ",
            _ => {
                let opens = is_unspaced(last) && (c.is_ascii_alphanumeric() || matches!(c, '`' | '_'));
                if opens || (last.is_ascii_graphic() && is_unspaced(c)) {
                    spaced.push(' ');
                }
                spaced.push(c);
            }
        }
        last = c;
    }
    spaced
}
