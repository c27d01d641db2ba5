"""Fits the weights of the judge `similarity`, and validates them on repositories that the fit has not seen.

    pip install -r training/requirements.txt
    python training/fit.py target/release/reviewbox MARTIAN
    cargo xtask plugins similarity

MARTIAN is the conformance data's folder of that name. No other data set is read, so that the
conformance tests can validate on those.
"""

import argparse
import math
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from labelled import Bench, Example, Pair, rows
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import cohen_kappa_score
from sklearn.preprocessing import StandardScaler

ROOT = Path(__file__).parent.parent
# The judge's default threshold, and the chance of a match that it stands for.
THRESHOLD, LEAST_CHANCE = 0.41, 0.40
# Chances crowd at 0 and 1. Flattened, they spread over the range, and a threshold is easier to set.
FLATTENING = 3
PENALTY = 2.0
HEADER = """//! Written by `training/fit.py`.

use crate::features::Weights;
"""

# A reviewer, a task and one of its comments.
Catch = tuple[str, str, str]


def logit(chance: float) -> float:
    return math.log(chance / (1 - chance))


@dataclass(frozen=True)
class Model:
    bias: float
    weights: dict[str, float]

    @staticmethod
    def fit(examples: list[Example]) -> "Model":
        examples = [example for example in examples if example.weight > 0]
        table = [list(example.pair.measures.values()) for example in examples]
        scaler = StandardScaler(with_mean=False).fit(table)
        fitted = LogisticRegression(C=1 / PENALTY, solver="newton-cholesky")
        fitted.fit(scaler.transform(table), [e.same for e in examples], sample_weight=[e.weight for e in examples])
        weights = fitted.coef_[0] / scaler.scale_ / FLATTENING
        bias = (fitted.intercept_[0] - logit(LEAST_CHANCE)) / FLATTENING + logit(THRESHOLD)
        return Model(bias, dict(zip(examples[0].pair.measures, weights, strict=True)))

    def likeness(self, pair: Pair) -> float:
        total = self.bias + sum(weight * pair.measures[name] for name, weight in self.weights.items())
        return 1 / (1 + math.exp(-total)) - pair.doubt

    def catches(self, pairs: list[Pair]) -> set[Catch]:
        """Pairs issues with comments one to one, the likest first, as the judge does."""
        caught: set[Catch] = set()
        used = set()
        for pair in sorted(pairs, key=self.likeness, reverse=True):
            issue, comment = (pair.reviewer, pair.task, pair.issue), (pair.reviewer, pair.task, pair.comment)
            if self.likeness(pair) >= THRESHOLD and issue not in used and comment not in caught:
                used.add(issue)
                caught.add(comment)
        return caught

    def as_rust(self, name: str) -> str:
        weights = "".join(f'        ("{measure}", {weight:.3f}),\n' for measure, weight in self.weights.items())
        return f"\npub const {name}: Weights = (\n    {self.bias:.3f},\n    &[\n{weights}    ],\n);\n"


def held_out_catches(examples: list[Example], repositories: set[str]) -> set[Catch]:
    """Judges each repository with a model that is fitted to the others."""
    caught: set[Catch] = set()
    for repository in repositories:
        model = Model.fit([example for example in examples if example.pair.repository != repository])
        caught |= model.catches([example.pair for example in examples if example.pair.repository == repository])
    return caught


def describe(caught: set[Catch], martian: Path) -> str:
    labels = rows(martian / "judge-labels.jsonl")
    truth = {(row["tool"], row["task_id"], row["comment_id"]): row["caught"]["gpt-5.2"] for row in labels}
    ours, theirs = Counter(catch[0] for catch in caught), Counter(catch[0] for catch in truth if truth[catch])
    kappa = cohen_kappa_score(list(truth.values()), [catch in caught for catch in truth])
    rank = spearmanr([ours[tool] for tool in theirs], list(theirs.values())).statistic
    errors = Counter(is_caught for catch, is_caught in truth.items() if is_caught != (catch in caught))
    comments = len({catch[1:] for catch in truth})
    return (
        f"kappa {kappa:.3f} ({errors[True]} missed, {errors[False]} wrongly confirmed), rank correlation {rank:.3f}, "
        f"recall of guesses {ours['filled'] / comments:.2f} filled and {ours['stuffed'] / comments:.2f} stuffed"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("reviewbox")
    parser.add_argument("martian", type=Path)
    args = parser.parse_args()
    judge, source = ROOT / "host/builtins/judge-similarity.wasm", HEADER
    for name, embedder in [("MEANING", "mpnet"), ("WORDING", "lexical")]:
        with tempfile.TemporaryDirectory() as work:
            bench = Bench(args.reviewbox, judge, embedder, Path(work))
            real = list(bench.real(args.martian))
            examples = [*real, *bench.guessed(args.martian), *bench.written(), *bench.reworded()]
        caught = held_out_catches(examples, {example.pair.repository for example in real})
        print(f"{embedder}, each repository held out: {describe(caught, args.martian)}")
        source += Model.fit(examples).as_rust(name)
    (ROOT / "plugins/similarity/src/weights.rs").write_text(source)


if __name__ == "__main__":
    main()
