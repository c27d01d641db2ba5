// Reads unified diffs, alone or among the prose of a context, with or without git's colours.

import { Parser } from "./diff/parse.js";
import { plain } from "./diff/plain.js";

/**
 * Reads every diff in a text. It never fails: it keeps what there is, and lists what was wrong.
 * @param {string} text
 */
export function parseDiff(text) {
  return new Parser(plain(text.replace(/^\ufeff/, ""))).parse();
}

/**
 * Every line that the diffs in a text add.
 * @param {string} text
 */
export function addedLines(text) {
  return parseDiff(text).files.flatMap((file) => file.added);
}
