// Unpacks an event, and adds up the part of its samples that the user has chosen.
import { report, unpack } from "./data.js";
import { growTree } from "./tree.js";

/**
 * @typedef {object} Source
 * @property {import("./data.js").ProfileEvent} event
 * @property {import("./tree.js").Tree} tree
 * @property {Float64Array} frames each has FRAME_FIELDS numbers
 * @property {Uint8Array} flags by stack
 * @property {Int32Array} activities by stack, the function that says best what its thread did
 * @property {Record<import("./data.js").EntryColumn, Float64Array>} entries with whole ticks
 *
 * What is null does not narrow. A range is in ns, and its ends are multiples of the event's step.
 * @typedef {{range: [from: number, to: number] | null, pid: number | null, tid: number | null,
 *   tag: string | null}} Narrowing
 *
 * @typedef {object} Selection
 * @property {import("./tree.js").Amounts} amounts by stack
 * @property {Float64Array} squares of the weights, by stack
 * @property {Float64Array} hooks their cost, by stack
 * @property {Float64Array} trackWeights in the range, also of the tracks that are not chosen
 * @property {import("./data.js").Totals} totals
 */

export const FRAME_FIELDS = 4;
export const [OWN_SITE, SITE_AS_CALLER, INSTRUCTION] = [1, 2, 3];

// The flags of stacks.c.
const IS_ATTRIBUTED = 1;
export const IS_IDLE = 2;
const IS_REPAIRED = 4;
const LACKS_CALLERS = 8;
const STATE_SHIFT = 4;
const STATES = /** @type {const} */ (["whole", "cut", "broken", "unchecked"]);

const SPREAD_UNIT = 1e-6;

/** @param {import("./data.js").ProfileEvent} event */
function entriesOf({ entries, tracks }) {
  const length = tracks.at(-1)?.end ?? 0;
  /** @param {import("./data.js").EntryColumn} name */
  function column(name) {
    const values = unpack(entries[name]);
    return values.length === length ? values : new Float64Array(length).fill(values[0]);
  }
  const ticks = column("ticks");
  tracks.forEach(({ end }, track) => {
    for (let at = (tracks[track - 1]?.end ?? 0) + 1; at < end; at++) ticks[at] += ticks[at - 1];
  });
  return {
    ticks,
    stacks: column("stacks"),
    counts: column("counts"),
    weights: column("weights"),
    spreads: column("spreads"),
    hooks: column("hooks"),
    offsets: column("offsets"),
  };
}

/**
 * @param {import("./data.js").ProfileEvent} event
 * @returns {Source}
 */
export function sourceOf(event) {
  const [frames, stacks] = [unpack(event.frames), unpack(event.stacks)];
  const paths = growTree(unpack(event.paths), (frame) => frames[frame * FRAME_FIELDS]);
  const [leaves, activities] = [
    new Int32Array(stacks.length / 3),
    new Int32Array(stacks.length / 3),
  ];
  const flags = new Uint8Array(leaves.length);
  for (let stack = 0; stack < leaves.length; stack++) {
    leaves[stack] = paths.leaves[stacks[3 * stack]];
    flags[stack] = stacks[3 * stack + 1];
    activities[stack] = stacks[3 * stack + 2];
  }
  return {
    event,
    tree: { ...paths, leaves },
    frames,
    flags,
    activities,
    entries: entriesOf(event),
  };
}

/**
 * When an entry starts, in ns. It is negative if it has no time.
 * @param {Source} source
 * @param {number} at
 */
export const startOf = ({ event, entries }, at) =>
  (entries.ticks[at] - 1) * (event.step_ns || 1) + Math.max(entries.offsets[at] - 1, 0);

/**
 * @param {{tags: string | null}} track
 * @param {string | null} tag
 */
export const hasTag = ({ tags }, tag) => tag === null || (tags ?? "").split("\n").includes(tag);

/**
 * @param {{pid: number | null, tid: number | null}} task
 * @param {Narrowing} narrowing
 */
export const isChosenTask = (task, { pid, tid }) =>
  (pid === null || task.pid === pid) && (tid === null || task.tid === tid);

/**
 * Adds a track's entries in the range to `into`, unless that is null, and returns their weight.
 * @param {Source} source
 * @param {number} track
 * @param {Narrowing["range"]} range
 * @param {Omit<Selection, "totals" | "trackWeights"> | null} into
 */
function addTrack(source, track, range, into) {
  const { stacks, counts, weights, spreads, hooks, offsets } = source.entries;
  const { tracks } = source.event;
  const [from, to] = range ?? [-Infinity, Infinity];
  let sum = 0;
  for (let at = tracks[track - 1]?.end ?? 0, lastKept = -2; at < tracks[track].end; at++) {
    const start = startOf(source, at);
    const isLongWait = offsets[at] > 0;
    const weight = isLongWait
      ? Math.min(start + weights[at], to) - Math.max(start, from)
      : weights[at];
    if (isLongWait ? weight <= 0 : start < from || start >= to) continue;
    const samples = counts[at] || Number(lastKept !== at - 1);
    lastKept = at;
    sum += weight;
    if (!into) continue;
    const stack = stacks[at];
    into.amounts[0][stack] += samples;
    into.amounts[1][stack] += weight;
    into.squares[stack] += (weight * weight * (1 + spreads[at] * SPREAD_UNIT)) / (samples || 1);
    into.hooks[stack] += hooks[at];
  }
  return sum;
}

/**
 * The event's ledger, with what is not chosen counted as filtered.
 * @param {Source} source
 * @param {Omit<Selection, "totals" | "trackWeights">} sums
 * @returns {import("./data.js").Totals}
 */
function totalsOfPart({ event, flags }, { amounts: [samples, weights], hooks }) {
  const chains = { whole: 0, cut: 0, broken: 0, unchecked: 0, repaired: 0 };
  let [kept, attributed, incomplete, weight, hookCost] = [0, 0, 0, 0, 0];
  for (let stack = 0; stack < flags.length; stack++) {
    if (samples[stack] === 0) continue;
    kept += samples[stack];
    weight += weights[stack];
    hookCost += hooks[stack];
    chains[STATES[flags[stack] >> STATE_SHIFT]] += samples[stack];
    if (flags[stack] & IS_ATTRIBUTED) attributed += samples[stack];
    if (flags[stack] & IS_REPAIRED) chains.repaired += samples[stack];
    if (flags[stack] & LACKS_CALLERS) incomplete += samples[stack];
  }
  const { ledger } = event;
  return {
    ...event,
    weight,
    ledger: { ...ledger, attributed, unresolved: kept - attributed, filtered: ledger.read - kept },
    chains: event.chains && chains,
    totals_are_lower_bounds:
      event.chains !== null && incomplete > Math.floor(kept / report.many_chains_one_in),
    hook_cost: typeof event.hook_cost === "number" ? hookCost : null,
  };
}

/**
 * @param {Source} source
 * @param {Narrowing} narrowing
 * @returns {Selection}
 */
export function selectionOf(source, narrowing) {
  const byStack = () => new Float64Array(source.flags.length);
  const sums = { amounts: [byStack(), byStack()], squares: byStack(), hooks: byStack() };
  const { tracks, measures_waits: areWaits } = source.event;
  const trackWeights = Float64Array.from(tracks, (track, index) =>
    hasTag(track, narrowing.tag)
      ? addTrack(source, index, narrowing.range, isChosenTask(track, narrowing) ? sums : null)
      : 0,
  );
  /** @param {string} tag */
  const weightWith = (tag) =>
    tracks.reduce(
      (sum, track, index) =>
        sum + (isChosenTask(track, narrowing) && hasTag(track, tag) ? trackWeights[index] : 0),
      0,
    );
  const causes = areWaits
    ? { blocked: weightWith("state=blocked"), preempted: weightWith("state=preempted") }
    : {};
  return { ...sums, trackWeights, totals: { ...totalsOfPart(source, sums), ...causes } };
}
