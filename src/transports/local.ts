// The transport for one machine. Text is read on threads. Media stay here: sharp has threads of its own, and files only stream.
import { setMaxListeners } from "node:events";
import { availableParallelism } from "node:os";
import type { SiteSpec } from "../extract/page-graph.ts";
import type { Outcome, Task, Transport } from "../tasks/task.ts";
import { ThreadPool } from "./thread-pool.ts";

/** Past this, the coordinator is the limit and more threads only take memory. */
const MOST_THREADS = 8;
/** The first pages come in a burst, but most such crawls then wait on their images, which need the cores. */
const PATIENCE_WITH_IMAGES_MS = 300;

/** Throws if the site needs a browser and this machine has none. */
export async function checkBrowser({ pages }: SiteSpec): Promise<void> {
  if (Object.values(pages).some((page) => page.render))
    await (await import("../tasks/browser/launch.ts")).findBrowser();
}

export class LocalTransport implements Transport {
  readonly closing = new AbortController();
  private readonly pool: ThreadPool;

  constructor(site: SiteSpec, threads = Math.min(availableParallelism(), MOST_THREADS), hasImages = false) {
    this.pool = new ThreadPool(site, threads, hasImages ? PATIENCE_WITH_IMAGES_MS : 0);
    setMaxListeners(0, this.closing.signal);
  }

  run(task: Task): Promise<Outcome> {
    const { request, job } = task;
    const { signal } = this.closing;
    if (job.kind === "file")
      return import("../tasks/file.ts").then(({ downloadFile }) => downloadFile(request, job, signal));
    if (job.kind === "image")
      return import("../tasks/image-task.ts").then(({ fetchImage }) => fetchImage(request, job, signal));
    return this.pool.run(task);
  }

  close(): Promise<void> {
    this.closing.abort();
    return this.pool.close();
  }
}
