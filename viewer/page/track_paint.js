// Draws the timeline's tracks on a canvas.
import { fitLabel } from "../common/label.js";
import { prepareCanvas } from "./paint.js";

/**
 * A track with its place.
 * @typedef {object} Lane
 * @property {import("./tracks.js").Track} track
 * @property {number} y
 * @property {ReturnType<typeof import("./tracks.js").boxesOf> | null} levels If it is open.
 * @property {number} leftOut Outer levels, which all of its stacks share.
 */

export const TRACK_HEIGHT = 18;
export const LEVEL_HEIGHT = 16;
const STRIP_HEIGHT = TRACK_HEIGHT - 3;
const WAIT_HEIGHT = 5;
const INDENT = 10;
const PADDING = 3;

export class TrackPainter {
  /**
   * Clears the canvas.
   * @param {HTMLCanvasElement} canvas
   * @param {{ width: number, height: number, gutter: number, scrolled: number }} view
   */
  constructor(canvas, view) {
    this.view = view;
    const { context, theme, columnWidth } = prepareCanvas(canvas, view);
    this.context = context;
    this.theme = theme;
    this.columnWidth = columnWidth;
  }

  /**
   * @param {Lane} lane
   * @param {boolean} hasCursor
   */
  label({ track, y, levels }, hasCursor) {
    const { context, theme, view } = this;
    const isHeading = track.thread < 0;
    const x = track.isIndented ? INDENT : 0;
    const room = ((isHeading ? view.width : view.gutter) - x) / this.columnWidth - 3;
    const sign = isHeading ? "" : levels ? "▾ " : "▸ ";
    // The ID tells threads of one name apart, so the name gives way.
    const [, name, id] = /^(.*?)( \d+)?$/s.exec(track.label) ?? [];
    const text = `${sign}${fitLabel(name, room - (id?.length ?? 0))}\u200e${id ?? ""}`;
    context.fillStyle = levels || isHeading ? theme.outline : theme.plainLabel;
    context.fillText(text, x, y - view.scrolled + TRACK_HEIGHT / 2);
    if (hasCursor) context.strokeRect(0.5, y - view.scrolled + 0.5, view.gutter - 5, STRIP_HEIGHT);
  }

  /**
   * Running is a bar as high as its share of the time. Waiting is a thin band.
   * @param {Lane} lane
   * @param {import("./tracks.js").Columns} columns
   * @param {boolean} isOneThread If not, shares add up to more than all of the time.
   */
  strip({ y }, { busy, waiting, matched }, isOneThread) {
    const { context, theme, view } = this;
    const bottom = y - view.scrolled + 1 + STRIP_HEIGHT;
    const most = isOneThread ? 1 : Math.max(1, ...busy);
    context.fillStyle = theme.track;
    context.fillRect(view.gutter, bottom - STRIP_HEIGHT, busy.length, STRIP_HEIGHT);
    const bar = (/** @type {number} */ share, /** @type {number} */ x) => {
      const height = Math.max(Math.min(share / most, 1) * STRIP_HEIGHT, 2);
      if (share > 0) context.fillRect(view.gutter + x, bottom - height, 1, height);
    };
    context.fillStyle = theme.waiting;
    waiting.forEach((share, x) => {
      const top = bottom - (STRIP_HEIGHT + WAIT_HEIGHT) / 2;
      if (share > 0) context.fillRect(view.gutter + x, top, 1, WAIT_HEIGHT);
    });
    context.fillStyle = theme.busy;
    busy.forEach(bar);
    context.fillStyle = theme.match;
    matched.forEach(bar);
  }

  /**
   * @param {Lane} lane
   * @param {import("./profile.js").Profile} profile
   * @param {Uint8Array | undefined} matches For each frame.
   */
  stacks({ y, levels, leftOut }, { frames }, matches) {
    const { context, theme, view } = this;
    context.fillStyle = theme.plainLabel;
    const middle = y - view.scrolled + TRACK_HEIGHT + LEVEL_HEIGHT / 2;
    if (leftOut) context.fillText(`${leftOut} callers …`, 2 * INDENT, middle);
    levels?.forEach((boxes, depth) => {
      const top = y - view.scrolled + TRACK_HEIGHT + depth * LEVEL_HEIGHT;
      if (top < -LEVEL_HEIGHT || top > view.height) return;
      for (const { from, to, frame, isWait } of boxes) {
        const width = to - from;
        const colour = isWait ? theme.waiting : frames[frame].colour;
        const fill = !matches ? colour : matches[frame] ? theme.match : theme.plain;
        context.fillStyle = fill;
        context.globalAlpha = theme.opacity;
        context.fillRect(view.gutter + from, top, width > 3 ? width - 1 : width, LEVEL_HEIGHT - 1);
        context.globalAlpha = 1;
        const label = fitLabel(frames[frame].name, (width - 2 * PADDING) / this.columnWidth);
        context.fillStyle = fill === theme.plain ? theme.plainLabel : theme.label;
        if (label) context.fillText(label, view.gutter + from + PADDING, top + LEVEL_HEIGHT / 2);
      }
    });
  }
}
