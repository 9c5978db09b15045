// What the flame graph and the table show of one event, in a profile or in a diff.
import { imageOf, labelOf, report } from "./data.js";
import { barCell, cell, count, counted, part, percent, points, shareOf } from "./dom.js";
import { nameColumns } from "./table.js";
import { growTree, sumUpwards } from "./tree.js";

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
 * @param {import("./data.js").DiffRow[]} rows
 * @returns {import("./table.js").TableModel}
 */
function diffTable(rows) {
  const ids = rows.map((row) => row.id);
  /** @param {number} row */
  const verdictAt = (row) => [rows[row].presence, rows[row].verdict].filter(Boolean).join(", ");
  /** @type {Column[]} */
  const columns = [
    numberColumn("Before", (row) => rows[row].before_share, shareCell),
    numberColumn("After", (row) => rows[row].after_share, shareCell),
    numberColumn(
      "Points",
      (row) => rows[row].delta_share,
      (delta, row) => cell(`number ${rows[row].verdict}`, points(delta)),
    ),
    numberColumn(
      "95% interval",
      (row) => rows[row].delta_ci95[0],
      (_, row) => cell("number quiet", rows[row].delta_ci95.map(points).join(" to ")),
    ),
    numberColumn(
      "Absolute",
      (row) => rows[row].delta_weight ?? 0,
      (delta, row) =>
        cell(
          "number",
          rows[row].delta_weight === null ? "" : (delta > 0 ? "+" : "") + count(delta),
        ),
    ),
    {
      title: "Verdict",
      className: "number",
      valueAt: verdictAt,
      cellAt: (row) => cell(`number ${rows[row].verdict}`, verdictAt(row)),
    },
    ...nameColumns(ids),
  ];
  const isKey = new Set(["Points", "Verdict", "Function", "Image"]);
  return {
    ids,
    columns: columns.map((each) => (isKey.has(each.title) ? each : optional(each))),
    sortedBy: -1,
  };
}

/**
 * A frame is coloured by the change of those functions in and under it that changed significantly.
 * @param {import("./data.js").DiffEvent} event
 * @returns {Models}
 */
export function diffModels({ paths, rows }) {
  const tree = growTree(paths, 2);
  const [before, after] = tree.weights.map((weights) =>
    weights.map((weight) => shareOf(weight, weights[0])),
  );
  const significant = new Set(rows.filter((row) => row.significant).map((row) => row.id));
  const signal = after.map((share, node) => share - before[node]);
  for (let node = 1; node < signal.length; node++)
    signal[tree.parents[node]] -= after[node] - before[node];
  tree.ids.forEach((id, node) => (signal[node] = significant.has(id) ? signal[node] : 0));
  sumUpwards(signal, tree.parents);
  const mix = part("width", HTMLSelectElement);
  return {
    flame: {
      tree,
      widthOf: (node) => before[node] * (1 - Number(mix.value)) + after[node] * Number(mix.value),
      paintOf(node) {
        const change = node
          ? shareOf(Math.abs(signal[node]), Math.max(before[node], after[node]))
          : 0;
        return change < 0.01
          ? ["unresolved", 0.7]
          : [signal[node] > 0 ? "grew" : "shrank", 0.35 + 0.65 * Math.min(1, Math.sqrt(change))];
      },
      describe: (node) =>
        `${percent(before[node])} \u2192 ${percent(after[node])} (${points(after[node] - before[node])} points): ${headingOf(tree.ids[node])}`,
    },
    table: diffTable(rows),
    legend: [
      ["grew", "grew"],
      ["shrank", "shrank"],
      ["unresolved", "within noise"],
    ],
  };
}
