// The timeline's heading and axis, and the shade around the chosen range.
import { byId, create } from "./dom.js";
import { duration, moment } from "./quantity.js";
import { parsePeriod, periodText } from "./samples.js";

/** @typedef {import("./samples.js").Period} Period */

const LABEL_PIXELS = 110;
const FEWEST_LABELS = 3.5;
const bounds = /** @type {HTMLInputElement[]} */ ([byId("range-from"), byId("range-to")]);

/**
 * The shortest of 1, 2, 5, 10... nanoseconds that is no shorter than `least`.
 * @param {number} least
 */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return power * ([1, 2, 5].find((factor) => power * factor >= least) ?? 10);
}

/**
 * @param {import("./samples.js").Samples} samples
 * @param {Period} whole
 * @param {import("./state.js").Update} update
 */
export function connectRange(samples, whole, update) {
  for (const input of bounds) {
    input.onchange = () => {
      const [from, to] = bounds.map(({ value, placeholder }) => value.trim() || placeholder);
      const period = parsePeriod(samples, `${from},${to}`);
      for (const each of bounds) each.ariaInvalid = String(!period);
      if (period) update({ range: periodText(period) });
    };
  }
  [bounds[0].placeholder, bounds[1].placeholder] = periodText(whole).split(",");
  byId("range-clear").onclick = () => update({ range: "", window: "" });
  byId("binned").textContent = samples.isBinned ? `binned to ${duration(samples.tick)}` : "";
}

/**
 * @param {Period | null} range
 * @param {Period | null} zoomed
 */
export function showRange(range, zoomed) {
  const texts = range ? periodText(range).split(",") : ["", ""];
  bounds.forEach((input, index) => {
    Object.assign(input, { value: texts[index], ariaInvalid: null });
  });
  byId("range-length").textContent = range ? duration(range.to - range.from) : "";
  byId("range-hint").hidden = Boolean(range || zoomed);
  byId("range-zoom").hidden = !range || (range.from === zoomed?.from && range.to === zoomed.to);
  byId("range-clear").hidden = !range && !zoomed;
}

/**
 * @param {Period} period That fills the axis.
 * @param {number} width
 */
export function showAxis({ from, to }, width) {
  const labelWidth = Math.min(LABEL_PIXELS, width / FEWEST_LABELS);
  const step = Math.max(roundStep(((to - from) * labelWidth) / width), 1000);
  const labels = [];
  for (let time = Math.ceil(from / step) * step; time < to; time += step) {
    const label = create("span", {}, moment(time, step));
    label.style.left = `${(100 * (time - from)) / (to - from)}%`;
    if (((to - time) / (to - from)) * width > labelWidth / 2) labels.push(label);
  }
  byId("axis").replaceChildren(...labels);
}

/**
 * @param {Period} period That fills the axis.
 * @param {Period | null} range
 */
export function shadeAround({ from, to }, range) {
  const share = (/** @type {number} */ time) =>
    100 * Math.min(Math.max((time - from) / (to - from), 0), 1);
  byId("range").hidden = !range || (range.from <= from && range.to >= to);
  if (range)
    byId("range").style.cssText = `left:${share(range.from)}%;right:${100 - share(range.to)}%`;
}
