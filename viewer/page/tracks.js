// The timeline's tracks: one for each thread, grouped by process, and what each holds in a period.
import { nanosecondsIn } from "./quantity.js";

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./samples.js").Samples} Samples */
/** @typedef {import("./samples.js").Period} Period */

const DEEPEST_DRAWN = 1000;
const FEWEST_LEFT_OUT = 2;

/**
 * @typedef {object} Track
 * @property {number} thread -1 for the heading of a process.
 * @property {string} label
 * @property {boolean} isIndented
 * @property {number[]} rows Those that are drawn.
 * @property {number} busy Nanoseconds, for the order.
 */

/**
 * How long a thread ran or waited for an entry of a row. If the weight is no time, each sample
 * stands for the usual interval.
 * @param {Profile} profile
 * @param {Samples} samples
 * @param {number} row
 * @returns {(entry: number) => number}
 */
function lengthsIn(profile, { weights, counts, intervals }, row) {
  const event = profile.rows.event[row];
  const unit = nanosecondsIn(profile.events[event]);
  return unit ? (at) => weights[at] * unit : (at) => counts[at] * intervals[event];
}

/**
 * The chosen event may tell only of running or only of waiting. Another then tells the rest.
 * @param {Profile} profile
 * @param {number} event
 * @returns {number[]} The event to draw running from, and the one to draw waiting from.
 */
function eventsToDraw({ rows }, event) {
  /** @type {Set<number>[]} */
  const found = [new Set(), new Set()];
  for (let row = 0; row < rows.event.length; row++)
    found[rows.waits?.[row] ?? 0].add(rows.event[row]);
  return found.map((events) => (events.has(event) ? event : Math.min(...events)));
}

/**
 * @param {Profile} profile
 * @param {Track[]} named The threads of one process.
 * @returns {Track[]}
 */
function processOf({ threads }, named) {
  named.sort((a, b) => b.busy - a.busy || a.thread - b.thread);
  // A thread that was renamed, as by exec, is one track under its busiest name.
  /** @type {Map<number, Track>} */
  const byId = new Map();
  for (const track of named) {
    const { tid } = threads[track.thread];
    const id = tid >= 0 ? tid : -1 - track.thread;
    const first = byId.get(id);
    const rows = first?.rows.concat(track.rows) ?? track.rows;
    byId.set(id, { ...(first ?? track), rows, busy: track.busy + (first?.busy ?? 0) });
  }
  const members = [...byId.values()];
  if (members.length === 1) return members;
  const { pid } = threads[members[0].thread];
  const leader = members.find(({ thread }) => threads[thread].tid === pid) ?? members[0];
  const label = `${threads[leader.thread].name} ${pid}, ${members.length} threads`;
  const busy = members.reduce((sum, member) => sum + member.busy, 0);
  const heading = { thread: -1, label, isIndented: false, rows: [], busy };
  return [heading, ...members.map((member) => ({ ...member, isIndented: true }))];
}

/**
 * The busiest first.
 * @param {Profile} profile
 * @param {number} event
 * @param {Set<number> | undefined} chosen Threads.
 * @returns {Track[]}
 */
export function listTracks(profile, event, chosen) {
  const { samples, rows, threads } = profile;
  if (!samples) return [];
  const drawn = eventsToDraw(profile, event);
  /** @type {Track[]} */
  const tracks = threads.map(({ name, tid }, thread) => {
    const label = [name, tid >= 0 ? tid : ""].join(" ").trim() || "All threads";
    return { thread, label, isIndented: false, rows: [], busy: 0 };
  });
  for (let row = 0; row < rows.event.length; row++) {
    const waits = rows.waits?.[row] ?? 0;
    if (rows.event[row] !== drawn[waits]) continue;
    tracks[rows.thread[row]].rows.push(row);
    if (!waits) tracks[rows.thread[row]].busy += rows.weight[row];
  }

  /** @type {Map<number, Track[]>} */
  const processes = new Map();
  for (const track of tracks) {
    if (!track.rows.length || chosen?.has(track.thread) === false) continue;
    const { pid } = threads[track.thread];
    const key = pid >= 0 ? pid : -1 - track.thread;
    if (!processes.get(key)?.push(track)) processes.set(key, [track]);
  }
  const groups = [...processes.values()].map((members) => processOf(profile, members));
  return groups.sort((a, b) => b[0].busy - a[0].busy).flat();
}

/**
 * From the first sample to the end of the last wait.
 * @param {Profile} profile
 * @returns {Period}
 */
export function wholePeriod(profile) {
  const { samples } = profile;
  if (!samples) return { from: 0, to: 1 };
  let { to } = samples;
  for (let row = 0; row < profile.value.length; row++) {
    const last = samples.starts[row + 1] - 1;
    if (last < samples.starts[row] || (samples.isBinned && !profile.rows.waits?.[row])) continue;
    to = Math.max(to, samples.times[last] + lengthsIn(profile, samples, row)(last));
  }
  return { from: samples.from, to: Math.ceil(to / samples.tick) * samples.tick };
}

/**
 * What a track holds in each column of pixels.
 * @typedef {object} Columns
 * @property {Float32Array} busy The share of the column's time, as are the next two.
 * @property {Float32Array} waiting
 * @property {Float32Array} matched
 * @property {Int32Array} rows The row that takes most of the column, or -1.
 */

/**
 * @param {Profile} profile
 * @param {Track} track
 * @param {Period} period
 * @param {number} width
 * @param {Uint32Array | undefined} matches Not 0 for the stacks that match the search.
 * @returns {Columns}
 */
export function columnsOf(profile, track, { from, to }, width, matches) {
  const samples = /** @type {Samples} */ (profile.samples);
  const { starts, times, tick } = samples;
  const [busy, waiting, matched, best, slack] = [0, 1, 2, 3, 4].map(() => new Float32Array(width));
  const rows = new Int32Array(width).fill(-1);
  const scale = width / (to - from);
  for (const row of track.rows) {
    const lengthOf = lengthsIn(profile, samples, row);
    const waits = profile.rows.waits?.[row];
    const isMatch = !waits && matches?.[profile.rows.stack[row]];
    for (let at = starts[row]; at < starts[row + 1] && times[at] < to; at++) {
      const length = lengthOf(at) || tick;
      const drawn = Math.max(length, tick); // what is shorter may lie anywhere in its tick
      const left = (times[at] - from) * scale;
      const right = Math.min(left + drawn * scale, width);
      for (let x = Math.max(Math.floor(left), 0); x < right; x++) {
        const share = ((Math.min(right, x + 1) - Math.max(left, x)) * length) / drawn;
        (waits ? waiting : busy)[x] += share;
        if (isMatch) matched[x] += share;
        // A sample is seen even inside a wait that it overlaps.
        const claim = waits ? share * 0.99 : share;
        if (claim <= best[x]) continue;
        best[x] = claim;
        rows[x] = row;
        slack[x] = waits ? 0 : (drawn * scale) / 2;
      }
    }
  }
  closeGaps({ busy, waiting, matched, rows }, slack);
  return { busy, waiting, matched, rows };
}

/**
 * Samples do not come at quite even intervals. A gap of less than half of one is no pause.
 * @param {Columns} columns
 * @param {Float32Array} slack For each column, the widest gap that may follow it.
 */
function closeGaps({ busy, rows }, slack) {
  for (let x = 1, last = 0; x < rows.length; x++) {
    if (rows[x] < 0) continue;
    if (x > last + 1 && x - last - 1 <= slack[last]) {
      rows.fill(rows[last], last, x);
      busy.fill(1, last, x + 1);
    }
    last = x;
  }
}

/**
 * A track's stacks as boxes. Neighbours merge while all their callers agree.
 * @param {Profile} profile
 * @param {Int32Array} rows For each column.
 * @returns {{ from: number, to: number, frame: number, isWait: boolean }[][]} By depth,
 *   without the thread's frame. A wait is its stack's innermost frame.
 */
export function boxesOf(profile, rows) {
  const { starts, items } = profile.stacks;
  /** @type {ReturnType<typeof boxesOf>} */
  const levels = [];
  let open = 0;
  rows.forEach((row, x) => {
    const stack = profile.rows.stack[row];
    const isNamed = row >= 0 && profile.frames[items[starts[stack]]].kind === "thread";
    const first = row < 0 ? 0 : starts[stack] + Number(isNamed);
    const depth = row < 0 ? 0 : Math.min(starts[stack + 1] - first, DEEPEST_DRAWN);
    for (let level = 0; level < depth; level++) {
      const last = (levels[level] ??= []).at(-1);
      if (level < open && last?.frame === items[first + level]) {
        last.to = x + 1;
      } else {
        const isWait = level + 1 === depth && profile.rows.waits?.[row] === 1;
        levels[level].push({ from: x, to: x + 1, frame: items[first + level], isWait });
        open = 0;
      }
    }
    open = depth;
  });
  return levels;
}

/**
 * How many of the outer levels to leave out, since they have one frame throughout and would fill
 * the little room that there is. The last of them stays.
 * @param {ReturnType<typeof boxesOf>} levels
 */
export function sharedLevels(levels) {
  const widthOf = (/** @type {(typeof levels)[0]} */ boxes) =>
    boxes.reduce((sum, { from, to }) => sum + to - from, 0);
  const shared = levels.findIndex(
    (boxes) =>
      boxes.some(({ frame }) => frame !== boxes[0].frame) || widthOf(boxes) < widthOf(levels[0]),
  );
  const count = (shared < 0 ? levels.length : shared) - 1;
  return count >= FEWEST_LEFT_OUT ? count : 0;
}
