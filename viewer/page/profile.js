// The profile in the page, and the part of it that the user has chosen.
import { decodeStacks } from "../common/stacks.js";

/** @typedef {{ name: string, unit: string, decimals: number }} EventType */
/** @typedef {{ label: string, colour: string, hatched: boolean }} Swatch */

/**
 * @typedef {object} Comparison
 * @property {number} scale Turns a weight of the earlier profile into the later one's terms.
 * @property {number[]} bounds Ascending ratios of after to before, between the legend's entries.
 */

/**
 * Written by src/write/flame/html.c. A frame is what a box shows. A place is a frame in one module
 * and file. A row is the weight of a stack in one event and thread, or in a chart one sample.
 * @typedef {object} Data
 * @property {string} title
 * @property {string} note
 * @property {import("./state.js").View} view
 * @property {boolean} chart
 * @property {{ of: string, verdict: string, summary: string }[]} health
 * @property {Comparison} [comparison]
 * @property {Swatch[]} legend
 * @property {EventType[]} events
 * @property {{ name: string, tid: number }[]} threads
 * @property {{ name: string, kind: string, colour: string, noise?: true }[]} frames Sorted by name.
 * @property {string[]} texts Modules and files.
 * @property {[frame: number, module: number, file: number, line: number][]} places
 * @property {string} stacks Of places, outermost first.
 * @property {Record<"stack" | "event" | "thread" | "weight" | "count" | "before" | "time",
 *   number[]>} rows `before` is only in comparisons, and `time` only in charts with times.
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
  return {
    ...data,
    names: data.frames.map((frame) => frame.name),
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
 * @param {Profile} profile
 * @param {number} event
 * @param {(thread: number) => boolean} hasThread
 */
export function choose(profile, event, hasThread) {
  const rows = [];
  const totals = { value: 0, before: 0, count: 0 };
  for (let row = 0; row < profile.value.length; row++) {
    if (profile.rows.event[row] !== event || !hasThread(profile.rows.thread[row])) continue;
    rows.push(row);
    totals.value += profile.value[row];
    totals.before += profile.before[row];
    totals.count += profile.rows.count[row];
  }
  totals.before *= profile.scale;
  return { event: profile.events[event], rows: Uint32Array.from(rows), ...totals };
}

/**
 * @param {Profile} profile
 * @param {number} place
 * @returns {string} Such as "libz.so.1 · inflate.c:40", or "" if nothing is known.
 */
export function describePlace({ places, texts }, place) {
  const [, module, file, line] = places[place];
  const source = texts[file] && line ? `${texts[file]}:${line}` : texts[file];
  return [texts[module], source].filter(Boolean).join(" · ");
}
