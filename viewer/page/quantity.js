// Weights as people read them: as in src/write/quantity.c, but with separators of thousands.

/** @typedef {import("./profile.js").EventType} EventType */

/** @type {Record<string, number>} */
const NANOSECONDS = { nanoseconds: 1, microseconds: 1e3, milliseconds: 1e6, seconds: 1e9 };
const TIMES = { step: 1000, names: [" ns", " µs", " ms", " s"] };
const SIZES = { step: 1024, names: [" B", " KiB", " MiB", " GiB", " TiB", " PiB"] };
const COUNTS = { step: 1000, names: ["", "k", "M", "G", "T", "P", "E"] };
const EXACT_BELOW = 1e5;
const ROUNDS_TO_FOUR_DIGITS = 999.5;

const exact = new Intl.NumberFormat("en", { maximumFractionDigits: 6 });

/**
 * @param {number} number
 * @param {string} unit A plural.
 */
export function counted(number, unit) {
  return `${exact.format(number)} ${number === 1 ? unit.replace(/s$/, "") : unit}`;
}

/**
 * Like toFixed(), but a tie goes to the even digit, as in printf().
 * @param {number} number
 * @param {number} decimals
 */
function fixed(number, decimals) {
  const isTie = (number * 2 ** (decimals + 1)) % 2 === 1;
  const below = Math.floor(number * 10 ** decimals);
  const text = (isTie && below % 2 === 0 ? below / 10 ** decimals : number).toFixed(decimals);
  return decimals ? text : exact.format(Number(text));
}

/**
 * @param {number} number
 * @param {typeof COUNTS} ladder
 */
function onLadder(number, { step, names }) {
  let rung = 0;
  for (; number >= ROUNDS_TO_FOUR_DIGITS && rung + 1 < names.length; rung++) number /= step;
  const decimals = number < 9.995 ? 2 : number < 99.95 ? 1 : 0;
  return fixed(number, rung === 0 && Number.isInteger(number) ? 0 : decimals) + names[rung];
}

/**
 * A short form, for a column.
 * @param {number} weight Is a fraction only if it has been scaled.
 * @param {EventType} event
 * @returns {string} "1.25 s", or a bare number such as "1,250" or "12.5M".
 */
export function quantity(weight, { unit, decimals }) {
  const number = weight / 10 ** decimals;
  if (number === 0) return "0";
  if (Object.hasOwn(NANOSECONDS, unit)) return onLadder(number * NANOSECONDS[unit], TIMES);
  if (unit === "bytes") return onLadder(number, SIZES);
  if (number >= EXACT_BELOW) return onLadder(number, COUNTS);
  const scale = number < 1 ? 1e6 : 100;
  return exact.format(Math.round(number * scale) / scale);
}

/**
 * @param {number} weight
 * @param {EventType} event
 * @returns {string} "1.25 s", or a whole count such as "12,500,250 events".
 */
export function quantityWithUnit(weight, event) {
  if (Object.hasOwn(NANOSECONDS, event.unit) || event.unit === "bytes")
    return quantity(weight, event);
  if (!Number.isInteger(weight)) return `${quantity(weight, event)} ${event.unit}`;
  return counted(weight / 10 ** event.decimals, event.unit);
}

/**
 * @param {number} difference
 * @param {string} size The text of its absolute value.
 */
function signed(difference, size) {
  return /[1-9]/.test(size) ? (difference > 0 ? "+" : "−") + size : size;
}

/**
 * @param {{ value: number, before: number }} amount
 * @param {EventType} event
 */
export function change({ value, before }, event) {
  return signed(value - before, quantity(Math.abs(value - before), event));
}

/**
 * @param {{ value: number, before: number }} amount
 * @param {import("./profile.js").Frame} [frame] Whose amount it is.
 */
export function relativeChange({ value, before }, frame) {
  if (frame?.isOneSided && value !== before) return before === 0 ? "new" : "gone";
  if (before === 0) return value === 0 ? "" : "from 0";
  return signed(value - before, `${((100 * Math.abs(value - before)) / before).toFixed(1)}%`);
}

/**
 * @param {EventType} event
 * @returns {number} In one of its weight, or 0 if that is no time.
 */
export function nanosecondsIn({ unit, decimals }) {
  return Object.hasOwn(NANOSECONDS, unit) ? NANOSECONDS[unit] / 10 ** decimals : 0;
}

/** @param {number} nanoseconds */
export function duration(nanoseconds) {
  return onLadder(nanoseconds, TIMES);
}

/**
 * A point in time, to the microsecond: "3.25 ms", "1,234.567 s".
 * @param {number} nanoseconds
 * @param {number} [step] On an axis, between its labels.
 */
export function moment(nanoseconds, step) {
  const microseconds = Math.trunc(nanoseconds / 1000);
  const inSeconds = Math.abs(microseconds) >= 1e6 || (step ?? 0) >= 1e8;
  const unit = inSeconds ? 1e6 : 1e3;
  let digits = inSeconds ? (microseconds % 1000 ? 6 : 3) : microseconds % 10 ? 3 : 2;
  if (step) digits = Math.max(Math.ceil(Math.log10((1000 * unit) / step) - 1e-9), 0);
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return `${(microseconds / unit || 0).toLocaleString("en", options)} ${inSeconds ? "s" : "ms"}`;
}
