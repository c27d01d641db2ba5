"""Reads one element of an answer as an issue."""

import json
import re
from typing import Any

from ..roles import Issue
from ._json import CONTROLS, fields, plain_key

WRAPPERS = ("issues", "comments", "findings", "review")
BODY_KEYS = ("body", "comment", "message", "description")
# All of these that an element has make up its body, in this order.
_TEXT_KEYS = (
    *("title", "headline", "summary", "problem", "issue", "finding", *BODY_KEYS, "text", "content", "detail"),
    *("details", "explanation", "reason", "rationale", "impact", "suggestion", "recommendation", "fix", "suggestedfix"),
)
_FILE_KEYS = ("file", "filereference", "path", "filepath", "filename", "location")
_LINE_KEYS = ("startline", "linestart", "line", "linereference", "linenumber", "lines", "linerange")
_SEVERITY_KEYS = ("severity", "severityclaim", "priority", "level")
_DETAIL_KEYS = _FILE_KEYS + _LINE_KEYS + _SEVERITY_KEYS
_SEVERITY_WORDS = {
    "P0": "p0 critical blocker blocking fatal error severe urgent",
    "P1": "p1 high major important warning warn",
    "P2": "p2 p3 p4 medium moderate low minor trivial nit nitpick note info informational suggestion style",
}
_SEVERITIES = {word: severity for severity, words in _SEVERITY_WORDS.items() for word in words.split()}
# No path has a control character, so one stands for a backslash that was not escaped, as in `src\tax.py`.
_BACKSLASHES = {ord(control): f"\\{letter}" for letter, control in CONTROLS.items()}


def issue(item: Any) -> Issue | None:
    """None when it has no text."""
    if not (body := _body(item)):
        return None
    places = [item, *fields(item, ("location",))]

    def find(keys: tuple[str, ...]) -> list[Any]:
        return [value for key in keys for place in places for value in fields(place, (key,))]

    ranges = [found for found in map(_lines, find(_LINE_KEYS)) if found]
    ends = [found[1] for found in map(_lines, find(("endline", "lineend"))) if found][:1] + [end for _, end in ranges]
    line = ranges[0][0] if ranges else None
    return Issue(
        body,
        file=next((path.translate(_BACKSLASHES) for path in _texts(find(_FILE_KEYS))), None),
        line=line,
        severity=next(map(_severity, fields(item, _SEVERITY_KEYS)), None),
        end_line=next((end for end in ends if line and end > line), None),
    )


def is_full(item: Any) -> bool:
    """Whether an object has a whole sentence as its body, or a text and a place or severity, as a real finding does."""
    if any(map(_is_sentence, _texts(fields(item, ("body",))))):
        return True
    is_wrapper = any(isinstance(inner, list) for inner in fields(item, WRAPPERS)[:1])
    return bool(fields(item, _DETAIL_KEYS) and not is_wrapper and _body(item))


def hides_text(item: Any) -> bool:
    """Whether its text is in a form that would be passed over, such as an object."""
    return any(not isinstance(body, str) for body in fields(item, BODY_KEYS)[:1])


def _texts(values: list[Any]) -> list[str]:
    return [value.strip() for value in values if isinstance(value, str) and value.strip()]


def _is_sentence(text: str) -> bool:
    """Some scripts put no spaces between words."""
    return len(text.split(maxsplit=2)) > 2 or not text.isascii()


def _body(item: Any) -> str:
    """Without the key that was asked for, a sentence under any key of the model's own counts too."""
    texts = _texts(fields(item, _TEXT_KEYS))
    if isinstance(item, dict) and not _texts(fields(item, ("body",))):
        others = [item[key] for key in sorted(item) if plain_key(key) not in _DETAIL_KEYS]
        texts += filter(_is_sentence, _texts(others))
    return "\n\n".join(dict.fromkeys(texts))


def _severity(value: Any) -> str | None:
    written = value.strip() if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
    first, *others = re.findall(r"[^\W_]+", written.lower()) or [""]
    # After a code, as in `P1 (critical path)`, only another code can disagree.
    said = {_SEVERITIES[word] for word in others if word in _SEVERITIES and (len(word) == 2 or len(first) != 2)}
    return _SEVERITIES[first] if first in _SEVERITIES and said <= {_SEVERITIES[first]} else written or None


def _lines(value: Any) -> tuple[int, int] | None:
    """The first and last line in `12`, `"L12"`, `"10-12"` or `[10, 12]`. In `"12:40"`, 40 is a column."""
    if isinstance(value, list) and value and not any(isinstance(part, list) for part in value):
        first, last = _lines(value[0]), _lines(value[-1])
        start, end = first[0] if first else 0, last[1] if last else 0
    elif isinstance(value, str):
        parts = re.split("[-\u2013,]", value.partition(":")[0])
        start, end = _number(parts[0]), _number(parts[-1])
    elif type(value) in (int, float) and 0 < value < 2**32 and value == int(value):
        start = end = int(value)
    else:
        return None
    return (start, max(start, end)) if start else None


def _number(text: str) -> int:
    found = re.fullmatch(r"[^\W\d_]*\s*([0-9]{1,10})", text.strip())
    return int(found[1]) if found and int(found[1]) < 2**32 else 0
