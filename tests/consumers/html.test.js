import assert from "node:assert/strict";
import { test } from "node:test";
import { cellsOf, frame, names, widthOf, withReport } from "./page.js";
import {
  CAPTURES,
  FIXTURES,
  PROCESS,
  TRACE,
  TWO_EVENTS,
  manyStacks,
  profio,
  toyCapture,
  toyRun,
} from "./support.js";

test("the summary has the ledger, the labels and the warnings", () =>
  withReport(["export", "--label", "board=apu", ...PROCESS], async (page) => {
    assert.deepEqual(await page.locator("#summary dd").allTextContents(), [
      "1,679",
      "1,438",
      "241",
      "0",
      "unknown",
    ]);
    assert.match(await page.innerText("#summary"), /board: apu[^]*missing \/boot\/kernel\/kernel/);
  }));

test("the summary accounts for the chains, and marks totals that are lower bounds", () =>
  withReport(
    ["export", "-r", "tests/testdata/perf/root", "tests/testdata/perf/dwarf.data"],
    async (page) => {
      assert.match(
        await page.textContent(".chains"),
        /^Call chains: \d+ whole, \d+ cut, 0 broken, 16 unchecked; 0 repaired; totals are lower bounds$/,
      );
      assert.match(await page.textContent("#functions thead"), /Total \u2265/);
      assert.equal(await frame(page, "[missing callers]").count(), 1);
    },
  ));

test("a click zooms, and shows that function's call sites and source", () =>
  withReport(["export", ...PROCESS], async (page) => {
    const whole = await widthOf(frame(page, "all"));
    assert.ok(Math.abs((await widthOf(frame(page, "heavy"))) / whole - 417 / 1679) < 0.002);
    await frame(page, "heavy").click();
    assert.equal(await widthOf(frame(page, "heavy")), whole);
    assert.equal(await frame(page, "medium").count(), 0);
    assert.equal(await page.textContent("#detail h2"), "heavy");
    await frame(page, "leaf").click();
    assert.deepEqual(await cellsOf(page, ".sites tbody tr"), [
      ["62.92%", "336", "heavy+0x3f", "tree.c:35"],
      ["23.03%", "123", "descend+0x1d", "tree.c:55"],
      ["14.04%", "75", "medium+0x6f", "tree.c:42"],
    ]);
    assert.deepEqual(await cellsOf(page, ".source .hot"), [
      ["100.00%", "534", "100.00%", "24", "\tSPIN(units);"],
    ]);
    await page.getByText("medium+0x6f").click();
    assert.equal(await page.textContent("#detail h2"), "medium");
    await page.click("#reset");
    assert.equal(await frame(page, "medium").count(), 1);
  }));

test("a search marks frames, counts each chain once and filters the table", () =>
  withReport(["export", ...PROCESS], async (page) => {
    await page.fill("#search", "DESCEND");
    assert.equal(await page.locator(".frame.match").count(), 6);
    assert.equal(await page.textContent("#matched"), "Matched: 7.33% of all");
    await page.fill("#search", "/^(leaf|heavy)$/");
    assert.deepEqual(await names(page), ["leaf", "heavy"]);
    assert.equal(await page.textContent("#matched"), "Matched: 36.63% of all"); // 534 + 81
    await page.fill("#search", "/(/");
    assert.equal(await page.getAttribute("#search", "aria-invalid"), "true");
  }));

test("the table sorts by any column, both ways", () =>
  withReport(["export", "--comm", "tree", "--mode", "user", ...PROCESS], async (page) => {
    const title = (name) => page.locator("#functions th").getByText(name, { exact: true });
    assert.deepEqual((await names(page)).slice(0, 3), ["leaf", "medium", "forked_work"]);
    await title("Total").click();
    assert.deepEqual((await names(page)).slice(2, 6), ["begin", "leaf", "heavy", "medium"]);
    await title("Function").click();
    const rising = await names(page);
    assert.deepEqual(rising, rising.toSorted());
    await title("Function").click();
    assert.deepEqual(await names(page), rising.toReversed());
  }));

test("the keyboard alone searches, walks the graph, zooms and picks a row", () =>
  withReport(["export", ...PROCESS], async (page) => {
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await press("/", "m", "e", "d");
    assert.deepEqual(await names(page), ["medium"]);
    await press("Backspace", "Backspace", "Backspace");
    for (let stops = 0; stops < 30 && !(await page.locator("#flame:focus").count()); stops++)
      await press("Tab");
    await press("ArrowDown", "ArrowDown", "ArrowDown", "ArrowDown");
    assert.match(await page.textContent("#readout"), /^24.84%, 417 samples: heavy/);
    await press("ArrowRight", "ArrowRight", "Enter");
    assert.equal(await page.textContent("#detail h2"), "medium");
    await press("Escape");
    assert.equal(await frame(page, "heavy").count(), 1);
    await page.focus("#functions td [tabindex='0']");
    await press("ArrowDown");
    assert.equal(await page.textContent("#detail h2"), "forked_work");
  }));

test("another event can be chosen", () =>
  withReport(["export", ...TWO_EVENTS], async (page) => {
    await page.selectOption("#event", { label: "PAGE_FAULT.ALL" });
    assert.equal(
      (await cellsOf(page, "#functions tbody tr")).find((row) => row[4] === "touch_pages")[2],
      "256",
    );
  }));

test("markup in a name shows as text", () => {
  const evil = ["</script><b>", "<img src=x onerror=alert(1)>", "<!--"];
  const capture = toyCapture("evil", evil, [[0, 1, 2], [0, 1, 2], [1]]);
  return withReport(["export", "--label", "</script>=<b>", ...capture], async (page) => {
    assert.deepEqual(await names(page), evil);
    assert.equal(await frame(page, evil[0]).count(), 1);
    assert.equal(await page.textContent("#detail h2"), evil[0]);
    assert.equal(await page.locator("b, img").count(), 0);
  });
});

test("counters have charts, and a trace has its regions", async () => {
  const { events } = JSON.parse(
    profio("counters", "--by", "event", "--format", "json", `${FIXTURES}/xlr.pfc`),
  );
  await withReport(["export", `${FIXTURES}/xlr.pfc`], async (page) => {
    assert.equal(await page.locator("figure svg").count(), events.length);
    assert.deepEqual(
      (await cellsOf(page, ".ratios tbody tr")).map((row) => row[2].slice(0, 5)),
      ["CPU 0", "CPU 5"],
    );
    const bars = await page
      .locator("figure", { hasText: "CYCLES" })
      .locator("rect")
      .allTextContents();
    const sum = bars.reduce((all, bar) => all + Number(bar.split(" ")[0].replaceAll(",", "")), 0);
    assert.ok(
      Math.abs(sum / events.find(({ name }) => name === "CYCLES").rows[0].estimate - 1) < 1e-6,
    );
  });
  await withReport(["export", ...TRACE], async (page) => {
    assert.equal(await page.locator("#event option:checked").textContent(), "time");
    assert.match(await page.innerText("#counters"), /input/);
  });
});

test(
  "it follows a dark scheme, and can be switched",
  { skip: process.env.BROWSER === "firefox" && "Firefox emulates no scheme" },
  () =>
    withReport(
      ["export", ...PROCESS],
      async (page) => {
        const red = () =>
          page.evaluate(() =>
            Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)[0]),
          );
        assert.ok((await red()) < 64);
        await page.click("#theme");
        assert.ok((await red()) > 192);
      },
      { colorScheme: "dark" },
    ),
);

// The share of "steady" grows from 30% to 38%, and its cost does not.
test("a diff colours the costs that changed by more than noise", () => {
  const [before, later] = [toyRun("before", [100, 600, 300]), toyRun("after", [300, 200, 305])];
  return withReport(["diff", "--per", "run", ...before, later.at(-1)], async (page) => {
    for (const [name, tint] of [
      ["slower", "grew"],
      ["faster", "shrank"],
      ["steady", "unresolved"],
    ])
      assert.equal(await frame(page, name).getAttribute("data-tint"), tint);
    assert.deepEqual((await cellsOf(page, "#functions tbody tr"))[1].slice(0, 3), [
      "10.00%",
      "37.27%",
      "+20.00%",
    ]);
    await page.selectOption("#width", "before");
    assert.ok(
      Math.abs((await widthOf(frame(page, "slower"))) / (await widthOf(frame(page, "all"))) - 0.1) <
        0.002,
    );
    assert.match(
      await page.innerText("#summary"),
      /from 1,000 to 805 samples per run[^]*only sampling noise/,
    );
  });
});

test("a trend charts each cost, and marks the build at which it changed", () => {
  const builds = [100, 104, 98, 300, 303, 296].map((count, index) =>
    toyRun(`b${index}`, [count, 600, 300]),
  );
  const options = ["--per", "run", "--names", "a,b,c,<d>,e,f", ...builds[0].slice(0, -1)];
  return withReport(["trend", ...options, ...builds.map((build) => build.at(-1))], async (page) => {
    const slower = page.locator("figure", { hasText: "slower" });
    assert.equal(await page.locator("#trend figure").count(), 4);
    assert.equal(await slower.locator("circle").count(), 6);
    assert.equal(await slower.locator(".change").getAttribute("x1"), "50%");
    assert.match(await slower.innerText(), /\+197\.68% at <d>/);
    await page.fill("#search", "steady");
    assert.deepEqual(await page.locator("#trend h3").allTextContents(), ["Total", "steady"]);
    assert.equal(await page.locator("figure", { hasText: "steady" }).locator(".change").count(), 0);
  });
});

// bench/html.js times it.
test("100,000 distinct stacks make a small document", () =>
  withReport(["export", ...manyStacks()], async (page) => {
    assert.equal(await page.locator("#summary dd").first().textContent(), "100,000");
    assert.ok((await page.locator("*").count()) < 10000);
    await page.fill("#search", "/^f1$/");
    assert.deepEqual(await names(page), ["f1"]);
  }));

test("a capture of counters alone does not open with a lack of samples", () =>
  withReport(["export", `${CAPTURES}/counting.pmclog`], async (page) => {
    assert.match(await page.innerText("main"), /PAGE_FAULT.ALL/);
    assert.doesNotMatch(await page.innerText("main"), /no samples/);
  }));
