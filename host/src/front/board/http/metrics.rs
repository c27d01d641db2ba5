//! `/metrics`. Requests are this server's own. The rest is read from the database, and so is the whole board's.

use std::sync::atomic::AtomicU64;

use axum::extract::State;
use axum::response::IntoResponse;
use http::header;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use super::{App, Reply};
use crate::front::board::db::submissions;
use crate::front::board::views::Status;

pub struct Metrics {
    requests: Family<[(&'static str, String); 2], Histogram>,
}

impl Metrics {
    pub fn new() -> Self {
        Self { requests: Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.001, 4.0, 9))) }
    }

    pub fn observe(&self, route: String, status: u16, seconds: f64) {
        self.requests.get_or_create(&[("route", route), ("status", status.to_string())]).observe(seconds);
    }
}

pub async fn scrape(State(app): State<App>) -> Reply<impl IntoResponse> {
    let (status, tallies) = (Status::new(&app).await?, app.data.db.tallies().await?);
    let mut registry = Registry::with_prefix("reviewbox_board");
    registry.register("request_seconds", "How long requests took", app.metrics.requests.clone());

    let by_state = Family::<[(&str, &str); 1], Gauge>::default();
    for state in submissions::State::ALL {
        let tally = tallies.iter().find(|tally| tally.state == state);
        by_state.get_or_create(&[("state", state.word())]).set(tally.map_or(0, |tally| tally.submissions));
    }
    registry.register("submissions", "Submissions in each state", by_state);

    let spent: f64 = tallies.iter().map(|tally| tally.spent).sum();
    for (name, help, value) in [
        (
            "queue_age_seconds",
            "The wait of the oldest queued submission",
            status.oldest_queued_seconds.unwrap_or(0) as f64,
        ),
        ("workers", "Workers whose heart beats", status.workers.iter().filter(|worker| worker.alive).count() as f64),
        // An exact cost would let a reviewer spell out a hidden task in the tokens that it uses.
        ("spent_dollars", "What scoring has cost, rounded up to a dollar", spent.ceil().abs()),
    ] {
        let gauge = Gauge::<f64, AtomicU64>::default();
        gauge.set(value);
        registry.register(name, help, gauge);
    }
    let mut text = String::new();
    encode(&mut text, &registry)?;
    Ok(([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text))
}
