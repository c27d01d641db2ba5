"""Undoes what terminals and old editors do to a diff."""

import re

_HEADERS = ("diff -", "+++ ", "@@ -")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")


def plain(text: str) -> str:
    """Colours and carriage returns that are only inside hunks stay, since there they are the files' own."""
    if "\x1b" in text and any(map(_is_coloured_header, re.split("[\r\n]", text))):
        text = _COLOUR.sub("", text)
    if "\r" in text and any(map(_joins_headers, text.split("\n"))):
        text = re.sub("\r\n?", "\n", text)
    return text


def _is_coloured_header(row: str) -> bool:
    return row.startswith("\x1b[") and _COLOUR.sub("", row).startswith(_HEADERS)


def _joins_headers(row: str) -> bool:
    in_hunk = row.startswith(("+", "-", " ")) and not row.startswith("--- ")
    return any(part.startswith("diff --git " if in_hunk else _HEADERS) for part in row.split("\r")[1:])
