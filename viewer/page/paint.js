// Draws the levels that are in view on a canvas.
import { fitLabel } from "../common/label.js";
import { fillOfChange, fillOfFrame } from "./fills.js";

/** @typedef {import("./tree.js").Node} Node */

/**
 * @typedef {object} Scene
 * @property {import("./tree.js").Tree} tree
 * @property {Node} focus
 * @property {boolean} growsUp
 * @property {{ frames: Uint8Array, deepest: Uint32Array } | null} search
 * @property {number} selected A function, whose frames get an outline.
 */

/**
 * @typedef {object} Viewport
 * @property {number} width In CSS pixels, as are the next two.
 * @property {number} height
 * @property {number} scrolled Away from the root.
 * @property {{ x: number, width: number }} span The part of the tree that fills the width.
 * @property {boolean} growsUp
 */

export const ROW_HEIGHT = 19;
const BOX_HEIGHT = ROW_HEIGHT - 1;
const PADDING = 4;
const ROUNDED_FROM_WIDTH = 12;
const SPACED_FROM_WIDTH = 3;
const CORNER = 3;
const ANCESTOR_OPACITY = 0.6;
const HATCH_SIZE = 6;

/**
 * @param {Viewport} viewport
 * @param {{ x: number, width: number }} span
 * @param {number} depth
 */
export function boxOf(viewport, span, depth) {
  const scale = viewport.width / (viewport.span.width || 1);
  const start = (span.x - viewport.span.x) * scale;
  const x = Math.max(start, 0);
  const fromRoot = depth * ROW_HEIGHT - viewport.scrolled;
  return {
    x,
    y: viewport.growsUp ? viewport.height - fromRoot - BOX_HEIGHT : fromRoot,
    width: Math.min(start + span.width * scale, viewport.width) - x,
    height: BOX_HEIGHT,
  };
}

/** @param {string} colour */
function hatchTile(colour) {
  const tile = Object.assign(document.createElement("canvas"), {
    width: HATCH_SIZE,
    height: HATCH_SIZE,
  });
  const context = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
  context.fillStyle = colour;
  context.fillRect(0, 0, HATCH_SIZE, HATCH_SIZE);
  context.fillStyle = "#fff6";
  for (let y = 0; y < HATCH_SIZE; y++) {
    for (const step of [1, 2]) context.fillRect((2 * HATCH_SIZE - y - step) % HATCH_SIZE, y, 1, 1);
  }
  return tile;
}

/** @param {Element} element */
function readTheme(element) {
  const style = getComputedStyle(element);
  const property = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`);
  return {
    font: `${style.fontSize} ${style.fontFamily}`,
    label: property("frame-label"),
    plain: property("frame-plain"),
    plainLabel: property("muted"),
    match: property("frame-match"),
    outline: property("text"),
    track: property("page"),
    busy: property("bar"),
    waiting: property("bar-less"),
    opacity: Number(property("frame-opacity")),
  };
}

/**
 * Sizes and clears a canvas, and sets it up for text.
 * @param {HTMLCanvasElement} canvas
 * @param {{ width: number, height: number }} size
 */
export function prepareCanvas(canvas, { width, height }) {
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  const theme = readTheme(canvas);
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = theme.font;
  context.textBaseline = "middle";
  context.strokeStyle = theme.outline;
  return { context, theme, columnWidth: context.measureText("0").width };
}

export class Painter {
  /** @type {Map<string, CanvasPattern | null>} */
  #hatches = new Map();

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.theme = readTheme(canvas);
    this.columnWidth = 1;
  }

  /**
   * @param {Scene} scene
   * @param {import("./layout.js").Level[]} levels
   * @param {Viewport} viewport
   */
  paint(scene, levels, viewport) {
    this.#clear(viewport);
    const first = Math.floor(viewport.scrolled / ROW_HEIGHT);
    const end = Math.ceil((viewport.scrolled + viewport.height) / ROW_HEIGHT);
    for (let depth = first; depth < Math.min(end, levels.length); depth++) {
      for (const crowd of levels[depth].crowds)
        this.#paintCrowd(scene, crowd, boxOf(viewport, crowd, depth));
      for (const node of levels[depth].nodes)
        this.#paintNode(scene, node, boxOf(viewport, node, depth));
    }
  }

  /**
   * Squeezes all rows into the viewport, without labels.
   * @param {Scene} scene
   * @param {Node[][]} rows
   * @param {Viewport} viewport
   */
  paintSmall(scene, rows, viewport) {
    this.#clear(viewport);
    this.context.globalAlpha = this.theme.opacity;
    const height = viewport.height / rows.length;
    rows.forEach((nodes, index) => {
      const fromRoot = Math.floor(index * height);
      const rowHeight = Math.max(Math.floor((index + 1) * height) - fromRoot, 1);
      const y = viewport.growsUp ? viewport.height - fromRoot - rowHeight : fromRoot;
      for (const node of nodes) {
        const { x, width } = boxOf(viewport, node, 0);
        this.context.fillStyle = this.#fillOf(scene, node);
        this.context.fillRect(x, y, width, rowHeight);
      }
    });
  }

  /** @param {Viewport} viewport */
  #clear(viewport) {
    Object.assign(this, prepareCanvas(this.canvas, viewport));
  }

  /**
   * @param {Scene} scene
   * @param {Node} node
   * @returns {string | CanvasPattern}
   */
  #fillOf({ tree: { profile }, search }, node) {
    if (!node.parent) return this.theme.plain;
    if (search) return search.frames[node.frame] ? this.theme.match : this.theme.plain;

    const { colour, hatched } = profile.comparison
      ? fillOfChange(profile, node, node.frame)
      : fillOfFrame(profile, node.frame);
    if (!hatched) return colour;
    if (!this.#hatches.has(colour))
      this.#hatches.set(colour, this.context.createPattern(hatchTile(colour), "repeat"));
    return this.#hatches.get(colour) ?? colour;
  }

  /**
   * @param {Scene} scene
   * @param {Node} node
   * @param {ReturnType<typeof boxOf>} box
   */
  #paintNode(scene, node, { x, y, width, height }) {
    if (width <= 0) return;
    const { context, theme } = this;
    const { profile } = scene.tree;
    const fill = this.#fillOf(scene, node);
    const inner = width < SPACED_FROM_WIDTH ? width : width - 1;
    context.globalAlpha = node.depth < scene.focus.depth ? ANCESTOR_OPACITY : theme.opacity;
    context.fillStyle = fill;
    if (width < ROUNDED_FROM_WIDTH) {
      context.fillRect(x, y, inner, height);
    } else {
      context.beginPath();
      context.roundRect(x, y, inner, height, CORNER);
      context.fill();
    }

    context.globalAlpha = 1;
    if (scene.selected >= 0 && profile.functionOf[node.frame] === scene.selected)
      context.strokeRect(x + 0.5, y + 0.5, Math.max(inner - 1, 0), height - 1);
    if (width < ROUNDED_FROM_WIDTH) return;

    const frame = profile.frames[node.frame];
    const label = fitLabel(frame?.name ?? "all", (width - 2 * PADDING) / this.columnWidth);
    if (!label) return;
    context.font = frame?.kind === "inlined" ? `italic ${theme.font}` : theme.font;
    context.fillStyle = fill === theme.plain ? theme.plainLabel : theme.label;
    context.fillText(label, x + PADDING, y + height / 2 + 0.5);
  }

  /**
   * A crowd is a plain strip. A search colours as much of it as holds a match.
   * @param {Scene} scene
   * @param {import("./layout.js").Crowd} crowd
   * @param {ReturnType<typeof boxOf>} box
   */
  #paintCrowd({ tree, search }, crowd, { x, y, width, height }) {
    if (width <= 0) return;
    const { context, theme } = this;
    context.fillStyle = theme.plain;
    context.fillRect(x, y, width, height);
    if (!search) return;

    const { rows, value, before, scale } = tree.profile;
    let matched = 0;
    for (const node of crowd.nodes) {
      for (let at = node.from; at < node.to; at++) {
        const row = tree.rows[at];
        if (search.deepest[rows.stack[row]] >= node.depth)
          matched += tree.widthOf(value[row], before[row] * scale);
      }
    }
    context.fillStyle = theme.match;
    if (matched) context.fillRect(x, y, Math.max((width * matched) / crowd.width, 1), height);
  }
}
