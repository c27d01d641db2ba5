import assert from "node:assert/strict";
import { test } from "node:test";
import { addedLines, chat, chatAll, HostError, reply } from "reviewbox-sdk";
import { fakeHost } from "reviewbox-sdk/testing";

const PIECES = [...'[]{}"\\:,é1-<`\n ', "\\u", '"body"', "null", "<think>", "</think>"];
const WRAPPINGS = ["@", "```json\n@\n```", "Here: @ Thanks.", "`@`", '{"issues": @}', '{"mine": @}', "[]\nOr:\n@\n[]"];
const ASK = [{ role: "user", content: "Review." }];

let seed = 1;
function below(limit) {
  seed = (seed * 48271) % 2147483647;
  return seed % limit;
}
const pick = (list) => list[below(list.length)];
const some = (count, make) => Array.from({ length: count }, make);

function wrapped(mayDamage) {
  const bodies = some(1 + below(4), () => `x${some(below(9), () => pick(PIECES)).join("")}x`);
  const written = JSON.stringify(bodies.map((body) => ({ body, file: "a.py" })));
  const forms = mayDamage ? [written, JSON.stringify(written), written.replaceAll('"body":', "'body':")] : [written];
  return { text: pick(WRAPPINGS).replace("@", () => pick(forms)), bodies };
}

/** Undefined if the reply is refused with a cause. */
function bodiesOf(text) {
  try {
    return reply.issues(text).map((issue) => issue.body);
  } catch (error) {
    if (!(error instanceof reply.ReplyError)) throw error;
  }
}

test("one list is read however it is wrapped", () => {
  for (const { text, bodies } of some(500, () => wrapped(false))) assert.deepEqual(bodiesOf(text), bodies, text);
});

test("of several lists no finding is lost", () => {
  for (const parts of some(500, () => some(1 + below(3), () => wrapped(true)))) {
    const [text, all] = [parts.map((part) => part.text).join("\n"), parts.flatMap((part) => part.bodies)];
    assert.deepEqual(new Set(bodiesOf(text) ?? all), new Set(all), text);
  }
});

test("huge odd input takes one pass", () => {
  for (const piece of ["[", "[{x", '{"', "[] ", '["', "<think>", "</think>", '"{', " `", ", ", "\n", '"\\']) {
    assert.deepEqual(bodiesOf(piece.repeat(50_000)) ?? [], []);
  }
  for (const piece of [
    "From 1 Mon Sep 17 00:00:00 2001\n",
    "@@ -1,99999 +1,99999 @@\n\n",
    "diff --git a b ",
    "\x1b[",
  ]) {
    assert.deepEqual(addedLines(piece.repeat(50_000)), []);
  }
});

test("a refusal is called one", () => {
  fakeHost({ replies: [{ role: "assistant", content: "[]", refusal: "cyber" }] });
  const refused = chat(ASK);
  assert.equal(refused.refusal, "cyber");
  assert.throws(refused.issues, new reply.RefusedError("cyber"));
});

test("several calls answer in order and fail alone", () => {
  const down = new HostError("unavailable", "down");
  const { chats } = fakeHost({ replies: ["one", down, "three"] });
  const answers = chatAll([ASK, ASK, ASK], { temperature: 0 }).map((answer) => answer.text ?? answer);
  assert.deepEqual(answers, ["one", down, "three"]);
  assert.deepEqual(chats, Array(3).fill({ messages: ASK, temperature: 0 }));
});
