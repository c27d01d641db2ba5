// Works out a file's paths and status from its header lines.

/** @import { FileDiff } from "../types.js" */

const PREFIX = /^[abciow12]\//;
const ESCAPE = /((?:\\[0-3][0-7]{0,2})+)|\\(.)/g;
/** @type {Record<string, string>} */
const LETTERS = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };
// How the ids of no blob and of the empty one begin, under SHA-1 and SHA-256.
const NO_CONTENT = /^(0000000|e69de29|473a0f4)/;
const MAX_SPLITS = 32;

/** What the header lines have said so far. */
export class Header {
  /**
   * `from` and `to` are of a rename or copy, and have no prefix.
   * @type {{ old?: string, new?: string, from?: string, to?: string }}
   */
  paths = {};
  /** @type {FileDiff["status"] | undefined} */
  status;
  /** @type {boolean | undefined} */
  hasContent;
  isBinary = false;
  changesMode = false;

  /** @param {string} [gitNames] What follows `diff --git `. */
  constructor(gitNames) {
    this.isGit = gitNames !== undefined;
    if (gitNames !== undefined) [this.paths.old, this.paths.new] = splitNames(gitNames, " ").map(unquote);
  }

  /**
   * Takes in one of git's extended header lines, or returns false.
   * @param {string} row
   */
  extend(row) {
    const [, verb, side, path = ""] = /^(rename|copy) (from|to) (.*)/s.exec(row) ?? [];
    if (verb) {
      this.status = verb === "rename" ? "renamed" : "copied";
      this.paths[side === "from" ? "from" : "to"] = unquote(path);
    } else if (row.startsWith("new file mode ")) this.status = "added";
    else if (row.startsWith("deleted file mode ")) this.status = "deleted";
    else if (row.startsWith("new mode ")) this.changesMode = true;
    else if (row.startsWith("index ")) this.hasContent = row.slice(6).split("..").some(isContent);
    else if (row === "GIT binary patch") this.isBinary = true;
    else return this.binary(row) || /^(old mode|(dis)?similarity index) /.test(row);
    return true;
  }

  /**
   * Takes in `Binary files X and Y differ`, or returns false.
   * @param {string} row
   */
  binary(row) {
    const names = /^Binary files (.*) differ$/.exec(row)?.[1];
    if (names === undefined) return false;
    if (this.paths.old === undefined) this.names(...splitNames(names, " and "));
    this.isBinary = true;
    return true;
  }

  /**
   * Takes in what follows `--- ` and `+++ `.
   * @param {[string, string]} written
   */
  names(...written) {
    for (const [side, text] of written.entries()) {
      const [name = "", stamp] = text.split("\t");
      if (name === "/dev/null" || stamp === "(nonexistent)") this.status = side ? "deleted" : "added";
      else this.paths[side ? "new" : "old"] = unquote(name);
    }
  }

  promisesHunks() {
    return this.isGit && !this.isBinary && (this.hasContent ?? (!this.status && !this.changesMode));
  }

  /** @returns {FileDiff} */
  file() {
    const [before, after] = withoutPrefixes(this.paths.old, this.paths.new, this.isGit);
    const { status = "modified", isBinary } = this;
    const oldPath = status === "added" ? undefined : (this.paths.from ?? before);
    const newPath = status === "deleted" ? undefined : (this.paths.to ?? after);
    return { path: newPath ?? oldPath ?? "", oldPath, newPath, status, isBinary, added: [] };
  }
}

/** @param {string} blob */
function isContent(blob) {
  return !NO_CONTENT.test(blob);
}

/**
 * Splits two names that may themselves hold the separator.
 * @param {string} names
 * @param {string} separator
 * @returns {[string, string]}
 */
export function splitNames(names, separator) {
  /** @type {(at: number) => [string, string]} */
  const split = (at) => [names.slice(0, at), names.slice(at + separator.length)];
  /** @type {(at: number) => boolean} */
  const isSameFile = (at) => {
    const [before, after] = split(at).map((name) => name.replace(/^"|"$/g, ""));
    return names.startsWith(separator, at) && new Set(withoutPrefixes(before, after, true)).size === 1;
  };
  const places = [(names.length - separator.length) >> 1];
  for (let at = names.indexOf(separator); at >= 0 && places.length <= MAX_SPLITS; ) {
    places.push(at);
    at = names.indexOf(separator, at + 1);
  }
  const guesses = ['"b/', "b/", ""].map((start) => names.indexOf(separator + start));
  const at = places.find(isSameFile) ?? guesses.find((guess) => guess >= 0);
  return at === undefined ? [names, names] : split(at);
}

/**
 * Prefixes always differ between the sides, which tells them from a folder named `a`.
 * @param {string | undefined} before
 * @param {string | undefined} after
 * @param {boolean} isGit
 */
export function withoutPrefixes(before, after, isGit) {
  if (before === undefined || after === undefined) return [before?.replace(/^a\//, ""), after?.replace(/^b\//, "")];
  if (PREFIX.test(before) && PREFIX.test(after) && before[0] !== after[0]) return [before.slice(2), after.slice(2)];
  const path = sharedPath(before, after, isGit);
  return path ? [path, path] : [before, after];
}

/**
 * Git's two names are of one file, under any prefixes. Others may differ in one folder, as for `patch -p1`.
 * @param {string} before
 * @param {string} after
 * @param {boolean} isGit
 */
function sharedPath(before, after, isGit) {
  if (!isGit) {
    const [one, other] = [before, after].map((name) => /\/(.*)/s.exec(name)?.[1]);
    return before !== after && one === other ? one : undefined;
  }
  const [one, other] = [before.split(/[/:]/), after.split(/[/:]/)];
  let length = 0;
  while (one.length && one.pop() === other.at(-1)) length += (other.pop() ?? "").length + 1;
  return after.slice(after.length - length + 1);
}

/**
 * Undoes git's C-style quoting.
 * @param {string} name
 */
export function unquote(name) {
  if (!/^".*"$/s.test(name)) return name;
  return name.slice(1, -1).replace(ESCAPE, (_, /** @type {string | undefined} */ octals, letter) => {
    if (!octals) return LETTERS[letter] ?? letter;
    const bytes = Uint8Array.from(octals.slice(1).split("\\"), (octal) => Number.parseInt(octal, 8));
    return new TextDecoder().decode(bytes);
  });
}
