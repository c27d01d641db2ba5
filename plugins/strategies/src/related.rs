//! `marked`, and then the code around the change, nearest first: its callers, callees and tests,
//! theirs in turn, and the rest of the changed files.

use reviewbox_sdk::pack::{FileKind, Pack, Section, SourceFile, Style};
use reviewbox_sdk::source::{Symbol, SymbolKind};
use reviewbox_sdk::{Diff, PullRequest, Result};

use crate::change::{Change, around, lines, size};
use crate::links::{CONSTRUCTORS, Link, Links, Place};
use crate::marked;

/// Of a longer function or class, only its first line and the linked one are shown.
const LONGEST: u32 = 80;
/// A popular function has very many tests, which are much alike.
const MOST_TESTS: usize = 4;
/// Bounds the work on a large change, whose neighbours no budget would hold anyway.
const MOST_NEIGHBOURS: usize = 2000;

pub fn build(pull_request: &PullRequest, budget: Option<usize>) -> Result<String> {
    let budget = budget.unwrap_or(marked::DEFAULT_BUDGET);
    let diff = Diff::parse(pull_request.diff());
    let mut pack = Pack::new(&diff, budget);
    let code = marked::begin(&mut pack, pull_request);
    let callers = pack.section("## Code that uses what changed", Style::Listing);
    let definitions = pack.section("## Definitions that the change uses", Style::Listing);

    pack.hold_back(budget / 4);
    pack.show_changes(code);
    let change = Change::read(pull_request, &diff, &pack)?;
    change.write_unread(&mut pack, code);
    marked::show_functions(&mut pack, code, &change);
    pack.hold_back(0);

    let links = Links::new(pull_request, &diff, &change)?;
    let mut walk = Walk { pack, links, change: &change, code, callers, definitions };
    let [users, mut used] = walk.show(walk.links.uses(), walk.links.definitions()?)?;
    // What the first links didn't need goes back to the change.
    walk.pack.show_changes(code);
    marked::show_functions(&mut walk.pack, code, &change);

    let changed = change.files.iter().flat_map(|file| {
        let functions = file.changed_symbols().into_iter().filter(|symbol| symbol.kind == SymbolKind::Function);
        functions.map(|symbol| (file.path().to_owned(), symbol.start_line))
    });
    let changed: Vec<Place> = changed.collect();
    let [_, also_used] = walk.show(Vec::new(), walk.links.callees(&changed)?)?;
    used.extend(also_used);
    show_classes(&mut walk.pack, code, &change);

    // Links multiply with each step, so the second must leave room for the changed files' other code.
    walk.pack.hold_back(budget / 4);
    walk.show(walk.links.callers(&users)?, walk.links.callees(&used)?)?;
    walk.pack.hold_back(0);
    show_neighbours(&mut walk.pack, code, &change);
    Ok(walk.pack.finish())
}

struct Walk<'a> {
    pack: Pack<'a>,
    links: Links<'a>,
    change: &'a Change<'a>,
    code: Section,
    callers: Section,
    definitions: Section,
}

impl Walk<'_> {
    /// Shows two lists in turn, and gives the functions of each that are now there whole.
    fn show(&mut self, mut callers: Vec<Link>, definitions: Vec<Link>) -> Result<[Vec<Place>; 2]> {
        callers.truncate(callers.partition_point(|link| link.kind == FileKind::Source) + MOST_TESTS);
        let mut found: Vec<(usize, (usize, Link))> = Vec::new();
        for (list, links) in [callers, definitions].into_iter().enumerate() {
            found.extend(links.into_iter().enumerate().map(|placed| (list, placed)));
        }
        found.sort_by_key(|(_, (place, link))| (link.kind, *place));
        let mut shown = [Vec::new(), Vec::new()];
        for (list, (_, link)) in found {
            let Some(file) = self.links.file(&link.path)? else { continue };
            // A file that is already shown grows in place.
            let is_changed = self.change.files.iter().any(|changed| changed.path() == link.path);
            let section = if is_changed { self.code } else { [self.callers, self.definitions][list] };
            let symbol = file.symbol_at(link.line);
            if symbol.is_some_and(|symbol| size(symbol) <= LONGEST && self.pack.show(section, file, lines(symbol))) {
                shown[list].push((link.path, link.line));
            } else if self.pack.show(section, file, link.line..=link.line)
                && let Some(symbol) = symbol
            {
                self.pack.show(section, file, symbol.start_line..=symbol.start_line);
            }
        }
        Ok(shown)
    }
}

fn sources<'c>(change: &'c Change) -> impl Iterator<Item = &'c SourceFile<'c>> {
    change.files.iter().filter(|file| FileKind::of(file.path()) == FileKind::Source)
}

/// The constructor of each class that changed, and what stands before its first member, since they set up its state.
fn show_classes(pack: &mut Pack, code: Section, change: &Change) {
    for file in sources(change) {
        let changed = file.changed_symbols().into_iter().take(MOST_NEIGHBOURS);
        let mut classes: Vec<&Symbol> = changed
            .filter_map(|symbol| {
                std::iter::once(symbol).chain(around(file, symbol)).find(|outer| outer.kind == SymbolKind::Class)
            })
            .collect();
        classes.dedup_by_key(|class| class.start_line);
        for class in classes {
            let later =
                &file.symbols()[file.symbols().partition_point(|symbol| symbol.start_line <= class.start_line)..];
            let members = || later.iter().take_while(|member| member.start_line <= class.end_line);
            for constructor in
                members().filter(|member| member.name == class.name || CONSTRUCTORS.contains(&&*member.name))
            {
                pack.show(code, file, lines(constructor));
            }
            pack.show(
                code,
                file,
                class.start_line..=members().next().map_or(class.end_line, |first| first.start_line - 1),
            );
        }
    }
}

/// The rest of the changed files, outwards from the hunks, cut where a declaration begins.
fn show_neighbours(pack: &mut Pack, code: Section, change: &Change) {
    let mut pieces = Vec::new();
    for file in sources(change) {
        let diffs = change.diffs.iter().filter(|diff| diff.path() == file.path());
        let hunks: Vec<u32> = diffs.flat_map(|diff| &diff.hunks).map(|hunk| hunk.new_start).collect();
        let declarations = file.symbols().iter().filter(|symbol| symbol.kind != SymbolKind::Import);
        let (mut starts, mut function_end) = (vec![1], 0);
        for symbol in declarations {
            // A function is kept in one piece with its closures.
            if symbol.start_line > function_end {
                starts.push(symbol.start_line);
                function_end = if symbol.kind == SymbolKind::Function { symbol.end_line } else { 0 };
            }
        }
        starts.push(file.line_count() + 1);
        for &[start, next] in starts.array_windows().filter(|[start, next]| start < next) {
            let after = hunks.partition_point(|&hunk| hunk < start);
            let near = hunks[after.saturating_sub(1)..].iter().take(2);
            pieces.push((near.map(|hunk| hunk.abs_diff(start).min(hunk.abs_diff(next))).min(), file, start..=next - 1));
        }
    }
    pieces.sort_by_key(|(distance, ..)| *distance);
    for (_, file, piece) in pieces.into_iter().take(MOST_NEIGHBOURS) {
        pack.show(code, file, piece);
    }
}
