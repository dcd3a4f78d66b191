// Steps through the boxes that match the search, drawn or not. Only as much of the tree is divided
// as it takes to find the next one.
import { pathTo } from "./tree.js";

/** @typedef {import("./tree.js").Node} Node */
/** @typedef {import("./tree.js").Tree} Tree */
/** @typedef {{ frames: Uint8Array, deepest: Uint32Array }} Search */

const MOST_BEFORE_WRAPPING_BACK = 2000;
const LEAST_SHARE_IN_VIEW = 0.005;
const SHARE_AFTER_ZOOM = 0.05;

/** A binary heap, with the lowest rank on top. */
class Queue {
  /** @type {{ node: Node, rank: number }[]} */
  #items = [];

  /**
   * @param {Node} node
   * @param {number} rank
   */
  push(node, rank) {
    const items = this.#items;
    let at = items.length;
    for (; at > 0 && items[(at - 1) >> 1].rank > rank; at = (at - 1) >> 1)
      items[at] = items[(at - 1) >> 1];
    items[at] = { node, rank };
  }

  pop() {
    const items = this.#items;
    const [top, last] = [items[0], items.pop()];
    if (!last || top === last) return last?.node;
    let at = 0;
    for (let child = 1; child < items.length; at = child, child = 2 * at + 1) {
      if (items[child + 1]?.rank < items[child].rank) child++;
      if (items[child].rank >= last.rank) break;
      items[at] = items[child];
    }
    items[at] = last;
    return top.node;
  }
}

/**
 * Widest first, and in a chart earliest first. No node comes before its parent in either order.
 * @param {Tree} tree
 * @param {Search} search
 * @param {Node} top
 * @param {Node} [skipped] With all below it.
 */
function* matchesUnder(tree, { frames, deepest }, top, skipped) {
  const { chart, rows } = tree.profile;
  const rankOf = (/** @type {Node} */ node) =>
    chart ? (rows.time?.[tree.rows[node.from]] ?? node.x) : -node.width;
  const holdsMatch = (/** @type {Node} */ { from, to, depth }) =>
    tree.rows.subarray(from, to).some((row) => deepest[rows.stack[row]] >= depth);

  const queue = new Queue();
  for (let node = /** @type {Node | undefined} */ (top); node; node = queue.pop()) {
    if (node === skipped) continue;
    if (frames[node.frame]) yield node;
    for (const child of tree.childrenOf(node))
      if (child.width > 0 && holdsMatch(child)) queue.push(child, rankOf(child));
  }
}

export class Matches {
  /** @type {Node[]} */
  #found = [];
  #index = -1;
  #more;

  /**
   * Those under the focus come first.
   * @param {Tree} tree
   * @param {Search} search
   * @param {Node} focus
   */
  constructor(tree, search, focus) {
    this.search = search;
    this.focus = focus; // as the last step left it
    this.#more = (function* () {
      yield* matchesUnder(tree, search, focus);
      yield* matchesUnder(tree, search, tree.root, focus);
    })();
  }

  /**
   * Moves on, and moves `focus` if that is needed to see the match.
   * @param {number} step 1 or -1.
   * @returns {Node | undefined}
   */
  step(step) {
    const next = this.#index < 0 ? 0 : this.#index + step;
    const needed = next < 0 ? MOST_BEFORE_WRAPPING_BACK : next + 1;
    while (this.#found.length < needed) {
      const { value } = this.#more.next();
      if (!value) break;
      this.#found.push(value);
    }
    if (this.#found.length === 0) return undefined;
    this.#index = (next + this.#found.length) % this.#found.length;

    const match = this.#found[this.#index];
    const path = pathTo(match);
    if (!path.includes(this.focus) || match.width < this.focus.width * LEAST_SHARE_IN_VIEW)
      this.focus = path.find(({ width }) => match.width >= width * SHARE_AFTER_ZOOM) ?? match;
    return match;
  }
}
