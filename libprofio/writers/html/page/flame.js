import { labelOf } from "./data.js";
import { element, fragmentOf, part, percent, shareOf } from "./dom.js";
import { childrenOf, searchTree } from "./tree.js";

/**
 * @typedef {object} FlameModel
 * @property {import("./tree.js").Tree} tree
 * @property {(node: number) => number} widthOf
 * @property {(node: number) => [tint: string, strength: number]} paintOf
 * @property {(node: number) => string} describe
 */

const ROW_HEIGHT = 20;
const NARROWEST_PIXELS = 2;
const NARROWEST_WITH_TEXT = 22;
const MOST_FRAMES = 4000;
const HINT =
  "Click a frame to zoom in. With the keyboard: arrows move, Enter zooms, Escape zooms out.";

/** Only frames that are wide enough to see are in the document. */
export class Flame {
  #view = part("flame", HTMLElement);
  #readout = part("readout", HTMLElement);
  #reset = part("reset", HTMLButtonElement);
  /** @type {FlameModel | null} */
  #model = null;
  /** @type {Map<number, HTMLElement>} */
  #frames = new Map();
  /** @type {{matches: Uint8Array, leads: Uint8Array} | null} */
  #found = null;
  #zoomed = 0;
  #cursor = 0;
  #chosen = -1;
  #onChoice;

  /** @param {(id: number) => void} onChoice */
  constructor(onChoice) {
    this.#onChoice = onChoice;
    /** @param {Event} event */
    const nodeAt = (event) =>
      Number(event.target instanceof HTMLElement ? event.target.dataset.node : NaN);
    this.#view.addEventListener(
      "click",
      (event) => nodeAt(event) >= 0 && this.#zoom(nodeAt(event)),
    );
    this.#view.addEventListener(
      "mouseover",
      (event) => nodeAt(event) >= 0 && this.#tell(nodeAt(event)),
    );
    this.#view.addEventListener("mouseleave", () => this.#tell(this.#cursor));
    this.#view.addEventListener("keydown", (event) => this.#press(event));
    this.#reset.addEventListener("click", () => {
      this.#zoom(0);
      this.#view.focus();
    });
    addEventListener("resize", () => this.draw());
  }

  /**
   * Call `search` next, which draws it.
   * @param {FlameModel} model
   */
  load(model) {
    this.#model = model;
    this.#zoomed = this.#cursor = 0;
    this.#readout.textContent = HINT;
  }

  /** @param {Uint8Array | null} matches by function */
  search(matches) {
    const tree = this.#model?.tree;
    const result = tree && matches ? { matches, ...searchTree(tree, matches) } : null;
    const shares = result?.sums.map((sum, side) =>
      percent(shareOf(sum, tree?.weights[side][0] ?? 0)),
    );
    part("matched", HTMLElement).textContent = shares ? `Matched: ${shares.join(" \u2192 ")}` : "";
    this.#found = result;
    this.draw();
  }

  /** @param {number} id a function, or -1 */
  mark(id) {
    this.#chosen = id;
    for (const [node, frame] of this.#frames)
      frame.classList.toggle("chosen", node > 0 && this.#model?.tree.ids[node] === id);
  }

  draw() {
    const model = this.#model;
    if (!model) return;
    const { depths, parents } = model.tree;
    while (this.#zoomed > 0 && model.widthOf(this.#zoomed) === 0)
      this.#zoomed = parents[this.#zoomed];
    const pixels = this.#view.clientWidth || 1000;
    let places = this.#place(model, NARROWEST_PIXELS / pixels);
    for (
      let least = NARROWEST_PIXELS * 2;
      places.length > MOST_FRAMES && least < pixels / 8;
      least *= 2
    )
      places = this.#place(model, least / pixels);
    for (let node = this.#zoomed; node > 0; node = parents[node])
      places.push([parents[node], 0, 1]);
    this.#frames = new Map(places.map((place) => [place[0], this.#frameAt(model, place, pixels)]));
    const canvas = element("div", "", fragmentOf(this.#frames.values()));
    canvas.style.height = `${places.reduce((most, [node]) => Math.max(most, depths[node] + 1), 0) * ROW_HEIGHT}px`;
    this.#view.replaceChildren(canvas);
    this.#reset.disabled = this.#zoomed === 0;
    this.#showCursor();
    this.mark(this.#chosen);
  }

  /**
   * @param {FlameModel} model
   * @param {number} least the narrowest frame, as a share of the view
   * @returns {[node: number, left: number, width: number][]}
   */
  #place({ tree, widthOf }, least) {
    const whole = widthOf(this.#zoomed);
    /** @type {[number, number, number][]} */
    const places = [[this.#zoomed, 0, 1]];
    for (const [node, start] of places) {
      let left = start;
      for (const child of childrenOf(tree, node)) {
        const width = shareOf(widthOf(child), whole);
        if (width >= least) places.push([child, left, width]);
        left += width;
      }
    }
    return places;
  }

  /**
   * @param {FlameModel} model
   * @param {[node: number, left: number, width: number]} place
   * @param {number} pixels
   */
  #frameAt({ tree, paintOf }, [node, left, width], pixels) {
    const id = tree.ids[node];
    const frame = element(
      "div",
      "frame",
      width * pixels < NARROWEST_WITH_TEXT ? "" : node ? labelOf(id) : "all",
    );
    const [tint, strength] = paintOf(node);
    frame.dataset.node = String(node);
    frame.dataset.tint = tint;
    frame.style.cssText = `left:${left * 100}%;width:${width * 100}%;top:${tree.depths[node] * ROW_HEIGHT}px;--strength:${strength * 100}%`;
    if (tree.depths[node] < tree.depths[this.#zoomed]) frame.classList.add("above");
    if (this.#found?.matches[id]) frame.classList.add("match");
    else if (this.#found && !this.#found.leads[node]) frame.classList.add("faded");
    return frame;
  }

  /** @param {number} node */
  #tell(node) {
    this.#readout.textContent = this.#model?.describe(node) ?? "";
  }

  #showCursor() {
    while (!this.#frames.has(this.#cursor))
      this.#cursor = this.#model?.tree.parents[this.#cursor] ?? 0;
    this.#view.querySelector(".cursor")?.classList.remove("cursor");
    this.#frames.get(this.#cursor)?.classList.add("cursor");
  }

  /** @param {number} node */
  #zoom(node) {
    this.#zoomed = this.#cursor = node;
    this.draw();
    this.#tell(node);
    if (node === 0) this.#view.scrollTop = 0;
    else if (this.#model) this.#onChoice(this.#model.tree.ids[node]);
  }

  /**
   * @param {FlameModel} model
   * @param {string} key
   * @returns {number | undefined} undefined if the key is not one that moves
   */
  #neighbour({ tree, widthOf }, key) {
    const node = this.#cursor;
    const row = () =>
      [...this.#frames.keys()].filter((each) => tree.depths[each] === tree.depths[node]);
    switch (key) {
      case "ArrowUp":
        return tree.parents[node];
      case "ArrowDown":
        return childrenOf(tree, node)
          .filter((child) => this.#frames.has(child))
          .reduce(
            (best, child) => (best === node || widthOf(child) > widthOf(best) ? child : best),
            node,
          );
      case "ArrowLeft":
        return row().findLast((each) => each < node) ?? node;
      case "ArrowRight":
        return row().find((each) => each > node) ?? node;
      default:
        return undefined;
    }
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (!this.#model || event.altKey || event.ctrlKey || event.metaKey) return;
    const next = this.#neighbour(this.#model, event.key);
    if (next !== undefined) {
      this.#cursor = next;
      this.#showCursor();
      this.#frames.get(next)?.scrollIntoView({ block: "nearest" });
      this.#tell(next);
    } else if (["Enter", " ", "Escape"].includes(event.key)) {
      this.#zoom(event.key === "Escape" ? 0 : this.#cursor);
    } else {
      return;
    }
    event.preventDefault();
  }
}
