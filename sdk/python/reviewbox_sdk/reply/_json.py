"""Parses JSON as models write it.

It mends trailing commas, raw line breaks, bare ranges such as `10-12`, half an emoji and strings whose backslashes
were never escaped. It mends nothing that has two readings.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from ._error import CUT_OFF, Error

_MAX_DEPTH = 64
_SPACE = re.compile(r"[ \t\n\f\r]*")
_WORD = re.compile(r"[A-Za-z0-9+.-]*")
_LITERAL = re.compile(r"true|false|null|-?(?:0|[1-9][0-9]{0,99})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_STRING = re.compile(r'([^"\\]*+(?:\\.[^"\\]*+)*+)"', re.S)
_ESCAPE = re.compile(r"""\\(u[0-9a-fA-F]{4}|["'/\\bfnrt])?""")
CONTROLS = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}


class Invalid(Exception):
    """The text stops being JSON."""


class Parser:
    """`at` is how far it has read. `repeated_key` is one that an object has twice, with different values."""

    def __init__(self, text: str, at: int) -> None:
        self.text, self.at = text, at
        self.repeated_key: str | None = None

    def value(self, depth: int = 0) -> Any:
        first = self._peek()
        if depth > _MAX_DEPTH:
            raise Invalid
        if first == "[":
            return [self.value(depth + 1) for _ in self._members("]")]
        if first == "{":
            return self._object(depth)
        return self._string() if first == '"' else self._word()

    def _take(self, pattern: re.Pattern[str]) -> str:
        """Something must follow, since a value ends only at its bracket."""
        found = pattern.match(self.text, self.at)
        if not found or found.end() == len(self.text):
            raise Error(CUT_OFF)
        self.at = found.end()
        return found[0]

    def _peek(self) -> str:
        self._take(_SPACE)
        return self.text[self.at]

    def _expect(self, mark: str) -> None:
        if self._peek() != mark:
            raise Invalid
        self.at += 1

    def _members(self, close: str) -> Iterator[None]:
        """Stops at each member, for the caller to read it."""
        self.at += 1
        while self._peek() != close:
            yield
            if self._peek() != close:
                self._expect(",")
        self.at += 1

    def _object(self, depth: int) -> dict[str, Any]:
        fields: dict[str, tuple[str, Any]] = {}
        for _ in self._members("}"):
            key = self._string()
            self._expect(":")
            value = self.value(depth + 1)
            if fields.setdefault(plain_key(key), (key, value))[1] != value:
                self.repeated_key = key
        return dict(fields.values())

    def _word(self) -> Any:
        word = self._take(_WORD)
        if _LITERAL.fullmatch(word):
            return json.loads(word)
        if word[:1].isdigit():
            return word
        self.at -= len(word)
        raise Invalid

    def _string(self) -> str:
        self._expect('"')
        written = self._take(_STRING)[:-1]
        # One escape that JSON lacks, as in `C:\logs\new`, shows that the other backslashes are meant as written too.
        is_escaped = all(_ESCAPE.findall(written))

        def unescape(escape: re.Match[str]) -> str:
            code = escape[1] or "\\"
            if code in CONTROLS:
                return CONTROLS[code] if is_escaped else escape[0]
            return chr(int(code[1:], 16)) if len(code) > 1 else code

        text = _ESCAPE.sub(unescape, written)
        return re.sub("[\ud800-\udbff][\udc00-\udfff]|[\ud800-\udfff]", _join_halves, text)


def _join_halves(halves: re.Match[str]) -> str:
    if len(halves[0]) == 1:
        return "\ufffd"
    high, low = map(ord, halves[0])
    return chr(0x10000 + (high - 0xD800) * 0x400 + low - 0xDC00)


def plain_key(key: str) -> str:
    """The one spelling of a key."""
    return re.sub("[-_ ]", "", key).lower()


def fields(item: Any, keys: tuple[str, ...]) -> list[Any]:
    """The values that an object has for these plain keys, in their order, but for nulls."""
    if not isinstance(item, dict):
        return []
    values = {plain_key(key): value for key, value in item.items()}
    return [values[key] for key in keys if values.get(key) is not None]


def children(value: Any) -> list[Any]:
    return list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []


def is_blank(value: Any) -> bool:
    if isinstance(value, list | dict):
        return all(map(is_blank, children(value)))
    return value is None or (isinstance(value, str) and not value.strip())
