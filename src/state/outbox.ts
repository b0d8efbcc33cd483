// The rows that this run has for one database. Each version of a row stays until a later one is published in its place.
import { boundedRead } from "./bounded-read.ts";
import type { Database } from "./database.ts";

export interface OutboxRow {
  /** The logged item that it was made from, and which part of that it is. */
  id: string;
  /** Names this version of it. */
  mark: string;
  url: string;
  json: string;
}

type Stored = [seq: number, id: string, mark: string, url: string, json: string];

const COLUMNS = "seq, id, mark, url, json";
const rowOf = ([, id, mark, url, json]: Stored): OutboxRow => ({ id, mark, url, json });

export class Outbox {
  private readonly destination: string;
  private readonly attempt: number;
  private readonly hasOlderRows: boolean;
  private readonly sql;

  constructor(database: Database, destination: string, attempt: number) {
    this.destination = destination;
    this.attempt = attempt;
    // The plus keeps the planner on `seq`, and off the index by destination.
    const read = (test: string): string =>
      boundedRead(COLUMNS, "outbox", "seq", `+destination = ?2 AND attempt ${test} ?3`);
    this.sql = {
      add: database.prepare("INSERT OR REPLACE INTO outbox VALUES (NULL, ?, ?, ?, ?, ?, ?)"),
      versions: database.prepare<Stored>(`SELECT ${COLUMNS} FROM outbox WHERE destination = ? AND id = ?`),
      current: database.prepare<Stored>(read("=")),
      outdated: database.prepare<Stored>(read("!=")),
      forget: database.prepare("DELETE FROM outbox WHERE destination = ? AND attempt != ?"),
    };
    // Format 1 noted a few rows, under names that are lost. They may be any destination's.
    database
      .prepare("INSERT OR IGNORE INTO outbox SELECT NULL, ?, id, mark, 0, url, json FROM outbox WHERE destination = ''")
      .run(destination);
    this.hasOlderRows = database.prepare("SELECT 1 FROM outbox WHERE destination = ?").get(destination) !== undefined;
  }

  add({ id, mark, url, json }: OutboxRow): void {
    this.sql.add.run(this.destination, id, mark, this.attempt, url, json);
  }

  /** What earlier attempts had under this id. */
  versionsOf(id: string): OutboxRow[] {
    return this.hasOlderRows ? this.sql.versions.all(this.destination, id).map(rowOf) : [];
  }

  /** In batches and in order: this attempt's rows, or those that only earlier attempts had. */
  *read(which: "current" | "outdated"): Generator<OutboxRow[]> {
    for (let after = 0; ;) {
      const rows = this.sql[which].all(after, this.destination, this.attempt);
      if (rows.length === 0) return;
      after = rows.at(-1)?.[0] ?? after;
      yield rows.map(rowOf);
    }
  }

  forgetOutdated(): void {
    this.sql.forget.run(this.destination, this.attempt);
  }
}
