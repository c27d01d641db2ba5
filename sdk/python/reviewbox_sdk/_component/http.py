"""One whole request and response over `wasi:http`."""

from urllib.parse import quote, urlsplit

from componentize_py_types import Err, Ok
from wit_world.imports import outgoing_handler, streams, types

from ..http import Error
from .errors import case_name

# The most that `blocking-write-and-flush` takes.
WRITE_SIZE = 4096
READ_SIZE = 1 << 20


def send(
    method: str, url: str, headers: dict[str, str], body: bytes, timeout: float | None
) -> tuple[int, dict[str, str], bytes]:
    try:
        request = _request(method, url, headers)
        outgoing = request.body()
        options = types.RequestOptions()
        options.set_first_byte_timeout(None if timeout is None else round(timeout * 1e9))
        with outgoing_handler.handle(request, options) as pending:
            _write(outgoing, body)
            with _wait(pending) as response:
                with response.headers() as fields:
                    received = {name: value.decode(errors="replace") for name, value in fields.entries()}
                return response.status(), received, _read(response)
    except Err as error:
        raise Error(f"{method} {url} failed: {case_name(error.value) or 'the request is not valid'}") from None


def _request(method: str, url: str, headers: dict[str, str]) -> types.OutgoingRequest:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https"):
        raise Error(f"{url!r} is not an http or https URL")
    request = types.OutgoingRequest(types.Fields.from_list([(name, text.encode()) for name, text in headers.items()]))
    request.set_method(types.Method_Other(method))
    request.set_scheme(types.Scheme_Https() if parts.scheme == "https" else types.Scheme_Http())
    request.set_authority(parts.netloc)
    target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    request.set_path_with_query(quote(target, safe="%/?:@!$&'()*+,;=[]"))
    return request


def _write(outgoing: types.OutgoingBody, body: bytes) -> None:
    with outgoing.write() as stream:
        for start in range(0, len(body), WRITE_SIZE):
            stream.blocking_write_and_flush(body[start : start + WRITE_SIZE])
    types.OutgoingBody.finish(outgoing, None)


def _wait(pending: types.FutureIncomingResponse) -> types.IncomingResponse:
    with pending.subscribe() as ready:
        ready.block()
    taken = pending.get()
    assert isinstance(taken, Ok), "a response that is ready can be taken once"
    if isinstance(taken.value, Err):
        raise taken.value
    return taken.value.value


def _read(response: types.IncomingResponse) -> bytes:
    body = bytearray()
    with response.consume() as incoming, incoming.stream() as stream:
        try:
            while True:
                body += stream.blocking_read(READ_SIZE)
        except Err as error:
            if not isinstance(error.value, streams.StreamError_Closed):
                raise
    return bytes(body)
