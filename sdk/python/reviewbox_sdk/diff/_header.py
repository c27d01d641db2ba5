"""Works out a file's paths and status from its header lines."""

import re
from dataclasses import dataclass
from itertools import islice

from ._types import FileDiff, Status

_PREFIX = re.compile(r"[abciow12]/")
_ESCAPE = re.compile(rb"\\([0-3][0-7]{0,2}|.)")
_LETTERS = {b"a": b"\a", b"b": b"\b", b"f": b"\f", b"n": b"\n", b"r": b"\r", b"t": b"\t", b"v": b"\v"}
# How the ids of no blob and of the empty one begin, under SHA-1 and SHA-256.
_NO_CONTENT = ("0000000", "e69de29", "473a0f4")
_MAX_SPLITS = 32


@dataclass
class Header:
    """What the header lines have said so far. `source` and `target` are of a rename or copy, and have no prefix."""

    old: str | None = None
    new: str | None = None
    is_git: bool = False
    source: str | None = None
    target: str | None = None
    status: Status | None = None
    is_binary: bool = False
    changes_mode: bool = False
    has_content: bool | None = None

    def extend(self, row: str) -> bool:
        """Takes in one of git's extended header lines, or returns false."""
        if moved := re.match(r"(rename|copy) (from|to) (.*)", row):
            self.status = "renamed" if moved[1] == "rename" else "copied"
            setattr(self, "source" if moved[2] == "from" else "target", unquote(moved[3]))
        elif row.startswith(("new file mode ", "deleted file mode ")):
            self.status = "added" if row.startswith("new") else "deleted"
        elif row.startswith("new mode "):
            self.changes_mode = True
        elif row.startswith("index "):
            self.has_content = not all(blob.startswith(_NO_CONTENT) for blob in row[6:].split(".."))
        elif row == "GIT binary patch":
            self.is_binary = True
        else:
            return self.binary(row) or row.startswith(("old mode ", "similarity index ", "dissimilarity index "))
        return True

    def binary(self, row: str) -> bool:
        """Takes in `Binary files X and Y differ`, or returns false."""
        if not (names := re.fullmatch(r"Binary files (.*) differ", row)):
            return False
        if self.old is None:
            self.names(*split_names(names[1], " and "))
        self.is_binary = True
        return True

    def names(self, old: str, new: str) -> None:
        """Takes in what follows `--- ` and `+++ `."""
        for side, written in (("old", old), ("new", new)):
            name, _, stamp = written.partition("\t")
            if name == "/dev/null" or stamp == "(nonexistent)":
                self.status = "added" if side == "old" else "deleted"
            else:
                setattr(self, side, unquote(name))

    def promises_hunks(self) -> bool:
        says_nothing_else = self.status is None and not self.changes_mode
        has_content = says_nothing_else if self.has_content is None else self.has_content
        return self.is_git and not self.is_binary and has_content

    def file(self) -> FileDiff:
        old, new = without_prefixes(self.old, self.new, self.is_git)
        status = self.status or "modified"
        old_path = None if status == "added" else self.source or old
        return FileDiff(old_path, None if status == "deleted" else self.target or new, status, self.is_binary)


def split_names(names: str, separator: str) -> tuple[str, str]:
    """Splits two names that may themselves hold the separator."""
    middle = (len(names) - len(separator)) // 2
    for at in (middle, *(found.start() for found in islice(re.finditer(separator, names), _MAX_SPLITS))):
        old, new = names[:at], names[at + len(separator) :]
        if names.startswith(separator, at) and len({*without_prefixes(old.strip('"'), new.strip('"'), True)}) == 1:
            return old, new
    for start in ('"b/', "b/", ""):
        if (at := names.find(separator + start)) >= 0:
            return names[:at], names[at + len(separator) :]
    return names, names


def without_prefixes(old: str | None, new: str | None, is_git: bool) -> tuple[str | None, str | None]:
    """Prefixes always differ between the sides, which tells them from a folder named `a`."""
    if old is None or new is None:
        return old and old.removeprefix("a/"), new and new.removeprefix("b/")
    if _PREFIX.match(old) and _PREFIX.match(new) and old[0] != new[0]:
        return old[2:], new[2:]
    path = _shared_path(old, new, is_git)
    return (path, path) if path else (old, new)


def _shared_path(old: str, new: str, is_git: bool) -> str:
    """Git's two names are of one file, under any prefixes. Others may differ in one folder, as for `patch -p1`."""
    if not is_git:
        rest = new.partition("/")[2]
        return rest if old != new and old.partition("/")[2] == rest else ""
    length = 0
    for old_part, new_part in zip(re.split("[/:]", old)[::-1], re.split("[/:]", new)[::-1], strict=False):
        if old_part != new_part:
            break
        length += len(new_part) + 1
    return new[len(new) - length + 1 :]


def unquote(name: str) -> str:
    """Undoes git's C-style quoting."""
    if len(name) < 2 or not name.startswith('"') or not name.endswith('"'):
        return name
    return _ESCAPE.sub(_unescape, name[1:-1].encode()).decode(errors="replace")


def _unescape(escape: re.Match[bytes]) -> bytes:
    code = escape[1]
    return bytes([int(code, 8)]) if code[:1] in b"0123" else _LETTERS.get(code, code)
