// What crawls that run in one process have in common: each host's turns, and the threads with their browser.
import { settingsFor } from "../engine/host-settings.ts";
import type { Plan } from "../plan/plan.ts";
import { Politeness } from "../politeness/politeness.ts";
import { ThreadPool } from "../transports/thread-pool.ts";

export class SharedResources {
  /** Each crawl keeps to its own `http.concurrency`. */
  readonly politeness = new Politeness(Infinity);
  readonly pool: ThreadPool;

  constructor(plans: Plan[], threads: number | undefined) {
    this.pool = new ThreadPool(threads, 0);
    // A start host is held to the strictest settings from the first request on, whichever crawl begins first.
    for (const { starts, http } of plans)
      for (const url of starts.flatMap((start) => URL.parse(start.url ?? start.sitemap ?? "") ?? [])) {
        const { perHost, delay } = settingsFor(http, url, false);
        this.politeness.host(url.host).pace.restrict(perHost, delay);
      }
  }

  close(): Promise<void> {
    this.politeness.stop();
    return this.pool.close();
  }
}
