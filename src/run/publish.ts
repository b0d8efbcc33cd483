// Publishing, for files and databases alike: prepare each output, note in the state that all are ready, and commit each.
import { timeInName } from "../values/units.ts";
import type { Plan } from "../plan/plan.ts";
import { filePublisher, isOutdated, removeBatch } from "../stages/export/file-publisher.ts";
import type { Publisher } from "../stages/export/sink.ts";
import type { PublishContext } from "../stages/stage.ts";
import type { PublicationKind } from "../state/incremental-state.ts";
import { type Outputs, placeOf, targetOf } from "../state/ledger.ts";
import { forgetQueuedPages, type RunRecord, stateRecord } from "../state/run-state.ts";
import { publishEdits } from "../state/snapshots.ts";
import { tally } from "../values/tally.ts";
import { FAILURES_LISTED } from "./item-counts.ts";
import type { Report } from "./report.ts";

const REFUSAL_FIX = "To write them, mend the cause and use runcrawl replay before the next run.";

export class Publication {
  private readonly plan: Plan;
  private readonly record: RunRecord;
  private readonly context: PublishContext;

  constructor(plan: Plan, record: RunRecord, context: PublishContext) {
    this.plan = plan;
    this.record = record;
    this.context = context;
  }

  async prepare({ tables, files }: Outputs): Promise<void> {
    for (const name of tables) await this.publisherOf(name)?.prepare();
    for (const file of files) await filePublisher(file).prepare();
  }

  /** From this commit on the run counts as published, and a later process completes what this one does not. */
  note(outputs: Outputs, report: Report, makePermanent: (publication: PublicationKind) => void): void {
    const { record, context } = this;
    const destinations = this.plan.pipeline.flatMap(({ destination }) => destination ?? []);
    const rewritten = destinations.filter(({ isPrinted }) => !isPrinted).map(({ name }) => name);
    // A replay to some other place takes nothing back.
    const isFirst = record.isPublished !== true;
    const kind = isFirst ? "first" : record.destinations.some((name) => rewritten.includes(name)) ? "replaces" : "adds";
    makePermanent(kind);
    publishEdits(context.database, record.attempts, kind !== "adds");
    record.destinations = [...new Set([...record.destinations, ...destinations.map(({ name }) => name)])];
    const keyed = destinations.filter(({ isKeyed }) => isKeyed).map(({ name }) => name);
    record.keyedDestinations = [...new Set([...(record.keyedDestinations ?? []), ...keyed])];
    // Batches that an earlier, longer publication left would repeat its items.
    const series = new Set(outputs.files.flatMap((file) => file.series?.name ?? []));
    const targets = new Set(outputs.files.map(placeOf));
    record.earlierFiles = [...record.earlierFiles.filter((file) => !file.series?.appends), ...record.files].filter(
      (file) => file.series && series.has(file.series.name) && !targets.has(placeOf(file)),
    );
    const { nextBatch } = stateRecord(context.database);
    for (const { series: batch, items } of outputs.files)
      if (batch?.appends && items > 0 && !batch.name.includes(timeInName(record.startedAt)))
        nextBatch[batch.name] = Math.max(nextBatch[batch.name] ?? 1, batch.number + 1);
    forgetQueuedPages(context.database);
    Object.assign(record, { phase: "publishing", isPublished: true, report, pending: structuredClone(outputs) });
    context.database.commit();
  }

  /**
   * After a kill, leaves out what can no longer be committed as it was prepared: a table that the crawl no longer names, or
   * a file that something else has written to. Gives whether there was any.
   */
  async discardOutdated(): Promise<boolean> {
    const { pending } = this.record;
    const outdated = await Promise.all(pending.files.map(isOutdated));
    const before = pending.tables.length;
    pending.tables = pending.tables.filter((name) => this.publisherOf(name));
    pending.files = pending.files.filter((_, index) => !outdated[index]);
    return outdated.includes(true) || pending.tables.length < before;
  }

  /** Databases go first, since they are the likelier to fail. */
  async commit(): Promise<void> {
    const { record, context } = this;
    const { tables, files } = record.pending;
    for (let name; (name = tables[0]) !== undefined; tables.shift(), context.database.commit()) {
      const report = record.report as Report;
      for (const { url, reason } of (await this.publisherOf(name)?.commit()) ?? []) {
        const failure = { url: this.plan.redact(url), cause: this.plan.redact(reason) };
        tally(report.items.refused, failure.cause, failure.url, REFUSAL_FIX);
        if (report.failedItems.length < FAILURES_LISTED) report.failedItems.push(failure);
      }
    }
    for (const file of files) await filePublisher(file).commit();
    for (const file of record.earlierFiles) await removeBatch(file);
    const replaced = new Set([...files, ...record.earlierFiles].map(placeOf));
    record.files = [...record.files.filter((file) => !replaced.has(placeOf(file))), ...files];
    Object.assign(record, { earlierFiles: [], pending: { tables: [], files: [] } });
  }

  /** For a process that completes another's publishing: each lock's path, and what it stands for. */
  locks(): Map<string, string> {
    const { files, tables } = this.record.pending;
    const publishers = tables.map((name) => this.publisherOf(name));
    return new Map([
      ...files.flatMap((file): [string, string][] => (file.lock ? [[file.lock, targetOf(file)]] : [])),
      ...publishers.flatMap((publisher) => (publisher?.lock ? [publisher.lock] : [])),
    ]);
  }

  private publisherOf(name: string): Publisher | undefined {
    return this.plan.pipeline
      .find(({ destination }) => destination?.name === name)
      ?.destination?.publisher?.(this.context);
  }
}
