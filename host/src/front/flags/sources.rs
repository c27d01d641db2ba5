//! Where to find the files of tasks whose dataset doesn't ship them.

use std::path::PathBuf;

use crate::services::source::SourceSpec;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct SourceArgs {
    /// Read tasks' files from the clones in this folder (DIR/OWNER/NAME or DIR/NAME)
    #[arg(long, value_name = "DIR", value_parser = existing_folder)]
    pub repos: Option<PathBuf>,
    /// Never fetch a task's commits from its repository's URL
    #[arg(long)]
    pub no_fetch: bool,
}

impl From<SourceArgs> for SourceSpec {
    fn from(SourceArgs { repos, no_fetch }: SourceArgs) -> Self {
        Self { repos, no_fetch }
    }
}

pub fn existing_folder(text: &str) -> Result<PathBuf, &'static str> {
    Some(PathBuf::from(text)).filter(|path| path.is_dir()).ok_or("there is no such folder")
}
