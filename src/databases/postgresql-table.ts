// Writes rows by COPY. A second table notes which rows without a key a run has written, in the same transaction.
import { pipeline } from "node:stream/promises";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Client } from "pg";
import type * as CopyStreams from "pg-copy-streams";
import { digest } from "../base/hash.ts";
import { lazy } from "../base/lazy.ts";
import { codeOf, messageOf } from "../base/problem.ts";
import type { OutboxRow } from "../state/outbox.ts";
import type { Columns, Item } from "../values/value.ts";
import { cellOf } from "./postgresql-copy.ts";
import { type Shape, shapeTable } from "./postgresql-shape.ts";
import { listOf, quote, upsertClause, valueIn, widen } from "./sql.ts";
import { type Change, hasKey, itemOf, type Refusal, type TableSettings, type Writer } from "./table.ts";

const copyStreams = lazy<typeof CopyStreams>("pg-copy-streams");
/** The error codes that one row can cause: bad data, a constraint, too large for an index, and a trigger's own. */
const ROWS_FAULT = /^(22|23|54|P0001)/;
const [BATCH_ROWS, BATCH_SIZE] = [2000, 2_000_000];

interface Prepared {
  row: OutboxRow;
  line: string;
  /** Absent if the row has no key. */
  key: string | undefined;
}

/** It lasts for one transaction. */
export class PostgresqlTable {
  private readonly client: Client;
  private readonly key: string[];
  private readonly fields: Columns;
  private readonly table: string;
  private readonly marks: string;
  /** Names this state's writes to this table, and this run among them. */
  private readonly owner: string;
  private readonly run: string;
  private shaped: Shape | undefined;
  /** Whether an earlier transaction of this run marked rows. Absent until the marks are needed. */
  private hasWritten: boolean | undefined;
  /** The table was empty and no key has come twice, so rows need no upsert, which takes the server twice as long. */
  private areKeysNew: boolean | undefined;

  constructor(client: Client, { table, crawl, key, columns }: TableSettings, { state, run }: Writer) {
    const path = table === undefined ? [crawl] : table.split(/(?<=^[^.]*)\./);
    this.client = client;
    this.key = key;
    this.fields = new Map(columns);
    this.table = path.map(quote).join(".");
    this.marks = [...path.slice(0, -1), "runcrawl_written"].map(quote).join(".");
    this.owner = digest(`${state} ${this.table}`).slice(0, 10);
    this.run = `${this.owner} ${digest(run).slice(0, 8)} `;
  }

  /** Other crawls may write to the same table. */
  async lock(): Promise<void> {
    await this.client.query("SELECT pg_advisory_xact_lock(hashtext($1))", [this.table]);
  }

  async shape(): Promise<Shape> {
    const shape = (this.shaped = await shapeTable(this.client, this.table, this.fields, this.key));
    if (this.key.length === 0) return shape;
    await this.stage("runcrawl_upserts", shape);
    this.areKeysNew ??= (await this.client.query(`SELECT FROM ${this.table} LIMIT 1`)).rowCount === 0;
    return shape;
  }

  /** Whether it could be written, and may refuse rows. A key's index may have to wait for rows to be removed. */
  async check(): Promise<boolean> {
    const mayRemove = await this.hasMarks();
    const { hasRules, columns } = await shapeTable(
      this.client,
      this.table,
      this.fields,
      mayRemove ? undefined : this.key,
    );
    const names = listOf(Array.from(columns.values(), ({ name }) => name));
    if (names) await this.copy(`${this.table} (${names})`, []);
    if (this.key.length === 0) await this.openMarks();
    return hasRules;
  }

  async apply(changes: Iterable<Change>): Promise<Refusal[]> {
    const refusals: Refusal[] = [];
    let removed: Shape | undefined;
    let [batch, size]: [Prepared[], number] = [[], 0];
    // The next batch is made ready while the server takes the last.
    let writing: Promise<unknown> = Promise.resolve();
    const flush = async (): Promise<void> => {
      await writing;
      if (batch.length > 0) writing = this.add(batch, this.shaped as Shape).then((some) => refusals.push(...some));
      writing.catch(() => undefined);
      [batch, size] = [[], 0];
    };
    const drain = (): Promise<unknown> => flush().then(() => writing);
    try {
      for (const { remove, add } of changes) {
        if (remove.length > 0) removed = (await drain().then(() => this.noteRemovals(remove, removed))) ?? removed;
        if (add.length === 0) continue;
        if (removed) await this.removeNoted(removed);
        removed = undefined;
        const items = add.map(itemOf);
        const isWider = items.reduce((any, item) => widen(this.fields, item) || any, false);
        const shape = this.shaped && !isWider ? this.shaped : await drain().then(() => this.shape());
        for (const [index, row] of add.entries()) {
          batch.push(this.prepare(row, items[index] ?? {}, shape));
          size += row.json.length;
        }
        if (batch.length >= BATCH_ROWS || size >= BATCH_SIZE) await flush();
        await nextTurn();
      }
      await flush();
    } finally {
      await writing;
    }
    if (removed) await this.removeNoted(removed);
    if (!this.shaped) await this.shape();
    return refusals;
  }

  private prepare(row: OutboxRow, item: Item, { columns }: Shape): Prepared {
    const cells: string[] = [];
    let key = "";
    for (const [field, { type }] of columns) {
      cells.push(cellOf(valueIn(item, field, this.key), type));
      if (this.key.includes(field)) key += `${cells.at(-1)}\t`;
    }
    return { row, line: cells.join("\t"), key: hasKey(item, this.key) ? key : undefined };
  }

  private async add(rows: Prepared[], shape: Shape): Promise<Refusal[]> {
    const marks = rows.flatMap(({ row, key }) => (key === undefined ? [this.run + row.mark] : []));
    if (marks.length === 0 || !(await this.openMarks())) return this.addOrRefuse(rows, shape);
    const found = await this.client.query<{ mark: string }>(`SELECT mark FROM ${this.marks} WHERE mark = ANY ($1)`, [
      marks,
    ]);
    const written = new Set(found.rows.map(({ mark }) => mark));
    return this.addOrRefuse(
      rows.filter(({ row }) => !written.has(this.run + row.mark)),
      shape,
    );
  }

  /** A batch that is refused is halved until the rows at fault stand alone. */
  private async addOrRefuse(rows: Prepared[], shape: Shape): Promise<Refusal[]> {
    const [first, half] = [rows[0], rows.length >> 1];
    if (!first) return [];
    await this.client.query("SAVEPOINT batch");
    try {
      await this.insert(rows, shape);
      await this.client.query("RELEASE batch");
      return [];
    } catch (error) {
      // 21000: two keys that are spelt apart are one to the column's type.
      if (!ROWS_FAULT.test(codeOf(error) ?? "") && codeOf(error) !== "21000") throw error;
      await this.client.query("ROLLBACK TO batch; RELEASE batch");
      if (this.areKeysNew) {
        this.areKeysNew = false;
        return this.addOrRefuse(rows, shape);
      }
      if (half === 0) return [{ row: first.row, reason: `PostgreSQL refuses it: ${messageOf(error)}` }];
      return [
        ...(await this.addOrRefuse(rows.slice(0, half), shape)),
        ...(await this.addOrRefuse(rows.slice(half), shape)),
      ];
    }
  }

  private async insert(rows: Prepared[], { columns }: Shape): Promise<void> {
    const names = Array.from(columns.values(), ({ name }) => name);
    const plain = rows.filter(({ key }) => key === undefined);
    if (plain.length > 0) {
      await this.copy(
        `${this.table} (${listOf(names)})`,
        plain.map(({ line }) => line),
      );
      await this.copy(
        this.marks,
        plain.map(({ row }) => cellOf(this.run + row.mark, "text")),
      );
    }
    const keyed = new Map(rows.flatMap(({ key, line }) => (key === undefined ? [] : [[key, line]])));
    if (keyed.size === 0) return;
    if (this.areKeysNew) return this.copy(`${this.table} (${listOf(names)})`, [...keyed.values()]);
    const key = this.key.map((field) => columns.get(field)?.name ?? field);
    await this.copy("runcrawl_upserts", [...keyed.values()]);
    await this.client.query(
      `INSERT INTO ${this.table} (${listOf(names)}) OVERRIDING SYSTEM VALUE SELECT * FROM runcrawl_upserts ${upsertClause(key, names)}; TRUNCATE runcrawl_upserts`,
    );
  }

  /** Rows are found by their values, which takes a scan of the table, so they are gathered first. */
  private async noteRemovals(rows: OutboxRow[], staged: Shape | undefined): Promise<Shape | undefined> {
    if (!(await this.hasMarks())) return undefined;
    const found = await this.client.query<{ mark: string }>(
      `DELETE FROM ${this.marks} WHERE mark = ANY ($1) RETURNING mark`,
      [rows.map(({ mark }) => this.run + mark)],
    );
    const written = new Set(found.rows.map(({ mark }) => mark));
    const items = new Map(rows.filter(({ mark }) => written.has(this.run + mark)).map((row) => [row, itemOf(row)]));
    if (items.size === 0) return undefined;
    const fields: Columns = new Map();
    for (const item of items.values()) widen(fields, item);
    const shape = await shapeTable(this.client, this.table, fields);
    const isSame = staged && listOf(staged.columns.keys()) === listOf(shape.columns.keys());
    if (staged && !isSame) await this.removeNoted(staged);
    if (!isSame) await this.stage("runcrawl_removals", shape);
    await this.copy(
      "runcrawl_removals",
      Array.from(items, ([row, item]) => this.prepare(row, item, shape).line),
    );
    return shape;
  }

  private async removeNoted({ columns }: Shape): Promise<void> {
    const values = `ROW(${listOf(Array.from(columns.values(), ({ name }) => name))})::text`;
    await this.client.query(`WITH
      noted AS (SELECT ${values} AS cells, count(*) FROM runcrawl_removals GROUP BY 1),
      present AS (SELECT tableoid AS part, ctid AS place, ${values} AS cells FROM ${this.table}),
      twins AS (SELECT part, place, count, row_number() OVER (PARTITION BY cells ORDER BY place DESC) AS number
        FROM present JOIN noted USING (cells))
      DELETE FROM ${this.table} WHERE (tableoid, ctid) IN (SELECT part, place FROM twins WHERE number <= count)`);
  }

  private async stage(name: string, { columns }: Shape): Promise<void> {
    const declared = Array.from(columns.values(), (column) => `${quote(column.name)} ${column.type}`);
    await this.client.query(
      `DROP TABLE IF EXISTS pg_temp.${name}; CREATE TEMP TABLE ${name} (${declared.join(", ")}) ON COMMIT DROP`,
    );
  }

  private async hasMarks(): Promise<boolean> {
    const { rowCount } = await this.client.query("SELECT WHERE to_regclass($1) IS NOT NULL", [this.marks]);
    return rowCount === 1 && (await this.openMarks());
  }

  /** Forgets what this state's earlier runs wrote. Gives whether this run has written before. */
  private async openMarks(): Promise<boolean> {
    const { client, marks, owner, run } = this;
    if (this.hasWritten !== undefined) return this.hasWritten;
    if ((await client.query("SELECT WHERE to_regclass($1) IS NULL", [marks])).rowCount === 1)
      await client.query(`SELECT pg_advisory_xact_lock(hashtext('runcrawl_written'));
        CREATE TABLE IF NOT EXISTS ${marks} (mark text COLLATE "C" PRIMARY KEY)`);
    const end = `${run.trimEnd()}!`;
    await client.query(`DELETE FROM ${marks} WHERE (mark > $1 AND mark < $2) OR (mark > $3 AND mark < $4)`, [
      owner,
      run,
      end,
      `${owner}!`,
    ]);
    const { rowCount } = await client.query(`SELECT FROM ${marks} WHERE mark > $1 AND mark < $2 LIMIT 1`, [run, end]);
    return (this.hasWritten = rowCount === 1);
  }

  private copy(target: string, lines: string[]): Promise<void> {
    return pipeline(
      lines.length > 0 ? [`${lines.join("\n")}\n`] : [],
      this.client.query(copyStreams().from(`COPY ${target} FROM STDIN`)),
    );
  }
}
