// Write reviewbox reviewers, judges and context strategies in JavaScript. types.d.ts has the roles.
//
// `console` writes to the record's log, and `fetch` reaches the hosts that the operator allowed.

import { HostError, host } from "./host.js";
import { CUT_OFF } from "./reply/error.js";
import { answer, issues, RefusedError, ReplyError } from "./reply.js";

export { addedLines, parseDiff } from "./diff.js";
export { HostError } from "./host.js";
export * as reply from "./reply.js";

const SURROGATE_PAIR = /[\ud800-\udbff][\udc00-\udfff]/g;

/**
 * What the operator gave with `--set PLUGIN.KEY=VALUE`.
 * @param {string} key
 */
export function setting(key) {
  return host().setting(key);
}

/**
 * Asks the operator's model, in the chat-completions shape whatever the provider. Throws a `HostError` of the
 * kind `denied`, `over-budget`, `invalid`, `unavailable` or `other`.
 * @param {import("./types.js").Message[]} messages
 * @param {Record<string, unknown>} [options]
 * @returns {import("./types.js").Reply}
 */
export function chat(messages, options) {
  return readReply(host().chat(JSON.stringify({ messages, ...options })));
}

/**
 * Sends a request for each conversation, all at once. Returns each one's reply or error, in order.
 * @param {import("./types.js").Message[][]} conversations
 * @param {Record<string, unknown>} [options]
 */
export function chatAll(conversations, options) {
  const answers = host().chatAll(conversations.map((messages) => JSON.stringify({ messages, ...options })));
  return answers.map((one) => (one instanceof HostError ? one : readReply(one)));
}

/**
 * @param {string} completion
 * @returns {import("./types.js").Reply}
 */
function readReply(completion) {
  const [{ message, finish_reason: finish }] = JSON.parse(completion).choices;
  const text = message.content ?? "";
  const isCutOff = !["stop", "tool_calls"].includes(finish ?? "stop");
  const refusal = message.refusal || (finish === "content_filter" ? "a content filter stopped the reply" : undefined);
  const wholeText = () => {
    if (refusal) throw new RefusedError(refusal);
    if (isCutOff) throw new ReplyError(CUT_OFF);
    return text;
  };
  return {
    text,
    message,
    isCutOff,
    refusal,
    wholeText,
    issues: () => issues(wholeText()),
    json: () => answer(wholeText()),
  };
}

/**
 * One vector of length 1 per text. Embedding is slow, so pass all the texts in one call.
 * @param {string[]} texts
 */
export function embed(texts) {
  return host().embed(texts);
}

/** `lexical`, or the model's name. Cosines of different embedders need different thresholds. */
export function embedderName() {
  return host().embedderName();
}

/**
 * The cosine of two vectors from `embed`.
 * @param {Float32Array} a
 * @param {Float32Array} b
 */
export function cosine(a, b) {
  return a.reduce((sum, value, index) => sum + value * (b[index] ?? 0), 0);
}

/**
 * What a text costs against a budget: one token per four characters, rounded down.
 * @param {string} text
 */
export function tokens(text) {
  return Math.floor((text.length - (text.match(SURROGATE_PAIR)?.length ?? 0)) / 4);
}

/**
 * As much of a text as fits a budget. `slice` alone may cut a character in two, which the host can't take.
 * @param {string} text
 * @param {number} [budget]
 */
export function truncate(text, budget = Number.POSITIVE_INFINITY) {
  const end = budget * 4;
  const splitsPair = (text.codePointAt(end - 1) ?? 0) > 0xffff;
  return text.slice(0, splitsPair ? end + 1 : end);
}
