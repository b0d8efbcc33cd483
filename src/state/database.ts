// The state's SQLite file: one owner, one open transaction, committed in groups.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type * as Sqlite from "node:sqlite";
import { sqlite } from "../drivers/sqlite.ts";
import { cannot, messageOf, Problem, UsageProblem } from "../base/problem.ts";
import { MIGRATIONS } from "./migrations.ts";

const APPLICATION_ID = 0x72637277;
const COMMIT_MS = 100;
/** 32MB. Keys in no order touch the same pages again and again, and a checkpoint copies each only once. */
const CHECKPOINT_PAGES = 8000;
const [BUSY, CORRUPT, FULL, NOT_A_DATABASE] = [5, 11, 13, 26];

/** What one attempt learns. A resumed run learns it again, so it need not survive. */
const SCRATCH = `
  PRAGMA temp.journal_mode = OFF;
  PRAGMA temp.cache_size = -8000;
  CREATE TEMP TABLE keys (key TEXT PRIMARY KEY) WITHOUT ROWID;
  CREATE TEMP TABLE notes (kind TEXT NOT NULL, key TEXT NOT NULL, path TEXT);
  CREATE TEMP TABLE settled (entry INTEGER PRIMARY KEY);
  CREATE TEMP TABLE compared (key TEXT PRIMARY KEY) WITHOUT ROWID;
  CREATE TEMP TABLE unsure (key TEXT PRIMARY KEY) WITHOUT ROWID;
  CREATE TEMP TABLE failed_pages (page TEXT PRIMARY KEY) WITHOUT ROWID;
  CREATE TEMP TABLE deferred (id INTEGER PRIMARY KEY, key TEXT NOT NULL, json TEXT NOT NULL);`;

type Parameter = string | number | null;

export interface Statement<Row> {
  run(...parameters: Parameter[]): void;
  /** The same, and gives the number of rows changed. */
  count(...parameters: Parameter[]): number;
  get(...parameters: Parameter[]): Row | undefined;
  all(...parameters: Parameter[]): Row[];
}

function explain(error: unknown, folder: string): Problem {
  const code = (error as { errcode?: number }).errcode ?? 0;
  if ((code & 0xff) === BUSY)
    return new UsageProblem(
      `Another runcrawl is using the state in ${folder}.`,
      "Wait for it or stop it, or give this run a state of its own with --state DIR.",
    );
  if ((code & 0xff) === CORRUPT || code === NOT_A_DATABASE) return damaged(folder, messageOf(error));
  return cannot(`write the state in ${folder}`, code === FULL ? { code: "ENOSPC" } : error);
}

function damaged(folder: string, cause: string): Problem {
  return new Problem(
    `The state in ${folder} is damaged (${cause}). It was left as it is.`,
    "Restore it from a backup. To start over, and forget what earlier runs took, move that folder away.",
  );
}

export class Database {
  readonly folder: string;
  /** Called after each commit. */
  onCommit: () => void = () => undefined;
  /** Called if a commit that nobody asked for fails. */
  onError: (error: unknown) => void = () => undefined;
  private readonly connection: Sqlite.DatabaseSync;
  private readonly records = new Map<string, { value: object; saved?: string | undefined }>();
  private saveRecord: Sqlite.StatementSync | undefined;
  private hadConflict = false;
  private timer: NodeJS.Timeout | undefined;
  /** After a failed write the transaction may be gone, and the next write would commit alone. */
  private broken: Problem | undefined;

  constructor(folder: string) {
    this.folder = folder;
    this.connection = this.guard(() => {
      // The state holds cookies.
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      return new (sqlite().DatabaseSync)(join(folder, "state.sqlite"), { timeout: 200 });
    });
    try {
      this.guard(() => this.open());
    } catch (error) {
      this.release();
      throw error;
    }
  }

  prepare<Row extends unknown[] = []>(sql: string): Statement<Row> {
    const statement = this.guard(() => this.connection.prepare(sql));
    statement.setReturnArrays(true);
    return {
      // The driver's own `run` makes an object of its result, which costs half as much again as a small write.
      run: (...parameters) => void this.write(() => statement.get(...parameters)),
      count: (...parameters) => this.write(() => Number(statement.run(...parameters).changes)),
      get: (...parameters) => this.guard(() => statement.get(...parameters) as Row | undefined),
      all: (...parameters) => this.guard(() => statement.all(...parameters) as unknown as Row[]),
    };
  }

  /** For a table of keys. Gives what adds one, and tells whether it was new. */
  prepareSet(table: string): (key: string) => boolean {
    const insert = this.prepare(
      `INSERT INTO ${table} VALUES (?) ON CONFLICT DO UPDATE SET key = key WHERE note_conflict()`,
    );
    return (key) => {
      this.hadConflict = false;
      insert.run(key);
      return !this.hadConflict;
    };
  }

  /** A small object that is saved with every commit. `fresh` discards what was saved. */
  record<T extends object>(name: string, initial: T, fresh = false): T {
    const [saved] = this.prepare<[string]>("SELECT json FROM records WHERE name = ?").get(name) ?? [];
    const value = fresh
      ? initial
      : (this.records.get(name)?.value ?? (saved === undefined ? initial : (JSON.parse(saved) as T)));
    this.records.set(name, { value, saved });
    return value as T;
  }

  /** Drops the changes to records that are not committed. */
  forgetRecords(): void {
    this.records.clear();
  }

  commit(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.guard(() => {
      for (const [name, record] of this.records) {
        const json = JSON.stringify(record.value);
        if (json !== record.saved)
          (this.saveRecord ??= this.connection.prepare("INSERT OR REPLACE INTO records VALUES (?, ?)")).run(name, json);
        record.saved = json;
      }
      this.connection.exec("COMMIT; BEGIN");
    });
    this.onCommit();
  }

  /** Commits, and does the tidying that would otherwise delay `close`. */
  settle(): void {
    this.commit();
    this.guard(() => this.connection.exec("COMMIT; PRAGMA wal_checkpoint(TRUNCATE); BEGIN"));
  }

  /** Refuses every further write, so that half of a change is never committed. */
  freeze(problem: Problem): void {
    this.broken ??= problem;
  }

  /** Drops what is not committed. */
  close(): void {
    clearTimeout(this.timer);
    this.freeze(new Problem("The state is closed."));
    this.release("PRAGMA journal_mode = DELETE");
  }

  private release(leaveWal = ""): void {
    if (!this.connection.isOpen) return;
    try {
      this.connection.exec(`${this.connection.isTransaction ? "ROLLBACK" : ""}; ${leaveWal}`);
    } catch {
      // A file that cannot be written stays as it was committed.
    }
    this.connection.close();
  }

  private open(): void {
    const { connection } = this;
    connection.exec("PRAGMA locking_mode = EXCLUSIVE");
    connection.function("note_conflict", () => {
      this.hadConflict = true;
      return 0;
    });
    const ask = (sql: string): number => Number(Object.values(connection.prepare(sql).get() as object)[0]);
    const isNew = ask("SELECT count(*) FROM sqlite_schema") === 0;
    if (!isNew && ask("PRAGMA application_id") !== APPLICATION_ID)
      throw damaged(this.folder, "it is some other program's database");
    const format = ask("PRAGMA user_version");
    if (format > MIGRATIONS.length) {
      throw new Problem(
        `The state in ${this.folder} is from a newer runcrawl. It was left as it is.`,
        "Upgrade runcrawl, or give this run a state of its own with --state DIR.",
      );
    }
    connection.exec(
      `PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = ${CHECKPOINT_PAGES}; PRAGMA cache_size = -4000; ${SCRATCH} BEGIN EXCLUSIVE`,
    );
    if (format === MIGRATIONS.length) return;
    for (const migration of MIGRATIONS.slice(format)) connection.exec(migration(this.folder));
    connection.exec(`PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${MIGRATIONS.length}`);
  }

  private commitOrReport(): void {
    try {
      this.commit();
    } catch (error) {
      this.onError(error);
    }
  }

  private write<T>(work: () => T): T {
    this.timer ??= setTimeout(() => this.commitOrReport(), COMMIT_MS);
    return this.guard(work);
  }

  private guard<T>(work: () => T): T {
    if (this.broken) throw this.broken;
    try {
      return work();
    } catch (error) {
      throw (this.broken = explain(error, this.folder));
    }
  }
}
