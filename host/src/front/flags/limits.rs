//! A flag for each limit.

use clap::{Arg, ArgMatches, Command, Error};

use crate::sandbox::limits::{ALL, Given, Limits, command_default};

#[derive(Clone, Debug, Default)]
pub struct LimitArgs(pub Given);

impl clap::Args for LimitArgs {
    fn augment_args(command: Command) -> Command {
        let defaults = Limits::default().to_map();
        command.next_help_heading("Limits").args(ALL.iter().map(|&(name, meaning, unit)| {
            let flag = Arg::new(name).long(&*name.replace('_', "-").leak()).value_name(unit.value_name());
            let for_commands = command_default(name).map(|value| format!("; for a command, {}", unit.show(value)));
            let help = format!(
                "{} [default: {}{}]",
                meaning.trim(),
                unit.show(defaults[name]),
                for_commands.unwrap_or_default()
            );
            flag.help(help).value_parser(move |text: &str| unit.parse(text))
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for LimitArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, Error> {
        let given = ALL.iter().filter_map(|&(name, ..)| Some((name.to_owned(), *matches.get_one(name)?)));
        Ok(Self(given.collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), Error> {
        Self::from_arg_matches(matches).map(|given| *self = given)
    }
}
