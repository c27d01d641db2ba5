//! The review bots' own comments, kept as reviews.

use serde_json::{Value, json};

use super::github::{Pull, comment, sha};
use super::{build, changed, serve};
use crate::support::Scratch;

const CRASH: &str = "This will crash with a ZeroDivisionError when the cart has no prices.";

#[test]
fn a_bot_is_scored_on_the_tasks_where_it_was_at_work() {
    let by_bot = |id, body: &str, key: &str, value: Value| {
        let mut comment = comment(id, "Helper[bot]", 5, body);
        comment[key] = value;
        comment
    };
    let server = serve(vec![
        changed(4, |pull| pull.comments.push(by_bot(8, CRASH, "side", "RIGHT".into()))),
        Pull::good(3),
        changed(2, |pull| {
            pull.comments.extend([
                by_bot(0, "Of an earlier push.", "original_commit_id", sha('e', 2).into()),
                by_bot(8, "A reply.", "in_reply_to_id", 1.into()),
                by_bot(9, "Of the fix.", "original_commit_id", sha('f', 2).into()),
            ]);
        }),
        Pull::good(1),
    ]);
    let scratch = Scratch::new();
    build(&scratch, &server, "acme/shop").exits(0).says("add `--max-ai-share 1`");
    scratch.write("data/reviews/mine.jsonl", "mine");
    build(&scratch, &server, "acme/shop --max-ai-share 1").exits(0).says("helper made 2 comments on 3 tasks");
    assert_eq!(scratch.read("data/reviews/mine.jsonl"), "mine");
    let reviews: Value =
        scratch.read("data/reviews/helper.jsonl").lines().map(|it| it.parse::<Value>().unwrap()).collect();
    assert_eq!(
        reviews,
        json!([
            {"task_id": "shop__4", "issues": [{"body": CRASH, "file": "shop/cart.py", "line": 5}]},
            {"task_id": "shop__3", "issues": []},
            {"task_id": "shop__2", "issues": [{"body": "Of an earlier push.", "file": "shop/cart.py", "line": null}]},
        ])
    );
    let run = "run --dataset data --reviews data/reviews/helper.jsonl --split helper --embedder lexical --json";
    let entry = scratch.run(run).exits(0).json()["entries"][0].take();
    assert_eq!([&entry["records"], &entry["failed"]], [3, 0]);
}
