// Runs the item log through the stages, and accounts for every item.
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Crawler } from "../engine/crawler.ts";
import type { PlannedStage } from "../plan/plan.ts";
import type { StageFigures } from "../stages/figures.ts";
import type { Row, RunContext, Stage, StageContext } from "../stages/stage.ts";
import { holds } from "../values/expression.ts";
import { entryOf } from "../base/lazy.ts";
import { PlacedProblem } from "../schema/place.ts";
import { tally } from "../values/tally.ts";
import { isEmpty, type Item, withoutHelpers } from "../values/value.ts";

const SAMPLES = 12;
const LARGEST_SAMPLE = 20_000;

/** For each field: how many items have a value in it, and how many have it at all. */
export type Fills = Map<string, { filled: number; of: number }>;

function countFills(fills: Fills, item: Item): void {
  for (const name in item) {
    const fill = entryOf(fills, name, () => ({ filled: 0, of: 0 }));
    fill.of++;
    if (!isEmpty(item[name])) fill.filled++;
  }
}

export class Pipeline {
  readonly figures: StageFigures[] = [];
  /** By page type, as found. */
  readonly found = new Map<string, Fills>();
  readonly exported: Fills = new Map();
  readonly samples: Item[] = [];
  kept = 0;
  /** Items that left the pipeline without reaching an export. */
  dropped = 0;
  /** Log entries past this one were cut off by a limit. */
  lastWholeEntry = Number.MAX_SAFE_INTEGER;
  private readonly stages: Stage[] = [];
  private readonly context: RunContext;
  private readonly planned: PlannedStage[];
  private isCut = false;

  constructor(planned: PlannedStage[], context: RunContext) {
    this.planned = planned;
    this.context = context;
  }

  /** Opens every stage, which checks every destination. `onLimit` must end the item log. */
  async open(limit: number | undefined, onLimit: () => void): Promise<void> {
    let gate =
      limit === undefined
        ? undefined
        : (applies: StageContext["applies"]): Stage => this.limitTo(limit, applies, onLimit);
    for (const [index, planned] of this.planned.entries()) {
      const context = this.contextFor(planned, index);
      if (gate && planned.name === "export") {
        this.stages.push(gate((row) => context.applies(row)));
        gate = undefined;
      }
      this.stages.push(await planned.open(context));
    }
    if (gate) this.stages.push(gate(() => true));
  }

  async *run(crawler: Crawler): AsyncGenerator<Item> {
    for await (const row of this.stages.reduce((rows, stage) => stage(rows), this.rowsOf(crawler))) {
      row.delivered = true;
      this.settle(row);
      yield withoutHelpers(row.item);
    }
  }

  private async *rowsOf(crawler: Crawler): AsyncIterable<Row> {
    for await (const entries of crawler.log.read()) {
      for (const { id: entry, facts, items, isPlaceholder } of entries) {
        const fills = entryOf(this.found, facts.page, (): Fills => new Map());
        for (const [index, item] of items.entries()) {
          this.context.signal.throwIfAborted();
          if (this.isCut) return;
          countFills(fills, item);
          crawler.pulled(1);
          yield { item, facts, entry, isPlaceholder, id: `${entry}.${index}`, isLast: index === items.length - 1 };
        }
      }
      // A long replay must let signals and timers in.
      await nextTurn();
    }
    this.context.signal.throwIfAborted();
  }

  private limitTo(limit: number, applies: StageContext["applies"], onLimit: () => void): Stage {
    const cut = (row: Row): void => {
      this.lastWholeEntry = row.isLast ? row.entry : row.entry - 1;
      this.context.memory.withhold(row.sharedMarks ?? []);
      this.isCut = true;
      onLimit();
    };
    return async function* (rows) {
      let count = 0;
      for await (const row of rows) {
        // If `when` fails on the row, the export says so.
        if (await Promise.resolve(applies(row)).catch(() => false)) count++;
        if (count === limit) cut(row);
        yield row;
        if (count === limit) return;
      }
    };
  }

  private contextFor({ name, when, from }: PlannedStage, index: number): StageContext {
    const figures: StageFigures = { name, dropped: {}, errors: 0, added: 0, notes: {} };
    this.figures.push(figures);
    const drop = (row: Row, reason: string): undefined => {
      tally(figures.dropped, reason, row.facts.url);
      this.settle(row);
    };
    return {
      ...this.context,
      index,
      figures,
      drop,
      applies(row) {
        if (from?.has(row.facts.page) === false) return false;
        const value = when ? when(row.item, row.facts) : true;
        return value instanceof Promise ? value.then(holds) : holds(value);
      },
      absorb: (count, delivered) => {
        if (!delivered) figures.dropped["not passed on"] = { count };
        this[delivered ? "kept" : "dropped"] += count;
      },
      dropFailed(row, error) {
        if (!(error instanceof PlacedProblem)) throw error;
        figures.errors++;
        row.incomplete = true;
        return drop(row, error.message);
      },
    };
  }

  /** A row has left the pipeline, at its end or before. */
  private settle({ item, entry, marks = [], delivered, incomplete }: Row): void {
    const { memory } = this.context;
    if (incomplete) memory.leaveUnfinished(entry);
    if (!delivered) return void this.dropped++;
    if (!incomplete) for (const mark of marks) memory.give(mark);
    countFills(this.exported, item);
    if (++this.kept <= SAMPLES && JSON.stringify(item).length < LARGEST_SAMPLE) this.samples.push(withoutHelpers(item));
  }
}
