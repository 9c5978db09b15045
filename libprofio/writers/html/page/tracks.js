// Processes and threads over time. Dragging along a lane chooses it and a range.
import { remembered } from "./address.js";
import { columnAt, timeAxisOf } from "./axis.js";
import { baseName, imageOf, report, unpack } from "./data.js";
import {
  button,
  counted,
  duration,
  element,
  fragmentOf,
  legendOf,
  part,
  percent,
  seconds,
  shareOf,
  weightText,
} from "./dom.js";
import { COLOURS, OTHER, columnsOf, gridOf, heightOf, laneChartOf, surveyOf } from "./lanes.js";
import { cutTo, shortLabelOf } from "./names.js";
import { rangeOf, rangeText } from "./narrowing.js";
import { hasTag } from "./samples.js";

/**
 * @typedef {import("./lanes.js").Lane} Lane
 * @typedef {import("./samples.js").Source} Source
 * @typedef {{lane: Lane, row: HTMLElement, cells: Float64Array}} LaneView
 */

const LANES_AT_ONCE = 150;
const MOST_TAGS = 100;
const LEAST_DRAG_PIXELS = 4;
const LONGEST_IN_LEGEND = 32;

/** @param {Lane} lane */
const taskOf = ({ pid, tid }) => ({ pid: pid ?? "", tid: tid ?? "" });

/** @returns {[from: number, to: number]} */
const wholeSpan = () => (report.kind === "profile" ? [report.start_ns, report.end_ns] : [0, 0]);

/**
 * Functions of one name are told apart by their images.
 * @param {number[]} functions
 * @returns {[tint: string, text: string][]}
 */
function coloursOf(functions) {
  const names = functions.map((id) => cutTo(shortLabelOf(id), LONGEST_IN_LEGEND));
  return [
    ...names.map((name, colour) => {
      const isShared = names.indexOf(name) !== names.lastIndexOf(name);
      const image = isShared ? ` (${baseName(imageOf(functions[colour]))})` : "";
      return /** @type {[string, string]} */ ([`series-${colour}`, name + image]);
    }),
    [`series-${OTHER}`, "other"],
  ];
}

export class Tracks {
  #card = part("tracks-card", HTMLElement);
  #list = part("tracks", HTMLElement);
  #readout = part("track-readout", HTMLElement);
  #ends = [part("from", HTMLInputElement), part("to", HTMLInputElement)];
  #tag = part("tag", HTMLSelectElement);
  #magnify = part("magnify", HTMLButtonElement);
  /** @type {LaneView[]} */
  #views = [];
  /** @type {import("./lanes.js").Grid} */
  #grid = { from: 0, columnNs: 1, columns: 1 };
  #limit = LANES_AT_ONCE;
  #hint = "";
  #redraw = () => {};
  #address;

  /** @param {import("./address.js").Address} address */
  constructor(address) {
    this.#address = address;
    for (const input of this.#ends) input.addEventListener("change", () => this.#takeTypedRange());
    this.#tag.addEventListener("change", () => address.go({ tag: this.#tag.value }));
    this.#magnify.addEventListener("click", () => address.go({ span: this.#magnify.value }));
    this.#list.addEventListener("pointerleave", () => (this.#readout.textContent = this.#hint));
  }

  /** One that is no range yet stays in the boxes, as the other end may follow. */
  #takeTypedRange() {
    const time = this.#ends.map(({ value }) => value.trim()).join("..");
    const isValid = rangeOf(time, 1) !== null;
    for (const input of this.#ends) input.ariaInvalid = String(!isValid);
    if (isValid) this.#address.go({ time: time === ".." ? "" : time });
  }

  #surveyOf = remembered((/** @type {Source} */ source) => {
    const [from, to] = wholeSpan();
    const survey = surveyOf(source, to - from);
    const { step_ns: stepNs, tracks, is_coarse: isCoarse } = source.event;
    const tags = [...new Set(tracks.flatMap(({ tags }) => tags?.split("\n") ?? []))].sort();
    const options = tags.slice(0, MOST_TAGS).map((tag) => new Option(tag, tag));
    this.#tag.replaceChildren(new Option("any", ""), ...options);
    part("tag-label", HTMLElement).hidden = tags.length === 0;
    part("range", HTMLElement).hidden = stepNs === 0;
    part("tracks-heading", HTMLElement).textContent =
      stepNs === 0 ? "Threads" : survey.lanes.length > 1 ? "Threads over time" : "Over time";
    part("track-legend", HTMLElement).replaceChildren(
      ...legendOf(stepNs === 0 ? [] : coloursOf(survey.functions)),
    );
    this.#card.hidden = stepNs === 0 && survey.lanes.length + tags.length <= 2;
    this.#readout.textContent = this.#hint =
      stepNs === 0
        ? "The samples have no times. Click a name to choose it."
        : (isCoarse
            ? `To keep the page small, time is coarsened to steps of ${duration(stepNs)}. `
            : "") +
          "Drag along a track to choose it and a range, or click it to choose only the track.";
    return survey;
  });

  #draw = remembered(
    /**
     * @param {Source} source
     * @param {string | null} tag
     * @param {string | undefined} span
     * @param {number} limit
     */
    (source, tag, span, limit) => {
      const { lanes, colours, functions } = this.#surveyOf(source);
      const { step_ns: stepNs, tracks } = source.event;
      const grid = (this.#grid = gridOf(rangeOf(span, stepNs) ?? wholeSpan(), stepNs || 1));
      const peaks = { all: 0, process: 0, thread: 0 };
      this.#views = lanes.slice(0, limit).map((lane) => {
        const tagged = lane.tracks.filter((track) => stepNs > 0 && hasTag(tracks[track], tag));
        const cells = columnsOf(source, colours, tagged, grid);
        for (let column = 0; column < grid.columns; column++)
          peaks[lane.kind] = Math.max(peaks[lane.kind], heightOf(cells, column));
        return { lane, row: element("div", `track ${lane.kind}`), cells };
      });
      for (const view of this.#views)
        this.#fillRow(
          view,
          stepNs > 0 ? laneChartOf(view.cells, peaks[view.lane.kind]) : null,
          source.event,
          functions,
        );
      const axis =
        stepNs > 0 ? timeAxisOf(grid.from, grid.from + grid.columns * grid.columnNs) : "";
      const [all, ...others] = this.#views.map(({ row }) => row);
      all.querySelector(".lane")?.append(this.#lossMarks());
      const more = button(`Show more of ${counted(lanes.length - limit, "further track")}`, () => {
        this.#limit *= 2;
        this.#redraw();
      });
      const top = element(
        "div",
        "top",
        element("div", "track", element("span"), element("span"), axis),
        all,
      );
      this.#list.replaceChildren(top, fragmentOf(others), lanes.length > limit ? more : "");
    },
  );

  #lossMarks() {
    const { from, columnNs, columns } = this.#grid;
    const times = report.kind === "profile" ? unpack(report.losses) : [];
    const marked = new Set(Array.from(times, (time) => Math.floor((time - from) / columnNs)));
    return fragmentOf(
      [...marked]
        .filter((column) => column >= 0 && column < columns)
        .map((column) => {
          const mark = element("span", "loss", "!");
          mark.title = "Samples were lost here";
          mark.style.left = `${((column + 0.5) / columns) * 100}%`;
          return mark;
        }),
    );
  }

  /**
   * @param {LaneView} view
   * @param {SVGElement | null} chart
   * @param {import("./data.js").Totals} totals
   * @param {number[]} functions
   */
  #fillRow({ lane, row, cells }, chart, totals, functions) {
    const name = button(lane.label, () => this.#toggle(lane, row));
    name.title = lane.label;
    row.append(name, element("span", "share"));
    if (!chart) return;
    const box = row.appendChild(element("div", "lane", chart));
    box.addEventListener(
      "pointerdown",
      (event) => event.button === 0 && this.#drag(lane, row, box, event),
    );
    box.addEventListener("pointermove", (event) => {
      if (event.buttons) return;
      const column = columnAt(box, event, this.#grid.columns);
      const own = cells.subarray(column * COLOURS, column * COLOURS + OTHER);
      const [most, whole] = [Math.max(...own), heightOf(cells, column)];
      const hottest =
        most > 0
          ? `, ${percent(most / whole)} in ${shortLabelOf(functions[own.indexOf(most)])}`
          : "";
      this.#readout.textContent = `${lane.label}, ${rangeText(this.#rangeBetween(column, column))} s: ${weightText(whole, totals.unit)}${hottest}`;
    });
  }

  /**
   * @param {Lane} lane
   * @param {HTMLElement} row
   */
  #toggle(lane, row) {
    this.#address.go(row.classList.contains("chosen") ? { pid: "", tid: "" } : taskOf(lane));
  }

  /**
   * @param {number} one a column
   * @param {number} other
   * @returns {[from: number, to: number]}
   */
  #rangeBetween(one, other) {
    const { from, columnNs } = this.#grid;
    return [from + Math.min(one, other) * columnNs, from + (Math.max(one, other) + 1) * columnNs];
  }

  /**
   * @param {Lane} lane
   * @param {HTMLElement} row
   * @param {HTMLElement} box
   * @param {PointerEvent} start
   */
  #drag(lane, row, box, start) {
    const first = columnAt(box, start, this.#grid.columns);
    /** @param {PointerEvent} event */
    const rangeTo = (event) =>
      Math.abs(event.clientX - start.clientX) < LEAST_DRAG_PIXELS
        ? null
        : this.#rangeBetween(first, columnAt(box, event, this.#grid.columns));
    const ending = new AbortController();
    /** @type {(type: "pointermove" | "pointerup" | "pointercancel", act: (event: PointerEvent) => void) => void} */
    const on = (type, act) => box.addEventListener(type, act, { signal: ending.signal });
    box.setPointerCapture(start.pointerId);
    on("pointermove", (event) => {
      if (!rangeTo(event)) return;
      this.#shade(rangeTo(event));
      this.#readout.textContent = `${lane.label}, ${rangeText(rangeTo(event))} s`;
    });
    on("pointerup", (event) => {
      ending.abort();
      if (rangeTo(event)) this.#address.go({ ...taskOf(lane), time: rangeText(rangeTo(event)) });
      else this.#toggle(lane, row);
      this.#redraw();
    });
    on("pointercancel", () => {
      ending.abort();
      this.#redraw();
    });
  }

  /** @param {import("./samples.js").Narrowing["range"]} range */
  #shade(range) {
    const { from, columnNs, columns } = this.#grid;
    const [left, right] = (range ?? [-Infinity, Infinity]).map((time) =>
      Math.max(0, Math.min(1, (time - from) / (columnNs * columns))),
    );
    this.#list.style.setProperty("--ahead", `${left * 100}%`);
    this.#list.style.setProperty("--behind", `${(1 - right) * 100}%`);
  }

  #reveal = remembered((/** @type {HTMLElement | undefined} */ row) => {
    if (!row || row.classList.contains("all")) return;
    const top = this.#list.querySelector(".top")?.clientHeight ?? 0;
    const lowest = row.offsetTop + row.offsetHeight - this.#list.clientHeight;
    this.#list.scrollTop = Math.max(lowest, Math.min(this.#list.scrollTop, row.offsetTop - top));
  });

  /**
   * @param {Source} source
   * @param {import("./samples.js").Narrowing} narrowing
   * @param {Float64Array} trackWeights
   */
  show(source, narrowing, trackWeights) {
    const { range, pid, tid, tag } = narrowing;
    const { span } = this.#address.view;
    this.#redraw = () => this.show(source, narrowing, trackWeights);
    this.#draw(source, tag, span, this.#limit);
    this.#shade(range);
    this.#tag.value = tag ?? "";
    this.#ends.forEach((input, end) => {
      input.ariaInvalid = "false";
      input.value = range ? seconds(range[end]) : "";
      input.placeholder = seconds(Math.ceil(wholeSpan()[end] / 1e6) * 1e6);
    });
    const canMagnify = range !== null && rangeText(range) !== span;
    this.#magnify.value = canMagnify ? rangeText(range) : "";
    this.#magnify.textContent = canMagnify || !span ? "Zoom to range" : "Zoom out";
    this.#magnify.disabled = !canMagnify && !span;
    /** @param {Lane} lane */
    const weightOf = (lane) => lane.tracks.reduce((sum, track) => sum + trackWeights[track], 0);
    const whole = weightOf(this.#views[0].lane);
    const chosen = this.#views.find(
      ({ lane }) => lane.tid === tid && (lane.pid === pid || (pid === null && tid !== null)),
    );
    for (const { lane, row } of this.#views) {
      row.classList.toggle("chosen", row === chosen?.row);
      row.children[0].ariaPressed = String(row === chosen?.row);
      row.children[1].textContent = percent(shareOf(weightOf(lane), whole));
    }
    this.#reveal(chosen?.row);
  }
}
