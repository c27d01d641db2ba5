"""The operator's settings, and the embedder that scoring uses."""

from collections.abc import Iterable

from ._host import host


def setting(key: str) -> str | None:
    """What the operator gave with `--set PLUGIN.KEY=VALUE`."""
    return host().setting(key)


def embed(texts: Iterable[str]) -> list[list[float]]:
    """One vector of length 1 per text. Embedding is slow, so pass all the texts in one call."""
    return host().embed(list(texts))


def embedder_name() -> str:
    """`lexical`, or the model's name. Cosines of different embedders need different thresholds."""
    return host().embedder_name()


def cosine(a: list[float], b: list[float]) -> float:
    """The cosine of two vectors from `embed`."""
    return sum(x * y for x, y in zip(a, b, strict=True))
