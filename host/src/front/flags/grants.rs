//! What the operator gives plugins.

use crate::engine::cast::GrantSpec;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Settings and grants")]
pub struct GrantArgs {
    /// A plugin's setting. PLUGIN is its name or its role; @FILE is that file's text, and @@ a plain @
    #[arg(long, value_name = "PLUGIN.KEY=VALUE")]
    set: Vec<String>,
    /// A setting with several values, each of which makes an entry or a context of its own
    #[arg(long, value_name = "PLUGIN.KEY=A,B")]
    sweep: Vec<String>,
    /// Let a reviewer read the task's files. PLUGIN may be left out when there is one reviewer
    #[arg(long, value_name = "[PLUGIN=]source")]
    allow: Vec<String>,
    /// Let a command reviewer read this folder, such as the one that it is installed in
    #[arg(long, value_name = "[PLUGIN=]DIR")]
    allow_path: Vec<String>,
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
    fn from(GrantArgs { set, sweep, allow, allow_path, allow_host, secret, agent_max_tokens }: GrantArgs) -> Self {
        Self { set, sweep, allow, allow_path, allow_host, secret, agent_max_tokens }
    }
}
