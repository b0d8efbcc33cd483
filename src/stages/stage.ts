// What a stage is, and all that it can reach of the plan and of the run.
import type { Writable } from "node:stream";
import type { Ack } from "../delivery/ack.ts";
import type { Delivery } from "../delivery/delivery.ts";
import type { FetchRequest } from "../engine/task-builder.ts";
import type { AttemptKeys } from "../state/attempt-keys.ts";
import type { Database } from "../state/database.ts";
import type { Ledger } from "../state/ledger.ts";
import type { MediaIndex } from "../state/media-index.ts";
import type { MissingItem } from "../state/moved-pages.ts";
import type { Locale } from "../document/document.ts";
import type { PageFacts } from "../values/expression.ts";
import type { Names } from "../values/names.ts";
import type { Static, TSchema } from "../schema/options.ts";
import type { Place } from "../schema/place.ts";
import type { Columns, FieldKind, Item } from "../values/value.ts";
import type { Outcome } from "../tasks/task.ts";
import type { Publisher } from "./export/sink.ts";
import type { StageFigures } from "./figures.ts";
import type { Inputs } from "./steady-values.ts";

export interface Row {
  item: Item;
  facts: PageFacts;
  /** It is closed when the row leaves the pipeline. */
  ack: Ack;
  /** The steps by which it was made from its logged item, such as `.2` for a third member. */
  path: string;
  /** The same, without the steps to a first or only part, so that a stage which only passes it on leaves no trace. */
  part: string;
  /** It is from an earlier run, and only for the stages after `once` or `remember` has known it again. */
  isOverdue?: boolean | undefined;
  /** It holds only carried fields, for want of its page. */
  isPlaceholder?: boolean | undefined;
  /** It lacks its page or a download, which another try may get. */
  isIncomplete?: boolean | undefined;
  /** What the exports so far did with it. */
  isWritten?: boolean;
  isRefused?: boolean;
}

export interface Step {
  /** What splits the row, and which of its parts this is. */
  by: string;
  number: number;
  /** Later runs know the part by this or, with none, as the row itself. */
  label: string | undefined;
  /** A destination that has the row has this part too. */
  isMember?: boolean;
}

export type Stage = (rows: AsyncIterable<Row>) => AsyncIterable<Row>;

export interface RunFacts {
  id: string;
  crawl: string;
  startedAt: string;
  /** The id of its state, and the number of this attempt. */
  state: string;
  attempt: number;
  isFromFormat1: boolean;
  isTrial: boolean;
  isIncremental: boolean;
  /** It was cut off while publishing. Its items pass once more, for those who take them as they go. */
  isPublished: boolean;
}

export interface PublishContext {
  run: RunFacts;
  database: Database;
  signal: AbortSignal;
  log(message: string): void;
}

export interface RunContext extends PublishContext {
  delivery: Delivery;
  keys: AttemptKeys;
  mediaIndex: MediaIndex;
  ledger: Ledger;
  stdout: Writable;
  /** How many items a stage may work on at once, and how many downloads. */
  lookAhead: { items: number; downloads: number };
  fetch(wanted: FetchRequest): Promise<Outcome>;
  /** Once the items have ended: gives whether the run may have missed what a page gave before. */
  missedPages(missing: Iterable<MissingItem>): (source: string, type: string, url: string) => boolean;
  /** Runs when the items have ended, however they end. */
  defer(cleanUp: () => Promise<unknown>): void;
  /** Runs after that, once the run is published or will not be. */
  onEnd(listener: (isPublished: boolean) => unknown): void;
  /** Stops the run, resumably, from outside the flow of items. */
  fail(error: unknown): void;
}

export interface StageContext extends RunContext {
  index: number;
  figures: StageFigures;
  /** The crawl has an export for what this stage passes on. */
  isFollowedByExport: boolean;
  /** Whether `when` and `from` let the stage see this row. */
  applies(row: Row): boolean | Promise<boolean>;
  /** The same, for `from` alone. */
  isFrom(row: Row): boolean;
  /** Hears of each row of its page types that is held back, or left out as given before, up to this stage. */
  onPassedOver(listener: (row: Row) => void): void;
  /** The same, for each that is dropped for having an earlier row's key. */
  onRepeated(listener: (row: Row) => void): void;
  /** Drops such a row. */
  dropRepeated(row: Row, reason: string): undefined;
  /** Drops a row that is not wanted. */
  drop(row: Row, reason: string): undefined;
  /** Drops a row that an earlier run gave. */
  dropKnown(row: Row): undefined;
  /** Drops a row that is not right, so that `once` reads its page again. */
  reject(row: Row, reason: string): undefined;
  /** Rejects a row on which an expression failed. Any other error is thrown again. */
  dropFailed(row: Row, error: unknown): undefined;
  /** Counts an item against `expect.failed`. */
  countFailure(url: string, cause: string): void;
  /**
   * One of the rows that take a row's place, unless an earlier run delivered it. The stage then closes the row's ack.
   */
  partOf(row: Row, item: Item, step: Step): Row | undefined;
  /** Accounts for rows that the stage took and let go of without a word. */
  absorb(count: number, kept: number): void;
}

/** What the rest of the program needs to know of a stage. */
export interface Traits {
  /** It changes something outside the run, so `runcrawl test` leaves it out. */
  writes?: boolean;
  runsUserCode?: boolean;
  /** It makes each run give only what is new. */
  isIncremental?: boolean | undefined;
  /** It passes on only what has changed since the last run. */
  comparesRuns?: boolean;
  /** Of several items it keeps the first, so whole items must come before placeholders. */
  keepsFirstItem?: boolean;
  /** It keeps the cores busy by itself. */
  decodesImages?: boolean;
}

/** Where an export's items end up. */
export interface Destination {
  /** The same in every run, and free of secrets. */
  name: string;
  /** Its readers see items as the run goes, not when it is published. */
  isLive: boolean;
  /** Each run takes the place of the one before. */
  replaces?: boolean;
  /** It keeps what it has from the pages that a run has missed. */
  keepsMissed?: boolean;
  /** Its rows overwrite those with their key, and cannot be taken back. */
  isKeyed?: boolean;
  /** Standard output: it is not stored, and nothing can be taken back from it. */
  isPrinted?: boolean;
  /** For a database. A file is published from the ledger alone. */
  publisher?: (context: PublishContext) => Publisher;
}

export interface Planning {
  place: Place;
  /** The fields of the items that the stage will see. */
  columns: Columns;
  /** The same, for checking what the stage reads. */
  names: Names;
  locale: Locale;
  crawl: string;
  /** The crawl has `once`, `remember` or a Redis start, or the stage follows `changes`, so each run gives only what is new. */
  isIncremental: boolean;
  /** A later stage compares items, with each other or with those of earlier runs. */
  isComparedLater: boolean;
  /** Tells this stage from others across edits of the file. */
  signature: string;
  /** How many stages of its kind and signature come before it. */
  ordinal: number;
  /** The fields so far that depend on the time of the run. */
  timeFields(): Set<string>;
  /** What the fields so far that are computed from other fields alone read. */
  inputs(): Inputs;
  /** The fields so far that hold downloads or their URLs. A stage that downloads adds its own. */
  downloadFields: Set<string>;
  /** A page's code may give fields that the crawl file does not name. */
  hasPageCode: boolean;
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
  /** Also reports a second export to the same place. */
  exportsTo: (destination: Destination, place: Place) => void;
}

export type OpenStage = (context: StageContext) => Stage | Promise<Stage>;

export interface StageDefinition<S extends TSchema = TSchema> {
  schema: S;
  traits(options: Static<S>): Traits;
  /** Checks the options, says what the stage reads and adds, and gives what opens it. It must touch nothing. */
  plan(options: Static<S>, planning: Planning): OpenStage;
}

export function defineStage<S extends TSchema>(
  schema: S,
  plan: StageDefinition<S>["plan"],
  traits: StageDefinition<S>["traits"] = () => ({}),
): StageDefinition<S> {
  return { schema, plan, traits };
}

type Maybe<T> = T | Promise<T>;

/** The stage that treats each row by itself. `treat` gives the row to pass on, or nothing if it dropped it. `onUntouched` hears of the rows that the stage does not apply to, and `atEnd` gives the rows that follow the last. */
export function eachRow(
  context: StageContext,
  treat: (row: Row) => Maybe<Row | Row[] | undefined>,
  { onUntouched, atEnd }: { onUntouched?: (row: Row) => unknown; atEnd?: () => AsyncIterable<Row> } = {},
): Stage {
  return async function* (rows) {
    for await (const row of rows) {
      let result: Maybe<Row | Row[] | undefined> = row;
      try {
        const applies = context.applies(row);
        if (applies === true || (applies !== false && (await applies))) result = treat(row);
        else onUntouched?.(row);
        if (result instanceof Promise) result = await result;
      } catch (error) {
        result = context.dropFailed(row, error);
      }
      if (Array.isArray(result)) yield* result;
      else if (result) yield result;
    }
    if (atEnd) yield* atEnd();
  };
}
