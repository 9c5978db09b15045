// What the flame graph and the table show of the chosen samples of a profile.
import { kindOf, report } from "./data.js";
import { barCell, cell, count, counted, percent, shareOf, weightText } from "./dom.js";
import { frameHeadingOf } from "./names.js";
import { nameColumns, numberColumn } from "./table.js";
import { sumLeaves, sumOnce, sumUpwards } from "./tree.js";

/**
 * @typedef {import("./samples.js").Selection} Selection
 *
 * @typedef {object} Figures
 * @property {import("./tree.js").Amounts} nodes by node of the tree
 * @property {import("./tree.js").Amounts} selves by function, followed by squares and hooks
 * @property {import("./tree.js").Amounts} totals by function
 * @property {number[]} ids the functions that have a row, the hottest first
 */

/**
 * @param {import("./tree.js").Tree} tree
 * @param {Selection} selection
 * @returns {Figures}
 */
export function figuresOf(tree, { amounts, squares, hooks }) {
  const nodes = amounts.map((values) => sumUpwards(tree, values));
  /** @param {number} node */
  const idAt = (node) => tree.ids[node];
  const selves = sumLeaves(tree, [...amounts, squares, hooks], report.functions.length, idAt);
  const totals = sumOnce(tree, nodes, report.functions.length, idAt);
  const ids = [...totals[0].keys()]
    .filter((id) => totals[0][id] > 0 && kindOf(id) !== "missing")
    .sort((a, b) => selves[1][b] - selves[1][a] || totals[1][b] - totals[1][a]);
  return { nodes, selves, totals, ids };
}

/**
 * Wilson's, for as many equal samples as would give the same variance. It repeats
 * views/core/statistics.c, since the user chooses the samples only here.
 * @param {[weight: number, squares: number]} part
 * @param {[weight: number, squares: number]} whole
 */
function shareInterval([weight, squares], [allWeight, allSquares]) {
  if (allWeight === 0) return [0, 1];
  const share = weight / allWeight;
  const spread = squares * (1 - share) ** 2 + (allSquares - squares) * share ** 2;
  const samples =
    allWeight ** 2 *
    (share > 0 && share < 1 && spread > 0 ? (share * (1 - share)) / spread : 1 / allSquares);
  const pull = report.z_95 ** 2 / samples;
  const centre = (share + pull / 2) / (1 + pull);
  const reach = (report.z_95 * Math.sqrt((share * (1 - share) + pull / 4) / samples)) / (1 + pull);
  return [share > 0 ? Math.max(centre - reach, 0) : 0, share < 1 ? Math.min(centre + reach, 1) : 1];
}

/**
 * @param {number} share
 * @param {number} hookCost
 * @param {string} unit
 */
const roughCell = (share, hookCost, unit) =>
  cell(
    "",
    `~${percent(share)}`,
    `Rough: the hooks cost ${count(hookCost)} ${unit}, more than what is left`,
  );

/**
 * @param {Figures} figures
 * @param {import("./data.js").Totals} event
 * @returns {import("./table.js").TableModel}
 */
export function profileTable({ selves: [samples, weights, squares, hooks], totals, ids }, event) {
  const { weight, unit, sampled } = event;
  const allSquares = squares.reduce((sum, each) => sum + each, 0);
  /** @param {number} row */
  const intervalAt = (row) =>
    shareInterval([weights[ids[row]], squares[ids[row]]], [weight, allSquares]);
  const interval = numberColumn(
    "95% interval",
    (row) => intervalAt(row)[0],
    (_, row) =>
      cell(
        "quiet",
        `${intervalAt(row)
          .map((end) => (end * 100).toFixed(1))
          .join("\u2013")}%`,
      ),
  );
  const waited = numberColumn(
    "Total time",
    (row) => totals[1][ids[row]],
    (ns) => cell("", weightText(ns, unit)),
  );
  const columns = [
    numberColumn(
      "Self",
      (row) => shareOf(weights[ids[row]], weight),
      (share, row) =>
        hooks[ids[row]] > weights[ids[row]]
          ? roughCell(share, hooks[ids[row]], unit)
          : barCell(share),
    ),
    ...(event.has_noise ? [interval] : []),
    numberColumn(
      sampled ? "Samples" : "Own cost",
      (row) => (sampled ? samples : weights)[ids[row]],
      (value) => cell("", count(value)),
    ),
    numberColumn(
      event.totals_are_lower_bounds ? "Total \u2265" : "Total",
      (row) => shareOf(totals[1][ids[row]], weight),
      (share) => barCell(share),
    ),
    ...(event.measures_waits ? [waited] : []),
    ...nameColumns(ids),
  ];
  return { ids, columns, sortedBy: 0 };
}

/** @param {number} id */
const tintOf = (id) => (["missing", "unnamed"].includes(kindOf(id)) ? "unresolved" : kindOf(id));

/**
 * @param {Figures} figures
 * @returns {[tint: string, text: string][]}
 */
export const profileLegend = ({ ids }) =>
  [...new Set(ids.map(tintOf))].sort().map((tint) => [tint, tint]);

/**
 * @param {import("./graph.js").Graph} graph
 * @param {Selection} selection
 * @returns {import("./flame.js").FlameModel}
 */
export function profileFlame(graph, { amounts, totals }) {
  const [samples, weights] = amounts.map((values) => sumUpwards(graph, values));
  /** @param {number} node */
  const amountAt = (node) =>
    totals.measures_waits
      ? `${weightText(weights[node], totals.unit)} in ${counted(samples[node], "wait")}`
      : totals.sampled
        ? counted(samples[node], "sample")
        : `${count(weights[node])} ${totals.unit}`;
  return {
    graph,
    weights: [weights],
    widthOf: (node) => weights[node],
    // Neighbours differ a little in shade, and a function keeps its own.
    paintOf: (node) =>
      node ? [tintOf(graph.ids[node]), 1 - ((graph.ids[node] * 7) % 5) * 0.07] : ["unresolved", 1],
    describe: (node) =>
      `${percent(shareOf(weights[node], totals.weight))}, ${amountAt(node)}: ${frameHeadingOf(graph.ids[node])}`,
  };
}
