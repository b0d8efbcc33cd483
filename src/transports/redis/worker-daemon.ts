// `runcrawl worker`: serves every crawl that announces itself in Redis, until it is stopped.
import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";
import { version } from "../../../package.json";
import { compileSite } from "../../extract/site.ts";
import { messageOf, Problem } from "../../base/problem.ts";
import { formatCount } from "../../values/units.ts";
import { atMost, unlessAborted } from "../../base/waiting.ts";
import { checkBrowser, LocalTransport } from "../local.ts";
import { CRAWLS, erase, type Notice, noticeKey } from "./protocol.ts";
import { QueueConsumer } from "./queue-consumer.ts";

const LOOK_MS = 200;

export interface WorkerDaemonSettings {
  tasks: number;
  threads: number;
  tell: (message: string) => void;
}

export class WorkerDaemon {
  done = 0;
  private readonly redis: Redis;
  private readonly settings: WorkerDaemonSettings;
  private readonly inTurn: ReturnType<typeof atMost>;
  /** How to leave each crawl. One that was refused is listed too, so that it is refused only once. */
  private readonly crawls = new Map<string, (force: boolean) => Promise<void>>();

  constructor(redis: Redis, settings: WorkerDaemonSettings) {
    this.redis = redis;
    this.settings = settings;
    this.inTurn = atMost(settings.tasks);
  }

  async serve(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await unlessAborted(this.look(), signal).catch(() => undefined);
      await sleep(LOOK_MS, undefined, { signal }).catch(() => undefined);
    }
    // Tasks in hand get a moment to finish. The rest go to other workers.
    await unlessAborted(
      Promise.all([...this.crawls.values()].map((leave) => leave(false))),
      AbortSignal.timeout(1000),
    ).catch(() => undefined);
  }

  private async look(): Promise<void> {
    for (const crawl of new Set([...(await this.redis.smembers(CRAWLS)), ...this.crawls.keys()])) {
      if (await this.redis.exists(noticeKey(crawl))) {
        if (!this.crawls.has(crawl)) await this.join(crawl);
        continue;
      }
      const leave = this.crawls.get(crawl);
      this.crawls.delete(crawl);
      await leave?.(true);
      await erase(crawl, this.redis);
    }
  }

  private async join(crawl: string): Promise<void> {
    const { tasks, threads, tell } = this.settings;
    const text = await this.redis.get(noticeKey(crawl));
    if (text === null) return;
    try {
      const { version: theirs, site: given } = JSON.parse(text) as Notice;
      const site = { ...given, code: undefined };
      if (theirs !== version)
        throw new Problem(`its coordinator is runcrawl ${theirs}, and this worker is ${version}.`);
      compileSite(site);
      await checkBrowser(site);
      const local = new LocalTransport(site, threads);
      let done = 0;
      const consumer = new QueueConsumer(crawl, this.redis, tasks, async (task, line) => {
        const outcome = await this.inTurn(() => unlessAborted(local.run(task, line), local.closing.signal));
        done++;
        this.done++;
        return outcome;
      });
      tell(`Joined ${site.name}.`);
      this.crawls.set(crawl, async (force) => {
        await consumer.end(force).finally(() => local.close());
        if (force) tell(`Left ${site.name}, after ${formatCount(done, "task")}.`);
      });
    } catch (error) {
      tell(`Refused a crawl: ${messageOf(error)}${error instanceof Problem && error.fix ? ` ${error.fix}` : ""}`);
      this.crawls.set(crawl, () => Promise.resolve());
    }
  }
}
