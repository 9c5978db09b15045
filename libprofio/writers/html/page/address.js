// What the user has chosen lives after the # of the address, so that reload, Back and a link that
// is passed on all show the same. docs/export.md lists the keys.

/** @typedef {Record<string, string | undefined>} View */

const RETRY_MS = 1000;

const viewInAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export class Address {
  /** @type {View} */
  view = viewInAddress();
  /** @type {string | undefined} */
  #lastAction;
  #retry = 0;
  #onChange;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
    addEventListener("popstate", () => {
      clearTimeout(this.#retry);
      this.#lastAction = undefined;
      this.view = viewInAddress();
      onChange();
    });
  }

  /**
   * @param {Record<string, string | number>} changes an empty value removes its key
   * @param {string} [action] the same one several times in a row makes one step of the history
   */
  go(changes, action) {
    const entries = Object.entries({ ...this.view, ...changes }).filter(
      ([, value]) => value !== "",
    );
    const next = new URLSearchParams(entries.map(([key, value]) => [key, String(value)]));
    if (Object.keys(changes).every((key) => (next.get(key) ?? undefined) === this.view[key]))
      return;
    this.view = Object.fromEntries(next);
    this.#write(`#${next}`, action !== undefined && action === this.#lastAction);
    this.#lastAction = action;
    this.#onChange();
  }

  /**
   * Browsers refuse too many changes in a short time, as when a key is held down.
   * @param {string} hash
   * @param {boolean} replaces
   */
  #write(hash, replaces) {
    clearTimeout(this.#retry);
    try {
      history[replaces ? "replaceState" : "pushState"](null, "", hash);
    } catch {
      this.#retry = setTimeout(() => this.#write(hash, replaces), RETRY_MS);
    }
  }
}

/**
 * @param {string | undefined} text
 * @param {number} limit
 * @returns {number} -1 unless it is a whole number below the limit
 */
export const indexIn = (text, limit) =>
  /^\d+$/.test(text ?? "") && Number(text) < limit ? Number(text) : -1;

/**
 * Calls `make` again only when an argument has changed.
 * @template {unknown[]} Arguments
 * @template Result
 * @param {(...values: Arguments) => Result} make
 * @returns {(...values: Arguments) => Result}
 */
export function remembered(make) {
  /** @type {{values: Arguments, result: Result} | undefined} */
  let last;
  return (...values) => {
    if (!last || values.some((value, index) => value !== last?.values[index]))
      last = { values, result: make(...values) };
    return last.result;
  };
}
