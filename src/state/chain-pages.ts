// The pages of chains that are to be merged into one item each.
import type { PageFacts } from "../values/expression.ts";
import type { Item } from "../values/value.ts";
import type { Database } from "./database.ts";
import type { Visit } from "./incremental-state.ts";

export interface ChainPage {
  facts: PageFacts;
  items: Item[];
  /** Its request's key. */
  key?: string | undefined;
  /** For `once`, which must not mark a page before its item is logged. */
  visits: [key: string, visit: Visit][];
  /** Its item could not be read. */
  isIncomplete?: boolean | undefined;
}

export class ChainPages {
  private readonly sql;

  constructor(database: Database) {
    this.sql = {
      add: database.prepare("INSERT OR REPLACE INTO chain_pages VALUES (?, ?, ?)"),
      all: database.prepare<[string]>("SELECT json FROM chain_pages WHERE chain = ? ORDER BY number"),
      count: database.prepare<[number]>("SELECT count(DISTINCT chain) FROM chain_pages"),
      clear: database.prepare("DELETE FROM chain_pages WHERE chain = ?"),
    };
  }

  get chains(): number {
    return this.sql.count.get()?.[0] ?? 0;
  }

  add(chain: number, page: ChainPage): void {
    this.sql.add.run(chain, page.facts.pageNumber, JSON.stringify(page));
  }

  take(chain: number): ChainPage[] {
    const pages = this.sql.all.all(chain).map(([json]) => JSON.parse(json) as ChainPage);
    this.sql.clear.run(chain);
    return pages;
  }
}
