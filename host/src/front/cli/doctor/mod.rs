//! `reviewbox doctor`: what works on this machine, and how to mend what doesn't.
//!
//! `checks` tries each part as the other commands use it, so its causes and hints are theirs.

mod checks;

use anyhow::{Result, ensure};
use console::style;
use serde::Serialize;
use serde_json::json;

use super::Exit;
use crate::front::flags::models::ModelArgs;
use crate::front::terminal;
use crate::values::words::{count, explain, plain};

#[derive(clap::Args)]
pub struct Args {
    /// Also make one small call to each named model. The provider charges for it
    #[arg(long)]
    call: bool,
    /// The embedder to check
    #[arg(long, value_name = "mpnet|lexical|DIR", default_value = "mpnet")]
    embedder: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    models: ModelArgs,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Ok,
    /// Something optional is not available.
    Note,
    /// Something that every run needs, or that the user named or set, doesn't work.
    Broken,
}

#[derive(Serialize)]
struct Check {
    name: String,
    status: Status,
    detail: String,
    hints: Vec<String>,
}

impl Check {
    /// `failure` is what an error counts as.
    fn of(name: &str, failure: Status, result: Result<String>) -> Self {
        let (status, detail, hints) = match result {
            Ok(detail) => (Status::Ok, detail, Vec::new()),
            Err(error) => {
                let (causes, hints) = explain(&error);
                (failure, causes, hints.map(plain).collect())
            }
        };
        Self { name: plain(name), status, detail: plain(&detail), hints }
    }
}

pub async fn execute(args: Args) -> Result<Exit> {
    let models = args.models.live()?;
    let names_model = models.models.is_some()
        || !models.model.is_empty()
        || models.judge_model.is_some()
        || models.context_model.is_some();
    ensure!(names_model || !args.call, "--call needs a model to call; name one with `--model`");
    let mut of_models = vec![checks::embedder(&args.embedder).await];
    if names_model {
        of_models.extend(checks::models(models, args.call).await);
    }
    let areas = [
        ("keys", checks::keys()),
        ("models", of_models),
        ("sandbox", vec![checks::components().await, checks::commands().await]),
        ("toolchains", checks::toolchains()),
        ("caches", checks::caches()),
    ];
    let broken = areas.iter().flat_map(|(_, checks)| checks).filter(|check| check.status == Status::Broken).count();
    if args.json {
        let mut report = json!({"version": env!("CARGO_PKG_VERSION"), "broken": broken});
        areas.iter().for_each(|(area, checks)| report[area] = json!(checks));
        terminal::output_json(&report)?;
    } else {
        let verdict =
            if broken == 0 { "Nothing is broken.".to_owned() } else { format!("{} failed.", count(broken, "check")) };
        terminal::output(areas.iter().map(|(area, checks)| show(area, checks)).collect::<String>() + &verdict)?;
    }
    Ok(Exit::complete_if(broken == 0))
}

fn show(area: &str, checks: &[Check]) -> String {
    let mut text = format!("{}\n", style(area).bold());
    for Check { name, status, detail, hints } in checks {
        let mark = match status {
            Status::Ok => style("ok    ").green(),
            Status::Note => style("note  ").yellow(),
            Status::Broken => style("broken").red().bold(),
        };
        text += &format!("  {mark}  {name}: {detail}\n");
        text.extend(hints.iter().map(|hint| format!("          {} {hint}\n", style("hint:").cyan())));
    }
    text + "\n"
}
