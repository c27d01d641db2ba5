// Why a reply has no answer.

export const MISSING = "the reply has no JSON array of the form asked for";
export const CUT_OFF = "the reply was cut off before its end";
export const MALFORMED = "the reply's JSON is malformed";
export const SEVERAL = "the reply has more than one answer, where one list should hold everything";
export const UNCLEAR = "the reply says more than its list holds, so the list may not be the whole answer";

/** The reply can't be used. The message says why. */
export class ReplyError extends Error {
  name = "ReplyError";
}

/** The model or a content filter refused. To ask again is of no use. */
export class RefusedError extends ReplyError {
  name = "RefusedError";

  /** @param {string} reason */
  constructor(reason) {
    super(`the model refused: ${reason}`);
  }
}
