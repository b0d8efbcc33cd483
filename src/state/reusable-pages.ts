// What pages with `reuse` gave, and how to ask whether they have changed.
import type { Database } from "./database.ts";

type StoredRow = [json: string, lastmod: string | null, items: string, row: number, validators: string | null];

export interface ReusablePage {
  /** Names the rules by which the page was read. */
  edition: string;
  lastmod: string | null;
  validators: Record<string, string> | undefined;
  /** Two JSON texts: its items, and all else that it gave. */
  items: string;
  json: string;
}

/** For a row of the log, which may name a page's row here in place of a copy of its items. That page is not read again in the log's run. */
export const REUSED_ITEMS = "(SELECT items FROM reusable_pages WHERE rowid = items_row)";

export class ReusablePages {
  private readonly run: string;
  private readonly sql;

  constructor(database: Database, run: string) {
    this.run = run;
    this.sql = {
      get: database.prepare<StoredRow>(
        "SELECT json, lastmod, items, rowid, iif(lastmod = ?, NULL, validators) FROM reusable_pages WHERE key = ? AND edition = ? AND run != ?",
      ),
      save: database.prepare("INSERT OR REPLACE INTO reusable_pages VALUES (?, ?, ?, ?, ?, ?, ?)"),
      date: database.prepare("UPDATE reusable_pages SET lastmod = ? WHERE key = ?"),
      forget: database.prepare("DELETE FROM reusable_pages WHERE key = ?"),
    };
  }

  /** A page that still has this `lastmod` needs no validators. */
  get(key: string, edition: string, lastmod: string | undefined): StoredRow | undefined {
    return this.sql.get.get(lastmod ?? null, key, edition, this.run);
  }

  save(key: string, { edition, lastmod, json, items, validators }: ReusablePage): void {
    this.sql.save.run(key, edition, this.run, lastmod, json, validators ? JSON.stringify(validators) : null, items);
  }

  setLastmod(key: string, lastmod: string | null): void {
    this.sql.date.run(lastmod, key);
  }

  forget(key: string): void {
    this.sql.forget.run(key);
  }
}

/** Before a run is cleared away. What a failed run or a failed page gave may be an error page's. */
export function pruneReusable(
  database: Database,
  run: { id: string; isPublished?: boolean; leftNothing?: boolean },
): void {
  const remove = "DELETE FROM reusable_pages WHERE";
  if (!run.isPublished) database.prepare(`${remove} run = ?`).run(run.id);
  // The inner query reads only the index of keys.
  if (run.leftNothing)
    database.prepare(`${remove} rowid IN (SELECT rowid FROM reusable_pages WHERE key NOT IN seen)`).run();
  database
    .prepare(`${remove} key IN (SELECT (json ->> 'key') || coalesce(' ' || (json ->> 'variant'), '') FROM failures)`)
    .run();
}
