// What the flame graph and the table show of one event of a diff.
import { unpack } from "./data.js";
import { barCell, cell, percent, shareOf, signed } from "./dom.js";
import { frameHeadingOf } from "./names.js";
import { nameColumns, numberColumn } from "./table.js";
import { growTree, sumUpwards } from "./tree.js";

/**
 * @typedef {import("./data.js").DiffEvent} DiffEvent
 * @typedef {import("./data.js").DiffRow} DiffRow
 *
 * @typedef {object} Comparison
 * @property {DiffEvent} event
 * @property {import("./tree.js").Tree} tree
 * @property {import("./tree.js").Amounts} amounts by stack
 * @property {import("./tree.js").Amounts} nodes by node
 * @property {Map<number, DiffRow>} rows by function
 */

/** From the one that matters least. */
const VERDICTS = ["idle", "same", "noise", "explained", "inconclusive", "shrank", "grew"];

/**
 * @param {DiffEvent} event
 * @returns {Comparison}
 */
export function comparisonOf(event) {
  const tree = growTree(unpack(event.paths), (id) => id);
  const packed = unpack(event.amounts);
  const amounts = [0, 1, 2, 3].map((column) =>
    Float64Array.from(tree.leaves, (_, stack) => packed[4 * stack + column]),
  );
  const nodes = amounts.map((values) => sumUpwards(tree, values));
  return { event, tree, amounts, nodes, rows: new Map(event.rows.map((row) => [row.id, row])) };
}

/** @param {DiffRow} row */
export const verdictOf = (row) =>
  [row.presence, row.verdict].filter(Boolean).join(", ") +
  (row.explains_total ? " with callees" : "");

/**
 * @param {DiffEvent} event
 * @returns {import("./table.js").TableModel}
 */
export function diffTable({ rows, per, has_callers: hasCallers }) {
  const ids = rows.map((row) => row.id);
  const withCallees = numberColumn(
    "With callees",
    (row) => rows[row].total_change ?? 0,
    (_, row) => cell(rows[row].total_verdict ?? "", signed(rows[row].total_change)),
  );
  const columns = [
    numberColumn(
      "Share before",
      (row) => rows[row].before_share,
      (share) => barCell(share),
    ),
    numberColumn(
      "Share after",
      (row) => rows[row].after_share,
      (share) => barCell(share),
    ),
    numberColumn(
      per === "share" ? "Own share" : "Own cost",
      (row) => rows[row].after_cost - rows[row].before_cost,
      (_, row) => cell(rows[row].self_verdict, signed(rows[row].change)),
    ),
    numberColumn(
      "95% interval",
      (row) => rows[row].change_ci95[0] ?? 0,
      (_, row) => cell("quiet", rows[row].change_ci95.map(signed).join(" to ")),
    ),
    ...(hasCallers ? [withCallees] : []),
    numberColumn(
      "Verdict",
      (row) => VERDICTS.indexOf(rows[row].verdict),
      (_, row) => cell(rows[row].verdict, verdictOf(rows[row])),
    ),
    ...nameColumns(ids),
  ];
  return { ids, columns, sortedBy: -1 };
}

/** @param {string | null | undefined} verdict */
const directionOf = (verdict) => (verdict === "grew" ? 1 : verdict === "shrank" ? -1 : 0);

/**
 * How much of each frame's change of cost is more than noise: all of it if its function changed
 * that way with its callees, and else what changed so in the frame itself and under it.
 * @param {import("./graph.js").Graph} graph
 * @param {Float64Array} changes of each frame
 * @param {Map<number, DiffRow>} rows
 */
function signalOf({ ids, parents }, changes, rows) {
  const [own, signal] = [changes.slice(), new Float64Array(changes.length)];
  for (let node = changes.length - 1; node > 0; node--) {
    const row = rows.get(ids[node]);
    if (directionOf(row?.total_verdict) * changes[node] > 0) signal[node] = changes[node];
    else if (directionOf(row?.self_verdict) * own[node] > 0) signal[node] += own[node];
    own[parents[node]] -= changes[node];
    signal[parents[node]] += signal[node];
  }
  return signal;
}

/**
 * In an inverted graph, each frame is part of the own cost of the function at the top.
 * @param {import("./graph.js").Graph} graph
 * @param {Float64Array} changes of each frame
 * @param {Map<number, DiffRow>} rows
 */
function invertedSignalOf({ ids, parents }, changes, rows) {
  const directions = new Int8Array(changes.length);
  for (let node = 1; node < changes.length; node++)
    directions[node] = parents[node]
      ? directions[parents[node]]
      : directionOf(rows.get(ids[node])?.self_verdict);
  return changes.map((change, node) => (directions[node] * change > 0 ? change : 0));
}

/**
 * @param {DiffEvent} event
 * @returns {[tint: string, text: string][]}
 */
export const diffLegend = ({ per }) => [
  ["grew", per === "share" ? "share grew" : "cost grew"],
  ["shrank", per === "share" ? "share shrank" : "cost shrank"],
  ["unresolved", "within noise"],
];

/**
 * Frames are as wide as their share, and coloured by their cost.
 * @param {import("./graph.js").Graph} graph
 * @param {Comparison} comparison
 * @param {string | undefined} widths "before" or "after"; anything else takes both
 * @returns {import("./flame.js").FlameModel}
 */
export function diffFlame(graph, { event, amounts, rows }, widths) {
  const weights = [amounts[1], amounts[3]].map((values) => sumUpwards(graph, values));
  const [before, after] = weights.map((side) => side.map((weight) => shareOf(weight, side[0])));
  const costs = weights.map((values, side) =>
    values.map((weight) => weight * event.sides[side].weight_to_cost),
  );
  const changes = costs[1].map((cost, node) => cost - costs[0][node]);
  const signal = (graph.isInverted ? invertedSignalOf : signalOf)(graph, changes, rows);
  const mix = widths === "before" ? 0 : widths === "after" ? 1 : 0.5;
  /** @param {number} node */
  const costOf = (node) =>
    event.per === "share" || signal[node] === 0
      ? ""
      : `, cost ${signed(shareOf(signal[node], event.total.before_cost))} of the total`;
  return {
    graph,
    weights,
    widthOf: (node) => before[node] * (1 - mix) + after[node] * mix,
    paintOf(node) {
      const change = node
        ? shareOf(Math.abs(signal[node]), Math.max(costs[0][node], costs[1][node]))
        : 0;
      return change < 0.01
        ? ["unresolved", 0.7]
        : [signal[node] > 0 ? "grew" : "shrank", 0.35 + 0.65 * Math.min(1, Math.sqrt(change))];
    },
    describe: (node) =>
      `${percent(before[node])} \u2192 ${percent(after[node])}${costOf(node)}: ${frameHeadingOf(graph.ids[node])}`,
  };
}
