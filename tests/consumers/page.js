// Opens the HTML report in a browser, and reads it.
import assert from "node:assert/strict";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { launchBrowser, profio, scratch } from "./support.js";

const browser = await launchBrowser();
after(() => browser.close());

/** Runs `use` on the page, offline, and demands that it loads nothing and reports no error. */
export async function withReport(words, use, options = {}) {
  profio(words, "--to", "html", "-o", scratch("report.html"));
  const url = pathToFileURL(scratch("report.html")).href;
  const page = await browser.newPage({
    viewport: { width: 1400, height: 900 },
    offline: true,
    ...options,
  });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => faults.push(message.text()));
  page.on("request", (request) => request.url() === url || faults.push(request.url()));
  await page.goto(url);
  await use(page);
  await page.close();
  assert.deepEqual(faults, []);
}

export const frame = (page, name) => page.locator(".frame").getByText(name, { exact: true });
export const names = (page) => page.locator("#functions td.name").allTextContents();
export const cellsOf = (page, rows) =>
  page
    .locator(rows)
    .evaluateAll((all) => all.map((row) => [...row.cells].map((cell) => cell.textContent)));
export const widthOf = async (locator) => (await locator.boundingBox()).width;
