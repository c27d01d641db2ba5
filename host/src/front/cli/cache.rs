//! `reviewbox cache`: what the caches hold, and pruning them.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use bytesize::ByteSize;
use clap::builder::PossibleValuesParser;
use serde_json::json;

use super::Exit;
use crate::front::terminal;
use crate::report::document::{Column, Document, Kind};
use crate::sandbox::limits::Unit;
use crate::services::cache::{self, Item, KINDS, Pruning};
use crate::storage::files;
use crate::values::words::{count, some_of};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Remove cached things: all of them, or those of some kinds, an age or a size. All can be made again
    Prune(PruneArgs),
}

#[derive(clap::Args)]
struct PruneArgs {
    /// The caches to prune [default: all]
    #[arg(value_name = "KIND", value_parser = PossibleValuesParser::new(KINDS.iter().map(|kind| kind.name)))]
    kinds: Vec<String>,
    /// Remove what was not used for this long, such as 30d or 12h
    #[arg(long, value_name = "AGE", value_parser = age)]
    older_than: Option<Duration>,
    /// Remove what was used longest ago until the rest fits, such as 2GiB
    #[arg(long, value_name = "SIZE", value_parser = |text: &str| Unit::Size.parse(text))]
    max_size: Option<u64>,
    /// Say what would be removed, and remove nothing
    #[arg(long)]
    dry_run: bool,
}

pub async fn execute(args: Args) -> Result<Exit> {
    match args.command {
        None => show(args.json).map(|()| Exit::Complete),
        Some(Command::Prune(what)) => prune(&what, args.json),
    }
}

fn show(json: bool) -> Result<()> {
    let root = files::cache_root()?;
    let mut caches = Vec::new();
    for kind in KINDS {
        let items = cache::items(&root, kind)?;
        caches.push((kind.name, kind.holds, items.len(), bytes(&items)));
    }
    let (total, hub) = (caches.iter().map(|cache| cache.3).sum::<u64>(), cache::hub_items()?);
    if json {
        let own = caches.iter().map(|(kind, _, items, bytes)| json!({"kind": kind, "items": items, "bytes": bytes}));
        let hub = hub.iter().map(|item| json!({"folder": item.path.to_string_lossy(), "bytes": item.bytes}));
        let (own, hub) = (Vec::from_iter(own), Vec::from_iter(hub));
        return terminal::output_json(
            &json!({"folder": root.to_string_lossy(), "bytes": total, "caches": own, "hub": hub}),
        );
    }
    let mut document = Document::default();
    let columns = vec![
        Column::new("cache", Kind::Text, caches.iter().map(|cache| cache.0)),
        Column::new("items", Kind::Number, caches.iter().map(|cache| cache.2.to_string())),
        Column::new("size", Kind::Number, caches.iter().map(|cache| ByteSize(cache.3).to_string())),
        Column::new("holds", Kind::Text, caches.iter().map(|cache| cache.1)),
    ];
    document.table(format!("{} in {}", ByteSize(total), root.display()), 1, columns);
    let columns = vec![
        Column::new("folder", Kind::Text, hub.iter().map(|item| item.path.to_string_lossy())),
        Column::new("size", Kind::Number, hub.iter().map(|item| ByteSize(item.bytes).to_string())),
    ];
    document.table("In Hugging Face's cache, which other programs share and `prune` leaves", 1, columns);
    terminal::output(document.for_terminal())
}

fn prune(args: &PruneArgs, json: bool) -> Result<Exit> {
    let root = files::cache_root()?;
    let mut items = Vec::new();
    for kind in KINDS.iter().filter(|kind| args.kinds.is_empty() || args.kinds.iter().any(|name| name == kind.name)) {
        items.extend(cache::items(&root, kind)?);
    }
    let pruning = Pruning { older_than: args.older_than, max_bytes: args.max_size, dry_run: args.dry_run };
    let pruned = pruning.apply(&root, items)?;
    let amount = |items: &[Item]| format!("{} ({})", count(items.len(), "item"), ByteSize(bytes(items)));
    if !pruned.in_use.is_empty() {
        let kinds = Vec::from_iter(pruned.in_use.iter().map(|item| item.kind).collect::<BTreeSet<_>>());
        terminal::warn(format!(
            "kept {} of {}, which a running reviewbox uses",
            amount(&pruned.in_use),
            some_of(&kinds)
        ));
    }
    if json {
        let amount = |items: &[Item]| json!({"items": items.len(), "bytes": bytes(items)});
        let (removed, in_use) = (amount(&pruned.removed), amount(&pruned.in_use));
        terminal::output_json(&json!({"dry_run": args.dry_run, "removed": removed, "in_use": in_use}))?;
    } else {
        terminal::output(format!(
            "{} {}",
            if args.dry_run { "would remove" } else { "removed" },
            amount(&pruned.removed)
        ))?;
    }
    Ok(Exit::complete_if(pruned.in_use.is_empty()))
}

fn bytes(items: &[Item]) -> u64 {
    items.iter().map(|item| item.bytes).sum()
}

fn age(text: &str) -> Result<Duration, &'static str> {
    const EXPECTED: &str = "expected a number and a unit, such as 30d, 12h or 2w";
    let text = text.trim().to_lowercase();
    let number = text.trim_end_matches(char::is_alphabetic);
    let seconds = match &text[number.len()..] {
        "s" => 1.0,
        "min" => 60.0,
        "h" | "hour" | "hours" => 3600.0,
        "d" | "day" | "days" => 86_400.0,
        "w" | "week" | "weeks" => 604_800.0,
        _ => return Err(EXPECTED),
    };
    number
        .trim()
        .parse::<f64>()
        .ok()
        .and_then(|number| Duration::try_from_secs_f64(number * seconds).ok())
        .ok_or(EXPECTED)
}
