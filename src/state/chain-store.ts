// What a chain of next pages has shown so far.
import type { Signs } from "../extract/walls.ts";
import type { PageFacts } from "../values/expression.ts";
import { isEmpty, type Item } from "../values/value.ts";
import type { Database } from "./database.ts";
import type { Visit } from "./incremental-state.ts";

/** One page of a chain that is merged into one item. */
export interface Part {
  facts: PageFacts;
  items: Item[];
  /** For `once`, which must not mark a page before its item is logged. */
  visits: [key: string, visit: Visit][];
  /** Its item could not be read. */
  isIncomplete?: boolean | undefined;
}

export class ChainStore {
  private readonly sql;

  constructor(database: Database) {
    this.sql = {
      mark: database.prepare("INSERT OR IGNORE INTO seen SELECT ? || value FROM json_each(?)"),
      has: database.prepare("SELECT 1 FROM seen WHERE key = ?"),
      addPart: database.prepare("INSERT OR REPLACE INTO chain_pages VALUES (?, ?, ?)"),
      parts: database.prepare<[string]>("SELECT json FROM chain_pages WHERE chain = ? ORDER BY number"),
      open: database.prepare<[number]>("SELECT count(DISTINCT chain) FROM chain_pages"),
      clear: database.prepare("DELETE FROM chain_pages WHERE chain = ?"),
    };
  }

  /** Notes a page's rows and links, and gives how many the chain had not had. */
  countNew(chain: number, hashes: string[]): number {
    return hashes.length > 0 ? this.sql.mark.run(`\t${chain} `, JSON.stringify(hashes)) : 0;
  }

  /** The sign of a wall on a page that gave nothing. What the chain's first page had too is only part of the site. */
  wallIn(chain: number, { all, headline, saysEmpty }: Signs): string | undefined {
    if (saysEmpty) return undefined;
    const has = (sign: string): boolean => this.sql.has.get(`\t${chain} !${sign}`) !== undefined;
    return has("") ? all.find((sign) => !has(sign)) : headline;
  }

  noteSigns(chain: number, { all }: Signs): void {
    this.countNew(
      chain,
      ["", ...all].map((sign) => `!${sign}`),
    );
  }

  /** How many chains wait to be merged. */
  get unmerged(): number {
    return this.sql.open.get()?.[0] ?? 0;
  }

  addPart(chain: number, part: Part): void {
    this.sql.addPart.run(chain, part.facts.pageNumber, JSON.stringify(part));
  }

  /** Ends a chain: lists are joined, and otherwise the first value wins. `carried` fields are the same on every page. */
  merge(chain: number, carried: string[]): Part | undefined {
    const parts = this.sql.parts.all(chain).map(([json]) => JSON.parse(json) as Part);
    if (!parts[0]) return undefined;
    this.sql.clear.run(chain);
    const items = parts.flatMap((part) => part.items);
    const merged = Object.keys(items[0] ?? {}).map((name) => {
      const values = items.map((item) => item[name] ?? null);
      const joins = values.some(Array.isArray) && !carried.includes(name);
      return [
        name,
        joins ? values.flatMap((value) => value ?? []) : (values.find((value) => !isEmpty(value)) ?? values[0]),
      ];
    });
    return {
      facts: parts[0].facts,
      items: items.length > 0 ? [Object.fromEntries(merged) as Item] : [],
      visits: parts.flatMap((part) => part.visits),
      isIncomplete: parts.some((part) => part.isIncomplete) || undefined,
    };
  }
}
