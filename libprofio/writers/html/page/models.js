// What the flame graph and the table show of one event, in a profile or in a diff.
import { imageOf, labelOf, report } from "./data.js";
import { barCell, cell, count, counted, part, percent, shareOf, signed } from "./dom.js";
import { nameColumns } from "./table.js";
import { growTree } from "./tree.js";

/**
 * @typedef {import("./table.js").Column} Column
 * @typedef {{flame: import("./flame.js").FlameModel, table: import("./table.js").TableModel,
 *   legend: [tint: string, text: string][]}} Models
 */

/**
 * @param {string} title
 * @param {(row: number) => number} valueAt
 * @param {(value: number, row: number) => HTMLElement} cellOf
 * @returns {Column}
 */
const numberColumn = (title, valueAt, cellOf) => ({
  title,
  className: "number",
  valueAt,
  cellAt: (row) => cellOf(valueAt(row), row),
});

/**
 * A narrow table leaves it out, to keep room for the names.
 * @param {Column} column
 */
const optional = (column) => ({ ...column, className: `${column.className} optional` });

/** @param {number} value */
const countCell = (value) => cell("number", count(value));

/** @param {number} share */
const shareCell = (share) => barCell(share);

/**
 * @param {number} share
 * @param {number} hookCost
 * @param {string} unit
 */
function roughCell(share, hookCost, unit) {
  const rough = cell("number", `~${percent(share)}`);
  rough.title = `Rough: the hooks cost ${count(hookCost)} ${unit}, more than what is left`;
  return rough;
}

/** @param {number} id a function, or -1 for the root */
const headingOf = (id) => (id < 0 ? "all" : labelOf(id) + (imageOf(id) ? ` (${imageOf(id)})` : ""));

/**
 * @param {import("./data.js").ProfileEvent} event
 * @returns {Models}
 */
export function profileModels(event) {
  const { paths, rows, weight, unit, sampled, has_noise: hasNoise } = event;
  const tree = growTree(paths, 1);
  const [weights] = tree.weights;
  const ids = rows.map((row) => row[0] - 1);
  const interval = numberColumn(
    "95% interval",
    (row) => rows[row][5],
    (low, row) =>
      cell("number quiet", `${(low / 1e4).toFixed(1)}\u2013${(rows[row][6] / 1e4).toFixed(1)}%`),
  );
  const columns = [
    numberColumn(
      "Self",
      (row) => shareOf(rows[row][2], weight),
      (share, row) => (rows[row][7] ? roughCell(share, rows[row][7], unit) : shareCell(share)),
    ),
    ...(hasNoise ? [optional(interval)] : []),
    optional(
      numberColumn(
        sampled ? "Samples" : "Own cost",
        (row) => rows[row][sampled ? 1 : 2],
        countCell,
      ),
    ),
    numberColumn(
      event.totals_are_lower_bounds ? "Total \u2265" : "Total",
      (row) => shareOf(rows[row][4], weight),
      shareCell,
    ),
    ...nameColumns(ids),
  ];
  const kinds = new Set(ids.map((id) => report.functions[id][4]));
  return {
    flame: {
      tree,
      widthOf: (node) => weights[node],
      // Neighbours differ a little in shade, and a function keeps its own.
      paintOf: (node) =>
        node
          ? [report.functions[tree.ids[node]][4], 1 - ((tree.ids[node] * 7) % 5) * 0.07]
          : ["unresolved", 1],
      describe: (node) =>
        `${percent(shareOf(weights[node], weight))}, ` +
        `${sampled ? counted(tree.samples[0][node], "sample") : `${count(weights[node])} ${unit}`}: ${headingOf(tree.ids[node])}`,
    },
    table: { ids, columns, sortedBy: 0 },
    legend: [...kinds].sort().map((kind) => [kind, kind]),
  };
}

/**
 * @param {import("./data.js").DiffEvent} event
 * @returns {import("./table.js").TableModel}
 */
function diffTable({ rows, per, has_callers: hasCallers }) {
  const ids = rows.map((row) => row.id);
  /** @param {number} row */
  const verdictAt = (row) =>
    [rows[row].presence, rows[row].verdict].filter(Boolean).join(", ") +
    (rows[row].explains_total ? " with callees" : "");
  const withCallees = numberColumn(
    "With callees",
    (row) => rows[row].total_change ?? 0,
    (_, row) => cell(`number ${rows[row].total_verdict}`, signed(rows[row].total_change)),
  );
  /** @type {Column[]} */
  const columns = [
    optional(numberColumn("Share before", (row) => rows[row].before_share, shareCell)),
    optional(numberColumn("Share after", (row) => rows[row].after_share, shareCell)),
    numberColumn(
      per === "share" ? "Own share" : "Own cost",
      (row) => rows[row].after_cost - rows[row].before_cost,
      (_, row) => cell(`number ${rows[row].self_verdict}`, signed(rows[row].change)),
    ),
    optional(
      numberColumn(
        "95% interval",
        (row) => rows[row].change_ci95[0] ?? 0,
        (_, row) => cell("number quiet", rows[row].change_ci95.map(signed).join(" to ")),
      ),
    ),
    ...(hasCallers ? [optional(withCallees)] : []),
    {
      title: "Verdict",
      className: "number",
      valueAt: verdictAt,
      cellAt: (row) => cell(`number ${rows[row].verdict}`, verdictAt(row)),
    },
    ...nameColumns(ids),
  ];
  return { ids, columns, sortedBy: -1 };
}

/** @param {string | null | undefined} verdict */
const directionOf = (verdict) => (verdict === "grew" ? 1 : verdict === "shrank" ? -1 : 0);

/**
 * How much of each frame's change of cost is more than noise: all of it if its function changed
 * that way with its callees, and else what changed so in the frame itself and under it.
 * @param {import("./tree.js").Tree} tree
 * @param {Float64Array} changes of each frame
 * @param {import("./data.js").DiffRow[]} rows
 */
function signalOf({ ids, parents }, changes, rows) {
  const byId = new Map(rows.map((row) => [row.id, row]));
  const [own, signal] = [changes.slice(), new Float64Array(changes.length)];
  for (let node = changes.length - 1; node > 0; node--) {
    const row = byId.get(ids[node]);
    if (directionOf(row?.total_verdict) * changes[node] > 0) signal[node] = changes[node];
    else if (directionOf(row?.self_verdict) * own[node] > 0) signal[node] += own[node];
    own[parents[node]] -= changes[node];
    signal[parents[node]] += signal[node];
  }
  return signal;
}

/**
 * Frames are as wide as their share, and coloured by their cost.
 * @param {import("./data.js").DiffEvent} event
 * @returns {Models}
 */
export function diffModels(event) {
  const tree = growTree(event.paths, 2);
  const [before, after] = tree.weights.map((weights) =>
    weights.map((weight) => shareOf(weight, weights[0])),
  );
  const costs = tree.weights.map((weights, side) =>
    weights.map((weight) => weight * event.sides[side].weight_to_cost),
  );
  const changes = costs[1].map((cost, node) => cost - costs[0][node]);
  const signal = signalOf(tree, changes, event.rows);
  const mix = part("width", HTMLSelectElement);
  /** @param {number} node */
  const costOf = (node) =>
    event.per === "share" || signal[node] === 0
      ? ""
      : `, cost ${signed(shareOf(signal[node], event.total.before_cost))} of the total`;
  return {
    flame: {
      tree,
      widthOf: (node) => before[node] * (1 - Number(mix.value)) + after[node] * Number(mix.value),
      paintOf(node) {
        const change = node
          ? shareOf(Math.abs(signal[node]), Math.max(costs[0][node], costs[1][node]))
          : 0;
        return change < 0.01
          ? ["unresolved", 0.7]
          : [signal[node] > 0 ? "grew" : "shrank", 0.35 + 0.65 * Math.min(1, Math.sqrt(change))];
      },
      describe: (node) =>
        `${percent(before[node])} \u2192 ${percent(after[node])}${costOf(node)}: ${headingOf(tree.ids[node])}`,
    },
    table: diffTable(event),
    legend: [
      ["grew", event.per === "share" ? "share grew" : "cost grew"],
      ["shrank", event.per === "share" ? "share shrank" : "cost shrank"],
      ["unresolved", "within noise"],
    ],
  };
}
