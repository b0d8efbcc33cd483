// The transport for one machine. Text is read on threads. Media stay here: sharp has threads of its own, and files only stream.
import { setMaxListeners } from "node:events";
import type { SiteSpec } from "../extract/page-graph.ts";
import type { Outcome, Task, Transport } from "../tasks/task.ts";
import { ThreadPool } from "./thread-pool.ts";

/** The first pages come in a burst, but most such crawls then wait on their images, which need the cores. */
const PATIENCE_WITH_IMAGES_MS = 300;

/** Throws if the site needs a browser and this machine has none. */
export async function checkBrowser({ pages }: SiteSpec): Promise<void> {
  if (Object.values(pages).some((page) => page.render))
    await (await import("../tasks/browser/launch.ts")).findBrowser();
}

export class LocalTransport implements Transport {
  readonly closing = new AbortController();
  private readonly ownPool: ThreadPool | undefined;
  private readonly pages: Transport;

  /** `threads` is the most to start, or a pool that other crawls use too. */
  constructor(site: SiteSpec, threads?: number | ThreadPool, hasImages = false) {
    const pool =
      threads instanceof ThreadPool
        ? threads
        : (this.ownPool = new ThreadPool(threads, hasImages ? PATIENCE_WITH_IMAGES_MS : 0));
    this.pages = pool.transportFor(site);
    setMaxListeners(0, this.closing.signal);
  }

  run(task: Task): Promise<Outcome> {
    const { request, job } = task;
    const { signal } = this.closing;
    if (job.kind === "file")
      return import("../tasks/file.ts").then(({ downloadFile }) => downloadFile(request, job, signal));
    if (job.kind === "image")
      return import("../tasks/image-task.ts").then(({ fetchImage }) => fetchImage(request, job, signal));
    return this.pages.run(task);
  }

  close(): Promise<void> {
    this.closing.abort();
    return (this.ownPool ?? this.pages).close();
  }
}
