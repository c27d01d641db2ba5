//! `reviewbox context`: see and measure what reviewers would be shown, without a run.

use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};

use super::{Exit, context_measure, context_show};
use crate::engine::run::contexts::{self, Choice, Context, Maker};
use crate::engine::run::solo::Setup;
use crate::front::flags::dataset::DatasetArgs;
use crate::front::flags::grants::GrantArgs;
use crate::front::flags::limits::LimitArgs;
use crate::front::flags::sources::SourceArgs;
use crate::sandbox::{Ending, Interruption, Outcome, Tape};
use crate::services::catalog;
use crate::services::plugin::{Plugin, Role};
use crate::services::source::SourceSpec;
use crate::storage::dataset::Dataset;
use crate::values::task::Task;
use crate::values::words::hinted;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print a task's context, and say how large it is and which commented lines it holds
    Show(context_show::Args),
    /// Compare contexts by the commented lines that they show and the tokens that they spend
    Measure(context_measure::Args),
}

pub async fn execute(args: Args) -> Result<Exit> {
    match args.command {
        Command::Show(args) => context_show::execute(args).await,
        Command::Measure(args) => context_measure::execute(args).await,
    }
}

/// The flags that both commands have.
#[derive(clap::Args)]
pub struct BuildArgs {
    #[command(flatten)]
    dataset: DatasetArgs,
    #[command(flatten)]
    sources: SourceArgs,
    /// The embedder for a strategy that uses one: mpnet, lexical, or a model's folder [default: mpnet]
    #[arg(long, value_name = "mpnet|lexical|DIR")]
    embedder: Option<String>,
    #[command(flatten)]
    grants: GrantArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

/// A dataset and contexts that are ready to give its tasks' texts.
pub struct Builder {
    pub dataset: Dataset,
    pub contexts: Vec<Context>,
    sources: SourceSpec,
}

impl Builder {
    pub async fn new(args: BuildArgs, named: &[String]) -> Result<Arc<Self>> {
        let dataset = catalog::open(&args.dataset.into()).await?;
        let choices = Choice::all(named, &dataset)?;
        let limits = args.limits.0;
        let (mut references, mut plugins) = (Vec::new(), Vec::<Plugin>::new());
        for choice in &choices {
            let Choice::Strategy { reference, .. } = choice else { continue };
            if !references.contains(&reference) {
                let plugin = Plugin::find(reference, Some(Role::Context), limits.max_plugin_size).await?;
                let twin =
                    || hinted(anyhow!("{reference} is the second strategy called {}", plugin.name), "rename its file");
                ensure!(plugins.iter().all(|other| other.name != plugin.name), twin());
                references.push(reference);
                plugins.push(plugin);
            }
        }
        let setup = Setup { limits, grants: args.grants.into(), embedder: args.embedder, ..Setup::default() };
        let guests = setup.load(&plugins).await?;
        let loaded = references.into_iter().map(String::as_str).zip(&guests).collect();
        let contexts = choices.iter().map(|choice| choice.ready(&loaded)).collect::<Result<_>>()?;
        Ok(Arc::new(Self { dataset, contexts, sources: args.sources.into() }))
    }

    /// Blocks. The inner error is why the record would be unfinished.
    pub fn build(&self, task: &Task, context: &Context) -> Result<Result<Outcome<String>, String>> {
        let Maker::Strategy { guest, budget } = &context.maker else {
            let text = self.dataset.frozen(&task.info.id, &context.name)?.text;
            return Ok(Ok(Outcome::given(Ending::Returned(text))));
        };
        match guest.build_context(contexts::change(task, &self.sources), *budget, Tape::off()) {
            Err(Interruption::Unfinished(cause)) => Ok(Err(cause)),
            other => Ok(Ok(other?)),
        }
    }
}
