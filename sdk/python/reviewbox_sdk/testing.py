"""Runs a plugin without WebAssembly, against a fake host.

with FakeHost(settings={"tone": "terse"}, replies=["[]"]) as host:
    issues = review(Context(diff))
assert len(host.chats) == 1
"""

import json
import math
import re
import zlib
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from . import _host, http, llm
from .source import Hit, Outline, ReadError, Revision, Search

_VECTOR_SIZE = 1021


class Request(NamedTuple):
    method: str
    url: str
    headers: dict[str, str]
    body: bytes


@dataclass
class FakeHost:
    """The services inside a `with` block. Its embedder counts words.

    The model gives `replies` in order (a text, a whole message, or an error to raise), and HTTP gives `responses`.
    A message with a `refusal` is one. What the plugin sent is kept in `chats` and `requests`.
    """

    settings: dict[str, str] = field(default_factory=dict)
    replies: list[str | dict[str, Any] | llm.Error] = field(default_factory=list)
    responses: list[http.Response] = field(default_factory=list)
    chats: list[Any] = field(default_factory=list, init=False)
    requests: list[Request] = field(default_factory=list, init=False)

    def __enter__(self) -> Self:
        _host.current = self
        return self

    def __exit__(self, *_: object) -> None:
        _host.current = None

    def setting(self, key: str) -> str | None:
        return self.settings.get(key)

    def chat(self, request: str) -> str:
        self.chats.append(json.loads(request))
        if len(self.chats) > len(self.replies):
            raise llm.Error("denied", "the fake host has no reply left")
        reply = self.replies[len(self.chats) - 1]
        if isinstance(reply, llm.Error):
            raise reply
        message = {"role": "assistant", "content": reply} if isinstance(reply, str) else reply
        return json.dumps({"choices": [{"message": message}]})

    def chat_all(self, requests: list[str]) -> list[str | llm.Error]:
        answers: list[str | llm.Error] = []
        for request in requests:
            try:
                answers.append(self.chat(request))
            except llm.Error as error:
                answers.append(error)
        return answers

    def embed(self, texts: list[str]) -> list[list[float]]:
        return [_count_words(text) for text in texts]

    def embedder_name(self) -> str:
        return "lexical"

    def send(
        self, method: str, url: str, headers: dict[str, str], body: bytes, timeout: float | None
    ) -> tuple[int, dict[str, str], bytes]:
        self.requests.append(Request(method, url, headers, body))
        if len(self.requests) > len(self.responses):
            raise http.Error("the fake host has no response left")
        response = self.responses[len(self.requests) - 1]
        return response.status, response.headers, response.body


def _count_words(text: str) -> list[float]:
    counts = [0.0] * _VECTOR_SIZE
    for word in re.findall(r"\w+", text.lower()):
        counts[zlib.crc32(word.encode()) % _VECTOR_SIZE] += 1
    length = math.hypot(*counts) or 1
    return [count / length for count in counts]


@dataclass
class FakePullRequest:
    """`files` and `outlines` are by revision and path: `{("head", "app.py"): ...}`."""

    diff: str = ""
    title: str = ""
    description: str = ""
    language: str = ""
    files: dict[tuple[Revision, str], str] = field(default_factory=dict)
    outlines: dict[tuple[Revision, str], Outline] = field(default_factory=dict)

    def read_file(self, at: Revision, path: str) -> str:
        if (at, path) not in self.files:
            raise ReadError("not-found", path)
        return self.files[at, path]

    def list_files(self, at: Revision, prefix: str = "") -> list[str]:
        return sorted(path for revision, path in self.files if revision == at and path.startswith(prefix))

    def search(self, at: Revision, pattern: str, prefix: str = "", max_hits: int = 100) -> Search:
        hits = [
            Hit(path, number, text)
            for path in self.list_files(at, prefix)
            for number, text in enumerate(self.files[at, path].splitlines(), 1)
            if re.search(pattern, text)
        ]
        return Search(hits[:max_hits], len(hits) > max_hits)

    def outline(self, at: Revision, path: str) -> Outline | None:
        self.read_file(at, path)
        return self.outlines.get((at, path))
