"""Measures what the harness itself costs: CPU a record, calls in flight, growth with size, and the page.

    python benches/harness.py target/release/reviewbox [ANOTHER_BUILD...] [--only overhead]

Several builds take turns at each measure, and get a column each.
It generates its datasets and plays the model on loopback. It needs Linux, a Rust toolchain with a
WebAssembly target, chromium and a quiet machine. Embedding is kept small by `--embedder lexical`, but
for the row that names mpnet.
"""

import argparse
import asyncio
import json
import math
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

PUBLIC_TASKS = 350
CONTEXTS = "ABC"
DIFF_LINES = 400
CONCURRENCY = 128
RECORDS = PUBLIC_TASKS * len(CONTEXTS)
ENTRIES = 8
TRIES = 5
SLOW_TRIES = 3
NEARBY = "../nearby.wasm"
WORDS = ["cache", "request", "retry", "lock", "timeout", "buffer", "index", "session", "token", "queue", "the", "is"]


def sentence(seeded: random.Random) -> str:
    return " ".join(seeded.choices(WORDS, k=25)).capitalize() + "."


def write_json(path: Path, value: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value), encoding="utf-8")


def write_dataset(folder: Path, tasks: int, diff_lines: int) -> Path:
    """Each task has five comments and three frozen contexts of about 2,000 tokens."""
    seeded = random.Random(0)
    folder.mkdir()
    with (folder / "prs.jsonl").open("w", encoding="utf-8") as rows:
        for number in range(tasks):
            task = f"bench__{number}"
            lines = (f"+    value_{line} = compute(task={number}, step={line})\n" for line in range(diff_lines))
            diff = f"--- a/app.py\n+++ b/app.py\n@@ -0,0 +1,{diff_lines} @@\n" + "".join(lines)
            rows.write(json.dumps({"task_id": task, "pr_number": number, "diff_patch": diff}) + "\n")
            comment = {"file": "app.py", "is_initiating_comment": True}
            comments = [comment | {"comment_id": f"c{n}", "line": n, "body": sentence(seeded)} for n in range(1, 6)]
            write_json(folder / "annotations" / f"{task}_human.json", {"comments": comments})
            for context in CONTEXTS:
                text = f"Context {context}\n{diff[:8000]}"
                write_json(folder / "contexts" / f"config_{context}" / f"{task}.json", {"rendered": text})
    return folder


class Model:
    """A chat-completions server that answers every call with five issues, after `delay` seconds."""

    def __init__(self, delay: float) -> None:
        self.delay = delay
        self.last_reply = 0.0
        self.seeded = random.Random(0)
        loop = asyncio.new_event_loop()
        server = loop.run_until_complete(asyncio.start_server(self.serve, "127.0.0.1", 0, backlog=1024))
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        threading.Thread(target=loop.run_forever, daemon=True).start()

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                head = (await reader.readuntil(b"\r\n\r\n")).lower()
                await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
                await asyncio.sleep(self.delay)
                body = self.reply()
                writer.write(b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n%s" % (len(body), body))
                self.last_reply = time.perf_counter()
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    def reply(self) -> bytes:
        issues = [{"body": sentence(self.seeded), "file": "app.py", "line": line} for line in range(1, 6)]
        choice = {"message": {"role": "assistant", "content": json.dumps(issues)}, "finish_reason": "stop"}
        return json.dumps({"choices": [choice], "usage": {"prompt_tokens": 2000, "completion_tokens": 300}}).encode()


@dataclass
class Measure:
    seconds: float
    cpu_seconds: float
    peak_mb: float


class Bench:
    def __init__(self, binary: Path, scratch: Path) -> None:
        self.binary = binary.resolve()
        self.scratch = scratch
        self.page = scratch / "report.html"
        self.last_run = ""
        scratch.mkdir()

    def last_reviewer(self) -> Path:
        """The component that the last run stored."""
        manifest = json.loads(next(Path(self.last_run).glob("*/manifest.json")).read_bytes())
        return Path(self.last_run, "store/plugins", manifest["reviewer"]["digest"] + ".wasm")

    def call(self, *arguments: str) -> None:
        subprocess.run([self.binary, "--quiet", *arguments], cwd=self.scratch, stdout=subprocess.DEVNULL, check=True)

    def start(self, dataset: Path, flags: str, model: Model | None) -> subprocess.Popen[bytes]:
        self.last_run = out = tempfile.mkdtemp(dir=self.scratch)
        command = [str(self.binary), "run", "--quiet", "--dataset", str(dataset), "--out", out, *flags.split()]
        environment = os.environ | {"REVIEWBOX_CACHE_DIR": str(self.scratch / "cache")}
        if model:
            command += ["--model", "openai/bench"]
            environment |= {"OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "unused-by-the-mock"}
        return subprocess.Popen(command, cwd=self.scratch, env=environment, stdout=subprocess.DEVNULL)

    def run(self, dataset: Path, flags: str = "", model: Model | None = None) -> Measure:
        # The last run's files would otherwise be written out during this one.
        os.sync()
        started = time.perf_counter()
        child = self.start(dataset, f"--embedder lexical {flags}", model)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            sys.exit(f"reviewbox exited with {child.returncode}")
        peak_mb = usage.ru_maxrss * 1024 / 1e6
        return Measure(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak_mb)

    def seconds_to_last_reply(self, dataset: Path, flags: str, model: Model) -> float:
        """Stops the run once its calls have ended, since embedding would go on for minutes."""
        started = time.perf_counter()
        child = self.start(dataset, flags, model)
        while child.poll() is None and not started < model.last_reply < time.perf_counter() - 3 * model.delay:
            time.sleep(0.1)
        child.kill()
        child.wait()
        return model.last_reply - started


# A measure's name, and its value for each build.
Rows = list[tuple[str, list[str]]]
T = TypeVar("T")


def in_turns(benches: list[Bench], tries: int, measure: Callable[[Bench], T]) -> list[list[T]]:
    """Each build's results. They take turns, so that a slow minute of the machine is slow for all."""
    rounds = [[measure(bench) for bench in benches] for _ in range(tries)]
    return [list(results) for results in zip(*rounds, strict=True)]


def spread(values: list[float], unit: str) -> str:
    return f"{statistics.median(values):.2f} {unit} ({min(values):.2f} to {max(values):.2f})"


def copies(entries: int) -> str:
    return "--reviewer " + " ".join(f"../copy{number}.wasm" for number in range(entries))


def overhead(benches: list[Bench], public: Path) -> Rows:
    """The judge `nearby` is the one that `plugin new` writes, which does next to nothing."""
    rows = []
    for entries, judge in [(1, NEARBY), (ENTRIES, NEARBY), (1, "similarity")]:
        flags = f"--judge {judge} {copies(entries)}"
        # Compiles the plugins, which is not what is measured.
        in_turns(benches, 1, partial(Bench.run, dataset=public, flags=f"--limit 1 {flags}"))
        results = in_turns(benches, TRIES, partial(Bench.run, dataset=public, flags=flags))
        times = [[run.cpu_seconds / (entries * RECORDS) * 1e3 for run in runs] for runs in results]
        label = f"CPU a record, {entries} x {RECORDS:,} records, judge `{Path(judge).stem}`"
        rows.append((label, [spread(each, "ms") for each in times]))
    return rows


def time_and_peak(runs: list[Measure]) -> str:
    return f"{spread([run.seconds for run in runs], 's')}, peak {statistics.median(run.peak_mb for run in runs):.0f} MB"


def calls_in_flight(benches: list[Bench], public: Path) -> Rows:
    slow, flags = Model(1), f"--concurrency {CONCURRENCY}"
    in_turns(benches, 1, lambda bench: bench.run(public, "--limit 1", slow))
    ideal = math.ceil(RECORDS / CONCURRENCY) * slow.delay
    wide = in_turns(benches, SLOW_TRIES, lambda bench: bench.run(public, flags, slow))
    busy = [bench.seconds_to_last_reply(public, flags, slow) for bench in benches]
    return [
        (f"{RECORDS:,} records, 1 s a reply, `{flags}`, ideally {ideal:.0f} s", list(map(time_and_peak, wide))),
        ("The same with mpnet embedding on every core, to the last reply", [f"{seconds:.2f} s" for seconds in busy]),
    ]


def growth(benches: list[Bench], public: Path) -> Rows:
    instant, rows = Model(0), []
    in_turns(benches, 1, lambda bench: bench.run(public, "--limit 1", instant))
    for tasks, diff_lines, tries in [(1, 1, TRIES), (10, 1, SLOW_TRIES), (1, 10, SLOW_TRIES)]:
        folder = public.with_name(f"{tasks}-{diff_lines}")
        dataset = write_dataset(folder, PUBLIC_TASKS * tasks, DIFF_LINES * diff_lines)
        results = in_turns(benches, tries, partial(Bench.run, dataset=dataset, model=instant))
        label = f"{RECORDS * tasks:,} records, diffs of {DIFF_LINES * diff_lines:,} lines, instant replies"
        rows.append((label, list(map(time_and_peak, results))))
    return rows


def seconds_to_screenshot(page: Path) -> float:
    flags = ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", f"--screenshot={page.with_suffix('.png')}"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []
    with tempfile.TemporaryDirectory() as profile:
        started = time.perf_counter()
        subprocess.run(["chromium", *flags, f"--user-data-dir={profile}", page], capture_output=True, check=True)
        return time.perf_counter() - started


def opening(benches: list[Bench], public: Path) -> Rows:
    """The browser's own start is taken off, by way of an empty page."""
    empty = public.with_name("empty.html")
    empty.write_text("<!doctype html>", encoding="utf-8")
    for bench in benches:
        bench.run(public, f"--judge {NEARBY} {copies(ENTRIES)}")
        bench.call("report", bench.last_run, "--html", str(bench.page))
    results = in_turns(benches, TRIES, lambda bench: seconds_to_screenshot(bench.page) - seconds_to_screenshot(empty))
    sizes = [bench.page.stat().st_size / 1e6 for bench in benches]
    label = f"Loading and drawing the whole page of {ENTRIES} x {RECORDS:,} records"
    return [(label, [f"{spread(times, 's')}, {size:.0f} MB" for times, size in zip(results, sizes, strict=True)])]


PARTS = {"overhead": overhead, "page": opening, "flight": calls_in_flight, "growth": growth}


def measure(binaries: list[Path], parts: list[str], scratch: Path) -> Rows:
    benches = [Bench(binary, scratch / str(number)) for number, binary in enumerate(binaries)]
    public = write_dataset(scratch / "public", PUBLIC_TASKS, DIFF_LINES)
    # Every build runs the same two plugins, so the last one, which should be the oldest, makes them.
    benches[-1].call("plugin", "new", "nearby", "--role", "judge", "--lang", "rust")
    benches[-1].call("plugin", "build", "nearby")
    shutil.copy(benches[-1].scratch / "nearby/nearby.wasm", scratch)
    benches[-1].run(public, f"--limit 1 --reviewer generic --judge {NEARBY}")
    for number in range(ENTRIES):
        shutil.copy(benches[-1].last_reviewer(), scratch / f"copy{number}.wasm")
    return [row for part in parts for row in PARTS[part](benches, public)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binaries", type=Path, nargs="+")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        rows = measure(args.binaries, args.only, Path(scratch))
    for name, values in [("Measure", list(map(str, args.binaries))), ("---", ["---"] * len(args.binaries)), *rows]:
        print(f"| {name} | {' | '.join(values)} |")


if __name__ == "__main__":
    main()
