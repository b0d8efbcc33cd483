// What earlier runs delivered, and what this one has. An attempt's notes become permanent only when it is published.
import type { Link } from "../extract/links.ts";
import type { Database } from "./database.ts";
import type { Entry } from "./item-log.ts";
import { REUSED_ITEMS } from "./reusable-pages.ts";

/** The links of a page that will not be fetched again. */
export interface Visit {
  links: Link[];
  next?: Link | undefined;
  /** How many items it gave. */
  items?: number;
}

/** Whether an attempt is the run's first to be published, takes the place of an earlier one, or only adds to it. */
export type PublicationKind = "first" | "replaces" | "adds";

const WHOLE_LOG = `(SELECT id, is_placeholder,
  iif(items_row IS NULL, json, json_set(json, '$.items', json(${REUSED_ITEMS}))) AS json FROM log)`;

/** Every question leaves out this run's own notes, so that `retry` and `replay` see what the run first saw. */
export class IncrementalState {
  private readonly database: Database;
  private readonly run: string;
  readonly hasParts: boolean;
  private readonly sql;

  constructor(database: Database, run: string) {
    this.database = database;
    this.run = run;
    for (const table of ["notes", "settled"]) database.prepare(`DELETE FROM temp.${table}`).run();
    this.hasParts = database.prepare("SELECT 1 FROM delivered_parts").get() !== undefined;
    this.sql = {
      visit: database.prepare<[string]>("SELECT json FROM visited WHERE key = ? AND run != ?"),
      addPage: database.prepare("INSERT OR REPLACE INTO once_pages VALUES (?, ?, ?, ?)"),
      forgetPage: database.prepare("DELETE FROM once_pages WHERE entry = ?2 AND (key = ?1 OR entry != 0)"),
      settle: database.prepare("INSERT OR IGNORE INTO temp.settled VALUES (?)"),
      note: database.prepare("INSERT INTO temp.notes VALUES (?, ?, ?)"),
      recall: database.prepare("SELECT 1 FROM remembered WHERE key = ? AND run != ?"),
      keysFrom: database.prepare<[string]>(
        ["remembered", "visited", "delivered_parts", "waits"]
          .map((table) => `SELECT key FROM ${table} WHERE key > ?1 AND key < ?1 || '~' AND run != ?2`)
          .join(" UNION ALL "),
      ),
      parts: database.prepare<[string]>("SELECT path FROM delivered_parts WHERE key = ? AND run != ?"),
      addPart: database.prepare("INSERT OR IGNORE INTO delivered_parts VALUES (?, ?, ?)"),
      waits: database.prepare<[number]>("SELECT count(*) FROM waits WHERE key = ? AND run != ?"),
      // Carried values may change from run to run, so a variant that this run does not have may be this one.
      rowNames: database.prepare<[string]>(
        `SELECT json FROM row_names WHERE key = ?1 AND (variant = ?2 OR key || ' ' || variant NOT IN seen)
         ORDER BY variant = ?2 DESC`,
      ),
      addRowNames: database.prepare("INSERT OR IGNORE INTO row_names VALUES (?, ?, ?)"),
    };
  }

  earlierVisit(key: string, variant?: string): Visit | undefined {
    const [json] =
      this.sql.visit.get(key, this.run) ??
      (variant === undefined ? undefined : this.sql.visit.get(`${key} ${variant}`, this.run)) ??
      [];
    return json === undefined ? undefined : (JSON.parse(json) as Visit);
  }

  /** A `once` page was read. It counts as visited when `entry`, which holds its items, is settled. */
  addPage(key: string, variant: string | undefined, entry: number | undefined, visit: Visit): void {
    this.sql.addPage.run(key, entry ?? 0, variant ?? null, JSON.stringify(visit));
  }

  /** The page has turned out not to be what was asked for. */
  forgetPage(key: string, entry: number | undefined): void {
    this.sql.forgetPage.run(key, entry ?? 0);
  }

  settleEntry(entry: number): void {
    this.sql.settle.run(entry);
  }

  wasDelivered(key: string): boolean {
    return this.sql.recall.get(key, this.run) !== undefined;
  }

  /** The keys with this start of what earlier runs delivered, wholly or in part, or left waiting. */
  keysFrom(start: string): string[] {
    return this.sql.keysFrom.all(start, this.run).flat();
  }

  noteDelivered(key: string): void {
    this.sql.note.run("key", key, null);
  }

  /** Of an item or page that was held back, the parts that need no second delivery. */
  deliveredParts(key: string): Set<string> | undefined {
    const paths = this.hasParts ? this.sql.parts.all(key, this.run).flat() : [];
    return paths.length > 0 ? new Set(paths) : undefined;
  }

  /** `atOnce`: it has reached its destination whether or not the run is published. */
  notePart(key: string, path: string, atOnce: boolean): void {
    if (atOnce) this.sql.addPart.run(key, path, this.run);
    this.sql.note.run("part", key, path);
  }

  /** In how many runs the item or page was held back for something that it lacked. */
  waitsOf(key: string): number {
    return this.sql.waits.get(key, this.run)?.[0] ?? 0;
  }

  /** `item` is kept too, since the site may not list it again. */
  noteWait(keys: string[], item: string): void {
    const [entry = "", index = "0"] = item.split(".");
    for (const key of keys) this.sql.note.run("wait", key, null);
    this.sql.note.run("item", entry, index);
  }

  /** The entries that earlier runs left waiting, but for those of `once` pages that this run has come to by itself. */
  *overdue(): Generator<{ entry: Entry; visit: Visit | undefined }> {
    const next = this.database.prepare<[number, number, string, string | null]>(
      `SELECT rowid, is_placeholder, json, visit FROM waiting_items
       WHERE rowid > ? AND run != ? AND coalesce(json ->> '$.once.key', '') NOT IN seen LIMIT 1`,
    );
    for (let row = next.get(0, this.run); row; row = next.get(row[0], this.run))
      yield {
        entry: { ...(JSON.parse(row[2]) as Entry), isPlaceholder: row[1] === 1 },
        visit: row[3] === null ? undefined : (JSON.parse(row[3]) as Visit),
      };
  }

  rowNames(key: string, variant = ""): [string, ...string[]][] | undefined {
    const [json] = this.sql.rowNames.get(key, variant) ?? [];
    return json === undefined ? undefined : (JSON.parse(json) as [string, ...string[]][]);
  }

  saveRowNames(key: string, variant = "", names: string[][]): void {
    this.sql.addRowNames.run(key, variant, JSON.stringify(names));
  }

  /** `hasOverdue`: the items that earlier runs left waiting are in this run's log. */
  makePermanent(kind: PublicationKind, hasOverdue = false): void {
    const run = (sql: string): void => this.database.prepare(sql).run(this.run);
    const outdated = {
      first: ["delivered_parts"],
      replaces: ["delivered_parts", "visited", "remembered", "waits"],
      adds: [],
    };
    run(`DELETE FROM waiting_items WHERE run = ? OR ${hasOverdue}`);
    // A `once` page's rows are known by each other, so all of them are kept.
    run(`INSERT INTO waiting_items SELECT DISTINCT ?, log.id, is_placeholder,
        iif(json -> 'once' IS NULL, json_set(json, '$.items', json_array(json -> ('$.items[' || path || ']'))), json),
        (SELECT json FROM once_pages WHERE once_pages.key = log.json ->> '$.once.key')
      FROM temp.notes JOIN ${WHOLE_LOG} AS log ON log.id = notes.key WHERE kind = 'item'`);
    for (const table of outdated[kind]) run(`DELETE FROM ${table} WHERE run = ?`);
    run("INSERT OR IGNORE INTO remembered SELECT key, ? FROM temp.notes WHERE kind = 'key'");
    run("INSERT OR IGNORE INTO delivered_parts SELECT key, path, ? FROM temp.notes WHERE kind = 'part'");
    run("INSERT OR IGNORE INTO waits SELECT key, ? FROM temp.notes WHERE kind = 'wait'");
    // A page that was read for several rows is done when all of them are. Until then, each is done by itself.
    run(`WITH open AS (SELECT key FROM once_pages WHERE entry != 0 AND entry NOT IN temp.settled)
      INSERT OR IGNORE INTO visited SELECT iif(key IN open, key || ' ' || variant, key), ?, json FROM once_pages
      WHERE key NOT IN open OR (variant IS NOT NULL AND entry IN temp.settled)`);
  }

  /** For a new run: what is wholly delivered needs no record of its parts. */
  prune(): void {
    for (const table of ["delivered_parts", "waits", "row_names"])
      this.database
        .prepare(`DELETE FROM ${table} WHERE key IN (SELECT key FROM visited) OR key IN (SELECT key FROM remembered)`)
        .run();
  }
}
