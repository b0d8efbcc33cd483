// An SQLite file as a destination. It is not made until there is something to publish.
import { accessSync, constants, existsSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { DatabaseSync } from "node:sqlite";
import { sqlite as driver } from "../drivers/sqlite.ts";
import { toText } from "../values/value.ts";
import { fold, primaryCodeOf, SqliteTable } from "./sqlite-table.ts";
import type { DatabaseKind, Refusal } from "./table.ts";

const BUSY = 5;
const MOST_COLUMNS = 2000;

/** What `work` has not committed is undone. */
async function inTransaction<T>(database: DatabaseSync, work: () => T | Promise<T>): Promise<T> {
  database.exec("BEGIN IMMEDIATE");
  try {
    return await work();
  } finally {
    if (database.isOpen && database.isTransaction) database.exec("ROLLBACK");
  }
}

export const sqlite: DatabaseKind = {
  endings: ["sqlite", "sqlite3", "db"],
  takesKey: true,
  isRetryable: (error) => primaryCodeOf(error) === BUSY,
  refusals({ columns }) {
    const spellings = new Map(Array.from(columns.keys(), (name) => [fold(name), name]));
    return (item) => {
      for (const name in item) {
        const kind = columns.get(name);
        const digits = kind === "integer" && typeof item[name] === "string" ? toText(item[name]) : "";
        // SQLite would round it without a word.
        if (/^-?\d+$/.test(digits) && BigInt.asIntN(64, BigInt(digits)) !== BigInt(digits))
          return `${name} is too large for an SQLite integer; give the field type: text`;
        if (kind || spellings.get(fold(name)) === name) continue;
        if (spellings.has(fold(name))) return `${name} and ${spellings.get(fold(name))} are one column to SQLite`;
        if (spellings.size >= MOST_COLUMNS || name.includes("\0")) return `SQLite cannot add a column for ${name}`;
        spellings.set(fold(name), name);
      }
      return undefined;
    };
  },
  async open(settings, writer) {
    const { target } = settings;
    mkdirSync(dirname(target), { recursive: true });
    accessSync(dirname(target), constants.W_OK);
    const connect = (path: string): DatabaseSync => new (driver().DatabaseSync)(path, { timeout: 1000 });
    let database = existsSync(target) ? connect(target) : undefined;
    const trial = database ?? connect(":memory:");
    const tryOut = <T>(work: (table: SqliteTable) => T): Promise<T> =>
      inTransaction(trial, () => work(new SqliteTable(trial, settings, writer)));
    const close = (): Promise<void> => {
      for (const connection of [trial, database]) if (connection?.isOpen) connection.close();
      return Promise.resolve();
    };
    const hasRules = await tryOut((table) => table.hasRules).catch((error: Error) =>
      close().then(() => Promise.reject(error)),
    );
    return {
      close,
      dryRun: hasRules ? (change) => tryOut((table) => table.apply(change)) : undefined,
      apply(changes) {
        const connection = (database ??= connect(target));
        return inTransaction(connection, async () => {
          const table = new SqliteTable(connection, settings, writer);
          const refusals: Refusal[] = [];
          for (const change of changes()) {
            refusals.push(...table.apply(change));
            // A long write must let signals in.
            await nextTurn();
          }
          connection.exec("COMMIT");
          return refusals;
        });
      },
    };
  },
};
