// Precision, recall and F1, with the false alarms, the benchmarks' own figures and the misses.

import { decimal, el, percent, scroller, section, whole } from "./dom.js";
import { entryColumn, figure } from "./leaderboard.js";
import { sortableTable } from "./table.js";

/** @import { Entry, Findings, Misses, View } from "./types.js" */
/** @import { Column } from "./table.js" */

/** @type {[keyof Findings<number>, string][]} */
const FINDINGS = [
  ["precision", "Precision"],
  ["recall", "Recall"],
  ["f1", "F1"],
  ["false_alarms_per_clean_task", "False alarms per clean task"],
];

/** @type {[keyof Misses, string][]} */
const MISSES = [
  ["not_shown", "Not shown"],
  ["shown_not_raised", "Shown, not raised"],
  ["raised_not_matched", "Raised, not matched"],
  ["unknown", "Unknown"],
];

/** @param {View} view */
export function measures({ entries }) {
  /** @param {(entry: Entry) => { name: string }[]} groups */
  const names = (groups) => [...new Set(entries.flatMap(groups).map(({ name }) => name))].sort();
  const findings = FINDINGS.map(([measure, head]) => ({
    ...figure(head, (/** @type {Entry} */ entry) => entry.findings[measure], decimal, measure.startsWith("false")),
    cell: (/** @type {Entry} */ entry) => [
      decimal(entry.findings[measure]),
      el("small", { class: "interval" }, entry.findings_intervals[measure]?.map((end) => decimal(end, 2)).join("–")),
    ],
  }));
  const own = names((entry) => entry.benchmarks).map((name) =>
    figure(
      `F1 by ${name}`,
      (/** @type {Entry} */ entry) => entry.benchmarks.find((it) => it.name === name)?.f1,
      decimal,
    ),
  );
  const slices = /** @type {const} */ (["by_severity", "by_category"]).flatMap((by) =>
    names((entry) => entry[by]).map((name) =>
      figure(name, (/** @type {Entry} */ entry) => entry[by].find((it) => it.name === name)?.recall, percent),
    ),
  );
  const misses = MISSES.map(([kind, head]) =>
    figure(head, (/** @type {Entry} */ entry) => entry.misses?.[kind], whole, true),
  );
  return el(
    "section",
    { class: "measures" },
    measuresTable("findings", "Findings", "Pooled from the Strict pairs, with 95% intervals.", entries, [
      ...findings,
      ...own,
    ]),
    measuresTable(
      "slices",
      "Recall by kind",
      "The share of the comments of each severity and category that was caught.",
      entries,
      slices,
    ),
    measuresTable(
      "misses",
      "Misses",
      "Why comments were missed: whether the context held their lines, and an issue was there.",
      entries,
      misses,
    ),
  );
}

/**
 * Leaves out the columns that no entry has a figure for, and is nothing without any.
 * @param {string} id
 * @param {string} title
 * @param {string} caption
 * @param {Entry[]} entries
 * @param {Column<Entry>[]} figures
 */
function measuresTable(id, title, caption, entries, figures) {
  const known = figures.filter(({ key }) => entries.some((entry) => typeof key?.(entry) === "number"));
  const { table, show } = sortableTable(id, [entryColumn(entries), ...known]);
  show(entries);
  return known.length > 0 && section(title, caption, scroller(title, table));
}
