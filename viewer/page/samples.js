// When the samples were taken. src/write/flame/time_code.h describes their code.
import { NumberReader } from "../common/stacks.js";

/**
 * Times are nanoseconds since the recording's first sample.
 * @typedef {object} Timeline
 * @property {number} start
 * @property {number} tick Every time is a multiple of it.
 * @property {boolean} isBinned
 * @property {number[]} intervals For each event, the usual time between a thread's samples.
 * @property {string} code
 */

/** @typedef {{ from: number, to: number }} Period It does not include `to`. */
/** @typedef {ReturnType<typeof decodeSamples>} Samples */

const FORMS = 3;
const [USUAL, COUNTED] = [0, 2];

/**
 * The entries of row `i` are those from `starts[i]` up to `starts[i + 1]`, in order of time.
 * @param {Timeline} timeline
 * @param {import("./profile.js").Data["rows"]} rows
 */
export function decodeSamples({ start, tick, code, ...rest }, rows) {
  const most = code.replace(/[A-Z]+/g, "").length - rows.weight.length;
  const [times, weights, counts] = [0, 1, 2].map(() => new Float64Array(most));
  const starts = new Uint32Array(rows.weight.length + 1);
  const reader = new NumberReader(code);
  let last = start;
  for (let row = 0, at = 0; row < rows.weight.length; starts[++row] = at) {
    const mean = Math.floor(rows.weight[row] / rows.count[row]) || 0;
    let time = start;
    for (let head = reader.next() - 1; head >= 0; head = reader.next() - 1, at++) {
      const form = head % FORMS;
      times[at] = time += ((head - form) / FORMS) * tick;
      counts[at] = form === COUNTED ? reader.next() : 1;
      const twice = form === USUAL ? 0 : reader.next();
      weights[at] = mean * counts[at] + (twice % 2 ? -(twice + 1) : twice) / 2;
    }
    if (at === starts[row] + 1)
      [weights[at - 1], counts[at - 1]] = [rows.weight[row], rows.count[row]];
    last = Math.max(last, time);
  }
  return { ...rest, tick, starts, times, weights, counts, from: start, to: last + tick };
}

/**
 * The profile with only the samples of that period. Its rows keep their numbers. A sample that
 * lasts counts for its part within the period.
 * @param {import("./profile.js").Profile} profile
 * @param {Period | null} period
 * @returns {import("./profile.js").Profile}
 */
export function during(profile, period) {
  if (!period || !profile.samples) return profile;
  const { starts, times, weights, counts } = profile.samples;
  const value = new Float64Array(profile.value.length);
  const count = new Float64Array(value.length);
  for (let row = 0; row < value.length; row++) {
    const { lasts } = profile.events[profile.rows.event[row]];
    for (let at = starts[row]; at < starts[row + 1] && times[at] < period.to; at++) {
      const end = times[at] + (lasts ? weights[at] : 0);
      if (times[at] < period.from && end <= period.from) continue;
      value[row] += lasts
        ? Math.min(end, period.to) - Math.max(times[at], period.from)
        : weights[at];
      count[row] += counts[at];
    }
  }
  return { ...profile, value, rows: { ...profile.rows, count } };
}

/**
 * @param {Samples | null} samples
 * @param {string} text "FROM,TO" in seconds.
 * @returns {Period | null} Widened to whole ticks, for which sums are exact.
 */
export function parsePeriod(samples, text) {
  const [from, to] = text.split(",").map((seconds) => Math.round(parseFloat(seconds) * 1e9));
  if (!samples || !(from < to) || !Number.isFinite(to - from)) return null;
  const { tick } = samples;
  return { from: Math.floor(from / tick) * tick, to: Math.ceil(to / tick) * tick };
}

/** @param {Period} period */
export function periodText({ from, to }) {
  return `${from / 1e9},${to / 1e9}`;
}
