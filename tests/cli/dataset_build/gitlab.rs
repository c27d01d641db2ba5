//! A build from a stand-in for GitLab's REST API.
//!
//! A merge request branched at `a`, was reviewed at `c`, and was merged at `f`, which put two lines above the code.

use serde_json::{Value, json};

use super::github::{BUGGY_LINE, sha};
use super::{WINDOW, rows};
use crate::support::server::{Request, Response, Server};
use crate::support::{Output, Scratch};

fn note(id: u64, author: &str, body: &str, position: Value) -> Value {
    json!({"id": id, "body": body, "author": {"username": author}, "created_at": "2025-06-02T09:00:00.000Z",
        "system": false, "position": position})
}

fn threads(number: u64) -> Value {
    let at = |head, old_line: Option<u32>, new_line: Option<u32>| {
        json!({"base_sha": sha('a', number), "head_sha": sha(head, number), "position_type": "text",
            "old_path": "shop/cart.py", "new_path": "shop/cart.py", "old_line": old_line, "new_line": new_line})
    };
    let crash = "This will crash with a ZeroDivisionError when the cart has no prices.";
    let currency = "The sum is wrong when one of the prices is in another currency.";
    let callers = "Callers expect the sum here, so this line should not go away.";
    let mut system = note(5, "author", "changed this line in version 2 of the diff", Value::Null);
    system["system"] = true.into();
    let threads = [
        vec![note(1, "first", crash, at('c', None, Some(5))), note(4, "author", "Done.", Value::Null), system],
        vec![note(2, "second", currency, at('f', Some(4), Some(6)))],
        vec![note(3, "second", callers, at('f', Some(5), None))],
        vec![note(6, "project_7_bot_4ffc", crash, at('c', None, Some(5)))],
        vec![note(7, "first", crash, Value::Null)],
    ];
    json!(threads.map(|notes| json!({"notes": notes})))
}

fn comparison(query: &str) -> Value {
    let file = |diff: &str| json!({"old_path": "shop/cart.py", "new_path": "shop/cart.py", "diff": diff});
    if query.contains("straight") {
        return json!({"diffs": [file("@@ -1 +1,3 @@\n+a\n+b\n import math\n")]});
    }
    let hunk = format!("@@ -4,2 +4,2 @@\n     amount = sum(prices)\n-    return amount\n+    {BUGGY_LINE}\n");
    let image =
        json!({"old_path": "logo.png", "new_path": "logo.png", "new_file": true, "diff": "Binary files differ"});
    json!({"compare_timeout": query.contains(&sha('c', 2)), "diffs": [file(&hunk), image]})
}

fn answer(request: &Request) -> Response {
    let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
    let Some(path) = path.strip_prefix("/api/v4/projects/acme%2Fweb%2Fshop") else {
        return Response::json(404, &json!({"message": "404 Project Not Found"}));
    };
    let listed = |number| {
        json!([{"iid": number, "id": 900, "title": "Fix the total", "description": null, "labels": ["bug"],
            "author": {"username": "author"}, "target_branch": "main", "sha": sha('f', number),
            "created_at": "2025-06-01T09:00:00.000Z", "merged_at": "2025-06-03T11:00:00.000+02:00"}])
    };
    let body = match path.split('/').skip(1).collect::<Vec<_>>()[..] {
        [] => json!({"path_with_namespace": "acme/web/shop", "visibility": "public", "default_branch": "main"}),
        ["merge_requests"] if query.contains("&page=2") => listed(1),
        ["merge_requests"] => {
            let link = format!("<http://{}{}&page=2>; rel=\"next\"", request.headers["host"], request.path);
            return Response::json(200, &listed(2)).header("link", &link);
        }
        ["merge_requests", number, "discussions"] => threads(number.parse().unwrap()),
        ["merge_requests", number, "versions"] => {
            let number = number.parse().unwrap();
            let version = |head, day| {
                json!({"head_commit_sha": sha(head, number), "base_commit_sha": sha('a', number),
                    "created_at": format!("2025-06-0{day}T09:00:00Z")})
            };
            json!([version('f', 3), version('c', 1)])
        }
        ["merge_requests", _, "reviewers"] => json!([{"user": {"username": "first"}, "state": "requested_changes"}]),
        ["repository", "compare"] => comparison(query),
        ["repository", "tree"] => {
            let paths = [".gitlab-ci.yml", "shop/checkout.py", "tests/test_cart.py"];
            json!(paths.map(|path| json!({"path": path, "mode": "100644"})))
        }
        ["repository", "files", name, "raw"] => return Response::new(200, format!("# {name} {query}\n")),
        _ => return Response::new(404, ""),
    };
    Response::json(200, &body)
}

#[test]
fn comments_are_put_back_on_the_version_that_their_writers_saw() {
    let (scratch, server) = (Scratch::new(), Server::start(answer));
    let repositories = format!("{}/acme/web/shop/-/merge_requests acme/typo", server.url());
    let mut command =
        scratch.command(&format!("dataset build {repositories} --api-url {}/api/v4 --out data {WINDOW}", server.url()));
    Output::of(command.env("GITLAB_TOKEN", "for-gitlab").env("GITHUB_TOKEN", "other"))
        .exits(0)
        .says("acme/typo: not found");
    assert!(server.requests().iter().all(|request| request.headers["authorization"] == "Bearer for-gitlab"));
    assert_eq!(scratch.json("data/build.json")["funnel"], json!({"diff_too_large": 1}));

    let row = &rows(&scratch)[0];
    assert_eq!(
        json!(["task_id", "base_commit", "head_commit", "changed_files", "has_requested_changes"].map(|key| &row[key])),
        json!(["shop__1", sha('a', 1), sha('c', 1), ["shop/cart.py", "logo.png"], true])
    );
    let comments = scratch.json("data/annotations/shop__1_human.json")["comments"].take();
    let brief: Value =
        comments.as_array().unwrap().iter().map(|it| json!([it["side"], it["line"], it["excluded"]])).collect();
    assert_eq!(
        brief,
        json!([
            ["right", 5, null],
            ["right", 4, null],
            ["left", 5, null],
            ["right", 5, "reply"],
            ["right", 5, "bot_or_ai"]
        ])
    );
    assert_eq!(
        scratch.read("data/sources/shop__1/head/shop/checkout.py"),
        format!("# shop%2Fcheckout.py ref={}\n", sha('c', 1))
    );
    assert_eq!(scratch.json("data/reviews/project_7_bot_4ffc.jsonl")["issues"][0]["line"], 5);
    scratch.run("dataset check data --strict").exits(0);
}
