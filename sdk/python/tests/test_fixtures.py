"""The cases that the Rust and JavaScript SDKs are held to as well."""

import json
import unittest
from dataclasses import asdict
from pathlib import Path
from typing import Any

from reviewbox_sdk import parse_diff, reply

FIXTURES = Path(__file__).parents[3] / "tests/fixtures/sdk"


def cases(name: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (FIXTURES / name).read_bytes().splitlines()]


class FixturesTest(unittest.TestCase):
    def test_replies(self) -> None:
        for case in cases("replies.jsonl"):
            with self.subTest(case["name"], text=case["text"]):
                if "error" in case:
                    self.assertRaisesRegex(reply.Error, case["error"], reply.issues, case["text"])
                elif "bodies" in case:
                    self.assertEqual([issue.body for issue in reply.issues(case["text"])], case["bodies"])
                else:
                    expected = [{"end_line": None, **issue} for issue in case["issues"]]
                    self.assertEqual(list(map(asdict, reply.issues(case["text"]))), expected)

    def test_values(self) -> None:
        for case in cases("values.jsonl"):
            with self.subTest(text=case["text"]):
                if "error" in case:
                    self.assertRaisesRegex(ValueError, case["error"], reply.json, case["text"])
                else:
                    self.assertEqual(reply.json(case["text"]), case["value"])

    def test_labels(self) -> None:
        for case in cases("labels.jsonl"):
            self.assertEqual(reply.label(case["text"]), case["label"], case["text"])

    def test_diffs(self) -> None:
        for case in cases("diffs.jsonl"):
            with self.subTest(case.pop("name")):
                diff = parse_diff(case.pop("text"))
                files = [(file.old_path, file.new_path, file.status) for file in diff.files]
                added = [line for file in diff.files for line in file.added]
                read = {"files": files, "added": added, "problems": diff.problems, "unseen": diff.unseen}
                self.assertEqual(json.loads(json.dumps(read)), case)
