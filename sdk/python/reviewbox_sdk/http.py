"""Requests to the hosts that the operator allowed. There are no sockets, so `urllib` and its like don't work."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ._host import host


class Error(Exception):
    """The request got no response."""


@dataclass(frozen=True)
class Response:
    """The names in `headers` are in lower case."""

    status: int
    headers: dict[str, str]
    body: bytes

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    def json(self) -> Any:
        return json.loads(self.body)


def request(
    method: str, url: str, headers: Mapping[str, str] | None = None, body: bytes = b"", timeout: float | None = None
) -> Response:
    """Sends one request and waits for all of the response, which must begin in `timeout` seconds. Raises `Error`."""
    return Response(*host().send(method.upper(), url, dict(headers or {}), body, timeout))


def post_json(
    url: str, value: object, headers: Mapping[str, str] | None = None, timeout: float | None = None
) -> Response:
    """Posts a value as JSON."""
    return request(
        "POST", url, {"content-type": "application/json", **(headers or {})}, json.dumps(value).encode(), timeout
    )
