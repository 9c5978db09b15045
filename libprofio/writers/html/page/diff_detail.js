// The costs, callers and callees of the chosen function on both sides of a diff.
import { calleesOf, callersOf, fillDetail, linkCell, linkTable } from "./detail.js";
import { verdictOf } from "./diff_models.js";
import {
  amount,
  barCell,
  cell,
  count,
  element,
  percent,
  plainTable,
  remark,
  shareOf,
  signed,
} from "./dom.js";
import { heaviestKeys, sumLeaves, sumOnce } from "./tree.js";

/** @typedef {import("./diff_models.js").Comparison} Comparison */

/** @type {[string, string][]} */
const SIDE_COLUMNS = [
  ["number", "Before"],
  ["number", "After"],
];

/**
 * @param {Comparison} comparison
 * @param {number} id
 */
function costsOf({ event, tree, amounts, nodes, rows }, id) {
  const row = rows.get(id);
  /** @param {number} node */
  const keyOf = (node) => (tree.ids[node] === id ? 0 : -1);
  const [own, total] = [sumLeaves(tree, amounts, 1, keyOf), sumOnce(tree, nodes, 1, keyOf)];
  /** @type {(title: string, texts: string[], change?: number | null, verdict?: string | null) => HTMLElement} */
  const lineOf = (title, texts, change, verdict) =>
    element(
      "tr",
      "",
      cell("", title),
      ...texts.map((text) => cell("number", text)),
      cell(`number ${verdict ?? ""}`, change === undefined ? "" : signed(change)),
      cell(verdict ?? "", verdict ?? ""),
    );
  /** @param {import("./tree.js").Amounts} sums */
  const sharesOf = (sums) =>
    [1, 3].map((column) => percent(shareOf(sums[column][0], nodes[column][0])));
  /** @param {(number | null)[]} costs */
  const costTexts = (costs) =>
    costs.map((cost) => (event.per === "share" ? percent : amount)(cost ?? 0));
  const lines = [
    ...(row
      ? [
          lineOf(
            "Own cost",
            costTexts([row.before_cost, row.after_cost]),
            row.change,
            row.self_verdict,
          ),
        ]
      : []),
    ...(row?.total_verdict
      ? [
          lineOf(
            "With callees",
            costTexts([row.before_total_cost, row.after_total_cost]),
            row.total_change,
            row.total_verdict,
          ),
        ]
      : []),
    ...(event.sides[0].measures_waits
      ? []
      : [
          lineOf("Own samples", [count(own[0][0]), count(own[2][0])]),
          lineOf("Own share", sharesOf(own)),
        ]),
    lineOf("Share with callees", sharesOf(total)),
  ];
  return [
    plainTable("costs", [["", ""], ...SIDE_COLUMNS, ["number", "Change"], ["", "Verdict"]], lines),
    row ? "" : remark("It has no samples of its own, and no verdict."),
  ];
}

/**
 * @param {Comparison} comparison
 * @param {"Callers" | "Callees"} title
 * @param {import("./tree.js").Amounts} sums by function
 * @param {import("./detail.js").OnChoice} onChoice
 */
function neighboursOf({ nodes }, title, sums, onChoice) {
  const keys = heaviestKeys(sums);
  if (keys.length === 0) return [];
  return [
    element("h3", "", `${title}, by their share of all`),
    linkTable(title.toLowerCase(), [...SIDE_COLUMNS, ["name", "Function"]], keys, (key) => [
      ...[1, 3].map((column) => barCell(shareOf(sums[column][key], nodes[column][0]))),
      linkCell(key, onChoice),
    ]),
  ];
}

/**
 * @param {Comparison} comparison
 * @param {number} id
 * @param {import("./detail.js").OnChoice} onChoice
 */
export function showDiffDetail(comparison, id, onChoice) {
  const { tree, nodes, rows } = comparison;
  const row = rows.get(id);
  fillDetail(id, row ? [verdictOf(row)] : [], () => [
    ...costsOf(comparison, id),
    ...neighboursOf(comparison, "Callers", callersOf(tree, nodes, id), onChoice),
    ...neighboursOf(comparison, "Callees", calleesOf(tree, nodes, id), onChoice),
  ]);
}
