// Searching for frames by name.

// Not the dot, which matches itself, nor ".*" and "a|b" as people type them.
const MISREAD_SIGNS = /[\\^$+?()[\]{}]|[^.]\*| \| |operator\|/;

/**
 * A pattern in lower case matches either case. One that is no regular expression is plain text.
 * @param {string} pattern
 * @returns {RegExp}
 */
function compile(pattern) {
  const flags = /[A-Z]/.test(pattern.replace(/\\./g, "")) ? "" : "i";
  try {
    return new RegExp(pattern, flags);
  } catch {
    return new RegExp(pattern.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), flags);
  }
}

/**
 * Names are full of what a regular expression gives a meaning. So a pattern with such signs is
 * that name if one is equal to it, or plain text if some name holds it.
 * @param {string[]} names
 * @param {string} pattern
 * @returns {Uint8Array} 1 for each name that matches.
 */
export function matchNames(names, pattern) {
  /** @type {((name: string) => boolean)[]} */
  const plainTests = [(name) => name === pattern, (name) => name.includes(pattern)];
  for (const test of MISREAD_SIGNS.test(pattern) ? plainTests : [])
    if (names.some(test)) return Uint8Array.from(names, (name) => Number(test(name)));
  const expression = compile(pattern);
  return Uint8Array.from(names, (name) => Number(expression.test(name)));
}

/**
 * @param {import("./stacks.js").Stacks} stacks Of frames.
 * @param {Uint8Array} matches For each frame.
 * @param {boolean} fromEnd Whether depth counts from the end of a stack.
 * @returns {Uint32Array} For each stack, the depth of its deepest match, from 1; else 0.
 */
export function deepestMatches({ count, starts, items }, matches, fromEnd) {
  const deepest = new Uint32Array(count);
  for (let stack = 0; stack < count; stack++) {
    const start = starts[stack];
    const end = starts[stack + 1];
    let depth = end - start;
    while (depth > 0 && !matches[items[fromEnd ? end - depth : start + depth - 1]]) depth--;
    deepest[stack] = depth;
  }
  return deepest;
}
