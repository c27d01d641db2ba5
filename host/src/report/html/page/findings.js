// A record's comments and issues, as cards that point at their pairs.

import { badge, decimal, el, prose } from "./dom.js";

/** @import { Comment, Issue, Pair, Remark, Review, Score } from "./types.js" */

/**
 * @typedef {object} Finding
 * @property {string} id Its card's id.
 * @property {"comment" | "issue"} kind
 * @property {string} name
 * @property {Remark} remark
 * @property {string} outcome
 * @property {string} tone
 * @property {{ id: string, name: string, pair: Pair } | undefined} partner
 * @property {string[]} judged What the judge said.
 * @property {string | null} hunk
 */

const STANDINGS = { optional: "optional", wrong: "known to be wrong" };
const TONES = { CONFIRMED: "good", PLAUSIBLE: "", FABRICATED: "bad" };

/**
 * Each comment followed by its issue, and then the unpaired issues.
 * @param {Comment[]} comments
 * @param {Review} record
 * @param {Score | null} score
 * @returns {Finding[]}
 */
export function findings(comments, record, score) {
  const pairs = [score?.pairs, score?.optional, score?.wrong].flatMap((some) => some ?? []);
  const commentCard = (/** @type {string} */ id) => {
    const place = comments.findIndex((comment) => comment.id === id);
    return { id: `comment-${place}`, name: place < 0 ? `Comment ${id}` : `Comment ${place + 1}` };
  };
  const issueCard = (/** @type {number} */ index) => ({ id: `issue-${index}`, name: `Issue ${index + 1}` });

  /** @param {Issue} issue @param {number} place @returns {Finding} */
  function ofIssue(issue, place) {
    const pair = pairs.find((it) => it.issue === issue.index);
    const standing = comments.find((it) => it.id === pair?.comment)?.standing;
    const verdict = record.verdicts.findLast((it) => it.issue === issue.index);
    const label = score?.labels[place];
    const judged = [];
    if (verdict) {
      const target = verdict.comment === null ? "" : ` as ${commentCard(verdict.comment).name}`;
      judged.push(`Judge: ${verdict.label.toLowerCase()}${target}, actionability ${verdict.actionability} of 5.`);
      if (verdict.reasoning) judged.push(verdict.reasoning);
      if (verdict.label === "CONFIRMED" && !pair) judged.push("It earns no pair: a comment pairs only once.");
      if (pair && (verdict.label !== "CONFIRMED" || verdict.comment !== pair.comment)) {
        judged.push("The paper protocol made this pair, by place and wording.");
      }
    }
    return {
      ...issueCard(issue.index),
      kind: "issue",
      remark: issue,
      outcome: (standing && STANDINGS[standing]) ?? label?.toLowerCase() ?? "not scored",
      tone: label ? TONES[label] : "",
      partner: pair && { ...commentCard(pair.comment), pair },
      judged,
      hunk: null,
    };
  }

  /** @param {Comment} comment @returns {Finding} */
  function ofComment(comment) {
    const pair = pairs.find((it) => it.comment === comment.id);
    return {
      ...commentCard(comment.id),
      kind: "comment",
      remark: comment,
      outcome: comment.standing ? STANDINGS[comment.standing] : pair ? "caught" : score ? "missed" : "not scored",
      tone: comment.standing || !score ? "" : pair ? "good" : "warn",
      partner: pair && { ...issueCard(pair.issue), pair },
      judged: [],
      hunk: comment.hunk,
    };
  }

  const issues = record.issues.map(ofIssue);
  const paired = comments.map(ofComment).flatMap((it) => [it, ...issues.filter(({ id }) => id === it.partner?.id)]);
  return [...new Set([...paired, ...issues])];
}

/**
 * @param {Finding} finding
 * @param {boolean} inDiff Whether it stands at its line, which then needs no telling.
 */
export function card({ id, kind, name, remark, outcome, tone, partner, judged, hunk }, inDiff) {
  const place = [remark.file, remark.line].filter((part) => part !== null).join(":");
  return el(
    "article",
    { id, class: `finding ${kind}`, tabindex: -1, "aria-label": name },
    el(
      "header",
      {},
      el("b", {}, name),
      el("span", { class: "quiet" }, kind === "comment" ? "ground truth" : "reviewer"),
      badge(outcome, tone),
      remark.severity && badge(remark.severity),
      remark.category && badge(remark.category),
      !inDiff && place && el("code", {}, place),
      partner &&
        jumpTo(
          partner.id,
          `Paired with ${partner.name}, similarity ${decimal(Math.floor(partner.pair.similarity * 100 + 1e-6) / 100, 2)}`,
        ),
    ),
    !inDiff && hunk && el("pre", {}, hunk),
    el("p", {}, prose(remark.body)),
    judged.length > 0 && el("p", { class: "judged" }, prose(judged.join(" "))),
  );
}

/**
 * A button that brings a card into view.
 * @param {string} id
 * @param {...import("./dom.js").Child} children
 */
export function jumpTo(id, ...children) {
  const button = el("button", { type: "button", class: "jump" }, children);
  button.addEventListener("click", () => {
    const target = document.getElementById(id);
    target?.closest("details")?.setAttribute("open", "");
    target?.focus({ preventScroll: true });
    target?.scrollIntoView({ block: "center" });
  });
  return button;
}
