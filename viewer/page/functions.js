// Costs by function. A stack counts once for a function, however often that is in it.
import { NO_FUNCTION } from "./profile.js";

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./profile.js").Choice} Choice */
/** @typedef {{ value: number, before: number }} Amount */
/** @typedef {{ id: number, self: Amount, total: Amount }} Cost */

class Tally {
  /**
   * @param {Profile} profile
   * @param {number} size By default, one for each frame and one for no known caller.
   */
  constructor(profile, size = profile.frames.length + 1) {
    this.profile = profile;
    this.value = new Float64Array(size);
    this.before = new Float64Array(size);
    this.lastRow = new Int32Array(size).fill(-1);
  }

  /**
   * @param {number} item An index into the stacks' items.
   * @param {number} row
   */
  addOnce(item, row) {
    this.addTo(this.profile.functionOf[this.profile.stacks.items[item]], row);
  }

  /**
   * @param {number} id
   * @param {number} row
   */
  addTo(id, row) {
    if (id === NO_FUNCTION || this.lastRow[id] === row) return;
    this.lastRow[id] = row;
    this.value[id] += this.profile.value[row];
    this.before[id] += this.profile.before[row];
  }

  /**
   * @param {number} id
   * @returns {Amount}
   */
  amountOf(id) {
    return { value: this.value[id], before: this.before[id] * this.profile.scale };
  }

  /**
   * Everything that was added, in order.
   * @param {Tally} self
   * @returns {Cost[]}
   */
  listWith(self) {
    const found = [];
    for (let id = 0; id < this.lastRow.length; id++) {
      if (this.lastRow[id] >= 0)
        found.push({ id, total: this.amountOf(id), self: self.amountOf(id) });
    }
    return found;
  }
}

/**
 * @param {Choice} choice
 * @returns {Cost[]}
 */
export function costsOf({ profile, rows }) {
  const { starts } = profile.stacks;
  const self = new Tally(profile);
  const totals = new Tally(profile);
  for (const row of rows) {
    const stack = profile.rows.stack[row];
    for (let item = starts[stack]; item < starts[stack + 1]; item++) totals.addOnce(item, row);
    self.addOnce(starts[stack + 1] - 1, row);
  }
  return totals.listWith(self);
}

/**
 * Visits each call of a function. `start` and `end` bound the items of its stack.
 * @param {Choice} choice
 * @param {number} id
 * @param {(row: number, item: number, start: number, end: number) => void} visit
 */
function forEachCall({ profile, rows }, id, visit) {
  const { starts, items } = profile.stacks;
  for (const row of rows) {
    const start = starts[profile.rows.stack[row]];
    const end = starts[profile.rows.stack[row] + 1];
    for (let item = start; item < end; item++)
      if (profile.functionOf[items[item]] === id) visit(row, item, start, end);
  }
}

/**
 * As in `tracesym top`: a caller has the function's own costs when it called it, and a callee its
 * own. The ID after the last frame's stands for no known caller.
 * @param {Choice} choice
 * @param {number} id
 */
export function neighboursOf(choice, id) {
  const { profile } = choice;
  const { frames, functionOf, stacks } = profile;
  const [callers, callersSelf, callees, calleesSelf] = [0, 1, 2, 3].map(() => new Tally(profile));
  forEachCall(choice, id, (row, item, start, end) => {
    const frame = item > start ? stacks.items[item - 1] : NO_FUNCTION;
    let caller = frames[frame]?.kind === "truncated" ? frame : (functionOf[frame] ?? NO_FUNCTION);
    if (caller === NO_FUNCTION) caller = frames.length;
    callers.addTo(caller, row);
    if (item + 1 === end) callersSelf.addTo(caller, row);
    else callees.addOnce(item + 1, row);
    if (item + 2 === end) calleesSelf.addOnce(item + 1, row);
  });
  return { callers: callers.listWith(callersSelf), callees: callees.listWith(calleesSelf) };
}

/**
 * @typedef {object} Line
 * @property {number} place One of those on the line.
 * @property {Amount} self
 * @property {Amount} total
 * @property {Map<number, number>} calls The weight of each frame that it called.
 */

/**
 * @param {Choice} choice
 * @param {number} id
 * @returns {Line[]}
 */
export function linesOf(choice, id) {
  const { profile } = choice;
  /** @type {Map<string, number>} */
  const ids = new Map();
  /** @type {Omit<Line, "self" | "total">[]} */
  const lines = [];
  // A function that is inlined in some places has two frames on each line.
  const lineOfPlace = profile.places.map(([frame, ...where], place) => {
    if (profile.functionOf[frame] !== id) return -1;
    const key = String(where);
    if (!ids.has(key)) ids.set(key, lines.push({ place, calls: new Map() }) - 1);
    return ids.get(key) ?? -1;
  });

  const [self, totals] = [0, 1].map(() => new Tally(profile, lines.length));
  forEachCall(choice, id, (row, item, _, end) => {
    const line = lineOfPlace[profile.placeItems[item]];
    totals.addTo(line, row);
    if (item + 1 === end) return self.addTo(line, row);
    const callee = profile.stacks.items[item + 1];
    const { calls } = lines[line];
    calls.set(callee, (calls.get(callee) ?? 0) + profile.value[row] + profile.before[row]);
  });
  return totals.listWith(self).map((cost) => ({ ...cost, ...lines[cost.id] }));
}

/**
 * The costs of the first frame, where the others called it in turn.
 * @param {Choice} choice
 * @param {number[]} path Innermost first.
 */
export function costOfPath(choice, path) {
  const { profile } = choice;
  const { items } = profile.stacks;
  const [self, total] = [0, 1].map(() => new Tally(profile, 1));
  forEachCall(choice, profile.functionOf[path[0]], (row, item, start, end) => {
    if (item - start + 1 < path.length) return;
    if (path.some((frame, outward) => items[item - outward] !== frame)) return;
    total.addTo(0, row);
    if (item + 1 === end) self.addTo(0, row);
  });
  return { self: self.amountOf(0), total: total.amountOf(0) };
}
