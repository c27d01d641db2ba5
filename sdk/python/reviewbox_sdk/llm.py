"""The operator's language model. The host picks it, holds the keys, retries and counts the cost."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from . import reply
from ._host import host
from .reply._error import CUT_OFF
from .roles import Issue

Messages = Sequence[Mapping[str, object]]


class Error(Exception):
    """`kind` is `denied`, `over-budget`, `invalid`, `unavailable` or `other`."""

    def __init__(self, kind: str, detail: str) -> None:
        super().__init__(f"the model call failed: {detail}")
        self.kind = kind


@dataclass(frozen=True)
class Reply:
    """`message` has any `tool_calls` and reasoning. To go on with the conversation, send it back unchanged.

    `refusal` says why the model or a content filter refused to answer, if one did.
    """

    message: dict[str, Any]
    is_cut_off: bool
    refusal: str | None = None

    @property
    def text(self) -> str:
        return self.message.get("content") or ""

    def whole_text(self) -> str:
        """The text. Raises `reply.Refused` for a refusal, and `reply.Error` if it was cut off."""
        if self.refusal is not None:
            raise reply.Refused(self.refusal)
        if self.is_cut_off:
            raise reply.Error(CUT_OFF)
        return self.text

    def issues(self) -> list[Issue]:
        """All the issues that the model wrote, among any thought, prose and fences. Raises `reply.Error`."""
        return reply.issues(self.whole_text())

    def json(self) -> Any:
        """The one array or object that the model wrote, of any form. Raises `reply.Error`, a `ValueError`."""
        return reply.json(self.whole_text())


def chat(messages: Messages, **options: object) -> Reply:
    """Sends one request, in the chat-completions shape whatever the provider. Raises `Error`."""
    return _read(host().chat(json.dumps({"messages": messages, **options})))


def chat_all(conversations: Iterable[Messages], **options: object) -> list[Reply | Error]:
    """Sends a request for each conversation, all at once. Returns each one's reply or error, in order."""
    answers = host().chat_all([json.dumps({"messages": messages, **options}) for messages in conversations])
    return [answer if isinstance(answer, Error) else _read(answer) for answer in answers]


def _read(completion: str) -> Reply:
    choice = json.loads(completion)["choices"][0]
    message, finish = choice["message"], choice.get("finish_reason")
    filtered = "a content filter stopped the reply" if finish == "content_filter" else None
    return Reply(message, finish not in (None, "stop", "tool_calls"), message.get("refusal") or filtered)
