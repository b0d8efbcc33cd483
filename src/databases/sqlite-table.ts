// A table with the crawl file's types. A second table notes which rows a run has written, in the same transaction.
import type { DatabaseSync, StatementSync } from "node:sqlite";
import { messageOf, Problem } from "../base/problem.ts";
import type { OutboxRow } from "../state/outbox.ts";
import { type Columns, type FieldKind, type Item, type Value } from "../values/value.ts";
import { keyIndexOf, listOf, quote, textOf, upsertClause, valueIn, widen } from "./sql.ts";
import { type Change, hasKey, itemOf, type Refusal, type TableSettings, type Writer } from "./table.ts";

const [TOO_BIG, CONSTRAINT, MISMATCH] = [18, 19, 20];
const TYPES: Partial<Record<FieldKind, string>> = { number: "REAL", integer: "INTEGER", boolean: "BOOLEAN", any: "" };

const declare = ([name, kind]: [string, FieldKind]): string => `${quote(name)} ${TYPES[kind] ?? "TEXT"}`;

/** SQLite ignores the case of ASCII letters in names, and of no others. */
export const fold = (name: string): string => name.replaceAll(/[A-Z]+/g, (letters) => letters.toLowerCase());
export const primaryCodeOf = (error: unknown): number => ((error as { errcode?: number }).errcode ?? 0) % 256;

function cellOf(value: Value | undefined): string | number | bigint | null {
  if (value === null || value === undefined) return null;
  if (typeof value === "boolean" || Number.isSafeInteger(value)) return BigInt(value as number);
  return typeof value === "number" ? value : textOf(value);
}

/** It lasts for one transaction. */
export class SqliteTable {
  private readonly database: DatabaseSync;
  private readonly key: string[];
  private readonly name: string;
  private readonly columns: Columns;
  private readonly statements = new Map<string, StatementSync>();
  private readonly run: number;
  /** Whether an earlier transaction of this run added rows. */
  private readonly hasWritten: boolean;
  /** Absent until the key has its index, which rows that are to be removed may be in the way of. */
  private insert: StatementSync | undefined;

  constructor(database: DatabaseSync, settings: TableSettings, writer: Writer) {
    this.database = database;
    this.key = settings.key;
    this.name = settings.table ?? settings.crawl;
    this.columns = new Map(settings.columns);
    this.run = this.register(writer);
    this.hasWritten = this.sql("SELECT 1 FROM runcrawl_written WHERE run = ?").get(this.run) !== undefined;
    if (!this.hasWritten) this.insert = this.shape();
  }

  /** Whether its owner has given it rules by which it may refuse a row. */
  get hasRules(): boolean {
    return this.sql("SELECT sql FROM sqlite_schema WHERE tbl_name = ? COLLATE NOCASE AND name != ?")
      .all(this.name, keyIndexOf(this.name))
      .some(({ sql }) => /\b(NOT NULL|CHECK|UNIQUE|PRIMARY|REFERENCES|STRICT|TRIGGER)\b/i.test(String(sql)));
  }

  apply({ remove, add }: Change): Refusal[] {
    for (const row of remove) this.remove(row);
    return add.flatMap((row) => {
      try {
        this.add(row);
        return [];
      } catch (error) {
        if (![TOO_BIG, CONSTRAINT, MISMATCH].includes(primaryCodeOf(error)) || !this.database.isTransaction)
          throw error;
        return { row, reason: `SQLite refuses it: ${messageOf(error)}` };
      }
    });
  }

  private add(row: OutboxRow): void {
    const { columns, run } = this;
    const item = itemOf(row);
    if (widen(columns, item) || !this.insert) this.insert = this.shape();
    const isMarked = !hasKey(item, this.key);
    if (
      isMarked &&
      this.hasWritten &&
      this.sql("SELECT 1 FROM runcrawl_written WHERE run = ? AND item = ?").get(run, row.mark)
    )
      return;
    const { lastInsertRowid } = this.insert.run(...this.cellsOf(item, columns.keys()));
    if (isMarked) this.sql("INSERT INTO runcrawl_written VALUES (?, ?, ?)").run(run, row.mark, lastInsertRowid);
  }

  /** VACUUM may change a row's number, so its values decide. */
  private remove(row: OutboxRow): void {
    const unmark = this.sql("DELETE FROM runcrawl_written WHERE run = ? AND item = ? RETURNING row");
    unmark.setReadBigInts(true);
    const [mark] = unmark.all(this.run, row.mark) as { row: bigint | null }[];
    if (!mark || this.namesIn("pragma_table_info", this.name).length === 0) return;
    const [item, table] = [itemOf(row), quote(this.name)];
    const names = Object.keys(item);
    const same = [...names.map((name) => `${quote(name)} IS ?`), "TRUE"].join(" AND ");
    const cells = this.cellsOf(item, names);
    if (this.sql(`DELETE FROM ${table} WHERE rowid = ? AND ${same}`).run(mark.row, ...cells).changes) return;
    this.sql(`DELETE FROM ${table} WHERE rowid = (SELECT max(rowid) FROM ${table} WHERE ${same})`).run(...cells);
  }

  /** Makes the table fit the columns and the key. */
  private shape(): StatementSync {
    const { database, name, columns, key } = this;
    const [table, index] = [quote(name), keyIndexOf(name)];
    const folded = Array.from(columns.keys(), fold);
    const twin = folded.find((one, at) => folded.indexOf(one) < at);
    if (twin !== undefined)
      throw new Problem(
        `Two fields are both "${twin}" to SQLite, which ignores letter case.`,
        "Rename one with the export's fields.",
      );
    database.exec(`CREATE TABLE IF NOT EXISTS ${table} (${[...columns].map(declare).join(", ")})`);
    const present = this.namesIn("pragma_table_info", name);
    for (const column of columns)
      if (!present.includes(fold(column[0]))) database.exec(`ALTER TABLE ${table} ADD COLUMN ${declare(column)}`);
    // A table that was renamed has taken the index along.
    const isOnTable = this.namesIn("pragma_index_list", name).includes(fold(index));
    if (!isOnTable || String(this.namesIn("pragma_index_info", index)) !== fold(String(key)))
      database.exec(`DROP INDEX IF EXISTS ${quote(index)}`);
    if (key.length > 0) database.exec(`CREATE UNIQUE INDEX IF NOT EXISTS ${quote(index)} ON ${table} (${listOf(key)})`);
    const names = [...columns.keys()].map(quote);
    return database.prepare(
      `INSERT INTO ${table} (${names.join(", ")}) VALUES (${names.map(() => "?").join(", ")}) ${upsertClause(key, columns.keys())}`,
      // The owner's own ids may be too large for a number.
      { readBigInts: true },
    );
  }

  /** Forgets what this state's earlier runs wrote, and gives this run's number. */
  private register({ state, run }: Writer): number {
    const { database, name } = this;
    database.exec(`CREATE TABLE IF NOT EXISTS runcrawl_written (run INTEGER, item TEXT, PRIMARY KEY (run, item)) WITHOUT ROWID;
      CREATE TABLE IF NOT EXISTS runcrawl_runs (id INTEGER PRIMARY KEY AUTOINCREMENT, owner TEXT, name TEXT, run TEXT, UNIQUE (name, run))`);
    if (!this.namesIn("pragma_table_info", "runcrawl_written").includes("row"))
      database.exec("ALTER TABLE runcrawl_written ADD COLUMN row INTEGER");
    const earlier = "FROM runcrawl_runs WHERE owner = ? AND name = ? AND run != ?";
    this.sql(`DELETE FROM runcrawl_written WHERE run IN (SELECT id ${earlier})`).run(state, name, run);
    this.sql(`DELETE ${earlier}`).run(state, name, run);
    this.sql("INSERT OR IGNORE INTO runcrawl_runs (owner, name, run) VALUES (?, ?, ?)").run(state, name, run);
    return (this.sql("SELECT id FROM runcrawl_runs WHERE name = ? AND run = ?").get(name, run) as { id: number }).id;
  }

  private namesIn(pragma: string, of: string): string[] {
    return this.sql(`SELECT name FROM ${pragma}(?)`)
      .all(of)
      .map((row) => fold(String(row.name)));
  }

  private cellsOf(item: Item, names: Iterable<string>): ReturnType<typeof cellOf>[] {
    return Array.from(names, (name) => cellOf(valueIn(item, name, this.key)));
  }

  private sql(text: string): StatementSync {
    return this.statements.getOrInsertComputed(text, () => this.database.prepare(text));
  }
}
