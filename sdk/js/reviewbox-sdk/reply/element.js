// Reads one element of an answer as an issue.

import { wordsOf } from "./clean.js";
import { fields, isObject, plainKey } from "./json.js";

export const WRAPPERS = ["issues", "comments", "findings", "review"];
export const BODY_KEYS = ["body", "comment", "message", "description"];
// All of these that an element has make up its body, in this order.
const TEXT_KEYS = wordsOf(`
  title headline summary problem issue finding body comment message description text content detail details
  explanation reason rationale impact suggestion recommendation fix suggestedfix`);
const FILE_KEYS = ["file", "filereference", "path", "filepath", "filename", "location"];
const LINE_KEYS = ["startline", "linestart", "line", "linereference", "linenumber", "lines", "linerange"];
const SEVERITY_KEYS = ["severity", "severityclaim", "priority", "level"];
const DETAIL_KEYS = [...FILE_KEYS, ...LINE_KEYS, ...SEVERITY_KEYS];
const SEVERITIES = Object.entries({
  P0: wordsOf("p0 critical blocker blocking fatal error severe urgent"),
  P1: wordsOf("p1 high major important warning warn"),
  P2: wordsOf("p2 p3 p4 medium moderate low minor trivial nit nitpick note info informational suggestion style"),
});

/**
 * Undefined when it has no text.
 * @param {unknown} item
 * @returns {import("../types.js").Issue | undefined}
 */
export function issue(item) {
  const body = bodyOf(item);
  if (!body) return undefined;
  const places = [item, ...fields(item, ["location"])];
  /** @type {(keys: string[]) => unknown[]} */
  const find = (keys) => keys.flatMap((key) => places.flatMap((place) => fields(place, [key])));
  const [ranges = [], ends = []] = [LINE_KEYS, ["endline", "lineend"]].map((keys) => find(keys).flatMap(lines));
  const line = ranges[0]?.start;
  return {
    body,
    // No path has a control character, so one stands for a backslash that was not escaped, as in `src\tax.py`.
    file: texts(find(FILE_KEYS))[0]?.replace(/[\b\f\n\r\t]/g, (control) => JSON.stringify(control).slice(1, -1)),
    line,
    endLine: [...ends.slice(0, 1), ...ranges].find(({ end }) => line && end > line)?.end,
    severity: fields(item, SEVERITY_KEYS).map(severity)[0],
  };
}

/**
 * Whether an object has a whole sentence as its body, or a text and a place or severity, as a real finding does.
 * @param {unknown} item
 */
export function isFull(item) {
  if (texts(fields(item, ["body"])).some(isSentence)) return true;
  return fields(item, DETAIL_KEYS).length > 0 && !Array.isArray(fields(item, WRAPPERS)[0]) && bodyOf(item) !== "";
}

/**
 * Whether its text is in a form that would be passed over, such as an object.
 * @param {unknown} item
 */
export function hidesText(item) {
  return typeof (fields(item, BODY_KEYS)[0] ?? "") !== "string";
}

/** @param {unknown[]} values */
function texts(values) {
  return values.map((value) => (typeof value === "string" ? value.trim() : "")).filter(Boolean);
}

/**
 * Some scripts put no spaces between words.
 * @param {string} text
 */
function isSentence(text) {
  return text.split(/\s+/, 3).length > 2 || /[\u0080-\uffff]/.test(text);
}

/**
 * Without the key that was asked for, a sentence under any key of the model's own counts too.
 * @param {unknown} item
 */
function bodyOf(item) {
  if (!isObject(item)) return "";
  const keys = texts(fields(item, ["body"])).length ? [] : Object.keys(item).sort();
  const others = keys.filter((key) => !DETAIL_KEYS.includes(plainKey(key))).map((key) => item[key]);
  return [...new Set([...texts(fields(item, TEXT_KEYS)), ...texts(others).filter(isSentence)])].join("\n\n");
}

/** @param {unknown} value */
function severity(value) {
  const written = typeof value === "string" ? value.trim() : JSON.stringify(value);
  /** @type {(word: string) => string | undefined} */
  const of = (word) => SEVERITIES.find(([, words]) => words.includes(word))?.[0];
  const [first = "", ...others] = wordsOf(written);
  // After a code, as in `P1 (critical path)`, only another code can disagree.
  const disagrees = others.some(
    (word) => (word.length === 2 || first.length !== 2) && of(word) && of(word) !== of(first),
  );
  return (!disagrees && of(first)) || written || undefined;
}

/**
 * The range, if any, in `12`, `"L12"`, `"10-12"` or `[10, 12]`. In `"12:40"`, 40 is a column.
 * @param {unknown} value
 * @returns {{ start: number, end: number }[]}
 */
function lines(value) {
  let [start, end] = [0, 0];
  if (Array.isArray(value) && !value.some(Array.isArray)) {
    [start, end] = [lines(value[0])[0]?.start ?? 0, lines(value.at(-1))[0]?.end ?? 0];
  } else if (typeof value === "string" || (typeof value === "number" && value > 0)) {
    const parts = String(value)
      .replace(/:.*/s, "")
      .split(/[-\u2013,]/);
    const numbers = parts.map((part) => Number(/^[A-Za-z]*\s*(\d+)$/.exec(part.trim())?.[1]));
    [start = 0, end = 0] = [numbers[0], numbers.at(-1)].map((number) => (number && number < 2 ** 32 ? number : 0));
  }
  return start ? [{ start, end: Math.max(start, end) }] : [];
}
