"""Rewrites table.csv from a clone of models.dev: python3 host/prices/refresh.py CLONE [COMMIT]"""

import csv
import io
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from pathlib import Path
from typing import Any

# Our name for each provider, and the table's.
PROVIDERS = {
    "anthropic": "anthropic",
    "azure": "azure",
    "deepseek": "deepseek",
    "google": "google",
    "groq": "groq",
    "mistral": "mistral",
    "openai": "openai",
    "openrouter": "openrouter",
    "together": "togetherai",
}
PRICES = ["input", "output", "cache_read", "cache_write"]
COLUMNS = ["provider", "model", *PRICES, "long_above", "long_input", "long_output", "max_output"]


def row(root: Path, path: Path) -> list[object] | None:
    """A model's columns from the prices on. None if it has no price or writes no text."""
    own = tomllib.loads(path.read_text())
    base: dict[str, Any] = {}
    if "base_model" in own:
        base = tomllib.loads((root / "models" / f"{own['base_model']}.toml").read_text())
    cost, limit, modalities = (base.get(key, {}) | own.get(key, {}) for key in ("cost", "limit", "modalities"))
    if "input" not in cost or "text" not in modalities.get("output", []) or not limit.get("output"):
        return None
    long: list[object] = [None] * 3
    # Of several tiers, the highest prices apply from the first: too dear is the safer error.
    if tiers := cost.get("tiers"):
        long = [min(tier["tier"]["size"] for tier in tiers), *(max(t[key] for t in tiers) for key in PRICES[:2])]
    return [*(cost.get(key) for key in PRICES), *long, limit["output"]]


def main(clone: str, commit: str = "HEAD") -> None:
    git = ["git", "-C", clone]
    version = subprocess.check_output([*git, "log", "-1", "--format=%H (%cs)", commit], text=True).strip()
    archive = subprocess.check_output([*git, "archive", commit, "models", "providers"])
    table = io.StringIO()
    table.write(f"# models.dev {version}\n")
    writer = csv.writer(table, lineterminator="\n")
    writer.writerow(COLUMNS)
    with tempfile.TemporaryDirectory() as root, tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(root, filter="data")
        for ours, theirs in PROVIDERS.items():
            folder = Path(root, "providers", theirs, "models")
            for path in sorted(folder.rglob("*.toml")):
                if path.exists() and (facts := row(Path(root), path)):
                    writer.writerow([ours, path.relative_to(folder).with_suffix("").as_posix(), *facts])
    Path(__file__).with_name("table.csv").write_text(table.getvalue())


if __name__ == "__main__":
    main(*sys.argv[1:])
