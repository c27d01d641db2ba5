//! A seeded split, stratified by difficulty as the paper's `eval_100` is.

use std::collections::BTreeMap;

use crate::values::digest::Digest;
use crate::values::task::{DIFFICULTIES, TaskInfo};

/// Types 1, 2 and 3 in the proportion 40:40:20.
const TURNS: [usize; 5] = [0, 1, 2, 0, 1];

/// The types take turns, so one with too few tasks leaves its places to the others.
pub fn draw(tasks: &[TaskInfo], size: usize, seed: u64) -> Vec<String> {
    let mut by_type: BTreeMap<&str, BTreeMap<Digest, &String>> = BTreeMap::new();
    for task in tasks {
        let lot = Digest::of_json(&(seed, &task.id));
        by_type.entry(task.difficulty.as_deref().unwrap_or_default()).or_default().insert(lot, &task.id);
    }
    let turns = TURNS.iter().cycle().take(TURNS.len() * tasks.len());
    let drawn = turns.filter_map(|&turn| Some(by_type.get_mut(DIFFICULTIES[turn])?.pop_first()?.1.clone()));
    drawn.take(size).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tasks(counts: [usize; 3]) -> Vec<TaskInfo> {
        let task = |kind: usize, number| TaskInfo {
            id: format!("{kind}-{number}"),
            file_stem: String::new(),
            repo: None,
            pr_number: None,
            difficulty: Some(DIFFICULTIES[kind].into()),
            language: None,
            input_digest: Digest::of(""),
            clean: false,
            benchmark: None,
        };
        (0..3).flat_map(|kind| (0..counts[kind]).map(move |number| task(kind, number))).collect()
    }

    #[test]
    fn types_are_drawn_forty_forty_twenty_while_they_last() {
        for (available, expected) in
            [([200, 90, 60], [40, 40, 20]), ([200, 10, 0], [90, 10, 0]), ([3, 2, 9], [3, 2, 9])]
        {
            let ids = draw(&tasks(available), 100, 0);
            assert_eq!(['0', '1', '2'].map(|kind| ids.iter().filter(|id| id.starts_with(kind)).count()), expected);
        }
    }

    #[test]
    fn only_the_seed_changes_the_draw() {
        let mut tasks = tasks([50, 50, 50]);
        let first = draw(&tasks, 10, 1);
        tasks.reverse();
        assert_eq!(draw(&tasks, 10, 1), first);
        assert_ne!(draw(&tasks, 10, 2), first);
    }
}
