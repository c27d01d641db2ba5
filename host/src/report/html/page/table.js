// A table that sorts by any column.

import { asked, remember } from "./address.js";
import { el } from "./dom.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} head
 * @property {(row: Row) => import("./dom.js").Child | import("./dom.js").Child[]} cell
 * @property {(row: Row) => string | number | null | undefined} [key] What it sorts by.
 * @property {boolean} [ascending] Whether the first click puts the lowest first.
 * @property {string} [kind] Its cells' class. Without one it holds numbers.
 * @property {string} [help]
 * @property {string} [name] What the address calls it, if not by its head.
 * @property {import("./address.js").Changes} [chooses] What else sorting by it puts in the address.
 * @property {Node} [picture] Drawn in place of the head.
 */

/**
 * The column that the address sorts a table by. A `-` before its name puts the highest first.
 * @template Row
 * @param {string} id
 * @param {Column<Row>[]} columns
 */
function orderOf(id, columns) {
  const [, minus, wanted] = asked(`sort-${id}`).match(/^(-?)(.*)$/s) ?? [];
  return { column: columns.find(({ head, name = head }) => name === wanted), ascending: !minus };
}

/**
 * @template Row
 * @param {string} id
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 */
export function sorted(id, columns, rows) {
  const { column, ascending } = orderOf(id, columns);
  const key = column?.key;
  return key ? rows.toSorted((a, b) => compareKeys(key(a), key(b), ascending)) : rows;
}

/**
 * `show` sorts the rows and draws the first `limit` of them.
 * @template Row
 * @param {string} id
 * @param {Column<Row>[]} columns
 */
export function sortableTable(id, columns) {
  /** @type {{ rows: Row[], limit: number }} */
  let shown = { rows: [], limit: 0 };
  const body = el("tbody");
  const heads = columns.map((column) => {
    const { head, name = head, key, kind = "number", help, picture } = column;
    const cell = el("th", { scope: "col", class: kind, title: help, "aria-label": picture && head });
    if (!key) {
      cell.append(picture ?? head);
      return cell;
    }
    cell.appendChild(el("button", { type: "button" }, head)).addEventListener("click", () => {
      const order = orderOf(id, columns);
      const ascending = order.column === column ? !order.ascending : column.ascending;
      remember({ [`sort-${id}`]: ascending ? name : `-${name}`, ...column.chooses });
      show(shown.rows, shown.limit);
    });
    return cell;
  });

  /** @param {Row} row */
  const draw = (row) =>
    el(
      "tr",
      {},
      columns.map(({ cell, kind = "number" }) =>
        kind === "name" ? el("th", { scope: "row", class: kind }, cell(row)) : el("td", { class: kind }, cell(row)),
      ),
    );

  /** @param {Row[]} rows */
  function show(rows, limit = rows.length) {
    shown = { rows, limit };
    const order = orderOf(id, columns);
    heads.forEach((head, at) => {
      head.ariaSort = order.column === columns[at] ? (order.ascending ? "ascending" : "descending") : null;
    });
    body.replaceChildren(...sorted(id, columns, rows).slice(0, limit).map(draw));
  }

  return { table: el("table", { id }, el("thead", {}, el("tr", {}, heads)), body), show };
}

const collator = new Intl.Collator("en", { numeric: true });

/**
 * Missing values come last in either direction.
 * @param {string | number | null | undefined} a
 * @param {string | number | null | undefined} b
 * @param {boolean} ascending
 */
function compareKeys(a, b, ascending) {
  if (a === null || a === undefined) return b === null || b === undefined ? 0 : 1;
  if (b === null || b === undefined) return -1;
  const order = typeof a === "number" && typeof b === "number" ? a - b : collator.compare(String(a), String(b));
  return ascending ? order : -order;
}
