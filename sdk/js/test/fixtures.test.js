// The cases that the Rust and Python SDKs are held to as well.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { parseDiff, reply } from "reviewbox-sdk";

function cases(name) {
  const text = readFileSync(new URL(`../../../tests/fixtures/sdk/${name}.jsonl`, import.meta.url), "utf8");
  return text.trim().split("\n").map(JSON.parse);
}

function throws(read, text, words) {
  assert.throws(
    () => read(text),
    (error) => error instanceof reply.ReplyError && error.message.includes(words),
    text,
  );
}

test("replies", () => {
  for (const { text, error, bodies, issues } of cases("replies")) {
    if (error) {
      throws(reply.issues, text, error);
      continue;
    }
    const read = reply
      .issues(text)
      .map(({ body, file = null, line = null, severity = null, endLine }) =>
        bodies ? body : { body, file, line, severity, ...(endLine && { end_line: endLine }) },
      );
    assert.deepEqual(read, bodies ?? issues, text);
  }
});

test("values", () => {
  for (const { text, error, value } of cases("values")) {
    if (error) throws(reply.answer, text, error);
    else assert.deepEqual(reply.answer(text), value, text);
  }
});

test("labels", () => {
  for (const { text, label } of cases("labels")) assert.equal(reply.label(text) ?? null, label, text);
});

test("diffs", () => {
  for (const { name, text, ...expected } of cases("diffs")) {
    const { files, problems, unseen } = parseDiff(text);
    const read = {
      files: files.map(({ oldPath = null, newPath = null, status }) => [oldPath, newPath, status]),
      added: files.flatMap((file) => file.added).map(Object.values),
      problems: problems.map(Object.values),
      unseen: unseen.map(Object.values),
    };
    assert.deepEqual(read, expected, name);
  }
});
