// Bounds the connections that are kept open for later, so that a crawl of many hosts does not run out of file descriptors.

export interface Connection {
  close(): void;
}

/** How many connections may be open beyond the most requests that were ever under way at once. */
const SPARE = 32;

const idle = new Set<Connection>();
let [busy, mostBusy] = [0, 0];

export function countRequests(change: 1 | -1): void {
  mostBusy = Math.max(mostBusy, (busy += change));
}

export function markBusy(connection: Connection): void {
  idle.delete(connection);
}

export function markIdle(connection: Connection): void {
  idle.add(connection);
  for (const oldest of idle) {
    if (idle.size + busy <= mostBusy + SPARE) return;
    idle.delete(oldest);
    oldest.close();
  }
}
