// The flame graph as a control: scrolling, pointing, and a cursor for the keyboard.
import { byId } from "./dom.js";
import { layOut } from "./layout.js";
import { Overview } from "./overview.js";
import { boxOf, Painter, ROW_HEIGHT } from "./paint.js";
import { fillTooltip, hideTooltip, placeTooltip } from "./tooltip.js";

/** @typedef {import("./tree.js").Node} Node */
/** @typedef {import("./model.js").Shown} Scene */

const ZOOM_MS = 160;
const ANCESTORS_IN_VIEW = 3;

export class Graph {
  /** @type {Node | null} Under the pointer, or reached with the keyboard. */
  cursor = null;
  /** @type {import("./layout.js").Level[]} */
  #levels = [];
  #scroller = byId("graph");
  #painter = new Painter(/** @type {HTMLCanvasElement} */ (byId("canvas")));
  #overview = new Overview((distance) =>
    this.#scrollTo(distance - this.#scroller.clientHeight / 2),
  );
  /** @type {{ from: Node, began: number } | null} */
  #zooming = null;
  #nextPaint = 0;
  #painted = { width: 0, height: 0, scrolled: 0 };
  #scene;

  /**
   * @param {Scene} scene
   * @param {(node: Node) => void} onChoose
   */
  constructor(scene, onChoose) {
    this.#scene = scene;
    const scroller = this.#scroller;
    scroller.addEventListener("scroll", () => this.#followViewport());
    scroller.addEventListener("pointermove", (event) => this.#point(event));
    scroller.addEventListener("pointerleave", () => this.setCursor(null));
    scroller.addEventListener("blur", () => this.setCursor(null));
    scroller.addEventListener("click", (event) => {
      const node = this.#nodeAt(event);
      if (node) onChoose(node);
    });
    new ResizeObserver(() => this.#followViewport()).observe(byId("stages"));
  }

  /** @param {Scene} scene */
  show(scene) {
    const last = this.#scene;
    this.#scene = scene;
    this.#scroller.classList.toggle("grows-up", scene.growsUp);
    if (scene.focus !== last.focus || scene.growsUp !== last.growsUp || !this.#levels.length) {
      const isCalm = matchMedia("(prefers-reduced-motion)").matches;
      const isZoom = scene.tree === last.tree && scene.focus !== last.focus && !isCalm;
      this.#zooming = isZoom ? { from: last.focus, began: performance.now() } : null;
      this.setCursor(null);
      this.#layOut();
      this.#scrollToFocus(scene.tree !== last.tree);
    }
    this.#overview.show(scene, this.#levels, this.#scroller.clientHeight);
    this.#paint();
  }

  /** @param {Node | null} node */
  setCursor(node) {
    if (node && node !== this.cursor) fillTooltip(this.#scene, node);
    this.cursor = node;
    const outline = byId("cursor");
    outline.hidden = !node;
    this.#scroller.classList.toggle("points", node !== null);
    if (!node) return hideTooltip();

    const { x, y, width, height } = boxOf(this.#viewport(), node, node.depth);
    outline.style.cssText = `left:${x}px;top:${y}px;width:${width - 1}px;height:${height}px`;
    const origin = this.#scroller.getBoundingClientRect();
    placeTooltip(origin.x + x, origin.y + y + height / 2);
  }

  /** @param {string} key An arrow. */
  moveCursor(key) {
    const { cursor } = this;
    if (!cursor) return this.reveal(this.#scene.focus);
    const { nodes } = this.#levels[cursor.depth];
    if (key === "ArrowLeft") return this.reveal(nodes[nodes.indexOf(cursor) - 1] ?? cursor);
    if (key === "ArrowRight") return this.reveal(nodes[nodes.indexOf(cursor) + 1] ?? cursor);
    if ((key === "ArrowDown") === this.#scene.growsUp) return this.reveal(cursor.parent ?? cursor);

    const children = this.#levels[cursor.depth + 1]?.nodes.filter((n) => n.parent === cursor);
    this.reveal(children?.sort((a, b) => b.width - a.width)[0] ?? cursor);
  }

  /**
   * Scrolls to a node that is drawn, and puts the cursor on it.
   * @param {Node} node
   */
  reveal(node) {
    const { scrolled, height } = this.#viewport();
    const near = node.depth * ROW_HEIGHT;
    this.#scrollTo(Math.min(Math.max(scrolled, near + ROW_HEIGHT - height), near));
    this.#followViewport();
    this.#scroller.focus();
    this.setCursor(node);
  }

  /** @returns {import("./paint.js").Viewport} */
  #viewport() {
    const { clientWidth: width, clientHeight: height, scrollTop } = this.#scroller;
    const { focus: span, growsUp } = this.#scene;
    return {
      width,
      height,
      scrolled: Math.max(growsUp ? -scrollTop : scrollTop, 0),
      span,
      growsUp,
    };
  }

  #layOut() {
    this.#levels = layOut(this.#scene.tree, this.#scene.focus, innerWidth);
    byId("extent").style.height = `${this.#levels.length * ROW_HEIGHT}px`;
  }

  #followViewport() {
    const { width, height, scrolled } = this.#viewport();
    const painted = this.#painted;
    if (width === painted.width && height === painted.height && scrolled === painted.scrolled)
      return;
    if (width !== painted.width || height !== painted.height) {
      this.#layOut();
      this.#overview.show(this.#scene, this.#levels, height);
    }
    this.setCursor(null);
    this.#paint();
  }

  /** @param {number} scrolled */
  #scrollTo(scrolled) {
    this.#scroller.scrollTop = this.#scene.growsUp ? -scrolled : scrolled;
  }

  /**
   * Leaves the focus where it is, if that gives room to what it calls.
   * @param {boolean} always
   */
  #scrollToFocus(always) {
    const { scrolled, height } = this.#viewport();
    const near = this.#scene.focus.depth * ROW_HEIGHT;
    if (always || near < scrolled || near > scrolled + height / 2)
      this.#scrollTo(Math.max(near - ANCESTORS_IN_VIEW * ROW_HEIGHT, 0));
  }

  #paint() {
    cancelAnimationFrame(this.#nextPaint);
    const viewport = this.#viewport();
    const progress = this.#zooming ? (performance.now() - this.#zooming.began) / ZOOM_MS : 1;
    if (this.#zooming && progress < 1) {
      viewport.span = between(this.#zooming.from, viewport.span, progress);
      this.#nextPaint = requestAnimationFrame(() => this.#paint());
    }
    this.#painter.paint(this.#scene, this.#levels, viewport);
    this.#overview.frame(viewport);
    this.#painted = viewport;
  }

  /** @param {MouseEvent} event */
  #nodeAt({ clientX, clientY }) {
    const { width, height, scrolled, span, growsUp } = this.#viewport();
    const origin = this.#scroller.getBoundingClientRect();
    const y = clientY - origin.y;
    const depth = Math.floor(((growsUp ? height - y : y) + scrolled) / ROW_HEIGHT);
    const x = span.x + ((clientX - origin.x) / width) * span.width;
    return (
      this.#levels[depth]?.nodes.find((node) => node.x <= x && x < node.x + node.width) ?? null
    );
  }

  /** @param {PointerEvent} event */
  #point(event) {
    this.setCursor(this.#nodeAt(event));
    if (this.cursor) placeTooltip(event.clientX, event.clientY);
  }
}

/**
 * One moment of a zoom, which starts fast and slows down.
 * @param {{ x: number, width: number }} from
 * @param {{ x: number, width: number }} to
 * @param {number} progress From 0 to 1.
 */
function between(from, to, progress) {
  const eased = 1 - (1 - progress) ** 3;
  const width = from.width * (to.width / from.width) ** eased;
  const travelled =
    to.width === from.width ? eased : (width - from.width) / (to.width - from.width);
  return { x: from.x + (to.x - from.x) * travelled, width };
}
