import { baseName, imageOf, labelOf } from "./data.js";
import { button, cell, count, counted, element, fragmentOf, part } from "./dom.js";
import { withLabel } from "./names.js";

/**
 * A row is a number below `ids.length`.
 * @typedef {object} Column
 * @property {string} title
 * @property {string} className
 * @property {(row: number) => number | string} valueAt what it is sorted by
 * @property {(row: number) => HTMLElement} cellAt
 *
 * Its rows are in order already: by the column `sortedBy`, unless that is -1.
 * @typedef {{ids: number[], columns: Column[], sortedBy: number}} TableModel
 */

const ROWS_AT_ONCE = 100;

/**
 * @param {string} title
 * @param {(row: number) => number} valueAt
 * @param {(value: number, row: number) => HTMLElement} cellOf
 * @returns {Column}
 */
export const numberColumn = (title, valueAt, cellOf) => ({
  title,
  className: "number",
  valueAt,
  cellAt: (row) => cellOf(valueAt(row), row),
});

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
      cellAt: (row) => element("td", "", withLabel(element("button"), ids[row])),
    },
    {
      title: "Image",
      className: "path",
      valueAt: (row) => baseName(imageOf(ids[row])),
      cellAt: (row) => cell("", baseName(imageOf(ids[row])), imageOf(ids[row])),
    },
  ];
}

/** The sortable table of functions. Only some rows around the chosen one are in the document. */
export class FunctionTable {
  #table = part("functions", HTMLTableElement);
  #scroller = part("rows", HTMLElement);
  #earlier = part("earlier", HTMLButtonElement);
  #more = part("more", HTMLButtonElement);
  #body = element("tbody");
  /** @type {TableModel} */
  #model = { ids: [], columns: [], sortedBy: -1 };
  /** @type {Uint8Array | null} */
  #matches = null;
  /** @type {{column: number, rises: boolean} | null} */
  #sorting = null;
  /** @type {number[]} */
  #kept = [];
  #first = 0;
  #chosen = -1;

  /** @param {(id: number, byArrow: boolean) => void} onChoice */
  constructor(onChoice) {
    /** @param {Event} event */
    const lineAt = ({ target }) => (target instanceof Element ? target.closest("tr") : null);
    this.#body.addEventListener("click", (event) => {
      if (lineAt(event)) onChoice(Number(lineAt(event)?.dataset.id), false);
    });
    this.#body.addEventListener("keydown", (event) => {
      if (event.key !== "ArrowUp" && event.key !== "ArrowDown") return;
      const line = lineAt(event);
      const next =
        event.key === "ArrowUp" ? line?.previousElementSibling : line?.nextElementSibling;
      next?.querySelector("button")?.focus();
      if (next instanceof HTMLElement) onChoice(Number(next.dataset.id), true);
      event.preventDefault();
    });
    this.#more.addEventListener("click", () => {
      const shown = this.#body.rows.length;
      this.#fill(this.#first, 2 * shown);
      this.#body.rows[shown].querySelector("button")?.focus();
    });
    this.#earlier.addEventListener("click", () => {
      const added = Math.min(this.#first, this.#body.rows.length);
      this.#fill(this.#first - added, this.#body.rows.length + added);
      this.#body.rows[added - 1].querySelector("button")?.focus();
    });
  }

  /**
   * @param {TableModel} model
   * @param {Uint8Array | null} matches by function
   */
  show(model, matches) {
    if (model === this.#model && matches === this.#matches) return;
    if (model.columns.length !== this.#model.columns.length) this.#sorting = null;
    [this.#model, this.#matches] = [model, matches];
    const titles = model.columns.map(({ className, title }, column) =>
      element(
        "th",
        className,
        button(title, () => this.#sortBy(column)),
      ),
    );
    this.#table.replaceChildren(element("thead", "", element("tr", "", ...titles)), this.#body);
    this.#arrange();
  }

  /**
   * @param {number} id a function, or -1
   * @param {boolean} reveals whether its row is brought into the table's view
   */
  mark(id, reveals) {
    this.#chosen = id;
    const place = this.#kept.findIndex((row) => this.#model.ids[row] === id);
    if (reveals && place >= 0 && !this.#body.rows[place - this.#first])
      this.#fill(Math.max(0, place - ROWS_AT_ONCE / 2), ROWS_AT_ONCE);
    const line = this.#body.rows[place - this.#first];
    const stop = line ?? this.#body.rows[0];
    for (const each of this.#body.rows) {
      each.classList.toggle("chosen", each === line);
      // The table is one stop for Tab, and the arrows move within it.
      each.querySelector("button")?.setAttribute("tabindex", each === stop ? "0" : "-1");
    }
    if (!reveals || !line) return;
    const [box, own] = [this.#scroller.getBoundingClientRect(), line.getBoundingClientRect()];
    const top = box.top + (this.#table.tHead?.offsetHeight ?? 0);
    // Near the top, since the lower part of the table is often below the screen.
    if (own.top < top || own.bottom > box.bottom)
      this.#scroller.scrollTop += own.top - top - own.height;
  }

  /** @param {number} column */
  #sortBy(column) {
    const { columns, sortedBy } = this.#model;
    const now = this.#sorting ?? { column: sortedBy, rises: false };
    const rises = now.column === column ? !now.rises : columns[column].className !== "number";
    this.#sorting = { column, rises };
    this.#arrange();
  }

  #arrange() {
    const { ids, columns, sortedBy } = this.#model;
    const { column, rises } = this.#sorting ?? { column: sortedBy, rises: false };
    this.#kept = [...ids.keys()].filter((row) => !this.#matches || this.#matches[ids[row]]);
    if (this.#sorting) {
      const values = ids.map((_, row) => columns[column].valueAt(row));
      this.#kept.sort((a, b) =>
        values[a] === values[b] ? a - b : values[a] < values[b] === rises ? -1 : 1,
      );
    }
    this.#table.querySelectorAll("th").forEach((title, index) => {
      title.ariaSort = index !== column ? null : rises ? "ascending" : "descending";
    });
    part("row-count", HTMLElement).textContent =
      (this.#matches ? `${count(this.#kept.length)} of ` : "") + counted(ids.length, "row");
    this.#fill(0, ROWS_AT_ONCE);
    this.#scroller.scrollTop = 0;
  }

  /**
   * @param {number} first
   * @param {number} length
   */
  #fill(first, length) {
    const { ids, columns } = this.#model;
    const lines = this.#kept.slice(first, first + length).map((row) => {
      const line = element("tr");
      line.dataset.id = String(ids[row]);
      for (const { className, title, cellAt } of columns) {
        const made = line.appendChild(cellAt(row));
        made.classList.add(className);
        made.dataset.title = title;
      }
      return line;
    });
    this.#first = first;
    this.#body.replaceChildren(fragmentOf(lines));
    this.#earlier.hidden = first === 0;
    this.#more.hidden = first + lines.length === this.#kept.length;
    this.mark(this.#chosen, false);
  }
}
