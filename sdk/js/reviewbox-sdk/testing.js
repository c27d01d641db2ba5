// Runs a plugin in Node, against a fake host. For HTTP, use `t.mock.method(globalThis, "fetch", ...)`.

/** @import { GroundTruth, Message, Outline, PullRequest, Revision } from "./types.js" */

import { HostError, setHost } from "./host.js";

const VECTOR_SIZE = 1021;

/**
 * Gives the services to the code that runs next. Its embedder counts words, and its model gives `replies` in
 * order: a text, a whole message (with a `refusal`, it is one), or an error. The requests are kept in `chats`.
 * @param {{ settings?: Record<string, string>, replies?: (string | Message | HostError)[] }} [script]
 */
export function fakeHost({ settings = {}, replies = [] } = {}) {
  /** @type {{ messages: Message[], [option: string]: unknown }[]} */
  const chats = [];
  /** @param {string} request */
  const answer = (request) => {
    const reply = replies[chats.length] ?? new HostError("denied", "the fake host has no reply left");
    chats.push(JSON.parse(request));
    if (reply instanceof HostError) return reply;
    const message = typeof reply === "string" ? { role: "assistant", content: reply } : reply;
    return JSON.stringify({ choices: [{ message }] });
  };
  setHost({
    setting: (key) => settings[key],
    chat(request) {
      const reply = answer(request);
      if (reply instanceof HostError) throw reply;
      return reply;
    },
    chatAll: (requests) => requests.map(answer),
    embed: (texts) => texts.map(countWords),
    embedderName: () => "lexical",
  });
  return { chats };
}

/** @param {string} text */
function countWords(text) {
  const counts = new Float32Array(VECTOR_SIZE);
  for (const word of text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []) {
    const slot = [...word].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % VECTOR_SIZE, 0);
    counts[slot] = (counts[slot] ?? 0) + 1;
  }
  const length = Math.hypot(...counts) || 1;
  return counts.map((count) => count / length);
}

/**
 * @template T
 * @typedef {Partial<Record<Revision, Record<string, T>>>} ByPath
 */

/**
 * `files` and `outlines` are by revision and path: `{ head: { "app.py": ... } }`.
 * @param {Partial<PullRequest> & { files?: ByPath<string>, outlines?: ByPath<Outline> }} [given]
 */
export function fakePullRequest({ files = {}, outlines = {}, ...given } = {}) {
  /** @type {PullRequest} */
  const fake = {
    title: "",
    description: "",
    language: "",
    diff: "",
    readFile(at, path) {
      const text = files[at]?.[path];
      if (typeof text !== "string") throw new HostError("not-found", path);
      return text;
    },
    listFiles(at, prefix = "") {
      const paths = Object.keys(files[at] ?? {});
      return paths.filter((path) => path.startsWith(prefix)).sort();
    },
    search(at, pattern, prefix = "", maxHits = 100) {
      const hits = fake.listFiles(at, prefix).flatMap((path) => {
        const lines = fake.readFile(at, path).split("\n");
        return lines.flatMap((text, index) => (text.match(pattern) ? [{ path, line: index + 1, text }] : []));
      });
      return { hits: hits.slice(0, maxHits), truncated: hits.length > maxHits };
    },
    outline(at, path) {
      fake.readFile(at, path);
      return outlines[at]?.[path];
    },
    ...given,
  };
  return fake;
}

/**
 * @param {Partial<GroundTruth>} [given]
 * @returns {GroundTruth}
 */
export function fakeGroundTruth(given) {
  return { comments: [], pullRequest: fakePullRequest(), context: "", sawOnlyContext: false, ...given };
}
