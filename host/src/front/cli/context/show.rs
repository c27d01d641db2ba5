//! `reviewbox context show`.

use anyhow::Result;
use serde::Serialize;

use super::{BuildArgs, Builder, Exit};
use crate::engine::pipeline::Subject;
use crate::front::terminal;
use crate::values::words::{count, plain};

#[derive(clap::Args)]
pub struct Args {
    /// The task's id
    task: String,
    /// The dataset's frozen A, B or C, or a strategy, as NAME@TOKENS with a budget
    /// [default: the first frozen one, else diff]
    #[arg(long, value_name = "PLUGIN")]
    context: Option<String>,
    /// Print the exact text and its measures as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    build: BuildArgs,
}

#[derive(Serialize)]
struct Report<'a> {
    format: u32,
    task_id: &'a str,
    context: &'a str,
    tokens: usize,
    characters: usize,
    comments_located: usize,
    comments_shown: usize,
    comments: Vec<CommentShown<'a>>,
    log: &'a str,
    text: &'a str,
}

#[derive(Serialize)]
struct CommentShown<'a> {
    id: &'a str,
    file: Option<&'a str>,
    line: Option<u32>,
    /// None when its line of code is unknown.
    shown: Option<bool>,
}

pub async fn execute(args: Args) -> Result<Exit> {
    let builder = Builder::new(args.build, args.context.as_slice()).await?;
    tokio::task::spawn_blocking(move || show(&builder, &args.task, args.json)).await?
}

fn show(builder: &Builder, id: &str, json: bool) -> Result<Exit> {
    let (subject, context) = (builder.subject(id)?, &builder.contexts[0]);
    let trail = builder.build(&subject, context)?;
    let log = trail.texts.context.as_ref().map_or("", |outcome| &outcome.log);
    log.lines().for_each(|line| terminal::note(format!("log: {line}")));
    trail.texts.context.iter().flat_map(|outcome| &outcome.refusals).for_each(terminal::warn);
    let Ok(text) = trail.text().inspect_err(terminal::error) else { return Ok(Exit::Incomplete) };
    let report = Report::new(&subject, &context.name, text, log);
    if json {
        terminal::output_json(&report)?;
    } else {
        report.print()?;
    }
    Ok(Exit::Complete)
}

impl<'a> Report<'a> {
    fn new(subject: &'a Subject, context: &'a str, text: &'a str, log: &'a str) -> Self {
        let (task, found) = (&subject.task, subject.commented().each_shown(text));
        let comments = task.comments.iter().zip(&found).map(|(comment, &shown)| CommentShown {
            id: &comment.id,
            file: comment.file.as_deref(),
            line: comment.line,
            shown,
        });
        Self {
            format: 1,
            task_id: &task.info.id,
            context,
            tokens: reviewbox_sdk::tokens(text),
            characters: text.chars().count(),
            comments_located: found.iter().flatten().count(),
            comments_shown: found.iter().filter(|&&shown| shown == Some(true)).count(),
            comments: comments.collect(),
            log,
            text,
        }
    }

    fn print(&self) -> Result<()> {
        let plain = plain(self.text);
        terminal::output(plain.strip_suffix('\n').unwrap_or(&plain))?;
        if plain != self.text {
            terminal::note("control characters were left out here; --json has the exact text");
        }
        let (tokens, characters) = (count(self.tokens, "token"), count(self.characters, "character"));
        let lines = match self.comments_located {
            0 => "no comment has a known line".to_owned(),
            located => format!("shows {} of {}", self.comments_shown, count(located, "commented line")),
        };
        let lost = match self.comments.len() - self.comments_located {
            lost if lost == 0 || self.comments_located == 0 => String::new(),
            lost => format!("; {} not located", count(lost, "comment")),
        };
        terminal::note(format!("{} under {}: {tokens} ({characters}); {lines}{lost}", self.task_id, self.context));
        for comment in self.comments.iter().filter(|comment| comment.shown == Some(false)) {
            let line = comment.line.map(|line| format!(":{line}")).unwrap_or_default();
            terminal::note(format!("  not shown: {}{line} (comment {})", comment.file.unwrap_or_default(), comment.id));
        }
        Ok(())
    }
}
