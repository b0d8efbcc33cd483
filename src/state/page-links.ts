// Which page led to which, so that an item that is gone can be told from one that a run could not see.
import { once } from "../base/lazy.ts";
import type { Database } from "./database.ts";
import { FAILED } from "./failures.ts";
import { type MissingItem, movedPages } from "./moved-pages.ts";

/** Pages are known by their requests' keys. */
export class PageLinks {
  private readonly run: string;
  private readonly sql;

  constructor(database: Database, run: string) {
    this.run = run;
    this.sql = {
      add: database.prepare("INSERT OR REPLACE INTO page_links VALUES (?, ?, ?)"),
      unread: database.prepare("INSERT OR IGNORE INTO unread_pages VALUES (?)"),
    };
  }

  add(page: string, parent: string): void {
    this.sql.add.run(page, parent, this.run);
  }

  /** The page has not failed, but the run has not had all of its items. */
  noteUnread(page: string): void {
    this.sql.unread.run(page);
  }
}

/** For a crawl that has ended. Gives whether a page's items may have been missed. */
export function hiddenPages(
  database: Database,
  missing: Iterable<MissingItem>,
  merges: (type: string) => boolean,
): (page: string, type: string, url: string) => boolean {
  database.prepare("DELETE FROM temp.failed_pages").run();
  database.prepare(`INSERT OR IGNORE INTO temp.failed_pages SELECT json ->> 'key' ${FAILED}`).run();
  // A merged item is lost with any of its pages.
  const types = new Set(
    database.prepare<[string]>(`SELECT DISTINCT json ->> 'to' ${FAILED}`).all().flat().filter(merges),
  );
  const isHidden = database.prepare(`WITH RECURSIVE above (page) AS (
      SELECT ? UNION SELECT parent FROM page_links JOIN above USING (page) WHERE page NOT IN seen)
    SELECT 1 FROM above WHERE page IN temp.failed_pages OR page IN unread_pages LIMIT 1`);
  // A link's query may change from night to night. Where no page that was read has a failed page's path, the path names it.
  const pathsOf = (urls: string): string => `SELECT substr(url, 1, instr(url || '?', '?') - 1) FROM (${urls})`;
  const failedPaths = pathsOf(`SELECT url ${FAILED}`);
  const readPaths = pathsOf(
    "SELECT json ->> '$.facts.url' AS url FROM log WHERE NOT is_placeholder AND NOT is_retracted",
  );
  const paths = once(() => new Set(database.prepare<[string]>(failedPaths).all().flat()));
  const ownPaths = once(() => new Set(database.prepare<[string]>(`${failedPaths} EXCEPT ${readPaths}`).all().flat()));
  const moved = once(() => movedPages(database, missing));
  let last = { page: "", isHidden: false };
  return (page, type, url) => {
    const [path = ""] = url.split("?", 1);
    if (page !== last.page) last = { page, isHidden: isHidden.get(page) !== undefined };
    return last.isHidden || types.has(type) || (paths().has(path) && ownPaths().has(path)) || moved().has(page);
  };
}

/** Before a run that left nothing is cleared away: forgets the links that it found no more. */
export function pruneLinks(database: Database, run: string): void {
  database.prepare("DELETE FROM page_links WHERE run != ? AND parent IN seen AND parent NOT IN unread_pages").run(run);
}
