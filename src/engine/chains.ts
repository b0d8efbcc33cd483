// What a chain of next pages has shown so far.
import type { Signs } from "../extract/walls.ts";
import type { PageFacts } from "../values/expression.ts";
import { isEmpty, type Item } from "../values/value.ts";
import type { PageResult } from "../tasks/task.ts";
import type { Database } from "../state/database.ts";
import type { Visit } from "../state/incremental-state.ts";

/** One page of a chain that is merged into one item. */
export interface Part {
  facts: PageFacts;
  items: Item[];
  /** For `once`, which must not mark a page before its item is logged. */
  visits: [key: string, visit: Visit][];
}

const [FEW, MOST_DOUBT] = [5, 1000];

export class Chains {
  private readonly sql;

  constructor(database: Database) {
    this.sql = {
      mark: database.prepare("INSERT OR IGNORE INTO seen SELECT ? || value FROM json_each(?)"),
      has: database.prepare("SELECT 1 FROM seen WHERE key = ?"),
      addPart: database.prepare("INSERT OR REPLACE INTO parts VALUES (?, ?, ?)"),
      parts: database.prepare<[string]>("SELECT json FROM parts WHERE chain = ? ORDER BY number"),
      open: database.prepare<[number]>("SELECT count(DISTINCT chain) FROM parts"),
      clear: database.prepare("DELETE FROM parts WHERE chain = ?"),
    };
  }

  /**
   * Gives the chain's doubt after this page, or nothing if the page is past its end. A new row or link clears the doubt.
   * Ruled-out ones raise it, since an empty page may have a few new ones for ever, such as advertisements.
   */
  doubtAfter(
    chain: number,
    doubt: number,
    { rowHashes, passedOver = [] }: PageResult,
    isGuess: boolean,
  ): number | undefined {
    const [news, ruledOut] = [rowHashes ? this.mark(chain, rowHashes) : 1, this.mark(chain, passedOver)];
    if (news > 0) return 0;
    const raised = doubt + (isGuess && ruledOut < FEW ? MOST_DOUBT / FEW : 1);
    return ruledOut > 0 && raised <= MOST_DOUBT ? raised : undefined;
  }

  /** The sign of a wall on a page that gave nothing. What the chain's first page had too is only part of the site. */
  wallIn(chain: number, { all, headline, saysEmpty }: Signs): string | undefined {
    if (saysEmpty) return undefined;
    const has = (sign: string): boolean => this.sql.has.get(`\t${chain} !${sign}`) !== undefined;
    return has("") ? all.find((sign) => !has(sign)) : headline;
  }

  noteSigns(chain: number, { all }: Signs): void {
    this.mark(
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
    };
  }

  /** Gives how many were new to the chain. */
  private mark(chain: number, rowHashes: string[]): number {
    return rowHashes.length > 0 ? this.sql.mark.run(`\t${chain} `, JSON.stringify(rowHashes)) : 0;
  }
}
