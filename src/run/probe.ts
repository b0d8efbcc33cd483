// Fetches single pages as a run would, with its login, robots.txt and guards, and keeps nothing.
import { join } from "node:path";
import { Crawler } from "../engine/crawler.ts";
import { Database } from "../state/database.ts";
import { IncrementalState } from "../state/incremental-state.ts";
import { newProgress } from "../state/progress.ts";
import type { Plan } from "../plan/plan.ts";
import { Problem } from "../base/problem.ts";
import { ownPoliteness } from "./politeness.ts";
import { inTemporaryFolder } from "./temporary.ts";
import { openTransport } from "./transport.ts";

/** Replies are cached in `cacheFolder` while it lasts, so reading one page in several ways costs the site one request. With `offlineAt`, a time, nothing is fetched. */
export function withProbe<T>(
  plan: Plan,
  work: (crawler: Crawler, cacheFolder: string) => Promise<T>,
  offlineAt?: string,
): Promise<T> {
  return inTemporaryFolder(async (folder) => {
    const controller = new AbortController();
    const tell = (): void => undefined;
    const transport = await openTransport(plan, "", { tell, threads: 1 });
    const database = new Database(folder);
    const cache = { folder: join(folder, "cache"), mode: offlineAt ? "offline" : "use" } as const;
    try {
      const parts = {
        database,
        run: "",
        startedAt: offlineAt ?? new Date().toISOString(),
        transport,
        cache,
        tell,
        progress: newProgress(),
        incremental: new IncrementalState(database, ""),
        signal: controller.signal,
        politeness: ownPoliteness(plan, controller.signal),
        maxLead: 0,
        inspects: true as const,
        now: offlineAt,
        fail: tell,
      };
      const crawler = new Crawler(plan, parts);
      await crawler.learnHosts();
      await crawler.pageFetcher.logIn();
      return await work(crawler, cache.folder);
    } catch (error) {
      if (error instanceof Problem) error.message = plan.redact(error.message);
      throw error;
    } finally {
      controller.abort();
      database.close();
      await transport.close();
    }
  });
}
