// Builds elements. Data reaches the page only through here, and only as text.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */

export const NONE = "–";

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...(Child | Child[])} children
 */
export function el(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {...(Child | Child[])} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * An attribute named `--x` sets that CSS variable, since the page's policy forbids `style`.
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === undefined || value === false) continue;
    if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else element.setAttribute(name, String(value));
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/**
 * @param {string} title
 * @param {string} caption
 * @param {...(Child | Child[])} children
 */
export function section(title, caption, ...children) {
  return el("section", {}, el("h2", {}, title), caption && el("p", { class: "caption" }, caption), ...children);
}

/**
 * A box that scrolls under its column headings, by keyboard too.
 * @param {string} label
 * @param {Node} content
 */
export function scroller(label, content) {
  return el("div", { class: "card scroller", role: "region", "aria-label": label }, content);
}

/**
 * Links of which one is the current choice. Tab stops once, and the arrow keys move among them.
 * @param {string} label
 * @param {{ text: string, detail?: string, href: string, current: boolean }[]} options
 */
export function choices(label, options) {
  const links = options.map(({ text, detail, href, current }, place) =>
    el(
      "a",
      { href, id: `${label}-${place}`.toLowerCase(), "aria-current": current && "true", tabindex: current ? 0 : -1 },
      text,
      detail && el("small", {}, detail),
    ),
  );
  const nav = el("nav", { class: "choices", "aria-label": label }, links);
  nav.addEventListener("keydown", ({ key, target }) => {
    const step = Number(key === "ArrowRight") - Number(key === "ArrowLeft");
    if (step && target instanceof HTMLAnchorElement) links.at((links.indexOf(target) + step) % links.length)?.focus();
  });
  return nav;
}

/**
 * Text with what stands in backticks set as code. Every character stays, so it copies as it was.
 * @param {string} text
 */
export function prose(text) {
  const tick = () => el("span", { class: "tick" }, "`");
  return text
    .split(/(?<!`)`([^`\n]+)`(?!`)/)
    .map((part, place) => (place % 2 ? el("code", {}, tick(), part, tick()) : part));
}

/** The line under a heading. @param {Child[]} facts */
export function factsLine(facts) {
  const spans = facts.map((fact) => fact && el("span", {}, fact));
  return el("p", { class: "facts" }, spans);
}

/** @param {string} text @param {string} tone */
export const badge = (text, tone = "") => el("span", { class: `badge ${tone}` }, text);

/**
 * Entries keep their colour wherever they appear. Past the palette, hues go round by the golden angle, in a deeper shade.
 * @param {number} place
 */
export function colour(place) {
  const hue = (25 + 137.5 * (place - 8)) % 360;
  return place < 8 ? `var(--series-${place})` : `light-dark(oklch(0.42 0.15 ${hue}), oklch(0.6 0.2 ${hue}))`;
}

/** @param {string} label @param {number} place */
export const entryName = (label, place) => el("span", { class: "entry", "--colour": colour(place) }, label);

/** @param {number | null | undefined} value */
export const decimal = (value, places = 3) => value?.toFixed(places) ?? NONE;

/** @param {number | null | undefined} value */
export const whole = (value) => decimal(value, 0);

/** @param {number | null | undefined} value */
export const tenths = (value) => decimal(value, 1);

/** @param {number | null | undefined} share */
export const percent = (share, places = 1) => (typeof share === "number" ? `${(share * 100).toFixed(places)}%` : NONE);

/** @param {number | null | undefined} amount */
export const dollars = (amount) =>
  typeof amount === "number" ? `$${amount.toFixed(amount > 0 && amount < 1 ? 4 : 2)}` : NONE;

/** @param {number | null | undefined} ms */
export function duration(ms) {
  if (typeof ms !== "number") return NONE;
  return ms < 1000 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

/** @param {number} number @param {string} noun */
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** `Type1_Direct` as "Type 1 Direct". @param {string} difficulty */
export const spaced = (difficulty) => difficulty.replace(/^Type(\d)_/, "Type $1 ").replaceAll("_", " ");

/** Evenly spaced round numbers from 0 to at least `highest`. @param {number} highest */
export function ticks(highest) {
  const rough = (highest || 0.1) / 4;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * ([1, 2, 5].find((factor) => factor * unit >= rough) ?? 10);
  const steps = Math.ceil((highest || 0.1) / step - 1e-9);
  return Array.from({ length: steps + 1 }, (_, place) => Number((place * step).toPrecision(6)));
}
