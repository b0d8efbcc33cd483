// A table with the crawl file's types. A second table notes which items a run has written, in the same transaction.
import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import type { DatabaseSyncInstance, StatementSyncInstance } from "@photostructure/sqlite";
import { sqlite as driver } from "../drivers/sqlite.ts";
import { Problem } from "../base/problem.ts";
import { type Columns, type FieldKind, type Item, toText, type Value } from "../values/value.ts";
import { type DatabaseKind, type DatabaseSettings, hasKey, type Outgoing } from "./sink.ts";

const BUSY = 5;
const TYPES: Partial<Record<FieldKind, string>> = { number: "REAL", integer: "INTEGER", boolean: "BOOLEAN", any: "" };

const quote = (name: string): string => `"${name.replaceAll('"', '""')}"`;
const declare = ([name, kind]: [string, FieldKind]): string => `${quote(name)} ${TYPES[kind] ?? "TEXT"}`;

function cellOf(value: Value | undefined, kind: FieldKind): string | number | bigint | null {
  if (value === null || value === undefined) return null;
  if (typeof value === "boolean" || Number.isSafeInteger(value)) return BigInt(value as number);
  if (typeof value === "number") return value;
  // SQLite would round it without a word.
  if (
    kind === "integer" &&
    /^-?\d+$/.test(toText(value)) &&
    BigInt.asIntN(64, BigInt(toText(value))) !== BigInt(toText(value))
  ) {
    throw new Problem(`${toText(value)} is too large for an SQLite integer.`, "Give the field type: text.");
  }
  // The driver would end the text there.
  return toText(value).replaceAll("\0", "\ufffd");
}

class Table {
  private readonly database: DatabaseSyncInstance;
  private readonly settings: DatabaseSettings;
  private readonly name: string;
  private readonly columns: Columns;
  private insert: StatementSyncInstance | undefined;

  constructor(database: DatabaseSyncInstance, settings: DatabaseSettings) {
    this.database = database;
    this.settings = settings;
    this.name = settings.table ?? settings.crawl;
    this.columns = new Map(settings.columns);
  }

  /** Makes the table fit the columns and the key. */
  shape(): StatementSyncInstance {
    const { database, name, columns } = this;
    const { key, owner, run } = this.settings;
    const [table, index] = [quote(name), `runcrawl_key_${name}`];
    const namesIn = (pragma: string, of: string): string[] =>
      database
        .prepare(`SELECT name FROM ${pragma}(?)`)
        .all(of)
        .map((row: { name: string }) => row.name.toLowerCase());
    const folded = Array.from(columns.keys(), (one) => one.toLowerCase());
    const twin = folded.find((one, at) => folded.indexOf(one) < at);
    if (twin !== undefined)
      throw new Problem(
        `Two fields are both "${twin}" to SQLite, which ignores letter case.`,
        "Rename one with the export's fields.",
      );
    database.exec(`CREATE TABLE IF NOT EXISTS ${table} (${[...columns].map(declare).join(", ")});
      CREATE TABLE IF NOT EXISTS runcrawl_written (run INTEGER, item TEXT, PRIMARY KEY (run, item)) WITHOUT ROWID;
      CREATE TABLE IF NOT EXISTS runcrawl_runs (id INTEGER PRIMARY KEY AUTOINCREMENT, owner TEXT, name TEXT, run TEXT, UNIQUE (name, run))`);
    const present = namesIn("pragma_table_info", name);
    for (const column of columns)
      if (!present.includes(column[0].toLowerCase()))
        database.exec(`ALTER TABLE ${table} ADD COLUMN ${declare(column)}`);
    if (String(namesIn("pragma_index_info", index)) !== String(key).toLowerCase())
      database.exec(`DROP INDEX IF EXISTS ${quote(index)}`);
    if (key.length > 0)
      database.exec(`CREATE UNIQUE INDEX IF NOT EXISTS ${quote(index)} ON ${table} (${key.map(quote).join(", ")})`);
    database
      .prepare(
        "DELETE FROM runcrawl_written WHERE run IN (SELECT id FROM runcrawl_runs WHERE owner = ? AND name = ? AND run != ?)",
      )
      .run(owner, name, run);
    database.prepare("DELETE FROM runcrawl_runs WHERE owner = ? AND name = ? AND run != ?").run(owner, name, run);
    database.prepare("INSERT OR IGNORE INTO runcrawl_runs (owner, name, run) VALUES (?, ?, ?)").run(owner, name, run);
    const names = [...columns.keys()].map(quote);
    const upsert =
      key.length > 0
        ? `ON CONFLICT (${key.map(quote).join(", ")}) DO UPDATE SET ${names.map((one) => `${one} = excluded.${one}`).join(", ")}`
        : "";
    return database.prepare(
      `INSERT INTO ${table} (${names.join(", ")}) VALUES (${names.map(() => "?").join(", ")}) ${upsert}`,
    );
  }

  write(batch: Outgoing[]): void {
    const { database, columns, settings } = this;
    const known = columns.size;
    for (const { item } of batch) for (const name in item) if (!columns.has(name)) columns.set(name, "any");
    const insert = this.insert && columns.size === known ? this.insert : this.shape();
    this.insert = undefined;
    const run = this.runNumber();
    const mark = database.prepare("INSERT OR IGNORE INTO runcrawl_written VALUES (?, ?)");
    const kinds = [...columns];
    for (const { id, item } of batch) {
      if (hasKey(item, settings.key) || mark.run(run, id).changes) insert.run(...this.cellsOf(item, kinds));
    }
    database.exec("COMMIT");
    this.insert = insert;
  }

  /** A row is found by its values, since VACUUM may change its number. */
  retract(batch: Outgoing[]): void {
    const { database, name } = this;
    this.shape();
    const [run, kinds] = [this.runNumber(), [...this.columns]];
    const unmark = database.prepare("DELETE FROM runcrawl_written WHERE run = ? AND item = ?");
    const remove = database.prepare(
      `DELETE FROM ${quote(name)} WHERE rowid = (SELECT rowid FROM ${quote(name)} WHERE ${kinds.map(([column]) => `${quote(column)} IS ?`).join(" AND ")} ORDER BY rowid DESC LIMIT 1)`,
    );
    for (const { id, item } of batch) if (unmark.run(run, id).changes) remove.run(...this.cellsOf(item, kinds));
    database.exec("COMMIT");
  }

  /** What `work` has not committed is undone. */
  inTransaction(work: () => void): Promise<void> {
    return new Promise((resolve) => {
      this.database.exec("BEGIN IMMEDIATE");
      try {
        resolve(work());
      } finally {
        if (this.database.isTransaction) this.database.exec("ROLLBACK");
      }
    });
  }

  private runNumber(): number {
    const find = this.database.prepare("SELECT id FROM runcrawl_runs WHERE name = ? AND run = ?");
    return (find.get(this.name, this.settings.run) as { id: number }).id;
  }

  private cellsOf(item: Item, kinds: [string, FieldKind][]): ReturnType<typeof cellOf>[] {
    return kinds.map(([name, kind]) =>
      item[name] === "" && this.settings.key.includes(name) ? null : cellOf(item[name], kind),
    );
  }
}

export const sqlite: DatabaseKind = {
  endings: ["sqlite", "sqlite3", "db"],
  takesKey: true,
  isRetryable: (error) => ((error as { errcode?: number }).errcode ?? 0) % 256 === BUSY,
  async open(settings) {
    mkdirSync(dirname(settings.target), { recursive: true });
    const database = new (driver().DatabaseSync)(settings.target, { timeout: 1000 });
    const table = new Table(database, settings);
    // A rehearsal, which changes nothing: a trial must leave the last run's marks alone.
    await table
      .inTransaction(() => table.shape())
      .catch((error: unknown) => {
        database.close();
        throw error;
      });
    return {
      write: (batch) => table.inTransaction(() => table.write(batch)),
      retract: (batch) => table.inTransaction(() => table.retract(batch)),
      close: () => Promise.resolve(database.close()),
    };
  },
};
