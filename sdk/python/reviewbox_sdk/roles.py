"""What plugins are given, and what they return."""

from dataclasses import dataclass, field
from typing import Literal

from .source import PullRequest

Label = Literal["confirmed", "plausible", "fabricated"]


@dataclass(frozen=True)
class Context:
    """What a reviewer is shown. `pull_request` is there only when the operator granted `source`."""

    text: str
    pull_request: PullRequest | None = None


@dataclass(frozen=True)
class Issue:
    """One finding. `line` is in the new file, counted from 1. `severity` is P0 (the worst), P1 or P2."""

    body: str
    file: str | None = None
    line: int | None = None
    severity: str | None = None
    end_line: int | None = None


@dataclass(frozen=True)
class Comment:
    """One ground-truth comment. `id` is opaque, and `hunk` is the code that was commented on."""

    id: str
    body: str
    file: str | None = None
    line: int | None = None
    severity: str | None = None
    hunk: str | None = None


@dataclass(frozen=True)
class GroundTruth:
    """What a judge knows beside the review.

    `context` is the text that the reviewer was shown, and `saw_only_context` says that it got nothing else.
    """

    pull_request: PullRequest
    comments: list[Comment]
    context: str = ""
    saw_only_context: bool = False


@dataclass(frozen=True)
class Verdict:
    """What a judge says of one issue. A confirmed issue names the `comment` that raises the same concern.

    `actionability` is 1 (nothing to act on) to 5 (says where, why and what to do). `extra` is stored as JSON.
    """

    label: Label
    actionability: int
    comment: str | None = None
    reasoning: str = ""
    extra: dict[str, object] = field(default_factory=dict)


def tokens(text: str) -> int:
    """What a text costs against a budget: one token per four characters, rounded down."""
    return len(text) // 4
