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

/** @param {import("./data.js").Totals} totals */
function ledgerOf({ ledger, unit, weight, runs, idle_share: idle, hooks, hook_cost: hookCost }) {
  const figures = [
    ["Samples read", count(ledger.read)],
    ["Attributed", count(ledger.attributed)],
    ["Unresolved", count(ledger.unresolved)],
    ["Filtered", count(ledger.filtered)],
    ["Lost", ledger.lost === null ? "unknown" : count(ledger.lost)],
    ...(weight === ledger.read - ledger.filtered ? [] : [[`Weight in ${unit}`, count(weight)]]),
    ...(hooks === "included" ? [["Hooks' own cost", "included"]] : []),
    ...(typeof hookCost === "number" ? [[`Hooks' own cost, ${hooks}`, count(hookCost)]] : []),
    ...(idle ? [["Idle", percent(idle)]] : []),
    ...(runs === undefined ? [] : [["Runs", count(runs)]]),
  ].map(([name, value]) => element("div", "", element("dt", "", name), element("dd", "", value)));
  const stripes = /** @type {const} */ (["attributed", "unresolved", "filtered"]).map((state) => {
    const stripe = element("span", state);
    stripe.style.flexGrow = String(ledger[state]);
    return stripe;
  });
  return [element("dl", "figures", ...figures), element("div", "ledger", ...stripes)];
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
    ...(totals
      ? [...ledgerOf(totals), chainsOf(totals)]
      : [element("p", "quiet", "There are no samples.")]),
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
function headlineOf({ sides, total, per, work_unit: workUnit, cost_note: costNote, note }) {
  const interval = total.change_ci95.map(signed).join(" to ");
  const change = total.change === null ? "" : ` (${signed(total.change)}, ${interval})`;
  const headline =
    per === "share"
      ? [`${sides[1].name}: by share`]
      : [
          `${sides[1].name}: from ${amount(total.before_cost)} to ${amount(total.after_cost)} ` +
            `${sides[1].unit} per ${workUnit ?? per}${change}: `,
          element("span", total.verdict, total.verdict),
        ];
  return [
    element("h2", "headline", ...headline),
    element("p", "", [costNote, note, VERDICT_NOTE].filter(Boolean).join(" ")),
  ];
}

/** @param {import("./data.js").ProfileEvent | import("./data.js").DiffEvent} [event] */
function figuresOf(event) {
  if (report.kind === "trend") return [buildsOf(report)];
  if (report.kind === "profile") return [sideOf(event && "sides" in event ? undefined : event)];
  const diff = event && "sides" in event ? event : undefined;
  return [
    ...(diff ? headlineOf(diff) : []),
    element("div", "sides", sideOf(diff?.sides[0], "before"), sideOf(diff?.sides[1], "after")),
  ];
}

/**
 * @param {import("./data.js").ProfileEvent | import("./data.js").DiffEvent} [event] none if there
 *   are no samples, or in a trend
 */
export function showSummary(event) {
  const tags = Object.entries(report.labels).map(([key, value]) =>
    element("span", "tag", `${key}: ${value}`),
  );
  part("summary", HTMLElement).replaceChildren(
    ...figuresOf(event),
    ...(tags.length ? [element("p", "", ...tags)] : []),
    ...(report.warnings.length ? [warningsOf()] : []),
  );
}
