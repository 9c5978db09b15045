// The range, task and tag in the address, and the same as options of the command.
import { indexIn } from "./address.js";
import { report } from "./data.js";
import { button, element, part, seconds } from "./dom.js";

/** @typedef {import("./samples.js").Narrowing} Narrowing */

const NS_PER_SECOND = 1e9;

/**
 * Reads "A..B" in seconds, of which either may be left out, and widens it to whole steps.
 * @param {string | undefined} text
 * @param {number} stepNs
 * @returns {Narrowing["range"]} null unless it holds some of the page's time
 */
export function rangeOf(text, stepNs) {
  const ends = (text ?? "").split("..");
  if (report.kind !== "profile" || stepNs === 0 || ends.length !== 2) return null;
  const [from, to] = ends.map((end, index) =>
    end.trim() ? Math.round(Number(end) * NS_PER_SECOND) : index && Infinity,
  );
  const [first, last] = [Math.max(from, report.start_ns), Math.min(to, report.end_ns)];
  return first < last
    ? [Math.floor(first / stepNs) * stepNs, Math.ceil(last / stepNs) * stepNs]
    : null;
}

/** @param {Narrowing["range"]} range */
export const rangeText = (range) => range?.map(seconds).join("..") ?? "";

/**
 * @param {import("./address.js").View} view
 * @param {number} stepNs
 * @returns {Narrowing}
 */
export function narrowingOf({ time, pid, tid, tag }, stepNs) {
  /** @param {string | undefined} text */
  const idOf = (text) => (indexIn(text, Infinity) < 0 ? null : Number(text));
  return { range: rangeOf(time, stepNs), pid: idOf(pid), tid: idOf(tid), tag: tag ?? null };
}

/**
 * Each is "KEY=VALUE". There are none if nothing is narrowed.
 * @param {Narrowing} narrowing
 */
export const filtersOf = ({ range, pid, tid, tag }) =>
  Object.entries({ time: range && rangeText(range), pid, tid, tag })
    .filter(([, value]) => value !== null)
    .map(([key, value]) => `${key}=${value}`);

/** @param {string[]} filters */
export const optionsOf = (filters) =>
  filters
    .map((filter) => {
      const [key, value] = [filter.split("=", 1)[0], filter.slice(filter.indexOf("=") + 1)];
      return `--${key} ${/^[\w.,:=@/+-]+$/.test(value) ? value : `'${value.replaceAll("'", "'\\''")}'`}`;
    })
    .join(" ");

/**
 * Names the filters that made the page, and those that the user has added.
 * @param {string[]} added
 * @param {() => void} onReset
 */
export function showFilters(added, onReset) {
  const [first, after] = report.filters.map(optionsOf);
  const lists =
    after === undefined || after === first
      ? [["Made with", first]]
      : [
          ["Before:", first],
          ["After:", after],
        ];
  const notes = [...lists, ["Narrowed to", optionsOf(added)]]
    .filter(([, options]) => options)
    .map(([title, options]) => element("span", "", `${title} `, element("code", "", options)));
  const line = part("filters", HTMLElement);
  line.hidden = notes.length === 0;
  line.replaceChildren(...notes, added.length > 0 ? button("Show all", onReset) : "");
}
