//! `reviewbox context`: see and measure what reviewers would be shown, without a run.

mod measure;
mod show;

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::Exit;
use crate::engine::Engine;
use crate::engine::cast::CastSpec;
use crate::engine::cast::contexts::{Choice, Context};
use crate::engine::pipeline::{Pipeline, Subject, Trail};
use crate::front::flags::dataset::DatasetArgs;
use crate::front::flags::grants::GrantArgs;
use crate::front::flags::limits::LimitArgs;
use crate::front::flags::models::ModelArgs;
use crate::front::flags::sources::SourceArgs;
use crate::sandbox::tape::Payer;
use crate::services::catalog;
use crate::services::source::SourceSpec;
use crate::storage::dataset::Dataset;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a task's context, and say how large it is and which commented lines it holds
    Show(show::Args),
    /// Compare contexts by the commented lines that they show and the tokens that they spend
    Measure(measure::Args),
}

pub async fn execute(command: Command) -> Result<Exit> {
    match command {
        Command::Show(args) => show::execute(args).await,
        Command::Measure(args) => measure::execute(args).await,
    }
}

/// The flags that both commands have.
#[derive(clap::Args)]
struct BuildArgs {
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
    #[command(flatten)]
    models: ModelArgs,
}

/// A dataset and contexts that are ready to give its tasks' texts. Its methods block.
struct Builder {
    dataset: Arc<Dataset>,
    contexts: Vec<Context>,
    pipeline: Pipeline,
    sources: SourceSpec,
}

impl Builder {
    async fn new(args: BuildArgs, named: &[String]) -> Result<Arc<Self>> {
        let models = args.models.live()?;
        ensure!(models.model.is_empty() && models.judge_model.is_none(), "a context takes only `--context-model`");
        let sources = args.sources.into();
        let dataset = Arc::new(catalog::open_with(&args.dataset.into(), &sources).await?);
        let (contexts, grants, limits) = (Choice::for_dataset(named, &dataset)?, args.grants.into(), args.limits.0);
        let spec = CastSpec { contexts, models, grants, limits, embedder: args.embedder, ..CastSpec::default() };
        let contexts = Engine::new()?.solo(&spec).await?.contexts;
        let pipeline = Pipeline { dataset: Some(dataset.clone()), ..Pipeline::default() };
        Ok(Arc::new(Self { dataset, contexts, pipeline, sources }))
    }

    fn subject(&self, id: &str) -> Result<Subject> {
        Subject::load(&self.dataset, id, &self.sources)
    }

    fn build(&self, subject: &Subject, context: &Context) -> Result<Trail> {
        let mut trail = Trail::new(&context.name);
        self.pipeline.context(context, subject, &Payer::default(), &mut trail).map(|()| trail)
    }
}
