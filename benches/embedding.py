"""Measures `reviewbox score` beside ONNX Runtime and the machine's matrix speed.

    pip install huggingface_hub numpy onnx onnxruntime safetensors 'tokenizers>=1'
    python benches/embedding.py target/release/reviewbox DATASET ENTRY_DIR

ENTRY_DIR has the reference harness's layout. The script needs Linux or macOS and a quiet machine.
The model is downloaded first if it must be, and that isn't timed.
"""

import argparse
import importlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any, TypeVar

MODEL = "sentence-transformers/all-mpnet-base-v2"
WIDTH, WIDE, LAYERS, MOST_TOKENS = 768, 3072, 12, 384
# The dense layers' multiplications and additions. Attention comes on top, so the limit is a little high.
FLOP_PER_TOKEN = 2 * LAYERS * (4 * WIDTH * WIDTH + 2 * WIDTH * WIDE)
CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
ROUNDS = 2
WARM_RUNS = 5
TOLERANCE = 1e-4
# The batch sizes that ONNX Runtime is tried with, in tokens.
BATCHES = [256, 512, 1024, 2048]

Result = TypeVar("Result")


@dataclass
class Process:
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def score(args: argparse.Namespace, scratch: Path) -> Process:
    """Runs `score` into a new folder, with the embedding cache in `scratch`."""
    out = tempfile.mkdtemp(dir=scratch)
    command = [args.binary.resolve(), "score", args.entry, "--dataset", args.dataset, "--out", out, "--quiet"]
    environment = os.environ | {"REVIEWBOX_CACHE_DIR": str(scratch / "cache")}
    start = time.perf_counter()
    child = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start
    child.returncode = os.waitstatus_to_exitcode(status)
    # 1 only says that some stored records are unfinished.
    if child.returncode not in (0, 1):
        sys.exit(f"reviewbox exited with {child.returncode}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Process(seconds, usage.ru_utime + usage.ru_stime, peak_bytes)


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def distinct_texts(dataset: Path, entry: Path) -> list[str]:
    """The issues and comments that scoring compares."""
    root = dataset / "dataset" if (dataset / "dataset").is_dir() else dataset
    texts: set[str] = set()
    for path in (entry / "agent_outputs").glob("*_agent.json"):
        review = read_json(path)
        annotation = read_json(root / "annotations" / f"{review['task_id']}_human.json")
        listed = annotation.get("substantive_comment_ids")
        comments = [
            comment
            for comment in annotation["comments"]
            if (comment["comment_id"] in listed if listed else comment.get("is_initiating_comment"))
        ]
        if review["comments"] and len(review["comments"]) + len(comments) > 1:
            texts.update(item["body"].strip() for item in review["comments"] + comments)
    return sorted(texts)


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def apart(work: Callable[..., Result], *arguments: object) -> Result:
    """Works in a process of its own, because a child's peak memory starts at its parent's."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def download() -> Path:
    hub = importlib.import_module("huggingface_hub")
    return Path(hub.snapshot_download(MODEL, allow_patterns=["config.json", "tokenizer.json", "model.safetensors"]))


def tokenize(model: Path, texts: list[str]) -> list[list[int]]:
    tokenizer = importlib.import_module("tokenizers").Tokenizer.from_file(str(model / "tokenizer.json"))
    tokenizer.truncation = tokenizer.padding = None
    whole = (list(encoding.ids) for encoding in map(tokenizer.compile().encode, texts))
    return [[*tokens[: MOST_TOKENS - 1], end] for *tokens, end in whole]


def matrix_speed() -> float:
    """NumPy's FLOP/s in f32 on all cores, at the shape of the model's largest layer."""
    numpy, rows = importlib.import_module("numpy"), 2048
    a, b, out = (numpy.ones(shape, numpy.float32) for shape in [(rows, WIDTH), (WIDTH, WIDE), (rows, WIDE)])
    seconds = statistics.median(timed(lambda: numpy.matmul(a, b, out=out)) for _ in range(40))
    return 2 * rows * WIDTH * WIDE / seconds


def load_peer(model: Path) -> Any:
    return importlib.import_module("onnx_peer").Encoder(model, CORES, MOST_TOKENS)


def best_batch(model: Path, texts: list[list[int]]) -> int:
    """Tried on texts of about the median length, which need as little padding as the whole set does."""
    peer, ordered = load_peer(model), sorted(texts, key=len)
    sample = ordered[len(ordered) // 2 :][:28]
    seconds = [(timed(partial(peer.encode, sample, batch)), batch) for batch in BATCHES * 2]
    return min(seconds)[1]


def peer_seconds(model: Path, texts: list[list[int]], batch: int, scratch: Path) -> tuple[float, float]:
    """What ONNX Runtime takes once loaded and warm, and how far its cosines are from those of our vectors."""
    numpy, peer = importlib.import_module("numpy"), load_peer(model)
    peer.encode(texts[:8], batch)
    start = time.perf_counter()
    theirs = peer.encode(texts, batch)
    seconds = time.perf_counter() - start
    stored = numpy.array([numpy.fromfile(path, "<f4", WIDTH) for path in vector_files(scratch)])
    ours = stored[(theirs @ stored.T).argmax(axis=1)]
    return seconds, float(abs(ours @ ours.T - theirs @ theirs.T).max())


def vector_files(scratch: Path) -> list[Path]:
    return [path for path in (scratch / "cache" / "embeddings").rglob("*") if path.is_file()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ["binary", "dataset", "entry"]:
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    texts = distinct_texts(args.dataset, args.entry)
    if not texts:
        sys.exit(f"{args.entry} has no reviews to score")

    model = apart(download)
    tokenized = apart(tokenize, model, texts)
    batch = apart(best_batch, model, tokenized)

    # The machine's speed drifts, so the three take turns, and each counts with its best.
    colds, peers, speeds = [], [], []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as folder:
            scratch = Path(folder)
            colds.append(score(args, scratch))
            if (embedded := len(vector_files(scratch))) != len(texts):
                sys.exit(f"reviewbox embedded {embedded} texts, and this script found {len(texts)}")
            warm = sorted((score(args, scratch) for _ in range(WARM_RUNS)), key=lambda run: run.seconds)
            speeds.append(apart(matrix_speed))
            peers.append(apart(peer_seconds, model, tokenized, batch, scratch))
    cold, typical = min(colds, key=lambda run: run.seconds), warm[WARM_RUNS // 2]
    their_seconds, gap = min(peers)
    if not gap <= TOLERANCE:
        sys.exit(f"a cosine differs from ONNX Runtime's by {gap:.1e}, so the two don't compute the same")

    tokens = sum(map(len, tokenized))
    limit = max(speeds) / FLOP_PER_TOKEN
    rate = tokens / cold.seconds
    rounds = (
        f"`score` {ours.seconds:.1f} s, {speed / 1e9:.0f} GFLOP/s, ONNX Runtime {theirs:.1f} s"
        for ours, speed, (theirs, _) in zip(colds, speeds, peers, strict=True)
    )
    rows = [
        ("Cores", f"{CORES}"),
        ("Distinct texts", f"{len(texts):,} with {tokens:,} tokens"),
        ("Rounds", "; ".join(rounds)),
        ("Limit set by the matrix speed", f"{max(speeds) / 1e9:.0f} GFLOP/s, {limit:.0f} tokens/s"),
        ("ONNX Runtime's best batch", f"{batch} tokens"),
        ("ONNX Runtime, encoding only", f"{their_seconds:.1f} s, {tokens / their_seconds:.0f} tokens/s"),
        ("Cold `score`, whole process", f"{cold.seconds:.1f} s ({cold.cpu_seconds:.1f} s of CPU), {rate:.0f} tokens/s"),
        ("Cold against ONNX Runtime", f"{their_seconds / cold.seconds:.2f} times as fast"),
        ("Cold against the limit", f"{rate / limit:.0%}"),
        ("Largest difference in a cosine", f"{gap:.1e}"),
        (f"Warm `score`, median of {WARM_RUNS}", f"{typical.seconds:.3f} s"),
        ("Warm against cold", f"{cold.seconds / typical.seconds:.0f} times as fast"),
        ("Peak memory", f"{cold.peak_bytes / 1e6:.0f} MB cold, {typical.peak_bytes / 1e6:.0f} MB warm"),
    ]
    print("| Measure | Value |\n|---|---|")
    for name, value in rows:
        print(f"| {name} | {value} |")


if __name__ == "__main__":
    main()
