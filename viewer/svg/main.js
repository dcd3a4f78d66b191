// Adds zoom and search to a flame graph in SVG. The picture is complete without this script.
import { fitLabel } from "../common/label.js";
import { percent } from "../common/percent.js";
import { deepestMatches, matchNames } from "../common/search.js";
import { ShortNames } from "../common/short_names.js";
import { decodeStacks } from "../common/stacks.js";

/**
 * Written by src/write/flame/svg.c. It has every stack, drawn or not.
 * @typedef {object} Data
 * @property {{ left: number, width: number, column: number, padding: number, thin: number }} sizes
 * @property {string[]} names For each frame, then for each root.
 * @property {string[]} seriesNames The events, or the two sides of a comparison.
 * @property {string} stacks
 * @property {number[]} series For each stack.
 * @property {number[]} weights For each stack.
 */

/** @typedef {ReturnType<typeof readBox>} Box */

const XHTML = "http://www.w3.org/1999/xhtml";
const SVG = "http://www.w3.org/2000/svg";
const BAR_HEIGHT = 36;
const CAPTION_COLUMN = 7.3;
const TOOLTIP_COLUMNS = 160;
const ROUNDING = 1e-6;

/** @param {string} id */
const byId = (id) => /** @type {Element} */ (document.getElementById(id));

/** @param {Element} group */
function readBox(group) {
  const [title, rect, text] = group.children;
  return {
    group,
    title,
    caption: title.textContent ?? "",
    rect,
    text,
    name: Number(group.getAttribute("data-name")),
    depth: Number(group.getAttribute("data-depth")),
    x: Number(rect.getAttribute("x")),
    width: Number(rect.getAttribute("width")),
  };
}

/**
 * @param {Box} box
 * @param {number} x
 * @param {number} width
 */
function place(box, x, width) {
  const { column, padding, thin } = data.sizes;
  box.rect.setAttribute("x", String(x));
  box.rect.setAttribute("width", String(width));
  box.group.classList.toggle("thin", width < thin);
  box.text.setAttribute("x", String(x + padding));
  box.text.textContent = fitLabel(data.names[box.name], (width - 2 * padding) / column);
}

/** @param {Box | null} focus */
function zoom(focus) {
  zoomed = focus;
  const { left, width } = data.sizes;
  const shown = focus ?? { x: left, width, depth: 0 };
  const scale = width / shown.width;
  for (const box of boxes.values()) {
    const overlaps =
      box.x < shown.x + shown.width - ROUNDING && box.x + box.width > shown.x + ROUNDING;
    const isAncestor = box.depth < shown.depth;
    box.group.classList.toggle("hidden", !overlaps);
    box.group.classList.toggle("ancestor", isAncestor);
    if (overlaps && isAncestor) place(box, left, width);
    else if (overlaps) place(box, left + (box.x - shown.x) * scale, box.width * scale);
  }
  reset.hidden = shown.width === width && shown.depth === 0;
}

/** @param {Uint8Array} matches */
function matchedShares(matches) {
  stacks ??= decodeStacks(data.stacks);
  const deepest = deepestMatches(stacks, matches, false);
  const sums = data.seriesNames.map((name) => ({ name, matched: 0, total: 0 }));
  data.weights.forEach((weight, stack) => {
    const sum = sums[data.series[stack]];
    sum.total += weight;
    if (deepest[stack]) sum.matched += weight;
  });
  return sums
    .map(({ name, matched, total }) => percent(matched, total) + (sums[1] ? ` of ${name}` : ""))
    .join(", ");
}

function search() {
  const matches = matchNames(data.names, input.value);
  frames.classList.toggle("searching", input.value !== "");
  for (const box of boxes.values())
    box.group.classList.toggle("match", box.depth > 0 && matches[box.name] === 1);
  matched.textContent = input.value && `Matched ${matchedShares(matches)}`;
}

/**
 * @template {object} Properties
 * @param {string} tag
 * @param {Properties} properties
 */
function html(tag, properties) {
  return Object.assign(document.createElementNS(XHTML, tag), properties);
}

/** @param {Event} event */
function boxAt(event) {
  return boxes.get(/** @type {Element} */ (event.target).parentElement) ?? null;
}

/**
 * The name gives way, and the figures never do. The caption stays, for its name to be copied.
 * @param {Box | null} box
 */
function describe(box) {
  if (!box) return;
  described = data.names[box.name];
  const figures = box.caption.slice(described.length).replace("\u200e", "");
  box.title.textContent = `${shortNames.fit(described, TOOLTIP_COLUMNS)}\u200e${figures}`;
  const shownName = html("bdi", { title: described });
  details.replaceChildren(shownName, html("span", { textContent: figures }));
  copy.hidden = false;
  shownName.textContent = shortNames.fit(described, shownName.clientWidth / CAPTION_COLUMN);
}

function copyName() {
  if (described) navigator.clipboard?.writeText(described);
}

/** @param {Element} content */
function addBar(content) {
  const bar = document.createElementNS(SVG, "foreignObject");
  bar.setAttribute("height", String(BAR_HEIGHT));
  bar.append(content);
  picture.append(bar);
  return bar;
}

// The bars have room of their own above and below the picture, and stay in the window.
function placeBars() {
  heading.style.visibility = scrollY > BAR_HEIGHT ? "visible" : "hidden";
  const width = Math.min(size.width, innerWidth);
  const bottom = Math.min(scrollY + innerHeight, size.height + 2 * BAR_HEIGHT);
  [scrollY - BAR_HEIGHT, bottom - 2 * BAR_HEIGHT].forEach((y, index) => {
    for (const [name, value] of Object.entries({ x: scrollX, y, width }))
      bars[index].setAttribute(name, String(value));
  });
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const asksForSearch =
    event.key === "/" || (event.key === "f" && (event.ctrlKey || event.metaKey));
  if (asksForSearch && event.target !== input) {
    event.preventDefault();
    input.focus();
  } else if (event.key === "Escape" && input.value) {
    input.value = "";
    search();
  } else if (event.key === "Escape") {
    zoom(null);
  } else if (event.key === "c" && event.target !== input && !event.ctrlKey && !event.metaKey) {
    copyName();
  }
}

/** @type {Data} */
const data = JSON.parse(byId("data").textContent ?? "");
/** @type {import("../common/stacks.js").Stacks | undefined} */
let stacks;
const shortNames = new ShortNames(data.names);
let described = "";
/** @type {Box | null} */
let zoomed = null;
const frames = byId("frames");
/** @type {Map<Element | null, Box>} */
const boxes = new Map(Array.from(frames.children, (group) => [group, readBox(group)]));

const matched = html("output", { id: "matched" });
const reset = html("button", { id: "reset", textContent: "Reset zoom", hidden: true });
const input = html("input", { id: "search", value: "", placeholder: "Search with a regex" });
const controls = html("div", { id: "controls" });
const heading = html("b", { id: "heading", textContent: byId("title").textContent });
controls.append(heading, matched, reset, input);
const details = html("div", { id: "details" });
const copy = html("button", { id: "copy", textContent: "Copy name (c)", hidden: true });
const footer = html("div", { id: "footer" });
footer.append(details, copy);

const picture = /** @type {SVGSVGElement} */ (/** @type {SVGElement} */ (frames).ownerSVGElement);
const size = { width: picture.width.baseVal.value, height: picture.height.baseVal.value };
picture.setAttribute("height", String(size.height + 2 * BAR_HEIGHT));
picture.setAttribute("viewBox", `0 ${-BAR_HEIGHT} ${size.width} ${size.height + 2 * BAR_HEIGHT}`);
const bars = [addBar(controls), addBar(footer)];

frames.classList.add("live");
frames.addEventListener("click", (event) => zoom(boxAt(event)));
frames.addEventListener("mouseover", (event) => describe(boxAt(event)));
frames.addEventListener("mouseleave", () => describe(zoomed));
copy.addEventListener("click", copyName);
reset.addEventListener("click", () => zoom(null));
input.addEventListener("input", search);
addEventListener("keydown", onKey);
addEventListener("scroll", placeBars);
addEventListener("resize", placeBars);
// A deep graph is mostly thin spires at its far end, so begin at its root.
const root = frames.querySelector('[data-depth="0"]');
if (root && root.getBoundingClientRect().bottom > innerHeight)
  scrollTo(0, size.height + 2 * BAR_HEIGHT);
placeBars();
