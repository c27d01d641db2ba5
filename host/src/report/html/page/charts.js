// Scatter plots of the entries.

import { colour, decimal, dollars, duration, el, percent, svg, tenths, ticks } from "./dom.js";
import { beside, columnWidth, inColumn, LINE } from "./labels.js";

/** @import { Entry, View } from "./types.js" */

/**
 * @typedef {object} Measure
 * @property {string} title
 * @property {(entry: Entry) => number | null | undefined} value
 * @property {(value: number) => string} format
 * @property {(value: number) => string} tick
 */

/** Below this, latency is the machine's noise. */
const NOTICEABLE_MS = 100;
const PLOT = { width: 520, height: 300, left: 60, right: 22, top: 14, bottom: 44 };

/** @param {View} view */
export function charts({ board, entries, protocol }) {
  const share = { format: percent, tick: (/** @type {number} */ value) => `${Number((value * 100).toPrecision(6))}%` };
  /** @type {Record<"detected" | "fabricated" | "precision" | "recall" | "score" | "cost" | "latency" | "issues", Measure>} */
  const { detected, fabricated, precision, recall, score, cost, latency, issues } = {
    detected: { title: "Comments detected", value: (entry) => entry[protocol].detection_rate, ...share },
    fabricated: { title: "Issues fabricated", value: (entry) => entry[protocol].fabrication_rate, ...share },
    precision: { title: "Precision", value: (entry) => entry.findings.precision, ...share },
    recall: { title: "Recall", value: (entry) => entry.findings.recall, ...share },
    score: { title: "Score", value: (entry) => entry[protocol].overall_score, format: decimal, tick: String },
    cost: {
      title: "Cost per review",
      value: (entry) => entry.per_review?.cost_usd,
      format: dollars,
      tick: (usd) => `$${usd}`,
    },
    latency: {
      title: "Latency per review",
      value: (entry) => entry.per_review?.latency_ms,
      format: duration,
      tick: duration,
    },
    issues: { title: "Issues per review", value: (entry) => entry.issues_per_review, format: tenths, tick: String },
  };
  const spent = entries.some(cost.value)
    ? scatter("Score against cost", "Up and to the left is better.", entries, cost, score)
    : entries.some((entry) => (latency.value(entry) ?? 0) >= NOTICEABLE_MS)
      ? scatter("Score against latency", "No entry has a known cost, so time stands in.", entries, latency, score)
      : scatter(
          "Score against review size",
          "No entry has a known cost, so review size stands in.",
          entries,
          issues,
          score,
        );
  const showsFabrication = board.judge_detects_fabrication && entries.some((entry) => fabricated.value(entry) !== null);
  const accuracy = showsFabrication
    ? scatter("Detection against fabrication", "Up and to the left is better.", entries, fabricated, detected)
    : scatter("Recall against precision", "Up and to the right is better.", entries, precision, recall);
  return el("div", { class: "pair" }, accuracy, spent);
}

/**
 * @param {string} title
 * @param {string} caption
 * @param {Entry[]} entries
 * @param {Measure} across
 * @param {Measure} up
 */
function scatter(title, caption, entries, across, up) {
  const points = entries.flatMap((entry, place) => {
    const [x, y] = [across.value(entry), up.value(entry)];
    return typeof x === "number" && typeof y === "number" ? [{ label: entry.label, place, x, y }] : [];
  });
  if (!points.length) return null;
  const { width, left, top, bottom } = PLOT;
  const xTicks = ticks(1.05 * Math.max(0, ...points.map((point) => point.x)));
  const yTicks = ticks(1.05 * Math.max(0, ...points.map((point) => point.y)));
  let { right, height } = PLOT;
  const toX = (/** @type {number} */ x) => left + (x / Math.max(...xTicks)) * (width - left - right);
  const toY = (/** @type {number} */ y) => height - bottom - (y / Math.max(...yTicks)) * (height - top - bottom);
  const dots = () => points.map(({ label, x, y }) => ({ label, x: toX(x), y: toY(y) }));
  const adjacent = beside(dots(), { left, right: width });
  if (!adjacent) {
    right = columnWidth(points.map(({ label }) => label));
    height = Math.max(height, top + bottom + LINE * points.length);
  }
  const labels = adjacent ?? inColumn(dots(), width - right + 24, height - bottom);
  const marks = points.map(({ label, place, x, y }, at) => {
    const named = labels[at];
    return svg(
      "g",
      { class: "mark", "--colour": colour(place) },
      svg("title", {}, `${label}\n${up.title}: ${up.format(y)}\n${across.title}: ${across.format(x)}`),
      named && [
        !adjacent &&
          svg("polyline", { points: `${toX(x)},${toY(y)} ${width - right},${toY(y)} ${named.x - 3},${named.y}` }),
        svg("text", { x: named.x, y: named.y + 4, "text-anchor": named.onRight ? "start" : "end" }, named.text),
      ],
      svg("circle", { cx: toX(x), cy: toY(y), r: 5.5 }),
    );
  });
  const plot = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${title}. The leaderboard has the same figures.` },
    yTicks.flatMap((tick) => [
      svg("line", { class: tick ? "grid" : "base", x1: left, x2: width - right, y1: toY(tick), y2: toY(tick) }),
      svg("text", { x: left - 9, y: toY(tick) + 4, "text-anchor": "end" }, up.tick(tick)),
    ]),
    xTicks.flatMap((tick) => [
      svg("line", { class: tick ? "grid" : "base", x1: toX(tick), x2: toX(tick), y1: top, y2: height - bottom }),
      svg("text", { x: toX(tick), y: height - bottom + 20, "text-anchor": "middle" }, across.tick(tick)),
    ]),
    svg("text", { x: (left + width - right) / 2, y: height - 4, "text-anchor": "middle" }, across.title),
    svg(
      "text",
      { transform: `translate(11 ${(top + height - bottom) / 2}) rotate(-90)`, "text-anchor": "middle" },
      up.title,
    ),
    marks,
  );
  const missing = entries.length - points.length;
  const text = missing ? `${caption} Left out for lack of figures: ${missing}.` : caption;
  return el(
    "figure",
    { class: "card" },
    el("figcaption", {}, el("h2", {}, title), el("p", { class: "caption" }, text)),
    plot,
  );
}
