//! Every relative link and anchor in our Markdown leads somewhere, and so does every page that the host names.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex::Regex;
use url::Url;
use walkdir::WalkDir;

use crate::support::{Scratch, repository};

fn files(root: &Path, extension: &str) -> Vec<PathBuf> {
    let is_ours = |name: &str| !["target", "node_modules", "dist", "runs"].contains(&name) && !name.starts_with('.');
    let walk = WalkDir::new(root).min_depth(1).sort_by_file_name().into_iter();
    let paths = walk.filter_entry(|entry| is_ours(&entry.file_name().to_string_lossy()));
    let paths = paths.map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|end| end == extension)).collect()
}

fn links(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let link = |event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => Some(dest_url.into_string()),
        _ => None,
    };
    Parser::new_ext(&text, Options::ENABLE_TABLES).filter_map(link).collect()
}

/// As GitHub makes them from the headings.
fn anchors(page: &Path) -> Vec<String> {
    let (mut anchors, mut heading) = (Vec::new(), String::new());
    for event in Parser::new(&fs::read_to_string(page).unwrap_or_default()) {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(words) | Event::Code(words) => heading += &words,
            Event::End(TagEnd::Heading(_)) => {
                let name = heading.to_lowercase().replace(' ', "-");
                let name = name.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "");
                let mut names = (0..).map(|twins| if twins == 0 { name.clone() } else { format!("{name}-{twins}") });
                anchors.extend(names.find(|name| !anchors.contains(name)));
            }
            _ => {}
        }
    }
    anchors
}

/// The file and the anchor, unless the link leaves the repository.
fn destination(page: &Path, link: &str) -> Option<(PathBuf, Option<String>)> {
    let url = Url::from_file_path(page).unwrap().join(link).unwrap();
    (url.scheme() == "file").then(|| (url.to_file_path().unwrap(), url.fragment().map(str::to_owned)))
}

fn broken_links(root: &Path) -> Vec<String> {
    let mut broken = Vec::new();
    for page in files(root, "md") {
        for link in links(&page) {
            let Some((path, anchor)) = destination(&page, &link) else { continue };
            if !path.exists() || anchor.is_some_and(|anchor| !anchors(&path).contains(&anchor)) {
                broken.push(format!("{}: {link}", page.strip_prefix(root).unwrap().display()));
            }
        }
    }
    broken
}

#[test]
fn every_link_resolves() {
    assert_eq!(broken_links(&repository("")), [""; 0]);
}

#[test]
fn a_missing_file_or_heading_is_noticed() {
    let scratch = Scratch::new();
    scratch.write("docs/b.md", "# Why `strict`, then?\n## Twice\n## Twice\n```sh\n# Comment\n```\n[up](../a.md)");
    let good = "[.](docs) [.](docs/b.md#why-strict-then) [.](docs/b.md#twice-1) [.](https://example.com/x) `[.](code)`";
    scratch.write("a.md", format!("{good} [.](b.md) [.](docs/b.md#comment) [.](#twice) ![.](gone.png)"));
    let broken = ["a.md: b.md", "a.md: docs/b.md#comment", "a.md: #twice", "a.md: gone.png"];
    assert_eq!(broken_links(&scratch.path("")), broken);
}

#[test]
fn the_index_lists_every_page() {
    let index = repository("docs/README.md");
    let listed: Vec<_> = links(&index).iter().filter_map(|link| Some(destination(&index, link)?.0)).collect();
    let mut unlisted = files(&repository("docs"), "md");
    unlisted.retain(|page| *page != index && !listed.contains(page));
    assert!(unlisted.is_empty(), "docs/README.md lacks {unlisted:?}");
}

#[test]
fn every_page_that_the_host_names_exists() {
    let named = Regex::new(r"\bdocs/[a-z/-]+\.md").unwrap();
    for file in files(&repository("host/src"), "rs") {
        for page in named.find_iter(&fs::read_to_string(&file).unwrap()).map(|found| found.as_str()) {
            assert!(repository(page).exists(), "{} names {page}", file.display());
        }
    }
}
