// One process's work on a run: wires the engine to the stages, and takes the whole item log through them.
import { setMaxListeners } from "node:events";
import type { Writable } from "node:stream";
import { Crawler } from "../engine/crawler.ts";
import type { Database } from "../state/database.ts";
import { Delivery } from "../delivery/delivery.ts";
import { AttemptKeys } from "../state/attempt-keys.ts";
import { forgetKnownRows } from "../state/chain-store.ts";
import { FailedPages, keepOverduePages } from "../state/failures.ts";
import { clearLastRun, stateRecord } from "../state/run-state.ts";
import { MediaIndex } from "../state/media-index.ts";
import { IncrementalState } from "../state/incremental-state.ts";
import type { CacheSettings } from "../http/messages.ts";
import type { Plan } from "../plan/plan.ts";
import type { Ledger } from "../state/ledger.ts";
import type { RunFacts } from "../stages/stage.ts";
import { messageOf, Problem } from "../base/problem.ts";
import { amountOf } from "../values/units.ts";
import type { Item } from "../values/value.ts";
import { unlessAborted } from "../base/waiting.ts";
import type { Transport } from "../tasks/task.ts";
import { ownPoliteness } from "./politeness.ts";
import type { SharedResources } from "./shared-resources.ts";
import { hiddenPages } from "../state/page-links.ts";
import { paginateOf } from "../extract/page-graph.ts";
import { Pipeline } from "./pipeline.ts";
import { type Choice, factsOf, type OpenedRun } from "./choose-run.ts";

/** How many items the crawl may be ahead of the pipeline. Behind slow downloads, a long lead only delays the end. */
const [LEAD, LEAD_WITH_MEDIA, LOOK_AHEAD] = [5000, 200, 500];

export interface AttemptSettings extends Choice {
  /** Makes it a trial of this many items. */
  limit?: number | undefined;
  cache?: CacheSettings | undefined;
  /** The caller takes the items as they go. */
  yieldsItems?: boolean;
  stdout: Writable;
  shared?: SharedResources | undefined;
  now?: string | undefined;
  tell: (level: "notice" | "detail", message: string) => void;
}

export class RunAttempt {
  readonly facts: RunFacts;
  readonly incremental: IncrementalState;
  readonly mediaIndex: MediaIndex;
  readonly ledger: Ledger;
  readonly pipeline: Pipeline;
  readonly itemLimit: number | undefined;
  crawler: Crawler | undefined;
  private readonly plan: Plan;
  private readonly database: Database;
  private readonly opened: OpenedRun;
  private readonly transport: Transport;
  private readonly settings: AttemptSettings;
  private readonly controller = new AbortController();
  private readonly cleanUps: (() => Promise<unknown>)[] = [];
  private readonly endListeners: ((isPublished: boolean) => unknown)[] = [];

  constructor(plan: Plan, database: Database, opened: OpenedRun, transport: Transport, settings: AttemptSettings) {
    const { record } = opened;
    const { signal } = this.controller;
    this.plan = plan;
    this.database = database;
    this.opened = opened;
    this.transport = transport;
    this.settings = settings;
    this.incremental = new IncrementalState(database, record.id);
    this.mediaIndex = new MediaIndex(database, record.id);
    this.ledger = {
      published: record.files,
      written: { files: [], tables: [] },
      nextBatch: stateRecord(database).nextBatch,
    };
    if (record.phase !== "publishing") record.attempts++;
    this.facts = { ...factsOf(database, record, plan), isTrial: settings.limit !== undefined };
    const limits = [settings.limit, plan.limits.items].filter((limit) => limit !== undefined);
    this.itemLimit = limits.length > 0 ? Math.min(...limits) : undefined;
    setMaxListeners(0, signal);
    database.onError = (error) => this.fail(error);
    this.pipeline = new Pipeline(plan.pipeline, {
      signal,
      run: this.facts,
      database,
      delivery: new Delivery(
        this.incremental,
        (id) => (this.crawler as Crawler).log.entry(id),
        this.itemLimit !== undefined,
      ),
      keys: new AttemptKeys(database),
      mediaIndex: this.mediaIndex,
      ledger: this.ledger,
      stdout: settings.stdout,
      lookAhead: {
        items: Math.min(LOOK_AHEAD, this.itemLimit ?? Infinity),
        downloads: 2 * (plan.http.concurrency ?? 32),
      },
      fetch: async (wanted) => {
        if (wanted.request.url.startsWith("data:"))
          return transport.run({
            job: wanted.job,
            request: { ...wanted.request, timeout: 0, maxSize: 0, verifyTls: true, allowPrivate: false },
          });
        return (await (this.crawler as Crawler).pageFetcher.fetchMedia(wanted)).outcome;
      },
      missedPages: (missing) =>
        this.crawler?.limit ||
        opened.progress.hasUnfetched ||
        plan.stopsAtKnownRows ||
        plan.starts.some((start) => start.redis !== undefined)
          ? () => true
          : hiddenPages(database, missing, (type) => paginateOf(plan.site.pages[type] ?? {})?.merge === true),
      log: (message) => settings.tell("notice", message),
      onEnd: (listener) => this.endListeners.push(listener),
      defer: (cleanUp) => this.cleanUps.push(cleanUp),
      fail: (error) => this.fail(error),
    });
  }

  get signal(): AbortSignal {
    return this.controller.signal;
  }

  /** Ends every wait. The first reason is the one that the user gets. */
  stop(reason: unknown): void {
    this.controller.abort(reason);
  }

  async *items(onBegin: () => void): AsyncGenerator<Item> {
    await this.plan.functions?.load();
    await this.pipeline.open(this.itemLimit, () => this.crawler?.end("items"));
    const crawler = await unlessAborted(this.begin(), this.signal);
    onBegin();
    const rows = this.pipeline.run(crawler, this.settings.yieldsItems === true);
    let isDone = false;
    try {
      // Stepping by hand lets the signal fire before the stages are closed, which a stage that is waiting needs.
      for (let step = await rows.next(); !step.done; step = await rows.next()) yield step.value;
      if (crawler.limit === "items" && crawler.searches) await unlessAborted(crawler.searches.checkLast(), this.signal);
      this.signal.throwIfAborted();
      isDone = true;
    } finally {
      if (!isDone) this.stop(new Problem("The run was left."));
      await rows.return(undefined).catch(() => undefined);
    }
  }

  async close(): Promise<void> {
    this.stop(new Problem("The run is over."));
    const results = await Promise.allSettled(this.cleanUps.splice(0).map((cleanUp) => cleanUp()));
    for (const result of results)
      if (result.status === "rejected") this.settings.tell("detail", `While closing: ${messageOf(result.reason)}`);
  }

  /** Tells every stage, once, and throws the first error. */
  async announceEnd(isPublished: boolean): Promise<void> {
    const errors: unknown[] = [];
    for (const listener of this.endListeners.splice(0))
      await Promise.resolve(isPublished)
        .then(listener)
        .catch((error: unknown) => errors.push(error));
    if (errors.length > 0) throw errors[0];
  }

  private fail(error: unknown): void {
    // A bug may have struck between two writes that belong together.
    if (!this.signal.aborted && !(error instanceof Problem)) this.database.freeze(new Problem(messageOf(error)));
    this.stop(error);
  }

  private async begin(): Promise<Crawler> {
    const { plan, database, settings, transport, incremental, signal } = this;
    const { record, progress, isNew, last } = this.opened;
    const mode = this.facts.isPublished ? "replay" : (settings.mode ?? "run");
    const hasMedia = this.pipeline.figures.some((stage) => stage.media);
    const maxLead = Math.min(hasMedia ? LEAD_WITH_MEDIA : LEAD, this.itemLimit ?? Infinity);
    if (isNew && last) {
      if (plan.isIncremental) keepOverduePages(database);
      clearLastRun(database, last);
      incremental.prune();
      if (last.id && !last.leftNothing) forgetKnownRows(database, last.id);
    }
    const crawler = (this.crawler = new Crawler(plan, {
      ...settings,
      cache: settings.cache,
      database,
      run: record.id,
      startedAt: settings.now ?? record.startedAt,
      progress,
      incremental,
      transport,
      signal,
      maxLead,
      politeness: settings.shared?.politeness ?? ownPoliteness(plan, signal),
      fail: (error) => this.fail(error),
    }));
    await crawler.prepare();
    if (mode === "retry" || (mode === "run" && progress.retriesOnResume)) {
      progress.retriesOnResume = false;
      crawler.intake.requeueFailures(new FailedPages(database));
      this.mediaIndex.forgetFailures();
    }
    if (mode !== "replay") Object.assign(record, { phase: "running", fingerprint: plan.fingerprint });
    if (crawler.hasPagesLeft || hasMedia) await crawler.pageFetcher.logIn();
    if (mode === "replay") crawler.end(progress.limit);
    else crawler.start();
    if (plan.limits.time !== undefined && mode !== "replay") {
      const deadline = Date.now() + amountOf(plan.limits.time) - (mode === "run" ? record.elapsed : 0);
      const timer = setInterval(() => Date.now() >= deadline && this.endAtTime(crawler), 20);
      this.cleanUps.push(() => Promise.resolve(clearInterval(timer)));
    }
    return crawler;
  }

  private endAtTime(crawler: Crawler): void {
    try {
      crawler.end("time");
    } catch (error) {
      this.fail(error);
    }
  }
}
