// What one command runs: a single run or, with a Redis start, a run for each batch of URLs. An old run may have to be
// finished first.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Database } from "../state/database.ts";
import { FailedPages } from "../state/failures.ts";
import { parseStartUrl, pageRequestFor, type Start } from "../engine/starts.ts";
import type { CacheSettings } from "../http/messages.ts";
import type { Plan } from "../plan/plan.ts";
import { connectRedis } from "../drivers/redis.ts";
import { once } from "../base/lazy.ts";
import { cannot, Problem } from "../base/problem.ts";
import { type Tally, tally } from "../values/tally.ts";
import { amountOf, formatCount } from "../values/units.ts";
import type { Item } from "../values/value.ts";
import { unlessAborted } from "../base/waiting.ts";
import { type Batch, lastRecord, stateRecord } from "../state/run-state.ts";
import { type Report, RunFailed } from "./report.ts";
import { Run, type RunSettings } from "./run.ts";
import { claimStateFolder, stateFolderOf } from "./state-folder.ts";
import { startFrom, StartQueue } from "./start-queue.ts";

const LOOK_MS = 200;

export interface BatchRunnerSettings extends Omit<RunSettings, "state" | "cache"> {
  /** The state's folder, if the user has named one. */
  state?: string | undefined;
  /** With no folder, it lies in the state's. */
  cache?: (Pick<CacheSettings, "mode"> & Partial<CacheSettings>) | undefined;
  /** Called after each run that may not be the command's last. */
  onRunEnd?: ((report: Report) => void) | undefined;
}

export class BatchRunner {
  private readonly plan: Plan;
  private readonly settings: BatchRunnerSettings;
  private readonly signal: AbortSignal;
  private readonly runSettings = once((): RunSettings => {
    const { plan, settings } = this;
    const { limit, isThrowaway, cache, mode = "run" } = settings;
    const find = limit !== undefined || mode !== "run" ? stateFolderOf : claimStateFolder;
    const state = isThrowaway
      ? stateFolderOf({ ...plan, file: undefined }, settings.state)
      : find(plan, settings.state);
    return { ...settings, state, cache: cache && { folder: join(state, "cache"), ...cache } };
  });
  private current: Run | undefined;

  constructor(plan: Plan, settings: BatchRunnerSettings) {
    this.plan = plan;
    this.settings = settings;
    this.signal = settings.signal ?? new AbortController().signal;
  }

  /** The figures of the current or last run. */
  get report(): Report | undefined {
    return this.current?.report;
  }

  /** The state's folder. */
  get state(): string {
    return this.runSettings().state;
  }

  items(): AsyncGenerator<Item> {
    const entry = this.plan.starts.find((start) => start.redis !== undefined);
    if (entry) return this.fromQueue(entry);
    this.current = new Run(this.plan, this.runSettings());
    return this.plan.isIncremental ? this.afterAnyStaleRun(this.current) : this.current.items();
  }

  private async *afterAnyStaleRun(run: Run): AsyncGenerator<Item> {
    try {
      yield* run.items();
    } catch (error) {
      // What the old run could not publish, the new one finds again.
      if (!run.wasStale || !(error instanceof RunFailed)) throw error;
    }
    if (!run.wasStale) return;
    if (run.report) this.settings.onRunEnd?.(run.report);
    yield* (this.current = new Run(this.plan, this.runSettings())).items();
  }

  private async *fromQueue(entry: Start): AsyncGenerator<Item> {
    const { plan, settings } = this;
    const isTrial = settings.limit !== undefined || settings.isThrowaway === true;
    const redis = await connectRedis(entry.redis ?? "", { maxRetriesPerRequest: null });
    const queueOf = (state: string): StartQueue => new StartQueue(redis, entry.key ?? `${plan.name}:start_urls`, state);
    let database: Database | undefined;
    try {
      if (isTrial)
        return yield* this.runBatch(entry, await this.ask(queueOf(""), queueOf("").take(true, true)), undefined);
      database = new Database(this.runSettings().state);
      const queue = queueOf(stateRecord(database).id);
      // The state's id must outlast whatever is held under it.
      database.commit();
      if ((settings.mode ?? "run") !== "run") return yield* this.runBatch(entry, lastRecord(database).batch, database);
      let failure: RunFailed | undefined;
      for (
        let batch = await this.nextBatch(queue, entry, database);
        batch;
        batch = await this.nextBatch(queue, entry, database)
      ) {
        try {
          yield* this.runBatch(entry, batch, database);
        } catch (error) {
          if (!(error instanceof RunFailed)) throw error;
          failure = error;
        }
        if (this.report) settings.onRunEnd?.(this.report);
      }
      if (failure) throw failure;
    } finally {
      database?.close();
      redis.disconnect();
    }
  }

  private runBatch(entry: Start, batch: Batch | undefined, database: Database | undefined): AsyncGenerator<Item> {
    const { plan } = this;
    const malformed: Tally = {};
    const pushed = (batch?.messages ?? []).flatMap((message) => {
      const start = startFrom(message, entry, plan.domains);
      if (start instanceof Problem) tally(malformed, `a start message was set aside: ${start.message}`, message);
      return start instanceof Problem ? [] : [start];
    });
    // The file's own entries keep their places, which a stored sitemap request refers to.
    const own = plan.starts.map((start) => (batch?.isFirst ? start : entry));
    this.current = new Run(
      { ...plan, starts: [...own, ...pushed] },
      { ...this.runSettings(), database, batch, notes: malformed },
    );
    return this.current.items();
  }

  /** Finishes with the last run's batch, then waits for another. Gives nothing when it has waited long enough. */
  private async nextBatch(queue: StartQueue, entry: Start, database: Database): Promise<Batch | undefined> {
    const { batch: last, phase, isPublished } = lastRecord(database);
    if (last && (phase === "running" || phase === "publishing")) return last;
    if (last && phase === "ended") await this.release(queue, entry, last, isPublished ? database : undefined);
    const isFirst = this.current === undefined;
    const hasOwnStarts = isFirst && this.plan.starts.length > 1;
    const deadline = Date.now() + (entry.idle === "forever" ? Infinity : amountOf(entry.idle ?? 0));
    for (;;) {
      const batch = await this.ask(queue, queue.take(isFirst, false));
      if (batch.messages.length > 0 || hasOwnStarts) return batch;
      // Even with nothing to do, a command makes one run, so that it has an outcome and its files.
      if (Date.now() >= deadline) return isFirst ? batch : undefined;
      await unlessAborted(sleep(LOOK_MS), this.signal);
    }
  }

  /** With no `published` state, the run failed, and none of its URLs has given anything. */
  private async release(queue: StartQueue, entry: Start, batch: Batch, published: Database | undefined): Promise<void> {
    const failedKeys = published && new FailedPages(published).keys();
    const [malformed, failed]: [string[], string[]] = [[], []];
    for (const message of batch.messages) {
      const start = startFrom(message, entry, this.plan.domains);
      if (start instanceof Problem) malformed.push(message);
      else if (!failedKeys || failedKeys.has(pageRequestFor(start, parseStartUrl(start.pushed ?? "").href).key))
        failed.push(message);
    }
    await this.ask(queue, queue.release(batch, malformed, failed));
    if (!this.current) return;
    for (const [list, messages] of Object.entries({ malformed, failed })) {
      if (messages.length > 0)
        this.settings.tell("notice", `${formatCount(messages.length, "start message")} moved to ${queue.key}:${list}.`);
    }
  }

  private async ask<T>({ key }: StartQueue, answer: Promise<T>): Promise<T> {
    return unlessAborted(
      answer.catch((error: unknown) => Promise.reject(cannot(`read the Redis key ${key}`, error))),
      this.signal,
    );
  }
}
