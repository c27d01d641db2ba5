// A reviewer's entry.

import { review as plugin } from "#plugin";
import { call, pullRequest } from "./call.js";

export const review = {
  /** @param {Wit.Context} context */
  review: (context) =>
    call(async () => {
      const handle = context.pullRequest();
      const issues = await plugin({ text: context.text(), pullRequest: handle && pullRequest(handle) });
      if (!Array.isArray(issues)) throw new TypeError("`review` must return an array of issues");
      return JSON.stringify(issues.map(({ endLine, ...issue }) => ({ end_line: endLine, ...issue })));
    }),
};
