// Counters over time, and their totals by place.
import { barChartOf } from "./chart.js";
import {
  barCell,
  brief,
  cell,
  count,
  element,
  fragmentOf,
  part,
  percent,
  plainTable,
  remark,
  shareOf,
} from "./dom.js";
import { filtersOf, optionsOf } from "./narrowing.js";
import { isChosenTask } from "./samples.js";

/**
 * @typedef {import("./data.js").Series} Series
 * @typedef {{first: number, end: number, stepNs: number, isNarrowed: boolean}} Intervals
 */

const MOST_BARS = 400;
const POINT_FIELDS = 3;

/**
 * Deltas add up, and levels give their average.
 * @param {Series[]} list of one event
 * @param {Intervals} intervals
 * @param {number} perBar how many intervals make one value
 */
function valuesOf(list, { first, end }, perBar) {
  const [sums, counts] = [0, 0].map(() => Array(Math.ceil((end - first) / perBar)).fill(NaN));
  for (const { points } of list) {
    for (let at = 0; at < points.length; at += POINT_FIELDS) {
      if (points[at] < first || points[at] >= end) continue;
      const bar = Math.floor((points[at] - first) / perBar);
      sums[bar] = (sums[bar] || 0) + points[at + 1];
      counts[bar] = (counts[bar] || 0) + points[at + 2];
    }
  }
  return list[0].kind === "level" ? sums.map((sum, bar) => sum / counts[bar]) : sums;
}

/**
 * Unless the time is narrowed, it includes the readings that have no time.
 * @param {Series[]} list of one event
 * @param {Intervals} intervals
 */
function amountOf(list, intervals) {
  if (intervals.isNarrowed)
    return valuesOf(list, intervals, intervals.end - intervals.first)[0] || 0;
  /** @param {(series: Series) => number} valueOf */
  const sumOf = (valueOf) => list.reduce((sum, series) => sum + valueOf(series), 0);
  return list[0].kind === "level"
    ? shareOf(
        sumOf((series) => (series.average ?? 0) * series.count),
        sumOf((series) => series.count),
      )
    : sumOf((series) => series.estimate ?? 0);
}

/** @param {import("./data.js").Place} place */
function placeOf({ cpu, hw_thread: thread, pid, comm, region }) {
  const names = [
    cpu === null ? "" : `CPU ${cpu}`,
    thread === null ? "" : `thread ${thread}`,
    comm ?? "",
    pid === null ? "" : `pid ${pid}`,
    region ?? "",
  ];
  return names.filter(Boolean).join(", ") || "the whole capture";
}

/**
 * @param {Series[]} list
 * @param {(series: Series) => string} keyOf
 */
function seriesBy(list, keyOf) {
  /** @type {Map<string, Series[]>} */
  const groups = new Map();
  for (const series of list) {
    if (!groups.has(keyOf(series))) groups.set(keyOf(series), []);
    groups.get(keyOf(series))?.push(series);
  }
  return groups;
}

/** @param {Series} series */
const eventKeyOf = ({ kind, event }) => `${kind} ${event}`;

/**
 * @param {Map<string, Series[]>} groups
 * @param {string} title
 * @param {Intervals} intervals
 */
function totalsOf(groups, title, intervals) {
  const lists = [...groups.values()];
  const amounts = lists.map((list) => amountOf(list, intervals));
  const most = amounts.reduce((largest, each) => Math.max(largest, each), 0);
  const rows = [...groups.keys()].map((name, row) =>
    element(
      "tr",
      "",
      cell("name", name, name),
      barCell(shareOf(amounts[row], most), count(amounts[row])),
    ),
  );
  const measure = lists[0][0].kind === "level" ? "Average" : "Total";
  return plainTable(
    "totals",
    [
      ["name", title],
      ["number", measure],
    ],
    rows,
  );
}

/**
 * @param {Series[]} parts of one event, without its regions
 * @param {number | null} rate
 * @param {Intervals} intervals
 */
function wholeOf(parts, rate, intervals) {
  const { event, unit, kind } = parts[0];
  const isEstimate = parts.some((series) => series.estimate !== series.total || series.approximate);
  const [lead, quality] =
    kind === "level"
      ? ["average ", "the average level"]
      : isEstimate
        ? ["estimated ", "an estimate"]
        : ["", "counted exactly"];
  const caption = `${lead}${count(amountOf(parts, intervals))} ${unit}${rate === null ? "" : `, ${brief(rate)}/s`}`;
  const perBar = Math.ceil((intervals.end - intervals.first) / MOST_BARS);
  const [from, barNs] = [intervals.first * intervals.stepNs, perBar * intervals.stepNs];
  const chart = parts.some(({ points }) => points.length > 0)
    ? barChartOf({
        title: event,
        unit,
        quality,
        from,
        barNs,
        values: valuesOf(parts, intervals, perBar),
      })
    : [];
  return { caption, chart };
}

/**
 * @param {Series[]} list of one event
 * @param {number | null} rate
 * @param {Intervals} intervals
 */
function counterFigure(list, rate, intervals) {
  const parts = list.filter(({ region }) => region === null);
  const places = seriesBy(parts, placeOf);
  const regions = seriesBy(
    list.filter(({ region }) => region !== null),
    ({ region }) => region ?? "",
  );
  const { caption, chart } = parts.length
    ? wholeOf(parts, rate, intervals)
    : { caption: "", chart: [] };
  return element(
    "figure",
    "",
    element(
      "figcaption",
      "heading",
      element("h3", "", list[0].event),
      element("span", "quiet", caption),
    ),
    ...chart,
    places.size > 1
      ? element(
          "details",
          "",
          element("summary", "quiet", `${places.size} places`),
          totalsOf(places, "Place", intervals),
        )
      : "",
    regions.size ? totalsOf(regions, "Region", intervals) : "",
  );
}

/** @param {import("./data.js").Ratio[]} ratios */
function ratiosOf(ratios) {
  const rows = ratios.map((ratio) =>
    element(
      "tr",
      "",
      cell("", ratio.title),
      cell("number", ratio.is_share ? percent(ratio.value) : ratio.value.toFixed(3)),
      cell("name", placeOf(ratio), placeOf(ratio)),
    ),
  );
  return element(
    "figure",
    "",
    plainTable(
      "ratios",
      [
        ["", "Ratio"],
        ["number", "Value"],
        ["name", "Where"],
      ],
      rows,
    ),
  );
}

/**
 * Rates and ratios depend on when each counter ran, so the page has only those of the whole.
 * @param {import("./data.js").Profile} profile
 * @param {import("./samples.js").Narrowing} narrowing
 */
export function showCounters({ counters, series, ratios, interval_ns: stepNs }, narrowing) {
  const { range, tag } = narrowing;
  const options = optionsOf(filtersOf(narrowing));
  const end = series.reduce(
    (most, { points }) => Math.max(most, (points.at(-POINT_FIELDS) ?? 0) + 1),
    1,
  );
  const [first, last] = range
    ? [Math.floor(range[0] / stepNs), Math.ceil(range[1] / stepNs)]
    : [0, end];
  const intervals = { first, end: last, stepNs, isNarrowed: range !== null };
  const chosen = series.filter((each) => tag === null && isChosenTask(each, narrowing));
  const rates = new Map(
    counters.filter(({ region }) => region === null).map((each) => [eventKeyOf(each), each.rate]),
  );
  const figures = [...seriesBy(chosen, eventKeyOf)].map(([key, list]) =>
    counterFigure(list, options ? null : (rates.get(key) ?? null), intervals),
  );
  const view = part("counters", HTMLElement);
  view.hidden = series.length === 0;
  view.replaceChildren(
    element("h2", "", "Counters"),
    options
      ? remark(
          figures.length
            ? `For the rates and ratios of this part, run profio counters ${options}`
            : "No reading belongs to this part.",
        )
      : "",
    element(
      "div",
      "charts",
      fragmentOf(figures),
      ratios.length && !options ? ratiosOf(ratios) : "",
    ),
  );
}
