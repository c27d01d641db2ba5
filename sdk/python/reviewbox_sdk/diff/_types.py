"""What a diff is read into."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Status = Literal["added", "deleted", "modified", "renamed", "copied"]
ProblemKind = Literal[
    "short-hunk", "long-hunk", "bad-hunk-header", "no-file-header", "no-hunks", "combined", "word-diff", "changed-twice"
]
UnseenKind = Literal["binary", "submodule", "unmerged", "one-sided", "large-file", "named"]


class Line(NamedTuple):
    """`number` is in the new file, counted from 1. `text` is without the `+`."""

    path: str
    number: int
    text: str


class Problem(NamedTuple):
    """Something malformed, at a line of the text."""

    line: int
    kind: ProblemKind


class Unseen(NamedTuple):
    """A change that the text names and doesn't show."""

    path: str
    kind: UnseenKind


@dataclass
class FileDiff:
    """The change to one file. An added file has no old path, and a deleted one no new path."""

    old_path: str | None
    new_path: str | None
    status: Status
    is_binary: bool
    added: list[Line] = field(default_factory=list)

    @property
    def path(self) -> str:
        return self.new_path or self.old_path or ""


@dataclass
class Diff:
    """`problems` holds the first hundred. With any, the files may be read only in part."""

    files: list[FileDiff] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    unseen: list[Unseen] = field(default_factory=list)
