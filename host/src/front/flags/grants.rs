//! What the operator gives plugins.

use crate::engine::run::GrantSpec;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Settings and grants")]
pub struct GrantArgs {
    /// A plugin's setting. PLUGIN is its name or its role; @FILE is that file's text, and @@ a plain @
    #[arg(long, value_name = "PLUGIN.KEY=VALUE")]
    set: Vec<String>,
    /// Let a reviewer read the task's files. PLUGIN may be left out when there is one reviewer
    #[arg(long, value_name = "[PLUGIN=]source")]
    allow: Vec<String>,
    /// Let a reviewer send HTTP requests to exactly this host, which makes its entries `open`
    #[arg(long, value_name = "[PLUGIN=]HOST[:PORT]")]
    allow_host: Vec<String>,
    /// Add an environment variable's value to a reviewer's requests to a granted host, as a bearer
    /// token or in the named header. The plugin never sees it
    #[arg(long, value_name = "[PLUGIN=]VARIABLE@HOST[/HEADER]")]
    secret: Vec<String>,
    /// The same as --set reviewer.max_tokens=N
    #[arg(long, value_name = "N")]
    agent_max_tokens: Option<u32>,
}

impl From<GrantArgs> for GrantSpec {
    fn from(GrantArgs { set, allow, allow_host, secret, agent_max_tokens }: GrantArgs) -> Self {
        Self { set, allow, allow_host, secret, agent_max_tokens }
    }
}
