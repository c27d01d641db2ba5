//! Finds the code that a change is tied to, by searching the head revision for its names.
//!
//! There is no type information, so a match is trusted by how near its file is (the same file, an
//! importer, the same folder) and how rare its name is.

pub(crate) mod code;
mod names;
mod search;

use std::collections::{BTreeMap, BTreeSet};

use reviewbox_sdk::pack::{FileKind, SourceFile};
use reviewbox_sdk::source::{Hit, Symbol, SymbolKind};
use reviewbox_sdk::{Diff, PullRequest, Result};

use self::code::{DECLARES, declared, has_word, is_code_use, is_import, is_method, is_test};
pub use self::names::CONSTRUCTORS;
use self::names::Name;
use self::search::{folder, search};
use crate::change::{Change, MOST_LINES, around, lines};

const MOST_LINKS: usize = 120;
const MOST_FILES: usize = 60;
/// A name that is used in more files, or declared in more than one, counts only in those nearby.
const RARE_USE: usize = 12;
const FEW_NAMESAKES: usize = 2;
const MOST_DOUBTFUL: usize = 6;

/// A line that names something in the change, or in the code that is linked to it.
pub struct Link {
    pub path: String,
    pub line: u32,
    pub text: String,
    pub kind: FileKind,
    pub is_in_diff: bool,
}

/// A function or class from which links are followed further: its file's path, and its first line.
pub type Place = (String, u32);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Nearness {
    Imported,
    SameFile,
    SameFolder,
    Far,
}

pub struct Links<'a> {
    pull_request: &'a PullRequest,
    diff: &'a Diff<'a>,
    change: &'a Change<'a>,
    /// For each changed file, the files that seem to import it.
    importers: BTreeMap<&'a str, BTreeSet<String>>,
    /// Imports of a renamed file by its old name.
    stale_imports: Vec<Hit>,
    /// The lines that name what changed.
    changed: Vec<(Name<'a>, Vec<Hit>)>,
    files: BTreeMap<String, Option<SourceFile<'a>>>,
}

impl<'a> Links<'a> {
    pub fn new(pull_request: &'a PullRequest, diff: &'a Diff<'a>, change: &'a Change<'a>) -> Result<Self> {
        let (importers, stale_imports, changed, files) = Default::default();
        let mut links = Self { pull_request, diff, change, importers, stale_imports, changed, files };
        // The second form is a line of Go's `import (...)`.
        let import = |any: &str| format!(r#"(\b(import|from|use|require)\b.*|^\s*([a-z_]+ )?"[^ ]*/)\b({any})\b"#);
        for (module, hits) in search(pull_request, names::modules(change), import)? {
            let hits = hits.into_iter().filter(|hit| is_import(&hit.text) && hit.path != module.path);
            links.importers.insert(module.path, hits.map(|hit| hit.path).collect());
        }
        let stale = search(pull_request, names::former_modules(diff), import)?.into_iter().flat_map(|(_, hits)| hits);
        links.stale_imports = stale.filter(|hit| is_import(&hit.text)).collect();
        links.changed = search(pull_request, names::changed(change), whole_word)?;
        Ok(links)
    }

    pub fn importers(&self, path: &str) -> Vec<&str> {
        let mut importers: Vec<&str> = self.importers.get(path).into_iter().flatten().map(String::as_str).collect();
        importers.sort_by_key(|path| FileKind::of(path));
        importers
    }

    /// Lines that use what the change edits or removes, the likeliest first.
    pub fn uses(&self) -> Vec<Link> {
        let stale = self.stale_imports.iter().map(|hit| (Nearness::Imported, hit)).collect();
        self.ranked(std::iter::once(stale).chain(self.trusted_uses(&self.changed)).collect())
    }

    /// Lines that use these functions.
    pub fn callers(&self, places: &[Place]) -> Result<Vec<Link>> {
        let names = names::first_distinct(self.symbols(places).map(|(file, symbol)| names::called_by(file, symbol)));
        Ok(self.ranked(self.trusted_uses(&search(self.pull_request, names, whole_word)?)))
    }

    /// Lines that declare what these functions use.
    pub fn callees(&self, places: &[Place]) -> Result<Vec<Link>> {
        let bodies = self.symbols(places).flat_map(|(file, symbol)| {
            file.lines(lines(symbol)).filter(|text| declared(text).is_none()).map(|text| (file.path(), text))
        });
        self.declarations(names::used_in(bodies))
    }

    fn symbols<'s>(&'s self, places: &'s [Place]) -> impl Iterator<Item = (&'s SourceFile<'s>, &'s Symbol)> {
        places.iter().filter_map(|(path, line)| {
            let file = self.file_if_read(path)?;
            Some((file, file.symbol_at(*line)?))
        })
    }

    fn trusted_uses<'h>(&self, found: &'h [(Name, Vec<Hit>)]) -> Vec<Vec<(Nearness, &'h Hit)>> {
        let lists = found.iter().map(|(name, hits)| {
            let declares = |hit: &Hit| declared(&hit.text) == Some(name.word);
            let namesakes = hits.iter().filter(|hit| hit.path != name.path && declares(hit)).count();
            let is_rare = files_in(hits) <= RARE_USE && namesakes == 0;
            let is_use = |hit: &&Hit| !is_import(&hit.text) && !declares(hit) && is_code_use(&hit.text, name.word);
            let near = hits.iter().filter(is_use).map(|hit| {
                let imports = self.importers.get(name.path).is_some_and(|files| files.contains(&hit.path));
                (nearness(name.path, &hit.path, imports), hit)
            });
            let mut near: Vec<_> = near.filter(|(nearness, _)| is_rare || *nearness != Nearness::Far).collect();
            // Most calls of a method that many types have are calls of another type's.
            if namesakes > FEW_NAMESAKES {
                near.sort_by_key(|(nearness, hit)| (FileKind::of(&hit.path), *nearness != Nearness::SameFile));
                near.truncate(MOST_DOUBTFUL);
            }
            near
        });
        lists.collect()
    }

    /// Lines that declare what the added lines use, the likeliest first.
    pub fn definitions(&self) -> Result<Vec<Link>> {
        self.declarations(names::used(self.change))
    }

    fn declarations(&self, names: Vec<Name>) -> Result<Vec<Link>> {
        let keywords = DECLARES.join("|");
        let pattern = |any: &str| {
            let method = format!(r"^\s+([a-zA-Z_<>,.?\[\]]+ +)*({any})\(.*\{{\s*$");
            format!(r"\b({keywords}) +(\([^)]*\) *)?({any})\b|^({any}) *[:=]|{method}")
        };
        let found = search(self.pull_request, names, pattern)?;
        let lists = found.iter().map(|(name, hits)| {
            let declares = |hit: &&Hit| declared(&hit.text) == Some(name.word) || is_method(&hit.text, name.word);
            let hits = hits.iter().filter(declares).filter(|hit| FileKind::of(&hit.path) == FileKind::Source);
            let mut near: Vec<_> =
                hits.map(|hit| (nearness(name.path, &hit.path, self.imports(name, &hit.path)), hit)).collect();
            // A file's own declaration hides any other.
            let own = near.iter().any(|(nearness, _)| *nearness == Nearness::SameFile);
            let nearest = if own { Some(Nearness::SameFile) } else { near.iter().map(|(nearness, _)| *nearness).min() };
            near.retain(|(nearness, _)| Some(*nearness) == nearest);
            near.truncate(if nearest == Some(Nearness::Far) && near.len() > 1 { 0 } else { 2 });
            near
        });
        Ok(self.ranked(lists.collect()))
    }

    /// The tests that use what changed, and then the others in the files that import it or changed with it.
    pub fn test_signatures(&mut self) -> Result<Vec<String>> {
        let uses = self.uses().into_iter().map(|link| (link.path, Some(link.line)));
        let changed = self.change.files.iter().map(|file| file.path().to_owned());
        let files = changed.chain(self.importers.values().flatten().cloned()).map(|path| (path, None));
        let places: Vec<_> = uses.chain(files).filter(|(path, _)| FileKind::of(path) == FileKind::Test).collect();
        let (mut signatures, mut seen) = (Vec::new(), BTreeSet::new());
        for (path, line) in places {
            let Some(file) = self.file(&path)? else { continue };
            let tests = match line {
                Some(line) => Vec::from_iter(file.symbol_at(line).into_iter().flat_map(|inner| {
                    std::iter::once(inner)
                        .chain(around(file, inner))
                        .find(|symbol| is_test(&path, &symbol.name))
                        .or(Some(inner))
                })),
                None => file.symbols().iter().filter(|symbol| is_test(&path, &symbol.name)).take(MOST_LINKS).collect(),
            };
            let tests = tests.into_iter().filter(|symbol| symbol.kind == SymbolKind::Function);
            let lines = tests.map(|symbol| format!("{path}:{}: {}", symbol.start_line, symbol.signature));
            signatures.extend(lines.filter(|line| seen.insert(line.clone())));
        }
        signatures.truncate(MOST_LINKS);
        Ok(signatures)
    }

    /// A file that a link names. None when it can't be used, or too many have been read.
    pub fn file(&mut self, path: &str) -> Result<Option<&SourceFile<'a>>> {
        let lines: u32 = self.files.values().flatten().map(SourceFile::line_count).sum();
        let is_known = self.files.contains_key(path) || self.file_if_read(path).is_some();
        if !is_known && self.files.len() < MOST_FILES && lines < MOST_LINES {
            self.files.insert(path.to_owned(), SourceFile::read(self.pull_request, self.diff, path)?);
        }
        Ok(self.file_if_read(path))
    }

    fn file_if_read(&self, path: &str) -> Option<&SourceFile<'a>> {
        self.change.files.iter().find(|file| file.path() == path).or_else(|| self.files.get(path)?.as_ref())
    }

    /// Whether the file that uses `name` has an import that seems to lead to `path`.
    fn imports(&self, name: &Name, path: &str) -> bool {
        let (Some(user), Some(module)) = (self.file_if_read(name.path), names::module(path)) else {
            return false;
        };
        let mut imports = user.symbols().iter().filter(|symbol| symbol.kind == SymbolKind::Import);
        imports.any(|import| has_word(&import.signature, module))
    }

    /// Every name gets its best line before any gets its second, and every file before any twice.
    fn ranked(&self, lists: Vec<Vec<(Nearness, &Hit)>>) -> Vec<Link> {
        let mut ranked = Vec::new();
        for mut list in lists {
            let mut earlier = BTreeMap::new();
            list.sort_by_cached_key(|(nearness, hit)| {
                let repeats = *earlier.entry(&hit.path).and_modify(|count| *count += 1).or_insert(0);
                (self.is_in_diff(hit), FileKind::of(&hit.path), repeats, *nearness)
            });
            ranked.extend(list.into_iter().take(MOST_LINKS).enumerate());
        }
        ranked.sort_by_cached_key(|(place, (nearness, hit))| (FileKind::of(&hit.path), *place, *nearness));
        let mut seen = BTreeSet::new();
        let hits = ranked.into_iter().map(|(_, (_, hit))| hit).filter(|hit| seen.insert((&hit.path, hit.line)));
        let link = |hit: &Hit| Link {
            path: hit.path.clone(),
            line: hit.line,
            text: hit.text.clone(),
            kind: FileKind::of(&hit.path),
            is_in_diff: self.is_in_diff(hit),
        };
        hits.take(MOST_LINKS).map(link).collect()
    }

    fn is_in_diff(&self, hit: &Hit) -> bool {
        let file = self.change.diffs.iter().find(|file| file.path() == hit.path);
        file.is_some_and(|file| file.hunks.iter().any(|hunk| hunk.new_range().contains(&hit.line)))
    }
}

fn whole_word(any: &str) -> String {
    format!(r"\b({any})\b")
}

fn nearness(changed: &str, other: &str, is_imported: bool) -> Nearness {
    if changed == other {
        Nearness::SameFile
    } else if is_imported {
        Nearness::Imported
    } else if folder(changed) == folder(other) {
        Nearness::SameFolder
    } else {
        Nearness::Far
    }
}

fn files_in(hits: &[Hit]) -> usize {
    hits.chunk_by(|a, b| a.path == b.path).count()
}
