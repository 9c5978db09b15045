// The captures, the ledger and the warnings.
import { report } from "./data.js";
import { count, counted, duration, element, fragmentOf, part } from "./dom.js";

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
function ledgerOf({ ledger, unit, weight, runs, hooks, hook_cost: hookCost }) {
  const figures = [
    ["Samples read", count(ledger.read)],
    ["Attributed", count(ledger.attributed)],
    ["Unresolved", count(ledger.unresolved)],
    ["Filtered", count(ledger.filtered)],
    ["Lost", ledger.lost === null ? "unknown" : count(ledger.lost)],
    ...(weight === ledger.read - ledger.filtered ? [] : [[`Weight in ${unit}`, count(weight)]]),
    ...(hooks === "included" ? [["Hooks' own cost", "included"]] : []),
    ...(typeof hookCost === "number" ? [[`Hooks' own cost, ${hooks}`, count(hookCost)]] : []),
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
  const captures = report.captures.filter((capture) => capture.side === side);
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
  const items = report.warnings.map(({ side, message }) =>
    element("li", "", side ? `${side}: ${message}` : message),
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

/**
 * @param {import("./data.js").Totals[]} sides none if there are no samples
 * @param {string} note
 */
export function showSummary(sides, note) {
  const tags = Object.entries(report.labels).map(([key, value]) =>
    element("span", "tag", `${key}: ${value}`),
  );
  const columns =
    report.kind === "diff"
      ? element("div", "sides", sideOf(sides[0], "before"), sideOf(sides[1], "after"))
      : sideOf(sides[0]);
  part("summary", HTMLElement).replaceChildren(
    columns,
    ...(note ? [element("p", "", note)] : []),
    ...(tags.length ? [element("p", "", ...tags)] : []),
    ...(report.warnings.length ? [warningsOf()] : []),
  );
}
