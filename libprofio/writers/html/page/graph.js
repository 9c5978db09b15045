// What a flame graph draws: the tree with the frames of each function merged, and perhaps collapsed
// or inverted. Node 0 is the root, and each node comes after its parent.
import { imageOf, libraryIds, report } from "./data.js";
import { isOneFunction } from "./names.js";

/**
 * @typedef {object} Graph
 * @property {Int32Array} ids functions; -1 for the root
 * @property {Int32Array} parents
 * @property {Int32Array} depths
 * @property {Int32Array} firstChildren 0 for none
 * @property {Int32Array} nextSiblings
 * @property {Int32Array} leaves by stack, the node at which it ends
 * @property {boolean} isInverted
 * @property {number} depthLimit past which frames were left out; or Infinity
 */

/** Inverted stacks share little, so deep ones would take too much memory. */
const MOST_INVERTED_FRAMES = 4e6;
const FEWEST_INVERTED_LEVELS = 16;

class GraphBuilder {
  size = 1;

  /** @param {number} room */
  constructor(room) {
    this.ids = new Int32Array(room).fill(-1, 0, 1);
    this.parents = new Int32Array(room);
    this.depths = new Int32Array(room);
    this.slots = new Int32Array(2 ** Math.ceil(Math.log2(room * 1.5 + 1)));
  }

  /**
   * Adds the node if it is new.
   * @param {number} parent
   * @param {number} id
   */
  child(parent, id) {
    const { ids, parents, slots } = this;
    const hash = Math.imul(parent, 0x9e3779b1) ^ Math.imul(id, 0x85ebca6b);
    let slot = (hash ^ (hash >>> 15)) & (slots.length - 1);
    for (let node; (node = slots[slot]) > 0; slot = (slot + 1) & (slots.length - 1))
      if (ids[node] === id && parents[node] === parent) return node;
    ids[this.size] = id;
    parents[this.size] = parent;
    this.depths[this.size] = this.depths[parent] + 1;
    return (slots[slot] = this.size++);
  }

  /**
   * @param {Int32Array} leaves
   * @param {boolean} isInverted
   * @returns {Graph}
   */
  finish(leaves, isInverted, depthLimit = Infinity) {
    const [ids, parents, depths] = [this.ids, this.parents, this.depths].map((values) =>
      values.subarray(0, this.size),
    );
    const [firstChildren, nextSiblings] = [new Int32Array(this.size), new Int32Array(this.size)];
    for (let node = 1; node < this.size; node++) {
      nextSiblings[node] = firstChildren[parents[node]];
      firstChildren[parents[node]] = node;
    }
    return { ids, parents, depths, firstChildren, nextSiblings, leaves, isInverted, depthLimit };
  }
}

/**
 * Frames without a name join their like. With `recursion`, a call to a function that is already
 * open leads back to that frame.
 * @param {import("./tree.js").Tree} tree
 * @param {boolean} recursion
 * @param {Set<string>} libraries
 */
function mergeFrames(tree, recursion, libraries) {
  const shownIds = Int32Array.from(report.functions, (_, id) =>
    libraries.has(imageOf(id)) ? (libraryIds.get(imageOf(id)) ?? id) : id,
  );
  const single = Uint8Array.from(report.functions, (_, id) => Number(isOneFunction(id)));
  const builder = new GraphBuilder(tree.ids.length);
  const { ids, parents } = builder;
  const targets = new Int32Array(tree.ids.length);
  for (let node = 1; node < targets.length; node++) {
    const [parent, id] = [targets[tree.parents[node]], shownIds[tree.ids[node]]];
    let same = single[id] ? 0 : ids[parent] === id ? parent : 0;
    if (recursion && single[id])
      for (same = parent; same > 0 && ids[same] !== id;) same = parents[same];
    targets[node] = same || builder.child(parent, id);
  }
  return builder.finish(
    tree.leaves.map((node) => targets[node]),
    false,
  );
}

/** @param {Graph} graph */
function invertGraph({ ids, parents, depths, leaves }) {
  const ends = [...new Set(leaves)];
  /** @param {number} limit */
  const sizeUpTo = (limit) => ends.reduce((sum, node) => sum + Math.min(depths[node], limit), 1);
  let limit = Infinity;
  if (sizeUpTo(limit) > MOST_INVERTED_FRAMES)
    for (limit = FEWEST_INVERTED_LEVELS; sizeUpTo(2 * limit) <= MOST_INVERTED_FRAMES;) limit *= 2;
  const builder = new GraphBuilder(sizeUpTo(limit));
  const targets = new Int32Array(ids.length);
  for (const end of ends)
    for (let node = end, depth = 0; node > 0 && depth < limit; node = parents[node], depth++)
      targets[end] = builder.child(targets[end], ids[node]);
  return builder.finish(
    leaves.map((node) => targets[node]),
    true,
    limit,
  );
}

/**
 * @param {import("./tree.js").Tree} tree
 * @param {boolean} isInverted
 * @param {boolean} recursion whether that is collapsed
 * @param {Set<string>} libraries the images that are collapsed
 */
export function graphOf(tree, isInverted, recursion, libraries) {
  const graph = mergeFrames(tree, recursion, libraries);
  return isInverted ? invertGraph(graph) : graph;
}

/**
 * By name.
 * @param {Graph} graph
 * @param {number} node
 */
export function childrenOf({ ids, firstChildren, nextSiblings }, node) {
  const children = [];
  for (let child = firstChildren[node]; child > 0; child = nextSiblings[child])
    children.push(child);
  return children.sort((a, b) => ids[a] - ids[b]);
}
