"""Measures what the sandbox adds to a command's record.

    python benches/command.py target/release/reviewbox

It runs a command that only writes an empty review, a record at a time, beside the same empty
reviews from a file. Exits with 1 when a record of the command takes 50 ms longer or more.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TASKS = 200
TRIES = 5
TARGET_MS = 50
DIFF = "--- a/app.py\n+++ b/app.py\n@@ -1 +1 @@\n-retries = 3\n+retries = {}\n"


def write_dataset(folder: Path) -> None:
    (folder / "annotations").mkdir(parents=True)
    rows = []
    for number in range(TASKS):
        task = f"bench__{number}"
        rows.append(json.dumps({"task_id": task, "diff_patch": DIFF.format(number + 4)}))
        comment = {"comment_id": "c1", "body": "Why so many?", "is_initiating_comment": True}
        (folder / "annotations" / f"{task}_human.json").write_text(json.dumps({"comments": [comment]}))
        for side, retries in (("base", 3), ("head", number + 4)):
            (folder / "sources" / task / side).mkdir(parents=True)
            (folder / "sources" / task / side / "app.py").write_text(f"retries = {retries}\n")
    (folder / "prs.jsonl").write_text("\n".join(rows))


def ms_per_record(reviewbox: Path, folder: Path, flags: str) -> float:
    command = [str(reviewbox), "--quiet", "run", "--dataset", "data", "--embedder", "lexical"]
    times = []
    for _ in range(TRIES):
        with tempfile.TemporaryDirectory() as out:
            started = time.perf_counter()
            arguments = [*command, "--concurrency", "1", "--out", out, "--json", *flags.split()]
            subprocess.run(arguments, cwd=folder, stdout=subprocess.DEVNULL, check=True)
            times.append(time.perf_counter() - started)
    return statistics.median(times) / TASKS * 1000


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    reviewbox = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_dataset(folder / "data")
        (folder / "empty").mkdir()
        (folder / "empty/reviewer.toml").write_text("""command = ["sh", "-c", "echo [] > $RB_OUT"]""")
        reviews = (json.dumps({"task_id": f"bench__{number}", "issues": []}) for number in range(TASKS))
        (folder / "reviews.jsonl").write_text("\n".join(reviews))
        given = ms_per_record(reviewbox, folder, "--reviews reviews.jsonl")
        command = ms_per_record(reviewbox, folder, "--reviewer empty/reviewer.toml")
        checkout = ms_per_record(reviewbox, folder, "--reviewer empty/reviewer.toml --allow source")
    print(f"ms a record, median of {TRIES} runs of {TASKS}: from a file {given:.1f}, command {command:.1f},")
    print(f"command with a checkout of one file {checkout:.1f}. The sandbox adds {command - given:.1f}.")
    return 0 if command - given < TARGET_MS else 1


if __name__ == "__main__":
    sys.exit(main())
