// Hands out turns to make a request, within the limits for each host and for all.
import type { HostSettings } from "./host-settings.ts";
import { Pace } from "./pace.ts";
import type { HostRobots } from "./robots.ts";

/** Pages of one host that may wait for a retry or a redirect before no more are begun. */
const MOST_WAITING_PAGES = 256;

export class Host {
  readonly name: string;
  readonly settings: HostSettings;
  readonly pace: Pace;
  readonly robots = new Map<string, HostRobots>();
  /** Requests that are begun and need a turn: media, robots.txt, redirects and retries. They go before new pages. */
  readonly waiting: (() => void)[] = [];
  active = 0;
  openPages = 0;
  /** The frontier may hold pages for it. */
  hasPages = false;
  /** While above zero, no new page is begun. */
  holds = 0;
  /** Requests that know this object, and so keep it from being forgotten. */
  users = 0;
  timer: NodeJS.Timeout | undefined;
  lastAnswer = -Infinity;
  lastServed = -Infinity;
  down: { until: number; cause: string } | undefined;
  probe: Promise<void> | undefined;

  constructor(name: string, settings: HostSettings) {
    this.name = name;
    this.settings = settings;
    this.pace = new Pace(settings.perHost, settings.delay);
  }

  get wantsPage(): boolean {
    return this.hasPages && this.holds === 0 && this.openPages < this.settings.perHost + MOST_WAITING_PAGES;
  }

  get isDown(): boolean {
    return this.down !== undefined && this.down.until > performance.now();
  }
}

export interface PageSource {
  mayBegin(): boolean;
  /** Begins the host's next page, which then owns one turn. Gives false if there is none. */
  begin(host: Host): boolean;
}

export class Scheduler {
  source: PageSource = { mayBegin: () => false, begin: () => false };
  private readonly concurrency: number;
  private readonly settingsOf: (host: string) => HostSettings;
  private readonly hosts = new Map<string, Host>();
  /** Hosts that could start a request now, in turn. */
  private readonly urgent = new Set<Host>();
  private readonly ready = new Set<Host>();
  private active = 0;
  private due = false;
  private stopped = false;
  private sweepAt = 1000;

  constructor(concurrency: number, settingsOf: (host: string) => HostSettings) {
    this.concurrency = concurrency;
    this.settingsOf = settingsOf;
  }

  host(name: string): Host {
    let host = this.hosts.get(name);
    if (host) return host;
    if (this.hosts.size >= this.sweepAt) this.forgetIdleHosts();
    this.hosts.set(name, (host = new Host(name, this.settingsOf(name))));
    return host;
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
    this.wake(host);
    this.pumpSoon();
  }

  /** Looks again at whether the host can start a request. */
  wake(host: Host): void {
    if (this.stopped || !this.canStart(host)) return;
    if (host.waiting.length > 0) this.urgent.add(host);
    if (host.wantsPage) this.ready.add(host);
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
      const queue = this.urgent.size > 0 ? this.urgent : this.ready;
      const [host] = queue;
      if (!host || (queue === this.ready && !this.source.mayBegin())) return;
      queue.delete(host);
      if (!this.canStart(host)) continue;
      const waiter = host.waiting.shift();
      if (waiter || queue === this.ready) this.start(host, waiter);
      this.wake(host);
    }
  }

  private start(host: Host, waiter: (() => void) | undefined): void {
    host.active++;
    this.active++;
    if (waiter) return waiter();
    if (this.source.begin(host)) return;
    host.hasPages = false;
    this.release(host);
  }

  private forgetIdleHosts(): void {
    const now = performance.now();
    for (const [name, host] of this.hosts) {
      if (host.users + host.openPages === 0 && !host.hasPages && host.pace.readyAt < now && !host.isDown)
        this.hosts.delete(name);
    }
    this.sweepAt = 1000 + 2 * this.hosts.size;
  }
}
