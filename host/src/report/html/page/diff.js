// The diff, with each comment and issue under its line.

import { count, el } from "./dom.js";
import { card } from "./findings.js";

/** @import { DiffFile, TaskDetail } from "./types.js" */
/** @import { Finding } from "./findings.js" */

/** In a diff longer than this, files that nobody remarked on start closed. */
const OPEN_LINES = 300;

/** @type {Record<string, string>} */
const LINE_KINDS = { "+": "added", "-": "removed", " ": "" };

/** @param {TaskDetail["diff"]} diff @param {Finding[]} found */
export function annotatedDiff(diff, found) {
  const files = diff?.files ?? [];
  const isShort = files.flatMap(linesOf).length <= OPEN_LINES;
  const home = new Map(found.map((finding) => [finding, fileOf(finding, files)]));
  const elsewhere = found.filter((finding) => !home.get(finding));
  const unplaced = elsewhere.filter((finding) => !finding.remark.file);
  const outside = elsewhere.filter((finding) => finding.remark.file);
  return [
    looseBox("No file named", unplaced),
    looseBox("Not on a changed file", outside),
    ...files.map((file) =>
      fileBox(
        file,
        found.filter((finding) => home.get(finding) === file),
        isShort,
      ),
    ),
    diff === null && el("p", { class: "caption" }, "The run doesn't hold this task's diff and comments."),
    diff?.omitted_lines
      ? el("p", { class: "caption" }, `This long diff has ${count(diff.omitted_lines, "more line")}.`)
      : null,
  ];
}

/** @param {Finding[]} found @param {boolean} inDiff */
function loose(found, inDiff) {
  const cards = found.map((finding) => card(finding, inDiff));
  return el("div", { class: "loose" }, cards);
}

/** @param {string} title @param {Finding[]} found */
const looseBox = (title, found) =>
  found.length > 0 && el("details", { class: "card", open: true }, el("summary", {}, title), loose(found, false));

/** @param {DiffFile} file */
const linesOf = (file) => file.hunks.flatMap((hunk) => hunk.lines);

/**
 * Reviewers often give a path with a prefix added or left out.
 * @param {Finding} finding
 * @param {DiffFile[]} files
 */
function fileOf({ remark: { file: path } }, files) {
  if (!path) return undefined;
  const alike = files.filter((file) => file.path.endsWith(`/${path}`) || path.endsWith(`/${file.path}`));
  return (
    files.find((file) => file.path === path || file.old_path === path) ?? (alike.length === 1 ? alike[0] : undefined)
  );
}

/**
 * @param {DiffFile} file
 * @param {Finding[]} found
 * @param {boolean} isShort
 */
function fileBox(file, found, isShort) {
  const size = file.binary
    ? "binary"
    : [el("span", { class: "gain" }, `+${file.added}`), " ", el("span", { class: "loss" }, `−${file.removed}`)];
  const open = isShort || found.length > 0;
  const box = el(
    "details",
    { class: "card file", open },
    el(
      "summary",
      {},
      el("code", {}, file.old_path === null ? file.path : `${file.old_path} → ${file.path}`),
      el("small", {}, size),
    ),
  );
  const draw = () => box.append(fileBody(file, found));
  if (open) draw();
  else box.addEventListener("toggle", draw, { once: true });
  return box;
}

/** @param {DiffFile} file @param {Finding[]} found */
function fileBody(file, found) {
  const waiting = new Set(found);
  const rows = file.hunks.flatMap(({ section, lines }) => [
    el("div", { class: "hunk" }, `@@ ${section}`),
    ...lines.flatMap(([sign, before, after, text]) => {
      const here = [...waiting].filter(({ remark }) => after !== null && remark.line === after);
      for (const finding of here) waiting.delete(finding);
      const numbers = [before, after].map((number) => el("span", { class: "line-number" }, number?.toString()));
      const line = el(
        "div",
        { class: `line ${LINE_KINDS[sign]}` },
        numbers,
        el("span", {}, sign),
        el("code", {}, text),
      );
      return here.length ? [line, loose(here, true)] : [line];
    }),
  ]);
  return el(
    "div",
    {},
    rows,
    file.omitted_lines > 0 &&
      el("div", { class: "hunk" }, `${count(file.omitted_lines, "line")} of this file left out`),
    waiting.size > 0 && [el("div", { class: "hunk" }, "Elsewhere in this file"), loose([...waiting], false)],
  );
}
