//! What released versions stored of command reviewers. tests/cli/compatibility.rs has the rest.
#![cfg(target_os = "linux")]

use crate::support::provider::Provider;
use crate::support::released::{self, RUN};

#[test]
fn an_old_command_runs_and_its_entry_resumes_without_a_call() {
    for scratch in released::with("one-call") {
        for (out, calls) in [("run", 0), ("fresh", 2)] {
            let provider = Provider::scripted(|call| call.reply(r#"{"findings": []}"#));
            provider.run(&scratch, &format!("{RUN} --reviewer ./one-call --out {out}")).exits(0);
            assert_eq!(provider.calls().len(), calls);
            assert_eq!(
                scratch.json(&format!("{out}/one-call+openai_m__judge_similarity/records/diff/relay__88.json"))["status"],
                "scored"
            );
        }
    }
}
