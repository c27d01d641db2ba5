// The page's state is its address's fragment. Entries and tasks go by name there, so a link outlasts the run's growth.

/** @typedef {Record<string, string | number | null | undefined>} Changes An empty value removes its parameter. */

/** @param {string} name */
export const asked = (name) => new URLSearchParams(location.hash.slice(1)).get(name) ?? "";

/** @param {Changes} changes */
export function link(changes, from = location.hash) {
  const changed = new URLSearchParams(from.slice(1));
  for (const [name, value] of Object.entries(changes)) {
    if (value) changed.set(name, String(value));
    else changed.delete(name);
  }
  return `#${changed}`;
}

/**
 * Notes a change that is already drawn, in the address and in every link.
 * @param {Changes} changes
 */
export function remember(changes) {
  history.replaceState(null, "", link(changes));
  for (const anchor of document.querySelectorAll('a[href^="#"]')) {
    anchor.setAttribute("href", link(changes, anchor.getAttribute("href") ?? "#"));
  }
}
