// The rows that each chain of next pages has had in this run and, for `$new`, those that earlier runs had.
import type { Database } from "./database.ts";

export class ChainStore {
  private readonly run: string;
  private readonly wasResumed: boolean;
  private readonly sql;

  constructor(database: Database, run: string, wasResumed: boolean) {
    this.run = run;
    this.wasResumed = wasResumed;
    const missingFrom = (table: string): string =>
      `SELECT count(*) FROM json_each(?2) WHERE ?1 || value NOT IN ${table}`;
    this.sql = {
      add: database.prepare("INSERT OR IGNORE INTO seen SELECT ? || value FROM json_each(?)"),
      countNew: database.prepare<[number]>(missingFrom("seen")),
      addSinceResume: database.prepare("INSERT OR IGNORE INTO temp.keys SELECT ? || value FROM json_each(?)"),
      countNewSinceResume: database.prepare<[number]>(missingFrom("temp.keys")),
      addKnown: database.prepare("INSERT OR IGNORE INTO known_rows SELECT ? || value, ? FROM json_each(?)"),
      countUnknown: database.prepare<[number]>(
        "SELECT count(*) FROM json_each(?2) WHERE NOT EXISTS (SELECT 1 FROM known_rows WHERE known_rows.key = ?1 || value AND run != ?3)",
      ),
    };
  }

  countNew(chain: number, hashes: string[]): number {
    return hashes.length > 0 ? (this.sql.countNew.get(`\t${chain} `, JSON.stringify(hashes))?.[0] ?? 0) : 0;
  }

  isNewSinceResume(chain: number, hashes: string[]): boolean {
    return this.wasResumed && this.sql.countNewSinceResume.get(`\t${chain} `, JSON.stringify(hashes))?.[0] !== 0;
  }

  /** Gives how many were new. */
  add(chain: number, hashes: string[]): number {
    if (this.wasResumed) this.sql.addSinceResume.run(`\t${chain} `, JSON.stringify(hashes));
    return this.sql.add.count(`\t${chain} `, JSON.stringify(hashes));
  }

  countUnknown(type: string, hashes: string[]): number {
    return this.sql.countUnknown.get(`${type} `, JSON.stringify(hashes), this.run)?.[0] ?? 0;
  }

  addKnown(type: string, hashes: string[]): void {
    this.sql.addKnown.run(`${type} `, this.run, JSON.stringify(hashes));
  }
}

/** For a run that left something undone: the next must go as far as it did. */
export function forgetKnownRows(database: Database, run: string): void {
  database.prepare("DELETE FROM known_rows WHERE run = ?").run(run);
}
