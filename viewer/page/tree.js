// The call tree. A node is a range of rows, and is divided among its children only when they are
// asked for, so the work follows what is drawn and not the size of the profile.

/**
 * @typedef {object} Node
 * @property {Node | null} parent
 * @property {Node[] | null} children Ask the tree for them.
 * @property {number} frame
 * @property {number} depth 0 for the root, which has no frame.
 * @property {number} from Its rows are `rows` from here...
 * @property {number} to ...up to here.
 * @property {number} x In the terms of `width`.
 * @property {number} width
 * @property {number} value
 * @property {number} before
 */

/**
 * @typedef {object} Shape
 * @property {boolean} inverted Merge stacks from their innermost frames.
 * @property {boolean} bySize Put the widest child first, not the first by name.
 * @property {string} widths In a comparison: "before", "after" or "both".
 */

const NO_FRAME = -1;

export class Tree {
  /**
   * @param {import("./profile.js").Choice} choice
   * @param {Shape} shape
   */
  constructor(choice, shape) {
    const { profile } = choice;
    this.profile = profile;
    this.shape = shape;
    this.rows = choice.rows.slice();
    this.frameAt = new Int32Array(this.rows.length); // scratch, beside `rows`
    this.slots = new Uint32Array(profile.frames.length + 1); // scratch, by frame + 1
    this.root = this.#createNode(null, NO_FRAME, 0, this.rows.length);
  }

  /**
   * Where the frame at `depth` of a row is in the stacks' items, or -1 past the row's end.
   * @param {number} row
   * @param {number} depth
   */
  itemOf(row, depth) {
    const stack = this.profile.rows.stack[row];
    const { starts } = this.profile.stacks;
    if (depth > starts[stack + 1] - starts[stack]) return -1;
    return this.shape.inverted ? starts[stack + 1] - depth : starts[stack] + depth - 1;
  }

  /**
   * @param {number} value
   * @param {number} before
   */
  widthOf(value, before) {
    const { widths } = this.shape;
    return (widths === "before" ? 0 : value) + (widths === "after" ? 0 : before);
  }

  /** @param {Node} node */
  childrenOf(node) {
    return (node.children ??= this.#divide(node));
  }

  /**
   * The node at `depth` on the path of `row`, or the deepest one above it. The row need not be one
   * of the tree's, so a zoom outlasts a change of the time range.
   * @param {number} row
   * @param {number} depth
   */
  find(row, depth) {
    let node = this.root;
    while (node.depth < depth) {
      const children = this.childrenOf(node);
      const at = this.profile.chart ? this.rows.indexOf(row, node.from) : -1;
      const frame = this.profile.stacks.items[this.itemOf(row, node.depth + 1)];
      const next = children.find((child) =>
        this.profile.chart ? child.from <= at && at < child.to : child.frame === frame,
      );
      if (!next?.width) break;
      node = next;
    }
    return node;
  }

  /**
   * @param {Node | null} parent
   * @param {number} frame
   * @param {number} from
   * @param {number} to
   * @returns {Node}
   */
  #createNode(parent, frame, from, to) {
    let value = 0;
    let before = 0;
    for (let at = from; at < to; at++) {
      value += this.profile.value[this.rows[at]];
      before += this.profile.before[this.rows[at]];
    }
    before *= this.profile.scale;
    const depth = parent ? parent.depth + 1 : 0;
    const width = this.widthOf(value, before);
    return { parent, children: null, frame, depth, from, to, x: 0, width, value, before };
  }

  /** @param {Node} node */
  #divide(node) {
    const { items } = this.profile.stacks;
    let isMixed = false;
    for (let at = node.from; at < node.to; at++) {
      const item = this.itemOf(this.rows[at], node.depth + 1);
      this.frameAt[at] = item < 0 ? NO_FRAME : items[item];
      isMixed ||= this.frameAt[at] !== this.frameAt[node.from];
    }
    if (isMixed && !this.profile.chart) this.#groupByFrame(node);

    const runs = this.#findRuns(node);
    if (this.shape.bySize)
      runs.sort((a, b) => Number(a.frame < 0) - Number(b.frame < 0) || b.width - a.width);
    let x = node.x;
    for (const run of runs) {
      run.x = x;
      x += run.width;
    }
    return runs.filter((run) => run.frame !== NO_FRAME);
  }

  /**
   * A counting sort of the node's rows by `frameAt`.
   * @param {Node} node
   */
  #groupByFrame({ from, to }) {
    const { slots } = this;
    const rows = this.rows.slice(from, to);
    const frames = this.frameAt.slice(from, to);
    const seen = [];
    for (const frame of frames) if (slots[frame + 1]++ === 0) seen.push(frame);

    let next = from;
    for (const frame of Int32Array.from(seen).sort()) {
      const count = slots[frame + 1];
      slots[frame + 1] = next;
      next += count;
    }
    for (let i = 0; i < rows.length; i++) {
      const at = slots[frames[i] + 1]++;
      this.rows[at] = rows[i];
      this.frameAt[at] = frames[i];
    }
    for (const frame of seen) slots[frame + 1] = 0;
  }

  /**
   * A node for each run of one frame, and for each run of rows that end here.
   * @param {Node} node
   */
  #findRuns(node) {
    const { frameAt, rows } = this;
    const { thread } = this.profile.rows;
    const splitsThreads = this.profile.chart && node.depth === 0;
    const runs = [];
    for (let from = node.from, at = from + 1; at <= node.to; at++) {
      const goesOn =
        at < node.to &&
        frameAt[at] === frameAt[from] &&
        (!splitsThreads || thread[rows[at]] === thread[rows[from]]);
      if (goesOn) continue;
      runs.push(this.#createNode(node, frameAt[from], from, at));
      from = at;
    }
    return runs;
  }
}

/**
 * From the root down to `node`.
 * @param {Node} node
 */
export function pathTo(node) {
  const path = [node];
  for (let above = node.parent; above; above = above.parent) path.push(above);
  return path.reverse();
}
