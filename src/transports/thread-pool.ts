// Runs the page tasks of one crawl, or of many, on this machine's cores.
import { availableParallelism } from "node:os";
import type { Worker } from "node:worker_threads";
import type { SiteSpec } from "../extract/page-graph.ts";
import { RUNAWAY_MS } from "../values/pattern.ts";
import { codeOf, messageOf } from "../base/problem.ts";
import { formatDuration } from "../values/units.ts";
import { takeThread } from "./spare-thread.ts";
import { failure, type Outcome, type Task, type Transport } from "../tasks/task.ts";
import type { PrintMessage, SiteMessage, ThreadData } from "./thread.ts";

/** Another thread starts when each has this many tasks in hand and is busy this share of its time. */
const [CROWDED, BUSY] = [2, 0.5];
/** While the coordinator is this busy, it is the limit, and another thread would only take its time. */
const FULLY_BUSY = 0.9;
/** Past this, the coordinator is the limit and more threads only take memory. */
const MOST_THREADS = 8;
const LOOK_MS = 25;
/** A page with very many rows is not running away. */
const MS_A_ROW = 2;

export type Print = (text: string) => void;

interface Pending {
  site: number;
  task: Task;
  resolve(outcome: Outcome): void;
}

interface Thread {
  worker: Worker;
  reading: Int32Array;
  pending: Map<number, Pending>;
  outbox: [id: number, site: number, Task][];
  /** It has loaded its code; until then it would only hold tasks up. */
  warm: boolean;
  lastRead: { id: number; since: number };
  lastLoad?: ReturnType<Worker["performance"]["eventLoopUtilization"]>;
}

function asksIfChanged({ request: { headers = {} } }: Task): boolean {
  return "if-none-match" in headers || "if-modified-since" in headers;
}

export class ThreadPool {
  private readonly sites = new Map<number, { spec: SiteSpec; print: Print | undefined }>();
  private lastSite = 0;
  private readonly most: number;
  private readonly threads: Thread[] = [];
  private readonly timer = setInterval(() => this.look(), LOOK_MS).unref();
  private readonly patience: number;
  private crowdedFor = 0;
  private lastLoad = performance.eventLoopUtilization();
  /** Of the last few replies. While most have no body to read, another thread would cost more than it gives. */
  private unchangedShare = 0;
  /** Until replies tell otherwise, such requests are taken to bring no body. */
  private hasAskedIfChanged = false;
  private nextId = 0;
  private crash: Outcome | undefined;

  /** It grows once it has been crowded for `patience` milliseconds. */
  constructor(most: number | undefined, patience: number) {
    this.patience = patience;
    this.most = most ?? Math.min(availableParallelism(), MOST_THREADS);
    this.start();
  }

  /** Closing it leaves the threads running, and its tasks still settle. */
  transportFor(spec: SiteSpec, print?: Print): Transport {
    const site = ++this.lastSite;
    const announce = (...message: SiteMessage): void =>
      this.threads.forEach(({ worker }) => worker.postMessage(message));
    this.sites.set(site, { spec, print });
    announce(site, spec);
    return {
      run: (task) => new Promise((resolve) => this.assign({ site, task, resolve })),
      close: () => Promise.resolve(void (this.sites.delete(site) && announce(site))),
    };
  }

  async close(): Promise<void> {
    clearInterval(this.timer);
    await Promise.all(this.threads.splice(0).map(({ worker }) => worker.terminate()));
  }

  private assign(pending: Pending): void {
    if (this.crash) return pending.resolve(this.crash);
    let [thread] = this.threads;
    for (const other of this.threads) {
      if (other.warm && other.pending.size < (thread?.pending.size ?? 0)) thread = other;
    }
    if (!thread) return;
    if (!this.hasAskedIfChanged && asksIfChanged(pending.task))
      [this.hasAskedIfChanged, this.unchangedShare] = [true, 1];
    const { worker, outbox } = thread;
    const id = (this.nextId = (this.nextId % 0x7fffffff) + 1);
    thread.pending.set(id, pending);
    if (outbox.push([id, pending.site, pending.task]) === 1)
      process.nextTick(() => worker.postMessage(JSON.stringify(outbox.splice(0))));
  }

  private start(): void {
    const reading = new Int32Array(new SharedArrayBuffer(8));
    const worker = takeThread();
    worker.postMessage({ reading } satisfies ThreadData);
    for (const [site, { spec }] of this.sites) worker.postMessage([site, spec] satisfies SiteMessage);
    const thread: Thread = {
      worker,
      reading,
      pending: new Map(),
      outbox: [],
      warm: false,
      lastRead: { id: 0, since: 0 },
    };
    worker.on("message", (batch: string | PrintMessage) => {
      if (typeof batch !== "string") return this.sites.get(batch[0])?.print?.(batch[1]);
      thread.warm = true;
      for (const [id, outcome] of JSON.parse(batch) as [number, Outcome][]) {
        this.unchangedShare += (Number(outcome.status === 304) - this.unchangedShare) / 32;
        thread.pending.get(id)?.resolve(outcome);
        thread.pending.delete(id);
      }
    });
    worker.on("error", (error) => {
      const isPagesFault = codeOf(error) === "ERR_WORKER_OUT_OF_MEMORY" && Atomics.load(reading, 0) !== 0;
      if (isPagesFault) this.replace(thread, "reading it took more memory than there is");
      else {
        this.crash = { kind: "halt", cause: `A worker thread crashed: ${messageOf(error)}` };
        for (const pending of thread.pending.values()) pending.resolve(this.crash);
      }
    });
    this.threads.push(thread);
  }

  /** The task being read fails alone. The thread's other tasks start again, and spend no retry. */
  private replace(thread: Thread, cause: string): void {
    if (!this.threads.includes(thread)) return;
    const culprit = Atomics.load(thread.reading, 0);
    this.threads.splice(this.threads.indexOf(thread), 1);
    void thread.worker.removeAllListeners("message").terminate();
    this.start();
    for (const [id, pending] of thread.pending) {
      if (id === culprit) pending.resolve(failure(cause));
      else this.assign(pending);
    }
  }

  private look(): void {
    const now = performance.now();
    const ownLoad = performance.eventLoopUtilization();
    const isLimit = performance.eventLoopUtilization(ownLoad, this.lastLoad).utilization > FULLY_BUSY;
    this.lastLoad = ownLoad;
    let crowded = this.threads.length < this.most && this.unchangedShare < 0.25 && !isLimit;
    for (const thread of this.threads.slice()) {
      const { performance: meter } = thread.worker;
      const load = meter.eventLoopUtilization();
      crowded &&=
        thread.warm &&
        thread.pending.size >= CROWDED &&
        meter.eventLoopUtilization(load, thread.lastLoad).utilization > BUSY;
      thread.lastLoad = load;
      const id = Atomics.load(thread.reading, 0);
      if (id !== thread.lastRead.id) thread.lastRead = { id, since: now };
      else if (id !== 0 && now - thread.lastRead.since > RUNAWAY_MS + MS_A_ROW * Atomics.load(thread.reading, 1))
        this.replace(thread, `its selectors, patterns or expressions ran for more than ${formatDuration(RUNAWAY_MS)}`);
    }
    this.crowdedFor = crowded ? this.crowdedFor + LOOK_MS : 0;
    if (this.crowdedFor > this.patience) this.start();
  }
}
