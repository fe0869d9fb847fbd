/** Ordering over columns of node indexes, with no recursion and no list for each parent. */

/** The first position in [0, length) at which `reached` holds, given that it holds from there on. */
export function bisect(length: number, reached: (position: number) => boolean, from = 0): number {
  let [low, high] = [from, length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (reached(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Two sorted lists as one. It compares little when `added` is short or belongs at the end, as in a live run. */
export function mergeSorted(kept: Int32Array, added: number[], compare: (a: number, b: number) => number): Int32Array {
  const merged = new Int32Array(kept.length + added.length);
  let from = 0;
  added.forEach((item, before) => {
    const to = bisect(kept.length, (position) => compare(kept[position], item) > 0, from);
    if (to > from) merged.set(kept.subarray(from, to), from + before);
    merged[to + before] = item;
    from = to;
  });
  merged.set(kept.subarray(from), from + added.length);
  return merged;
}

export interface TreeOrder {
  order: Int32Array;
  rank: Int32Array;
  size: Int32Array;
  depth: Int32Array;
}

/**
 * Depth-first order, with siblings as they stand in `sorted`.
 *
 * Pages read at different moments can make parents loop for a while. Such a loop is cut, in `parent` too.
 */
export function inTreeOrder(sorted: Int32Array, parent: Int32Array): TreeOrder {
  const count = sorted.length;
  // Shifted by one, so that slot 0 holds the top level and 0 means "none".
  const firstChild = new Int32Array(count + 1);
  const nextSibling = new Int32Array(count);
  for (let at = count - 1; at >= 0; at--) {
    const node = sorted[at];
    nextSibling[node] = firstChild[parent[node] + 1];
    firstChild[parent[node] + 1] = node + 1;
  }

  const [order, rank, size, depth] = Array.from({ length: 4 }, () => new Int32Array(count));
  let placed = 0;
  let level = 0;
  for (let node = firstChild[0] - 1; node >= 0; ) {
    rank[node] = placed;
    order[placed++] = node;
    depth[node] = level;
    if (firstChild[node + 1]) {
      node = firstChild[node + 1] - 1;
      level++;
      continue;
    }
    for (; node >= 0; node = parent[node], level--) {
      size[node] = placed - rank[node];
      if (nextSibling[node]) break;
    }
    if (node >= 0) node = nextSibling[node] - 1;
  }
  if (placed === count) return { order, rank, size, depth };
  cutLoops(parent, size);
  return inTreeOrder(sorted, parent);
}

/** Lift one node of each loop to the top. The nodes that the walk did not reach have a `size` of 0. */
function cutLoops(parent: Int32Array, size: Int32Array): void {
  const visitor = new Int32Array(size.length).fill(-1);
  for (let first = 0; first < size.length; first++) {
    if (size[first] > 0) continue;
    let node = first;
    for (; visitor[node] < 0; node = parent[node]) visitor[node] = first;
    if (visitor[node] === first) parent[node] = -1;
  }
}
