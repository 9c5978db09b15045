// What html.c, code.c and charts.c put in the page. A file or function in a list is its number
// plus 1, and 0 stands for none.

/**
 * @typedef {[label: string, image: string | null, file: number, line: number,
 *   kind: "user" | "kernel" | "inlined" | "unresolved"]} FunctionRow
 * @typedef {[id: number, selfSamples: number, self: number, totalSamples: number,
 *   total: number, lowMillionths: number, highMillionths: number,
 *   dominantHookCost?: number]} FlatRow
 * @typedef {[caller: number, kind: number, offsetOrAddress: string | null,
 *   file: number, line: number, samples: number, weight: number]} Site
 * @typedef {[id: number, siteCount: number, samplesWithNoCaller: number,
 *   heaviestSites: Site[]]} Callee
 * @typedef {[file: number, line: number, selfSamples: number, self: number, total: number]} Line
 * @typedef {[address: string, text: string | null, selfSamples: number, self: number,
 *   total: number]} Instruction
 * @typedef {{id: number, lines: Line[], instructions: Instruction[]}} Code
 *
 * @typedef {{read: number, attributed: number, unresolved: number, filtered: number,
 *   lost: number | null}} Ledger
 * @typedef {{whole: number, cut: number, broken: number, unchecked: number,
 *   repaired: number}} Chains
 * @typedef {{name: string, unit: string, sampled: boolean, counts_calls: boolean,
 *   has_noise: boolean, period: number | null, weight: number, readings: number, ledger: Ledger,
 *   chains: Chains | null, totals_are_lower_bounds: boolean,
 *   runs?: number, idle_share?: number, hooks?: string, hook_cost?: number | null}} Totals
 *
 * Each path is: how many ids it shares with the one before, how many follow, those ids, and then
 * the samples and the weight of each side.
 * @typedef {Totals & {paths: number[], rows: FlatRow[], has_callers: boolean, callees: Callee[],
 *   has_all_code: boolean, code: Code[]}} ProfileEvent
 *
 * @typedef {{per: "run" | "second" | "work" | "share", work_unit: string | null,
 *   cost_note: string | null}} Measure
 * @typedef {{before_cost: number, after_cost: number, change: number | null,
 *   change_ci95: (number | null)[], verdict: string}} CostChange
 * @typedef {CostChange & {id: number, before_share: number, after_share: number,
 *   self_verdict: string, total_change: number | null, total_verdict: string | null,
 *   explains_total: boolean, presence: string | null}} DiffRow
 * @typedef {Totals & {weight_to_cost: number}} DiffSide
 * @typedef {Measure & {note: string, has_callers: boolean, total: CostChange,
 *   sides: [DiffSide, DiffSide], paths: number[], rows: DiffRow[]}} DiffEvent
 *
 * @typedef {{name: string, date: string | null, date_source: string | null, runs: number}} Build
 * @typedef {{build: number, earliest: number, latest: number, verdict: string,
 *   before_cost: number, after_cost: number, change: number | null}} TrendChange
 * The total's row has no function.
 * @typedef {{function?: string | null, image?: string | null, costs: (number | null)[],
 *   lowest: (number | null)[], highest: (number | null)[], changes: TrendChange[]}} TrendRow
 * @typedef {Measure & {name: string, unit: string | null, total: TrendRow,
 *   rows: TrendRow[]}} TrendEvent
 *
 * @typedef {{cpu: number | null, hw_thread: number | null, pid: number | null,
 *   comm: string | null, region: string | null}} Place
 * `points` has the number of each interval that is not empty, and then its value.
 * @typedef {Place & {event: string, unit: string, kind: "delta" | "level" | "kernel" | "user",
 *   estimate: number | null, total: number | null, rate: number | null,
 *   average: number | null, points: number[]}} Series
 * @typedef {Place & {title: string, value: number, is_share: boolean}} Ratio
 *
 * @typedef {{side?: string, path: string, format: string, version: string | null,
 *   processor: string | null, start_time: string | null, duration_ns: number | null}} Capture
 * @typedef {{version: string, labels: Record<string, string>,
 *   most_captures_listed: number, widest_gap: number, hot_share: number,
 *   warnings: {side?: string, build?: string, message: string}[], warnings_left_out: number,
 *   functions: FunctionRow[], files: string[],
 *   texts: [file: number, line: number, text: string][]}} Common
 * @typedef {Common & {kind: "profile", captures: Capture[], events: ProfileEvent[], interval_ns: number,
 *   activity: Series[], series: Series[], places: Series[], ratios: Ratio[]}} Profile
 * @typedef {Common & {kind: "diff", captures: Capture[], events: DiffEvent[]}} Diff
 * @typedef {Common & {kind: "trend", builds: Build[], events: TrendEvent[]}} Trend
 */

/** @type {Profile | Diff | Trend} */
export const report = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** @param {number} id */
export const labelOf = (id) => report.functions[id][0];

/** @param {number} id */
export const imageOf = (id) => report.functions[id][1] ?? "";

/** @param {string} [side] */
export const capturesOf = (side) =>
  report.kind === "trend" ? [] : report.captures.filter((capture) => capture.side === side);

/** @param {string} path */
export const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);

/**
 * @param {number} file
 * @param {number} line
 */
export const positionOf = (file, line) =>
  file ? baseName(report.files[file - 1]) + (line ? `:${line}` : "") : "";
