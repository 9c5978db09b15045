// A chart of each cost over the builds of a trend, with the builds at which it changed.
import { baseName } from "./data.js";
import {
  amount,
  cell,
  element,
  fragmentOf,
  part,
  percent,
  plainTable,
  shape,
  signed,
} from "./dom.js";

/**
 * @typedef {import("./data.js").Trend} Trend
 * @typedef {import("./data.js").TrendEvent} TrendEvent
 * @typedef {import("./data.js").TrendRow} TrendRow
 * @typedef {import("./data.js").TrendChange} TrendChange
 */

/** Room above the highest run, as a part of it. */
const HEADROOM = 0.12;

/** @param {TrendRow} row */
const trendNameOf = (row) =>
  row.function === undefined ? "Total" : (row.function ?? "[unresolved]");

/**
 * @param {TrendEvent} event
 * @param {number} cost
 */
const trendValueOf = (event, cost) => (event.per === "share" ? percent(cost) : amount(cost));

/** @param {TrendChange} change */
const trendStepOf = ({ before_cost: before, after_cost: after }) =>
  before > 0 ? signed(after / before - 1) : "new";

/**
 * @param {Trend} trend
 * @param {TrendChange} change
 */
function trendPlaceOf({ builds }, { build, earliest, latest }) {
  const doubt = earliest === latest ? "" : ` (${builds[earliest].name} to ${builds[latest].name})`;
  return builds[build].name + doubt;
}

/** @param {import("./data.js").Build} build */
const trendDateOf = ({ date, date_source: source }) =>
  date === null ? "unknown" : source === "file" ? `${date} (of its file)` : date;

/**
 * Positions are in percent, so that marks keep their shape at any width. The foot is zero.
 * @param {Trend} trend
 * @param {TrendEvent} event
 * @param {TrendRow} row
 */
function trendChartOf(trend, event, row) {
  const { builds } = trend;
  const peak = row.highest.reduce(
    (/** @type {number} */ most, cost) => Math.max(most, cost ?? 0),
    0,
  );
  const x = (/** @type {number} */ build) => `${((build + 0.5) / builds.length) * 100}%`;
  const y = (/** @type {number | null} */ cost) =>
    `${100 - ((cost ?? 0) / (peak * (1 + HEADROOM) || 1)) * 100}%`;
  const chart = shape("svg", { class: "trend", role: "img", "aria-label": trendNameOf(row) });
  for (const { build, earliest, latest, verdict } of row.changes) {
    const width = `${((latest - earliest + 1) / builds.length) * 100}%`;
    const edge = x(build - 0.5);
    chart.append(
      shape("rect", { x: x(earliest - 0.5), width, height: "100%", "data-tint": verdict }),
      shape("line", { x1: edge, x2: edge, y2: "100%", class: "change", "data-tint": verdict }),
    );
  }
  row.costs.forEach((cost, build) => {
    if (cost === null) return;
    const [at, last] = [x(build), row.costs[build - 1] ?? null];
    if (last !== null)
      chart.append(shape("line", { x1: x(build - 1), y1: y(last), x2: at, y2: y(cost) }));
    const dot = shape("circle", { cx: at, cy: y(cost), r: builds.length > 100 ? 1.5 : 3 });
    dot.appendChild(shape("title", {})).textContent =
      `${builds[build].name}, ${trendDateOf(builds[build])}: ${trendValueOf(event, cost)}`;
    const ends = { y1: y(row.lowest[build]), y2: y(row.highest[build]) };
    chart.append(shape("line", { x1: at, x2: at, ...ends, class: "runs" }), dot);
  });
  const marks = [builds[0].name, `0 to ${trendValueOf(event, peak)}`, builds.at(-1)?.name ?? ""];
  return [chart, element("div", "axis", ...marks.map((text) => element("span", "", text)))];
}

/**
 * @param {Trend} trend
 * @param {TrendEvent} event
 * @param {TrendRow} row
 */
function trendFigureOf(trend, event, row) {
  const name = element("h3", "", trendNameOf(row));
  name.title = trendNameOf(row);
  const changes = row.changes.map((change) =>
    element("span", change.verdict, `${trendStepOf(change)} at ${trendPlaceOf(trend, change)}`),
  );
  return element(
    "figure",
    row.function === undefined ? "wide" : "",
    element("figcaption", "heading", name, element("span", "quiet", baseName(row.image ?? ""))),
    ...trendChartOf(trend, event, row),
    element("p", "heading", fragmentOf(changes)),
  );
}

/**
 * @param {Trend} trend
 * @param {TrendRow[]} rows
 */
function trendChangesOf(trend, rows) {
  const lines = rows
    .flatMap((row) => row.changes.map((change) => ({ row, change })))
    .sort((a, b) => a.change.build - b.change.build)
    .map(({ row, change }) =>
      element(
        "tr",
        "",
        cell("", trendPlaceOf(trend, change)),
        cell("quiet", trendDateOf(trend.builds[change.build])),
        cell(`number ${change.verdict}`, change.verdict),
        cell("number", trendStepOf(change)),
        cell("number", signed(change.change)),
        cell("name", trendNameOf(row), trendNameOf(row)),
      ),
    );
  if (lines.length === 0) return element("p", "", "Nothing changed by more than noise.");
  const numbers = ["Verdict", "By", "Of total"].map(
    (title) => /** @type {[string, string]} */ (["number", title]),
  );
  return plainTable(
    "changes",
    [["", "At build"], ["", "Date"], ...numbers, ["name", "Function"]],
    lines,
  );
}

/**
 * @param {Trend} trend
 * @param {TrendEvent} event
 * @param {((label: string) => boolean) | null} test for the functions to show
 */
export function showTrend(trend, event, test) {
  const rows = [
    ...(event.per === "share" ? [] : [event.total]),
    ...event.rows.filter((row) => !test || test(trendNameOf(row))),
  ];
  const measure =
    event.per === "share" ? "by share" : `${event.unit} per ${event.work_unit ?? event.per}`;
  part("trend", HTMLElement).replaceChildren(
    element("h2", "", `${event.name}: ${measure}`),
    event.cost_note ? element("p", "", event.cost_note) : "",
    trendChangesOf(trend, rows),
    element("div", "charts", fragmentOf(rows.map((row) => trendFigureOf(trend, event, row)))),
  );
}

/** @param {Trend} trend */
export function buildsOf({ builds }) {
  const lines = builds.map((build) =>
    element(
      "tr",
      "",
      cell("", build.name),
      cell("", trendDateOf(build)),
      cell("number", String(build.runs)),
    ),
  );
  const table = plainTable(
    "builds",
    [
      ["", "Build"],
      ["", "Date"],
      ["number", "Runs"],
    ],
    lines,
  );
  return element("details", "", element("summary", "", `${builds.length} builds`), table);
}
