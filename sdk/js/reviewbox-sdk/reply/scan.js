// Splits a reply into its JSON values and its prose, and leaves out the model's thought.
//
// The scanner never steps back. Think tags count only outside JSON, so a body may mention one.

import { CUT_OFF, MALFORMED, ReplyError } from "./error.js";
import { find, INVALID, Parser } from "./json.js";

/**
 * @typedef {"code-span" | "inline" | "apart"} Place In backticks, in a sentence, or at the start of a line or fence.
 * @typedef {{ value: unknown, place: Place, repeatedKey?: string }} Piece
 * @typedef {object} Parts
 * @property {Piece[]} pieces
 * @property {{ text: string, place: Place }[]} broken What began as JSON, up to where it stopped being so.
 * @property {string[]} prose All that is not in `pieces`.
 */

const TAGS = ["think", "thinking", "thought", "reasoning", "scratchpad", "seed:think"];
/** @type {Record<string, string>} */
const THOUGHT = {
  ...Object.fromEntries(TAGS.map((tag) => [`<${tag}>`, `</${tag}>`])),
  "[think]": "[/think]",
  "◁think▷": "◁/think▷",
  "<|begin_of_thought|>": "<|end_of_thought|>",
  "<|start_thinking|>": "<|end_thinking|>",
  "<|channel>thought": "<channel|>",
  "<|channel|>analysis": "<|channel|>final",
};
const MARK = anyOf([...Object.entries(THOUGHT).flat(), "[", "{"]);
const NEXT = /\s*(.?)/sy;
const ENDS_LIST = /\s*\][ \t`.]*(?:[\r\n<]|$)/y;
// Prose such as `split("{")`, whose quote opens no key.
const QUOTED = /(?<="\[?)\[?\{"(?![^"]{0,99}" *:)/y;
const OPENS_TEXT = /["']:\s*["'\\]/;
// How much of what comes before a mark says where it stands.
const LOOK_BACK = 200;

/** @param {string} reply */
export function scan(reply) {
  // The second is gpt-oss's thought, from a server that drops special tokens.
  const text = reply.replace(/^\ufeff*(analysis.*?assistantfinal)?/s, "");
  /** @type {Parts} */
  let parts = { pieces: [], broken: [], prose: [] };
  let [at, afterThought, proseFrom] = [0, 0, 0];
  for (let mark = find(MARK, text, at); mark; mark = find(MARK, text, at)) {
    const [start, tag] = [mark.index, mark[0].toLowerCase()];
    const before = text.slice(Math.max(start - LOOK_BACK, afterThought), start);
    at = start + tag.length;
    if (tag.length > 1 && !isMention(before, text.slice(at, at + 2))) {
      const [prose, close] = [text.slice(proseFrom, start), THOUGHT[tag]];
      // The tag may be in a string of some broken JSON.
      if (OPENS_TEXT.test(prose.slice(prose.lastIndexOf("\n") + 1))) throw new ReplyError(MALFORMED);
      if (close) {
        const end = find(anyOf([close]), text, at);
        if (!end) throw new ReplyError(CUT_OFF);
        parts.prose.push(prose);
        at = end.index + close.length;
      } else {
        // Some servers leave out the opening tag, so all that came before was thought.
        parts = { pieces: [], broken: [], prose: [] };
      }
      afterThought = proseFrom = at;
    } else if (tag.length === 1 && beginsJson(text, start, before)) {
      const [parser, place] = [new Parser(text, start), placeAfter(before)];
      try {
        parts.pieces.push({ value: parser.value(), place, repeatedKey: parser.repeatedKey });
        parts.prose.push(text.slice(proseFrom, start));
        proseFrom = parser.at;
      } catch (error) {
        if (error !== INVALID) throw error;
        parts.broken.push({ text: text.slice(start, parser.at), place });
      }
      at = parser.at;
    }
  }
  parts.prose.push(text.slice(proseFrom));
  return parts;
}

/** @param {string[]} texts */
function anyOf(texts) {
  return new RegExp(texts.map((text) => text.replace(/[[\]{|]/g, "\\$&")).join("|"), "gi");
}

/**
 * @param {string} text
 * @param {string} characters
 */
function trimEnd(text, characters = " \t") {
  let end = text.length;
  while (end && characters.includes(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

/** @param {string} before */
function startsLine(before) {
  return (trimEnd(before).at(-1) ?? "\n") === "\n";
}

/**
 * @param {string} before
 * @returns {Place}
 */
function placeAfter(before) {
  const end = trimEnd(before);
  if (startsLine(trimEnd(end, "`")) || /(```|```json|>)$/.test(end)) return "apart";
  return end.endsWith("`") ? "code-span" : "inline";
}

/**
 * @param {string} text
 * @param {number} start
 * @param {string} before
 */
function beginsJson(text, start, before) {
  const opening = text.charAt(start) + (find(NEXT, text, start + 1)?.[1] ?? "");
  // Not the `[]` in `int[] sizes` or `seen = []`.
  if (opening === "[]") return /(^|[\n>:.]|```json)$/.test(trimEnd(before, " \t`")) && find(ENDS_LIST, text, start + 1);
  if (opening === "[{" || opening === '{"') return !find(QUOTED, text, start);
  if (["[", "{", "{}"].includes(opening)) return startsLine(before);
  return opening.startsWith("[") && (startsLine(before) || trimEnd(before).endsWith(":"));
}

/**
 * Whether a tag is only spoken of: in quotes, or as a word in the middle of a sentence.
 * @param {string} before
 * @param {string} after
 */
function isMention(before, after) {
  const isQuoted = before.at(-1) === after[0] && /^[`"']/.test(after);
  return (
    isQuoted || (/^[A-Za-z0-9\u00c0-\u1fff] $/.test(before.slice(-2)) && /^([.,]| [a-z\u00df-\u00ff])/.test(after))
  );
}
