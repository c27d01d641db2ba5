//! Any bytes are read or refused, as paths, as a tool's output and as a file of JSON Lines or CSV.
#![no_main]

use reviewbox_fuzz::storage::input::issues::{self, Purpose};
use reviewbox_fuzz::storage::input::{self, RowFile};
use reviewbox_fuzz::storage::reviews::{Warnings, keys, output};
use reviewbox_fuzz::values::{json, place::place};
use serde_json::Value;

const DIFF: &str = include_str!("../../tests/fixtures/cases/change.diff");

fn check(items: &Value) {
    let Ok(mut review) = issues::read(items, Purpose::Gate) else { return };
    assert_eq!(review.issues.len() + review.empty, items.as_array().unwrap().len());
    let unplaced = place(&mut review.issues, DIFF, None);
    let mut files: Vec<&str> = review.issues.iter().filter_map(|issue| issue.file.as_deref()).collect();
    files.retain(|file| !["shop/cart.py", "shop/tax.py"].contains(file));
    assert_eq!(files.len(), unplaced);
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check(&String::from_utf8_lossy(bytes).lines().map(|path| serde_json::json!({"body": "b", "file": path})).collect());
    if let Ok(items) = input::read_lossy("f", bytes).and_then(|text| output::tool_output("f", &text, DIFF)) {
        json::parse(items).iter().for_each(check);
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let Ok(mut file) = RowFile::open(file.path()) else { return };
    for row in file.rows_or_table("task_id").into_iter().flatten().flatten() {
        if let Ok(items) = keys::issues(&[row.value], &mut Warnings::new()) {
            check(&items.into());
        }
    }
});
