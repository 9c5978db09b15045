// What the C files beside this folder put in the page. A file, function, site or instruction in a
// list is its number plus 1, and 0 stands for none. A Packed text holds numbers: see packed.c.

/**
 * @typedef {string} Packed
 * They are sorted by label.
 * @typedef {[label: string, image: string | null, file: number, line: number,
 *   kind: "user" | "kernel" | "inlined" | "unnamed" | "unresolved" | "missing" | "library"]} FunctionRow
 * @typedef {[caller: number, kind: number, offsetOrAddress: string | null,
 *   file: number, line: number]} Site
 * A line outside the function's body has the function that it was inlined from, or "".
 * @typedef {[file: number, line: number, origin?: string]} Line
 * Only an instruction with samples of its own has an address.
 * @typedef {[indexOfLine: number, address?: string, text?: string | null]} Instruction
 * @typedef {{id: number, lines: Line[], first_instruction: number,
 *   instructions: Instruction[]}} Code
 *
 * @typedef {{read: number, attributed: number, unresolved: number, filtered: number,
 *   lost: number | null}} Ledger
 * @typedef {{whole: number, cut: number, broken: number, unchecked: number,
 *   repaired: number}} Chains
 * @typedef {{name: string, unit: string, sampled: boolean, counts_calls: boolean,
 *   measures_waits: boolean, has_noise: boolean, period: number | null, weight: number,
 *   readings: number, ledger: Ledger, chains: Chains | null, totals_are_lower_bounds: boolean,
 *   blocked?: number, preempted?: number, runs?: number, idle_share?: number, hooks?: string,
 *   hook_cost?: number | null}} Totals
 *
 * A track's entries follow those of the one before, up to its `end`. samples.c has their columns.
 * @typedef {{pid: number | null, tid: number | null, comm: string | null, name: string | null,
 *   tags: string | null, end: number}} Track
 * @typedef {"ticks" | "stacks" | "counts" | "weights" | "spreads" | "hooks" | "offsets"} EntryColumn
 * Each path is how many frames it shares with the one before, how many follow, and those frames.
 * `frames` and `stacks` have the fields of stacks.c. `step_ns` is 0 if there are no times.
 * @typedef {Totals & {has_callers: boolean, has_all_code: boolean, code: Code[], sites: Site[],
 *   frames: Packed, paths: Packed, stacks: Packed, step_ns: number, is_coarse: boolean,
 *   tracks: Track[], entries: Record<EntryColumn, Packed>}} ProfileEvent
 *
 * @typedef {{per: "run" | "second" | "work" | "share", work_unit: string | null,
 *   cost_note: string | null}} Measure
 * @typedef {{before_cost: number, after_cost: number, change: number | null,
 *   change_ci95: (number | null)[], verdict: string}} CostChange
 * @typedef {CostChange & {id: number, before_share: number, after_share: number,
 *   self_verdict: string, before_total_cost: number | null, after_total_cost: number | null,
 *   total_change: number | null, total_verdict: string | null, explains_total: boolean,
 *   presence: string | null}} DiffRow
 * @typedef {Totals & {weight_to_cost: number}} DiffSide
 * The paths of a diff have functions for frames. `amounts` has each side's samples and weight there.
 * @typedef {Measure & {note: string, has_callers: boolean, total: CostChange,
 *   sides: [DiffSide, DiffSide], paths: Packed, amounts: Packed, rows: DiffRow[]}} DiffEvent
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
 * @typedef {{cpu: number | null, hw_thread: number | null, pid: number | null, tid: number | null,
 *   comm: string | null, region: string | null}} Place
 * `points` has, for each interval that is not empty, its number, its sum and how many values made that.
 * @typedef {Place & {event: string, unit: string, kind: "delta" | "level", count: number,
 *   estimate: number | null, total: number | null, approximate: boolean, rate: number | null,
 *   average: number | null, points: number[]}} Series
 * @typedef {Place & {title: string, value: number, is_share: boolean}} Ratio
 *
 * @typedef {{side?: string, path: string, format: string, version: string | null,
 *   processor: string | null, start_time: string | null, duration_ns: number | null,
 *   time_zero_ns?: number}} Capture
 * `filters` has a list of "KEY=VALUE" for each side.
 * @typedef {{version: string, labels: Record<string, string>, filters: string[][],
 *   most_captures_listed: number, many_chains_one_in: number, z_95: number, hot_share: number,
 *   warnings: {side?: string, build?: string, message: string}[], warnings_left_out: number,
 *   functions: FunctionRow[], files: string[],
 *   texts: [file: number, line: number, text: string][]}} Common
 * `counters` are by event, and `series` by thread. `losses` has times.
 * @typedef {Common & {kind: "profile", captures: Capture[], events: ProfileEvent[],
 *   start_ns: number, end_ns: number, losses: Packed, interval_ns: number, counters: Series[],
 *   series: Series[], ratios: Ratio[]}} Profile
 * @typedef {Common & {kind: "diff", captures: Capture[], events: DiffEvent[]}} Diff
 * @typedef {Common & {kind: "trend", builds: Build[], events: TrendEvent[]}} Trend
 */

/** @type {Profile | Diff | Trend} */
export const report = JSON.parse(document.getElementById("data")?.textContent ?? "");

const DIGIT_VALUES = new Uint8Array(128);
for (const [value, digit] of [
  ..."ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
].entries())
  DIGIT_VALUES[digit.charCodeAt(0)] = value;

/** @param {Packed} text */
export function unpack(text) {
  const goesOn = 32;
  let length = 0;
  for (let at = 0; at < text.length; at++) if (DIGIT_VALUES[text.charCodeAt(at)] < goesOn) length++;
  const numbers = new Float64Array(length);
  for (let at = 0, next = 0, scale = 1; at < text.length; at++) {
    const digit = DIGIT_VALUES[text.charCodeAt(at)];
    numbers[next] += (digit % goesOn) * scale;
    scale = digit < goesOn ? 1 : scale * goesOn;
    if (digit < goesOn) next++;
  }
  return numbers;
}

/** @param {number} id */
export const labelOf = (id) => report.functions[id][0];

/** @param {number} id */
export const imageOf = (id) => report.functions[id][1] ?? "";

/** @param {number} id */
export const kindOf = (id) => report.functions[id][4];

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

/** By image, the id of a further function that stands for all of that image in a flame graph. */
export const libraryIds = new Map(
  [...new Set(report.functions.map(([, image]) => image ?? ""))]
    .filter(Boolean)
    .sort()
    .map((image) => [
      image,
      report.functions.push([`[all of ${baseName(image)}]`, image, 0, 0, "library"]) - 1,
    ]),
);
