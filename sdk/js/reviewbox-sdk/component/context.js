// A context strategy's entry.

import { build } from "#plugin";
import { call, pullRequest } from "./call.js";

export const strategy = {
  /**
   * @param {Wit.PullRequest} handle
   * @param {number} [budget]
   */
  build: (handle, budget) =>
    call(async () => {
      const text = await build(pullRequest(handle), budget);
      if (typeof text !== "string") throw new TypeError("`build` must return a string");
      return text;
    }),
};
