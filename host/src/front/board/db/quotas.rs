//! What a team may still send and spend.

use anyhow::{Result, bail};
use http::StatusCode;
use sqlx::{query, query_as};

use super::submissions::{Arrival, BASELINES, State, Submission};
use super::teams::Team;
use super::{Actor, Change, Database, now};
use crate::front::board::refusal::{refuse, refuse_for};
use crate::front::board::settings::Quotas;
use crate::values::words::count;

const DAY: i64 = 24 * 60 * 60;
const TEAM_SPENT: &str = "the team's spending quota is used up; scoring goes on when the operator raises it";
const BOARD_SPENT: &str = "the board's budget is used up; scoring goes on when the operator raises it";
/// A go is given this part of the money that is left, so that others can run beside it.
const SHARE: f64 = 0.25;

/// Money set aside for one go. However many workers there are, allowances never add up to more than a quota.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub dollars: f64,
    /// What to tell the team if this is not enough, when there is no more to be had.
    pub if_too_little: Option<&'static str>,
}

impl Database {
    /// The submission that these bytes are already. With none, fails unless the team has room for one more.
    pub async fn known_or_room(&self, team: &Team, digest: &str, quotas: &Quotas) -> Result<Option<Submission>> {
        let known = self.change().await?.known_or_room(team, digest, quotas).await?;
        Ok(known.filter(|known| known.state != State::Withdrawn))
    }

    /// Queues a component, or takes back its withdrawal. Returns its id.
    pub async fn admit(&self, team: &Team, arrival: &Arrival, quotas: &Quotas) -> Result<String> {
        let mut change = self.change().await?;
        let actor = Actor::Team(&team.name);
        let id = match change.known_or_room(team, &arrival.digest, quotas).await? {
            None => change.insert(actor, &team.name, arrival).await?,
            Some(known) if known.state == State::Withdrawn => {
                change.queue_again(&known.id, &team.name).await?;
                change.audit(actor, "submit again", &known.id, "");
                known.id
            }
            Some(known) => known.id,
        };
        change.commit().await?;
        Ok(id)
    }
}

impl Change {
    async fn known_or_room(&mut self, team: &Team, digest: &str, quotas: &Quotas) -> Result<Option<Submission>> {
        let known = query_as("SELECT * FROM submissions WHERE team = $1 AND digest = $2").bind(&team.name).bind(digest);
        if let Some(known) = known.fetch_optional(&mut *self.sql).await? {
            return Ok(Some(known));
        }
        if let Some(most) = team.per_day.or(quotas.per_day.map(i64::from)) {
            let today = "SELECT COUNT(*), MIN(created_at) FROM submissions WHERE team = $1 AND created_at > $2";
            let today = query_as(today).bind(&team.name).bind(now() - DAY);
            let (sent, first): (i64, Option<i64>) = today.fetch_one(&mut *self.sql).await?;
            if sent >= most {
                let seconds = first.map_or(DAY, |first| first + DAY - now()).unsigned_abs();
                let message = format!(
                    "the team's quota of {} in 24 hours is used up; try again in {}",
                    count(most as usize, "submission"),
                    count(seconds.div_ceil(3600) as usize, "hour")
                );
                bail!(refuse_for(seconds, StatusCode::TOO_MANY_REQUESTS, message));
            }
        }
        let stuck =
            query("SELECT id FROM submissions WHERE team = $1 AND reason = $2").bind(&team.name).bind(TEAM_SPENT);
        if stuck.fetch_optional(&mut *self.sql).await?.is_some() {
            bail!(refuse(StatusCode::TOO_MANY_REQUESTS, TEAM_SPENT));
        }
        Ok(None)
    }

    /// None when nothing limits the submission's spending.
    pub(super) async fn allowance(&mut self, submission: &Submission, quotas: &Quotas) -> Result<Option<Allowance>> {
        let of_team = match submission.team.as_str() {
            BASELINES => None,
            name => self.team(name).await?.max_cost.or(quotas.team_cost),
        };
        let mut tightest: Option<Allowance> = None;
        for (limit, team, words) in
            [(of_team, Some(&submission.team), TEAM_SPENT), (quotas.total_cost, None, BOARD_SPENT)]
        {
            let Some(limit) = limit else { continue };
            let sums = "SELECT SUM(spent), SUM(held) FROM submissions WHERE team = COALESCE($1, team)";
            let (spent, held): (f64, f64) = query_as(sums).bind(team.cloned()).fetch_one(&mut *self.sql).await?;
            let left = (limit - spent - held).max(0.0);
            // A share that finished no record may be less than one call costs.
            let is_all = submission.stalls > 0;
            let dollars = if is_all { left } else { left * SHARE };
            if tightest.is_none_or(|other| dollars < other.dollars) {
                tightest = Some(Allowance { dollars, if_too_little: (is_all && held == 0.0).then_some(words) });
            }
        }
        Ok(tightest)
    }
}
