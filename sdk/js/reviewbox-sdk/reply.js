// Reads the JSON in a language model's reply.
//
// The answer may be in a fence, between prose or after the model's thought. Slips that have one reading are repaired.
// Where a reading would be a guess or would lose a finding, these throw a `ReplyError`, whose message can be shown to
// the model when it is asked again.

import { issueList } from "./reply/choose.js";
import { wordsOf } from "./reply/clean.js";
import { hidesText, issue } from "./reply/element.js";
import { ReplyError } from "./reply/error.js";
import { isBlank } from "./reply/json.js";

export { answer } from "./reply/choose.js";
export { RefusedError, ReplyError } from "./reply/error.js";

const LABELS = /** @type {const} */ (["confirmed", "plausible", "fabricated"]);
const ISSUE = record({
  body: { type: "string" },
  file: { type: ["string", "null"] },
  line: { type: ["integer", "null"] },
  severity: { type: "string", enum: ["P0", "P1", "P2"] },
});

/** A request's `response_format`, for an answer that `issues` reads. */
export const ISSUES_FORMAT = {
  type: "json_schema",
  json_schema: { name: "review", strict: true, schema: record({ issues: { type: "array", items: ISSUE } }) },
};

/**
 * All the issues in a reply. A severity that is not known stays as written, so that it passes no gate.
 * @param {string} text
 */
export function issues(text) {
  const items = issueList(text);
  const found = items.map(issue);
  const lost = items.findIndex((item, index) => hidesText(item) || !(found[index] || isBlank(item)));
  // A list of nothing but blanks is a form that was not filled in.
  if (lost >= 0 || (items.length && !found.some(Boolean))) {
    throw new ReplyError(`element ${Math.max(lost, 0) + 1} of the reply has no text in \`body\``);
  }
  return found.filter((one) => one !== undefined);
}

/**
 * A verdict's label in any letter case and decoration, as in `**Confirmed** (C1)`. Undefined if a word qualifies it.
 * @param {string} text
 */
export function label(text) {
  const said = wordsOf(text).filter((word) => !/^(label|verdict)$|\d/.test(word));
  return LABELS.find((known) => said.join() === known);
}

/** @param {Record<string, unknown>} properties */
function record(properties) {
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}
