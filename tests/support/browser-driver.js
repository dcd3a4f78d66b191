// Runs a headless browser for browser.py: one JSON request a line in, one JSON reply a line out.
import { createInterface } from "node:readline";
import playwright from "playwright-core";

/** @typedef {{ call: string, args: any[] }} Request */

const PATIENCE_MS = 60_000;
const LOCAL_URL = /^(file|data|blob|about):/;

const [kind, executablePath] = process.argv.slice(2);
// Playwright's usual driver needs a patched Firefox. This one speaks WebDriver BiDi to any.
/** @type {import("playwright-core").Browser} */
const browser = await (kind === "firefox"
  ? /** @type {any} */ (playwright)._bidiFirefox.launch({
      executablePath,
      firefoxUserPrefs: { "ui.prefersReducedMotion": 1, "dom.ipc.processPrelaunch.enabled": false },
    })
  : playwright.chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] }));
// A tab is slow to make, so there is one. It notes errors, and attempts to reach a network.
const page = await browser.newPage({ offline: kind !== "firefox" });
/** @type {string[]} */
const problems = [];
page.setDefaultTimeout(PATIENCE_MS);
page.on("pageerror", (error) => problems.push(String(error.stack ?? error)));
page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
page.on("request", (sent) => LOCAL_URL.test(sent.url()) || problems.push(`asked ${sent.url()}`));

/**
 * @param {string} url
 * @param {{ width: number, height: number }} size
 * @param {"light" | "dark"} colorScheme
 */
async function open(url, size, colorScheme) {
  if (page.url().split("#")[0] === url.split("#")[0]) await page.goto("about:blank");
  await page.mouse.move(0, 0);
  await page.setViewportSize(size);
  if (kind !== "firefox") await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
  problems.length = 0;
  await page.goto(url);
}

/** @param {Request} request */
async function perform({ call, args }) {
  if (call === "open") return open(args[0], args[1], args[2]);
  if (call === "problems") return problems;
  const path = call.split(".");
  const method = path.pop() ?? "";
  const owner = path.reduce((object, key) => object[key], /** @type {any} */ (page));
  const result = await owner[method](...args);
  // Handles, responses and pictures stay on this side.
  const isData = Array.isArray(result) || typeof result !== "object" || call === "evaluate";
  return isData ? result : null;
}

for await (const line of createInterface({ input: process.stdin })) {
  const reply = await perform(JSON.parse(line)).then(
    (result) => ({ result }),
    (error) => ({ error: String(error) }),
  );
  console.log(JSON.stringify(reply));
}
await browser.close();
