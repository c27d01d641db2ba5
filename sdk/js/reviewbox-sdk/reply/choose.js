// Tells a reply's answer from the rest of it.
//
// The rule is that the answer must account for the whole reply. If an element stands anywhere else, or an empty answer
// stands beside words that may be a finding, to choose would be to guess.

/** @import { Piece } from "./scan.js" */

import { isQuiet } from "./clean.js";
import { BODY_KEYS, isFull, WRAPPERS } from "./element.js";
import { MALFORMED, MISSING, ReplyError, SEVERAL, UNCLEAR } from "./error.js";
import { children, fields, identity, isBlank, isObject, plainKey } from "./json.js";
import { scan } from "./scan.js";

// How surely a list is the answer. A likely one has only some other key than `body`, and loose elements have no list.
const [EXAMPLE, EMPTY, LIKELY, LOOSE, SURE] = [0, 1, 2, 3, 4];
const NAMES_ANSWER = new RegExp(`"(body|${WRAPPERS.join("|")})"`, "i");
// An element in some other notation, as in `'body': 'x'`.
const QUOTED_ELEMENT = /(?:^|[{,\n])[ \t-]*["'“”\\]*body["'“”\\]*:\s*["'“”\\]/i;
const KEYED = /^(\[\s*)?\{/;

/** @param {string} text */
export function issueList(text) {
  const { pieces, broken, prose } = scan(text);
  const breaksAnswer = broken.some((part) => part.place === "apart" && NAMES_ANSWER.test(part.text));
  if (breaksAnswer || QUOTED_ELEMENT.test(prose.join("\n"))) throw new ReplyError(MALFORMED);
  const found = likeliest(pieces);
  if (!found || (found.certainty === LOOSE && broken.length)) throw new ReplyError(broken.length ? MALFORMED : MISSING);
  const known = new Set(found.items.map(identity));
  for (const piece of pieces) {
    const isExample = piece.place === "code-span" && found.certainty > EXAMPLE;
    check(piece, known, isExample);
    // With nothing surer to go by, one such list is as good as another.
    const rival = found.certainty <= LIKELY && !isExample ? listIn(piece.value) : [];
    if (rival?.some((item) => !known.has(identity(item)))) throw new ReplyError(SEVERAL);
  }
  if (!found.items.length && !isQuiet([prose, pieces.map(({ value }) => value)])) throw new ReplyError(UNCLEAR);
  return found.items;
}

/**
 * The one array or object in a reply, of any form. One that stands apart beats one inside a sentence.
 * @param {string} text
 */
export function answer(text) {
  const { pieces, broken, prose } = scan(text);
  const keyed = pieces.filter(({ value }) => isObject(value) || children(value).some(isObject));
  const [apart = [], inline = []] = ["apart", "inline"].map((place) => keyed.filter((it) => it.place === place));
  if (broken.some((part) => KEYED.test(part.text) && (part.place === "apart" || !apart.length))) {
    throw new ReplyError(MALFORMED);
  }
  const found = [apart, inline, keyed].find((some) => some.length) ?? pieces;
  const last = found.at(-1);
  if (!last) throw new ReplyError("the reply has no JSON");
  const findings = keyed.filter(({ value }) => isFull(value) || listIn(value)?.some(isFull));
  if (new Set([...found, ...findings].map(({ value }) => identity(value))).size > 1) throw new ReplyError(SEVERAL);
  checkKeys(last);
  if (identity(last.value) === "[]" && !isQuiet(prose)) throw new ReplyError(UNCLEAR);
  return last.value;
}

/**
 * The last of the surest lists, or else the elements that stand alone.
 * @param {Piece[]} pieces
 */
function likeliest(pieces) {
  const [lists, loose] = [/** @type {{ certainty: number, items: unknown[] }[]} */ ([]), /** @type {unknown[]} */ ([])];
  for (const { value, place } of pieces) {
    const items = listIn(value);
    if (!items) {
      if (place !== "code-span" && isElement(value)) loose.push(value);
    } else if (place === "code-span" && !items.some(isFull)) lists.push({ certainty: EXAMPLE, items });
    else if (!items.length || items.some(isElement)) lists.push({ certainty: items.length ? SURE : EMPTY, items });
    else if (place === "apart") lists.push({ certainty: LIKELY, items });
  }
  if (loose.length) lists.push({ certainty: LOOSE, items: loose });
  return lists.sort((one, other) => one.certainty - other.certainty).pop();
}

/**
 * @param {unknown} value
 * @returns {unknown[] | undefined}
 */
function listIn(value) {
  if (Array.isArray(value)) {
    return !value.length || value.some((item) => hasKey(item, BODY_KEYS) || isFull(item)) ? value : undefined;
  }
  if (isElement(value)) return undefined;
  const wrapped = fields(value, WRAPPERS).map(listIn);
  if (wrapped.some(Boolean)) return wrapped.flatMap((items) => items ?? []);
  // Failing that, elements under a key of the model's own.
  const lists = children(value).filter(Array.isArray);
  return lists.find((items) => items.some(isElement));
}

/**
 * Fails if a piece holds what the answer lacks.
 * @param {Piece} piece
 * @param {Set<string>} known
 * @param {boolean} isExample
 */
function check(piece, known, isExample) {
  let isInvolved = Boolean(listIn(piece.value));
  /** @type {(value: unknown, inAnswer: boolean) => void} */
  const visit = (value, inAnswer) => {
    const isKnown = isObject(value) && known.has(identity(value));
    if (!isKnown && (isExample ? isFull(value) : isElement(value))) throw new ReplyError(SEVERAL);
    if (typeof value === "string" && !inAnswer && !isExample && QUOTED_ELEMENT.test(value)) {
      throw new ReplyError(MALFORMED);
    }
    isInvolved ||= isKnown;
    for (const child of children(value)) visit(child, inAnswer || isKnown);
  };
  visit(piece.value, false);
  if (!isInvolved || isExample) return;
  checkKeys(piece);
  const hasError = fields(piece.value, ["error", "errors", "refusal"]).some((it) => it !== false && !isBlank(it));
  const hasUnread = fields(piece.value, WRAPPERS).some((inner) => Array.isArray(inner) && !listIn(inner));
  if ((hasError || hasUnread) && !known.has(identity(piece.value))) throw new ReplyError(UNCLEAR);
}

/** @param {Piece} piece */
function checkKeys({ repeatedKey }) {
  if (repeatedKey !== undefined) throw new ReplyError(`an object in the reply has the key \`${repeatedKey}\` twice`);
}

/** @param {unknown} value */
function isElement(value) {
  return hasKey(value, ["body"]) || isFull(value);
}

/**
 * @param {unknown} item
 * @param {string[]} keys
 */
function hasKey(item, keys) {
  return isObject(item) && Object.keys(item).some((key) => keys.includes(plainKey(key)));
}
