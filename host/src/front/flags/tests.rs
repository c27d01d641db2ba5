//! Writes docs/reference/flags.md from the definitions of both commands, and fails when the page is stale.

use std::path::Path;

use clap::{Arg, Command, CommandFactory};
use snapbox::{Assert, Data};

use crate::front::{board, cli};

const OPENING: &str = "\
# Commands and flags

Look up any command of `reviewbox` or `reviewbox-board` here. `--help` after a command prints the same facts. A group of
flags that several commands share is listed under the first, and the others link to it. The flags for logging work with every
command. `...` after a value means that the flag takes several.

This page is generated from the code: `SNAPSHOTS=overwrite cargo test --lib flags_page` writes it again.
";

#[derive(Default)]
struct Page {
    contents: String,
    sections: String,
    /// Each titled table so far, with its heading.
    groups: Vec<(String, String)>,
}

impl Page {
    fn add(&mut self, command: &Command, name: &str) {
        let about = prose(&command.get_about().map(ToString::to_string).unwrap_or_default());
        let is_program = !name.contains(' ');
        if is_program || !command.is_subcommand_required_set() {
            self.contents += &format!("| [`{name}`](#{}) | {about} |\n", anchor(name));
            self.sections += &format!("\n## {name}\n\n{}.\n", about.trim_end_matches('.'));
            self.add_flags(command, name, is_program);
            self.sections.extend(command.get_after_help().map(|text| format!("\n{}\n", prose(&text.to_string()))));
        }
        for child in command.get_subcommands().filter(|child| !child.is_hide_set() && child.get_name() != "help") {
            self.add(child, &format!("{name} {}", child.get_name()));
        }
    }

    fn add_flags(&mut self, command: &Command, name: &str, is_program: bool) {
        let usage = command.clone().render_usage().to_string();
        self.sections += &format!("\n```text\n{}\n```\n", usage.trim_start_matches("Usage: "));
        let is_logging = |flag: &Arg| flag.get_help_heading() == Some("Logging");
        let is_listed = |flag: &&Arg| !flag.is_hide_set() && flag.get_id() != "help";
        let mut tables: Vec<(Option<&str>, String)> = vec![(None, String::new())];
        for flag in command.get_arguments().filter(is_listed).filter(|flag| is_program || !is_logging(flag)) {
            match tables.iter_mut().find(|(title, _)| *title == flag.get_help_heading()) {
                Some((_, rows)) => *rows += &row(flag),
                None => tables.push((flag.get_help_heading(), row(flag))),
            }
        }
        let (mut shared, mut own) = (Vec::new(), String::new());
        for (title, rows) in tables.into_iter().filter(|(_, rows)| !rows.is_empty()) {
            let table = format!("\n| Argument | Meaning |\n|---|---|\n{rows}");
            let Some(title) = title else {
                self.sections += &table;
                continue;
            };
            if let Some((_, heading)) = self.groups.iter().find(|(known, _)| *known == rows) {
                shared.push(format!("[{title}](#{})", anchor(heading)));
            } else {
                let heading = format!("{title} ({name})");
                own += &format!("\n### {heading}\n{table}");
                self.groups.push((rows, heading));
            }
        }
        if !shared.is_empty() {
            self.sections += &format!("\nShared flags: {}.\n", shared.join(", "));
        }
        self.sections += &own;
    }
}

fn row(flag: &Arg) -> String {
    let list = |label: &str, values: Vec<String>| {
        (!values.is_empty()).then(|| format!(" [{label}: `{}`]", values.join("`, `")))
    };
    let help = flag.get_long_help().or(flag.get_help());
    let mut meaning = prose(&help.map(ToString::to_string).unwrap_or_default());
    assert!(!meaning.is_empty(), "`{flag}` has no help");
    if flag.get_action().takes_values() {
        let choices = flag.get_possible_values().into_iter().filter(|value| !value.is_hide_set());
        meaning.extend(list("one of", choices.map(|value| value.get_name().to_owned()).collect()));
        let defaults = flag.get_default_values().iter().filter(|value| !value.is_empty());
        meaning.extend(list("default", defaults.map(|value| value.display().to_string()).collect()));
    }
    meaning.extend(list("variable", flag.get_env().iter().map(|name| name.display().to_string()).collect()));
    let short = flag.get_short().map(|letter| format!("-{letter}, ")).unwrap_or_default();
    format!("| `{short}{}` | {} |\n", flag.to_string().replace('|', "\\|"), meaning.replace('|', "\\|"))
}

/// Help is plain text with backticks, on one line here.
fn prose(help: &str) -> String {
    let line = help.split_whitespace().collect::<Vec<_>>().join(" ");
    let escape = |(index, part): (usize, &str)| match index % 2 {
        0 => part.replace('<', "\\<").replace('*', "\\*"),
        _ => part.to_owned(),
    };
    line.split('`').enumerate().map(escape).collect::<Vec<_>>().join("`")
}

fn anchor(heading: &str) -> String {
    heading.to_lowercase().replace(' ', "-").replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "")
}

#[test]
fn the_flags_page_is_current() {
    let mut page = Page::default();
    for mut program in [cli::Cli::command(), board::Cli::command()] {
        program.build();
        page.add(&program, program.get_name());
    }
    let text = format!("{OPENING}\n| Command | What it does |\n|---|---|\n{}{}", page.contents, page.sections);
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/reference/flags.md");
    Assert::new().action_env("SNAPSHOTS").eq(text, Data::read_from(&path, None).raw());
}
