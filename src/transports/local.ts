// The transport for one machine. Text is read on threads. The rest stays here: sharp and Chromium have threads of their own, and files only stream.
import { setMaxListeners } from "node:events";
import type { SiteSpec } from "../extract/page-graph.ts";
import type { Renderer } from "../tasks/browser/render.ts";
import type { Ask, BrowserJob, Line, Outcome, PageJob, Task, Transport } from "../tasks/task.ts";
import { type Print, ThreadPool } from "./thread-pool.ts";

/** The first pages come in a burst, but most such crawls then wait on their images, which need the cores. */
const PATIENCE_WITH_IMAGES_MS = 300;

/** Throws if the site needs a browser and this machine has none. */
export async function checkBrowser({ pages }: SiteSpec): Promise<void> {
  if (Object.values(pages).some((page) => page.render)) (await import("../tasks/browser/find.ts")).findBrowser();
}

export class LocalTransport implements Transport {
  readonly closing = new AbortController();
  private readonly ownPool: ThreadPool | undefined;
  private readonly pages: Transport;
  private readonly site: SiteSpec;
  private renderer: Promise<Renderer> | undefined;

  /** `threads` is the most to start, or a pool that other crawls use too. */
  constructor(site: SiteSpec, threads?: number | ThreadPool, hasImages = false, print?: Print) {
    const pool =
      threads instanceof ThreadPool
        ? threads
        : (this.ownPool = new ThreadPool(threads, hasImages ? PATIENCE_WITH_IMAGES_MS : 0));
    this.site = site;
    this.pages = pool.transportFor(site, print);
    setMaxListeners(0, this.closing.signal);
  }

  run(task: Task, line?: Line): Promise<Outcome> {
    const { request, job } = task;
    const { signal } = this.closing;
    if (job.kind === "file")
      return import("../tasks/file.ts").then(({ downloadFile }) => downloadFile(request, job, signal));
    if (job.kind === "image")
      return import("../tasks/image-task.ts").then(({ fetchImage }) => fetchImage(request, job, signal));
    if (job.kind === "resource")
      return import("../tasks/resource.ts").then(({ fetchResource }) =>
        fetchResource(request, job.type !== undefined, line?.signal ?? signal),
      );
    return job.kind === "page" && job.browser && line?.ask
      ? this.render(task, job, job.browser, line.ask)
      : this.pages.run(task);
  }

  async close(): Promise<void> {
    this.closing.abort();
    await Promise.all([(this.ownPool ?? this.pages).close(), this.renderer?.then((renderer) => renderer.close())]);
  }

  private async render({ request }: Task, job: PageJob, browser: BrowserJob, ask: Ask): Promise<Outcome> {
    if (this.closing.signal.aborted) return { kind: "skipped", reason: "the run was stopped" };
    this.renderer ??= import("../tasks/browser/render.ts").then(({ Renderer }) => new Renderer(this.site));
    const rendered = await (await this.renderer).render(request, job, browser, ask);
    if (rendered.kind !== "built") return rendered;
    const { built, cookies, inspection } = rendered;
    return { ...(await this.pages.run({ request, job: { ...job, browser: undefined, built } })), cookies, inspection };
  }
}
