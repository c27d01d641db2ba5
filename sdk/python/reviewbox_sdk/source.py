"""The change under review, and its files."""

from dataclasses import dataclass
from typing import Literal, Protocol

Revision = Literal["base", "head"]


class ReadError(Exception):
    """`kind` is `not-found`, `not-text`, `too-large`, `unavailable` or `other`."""

    def __init__(self, kind: str, detail: str) -> None:
        super().__init__(f"{kind}: {detail}")
        self.kind = kind


@dataclass(frozen=True)
class Hit:
    path: str
    line: int
    text: str


@dataclass(frozen=True)
class Search:
    hits: list[Hit]
    truncated: bool


@dataclass(frozen=True)
class Symbol:
    """`kind` is `function`, `class` or `import`. `depth` is how many symbols enclose this one."""

    kind: str
    name: str
    signature: str
    start_line: int
    end_line: int
    depth: int = 0


@dataclass(frozen=True)
class Outline:
    language: str
    symbols: list[Symbol]
    has_errors: bool = False


class PullRequest(Protocol):
    """Its methods raise `ReadError`."""

    title: str
    description: str
    language: str
    diff: str

    def read_file(self, at: Revision, path: str) -> str:
        """A file's text."""

    def list_files(self, at: Revision, prefix: str = "") -> list[str]:
        """The sorted paths that begin with `prefix`."""

    def search(self, at: Revision, pattern: str, prefix: str = "", max_hits: int = 100) -> Search:
        """The lines that match a regular expression, by path and then line."""

    def outline(self, at: Revision, path: str) -> Outline | None:
        """None when the host has no grammar for the file's language."""
