// The list of tasks, with each entry's score on each.

import { asked, link, remember } from "./address.js";
import { heat } from "./breakdown.js";
import { badge, count, el, NONE, scroller, section, spaced } from "./dom.js";
import { sortableTable, sorted } from "./table.js";

/** @import { Entry, View } from "./types.js" */
/** @import { Column } from "./table.js" */
/** @typedef {View["tasks"][number]} Task */

const PAGE = 50;

/** The tasks that the filters let through, in the list's order. @param {View} view */
export const listedTasks = (view) => sorted("tasks", columnsOf(view), view.tasks.filter(matches(view)));

/** @param {View} view @returns {Column<Task>[]} */
function columnsOf(view) {
  /** @param {Task} task */
  const title = (task) => [
    // The address keeps the entry that was last looked at or sorted by, so that is the one that opens.
    el(
      "a",
      { href: link({ task: task.id, context: chosen(view, "under") || asked("context") }), id: `open-${task.id}` },
      task.title || task.id,
    ),
    el(
      "small",
      {},
      [task.id, task.language, task.difficulty && spaced(task.difficulty), task.clean && "clean"]
        .filter(Boolean)
        .join(" · "),
    ),
  ];
  return [
    { head: "Task", kind: "name", ascending: true, key: (task) => task.id, cell: title },
    { head: "Comments", key: (task) => task.comments, cell: (task) => String(task.comments) },
    ...view.entries.map((entry) => scoreColumn(view, entry)),
  ];
}

/**
 * @param {View} view
 * @param {string | null} returningFrom A task whose row must be among those drawn.
 */
export function taskList(view, returningFrom) {
  const { table, show } = sortableTable("tasks", columnsOf(view));
  const status = el("span", { class: "quiet", role: "status" });
  const more = el("button", { type: "button", class: "more" }, "Show more");
  let limit = Math.max(
    PAGE,
    Number(asked("rows")) || 0,
    listedTasks(view).findIndex(({ id }) => id === returningFrom) + 1,
  );
  const update = () => {
    const rows = view.tasks.filter(matches(view));
    show(rows, limit);
    status.textContent = `${rows.length.toLocaleString("en")} of ${count(view.tasks.length, "task")}`;
    more.hidden = rows.length <= limit;
  };
  more.addEventListener("click", () => {
    const shown = limit;
    limit *= 3;
    remember({ rows: limit });
    update();
    table.querySelectorAll("tbody th a")[shown]?.closest("a")?.focus();
  });
  const search = el("input", {
    type: "search",
    id: "search",
    placeholder: "Filter tasks  ( / )",
    "aria-label": "Filter tasks",
    value: asked("find"),
  });
  search.addEventListener("input", () => {
    remember({ find: search.value });
    update();
  });
  const controls = [
    search,
    selector(view, "difficulty", "All difficulties", update),
    selector(view, "language", "All languages", update),
    selector(view, "under", "All contexts", update),
    status,
  ];
  update();
  const caption = "Open a task to see its diff with the comments, the issues and the judge's reasons.";
  return section("Tasks", caption, el("div", { class: "filters" }, controls), scroller("Tasks", table), more);
}

/** @typedef {"difficulty" | "language" | "under"} Filter `under` is a context. */

/** @param {View} view @param {Filter} filter */
const valuesOf = ({ board, tasks }, filter) =>
  filter === "under" ? board.contexts : [...new Set(tasks.flatMap((task) => task[filter] ?? []))].sort();

/** A value that this leaderboard lacks filters nothing. @param {View} view @param {Filter} filter */
const chosen = (view, filter) => (valuesOf(view, filter).includes(asked(filter)) ? asked(filter) : "");

/** @param {View} view @returns {(task: Task) => boolean} */
function matches(view) {
  const words = asked("find").toLowerCase().split(/\s+/);
  const [difficulty, language] = [chosen(view, "difficulty"), chosen(view, "language")];
  return (task) =>
    words.every((word) => `${task.id} ${task.title}`.toLowerCase().includes(word)) &&
    [task.difficulty, ""].includes(difficulty) &&
    [task.language, ""].includes(language);
}

/**
 * @param {View} view
 * @param {Filter} filter
 * @param {string} all
 * @param {() => void} update
 */
function selector(view, filter, all, update) {
  const options = valuesOf(view, filter).map((value) =>
    el("option", { value }, filter === "difficulty" ? spaced(value) : value),
  );
  const name = filter === "under" ? "context" : filter;
  const select = el("select", { id: name, "aria-label": name }, el("option", { value: "" }, all), options);
  select.value = chosen(view, filter);
  select.addEventListener("change", () => {
    remember({ [filter]: select.value });
    update();
  });
  return options.length > 1 && select;
}

/**
 * An entry's results on a task, under one context or all.
 * @param {View} view
 * @param {Task} task
 * @param {Entry} entry
 */
function resultsOn(view, task, entry) {
  const under = chosen(view, "under");
  const contexts = Object.hasOwn(task.scores, entry.name) ? Object.entries(task.scores[entry.name] ?? {}) : [];
  return contexts.filter(([context]) => [context, ""].includes(under)).map(([, result]) => result);
}

/**
 * @param {View} view
 * @param {Entry} entry
 * @returns {Column<Task>}
 */
function scoreColumn(view, entry) {
  const key = (/** @type {Task} */ task) => {
    const scores = resultsOn(view, task, entry).flatMap((result) => result[view.protocol] ?? []);
    return scores.length ? scores.reduce((sum, score) => sum + score) / scores.length : null;
  };
  const cell = (/** @type {Task} */ task) => {
    const results = resultsOn(view, task, entry);
    if (!results.length) return NONE;
    const content = results.every((result) => result.failed)
      ? badge("failed", "bad")
      : key(task) === null
        ? badge("unfinished", "warn")
        : heat(key(task), 1);
    // The row's own link is the way in by keyboard, so that Tab moves a row at a time.
    const href = link({ task: task.id, entry: entry.name, context: chosen(view, "under") });
    return el("a", { href, tabindex: -1 }, content);
  };
  return { head: entry.label, name: entry.name, chooses: { entry: entry.name }, kind: "shaded", key, cell };
}
