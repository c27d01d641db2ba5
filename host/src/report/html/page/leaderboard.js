// The leaderboard, its notes and the published figures.

import {
  badge,
  colour,
  decimal,
  dollars,
  duration,
  el,
  entryName,
  NONE,
  percent,
  prose,
  scroller,
  section,
  tenths,
  ticks,
  whole,
} from "./dom.js";
import { sortableTable } from "./table.js";

/** @import { Entry, Leaderboard, Published, Scores, View } from "./types.js" */
/** @import { Column } from "./table.js" */

/** @param {View} view */
export function leaderboard({ board, entries, protocol, rankedBy }) {
  const axis = ticks(Math.max(0, ...entries.map((entry) => entry[protocol].interval?.[1] ?? 0)));
  const other = protocol === "strict" ? "paper" : "strict";
  /** @param {(entry: Entry) => unknown} test */
  const any = (test) => entries.some(test);
  /** @type {(Column<Entry> | false)[]} */
  const columns = [
    // Down a table in another order, ranks would jump about.
    protocol === "strict" && {
      ...figure("Rank", (entry) => entry.rank, whole, true),
      kind: "rank",
      help: "Entries that can't be told apart share a rank",
    },
    entryColumn(entries, flags),
    { ...figure(PROTOCOLS[protocol], (entry) => entry[protocol].overall_score, decimal), kind: "number headline" },
    {
      head: "Score and 95% interval",
      kind: "bar",
      picture: el(
        "div",
        { class: "axis" },
        axis.map((tick) => el("span", {}, String(tick))),
      ),
      cell: (entry) => intervalBar(entry[protocol], axis, entries.indexOf(entry)),
    },
    { head: "95% interval", kind: "number quiet", cell: (entry) => intervalText(entry[protocol]) },
    figure(PROTOCOLS[other], (entry) => entry[other].overall_score, decimal),
    any((entry) => entry[protocol].detection_rate !== null) && {
      ...figure("Detected", (entry) => entry[protocol].detection_rate, percent),
      help: "The share of a task's comments that the review caught",
    },
    any((entry) => board.judge_detects_fabrication && entry[protocol].fabrication_rate !== null) && {
      ...figure("Fabricated", (entry) => entry[protocol].fabrication_rate, percent, true),
      help: "The share of a review's issues that are wrong about the code",
    },
    any((entry) => entry.issues_per_review !== null) && {
      ...figure("Issues", (entry) => entry.issues_per_review, tenths),
      help: "Issues per review",
    },
    any((entry) => entry.words_per_issue !== null) && {
      ...figure("Words", (entry) => entry.words_per_issue, whole),
      help: "Words per issue",
    },
    any((entry) => entry.failed !== null) &&
      figure("Failed", (entry) => entry.failed && entry.failed - (entry.failed_by_strategy ?? 0), whole, true),
    any((entry) => entry.per_review?.cost_usd) && {
      ...figure("Cost", (entry) => entry.per_review?.cost_usd, dollars, true),
      help: "Per review, without the judge",
    },
    any((entry) => entry.per_review?.latency_ms) && {
      ...figure("Latency", (entry) => entry.per_review?.latency_ms, duration, true),
      help: "Per review, without the judge",
    },
  ];
  const { table, show } = sortableTable(
    "leaderboard",
    columns.filter((column) => column !== false),
  );
  /** @param {Entry} entry */
  const standing = (entry) => (entry.unfinished === 0 ? 0 : -2) + (entry.paper.overall_score ?? -1);
  show(protocol === "strict" ? entries : entries.toSorted((a, b) => standing(b) - standing(a)));
  return el(
    "section",
    { "aria-label": "Leaderboard" },
    scroller("Leaderboard", table),
    notes(board, protocol, rankedBy),
  );
}

export const PROTOCOLS = { strict: "Strict", paper: "Paper" };

/**
 * A column of one number.
 * @template Row
 * @param {string} head
 * @param {(row: Row) => number | null | undefined} key
 * @param {(value: number | null | undefined) => string} format
 * @returns {Column<Row>}
 */
export function figure(head, key, format, ascending = false) {
  return { head, key, ascending, cell: (row) => format(key(row)) };
}

/**
 * @param {Entry[]} entries
 * @param {typeof flags} [badges]
 * @returns {Column<Entry>}
 */
export function entryColumn(entries, badges = () => []) {
  const cell = (/** @type {Entry} */ entry) => [entryName(entry.label, entries.indexOf(entry)), ...badges(entry)];
  return { head: "Entry", kind: "name", ascending: true, key: (entry) => entry.label, cell };
}

/** @param {Entry} entry */
function flags(entry) {
  return [
    entry.unfinished !== 0 && badge("incomplete", "warn"),
    entry.shard && badge(`shard ${entry.shard.index}/${entry.shard.count}`, "warn"),
    entry.retries !== 0 && badge("retried", "warn"),
    entry.command && badge("command"),
    entry.copied?.flagged && badge("shared wording", "warn"),
  ];
}

/** @param {Scores} scores */
const intervalText = ({ interval }) => interval?.map((end) => decimal(end)).join("–") ?? NONE;

/**
 * @param {Scores} scores
 * @param {number[]} axis
 * @param {number} place
 */
function intervalBar(scores, axis, place) {
  if (scores.overall_score === null || !scores.interval) return null;
  /** @param {number} value */
  const at = (value) => `${(100 * value) / Math.max(...axis)}%`;
  return el(
    "div",
    {
      class: "track",
      role: "img",
      "aria-label": intervalText(scores),
      "--colour": colour(place),
      "--steps": axis.length - 1,
    },
    el("span", { class: "range", "--from": at(scores.interval[0]), "--to": at(scores.interval[1]) }),
    scores.spread?.scores.map((score) =>
      el("span", { class: "repeat", title: `One repeat: ${decimal(score)}`, "--at": at(score) }),
    ),
    el("span", { class: "point", "--at": at(scores.overall_score) }),
  );
}

/** @param {Leaderboard} board @param {View["protocol"]} protocol @param {string} rankedBy */
function notes(board, protocol, rankedBy) {
  const meaning =
    protocol === "strict"
      ? `Strict counts only what the judge confirmed. Entries are ranked by \`${rankedBy}\`, and those that can't be told apart share a rank.`
      : "Paper also pairs issues by place and wording, so a review that says nothing can score. No entry is ranked by it.";
  const items = [...board.notes, { warning: false, text: meaning }].map(({ warning, text }) =>
    el("li", { class: warning && "warning" }, prose(text)),
  );
  return el("ul", { class: "notes" }, items);
}

/** @param {Published} published */
export function publishedFigures({ caption, models }) {
  /** @type {Column<Published["models"][number]>[]} */
  const columns = [
    { head: "Model", kind: "name", ascending: true, key: (model) => model.name, cell: (model) => model.name },
    figure("Paper", (model) => model.overall_score, decimal),
    figure("Detected on A", (model) => model.detection_rate_on_a, percent),
    figure("Fabricated", (model) => model.fabrication_rate, percent, true),
  ];
  const { table, show } = sortableTable("published", columns);
  show(models);
  return section("Published figures", caption, scroller("Published figures", table));
}
