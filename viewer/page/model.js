// Turns the state into what is shown. Each step is repeated only when its inputs change.
import { deepestMatches, matchNames } from "../common/search.js";
import { choose, cutAt, NO_FUNCTION } from "./profile.js";
import { during, parsePeriod } from "./samples.js";
import { groupThreads } from "./threads.js";
import { listTracks } from "./tracks.js";
import { Tree } from "./tree.js";

/** @typedef {import("./profile.js").Choice} Choice */
/** @typedef {ReturnType<ReturnType<typeof createModel>>} Shown */

/**
 * @template {unknown[]} Inputs
 * @template Result
 * @param {(...inputs: Inputs) => Result} compute
 * @returns {(...inputs: Inputs) => Result} Calls `compute` unless the inputs are as last time.
 */
export function remembered(compute) {
  /** @type {{ inputs: Inputs, result: Result } | undefined} */
  let last;
  return (...inputs) => {
    if (!last || last.inputs.some((input, index) => input !== inputs[index]))
      last = { inputs, result: compute(...inputs) };
    return last.result;
  };
}

/**
 * @param {import("./profile.js").Profile} profile
 * @param {string} pattern
 */
function findMatches({ names, stacks }, pattern) {
  if (!pattern) return null;
  const frames = matchNames(names, pattern);
  return { frames, stacks: deepestMatches(stacks, frames, false) };
}

/**
 * @param {ReturnType<typeof findMatches>} matches
 * @param {Choice} choice
 * @param {Tree} tree
 */
function search(matches, { profile, rows }, tree) {
  if (!matches) return null;
  let value = 0;
  let before = 0;
  for (const row of rows) {
    if (!matches.stacks[profile.rows.stack[row]]) continue;
    value += profile.value[row];
    before += profile.before[row];
  }
  const { frames } = matches;
  const deepest = tree.shape.inverted
    ? deepestMatches(tree.profile.stacks, frames, true)
    : matches.stacks;
  return { frames, deepest, value, before: before * profile.scale };
}

/**
 * @param {import("./profile.js").Profile} profile
 * @param {number} event
 * @param {import("./threads.js").ThreadGroup | undefined} group
 * @param {import("./samples.js").Period | null} range
 */
function chooseSamples(profile, event, group, range) {
  return choose(during(profile, range), event, (thread) => !group || group.threads.has(thread));
}

/**
 * @param {Choice} choice
 * @param {boolean} inverted
 * @param {number} start The function that an inverted tree starts from, if any.
 * @param {string} order
 * @param {string} widths
 */
function plant(choice, inverted, start, order, widths) {
  const { chart, comparison } = choice.profile;
  return new Tree(start === NO_FUNCTION ? choice : cutAt(choice, start), {
    inverted,
    bySize: order === "size" && !chart,
    widths: comparison ? widths : "after",
  });
}

/**
 * @param {import("./profile.js").Profile} profile
 * @param {string} name
 */
function findFunction({ names, functionOf }, name) {
  return functionOf.find((id) => name !== "" && names[id] === name) ?? NO_FUNCTION;
}

/** @param {import("./profile.js").Profile} profile */
export function createModel(profile) {
  const threadsOf = remembered(groupThreads);
  const [rangeOf, zoomedOf] = [remembered(parsePeriod), remembered(parsePeriod)];
  const choiceOf = remembered(chooseSamples);
  const treeOf = remembered(plant);
  const matchesOf = remembered(findMatches);
  const searchOf = remembered(search);
  const tracksOf = remembered(listTracks);

  return (/** @type {import("./state.js").State} */ state) => {
    const event = Math.max(Object.keys(profile.events).indexOf(state.event), 0);
    const threads = threadsOf(profile, event);
    const group = threads.groups.find(({ key }) => key === state.thread);
    const range = rangeOf(profile.samples, state.range);
    const choice = choiceOf(profile, event, group, range);
    const inverted = state.view === "inverted" && !profile.chart;
    const start = inverted ? findFunction(profile, state.from) : NO_FUNCTION;
    const tree = treeOf(choice, inverted, start, state.order, state.widths);
    const matches = matchesOf(profile, state.search);
    const [depth, row] = state.zoom.split(".").map(Number);
    return {
      threads,
      group,
      choice,
      event: choice.event,
      start,
      tree,
      focus: tree.find(row, depth),
      growsUp: state.view === "flame",
      search: searchOf(matches, choice, tree),
      selected: findFunction(profile, state.function),
      time: {
        tracks: tracksOf(profile, event, group?.threads),
        range,
        zoomed: zoomedOf(profile.samples, state.window),
        open: state.open,
        search: matches,
      },
    };
  };
}
