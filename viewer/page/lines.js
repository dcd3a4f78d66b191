// The selected function's cost by line, with its source if the page has that.
import { percent } from "../common/percent.js";
import { byId, create } from "./dom.js";
import { linesOf } from "./functions.js";
import { quantity } from "./quantity.js";

/** @typedef {import("./functions.js").Line} Line */
/** @typedef {import("./profile.js").Choice} Choice */

// As in src/analyze/source_files.h.
const CONTEXT = 4;
const MOST_CALLS = 3;
const CALL_COLUMNS = 32;

/** @param {Line} line */
const heatOf = ({ total }) => total.value + total.before;

/**
 * @param {Choice} choice
 * @param {Line | undefined} line
 */
function costCells({ profile, event, value }, line) {
  const weights = profile.comparison
    ? [line?.total.before, line?.total.value]
    : [line?.self.value, line?.total.value];
  return weights.map((weight) => {
    const title = weight && !profile.comparison ? percent(weight, value) : "";
    return create("td", { title }, weight ? quantity(weight, event) : "");
  });
}

/**
 * @param {Choice} choice
 * @param {Line | undefined} line
 * @param {(id: number) => void} select
 */
function callButtons({ profile }, line, select) {
  const calls = [...(line?.calls ?? [])].sort((a, b) => b[1] - a[1]).slice(0, MOST_CALLS);
  return calls.map(([frame]) => {
    const { name, kind } = profile.frames[frame];
    const properties = { className: kind, title: name, onclick: () => select(frame) };
    return create("button", properties, `↳ ${profile.shortNames.fit(name, CALL_COLUMNS)}`);
  });
}

/** @param {string[]} texts */
function sharedIndent(texts) {
  const indents = texts.filter(Boolean).map((text) => text.search(/\S/));
  return indents.reduce((least, indent) => Math.min(least, indent), indents[0] ?? 0);
}

/**
 * @param {string} className
 * @param {string} text
 */
function remarkRow(className, text) {
  return create("tr", { className }, create("td", { colSpan: 4, title: text }, text));
}

/**
 * @param {Choice} choice
 * @param {Line[]} lines Those of one file.
 * @param {(id: number) => void} select
 * @param {Line} hottest
 */
function rowsOfFile(choice, lines, select, hottest) {
  const { places, texts, sources } = choice.profile;
  const [, , file, , sourceIndex] = places[lines[0].place];
  const source = sources?.[sourceIndex ?? -1];
  const text = new Map(source?.lines);
  const byNumber = new Map(lines.map((line) => [texts[file] ? places[line.place][3] : 0, line]));
  const numbers = new Set(byNumber.keys());
  for (const number of [...numbers].filter(Boolean)) {
    for (let near = number - CONTEXT; near <= number + CONTEXT; near++)
      if (text.has(near)) numbers.add(near);
  }

  const rows = [remarkRow("file", texts[file] || "No line information")];
  if (source?.problem) rows.push(remarkRow("problem", `No source: ${source.problem}`));
  const indent = sharedIndent([...numbers].map((number) => text.get(number) ?? ""));
  let last = 0;
  for (const number of [...numbers].sort((a, b) => a - b)) {
    const line = byNumber.get(number);
    if (text.size && last && number > last + 1) rows.push(remarkRow("gap", "⋮"));
    last = number;
    const code = create("code", {}, number ? (text.get(number) ?? "").slice(indent) : "[no line]");
    const row = create(
      "tr",
      { className: line === hottest ? "costly hottest" : line ? "costly" : "" },
      ...costCells(choice, line),
      create("td", { className: "number" }, number ? String(number) : ""),
      create("td", { className: "text" }, code, ...callButtons(choice, line, select)),
    );
    if (line) row.style.setProperty("--heat", String(heatOf(line) / heatOf(hottest) || 0));
    rows.push(row);
  }
  return rows;
}

/**
 * @param {Choice} choice
 * @param {number} id
 * @param {(id: number) => void} select
 */
export function showLines(choice, id, select) {
  const { places, comparison } = choice.profile;
  const lines = linesOf(choice, id).sort((a, b) => heatOf(b) - heatOf(a));
  /** @type {Map<string, Line[]>} */
  const files = new Map();
  for (const line of lines) {
    const [, module, file, , source] = places[line.place];
    const key = String([module, file, source]);
    if (!files.get(key)?.push(line)) files.set(key, [line]);
  }

  const scroller = byId("lines");
  const hadFocus = scroller.contains(document.activeElement);
  const titles = [...(comparison ? ["Before", "After"] : ["Self", "Total"]), "Line", ""];
  byId("line-columns").replaceChildren(...titles.map((title) => create("th", {}, title)));
  byId("line-rows").replaceChildren(
    ...[...files.values()].flatMap((each) => rowsOfFile(choice, each, select, lines[0])),
  );
  const hottest = /** @type {HTMLElement | null} */ (scroller.querySelector(".hottest"));
  scroller.scrollTo(0, (hottest?.offsetTop ?? 0) - scroller.clientHeight / 2);
  if (hadFocus) scroller.focus();
}
