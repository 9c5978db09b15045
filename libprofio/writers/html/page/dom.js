// Names only ever become text nodes and attribute values.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function element(tag, className = "", ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * @template {HTMLElement} Type
 * @param {string} id
 * @param {new () => Type} type
 */
export function part(id, type) {
  const found = document.getElementById(id);
  if (found instanceof type) return found;
  throw new Error(`the page lacks #${id}`);
}

/**
 * @param {string} tag of SVG
 * @param {Record<string, string | number>} attributes
 */
export function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  return made;
}

/** @param {string} text */
export const remark = (text) => element("p", "quiet", text);

/**
 * Unlike spread arguments, this takes any number.
 * @param {Iterable<Node>} nodes
 */
export function fragmentOf(nodes) {
  const fragment = document.createDocumentFragment();
  for (const node of nodes) fragment.append(node);
  return fragment;
}

/**
 * @param {string} text
 * @param {() => void} act
 */
export function button(text, act) {
  const made = element("button", "", text);
  made.type = "button";
  made.addEventListener("click", act);
  return made;
}

/**
 * @param {string} className
 * @param {string} text
 * @param {string} whole shown on hovering, where the text may be cut
 */
export function cell(className, text, whole = "") {
  const made = element("td", className, text);
  if (whole) made.title = whole;
  return made;
}

/**
 * @param {number} share
 * @param {string} text
 */
export function barCell(share, text = percent(share)) {
  const made = cell("number bar", text);
  made.style.setProperty("--share", `${share * 100}%`);
  return made;
}

/**
 * @param {string} className
 * @param {[className: string, title: string][]} columns
 * @param {HTMLElement[]} rows
 */
export function plainTable(className, columns, rows) {
  const titles = columns.map(([kind, title]) => element("th", kind, title));
  const head = element("thead", "", element("tr", "", ...titles));
  return element(
    "div",
    "scroller",
    element("table", className, head, element("tbody", "", fragmentOf(rows))),
  );
}

/** @param {[tint: string, text: string][]} entries */
export function legendOf(entries) {
  return entries.map(([tint, text]) => {
    const swatch = element("i");
    swatch.dataset.tint = tint;
    return element("span", "", swatch, text);
  });
}

const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const BRIEF = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number} value */
export const count = (value) => WHOLE.format(value);

/**
 * A "B" for billions would read as bytes.
 * @param {number} value
 */
export const brief = (value) => BRIEF.format(value).replace("B", "G");

/**
 * @param {number} value
 * @param {string} noun
 */
export const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/** @param {number} share */
export const percent = (share) => `${(share * 100).toFixed(2)}%`;

/** @param {number | null} change a difference, as a part of some whole; null if that is 0 */
export const signed = (change) =>
  change === null ? "-" : (change > 0 ? "+" : "") + percent(change);

/** @param {number} cost */
export const amount = (cost) => (cost >= 1000 ? count(cost) : String(+cost.toPrecision(4)));

/** @param {number} ns */
export const duration = (ns) =>
  ns >= 1e9
    ? `${+(ns / 1e9).toFixed(3)} s`
    : ns >= 1e6
      ? `${+(ns / 1e6).toFixed(3)} ms`
      : `${+(ns / 1e3).toFixed(3)} \u00b5s`;

/**
 * Exact, and without the unit.
 * @param {number} ns
 */
export const seconds = (ns) => (ns / 1e9).toFixed(9).replace(/\.?0+$/, "");

/**
 * @param {number} weight
 * @param {string} unit
 */
export const weightText = (weight, unit) =>
  unit === "ns" ? duration(weight) : `${count(weight)} ${unit}`;

/**
 * @param {number} some
 * @param {number} all
 */
export const shareOf = (some, all) => (all > 0 ? some / all : 0);
