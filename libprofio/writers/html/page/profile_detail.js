// The callers and callees of the chosen function of a profile.
import { kindOf, positionOf, report } from "./data.js";
import { calleesOf, fillDetail, linkCell, linkTable } from "./detail.js";
import { barCell, cell, count, counted, element, percent, remark, shareOf } from "./dom.js";
import { withLabel } from "./names.js";
import { FRAME_FIELDS, OWN_SITE, SITE_AS_CALLER } from "./samples.js";
import { sourceCodeOf } from "./source.js";
import { heaviestKeys, sumLeaves, sumOnce } from "./tree.js";

/**
 * @typedef {object} Subject
 * @property {import("./samples.js").Source} source
 * @property {import("./samples.js").Selection} selection
 * @property {import("./profile_models.js").Figures} figures
 * @property {number} id
 * @property {import("./detail.js").OnChoice} onChoice
 */

const SITE_NOTES = ["", "trap in ", "inlined into ", ""];

/**
 * @param {Subject} subject
 * @param {import("./data.js").Site} site
 */
function siteCell({ source, id, onChoice }, [caller, kind, place]) {
  const named = source.event.has_callers ? caller - 1 : id;
  const joint = kindOf(named) === "unresolved" ? " " : "+";
  const around = { before: SITE_NOTES[kind], after: place ? joint + place : "" };
  return source.event.has_callers
    ? linkCell(named, onChoice, around)
    : element("td", "name", withLabel(element("span"), named, around));
}

/**
 * @param {import("./data.js").ProfileEvent} event
 * @returns {[string, string][]}
 */
const amountColumns = (event) => [
  ["number", "Share"],
  ["number", event.sampled ? "Samples" : event.counts_calls ? "Calls" : "Cost"],
];

/**
 * @param {import("./data.js").ProfileEvent} event
 * @param {import("./tree.js").Amounts} sums
 * @param {number} key
 * @param {number} whole
 */
const amountCells = (event, sums, key, whole) => [
  barCell(shareOf(sums[1][key], whole)),
  cell("number", count(sums[event.sampled ? 0 : 1][key])),
];

/**
 * A counted call counts only for its innermost function. The key 0 has the chains that end here.
 * @param {Subject} subject
 */
function sumSites({ source: { event, tree, frames }, selection, figures, id }) {
  /** @type {(node: number, field: number) => number} */
  const fieldAt = (node, field) => (node ? frames[tree.frames[node] * FRAME_FIELDS + field] : 0);
  /** @param {number} node */
  const siteAt = (node) =>
    tree.ids[node] === id
      ? fieldAt(node, OWN_SITE) || fieldAt(tree.parents[node], SITE_AS_CALLER)
      : -1;
  return event.counts_calls
    ? sumLeaves(tree, selection.amounts, event.sites.length + 1, siteAt)
    : sumOnce(tree, figures.nodes, event.sites.length + 1, siteAt);
}

/** @param {Subject} subject */
function sitesOf(subject) {
  const {
    source: { event },
    figures,
    id,
  } = subject;
  const sums = sumSites(subject);
  const whole = (event.counts_calls ? figures.selves : figures.totals)[1][id];
  const keys = heaviestKeys(sums).filter((key) => key > 0 || !event.sampled);
  /** @param {number} key */
  function cellsOf(key) {
    const site = event.sites[key - 1];
    const [file, line] = site ? [site[3], site[4]] : [0, 0];
    return [
      ...amountCells(event, sums, key, whole),
      site ? siteCell(subject, site) : cell("name quiet", "not traced"),
      cell("path", positionOf(file, line), report.files[file - 1]),
    ];
  }
  /** @type {[string, string][]} */
  const columns = [
    ...amountColumns(event),
    ["name", event.has_callers ? "Called from" : "Sampled at"],
    ["path", "Source"],
  ];
  const uncalled = event.has_callers && event.sampled ? sums[0][0] : 0;
  return [
    element("h3", "", "Callers"),
    event.has_callers
      ? ""
      : remark("The capture records no callers. These are the sampled addresses."),
    keys.length ? linkTable("sites", columns, keys, cellsOf) : "",
    uncalled ? remark(`${counted(uncalled, "sample")} whose chain ends here`) : "",
  ];
}

/** @param {Subject} subject */
function calleeListOf({ source: { event, tree }, figures, id, onChoice }) {
  const sums = calleesOf(tree, figures.nodes, id);
  const keys = heaviestKeys(sums);
  if (keys.length === 0) return [];
  return [
    element("h3", "", "Callees"),
    linkTable("callees", [...amountColumns(event), ["name", "Function"]], keys, (key) => [
      ...amountCells(event, sums, key, figures.totals[1][id]),
      linkCell(key, onChoice),
    ]),
  ];
}

/** @param {Subject} subject */
export function showProfileDetail(subject) {
  const {
    figures: { selves, totals },
    selection,
    id,
  } = subject;
  const facts = [
    `${percent(shareOf(selves[1][id], selection.totals.weight))} self`,
    `${percent(shareOf(totals[1][id], selection.totals.weight))} total`,
  ];
  fillDetail(id, facts, () =>
    totals[0][id] > 0
      ? [...sourceCodeOf(subject), ...sitesOf(subject), ...calleeListOf(subject)]
      : [remark("It has none of the chosen samples.")],
  );
}
