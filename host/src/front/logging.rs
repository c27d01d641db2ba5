//! Shows what the engine traces: warnings, notes and progress for people, or a log for `-v`, `RUST_LOG` and machines.

use std::fmt::Debug;

use anyhow::{Context as _, Result};
use indicatif::ProgressBar;
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::{EnvFilter, FilterExt, Targets, filter_fn};
use tracing_subscriber::layer::{Context, SubscriberExt};
use tracing_subscriber::registry::LookupSpan;
use tracing_subscriber::util::SubscriberInitExt;
use tracing_subscriber::{Layer, fmt};

use super::terminal;
use crate::values::progress;

const OWN: &str = env!("CARGO_CRATE_NAME");

#[derive(clap::Args)]
#[command(next_help_heading = "Logging")]
pub struct LogArgs {
    /// Print only results, warnings and errors
    #[arg(short, long, global = true)]
    quiet: bool,
    /// Also log each record and call; twice for more. RUST_LOG chooses by module
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    verbose: u8,
    /// How standard error is written: for people, or as a JSON object a line
    #[arg(
        long,
        global = true,
        value_enum,
        value_name = "FORMAT",
        default_value = "text",
        env = "REVIEWBOX_LOG_FORMAT"
    )]
    log_format: Format,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

impl LogArgs {
    pub fn start(&self) -> Result<()> {
        let is_json = self.log_format == Format::Json;
        let usual = if self.quiet { Level::WARN } else { Level::INFO };
        let level = [usual, Level::DEBUG, Level::TRACE][usize::from(self.verbose.min(2))];
        let chosen = std::env::var("RUST_LOG").unwrap_or_default();
        // The variable may be meant for another program, so what is not understood is passed over.
        let filter = EnvFilter::builder().parse_lossy(format!("{OWN}={level},{chosen}"));
        let filter = filter.and(filter_fn(|it| it.target() != progress::TARGET));
        let log = fmt::layer().with_writer(|| terminal::Stderr);
        let layers = if is_json {
            vec![log.json().with_filter(filter).boxed()]
        } else {
            let for_people = Targets::new().with_target(OWN, usual).with_target(progress::TARGET, usual);
            let unsaid = filter_fn(|it| it.is_span() || *it.level() > Level::INFO || !it.target().starts_with(OWN));
            let log = (self.verbose > 0 || !chosen.is_empty()).then(|| log.with_filter(filter.and(unsaid)).boxed());
            log.into_iter().chain([ForPeople.with_filter(for_people).boxed()]).collect()
        };
        terminal::set_logged(is_json);
        tracing_subscriber::registry().with(layers).try_init().context("cannot start the log")
    }
}

struct ForPeople;

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for ForPeople {
    fn on_event(&self, event: &Event, _: Context<S>) {
        event.record(&mut |field: &Field, value: &dyn Debug| {
            if field.name() == "message" {
                terminal::say(*event.metadata().level(), &format!("{value:?}"));
            }
        });
    }

    fn on_new_span(&self, attributes: &Attributes, id: &Id, context: Context<S>) {
        if let Some(span) = context.span(id).filter(|span| span.metadata().target() == progress::TARGET) {
            let mut bar = Bar(terminal::bar());
            attributes.record(&mut bar);
            span.extensions_mut().insert(bar);
        }
    }

    fn on_record(&self, id: &Id, values: &Record, context: Context<S>) {
        if let Some(span) = context.span(id)
            && let Some(bar) = span.extensions_mut().get_mut::<Bar>()
        {
            values.record(bar);
        }
    }
}

/// Draws a [`progress::Progress`] for as long as its span lives. A dropped bar clears itself.
struct Bar(ProgressBar);

impl Visit for Bar {
    fn record_u64(&mut self, field: &Field, value: u64) {
        if field.name() == "total" { self.0.set_length(value) } else { self.0.set_position(value) }
    }

    fn record_bool(&mut self, _: &Field, counts_bytes: bool) {
        self.0.set_style(terminal::bar_style(counts_bytes));
    }

    fn record_str(&mut self, field: &Field, text: &str) {
        let text = crate::values::words::plain(text);
        if field.name() == "label" { self.0.set_prefix(text) } else { self.0.set_message(text) }
    }

    fn record_debug(&mut self, _: &Field, _: &dyn Debug) {}
}
