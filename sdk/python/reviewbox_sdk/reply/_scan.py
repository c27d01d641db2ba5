"""Splits a reply into its JSON values and its prose, and leaves out the model's thought.

The scanner never steps back. Think tags count only outside JSON, so a body may mention one.
"""

import re
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ._error import CUT_OFF, MALFORMED, Error
from ._json import Invalid, Parser

_THOUGHT = {
    **{f"<{tag}>": f"</{tag}>" for tag in ("think", "thinking", "thought", "reasoning", "scratchpad", "seed:think")},
    "[think]": "[/think]",
    "◁think▷": "◁/think▷",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|start_thinking|>": "<|end_thinking|>",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis": "<|channel|>final",
}
_MARK = re.compile("|".join(map(re.escape, [*_THOUGHT, *_THOUGHT.values(), "[", "{"])), re.I | re.A)
_NEXT = re.compile(r"\s*(.?)", re.S)
_ENDS_LIST = re.compile(r"\s*\][ \t`.]*(?:[\r\n<]|\Z)")
# Prose such as `split("{")`, whose quote opens no key.
_QUOTED = re.compile(r'(?:(?<=")|(?<="\[))\[?\{"(?![^"]{0,99}" *:)')
_OPENS_TEXT = re.compile(r"""["']:\s*["'\\]""")
# How much of what comes before a mark says where it stands.
_LOOK_BACK = 200

# In backticks as an example is, in a sentence, or at the start of a line or fence.
Place = Literal["code-span", "inline", "apart"]


class Piece(NamedTuple):
    value: Any
    place: Place
    repeated_key: str | None


@dataclass
class Parts:
    """`broken` is what began as JSON, up to where it stopped being so. `prose` is all that is not in `pieces`."""

    pieces: list[Piece] = field(default_factory=list)
    broken: list[tuple[str, Place]] = field(default_factory=list)
    prose: list[str] = field(default_factory=list)


def scan(text: str) -> Parts:
    text = text.lstrip("\ufeff")
    # gpt-oss's channels, from a server that drops special tokens.
    if text.startswith("analysis"):
        text = text.split("assistantfinal", 1)[-1]
    parts, at, after_thought, prose_from = Parts(), 0, 0, 0
    while mark := _MARK.search(text, at):
        start, at, tag = mark.start(), mark.end(), mark[0].lower()
        before = text[max(start - _LOOK_BACK, after_thought) : start]
        if len(tag) > 1 and not _is_mention(before, text[at : at + 2]):
            # The tag may be in a string of some broken JSON.
            if _OPENS_TEXT.search(text[prose_from:start].rpartition("\n")[2]):
                raise Error(MALFORMED)
            if tag in _THOUGHT:
                if not (end := re.compile(re.escape(_THOUGHT[tag]), re.I).search(text, at)):
                    raise Error(CUT_OFF)
                parts.prose.append(text[prose_from:start])
                at = end.end()
            else:
                # Some servers leave out the opening tag, so all that came before was thought.
                parts = Parts()
            after_thought = prose_from = at
        elif len(tag) == 1 and _begins_json(text, start, before):
            parser = Parser(text, start)
            try:
                value = parser.value()
            except Invalid:
                parts.broken.append((text[start : parser.at], _place(before)))
            else:
                parts.prose.append(text[prose_from:start])
                parts.pieces.append(Piece(value, _place(before), parser.repeated_key))
                prose_from = parser.at
            at = parser.at
    parts.prose.append(text[prose_from:])
    return parts


def _starts_line(before: str) -> bool:
    return before.rstrip(" \t")[-1:] in ("", "\n")


def _place(before: str) -> Place:
    before = before.rstrip(" \t")
    if _starts_line(before.rstrip("`")) or before.endswith(("```", "```json", ">")):
        return "apart"
    return "code-span" if before.endswith("`") else "inline"


def _begins_json(text: str, start: int, before: str) -> bool:
    following = _NEXT.match(text, start + 1)
    opening = text[start] + (following[1] if following else "")
    if opening == "[]":
        # Not the `[]` in `int[] sizes` or `seen = []`.
        before = before.rstrip(" \t`")
        begins = not before or before.endswith(("\n", ">", ":", ".", "```json"))
        return begins and bool(_ENDS_LIST.match(text, start + 1))
    if opening in ("[{", '{"'):
        return not _QUOTED.match(text, start)
    if opening in ("[", "{", "{}"):
        return _starts_line(before)
    return opening[0] == "[" and (_starts_line(before) or before.rstrip(" \t").endswith(":"))


def _is_mention(before: str, after: str) -> bool:
    """Whether a tag is only spoken of: in quotes, or as a word in the middle of a sentence."""
    is_quoted = before[-1:] == after[:1] and after.startswith(("`", '"', "'"))
    follows_word = before.endswith(" ") and before[-2:-1].isalnum()
    return is_quoted or (follows_word and (after.startswith((".", ",")) or (after[:1] == " " and after.islower())))
