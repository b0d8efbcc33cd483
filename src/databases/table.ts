// What every kind of database offers an export.
import type { OutboxRow } from "../state/outbox.ts";
import { type Columns, isEmpty, type Item } from "../values/value.ts";

/** Removing a row that is not there, or adding one that is, does nothing. Rows with a key are never removed. */
export interface Change {
  remove: OutboxRow[];
  add: OutboxRow[];
}

export interface Refusal {
  row: OutboxRow;
  reason: string;
}

export interface Table {
  /** Gives the rows that the database would not take. `changes` may be called again. */
  apply(changes: () => Iterable<Change>, inOneTransaction: boolean): Promise<Refusal[]>;
  /** Where the table has rules of its own and they can be tried: the rows that `apply` would refuse. */
  dryRun?: ((change: Change) => Promise<Refusal[]>) | undefined;
  close(): Promise<void>;
}

export interface TableSettings {
  target: string;
  table: string | undefined;
  /** Fields that make a write an upsert. */
  key: string[];
  columns: Columns;
  crawl: string;
}

export interface Writer {
  run: string;
  /** When the run began, in milliseconds. */
  startedAt: number;
  /** Names the state, whose marks of earlier runs are of no more use. */
  state: string;
  /** The run may have written under another name for its state. */
  isFromFormat1: boolean;
}

export interface DatabaseKind {
  schemes?: string[];
  endings?: string[];
  takesKey: boolean;
  /** Its readers take rows as they come, so it is written as the run goes. */
  isQueue?: boolean;
  /** Gives what says why an item can never be stored. */
  refusals?(settings: TableSettings): (item: Item) => string | undefined;
  /** Connects, changes nothing, and throws if nothing could be written. */
  open(settings: TableSettings, writer: Writer): Promise<Table>;
  /** Whether a failed write may succeed later. */
  isRetryable(error: unknown): boolean;
}

/** An empty key equals nothing, so such an item is added like one with no key. */
export function hasKey(item: Item, key: string[]): boolean {
  return key.length > 0 && !key.some((name) => isEmpty(item[name]));
}

export const itemOf = ({ json }: OutboxRow): Item => JSON.parse(json) as Item;
