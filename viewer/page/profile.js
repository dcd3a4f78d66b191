// The profile in the page, and the part of it that the user has chosen.
import { ShortNames } from "../common/short_names.js";
import { decodeStacks } from "../common/stacks.js";
import { decodeSamples } from "./samples.js";

/**
 * With `lasts`, a sample lasts from its time for its weight.
 * @typedef {{ name: string, unit: string, decimals: number, lasts?: boolean }} EventType
 */
/** @typedef {{ label: string, colour: string, hatched: boolean }} Swatch */

/**
 * @typedef {object} Comparison
 * @property {number} scale Turns a weight of the earlier profile into the later one's terms.
 * @property {number[]} bounds Ascending ratios of after to before, between the legend's entries.
 */

/**
 * @typedef {object} Frame
 * @property {string} name
 * @property {string} kind
 * @property {string} colour
 * @property {true} [noise] In a comparison, its function stayed within noise.
 * @property {true} [isOneSided] Its function is new or gone.
 */

/**
 * Written by src/write/flame/html.c. A frame is what a box shows. A place is a frame on one line
 * of a module's file.
 * A row is the weight of a stack in one event and thread, or in a chart one sample.
 * @typedef {object} Data
 * @property {string} title
 * @property {string} note
 * @property {import("./state.js").View} view
 * @property {boolean} chart
 * @property {{ of: string, verdict: string, summary: string }[]} health
 * @property {Comparison} [comparison]
 * @property {Swatch[]} legend
 * @property {EventType[]} events
 * @property {{ name: string, pid: number, tid: number }[]} threads
 * @property {Frame[]} frames Sorted by name.
 * @property {string[]} texts Modules and files.
 * @property {[frame: number, module: number, file: number, line: number, source?: number][]} places
 * @property {string} stacks Of places, outermost first.
 * @property {Record<"stack" | "event" | "thread" | "weight" | "count" | "before" | "time" |
 *   "waits", ArrayLike<number>>} rows `before` is only in comparisons, `time` only in charts with
 *   times, and `waits` only if some row is a wait.
 * @property {import("./samples.js").Timeline} [timeline]
 * @property {{ problem: string | null, lines: [number, string][] }[]} [sources]
 */

/** @typedef {ReturnType<typeof loadProfile>} Profile */
/** @typedef {ReturnType<typeof choose>} Choice */

export const NO_FUNCTION = -1;
const NOT_CODE = ["event", "thread", "truncated"];

/**
 * Frames of one name are one function, inlined or not. It has the ID of the first.
 * @param {Data["frames"]} frames
 */
function findFunctions(frames) {
  let current = NO_FUNCTION;
  return Int32Array.from(frames, ({ name, kind }, frame) => {
    if (NOT_CODE.includes(kind)) return NO_FUNCTION;
    if (current === NO_FUNCTION || frames[current].name !== name) current = frame;
    return current;
  });
}

/** @param {Data} data */
export function loadProfile(data) {
  const placeStacks = decodeStacks(data.stacks);
  const frameOfPlace = Uint32Array.from(data.places, (place) => place[0]);
  const items = new Uint32Array(placeStacks.items.length);
  for (let i = 0; i < items.length; i++) items[i] = frameOfPlace[placeStacks.items[i]];

  const { weight, before: isBefore } = data.rows;
  const value = Float64Array.from(weight);
  const before = new Float64Array(weight.length);
  for (let row = 0; data.comparison && row < weight.length; row++) {
    if (isBefore[row]) [before[row], value[row]] = [weight[row], 0];
  }
  const names = data.frames.map((frame) => frame.name);
  return {
    ...data,
    names,
    shortNames: new ShortNames(names),
    samples: data.timeline ? decodeSamples(data.timeline, data.rows) : null,
    functionOf: findFunctions(data.frames),
    stacks: { ...placeStacks, items },
    placeItems: placeStacks.items,
    // Sums of `before` are scaled last, so that they stay exact.
    scale: data.comparison?.scale ?? 1,
    value,
    before,
  };
}

/**
 * The rows of one stack are added up in the first of them, so a pool of threads costs no more time
 * than one. The result has a profile with those weights.
 * @param {Profile} profile
 * @param {number} event
 * @param {(thread: number) => boolean} hasThread
 */
export function choose(profile, event, hasThread) {
  const { stack, thread } = profile.rows;
  const [value, before, count] = [0, 1, 2].map(() => new Float64Array(stack.length));
  const rows = [];
  const totals = { value: 0, before: 0, count: 0 };
  for (let row = 0, first = -1; row < stack.length; row++) {
    if (profile.rows.event[row] !== event || !hasThread(thread[row])) continue;
    if (profile.value[row] + profile.before[row] + profile.rows.count[row] === 0) continue;
    if (profile.chart || first < 0 || stack[row] !== stack[first]) rows.push((first = row));
    value[first] += profile.value[row];
    before[first] += profile.before[row];
    count[first] += profile.rows.count[row];
  }
  for (const row of rows) {
    totals.value += value[row];
    totals.before += before[row];
    totals.count += count[row];
  }
  totals.before *= profile.scale;
  /** @type {Profile} */
  const summed = { ...profile, value, before, rows: { ...profile.rows, count } };
  return { profile: summed, event: profile.events[event], rows: Uint32Array.from(rows), ...totals };
}

/**
 * The stacks that hold a function, each up to its outermost call.
 * @param {Choice} choice
 * @param {number} id
 * @returns {Choice}
 */
export function cutAt(choice, id) {
  const { profile } = choice;
  const { count, starts, items } = profile.stacks;
  const cut = { count, starts: new Uint32Array(count + 1), items: new Uint32Array(items.length) };
  const placeItems = new Uint32Array(items.length);
  for (let stack = 0, end = 0; stack < count; stack++) {
    let last = starts[stack];
    while (last < starts[stack + 1] && profile.functionOf[items[last]] !== id) last++;
    for (let item = starts[stack]; last < starts[stack + 1] && item <= last; item++, end++) {
      cut.items[end] = items[item];
      placeItems[end] = profile.placeItems[item];
    }
    cut.starts[stack + 1] = end;
  }
  const { stack } = profile.rows;
  const rows = choice.rows.filter((row) => cut.starts[stack[row] + 1] > cut.starts[stack[row]]);
  return { ...choice, rows, profile: { ...profile, stacks: cut, placeItems } };
}

/**
 * @param {Profile} profile
 * @param {Iterable<number>} places
 * @returns {string[]} Such as "libz.so.1 · inflate.c:40", with the lowest line of each file.
 */
export function describePlaces(profile, places) {
  /** @type {Map<string, number>} */
  const lowest = new Map();
  for (const place of places) {
    const [, module, file, line] = profile.places[place];
    const where = [profile.texts[module], profile.texts[file]].filter(Boolean).join(" · ");
    const known = (profile.texts[file] && line) || Infinity;
    if (where) lowest.set(where, Math.min(lowest.get(where) ?? Infinity, known));
  }
  return [...lowest].map(([where, line]) => (line < Infinity ? `${where}:${line}` : where));
}
