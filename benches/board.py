"""Measures the submission service: the leaderboard's latency under load, and the gain from more workers.

    python benches/board.py target/release/reviewbox-board

It runs on the sample with `--embedder lexical`, plays the model on loopback, and needs a quiet machine.
Exits with 1 when the 99th percentile passes 50 ms, or three workers are not 2.5 times as fast as one.
"""

import argparse
import contextlib
import http.client
import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

BUILTINS = Path(__file__).parent.parent / "host/builtins"
FLAGS = ["--listen", "127.0.0.1:0", "--context", "diff", "--embedder", "lexical", "--no-baselines"]
MODEL_SECONDS = 1
SUBMISSIONS = 12
STILL_QUEUED = 100


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        time.sleep(MODEL_SECONDS)
        message = {"role": "assistant", "content": json.dumps([{"body": "No test covers an empty list."}])}
        usage = {"prompt_tokens": 2000, "completion_tokens": 300}
        body = json.dumps({"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage}).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 128


class Board:
    def __init__(self, binary: Path, stack: contextlib.ExitStack, environment: dict[str, str]) -> None:
        self.stack = stack
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        self.command = [str(binary.resolve()), "--quiet"]
        self.environment = os.environ | environment
        self.environment |= {"REVIEWBOX_BOARD_DATA": f"{folder}/data", "REVIEWBOX_CACHE_DIR": f"{folder}/cache"}
        add = [*self.command, "team", "add", "bench"]
        self.token = subprocess.check_output(add, env=self.environment, text=True).strip()
        self.address = ""

    def start(self, *arguments: str) -> subprocess.Popen[str]:
        process = subprocess.Popen([*self.command, *arguments], env=self.environment, stdout=subprocess.PIPE, text=True)
        self.stack.enter_context(process)
        self.stack.callback(process.terminate)
        return process

    def serve(self, *flags: str) -> subprocess.Popen[str]:
        process = self.start("serve", *FLAGS, *flags)
        assert process.stdout
        self.address = process.stdout.readline().split("http://")[1].strip()
        return process

    def ask(self, path: str, body: bytes | None = None) -> bytes:
        with contextlib.closing(http.client.HTTPConnection(self.address)) as connection:
            connection.request("POST" if body else "GET", path, body, {"authorization": f"Bearer {self.token}"})
            response = connection.getresponse()
            answer = response.read()
        if response.status >= 300:
            sys.exit(f"{path}: {response.status} {answer!r}")
        return answer

    def submit(self, builtin: str, numbers: range) -> None:
        component = (BUILTINS / f"reviewer-{builtin}.wasm").read_bytes()
        for number in numbers:
            # A custom section, named after the number, makes other bytes of the same reviewer.
            self.ask(f"/api/v1/submissions?name=entry-{number}", component + b"\x00\x09\x08%08d" % number)

    def is_busy(self) -> bool:
        status = json.loads(self.ask("/api/v1/status"))
        return bool(status["queued"] + status["running"])

    def wait(self, entries: int) -> None:
        while self.is_busy():
            time.sleep(0.1)
        submissions: list[dict[str, Any]] = json.loads(self.ask("/api/v1/submissions"))["submissions"]
        if sum(submission["state"] == "scored" for submission in submissions) != entries:
            sys.exit("a submission was not scored")


@contextlib.contextmanager
def new_board(binary: Path, **environment: str) -> Iterator[Board]:
    with contextlib.ExitStack() as stack:
        yield Board(binary, stack, environment)


def latency(binary: Path, entries: int) -> float:
    """The worse 99th percentile of the JSON and the page, in milliseconds."""
    with new_board(binary) as board:
        board.serve("--workers", "0")
        worker = board.start("worker")
        board.submit("generic", range(entries))
        board.wait(entries)
        worker.terminate()
        board.submit("generic", range(entries, entries + STILL_QUEUED))
        board.start("worker")
        times: dict[str, list[float]] = {"/api/v1/leaderboard": [], "/": []}
        while board.is_busy():
            for path, taken in times.items():
                started = time.perf_counter()
                board.ask(path)
                taken.append((time.perf_counter() - started) * 1000)
        worst = 0.0
        for path, taken in times.items():
            median, high = statistics.median(taken), statistics.quantiles(taken, n=100, method="inclusive")[98]
            size = len(board.ask(path)) / 1e6
            print(f"{path} with {entries} entries ({size:.1f} MB), {len(taken)} requests", end=": ")
            print(f"median {median:.1f} ms, 99th percentile {high:.1f} ms")
            worst = max(worst, high)
        return worst


def seconds_with(binary: Path, workers: int, model: ModelServer) -> float:
    with new_board(binary, OPENAI_BASE_URL=f"http://127.0.0.1:{model.server_port}", OPENAI_API_KEY="unused") as board:
        board.serve("--workers", "0", "--model", "openai/bench", "--concurrency", "4")
        board.submit("llm", range(SUBMISSIONS))
        started = time.perf_counter()
        for _ in range(workers):
            board.start("worker")
        board.wait(SUBMISSIONS)
        return time.perf_counter() - started


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--entries", type=int, default=1000)
    arguments = parser.parse_args()
    model = ModelServer(("127.0.0.1", 0), Model)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    one, three = (seconds_with(arguments.binary, workers, model) for workers in (1, 3))
    print(f"{SUBMISSIONS} submissions: one worker {one:.1f} s, three {three:.1f} s, {one / three:.2f} times as fast")
    return 0 if latency(arguments.binary, arguments.entries) <= 50 and one / three >= 2.5 else 1


if __name__ == "__main__":
    sys.exit(main())
