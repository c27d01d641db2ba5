//! The HTML report in headless Chromium. browser.mjs has the steps, and needs `npm ci`.

use std::process::Command;

use crate::support::written::{HOSTILE, Written};
use crate::support::{Output, Scratch, repository};

#[test]
fn the_page_works_in_a_browser() {
    let scratch = Scratch::new();
    let rising: Vec<f64> = (0..60).map(|task| f64::from(task) / 100.0).collect();
    Written::with_contexts("zeta", &[("A", &[0.75; 60]), ("B", &[0.5; 60])]).save(&scratch, "run/zeta");
    Written::with_contexts("alpha", &[("A", &rising), ("B", &rising)])
        .failed(3, "reviewer", "out of fuel")
        .save(&scratch, "run/alpha");
    Written::new("a", &[0.5; 3]).spelled_with(HOSTILE).save(&scratch, "hostile/a");
    for entry in 0..12 {
        let scores: Vec<f64> = (0..20).map(|task| f64::from(entry * (1 + task % 3)) / 100.0).collect();
        Written::new(&format!("tool-{entry}"), &scores).save(&scratch, &format!("crowd/tool-{entry}"));
    }
    scratch.run("report crowd --html crowd.html").exits(0);
    scratch.run("report run --published --html page.html").exits(0);
    scratch.run("report run --hide-ground-truth --html hidden.html").exits(0);
    scratch.run("report hostile --html hostile.html").exits(0);
    scratch.run("run --tasks ledger__412 snapshelf__164 --reviewer quote --embedder lexical --out real").exits(0);
    scratch.run("report real --html real.html").exits(0);
    let mut node = Command::new("node");
    Output::of(node.arg(repository("tests/toolchains/browser.mjs")).current_dir(scratch.path(""))).exits(0);
}
