// The HTML report as a tool: narrowing, the address, other graphs, and small screens.
import assert from "node:assert/strict";
import { test } from "node:test";
import { cellsOf, frame, names, widthOf, withReport } from "./page.js";
import {
  CAPTURES,
  FIXTURES,
  PROCESS,
  ROOT,
  TWO_EVENTS,
  profio,
  report,
  toyCapture,
  toyRun,
} from "./support.js";

const SYSTEM = [...ROOT, `${CAPTURES}/system.pmclog`];
const SCREEN = { viewport: { width: 1280, height: 800 } };
const PHONE = { viewport: { width: 390, height: 800 } };

const percent = (share) => `${(share * 100).toFixed(2)}%`;
const track = (page, label) => page.locator(".track", { hasText: label });
const open = (page, name) =>
  page.locator("#functions td.name").getByText(name, { exact: true }).first().click();

async function drag(page, label, from, to) {
  const { x, y, width, height } = await track(page, label).locator(".lane").boundingBox();
  await page.mouse.move(x + width * from, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + width * to, y + height / 2, { steps: 3 });
  await page.mouse.up();
}

/** Whether nothing hides its middle. */
const isInView = (locator) =>
  locator.evaluate((element) => {
    const { left, top, width, height } = element.getBoundingClientRect();
    return element.contains(
      document.elementFromPoint(left + Math.min(width / 2, 20), top + height / 2),
    );
  });

/** The ledger and the rows equal those of the options that the heading names. */
async function assertEqualsCommand(page, capture) {
  const options = (await page.locator("#filters code").last().textContent()).split(" ");
  const [{ rows, ledger }] = report(options, capture).events;
  const figures = await page.locator("#summary dd").allTextContents();
  assert.deepEqual(
    figures.slice(0, 4).map((text) => Number(text.replaceAll(",", ""))),
    [ledger.read, ledger.attributed, ledger.unresolved, ledger.filtered],
  );
  while (await page.isVisible("#more")) await page.click("#more");
  const intervalOf = ({ self_ci95: ends }) =>
    ends ? [`${ends.map((end) => (end * 100).toFixed(1)).join("\u2013")}%`] : [];
  assert.ok(rows.length > 1);
  assert.deepEqual(
    (await cellsOf(page, "#functions tbody tr"))
      .map((cells) =>
        cells
          .slice(0, -1)
          .filter((text) => !/^[\d.]+ \S?s$/.test(text))
          .join(" ")
          .replace(/\[unresolved.*/, ""),
      )
      .sort(),
    rows
      .map((row) =>
        [
          percent(row.self_share),
          ...intervalOf(row),
          row.self_samples.toLocaleString("en-US"),
          percent(row.total_share),
          row.function ?? "",
        ].join(" "),
      )
      .sort(),
  );
}

test("one drag finds a spike in one of several threads", () => {
  const places = [];
  for (let ms = 0; ms < 10000; ms += 10)
    for (const tid of [11, 12, 13, 14]) {
      const isSpike = tid === 13 && ms >= 4000 && ms < 6000;
      if (isSpike || ms % 30 === 0) places.push({ pid: 5, tid, ns: ms * 1e6, isSpike });
    }
  const chains = places.map(({ isSpike }) => [Number(isSpike), 2]);
  const capture = toyCapture("spike", ["steady", "spiking", "main"], chains, (at) => places[at]);
  return withReport(["export", ...capture], async (page) => {
    assert.equal(await page.textContent("#detail h2"), "steady");
    assert.match(await page.textContent("#track-legend"), /spiking/);
    await drag(page, "(13)", 0.41, 0.59);
    assert.match(await page.textContent("#filters"), /--time 4\.\d+\.\.5\.\d+ --pid 5 --tid 13/);
    assert.deepEqual(await names(page), ["spiking", "main"]);
    assert.equal(await page.textContent("#detail h2"), "spiking");
    assert.equal(await frame(page, "steady").count(), 0);
  });
});

test("a range, a process and a thread give the figures of the command", () =>
  withReport(["export", ...SYSTEM], async (page) => {
    await drag(page, "All", 0.15, 0.6);
    await assertEqualsCommand(page, SYSTEM);
    await track(page, "mixer (22)").locator("button").click();
    await assertEqualsCommand(page, SYSTEM);
    await drag(page, "blend (100047)", 0.4, 0.2);
    await assertEqualsCommand(page, SYSTEM);
    await open(page, "mix_inner");
    const options = (await page.textContent("#filters code")).split(" ");
    const { rows } = JSON.parse(
      profio("callsites", "--format", "json", "--function", "mix_inner", options, SYSTEM),
    ).events[0];
    assert.deepEqual(
      (await cellsOf(page, ".sites tbody tr")).map((cells) => Number(cells[1])),
      rows.map(({ samples }) => samples),
    );
    await page.getByText("Show all").click();
    assert.equal(await page.locator("#summary dd").nth(3).textContent(), "0");
  }));

test("waits are cut to the range, as by the command", () => {
  const capture = [
    "--event",
    "off-cpu",
    "--image",
    "waits=tests/testdata/perf/root/usr/local/bin/waits-arm64",
    "tests/testdata/perf/sched.data",
  ];
  return withReport(["export", ...capture], async (page) => {
    await drag(page, "All", 0.03, 0.45);
    await assertEqualsCommand(page, capture);
    await page.selectOption("#tag", "state=preempted");
    await assertEqualsCommand(page, capture);
  });
});

test("a later range can be typed, and a track has its thread's usual name", () =>
  withReport(["export", "tests/testdata/perf/sched.data"], async (page) => {
    assert.equal(await page.inputValue("#event"), "off-cpu");
    assert.equal(await track(page, "worker-1 (95)").count(), 1);
    for (const [from, to] of [
      ["0.1", "0.2"],
      ["0.3", "0.4"],
    ]) {
      await page.fill("#from", from);
      await page.keyboard.press("Tab");
      await page.fill("#to", to);
      await page.keyboard.press("Enter");
      assert.equal(await page.textContent("#filters code"), `--time ${from}..${to}`);
    }
  }));

test("reload and Back restore the view", () =>
  withReport(["export", ...SYSTEM], async (page) => {
    const view = async () => ({
      filters: await page.textContent("#filters"),
      rows: await cellsOf(page, "#functions tbody tr"),
      frames: await page.locator(".frame").allTextContents(),
      chosen: await page.textContent("#detail h2"),
      search: await page.inputValue("#search"),
    });
    const views = [await view()];
    for (const step of [
      () => drag(page, "tree (20)", 0.5, 0.7),
      () => frame(page, "heavy").click(),
      () => page.fill("#search", "lea"),
      () => page.check("#invert"),
    ]) {
      await step();
      views.push(await view());
      assert.notDeepEqual(views.at(-1), views.at(-2));
    }
    await page.reload();
    assert.deepEqual(await view(), views.pop());
    while (views.length > 0) {
      await page.evaluate(
        () =>
          new Promise((done) => {
            addEventListener("popstate", () => setTimeout(done));
            history.back();
          }),
      );
      assert.deepEqual(await view(), views.pop());
    }
  }));

async function leaveAndReturn(page) {
  await page.goto("about:blank");
  await page.evaluate(() => setTimeout(() => history.back()));
  await page.locator("#functions td").first().waitFor();
}

test("Back from another page shows the chosen event's figures, and a diff's widths", async () => {
  await withReport(["export", ...TWO_EVENTS], async (page) => {
    await page.selectOption("#event", { label: "PAGE_FAULT.ALL" });
    await leaveAndReturn(page);
    assert.equal(await page.inputValue("#event"), "PAGE_FAULT.ALL");
    assert.equal(
      (await cellsOf(page, "#functions tbody tr")).find((row) => row[4] === "touch_pages")[2],
      "256",
    );
  });
  await withReport(["diff", ...PROCESS, SYSTEM.at(-1)], async (page) => {
    await page.selectOption("#width", "before");
    await leaveAndReturn(page);
    assert.equal(await page.inputValue("#width"), "before");
    const share =
      (await widthOf(frame(page, "heavy").first())) / (await widthOf(frame(page, "all")));
    assert.ok(Math.abs(share - 417 / 1679) < 0.002, String(share));
  });
});

test("the lines of a function have the shares and samples of annotate", () =>
  withReport(["export", "--comm", "tree", ...SYSTEM], async (page) => {
    assert.equal(await page.textContent("#filters"), "Made with --comm tree");
    for (const name of ["heavy", "medium", "light"]) {
      const [{ lines }] = JSON.parse(
        profio("annotate", "--format", "json", "--comm", "tree", "--function", name, SYSTEM),
      ).events[0].rows;
      await open(page, name);
      assert.deepEqual(
        (await cellsOf(page, ".source tbody tr"))
          .filter(([self]) => self)
          .map(([self, samples, , line]) => [Number(line), self, Number(samples)])
          .sort(([a], [b]) => a - b),
        lines
          .filter((each) => each.self_samples > 0)
          .map((each) => [each.line, percent(each.self_share), each.self_samples]),
      );
    }
    await open(page, "heavy");
    const [[self, , , line]] = await cellsOf(page, ".source .hottest");
    assert.deepEqual([line, self], ["34", "99.40%"]);
    assert.ok(await isInView(page.locator(".source .hottest")));
    assert.doesNotMatch(await page.innerText(".source"), /medium|leaf\(unsigned/);
  }));

test("the graph inverts and collapses, and a function has its callees", () =>
  withReport(["export", ...PROCESS], async (page) => {
    assert.equal(await frame(page, "descend").count(), 6);
    await page.check("#recursion");
    assert.equal(await frame(page, "descend").count(), 1);
    await frame(page, "heavy").click();
    assert.deepEqual(await cellsOf(page, ".callees tbody tr"), [["80.58%", "336", "leaf"]]);
    await page.check("#invert");
    const whole = await widthOf(frame(page, "all"));
    assert.ok(Math.abs((await widthOf(frame(page, "leaf"))) / whole - 534 / 1679) < 0.002);
    await page.uncheck("#invert");
    await page.selectOption("#library", { label: "tree" });
    assert.equal(await frame(page, "heavy").count(), 0);
    assert.ok((await frame(page, "[all of tree]").count()) > 0);
  }));

test("a search gives its share of the zoomed frame and of all, and reaches narrow matches", () => {
  const chains = [...Array(3000).fill([0, 1, 4]), [2, 1, 4], ...Array(999).fill([3, 4])];
  const capture = toyCapture("narrow", ["wide", "left", "leaf", "right", "main"], chains);
  return withReport(["export", ...capture], async (page) => {
    await frame(page, "left").click();
    for (const query of ["/LEAF/", "leaf "]) {
      await page.fill("#search", query);
      assert.deepEqual(await names(page), ["leaf"]);
    }
    assert.equal(await page.locator(".hint").count(), 1);
    await page.click("#next-match");
    assert.ok((await widthOf(frame(page, "leaf"))) > 30);
    await page.click("#reset");
    await frame(page, "left").click();
    await page.fill("#search", "wide");
    assert.equal(
      await page.textContent("#matched"),
      "Matched: 99.97% of the zoomed frame, 75.00% of all",
    );
  });
});

test("deep in the graph, the readout, the children and the frame's row are in view", () => {
  const levels = Array.from({ length: 60 }, (_, level) => `level${level}`);
  const chain = [...levels.keys()].reverse();
  const capture = toyCapture("deep", levels, [chain, chain, chain.slice(5)]);
  return withReport(
    ["export", ...capture],
    async (page) => {
      await page.focus("#flame");
      for (let level = 0; level <= 50; level++) await page.keyboard.press("ArrowDown");
      await page.keyboard.press("Enter");
      assert.match(await page.textContent("#readout"), /^100.00%, 3 samples: level50/);
      for (const part of [page.locator("#readout"), frame(page, "level50"), frame(page, "level53")])
        assert.ok(await isInView(part));
      await page.locator("#rows").scrollIntoViewIfNeeded();
      assert.ok(await isInView(page.locator("#functions tr.chosen")));
    },
    SCREEN,
  );
});

test("names of 15,000 characters that differ at the end are told apart", async () => {
  const long = ["first", "second"].map((end) => `${"ns::wrap<".repeat(1666)}${end}`);
  const [before, later] = [
    toyCapture("long-a", long, [[0], [0], [1]]),
    toyCapture("long-b", long, [[0], [1], [1]]),
  ];
  for (const words of [
    ["export", ...before],
    ["diff", ...before, later.at(-1)],
  ])
    await withReport(
      words,
      async (page) => {
        await page.locator("#functions td.name", { hasText: "second" }).click();
        assert.ok(await isInView(page.locator("#functions .tail", { hasText: "second" })));
        assert.ok((await page.locator("#detail h2").boundingBox()).height < 100);
        await page.getByText("The whole name").click();
        assert.equal(await page.innerText(".whole-name"), long[1]);
      },
      SCREEN,
    );
});

test("the keyboard reads a counter's value, interval and quality", () =>
  withReport(["export", "--interval", "1", `${FIXTURES}/xlr.pfc`], async (page) => {
    const figure = page.locator("figure", { hasText: "CYCLES" });
    await figure.locator(".plot").focus();
    await page.keyboard.press("Home");
    await page.keyboard.press("ArrowRight");
    assert.match(
      await figure.locator(".readout").textContent(),
      /^2,000,000,\d{3} events from 1 to 2 s, an estimate$/,
    );
  }));

test("no column vanishes from a narrow window, and the chosen function comes into view", async () => {
  for (const options of [SCREEN, PHONE])
    for (const words of [
      ["export", ...PROCESS],
      ["diff", ...PROCESS, SYSTEM.at(-1)],
    ])
      await withReport(
        words,
        async (page) => {
          const cells = await page.locator("#functions tbody tr").first().locator("td").all();
          assert.ok(cells.length >= 6);
          for (const cell of cells) {
            const { x, width } = await cell.boundingBox();
            assert.ok(width > 20 && x + width <= options.viewport.width);
          }
          await open(page, "medium");
          assert.ok(await isInView(page.locator("#detail h2")));
        },
        options,
      );
});

test("a diff has headline figures and a detail panel, and sorts verdicts by their meaning", () => {
  const [before, later] = [toyRun("before", [100, 600, 300]), toyRun("after", [300, 200, 305])];
  return withReport(["diff", "--per", "run", ...before, later.at(-1)], async (page) => {
    assert.deepEqual((await page.locator("#summary dd").allTextContents()).slice(0, 3), [
      "1,000",
      "805",
      "-19.50%",
    ]);
    await page.locator("#functions th").getByText("Verdict").click();
    assert.deepEqual([(await names(page)).at(0), (await names(page)).at(-1)], ["slower", "steady"]);
    await open(page, "slower");
    assert.deepEqual((await cellsOf(page, ".costs tbody tr"))[0], [
      "Own cost",
      "100",
      "300",
      "+20.00%",
      "grew",
    ]);
    assert.deepEqual(await cellsOf(page, ".callers tbody tr"), [["10.00%", "37.27%", "main"]]);
  });
});
