// Names can be thousands of characters long, and differ only far from their start.
import { imageOf, kindOf, labelOf, report } from "./data.js";
import { element } from "./dom.js";

const ALWAYS_IN_VIEW = 16;
const LEAD_IN = 6;
const LONGEST_HEAD = 200;
const LONGEST_TAIL = 100;
const LONGEST_IN_A_LINE = 120;
const LONGEST_IN_HALF_A_PAGE = 40;
const LONGEST_TOOLTIP = 1000;

/**
 * @param {string} text
 * @param {number} index
 */
const characterStart = (text, index) =>
  /[\udc00-\udfff]/.test(text[index] ?? "") ? index - 1 : index;

/**
 * @param {string} text
 * @param {number} length
 */
export const cutTo = (text, length) =>
  text.length > length ? `${text.slice(0, characterStart(text, length))}\u2026` : text;

/**
 * How much of its start it has in common with the nearest other name in one direction.
 * @param {number} id
 * @param {1 | -1} step
 */
function sharedLength(id, step) {
  const label = labelOf(id);
  let other = id + step;
  while (report.functions[other]?.[0] === label) other += step;
  const neighbour = report.functions[other]?.[0] ?? "";
  let length = 0;
  while (length < label.length && label[length] === neighbour[length]) length++;
  return length;
}

/**
 * The tail starts just ahead of where the name differs from all others. It is empty if the start
 * is enough.
 * @param {number} id
 */
function headAndTail(id) {
  const label = labelOf(id);
  const shared = Math.max(sharedLength(id, -1), sharedLength(id, 1));
  const cut = shared < ALWAYS_IN_VIEW ? label.length : characterStart(label, shared - LEAD_IN);
  return [label.slice(0, cut), label.slice(cut)];
}

/**
 * For one line of text.
 * @param {number} id
 */
export function shortLabelOf(id) {
  if (labelOf(id).length <= LONGEST_IN_A_LINE) return labelOf(id);
  const [head, tail] = headAndTail(id);
  const half = LONGEST_IN_A_LINE / 2;
  return tail ? cutTo(head, half) + cutTo(tail, half) : cutTo(head, LONGEST_IN_A_LINE);
}

/**
 * Fills an element so that the head of the name gives way first. Names that were cut may still
 * look alike, so those get their number.
 * @template {HTMLElement} Type
 * @param {Type} box
 * @param {number} id
 * @param {{before?: string, after?: string}} [around] texts that never give way
 */
export function withLabel(box, id, { before = "", after = "" } = {}) {
  const [head, tail] = headAndTail(id);
  const isCut = head.length > LONGEST_HEAD || tail.length > LONGEST_TAIL;
  const pieces = [
    ["fixed", before],
    [head.length <= LEAD_IN ? "fixed" : "head", cutTo(head, LONGEST_HEAD)],
    ["tail", cutTo(tail, LONGEST_TAIL)],
    ["fixed", after],
    ["fixed quiet", isCut ? ` #${id}` : ""],
  ];
  box.classList.add("label");
  box.title = before + cutTo(labelOf(id), LONGEST_TOOLTIP) + after;
  box.replaceChildren(
    ...pieces.filter(([, text]) => text).map(([kind, text]) => element("span", kind, text)),
  );
  return box;
}

/**
 * The heading of a function, and the whole of a long name on request.
 * @param {number} id
 */
export function nameHeadingOf(id) {
  const heading = element("h2", "", shortLabelOf(id));
  heading.tabIndex = -1;
  if (shortLabelOf(id) === labelOf(id)) return [heading];
  const whole = element("p", "mono whole-name", labelOf(id));
  whole.tabIndex = 0;
  const summary = element(
    "summary",
    "quiet",
    `The whole name, of ${labelOf(id).length} characters`,
  );
  return [heading, element("details", "", summary, whole)];
}

/** Whether so many are long that the table needs the page's whole width. */
export const hasLongNames = () =>
  report.functions.filter(([label]) => label.length > LONGEST_IN_HALF_A_PAGE).length >
  report.functions.length / 10;

/** @param {number} id */
export const isOneFunction = (id) => ["user", "kernel", "inlined", "unnamed"].includes(kindOf(id));

/** @param {number} id a function, or -1 for the root */
export const frameHeadingOf = (id) =>
  id < 0 ? "all" : shortLabelOf(id) + (imageOf(id) ? ` (${imageOf(id)})` : "");
