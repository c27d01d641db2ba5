//! The operator's commands. They work on the database, so the service may be running or not.

use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;

use super::backup;
use super::data::DataArgs;
use super::db::Actor;
use super::db::submissions::{BASELINES, Submission};
use super::db::teams::Team;
use super::views::timestamp;
use crate::front::flags::run::parse_dollars;
use crate::front::terminal;
use crate::report::document::{Column, Document, Kind, NONE, decimal, whole};
use crate::values::words::count;

#[derive(Subcommand)]
pub enum Command {
    /// Add teams, and manage their tokens and quotas
    #[command(subcommand)]
    Team(TeamCommand),
    /// List every submission
    List(DataArgs),
    /// Take a submission off the leaderboard. Its team still sees it
    Hide {
        /// The submission, as `list` shows it
        id: String,
        /// For the audit trail
        #[arg(long, value_name = "TEXT", default_value = "")]
        reason: String,
        #[command(flatten)]
        data: DataArgs,
    },
    /// Put a hidden submission back on the leaderboard
    Unhide {
        /// The submission, as `list` shows it
        id: String,
        #[command(flatten)]
        data: DataArgs,
    },
    /// Score every submission under the flags that `serve` has now. Reviews that still fit are not paid for again
    Rejudge(DataArgs),
    /// Print who did what and when, as a JSON object a line
    Audit(DataArgs),
    /// Copy the database, the uploads and the run folders, while the service runs
    Backup {
        /// A folder that doesn't exist yet
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        #[command(flatten)]
        data: DataArgs,
    },
}

#[derive(Subcommand)]
pub enum TeamCommand {
    /// Add a team and print its token, which can't be shown again
    Add(Named),
    /// Print a new token for a team, which ends its old one
    Rotate(Named),
    /// End a team's token. Its submissions stay
    Revoke(Named),
    /// Give a team quotas of its own, in place of the board's
    #[command(group(clap::ArgGroup::new("quota").required(true).multiple(true)))]
    Quota {
        /// Submissions in any 24 hours
        #[arg(long, value_name = "N", group = "quota")]
        submissions_per_day: Option<u32>,
        /// US dollars that scoring the team's submissions may cost in all
        #[arg(long, value_name = "USD", value_parser = parse_dollars, group = "quota")]
        max_cost_per_team: Option<f64>,
        #[command(flatten)]
        team: Named,
    },
    /// List the teams, with what they have sent and spent
    List(DataArgs),
}

#[derive(clap::Args)]
pub struct Named {
    /// The team's name
    name: String,
    #[command(flatten)]
    data: DataArgs,
}

pub async fn execute(command: Command) -> Result<()> {
    match command {
        Command::Team(command) => team(command).await,
        Command::List(data) => print_submissions(&data.open().await?.db.submissions().await?),
        Command::Hide { id, reason, data } => data.open().await?.db.set_hidden(&id, true, &reason).await,
        Command::Unhide { id, data } => data.open().await?.db.set_hidden(&id, false, "").await,
        Command::Rejudge(data) => {
            terminal::output(format!("{} queued", count(data.open().await?.db.rejudge().await?, "submission")))
        }
        Command::Audit(data) => data.open().await?.db.audit_trail().await?.iter().try_for_each(|act| {
            let mut line = serde_json::to_value(act)?;
            line["at"] = timestamp(act.at).into();
            terminal::output(line)
        }),
        Command::Backup { out, data } => {
            backup::write(&data.open().await?, &out).await?;
            terminal::note(format!("the backup is in {}", out.display()));
            Ok(())
        }
    }
}

async fn team(command: TeamCommand) -> Result<()> {
    match command {
        TeamCommand::Add(Named { name, data }) => {
            terminal::output(data.open_or_create().await?.db.add_team(&name).await?)
        }
        TeamCommand::Rotate(Named { name, data }) => {
            terminal::output(data.open().await?.db.rotate_token(Actor::Operator, &name).await?)
        }
        TeamCommand::Revoke(Named { name, data }) => data.open().await?.db.revoke_token(&name).await,
        TeamCommand::Quota { submissions_per_day, max_cost_per_team, team: Named { name, data } } => {
            data.open().await?.db.set_quotas(&name, submissions_per_day, max_cost_per_team).await
        }
        TeamCommand::List(data) => {
            let db = data.open().await?.db;
            print_teams(&db.teams().await?, &db.submissions().await?)
        }
    }
}

fn print_teams(teams: &[Team], submissions: &[Submission]) -> Result<()> {
    let column = |head, kind, cell: &dyn Fn(&Team) -> String| Column::new(head, kind, teams.iter().map(cell));
    let spent =
        |team: &Team| -> Vec<f64> { submissions.iter().filter(|it| it.team == team.name).map(|it| it.spent).collect() };
    print(vec![
        column("Team", Kind::Text, &|team| team.name.clone()),
        column("Token", Kind::Text, &|team| if team.is_revoked() { "revoked" } else { "valid" }.to_owned()),
        column("Submissions", Kind::Number, &|team| spent(team).len().to_string()),
        column("Spent", Kind::Number, &|team| dollars(spent(team).iter().fold(0.0, |sum, cost| sum + cost))),
        column("Own quota a day", Kind::Number, &|team| whole(team.per_day)),
        column("Own spend quota", Kind::Number, &|team| team.max_cost.map_or(NONE.into(), dollars)),
    ])
}

fn print_submissions(all: &[Submission]) -> Result<()> {
    let column = |head, kind, cell: &dyn Fn(&Submission) -> String| Column::new(head, kind, all.iter().map(cell));
    print(vec![
        column("Id", Kind::Text, &|it| it.id.clone()),
        column("Name", Kind::Text, &|it| it.name.clone()),
        column("Team", Kind::Text, &|it| if it.team == BASELINES { NONE.into() } else { it.team.clone() }),
        column("State", Kind::Text, &|it| {
            format!("{}{}", it.state.word(), if it.is_hidden() { ", hidden" } else { "" })
        }),
        column("Records", Kind::Number, &|it| format!("{}/{}", it.done, it.total)),
        column("Strict", Kind::Headline, &|it| decimal(it.score())),
        column("Spent", Kind::Number, &|it| dollars(it.spent)),
    ])
}

fn dollars(amount: f64) -> String {
    format!("${amount:.2}")
}

fn print(columns: Vec<Column>) -> Result<()> {
    let mut document = Document::default();
    document.table("", 1, columns);
    terminal::output(document.for_terminal())
}
