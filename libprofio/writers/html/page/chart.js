// A bar chart of one counter, whose bars can be read by mouse, touch and keyboard.
import { columnAt, timeAxisOf } from "./axis.js";
import { brief, count, element, seconds, shape, shareOf } from "./dom.js";

/**
 * @typedef {object} Bars
 * @property {string} title
 * @property {string} unit
 * @property {string} quality such as "an estimate"
 * @property {number} from in ns
 * @property {number} barNs
 * @property {number[]} values NaN where there was no reading
 */

const BAR_WIDTH = 0.9;

/**
 * @param {Bars} bars
 * @param {number} bar
 */
function barText({ unit, quality, from, barNs, values }, bar) {
  const times = `from ${seconds(from + bar * barNs)} to ${seconds(from + (bar + 1) * barNs)} s`;
  return Number.isNaN(values[bar])
    ? `No reading ${times}`
    : `${count(values[bar])} ${unit} ${times}, ${quality}`;
}

/**
 * @param {string} key
 * @param {number} bar
 * @param {number} last
 */
function barAfter(key, bar, last) {
  /** @type {Record<string, number | undefined>} */
  const targets = {
    ArrowLeft: bar - 1,
    ArrowRight: bar + 1,
    PageDown: bar - 10,
    PageUp: bar + 10,
    Home: 0,
    End: last,
  };
  const target = targets[key];
  return target === undefined ? undefined : Math.max(0, Math.min(last, target));
}

/** @param {Bars} bars */
export function barChartOf(bars) {
  const { title, from, barNs, values } = bars;
  const peak = values.reduce((most, value) => Math.max(most, value || 0), 0);
  const chart = shape("svg", { viewBox: `0 0 ${values.length} 1`, preserveAspectRatio: "none" });
  const cursor = chart.appendChild(shape("path", { class: "cursor" }));
  values.forEach((value, bar) => {
    const height = shareOf(value || 0, peak);
    if (height === 0) return;
    const box = shape("rect", {
      x: bar,
      y: 1 - height,
      width: BAR_WIDTH,
      height,
      "data-tint": "counter",
    });
    box.appendChild(shape("title", {})).textContent = barText(bars, bar);
    chart.append(box);
  });
  const plot = element("div", "plot", chart);
  const readout = element("p", "readout", "Point at a bar, or use the arrow keys.");
  let chosen = Math.max(values.indexOf(peak), 0);
  /** @param {number} bar */
  function choose(bar) {
    chosen = bar;
    cursor.setAttribute("d", `M${bar} 0h1v1h-1z`);
    plot.ariaValueNow = String(bar);
    readout.textContent = plot.ariaValueText = barText(bars, bar);
  }
  Object.assign(plot, {
    tabIndex: 0,
    role: "slider",
    ariaLabel: title,
    ariaValueMin: "0",
    ariaValueMax: String(values.length - 1),
    ariaValueNow: String(chosen),
  });
  plot.addEventListener("focus", () => choose(chosen));
  for (const type of /** @type {const} */ (["pointerdown", "pointermove"]))
    plot.addEventListener(type, (event) => choose(columnAt(plot, event, values.length)));
  plot.addEventListener("keydown", (event) => {
    const next = event.altKey ? undefined : barAfter(event.key, chosen, values.length - 1);
    if (next === undefined) return;
    choose(next);
    event.preventDefault();
  });
  const scale = element(
    "div",
    "scale",
    ...[peak, peak / 2, 0].map((value) => element("span", "", brief(value))),
  );
  return [
    element("div", "chart", scale, plot, timeAxisOf(from, from + values.length * barNs)),
    readout,
  ];
}
