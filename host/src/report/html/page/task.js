// One task: the choice of record, its score's terms, and the diff with what was said about it.

import { asked, link } from "./address.js";
import { annotatedDiff } from "./diff.js";
import { badge, choices, count, decimal, el, factsLine, spaced } from "./dom.js";
import { findings, jumpTo } from "./findings.js";
import { listedTasks } from "./tasks.js";

/** @import { Protocol, Review, Score, TaskDetail, View } from "./types.js" */
/** @import { Finding } from "./findings.js" */

/** @type {[string, Exclude<keyof Score, "fallback" | "pairs" | "labels" | "optional" | "wrong">, number][]} */
const TERMS = [
  ["Recall", "recall", 0.4],
  ["Precision", "precision", 0.25],
  ["Alignment", "alignment", 0.15],
  ["Actionability", "actionability", 0.1],
  ["Efficiency", "efficiency", 0.05],
  ["Fabrication", "hallucination", -0.25],
  ["Redundancy", "redundancy", -0.15],
  ["Excess plausible", "excess_plausible", -0.1],
];

/** By title, so that they stay open from one record to the next. @type {Set<string>} */
const openPanels = new Set();

/**
 * @param {View} view
 * @param {View["tasks"][number]} task
 * @param {TaskDetail} detail
 */
export function taskPage(view, task, detail) {
  const records = view.entries.flatMap(({ name }) =>
    view.board.contexts.flatMap((context) =>
      detail.records.filter((it) => it.entry === name && it.context === context),
    ),
  );
  const record = closest(records, asked("entry"), asked("context"), Number(asked("repeat")));
  if (!record) return [];
  const score = record[view.protocol];
  const found = findings(detail.comments, record, score);
  const facts = [
    task.id,
    task.language,
    task.difficulty && spaced(task.difficulty),
    task.clean ? "clean: nothing is wrong with it" : count(task.comments, "comment"),
  ];
  const text = record.text === null ? undefined : detail.texts[record.text];
  return [
    neighbours(view, task, record),
    el("h1", { tabindex: -1 }, task.title || task.id),
    factsLine(facts),
    recordChoices(view, records, record),
    el(
      "div",
      { class: "workspace" },
      el("aside", {}, score && terms(score, view.protocol, record, task.clean), outline(found)),
      el(
        "div",
        { class: "stack", id: "review", tabindex: -1 },
        problem(record),
        detail.description && folded("Description", "", detail.description),
        text !== undefined && folded("What the reviewer was shown", contextFacts(record), text),
        annotatedDiff(detail.diff, found),
      ),
    ),
  ];
}

/**
 * The record that has the most of what is asked for.
 * @param {Review[]} records
 * @param {string | null} entry
 * @param {string | null} context
 * @param {number} repeat
 */
function closest(records, entry, context, repeat) {
  const fit = (/** @type {Review} */ it) =>
    4 * Number(it.entry === entry) + 2 * Number(it.context === context) + Number(it.repeat === repeat);
  return records.toSorted((a, b) => fit(b) - fit(a))[0];
}

/**
 * Steps through the list as it is filtered and sorted, and stays with the entry.
 * @param {View} view
 * @param {View["tasks"][number]} task
 * @param {Review} record
 */
function neighbours(view, task, { entry }) {
  const tasks = listedTasks(view);
  const place = tasks.indexOf(task);
  /** At either end a step stays, so that it keeps the focus. @param {string} id @param {string} text @param {string} key @param {string | undefined} href */
  const step = (id, text, key, href) =>
    el("a", { id, href, tabindex: 0, "aria-disabled": !href && "true" }, text, el("kbd", {}, key));
  const [previous, next] = [tasks[place - 1], tasks[place + 1]].map(
    (other) => other && link({ task: other.id, entry }),
  );
  return el(
    "nav",
    { class: "steps", "aria-label": "Tasks" },
    step("back", "← All tasks", "Esc", link({ task: null, entry, repeat: null })),
    place >= 0 && el("span", { class: "quiet" }, `${place + 1} of ${tasks.length}`),
    step("previous", "Previous", "[", previous),
    step("next", "Next", "]", next),
  );
}

/**
 * @param {View} view
 * @param {Review[]} records
 * @param {Review} record
 */
function recordChoices({ entries, protocol }, records, record) {
  /** @param {string} text @param {Review | undefined} other */
  const option = (text, other) => {
    if (!other) return [];
    const { entry, context, repeat, status } = other;
    const detail = status === "failed" ? status : decimal(other[protocol]?.overall);
    return { text, detail, href: link({ entry, context, repeat }), current: other === record };
  };
  const own = records.filter((other) => other.entry === record.entry);
  const rows = {
    Entry: entries.flatMap(({ name, label }) =>
      option(
        label,
        closest(
          records.filter((other) => other.entry === name),
          name,
          record.context,
          record.repeat,
        ),
      ),
    ),
    Context: [...new Set(own.map((other) => other.context))].flatMap((context) =>
      option(context, closest(own, record.entry, context, record.repeat)),
    ),
    Repeat: own
      .filter((other) => other.context === record.context)
      .flatMap((other) => option(String(other.repeat), other)),
  };
  const shown = Object.entries(rows).filter(([label, options]) => label === "Entry" || options.length > 1);
  return el(
    "div",
    { class: "pickers" },
    shown.flatMap(([label, options]) => [el("span", { class: "quiet" }, label), choices(label, options)]),
  );
}

/** @param {Review} record */
function problem({ status, blame, cause }) {
  const what = status === "failed" ? `The ${blame} failed, so this record scores 0.` : "This record is unfinished.";
  return status !== "scored" && el("p", { class: "problem" }, el("strong", {}, what), ` ${cause}`);
}

/** @param {Review} record */
function contextFacts({ context, shown }) {
  const lines = shown?.located && `${shown.shown} of ${count(shown.located, "commented line")}`;
  return [context, shown && count(shown.tokens, "token"), lines].filter(Boolean).join(" · ");
}

/** @param {string} title @param {string} facts @param {string} text */
function folded(title, facts, text) {
  const summary = el("summary", {}, title, el("small", {}, facts));
  const panel = el("details", { class: "card", open: openPanels.has(title) }, summary, el("pre", {}, text));
  // The `toggle` event comes late, and the next step may be drawn before it.
  summary.addEventListener("click", () => (panel.open ? openPanels.delete(title) : openPanels.add(title)));
  return panel;
}

/**
 * @param {Score} score
 * @param {Protocol} protocol
 * @param {Review} record
 * @param {boolean} isClean
 */
function terms(score, protocol, record, isClean) {
  const rows = TERMS.map(([name, term, fullWeight]) => {
    const weight = term === "actionability" && !score.labels.includes("CONFIRMED") ? fullWeight * 0.2 : fullWeight;
    const points = weight * score[term];
    const signed = points ? `${points > 0 ? "+" : "−"}${decimal(Math.abs(points))}` : "0";
    return el(
      "tr",
      {},
      el("th", { scope: "row" }, name),
      el("td", { class: "number quiet" }, `${decimal(score[term], 2)} × ${decimal(weight, 2).replace("-", "−")}`),
      el("td", { class: `number ${points > 0 ? "gain" : points < 0 ? "loss" : "quiet"}` }, signed),
    );
  });
  const halved = score.fallback ? "halved for a fallback verdict, and " : "";
  return el(
    "section",
    { class: "card score" },
    el("h2", {}, `Score (${protocol})`, el("output", {}, decimal(score.overall))),
    isClean && protocol === "strict"
      ? el("p", { class: "caption" }, "A clean task scores 0. Each issue here is a false alarm, so silence is best.")
      : record.issues.length > 0
        ? [
            el("table", { id: "terms" }, el("tbody", {}, rows)),
            el("p", { class: "caption" }, `The sum, ${halved}kept within 0 to 1.`),
          ]
        : el("p", { class: "caption" }, "A review with no issues scores 0."),
  );
}

/** @param {Finding[]} found */
function outline(found) {
  const items = found.map((finding) =>
    el(
      "li",
      {},
      jumpTo(
        finding.id,
        el("b", {}, finding.name),
        badge(finding.outcome, finding.tone),
        el("span", {}, finding.remark.body),
      ),
    ),
  );
  return (
    items.length > 0 && el("nav", { class: "card outline", "aria-label": "Comments and issues" }, el("ul", {}, items))
  );
}
