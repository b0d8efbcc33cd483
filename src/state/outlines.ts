// The outlines of pages that had rows: one for each open chain, and across runs one for each page type on each host.
import type { Outline } from "../extract/outline.ts";
import type { Database } from "./database.ts";

const nameOf = (type: string, url: string): string => `${type} ${new URL(url).host}`;

export class Outlines {
  private readonly sql;

  constructor(database: Database) {
    this.sql = {
      ofType: database.prepare<[string]>("SELECT json FROM type_outlines WHERE name = ?"),
      setType: database.prepare("INSERT OR REPLACE INTO type_outlines VALUES (?, ?)"),
      ofChain: database.prepare<[string]>("SELECT json FROM chain_outlines WHERE chain = ?"),
      setChain: database.prepare("INSERT OR REPLACE INTO chain_outlines VALUES (?, ?)"),
      endChain: database.prepare("DELETE FROM chain_outlines WHERE chain = ?"),
    };
  }

  ofType(type: string, url: string): Outline | undefined {
    const row = this.sql.ofType.get(nameOf(type, url));
    return row && (JSON.parse(row[0]) as Outline);
  }

  ofChain(chain: number): Outline | undefined {
    const row = this.sql.ofChain.get(chain);
    return row && (JSON.parse(row[0]) as Outline);
  }

  /** With `chain`, if one goes on from the page. */
  save(type: string, url: string, chain: number | undefined, outline: Outline): void {
    const json = JSON.stringify(outline);
    this.sql.setType.run(nameOf(type, url), json);
    if (chain !== undefined) this.sql.setChain.run(chain, json);
  }

  endChain(chain: number): void {
    this.sql.endChain.run(chain);
  }
}
