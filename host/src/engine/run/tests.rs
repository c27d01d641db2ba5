use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::{Event, Finished, RunSpec};
use crate::engine::Engine;

fn spec(out: &std::path::Path, repeats: u32) -> RunSpec {
    let cast = json!({"reviewers": ["quote"], "embedder": "lexical"});
    let spec: RunSpec = serde_json::from_value(json!({"out": out, "repeats": repeats, "cast": cast})).unwrap();
    serde_json::from_str(&serde_json::to_string(&spec).unwrap()).unwrap()
}

/// Also gives how many records it told of.
async fn run(
    engine: Arc<Engine>,
    spec: RunSpec,
    on_record: impl Fn(&CancellationToken) + Send + Sync,
) -> (Finished, usize) {
    let (cancel, records) = (CancellationToken::new(), AtomicUsize::new(0));
    let events = |event: Event| {
        if let Event::Record { .. } = event {
            records.fetch_add(1, Ordering::Relaxed);
            on_record(&cancel);
        }
    };
    let finished = engine.plan(spec).await.unwrap().run(&events, &cancel).await.unwrap();
    (finished, records.load(Ordering::Relaxed))
}

#[tokio::test(flavor = "multi_thread")]
async fn two_runs_share_a_process_and_one_is_cancelled() {
    let (engine, folder) = (Arc::new(Engine::new().unwrap()), tempfile::tempdir().unwrap());
    // The long run is cancelled once both are under way.
    let short_is_under_way = CancellationToken::new();
    let (tell, is_told) = (short_is_under_way.clone(), short_is_under_way);
    let cancel_long = move |cancel: &CancellationToken| {
        if is_told.is_cancelled() {
            cancel.cancel();
        }
    };
    let long = tokio::spawn(run(engine.clone(), spec(&folder.path().join("long"), 1000), cancel_long));
    let short = tokio::spawn(run(engine, spec(&folder.path().join("short"), 4), move |_| tell.cancel()));

    let ((long, of_long), (short, of_short)) = (long.await.unwrap(), short.await.unwrap());
    assert_eq!((long.is_complete, long.problems[0].to_string()), (false, "interrupted".to_owned()));
    assert!((1..15_000).contains(&of_long), "{of_long}");
    assert_eq!((short.is_complete, short.problems.len(), of_short), (true, 0, 60));
}

#[tokio::test]
async fn a_spec_is_held_to_what_the_flags_take() {
    let engine = Engine::new().unwrap();
    for (spec, cause) in [
        (json!({"repeats": 0}), "--repeats"),
        (json!({"concurrency": 5000}), "--concurrency"),
        (json!({"shard": {"index": 3, "count": 2}}), "--shard"),
        (json!({"max_cost_per_entry": -1}), "--max-cost-per-entry"),
        (json!({"reviews": ["a.jsonl"], "repeats": 2}), "--reviews"),
        (json!({"cast": {"limits": {"max_fule": 1}}}), "no limit max_fule"),
    ] {
        let error = engine.plan(serde_json::from_value(spec).unwrap()).await.err().unwrap();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
