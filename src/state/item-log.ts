// Every item of the run, in the order found. The pipeline reads only what is committed, so it can always read it again.
import type { PageFacts } from "../values/expression.ts";
import type { Item } from "../values/value.ts";
import { Condition } from "../base/waiting.ts";
import type { Database } from "./database.ts";
import type { Progress } from "./progress.ts";

/** The items of one page. */
export interface Entry {
  id: number;
  facts: PageFacts;
  items: Item[];
  /** Its item holds only carried fields, for want of its page. */
  isPlaceholder?: true;
}

const [ENTRIES_A_READ, ITEMS_A_READ] = [256, 1024];

export class ItemLog {
  /** How many items the pipeline has taken in this pass. */
  pulled = 0;
  uncommitted = 0;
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
      append: database.prepare("INSERT INTO log VALUES (?, ?, ?)"),
      // The inner query bounds a read by items too, since one page may hold very many.
      read: database.prepare<[number, string]>(
        `SELECT id, json FROM log WHERE id > ?1 AND id <= (
           SELECT max(id) FROM (SELECT id, sum(count) OVER (ORDER BY id) - count AS before
             FROM (SELECT id, count FROM log WHERE id > ?1 AND id <= ?2 LIMIT ${ENTRIES_A_READ})) WHERE before < ${ITEMS_A_READ})`,
      ),
    };
  }

  /** Items that the pipeline has not taken yet. */
  get lead(): number {
    return this.progress.items - this.pulled;
  }

  /** `items` is a JSON list. Gives the entry's id. */
  append(facts: PageFacts, items: string, count: number, isPlaceholder = false): number {
    const id = ++this.progress.lastId;
    this.sql.append.run(
      id,
      count,
      `{"id":${id},"facts":${JSON.stringify(facts)},"items":${items}${isPlaceholder ? ',"isPlaceholder":true' : ""}}`,
    );
    this.progress.items += count;
    this.uncommitted += count;
    return id;
  }

  /** No more will be committed. */
  end(): void {
    this.ended = true;
    this.grown.notify();
  }

  async *read(): AsyncGenerator<Entry[]> {
    for (let after = 0; ;) {
      const rows = this.sql.read.all(after, this.committedId);
      after = rows.at(-1)?.[0] ?? after;
      if (rows.length > 0) yield rows.map(([, json]) => JSON.parse(json) as Entry);
      else if (this.ended) return;
      else await this.grown.wait();
    }
  }
}
