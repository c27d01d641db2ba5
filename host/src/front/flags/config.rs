//! `--config FILE`: a TOML file of flags. It is turned into arguments, so it can't drift from them.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command};
use toml::{Table, Value};

use crate::storage::input;
use crate::values::words::hinted;

/// Adds the file's options to the arguments. A flag on the command line replaces the file's, but
/// for `--set` and `--price`, where it replaces only the same setting or model's.
pub fn expand(mut cli: Command, command: &str, mut arguments: Vec<OsString>) -> Result<Vec<OsString>> {
    let matches = cli.try_get_matches_from_mut(&arguments).unwrap_or_else(|error| error.exit());
    let Some((run, given)) = cli.find_subcommand(command).zip(matches.subcommand_matches(command)) else {
        return Ok(arguments);
    };
    let Some(path) = given.get_one::<PathBuf>("config") else { return Ok(arguments) };
    let text = input::read_text(path)?;
    let from_file = flags(&text, run, given).with_context(|| format!("cannot use {}", path.display()))?;
    let after_command = arguments.iter().position(|argument| argument == command).map_or(0, |at| at + 1);
    arguments.splice(after_command..after_command, from_file.into_iter().map(Into::into));
    if let Err(error) = cli.try_get_matches_from_mut(&arguments) {
        let message = error.to_string();
        bail!(
            "cannot use {}: {}",
            path.display(),
            message.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ")
        );
    }
    Ok(arguments)
}

fn flags(text: &str, run: &Command, given: &ArgMatches) -> Result<Vec<String>> {
    let mut flags = Vec::new();
    for (key, value) in text.parse::<Table>()? {
        let name = key.replace('_', "-");
        let Some(flag) = run.get_arguments().find(|flag| name != "config" && is_called(flag, &name)) else {
            return Err(hinted(
                anyhow!("there is no option `{key}`"),
                format!("the keys are the flags of `{} --help`", run.get_bin_name().unwrap_or(run.get_name())),
            ));
        };
        if !["set", "price"].contains(&name.as_str())
            && given.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine)
        {
            continue;
        }
        match value {
            Value::Boolean(on) if !flag.get_action().takes_values() => flags.extend(on.then(|| format!("--{name}"))),
            value => flags.extend(values(&value).iter().map(|value| format!("--{name}={value}"))),
        }
    }
    Ok(flags)
}

fn is_called(flag: &Arg, name: &str) -> bool {
    flag.get_long() == Some(name) || flag.get_all_aliases().is_some_and(|aliases| aliases.contains(&name))
}

/// A table gives `key=value`, and `plugin.key=value` when it is nested.
fn values(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(values).collect(),
        Value::Table(table) => {
            let pairs = table.iter().flat_map(|(key, value)| {
                let joint = if value.is_table() { '.' } else { '=' };
                values(value).into_iter().map(move |rest| format!("{key}{joint}{rest}"))
            });
            pairs.collect()
        }
        other => vec![other.to_string()],
    }
}
