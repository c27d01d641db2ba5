//! What is taken in, and what is refused at once.

use reqwest::Method;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::harness::{Board, asking, fixed, text, until};
use crate::support::guest;
use crate::support::server::{Response, Server};

#[test]
fn a_bad_upload_is_refused_with_its_reason() {
    let board = Board::new();
    let (token, site) = (board.team("acme"), board.serve("--max-plugin-size 2MiB"));
    let foreign = r#"(component (import "acme:tools/shell@1.0.0" (instance (export "run" (func))))
        (instance $review) (export "reviewbox:plugin/review@1.0.0" (instance $review)))"#;
    let hollow = r#"(component (instance $review) (export "reviewbox:plugin/review@1.0.0" (instance $review)))"#;
    let peeking = guest::reviewer("", "(call $comments (i32.const 0) (i32.const 0)) (call $ok «[]»)");
    for (bytes, status, reason) in [
        (Vec::new(), 422, "empty"),
        (b"<html>".to_vec(), 422, "not a WebAssembly component"),
        (wat::parse_str("(module)").unwrap(), 422, "reviewbox plugin build"),
        (fixed(0)[..300].to_vec(), 422, "not a valid"),
        (guest::strategy("(call $ok «text»)"), 422, "not a reviewer"),
        (peeking, 422, "only a judge may see ground truth"),
        (wat::parse_str(foreign).unwrap(), 422, "acme:tools/shell"),
        (wat::parse_str(hollow).unwrap(), 422, "review"),
        (std::fs::read(crate::support::repository("host/builtins/reviewer-llm.wasm")).unwrap(), 422, "no model"),
        (vec![0; 8 << 20], 413, "2.0 MiB"),
    ] {
        let answer = site.upload(&token, "a", &bytes).is(status).says(reason);
        assert!(!answer.text.contains(board.scratch.path("").to_str().unwrap()), "{}", answer.text);
    }
    for name in ["", &"n".repeat(65), "a\u{1b}[2J", "a\0", "a\u{202e}b"] {
        site.upload(&token, name, &fixed(0)).is(400).says("printable");
    }
    assert_eq!(site.api(Method::GET, &token, "submissions").json(), json!({"submissions": []}));
    assert_eq!(board.scratch.files("data/components").len(), 1, "only the start-up's trial");
    // It imports the model's interface, and may do without.
    site.scored(&token, &site.submit(&token, "../../a", &asking(0)));
}

#[test]
fn a_compiler_over_its_limit_costs_only_that_upload() {
    let board = Board::new();
    let token = board.team("acme");
    // The first start leaves the built-in plugins compiled.
    drop(board.serve(""));
    let site = board.serve("--compile-timeout 0.001");
    let unseen = fixed(rand::random::<u32>() as usize);
    site.upload(&token, "a", &unseen).is(422).says("too long to compile");
    site.get("/healthz").is(200);
}

#[test]
fn a_command_is_taken_only_when_allowed_and_only_as_plain_files() {
    let board = Board::new();
    let token = board.team("acme");
    board.scratch.write("acme/reviewer.toml", r#"command = ["sh", "/plugin/review.sh"]"#);
    board.scratch.write("acme/review.sh", "true");
    board.scratch.write("acme/.env", "KEY=private");
    board.submit_command(&board.serve("--workers 0"), &token, "acme/reviewer.toml").exits(2).says("only components");

    let site = board.serve("--workers 0 --allow-commands");
    let send = || board.submit_command(&site, &token, "acme/reviewer.toml --json").exits(0).json();
    assert_eq!(send()["id"], send()["id"]);
    let kept = board.scratch.files(&format!("data/components/{}", text(&send()["digest"])));
    assert_eq!(Vec::from_iter(kept.keys()), ["review.sh", "reviewer.toml"]);
    for (name, kind, content, reason) in [
        ("../outside", tar::EntryType::Regular, "", "leads out"),
        ("reviewer.toml", tar::EntryType::Symlink, "", "not a plain file"),
        ("review.sh", tar::EntryType::Regular, "", "no reviewer.toml"),
        ("reviewer.toml", tar::EntryType::Regular, "image = 'acme.test/x'", "no containers"),
        ("reviewer.toml", tar::EntryType::Regular, "", "cannot use reviewer.toml"),
    ] {
        let (mut header, mut archive) = (tar::Header::new_gnu(), tar::Builder::new(Vec::new()));
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_entry_type(kind);
        header.set_mode(0o644);
        header.set_size(content.len() as u64);
        header.set_cksum();
        archive.append(&header, content.as_bytes()).unwrap();
        site.upload(&token, "a", &archive.into_inner().unwrap()).is(422).says(reason);
    }
}

#[test]
fn the_same_bytes_are_one_submission_of_each_team() {
    let board = Board::new();
    let (acme, rival, site) = (board.team("acme"), board.team("rival"), board.serve("--workers 0"));
    let bytes = fixed(0);
    let ids = std::thread::scope(|scope| {
        let senders = [0; 4].map(|_| scope.spawn(|| text(&site.upload(&acme, "a", &bytes).json()["id"])));
        senders.map(|sender| sender.join().unwrap())
    });
    assert!(ids.iter().all(|id| *id == ids[0]));
    assert_eq!(site.upload(&acme, "renamed", &bytes).is(200).json()["name"], "a");
    assert_ne!(site.submit(&rival, "a", &bytes), ids[0]);
}

#[test]
fn a_reference_needs_a_digest_and_an_allowed_registry() {
    let digest = |bytes: &[u8]| format!("sha256:{}", hex::encode(Sha256::digest(bytes)));
    let component = fixed(rand::random::<u32>() as usize);
    let manifest = json!({
        "schemaVersion": 2,
        "config": {"mediaType": "application/vnd.wasm.config.v0+json", "digest": digest(b"{}"), "size": 2},
        "layers": [{"mediaType": "application/wasm", "digest": digest(&component), "size": component.len()}],
    });
    let pin = digest(manifest.to_string().as_bytes());
    let registry = Server::start(move |request| match request.path.contains("/manifests/") {
        true => Response::json(200, &manifest),
        false => Response::new(200, component.clone()),
    });
    let other = Server::start(|_| Response::new(404, ""));
    let (host, board) = (registry.address, Board::new());
    let (token, site) = (board.team("acme"), board.serve(&format!("--allow-registry {host}/entries")));
    for (reference, reason) in [
        (format!("oci://{host}/entries/lint:1.0"), "digest"),
        (format!("oci://{host}/entries-private/lint@{pin}"), "takes references only"),
        (format!("oci://{}/entries/lint@{pin}", other.address), "takes references only"),
    ] {
        board.submit_command(&site, &token, &reference).exits(2).says(reason);
    }
    assert!(registry.requests().is_empty() && other.requests().is_empty());
    let reference = format!("oci://{host}/entries/lint@{pin}");
    let submission = board.submit_command(&site, &token, &format!("{reference} --wait --json")).exits(0).json();
    assert_eq!([&submission["name"], &submission["source"], &submission["state"]], ["lint", &reference, "scored"]);
}

#[test]
fn an_upload_is_pruned_once_all_who_sent_it_have_withdrawn() {
    let board = Board::new();
    let (acme, rival, site) = (board.team("acme"), board.team("rival"), board.serve("--workers 0 --allow-commands"));
    board.scratch.write("tool/reviewer.toml", r#"command = ["true"]"#);
    let command = board.submit_command(&site, &acme, "tool/reviewer.toml --json").exits(0).json();
    let [shared, own] = [0, 1].map(|number| site.upload(&acme, "a", &fixed(number)).is(201).json());
    site.submit(&rival, "r", &fixed(0));
    for submission in [&command, &shared, &own] {
        site.api(Method::DELETE, &acme, &format!("submissions/{}", text(&submission["id"]))).is(200);
    }
    drop(site);
    board.scratch.write("data/components/.partial-killed/reviewer.toml", "");
    board.scratch.write("data/components/unknown.wasm", "");
    let is_kept = |name: &str| board.scratch.path(&format!("data/components/{name}")).exists();
    let [shared, own] = [shared, own].map(|submission| text(&submission["digest"]) + ".wasm");
    let unneeded = [own.as_str(), &text(&command["digest"]), ".partial-killed"];
    assert!(unneeded.into_iter().all(is_kept));

    let site = board.serve("");
    until("they are pruned", || (!unneeded.into_iter().any(is_kept)).then_some(()));
    assert!(is_kept(&shared) && is_kept("unknown.wasm"));
    site.scored(&acme, &site.submit(&acme, "a", &fixed(1)));
}
