//! Which dataset, and which of its tasks.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use crate::storage::dataset::{DatasetSpec, Selection};

#[derive(Clone, Debug, Default, clap::Args)]
pub struct DatasetArgs {
    /// A folder, the built-in `sample`, or one that is downloaded on first use: swe-prbench, martian, reviewbench,
    /// aacr-bench or bc-bench [default: sample]
    #[arg(long, value_name = "NAME|DIR")]
    pub dataset: Option<PathBuf>,
    /// The pull requests, in place of the dataset's prs.jsonl
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    pub prs: Option<PathBuf>,
    /// The ground truth, in place of the dataset's annotations folder
    #[arg(long, value_name = "DIR", hide_short_help = true)]
    pub annotations: Option<PathBuf>,
    /// The frozen contexts, in place of the dataset's contexts folder
    #[arg(long, value_name = "DIR", hide_short_help = true)]
    pub contexts: Option<PathBuf>,
}

impl From<DatasetArgs> for DatasetSpec {
    fn from(DatasetArgs { dataset, prs, annotations, contexts }: DatasetArgs) -> Self {
        Self { dataset, prs, annotations, contexts }
    }
}

#[derive(Clone, Debug, Default, clap::Args)]
pub struct SelectionArgs {
    /// Only the tasks of a split: a name in the dataset's evals folder, or a file of ids
    #[arg(long, value_name = "NAME|FILE")]
    pub split: Option<PathBuf>,
    /// Only these tasks
    #[arg(long, alias = "task-ids", value_name = "ID", num_args = 1.., value_delimiter = ',')]
    pub tasks: Vec<String>,
    /// Only the first N tasks
    #[arg(long, alias = "max-prs", value_name = "N")]
    pub limit: Option<NonZeroUsize>,
}

impl From<SelectionArgs> for Selection {
    fn from(SelectionArgs { split, tasks, limit }: SelectionArgs) -> Self {
        Self { split, tasks, limit }
    }
}
