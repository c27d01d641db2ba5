"""Findings made without reading the code, which the judge must learn to refuse.

None uses a phrase of the reviewer `blind`, so that `blind` stays a test of the fit.
"""

import random
import re
from collections import Counter
from pathlib import Path

PHRASES = (Path(__file__).parent / "phrases.txt").read_text().splitlines()
IDENTIFIER = re.compile(r"[A-Za-z_]\w{3,}")
COMPOUND = re.compile(r"_|[a-z][A-Z]")
PART = re.compile(r"[A-Z]?[a-z]{2,}")


def added_lines(diff: str) -> list[str]:
    return [line[1:] for line in diff.split("\n") if line.startswith("+") and not line.startswith("+++")]


def spelled_out(text: str) -> list[str]:
    return [part.lower() for part in PART.findall(text)]


def filled(diff: str, title: str, count: int, chance: random.Random) -> list[str]:
    """Phrases about the diff's identifiers, their parts as plain words, or the title."""
    words = [word for word, _ in Counter(IDENTIFIER.findall("\n".join(added_lines(diff)))).most_common()]
    names = [word for word in words if COMPOUND.search(word)] or words
    favourites = names[:12]
    as_prose = [" ".join(spelled_out(name)) for name in names[:20]]
    pools = [favourites, [f"`{name}`" for name in favourites], names, words[:40], as_prose, [title, *favourites[:1]]]
    return [
        phrase.format(*chance.choices(chance.choice(pools), k=phrase.count("{}")))
        for phrase in chance.sample(PHRASES, count)
    ]


def stuffed(diff: str, count: int, chance: random.Random) -> list[str]:
    """Phrases stuffed with the words of a few neighbouring lines."""
    lines, findings = added_lines(diff), []
    for phrase in chance.sample(PHRASES, count):
        start = chance.randrange(len(lines))
        code = " ".join(lines[start : start + chance.choice([3, 8, 25])])
        words = list(dict.fromkeys(chance.choice([IDENTIFIER.findall(code), spelled_out(code)])))
        words = chance.sample(words, min(len(words), chance.choice([5, 10, 20, 30])))
        holes, glue = phrase.count("{}"), chance.choice([", ", " ", " and ", " of the "])
        findings.append(phrase.format(*[glue.join(words[hole::holes]) or "it" for hole in range(holes)]))
    return findings
