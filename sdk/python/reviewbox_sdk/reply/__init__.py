"""Reads the JSON in a language model's reply.

The answer may be in a fence, between prose or after the model's thought. Slips that have one reading are repaired.
Where a reading would be a guess or would lose a finding, these raise an `Error`, whose text can be shown to the
model when it is asked again.
"""

import re
from typing import Any

from ..roles import Issue, Label
from . import _choose, _element
from ._error import Error, Refused
from ._json import is_blank

__all__ = ["ISSUES_FORMAT", "Error", "Refused", "issues", "json", "label"]


def _record(**properties: object) -> dict[str, object]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


_ISSUE = _record(
    body={"type": "string"},
    file={"type": ["string", "null"]},
    line={"type": ["integer", "null"]},
    severity={"type": "string", "enum": ["P0", "P1", "P2"]},
)
_SCHEMA = _record(issues={"type": "array", "items": _ISSUE})
# A request's `response_format`, for an answer that `issues` reads.
ISSUES_FORMAT = {"type": "json_schema", "json_schema": {"name": "review", "strict": True, "schema": _SCHEMA}}
_LABELS: tuple[Label, ...] = ("confirmed", "plausible", "fabricated")


def issues(text: str) -> list[Issue]:
    """All the issues in a reply. A severity that is not known stays as written, so that it passes no gate."""
    items = _choose.issue_list(text)
    found = [_element.issue(item) for item in items]
    for number, (item, issue) in enumerate(zip(items, found, strict=True), 1):
        if _element.hides_text(item) or not (issue or is_blank(item)):
            raise Error.no_text(number)
    # A list of nothing but blanks is a form that was not filled in.
    if items and not any(found):
        raise Error.no_text(1)
    return [issue for issue in found if issue]


def json(text: str) -> Any:
    """The one array or object in a reply, of any form. One that stands apart beats one inside a sentence."""
    return _choose.any_value(text)


def label(text: str) -> Label | None:
    """A verdict's label in any letter case and decoration, as in `**Confirmed** (C1)`. None if a word qualifies it."""
    words = re.findall(r"[^\W_]+", text.lower())
    words = [word for word in words if word not in ("label", "verdict") and word.isalpha()]
    return next((known for known in _LABELS if words == [known]), None)
