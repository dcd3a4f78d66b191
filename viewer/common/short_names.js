// Shortens long names for tables and captions, and keeps those apart that would then read the same.
import { fitLabel } from "./label.js";

const SHORTEST_LONG_NAME = 16;
const WORD = /[\p{L}\p{N}_]/u;
const INNERMOST_LIST = /(?<!operator[<-]?)<[^<>]*>|(?<!operator|^|::|\.)\([^()]+\)/g;
const MOST_NESTING = 40;

/**
 * The name without what its template and parameter lists hold.
 * @param {string} name
 */
function outlineOf(name) {
  const start = name.startsWith("<") ? 1 : 0; // Rust's <Type as Trait>::method
  let rest = name.slice(start);
  for (let depth = 0, last = ""; rest !== last && depth < MOST_NESTING; depth++) {
    last = rest;
    rest = rest.replace(INNERMOST_LIST, (list) => (list[0] === "<" ? "\0" : "\x7f"));
  }
  return name.slice(0, start) + rest.replaceAll("\0", "<…>").replaceAll("\x7f", "(…)");
}

/**
 * @param {string} a
 * @param {string} b
 */
function sharedLength(a, b) {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/**
 * The word of `name` in which another name departs from it, at `at`.
 * @param {string} name
 * @param {number} at
 */
function wordAt(name, at) {
  let from = at;
  let to = at;
  while (from > 0 && WORD.test(name[from - 1])) from--;
  while (to < name.length && WORD.test(name[to])) to++;
  return name.slice(from, to > at ? to : at + 1) || "end";
}

/**
 * @param {string} outline
 * @param {number} columns
 */
function cut(outline, columns) {
  return fitLabel(outline, columns).replace(/…>?:?…/, "…");
}

/**
 * Keeps the end, which holds the last of the differences.
 * @param {string} text
 * @param {number} columns
 */
function tail(text, columns) {
  const characters = [...text];
  return characters.length > columns ? `…${characters.slice(1 - columns).join("")}` : text;
}

export class ShortNames {
  /** @type {Map<string, string> | undefined} */
  #outlines;
  /** @type {Map<number, Map<string, string[]>>} By columns: the names behind each short form. */
  #alike = new Map();

  /** @param {string[]} names */
  constructor(names) {
    this.names = names;
  }

  /**
   * Such as "std::sort<…> ‹Apple›", if there is a std::sort<Pear> too.
   * @param {string} name
   * @param {number} columns
   */
  fit(name, columns) {
    columns = Math.max(Math.floor(columns), SHORTEST_LONG_NAME);
    if (name.length <= columns) return name;
    this.#outlines ??= new Map(this.names.map((each) => [each, outlineOf(each)]));
    const outline = this.#outlines.get(name) ?? name;
    const stemColumns = Math.floor(columns / 2);
    const rivals = this.#alikeIn(stemColumns).get(cut(outline, stemColumns)) ?? [];
    const whole = cut(outline, columns);
    const readsTheSame = (/** @type {string} */ rival) =>
      rival !== name && cut(this.#outlines?.get(rival) ?? rival, columns) === whole;
    if (!rivals.some(readsTheSame)) return whole;

    const forks = new Set(rivals.filter((r) => r !== name).map((r) => sharedLength(name, r)));
    const words = new Set([...forks].sort((a, b) => a - b).map((at) => wordAt(name, at)));
    const room = columns - " ‹›".length;
    const differences = tail([...words].join(" "), room - Math.min(stemColumns, outline.length));
    return `${cut(outline, room - differences.length)} ‹${differences}›`;
  }

  /** @param {number} columns */
  #alikeIn(columns) {
    let groups = this.#alike.get(columns);
    if (groups) return groups;
    groups = new Map();
    for (const [name, outline] of this.#outlines ?? []) {
      const short = cut(outline, columns);
      if (!groups.get(short)?.push(name)) groups.set(short, [name]);
    }
    this.#alike.set(columns, groups);
    return groups;
  }
}
