//! What a build keeps. The defaults are the paper's.

use std::ops::Range;

use anyhow::{Result, ensure};
use chrono::{DateTime, Days, Months, NaiveDate, NaiveTime, Utc};
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct Settings {
    pub since: Option<NaiveDate>,
    pub until: Option<NaiveDate>,
    pub min_rqs: f64,
    pub min_rvs: f64,
    pub min_comments: usize,
    pub min_words: usize,
    pub max_ai_share: f64,
    pub max_diff_bytes: usize,
    pub max_per_repo: usize,
    pub bots: Vec<String>,
    pub allow_private: bool,
    pub split_size: usize,
    pub seed: u64,
}

impl Settings {
    /// From the start of `since` to the end of `until`. Fills in the default dates, so that the build's record has them.
    pub(super) fn fix_window(&mut self) -> Result<Range<DateTime<Utc>>> {
        let until = *self.until.get_or_insert_with(|| Utc::now().date_naive() - Days::new(30));
        let since = *self.since.get_or_insert(until - Months::new(6));
        ensure!(since <= until, "`--since {since}` is after `--until {until}`, whose default is 30 days ago");
        let midnight = |day: NaiveDate| day.and_time(NaiveTime::MIN).and_utc();
        Ok(midnight(since)..midnight(until + Days::new(1)))
    }
}
