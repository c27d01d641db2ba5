//! `reviewbox context measure`.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use anyhow::Result;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::Serialize;

use super::{BuildArgs, Builder, Exit};
use crate::engine::cast::contexts::Maker;
use crate::front::flags::dataset::SelectionArgs;
use crate::front::terminal;
use crate::report::document::{Column, Document, Kind, share_with_counts, whole};
use crate::report::notes::Note;
use crate::storage::dataset::difficulty_group;
use crate::values::progress::Progress;
use crate::values::stats;
use crate::values::task::Shown;
use crate::values::words::count;

#[derive(clap::Args)]
pub struct Args {
    /// Contexts: the dataset's frozen A, B and C, or strategies, as NAME@TOKENS with a budget
    /// [default: the frozen ones, else diff]
    #[arg(long, value_name = "PLUGIN", num_args = 1.., value_delimiter = ',')]
    context: Vec<String>,
    /// Print JSON, with a row for each task too
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    build: BuildArgs,
}

#[derive(Serialize)]
struct Report {
    format: u32,
    dataset: String,
    contexts: Vec<ContextMeasure>,
    records: Vec<Record>,
}

#[derive(Serialize)]
struct ContextMeasure {
    #[serde(flatten)]
    all: Group,
    by_difficulty: Vec<Group>,
}

#[derive(Serialize)]
struct Group {
    name: String,
    /// Those whose context was built, which are all that the figures cover.
    tasks: usize,
    failed: usize,
    unfinished: usize,
    mean_tokens: Option<f64>,
    max_tokens: Option<usize>,
    comments_located: usize,
    comments_shown: usize,
    shown_rate: Option<f64>,
}

#[derive(Serialize)]
struct Record {
    task_id: String,
    context: String,
    difficulty: Option<String>,
    comments: usize,
    #[serde(flatten)]
    status: Status,
}

#[derive(Serialize)]
#[serde(tag = "status", rename_all = "lowercase")]
enum Status {
    Built(Shown),
    Failed { cause: String },
    Unfinished { cause: String },
}

pub async fn execute(args: Args) -> Result<Exit> {
    let builder = Builder::new(args.build, &args.context).await?;
    let tasks = builder.dataset.select(&args.selection.into())?;
    let bar = Progress::of_items("tasks", tasks.len() as u64);
    let measured = stream::iter(tasks).map(|task| {
        let builder = builder.clone();
        async move { tokio::task::spawn_blocking(move || measure(&builder, &task.id)).await? }
    });
    let at_once = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let records: Vec<Record> = measured.buffered(at_once).inspect(|_| bar.inc(1)).try_concat().await?;
    drop(bar);

    let contexts = builder.contexts.iter().map(|context| ContextMeasure::of(&context.name, &records)).collect();
    let report = Report { format: 1, dataset: builder.dataset.identity().name, contexts, records };
    if args.json {
        terminal::output_json(&report)?;
    } else {
        terminal::output(report.tables().for_terminal())?;
    }
    let problems = report.problems();
    problems.iter().for_each(terminal::warn);
    Ok(Exit::complete_if(problems.is_empty()))
}

fn measure(builder: &Builder, id: &str) -> Result<Vec<Record>> {
    let subject = builder.subject(id)?;
    let (task, mut records) = (&subject.task, Vec::new());
    for context in &builder.contexts {
        if matches!(context.maker, Maker::Frozen) && !builder.dataset.has_frozen(id, &context.name) {
            continue;
        }
        let trail = builder.build(&subject, context)?;
        let status = match (trail.shown, trail.texts.context.as_ref().and_then(|outcome| outcome.result().err())) {
            (Some(shown), _) => Status::Built(shown),
            (None, Some(cause)) => Status::Failed { cause: cause.into() },
            (None, None) => Status::Unfinished { cause: trail.interrupted.clone().unwrap_or_default() },
        };
        let difficulty = task.info.difficulty.as_deref().map(|word| difficulty_group(word).to_owned());
        records.push(Record {
            task_id: id.into(),
            context: context.name.clone(),
            difficulty,
            comments: task.comments.len(),
            status,
        });
    }
    Ok(records)
}

impl ContextMeasure {
    fn of(context: &str, records: &[Record]) -> Self {
        let own = || records.iter().filter(|record| record.context == context);
        let difficulties: BTreeSet<&str> = records.iter().filter_map(|record| record.difficulty.as_deref()).collect();
        let group = |name| Group::of(name, own().filter(|record| record.difficulty.as_deref() == Some(name)));
        Self { all: Group::of(context, own()), by_difficulty: difficulties.into_iter().map(group).collect() }
    }
}

impl Group {
    fn of<'a>(name: &str, records: impl Iterator<Item = &'a Record>) -> Self {
        let (mut built, mut failed, mut unfinished) = (Vec::new(), 0, 0);
        for record in records {
            match record.status {
                Status::Built(shown) => built.push(shown),
                Status::Failed { .. } => failed += 1,
                Status::Unfinished { .. } => unfinished += 1,
            }
        }
        let comments_located = built.iter().map(|shown| shown.located).sum();
        let comments_shown = built.iter().map(|shown| shown.shown).sum();
        Self {
            name: name.into(),
            tasks: built.len(),
            failed,
            unfinished,
            mean_tokens: stats::mean(built.iter().map(|shown| shown.tokens as f64)),
            max_tokens: built.iter().map(|shown| shown.tokens).max(),
            comments_located,
            comments_shown,
            shown_rate: stats::ratio(comments_shown as f64, comments_located as f64),
        }
    }

    fn share(&self) -> String {
        share_with_counts(self.comments_shown, self.comments_located)
    }
}

impl Report {
    fn tables(&self) -> Document {
        let column = |head: &str, kind, cell: &dyn Fn(&ContextMeasure) -> String| {
            Column::new(head, kind, self.contexts.iter().map(cell))
        };
        let names = || column("Context", Kind::Text, &|context| context.all.name.clone());
        let mut columns = vec![
            names(),
            column("Tasks", Kind::Number, &|context| context.all.tasks.to_string()),
            column("Mean tokens", Kind::Number, &|context| {
                whole(context.all.mean_tokens.map(|mean| format!("{mean:.0}")))
            }),
            column("Most tokens", Kind::Number, &|context| whole(context.all.max_tokens)),
            column("Commented lines shown", Kind::Headline, &|context| context.all.share()),
        ];
        if self.contexts.iter().any(|context| context.all.failed + context.all.unfinished > 0) {
            columns.push(column("Failed", Kind::Number, &|context| context.all.failed.to_string()));
            columns.push(column("Unfinished", Kind::Number, &|context| context.all.unfinished.to_string()));
        }
        let mut document = Document::default();
        document.table(format!("Contexts on {}", self.dataset), 1, columns);
        let difficulties = self.contexts.iter().take(1).flat_map(|context| context.by_difficulty.iter().enumerate());
        let by_difficulty = difficulties
            .map(|(at, group)| column(&group.name, Kind::Number, &|context| context.by_difficulty[at].share()));
        document.table("Commented lines shown, by difficulty", 1, [names()].into_iter().chain(by_difficulty).collect());
        document.notes(self.unlocated().map(Note::remark));
        document
    }

    fn unlocated(&self) -> Option<String> {
        let of_task = |record: &Record| match record.status {
            Status::Built(shown) => Some((record.comments - shown.located, record.comments)),
            _ => None,
        };
        let tasks =
            self.records.chunk_by(|a, b| a.task_id == b.task_id).filter_map(|task| task.iter().find_map(of_task));
        let (lost, all) = tasks.fold((0, 0), |sums, task| (sums.0 + task.0, sums.1 + task.1));
        (lost > 0).then(|| {
            format!(
                "Left out: {lost} of {}, whose line of code is not in the diff, a `diff_hunk` or a shipped file.",
                count(all, "comment")
            )
        })
    }

    /// For each context that has them, how many tasks it lacks and why it lacks the first.
    fn problems(&self) -> Vec<String> {
        let problem = |context: &ContextMeasure| {
            let mut own = self.records.iter().filter(|record| record.context == context.all.name);
            let (task, cause) = own.find_map(|record| match &record.status {
                Status::Built(_) => None,
                Status::Failed { cause } | Status::Unfinished { cause } => Some((&record.task_id, cause)),
            })?;
            let tasks = count(context.all.failed + context.all.unfinished, "task");
            Some(format!("the figures of {} leave out {tasks}, such as {task}: {cause}", context.all.name))
        };
        self.contexts.iter().filter_map(problem).collect()
    }
}
