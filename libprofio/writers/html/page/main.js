// Starts the page, and keeps its parts in step.
import { showCounters } from "./charts.js";
import { baseName, capturesOf, report } from "./data.js";
import { showDetail } from "./detail.js";
import { fragmentOf, legendOf, part } from "./dom.js";
import { Flame } from "./flame.js";
import { diffModels, profileModels } from "./models.js";
import { showSummary } from "./summary.js";
import { FunctionTable } from "./table.js";
import { showTrend } from "./trend.js";

const eventChoice = part("event", HTMLSelectElement);
const searchBox = part("search", HTMLInputElement);
const flame = new Flame(choose);
const table = new FunctionTable(choose);
let chosen = -1;

/** @param {number} id a function */
function choose(id) {
  chosen = id;
  flame.mark(id);
  table.mark(id);
  if (report.kind === "profile") showDetail(report.events[Number(eventChoice.value)], id, choose);
}

/**
 * Text is found in any case, and /text/ is a regular expression.
 * @param {string} query
 * @returns {((label: string) => boolean) | null} null if the expression is not whole yet
 */
function testFor(query) {
  const source = /^\/(.+)\/$/.exec(query)?.[1];
  const lower = query.toLowerCase();
  if (source === undefined) return (label) => label.toLowerCase().includes(lower);
  try {
    const expression = new RegExp(source);
    return (label) => expression.test(label);
  } catch {
    return null;
  }
}

function search() {
  const test = testFor(searchBox.value);
  const matches =
    searchBox.value && test
      ? Uint8Array.from(report.functions, ([label]) => Number(test(label)))
      : null;
  searchBox.setAttribute("aria-invalid", String(!test));
  if (report.kind === "trend")
    return showTrend(report, report.events[Number(eventChoice.value)], test);
  flame.search(matches);
  table.search(matches);
}

function showEvent() {
  if (report.kind === "trend") return search();
  const event = report.events[Number(eventChoice.value)];
  const models = "sides" in event ? diffModels(event) : profileModels(event);
  const { ids } = models.table;
  showSummary(event);
  part("legend", HTMLElement).replaceChildren(...legendOf(models.legend));
  part("flame-card", HTMLElement).hidden = part("columns", HTMLElement).hidden = ids.length === 0;
  flame.load(models.flame);
  table.load(models.table);
  search();
  if (ids.length) choose(ids.includes(chosen) ? chosen : ids[0]);
}

/**
 * Offers the events that have samples, and starts with the first that measures a cost.
 * @param {(import("./data.js").ProfileEvent | import("./data.js").DiffEvent)[]} events
 */
function listEvents(events) {
  const offered = events
    .map((event, index) => ({ index, sides: "sides" in event ? event.sides : [event] }))
    .filter(({ sides }) => sides.some(({ ledger }) => ledger.read > 0));
  eventChoice.append(
    fragmentOf(offered.map(({ index, sides }) => new Option(sides[0].name, String(index)))),
  );
  eventChoice.selectedIndex = Math.max(
    0,
    offered.findIndex(({ sides }) => !sides[0].counts_calls),
  );
  return offered.length > 0;
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme
    ? dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
}

/** @param {string} [side] */
function titleOf(side) {
  const names = capturesOf(side).map(({ path }) => baseName(path));
  return names.length > 1 ? `${names[0]} and ${names.length - 1} more` : (names[0] ?? "");
}

/** @param {import("./data.js").Trend} trend */
function startTrend({ events }) {
  eventChoice.append(fragmentOf(events.map(({ name }, index) => new Option(name, String(index)))));
  part("flame-card", HTMLElement).hidden = part("columns", HTMLElement).hidden = true;
  part("trend", HTMLElement).hidden = false;
  showSummary();
  search();
}

function start() {
  const title =
    report.kind === "trend"
      ? `${report.builds[0].name} \u2192 ${report.builds.at(-1)?.name}`
      : report.kind === "diff"
        ? `${titleOf("before")} \u2192 ${titleOf("after")}`
        : titleOf();
  document.title = `${title} \u00b7 profio`;
  part("title", HTMLElement).textContent = title;
  part("footer", HTMLElement).textContent = `Made by profio ${report.version}.`;
  part("theme", HTMLElement).addEventListener("click", switchTheme);
  part("width", HTMLElement).addEventListener("change", () => flame.draw());
  part("width-label", HTMLElement).hidden = report.kind !== "diff";
  part("detail", HTMLElement).hidden = part("counters", HTMLElement).hidden =
    report.kind !== "profile";
  eventChoice.addEventListener("change", showEvent);
  searchBox.addEventListener("input", search);
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === searchBox || event.ctrlKey || event.metaKey) return;
    searchBox.focus();
    searchBox.select();
    event.preventDefault();
  });
  if (report.kind === "profile") showCounters(report);
  if (report.kind === "trend") return startTrend(report);
  if (listEvents(report.events)) return showEvent();
  showSummary();
  for (const id of ["event-label", "search", "flame-card", "columns"])
    part(id, HTMLElement).hidden = true;
}

start();
