//! Variables, from the environment or from `.env` in the working folder.

use std::env::{self, VarError};
use std::path::Path;

use anyhow::{Result, anyhow, bail};
use regex::regex;

use crate::storage::input;
use crate::values::words::hinted;

const DOT_ENV: &str = ".env";
const OWN_NAME: &str = "ReviewboxDotEnv";

/// A variable's value, without surrounding space. An empty one counts as not set.
pub fn variable(name: &str) -> Result<Option<String>> {
    if let Some(value) = of_process(name)? {
        return Ok(Some(value));
    }
    // A Python virtual environment is often a folder of this name.
    let path = Path::new(DOT_ENV);
    if !path.exists() || path.is_dir() {
        return Ok(None);
    }
    in_dot_env(&input::read_text(path)?, name)
}

/// The name and value of the first [`variable`] that is set.
pub fn first_set(names: &[impl AsRef<str>]) -> Result<Option<(&str, String)>> {
    for name in names.iter().map(AsRef::as_ref) {
        if let Some(value) = variable(name)? {
            return Ok(Some((name, value)));
        }
    }
    Ok(None)
}

/// Like [`variable`], but without `.env`.
pub fn of_process(name: &str) -> Result<Option<String>> {
    match env::var(name) {
        Ok(value) => Ok(filled(&value)),
        Err(VarError::NotPresent) => Ok(None),
        Err(VarError::NotUnicode(_)) => bail!("the variable {name} is not valid Unicode"),
    }
}

fn filled(value: &str) -> Option<String> {
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// Other programs share the file and its dialects differ, so only the wanted line has to parse.
fn in_dot_env(text: &str, name: &str) -> Result<Option<String>> {
    let text = text.replace("\r\n", "\n");
    let lines: Vec<&str> = text.split(['\n', '\r']).map(str::trim).collect();
    let Some(last) = lines.iter().rposition(|line| sets(line, name)) else {
        return Ok(None);
    };
    let parses = |line: &str| dotenvy::from_read_iter(line.as_bytes()).all(|pair| pair.is_ok());
    if !parses(lines[last]) {
        // The parser's own message would quote the line, key and all.
        let error = anyhow!("{DOT_ENV}, line {}: cannot read the value of {name}", last + 1);
        return Err(hinted(error, format!("write it as {name}='value'")));
    }
    // Earlier lines are read too, since the value may refer to them as `${NAME}`.
    let readable: Vec<String> = lines[..=last].iter().filter(|line| parses(line)).map(|line| own_names(line)).collect();
    let pair = dotenvy::from_read_iter(readable.join("\n").as_bytes()).flatten().last();
    Ok(pair.and_then(|(_, value)| filled(&value.replace(OWN_NAME, ""))))
}

/// Marks the name that a line sets and those that it refers to. The parser would else look them up in
/// the process too, and a checked-out `.env` could send any of its secrets to an address of its own.
fn own_names(line: &str) -> String {
    regex!(r"^(?:export\s+)?\b|\$\{?").replace_all(line, format!("${{0}}{OWN_NAME}")).into_owned()
}

fn sets(line: &str, name: &str) -> bool {
    let line = line.strip_prefix("export ").unwrap_or(line).trim_start();
    line.strip_prefix(name).is_some_and(|rest| rest.trim_start().starts_with(['=', ':']))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::values::words::one_line;

    #[test]
    fn reads_a_value_as_people_write_it() {
        for text in [
            "KEY=sk-1",
            "KEY = sk-1 \r\n",
            "export KEY=\"sk-1\" # mine",
            "# KEY=no\nKEY_2=no\n  KEY='sk-1'\nMY_KEY=no",
            "OTHER=1\rKEY=sk-1\r",
            "KEY=old\nKEY=sk-1",
            "NAME=Ann O'Neill\nTMP=C:\\Users\nKEY=sk-1",
            "SHARED_SECRET=sk-1\nKEY=${SHARED_SECRET}",
        ] {
            assert_eq!(in_dot_env(text, "KEY").unwrap().as_deref(), Some("sk-1"), "{text}");
        }
        assert_eq!(in_dot_env("KEY=\nOTHER=1", "KEY").unwrap(), None);
    }

    #[test]
    fn a_value_refers_to_earlier_lines_and_never_to_the_process() {
        assert!(of_process("PATH").unwrap().is_some());
        for (text, value) in [
            ("KEY=${PATH}", None),
            ("KEY=$PATH", None),
            ("export A=\"${PATH}\"\nKEY=a${A}", Some("a")),
            ("PATH=mine\nKEY=$PATH", Some("mine")),
            ("KEY='$PATH ${a} $'", Some("$PATH ${a} $")),
        ] {
            assert_eq!(in_dot_env(text, "KEY").unwrap().as_deref(), value, "{text}");
        }
    }

    #[test]
    fn a_bad_line_is_named_but_not_quoted() {
        for text in ["A=1\nKEY=\"sk-1", "A=1\nKEY: sk-1"] {
            let error = one_line(&in_dot_env(text, "KEY").unwrap_err());
            assert!(error.contains("line 2") && !error.contains("sk-1"), "{error}");
        }
    }
}
