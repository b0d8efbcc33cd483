import { type Columns, isEmpty, type Item } from "../values/value.ts";

export interface Outgoing {
  /** The same each time that this run writes this item. */
  id: string;
  item: Item;
  /** It lacks its page or a download, which `retry` may yet get. */
  isDraft?: boolean | undefined;
}

/** Where an export's items go. A batch is never empty, and the next waits for the last. */
export interface Sink {
  write(batch: Outgoing[]): Promise<void>;
  /** `isWhole`: every item of the run has been written. */
  close(isWhole?: boolean): Promise<void>;
}

export interface DatabaseSink extends Sink {
  /** Takes back rows that this run added. Doing so twice takes no more. */
  retract(batch: Outgoing[]): Promise<void>;
}

export interface DatabaseSettings {
  target: string;
  table: string | undefined;
  /** Fields that make a write an upsert. */
  key: string[];
  columns: Columns;
  crawl: string;
  run: string;
  /** When the run began, in milliseconds. */
  startedAt: number;
  /** Names the state, whose marks of earlier runs are of no more use. */
  owner: string;
}

export interface DatabaseKind {
  schemes?: string[];
  endings?: string[];
  takesKey: boolean;
  /** Connects, and throws if nothing could be written. A write that is made again must leave no second row. */
  open(settings: DatabaseSettings): Promise<DatabaseSink>;
  /** Whether a failed write may succeed later. */
  isRetryable(error: unknown): boolean;
}

/** An empty key equals nothing, so such an item is added like one with no key. */
export function hasKey(item: Item, key: string[]): boolean {
  return key.length > 0 && !key.some((name) => isEmpty(item[name]));
}
