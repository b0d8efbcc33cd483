// Every item of the run, in the order found. The pipeline reads only what is committed, so it can always read it again.
import { Condition } from "../base/waiting.ts";
import type { PageFacts } from "../values/expression.ts";
import type { Item } from "../values/value.ts";
import { boundedRead } from "./bounded-read.ts";
import type { Database } from "./database.ts";
import type { Progress } from "./progress.ts";
import { REUSED_ITEMS } from "./reusable-pages.ts";

export interface EntryHead {
  facts: PageFacts;
  /** Its item holds only carried fields, for want of its page. */
  isPlaceholder?: boolean | undefined;
  /** Another try may get what it lacks: a placeholder's page, or rows that could not be read. */
  isIncomplete?: boolean | undefined;
  /** An earlier run held it back, and this one may not find it. */
  isOverdue?: boolean | undefined;
  /** Its page looks like an error page, so it waits until the crawl's end has shown whether it is one. */
  isDoubtful?: boolean | undefined;
  /** How later runs know its page, if that is to be read only once. */
  once?: { key: string; variant?: string | undefined } | undefined;
}

/** The items of one page. */
export interface Entry extends EntryHead {
  id: number;
  items: Item[];
}

export interface LoggedItems {
  /** A JSON list. */
  items: string;
  count: number;
  /** Where the state has that list already. */
  itemsRow?: number | undefined;
}

export function asLogged(items: Item[]): LoggedItems {
  return { items: JSON.stringify(items), count: items.length, itemsRow: undefined };
}

type LogRow = [json: string, isPlaceholder: number, reusedItems: string | null];

const COLUMNS = `json, is_placeholder, ${REUSED_ITEMS}`;

function parse([json, isPlaceholder, items]: LogRow): Entry {
  const entry = JSON.parse(json) as Entry;
  if (items !== null) entry.items = JSON.parse(items) as Item[];
  if (isPlaceholder) entry.isPlaceholder = true;
  return entry;
}

export class ItemLog {
  /** How many items the pipeline has taken in this attempt. */
  pulled = 0;
  uncommitted = 0;
  /** Items that the pipeline has been given have turned out to be from error pages. */
  hasRetracted = false;
  private lastRead = 0;
  /** The doubtful entries that reading has passed over. */
  private readonly waiting = new Set<number>();
  private readonly progress: Progress;
  private readonly grown = new Condition();
  private committedId: number;
  private ended = false;
  private readonly sql;

  constructor(database: Database, progress: Progress) {
    this.progress = progress;
    this.committedId = progress.lastId;
    database.onCommit = () => {
      this.committedId = progress.lastId;
      this.uncommitted = 0;
      this.grown.notify();
    };
    this.sql = {
      append: database.prepare("INSERT INTO log VALUES (?, ?, ?, ?, 0, ?)"),
      retract: database.prepare<[number]>("UPDATE log SET is_retracted = 1 WHERE id = ? RETURNING count"),
      one: database.prepare<LogRow>(`SELECT ${COLUMNS} FROM log WHERE id = ?`),
      read: database.prepare<LogRow>(
        // Without the plus, SQLite would scan up to ?2 for each batch, and not only to the batch's end.
        boundedRead(COLUMNS, "log", "id", "+id <= ?2 AND NOT is_retracted", "count"),
      ),
    };
  }

  /** Items that the pipeline has not taken yet. */
  get lead(): number {
    return this.progress.items - this.pulled;
  }

  /** Gives the entry's id. */
  append(entry: EntryHead, { items, count, itemsRow }: LoggedItems): number {
    const { facts, isPlaceholder, isIncomplete, isOverdue, isDoubtful, once } = entry;
    const hasMore = (isIncomplete ?? isOverdue ?? isDoubtful ?? once) !== undefined;
    const rest = hasMore ? `,${JSON.stringify({ isIncomplete, isOverdue, isDoubtful, once }).slice(1)}` : "}";
    const id = ++this.progress.lastId;
    const json = `{"id":${id},"items":${itemsRow === undefined ? items : null},"facts":${JSON.stringify(facts)}${rest}`;
    this.sql.append.run(id, count, json, isPlaceholder ? 1 : 0, itemsRow ?? null);
    this.progress.items += count;
    this.uncommitted += count;
    return id;
  }

  /** Later reads leave the entry out. */
  retract(id: number): void {
    const count = this.sql.retract.all(id)[0]?.[0] ?? 0;
    this.progress.items -= count;
    if (this.waiting.delete(id)) this.pulled -= count;
    else this.hasRetracted ||= id <= this.lastRead;
  }

  /** No more will be committed. */
  end(): void {
    this.ended = true;
    this.grown.notify();
  }

  entry(id: number): Entry {
    return parse(this.sql.one.get(id) as LogRow);
  }

  /** `onPassedOver` hears of the items that wait, which must not hold the crawl up. */
  async *read(onPassedOver: (count: number) => void): AsyncGenerator<Entry[]> {
    for (let after = 0; ;) {
      const entries = this.sql.read.all(after, this.committedId).map(parse);
      this.lastRead = after = entries.at(-1)?.id ?? after;
      for (const { id, items } of entries.filter(({ isDoubtful }) => isDoubtful)) {
        this.waiting.add(id);
        onPassedOver(items.length);
      }
      if (entries.length > 0) yield entries.filter(({ isDoubtful }) => !isDoubtful);
      else if (this.ended) break;
      else await this.grown.wait();
    }
    for (const id of this.waiting) {
      const entry = this.entry(id);
      this.pulled -= entry.items.length;
      yield [entry];
    }
  }
}
