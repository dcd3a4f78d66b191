// The timeline as a control: dragging a range, zooming, and opening a thread into its stacks.
import { byId } from "./dom.js";
import { remembered } from "./model.js";
import { moment } from "./quantity.js";
import { periodText } from "./samples.js";
import { connectRange, shadeAround, showAxis, showRange } from "./time_axis.js";
import { fillCard, hideTooltip, placeTooltip } from "./tooltip.js";
import { LEVEL_HEIGHT, TRACK_HEIGHT, TrackPainter } from "./track_paint.js";
import { boxesOf, columnsOf, sharedLevels, wholePeriod } from "./tracks.js";

/** @typedef {import("./samples.js").Period} Period */
/** @typedef {import("./tracks.js").Track} Track */
/** @typedef {import("./model.js").Shown["time"]} Scene */

const SHORTEST_DRAG = 3; // pixels
const WHEEL_ZOOM = 0.004;
const NONE = "none";

export class Timeline {
  /** @type {import("./track_paint.js").Lane[]} */
  #lanes = [];
  #scroller = byId("tracks");
  #cursor = 0; // a lane, for the keyboard
  /** @type {number | null} Where the pointer went down. */
  #dragStart = null;
  /** @type {Track | undefined} */
  #open;
  #scene;
  // Emptied when any argument changes.
  #cacheFor = remembered(
    /** @type {(...keys: unknown[]) => Map<Track, import("./tracks.js").Columns>} */ (
      () => new Map()
    ),
  );

  /**
   * @param {import("./profile.js").Profile} profile
   * @param {Scene} scene
   * @param {import("./state.js").Update} update
   */
  constructor(profile, scene, update) {
    this.profile = profile;
    this.update = update;
    this.#scene = scene;
    this.whole = wholePeriod(profile);
    byId("toggle-timeline").hidden = !profile.samples;
    byId("waiting-key").hidden = !profile.rows.waits;
    if (!profile.samples) return;

    connectRange(profile.samples, this.whole, update);
    byId("range-zoom").onclick = () => this.zoomToRange();
    const scroller = this.#scroller;
    scroller.addEventListener("pointerdown", (event) => this.#press(event));
    scroller.addEventListener("pointermove", (event) => this.#point(event));
    scroller.addEventListener("pointerup", (event) => this.#release(event));
    scroller.addEventListener("pointercancel", () => this.#endDrag());
    scroller.addEventListener("pointerleave", hideTooltip);
    scroller.addEventListener("wheel", (event) => this.#turnWheel(event), { passive: false });
    for (const type of ["scroll", "focus", "blur"])
      scroller.addEventListener(type, () => this.#paint());
    new ResizeObserver(() => requestAnimationFrame(() => this.#draw())).observe(byId("time-area"));
  }

  /** @param {Scene} scene */
  show(scene) {
    this.#scene = scene;
    if (!this.profile.samples) return;
    showRange(scene.range, scene.zoomed);
    this.#draw();
  }

  zoomToRange() {
    if (!this.#scene.range) return;
    this.update({ window: periodText(this.#scene.range) });
    this.#scroller.focus();
  }

  /** @param {string} key An arrow, or Enter. */
  onKey(key) {
    const step = key === "ArrowLeft" || key === "ArrowUp" ? -1 : 1;
    if (key === "Enter") return this.#toggle(this.#lanes[this.#cursor]?.track);
    if (key === "ArrowLeft" || key === "ArrowRight") return this.#shiftRange(step);
    this.#cursor = Math.min(Math.max(this.#cursor + step, 0), this.#lanes.length - 1);
    this.#reveal(this.#lanes[this.#cursor]?.y ?? 0, TRACK_HEIGHT);
    this.#paint();
  }

  get #period() {
    return this.#scene.zoomed ?? this.whole;
  }

  get #width() {
    return byId("time-area").clientWidth;
  }

  /** @param {Track} track */
  #columnsOf(track) {
    const { tracks, search } = this.#scene;
    const cache = this.#cacheFor(tracks, this.#period, this.#width, search?.stacks);
    const columns =
      cache.get(track) ?? columnsOf(this.profile, track, this.#period, this.#width, search?.stacks);
    cache.set(track, columns);
    return columns;
  }

  // Unless the user has chosen, zooming in opens the first thread that ran in that time.
  #trackToOpen() {
    const { tracks, open, zoomed } = this.#scene;
    if (open || !zoomed) return tracks.find(({ thread }) => String(thread) === open);
    return tracks.find((track) => track.rows.length && this.#columnsOf(track).busy.some(Boolean));
  }

  #draw() {
    if (this.#width === 0) return;
    const wasOpen = this.#open;
    this.#open = this.#trackToOpen();
    let y = 0;
    this.#lanes = this.#scene.tracks.map((track) => {
      const isOpen = track === this.#open;
      const levels = isOpen ? boxesOf(this.profile, this.#columnsOf(track).rows) : null;
      const leftOut = levels?.splice(0, sharedLevels(levels)).length ?? 0;
      const lane = { track, y, levels, leftOut };
      y += TRACK_HEIGHT + (levels ? levels.length * LEVEL_HEIGHT + 2 : 0);
      return lane;
    });
    byId("tracks-extent").style.height = `${y}px`;
    byId("timeline").classList.toggle("is-open", this.#open !== undefined);
    const opened = this.#lanes.find(({ levels }) => levels);
    if (opened && this.#open?.thread !== wasOpen?.thread)
      this.#reveal(opened.y, TRACK_HEIGHT + (opened.levels?.length ?? 0) * LEVEL_HEIGHT);
    showAxis(this.#period, this.#width);
    shadeAround(this.#period, this.#scene.range);
    this.#paint();
  }

  /**
   * @param {number} y
   * @param {number} height
   */
  #reveal(y, height) {
    const { scrollTop, clientHeight } = this.#scroller;
    this.#scroller.scrollTop = Math.min(Math.max(scrollTop, y + height - clientHeight), y);
  }

  #paint() {
    const { clientHeight: height, scrollTop: scrolled } = this.#scroller;
    const gutter = byId("time-area").offsetLeft;
    const canvas = /** @type {HTMLCanvasElement} */ (byId("tracks-canvas"));
    const view = { width: gutter + this.#width, height, gutter, scrolled };
    const painter = new TrackPainter(canvas, view);
    const hasFocus = this.#scroller.matches(":focus-visible");
    this.#lanes.forEach((lane, index) => {
      const end = this.#lanes[index + 1]?.y ?? Infinity;
      if (end < scrolled || lane.y > scrolled + height) return;
      const { thread } = lane.track;
      painter.label(lane, hasFocus && index === this.#cursor);
      if (thread < 0) return;
      painter.strip(lane, this.#columnsOf(lane.track), this.profile.threads[thread].tid >= 0);
      painter.stacks(lane, this.profile, this.#scene.search?.frames);
    });
  }

  /** @param {MouseEvent} event */
  #find({ clientX, clientY }) {
    const x = clientX - byId("time-area").getBoundingClientRect().x;
    const y = clientY - this.#scroller.getBoundingClientRect().y + this.#scroller.scrollTop;
    const lane = this.#lanes.filter((each) => each.y <= y).at(-1);
    const depth = Math.floor((y - (lane?.y ?? 0) - TRACK_HEIGHT) / LEVEL_HEIGHT);
    const box = lane?.levels?.[depth]?.find(({ from, to }) => from <= x && x < to);
    return { x, lane, box };
  }

  /**
   * The time at a column, in no finer steps than the pointer and the samples have.
   * @param {number} x
   */
  #timeAt(x) {
    const { from, to } = this.#period;
    const pixel = (to - from) / this.#width;
    const step = Math.max(10 ** Math.floor(Math.log10(pixel)), this.profile.samples?.tick ?? 1);
    if (x <= 0 || x >= this.#width) return x <= 0 ? from : to;
    return Math.round((from + x * pixel) / step) * step;
  }

  /**
   * @param {number} x
   * @returns {Period | null}
   */
  #draggedTo(x) {
    const start = this.#dragStart;
    if (start === null || Math.abs(x - start) < SHORTEST_DRAG) return null;
    const [from, to] = [Math.min(start, x), Math.max(start, x)].map((at) => this.#timeAt(at));
    return from < to ? { from, to } : null;
  }

  /** @param {PointerEvent} event */
  #press(event) {
    const { x } = this.#find(event);
    if (event.button !== 0 || x > this.#width) return;
    this.#dragStart = x;
    this.#scroller.setPointerCapture(event.pointerId);
  }

  #endDrag() {
    this.#dragStart = null;
    shadeAround(this.#period, this.#scene.range);
  }

  /** @param {PointerEvent} event */
  #release(event) {
    if (this.#dragStart === null) return;
    const { x, lane, box } = this.#find(event);
    const range = this.#draggedTo(x);
    this.#endDrag();
    hideTooltip();
    if (range) this.update({ range: periodText(range) });
    else if (box) this.update({ function: this.profile.names[box.frame] });
    else if (x < 0) this.#toggle(lane?.track);
    else this.update({ range: "" });
  }

  /** @param {PointerEvent} event */
  #point(event) {
    const { x, lane, box } = this.#find(event);
    const dragged = this.#draggedTo(x);
    this.#scroller.classList.toggle("points", x < 0 || box !== undefined);
    if (dragged) shadeAround(this.#period, dragged);
    const span = dragged ?? (box && { from: this.#timeAt(box.from), to: this.#timeAt(box.to) });
    if (!lane || lane.track.thread < 0) return hideTooltip();

    const lines = span ? [["From", moment(span.from)], ["To", moment(span.to)]] : [];
    if (!span && x >= 0 && x < this.#width) {
      const { busy, waiting } = this.#columnsOf(lane.track);
      const [running, waits] = [busy[Math.floor(x)], waiting[Math.floor(x)]];
      const doing = running > waits ? "Running" : waits ? "Waiting" : "No samples";
      lines.push([doing, `at ${moment(this.#timeAt(x))}`]);
    }
    const name = box && !dragged ? this.profile.names[box.frame] : lane.track.label;
    fillCard(this.profile, dragged ? "Range" : name, [], lines);
    placeTooltip(event.clientX, event.clientY);
  }

  /** @param {Track | undefined} track */
  #toggle(track) {
    if (!track || track.thread < 0) return;
    const closed = this.#scene.zoomed ? NONE : "";
    this.update({ open: track === this.#open ? closed : String(track.thread) });
  }

  /**
   * The period moved as far as it takes to lie within the whole.
   * @param {number} from
   * @param {number} length
   */
  #within(from, length) {
    const start = Math.max(Math.min(from, this.whole.to - length), this.whole.from);
    return periodText({ from: Math.round(start), to: Math.round(start + length) });
  }

  /** @param {number} step -1 or 1. */
  #shiftRange(step) {
    const { range, zoomed } = this.#scene;
    if (!range) return;
    const moved = this.#within(range.from + step * (range.to - range.from), range.to - range.from);
    this.update(zoomed ? { range: moved, window: moved } : { range: moved });
  }

  /**
   * With Ctrl, which a pinch sets too, it zooms around the pointer.
   * @param {WheelEvent} event
   */
  #turnWheel(event) {
    if (!event.ctrlKey) return;
    event.preventDefault();
    const { from, to } = this.#period;
    const share = Math.max(this.#find(event).x, 0) / this.#width;
    const length = Math.max((to - from) * Math.exp(event.deltaY * WHEEL_ZOOM), this.#width);
    const isWhole = length >= this.whole.to - this.whole.from;
    const zoomed = this.#within(from + share * (to - from - length), length);
    this.update({ window: isWhole ? "" : zoomed }, false);
  }
}
