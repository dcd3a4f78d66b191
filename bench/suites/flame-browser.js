// Usage: flame-browser.js CHROMIUM flame VIEWER.html STACKS.speedscope.json
//        flame-browser.js CHROMIUM timeline VIEWER.html
// Prints, for each file, what each action costs until its result is on the screen.
/* global document, requestAnimationFrame */
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {{ wall: number, cpu: number, peak_bytes: number }} Cost */

const MOST_RUNS = 3;
const ENOUGH_MS = 6_000;
const PATIENCE_MS = 300_000;
const PATTERN = "method12";
const VIEWER_FRAME = { x: 100, y: 130 }; // from the graph's bottom left corner
const SPEEDSCOPE_FRAME = { x: 300, y: 270 };
const SPEEDSCOPE = new URL(
  "../../node_modules/speedscope/dist/release/index.html",
  import.meta.url,
);

const [executablePath, job, viewerPath, speedscopePath] = process.argv.slice(2);

/** @type {Record<string, (page: Page) => Promise<unknown>>} */
const viewer = {
  open: (page) => page.goto(pathToFileURL(viewerPath).href),
  search: (page) => page.fill("#search", PATTERN),
  zoom: async (page) => {
    const box = await page.evaluate(() =>
      document.getElementById("graph")?.getBoundingClientRect(),
    );
    await page.mouse.click(VIEWER_FRAME.x, (box?.bottom ?? 0) - VIEWER_FRAME.y);
    if (!(await page.evaluate("location.hash.includes('zoom=')"))) throw new Error("no zoom");
  },
};

/** @type {typeof viewer} */
const timeline = {
  open: viewer.open,
  drag: async (page) => {
    const box = await page.locator("#time-area").boundingBox();
    if (!box) throw new Error("no timeline");
    await page.mouse.move(box.x + 0.1 * box.width, box.y + 1);
    await page.mouse.down();
    await page.mouse.move(box.x + 0.9 * box.width, box.y + 1);
  },
  range: async (page) => {
    await page.mouse.up();
    if (!(await page.evaluate("location.hash.includes('range=')"))) throw new Error("no range");
  },
};

/** @type {typeof viewer} */
const speedscope = {
  open: async (page) => {
    await page.goto(SPEEDSCOPE.href);
    await page.setInputFiles("#file", speedscopePath);
    await page.waitForFunction(() => document.title !== "speedscope");
  },
  search: async (page) => {
    await page.keyboard.press("Control+f");
    await page.fill("input:not([type=file])", PATTERN);
  },
  zoom: (page) => page.mouse.dblclick(SPEEDSCOPE_FRAME.x, SPEEDSCOPE_FRAME.y),
};

/** @param {import("playwright-core").CDPSession} session */
async function renderers(session) {
  const { processInfo } = await session.send("SystemInfo.getProcessInfo");
  const found = processInfo.filter(({ type }) => type === "renderer");
  const peakOf = (/** @type {number} */ pid) =>
    1024 * Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]);
  return {
    cpu: found.reduce((sum, { cpuTime }) => sum + cpuTime, 0),
    peak: Math.max(...found.map(({ id }) => peakOf(id))),
  };
}

/**
 * @param {typeof viewer} actions
 * @param {Record<string, Cost>} best Keeps the fastest run of each action.
 */
async function runOnce(actions, best) {
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
  const session = await browser.newBrowserCDPSession();
  // Without the animation, the first picture after a zoom is the final one.
  const page = await browser.newPage({ offline: true, reducedMotion: "reduce" });
  page.setDefaultTimeout(PATIENCE_MS);
  for (const [name, act] of Object.entries(actions)) {
    const before = await renderers(session);
    const start = performance.now();
    await act(page);
    await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
    const wall = (performance.now() - start) / 1000;
    const { cpu, peak } = await renderers(session);
    if (!best[name] || wall < best[name].wall)
      best[name] = { wall, cpu: cpu - before.cpu, peak_bytes: peak };
  }
  await browser.close();
}

const subjects = job === "timeline" ? [timeline] : [viewer, speedscope];
/** @type {Record<string, Cost>[]} */
const costs = subjects.map(() => ({}));
for (const [index, actions] of subjects.entries()) {
  const end = performance.now() + ENOUGH_MS;
  for (let run = 0; run < MOST_RUNS && performance.now() < end; run++)
    await runOnce(actions, costs[index]);
}
console.log(JSON.stringify(costs));
