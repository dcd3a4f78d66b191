// The toolbar. Each control shows and sets one key of the state.
import { percent } from "../common/percent.js";
import { byId, create } from "./dom.js";
import { counted } from "./quantity.js";

/** @typedef {import("./state.js").State} State */

const MOST_THREADS_LISTED = 200;
const MOST_THREADS_UNFILTERED = 30;

const threadFilter = /** @type {HTMLInputElement} */ (byId("thread-filter"));
const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const pickers = {
  event: /** @type {HTMLSelectElement} */ (byId("event")),
  thread: /** @type {HTMLSelectElement} */ (byId("thread")),
};
const choiceButtons = /** @type {NodeListOf<HTMLButtonElement>} */ (
  document.querySelectorAll(".choices button")
);
export const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

/** @param {HTMLElement} button */
const keyOf = (button) => /** @type {keyof State} */ (button.parentElement?.id);

/**
 * @param {import("./profile.js").Profile} profile
 * @param {import("./state.js").Update} update
 */
export function connectControls({ events, chart, comparison }, update) {
  pickers.event.append(
    ...events.map(({ name }, index) => create("option", { value: String(index) }, name)),
  );
  pickers.event.hidden = events.length < 2;
  byId("order").hidden = byId("inverted").hidden = chart;
  byId("widths").hidden = !comparison;

  for (const [key, picker] of Object.entries(pickers))
    picker.onchange = () => update({ [key]: picker.value, zoom: "" });
  for (const button of choiceButtons)
    button.onclick = () => update({ [keyOf(button)]: button.value });
  searchBox.oninput = () => update({ search: searchBox.value });

  const toggleTable = byId("toggle-table");
  toggleTable.onclick = () => update({ table: byId("panel").hidden ? "shown" : "hidden" });
  byId("toggle-timeline").onclick = () =>
    update({ timeline: byId("timeline").hidden ? "shown" : "hidden" });
  threadFilter.onkeydown = ({ key }) => {
    const first = pickers.thread.querySelector("option:nth-child(2):enabled");
    if (key === "Enter" && first) update({ thread: first.getAttribute("value") ?? "", zoom: "" });
  };
  byId("toggle-theme").onclick = () =>
    update({ theme: document.documentElement.dataset.theme === "dark" ? "light" : "dark" });
  const help = /** @type {HTMLDialogElement} */ (byId("help"));
  byId("show-help").onclick = () => help.showModal();
  help.onclick = (event) => event.target === help && help.close();
}

/**
 * Lists the costliest of those that the filter lets through, and the chosen one.
 * @param {import("./model.js").Shown["threads"]} threads
 * @param {import("./threads.js").ThreadGroup | undefined} chosen
 */
export function showThreads(threads, chosen) {
  const { groups, total } = threads;
  const wanted = threadFilter.value.trim().toLowerCase();
  const found = groups.filter(({ label }) => label.toLowerCase().includes(wanted));
  // Without a filter, one large pool must not crowd out the other names.
  const isCrowded = !wanted && found.length > MOST_THREADS_LISTED;
  const listed = found
    .filter(({ isMember }) => !isCrowded || !isMember)
    .slice(0, MOST_THREADS_LISTED);
  const leftOut = found.length - listed.length;
  if (chosen && !listed.includes(chosen)) listed.push(chosen);

  const options = listed.map(({ key, label, weight }) =>
    create("option", { value: key }, `${label} (${percent(weight, total)})`),
  );
  const remark = leftOut ? `${counted(leftOut, "others")}: use the filter` : "No thread matches";
  if (leftOut || !found.length) options.push(create("option", { disabled: true }, remark));
  pickers.thread.replaceChildren(create("option", { value: "" }, "All threads"), ...options);
  pickers.thread.value = chosen?.key ?? "";
  pickers.thread.hidden = groups.length < 2;
  threadFilter.hidden = groups.length <= MOST_THREADS_UNFILTERED;
  threadFilter.oninput = () => showThreads(threads, chosen);
}

/**
 * @param {import("./profile.js").Profile} profile
 * @param {State} state
 */
export function showControls(profile, state) {
  for (const button of choiceButtons)
    button.ariaPressed = String(state[keyOf(button)] === button.value);
  pickers.event.value = state.event;
  pickers.thread.value = state.thread;
  for (const picker of Object.values(pickers))
    if (picker.selectedIndex < 0) picker.selectedIndex = 0;
  if (searchBox.value !== state.search) searchBox.value = state.search;

  byId("panel").hidden = state.table === "hidden";
  byId("toggle-table").ariaPressed = String(state.table !== "hidden");
  byId("timeline").hidden = !profile.samples || state.timeline === "hidden";
  byId("toggle-timeline").ariaPressed = String(!byId("timeline").hidden);
  document.documentElement.dataset.theme = state.theme || (systemIsDark.matches ? "dark" : "light");
}
