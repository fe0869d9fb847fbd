import { bisect } from "./order";

export interface Cluster {
  /** The first time in it. */
  time: number;
  count: number;
}

/**
 * Sorted times merged into clusters that have room on the screen, at a cost that follows pixels and not times.
 * `roomPx` is how much a cluster of so many needs, which grows with the digits of its count.
 */
export function clustersIn(
  times: Float64Array,
  pxOf: (time: number) => number,
  widthPx: number,
  roomPx: (count: number) => number,
): Cluster[] {
  const firstFrom = (px: number, from: number) => bisect(times.length, (at) => pxOf(times[at]) >= px, from);
  const clusters: Cluster[] = [];
  for (let at = firstFrom(0, 0); at < times.length && pxOf(times[at]) <= widthPx; ) {
    let next = at + 1;
    for (let room = 0; room < roomPx(next - at); next = firstFrom(pxOf(times[at]) + room, next)) {
      room = roomPx(next - at);
    }
    clusters.push({ time: times[at], count: next - at });
    at = next;
  }
  // One that does not fit at the right edge spreads to the left, and joins its neighbour if that is in the way.
  const [before, last] = clusters.slice(-2);
  if (last && last.count > 1) {
    const [px, room] = [pxOf(last.time), roomPx(last.count)];
    if (px + room > widthPx && px - room < pxOf(before.time) + roomPx(before.count)) {
      before.count += last.count;
      clusters.pop();
    }
  }
  return clusters;
}
