// How hard one host may be pressed just now. It starts at the crawl file's settings and gives way when the host struggles.

/** The longest that `Retry-After` or `Crawl-delay` can hold a host. */
export const MAX_WAIT_MS = 300_000;
const [FIRST_GAP_MS, MAX_GAP_MS] = [50, 10_000];
/** A host has slowed down when it takes this many times its best, and at least this long. */
const [SLOWDOWN, SLOW_MS] = [4, 500];

export function backOff(failures: number): number {
  return Math.min(500 * 3 ** (failures - 1), 60_000) * (0.9 + Math.random() / 5);
}

export function readRetryAfter(header: string | undefined): number | undefined {
  const text = header?.trim() ?? "";
  const wait = /^\d+(\.\d+)?$/.test(text)
    ? Number(text) * 1000
    : /\d\d:\d\d/.test(text)
      ? Date.parse(/GMT|UTC|[+-]\d{4}|Z$/.test(text) ? text : `${text} GMT`) - Date.now()
      : Number.NaN;
  return Number.isNaN(wait) ? undefined : Math.min(Math.max(wait, 0), MAX_WAIT_MS);
}

export class Pace {
  /** No request starts before this time. */
  readyAt = 0;
  /** From the crawl file or robots.txt. */
  delay: number;
  most: number;
  private window: number;
  /** A pause of our own, once one request at a time is still too many. */
  private gap = 0;
  private lastEased = -Infinity;
  private usual: number | undefined;
  private best = Infinity;

  constructor(most: number, delay: number) {
    this.most = most;
    this.window = most;
    this.delay = delay;
  }

  get limit(): number {
    return this.delay > 0 ? 1 : Math.floor(this.window);
  }

  /** A host gets the strictest settings of the crawls that use it. */
  restrict(most: number, delay: number): void {
    this.most = Math.min(this.most, most);
    this.window = Math.min(this.window, most);
    this.delay = Math.max(this.delay, delay);
  }

  hold(ms: number): void {
    this.readyAt = Math.max(this.readyAt, performance.now() + ms);
  }

  /** A request has ended. */
  rest(): void {
    if (this.delay + this.gap > 0) this.hold(Math.max(this.delay, this.gap));
  }

  /** The host answered 429 or 503 to a request sent at `sentAt`. */
  refused(sentAt: number): void {
    if (sentAt > this.lastEased && this.limit === 1)
      this.gap = Math.min(Math.max(this.gap * 2, FIRST_GAP_MS), MAX_GAP_MS);
    this.ease(sentAt);
  }

  served(latency: number | undefined, sentAt: number): void {
    if (latency !== undefined && this.hasSlowed(latency)) this.ease(sentAt);
    else if (this.gap > 0) this.gap = this.gap > FIRST_GAP_MS / 2 ? this.gap * 0.9 : 0;
    else this.window = Math.min(this.most, this.window + 0.5 / this.window);
  }

  private hasSlowed(latency: number): boolean {
    this.usual = (this.usual ?? latency) * 0.8 + latency * 0.2;
    // The best drifts up, so that a host that is simply slower from now on gets its requests back.
    // At one request at a time we are not the cause, so it drifts faster.
    this.best = Math.min(this.limit === 1 ? this.best * 1.2 + 5 : this.best * 1.02 + 1, this.usual);
    return Math.min(this.usual, latency) > Math.max(SLOWDOWN * this.best, SLOW_MS);
  }

  /** Requests that were already under way at the last easing say nothing new. */
  private ease(sentAt: number): void {
    if (sentAt <= this.lastEased) return;
    this.window = Math.max(1, this.window / 2);
    this.lastEased = performance.now();
  }
}
