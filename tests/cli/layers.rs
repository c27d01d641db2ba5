//! The host's imports go down only, and never round.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use crate::support::{Scratch, repository};

/// From the bottom.
const LAYERS: [&str; 7] = ["values", "storage", "services", "sandbox", "report", "engine", "front"];
/// These are groups of modules, among which there is no cycle either. The others are one module each.
const GROUPS: [&str; 5] = ["values", "storage", "services", "engine", "front"];
const OF_FRONT_ENDS: [&str; 9] = [
    "clap",
    "indicatif",
    "println!",
    "print!",
    "tokio::signal",
    "ExitCode",
    "process::exit",
    "tracing_subscriber",
    "IsTerminal::is_terminal(&std",
];

fn sources() -> BTreeMap<String, String> {
    let files = Scratch::new().files(repository("host/src").to_str().unwrap()).into_iter();
    files
        .filter(|(name, _)| name.ends_with(".rs"))
        .map(|(name, bytes)| (name, String::from_utf8(bytes).unwrap()))
        .collect()
}

/// Without its comments and its tests.
fn code(text: &str) -> String {
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    code.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
}

/// `a::{b, c::{d, e}}` as `a::b`, `a::c::d` and `a::c::e`.
fn expand(path: &str) -> Vec<String> {
    let Some(open) = path.rfind('{') else { return vec![path.to_owned()] };
    let close = open + path[open..].find('}').unwrap();
    let start = path[..open].rfind(['{', ',']).map_or(0, |at| at + 1);
    let items = path[open + 1..close].split(',').map(|item| format!("{}{item}", &path[start..open]));
    let items: Vec<String> = items.collect();
    if start == 0 { items } else { expand(&format!("{}{}{}", &path[..start], items.join(","), &path[close + 1..])) }
}

fn faults(sources: &BTreeMap<String, String>) -> Vec<String> {
    let paths = Regex::new(r"use ((?:crate|super)::[^;]+);|\b((?:crate|super)(?:::\w+)+)").unwrap();
    let module = |file: &str| -> Vec<String> {
        file.trim_end_matches(".rs").trim_end_matches("/mod").split('/').map(Into::into).collect()
    };
    let modules: BTreeSet<Vec<String>> = sources.keys().map(|file| module(file)).collect();
    let unit = |path: &[String]| {
        let is_in_group = GROUPS.contains(&&*path[0]) && path.get(..2).is_some_and(|two| modules.contains(two));
        path[..if is_in_group { 2 } else { 1 }].join("::")
    };
    let height = |path: &[String]| LAYERS.iter().position(|layer| *layer == path[0]);
    let (mut faults, mut imports) = (Vec::new(), BTreeMap::<String, BTreeSet<String>>::new());
    for (file, text) in sources.iter().filter(|(file, _)| *file != "lib.rs" && !file.ends_with("tests.rs")) {
        let (own, code) = (module(file), code(text));
        assert!(height(&own).is_some(), "{file} is in no layer");
        for word in OF_FRONT_ENDS.iter().filter(|word| own[0] != "front" && code.contains(**word)) {
            faults.push(format!("{file} uses {word}"));
        }
        let found = paths.captures_iter(&code).map(|found| found.get(1).or(found.get(2)).unwrap().as_str());
        for path in found.flat_map(|path| expand(&path.split_whitespace().collect::<String>())) {
            let mut target = own.clone();
            for part in path.split("::") {
                match part {
                    "crate" => target.clear(),
                    "super" => drop(target.pop()),
                    name => target.push(name.to_owned()),
                }
            }
            if height(&target) > height(&own) {
                faults.push(format!("{file} imports {path}, which is above it"));
            } else if height(&target).is_some() && unit(&target) != unit(&own) {
                imports.entry(unit(&own)).or_default().insert(unit(&target));
            }
        }
    }
    // Whatever is left, once all that imports only settled modules is settled, is in a cycle or above one.
    while let Some(settled) =
        imports.iter().find(|(_, all)| all.iter().all(|it| !imports.contains_key(it))).map(|it| it.0.clone())
    {
        imports.remove(&settled);
    }
    faults.extend((!imports.is_empty()).then(|| format!("a cycle among {:?}", imports.keys().collect::<Vec<_>>())));
    faults
}

#[test]
fn imports_go_down_and_never_round() {
    assert_eq!(faults(&sources()), [""; 0]);
}

#[test]
fn each_kind_of_fault_is_found() {
    for (file, addition, fault) in [
        (
            "values/task.rs",
            "use crate::{values::digest, storage::{files, input}};",
            "crate::storage::files, which is above",
        ),
        ("storage/files/mod.rs", "use super::folder::FORMAT;", "a cycle among"),
        ("engine/scoring.rs", "fn f() { println!(); }", "uses println!"),
    ] {
        let mut sources = sources();
        sources.get_mut(file).unwrap().insert_str(0, addition);
        assert!(faults(&sources).iter().any(|found| found.contains(fault)), "{fault}");
    }
}
