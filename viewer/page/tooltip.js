// The card that describes one frame.
import { percent } from "../common/percent.js";
import { byId, create } from "./dom.js";
import { describePlace } from "./profile.js";
import { change, counted, quantity, quantityWithUnit, relativeChange } from "./quantity.js";

/** @typedef {import("./tree.js").Node} Node */
/** @typedef {import("./tree.js").Tree} Tree */
/** @typedef {import("./profile.js").EventType} EventType */

const MOST_PLACES = 3;
const MARGIN = 14;
const NANOSECONDS = { name: "", unit: "nanoseconds", decimals: 0 };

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
    if (tree.shape.inverted ? node.depth === 1 : tree.itemOf(row, node.depth + 1) < 0) {
      self.value += profile.value[row];
      self.before += profile.before[row];
    }
  }
  self.before *= profile.scale;
  const placeTexts = new Set([...places].map((place) => describePlace(profile, place)));
  return { self, count, places: [...placeTexts].filter(Boolean) };
}

/**
 * @param {Tree} tree
 * @param {Node} node
 * @param {ReturnType<typeof measure>} measured
 * @param {EventType} event
 * @returns {string[][]}
 */
function figures(tree, node, { self, count }, event) {
  const { profile, root } = tree;
  const amounts = Object.entries({ Total: node, Self: self });
  if (profile.comparison) {
    const mark = node.parent && profile.frames[node.frame].noise ? "within noise" : "";
    return [["", "Before", "After", "Change", mark]].concat(
      amounts.map(([label, amount]) => [
        label,
        quantity(amount.before, event),
        quantity(amount.value, event),
        change(amount, event),
        relativeChange(amount),
      ]),
    );
  }

  const lines = amounts.map(([label, { value }]) => [
    label,
    quantityWithUnit(value, event),
    percent(value, root.value),
  ]);
  if (event.unit !== "samples") lines.push(["From", counted(count, "samples")]);
  if (profile.rows.time && node.parent) {
    const row = tree.rows[node.from];
    const { tid } = profile.threads[profile.rows.thread[row]];
    lines.push(["Starts at", quantity(profile.rows.time[row], NANOSECONDS)]);
    if (tid >= 0) lines.push(["Thread", String(tid)]);
  }
  return lines;
}

/**
 * @param {Tree} tree
 * @param {Node} node
 * @param {EventType} event
 */
export function fillTooltip(tree, node, event) {
  const { name, kind } = tree.profile.frames[node.frame] ?? { name: "all", kind: "user" };
  const measured = measure(tree, node);
  const places = measured.places.slice(0, MOST_PLACES);
  if (measured.places.length > MOST_PLACES)
    places.push(`and ${measured.places.length - MOST_PLACES} more`);
  const rows = figures(tree, node, measured, event).map((cells) =>
    create("tr", {}, ...cells.map((cell) => create("td", {}, cell))),
  );
  byId("tooltip").replaceChildren(
    create("div", { className: "name" }, name),
    kind === "user" ? "" : create("span", { className: "tag" }, kind),
    ...places.map((place) => create("div", { className: "place" }, place)),
    create("table", {}, ...rows),
  );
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
