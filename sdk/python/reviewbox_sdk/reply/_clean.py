"""Whether the words beside an empty answer only say that nothing was found.

No list could hold every way to describe a bug, or to say that the review was not done. So the lists here hold the
harmless words, and any other word makes the answer unclear.
"""

import re
from typing import Any


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text)


_NEGATIONS = _words("no not t none nothing zero without")
_FAULTS = _words("""
    issue issues problem problems bug bugs finding findings concern concerns defect defects error errors comments
    regressions risks vulnerabilities anything wrong
""")
# What may stand between a negation and the fault that it denies.
_LINKS = _words("""
    actionable any blocking critical detect find found has have identify major meaningful notable obvious real see
    serious significant spot
""")
_HARMLESS = _words("""
    a about after all am an and answer appear appears approve approved are array as at assistant be can careful
    carefully change changed changes check checked clean code complete completed confidence correct correctly could
    couldn detected did didn diff do don done empty everything final fine flag flagging for from given good great
    had here i identified implementation in is it its json lgtm list ll look looked looking looks m me mention
    mentioning merge my note of ok okay on or output overall pass passed patch pr provided pull raise raising read
    ready report reported reporting request response result results return returning review reviewed reviewing s
    safe seem seems so solid sound status success successful summary sure that the there therefore these this
    thorough thoroughly through to ve verdict was we well were with worth
""")
_KNOWN = {*_NEGATIONS, *_FAULTS, *_LINKS, *_HARMLESS}
_BETWEEN_CLAUSES = re.compile(r"<[^<>\s]*>|[.,;:!?\n]")


def is_quiet(value: Any) -> bool:
    """Whether a value is empty, or has only harmless words. A flag or a number counts as its key's words."""
    if isinstance(value, str):
        return all(_is_harmless(_words(clause)) for clause in _BETWEEN_CLAUSES.split(value.lower()))
    if isinstance(value, dict):
        return all(is_quiet(_said(key, field)) for key, field in value.items())
    return all(map(is_quiet, value)) if isinstance(value, list) else value is not True


def _said(key: str, field: Any) -> Any:
    if field is False:
        return f"no {key}"
    return f"a {key}" if isinstance(field, int | float) and field else field


def _is_harmless(words: list[str]) -> bool:
    """A fault may be named only to deny it, or as a heading. Nothing but a fault may be denied."""
    denial = next((at for at, word in enumerate(words) if word in _NEGATIONS), None)
    fault = next((at for at, word in enumerate(words) if word in _FAULTS), None)
    if not _KNOWN.issuperset(words):
        return False
    if denial is None:
        return fault is None or words[0] == "here" or words in (["issues"], ["findings"], ["comments"])
    if fault is None:
        names_result = any(word in ("found", "report", "flag", "raise") for word in words)
        return words[denial] in ("none", "nothing") and (names_result or len(words) == 1)
    return all(word in _LINKS for word in words[denial + 1 : fault]) if denial < fault else words[-1] == "none"
