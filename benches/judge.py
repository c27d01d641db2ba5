"""Times the default judge beside the first release's, on the twelve tools of Martian's benchmark.

    python benches/judge.py target/release/reviewbox MARTIAN

MARTIAN is the conformance data's folder of that name. Each judge runs once with no embedding cached, and then
again with all of them. Downloading the model and compiling the judges aren't timed.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

JUDGES = {
    "1.0": str(Path(__file__).resolve().parent.parent / "tests/fixtures/1.0/similarity.wasm"),
    "now": "similarity",
}
WARM_RUNS = 3


def score(args: argparse.Namespace, judge: str, scratch: Path, *flags: str) -> float:
    reviews = sorted(args.martian.glob("reviews/*.jsonl"))
    command = [args.binary, "run", "--quiet", "--dataset", args.martian, "--reviews", *reviews, "--judge", judge]
    command += ["--out", tempfile.mkdtemp(dir=scratch), *flags]
    environment = os.environ | {"REVIEWBOX_CACHE_DIR": str(scratch / "cache")}
    started = time.perf_counter()
    subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def cold_and_warm(args: argparse.Namespace, judge: str) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        score(args, judge, Path(folder), "--limit", "1", "--embedder", "lexical")
        cold = score(args, judge, Path(folder))
        return cold, statistics.median(score(args, judge, Path(folder)) for _ in range(WARM_RUNS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("martian", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        score(args, "similarity", Path(folder), "--limit", "1")
    old, new = (cold_and_warm(args, judge) for judge in JUDGES.values())
    print(f"| Embeddings | {' | '.join(JUDGES)} | Ratio |\n|---|---|---|---|")
    for name, before, after in zip(["Cold", "Cached"], old, new, strict=True):
        print(f"| {name} | {before:.2f} s | {after:.2f} s | {after / before:.2f} |")


if __name__ == "__main__":
    main()
