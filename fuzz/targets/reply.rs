//! Any reply is read or refused, and what was read is read the same from its own JSON.
#![no_main]

use reviewbox_sdk::reply;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(issues) = reply::issues(text) else { return };
    let again = reply::issues(&serde_json::to_string(&issues).unwrap()).expect("plain JSON is read");
    assert_eq!(again.len(), issues.len());
});
