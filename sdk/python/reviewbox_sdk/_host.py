"""Where the services go: the real host in a component, or `testing.FakeHost`."""

from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from .llm import Error


class Host(Protocol):
    def setting(self, key: str) -> str | None: ...
    def chat(self, request: str) -> str: ...
    def chat_all(self, requests: list[str]) -> "list[str | Error]": ...
    def embed(self, texts: list[str]) -> list[list[float]]: ...
    def embedder_name(self) -> str: ...
    def send(
        self, method: str, url: str, headers: dict[str, str], body: bytes, timeout: float | None
    ) -> tuple[int, dict[str, str], bytes]: ...


current: Host | None = None


def host() -> Host:
    if current is None:
        raise RuntimeError(
            "there is no host while the plugin is being imported, or in a test without `with FakeHost()`"
        )
    return current
