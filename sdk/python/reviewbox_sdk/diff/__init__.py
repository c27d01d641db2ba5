"""Reads unified diffs, alone or among the prose of a context, with or without git's colours."""

from collections.abc import Iterator

from ._parse import parse_diff
from ._types import Diff, FileDiff, Line, Problem, Unseen

__all__ = ["Diff", "FileDiff", "Line", "Problem", "Unseen", "added_lines", "parse_diff"]


def added_lines(text: str) -> Iterator[Line]:
    """Every line that the diffs in a text add."""
    for file in parse_diff(text).files:
        yield from file.added
