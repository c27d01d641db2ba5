// A judge's entry. The host asks issue by issue, and the plugin answers for the whole review.

import { judge as plugin } from "#plugin";
import { call, pullRequest } from "./call.js";

/** @type {Map<string | undefined, Wit.Verdict> | undefined} */
let verdicts;

export const judge = {
  /**
   * @param {Wit.Remark} issue
   * @param {Wit.GroundTruth} truth
   */
  async judge(issue, truth) {
    verdicts ??= await call(() => judgeReview(truth));
    return verdicts.get(issue.id);
  },
};

/** @param {Wit.GroundTruth} truth */
async function judgeReview(truth) {
  const shown = truth.review();
  const issues = shown.map(({ id: _, extra, ...issue }) => ({ ...issue, endLine: JSON.parse(extra).end_line }));
  const given = await plugin(issues, {
    comments: truth.comments().map(({ extra, ...comment }) => ({ ...comment, hunk: JSON.parse(extra).hunk })),
    pullRequest: pullRequest(truth.pullRequest()),
    context: truth.context(),
    sawOnlyContext: truth.sawOnlyContext(),
  });
  if (given?.length !== shown.length) throw new TypeError("`judge` must return one verdict per issue");
  return new Map(given.map((verdict, index) => [shown[index]?.id, lower(verdict)]));
}

/**
 * @param {import("../types.js").Verdict} verdict
 * @returns {Wit.Verdict}
 */
function lower({ label, actionability, comment, reasoning, extra }) {
  if (label === "confirmed" ? typeof comment !== "string" : !["plausible", "fabricated"].includes(label)) {
    throw new TypeError("a verdict must be plausible, fabricated, or confirmed with a comment's id");
  }
  if (![1, 2, 3, 4, 5].includes(actionability)) {
    throw new TypeError(`an actionability must be 1 to 5, not ${actionability}`);
  }
  const details = { reasoning: String(reasoning ?? ""), extra: JSON.stringify(extra ?? {}) };
  return { label: { tag: label, val: comment }, actionability, ...details };
}
