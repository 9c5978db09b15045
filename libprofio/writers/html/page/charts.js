// Samples and counters over time, and the counters' totals by place.
import {
  barCell,
  brief,
  cell,
  count,
  duration,
  element,
  fragmentOf,
  legendOf,
  part,
  percent,
  plainTable,
  shareOf,
} from "./dom.js";

/** @typedef {import("./data.js").Series} Series */

const SVG = "http://www.w3.org/2000/svg";
const MOST_BARS = 400;

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
export function shape(tag, attributes) {
  const made = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  return made;
}

/**
 * Where intervals share a bar, deltas add up and a level shows its highest.
 * @param {Series} series
 * @param {number} bars
 * @param {number} perBar
 */
function barsOf({ points: values, kind }, bars, perBar) {
  const heights = new Float64Array(bars);
  for (let i = 0; i < values.length; i += 2) {
    const bar = Math.floor(values[i] / perBar);
    heights[bar] =
      kind === "level" ? Math.max(heights[bar], values[i + 1]) : heights[bar] + values[i + 1];
  }
  return heights;
}

/**
 * @param {Series[]} layers stacked on each other
 * @param {string} unit
 * @param {{intervals: number, stepNs: number}} axis
 */
function chartOf(layers, unit, { intervals, stepNs }) {
  const perBar = Math.ceil(intervals / MOST_BARS);
  const bars = Math.ceil(intervals / perBar);
  const heights = layers.map((series) => barsOf(series, bars, perBar));
  const peak = heights[0].reduce(
    (most, _, bar) =>
      Math.max(
        most,
        heights.reduce((sum, layer) => sum + layer[bar], 0),
      ),
    0,
  );
  const summary =
    `peak ${brief(peak)} ${unit}` +
    (layers[0].kind === "level" ? "" : ` in ${duration(stepNs * perBar)}`);
  const chart = shape("svg", {
    viewBox: `0 0 ${bars} 1`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": `${layers[0].event}: ${summary}`,
  });
  for (let bar = 0; bar < bars; bar++) {
    let top = 1;
    layers.forEach(({ kind }, layer) => {
      const height = shareOf(heights[layer][bar], peak);
      if (height === 0) return;
      top -= height;
      const tint = kind === "kernel" || kind === "user" ? kind : "counter";
      const box = shape("rect", { x: bar, y: top, width: 0.9, height, "data-tint": tint });
      box.appendChild(shape("title", {})).textContent =
        `${count(heights[layer][bar])} ${unit} at ${duration(bar * perBar * stepNs)}`;
      chart.append(box);
    });
  }
  const marks = ["0", summary, duration(bars * perBar * stepNs)].map((text) =>
    element("span", "", text),
  );
  return [chart, element("div", "axis", ...marks)];
}

/** @param {Series} series */
const amountOf = (series) => (series.kind === "level" ? series.average : series.estimate) ?? 0;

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
 * @param {Series[]} places
 * @param {(series: Series) => string} nameOf
 * @param {string} title
 */
function totalsOf(places, nameOf, title) {
  const most = places.reduce((largest, place) => Math.max(largest, amountOf(place)), 0);
  const rows = places.map((place) =>
    element(
      "tr",
      "",
      cell("name", nameOf(place), nameOf(place)),
      barCell(shareOf(amountOf(place), most), count(amountOf(place))),
    ),
  );
  return plainTable(
    "totals",
    [
      ["name", title],
      ["number", places[0].kind === "level" ? "Average" : "Total"],
    ],
    rows,
  );
}

/** @param {Series} series */
function captionOf(series) {
  const isEstimate = series.kind === "delta" && series.estimate !== series.total;
  const amount = `${series.kind === "level" ? "average " : isEstimate ? "estimated " : ""}${count(amountOf(series))} ${series.unit}`;
  return element(
    "span",
    "quiet",
    amount + (series.rate === null ? "" : `, ${brief(series.rate)}/s`),
  );
}

/**
 * @param {Series[]} list
 * @returns {Map<string, Series[]>}
 */
function byEvent(list) {
  const groups = new Map();
  for (const series of list) {
    const key = `${series.kind === "level"} ${series.event}`;
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(series);
  }
  return groups;
}

/**
 * @param {Series[]} group an event's series: the whole, and its regions
 * @param {Series[]} places
 * @param {{intervals: number, stepNs: number}} axis
 */
function counterFigure(group, places, axis) {
  const whole = group.find((series) => series.region === null);
  const regions = group.filter((series) => series.region !== null);
  const parts = places.filter((series) => series.region === null);
  return element(
    "figure",
    "",
    element(
      "figcaption",
      "heading",
      element("h3", "", group[0].event),
      whole ? captionOf(whole) : "",
    ),
    ...(whole?.points.length ? chartOf([whole], whole.unit, axis) : []),
    parts.length > 1
      ? element(
          "details",
          "",
          element("summary", "quiet", `${parts.length} places`),
          totalsOf(parts, placeOf, "Place"),
        )
      : "",
    regions.length ? totalsOf(regions, (series) => series.region ?? "", "Region") : "",
  );
}

/** @param {import("./data.js").Profile} profile */
export function showCounters({ activity, series, places, ratios, interval_ns: stepNs }) {
  const intervals = [...activity, ...series].reduce(
    (most, each) => Math.max(most, (each.points.at(-2) ?? 0) + 1),
    1,
  );
  const axis = { intervals, stepNs };
  const placesByEvent = byEvent(places);
  const samples = [...byEvent(activity.filter((each) => each.points.length)).values()].map(
    (layers) => {
      const legend = element("span", "legend", ...legendOf(layers.map(({ kind }) => [kind, kind])));
      const caption = element(
        "figcaption",
        "heading",
        element("h3", "", `${layers[0].event} samples`),
        legend,
      );
      return element("figure", "wide", caption, ...chartOf(layers, "samples", axis));
    },
  );
  const counters = [...byEvent(series)].map(([key, group]) =>
    counterFigure(group, placesByEvent.get(key) ?? [], axis),
  );
  const rows = ratios.map((ratio) =>
    element(
      "tr",
      "",
      cell("", ratio.title),
      cell("number", ratio.is_share ? percent(ratio.value) : ratio.value.toFixed(3)),
      cell("name", placeOf(ratio), placeOf(ratio)),
    ),
  );
  const table = plainTable(
    "ratios",
    [
      ["", "Ratio"],
      ["number", "Value"],
      ["name", "Where"],
    ],
    rows,
  );
  const view = part("counters", HTMLElement);
  view.hidden = samples.length + counters.length === 0;
  view.replaceChildren(
    element("h2", "", counters.length ? "Counters" : "Over time"),
    element(
      "div",
      "charts",
      fragmentOf([...samples, ...counters]),
      rows.length ? element("figure", "", table) : "",
    ),
  );
}
