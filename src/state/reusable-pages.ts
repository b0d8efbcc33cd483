// What pages with `reuse` gave, and how to ask whether they have changed.
import type { Database } from "./database.ts";

export class ReusablePages {
  private readonly run: string;
  private readonly sql;

  constructor(database: Database, run: string) {
    this.run = run;
    this.sql = {
      get: database.prepare<[string, string | null]>(
        "SELECT json, lastmod FROM reusable_pages WHERE key = ? AND edition = ? AND run != ?",
      ),
      save: database.prepare("INSERT OR REPLACE INTO reusable_pages VALUES (?, ?, ?, ?, ?)"),
      date: database.prepare("UPDATE reusable_pages SET lastmod = ? WHERE key = ?"),
      forget: database.prepare("DELETE FROM reusable_pages WHERE key = ?"),
    };
  }

  /** `edition` names the rules by which the page was read. */
  get(key: string, edition: string): [json: string, lastmod: string | null] | undefined {
    return this.sql.get.get(key, edition, this.run);
  }

  save(key: string, edition: string, lastmod: string | null, json: string): void {
    this.sql.save.run(key, edition, this.run, lastmod, json);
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
