// Marks at round times, under or over a chart.
import { element, seconds } from "./dom.js";

const MOST_TICKS = 8;

/**
 * The least of 1, 2, 5, 10, 20 and so on that is no less.
 * @param {number} value
 */
export function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return power * ([1, 2, 5].find((factor) => factor * power >= value) ?? 10);
}

/**
 * @param {number} from in ns
 * @param {number} to
 */
export function timeAxisOf(from, to) {
  const step = roundUp((to - from) / MOST_TICKS);
  const axis = element("div", "marks");
  for (let index = Math.ceil(from / step); (index + 0.3) * step < to; index++) {
    const mark = element("span", index % 2 ? "odd" : "", `${seconds(index * step)} s`);
    mark.style.left = `${((index * step - from) / (to - from)) * 100}%`;
    axis.append(mark);
  }
  return axis;
}

/**
 * Which of so many equal columns of an element the pointer is over, or nearest to.
 * @param {Element} chart
 * @param {{clientX: number}} pointer
 * @param {number} columns
 */
export function columnAt(chart, { clientX }, columns) {
  const { left, width } = chart.getBoundingClientRect();
  return Math.max(0, Math.min(columns - 1, Math.floor(((clientX - left) / width) * columns)));
}
