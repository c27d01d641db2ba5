"""Times a Python plugin's edit loop: `plugin build` and `run`, against a save under `plugin dev`.

Usage: python benches/edit_loop.py REVIEWBOX. It needs Linux, and componentize-py on the PATH.
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

TASKS = ["--embedder", "lexical", "--limit", "3"]
SAVES = 5


def edit(project: Path, number: int) -> None:
    with (project / "plugin.py").open("a") as source:
        source.write(f"EDIT = {number}\n")


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_of(pid: int) -> float:
    """With that of the children that it has waited for."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def by_hand(reviewbox: str, project: Path) -> float:
    edit(project, 0)
    before = cpu_of_children()
    for arguments in (["plugin", "build"], ["run", "--reviewer", "acme.wasm", *TASKS]):
        subprocess.run([reviewbox, "-q", *arguments], cwd=project, check=True, stdout=subprocess.DEVNULL)
    return cpu_of_children() - before


def watched(reviewbox: str, project: Path) -> list[float]:
    """The first try, and then each save."""
    totals = [0.0]
    command = [reviewbox, "-q", "plugin", "dev", *TASKS]
    with subprocess.Popen(command, cwd=project, stdout=subprocess.PIPE, text=True) as dev:
        for line in dev.stdout or []:
            if not line.strip():
                totals.append(cpu_of(dev.pid))
                if len(totals) > SAVES + 1:
                    break
                edit(project, len(totals))
        dev.terminate()
    return [after - before for before, after in pairwise(totals)]


def main() -> None:
    reviewbox = str(Path(sys.argv[1]).resolve())
    with tempfile.TemporaryDirectory() as folder:
        os.environ["REVIEWBOX_CACHE_DIR"] = f"{folder}/cache"
        subprocess.run([reviewbox, "-q", "plugin", "new", "acme", "--lang", "python"], cwd=folder, check=True)
        project = Path(folder) / "acme"
        print(f"plugin build, then run: {by_hand(reviewbox, project):.1f} CPU-s")
        first, *saves = watched(reviewbox, project)
        print(f"plugin dev, first try:  {first:.1f} CPU-s")
        print(f"plugin dev, a save:     {statistics.median(saves):.2f} CPU-s (median of {SAVES})")


if __name__ == "__main__":
    main()
