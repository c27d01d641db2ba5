// Holds the host of the call that is under way.

/** @type {import("./types.js").Host | undefined} */
let current;

/** @param {import("./types.js").Host} host */
export function setHost(host) {
  current = host;
}

export function host() {
  if (!current)
    throw new Error("there is no host while the plugin is being imported, or in a test before `fakeHost()`");
  return current;
}

/** A call that the host refused or could not answer. */
export class HostError extends Error {
  /**
   * @param {string} kind
   * @param {string} detail
   */
  constructor(kind, detail) {
    super(`${kind}: ${detail}`);
    this.name = "HostError";
    this.kind = kind;
  }
}
