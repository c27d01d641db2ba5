// Finds the files and hunks in a text.
//
// A hunk's header says how many lines belong to it. Counting them is what tells a removed line that begins with `--`
// from the next file's header.

/** @import { Diff, FileDiff, Problem, Unseen } from "../types.js" */

import { Header } from "./header.js";
import { Notices, standIn } from "./unseen.js";

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
const MAIL = /^From .* Mon Sep 17 00:00:00 2001$/;
const MAX_PROBLEMS = 100;

export class Parser {
  at = 0;
  /** @type {FileDiff[]} */
  files = [];
  /** @type {Problem[]} */
  problems = [];
  /** @type {Unseen[]} */
  standIns = [];
  notices = new Notices();
  /** The paths that earlier files left behind. */
  written = new Set();
  /** In a mail's commit message, which may quote anything. */
  inMessage = false;
  /** @type {number | undefined} */
  unchangedHunk;
  hasChange = false;

  /** @param {string} text */
  constructor(text) {
    this.rows = text.replace(/\r(\n|$)/g, "\n").split("\n");
    if (!this.rows.at(-1)) this.rows.pop();
    this.lastCommand = this.rows.findLastIndex((row) => row.startsWith("diff -"));
  }

  /** @returns {Diff} */
  parse() {
    while (this.at < this.rows.length) this.step(this.at, this.row());
    // A context may show unchanged code as hunks, but only beside a change.
    if (this.unchangedHunk !== undefined && !this.hasChange) this.report(this.unchangedHunk, "word-diff");
    return { files: this.files, problems: this.problems, unseen: this.notices.finish(this.files, this.standIns) };
  }

  /** Without the spaces that terminals and mailers pad lines with. A name that has its own ends in a tab. */
  row(ahead = 0) {
    const row = this.rows[this.at + ahead] ?? "";
    let end = row.length;
    while (row[end - 1] === " ") end--;
    return row.slice(0, end);
  }

  atNames() {
    return this.row().startsWith("--- ") && this.row(1).startsWith("+++ ");
  }

  /** Whether Subversion's list of changed properties is next. */
  atProperties() {
    return (this.row() || this.row(1)).startsWith("Property changes on: ");
  }

  leadsToGitHeader() {
    for (let ahead = 0; this.at + ahead < this.rows.length && !MAIL.test(this.row(ahead)); ahead++) {
      if (this.row(ahead).startsWith("diff --git ")) return true;
    }
    return false;
  }

  /**
   * @param {number} start
   * @param {string} row
   */
  step(start, row) {
    const header = new Header(/^diff --git (.*)/s.exec(row)?.[1]);
    if (!this.inMessage && this.atNames()) return this.fileHeader(start, header);
    this.at++;
    if (header.isGit) {
      this.inMessage = false;
      while (header.extend(this.row())) this.at++;
      this.fileHeader(start, header);
    } else if (MAIL.test(row)) this.inMessage = this.leadsToGitHeader();
    else if (row.startsWith("@@ ") && !this.inMessage) this.hunk(start, row);
    else if (/^@@@+ -/.test(row)) this.report(start, "combined");
    else if (header.binary(row)) this.pushFile(start, header);
    else this.notices.read(row, this.row());
  }

  /**
   * @param {number} start
   * @param {Header} header
   */
  fileHeader(start, header) {
    if (this.atNames()) {
      header.names(this.row().slice(4), this.row(1).slice(4));
      this.at += 2;
      if (!this.row().startsWith("@@") && !this.atProperties()) {
        // Before a real header, this is likelier a test's output in a commit message than a file.
        if (!header.isGit && this.at <= this.lastCommand) {
          this.notices.unseen.push({ path: header.file().path, kind: "named" });
          return;
        }
        this.report(this.at - 2, "no-hunks");
      }
    }
    this.pushFile(start, header);
  }

  /**
   * @param {number} start
   * @param {Header} header
   */
  pushFile(start, header) {
    const file = header.file();
    this.notices.file(file.path, header.promisesHunks() && !this.row().startsWith("@@"));
    // A copy leaves its source as it is, and Subversion may repeat a header for the file's properties.
    if (file.oldPath && this.written.has(file.oldPath) && file.status !== "copied" && !this.atProperties()) {
      this.report(start, "changed-twice");
    }
    if (file.isBinary) this.standIns.push({ path: file.path, kind: "binary" });
    this.written.add(file.newPath);
    this.files.push(file);
  }

  /**
   * @param {number} start
   * @param {string} row
   */
  hunk(start, row) {
    const ranges = (HUNK.exec(row) ?? []).slice(1).map((digits) => Number(digits ?? 1));
    if (!ranges.length || Math.max(...ranges) >= 2 ** 32) return this.report(start, "bad-hunk-header");
    const file = this.files.at(-1) ?? new Header().file();
    if (!this.files.length) {
      this.report(start, "no-file-header");
      this.files.push(file);
    }
    const [, oldLength = 0, number = 0, newLength = 0] = ranges;
    const isComplete = this.hunkBody(file, oldLength, number, newLength);
    const [body, next] = [this.rows.slice(start + 1, this.at), this.row()];
    const kind = number <= 1 && standIn(body[0]?.slice(1) ?? "");
    if (kind) this.standIns.push({ path: file.path, kind });
    const hasChange = body.some((line) => /^[-+]/.test(line));
    this.hasChange ||= hasChange;
    if (next === "~" || (!hasChange && (isComplete ? body : [...body, next]).some(marksWords))) {
      this.report(start, "word-diff");
    } else if (!isComplete) this.report(start, "short-hunk");
    // `-- ` begins the signature of `git format-patch`.
    else if (/^(?!(---?)?\s*$)[-+ ]/.test(next) && !this.atNames()) this.report(start, "long-hunk");
    else if (!hasChange && oldLength) this.unchangedHunk ??= start;
  }

  /**
   * Moves past a hunk's lines, and says whether they were all there.
   * @param {FileDiff} file
   * @param {number} oldLength
   * @param {number} first
   * @param {number} newLength
   */
  hunkBody({ path, added }, oldLength, first, newLength) {
    // Blank lines and rules after a hunk that was cut off belong to the prose around it.
    let [oldLeft, number, newLeft, lastSure] = [oldLength, first, newLength, this.at];
    while (this.at < this.rows.length) {
      const row = this.rows[this.at] ?? "";
      const mark = row[0] ?? " ";
      if (mark === "+" && newLeft) {
        added.push({ path, number: Math.max(number++, 1), text: row.slice(1) });
        newLeft--;
      } else if (mark === " " && oldLeft && newLeft) {
        number++;
        oldLeft--;
        newLeft--;
      } else if (mark === "-" && oldLeft && ((oldLeft === 1 && newLeft === 1) || !this.atNextFile())) oldLeft--;
      else if (!row.startsWith("\\ ")) break;
      this.at++;
      if (!/^(---)? *$/.test(row)) lastSure = this.at;
    }
    if (oldLeft || newLeft) this.at = lastSure;
    return !oldLeft && !newLeft;
  }

  atNextFile() {
    return this.atNames() && this.row(2).startsWith("@@ ");
  }

  /**
   * @param {number} at
   * @param {Problem["kind"]} kind
   */
  report(at, kind) {
    if (this.problems.length < MAX_PROBLEMS) this.problems.push({ line: at + 1, kind });
  }
}

/** @param {string} row */
function marksWords(row) {
  /** @type {(open: string, close: string) => boolean} */
  const has = (open, close) => row.includes(open) && row.includes(close, row.indexOf(open) + open.length);
  return has("[-", "-]") || has("{+", "+}");
}
