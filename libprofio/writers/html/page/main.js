// Starts the page, and runs its header.
import { Address, remembered } from "./address.js";
import { showCounters } from "./counters.js";
import { baseName, capturesOf, report } from "./data.js";
import { fragmentOf, part } from "./dom.js";
import { Explorer } from "./explorer.js";
import { hasLongNames } from "./names.js";
import { filtersOf, narrowingOf, showFilters } from "./narrowing.js";
import { showSummary } from "./summary.js";
import { showTrend } from "./trend.js";

const eventChoice = part("event", HTMLSelectElement);
const searchBox = part("search", HTMLInputElement);
const address = new Address(showView);
const explorer = new Explorer(address);

/**
 * Case and the blanks around a query do not matter, and /text/ is a regular expression.
 * @returns {import("./explorer.js").LabelTest} null if it is empty, or not yet a whole expression
 */
const testFor = remembered((/** @type {string} */ query) => {
  const source = /^\/(.+)\/$/.exec(query)?.[1];
  const lower = query.toLowerCase();
  if (source === undefined)
    return query ? (/** @type {string} */ label) => label.toLowerCase().includes(lower) : null;
  try {
    const expression = new RegExp(source, "i");
    return (/** @type {string} */ label) => expression.test(label);
  } catch {
    return null;
  }
});

/** Those that have samples. */
const offered = report.events
  .map((event, index) => {
    const sides = "sides" in event ? event.sides : "ledger" in event ? [event] : [];
    const name = "sides" in event ? event.sides[0].name : event.name;
    return { index, name, sides };
  })
  .filter(({ sides }) => sides.length === 0 || sides.some(({ ledger }) => ledger.read > 0));

const hasWaits = offered.some(({ sides }) => sides[0]?.measures_waits);

/** The page starts with the first event that measures a cost, and not the number of calls or switches. */
const chosenEvent = () =>
  offered.find(({ name }) => name === address.view.event) ??
  offered.find(({ sides }) => !sides[0]?.counts_calls && !(hasWaits && sides[0].period === 1)) ??
  offered[0];

const showFiltersOnce = remembered((/** @type {string} */ filters) =>
  showFilters(JSON.parse(filters), () =>
    address.go({ time: "", span: "", pid: "", tid: "", tag: "" }),
  ),
);

function showView() {
  const chosen = chosenEvent();
  const event = chosen && report.events[chosen.index];
  const query = address.view.search ?? "";
  const test = testFor(query.trim());
  if (searchBox.value !== query) searchBox.value = query;
  searchBox.ariaInvalid = String(!test && query.trim() !== "");
  showFiltersOnce(
    JSON.stringify(
      event && "step_ns" in event ? filtersOf(narrowingOf(address.view, event.step_ns)) : [],
    ),
  );
  if (!event) return;
  eventChoice.value = chosen.name;
  if (report.kind === "trend") showTrend(report, report.events[chosen.index], test);
  else explorer.show(report.events[chosen.index], test);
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

function startHeader() {
  const title =
    report.kind === "trend"
      ? `${report.builds[0].name} \u2192 ${report.builds.at(-1)?.name}`
      : report.kind === "diff"
        ? `${titleOf("before")} \u2192 ${titleOf("after")}`
        : titleOf();
  document.title = `${title} \u00b7 profio`;
  part("title", HTMLElement).textContent = title;
  part("theme", HTMLElement).addEventListener("click", switchTheme);
  part("event-label", HTMLElement).hidden = searchBox.hidden = offered.length === 0;
  eventChoice.append(fragmentOf(offered.map(({ name }) => new Option(name, name))));
  eventChoice.addEventListener("change", () =>
    address.go({ event: eventChoice.value, zoom: "", tag: "" }),
  );
  searchBox.addEventListener("input", () => address.go({ search: searchBox.value }, "typing"));
  searchBox.addEventListener("keydown", ({ key, shiftKey }) => {
    if (key === "Enter") explorer.stepThroughMatches(shiftKey ? -1 : 1);
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === searchBox || event.ctrlKey || event.metaKey) return;
    searchBox.focus();
    searchBox.select();
    event.preventDefault();
  });
  // What sticks under the header, or is scrolled to, must know how tall that is.
  const header = part("header", HTMLElement);
  new ResizeObserver(() =>
    document.documentElement.style.setProperty("--header-height", `${header.offsetHeight}px`),
  ).observe(header);
}

function start() {
  document.body.dataset.kind = report.kind;
  document.body.classList.toggle("long-names", hasLongNames());
  part("footer", HTMLElement).textContent = `Made by profio ${report.version}.`;
  part("trend", HTMLElement).hidden = report.kind !== "trend";
  startHeader();
  if (report.kind === "trend" || offered.length === 0) showSummary();
  if (report.kind === "profile" && offered.length === 0) showCounters(report, narrowingOf({}, 0));
  showView();
}

start();
