"""The changes that a diff names and doesn't show."""

import re

from ._header import split_names, unquote, without_prefixes
from ._types import FileDiff, Unseen, UnseenKind

_SUBMODULE = re.compile(r"Submodule (.*) (?:contains \w+ content$|[0-9a-f]+\.\.)")
_DIFFER = re.compile(r"(?:Files|Symbolic links) (.*) differ|Common subdirectories: (.*)")
# Rows of `--name-status`, `--raw` and `--numstat`, and then of `--stat`.
_TABBED = re.compile(r"(?:[ACDMRTU][0-9]*|:[0-9]{6}[^\t]*|[0-9]+\t[0-9]+)\t")
_SIZE = re.compile(r" *(?:[0-9]+[-+ ]*|Bin.*|Unmerged)")


class Notices:
    """What the lines between files have said."""

    def __init__(self) -> None:
        self.unseen: list[Unseen] = []
        # From a line such as `Index: x`, until that file's header comes.
        self.announced: str | None = None
        self.listed: list[str] = []

    def read(self, row: str, following: str) -> None:
        """Takes in a line that is part of no file."""
        if row.startswith("diff -"):
            self.announce(unquote(row.rpartition(" ")[2]))
        elif row.startswith("Index: ") and following.startswith("===="):
            self.announce(row[7:].removesuffix(" (deleted)").removesuffix(" (added)"))
        elif row.startswith(("Cannot display: ", "Binary file")):
            self.announce(None, "binary")
        elif notice := _notice(row, following):
            self.unseen.append(notice)
        elif (path := _listed(row)) and " => " not in path and not _last_word(path).startswith("..."):
            self.listed.append(unquote(path))

    def announce(self, path: str | None, kind_of_last: UnseenKind = "named") -> None:
        if self.announced is not None:
            self.unseen.append(Unseen(self.announced, kind_of_last))
        self.announced = path

    def file(self, path: str, lacks_hunks: bool) -> None:
        """Takes in a file's header, which answers an announcement of that file."""
        if self.announced is not None and _last_word(self.announced) == _last_word(path):
            self.announced = None
        self.announce(None)
        if lacks_hunks:
            self.unseen.append(Unseen(path, "named"))

    def finish(self, files: list[FileDiff], stand_ins: list[Unseen]) -> list[Unseen]:
        self.announce(None)
        found = self.unseen + stand_ins
        known = {_last_word(it.path) for it in files} | {_last_word(it.path) for it in found}
        first: dict[str, Unseen] = {}
        for unseen in found + [Unseen(path, "named") for path in self.listed if _last_word(path) not in known]:
            first.setdefault(unseen.path, unseen)
        return list(first.values())


def stand_in(first_line: str) -> UnseenKind | None:
    """Why a file that begins so has not its own content in the diff."""
    if first_line.startswith("Subproject commit "):
        return "submodule"
    return "large-file" if first_line.startswith("version https://git-lfs.github.com/spec/") else None


def _last_word(path: str) -> str:
    """The end of a path, which prefixes, shortened folders and splitting at spaces all leave alone."""
    return re.split("[/ ]", path.rstrip('"'))[-1]


def _notice(row: str, following: str) -> Unseen | None:
    if row.startswith("* Unmerged path "):
        return Unseen(unquote(row.removeprefix("* Unmerged path ")), "unmerged")
    if only := re.match(r"Only in (.*?): (.*)", row):
        return Unseen(f"{only[1].rstrip('/')}/{only[2]}", "one-sided")
    if submodule := _SUBMODULE.match(row):
        # Under `--submodule=diff` its files follow.
        is_shown = following.startswith("diff --git ") and f"/{submodule[1]}/" in following
        return None if is_shown else Unseen(submodule[1], "submodule")
    if row.startswith("File ") and (path := row.partition(" while file ")[2].rpartition(" is a ")[0]):
        return Unseen(path, "named")
    if names := _DIFFER.fullmatch(row):
        old, new = split_names(names[1] or names[2] or "", " and ")
        return Unseen(unquote(without_prefixes(old, new, False)[1] or ""), "named")
    return None


def _listed(row: str) -> str | None:
    if "\t" in row:
        return row.rpartition("\t")[2] if _TABBED.match(row) else None
    path, _, size = row.rpartition(" | ")
    return path.strip() if re.match(" [^ ]", path) and _SIZE.fullmatch(size) else None
