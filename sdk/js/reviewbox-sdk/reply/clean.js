// Whether the words beside an empty answer only say that nothing was found.
//
// No list could hold every way to describe a bug, or to say that the review was not done. So the lists here hold the
// harmless words, and any other word makes the answer unclear.

import { isObject } from "./json.js";

const NEGATIONS = wordsOf("no not t none nothing zero without");
const FAULTS = wordsOf(`
  issue issues problem problems bug bugs finding findings concern concerns defect defects error errors comments
  regressions risks vulnerabilities anything wrong`);
// What may stand between a negation and the fault that it denies.
const LINKS = wordsOf(`
  actionable any blocking critical detect find found has have identify major meaningful notable obvious real see
  serious significant spot`);
const HARMLESS = wordsOf(`
  a about after all am an and answer appear appears approve approved are array as at assistant be can careful
  carefully change changed changes check checked clean code complete completed confidence correct correctly could
  couldn detected did didn diff do don done empty everything final fine flag flagging for from given good great
  had here i identified implementation in is it its json lgtm list ll look looked looking looks m me mention
  mentioning merge my note of ok okay on or output overall pass passed patch pr provided pull raise raising read
  ready report reported reporting request response result results return returning review reviewed reviewing s
  safe seem seems so solid sound status success successful summary sure that the there therefore these this
  thorough thoroughly through to ve verdict was we well were with worth`);
const KNOWN = new Set([...NEGATIONS, ...FAULTS, ...LINKS, ...HARMLESS]);
const BETWEEN_CLAUSES = /<[^<>\s]*>|[.,;:!?\n]/;

/**
 * The runs of letters and digits, in lower case. Beyond ASCII all counts as a letter but punctuation, symbols and emoji.
 * @param {string} text
 * @returns {string[]}
 */
export function wordsOf(text) {
  return text.toLowerCase().match(/[a-z0-9\u00c0-\u1fff\u3040-\ud7ff]+/g) ?? [];
}

/**
 * Whether a value is empty, or has only harmless words. A flag or a number counts as its key's words.
 * @param {unknown} value
 * @returns {boolean}
 */
export function isQuiet(value) {
  if (typeof value === "string") return value.split(BETWEEN_CLAUSES).map(wordsOf).every(isHarmless);
  if (!isObject(value)) return Array.isArray(value) ? value.every(isQuiet) : value !== true;
  return Object.entries(value).every(([key, field]) => {
    if (field === false) return isQuiet(`no ${key}`);
    return isQuiet(field && ["boolean", "number"].includes(typeof field) ? `a ${key}` : field);
  });
}

/**
 * A fault may be named only to deny it, or as a heading. Nothing but a fault may be denied.
 * @param {string[]} words
 */
function isHarmless(words) {
  const denial = words.findIndex((word) => NEGATIONS.includes(word));
  const fault = words.findIndex((word) => FAULTS.includes(word));
  if (!words.every((word) => KNOWN.has(word))) return false;
  if (denial < 0) return fault < 0 || words[0] === "here" || ["issues", "findings", "comments"].includes(words.join());
  if (fault < 0) {
    const namesResult = words.some((word) => ["found", "report", "flag", "raise"].includes(word));
    return ["none", "nothing"].includes(words[denial] ?? "") && (namesResult || words.length === 1);
  }
  if (denial > fault) return words.at(-1) === "none";
  return words.slice(denial + 1, fault).every((word) => LINKS.includes(word));
}
