// The call sites, source and instructions of the chosen function.
import { imageOf, labelOf, positionOf, report } from "./data.js";
import {
  barCell,
  button,
  cell,
  count,
  counted,
  element,
  part,
  percent,
  plainTable,
  shareOf,
} from "./dom.js";

/** @typedef {import("./data.js").ProfileEvent} ProfileEvent */

const SITE_NOTES = ["", "trap in ", "inlined into ", ""];

/** @type {Map<string, string> | undefined} */
let sourceTexts;

/**
 * @param {number} file
 * @param {number} line
 */
function textAt(file, line) {
  sourceTexts ??= new Map(report.texts.map(([each, number, text]) => [`${each}:${number}`, text]));
  return sourceTexts.get(`${file}:${line}`);
}

/** @param {string} text */
const remark = (text) => element("p", "quiet", text);

/**
 * @param {import("./data.js").Site} site
 * @param {number} callee
 * @param {boolean} hasCallers
 * @param {(id: number) => void} onChoice
 */
function siteCell([caller, kind, place], callee, hasCallers, onChoice) {
  const id = hasCallers ? caller - 1 : callee;
  if (id < 0) return cell("name quiet", "not traced");
  const joint = report.functions[id][4] === "unresolved" ? " " : "+";
  const text = SITE_NOTES[kind] + labelOf(id) + (place ? joint + place : "");
  const made = cell("name", "", `${text} ${imageOf(id)}`);
  made.append(hasCallers ? button(text, () => onChoice(id)) : text);
  return made;
}

/**
 * @param {ProfileEvent} event
 * @param {number} id
 * @param {number} whole the weight that the sites share
 * @param {(id: number) => void} onChoice
 */
function sitesOf(event, id, whole, onChoice) {
  const [, all = 0, uncalled = 0, sites = []] =
    event.callees.find((each) => each[0] === id + 1) ?? [];
  const rows = sites.map((site) => {
    const [, , , file, line, samples, weight] = site;
    return element(
      "tr",
      "",
      barCell(shareOf(weight, whole)),
      cell("number", count(event.sampled ? samples : weight)),
      siteCell(site, id, event.has_callers, onChoice),
      cell("path", positionOf(file, line), report.files[file - 1]),
    );
  });
  /** @type {[string, string][]} */
  const columns = [
    ["number", "Share"],
    ["number", event.sampled ? "Samples" : event.counts_calls ? "Calls" : "Cost"],
    ["name", event.has_callers ? "Called from" : "Sampled at"],
    ["path", "Source"],
  ];
  return [
    element("h3", "", "Call sites"),
    ...(event.has_callers
      ? []
      : [remark("The capture records no callers. These are the sampled addresses.")]),
    ...(rows.length ? [plainTable("sites", columns, rows)] : []),
    ...(all > rows.length
      ? [remark(`and ${counted(all - rows.length, "lighter site")}, which profio callsites shows`)]
      : []),
    ...(uncalled ? [remark(`${counted(uncalled, "sample")} whose chain ends here`)] : []),
  ];
}

/**
 * @param {string} place
 * @param {string} text
 * @param {number} self these two are shares of the function's total
 * @param {number} total
 */
function codeRow(place, text, self, total) {
  return element(
    "tr",
    total >= report.hot_share ? "hot" : "",
    barCell(self, self ? percent(self) : ""),
    barCell(total, total ? percent(total) : ""),
    cell("number quiet", place),
    cell("text", text),
  );
}

/**
 * The rows that lead up to a line: those with no code, or else a mark.
 * @param {number} file
 * @param {number} line
 * @param {[file: number, line: number]} next what would follow the row before
 */
function rowsAhead(file, line, [lastFile, first]) {
  const gap = file === lastFile ? line - first : -1;
  const texts = Array.from({ length: gap > report.widest_gap ? 0 : gap }, (_, i) =>
    textAt(file, first + i),
  );
  if (texts.length === gap && !texts.includes(undefined))
    return texts.map((text, i) => codeRow(String(first + i), text ?? "", 0, 0));
  const mark = codeRow(
    "",
    file === lastFile ? "\u22ef" : (report.files[file - 1] ?? "code with no line"),
    0,
    0,
  );
  mark.className = "gap";
  return [mark];
}

/**
 * @param {import("./data.js").Code} code
 * @param {number} whole
 */
function codeOf({ id, lines, instructions }, whole) {
  /** @type {[number, number]} */
  let next = [report.functions[id][2] || -1, report.functions[id][3]];
  const sourceRows = lines.flatMap(([file, line, , self, total]) => {
    const ahead = rowsAhead(file, line, next);
    next = [file, line + 1];
    return [
      ...ahead,
      codeRow(
        line ? String(line) : "",
        textAt(file, line) ?? "",
        shareOf(self, whole),
        shareOf(total, whole),
      ),
    ];
  });
  const instructionRows = instructions.map(([address, text, , self, total]) =>
    codeRow(address, text ?? "", shareOf(self, whole), shareOf(total, whole)),
  );
  /**
   * @param {string} place
   * @returns {[string, string][]}
   */
  const columns = (place) => [
    ["number", "Self"],
    ["number", "Total"],
    ["number", place],
    ["", ""],
  ];
  const hasLines = lines.some(([file]) => file);
  const lacksText = hasLines && lines.every(([file, line]) => textAt(file, line) === undefined);
  return [
    element("h3", "", "Source"),
    ...(lacksText ? [remark("The source was not found; give --source-dir.")] : []),
    hasLines
      ? plainTable("code source", columns("Line"), sourceRows)
      : remark("No source lines were read for it."),
    ...(instructions.length
      ? [
          element("h3", "", "Sampled instructions"),
          plainTable("code", columns("Address"), instructionRows),
        ]
      : []),
  ];
}

/**
 * @param {ProfileEvent} event
 * @param {number} id
 */
function whyNoCode(event, id) {
  const kind = report.functions[id][4];
  if (kind === "unresolved") return "These samples have no function.";
  if (kind === "inlined") return "Its lines are shown in the functions that it was inlined into.";
  if (!event.sampled) return "A trace times whole functions, and has no lines.";
  return event.has_all_code
    ? "It has no source."
    : "Only the heaviest functions have their source here; --top 0 includes all.";
}

/**
 * @param {ProfileEvent} event
 * @param {number} id
 * @param {(id: number) => void} onChoice
 */
export function showDetail(event, id, onChoice) {
  const view = part("detail", HTMLElement);
  const row = event.rows.find((each) => each[0] === id + 1);
  const [, , self = 0, , total = 0] = row ?? [];
  const [label, image, file, line] = report.functions[id];
  const code = event.code.find((each) => each.id === id);
  const hadFocus = view.contains(document.activeElement);
  const heading = element("h2", "", label);
  const facts = [
    image,
    positionOf(file, line),
    `${percent(shareOf(self, event.weight))} self`,
    `${percent(shareOf(total, event.weight))} total`,
  ];
  view.replaceChildren(
    ...(row
      ? [
          element("div", "", heading, remark(facts.filter(Boolean).join(" \u00b7 "))),
          ...sitesOf(event, id, event.counts_calls ? self : total, onChoice),
          ...(code ? codeOf(code, total) : [remark(whyNoCode(event, id))]),
        ]
      : [element("div", "", heading, remark("It stands for callers that are not known."))]),
  );
  heading.tabIndex = -1;
  if (hadFocus) heading.focus();
  const hot = view.querySelector(".source .hot");
  const scroller = hot?.closest(".scroller");
  if (hot instanceof HTMLElement && scroller)
    scroller.scrollTop = hot.offsetTop - scroller.clientHeight / 2;
}
