// The call tree in flat arrays, which stay quick at millions of nodes. Node 0 is the root, and each
// node stands ahead of its descendants, which reach up to its `end`.

/**
 * @typedef {object} Tree
 * @property {Int32Array} ids functions; -1 for the root
 * @property {Int32Array} parents
 * @property {Int32Array} depths
 * @property {Int32Array} ends
 * @property {Float64Array[]} samples of each side, with the descendants
 * @property {Float64Array[]} weights
 */

/**
 * @param {Float64Array} values of each node alone, and then with its descendants
 * @param {Int32Array} parents
 */
function sumUpwards(values, parents) {
  for (let node = values.length - 1; node > 0; node--) values[parents[node]] += values[node];
}

/**
 * @param {number[]} paths
 * @param {number} sides
 * @returns {Tree}
 */
export function growTree(paths, sides) {
  let size = 1;
  for (let at = 0; at < paths.length; at += 2 + paths[at + 1] + 2 * sides) size += paths[at + 1];
  const ids = new Int32Array(size).fill(-1);
  const [parents, depths, ends] = [
    new Int32Array(size),
    new Int32Array(size),
    new Int32Array(size),
  ];
  const samples = Array.from({ length: sides }, () => new Float64Array(size));
  const weights = Array.from({ length: sides }, () => new Float64Array(size));
  const open = [0];
  for (let at = 0, node = 0; at < paths.length;) {
    let depth = paths[at++];
    for (let added = paths[at++]; added > 0; added--) {
      parents[++node] = open[depth];
      ids[node] = paths[at++];
      depths[node] = ++depth;
      open[depth] = node;
    }
    for (let side = 0; side < sides; side++) {
      samples[side][node] = paths[at++];
      weights[side][node] = paths[at++];
    }
  }
  for (const values of [...samples, ...weights]) sumUpwards(values, parents);
  for (let node = size - 1; node >= 0; node--) {
    ends[node] ||= node + 1;
    ends[parents[node]] ||= ends[node];
  }
  return { ids, parents, depths, ends, samples, weights };
}

/**
 * @param {Tree} tree
 * @param {number} node
 */
export function childrenOf(tree, node) {
  const children = [];
  for (let child = node + 1; child < tree.ends[node]; child = tree.ends[child])
    children.push(child);
  return children;
}

/**
 * Which nodes lead to a match, and the weight of each side's chains that hold one.
 * @param {Tree} tree
 * @param {Uint8Array} matches by function
 */
export function searchTree(tree, matches) {
  const leads = new Uint8Array(tree.ids.length);
  for (let node = leads.length - 1; node > 0; node--)
    if (leads[node] || matches[tree.ids[node]]) leads[node] = leads[tree.parents[node]] = 1;
  const sums = tree.weights.map(() => 0);
  for (let node = 1; node < leads.length;) {
    const isMatch = matches[tree.ids[node]];
    for (let side = 0; isMatch && side < sums.length; side++)
      sums[side] += tree.weights[side][node];
    node = isMatch || !leads[node] ? tree.ends[node] : node + 1;
  }
  return { leads, sums };
}
