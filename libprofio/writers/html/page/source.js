// The source lines and sampled instructions of the chosen function. As in `profio annotate`, Self is
// a share of the function's own samples.
import { baseName, kindOf, report } from "./data.js";
import { barCell, cell, count, element, percent, plainTable, remark, shareOf } from "./dom.js";
import { cutTo } from "./names.js";
import { FRAME_FIELDS, INSTRUCTION } from "./samples.js";
import { sumLeaves, sumOnce } from "./tree.js";

/**
 * @typedef {import("./profile_detail.js").Subject} Subject
 * @typedef {import("./data.js").Code} Code
 * @typedef {{selves: import("./tree.js").Amounts, totals: import("./tree.js").Amounts}} CodeSums
 */

const LONGEST_ORIGIN = 120;

/** @type {Map<string, string> | undefined} */
let sourceTexts;

/** @param {import("./data.js").Line} line */
function textOf([file, line]) {
  sourceTexts ??= new Map(report.texts.map(([each, number, text]) => [`${each}:${number}`, text]));
  return sourceTexts.get(`${file}:${line}`);
}

/**
 * @param {Subject} subject
 * @param {Code} code
 * @param {number} keyCount
 * @param {(instruction: number) => number} keyOf is given an index into those of `code`
 * @returns {CodeSums}
 */
function sumCode({ source: { tree, frames }, selection, figures }, code, keyCount, keyOf) {
  /** @param {number} node */
  function keyAt(node) {
    const index =
      frames[tree.frames[node] * FRAME_FIELDS + INSTRUCTION] - 1 - code.first_instruction;
    return index >= 0 && index < code.instructions.length ? keyOf(index) : -1;
  }
  return {
    selves: sumLeaves(tree, selection.amounts, keyCount, keyAt),
    totals: sumOnce(tree, figures.nodes, keyCount, keyAt),
  };
}

/**
 * @param {CodeSums} sums
 * @param {number} total the function's weight with its callees
 * @returns {(key: number, place: string, text: string) => HTMLElement}
 */
function codeRowMaker({ selves, totals }, total) {
  const own = selves[1].reduce((sum, weight) => sum + weight, 0);
  return (key, place, text) => {
    const [self, withCalls] = [shareOf(selves[1][key], own), shareOf(totals[1][key], total)];
    return element(
      "tr",
      self >= report.hot_share ? "hot" : "",
      barCell(self, selves[0][key] ? percent(self) : ""),
      cell("number", selves[0][key] ? count(selves[0][key]) : ""),
      barCell(withCalls, totals[0][key] ? percent(withCalls) : ""),
      cell("number quiet", place),
      cell("text", text),
    );
  };
}

/**
 * @param {string} place
 * @returns {[string, string][]}
 */
const codeColumns = (place) => [
  ["number", "Self"],
  ["number", "Samples"],
  ["number", "With calls"],
  ["number", place],
  ["", ""],
];

/**
 * Says what lies between two lines, unless one follows the other.
 * @param {import("./data.js").Line | undefined} last
 * @param {import("./data.js").Line} next
 */
function gapBetween(last, [file, line, origin]) {
  const isSamePart = last ? last[0] === file && last[2] === origin : origin === undefined;
  if (isSamePart && (!last || last[1] + 1 === line)) return [];
  const where = file ? `in ${baseName(report.files[file - 1])}` : "with no line";
  const text = isSamePart
    ? "\u22ef"
    : `${origin ? `inlined ${cutTo(origin, LONGEST_ORIGIN)}` : "code"} ${where}`;
  const note = cell("text", text, report.files[file - 1]);
  note.colSpan = 2;
  return [element("tr", "gap", cell("", ""), cell("", ""), cell("", ""), note)];
}

/**
 * @param {Subject} subject
 * @param {Code} code
 */
function linesOf(subject, code) {
  const { lines, instructions } = code;
  if (!lines.some(([file]) => file)) return [remark("No source lines were read for it.")];
  const sums = sumCode(subject, code, lines.length, (index) => instructions[index][0]);
  const rowOf = codeRowMaker(sums, subject.figures.totals[1][subject.id]);
  const [selves, totals] = [sums.selves[1], sums.totals[1]];
  const shown = [...lines.keys()].filter(
    (key) => lines[key][2] === undefined || sums.totals[0][key] > 0,
  );
  const hottest = shown.reduce(
    (best, key) => ((selves[key] - selves[best] || totals[key] - totals[best]) > 0 ? key : best),
    shown[0],
  );
  const rows = shown.flatMap((key, place) => {
    const row = rowOf(key, String(lines[key][1] || ""), textOf(lines[key]) ?? "");
    row.classList.toggle("hottest", key === hottest);
    return [...gapBetween(lines[shown[place - 1]], lines[key]), row];
  });
  const hasText = lines.some((line) => textOf(line) !== undefined);
  return [
    hasText ? "" : remark("The source was not found; give --source-dir."),
    plainTable("code source", codeColumns("Line"), rows),
  ];
}

/**
 * They are added up only on request.
 * @param {Subject} subject
 * @param {Code} code
 */
function instructionsOf(subject, code) {
  if (!code.instructions.some(([, address]) => address)) return "";
  const list = element("details", "", element("summary", "", "Sampled instructions"));
  function fill() {
    const sums = sumCode(subject, code, code.instructions.length, (index) => index);
    const rowOf = codeRowMaker(sums, subject.figures.totals[1][subject.id]);
    const rows = code.instructions.flatMap(([, address, text], key) =>
      address && sums.selves[0][key] > 0 ? [rowOf(key, address, text ?? "")] : [],
    );
    list.append(plainTable("code instructions", codeColumns("Address"), rows));
  }
  list.addEventListener("toggle", fill, { once: true });
  list.open = !code.lines.some(([file]) => file);
  return list;
}

/** @param {Subject} subject */
function whyNoCode({ source: { event }, id }) {
  if (kindOf(id) === "unresolved") return "These samples have no function.";
  if (kindOf(id) === "inlined")
    return "Its lines are shown in the functions that it was inlined into.";
  if (!event.sampled) return "A trace times whole functions, and has no lines.";
  return event.has_all_code
    ? "It has no source."
    : "Only the heaviest functions have their source here; --top 0 includes all.";
}

/** @param {Subject} subject */
export function sourceCodeOf(subject) {
  const code = subject.source.event.code.find(({ id }) => id === subject.id);
  return code
    ? [element("h3", "", "Source"), ...linesOf(subject, code), instructionsOf(subject, code)]
    : [remark(whyNoCode(subject))];
}
