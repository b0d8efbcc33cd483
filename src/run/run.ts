// A run's life in one process, from finding its state to publishing.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Database } from "../state/database.ts";
import type { Plan } from "../plan/plan.ts";
import { ReaderLeft } from "../stages/export.ts";
import { lastRecord, markEnded, type RunRecord, saveMeasure, stateRecord } from "../state/run-state.ts";
import { publishSamples } from "../state/samples.ts";
import { lock } from "../stores/lock.ts";
import { cannot, FinalProblem, messageOf, Problem, UsageProblem } from "../base/problem.ts";
import { type Tally, totalOf } from "../values/tally.ts";
import type { Item } from "../values/value.ts";
import type { Transport } from "../tasks/task.ts";
import { refusedWhilePublishing, unmetExpectations } from "./expectations.ts";
import { extendTimeline } from "./figures.ts";
import { RunAttempt, type AttemptSettings } from "./run-attempt.ts";
import { type CurrentRun, describeRun } from "./describe-run.ts";
import { lostSelectors, measureOf, shortfalls } from "./last-run.ts";
import { queueNotifications, sendNotifications } from "./notifications.ts";
import { Publication } from "./publish.ts";
import { chooseRun, factsOf, type OpenedRun } from "./choose-run.ts";
import { completed, type Report, reportOfNoRun, RunFailed, saveStatus } from "./report.ts";
import { temporaryFolder } from "./temporary.ts";
import { openTransport, type TransportSettings } from "./transport.ts";

export interface RunSettings extends AttemptSettings, TransportSettings {
  /** The state's folder. */
  state: string;
  /** Publishes although the run falls short of the last good one. */
  accept?: boolean | undefined;
  /** Details are told too, not only notices. */
  verbose?: boolean | undefined;
  signal?: AbortSignal | undefined;
  /** For a series of runs: the state, which stays open between them, and this run's start URLs. */
  database?: Database | undefined;
  batch?: RunRecord["batch"];
  /** What the summary should say of messages that gave no start URL. */
  notes?: Tally;
  /** Keeps its state in a temporary folder, and so neither resumes nor remembers. */
  isThrowaway?: boolean | undefined;
}

const TICK_MS = 250;

export class Run {
  private readonly plan: Plan;
  private readonly settings: RunSettings;
  private readonly cleanUps: (() => unknown)[] = [];
  private current: CurrentRun | undefined;
  private transport: Transport | undefined;
  private final: Report | undefined;
  /** The crawl's own state, unless this is a trial. */
  private lasting: Database | undefined;

  constructor(plan: Plan, settings: RunSettings) {
    this.plan = plan;
    this.settings = {
      ...settings,
      tell: (level, message) => (level === "notice" || settings.verbose) && settings.tell(level, plan.redact(message)),
    };
  }

  /** The figures so far, with secrets masked. Absent until the run has begun. */
  get report(): Report | undefined {
    return this.final ?? (this.current?.attempt.crawler && describeRun(this.plan, this.current, "running"));
  }

  /** It only finished an old run, and today's has yet to begin. */
  get wasStale(): boolean {
    return this.current?.opened.isStale === true;
  }

  /** Throws unless the run ends well. Leaving the loop early abandons the run. */
  async *items(): AsyncGenerator<Item> {
    let ending: { error: unknown } | undefined = { error: new ReaderLeft("The items' reader left.") };
    try {
      const attempt = await this.open();
      if (attempt) yield* attempt.items(() => this.tick(true));
      if (attempt?.crawler?.log.hasRetracted && !this.hasGivenItems) await this.writeAgain();
      if (attempt) await this.conclude();
      ending = undefined;
    } catch (thrown) {
      const { signal } = this.current?.attempt ?? {};
      // What a stopped wait throws only echoes the reason for the stop.
      const error: unknown =
        signal?.aborted && thrown instanceof Error && thrown.name === "AbortError" ? signal.reason : thrown;
      ending = { error };
      if (error instanceof Problem) error.message = this.plan.redact(error.message);
      throw error;
    } finally {
      if (ending) await this.breakOff(ending.error);
      await this.notify();
      for (const cleanUp of this.cleanUps.toReversed()) await cleanUp();
    }
  }

  /** Gives nothing if all that was left to do was to publish. */
  private async open(): Promise<RunAttempt | undefined> {
    const { plan, settings } = this;
    settings.signal?.throwIfAborted();
    const folder = settings.state;
    const isTemporary = settings.limit !== undefined || settings.isThrowaway;
    // A trial writes the same partial files as the real run, so it too must have the state to itself.
    let database =
      !isTemporary || (!settings.isThrowaway && existsSync(join(folder, "state.sqlite")))
        ? (settings.database ?? this.openDatabase(folder))
        : undefined;
    if (!isTemporary) this.lasting = database;
    if (database && lastRecord(database).phase === "publishing" && (await this.takeUpPublishing(database, isTemporary)))
      return undefined;
    if (!database || isTemporary) {
      const temporary = temporaryFolder();
      this.cleanUps.push(temporary.remove);
      database = this.openDatabase(temporary.folder);
    }
    const opened = chooseRun(database, plan, settings);
    opened.record.batch ??= settings.batch;
    Object.assign(opened.progress.notes.page, settings.notes);
    if (opened.notice) settings.tell("notice", opened.notice);
    const transport = (this.transport = await openTransport(plan, stateRecord(database).id, settings));
    this.cleanUps.push(() => transport.close());
    const attempt = new RunAttempt(plan, database, opened, transport, settings);
    this.current = { database, opened, attempt, began: performance.now() - opened.record.elapsed };
    const stop = (): void => this.current?.attempt.stop(settings.signal?.reason);
    if (settings.signal?.aborted) stop();
    settings.signal?.addEventListener("abort", stop);
    let ticks = 0;
    const timer = setInterval(() => this.tick(ticks++ % 4 === 0), TICK_MS);
    this.cleanUps.push(() => {
      clearInterval(timer);
      settings.signal?.removeEventListener("abort", stop);
    });
    return attempt;
  }

  /** Items have gone where none can be taken back. */
  private get hasGivenItems(): boolean {
    return this.plan.prints || this.settings.yieldsItems === true;
  }

  /** The log has lost items that the pipeline had taken, so the outputs are made anew. */
  private async writeAgain(): Promise<void> {
    if (!this.current || !this.transport) return;
    const { database, opened, attempt: first } = this.current;
    await first.close();
    await first.announceEnd(false);
    const attempt = new RunAttempt(this.plan, database, { ...opened, isNew: false }, this.transport, {
      ...this.settings,
      mode: "replay",
    });
    this.current.attempt = attempt;
    this.settings.signal?.throwIfAborted();
    for await (const _ of attempt.items(() => undefined));
  }

  private openDatabase(folder: string): Database {
    const database = new Database(folder);
    this.cleanUps.push(() => database.close());
    return database;
  }

  private tick(saves: boolean): void {
    if (!this.current?.attempt.crawler || this.final) return;
    const { database, opened, began } = this.current;
    const { record, progress } = opened;
    record.activeAt = Date.now();
    record.elapsed = Math.round(performance.now() - began);
    if (this.settings.mode !== "replay" && record.phase !== "publishing")
      extendTimeline(record.timeline, [record.elapsed, progress.requested, progress.items]);
    if (saves) saveStatus(database.folder, describeRun(this.plan, this.current, "running"));
  }

  /** Completes what a process began that was cut off while publishing. Gives whether that was all that this command had to do. */
  private async takeUpPublishing(database: Database, isTemporary = false): Promise<boolean> {
    const { plan, settings } = this;
    const record = lastRecord(database);
    const publication = this.publicationOf(database, record);
    const report = (record.report = { ...completed(record.report ?? {}), wasResumed: true });
    const releases: (() => void)[] = [];
    try {
      for (const [path, target] of publication.locks()) releases.push(lock(path, target));
      const mustWriteAgain = await publication.discardOutdated();
      await publication.commit();
      if (mustWriteAgain) record.phase = "running";
      database.commit();
    } catch (error) {
      throw error instanceof Problem ? error : cannot("complete the last run's publishing", error);
    } finally {
      for (const release of releases) release();
    }
    if (record.phase === "running") return false;
    const isSameCommand = !isTemporary && !settings.fresh && (settings.mode ?? "run") === "run";
    // What was printed, or given to the user's code, may have gone with the process.
    if (isSameCommand && (this.hasGivenItems || plan.pipeline.some(({ traits }) => traits.runsUserCode))) return false;
    this.end(database, record, report, isSameCommand);
    return isSameCommand;
  }

  private async conclude(): Promise<void> {
    if (!this.current) return;
    const { database, opened, attempt } = this.current;
    const { record, progress } = opened;
    const { isPublished, isTrial } = attempt.facts;
    const reasons = isPublished ? [] : this.reasonsToFail(attempt, opened);
    if (reasons.length > 0)
      throw new RunFailed([
        ...reasons,
        ...lostSelectors(this.plan, database, describeRun(this.plan, this.current, "failed")),
      ]);
    await Promise.all([attempt.close(), this.transport?.close()]);
    this.tick(false);
    const report = isPublished ? (record.report as Report) : describeRun(this.plan, this.current, "finished");
    if (!isPublished && !isTrial) {
      const publication = this.publicationOf(database, record);
      await publication.prepare(attempt.ledger.written);
      attempt.mediaIndex.prune();
      const { counts } = attempt.pipeline;
      if (record.subject)
        saveMeasure(database, record.subject, measureOf(this.plan, progress, counts, record.lastGood));
      publishSamples(database, this.settings.accept === true);
      if (this.settings.accept) record.lastGood = undefined;
      record.leftNothing = !attempt.crawler?.limit && progress.failures.counted + totalOf(counts.held) === 0;
      publication.note(attempt.ledger.written, report, (kind) =>
        attempt.incremental.makePermanent(kind, progress.hasOverdue),
      );
      await publication.commit();
    }
    await attempt.announceEnd(!isTrial);
    if (isTrial) this.final = report;
    else this.end(database, record, report, true);
  }

  private reasonsToFail(
    { pipeline, itemLimit, crawler }: RunAttempt,
    { record, progress }: OpenedRun,
  ): Report["reasons"] {
    const unmet = unmetExpectations(this.plan, progress, pipeline, itemLimit);
    // What has failed explains what is missing.
    if (unmet.length > 0) return unmet;
    if (crawler?.log.hasRetracted)
      return [
        {
          message: "Some of the items that were given came from error pages.",
          fix: "runcrawl replay FILE gives the right ones.",
        },
      ];
    return this.settings.accept ? [] : shortfalls(this.plan, progress, pipeline.counts, record.lastGood);
  }

  private publicationOf(database: Database, record: RunRecord): Publication {
    const { plan, settings } = this;
    const { signal = new AbortController().signal } = settings;
    const log = (message: string): void => settings.tell("notice", message);
    return new Publication(plan, record, { run: factsOf(database, record, plan), database, signal, log });
  }

  /** `isOwn`: this command answers for the run. */
  private end(database: Database, record: RunRecord, published: Report, isOwn: boolean): void {
    const reasons = refusedWhilePublishing(this.plan, published);
    const report: Report = reasons.length > 0 ? { ...published, outcome: "failed", reasons } : published;
    saveStatus(database.folder, report);
    queueNotifications(database, this.plan, report);
    markEnded(database, record, "ended");
    if (isOwn) this.final = report;
    if (isOwn && reasons.length > 0) throw new RunFailed(reasons);
  }

  /** Saves what can be saved of a run that did not end well. */
  private async breakOff(error: unknown): Promise<void> {
    const isWanted = this.settings.signal?.aborted === true || error instanceof ReaderLeft;
    if (!this.current?.attempt.crawler && !this.final && !isWanted) this.noteFailedStart(error);
    if (!this.current) return;
    const { database, opened, attempt } = this.current;
    await attempt.close();
    await attempt.announceEnd(false).catch((thrown: unknown) => this.settings.tell("notice", messageOf(thrown)));
    if (!attempt.crawler || this.final) return;
    this.tick(false);
    const isFinal = error instanceof RunFailed || error instanceof FinalProblem || error instanceof ReaderLeft;
    const reasons =
      error instanceof RunFailed
        ? error.reasons
        : [{ message: messageOf(error), fix: error instanceof Problem ? error.fix : undefined }];
    this.final = describeRun(this.plan, this.current, isFinal ? "failed" : "stopped", reasons);
    saveStatus(database.folder, this.final);
    try {
      if (this.lasting && !isWanted) queueNotifications(database, this.plan, this.final);
      if (isFinal && opened.record.phase === "publishing") markEnded(database, opened.record, "ended");
      else if (isFinal && this.settings.mode !== "replay")
        markEnded(database, opened.record, error instanceof RunFailed ? "ended" : "abandoned");
      else database.commit();
    } catch {
      // The last commit stands, and the run resumes from there.
    }
  }

  /** A night on which the crawl could not even begin must not pass in silence. */
  private noteFailedStart(error: unknown): void {
    const { lasting, plan, settings } = this;
    if (!lasting || (error instanceof UsageProblem && (settings.mode ?? "run") !== "run")) return;
    const report = reportOfNoRun(plan.name, { message: plan.redact(messageOf(error)) });
    saveStatus(lasting.folder, report);
    try {
      // Nothing of a run that has not begun may be committed with the message.
      lasting.forgetRecords();
      queueNotifications(lasting, plan, report);
      if (plan.webhooks.length > 0) lasting.commit();
    } catch {
      // A state that cannot be written is the run's own reason.
    }
  }

  private async notify(): Promise<void> {
    const { lasting, plan, settings } = this;
    if (!lasting || settings.signal?.aborted) return;
    const notifyErrors = await sendNotifications(lasting, plan, settings.signal);
    if (notifyErrors.length === 0) return;
    if (this.final) saveStatus(lasting.folder, (this.final = { ...this.final, notifyErrors }));
    else for (const message of notifyErrors) settings.tell("notice", message);
  }
}
