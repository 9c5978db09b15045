// The captures, the ledger and the warnings.
import { capturesOf, report } from "./data.js";
import {
  amount,
  count,
  counted,
  duration,
  element,
  fragmentOf,
  part,
  percent,
  remark,
  signed,
} from "./dom.js";
import { buildsOf } from "./trend.js";

const VERDICT_NOTE =
  "Costs change in percent of the total before. An interval is its row's own, and a verdict allows for drift and for testing all rows.";

/** @param {import("./data.js").Capture} capture */
function captureLine({ path, format, version, processor, start_time: start, duration_ns: ns }) {
  const facts = [
    [format, version].filter(Boolean).join(" "),
    processor,
    ns === null ? "" : duration(ns),
    start,
  ];
  return element(
    "p",
    "",
    element("span", "mono", path),
    element("span", "quiet", ` \u00b7 ${facts.filter(Boolean).join(" \u00b7 ")}`),
  );
}

/** @param {string[][]} figures each has a name, a value and perhaps a class */
const figureListOf = (figures) =>
  element(
    "dl",
    "figures",
    ...figures.map(([name, value, kind]) =>
      element("div", "", element("dt", "", name), element("dd", kind, value)),
    ),
  );

/** @param {import("./data.js").Totals} totals */
function weightsOf({ ledger, unit, weight, measures_waits: areWaits, blocked = 0, preempted = 0 }) {
  const unknown = weight - blocked - preempted;
  if (!areWaits)
    return weight === ledger.read - ledger.filtered ? [] : [[`Weight in ${unit}`, count(weight)]];
  return [
    ["Blocked", duration(blocked)],
    ["Preempted", duration(preempted)],
    ...(unknown > 0 ? [["Of unknown cause", duration(unknown)]] : []),
  ];
}

/** @param {import("./data.js").Totals} totals */
function ledgerOf(totals) {
  const { ledger, runs, idle_share: idle, hooks, hook_cost: hookCost } = totals;
  const figures = [
    ["Samples read", count(ledger.read)],
    ["Attributed", count(ledger.attributed)],
    ["Unresolved", count(ledger.unresolved)],
    ["Filtered", count(ledger.filtered)],
    ["Lost", ledger.lost === null ? "unknown" : count(ledger.lost)],
    ...weightsOf(totals),
    ...(hooks === "included" ? [["Hooks' own cost", "included"]] : []),
    ...(typeof hookCost === "number" ? [[`Hooks' own cost, ${hooks}`, count(hookCost)]] : []),
    ...(idle ? [["Idle", percent(idle)]] : []),
    ...(runs === undefined ? [] : [["Runs", count(runs)]]),
  ];
  const stripes = /** @type {const} */ (["attributed", "unresolved", "filtered"]).map((state) => {
    const stripe = element("span", state);
    stripe.style.flexGrow = String(ledger[state]);
    return stripe;
  });
  return [figureListOf(figures), element("div", "ledger", ...stripes)];
}

/** @param {import("./data.js").Totals} totals */
function chainsOf({ chains, sampled, totals_are_lower_bounds: areLowerBounds }) {
  if (!chains || !sampled) return "";
  const states = /** @type {const} */ (["whole", "cut", "broken", "unchecked"]).map(
    (state) => `${count(chains[state])} ${state}`,
  );
  const bounds = areLowerBounds ? "; totals are lower bounds" : "";
  return element(
    "p",
    "chains",
    `Call chains: ${states.join(", ")}; ${count(chains.repaired)} repaired${bounds}`,
  );
}

/**
 * @param {import("./data.js").Totals | undefined} totals
 * @param {string} [side]
 */
function sideOf(totals, side) {
  const captures = capturesOf(side);
  const rest = captures.length - report.most_captures_listed;
  return element(
    "div",
    "side",
    side ? element("h2", "", side === "before" ? "Before" : "After") : "",
    ...captures.slice(0, report.most_captures_listed).map(captureLine),
    rest > 0 ? element("p", "quiet", `and ${counted(rest, "more capture")}`) : "",
    ...(totals ? [...ledgerOf(totals), chainsOf(totals)] : []),
    !totals && !(report.kind === "profile" && report.series.length > 0)
      ? remark("There are no samples.")
      : "",
    totals && totals.ledger.read === totals.ledger.filtered
      ? remark("The filters leave no samples.")
      : "",
  );
}

function warningsOf() {
  const items = report.warnings.map(({ side, build, message }) =>
    element("li", "", [side ?? build, message].filter(Boolean).join(": ")),
  );
  const rest = report.warnings_left_out;
  const more = `and ${count(rest)} more like these; the JSON of \`profio report\` has them all`;
  const list = element(
    "details",
    "warnings",
    element("summary", "", counted(items.length + rest, "warning")),
    element("ul", "", fragmentOf(items), rest > 0 ? element("li", "quiet", more) : ""),
  );
  list.open = true;
  return list;
}

/** @param {import("./data.js").DiffEvent} event */
function headlineOf({ sides, total, per, work_unit: workUnit, cost_note: costNote, note, rows }) {
  const interval = total.change_ci95.map(signed).join(" to ");
  const change = total.change === null ? "" : ` (${signed(total.change)}, ${interval})`;
  const measure = `${sides[1].unit} per ${workUnit ?? per}`;
  const headline =
    per === "share"
      ? [`${sides[1].name}: by share`]
      : [
          `${sides[1].name}: from ${amount(total.before_cost)} to ${amount(total.after_cost)} ${measure}${change}: `,
          element("span", total.verdict, total.verdict),
        ];
  const costs = [
    [`Before, in ${measure}`, amount(total.before_cost)],
    ["After", amount(total.after_cost)],
    ["Change", signed(total.change), total.verdict],
  ];
  const verdicts = ["grew", "shrank", "inconclusive"].map((verdict) => {
    const found = rows.filter((row) => row.verdict === verdict).length;
    return [
      verdict === "inconclusive" ? "Inconclusive" : `Functions that ${verdict}`,
      count(found),
      found ? verdict : "",
    ];
  });
  return [
    element("h2", "headline", ...headline),
    figureListOf([...(per === "share" ? [] : costs), ...verdicts]),
    element("p", "", [costNote, note, VERDICT_NOTE].filter(Boolean).join(" ")),
  ];
}

/** @typedef {import("./data.js").Totals | import("./data.js").DiffEvent} Summarized */

/** @param {Summarized} [event] */
function summaryOf(event) {
  if (report.kind === "trend") return [buildsOf(report)];
  if (report.kind === "profile") return [sideOf(event && "sides" in event ? undefined : event)];
  const diff = event && "sides" in event ? event : undefined;
  return [
    ...(diff ? headlineOf(diff) : []),
    element("div", "sides", sideOf(diff?.sides[0], "before"), sideOf(diff?.sides[1], "after")),
  ];
}

/**
 * It is kept, so that it stays closed once the user has closed it.
 * @type {HTMLElement | undefined}
 */
let warningList;

/** @param {Summarized} [event] none if there are no samples, or in a trend */
export function showSummary(event) {
  const tags = Object.entries(report.labels).map(([key, value]) =>
    element("span", "tag", `${key}: ${value}`),
  );
  part("summary", HTMLElement).replaceChildren(
    ...summaryOf(event),
    ...(tags.length ? [element("p", "", ...tags)] : []),
    ...(report.warnings.length ? [(warningList ??= warningsOf())] : []),
  );
}
