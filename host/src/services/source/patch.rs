//! A file as a diff leaves it, for a task that has a base commit and no head.

use anyhow::{Result, ensure};
use reviewbox_sdk::diff::{FileDiff, LineKind};

pub fn apply(file: &FileDiff, before: &str) -> Result<String> {
    let (mut old, mut taken, mut after) = (before.split_inclusive('\n'), 0, String::new());
    for hunk in &file.hunks {
        // A hunk that only adds names the line above it.
        let above = hunk.old_start.saturating_sub(u32::from(hunk.old_len > 0)).saturating_sub(taken);
        after.extend(old.by_ref().take(above as usize));
        taken = taken.saturating_add(above);
        for line in hunk.lines() {
            if line.kind == LineKind::Added {
                after.extend([line.text, if line.lacks_newline { "" } else { "\n" }]);
                continue;
            }
            let found = old.next().unwrap_or_default();
            taken = taken.saturating_add(1);
            ensure!(
                found.trim_end() == line.text.trim_end(),
                "the diff doesn't fit line {taken} of {} at the base",
                file.path()
            );
            after.extend((line.kind != LineKind::Removed).then_some(found));
        }
    }
    after.extend(old);
    Ok(after)
}
