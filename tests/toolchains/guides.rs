//! Follows each page of docs/guides in an empty folder, and compares what its commands print with what it shows.
//!
//! CONTRIBUTING.md has the kinds of block and the wildcards. `SNAPSHOTS=overwrite` refreshes the output.
#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::net::TcpListener;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, iter};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use snapbox::filter::NormalizeToExpected;
use snapbox::{Assert, Data};

use crate::support::{Scratch, repository};

/// A guide's server listens here. The test gives it a free port instead.
const SHOWN_ADDRESS: &str = "127.0.0.1:8080";
/// Stands on both sides of each command's exit code in the transcript.
const MARK: char = '\x1e';

enum Step<'a> {
    Save { name: &'a str, content: &'a str },
    Type { command: &'a str, shown: Range<usize> },
}

fn steps(page: &str) -> Vec<Step<'_>> {
    let mut steps = Vec::new();
    for (event, block) in Parser::new(page).into_offset_iter() {
        let Event::Start(Tag::CodeBlock(kind)) = event else { continue };
        let (opening, rest) = page[block.clone()].split_once('\n').unwrap_or_default();
        let fenced = rest.strip_suffix("```").filter(|_| matches!(kind, CodeBlockKind::Fenced(_)));
        let content = fenced.unwrap_or_else(|| panic!("a block needs a fence in the first column: {opening}"));
        if let Some((_, name)) = opening.split_once(" file=") {
            let introduction = page[..block.start].trim_end().rsplit("\n\n").next().unwrap();
            assert!(introduction.contains(&format!("`{name}`")), "the reader is not told to save {name}");
            steps.push(Step::Save { name, content });
        } else if opening == "```console" {
            let start = block.start + opening.len() + 1;
            steps.extend(typed(page, start..start + content.len()));
        } else {
            let says_why = opening == "```sh" && content.starts_with("# Needs ");
            assert!(says_why, "this block is not run, and doesn't say what it needs:\n{content}");
        }
    }
    steps
}

/// The commands of a `console` block. Each follows `$ `, and goes on after a backslash.
fn typed(page: &str, block: Range<usize>) -> Vec<Step<'_>> {
    let (mut steps, mut at) = (Vec::new(), block.start);
    while at < block.end {
        let rest = &page[at..block.end];
        assert!(rest.starts_with("$ "), "this output has no command:\n{rest}");
        let (length, _) = rest.match_indices('\n').find(|(end, _)| !rest[..*end].ends_with('\\')).unwrap();
        let next = rest.find("\n$ ").map_or(block.end, |end| at + end + 1);
        steps.push(Step::Type { command: &rest[2..length], shown: at + length + 1..next });
        at = next;
    }
    steps
}

/// One script for the whole page, so that `cd`, `export`, `&` and `$?` work as they do for the reader.
fn script(steps: &[Step]) -> String {
    let lines = steps.iter().map(|step| match step {
        Step::Save { name, content } => format!("cat > {name} <<'END_OF_FILE' || exit\n{content}END_OF_FILE\n"),
        Step::Type { command, .. } => format!("{command}\ncode=$?; printf '{MARK}%s{MARK}' $code; (exit $code)\n"),
    });
    let prelude = "set -o pipefail; trap 'jobs -p | xargs -r kill' EXIT\n".to_owned();
    iter::once(prelude).chain(lines).collect()
}

/// Both streams, in the order in which they were written.
fn transcript(script: &str) -> String {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let (home, folder) = (Scratch::new(), Scratch::new());
    home.write("script", script.replace(SHOWN_ADDRESS, &address));
    let log = File::create(home.path("transcript")).unwrap();
    let binaries = Path::new(env!("CARGO_BIN_EXE_reviewbox")).parent().unwrap().to_owned();
    let usual = env::var_os("PATH").unwrap();
    let path: Vec<PathBuf> = iter::once(binaries).chain(env::split_paths(&usual)).collect();

    let mut shell = Command::new("timeout");
    shell.args(["30m", "bash"]).arg(home.path("script")).current_dir(folder.path(""));
    for (name, value) in folder.command("").get_envs() {
        match value {
            Some(value) => shell.env(name, value),
            None => shell.env_remove(name),
        };
    }
    // A reader starts with empty caches, but for the model's weights.
    shell.env("REVIEWBOX_CACHE_DIR", home.path("cache")).env("PATH", env::join_paths(path).unwrap());
    shell.stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log).status().unwrap();
    home.read("transcript").replace(&address, SHOWN_ADDRESS)
}

/// The page with what its commands really print, but for wildcards that fit.
fn followed(page: &str) -> String {
    let steps = steps(page);
    let transcript = transcript(&script(&steps));
    let mut parts = transcript.split(MARK);
    let (mut result, mut copied) = (String::new(), 0);
    for (index, step) in steps.iter().enumerate() {
        let Step::Type { command, shown } = step else { continue };
        let (printed, code) = (parts.next().unwrap(), parts.next());
        let code = code.unwrap_or_else(|| panic!("`{command}` did not end:\n{printed}"));
        let code_is_shown = matches!(steps.get(index + 1), Some(Step::Type { command: "echo $?", .. }));
        assert!(code == "0" || code_is_shown, "`{command}` exited with {code}:\n{printed}");

        let printed: String = printed.lines().map(|line| format!("{}\n", line.trim_end())).collect();
        let fitted =
            NormalizeToExpected::new().redact().normalize(Data::text(printed), &Data::text(&page[shown.clone()]));
        result += &page[copied..shown.start];
        result += &fitted.render().unwrap();
        copied = shown.end;
    }
    assert!(copied > 0, "the page has no command");
    result + &page[copied..]
}

fn follow(name: &str) {
    let path = repository(&format!("docs/guides/{name}.md"));
    let page = followed(&fs::read_to_string(&path).unwrap());
    Assert::new().action_env("SNAPSHOTS").eq(page, Data::read_from(&path, None).raw());
}

macro_rules! guides {
    ($($name:ident),*) => {
        $(#[test]
        fn $name() {
            follow(stringify!($name));
        })*

        #[test]
        fn every_guide_is_followed() {
            let pages = Scratch::new().files(repository("docs/guides").to_str().unwrap());
            assert_eq!(Vec::from_iter(pages.keys()), [$(concat!(stringify!($name), ".md")),*]);
        }
    };
}

guides!(operators, researchers, vendors);

#[test]
fn wrong_output_is_replaced_and_wildcards_are_kept() {
    let page = |last| {
        format!(
            "Save `a`:\n\n```text file=a\nx 1\ny\nz\n```\n\n```console\n$ cat \\\n a\nx [..]\n...\nz\n$ false\n$ echo $?\n{last}\n```\n"
        )
    };
    assert_eq!(followed(&page(0)), page(1));
}

#[test]
#[should_panic(expected = "`false | cat` exited with 1")]
fn a_failed_command_is_noticed() {
    followed("```console\n$ false | cat\n```\n");
}

#[test]
#[should_panic(expected = "this block is not run")]
fn no_block_is_skipped_silently() {
    followed("```sh\nreviewbox run\n```\n");
}
