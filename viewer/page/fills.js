// What colour a frame has. The palettes come with the data, from src/write/flame/palette.c.

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {{ colour: string, hatched: boolean }} Fill */

/**
 * The legend of a comparison runs from "gone", through the bounds, to "new". Noise looks as "same".
 * @param {Profile} profile
 * @param {{ value: number, before: number }} amount
 * @param {number} frame
 * @returns {Fill}
 */
export function fillOfChange({ legend, comparison, frames }, { value, before }, frame) {
  if (frames[frame].noise) return legend[(legend.length - 1) / 2];
  // A path may come or go while its function stays.
  const inward = frames[frame].isOneSided ? 0 : 1;
  if (value === 0) return legend[inward];
  if (before === 0) return legend[legend.length - 1 - inward];
  const passed = comparison?.bounds.filter((bound) => value / before > bound) ?? [];
  return legend[1 + passed.length];
}

/**
 * @param {Profile} profile
 * @param {number} frame
 * @returns {Fill}
 */
export function fillOfFrame(profile, frame) {
  const { colour, kind } = profile.frames[frame];
  return { colour, hatched: kind === "truncated" };
}
