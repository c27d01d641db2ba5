// Undoes what terminals and old editors do to a diff.

const HEADER = /^(diff -|\+\+\+ |@@ -)/;
const ESCAPE = "\x1b";
const COLOUR = new RegExp(`${ESCAPE}\\[[0-9;]*[mK]`, "g");

/**
 * Colours and carriage returns that are only inside hunks stay, since there they are the files' own.
 * @param {string} text
 */
export function plain(text) {
  const isColoured = text.includes(ESCAPE) && text.split(/[\r\n]/).some(isColouredHeader);
  const bare = isColoured ? text.replace(COLOUR, "") : text;
  return bare.includes("\r") && bare.split("\n").some(joinsHeaders) ? bare.replace(/\r\n?/g, "\n") : bare;
}

/** @param {string} row */
function isColouredHeader(row) {
  return row.startsWith(ESCAPE) && HEADER.test(row.replace(COLOUR, ""));
}

/** @param {string} row */
function joinsHeaders(row) {
  const header = /^(?!--- )[-+ ]/.test(row) ? /^diff --git / : HEADER;
  return row.split("\r").some((part, index) => index > 0 && header.test(part));
}
