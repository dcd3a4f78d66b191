// A table of functions. It adds rows as they scroll into view, so its length costs nothing.
import { percent } from "../common/percent.js";
import { create, swatch } from "./dom.js";
import { fillOfChange, fillOfFrame } from "./fills.js";

/** @typedef {{ id: number, total: import("./functions.js").Amount }} Entry */

const ROWS_AT_A_TIME = 40;

/**
 * A cell with a bar before its figures.
 * @param {string} figure
 * @param {string} share
 * @param {number} fraction From -1 to 1.
 * @param {string} [colour] A class, for other than the usual colour.
 */
export function barCell(figure, share, fraction, colour = "") {
  const cell = create(
    "td",
    { className: `bar ${colour}` },
    create("span", { className: "figure" }, figure),
    " ",
    create("span", { className: "share" }, share),
  );
  cell.style.setProperty("--length", `${100 * Math.min(Math.abs(fraction) || 0, 1)}%`);
  return cell;
}

/**
 * @param {string} figure
 * @param {number} part
 * @param {number} whole
 */
export function shareCell(figure, part, whole) {
  return barCell(figure, percent(part, whole), part / whole);
}

/** @template {Entry} Row */
export class FunctionTable {
  /** @type {Row[]} */
  #entries = [];
  /** @type {(entry: Row) => HTMLElement[]} */
  #cellsOf = () => [];
  #selected = -1;

  /**
   * @param {import("./profile.js").Profile} profile
   * @param {HTMLElement} scroller Holds a table.
   * @param {(id: number) => void} onSelect
   */
  constructor(profile, scroller, onSelect) {
    this.profile = profile;
    this.scroller = scroller;
    this.onSelect = onSelect;
    this.body = /** @type {HTMLTableSectionElement} */ (scroller.querySelector("tbody"));
    scroller.addEventListener("scroll", () => this.#fillView());
    scroller.addEventListener("keydown", (event) => this.#onKey(event));
    new ResizeObserver(() => this.#fillView()).observe(scroller);
  }

  /**
   * @param {Row[]} entries
   * @param {(entry: Row) => HTMLElement[]} cellsOf All but the name.
   */
  show(entries, cellsOf) {
    this.#entries = entries;
    this.#cellsOf = cellsOf;
    this.body.replaceChildren();
    this.#addRows();
    this.scroller.classList.toggle("empty", entries.length === 0);
    this.scroller.scrollTop = 0;
    this.#fillView();
  }

  /** @param {number} id */
  select(id) {
    this.#selected = id;
    [...this.body.rows].forEach((row, index) => {
      row.classList.toggle("selected", this.#entries[index].id === id);
    });
  }

  #fillView() {
    const { scroller } = this;
    const lacksRows = () =>
      this.body.rows.length < this.#entries.length &&
      scroller.scrollHeight < scroller.scrollTop + 2 * scroller.clientHeight;
    while (lacksRows()) this.#addRows();
  }

  #addRows() {
    const first = this.body.rows.length;
    const entries = this.#entries.slice(first, first + ROWS_AT_A_TIME);
    this.body.append(...entries.map((entry, i) => this.#createRow(entry, first + i === 0)));
  }

  /**
   * @param {Row} entry
   * @param {boolean} isTabStop
   */
  #createRow(entry, isTabStop) {
    const { profile } = this;
    const name = profile.names[entry.id];
    const fill = profile.comparison
      ? fillOfChange(profile, entry.total, entry.id)
      : fillOfFrame(profile, entry.id);
    const properties = {
      className: entry.id === this.#selected ? "selected" : "",
      tabIndex: isTabStop ? 0 : -1,
      onclick: () => this.onSelect(entry.id),
    };
    const nameCell = create("td", { className: "name", title: name }, swatch(fill), name);
    return create("tr", properties, ...this.#cellsOf(entry), nameCell);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const row = event.target;
    if (!(row instanceof HTMLTableRowElement)) return;
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (step) this.body.rows[row.sectionRowIndex + step]?.focus();
    else if (event.key === "Enter") row.click();
    else return;
    event.preventDefault();
  }
}
