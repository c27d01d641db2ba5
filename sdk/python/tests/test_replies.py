import contextlib
import json
import random
import unittest

from reviewbox_sdk import llm, parse_diff, reply
from reviewbox_sdk.testing import FakeHost

PIECES = [*'[]{}"\\:,é1-<`\n ', "\\u", '"body"', "null", "<think>", "</think>"]
WRAPPINGS = ["@", "```json\n@\n```", "Here: @ Thanks.", "`@`", '{"issues": @}', '{"mine": @}', "[]\nOr:\n@\n[]"]
ASK = [{"role": "user", "content": "Review."}]


def wrapped(seeded: random.Random, may_damage: bool) -> tuple[str, list[str]]:
    bodies = [f"x{''.join(seeded.choices(PIECES, k=seeded.randrange(9)))}x" for _ in range(seeded.randint(1, 4))]
    written = json.dumps([{"body": body, "file": "a.py"} for body in bodies])
    if may_damage:
        written = seeded.choice([written, json.dumps(written), written.replace('"body":', "'body':")])
    return seeded.choice(WRAPPINGS).replace("@", written), bodies


class RepliesTest(unittest.TestCase):
    def test_one_list_is_read_however_it_is_wrapped(self) -> None:
        seeded = random.Random(1)
        for _ in range(500):
            text, bodies = wrapped(seeded, may_damage=False)
            self.assertEqual([issue.body for issue in reply.issues(text)], bodies, text)

    def test_of_several_lists_no_finding_is_lost(self) -> None:
        seeded = random.Random(1)
        for _ in range(500):
            parts = [wrapped(seeded, may_damage=True) for _ in range(seeded.randint(1, 3))]
            text = "\n".join(text for text, _ in parts)
            with contextlib.suppress(reply.Error):
                read = {issue.body for issue in reply.issues(text)}
                self.assertEqual(read, {body for _, bodies in parts for body in bodies}, text)

    def test_huge_odd_input_takes_one_pass(self) -> None:
        for piece in ["[", "[{x", '{"', "[] ", '["', "<think>", "</think>", '"{', " `", ", ", "\n", '"\\']:
            with contextlib.suppress(reply.Error):
                self.assertEqual(reply.issues(piece * 50_000), [])
        for piece in ["From 1 Mon Sep 17 00:00:00 2001\n", "@@ -1,99999 +1,99999 @@\n\n", "diff --git a b ", "\x1b["]:
            self.assertEqual([file.added for file in parse_diff(piece * 50_000).files if file.added], [])

    def test_a_refusal_is_called_one(self) -> None:
        with FakeHost(replies=[{"role": "assistant", "content": "[]", "refusal": "cyber"}]):
            refused = llm.chat(ASK)
        self.assertEqual(refused.refusal, "cyber")
        self.assertRaisesRegex(reply.Refused, "the model refused: cyber", refused.issues)

    def test_several_calls_answer_in_order_and_fail_alone(self) -> None:
        down = llm.Error("unavailable", "down")
        with FakeHost(replies=["one", down, "three"]) as host:
            answers = llm.chat_all([ASK] * 3, temperature=0)
        self.assertEqual([it.text if isinstance(it, llm.Reply) else it for it in answers], ["one", down, "three"])
        self.assertEqual(host.chats, [{"messages": ASK, "temperature": 0}] * 3)
