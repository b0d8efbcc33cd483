// Carries rows to a user's generator as plain items, and its items back as rows.
import { Condition, unlessAborted } from "../base/waiting.ts";
import { isTable, type Item } from "../values/value.ts";
import type { Row, StageContext } from "./stage.ts";
import { Lineage } from "./use-lineage.ts";
import type { ModuleStage } from "./use-module.ts";

export class Bridge {
  /** An error of the stages before this one, which only passes through the module. */
  upstreamError: { error: unknown } | undefined;
  readonly lineage: Lineage;
  private readonly context: StageContext;
  private readonly changed = new Condition();
  private offered: Row | undefined;
  private isOpen = true;

  constructor(context: StageContext, module: string) {
    this.context = context;
    this.lineage = new Lineage(context, module);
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
    this.lineage.end();
  }

  private async pump(rows: AsyncIterable<Row>, stage: ModuleStage): Promise<void> {
    for await (const item of stage(this.itemsOf(rows))) {
      if (!isTable(item)) throw new TypeError(`it yielded ${JSON.stringify(item)}, not an item`);
      const row = this.lineage.rowFor(item);
      if (row && !(await this.offer(row))) return;
    }
    if (this.upstreamError) throw this.upstreamError.error;
  }

  /** Waits until the next stage has taken the row. Gives false if it wants no more. */
  private async offer(row: Row): Promise<boolean> {
    // A module may read its next item while one of its own is still on offer.
    while (this.offered && this.isOpen) await this.changed.wait();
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
        const item = applies && this.lineage.take(row);
        if (item) yield item;
      }
    } catch (error) {
      this.upstreamError = { error };
      throw error;
    }
  }
}
