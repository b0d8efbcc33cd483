// Carries rows to a user's generator as plain items, and its items back as rows.
import { isTable, type Item } from "../values/value.ts";
import { Condition, unlessAborted } from "../base/waiting.ts";
import type { Row, StageContext } from "./stage.ts";
import type { ModuleStage } from "./use-module.ts";

export class Bridge {
  /** An error of the stages before this one, which only passes through the module. */
  upstreamError: { error: unknown } | undefined;
  private readonly context: StageContext;
  private readonly origins = new WeakMap<object, Row>();
  private readonly outputs = new WeakMap<Row, number>();
  private readonly changed = new Condition();
  private readonly counts = { taken: 0, given: 0 };
  /** The first and last row taken since the last output. An output that is a new object came from one of those. */
  private since: { first: Row; last: Row } | undefined;
  /** Marks that no output has claimed. They count as given only if the module gets to its end, since a limit may cut it short. */
  private readonly unclaimed = new Set<string>();
  private hasGiven = false;
  private offered: Row | undefined;
  private isOpen = true;

  constructor(context: StageContext) {
    this.context = context;
  }

  drop(item: Item, reason: string): void {
    const row = this.origins.get(item) ?? this.since?.last;
    if (!row) return;
    this.counts.taken--;
    for (const mark of row.marks ?? []) this.unclaimed.delete(mark);
    this.context.drop(row, reason);
  }

  async *run(rows: AsyncIterable<Row>, stage: ModuleStage): AsyncIterable<Row> {
    const state = { isDone: false };
    const pumped = this.pump(rows, stage).finally(() => {
      state.isDone = true;
      this.changed.notify();
    });
    pumped.catch(() => undefined);
    const notify = (): void => this.changed.notify();
    const { signal } = this.context;
    signal.addEventListener("abort", notify);
    try {
      while (!state.isDone) {
        signal.throwIfAborted();
        if (this.offered) {
          yield this.offered;
          this.offered = undefined;
          notify();
        } else await this.changed.wait();
      }
    } finally {
      this.isOpen = false;
      notify();
      // The module's own `finally` gets to run, but one that ignores the signal cannot hold up a stop for long.
      await (signal.aborted ? unlessAborted(pumped, AbortSignal.timeout(1000)).catch(() => undefined) : pumped);
    }
    this.account();
  }

  private async pump(rows: AsyncIterable<Row>, stage: ModuleStage): Promise<void> {
    for await (const item of stage(this.itemsOf(rows))) {
      if (!isTable(item)) throw new TypeError(`it yielded ${JSON.stringify(item)}, not an item`);
      if (!(await this.offer(this.rowFor(item)))) return;
    }
    if (this.upstreamError) throw this.upstreamError.error;
  }

  /** Waits until the next stage has taken the row. Gives false if it wants no more. */
  private async offer(row: Row): Promise<boolean> {
    this.offered = row;
    this.changed.notify();
    while (this.offered === row && this.isOpen) await this.changed.wait();
    return this.isOpen;
  }

  private async *itemsOf(rows: AsyncIterable<Row>): AsyncIterable<Item> {
    try {
      for await (const row of rows) {
        const applies = await Promise.resolve()
          .then(() => this.context.applies(row))
          .catch((error: unknown) => this.context.dropFailed(row, error));
        if (applies === false && !(await this.offer(row))) return;
        if (applies) yield this.take(row);
      }
    } catch (error) {
      this.upstreamError = { error };
      throw error;
    }
  }

  private take(row: Row): Item {
    // An earlier export may not have written its copy yet, whose inner values are shared.
    const item = row.delivered ? structuredClone(row.item) : row.item;
    if (row.incomplete) this.context.memory.leaveUnfinished(row.entry);
    if (!this.since || this.hasGiven) this.since = { first: row, last: row };
    this.since.last = row;
    for (const mark of row.incomplete ? [] : (row.marks ?? [])) this.unclaimed.add(mark);
    this.hasGiven = false;
    this.origins.set(item, row);
    this.counts.taken++;
    return item;
  }

  private rowFor(item: Item): Row {
    const known = this.origins.get(item);
    const { first, last } = this.since ?? {};
    const source: Row = known ??
      last ?? {
        item,
        id: "0",
        entry: 0,
        isLast: false,
        facts: {
          url: "",
          page: "",
          pageNumber: 1,
          depth: 0,
          status: 0,
          fetchedAt: this.context.run.startedAt,
          crawl: this.context.run.crawl,
        },
      };
    const number = this.outputs.get(source) ?? 0;
    this.outputs.set(source, number + 1);
    this.hasGiven = true;
    this.counts.given++;
    const origin = known || first === last ? source : { entry: first?.entry ?? 0, marks: [] };
    for (const mark of origin.marks ?? []) this.unclaimed.delete(mark);
    // The copy is plain data, whatever the module put in it or does to its own later.
    return {
      ...source,
      ...origin,
      item: JSON.parse(JSON.stringify(item)) as Item,
      id: `${source.id}.${source.id === "0" ? this.counts.given : number}`,
      isLast: false,
    };
  }

  private account(): void {
    const { taken, given } = this.counts;
    if (given > taken) this.context.figures.added += given - taken;
    // A module that yields nothing at all is an exporter.
    if (given < taken) this.context.absorb(taken - given, given === 0);
    for (const mark of this.unclaimed) this.context.memory.give(mark);
  }
}
