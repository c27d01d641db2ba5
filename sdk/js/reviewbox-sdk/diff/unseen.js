// The changes that a diff names and doesn't show.

/** @import { FileDiff, Unseen } from "../types.js" */

import { splitNames, unquote, withoutPrefixes } from "./header.js";

const SUBMODULE = /^Submodule (.*) (?:contains \w+ content$|[0-9a-f]+\.\.)/;
const DIFFER = /^(?:(?:Files|Symbolic links) (.*) differ|Common subdirectories: (.*))$/;
// Rows of `--name-status`, `--raw` and `--numstat`, and then of `--stat`.
const TABBED = /^(?:[ACDMRTU]\d*|:\d{6}[^\t]*|\d+\t\d+)\t/;
const SIZE = /^ \| +(?:\d+[-+ ]*|Bin.*|Unmerged)$/;

/** What the lines between files have said. */
export class Notices {
  /** @type {Unseen[]} */
  unseen = [];
  /** @type {string[]} */
  listed = [];
  /**
   * From a line such as `Index: x`, until that file's header comes.
   * @type {string | undefined}
   */
  announced;

  /**
   * Takes in a line that is part of no file.
   * @param {string} row
   * @param {string} next
   */
  read(row, next) {
    const [found, path] = [notice(row, next), listed(row)];
    if (row.startsWith("diff -")) this.announce(unquote(row.slice(row.lastIndexOf(" ") + 1)));
    else if (row.startsWith("Index: ") && next.startsWith("====")) {
      this.announce(row.slice(7).replace(/ \((deleted|added)\)$/, ""));
    } else if (/^(Cannot display: |Binary file)/.test(row)) this.announce(undefined, "binary");
    else if (found) this.unseen.push(found);
    else if (path && !path.includes(" => ") && !lastWord(path).startsWith("...")) this.listed.push(unquote(path));
  }

  /**
   * @param {string} [path]
   * @param {Unseen["kind"]} [kindOfLast]
   */
  announce(path, kindOfLast = "named") {
    if (this.announced !== undefined) this.unseen.push({ path: this.announced, kind: kindOfLast });
    this.announced = path;
  }

  /**
   * Takes in a file's header, which answers an announcement of that file.
   * @param {string} path
   * @param {boolean} lacksHunks
   */
  file(path, lacksHunks) {
    if (this.announced !== undefined && lastWord(this.announced) === lastWord(path)) this.announced = undefined;
    this.announce();
    if (lacksHunks) this.unseen.push({ path, kind: "named" });
  }

  /**
   * @param {FileDiff[]} files
   * @param {Unseen[]} standIns
   */
  finish(files, standIns) {
    this.announce();
    const found = [...this.unseen, ...standIns];
    const known = new Set([...files, ...found].map(({ path }) => lastWord(path)));
    for (const path of this.listed) if (!known.has(lastWord(path))) found.push({ path, kind: "named" });
    const seen = new Set();
    return found.filter(({ path }) => !seen.has(path) && seen.add(path));
  }
}

/**
 * Why a file that begins so has not its own content in the diff.
 * @param {string} firstLine
 */
export function standIn(firstLine) {
  if (firstLine.startsWith("Subproject commit ")) return "submodule";
  return firstLine.startsWith("version https://git-lfs.github.com/spec/") ? "large-file" : undefined;
}

/**
 * The end of a path, which prefixes, shortened folders and splitting at spaces all leave alone.
 * @param {string} path
 */
function lastWord(path) {
  return path.replace(/"$/, "").split(/[/ ]/).pop() ?? "";
}

/**
 * @param {string} row
 * @param {string} next
 * @returns {Unseen | undefined}
 */
function notice(row, next) {
  const [, unmerged] = /^\* Unmerged path (.*)/.exec(row) ?? [];
  if (unmerged) return { path: unquote(unmerged), kind: "unmerged" };
  const [, folder, name] = /^Only in (.*?)\/?: (.*)/.exec(row) ?? [];
  if (name) return { path: `${folder}/${name}`, kind: "one-sided" };
  const [, submodule] = SUBMODULE.exec(row) ?? [];
  // Under `--submodule=diff` its files follow.
  if (submodule && !(next.startsWith("diff --git ") && next.includes(`/${submodule}/`))) {
    return { path: submodule, kind: "submodule" };
  }
  const [, other] = (row.startsWith("File ") && /^(.*) is a /.exec(row.split(" while file ")[1] ?? "")) || [];
  if (other) return { path: other, kind: "named" };
  const [, files, folders] = DIFFER.exec(row) ?? [];
  const names = files ?? folders;
  if (!names) return undefined;
  return { path: unquote(withoutPrefixes(...splitNames(names, " and "), false)[1] ?? ""), kind: "named" };
}

/** @param {string} row */
function listed(row) {
  if (row.includes("\t")) return TABBED.test(row) ? row.slice(row.lastIndexOf("\t") + 1) : undefined;
  const bar = row.lastIndexOf(" | ");
  return bar > 0 && /^ [^ ]/.test(row) && SIZE.test(row.slice(bar)) ? row.slice(0, bar).trim() : undefined;
}
