// The pages that failed in this run, kept for `retry`.
import type { Database } from "./database.ts";
import type { Lease, PageRequest } from "./frontier.ts";

/** The pages that may still exist. */
export const FAILED = "FROM failures WHERE cause NOT GLOB 'HTTP 404*' AND cause NOT GLOB 'HTTP 410*'";

/** A page that has failed is asked for by so many later runs, although the site no longer lists it. */
const MOST_MISSED_RUNS = 2;

/** Before an incremental crawl's last run is cleared away. A page that has a placeholder waits as that item. */
export function keepOverduePages(database: Database): void {
  database
    .prepare(
      `INSERT OR REPLACE INTO overdue_pages SELECT (json ->> 'key') || ' ' || coalesce(json ->> 'variant', ''), json ${FAILED}
       AND coalesce(placeholder, json ->> 'isStart', json ->> 'chain', json ->> 'sitemap', json ->> 'optional') IS NULL
       AND coalesce(json ->> 'missedRuns', 0) < ${MOST_MISSED_RUNS}`,
    )
    .run();
}

export class FailedPages {
  private readonly sql;

  constructor(database: Database) {
    this.sql = {
      add: database.prepare("INSERT INTO failures VALUES (?, ?, ?, ?, ?)"),
      first: database.prepare<[string, string]>("SELECT url, cause FROM failures ORDER BY abs(id) LIMIT ?"),
      keys: database.prepare<[string]>("SELECT json ->> 'key' FROM failures"),
      takeNext: database.prepare<[string]>(
        "DELETE FROM failures WHERE id = (SELECT min(id) FROM failures) RETURNING json",
      ),
      takeOverdue: database.prepare<[string]>(
        "DELETE FROM overdue_pages WHERE key = (SELECT min(key) FROM overdue_pages) RETURNING json",
      ),
      forgetVisits: database.prepare("DELETE FROM once_pages WHERE entry IN (SELECT placeholder FROM failures)"),
      forgetItems: database.prepare("DELETE FROM log WHERE id IN (SELECT placeholder FROM failures)"),
    };
  }

  /** `placeholder` is the log entry that stands in for the page. */
  add({ id, request }: Lease, cause: string, placeholder: number | undefined): void {
    this.sql.add.run(id, request.url, cause, JSON.stringify(request), placeholder ?? null);
  }

  first(count: number): { url: string; cause: string }[] {
    return this.sql.first.all(count).map(([url, cause]) => ({ url, cause }));
  }

  keys(): Set<string> {
    return new Set(this.sql.keys.all().flat());
  }

  /** Takes the placeholders out of the log, and gives their number. */
  removePlaceholders(): number {
    this.sql.forgetVisits.run();
    return this.sql.forgetItems.count();
  }

  *takeOverdue(): Generator<PageRequest> {
    for (let row; (row = this.sql.takeOverdue.all()[0]);) yield JSON.parse(row[0]) as PageRequest;
  }

  *takeAll(): Generator<PageRequest> {
    for (let row; (row = this.sql.takeNext.all()[0]);) yield JSON.parse(row[0]) as PageRequest;
  }
}
