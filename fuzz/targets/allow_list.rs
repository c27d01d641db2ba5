//! A grant reads back as itself, and covers no URL of another host.
#![no_main]

use reviewbox_fuzz::values::host::Host;
use url::Url;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (grant, other) = text.split_once('\n').unwrap_or((text, ""));
    let Ok(host) = grant.parse::<Host>() else { return };
    assert_eq!(host.to_string().parse(), Ok(host.clone()));
    let own = Url::parse(&format!("https://{host}/")).expect("a grant is a URL's host");
    assert!(host.covers(&own));
    if let Ok(other) = Url::parse(other) {
        assert!(!host.covers(&other) || other.host() == own.host());
    }
});
