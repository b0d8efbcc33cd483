// Which URL each stored file came from, across runs.
import type { Database } from "./database.ts";

export class MediaIndex {
  private readonly database: Database;
  private readonly run: string;
  private readonly sql;

  constructor(database: Database, run: string) {
    this.database = database;
    this.run = run;
    this.sql = {
      get: database.prepare<[string, string]>("SELECT run, json FROM media WHERE key = ?"),
      set: database.prepare("INSERT OR REPLACE INTO media VALUES (?, ?, ?, ?)"),
      owner: database.prepare<[string, string]>("SELECT owner, md5 FROM paths WHERE path = ?"),
      claim: database.prepare("INSERT OR REPLACE INTO paths VALUES (?, ?, ?)"),
    };
  }

  get(key: string): { value: unknown; isThisRun: boolean } | undefined {
    const row = this.sql.get.get(key);
    return row && { value: JSON.parse(row[1]), isThisRun: row[0] === this.run };
  }

  /** The entry is kept until it has both expired and gone unused for a run. With `expires` 0, `retry` forgets it. */
  set(key: string, value: object, expires: number): void {
    this.sql.set.run(key, this.run, expires, JSON.stringify(value));
  }

  ownerOf(path: string): [key: string, md5: string] | undefined {
    return this.sql.owner.get(path);
  }

  claim(path: string, key: string, md5: string): void {
    this.sql.claim.run(path, key, md5);
  }

  forgetFailures(): void {
    this.database.prepare("DELETE FROM media WHERE expires = 0").run();
  }

  prune(): void {
    if (this.database.prepare("DELETE FROM media WHERE run != ? AND expires < ?").count(this.run, Date.now()) === 0)
      return;
    this.database.prepare("DELETE FROM paths WHERE owner NOT IN (SELECT key FROM media)").run();
  }
}
