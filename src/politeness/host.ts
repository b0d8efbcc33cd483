// What is known of one host, whoever asks it for something.
import { Pace } from "./pace.ts";
import type { HostRobots } from "./robots.ts";

/** Pages of one host that may wait for a retry or a redirect before no more are begun. */
const MOST_WAITING_PAGES = 256;

/** A crawl, as the giver of pages to fetch. */
export interface PageSource {
  mayBegin(): boolean;
  /** Begins the host's next page, which then owns one turn. Gives false if there is none. */
  begin(host: Host): boolean;
}

export class Host {
  readonly name: string;
  readonly pace = new Pace(Infinity, 0);
  /** By protocol, route, and the name that robots.txt is read for. */
  readonly robots = new Map<string, HostRobots>();
  /** Requests that are begun and need a turn: media, robots.txt, redirects and retries. They go before new pages. */
  readonly waiting: (() => void)[] = [];
  /** The crawls that may have pages for it. */
  readonly sources = new Set<PageSource>();
  active = 0;
  /** How many turns it has given back. */
  turns = 0;
  openPages = 0;
  /** While above zero, no new page is begun. */
  holds = 0;
  /** Requests that know this object, and so keep it from being forgotten. */
  users = 0;
  timer: NodeJS.Timeout | undefined;
  lastAnswer = -Infinity;
  lastServed = -Infinity;
  /** Since it last served anything: when it began to answer 429 or 503, and to what. */
  refusals: { since: number; urls: Set<string> } | undefined;
  down: { until: number; cause: string; route: string } | undefined;
  probe: Promise<void> | undefined;

  constructor(name: string) {
    this.name = name;
  }

  get wantsPage(): boolean {
    return this.sources.size > 0 && this.holds === 0 && this.openPages < this.pace.most + MOST_WAITING_PAGES;
  }

  get isDown(): boolean {
    return this.down !== undefined && this.down.until > performance.now();
  }
}
