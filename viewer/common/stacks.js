// Stacks as src/write/flame/stack_code.h describes them.

/**
 * Stack `i` is `items` from `starts[i]` up to `starts[i + 1]`.
 * @typedef {{ count: number, starts: Uint32Array, items: Uint32Array }} Stacks
 */

const BASE = 26;
const ZERO_THAT_GOES_ON = "A".charCodeAt(0);
const ZERO_THAT_ENDS = "a".charCodeAt(0);

export class NumberReader {
  #at = 0;

  /** @param {string} text */
  constructor(text) {
    this.text = text;
  }

  get isDone() {
    return this.#at >= this.text.length;
  }

  next() {
    let number = 0;
    for (let place = 1; !this.isDone; place *= BASE) {
      const letter = this.text.charCodeAt(this.#at++);
      if (letter >= ZERO_THAT_ENDS) return number + place * (letter - ZERO_THAT_ENDS);
      number += place * (letter - ZERO_THAT_GOES_ON);
    }
    return number;
  }
}

/** @param {string} text */
function decodeNumbers(text) {
  const numbers = new Uint32Array(text.length);
  let count = 0;
  for (const reader = new NumberReader(text); !reader.isDone; ) numbers[count++] = reader.next();
  return numbers.subarray(0, count);
}

/**
 * @param {string} text
 * @returns {Stacks}
 */
export function decodeStacks(text) {
  const code = decodeNumbers(text);
  let count = 0;
  let size = 0;
  for (let at = 0; at < code.length; at += 2 + code[at + 1]) {
    count++;
    size += code[at] + code[at + 1];
  }

  const starts = new Uint32Array(count + 1);
  const items = new Uint32Array(size);
  for (let stack = 0, at = 0, end = 0; stack < count; stack++) {
    const shared = code[at++];
    const added = code[at++];
    for (let i = 0; i < shared; i++) items[end++] = items[starts[stack - 1] + i];
    for (let i = 0; i < added; i++) items[end++] = code[at++];
    starts[stack + 1] = end;
  }
  return { count, starts, items };
}
