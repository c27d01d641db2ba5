// Where a scatter plot's labels go, so that none can be taken for another point's.

/** @typedef {{ label: string, x: number, y: number }} Dot In the picture's own units. */
/** @typedef {{ text: string, x: number, y: number, onRight: boolean }} Label `x` is its end that is nearer its dot. */

export const LINE = 14;
const LETTER = 6.8;
const GAP = 10;
const LONGEST_LABEL = 22;

/** @param {string} label */
const shortened = (label) =>
  label.length > LONGEST_LABEL ? `${label.slice(0, LONGEST_LABEL - 8)}…${label.slice(-7)}` : label;

/** The room that a column of these labels takes. @param {string[]} labels */
export const columnWidth = (labels) =>
  LETTER * Math.max(0, ...labels.map((label) => shortened(label).length)) + 3 * GAP;

/**
 * Each label right beside its dot, with no other dot or label near. Null if any has no such place.
 * @param {Dot[]} dots
 * @param {{ left: number, right: number }} bounds
 */
export function beside(dots, bounds) {
  const taken = dots.map(({ x, y }) => ({ from: x - GAP, to: x + GAP, y }));
  /** @type {Label[]} */
  const labels = [];
  for (const [place, { label, x, y }] of dots.entries()) {
    const text = shortened(label);
    const reach = GAP + LETTER * text.length;
    const span = [
      { from: x, to: x + reach, y },
      { from: x - reach, to: x, y },
    ].find(
      ({ from, to }) =>
        from >= bounds.left &&
        to <= bounds.right &&
        taken.every((other, at) => at === place || other.to < from || other.from > to || Math.abs(other.y - y) >= LINE),
    );
    if (!span) return null;
    taken.push(span);
    labels.push({ text, x: span.to > x ? x + GAP : x - GAP, y, onRight: span.to > x });
  }
  return labels;
}

/**
 * The labels in one column at `x`, in their dots' order from the top and as near their heights as there is room for.
 * @param {Dot[]} dots
 * @param {number} x
 * @param {number} bottom
 */
export function inColumn(dots, x, bottom) {
  const labels = dots.map(({ label, y }) => ({ text: shortened(label), x, y, onRight: true }));
  const downwards = labels.toSorted((a, b) => a.y - b.y);
  let edge = Number.NEGATIVE_INFINITY;
  for (const label of downwards) {
    label.y = Math.max(label.y, edge + LINE);
    edge = label.y;
  }
  edge = bottom + LINE;
  for (const label of downwards.reverse()) {
    label.y = Math.min(label.y, edge - LINE);
    edge = label.y;
  }
  return labels;
}
