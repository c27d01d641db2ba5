"""The real host's services."""

from componentize_py_types import Err
from wit_world.imports import embed, llm, settings

from ..llm import Error
from . import http
from .errors import case_name


class RealHost:
    def setting(self, key: str) -> str | None:
        return settings.get(key)

    def chat(self, request: str) -> str:
        try:
            return llm.chat(request)
        except Err as error:
            raise Error(case_name(error.value), error.value.value) from None

    def chat_all(self, requests: list[str]) -> list[str | Error]:
        answers = llm.chat_all(requests)
        return [Error(case_name(it.value), it.value.value) if isinstance(it, Err) else it.value for it in answers]

    def embed(self, texts: list[str]) -> list[list[float]]:
        try:
            return embed.embed(texts)
        except Err as error:
            raise RuntimeError(f"embedding failed: {error.value}") from None

    def embedder_name(self) -> str:
        return embed.name()

    def send(
        self, method: str, url: str, headers: dict[str, str], body: bytes, timeout: float | None
    ) -> tuple[int, dict[str, str], bytes]:
        return http.send(method, url, headers, body, timeout)
