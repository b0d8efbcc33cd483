// Runs the item log through the stages, and accounts for every item.
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Fate } from "../delivery/ack.ts";
import type { Crawler } from "../engine/crawler.ts";
import type { PlannedStage } from "../plan/plan.ts";
import { PlacedProblem } from "../schema/place.ts";
import type { StageFigures } from "../stages/figures.ts";
import type { Row, RunContext, Stage, StageContext } from "../stages/stage.ts";
import type { Entry } from "../state/item-log.ts";
import { holds } from "../values/expression.ts";
import { tally } from "../values/tally.ts";
import { type Item, withoutHelpers } from "../values/value.ts";
import { countFills, type Fills, ItemCounts } from "./item-counts.ts";

/** The pipeline's end is a destination too: the library's loop. */
const END = "@";

type Listener = [stage: number, listener: (row: Row) => void];

/** Placeholders and earlier runs' items are passed over until the log ends or `most` have gathered, so that better ones come first. */
async function* bestFirst(crawler: Crawler, most: number): AsyncIterable<Entry[]> {
  const [waiting, overdue]: [number[], number[]] = [[], []];
  const waits = ({ isPlaceholder, isOverdue }: Entry): boolean => isPlaceholder === true || isOverdue === true;
  for await (const entries of crawler.entries()) {
    for (const { id, items, isOverdue } of entries.filter(waits)) {
      (isOverdue ? overdue : waiting).push(id);
      crawler.pulled(items.length);
    }
    yield entries.filter((entry) => !waits(entry));
    if (waiting.length >= most) yield* release(waiting);
  }
  yield* release([...waiting, ...overdue]);

  function* release(ids: number[]): Iterable<Entry[]> {
    for (const id of ids.splice(0)) {
      const entry = crawler.log.entry(id);
      crawler.pulled(-entry.items.length);
      yield [entry];
    }
  }
}

export class Pipeline {
  readonly figures: StageFigures[] = [];
  readonly counts = new ItemCounts();
  private readonly stages: Stage[] = [];
  private readonly context: RunContext;
  private readonly planned: PlannedStage[];
  private readonly passListeners: Listener[] = [];
  private readonly repeatListeners: Listener[] = [];
  private limit = Infinity;
  private isCut = false;

  constructor(planned: PlannedStage[], context: RunContext) {
    this.planned = planned;
    this.context = context;
  }

  /** Opens every stage, which checks every destination. `onLimit` must end the item log. */
  async open(limit: number | undefined, onLimit: () => void): Promise<void> {
    const { planned, stages } = this;
    this.limit = limit ?? Infinity;
    const firstExport = planned.find((stage) => stage.destination);
    for (const [index, stage] of planned.entries()) {
      const context = this.contextFor(stage, index);
      if (this.context.run.isIncremental && (stage.destination || stage.traits.runsUserCode))
        stages.push((rows) => this.withoutWaiting(rows, index));
      if (limit !== undefined && stage === firstExport)
        stages.push(this.limitTo(limit, `@${stage.destination?.name}`, (row) => context.applies(row), onLimit));
      stages.push(await stage.open(context));
    }
    if (this.context.run.isIncremental) stages.push((rows) => this.withoutWaiting(rows, planned.length));
    if (limit !== undefined && !firstExport) stages.push(this.limitTo(limit, END, () => true, onLimit));
  }

  /** Handing an item to a caller who does not want it would cost a tenth of a simple run. */
  async *run(crawler: Crawler, yieldsItems: boolean): AsyncGenerator<Item> {
    for await (const row of this.stages.reduce((rows, stage) => stage(rows), this.rowsOf(crawler))) {
      const wasGiven = row.ack.wasDelivered(END);
      if (wasGiven && !row.isWritten && !row.isRefused) this.counts.spared++;
      const isKept = !wasGiven && (row.isWritten === true || !row.isRefused);
      if (isKept) row.ack.part(END).close("delivered");
      this.leave(row, isKept ? "delivered" : "dropped");
      if (isKept && yieldsItems) yield withoutHelpers(row.item);
    }
    this.context.delivery.end();
  }

  private async *rowsOf(crawler: Crawler): AsyncIterable<Row> {
    const { signal, delivery } = this.context;
    const prefersWhole = this.planned.some(({ traits }) => traits.keepsFirstItem);
    for await (const entries of prefersWhole ? bestFirst(crawler, this.limit) : crawler.entries()) {
      for (const entry of entries) {
        if (this.isCut) return;
        const { facts, items, isPlaceholder, isIncomplete, isOverdue } = entry;
        const fills = this.counts.found.getOrInsertComputed(facts.page, (): Fills => new Map());
        const opened = delivery.openEntry(entry);
        for (const [index, item] of items.entries()) {
          signal.throwIfAborted();
          if (this.isCut) return;
          countFills(fills, item);
          crawler.pulled(1);
          const ack = opened.openItem(index);
          const row = {
            item,
            facts,
            ack,
            path: "",
            part: "",
            isOverdue,
            isPlaceholder,
            isIncomplete: isPlaceholder && isIncomplete,
          };
          if (this.isNew(row, 0)) yield row;
        }
        opened.ack.close(isIncomplete && !isPlaceholder ? "held" : "dropped");
      }
      // A long replay must let signals and timers in.
      await nextTurn();
    }
    signal.throwIfAborted();
  }

  /** Takes out a row that an earlier run delivered, while it held back the rest of its page or item. */
  private isNew(row: Row, stage: number): boolean {
    if (!row.ack.wasDelivered()) return true;
    this.passOver(row, stage);
    this.counts.spared++;
    this.leave({ ...row, isWritten: false }, "dropped");
    return false;
  }

  private async *withoutWaiting(rows: AsyncIterable<Row>, nextStage: number): AsyncIterable<Row> {
    for await (const row of rows) {
      if (row.isIncomplete && this.context.delivery.wait(row.ack)) {
        tally(this.counts.held, row.isPlaceholder ? "its page failed" : "a download failed", row.facts.url);
        this.holdBack(row, nextStage);
      } else yield row;
    }
  }

  /** At the limit the log ends, and the stages before get to finish. A row past it stays open, and so is held back. */
  private limitTo(limit: number, label: string, applies: StageContext["applies"], onLimit: () => void): Stage {
    const cut = (): void => {
      this.isCut = true;
      onLimit();
    };
    return async function* (rows) {
      let count = 0;
      for await (const row of rows) {
        // If `when` fails on the row, the export says so.
        const counts = !row.ack.wasDelivered(label) && (await Promise.resolve(applies(row)).catch(() => false));
        if (counts && count === limit) return;
        yield row;
        if (counts && (row.isWritten || !row.isRefused) && ++count === limit) cut();
      }
    };
  }

  private contextFor({ name, when, from, destination, traits }: PlannedStage, index: number): StageContext {
    const figures: StageFigures = { name, dropped: {}, errors: 0, added: 0, notes: {} };
    this.figures.push(figures);
    const remove = (row: Row, reason: string, fate: Fate): undefined => {
      tally(figures.dropped, reason, row.facts.url);
      if (fate === "held") this.holdBack(row, index);
      else this.leave(row, fate);
    };
    // What it lacks may be why it is dropped.
    const drop = (row: Row, reason: string): undefined => remove(row, reason, row.isIncomplete ? "held" : "dropped");
    const isFrom = (row: Row): boolean => from?.has(row.facts.page) !== false;
    const countFailure = (url: string, cause: string): void => {
      figures.errors++;
      tally(figures.dropped, cause, url);
      this.counts.addFailure(url, cause);
    };
    const overlaps = (other: PlannedStage): boolean =>
      !from || !other.from || [...from].some((type) => other.from?.has(type));
    return {
      ...this.context,
      index,
      figures,
      countFailure,
      isFrom,
      onPassedOver: (listener) => this.passListeners.push([index, (row) => isFrom(row) && listener(row)]),
      isFollowedByExport: this.planned
        .slice(index + 1)
        .some((later) => later.destination && !later.isImplied && overlaps(later)),
      drop,
      onRepeated: (listener) => this.repeatListeners.push([index, (row) => isFrom(row) && listener(row)]),
      dropRepeated: (row, reason) => {
        for (const [later, listener] of this.repeatListeners) if (index < later) listener(row);
        return drop(row, reason);
      },
      dropKnown: (row) => {
        if (!row.isIncomplete) this.passOver(row, index);
        return remove(row, "given by an earlier run", row.isIncomplete ? "held" : "dropped");
      },
      reject: (row, reason) => {
        if (row.part === "") this.counts.rejected++;
        return remove(row, reason, "held");
      },
      applies(row) {
        if (!isFrom(row)) return false;
        if (row.isOverdue && !row.ack.isTracked && (destination || traits.runsUserCode)) return false;
        const value = when ? when(row.item, row.facts) : true;
        return value instanceof Promise ? value.then(holds) : holds(value);
      },
      partOf: (row, item, { by, number, label, isMember }) => {
        const part: Row = {
          ...row,
          item,
          path: `${row.path}.${number}`,
          part: number === 0 ? row.part : `${row.part} ${by} ${number}`,
          ack: row.ack.part(label, isMember),
        };
        return this.isNew(part, index) ? part : undefined;
      },
      absorb: (count, kept) => {
        if (count > kept) figures.dropped["not passed on"] = { count: count - kept };
        this.counts.kept += kept;
        this.counts.dropped += count - kept;
      },
      dropFailed: (row, error) => {
        if (!(error instanceof PlacedProblem)) throw error;
        countFailure(row.facts.url, error.message);
        return void this.holdBack(row, index);
      },
    };
  }

  private holdBack(row: Row, stage: number): void {
    this.passOver(row, stage);
    this.leave(row, "held");
  }

  private passOver(row: Row, stage: number): void {
    for (const [index, listener] of this.passListeners) if (stage <= index) listener(row);
  }

  /** A row leaves the pipeline, at its end or before. */
  private leave(row: Row, fate: Fate): void {
    row.ack.close(fate);
    if (fate === "delivered" || row.isWritten) this.counts.keep(row.item);
    else this.counts.dropped++;
  }
}
