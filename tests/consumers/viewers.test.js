// speedscope and Grafana's flame graph panel, from those projects' own packages.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import Ajv from "ajv";
import {
  CAPTURES,
  PROCESS,
  ROOT,
  TRACE,
  TWO_EVENTS,
  launchBrowser,
  profio,
  report,
  scratch,
} from "./support.js";

const SPEEDSCOPE = "node_modules/speedscope/dist/release";
const sum = (values) => values.reduce((all, value) => all + value, 0);

test("speedscope's schema accepts the file, and each profile has its event's weight", () => {
  const ajv = new Ajv({ strict: false });
  const fits = ajv.compile(
    JSON.parse(readFileSync(`${SPEEDSCOPE}/file-format-schema.json`, "utf8")),
  );
  for (const capture of [TWO_EVENTS, TRACE]) {
    const file = JSON.parse(profio("export", "--to", "speedscope", capture));
    assert.ok(fits(file), ajv.errorsText(fits.errors));
    assert.deepEqual(
      file.profiles.map(({ name, weights, endValue }) => [name, sum(weights), endValue]),
      report(capture).events.map(({ name, weight }) => [name, weight, weight]),
    );
    for (const { samples, weights } of file.profiles) {
      assert.equal(samples.length, weights.length);
      assert.ok(samples.flat().every((index) => file.shared.frames[index]));
    }
  }
});

test("speedscope itself opens the file and shows leaf's samples", async () => {
  profio("export", "--to", "speedscope", "-o", scratch("run.speedscope.json"), PROCESS);
  const browser = await launchBrowser();
  try {
    const page = await browser.newPage({ offline: true });
    await page.goto(pathToFileURL(`${SPEEDSCOPE}/index.html`).href);
    await page.setInputFiles("input[type=file]", scratch("run.speedscope.json"));
    await page.getByText("Sandwich").click();
    assert.match(
      await page.locator("tr", { hasText: "leaf" }).innerText(),
      /534 \(32%\)\s+534 \(32%\)/,
    );
  } finally {
    await browser.close();
  }
});

test("Firefox Profiler shows each thread's samples of a trace", () => {
  const capture = [...ROOT, "--comm", "mixer", `${CAPTURES}/system.pmclog`];
  const ask = (...words) =>
    execFileSync("node_modules/.bin/profiler-cli", words, {
      encoding: "utf8",
      env: { ...process.env, PROFILER_CLI_SESSION_DIR: scratch("sessions") },
    });
  profio("export", "--to", "trace", "-o", scratch("trace.json"), capture);
  // Nothing listens at that port, and the trace needs no symbols.
  ask("load", scratch("trace.json"), "--symbol-server", "http://127.0.0.1:9");
  try {
    const { threads } = JSON.parse(ask("thread", "list", "--json"));
    assert.deepEqual(
      threads.map(({ name }) => name),
      ["mixer", "blend", "sift"],
    );
    for (const { threadHandle, tid } of threads) {
      const shown = JSON.parse(ask("thread", "samples", "--thread", threadHandle, "--json"));
      const [{ ledger, rows }] = report("--tid", String(tid), capture).events;
      assert.equal(shown.categoryBreakdown.totalSamples, ledger.read - ledger.filtered);
      assert.equal(shown.topFunctionsBySelf[0].selfSamples, rows[0].self_samples);
    }
  } finally {
    ask("stop", "--all");
  }
});

/** The package expects a browser around it, though these parts use none. */
function loadGrafana() {
  const require = createRequire(resolve("package.json"));
  require("react-use"); // with a window, it would want a document too
  globalThis.window = { addEventListener() {} };
  globalThis.navigator ??= { language: "en", languages: ["en"] };
  return {
    ...require("@grafana/data"),
    ...require("./node_modules/@grafana/flamegraph/dist/cjs/FlameGraph/dataTransform.cjs"),
  };
}

function checkGrafana(rows, totals) {
  const { toDataFrame, checkFields, FlameGraphDataContainer } = loadGrafana();
  const frame = toDataFrame(rows);
  assert.equal(checkFields(frame), undefined);
  const panel = new FlameGraphDataContainer(frame, { collapsing: true });
  const levels = panel.getLevels();
  assert.equal(levels[0].length, 1);
  assert.deepEqual([panel.getValue(0), panel.getValueRight(0)], totals);
  for (const { value, children, itemIndexes } of levels.flat())
    assert.equal(
      value,
      panel.getSelf(itemIndexes) +
        panel.getSelfRight(itemIndexes) +
        sum(children.map((child) => child.value)),
    );
  return panel;
}

test("Grafana's panel builds a tree that adds up", () => {
  const panel = checkGrafana(JSON.parse(profio("export", "--to", "grafana", PROCESS)), [1679, 0]);
  assert.equal(sum(panel.getNodesWithLabel("leaf").map(({ value }) => value)), 534);
  const diff = profio("diff", "--to", "grafana", PROCESS, `${CAPTURES}/system.pmclog`);
  assert.ok(checkGrafana(JSON.parse(diff), [1679, 4423]).isDiffFlamegraph());
});
