// Joins the parts: an action changes the state, and the page is drawn from the state.
import { connectControls, showControls, showThreads, systemIsDark } from "./controls.js";
import { byId } from "./dom.js";
import { Graph } from "./graph.js";
import { showCrumbs, showEmptiness, showFixedText, showTotals } from "./header.js";
import { connectKeys } from "./keys.js";
import { Matches } from "./matches.js";
import { createModel, remembered } from "./model.js";
import { Panel } from "./panel.js";
import { loadProfile } from "./profile.js";
import { hasMoved, readState, returnToState, saveState } from "./state.js";
import { Timeline } from "./timeline.js";

/** @typedef {import("./tree.js").Node} Node */

const profile = loadProfile(JSON.parse(byId("data").textContent ?? ""));
const model = createModel(profile);
let state = readState(profile);
let shown = model(state);
/** @type {Matches | undefined} */
let matches;

const graph = new Graph(shown, chooseNode);
const timeline = new Timeline(profile, shown.time, update);
const panel = new Panel(profile, update);
const whenChanged = {
  threads: remembered(showThreads),
  costs: remembered(panel.measure.bind(panel)),
  functions: remembered(panel.showFunctions.bind(panel)),
  selected: remembered(panel.showSelected.bind(panel)),
};

function render() {
  shown = model(state);
  whenChanged.threads(shown.threads, shown.group);
  showControls(profile, state);
  showTotals(profile, shown);
  showCrumbs(shown, zoomTo);
  showEmptiness(shown);
  timeline.show(shown.time);
  whenChanged.costs(shown.choice);
  whenChanged.selected(shown.choice, shown.selected);
  whenChanged.functions(shown.choice, state.sort, shown.search?.frames);
  graph.show(shown);
}

/** @type {import("./state.js").Update} */
function update(changes, mayBeStep = true) {
  const last = state;
  state = { ...state, ...changes };
  const isInverted = state.view === "inverted";
  if (isInverted !== (last.view === "inverted"))
    state = { ...state, zoom: "", from: isInverted ? state.function : "" };
  render();
  saveState(profile, state, mayBeStep && hasMoved(state, last));
}

/** @param {Node} node */
function zoomKey(node) {
  // The lowest row, since the order of a node's rows depends on what has been drawn.
  const rows = shown.tree.rows.subarray(node.from, node.to);
  return node.parent ? `${node.depth}.${rows.reduce((a, b) => Math.min(a, b))}` : "";
}

/** @param {Node} node */
function zoomTo(node) {
  update({ zoom: zoomKey(node) });
}

/** @param {Node} node */
function chooseNode(node) {
  update({ zoom: zoomKey(node), function: profile.names[profile.functionOf[node.frame]] ?? "" });
}

function chooseCursor() {
  const { cursor } = graph;
  if (!cursor) return;
  chooseNode(cursor);
  graph.reveal(cursor);
}

/** @param {number} step 1 or -1. */
function moveToMatch(step) {
  const { tree, search, focus } = shown;
  if (!search) return;
  if (matches?.search !== search || matches.focus !== focus)
    matches = new Matches(tree, search, focus);
  const match = matches.step(step);
  if (matches.focus !== focus) zoomTo(matches.focus);
  if (match) graph.reveal(match);
  else byId("graph").focus();
}

function copyName() {
  const name = profile.names[graph.cursor?.frame ?? shown.selected];
  if (name) navigator.clipboard?.writeText(name);
}

function undoOneThing() {
  if (state.search) update({ search: "" });
  else if (state.zoom || state.function) update({ zoom: "", function: "" });
  else update({ range: "", window: "", from: "" });
  graph.setCursor(null);
  byId("graph").focus();
}

showFixedText(profile);
connectControls(profile, update);
connectKeys({
  anywhere: {
    Escape: undoOneThing,
    Backspace: () => zoomTo(shown.focus.parent ?? shown.focus),
    n: () => moveToMatch(1),
    N: () => moveToMatch(-1),
    c: copyName,
    z: () => timeline.zoomToRange(),
  },
  inGraph: {
    ArrowUp: () => graph.moveCursor("ArrowUp"),
    ArrowDown: () => graph.moveCursor("ArrowDown"),
    ArrowLeft: () => graph.moveCursor("ArrowLeft"),
    ArrowRight: () => graph.moveCursor("ArrowRight"),
    Enter: chooseCursor,
  },
  inTimeline: Object.fromEntries(
    ["ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight", "Enter"].map((key) => [
      key,
      () => timeline.onKey(key),
    ]),
  ),
  inSearch: { Escape: undoOneThing, Enter: () => moveToMatch(1) },
});
addEventListener("popstate", () => {
  state = returnToState(profile, state);
  render();
  saveState(profile, state, false);
});
byId("start").onclick = () => update({ from: "", zoom: "" });
systemIsDark.addEventListener("change", render);
render();
saveState(profile, state, false);
