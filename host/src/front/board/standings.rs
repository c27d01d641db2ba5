//! The leaderboard, kept ready in memory. A request never waits for a ranking or reads a run folder.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result};
use bytes::Bytes;
use http::StatusCode;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::data::Data;
use super::db::submissions::{BASELINES, State, Submission};
use super::db::teams::Team;
use super::outcome::{self, Conditions};
use super::queue::POLL;
use super::refusal::refuse_for;
use super::settings::Settings;
use crate::report::results::Results;
use crate::report::{Contender, GroundTruth, Report};
use crate::values::score::Measure;
use crate::values::words::one_line;

/// How long a request waits for a leaderboard that is new enough.
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Snapshot {
    /// The report with its ground truth hidden, and with `final` and `submissions` added.
    pub json: Bytes,
    pub leaderboards: Vec<Value>,
    /// By name.
    pub entries: HashMap<String, Listed>,
    pub season: Season,
    /// The site's tables, drawn for the first visitor.
    pub tables: OnceLock<maud::Markup>,
}

pub struct Listed {
    pub submission: Submission,
    /// Its figures in the report.
    pub summary: Value,
    pub conditions: Arc<Conditions>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Season {
    Open,
    /// The deadline has passed, and some submissions are still to be scored.
    Closing,
    Final,
}

/// A snapshot, and the database's revision that it is known to be right for.
type Published = Option<(i64, Arc<Snapshot>)>;

pub struct Standings(watch::Receiver<Published>);

impl Standings {
    pub fn start(data: Data, settings: Arc<Settings>) -> Self {
        let (sender, receiver) = watch::channel(None);
        let mut publisher = Publisher { data, settings, sender, seen: None, shown: None, read: HashMap::new() };
        tokio::spawn(async move {
            while !publisher.sender.is_closed() {
                let result = publisher.refresh().await;
                let result =
                    result.inspect_err(|error| tracing::warn!("cannot renew the leaderboard: {}", one_line(error)));
                tokio::time::sleep(if result.is_ok() { POLL } else { PATIENCE }).await;
            }
        });
        Self(receiver)
    }

    pub async fn latest(&self) -> Result<Arc<Snapshot>> {
        let loading = || refuse_for(5, StatusCode::SERVICE_UNAVAILABLE, "the leaderboard is still being read");
        self.since(0).await.ok_or_else(loading)
    }

    /// The leaderboard once it shows a revision, so that a team that is told of a score also finds it there.
    pub async fn since(&self, revision: i64) -> Option<Arc<Snapshot>> {
        let mut receiver = self.0.clone();
        let reached = receiver.wait_for(|it| it.as_ref().is_some_and(|(shown, _)| *shown >= revision));
        drop(tokio::time::timeout(PATIENCE, reached).await);
        self.0.borrow().as_ref().map(|(_, snapshot)| snapshot.clone())
    }
}

/// A submission's id, and its entry in its run folder.
type Key = (String, String);
type Read = HashMap<Key, (Contender, Arc<Conditions>)>;

struct Publisher {
    data: Data,
    settings: Arc<Settings>,
    sender: watch::Sender<Published>,
    /// The revision last looked at, and whether the deadline had passed.
    seen: Option<(i64, bool)>,
    shown: Option<(Vec<Key>, Arc<Snapshot>)>,
    /// A scored entry never changes, so each is read once.
    read: Read,
}

impl Publisher {
    async fn refresh(&mut self) -> Result<()> {
        let (revision, is_closed) = (self.data.db.revision().await?, self.settings.is_closed());
        if self.seen == Some((revision, is_closed)) {
            return Ok(());
        }
        let mut listed = self.data.db.submissions().await?;
        let season = match is_closed {
            false => Season::Open,
            true if listed.iter().any(|it| it.state.is_pending() && !it.is_hidden()) => Season::Closing,
            true => Season::Final,
        };
        listed.retain(|it| it.entry.is_some() && !it.is_hidden() && it.state != State::Withdrawn);
        if is_closed {
            listed = finalists(listed, &self.data.db.teams().await?);
        }
        let keys: Vec<Key> = listed.iter().filter_map(key).collect();
        let snapshot = match &self.shown {
            Some((shown, snapshot)) if *shown == keys && snapshot.season == season => snapshot.clone(),
            _ => {
                let (data, mut read) = (self.data.clone(), std::mem::take(&mut self.read));
                let rank = move || (rank(&data, listed, season, &mut read), read);
                let snapshot;
                (snapshot, self.read) = tokio::task::spawn_blocking(rank).await?;
                Arc::new(snapshot?)
            }
        };
        self.sender.send_replace(Some((revision, snapshot.clone())));
        (self.seen, self.shown) = (Some((revision, is_closed)), Some((keys, snapshot)));
        Ok(())
    }
}

fn key(submission: &Submission) -> Option<Key> {
    Some((submission.id.clone(), submission.entry.clone()?))
}

/// The baselines, and of each team the submission that it chose, or else its latest. Taking its best
/// would reward sending many.
fn finalists(scored: Vec<Submission>, teams: &[Team]) -> Vec<Submission> {
    let of_team = |team: &Team| {
        let mut own = scored.iter().filter(|submission| submission.team == team.name);
        own.clone().find(|submission| team.chosen.as_ref() == Some(&submission.id)).or(own.next_back())
    };
    let baselines = scored.iter().filter(|submission| submission.team == BASELINES);
    baselines.chain(teams.iter().filter_map(of_team)).cloned().collect()
}

fn rank(data: &Data, listed: Vec<Submission>, season: Season, read: &mut Read) -> Result<Snapshot> {
    let mut known = std::mem::take(read);
    let (mut members, mut unreadable) = (Vec::new(), Vec::new());
    for (key, submission) in listed.into_iter().filter_map(|it| Some((key(&it)?, it))) {
        match known.remove(&key).map_or_else(|| contender(data, &key, &submission.name), Ok) {
            Ok(entry) => {
                read.insert(key.clone(), entry);
                members.push((key, submission));
            }
            Err(error) => {
                tracing::warn!("{} is left off the leaderboard: {}", submission.id, one_line(&error));
                unreadable.push(submission.name);
            }
        }
    }
    let report = Report::ranked(members.iter().map(|(key, _)| &read[key].0), GroundTruth::Hidden, Measure::Strict);
    let mut report = serde_json::to_value(report)?;
    let about = members.iter().map(|(_, it)| {
        let team = Some(&it.team).filter(|team| *team != BASELINES);
        (&it.name, json!({"id": it.id, "team": team, "digest": it.digest}))
    });
    report["submissions"] = json!(about.collect::<BTreeMap<_, _>>());
    report["unreadable"] = json!(unreadable);
    report["final"] = json!(season == Season::Final);
    let json = serde_json::to_vec(&report)?.into();

    let summaries: Vec<Value> = serde_json::from_value(report["entries"].take())?;
    let mut summaries: HashMap<_, _> = summaries.into_iter().map(|it| (it["name"].clone(), it)).collect();
    let entries = members.into_iter().map(|(key, submission)| {
        let summary = summaries.remove(&json!(submission.name)).context("the report lacks an entry")?;
        Ok((submission.name.clone(), Listed { submission, summary, conditions: read[&key].1.clone() }))
    });
    let leaderboards = serde_json::from_value(report["leaderboards"].take())?;
    Ok(Snapshot { json, leaderboards, entries: entries.collect::<Result<_>>()?, season, tables: OnceLock::new() })
}

fn contender(data: &Data, (id, entry): &Key, name: &str) -> Result<(Contender, Arc<Conditions>)> {
    let results = Results { name: name.to_owned(), ..outcome::read(&data.run(id), entry)? };
    Ok((Contender::of(&results), Arc::new(outcome::conditions(&results))))
}
