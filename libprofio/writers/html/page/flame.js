import { indexIn } from "./address.js";
import { count, element, fragmentOf, part, percent, shareOf } from "./dom.js";
import { childrenOf } from "./graph.js";
import { kindOf } from "./data.js";
import { shortLabelOf } from "./names.js";

/**
 * @typedef {object} FlameModel
 * @property {import("./graph.js").Graph} graph
 * @property {Float64Array[]} weights of each side, by node
 * @property {(node: number) => number} widthOf
 * @property {(node: number) => [tint: string, strength: number]} paintOf
 * @property {(node: number) => string} describe
 *
 * @typedef {object} Found
 * @property {Uint8Array} matches by function
 * @property {Float64Array[]} weights of each side's stacks that have a match, by node
 * @property {Uint8Array} leads by node: whether it or one under it is a match
 * @property {number[]} outermost the matches that are under no other, the widest first
 *
 * @typedef {[node: number, left: number, width: number]} FramePlace
 */

const ROW_HEIGHT = 20;
const NARROWEST_PIXELS = 2;
const NARROWEST_WITH_TEXT = 22;
const WIDE_ENOUGH_PIXELS = 40;
const MOST_FRAMES = 4000;
const ANCESTORS_IN_VIEW = 2;
const HINT =
  "Click a frame to zoom in. With the keyboard: arrows move, Enter zooms, Escape zooms out.";

/**
 * @param {FlameModel} model
 * @param {Uint8Array} matches by function
 * @param {Float64Array[]} weights
 * @returns {Found}
 */
export function foundIn({ graph: { ids, parents }, widthOf }, matches, weights) {
  const [leads, isCovered] = [new Uint8Array(ids.length), new Uint8Array(ids.length)];
  const outermost = [];
  for (let node = 1; node < ids.length; node++) {
    isCovered[node] = isCovered[parents[node]] | matches[ids[node]];
    if (!matches[ids[node]] || widthOf(node) === 0) continue;
    if (!isCovered[parents[node]]) outermost.push(node);
    for (let above = node; !leads[above]; above = parents[above]) leads[above] = 1;
  }
  return { matches, weights, leads, outermost: outermost.sort((a, b) => widthOf(b) - widthOf(a)) };
}

/** Only frames that are wide enough to see are in the document. */
export class Flame {
  #view = part("flame", HTMLElement);
  #readout = part("readout", HTMLElement);
  #reset = part("reset", HTMLButtonElement);
  /** @type {FlameModel | null} */
  #model = null;
  /** @type {Map<number, HTMLElement>} */
  #frames = new Map();
  /** @type {Found | null} */
  #found = null;
  #zoomed = 0;
  #cursor = 0;
  #chosen = -1;
  #address;

  /** @param {import("./address.js").Address} address */
  constructor(address) {
    this.#address = address;
    /** @param {Event} event */
    const nodeAt = (event) =>
      Number(event.target instanceof HTMLElement ? event.target.dataset.node : NaN);
    this.#view.addEventListener("click", (event) => {
      const isHint = event.target instanceof Element && event.target.matches(".hint");
      if (nodeAt(event) >= 0 && isHint) this.#goToMatch(this.#matchUnder(nodeAt(event)));
      else if (nodeAt(event) >= 0) this.#zoom(nodeAt(event));
    });
    this.#view.addEventListener(
      "mousemove",
      (event) => nodeAt(event) >= 0 && this.#tell(nodeAt(event)),
    );
    this.#view.addEventListener("mouseleave", () => this.#tell(this.#cursor));
    this.#view.addEventListener("keydown", (event) => this.#press(event));
    this.#reset.addEventListener("click", () => {
      this.#zoom(0);
      this.#view.focus();
    });
    part("next-match", HTMLElement).addEventListener("click", () => this.stepThroughMatches(1));
    part("previous-match", HTMLElement).addEventListener("click", () =>
      this.stepThroughMatches(-1),
    );
    addEventListener("resize", () => this.#draw());
  }

  /**
   * @param {FlameModel} model
   * @param {Found | null} found
   * @param {string | undefined} zoom as in the address
   */
  show(model, found, zoom) {
    const { parents, depths, depthLimit } = model.graph;
    let zoomed = Math.max(indexIn(zoom, parents.length), 0);
    while (zoomed > 0 && model.widthOf(zoomed) === 0) zoomed = parents[zoomed];
    const hasMoved = zoomed !== this.#zoomed || model.graph !== this.#model?.graph;
    const isNew = model !== this.#model;
    if (!hasMoved && !isNew && found === this.#found) return;
    [this.#model, this.#found, this.#zoomed] = [model, found, zoomed];
    if (hasMoved) this.#cursor = zoomed;
    this.#draw();
    if (hasMoved) this.#view.scrollTop = (depths[zoomed] - ANCESTORS_IN_VIEW) * ROW_HEIGHT;
    if (this.#cursor > 0) this.#tell(this.#cursor);
    else this.#readout.textContent = HINT;
    const note = part("flame-note", HTMLElement);
    note.hidden = depthLimit === Infinity;
    note.textContent = `Only the nearest ${depthLimit} levels of callers are shown.`;
  }

  /** @param {number} id a function, or -1 */
  mark(id) {
    this.#chosen = id;
    for (const [node, frame] of this.#frames)
      frame.classList.toggle("chosen", node > 0 && this.#model?.graph.ids[node] === id);
  }

  /** @param {1 | -1} step */
  stepThroughMatches(step) {
    const all = this.#found?.outermost ?? [];
    const place = all.indexOf(this.#cursor);
    const next = all.at(place < 0 ? Math.min(step, 0) : (place + step) % all.length);
    if (next !== undefined) this.#goToMatch(next);
  }

  /** @param {number} node one that leads to a match */
  #matchUnder(node) {
    const [graph, found] = [this.#model?.graph, this.#found];
    while (graph && found?.leads[node] && !found.matches[graph.ids[node]])
      node = childrenOf(graph, node).find((child) => found.leads[child]) ?? 0;
    return node;
  }

  /**
   * Zooms in no further than it takes to make the frame wide enough.
   * @param {number} node
   */
  #goToMatch(node) {
    if (!this.#model) return;
    const { graph, widthOf } = this.#model;
    const widest = (widthOf(node) * this.#view.clientWidth) / WIDE_ENOUGH_PIXELS;
    let around = node;
    while (around > 0 && widthOf(graph.parents[around]) <= widest) around = graph.parents[around];
    this.#address.go({ zoom: around || "", ...this.#choiceAt(node) }, "match");
    this.#moveTo(node);
  }

  #draw() {
    const model = this.#model;
    if (!model) return;
    const { depths, parents } = model.graph;
    const pixels = this.#view.clientWidth || 1000;
    let { places, hints } = this.#place(model, NARROWEST_PIXELS / pixels);
    for (
      let least = NARROWEST_PIXELS * 2;
      places.length > MOST_FRAMES && least < pixels / 8;
      least *= 2
    )
      ({ places, hints } = this.#place(model, least / pixels));
    for (let node = this.#zoomed; node > 0; node = parents[node])
      places.push([parents[node], 0, 1]);
    this.#frames = new Map(places.map((place) => [place[0], this.#frameAt(model, place, pixels)]));
    const marks = hints.slice(0, MOST_FRAMES).map((place) => this.#boxAt(model, "hint", place));
    const canvas = element("div", "", fragmentOf(this.#frames.values()), fragmentOf(marks));
    const rows = [...places, ...hints].reduce(
      (most, [node]) => Math.max(most, depths[node] + 1),
      0,
    );
    canvas.style.height = `${rows * ROW_HEIGHT}px`;
    this.#view.replaceChildren(canvas);
    this.#reset.disabled = this.#zoomed === 0;
    this.#showCursor();
    this.#showShares(model);
    this.mark(this.#chosen);
  }

  /** @param {FlameModel} model */
  #showShares({ weights }) {
    const found = this.#found;
    /** @param {number} node */
    const shareIn = (node) =>
      weights
        .map((whole, side) => percent(shareOf(found?.weights[side][node] ?? 0, whole[node])))
        .join(" \u2192 ");
    const zoomed = this.#zoomed > 0 ? `${shareIn(this.#zoomed)} of the zoomed frame, ` : "";
    part("matches", HTMLElement).hidden = !found;
    part("matched", HTMLElement).textContent = found
      ? `Matched: ${zoomed}${shareIn(0)} of all`
      : "";
    for (const id of ["previous-match", "next-match"])
      part(id, HTMLButtonElement).disabled = !found?.outermost.length;
  }

  /**
   * A hint stands for frames that are too narrow to show and lead to a match.
   * @param {FlameModel} model
   * @param {number} least the narrowest frame, as a share of the view
   */
  #place({ graph, widthOf }, least) {
    const whole = widthOf(this.#zoomed);
    /** @type {FramePlace[][]} */
    const [places, hints] = [[[this.#zoomed, 0, 1]], []];
    for (const [node, start] of places) {
      let [left, free] = [start, start];
      for (const child of childrenOf(graph, node)) {
        const width = shareOf(widthOf(child), whole);
        if (width >= least) places.push([child, left, width]);
        else if (this.#found?.leads[child] && left >= free) {
          hints.push([child, Math.min(left, 1 - least), 0]);
          free = left + 2 * least;
        }
        left += width;
      }
    }
    return { places, hints };
  }

  /**
   * @param {FlameModel} model
   * @param {string} className
   * @param {FramePlace} place
   */
  #boxAt({ graph }, className, [node, left, width]) {
    const box = element("div", className);
    box.dataset.node = String(node);
    box.style.cssText = `left:${left * 100}%;width:${width * 100}%;top:${graph.depths[node] * ROW_HEIGHT}px`;
    return box;
  }

  /**
   * @param {FlameModel} model
   * @param {FramePlace} place
   * @param {number} pixels
   */
  #frameAt(model, place, pixels) {
    const [node, , width] = place;
    const { ids, depths } = model.graph;
    const frame = this.#boxAt(model, "frame", place);
    const [tint, strength] = model.paintOf(node);
    if (width * pixels >= NARROWEST_WITH_TEXT) frame.append(node ? shortLabelOf(ids[node]) : "all");
    frame.dataset.tint = tint;
    frame.style.setProperty("--strength", `${strength * 100}%`);
    if (depths[node] < depths[this.#zoomed]) frame.classList.add("above");
    if (this.#found?.matches[ids[node]]) frame.classList.add("match");
    else if (this.#found && !this.#found.leads[node]) frame.classList.add("faded");
    return frame;
  }

  /** @param {number} node */
  #tell(node) {
    const text = this.#model?.describe(node) ?? "";
    if (this.#readout.textContent !== text) this.#readout.textContent = text;
  }

  #showCursor() {
    while (!this.#frames.has(this.#cursor))
      this.#cursor = this.#model?.graph.parents[this.#cursor] ?? 0;
    this.#view.querySelector(".cursor")?.classList.remove("cursor");
    this.#frames.get(this.#cursor)?.classList.add("cursor");
    const all = this.#found?.outermost ?? [];
    const place = all.indexOf(this.#cursor) + 1;
    part("match-count", HTMLElement).textContent =
      `${place ? `${count(place)} of ` : ""}${count(all.length)} in the graph`;
  }

  /** @param {number} node */
  #moveTo(node) {
    this.#cursor = node;
    this.#showCursor();
    this.#frames.get(this.#cursor)?.scrollIntoView({ block: "nearest" });
    this.#tell(this.#cursor);
  }

  /**
   * @param {number} node
   * @returns {Record<string, number>}
   */
  #choiceAt(node) {
    const id = this.#model?.graph.ids[node] ?? -1;
    return id < 0 || kindOf(id) === "library" ? {} : { function: id };
  }

  /** @param {number} node */
  #zoom(node) {
    this.#address.go({ zoom: node || "", ...this.#choiceAt(node) });
    this.#view.scrollIntoView({ block: "nearest" });
    this.#moveTo(node);
  }

  /**
   * @param {FlameModel} model
   * @param {string} key
   * @returns {number | undefined} undefined if the key is not one that moves
   */
  #neighbour({ graph, widthOf }, key) {
    const node = this.#cursor;
    // The frames of a level were placed from left to right.
    const row = [...this.#frames.keys()].filter(
      (each) => graph.depths[each] === graph.depths[node],
    );
    switch (key) {
      case "ArrowUp":
        return graph.parents[node];
      case "ArrowDown":
        return childrenOf(graph, node)
          .filter((child) => this.#frames.has(child))
          .reduce(
            (best, child) => (best === node || widthOf(child) > widthOf(best) ? child : best),
            node,
          );
      case "ArrowLeft":
        return row[row.indexOf(node) - 1] ?? node;
      case "ArrowRight":
        return row[row.indexOf(node) + 1] ?? node;
      default:
        return undefined;
    }
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (!this.#model || event.altKey || event.ctrlKey || event.metaKey) return;
    const next = this.#neighbour(this.#model, event.key);
    if (next !== undefined) this.#moveTo(next);
    else if (["Enter", " ", "Escape"].includes(event.key))
      this.#zoom(event.key === "Escape" ? 0 : this.#cursor);
    else return;
    event.preventDefault();
  }
}
