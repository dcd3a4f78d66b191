// Keyboard control. page.html lists the keys for the user.
import { byId } from "./dom.js";

/** @typedef {Record<string, () => void>} Bindings By KeyboardEvent.key. */

/** @type {Record<string, string>} */
const BUTTONS = {
  1: "flame",
  2: "icicle",
  3: "inverted",
  t: "toggle-table",
  l: "toggle-timeline",
  d: "toggle-theme",
  "?": "show-help",
};

function focusSearch() {
  byId("search").focus();
  /** @type {HTMLInputElement} */ (byId("search")).select();
}

/**
 * @param {KeyboardEvent} event
 * @param {Record<"anywhere" | "inGraph" | "inSearch" | "inTimeline", Bindings>} bindings
 * @returns {(() => void) | undefined}
 */
function actionOf({ key, target, ctrlKey, metaKey, altKey }, bindings) {
  const { anywhere, inGraph, inSearch, inTimeline } = bindings;
  if (document.querySelector("dialog[open]")) return undefined;
  if (ctrlKey || metaKey || altKey) return key === "f" && !altKey ? focusSearch : undefined;
  if (target === byId("search")) return inSearch[key];
  if (target instanceof HTMLInputElement) return undefined;
  if (target === byId("tracks") && key in inTimeline) return inTimeline[key];
  if (key === "/") return focusSearch;
  if (key in BUTTONS) return () => byId(BUTTONS[key]).hidden || byId(BUTTONS[key]).click();
  // Enter and the arrows have their own meaning on buttons and rows.
  const isOnGraph = target === byId("graph") || target === document.body;
  const isFreeArrow = key.startsWith("Arrow") && target instanceof HTMLButtonElement;
  return anywhere[key] ?? (isOnGraph || isFreeArrow ? inGraph[key] : undefined);
}

/** @param {Parameters<typeof actionOf>[1]} bindings */
export function connectKeys(bindings) {
  addEventListener("keydown", (event) => {
    const action = actionOf(event, bindings);
    if (!action) return;
    event.preventDefault();
    action();
  });
}
