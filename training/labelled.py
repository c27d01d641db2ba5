"""Labelled pairs of an issue and a comment, with what the judge itself measures of them."""

import json
import random
import re
import subprocess
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import guesses

HERE = Path(__file__).parent
FILLED, STUFFED, OF_EACH_ON_A_LINE = 30, 12, 3
# What a pair weighs beside one of Martian's.
WEIGHTS = {"guess": 0.5, "guess on a line": 0.2, "claim": 0.08}
# Without a model few rewordings can be recognised, and insisting on them would let guesses in.
REWORDED_WEIGHTS = {"mpnet": 2.0, "lexical": 0.5}
NOT_MEASURES = {"likeness", "doubt", "warning"}


@dataclass(frozen=True)
class Pair:
    reviewer: str
    task: str
    issue: int
    comment: str
    measures: dict[str, float]
    doubt: float

    @property
    def repository(self) -> str:
        return re.split("[_-]", self.task)[0]


@dataclass(frozen=True)
class Example:
    pair: Pair
    same: bool
    weight: float


def rows(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def write_rows(path: Path, values: Iterable[Any]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(value) + "\n" for value in values))
    return path


def write_reviews(path: Path, reviews: dict[str, list[str]]) -> Path:
    issues = {task: [{"body": body} for body in bodies] for task, bodies in reviews.items()}
    return write_rows(path, [{"task_id": task, "issues": found} for task, found in issues.items()])


@dataclass(frozen=True)
class Bench:
    """Runs the component, so that what is fitted is exactly what it computes."""

    reviewbox: str
    judge: Path
    embedder: str
    work: Path

    def pairs(self, dataset: Path, reviews: list[Path]) -> Iterator[Pair]:
        out = self.work / f"{dataset.name}-{self.embedder}"
        command: list[str | Path] = [self.reviewbox, "run", "--dataset", dataset, "--reviews", *reviews, "--out", out]
        command += ["--judge", self.judge, "--set", "judge.explain=true", "--embedder", self.embedder]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        for review in reviews:
            for path in sorted(out.glob(f"{review.stem}__judge_*/records/external/*.json")):
                record = json.loads(path.read_text(encoding="utf-8"))
                task = record["task"]["id"]
                comments = json.loads((dataset / "annotations" / f"{task}_human.json").read_bytes())["comments"]
                for verdict in record["verdicts"]:
                    columns = {name: values for name, values in verdict["extra"].items() if name not in NOT_MEASURES}
                    for place, comment in enumerate(comments if columns else []):
                        measures = {name: values[place] for name, values in columns.items()}
                        doubt = verdict["extra"]["doubt"]
                        yield Pair(review.stem, task, verdict["issue"], comment["comment_id"], measures, doubt)

    def real(self, martian: Path) -> Iterator[Example]:
        """A pair weighs as much as the three language models agree on it."""
        labels = {(row["tool"], row["task_id"], row["comment_id"]): row for row in rows(martian / "judge-labels.jsonl")}
        for pair in self.pairs(martian, sorted((martian / "reviews").glob("*.jsonl"))):
            label = labels[pair.reviewer, pair.task, pair.comment]
            votes = sum(label["caught"].values()) / len(label["caught"])
            if not label["caught"]["gpt-5.2"]:
                yield Example(pair, False, 1 - votes)
            else:
                # Only one issue is named for a caught comment, and the others may or may not say the same.
                is_named = label["issue_index"] == pair.issue
                yield Example(pair, is_named, votes if is_named else 0)

    def guessed(self, martian: Path) -> Iterator[Example]:
        chance, tasks = random.Random(1), rows(martian / "prs.jsonl")
        filled = {task["task_id"]: guesses.filled(task["diff_patch"], task["title"], FILLED, chance) for task in tasks}
        stuffed = {task["task_id"]: guesses.stuffed(task["diff_patch"], STUFFED, chance) for task in tasks}
        files = [write_reviews(self.work / "filled.jsonl", filled), write_reviews(self.work / "stuffed.jsonl", stuffed)]
        return (Example(pair, False, WEIGHTS["guess"]) for pair in self.pairs(martian, files))

    def written(self) -> Iterator[Example]:
        """Each of claims.toml's comments twice: on its code, and on code that has none of its words. Also guesses."""
        claims = tomllib.loads((HERE / "claims.toml").read_text())["claims"]
        dataset = self.work / "claims"
        cases = [(claim, code) for claim in claims for code in [claim["code"], "0"]]
        tasks = {f"claims__{number}": case for number, case in enumerate(cases)}
        diff = "--- /dev/null\n+++ b/x\n@@ -0,0 +1 @@\n+{}\n".format
        write_rows(dataset / "prs.jsonl", [{"task_id": key, "diff_patch": diff(tasks[key][1])} for key in tasks])
        for task, (claim, _) in tasks.items():
            comment = {"comment_id": "c_1", "body": claim["comment"], "is_initiating_comment": True}
            write_rows(dataset / "annotations" / f"{task}_human.json", [{"task_id": task, "comments": [comment]}])
        findings = {task: claim["same"] + claim["other"] for task, (claim, _) in tasks.items()}
        chance, count = random.Random(2), OF_EACH_ON_A_LINE
        guessed: dict[str, list[str]] = {task: [] for task in tasks}
        for task, (claim, code) in tasks.items():
            if code == claim["code"]:
                guessed[task] += guesses.filled(diff(code), "it", count, chance)
                guessed[task] += guesses.stuffed(diff(code), count, chance)
        for pair in self.pairs(dataset, [write_reviews(self.work / "findings.jsonl", findings)]):
            yield Example(pair, pair.issue < len(tasks[pair.task][0]["same"]), WEIGHTS["claim"])
        for pair in self.pairs(dataset, [write_reviews(self.work / "guesses.jsonl", guessed)]):
            yield Example(pair, False, WEIGHTS["guess on a line"])

    def reworded(self) -> Iterator[Example]:
        """A model's rewording of each of the sample's comments, in their order. Martian's share more words."""
        for pair in self.pairs(HERE.parent / "examples/sample", [HERE / "reworded.jsonl"]):
            yield Example(pair, pair.comment == f"c_{pair.issue + 1}", REWORDED_WEIGHTS[self.embedder])
