// All that the user can change. It lives in the URL, so a link shows the same view.

/** @typedef {"flame" | "icicle" | "inverted"} View */
/** @typedef {ReturnType<typeof defaultsOf>} State */
/** @typedef {(changes: Partial<State>, mayBeStep?: boolean) => void} Update */

/** @type {Record<string, string[] | undefined>} The keys that take only these values. */
const CHOICES = {
  view: ["flame", "icicle", "inverted"],
  order: ["name", "size"],
  widths: ["both", "before", "after"],
  theme: ["light", "dark"],
};

/** @type {(keyof State)[]} Where the user is. Back undoes these, and no other choice. */
const PLACE = ["zoom", "from", "event", "thread", "range", "window"];

/** @param {import("./profile.js").Profile} profile */
function defaultsOf(profile) {
  return {
    view: /** @type {string} */ (profile.view),
    event: "0",
    thread: "", // the key of a thread or a group of threads
    order: "name",
    widths: "both",
    zoom: "", // DEPTH.ROW: the frame at that depth of that row's stack
    from: "", // the function that the inverted view starts from
    range: "", // FROM,TO in seconds: the samples that count
    window: "", // likewise: the time that the timeline shows
    open: "", // the thread whose stacks it shows, or "none"
    timeline: "shown",
    search: "",
    function: "",
    sort: "self",
    table: "shown",
    theme: "", // the system's
  };
}

/**
 * @param {import("./profile.js").Profile} profile
 * @returns {State}
 */
export function readState(profile) {
  const state = defaultsOf(profile);
  for (const [key, value] of new URLSearchParams(location.hash.slice(1)))
    if (Object.hasOwn(state, key) && (CHOICES[key]?.includes(value) ?? true))
      Object.assign(state, { [key]: value });
  return state;
}

/**
 * @param {State} state
 * @param {State} last
 */
export function hasMoved(state, last) {
  return PLACE.some((key) => state[key] !== last[key]);
}

/**
 * The state after Back or Forward. A URL that the user has typed counts whole.
 * @param {import("./profile.js").Profile} profile
 * @param {State} current
 * @returns {State}
 */
export function returnToState(profile, current) {
  const then = readState(profile);
  if (!history.state) return then;
  const state = { ...current };
  for (const key of PLACE) state[key] = then[key];
  // A zoom means something else in the other kind of tree.
  const isTurned = (then.view === "inverted") !== (current.view === "inverted");
  if (isTurned && (then.zoom || then.from || current.from)) state.view = then.view;
  return state;
}

/**
 * @param {import("./profile.js").Profile} profile
 * @param {State} state
 * @param {boolean} isStep Whether the browser's Back button should undo it.
 */
export function saveState(profile, state, isStep) {
  /** @type {Record<string, string>} */
  const defaults = defaultsOf(profile);
  const changed = Object.entries(state).filter(([key, value]) => value !== defaults[key]);
  const url = new URL(location.href);
  url.hash = new URLSearchParams(changed).toString();
  if (url.href !== location.href || !history.state)
    history[isStep ? "pushState" : "replaceState"]({ isOurs: true }, "", url);
}
