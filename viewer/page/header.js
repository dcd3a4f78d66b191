// The text around the graph: title, totals, verdict, breadcrumbs and legend.
import { fitLabel } from "../common/label.js";
import { percent } from "../common/percent.js";
import { byId, create, swatch } from "./dom.js";
import { NO_FUNCTION } from "./profile.js";
import { counted, moment, quantityWithUnit, relativeChange } from "./quantity.js";
import { pathTo } from "./tree.js";

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./model.js").Shown} Shown */

const MOST_CRUMBS = 6;
const CRUMB_COLUMNS = 20;
const FOCUS_COLUMNS = 48;

/** @param {Profile} profile */
export function showFixedText({ title, note, health, legend }) {
  Object.assign(byId("title"), { textContent: title, title });
  byId("note").textContent = note;
  for (const { of, verdict, summary } of health) {
    const badge = create("b", { className: verdict }, of ? `${of}: ${verdict}` : verdict);
    const hint = `${summary}\nRun tracesym doctor on the input for causes and remedies.`;
    byId("health").append(create("p", { title: hint }, badge, " ", summary));
  }
  byId("legend").hidden = legend.length < 2;
  byId("legend").append(...legend.map((entry) => create("li", {}, swatch(entry), entry.label)));
}

/**
 * @param {Profile} profile
 * @param {Shown} shown
 */
export function showTotals(profile, { choice, event, search, time: { range } }) {
  const total = quantityWithUnit(choice.value, event);
  const parts = profile.comparison
    ? [`${quantityWithUnit(choice.before, event)} → ${total}`, relativeChange(choice)]
    : [total, event.unit === "samples" ? "" : counted(choice.count, "samples")];
  if (event.name !== event.unit) parts.unshift(event.name);
  if (range) parts.push(`${moment(range.from)} to ${moment(range.to)}`);
  byId("totals").textContent = parts.filter(Boolean).join(" · ");

  const matched = byId("matched");
  matched.textContent = search && percent(search.value, choice.value);
  if (search && profile.comparison) matched.prepend(`${percent(search.before, choice.before)} → `);
  matched.title = search ? `${quantityWithUnit(search.value, event)} in stacks that match` : "";
}

/**
 * @param {Shown} shown
 * @param {(node: import("./tree.js").Node) => void} zoomTo
 */
export function showCrumbs({ tree, focus, choice, start }, zoomTo) {
  const path = pathTo(focus);
  const leftOut = path.splice(1, Math.max(path.length - MOST_CRUMBS, 0));
  const crumbs = path.map((node) => {
    const name = tree.profile.names[node.frame] ?? "all";
    const label = fitLabel(name, node === focus ? FOCUS_COLUMNS : CRUMB_COLUMNS);
    return create("button", { title: name, onclick: () => zoomTo(node) }, label);
  });
  const nearest = leftOut.at(-1);
  if (nearest) {
    const title = `${counted(leftOut.length, "frames")} more`;
    crumbs.splice(1, 0, create("button", { title, onclick: () => zoomTo(nearest) }, "…"));
  }
  byId("crumbs").replaceChildren(...crumbs);
  byId("zoom-share").textContent = tree.profile.comparison
    ? relativeChange(focus, tree.profile.frames[focus.frame])
    : percent(focus.value, choice.value);

  const startName = fitLabel(tree.profile.names[start] ?? "", CRUMB_COLUMNS);
  byId("start").hidden = start === NO_FUNCTION;
  byId("start").textContent = `total of ${startName}, by caller ×`;
  byId("inverted-note").hidden = !tree.shape.inverted || start !== NO_FUNCTION;
}

/**
 * Says why there is nothing to draw, if so.
 * @param {Shown} shown
 */
export function showEmptiness({ tree, choice, group, start, time }) {
  const { event, profile } = choice;
  const samples = event.name === event.unit ? "samples" : `${event.name} samples`;
  const subject = group ? `${group.label.trim()} has no` : "There are no";
  let reason = `${subject} ${samples}${time.range ? " in this time range" : ""}.`;
  if (choice.rows.length && start !== NO_FUNCTION) reason = `No stack has ${profile.names[start]}.`;
  else if (choice.rows.length) reason = "These samples have no weight to draw.";
  byId("empty").hidden = tree.root.width > 0;
  byId("empty").textContent = reason;
}
