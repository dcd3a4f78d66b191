// The card that describes one frame.
import { percent } from "../common/percent.js";
import { byId, create } from "./dom.js";
import { costOfPath } from "./functions.js";
import { describePlaces } from "./profile.js";
import { change, counted, moment, quantity, quantityWithUnit, relativeChange } from "./quantity.js";
import { pathTo } from "./tree.js";

/** @typedef {import("./tree.js").Node} Node */
/** @typedef {import("./tree.js").Tree} Tree */
/** @typedef {import("./model.js").Shown} Shown */

const MOST_PLACES = 3;
const MARGIN = 14;
const NAME_COLUMNS = 280;
const HEAD_COLUMNS = 40;

/**
 * @param {Tree} tree
 * @param {Node} node
 */
function measure(tree, node) {
  const { profile } = tree;
  const self = { value: 0, before: 0 };
  /** @type {Set<number>} */
  const places = new Set();
  let count = 0;
  for (const row of tree.rows.subarray(node.from, node.to)) {
    count += profile.rows.count[row];
    if (!node.parent) continue;
    places.add(profile.placeItems[tree.itemOf(row, node.depth)]);
    if (tree.itemOf(row, node.depth + 1) < 0) {
      self.value += profile.value[row];
      self.before += profile.before[row];
    }
  }
  self.before *= profile.scale;
  return { total: node, self, count, places: describePlaces(profile, places) };
}

/**
 * @param {Shown} shown
 * @param {Node} node
 * @param {Record<"self" | "total", import("./functions.js").Amount> & { count: number }} measured
 * @returns {string[][]}
 */
function figures({ tree, choice, event }, node, { total, self, count }) {
  const { profile } = tree;
  const frame = profile.frames[node.frame];
  const amounts = Object.entries({ Total: total, Self: self });
  if (profile.comparison) {
    return [["", "Before", "After", "Change", frame?.noise ? "within noise" : ""]].concat(
      amounts.map(([label, amount]) => [
        label,
        quantity(amount.before, event),
        quantity(amount.value, event),
        change(amount, event),
        relativeChange(amount, frame),
      ]),
    );
  }

  const lines = amounts.map(([label, { value }]) => [
    label,
    quantityWithUnit(value, event),
    percent(value, choice.value),
  ]);
  if (event.unit !== "samples" && !tree.shape.inverted)
    lines.push(["From", counted(count, "samples")]);
  if (profile.rows.time && node.parent) {
    const row = tree.rows[node.from];
    const { tid } = profile.threads[profile.rows.thread[row]];
    lines.push(["Starts at", moment(profile.rows.time[row])]);
    if (tid >= 0) lines.push(["Thread", String(tid)]);
  }
  return lines;
}

/**
 * @param {import("./profile.js").Profile} profile
 * @param {string} name
 * @param {HTMLElement[]} remarks
 * @param {string[][]} lines
 */
export function fillCard({ shortNames }, name, remarks, lines) {
  const rows = lines.map((cells) =>
    create("tr", {}, ...cells.map((cell) => create("td", {}, cell))),
  );
  byId("tooltip").replaceChildren(
    create("div", { className: "name" }, shortNames.fit(name, NAME_COLUMNS)),
    ...remarks,
    create("table", {}, ...rows),
  );
}

/**
 * @param {Shown} shown
 * @param {Node} node
 */
export function fillTooltip(shown, node) {
  const { profile, shape } = shown.tree;
  const { name, kind } = profile.frames[node.frame] ?? { name: "all", kind: "user" };
  const measured = measure(shown.tree, node);
  const places = measured.places.slice(0, MOST_PLACES);
  if (measured.places.length > MOST_PLACES)
    places.push(`and ${measured.places.length - MOST_PLACES} more`);
  /** @type {HTMLElement[]} */
  const remarks = places.map((place) => create("div", { className: "place" }, place));
  if (kind !== "user") remarks.unshift(create("span", { className: "tag" }, kind));

  // An inverted box stands for a part of the cost of the function at the top, not of its own.
  const path = shape.inverted ? pathTo(node).slice(1).map(({ frame }) => frame) : [];
  if (path.length > 1) {
    const head = profile.shortNames.fit(profile.names[path[0]], HEAD_COLUMNS);
    remarks.push(create("div", { className: "subject" }, `Cost of ${head}, called this way:`));
  }
  const costs = path.length ? costOfPath(shown.choice, path) : {};
  fillCard(profile, name, remarks, figures(shown, node, { ...measured, ...costs }));
}

/**
 * Shows the tooltip beside a point of the window, on the side that has room.
 * @param {number} x
 * @param {number} y
 */
export function placeTooltip(x, y) {
  const tooltip = byId("tooltip");
  tooltip.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const left = Math.min(x + MARGIN, innerWidth - width - MARGIN);
  const top = y + height + 2 * MARGIN < innerHeight ? y + MARGIN : y - height - MARGIN;
  tooltip.style.translate = `${Math.round(Math.max(left, 0))}px ${Math.round(Math.max(top, 0))}px`;
}

export function hideTooltip() {
  byId("tooltip").hidden = true;
}
