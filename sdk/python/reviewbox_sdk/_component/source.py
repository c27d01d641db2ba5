"""The real host's pull request."""

from collections.abc import Callable
from typing import TypeVar

from componentize_py_types import Err
from wit_world.imports import source

from ..source import Hit, Outline, ReadError, Revision, Search, Symbol
from .errors import case_name

T = TypeVar("T")

REVISIONS = {"base": source.Revision.BASE, "head": source.Revision.HEAD}


class RealPullRequest:
    def __init__(self, handle: source.PullRequest) -> None:
        self._handle = handle
        self.title = handle.title()
        self.description = handle.description()
        self.language = handle.language()
        self.diff = handle.diff()

    def read_file(self, at: Revision, path: str) -> str:
        return _read(path, lambda: self._handle.read_file(REVISIONS[at], path))

    def list_files(self, at: Revision, prefix: str = "") -> list[str]:
        return _read(prefix, lambda: self._handle.list_files(REVISIONS[at], prefix))

    def search(self, at: Revision, pattern: str, prefix: str = "", max_hits: int = 100) -> Search:
        found = _read(pattern, lambda: self._handle.search(REVISIONS[at], pattern, prefix, max_hits))
        return Search([Hit(**vars(hit)) for hit in found.hits], found.truncated)

    def outline(self, at: Revision, path: str) -> Outline | None:
        found = _read(path, lambda: self._handle.outline(REVISIONS[at], path))
        if found is None:
            return None
        return Outline(found.language, [Symbol(**vars(symbol)) for symbol in found.symbols], found.has_errors)


def _read(subject: str, read: Callable[[], T]) -> T:
    try:
        return read()
    except Err as error:
        raise ReadError(case_name(error.value), getattr(error.value, "value", subject)) from None
