// Keeps the panels of a profile or a diff in step with the address. Each figure is made anew only
// when what it depends on has changed.
import { indexIn, remembered } from "./address.js";
import { showCounters } from "./counters.js";
import { baseName, kindOf, libraryIds, report } from "./data.js";
import { revealDetail } from "./detail.js";
import { showDiffDetail } from "./diff_detail.js";
import { comparisonOf, diffFlame, diffLegend, diffTable } from "./diff_models.js";
import { button, fragmentOf, legendOf, part } from "./dom.js";
import { Flame, foundIn } from "./flame.js";
import { graphOf } from "./graph.js";
import { narrowingOf } from "./narrowing.js";
import { showProfileDetail } from "./profile_detail.js";
import { figuresOf, profileFlame, profileLegend, profileTable } from "./profile_models.js";
import { selectionOf, sourceOf } from "./samples.js";
import { showSummary } from "./summary.js";
import { FunctionTable } from "./table.js";
import { Tracks } from "./tracks.js";
import { matchingStacks, sumUpwards } from "./tree.js";

/**
 * @typedef {import("./samples.js").Source} Source
 * @typedef {import("./tree.js").Tree} Tree
 * @typedef {((label: string) => boolean) | null} LabelTest
 *
 * What the panels show of an event, whichever the kind of page.
 * @typedef {object} Scene
 * @property {Tree} tree
 * @property {Float64Array[]} weights of each side, by stack
 * @property {import("./table.js").TableModel} table
 * @property {(graph: import("./graph.js").Graph, widths: string | undefined) => import("./flame.js").FlameModel} flameOf
 * @property {(id: number) => void} showDetail
 * @property {number} firstChoice the function that is shown until the user chooses one; or -1
 */

/**
 * All waits end in the scheduler, so there it is the function that waited longest.
 * @param {Source} source
 * @param {Float64Array} weights by stack
 */
function busiestActivity({ activities }, weights) {
  const sums = new Float64Array(report.functions.length);
  activities.forEach((id, stack) => (sums[id] += weights[stack]));
  return sums.reduce((best, sum, id) => (sum > sums[best] ? id : best), 0);
}

/** @param {string | undefined} list ids of functions that stand for libraries, with commas */
const collapsedIn = (list) =>
  [...libraryIds].filter(([, id]) => list?.split(",").includes(String(id)));

export class Explorer {
  #address;
  #flame;
  #table;
  #tracks;
  #library = part("library", HTMLSelectElement);

  /** @param {import("./address.js").Address} address */
  constructor(address) {
    this.#address = address;
    this.#flame = new Flame(address);
    this.#tracks = new Tracks(address);
    this.#table = new FunctionTable((id, byArrow) => {
      address.go({ function: id }, byArrow ? "arrows" : undefined);
      if (!byArrow) revealDetail();
    });
    for (const key of ["invert", "recursion"]) {
      const box = part(key, HTMLInputElement);
      box.addEventListener("change", () => address.go({ [key]: box.checked ? 1 : "", zoom: "" }));
    }
    const widths = part("width", HTMLSelectElement);
    widths.addEventListener("change", () => address.go({ widths: widths.value }));
    part("width-label", HTMLElement).hidden = report.kind !== "diff";
    const libraries = [...libraryIds].map(([image, id]) => new Option(baseName(image), String(id)));
    this.#library.append(new Option("Collapse a library\u2026", ""), fragmentOf(libraries));
    this.#library.hidden = libraries.length === 0;
    this.#library.addEventListener("change", () =>
      this.#collapse(Number(this.#library.value), true),
    );
  }

  /** @param {1 | -1} step */
  stepThroughMatches(step) {
    this.#flame.stepThroughMatches(step);
  }

  /** @param {number} id */
  #choose = (id) => this.#address.go({ function: id });

  /**
   * @param {number} id the function that stands for a library
   * @param {boolean} collapses
   */
  #collapse(id, collapses) {
    const others = collapsedIn(this.#address.view.collapse)
      .map(([, each]) => each)
      .filter((each) => each !== id);
    this.#address.go({ collapse: [...others, ...(collapses ? [id] : [])].join(), zoom: "" });
    this.#library.value = "";
    this.#library.focus();
  }

  #sourceOf = remembered(sourceOf);

  #profileScene = remembered(
    /**
     * @param {Source} source
     * @param {string} chosen a Narrowing as JSON, so that equal ones are the same
     */
    (source, chosen) => {
      const narrowing = JSON.parse(chosen);
      const selection = selectionOf(source, narrowing);
      const figures = figuresOf(source.tree, selection);
      showSummary(selection.totals);
      if (report.kind === "profile") showCounters(report, narrowing);
      part("legend", HTMLElement).replaceChildren(...legendOf(profileLegend(figures)));
      /** @type {Scene} */
      const scene = {
        tree: source.tree,
        weights: [selection.amounts[1]],
        table: profileTable(figures, selection.totals),
        flameOf: (graph) => profileFlame(graph, selection),
        showDetail: (id) =>
          showProfileDetail({ source, selection, figures, id, onChoice: this.#choose }),
        firstChoice:
          source.event.measures_waits && selection.totals.weight > 0
            ? busiestActivity(source, selection.amounts[1])
            : (figures.ids[0] ?? -1),
      };
      return { scene, trackWeights: selection.trackWeights };
    },
  );

  #diffScene = remembered((/** @type {import("./data.js").DiffEvent} */ event) => {
    const comparison = comparisonOf(event);
    showSummary(event);
    part("legend", HTMLElement).replaceChildren(...legendOf(diffLegend(event)));
    /** @type {Scene} */
    const scene = {
      tree: comparison.tree,
      weights: [comparison.amounts[1], comparison.amounts[3]],
      table: diffTable(event),
      flameOf: (graph, widths) => diffFlame(graph, comparison, widths),
      showDetail: (id) => showDiffDetail(comparison, id, this.#choose),
      firstChoice: event.rows[0]?.id ?? -1,
    };
    return scene;
  });

  #graphOf = remembered(
    /** @type {(tree: Tree, invert: boolean, recursion: boolean, collapse: string | undefined) => import("./graph.js").Graph} */
    (tree, invert, recursion, collapse) => {
      const libraries = collapsedIn(collapse);
      part("collapsed", HTMLElement).replaceChildren(
        ...libraries.map(([image, id]) =>
          button(`Expand ${baseName(image)}`, () => this.#collapse(id, false)),
        ),
      );
      return graphOf(tree, invert, recursion, new Set(libraries.map(([image]) => image)));
    },
  );

  #flameOf = remembered(
    /** @type {(scene: Scene, graph: import("./graph.js").Graph, widths: string | undefined) => import("./flame.js").FlameModel} */
    (scene, graph, widths) => scene.flameOf(graph, widths),
  );

  #matchesOf = remembered(
    (/** @type {LabelTest} */ test) =>
      test &&
      Uint8Array.from(report.functions, ([label, , , , kind]) =>
        Number(kind !== "library" && test(label)),
      ),
  );

  #foundIn = remembered(
    /** @type {(scene: Scene, model: import("./flame.js").FlameModel, matches: Uint8Array | null) => import("./flame.js").Found | null} */
    (scene, model, matches) => {
      if (!matches) return null;
      const isMatched = matchingStacks(scene.tree, matches);
      const weights = scene.weights.map((side) =>
        sumUpwards(
          model.graph,
          side.map((weight, stack) => weight * isMatched[stack]),
        ),
      );
      return foundIn(model, matches, weights);
    },
  );

  #showChoice = remembered(
    /** @type {(scene: Scene, id: number) => void} */
    (scene, id) => {
      this.#flame.mark(id);
      this.#table.mark(id, true);
      if (id >= 0) scene.showDetail(id);
    },
  );

  /** @param {import("./data.js").ProfileEvent} event */
  #showProfile(event) {
    const source = this.#sourceOf(event);
    const narrowing = narrowingOf(this.#address.view, event.step_ns);
    const { scene, trackWeights } = this.#profileScene(source, JSON.stringify(narrowing));
    this.#tracks.show(source, narrowing, trackWeights);
    return scene;
  }

  /**
   * @param {import("./data.js").ProfileEvent | import("./data.js").DiffEvent} event
   * @param {LabelTest} test
   */
  show(event, test) {
    const { view } = this.#address;
    const scene = "sides" in event ? this.#diffScene(event) : this.#showProfile(event);
    const [invert, recursion] = ["invert", "recursion"].map(
      (key) => (part(key, HTMLInputElement).checked = view[key] === "1"),
    );
    part("width", HTMLSelectElement).value =
      view.widths === "before" || view.widths === "after" ? view.widths : "";
    part("flame-card", HTMLElement).hidden = part("columns", HTMLElement).hidden =
      scene.firstChoice < 0;
    const model = this.#flameOf(
      scene,
      this.#graphOf(scene.tree, invert, recursion, view.collapse),
      view.widths,
    );
    const matches = this.#matchesOf(test);
    this.#flame.show(model, this.#foundIn(scene, model, matches), view.zoom);
    this.#table.show(scene.table, matches);
    const id = indexIn(view.function, report.functions.length);
    this.#showChoice(scene, id < 0 || kindOf(id) === "library" ? scene.firstChoice : id);
  }
}
