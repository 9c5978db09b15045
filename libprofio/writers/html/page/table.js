import { baseName, imageOf, labelOf } from "./data.js";
import { button, cell, count, counted, element, fragmentOf, part } from "./dom.js";

/**
 * A row is a number below `ids.length`.
 * @typedef {object} Column
 * @property {string} title
 * @property {string} className
 * @property {(row: number) => number | string} valueAt what it is sorted by
 * @property {(row: number) => HTMLElement} cellAt
 *
 * @typedef {{ids: number[], columns: Column[], sortedBy: number}} TableModel
 */

const ROWS_AT_ONCE = 200;

/**
 * @param {number[]} ids
 * @returns {Column[]}
 */
export function nameColumns(ids) {
  return [
    {
      title: "Function",
      className: "name",
      valueAt: (row) => labelOf(ids[row]).toLowerCase(),
      cellAt(row) {
        const made = cell("name", "", labelOf(ids[row]));
        made.append(element("button", "", labelOf(ids[row])));
        return made;
      },
    },
    {
      title: "Image",
      className: "path",
      valueAt: (row) => baseName(imageOf(ids[row])),
      cellAt: (row) => cell("path", baseName(imageOf(ids[row])), imageOf(ids[row])),
    },
  ];
}

/** The sortable table of functions. */
export class FunctionTable {
  #table = part("functions", HTMLTableElement);
  #more = part("more", HTMLButtonElement);
  #body = element("tbody");
  /** @type {TableModel} */
  #model = { ids: [], columns: [], sortedBy: -1 };
  /** @type {HTMLElement[]} */
  #titles = [];
  /** @type {number[]} */
  #order = [];
  /** @type {number[]} */
  #kept = [];
  /** @type {Uint8Array | null} */
  #matches = null;
  #chosen = -1;

  /** @param {(id: number) => void} onChoice */
  constructor(onChoice) {
    this.#body.addEventListener("click", ({ target }) => {
      const line = target instanceof Element ? target.closest("tr") : null;
      if (line) onChoice(Number(line.dataset.id));
    });
    this.#body.addEventListener("keydown", (event) => this.#press(event));
    this.#more.addEventListener("click", () => {
      const shown = this.#body.rows.length;
      this.#extend();
      this.#body.rows[shown].querySelector("button")?.focus();
    });
  }

  /**
   * Call `search` next, which draws it.
   * @param {TableModel} model its rows are in order already
   */
  load(model) {
    this.#model = model;
    this.#order = [...model.ids.keys()];
    this.#titles = model.columns.map(({ className, title }, column) =>
      element(
        "th",
        className,
        button(title, () => this.#sort(column)),
      ),
    );
    this.#titles[model.sortedBy]?.setAttribute("aria-sort", "descending");
    this.#table.replaceChildren(
      element("thead", "", element("tr", "", ...this.#titles)),
      this.#body,
    );
  }

  /** @param {Uint8Array | null} matches by function */
  search(matches) {
    const { ids } = this.#model;
    this.#matches = matches;
    this.#kept = matches ? this.#order.filter((row) => matches[ids[row]]) : this.#order;
    part("row-count", HTMLElement).textContent =
      (matches ? `${count(this.#kept.length)} of ` : "") + counted(ids.length, "row");
    this.#body.replaceChildren();
    this.#extend();
  }

  /** @param {number} id a function, or -1 */
  mark(id) {
    this.#chosen = id;
    const lines = [...this.#body.rows];
    const stop = lines.find((line) => Number(line.dataset.id) === id) ?? lines[0];
    for (const line of lines) {
      line.classList.toggle("chosen", Number(line.dataset.id) === id);
      // The table is one stop for Tab, and the arrows move within it.
      line.querySelector("button")?.setAttribute("tabindex", line === stop ? "0" : "-1");
    }
  }

  #extend() {
    const { ids, columns } = this.#model;
    const shown = this.#body.rows.length;
    const lines = this.#kept.slice(shown, shown + Math.max(shown, ROWS_AT_ONCE)).map((row) => {
      const cells = columns.map((column) => column.cellAt(row));
      cells.forEach((made, column) => made.classList.add(...columns[column].className.split(" ")));
      const line = element("tr", "", ...cells);
      line.dataset.id = String(ids[row]);
      return line;
    });
    this.#body.append(fragmentOf(lines));
    this.#more.hidden = shown + lines.length === this.#kept.length;
    this.mark(this.#chosen);
  }

  /** @param {number} column */
  #sort(column) {
    const { ids, columns } = this.#model;
    const values = ids.map((_, row) => columns[column].valueAt(row));
    const current = this.#titles[column].getAttribute("aria-sort");
    const rises = current ? current === "descending" : typeof values[0] === "string";
    for (const title of this.#titles) title.removeAttribute("aria-sort");
    this.#titles[column].setAttribute("aria-sort", rises ? "ascending" : "descending");
    this.#order.sort((a, b) =>
      values[a] === values[b] ? a - b : values[a] < values[b] === rises ? -1 : 1,
    );
    this.search(this.#matches);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const line = event.target instanceof Element ? event.target.closest("tr") : null;
    if (!line || (event.key !== "ArrowUp" && event.key !== "ArrowDown")) return;
    const next = event.key === "ArrowUp" ? line.previousElementSibling : line.nextElementSibling;
    next?.querySelector("button")?.focus();
    next?.querySelector("button")?.click();
    event.preventDefault();
  }
}
