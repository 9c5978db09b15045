// The rows of processes and threads, and their samples in columns of time.
import { roundUp } from "./axis.js";
import { report } from "./data.js";
import { shape } from "./dom.js";
import { IS_IDLE, startOf } from "./samples.js";

/**
 * @typedef {import("./samples.js").Source} Source
 *
 * @typedef {object} Lane
 * @property {"all" | "process" | "thread"} kind
 * @property {string} label
 * @property {number | null} pid
 * @property {number | null} tid
 * @property {number[]} tracks
 * @property {number} busy its weight that is not idle
 *
 * @typedef {{from: number, columnNs: number, columns: number}} Grid
 *
 * @typedef {object} Survey
 * @property {Lane[]} lanes the busiest first, and each process ahead of its threads
 * @property {number[]} functions those that have a colour
 * @property {Uint8Array} colours by stack: an index into those, OTHER or IDLE
 */

export const OTHER = 7;
const IDLE = 8;
export const COLOURS = OTHER + 1;
const MOST_COLUMNS = 300;
const SURVEYED_STRETCHES = 50;
const LANE_HEIGHT = 100;

/**
 * A function scores where it fills much of a stretch of a track, so that a short spike in one
 * thread wins over what is spread thinly everywhere. It also sums each track's busy weight.
 * @param {Source} source
 * @param {number} stretchNs
 */
function scoreFunctions(source, stretchNs) {
  const { event, entries, flags, activities } = source;
  const [scores, sums] = [0, 0].map(() => new Float64Array(report.functions.length));
  const busy = new Float64Array(event.tracks.length);
  /** @type {number[]} */
  let met = [];
  let total = 0;
  function endStretch() {
    for (const id of met) {
      scores[id] += sums[id] ** 3 / total ** 2;
      sums[id] = 0;
    }
    [met, total] = [[], 0];
  }
  for (let track = 0, at = 0; track < busy.length; track++) {
    for (let end = -Infinity; at < event.tracks[track].end; at++) {
      const [stack, weight] = [entries.stacks[at], entries.weights[at]];
      if (flags[stack] & IS_IDLE || weight === 0) continue;
      if (startOf(source, at) >= end) {
        endStretch();
        end = startOf(source, at) + stretchNs;
      }
      if (sums[activities[stack]] === 0) met.push(activities[stack]);
      sums[activities[stack]] += weight;
      total += weight;
      busy[track] += weight;
    }
  }
  endStretch();
  return { scores, busy };
}

/**
 * @param {import("./data.js").Track[]} tracks
 * @param {number[]} members
 * @param {"pid" | "tid"} key
 */
function groupedBy(tracks, members, key) {
  /** @type {Map<number | null, number[]>} */
  const groups = new Map();
  for (const track of members) {
    if (!groups.has(tracks[track][key])) groups.set(tracks[track][key], []);
    groups.get(tracks[track][key])?.push(track);
  }
  return [...groups.values()];
}

/**
 * A process with one thread has one lane.
 * @param {import("./data.js").Track[]} tracks
 * @param {Float64Array} busy
 */
function lanesOf(tracks, busy) {
  /**
   * @param {Lane["kind"]} kind
   * @param {number[]} members
   * @returns {Lane}
   */
  function laneOf(kind, members) {
    const busiest = members.reduce(
      (best, track) => (busy[track] > busy[best] ? track : best),
      members[0],
    );
    const { pid, tid, comm, name } = tracks[busiest] ?? {};
    const isThread = kind === "thread";
    return {
      kind,
      label:
        kind === "all" ? "All" : `${(isThread && name) || comm || kind} (${isThread ? tid : pid})`,
      pid: kind === "all" ? null : pid,
      tid: isThread ? tid : null,
      tracks: members,
      busy: members.reduce((sum, track) => sum + busy[track], 0),
    };
  }
  /** @type {(a: Lane, b: Lane) => number} */
  const busiestFirst = (a, b) => b.busy - a.busy;
  const all = [...tracks.keys()];
  const processes = groupedBy(tracks, all, "pid").map((members) => laneOf("process", members));
  const lanes = processes.sort(busiestFirst).flatMap((process) => {
    const threads = groupedBy(tracks, process.tracks, "tid").map((own) => laneOf("thread", own));
    const known = threads.filter(({ tid }) => tid !== null).sort(busiestFirst);
    if (process.pid === null) return known;
    const { comm, name } = tracks[process.tracks[0]];
    return threads.length > 1 || (name && name !== comm) ? [process, ...known] : [process];
  });
  return [laneOf("all", all), ...lanes];
}

/**
 * @param {Source} source
 * @param {number} spanNs
 * @returns {Survey}
 */
export function surveyOf(source, spanNs) {
  const { scores, busy } = scoreFunctions(source, spanNs / SURVEYED_STRETCHES);
  const functions = [...scores.keys()]
    .filter((id) => scores[id] > 0)
    .sort((a, b) => scores[b] - scores[a])
    .slice(0, OTHER);
  const colours = Uint8Array.from(source.activities, (id, stack) =>
    source.flags[stack] & IS_IDLE ? IDLE : functions.includes(id) ? functions.indexOf(id) : OTHER,
  );
  return { lanes: lanesOf(source.event.tracks, busy), functions, colours };
}

/**
 * Its columns are whole steps, and start at round times.
 * @param {[from: number, to: number]} span
 * @param {number} stepNs
 * @returns {Grid}
 */
export function gridOf([from, to], stepNs) {
  const columnNs = stepNs * roundUp((to - from) / stepNs / MOST_COLUMNS);
  const first = Math.floor(from / columnNs);
  return {
    from: first * columnNs,
    columnNs,
    columns: Math.max(Math.ceil(to / columnNs) - first, 1),
  };
}

/**
 * The weight of each colour in each column. A long wait is spread over its columns.
 * @param {Source} source
 * @param {Uint8Array} colours
 * @param {number[]} tracks
 * @param {Grid} grid
 */
export function columnsOf(source, colours, tracks, { from, columnNs, columns }) {
  const { stacks, weights, offsets, ticks } = source.entries;
  const cells = new Float64Array(columns * COLOURS);
  for (const track of tracks) {
    const { end: last } = source.event.tracks[track];
    for (let at = source.event.tracks[track - 1]?.end ?? 0; at < last; at++) {
      const colour = colours[stacks[at]];
      if (colour === IDLE || ticks[at] === 0) continue;
      const start = startOf(source, at) - from;
      let column = Math.floor(start / columnNs);
      if (offsets[at] === 0) {
        if (column >= 0 && column < columns) cells[column * COLOURS + colour] += weights[at];
        continue;
      }
      const end = start + weights[at];
      for (column = Math.max(column, 0); column < columns && column * columnNs < end; column++)
        cells[column * COLOURS + colour] +=
          Math.min(end, (column + 1) * columnNs) - Math.max(start, column * columnNs);
    }
  }
  return cells;
}

/**
 * @param {Float64Array} cells
 * @param {number} column
 * @param {number} colours how many of the first count
 */
export function heightOf(cells, column, colours = COLOURS) {
  let sum = 0;
  for (let colour = 0; colour < colours; colour++) sum += cells[column * COLOURS + colour];
  return sum;
}

/**
 * Each colour is an area up to its sum with those below, which are drawn over it.
 * @param {Float64Array} cells
 * @param {number} peak
 */
export function laneChartOf(cells, peak) {
  const columns = cells.length / COLOURS;
  const chart = shape("svg", {
    viewBox: `0 0 ${columns} ${LANE_HEIGHT}`,
    preserveAspectRatio: "none",
  });
  for (let colour = COLOURS - 1; colour >= 0; colour--) {
    let [outline, top] = ["", LANE_HEIGHT];
    for (let column = 0; column < columns; column++) {
      const height = cells[column * COLOURS + colour] > 0 ? heightOf(cells, column, colour + 1) : 0;
      const y =
        LANE_HEIGHT - (height > 0 ? Math.max(Math.round((height / peak) * LANE_HEIGHT), 5) : 0);
      if (y !== top) outline += `H${column}V${(top = y)}`;
    }
    const d = `M0 ${LANE_HEIGHT}${outline}H${columns}V${LANE_HEIGHT}z`;
    if (outline) chart.append(shape("path", { d, "data-tint": `series-${colour}` }));
  }
  return chart;
}
