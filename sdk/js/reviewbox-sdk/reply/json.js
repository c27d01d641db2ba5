// Parses JSON as models write it.
//
// It mends trailing commas, raw line breaks, bare ranges such as `10-12`, half an emoji and strings whose backslashes
// were never escaped. It mends nothing that has two readings.

import { CUT_OFF, ReplyError } from "./error.js";

const MAX_DEPTH = 64;
const SPACE = /[ \t\n\f\r]*/y;
const WORD = /[A-Za-z0-9+.-]*/y;
const UNESCAPED = /[^"\\]*/y;
const LITERAL = /^(true|false|null|-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?)$/;
const ESCAPE = /\\(u[0-9a-fA-F]{4}|["'/\\bfnrt])?/g;
const HALVES = /[\ud800-\udbff][\udc00-\udfff]|[\ud800-\udfff]/g;
/** @type {Record<string, string>} */
const CONTROLS = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t" };

/** Thrown where the text stops being JSON. */
export const INVALID = new Error("not JSON");

export class Parser {
  /**
   * A key that one object has twice, with different values.
   * @type {string | undefined}
   */
  repeatedKey;

  /**
   * @param {string} text
   * @param {number} at Where to begin, and afterwards how far it has read.
   */
  constructor(text, at) {
    this.text = text;
    this.at = at;
  }

  /** @returns {unknown} */
  value(depth = 0) {
    const first = this.peek();
    if (depth > MAX_DEPTH) throw INVALID;
    if (first === "[") return this.members("]", () => this.value(depth + 1));
    if (first === "{") return this.object(depth);
    return first === '"' ? this.string() : this.word();
  }

  /**
   * Something must follow, since a value ends only at its bracket.
   * @param {RegExp} pattern
   */
  take(pattern) {
    const [taken = ""] = find(pattern, this.text, this.at) ?? [];
    this.at += taken.length;
    if (this.at >= this.text.length) throw new ReplyError(CUT_OFF);
    return taken;
  }

  peek() {
    this.take(SPACE);
    return this.text[this.at];
  }

  /** @param {string} mark */
  expect(mark) {
    if (this.peek() !== mark) throw INVALID;
    this.at++;
  }

  /**
   * @template T
   * @param {string} close
   * @param {() => T} member
   */
  members(close, member) {
    const members = [];
    this.at++;
    while (this.peek() !== close) {
      members.push(member());
      if (this.peek() !== close) this.expect(",");
    }
    this.at++;
    return members;
  }

  /** @param {number} depth */
  object(depth) {
    /** @type {Map<string, [string, unknown]>} */
    const entries = new Map();
    this.members("}", () => {
      const key = this.string();
      this.expect(":");
      const [value, earlier] = [this.value(depth + 1), entries.get(plainKey(key))];
      if (!earlier) entries.set(plainKey(key), [key, value]);
      else if (identity(earlier[1]) !== identity(value)) this.repeatedKey = key;
    });
    return Object.fromEntries(entries.values());
  }

  word() {
    const word = this.take(WORD);
    if (LITERAL.test(word)) return JSON.parse(word);
    if (/^\d/.test(word)) return word;
    this.at -= word.length;
    throw INVALID;
  }

  string() {
    this.expect('"');
    const start = this.at;
    for (this.take(UNESCAPED); this.text[this.at] === "\\"; this.take(UNESCAPED)) this.at += 2;
    const written = this.text.slice(start, this.at++);
    // One escape that JSON lacks, as in `C:\logs\new`, shows that the other backslashes are meant as written too.
    const isEscaped = !written.match(ESCAPE)?.includes("\\");
    const text = written.replace(ESCAPE, (whole, code = "\\") => {
      if (code.length > 1) return String.fromCharCode(Number.parseInt(code.slice(1), 16));
      return code in CONTROLS && !isEscaped ? whole : (CONTROLS[code] ?? code);
    });
    return text.replace(HALVES, (halves) => (halves.length > 1 ? halves : "\ufffd"));
  }
}

/**
 * @param {RegExp} pattern
 * @param {string} text
 * @param {number} from
 */
export function find(pattern, text, from) {
  pattern.lastIndex = from;
  return pattern.exec(text);
}

/**
 * The one spelling of a key.
 * @param {string} key
 */
export function plainKey(key) {
  return key.replace(/[-_ ]/g, "").toLowerCase();
}

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
export function isObject(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/**
 * The values that an object has for these plain keys, in their order, but for nulls.
 * @param {unknown} item
 * @param {string[]} keys
 * @returns {unknown[]}
 */
export function fields(item, keys) {
  if (!isObject(item)) return [];
  const values = new Map(Object.entries(item).map(([key, value]) => [plainKey(key), value]));
  return keys.map((key) => values.get(key)).filter((value) => value !== undefined && value !== null);
}

/**
 * @param {unknown} value
 * @returns {unknown[]}
 */
export function children(value) {
  return typeof value === "object" && value !== null ? Object.values(value) : [];
}

/**
 * @param {unknown} value
 * @returns {boolean}
 */
export function isBlank(value) {
  return typeof value === "object" ? children(value).every(isBlank) : typeof value === "string" && !value.trim();
}

/**
 * The same for equal values, in whatever order their keys were written.
 * @param {unknown} value
 * @returns {string}
 */
export function identity(value) {
  if (!isObject(value)) return Array.isArray(value) ? `[${value.map(identity)}]` : JSON.stringify(value);
  const entries = Object.entries(value).map(([key, field]) => `${JSON.stringify(key)}:${identity(field)}`);
  return `{${entries.sort()}}`;
}
