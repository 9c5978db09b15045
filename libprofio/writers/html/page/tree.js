// The stacks as a tree in flat arrays, which stay quick at millions of nodes. Node 0 is the root,
// and each node stands ahead of its descendants, which reach up to its `end`.

/**
 * @typedef {object} Tree
 * @property {Int32Array} frames
 * @property {Int32Array} ids their functions; -1 for the root
 * @property {Int32Array} parents
 * @property {Int32Array} ends
 * @property {Int32Array} leaves by stack, the node at which it ends
 *
 * Values by stack, node or key: the samples and then the weights of each side.
 * @typedef {Float64Array[]} Amounts
 */

/**
 * It has a stack for each path.
 * @param {Float64Array} paths
 * @param {(frame: number) => number} idOf
 * @returns {Tree}
 */
export function growTree(paths, idOf) {
  let [size, pathCount] = [1, 0];
  for (let at = 0; at < paths.length; at += 2 + paths[at + 1], pathCount++) size += paths[at + 1];
  const [frames, ids, parents, ends] = Array.from({ length: 4 }, () => new Int32Array(size));
  const leaves = new Int32Array(pathCount);
  const open = [0];
  ids[0] = -1;
  for (let at = 0, node = 0, path = 0; at < paths.length; leaves[path++] = node) {
    let depth = paths[at++];
    for (let added = paths[at++]; added > 0; added--) {
      parents[++node] = open[depth];
      frames[node] = paths[at++];
      ids[node] = idOf(frames[node]);
      open[++depth] = node;
    }
  }
  for (let node = size - 1; node >= 0; node--) {
    ends[node] ||= node + 1;
    ends[parents[node]] ||= ends[node];
  }
  return { frames, ids, parents, ends, leaves };
}

/**
 * Gives each node the values of all stacks that pass through it.
 * @param {{parents: Int32Array, leaves: Int32Array}} tree its parents come ahead of their children
 * @param {Float64Array} values by stack
 */
export function sumUpwards({ parents, leaves }, values) {
  const sums = new Float64Array(parents.length);
  for (let stack = 0; stack < leaves.length; stack++) sums[leaves[stack]] += values[stack];
  for (let node = sums.length - 1; node > 0; node--) sums[parents[node]] += sums[node];
  return sums;
}

/**
 * Adds up the stacks by the key of their innermost node.
 * @param {Tree} tree
 * @param {Amounts} amounts by stack
 * @param {number} keyCount
 * @param {(node: number) => number} keyOf negative for none
 */
export function sumLeaves({ leaves }, amounts, keyCount, keyOf) {
  const sums = amounts.map(() => new Float64Array(keyCount));
  for (let stack = 0; stack < leaves.length; stack++) {
    const key = keyOf(leaves[stack]);
    for (let column = 0; key >= 0 && column < sums.length; column++)
      sums[column][key] += amounts[column][stack];
  }
  return sums;
}

/**
 * Adds up the stacks by the keys of all their nodes. A stack counts once for each key.
 * @param {Tree} tree
 * @param {Amounts} amounts by node
 * @param {number} keyCount
 * @param {(node: number) => number} keyOf negative for none
 */
export function sumOnce({ ends }, amounts, keyCount, keyOf) {
  const sums = amounts.map(() => new Float64Array(keyCount));
  const countedUpTo = new Int32Array(keyCount);
  for (let node = 1; node < ends.length; node++) {
    if (amounts[0][node] === 0 && amounts.length === 2) {
      node = ends[node] - 1;
      continue;
    }
    const key = keyOf(node);
    if (key < 0 || node < countedUpTo[key]) continue;
    countedUpTo[key] = ends[node];
    for (let column = 0; column < sums.length; column++) sums[column][key] += amounts[column][node];
  }
  return sums;
}

/**
 * The keys that have samples, by falling weight.
 * @param {Amounts} sums
 */
export function heaviestKeys(sums) {
  const keys = [];
  const [before, after] = [sums[0], sums.at(-2) ?? sums[0]];
  for (let key = 0; key < before.length; key++) if (before[key] + after[key] > 0) keys.push(key);
  const weights = sums.at(-1) ?? sums[1];
  return keys.sort((a, b) => weights[b] - weights[a] || sums[1][b] - sums[1][a]);
}

/**
 * For each stack, 1 if it has a match.
 * @param {Tree} tree
 * @param {Uint8Array} matches by function
 */
export function matchingStacks({ ids, parents, leaves }, matches) {
  const isMatched = new Uint8Array(ids.length);
  for (let node = 1; node < ids.length; node++)
    isMatched[node] = isMatched[parents[node]] | matches[ids[node]];
  return Uint8Array.from(leaves, (node) => isMatched[node]);
}
