// The panel under the graph: all functions, and the callers, callees and lines of the selected one.
import { percent } from "../common/percent.js";
import { byId, create } from "./dom.js";
import { costsOf, neighboursOf } from "./functions.js";
import { showLines } from "./lines.js";
import { describePlaces, NO_FUNCTION } from "./profile.js";
import { change, quantity, relativeChange } from "./quantity.js";
import { barCell, FunctionTable, shareCell } from "./table.js";

/** @typedef {import("./functions.js").Amount} Amount */
/** @typedef {import("./functions.js").Cost} Cost */
/** @typedef {import("./profile.js").Choice} Choice */

/**
 * @typedef {object} Column
 * @property {string} key For the URL.
 * @property {string} title
 * @property {(cost: Cost) => number} rank The highest comes first.
 * @property {(cost: Cost, choice: Choice) => HTMLElement} [cell]
 */

const CHARACTER_WIDTH = 7.3; // pixels

/** @param {Amount} amount */
const sizeOfChange = ({ value, before }) => Math.abs(value - before);

/**
 * @param {Amount} amount
 * @param {Choice} choice
 * @param {number} id
 */
function changeCell(amount, { profile, event, value, before }, id) {
  const fraction = sizeOfChange(amount) / Math.max(value, before);
  const colour = amount.value > amount.before ? "more" : "less";
  const share = relativeChange(amount, profile.frames[id]);
  return barCell(change(amount, event), share, fraction, colour);
}

/**
 * @param {"self" | "total"} key
 * @param {string} title
 * @returns {Column}
 */
const costColumn = (key, title) => ({
  key,
  title,
  rank: (cost) => cost[key].value,
  cell: ({ [key]: { value } }, choice) =>
    shareCell(quantity(value, choice.event), value, choice.value),
});

/**
 * @param {"self" | "total"} key
 * @param {string} title
 * @returns {Column}
 */
const changeColumn = (key, title) => ({
  key,
  title,
  rank: (cost) => sizeOfChange(cost[key]),
  cell: (cost, choice) => changeCell(cost[key], choice, cost.id),
});

/**
 * @param {"before" | "after"} key
 * @param {string} title
 * @returns {Column}
 */
function sideColumn(key, title) {
  const rank = (/** @type {Cost} */ { total }) => (key === "before" ? total.before : total.value);
  /** @type {Column["cell"]} */
  const cell = (cost, { event }) => create("td", { className: key }, quantity(rank(cost), event));
  return { key, title, rank, cell };
}

/** @type {Column} */
const NAME_COLUMN = { key: "name", title: "Function", rank: (cost) => -cost.id };
const PROFILE_COLUMNS = [costColumn("self", "Self"), costColumn("total", "Total"), NAME_COLUMN];
const COMPARISON_COLUMNS = [
  changeColumn("self", "Self change"),
  changeColumn("total", "Total change"),
  sideColumn("before", "Before"),
  sideColumn("after", "After"),
  NAME_COLUMN,
];

export class Panel {
  /** @type {Cost[]} */
  #costs = [];

  /**
   * @param {import("./profile.js").Profile} profile
   * @param {import("./state.js").Update} update
   */
  constructor(profile, update) {
    this.profile = profile;
    this.update = update;
    this.columns = profile.comparison ? COMPARISON_COLUMNS : PROFILE_COLUMNS;
    const select = (/** @type {number} */ id) => update({ function: profile.names[id] });
    /** @type {FunctionTable<Cost>} */
    this.functions = new FunctionTable(profile, byId("functions"), select);
    /** @type {FunctionTable<Cost>} */
    this.callers = new FunctionTable(profile, byId("callers"), select);
    /** @type {FunctionTable<Cost>} */
    this.callees = new FunctionTable(profile, byId("callees"), select);
    this.select = select;
    byId("deselect").onclick = () => update({ function: "" });
    byId("invert").hidden = profile.chart;
    byId("panel").classList.toggle("has-lines", profile.places.some((place) => place[3] > 0));
    byId("panel").classList.toggle("has-source", profile.sources !== undefined);
    byId("columns").append(...this.columns.map((column) => this.#createHeading(column)));
  }

  /** @param {Choice} choice */
  measure(choice) {
    this.#costs = costsOf(choice);
  }

  /**
   * @param {Choice} choice
   * @param {string} sort A column's key, after "-" for the reverse order.
   * @param {Uint8Array | undefined} matches Leaves out the other frames.
   */
  showFunctions(choice, sort, matches) {
    const isReversed = sort.startsWith("-");
    const sorted = this.columns.find(({ key }) => sort.endsWith(key)) ?? this.columns[0];
    for (const column of this.columns) {
      const direction = isReversed === (column === NAME_COLUMN) ? "descending" : "ascending";
      byId(`sort-${column.key}`).ariaSort = column === sorted ? direction : null;
    }
    const costs = this.#costs.filter((cost) => !matches || matches[cost.id]);
    const sign = isReversed ? -1 : 1;
    costs.sort((a, b) => sign * (sorted.rank(b) - sorted.rank(a)));
    this.functions.show(costs, (cost) =>
      this.columns.flatMap((column) => column.cell?.(cost, choice) ?? []),
    );
  }

  /**
   * @param {Choice} choice
   * @param {number} id
   */
  showSelected(choice, id) {
    const cost = this.#costs.find((candidate) => candidate.id === id);
    this.functions.select(cost ? id : NO_FUNCTION);
    byId("panel").classList.toggle("has-selection", cost !== undefined);
    if (!cost) return;

    const { profile } = this;
    const places = profile.places.flatMap(([frame], place) =>
      profile.functionOf[frame] === id ? place : [],
    );
    const name = profile.names[id];
    const where = describePlaces(profile, places).join(", ");
    const columns = byId("selected-name").clientWidth / CHARACTER_WIDTH;
    const textContent = profile.shortNames.fit(name, columns);
    Object.assign(byId("selected-name"), { textContent, title: name });
    byId("invert").onclick = () => this.update({ view: "inverted", from: name, zoom: "" });
    Object.assign(byId("selected-place"), { textContent: where, title: where });
    const describe = (/** @type {Amount} */ amount) =>
      profile.comparison ? change(amount, choice.event) : percent(amount.value, choice.value);
    byId("selected-cost").textContent =
      `self ${describe(cost.self)}, total ${describe(cost.total)}`;

    const { callers, callees } = neighboursOf(choice, id);
    this.#showNeighbours(this.callers, callers, choice);
    this.#showNeighbours(this.callees, callees, choice);
    showLines(choice, id, this.select);
  }

  /**
   * @param {Panel["callers"]} table
   * @param {Cost[]} entries
   * @param {Choice} choice
   */
  #showNeighbours(table, entries, choice) {
    entries.sort((a, b) => sizeOfChange(b.total) - sizeOfChange(a.total));
    const columns = this.columns.slice(0, 2);
    table.show(entries, (cost) => columns.flatMap((column) => column.cell?.(cost, choice) ?? []));
  }

  /** @param {Column} column */
  #createHeading({ key, title }) {
    const heading = create("th", { id: `sort-${key}`, className: key });
    const firstDirection = key === NAME_COLUMN.key ? "ascending" : "descending";
    const onclick = () =>
      this.update({ sort: heading.ariaSort === firstDirection ? `-${key}` : key });
    heading.append(create("button", { onclick }, title));
    return heading;
  }
}
