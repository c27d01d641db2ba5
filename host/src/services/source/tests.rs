use std::fs;

use tempfile::TempDir;

use super::Revision::{Base, Head};
use super::*;

/// A repository of three commits, whose second is also shipped as `shipped/head`.
struct Fixture {
    folder: TempDir,
    commits: Vec<String>,
}

impl Fixture {
    fn new() -> Self {
        let mut fixture = Self { folder: TempDir::new().unwrap(), commits: Vec::new() };
        fs::write(fixture.path("outside.txt"), "secret").unwrap();
        fixture.fill("shipped/head");
        fs::create_dir_all(fixture.path("acme/shop")).unwrap();
        fixture.git(&["init", "--quiet"]);
        fs::write(fixture.path("acme/shop/old.txt"), "old").unwrap();
        fixture.commit();
        fs::remove_file(fixture.path("acme/shop/old.txt")).unwrap();
        fixture.fill("acme/shop");
        fixture.commit();
        fs::write(fixture.path("acme/shop/later.txt"), "secret").unwrap();
        fixture.commit();
        fixture
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn fill(&self, root: &str) {
        let root = self.path(root);
        fs::create_dir_all(root.join("src")).unwrap();
        fs::write(root.join("src/a.py"), "def pay():\r\n    pay()\r\n").unwrap();
        fs::write(root.join("src-é b.txt"), format!("pay {}", "é".repeat(9000))).unwrap();
        fs::write(root.join("binary.py"), b"pay\0").unwrap();
        fs::write(root.join("latin1.py"), b"pay \xe9").unwrap();
        fs::write(root.join("huge.py"), "pay\n".repeat(MAX_FILE_BYTES as usize / 4 + 1)).unwrap();
        #[cfg(unix)]
        for (target, link) in [(self.path("outside.txt"), "link.txt"), (self.path(""), "up")] {
            std::os::unix::fs::symlink(target, root.join(link)).unwrap();
        }
    }

    fn git(&self, arguments: &[&str]) -> String {
        let mut git = git::command();
        git.current_dir(self.path("acme/shop")).env("GIT_CONFIG_GLOBAL", self.path("no-config"));
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.test", "-c", "core.autocrlf=false"]);
        String::from_utf8(git::output(git.args(arguments)).unwrap()).unwrap().trim().into()
    }

    fn commit(&mut self) {
        self.git(&["add", "."]);
        self.git(&["commit", "--quiet", "-m", "change"]);
        self.commits.push(self.git(&["rev-parse", "HEAD"]));
    }

    fn in_clone(&self, head: &str) -> Sources {
        let origin = Origin {
            repo: Some("acme/shop".into()),
            base_commit: Some(self.commits[0].clone()),
            head_commit: Some(head.into()),
            ..Origin::default()
        };
        Sources::new(&origin, &SourceSpec { repos: Some(self.path("")), no_fetch: true })
    }

    fn shipped(&self, name: &str) -> Sources {
        Sources::new(&Origin { shipped: Some(self.path(name)), ..Origin::default() }, &SourceSpec::default())
    }
}

#[test]
fn shipped_and_committed_files_answer_alike() {
    let fixture = Fixture::new();
    for sources in [fixture.shipped("shipped"), fixture.in_clone(&fixture.commits[1])] {
        assert_eq!(sources.list(Head, "").unwrap(), ["binary.py", "huge.py", "latin1.py", "src-é b.txt", "src/a.py"]);
        assert_eq!(sources.list(Head, "src/").unwrap(), ["src/a.py"]);
        assert_eq!(sources.read(Head, "./src/a.py").unwrap(), "def pay():\r\n    pay()\r\n");
        assert_eq!(sources.outline(Head, "src/a.py").unwrap().unwrap().symbols[0].name, "pay");
        for (path, error) in
            [("binary.py", ReadError::NotText), ("latin1.py", ReadError::NotText), ("huge.py", ReadError::TooLarge)]
        {
            assert_eq!(sources.read(Head, path), Err(error.clone()));
            assert_eq!(sources.outline(Head, path), Err(error));
        }

        let found = sources.search(Head, "pay", "", 3).unwrap();
        let hits: Vec<_> = found.hits.iter().map(|hit| (hit.path.as_str(), hit.line, hit.text.len())).collect();
        assert_eq!(hits, [("src-é b.txt", 1, 500), ("src/a.py", 1, 10), ("src/a.py", 2, 9)]);
        assert!(!found.truncated && sources.search(Head, "pay", "", 2).unwrap().truncated);
        assert_eq!(sources.search(Head, r"\(\)$", "src/", u32::MAX).unwrap().hits.len(), 1);
        for pattern in ["(", "(a{1000}){1000}", &"a".repeat(5000)] {
            assert!(matches!(sources.search(Head, pattern, "", 1), Err(ReadError::Other(_))));
        }
    }
}

#[test]
fn nothing_outside_the_two_trees_is_reachable() {
    let fixture = Fixture::new();
    let outside = fixture.path("outside.txt");
    for sources in [fixture.shipped("shipped"), fixture.in_clone(&fixture.commits[1])] {
        let paths = ["../../outside.txt", "link.txt", "up/outside.txt", "later.txt", ".git/HEAD", "src", "", "old.txt"];
        for path in paths.into_iter().chain(outside.to_str()) {
            assert_eq!(sources.read(Head, path), Err(ReadError::NotFound), "{path}");
        }
        assert_eq!(sources.list(Head, "../"), Ok(Vec::new()));
        assert_eq!(sources.search(Head, "secret", "", 9), Ok(SearchResult::default()));
    }
    assert_eq!(fixture.in_clone(&fixture.commits[1]).list(Base, "").unwrap(), ["old.txt"]);
    assert_eq!(fixture.shipped("shipped").list(Base, ""), Ok(Vec::new()));
}

#[test]
fn missing_sources_say_why() {
    let fixture = Fixture::new();
    for (sources, cause) in [
        (fixture.in_clone("HEAD"), "is not a commit id"),
        (fixture.in_clone("--all"), "is not a commit id"),
        (fixture.in_clone(&format!("{}~1", fixture.commits[2])), "is not a commit id"),
        (fixture.in_clone(""), "gives no head_commit"),
        (fixture.in_clone(&"1".repeat(40)), "no clone in"),
        (fixture.shipped("acme"), "neither base/ nor head/"),
    ] {
        let answer = sources.list(Head, "");
        assert!(matches!(&answer, Err(ReadError::Unavailable(why)) if why.contains(cause)), "{answer:?}");
    }
}

#[test]
fn a_checkout_gives_revisions_and_its_tracked_files() {
    let fixture = Fixture::new();
    fs::write(fixture.path("acme/shop/later.txt"), "edited").unwrap();
    fs::write(fixture.path("acme/shop/.env"), "KEY=1").unwrap();
    let sources = Sources::of_repository(fixture.path("acme/shop/src"), "HEAD~2", None);
    assert_eq!(sources.read(Base, "old.txt").unwrap(), "old");
    assert_eq!(sources.read(Head, "later.txt").unwrap(), "edited");
    assert_eq!(sources.read(Head, ".env"), Err(ReadError::NotFound));
    assert_eq!(sources.read(Head, "link.txt"), Err(ReadError::NotFound));
    let sources = Sources::of_repository(fixture.path("acme/shop"), "HEAD~2", Some("HEAD"));
    assert_eq!(sources.read(Head, "later.txt").unwrap(), "secret");
}
