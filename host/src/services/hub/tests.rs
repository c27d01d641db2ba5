use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use serde_json::json;
use tempfile::TempDir;

use self::server::{Request, Response, Server};
use super::*;

#[allow(dead_code, reason = "shared with the black-box tests")]
#[path = "../../../../tests/support/server.rs"]
mod server;

const CONTENT: &str = "hello world\n";
/// From `git hash-object`.
const GIT_OID: &str = "3b18e512dba79e4c8300dd08aeb37f8e728b8dad";

/// A hub whose answer also depends on how many requests came before.
fn hub(answer: impl Fn(usize, &Request) -> Response + Send + Sync + 'static) -> Server {
    let asked = AtomicUsize::new(0);
    Server::start(move |request| answer(asked.fetch_add(1, Ordering::SeqCst), request))
}

fn repo(kind: &'static str, hub: &Server, cache: &TempDir) -> Repo {
    let longest_silence = Duration::from_secs(30);
    let access = Access { endpoint: hub.url(), token: Some("secret".into()), offline: false, longest_silence };
    Repo { kind, name: "acme/set".into(), commit: "c0ffee".into(), cache: cache.path().into(), access }
}

fn file(oid: impl ToString) -> [RemoteFile; 1] {
    [RemoteFile { path: "a b/c#.txt".into(), size: CONTENT.len() as u64, oid: oid.to_string() }]
}

async fn content(repo: &Repo, oid: impl ToString) -> Result<String> {
    Ok(fs::read_to_string(repo.download(&file(oid)).await?.join("a b/c#.txt"))?)
}

#[tokio::test]
async fn lists_every_page() {
    let hub = hub(|asked, _| match asked {
        0 => Response::json(200, &json!([{"type": "directory", "path": "a"}]))
            .header("link", "<https://hub.test/tree?recursive=true&cursor=2>; rel=\"next\""),
        1 => Response::new(503, ""),
        _ => {
            let lfs = json!({"oid": Digest::of(CONTENT)});
            Response::json(
                200,
                &json!([{"type": "file", "path": "a b/c#.txt", "size": 12, "oid": GIT_OID, "lfs": lfs}]),
            )
        }
    });
    let cache = TempDir::new().unwrap();
    let mut repo = repo("datasets", &hub, &cache);
    assert_eq!(repo.list().await.unwrap(), file(Digest::of(CONTENT)));
    (repo.access.offline, repo.access.endpoint) = (true, format!("{}/mirror", hub.url()));
    assert_eq!(repo.list().await.unwrap(), file(Digest::of(CONTENT)));
    assert_eq!(hub.requests()[2].path, "/api/datasets/acme/set/tree/c0ffee?recursive=true&cursor=2");
}

#[tokio::test]
async fn a_cut_download_goes_on_where_it_stopped() {
    let hub = hub(|_, request| match request.headers.get("range") {
        None => Response::new(200, CONTENT).cut_after(5),
        Some(range) => Response::new(206, &CONTENT[range[6..].trim_end_matches('-').parse().unwrap()..]),
    });
    let cache = TempDir::new().unwrap();
    assert_eq!(content(&repo("datasets", &hub, &cache), GIT_OID).await.unwrap(), CONTENT);
    let resumed = &hub.requests()[1];
    assert_eq!(resumed.path, "/datasets/acme/set/resolve/c0ffee/a%20b/c%23.txt");
    assert_eq!([&resumed.headers["range"], &resumed.headers["authorization"]], ["bytes=5-", "Bearer secret"]);
    assert!(cache.path().join("datasets--acme--set/blobs").join(GIT_OID).is_file());
}

#[tokio::test]
async fn a_bad_leftover_is_thrown_away() {
    for (leftover, honours_range) in [("wrong", true), ("wrong", false), ("far longer than the file", true)] {
        let hub = hub(move |_, request| match request.headers.get("range") {
            Some(_) if honours_range => Response::new(206, &CONTENT[5..]),
            _ => Response::new(200, CONTENT),
        });
        let cache = TempDir::new().unwrap();
        let repo = repo("datasets", &hub, &cache);
        files::write(&repo.blob(&file(GIT_OID)[0]).with_extension("incomplete"), leftover).unwrap();
        assert_eq!(content(&repo, GIT_OID).await.unwrap(), CONTENT);
    }
}

#[tokio::test]
async fn wrong_content_never_gets_the_name() {
    let (hub, cache) = (hub(|_, _| Response::new(200, "hello wor1d\n")), TempDir::new().unwrap());
    let repo = repo("datasets", &hub, &cache);
    let error = content(&repo, Digest::of(CONTENT)).await.unwrap_err();
    assert!(format!("{error:#}").contains("does not match its checksum"), "{error:#}");
    assert!(!repo.snapshot().exists());
}

#[tokio::test]
async fn waits_out_a_rate_limit_unless_it_is_too_long() {
    for (wait, succeeds) in [("0", true), ("86400", false)] {
        let hub = hub(move |asked, _| match asked {
            0 => Response::new(429, "").header("ratelimit", &format!("\"resolvers\";r=0;t={wait}")),
            _ => Response::new(200, CONTENT),
        });
        let (cache, start) = (TempDir::new().unwrap(), Instant::now());
        assert_eq!(content(&repo("datasets", &hub, &cache), GIT_OID).await.is_ok(), succeeds);
        assert!(!succeeds || start.elapsed() >= Duration::from_secs(1));
    }
}

#[tokio::test]
async fn two_at_once_download_once_and_then_work_offline() {
    let (hub, cache) = (hub(|_, _| Response::new(200, CONTENT)), TempDir::new().unwrap());
    let (first, mut second) = (repo("datasets", &hub, &cache), repo("datasets", &hub, &cache));
    let both = tokio::try_join!(content(&first, GIT_OID), content(&second, GIT_OID)).unwrap();
    assert_eq!([both.0, both.1], [CONTENT; 2]);
    (second.access.offline, second.commit) = (true, "another".into());
    assert_eq!(content(&second, GIT_OID).await.unwrap(), CONTENT);
    assert_eq!(hub.requests().len(), 1);
}

#[tokio::test]
async fn a_model_may_come_from_main_and_another_host_gets_no_token() {
    let store = hub(|_, _| Response::new(200, CONTENT));
    let address = store.url();
    let hub = hub(move |_, request| match request.path.starts_with("/acme/set/resolve/main/") {
        true => Response::new(302, "").header("location", &address),
        false => Response::new(404, ""),
    });
    assert_eq!(content(&repo("models", &hub, &TempDir::new().unwrap()), GIT_OID).await.unwrap(), CONTENT);
    assert!(!store.requests()[0].headers.contains_key("authorization"));
}

#[test]
fn a_listed_name_cannot_leave_the_cache() {
    let check = |path: &str, oid: &str| RemoteFile { path: path.into(), size: 1, oid: oid.into() }.check();
    assert!(check("contexts/config_A/a.b__1.json", GIT_OID).is_ok());
    for path in ["", "/etc/x", "../x", "a/../../x", "a//b", "./a", "a\\..\\b", "a/"] {
        assert!(check(path, GIT_OID).is_err(), "{path}");
    }
    assert!(check("a", &format!("../{}", &GIT_OID[3..])).is_err());
}
