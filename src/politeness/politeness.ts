// Hands out turns to make a request, within the limits for each host and for all. Any number of crawls can share it.
import { Host, type PageSource } from "./host.ts";

/** Among very many hosts, each has this many turns in a row. Otherwise its connection would be closed before its next. */
const TURNS_IN_A_ROW = 64;

export class Politeness {
  private readonly concurrency: number;
  private readonly hosts = new Map<string, Host>();
  /** Hosts that could start a request now, in turn: one that is waiting, or a new page of each crawl. */
  private readonly urgent = new Set<Host>();
  private readonly ready = new Map<PageSource, Set<Host>>();
  /** Hosts that have just given a turn back, and may have it again. */
  private readonly connected: Host[] = [];
  private active = 0;
  private due = false;
  private stopped = false;
  private sweepAt = 1000;

  constructor(concurrency: number) {
    this.concurrency = concurrency;
  }

  host(name: string): Host {
    let host = this.hosts.get(name);
    if (host) return host;
    if (this.hosts.size >= this.sweepAt) this.forgetIdleHosts();
    this.hosts.set(name, (host = new Host(name)));
    return host;
  }

  /** `source` has pages for the host, and is asked for them as turns come free. */
  offerPages(host: Host, source: PageSource): void {
    if (host.sources.has(source)) return;
    host.sources.add(source);
    this.wake(host);
  }

  /** The crawl has ended. */
  withdraw(source: PageSource): void {
    this.ready.delete(source);
    for (const host of this.hosts.values()) host.sources.delete(source);
  }

  acquire(host: Host): Promise<void> {
    return new Promise((resolve) => {
      host.waiting.push(resolve);
      this.wake(host);
    });
  }

  release(host: Host): void {
    host.active--;
    this.active--;
    if (++host.turns % TURNS_IN_A_ROW !== 0 && this.connected.length < this.concurrency) this.connected.push(host);
    this.wake(host);
    this.pumpSoon();
  }

  /** Looks again at whether the host can start a request. */
  wake(host: Host): void {
    if (this.stopped || !this.canStart(host)) return;
    if (host.waiting.length > 0) this.urgent.add(host);
    if (host.wantsPage)
      for (const source of host.sources) this.ready.getOrInsertComputed(source, () => new Set()).add(host);
    this.pumpSoon();
  }

  /** Waiting for the end of this turn of the event loop gathers tasks into batches, and lets timers run. */
  pumpSoon(): void {
    if (this.due) return;
    this.due = true;
    setImmediate(() => {
      this.due = false;
      this.pump();
    });
  }

  stop(): void {
    this.stopped = true;
    for (const host of this.hosts.values()) clearTimeout(host.timer);
  }

  private canStart(host: Host): boolean {
    if (host.active >= host.pace.limit || (host.waiting.length === 0 && !host.wantsPage)) return false;
    const wait = host.pace.readyAt === 0 || host.isDown ? 0 : host.pace.readyAt - performance.now();
    if (wait <= 0) return true;
    host.timer ??= setTimeout(() => {
      host.timer = undefined;
      this.wake(host);
    }, Math.ceil(wait));
    return false;
  }

  private pump(): void {
    while (!this.stopped && this.active < this.concurrency) {
      const [source, queue] = this.urgent.size > 0 ? [undefined, this.urgent] : this.nextSource();
      const [first] = queue ?? [];
      if (!queue || !first) return;
      const host = (source && this.connectedHostIn(queue)) ?? first;
      queue.delete(host);
      if (!this.canStart(host)) continue;
      if (source || host.waiting.length > 0) this.start(host, source);
      this.wake(host);
    }
  }

  private connectedHostIn(queue: Set<Host>): Host | undefined {
    for (let host; (host = this.connected.pop());) if (queue.size > this.concurrency && queue.has(host)) return host;
    return undefined;
  }

  /** Crawls take turns too. */
  private nextSource(): [PageSource, Set<Host>] | [] {
    for (const [source, queue] of this.ready) {
      if (queue.size === 0 || !source.mayBegin()) continue;
      if (this.ready.size > 1 && this.ready.delete(source)) this.ready.set(source, queue);
      return [source, queue];
    }
    return [];
  }

  private start(host: Host, source: PageSource | undefined): void {
    host.active++;
    this.active++;
    const waiter = host.waiting.shift();
    if (waiter || !source) return waiter?.();
    if (source.begin(host)) return;
    host.sources.delete(source);
    this.release(host);
  }

  private forgetIdleHosts(): void {
    const now = performance.now();
    for (const [name, host] of this.hosts) {
      if (host.users + host.openPages + host.sources.size === 0 && host.pace.readyAt < now && !host.isDown)
        this.hosts.delete(name);
    }
    this.sweepAt = 1000 + 2 * this.hosts.size;
  }
}
