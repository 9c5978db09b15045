// The panel of the chosen function, and what it has in both a profile and a diff.
import { imageOf, kindOf, positionOf, report } from "./data.js";
import { button, counted, element, part, plainTable, remark } from "./dom.js";
import { nameHeadingOf, withLabel } from "./names.js";
import { sumOnce } from "./tree.js";

/** @typedef {(id: number) => void} OnChoice */

const LINKS_AT_ONCE = 200;

/**
 * @param {number} id
 * @param {OnChoice} onChoice
 * @param {{before?: string, after?: string}} [around]
 */
export const linkCell = (id, onChoice, around) =>
  element(
    "td",
    "name",
    withLabel(
      button("", () => onChoice(id)),
      id,
      around,
    ),
  );

/**
 * A table of the heaviest keys, and the others on request.
 * @param {string} className
 * @param {[className: string, title: string][]} columns
 * @param {number[]} keys
 * @param {(key: number) => HTMLElement[]} cellsOf
 */
export function linkTable(className, columns, keys, cellsOf) {
  /** @param {number} length */
  const tableOf = (length) =>
    plainTable(
      className,
      columns,
      keys.slice(0, length).map((key) => element("tr", "", ...cellsOf(key))),
    );
  const first = tableOf(LINKS_AT_ONCE);
  if (keys.length > LINKS_AT_ONCE)
    first.append(
      button(`Show ${counted(keys.length - LINKS_AT_ONCE, "lighter row")}`, () =>
        first.replaceWith(tableOf(keys.length)),
      ),
    );
  return first;
}

/**
 * By function, the stacks in which that calls `id`.
 * @param {import("./tree.js").Tree} tree
 * @param {import("./tree.js").Amounts} nodes
 * @param {number} id
 */
export const callersOf = (tree, nodes, id) =>
  sumOnce(tree, nodes, report.functions.length, (node) =>
    tree.ids[node] === id ? tree.ids[tree.parents[node]] : -1,
  );

/**
 * By function, the stacks in which `id` calls that.
 * @param {import("./tree.js").Tree} tree
 * @param {import("./tree.js").Amounts} nodes
 * @param {number} id
 */
export const calleesOf = (tree, nodes, id) =>
  sumOnce(tree, nodes, report.functions.length, (node) =>
    tree.ids[tree.parents[node]] === id ? tree.ids[node] : -1,
  );

/**
 * @param {number} id
 * @param {string[]} facts
 * @param {() => (Node | string)[]} partsOf
 */
export function fillDetail(id, facts, partsOf) {
  const view = part("detail", HTMLElement);
  const hadFocus = view.contains(document.activeElement);
  const [, , file, line] = report.functions[id];
  const heading = nameHeadingOf(id);
  const isMissing = kindOf(id) === "missing";
  const subtitle = isMissing
    ? "It stands for callers that are not known."
    : [imageOf(id), positionOf(file, line), ...facts].filter(Boolean).join(" \u00b7 ");
  view.replaceChildren(
    element("div", "", ...heading, remark(subtitle)),
    ...(isMissing ? [] : partsOf()),
  );
  if (hadFocus) heading[0].focus();
  const hottest = view.querySelector(".hottest");
  const scroller = hottest?.closest(".scroller");
  if (hottest instanceof HTMLElement && scroller)
    scroller.scrollTop = hottest.offsetTop - scroller.clientHeight / 2;
}

/** Scrolls no further than it takes to show the panel's heading and its hottest line. */
export function revealDetail() {
  const view = part("detail", HTMLElement);
  (view.querySelector(".hottest") ?? view.children[1])?.scrollIntoView({ block: "nearest" });
  view.querySelector("h2")?.scrollIntoView({ block: "nearest" });
}
