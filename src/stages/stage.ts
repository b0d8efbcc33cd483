// What a stage is, and all that it can reach of the plan and of the run.
import type { Writable } from "node:stream";
import type { ProvisionalRows } from "../state/provisional-rows.ts";
import type { FetchRequest } from "../engine/task-builder.ts";
import type { MediaIndex } from "../state/media-index.ts";
import type { IncrementalState } from "../state/incremental-state.ts";
import type { Locale } from "../document/document.ts";
import type { PageFacts } from "../values/expression.ts";
import type { Names } from "../values/names.ts";
import type { Static, TSchema } from "../schema/options.ts";
import type { Place } from "../schema/place.ts";
import { Problem } from "../base/problem.ts";
import type { Columns, FieldKind, Item } from "../values/value.ts";
import type { Outcome } from "../tasks/task.ts";
import type { Ledger } from "./export/ledger.ts";
import type { StageFigures } from "./figures.ts";

export interface Row {
  item: Item;
  facts: PageFacts;
  /** The same on every pass of a run, so that a database can tell a repeat. */
  id: string;
  /** Its entry in the item log, and whether it is the last item of it. */
  entry: number;
  isLast: boolean;
  /** Keys for later runs to remember, once it is delivered whole. */
  marks?: string[];
  /** Those of its marks that rows after it have too. */
  sharedMarks?: string[] | undefined;
  /** It holds only carried fields, for want of its page. */
  isPlaceholder?: boolean | undefined;
  /** It has reached an export. */
  delivered?: boolean;
  /** It lost a download that another try may get. */
  incomplete?: boolean;
}

export type Stage = (rows: AsyncIterable<Row>) => AsyncIterable<Row>;

export interface RunContext {
  run: { id: string; crawl: string; startedAt: string; isTrial: boolean };
  signal: AbortSignal;
  memory: IncrementalState;
  mediaIndex: MediaIndex;
  drafts: ProvisionalRows;
  ledger: Ledger;
  stateFolder: string;
  stdout: Writable;
  /** How many items a stage may work on at once, and how many downloads. */
  lookAhead: { items: number; downloads: number };
  fetch(wanted: FetchRequest): Promise<Outcome>;
  log(message: string): void;
  /** Runs when the run ends, however it ends. */
  defer(cleanUp: () => Promise<unknown>): void;
  /** Stops the run, resumably, from outside the flow of items. */
  fail(error: unknown): void;
}

export interface StageContext extends RunContext {
  index: number;
  figures: StageFigures;
  /** Whether `when` and `from` let the stage see this row. */
  applies(row: Row): boolean | Promise<boolean>;
  drop(row: Row, reason: string): undefined;
  /** Accounts for rows that the stage took and let go of without a word. */
  absorb(count: number, delivered: boolean): void;
  /** Drops a row on which an expression failed. Any other error is thrown again. */
  dropFailed(row: Row, error: unknown): undefined;
}

export interface Planning {
  place: Place;
  /** The fields of the items that the stage will see. */
  columns: Columns;
  /** The same, for checking what the stage reads. */
  names: Names;
  locale: Locale;
  crawl: string;
  /** The crawl has `once`, `remember` or a Redis start, so each run gives only what is new. */
  isIncremental: boolean;
  /** Tells this stage from others across edits of the file. */
  signature: string;
  adds(name: string, kind: FieldKind): void;
  removes(name: string): void;
  /** From here on, items may have fields that the file does not name. */
  addsUnknown(): void;
  /** The inner fields of a field that has them. */
  membersOf(name: string): Columns | undefined;
  /** The selectors of a field that takes its elements' text as it is. */
  textSelectorsOf: (name: string) => string[];
  /** A path that the crawl reads, which is relative to the crawl file. */
  resolve(path: string): string;
  /** Reports a second export to the same place. */
  claims: (target: string, place: Place) => void;
}

export type OpenStage = (context: StageContext) => Stage | Promise<Stage>;

export interface StageDefinition<S extends TSchema = TSchema> {
  schema: S;
  /** Checks the options, says what the stage reads and adds, and gives what opens it. It must touch nothing. */
  plan(options: Static<S>, planning: Planning): OpenStage;
}

export function defineStage<S extends TSchema>(schema: S, plan: StageDefinition<S>["plan"]): StageDefinition<S> {
  return { schema, plan };
}

/** Ends the run as failed. Unlike other problems, resuming would not help. */
export class ItemRejected extends Problem {}

type Maybe<T> = T | Promise<T>;

/** The stage that treats each row by itself. `treat` gives the row to pass on, or nothing if it dropped it. */
export function eachRow(context: StageContext, treat: (row: Row) => Maybe<Row | Row[] | undefined>): Stage {
  return async function* (rows) {
    for await (const row of rows) {
      let result: Maybe<Row | Row[] | undefined> = row;
      try {
        const applies = context.applies(row);
        if (applies === true || (applies !== false && (await applies))) result = treat(row);
        if (result instanceof Promise) result = await result;
      } catch (error) {
        result = context.dropFailed(row, error);
      }
      if (Array.isArray(result)) yield* result;
      else if (result) yield result;
    }
  };
}
