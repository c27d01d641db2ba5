// Draws the page that the address's fragment asks for, so that any view can be linked to.

import { asked, link } from "./address.js";
import { ablation, contexts, languages } from "./breakdown.js";
import { charts } from "./charts.js";
import { choices, count, el, factsLine, section } from "./dom.js";
import { leaderboard, PROTOCOLS, publishedFigures } from "./leaderboard.js";
import { measures } from "./measures.js";
import { taskPage } from "./task.js";
import { taskList } from "./tasks.js";

/** @import { Report, TaskRow, View } from "./types.js" */

/** Each task's details are a block of their own, parsed only when the task is opened. @param {string} id */
const data = (id) => JSON.parse(document.getElementById(`data-${id}`)?.textContent ?? "null");

/** @type {Report} */
const report = data("report");
/** @type {TaskRow[]} */
const allTasks = data("tasks");
const root = document.body.appendChild(el("div"));

/** What was drawn last. @type {{ task: string | null }} */
const last = { task: null };

/** The address names a leaderboard by any of its entries. @returns {View} */
function currentView() {
  const withEntry = (/** @type {string} */ name) => report.leaderboards.find(({ entries }) => entries.includes(name));
  const board = withEntry(asked("board")) ?? withEntry(asked("entry")) ?? report.leaderboards[0];
  const entries = board.entries.flatMap((name) => report.entries.filter((entry) => entry.name === name));
  const usual = entries.some((entry) => entry.strict.scored || !entry.paper.scored) ? "strict" : "paper";
  const protocol = asked("protocol");
  return {
    board,
    entries,
    rankedBy: report.ranked_by,
    protocol: protocol === "strict" || protocol === "paper" ? protocol : usual,
    tasks: allTasks
      .map((task, place) => ({ ...task, place }))
      .filter((task) => board.entries.some((name) => Object.hasOwn(task.scores, name))),
  };
}

/** The first stop of Tab, which leads past the controls. @param {string} text @param {string} selector */
function skipTo(text, selector) {
  const button = el("button", { type: "button", class: "skip" }, text);
  button.addEventListener("click", () => {
    const target = root.querySelector(selector);
    if (target instanceof HTMLElement) target.focus();
  });
  return button;
}

/** @param {View} view */
function masthead({ protocol }) {
  const options = Object.entries(PROTOCOLS).map(([name, text]) => ({
    text,
    href: link({ protocol: name }),
    current: name === protocol,
  }));
  return el("header", { class: "masthead" }, el("span", { class: "brand" }, "reviewbox"), choices("Protocol", options));
}

/**
 * What sets a leaderboard apart from the first, and its tab doesn't say anyway.
 * @param {View["board"]} board
 */
function distinctions(board) {
  const unsaid = board.differs.filter(({ condition }) => !["dataset", "judge", "access"].includes(condition));
  return unsaid.map(({ condition }) => (condition === "contexts" ? board.contexts.join(", ") : `other ${condition}`));
}

/** @param {View} view */
function overview(view) {
  const { board } = view;
  const boards = report.leaderboards.map((other, place) => ({
    text: `${place + 1}. ${other.dataset.name}, ${other.judge}`,
    detail: [other.access, ...distinctions(other), other.entries.length].join(" · "),
    href: link({ board: other.entries.toSorted()[0], entry: null }),
    current: other === board,
  }));
  const facts = [
    count(board.tasks, "task"),
    `${board.contexts.length === 1 ? "context" : "contexts"} ${board.contexts.join(", ")}`,
    `embedder ${board.embedder.name}`,
    board.access,
    board.source && "source granted",
  ];
  return [
    boards.length > 1 && choices("Leaderboard", boards),
    el("h1", { tabindex: -1 }, board.dataset.name, el("span", { class: "quiet" }, `, judged by ${board.judge}`)),
    factsLine(facts),
    leaderboard(view),
    measures(view),
    charts(view),
    ablation(view),
    contexts(view),
    languages(view),
    report.published && publishedFigures(report.published),
    report.ground_truth_hidden
      ? section("Tasks", "This report leaves out the tasks, to keep their ground truth private.")
      : taskList(view, last.task),
  ];
}

function render() {
  const view = currentView();
  const task = view.tasks.find(({ id }) => id === asked("task"));
  // The task's block is whole once the browser has read past it.
  if (task && document.readyState === "loading" && !document.getElementById(`data-task-${task.place + 1}`)) {
    document.addEventListener("DOMContentLoaded", render);
    return;
  }
  const [focused, scroll, opened] = [document.activeElement?.id ?? "", scrollY, task?.id ?? null];
  const content = task ? taskPage(view, task, data(`task-${task.place}`)) : overview(view);
  const skip = task
    ? skipTo("Skip to the review", "#review")
    : view.tasks.length > 0 && skipTo("Skip to the tasks", "#search");
  root.replaceChildren(el("div", {}, skip), masthead(view), el("main", {}, content));
  document.title = `${task?.id ?? view.board.dataset.name} · reviewbox`;

  const row = !task && document.getElementById(`open-${last.task}`);
  if (opened === last.task) {
    document.getElementById(focused)?.focus({ preventScroll: true });
    scrollTo(0, scroll);
  } else if (row) {
    row.focus({ preventScroll: true });
    row.scrollIntoView({ block: "center" });
  } else {
    // Whoever steps from task to task keeps their hold on the control.
    const control = last.task !== null && document.getElementById(focused);
    (control || root.querySelector("h1"))?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  last.task = opened;
}

/** The id of the control that each key works. */
const SHORTCUTS = new Map([
  ["/", "search"],
  ["Escape", "back"],
  ["[", "previous"],
  ["]", "next"],
]);

addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
  const control = document.getElementById(SHORTCUTS.get(event.key) ?? "");
  if (!control || isTyping || event.metaKey || (event.ctrlKey && !event.altKey)) return;
  event.preventDefault();
  control.focus();
  control.click();
});
addEventListener("hashchange", render);
history.scrollRestoration = "manual";
render();
