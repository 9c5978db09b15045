// Times the HTML report on 100,000 distinct stacks, and on a million samples in 100 threads, beside
// speedscope on the same profiles.
// After `make test-consumers`: PATH=build:$PATH node bench/html.js
import { statSync } from "node:fs";
import { pathToFileURL } from "node:url";
import {
  launchBrowser,
  manySamples,
  manyStacks,
  profio,
  scratch,
} from "../tests/consumers/support.js";

const RUNS = 3;

/** @typedef {import("playwright-core").Page} Page */

/**
 * In milliseconds, up to the next paint.
 * @param {Page} page
 * @param {() => Promise<unknown>} act
 */
async function time(page, act) {
  const start = performance.now();
  await act();
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  return performance.now() - start;
}

/** @param {Page} page */
async function timeNarrowing(page) {
  const box = await page.locator(".all .lane").boundingBox();
  if (!box) throw new Error("the page has no tracks");
  await page.mouse.move(box.x + box.width * 0.1, box.y + 5);
  await page.mouse.down();
  await page.mouse.move(box.x + box.width * 0.9, box.y + 5);
  return {
    range: await time(page, () => page.mouse.up()),
    thread: await time(page, () => page.locator(".thread button").first().dispatchEvent("click")),
    "show all": await time(page, () => page.locator("#filters button").dispatchEvent("click")),
  };
}

/** @param {Page} page */
async function timeReport(page) {
  return {
    open: await time(page, () => page.goto(pathToFileURL(scratch("many.html")).href)),
    ...((await page.isVisible(".track.thread")) ? await timeNarrowing(page) : {}),
    zoom: await time(page, () => page.locator(".frame").nth(1).dispatchEvent("click")),
    search: await time(page, () => page.fill("#search", "f1")),
    sort: await time(page, () =>
      page.getByRole("button", { name: "Function" }).dispatchEvent("click"),
    ),
  };
}

/** @param {Page} page */
async function timeSpeedscope(page) {
  await page.goto(pathToFileURL("node_modules/speedscope/dist/release/index.html").href);
  return time(page, async () => {
    await page.setInputFiles("input[type=file]", scratch("many.speedscope.json"));
    await page.getByText("Sandwich").waitFor({ timeout: 0 });
  });
}

/**
 * @param {string} title
 * @param {string[]} capture
 */
async function measure(title, capture) {
  profio("export", "--to", "html", "-o", scratch("many.html"), capture);
  profio("export", "--to", "speedscope", "-o", scratch("many.speedscope.json"), capture);
  const browser = await launchBrowser();
  /** @type {Record<string, number>[]} */
  const runs = [];
  for (let run = 0; run < RUNS; run++) {
    const [ours, theirs] = [
      await browser.newPage({ offline: true }),
      await browser.newPage({ offline: true }),
    ];
    const times = await timeReport(ours);
    await ours.close();
    runs.push({ ...times, speedscope: await timeSpeedscope(theirs) });
    await theirs.close();
  }
  await browser.close();

  /** @param {string} step */
  const median = (step) => runs.map((times) => times[step]).sort((a, b) => a - b)[RUNS >> 1];
  console.log(
    `${title}: the report is ${(statSync(scratch("many.html")).size / 1e6).toFixed(1)} MB`,
  );
  for (const step of Object.keys(runs[0]))
    console.log(`${step.padEnd(12)}${median(step).toFixed(0).padStart(6)} ms`);
  console.log(
    `it opens ${(median("speedscope") / median("open")).toFixed(1)} times as fast as speedscope`,
  );
}

await measure("100,000 stacks", manyStacks());
await measure("a million samples", manySamples(1000000));
