"""Finds the files and hunks in a text.

A hunk's header says how many lines belong to it. Counting them is what tells a removed line that begins with `--`
from the next file's header.
"""

import re

from ._header import Header, split_names, unquote
from ._plain import plain
from ._types import Diff, FileDiff, Line, Problem, ProblemKind, Unseen
from ._unseen import Notices, stand_in

_HUNK = re.compile(r"@@ -([0-9]{1,10})(?:,([0-9]{1,10}))? \+([0-9]{1,10})(?:,([0-9]{1,10}))? @@")
_MAIL = re.compile(r"From .* Mon Sep 17 00:00:00 2001$")
_MAX_PROBLEMS = 100


def parse_diff(text: str) -> Diff:
    """Reads every diff in a text. It never fails: it keeps what there is, and lists what was wrong."""
    return _Parser(plain(text.removeprefix("\ufeff"))).parse()


class _Parser:
    def __init__(self, text: str) -> None:
        self.rows = text.replace("\r\n", "\n").removesuffix("\r").removesuffix("\n").split("\n")
        self.at = 0
        self.diff = Diff()
        self.notices = Notices()
        self.stand_ins: list[Unseen] = []
        # The paths that earlier files left behind.
        self.written: set[str | None] = set()
        # In a mail's commit message, which may quote anything.
        self.in_message = False
        self.last_command = max((at for at, row in enumerate(self.rows) if row.startswith("diff -")), default=-1)
        self.unchanged_hunk: int | None = None
        self.has_change = False

    def parse(self) -> Diff:
        while self.at < len(self.rows):
            self.step(self.at, self.row())
        # A context may show unchanged code as hunks, but only beside a change.
        if self.unchanged_hunk is not None and not self.has_change:
            self.report(self.unchanged_hunk, "word-diff")
        self.diff.unseen = self.notices.finish(self.diff.files, self.stand_ins)
        return self.diff

    def row(self, ahead: int = 0) -> str:
        """Without the spaces that terminals and mailers pad lines with. A name that has its own ends in a tab."""
        return self.rows[self.at + ahead].rstrip(" ") if self.at + ahead < len(self.rows) else ""

    def at_names(self) -> bool:
        return self.row().startswith("--- ") and self.row(1).startswith("+++ ")

    def at_properties(self) -> bool:
        """Whether Subversion's list of changed properties is next."""
        return (self.row() or self.row(1)).startswith("Property changes on: ")

    def leads_to_git_header(self) -> bool:
        rows = map(self.row, range(len(self.rows) - self.at))
        return next((row for row in rows if row.startswith("diff --git ") or _MAIL.match(row)), "").startswith("diff")

    def step(self, start: int, row: str) -> None:
        header = Header()
        if not self.in_message and self.at_names():
            self.file_header(start, header)
            return
        self.at += 1
        if row.startswith("diff --git "):
            self.in_message = False
            old, new = split_names(row.removeprefix("diff --git "), " ")
            header = Header(unquote(old), unquote(new), is_git=True)
            while header.extend(self.row()):
                self.at += 1
            self.file_header(start, header)
        elif _MAIL.match(row):
            self.in_message = self.leads_to_git_header()
        elif row.startswith("@@ ") and not self.in_message:
            self.hunk(start, row)
        elif re.match("@@@+ -", row):
            self.report(start, "combined")
        elif header.binary(row):
            self.push_file(start, header)
        else:
            self.notices.read(row, self.row())

    def file_header(self, start: int, header: Header) -> None:
        if self.at_names():
            header.names(self.row()[4:], self.row(1)[4:])
            self.at += 2
            if not self.row().startswith("@@") and not self.at_properties():
                # Before a real header, this is likelier a test's output in a commit message than a file.
                if not header.is_git and self.at <= self.last_command:
                    self.notices.unseen.append(Unseen(header.file().path, "named"))
                    return
                self.report(self.at - 2, "no-hunks")
        self.push_file(start, header)

    def push_file(self, start: int, header: Header) -> None:
        file = header.file()
        self.notices.file(file.path, header.promises_hunks() and not self.row().startswith("@@"))
        # A copy leaves its source as it is, and Subversion may repeat a header for the file's properties.
        if file.old_path and file.old_path in self.written and file.status != "copied" and not self.at_properties():
            self.report(start, "changed-twice")
        if file.is_binary:
            self.stand_ins.append(Unseen(file.path, "binary"))
        self.written.add(file.new_path)
        self.diff.files.append(file)

    def hunk(self, start: int, row: str) -> None:
        ranges = [int(number) for number in found.groups("1")] if (found := _HUNK.match(row)) else []
        if not ranges or max(ranges) >= 2**32:
            self.report(start, "bad-hunk-header")
            return
        if not self.diff.files:
            self.report(start, "no-file-header")
            self.diff.files.append(Header().file())
        _, old, number, new = ranges
        is_complete = self.hunk_body(self.diff.files[-1], old, number, new)
        body, following = self.rows[start + 1 : self.at], self.row()
        if body and number <= 1 and (kind := stand_in(body[0][1:])):
            self.stand_ins.append(Unseen(self.diff.files[-1].path, kind))
        has_change = any(row.startswith(("+", "-")) for row in body)
        self.has_change |= has_change
        if following == "~" or (not has_change and any(map(_marks_words, body if is_complete else [*body, following]))):
            self.report(start, "word-diff")
        elif not is_complete:
            self.report(start, "short-hunk")
        # `-- ` begins the signature of `git format-patch`.
        elif following[:1] in "+- " and following.rstrip() not in ("", "--", "---") and not self.at_names():
            self.report(start, "long-hunk")
        elif not has_change and old and self.unchanged_hunk is None:
            self.unchanged_hunk = start

    def hunk_body(self, file: FileDiff, old: int, number: int, new: int) -> bool:
        """Moves past a hunk's lines, and says whether they were all there."""
        # Blank lines and rules after a hunk that was cut off belong to the prose around it.
        last_sure, path = self.at, file.path
        while self.at < len(self.rows):
            row = self.rows[self.at]
            mark = row[:1]
            if mark == "+" and new:
                file.added.append(Line(path, max(number, 1), row[1:]))
                number, new = number + 1, new - 1
            elif mark in (" ", "") and old and new:
                number, old, new = number + 1, old - 1, new - 1
            elif mark == "-" and old and ((old, new) == (1, 1) or not self.at_next_file()):
                old -= 1
            elif not row.startswith("\\ "):
                break
            self.at += 1
            if row.rstrip(" ") not in ("", "---"):
                last_sure = self.at
        if old or new:
            self.at = last_sure
        return not old and not new

    def at_next_file(self) -> bool:
        return self.at_names() and self.row(2).startswith("@@ ")

    def report(self, at: int, kind: ProblemKind) -> None:
        if len(self.diff.problems) < _MAX_PROBLEMS:
            self.diff.problems.append(Problem(at + 1, kind))


def _marks_words(row: str) -> bool:
    return "-]" in row.partition("[-")[2] or "+}" in row.partition("{+")[2]
