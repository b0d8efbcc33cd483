// What `once` and `dedupe` know of this run and of earlier ones. A run's marks become permanent only when it is published.
import type { Link } from "../extract/links.ts";
import type { Database } from "./database.ts";

/** The links of a page that will not be fetched again. */
export interface Visit {
  links: Link[];
  next?: Link | undefined;
}

export class IncrementalState {
  private readonly database: Database;
  /** A reopened run must not find its own marks. */
  private readonly run: string;
  private withheld: string[] = [];
  private readonly sql;

  constructor(database: Database, run: string) {
    this.database = database;
    this.run = run;
    this.sql = {
      visit: database.prepare<[string]>("SELECT json FROM visited WHERE key = ? AND run != ?"),
      take: database.prepare("INSERT OR REPLACE INTO taken VALUES (?, ?, ?)"),
      meet: database.prepare("INSERT OR IGNORE INTO temp.keys VALUES (?)"),
      recall: database.prepare("SELECT 1 FROM remembered WHERE key = ? AND run != ?"),
      give: database.prepare("INSERT OR IGNORE INTO temp.given VALUES (?)"),
      leaveUnfinished: database.prepare("INSERT OR IGNORE INTO temp.unfinished VALUES (?)"),
    };
  }

  earlierVisit(key: string): Visit | undefined {
    const [json] = this.sql.visit.get(key, this.run) ?? [];
    return json === undefined ? undefined : (JSON.parse(json) as Visit);
  }

  /** `entry` holds the page's items, if it gave any. */
  take(key: string, entry: number | undefined, visit: Visit): void {
    this.sql.take.run(key, entry ?? null, JSON.stringify(visit));
  }

  /** Gives whether this pass meets the key for the first time. */
  meet(key: string): boolean {
    return this.sql.meet.run(key) > 0;
  }

  wasGivenEarlier(key: string): boolean {
    return this.sql.recall.get(key, this.run) !== undefined;
  }

  give(key: string): void {
    this.sql.give.run(key);
  }

  /** A limit let through only some of the rows with these keys. */
  withhold(keys: string[]): void {
    this.withheld = keys;
  }

  /** An item of this log entry lost something that another try may get, so its page must be fetched again. */
  leaveUnfinished(entry: number): void {
    this.sql.leaveUnfinished.run(entry);
  }

  /** Entries past `lastWholeEntry` were cut off by a limit. */
  makePermanent(lastWholeEntry: number): void {
    const { database, run } = this;
    database
      .prepare(
        "INSERT OR IGNORE INTO remembered SELECT key, ? FROM temp.given WHERE key NOT IN (SELECT value FROM json_each(?))",
      )
      .run(run, JSON.stringify(this.withheld));
    database
      .prepare(
        "INSERT OR REPLACE INTO visited SELECT key, ?, json FROM taken WHERE entry IS NULL OR (entry <= ? AND entry NOT IN temp.unfinished)",
      )
      .run(run, lastWholeEntry);
  }
}
