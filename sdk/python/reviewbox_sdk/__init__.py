"""Write reviewbox reviewers, judges and context strategies in Python.

A plugin is a `plugin.py` that defines one of these:

    def review(context: Context) -> list[Issue]
    def judge(issues: list[Issue], truth: GroundTruth) -> list[Verdict]
    def build(pull_request: PullRequest, budget: int | None) -> str

What it prints is kept in the record's log. `testing` runs it without WebAssembly.
"""

from . import http, llm, reply
from .diff import Diff, FileDiff, Line, added_lines, parse_diff
from .roles import Comment, Context, GroundTruth, Issue, Label, Verdict, tokens
from .services import cosine, embed, embedder_name, setting
from .source import Hit, Outline, PullRequest, ReadError, Revision, Search, Symbol

__all__ = [
    "Comment",
    "Context",
    "Diff",
    "FileDiff",
    "GroundTruth",
    "Hit",
    "Issue",
    "Label",
    "Line",
    "Outline",
    "PullRequest",
    "ReadError",
    "Revision",
    "Search",
    "Symbol",
    "Verdict",
    "added_lines",
    "cosine",
    "embed",
    "embedder_name",
    "http",
    "llm",
    "parse_diff",
    "reply",
    "setting",
    "tokens",
]
