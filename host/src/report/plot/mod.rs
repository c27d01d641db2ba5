//! Plots of a report, as SVG files. This file chooses the points, `axis` scales them and `svg` draws them.

mod axis;
mod svg;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use self::svg::{Plot, Point, Series};
use super::Report;
use super::leaderboard::Leaderboard;
use super::summary::{ContextSummary, Summary};
use crate::storage::files;
use crate::values::score::Measure;

/// Gives the files that it wrote. Scores of different datasets, judges or embedders share no plot.
pub fn write(report: &Report, folder: &Path) -> Result<Vec<PathBuf>> {
    let mut written = Vec::new();
    for (number, boards) in (1..).zip(scored_alike(&report.leaderboards)) {
        let members = boards.iter().flat_map(|board| report.members(board));
        let entries: Vec<&Summary> = members.filter(|entry| entry.rank.is_some()).collect();
        let caption = format!("{}, judged by {}", boards[0].dataset.name, boards[0].judge);
        let plots = [
            ("cost", against_cost(&entries, report.ranked_by), "no ranked entry has a known cost"),
            ("budget", against_budget(&entries, report.ranked_by), "no ranked entry has a context of known size"),
        ];
        for (name, plot, if_empty) in plots {
            let suffix = if number > 1 { format!("-{number}") } else { String::new() };
            let path = folder.join(format!("score-{name}{suffix}.svg"));
            if plot.series.is_empty() {
                tracing::warn!("{} is not written, since on {caption}, {if_empty}", path.display());
                continue;
            }
            files::write(&path, plot.draw(&caption, report.ranked_by.title()))?;
            written.push(path);
        }
    }
    Ok(written)
}

fn scored_alike(leaderboards: &[Leaderboard]) -> Vec<Vec<&Leaderboard>> {
    let mut groups: Vec<Vec<&Leaderboard>> = Vec::new();
    for board in leaderboards {
        match groups.iter_mut().find(|group| group[0].scoring == board.scoring) {
            Some(group) => group.push(board),
            None => groups.push(vec![board]),
        }
    }
    groups
}

fn against_cost(entries: &[&Summary], measure: Measure) -> Plot {
    let series = |entry: &&Summary| {
        let (x, y) = (entry.per_review.as_ref()?.cost_usd?, entry.value(measure)?);
        Some(Series { label: entry.label.clone(), points: vec![Point { x, y, interval: entry.interval(measure) }] })
    };
    let series: Vec<Series> = entries.iter().filter_map(series).collect();
    let left_out = entries.len() - series.len();
    let remark = if left_out > 0 { format!(" Left out for lack of a cost: {left_out}.") } else { String::new() };
    Plot { series, across: "Cost per review (US dollars)", remark: format!("Bars are 95% intervals.{remark}") }
}

/// A line for each entry and strategy. Contexts that were given no budget stand at their mean size.
fn against_budget(entries: &[&Summary], measure: Measure) -> Plot {
    let mut lines: BTreeMap<(&str, &str), Vec<Point>> = BTreeMap::new();
    let mut has_unbudgeted = false;
    for (entry, context) in entries.iter().flat_map(|entry| entry.by_context.iter().map(move |it| (entry, it))) {
        let ContextSummary { group, budget, mean_tokens, .. } = context;
        let y =
            group.findings.get(measure).copied().or(group.strict.overall_score.filter(|_| measure == Measure::Strict));
        let Some((x, y)) = budget.map(f64::from).or(*mean_tokens).zip(y) else { continue };
        let strategy = group.name.split('@').next().unwrap_or_default();
        lines.entry((&entry.label, strategy)).or_default().push(Point { x, y, interval: None });
        has_unbudgeted |= budget.is_none();
    }
    let series = lines.into_iter().map(|((entry, strategy), mut points)| {
        points.sort_by(|a, b| a.x.total_cmp(&b.x));
        Series { label: format!("{entry}, {strategy}"), points }
    });
    let remark = if has_unbudgeted { "A context without a budget stands at its mean size." } else { "" };
    Plot { series: series.collect(), across: "The context's budget (tokens)", remark: remark.to_owned() }
}
