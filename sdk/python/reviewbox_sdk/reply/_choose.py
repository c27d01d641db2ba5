"""Tells a reply's answer from the rest of it.

The rule is that the answer must account for the whole reply. If an element stands anywhere else, or an empty answer
stands beside words that may be a finding, to choose would be to guess.
"""

import json
import re
from typing import Any

from ._clean import is_quiet
from ._element import BODY_KEYS, WRAPPERS, is_full
from ._error import MALFORMED, MISSING, SEVERAL, UNCLEAR, Error
from ._json import children, fields, is_blank, plain_key
from ._scan import Piece, scan

# How surely a list is the answer. A likely one has only some other key than `body`, and loose elements have no list.
_EXAMPLE, _EMPTY, _LIKELY, _LOOSE, _SURE = range(5)
_NAMES_ANSWER = re.compile(f'"(?:body|{"|".join(WRAPPERS)})"', re.I)
# An element in some other notation, as in `'body': 'x'`.
_QUOTES = r"""["'“”\\]"""
_QUOTED_ELEMENT = re.compile(rf"(?:\A|[{{,\n])[ \t-]*+{_QUOTES}*+body{_QUOTES}*+:\s*+{_QUOTES}", re.I)
_KEYED = re.compile(r"\[\s*\{|\{")


def issue_list(text: str) -> list[Any]:
    parts = scan(text)
    prose = "\n".join(parts.prose)
    breaks_answer = any(place == "apart" and _NAMES_ANSWER.search(text) for text, place in parts.broken)
    if breaks_answer or _QUOTED_ELEMENT.search(prose):
        raise Error(MALFORMED)
    if not (lists := _lists(parts.pieces)):
        raise Error(MALFORMED if parts.broken else MISSING)
    certainty, answer = max(reversed(lists), key=lambda found: found[0])
    if certainty == _LOOSE and parts.broken:
        raise Error(MALFORMED)
    known = set(map(_identity, answer))
    for piece in parts.pieces:
        is_example = piece.place == "code-span" and certainty > _EXAMPLE
        _check(piece, known, is_example)
        # With nothing surer to go by, one such list is as good as another.
        if certainty <= _LIKELY and not is_example and not known.issuperset(map(_identity, _list(piece.value) or [])):
            raise Error(SEVERAL)
    if not answer and not is_quiet([prose, *(piece.value for piece in parts.pieces)]):
        raise Error(UNCLEAR)
    return list(answer)


def any_value(text: str) -> Any:
    parts = scan(text)
    keyed = [piece for piece in parts.pieces if any(isinstance(it, dict) for it in [piece.value, *piece.value])]
    broken = [place for text, place in parts.broken if _KEYED.match(text)]
    apart = [piece for piece in keyed if piece.place == "apart"]
    if "apart" in broken or (broken and not apart):
        raise Error(MALFORMED)
    if not (found := apart or [piece for piece in keyed if piece.place == "inline"] or keyed or parts.pieces):
        raise Error("the reply has no JSON")
    value, _, repeated_key = found[-1]
    findings = [piece for piece in keyed if any(map(is_full, [piece.value, *(_list(piece.value) or [])]))]
    if any(piece.value != value for piece in found + findings):
        raise Error(SEVERAL)
    if repeated_key is not None:
        raise Error.key_twice(repeated_key)
    if value == [] and not is_quiet(parts.prose):
        raise Error(UNCLEAR)
    return value


def _lists(pieces: list[Piece]) -> list[tuple[int, list[Any]]]:
    lists, loose = [], []
    for value, place, _ in pieces:
        if (items := _list(value)) is None:
            if place != "code-span" and _is_element(value):
                loose.append(value)
        elif place == "code-span" and not any(map(is_full, items)):
            lists.append((_EXAMPLE, items))
        elif not items or any(map(_is_element, items)):
            lists.append((_SURE if items else _EMPTY, items))
        elif place == "apart":
            lists.append((_LIKELY, items))
    return [*lists, (_LOOSE, loose)] if loose else lists


def _list(value: Any) -> list[Any] | None:
    if isinstance(value, list):
        return value if not value or any(_has_key(it, BODY_KEYS) or is_full(it) for it in value) else None
    if _is_element(value):
        return None
    if wrapped := [items for items in map(_list, fields(value, WRAPPERS)) if items is not None]:
        return [item for items in wrapped for item in items]
    # Failing that, elements under a key of the model's own.
    return next((it for it in children(value) if isinstance(it, list) and any(map(_is_element, it))), None)


def _check(piece: Piece, known: set[str], is_example: bool) -> None:
    """Fails if a piece holds what the answer lacks."""
    pending = [(piece.value, False)]
    is_involved = _list(piece.value) is not None
    while pending:
        value, in_answer = pending.pop()
        is_known = isinstance(value, dict) and _identity(value) in known
        if not is_known and (is_full(value) if is_example else _is_element(value)):
            raise Error(SEVERAL)
        if isinstance(value, str) and not in_answer and not is_example and _QUOTED_ELEMENT.search(value):
            raise Error(MALFORMED)
        is_involved |= is_known
        pending += [(child, in_answer or is_known) for child in children(value)]
    if not is_involved or is_example:
        return
    if piece.repeated_key is not None:
        raise Error.key_twice(piece.repeated_key)
    errors = fields(piece.value, ("error", "errors", "refusal"))
    has_error = any(error is not False and not is_blank(error) for error in errors)
    has_unread = any(isinstance(inner, list) and _list(inner) is None for inner in fields(piece.value, WRAPPERS))
    if (has_error or has_unread) and _identity(piece.value) not in known:
        raise Error(UNCLEAR)


def _is_element(value: Any) -> bool:
    return _has_key(value, ("body",)) or is_full(value)


def _has_key(item: Any, keys: tuple[str, ...]) -> bool:
    return isinstance(item, dict) and any(plain_key(key) in keys for key in item)


def _identity(value: Any) -> str:
    return json.dumps(value, sort_keys=True)
