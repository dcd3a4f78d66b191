// A table of functions. It adds rows as they scroll into view, so its length costs nothing.
import { percent } from "../common/percent.js";
import { create, swatch } from "./dom.js";
import { fillOfChange, fillOfFrame } from "./fills.js";

/** @typedef {{ id: number, total: import("./functions.js").Amount }} Entry */

const ROWS_AT_A_TIME = 40;
const CHARACTER_WIDTH = 7.25; // pixels
const NAME_PADDING = 38;
const NO_CALLER = "[no known caller]";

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
    { className: `bar ${colour}`, title: `${figure} ${share}` },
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
  #current = 0; // the row that Tab leads to
  #columns = 0; // that the names were fitted to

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
    scroller.addEventListener("focusin", ({ target }) => {
      if (target instanceof HTMLTableRowElement) this.#makeCurrent(target.sectionRowIndex);
    });
    new ResizeObserver(() => this.#fillView()).observe(scroller);
  }

  /**
   * @param {Row[]} entries
   * @param {(entry: Row) => HTMLElement[]} cellsOf All but the name.
   */
  show(entries, cellsOf) {
    const hadFocus = this.body.contains(document.activeElement);
    this.#entries = entries;
    this.#cellsOf = cellsOf;
    this.body.replaceChildren();
    this.#addRows();
    this.scroller.classList.toggle("empty", entries.length === 0);
    this.scroller.scrollTop = 0;
    this.#fillView();
    this.#makeCurrent(0);
    // After Enter on a caller or a callee, the next Enter goes on from there.
    if (hadFocus) (this.body.rows[0] ?? this.scroller).focus();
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
    this.#fitNames();
  }

  #addRows() {
    const first = this.body.rows.length;
    const entries = this.#entries.slice(first, first + ROWS_AT_A_TIME);
    this.body.append(...entries.map((entry) => this.#createRow(entry)));
    this.#columns = 0;
  }

  #fitNames() {
    const width = this.body.rows[0]?.lastElementChild?.clientWidth;
    const columns = width ? Math.floor((width - NAME_PADDING) / CHARACTER_WIDTH) : 0;
    if (!columns || columns === this.#columns) return;
    this.#columns = columns;
    for (const label of this.body.querySelectorAll("bdi"))
      label.textContent = this.profile.shortNames.fit(label.title, columns);
  }

  /** @param {number} index */
  #makeCurrent(index) {
    const { rows } = this.body;
    if (rows[this.#current]) rows[this.#current].tabIndex = -1;
    if (rows[index]) rows[index].tabIndex = 0;
    this.#current = index;
  }

  /** @param {Row} entry */
  #createRow(entry) {
    const { profile } = this;
    const isFunction = profile.functionOf[entry.id] >= 0;
    const name = profile.names[entry.id] ?? NO_CALLER;
    const nameCell = create("td", { className: "name" }, create("bdi", { title: name }, name));
    if (isFunction) {
      const fill = profile.comparison
        ? fillOfChange(profile, entry.total, entry.id)
        : fillOfFrame(profile, entry.id);
      nameCell.prepend(swatch(fill));
    }
    const properties = {
      className: !isFunction ? "remark" : entry.id === this.#selected ? "selected" : "",
      tabIndex: -1,
      onclick: () => isFunction && this.onSelect(entry.id),
    };
    return create("tr", properties, ...this.#cellsOf(entry), nameCell);
  }

  /** @param {number} index */
  #moveTo(index) {
    const wanted = Math.min(Math.max(index, 0), this.#entries.length - 1);
    while (this.body.rows.length <= wanted) this.#addRows();
    this.body.rows[wanted].focus();
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const row = event.target;
    if (!(row instanceof HTMLTableRowElement)) return;
    const page = Math.max(Math.floor(this.scroller.clientHeight / row.offsetHeight) - 1, 1);
    const pages = { PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity };
    const step = { ArrowUp: -1, ArrowDown: 1, ...pages }[event.key];
    if (step) this.#moveTo(row.sectionRowIndex + step);
    else if (event.key === "Enter") row.click();
    else return;
    event.preventDefault();
  }
}
