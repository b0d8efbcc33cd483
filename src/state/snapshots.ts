// What `changes` compares with. A run's edits are kept apart until the next begins, so `retry` and `replay` see what it saw.
import { once } from "../base/lazy.ts";
import { boundedRead } from "./bounded-read.ts";
import type { Database } from "./database.ts";

const ITEM = "(SELECT json FROM snapshot_items WHERE id = item)";

/** One stage's items, by key. */
export class Snapshot {
  private readonly name: string;
  private readonly attempt: number;
  /** Asked late, since the snapshot moves on after the stages are opened. */
  private readonly isEmpty: () => boolean;
  private readonly sql;

  constructor(database: Database, name: string, attempt: number) {
    this.name = name;
    this.attempt = attempt;
    const own = "key > ?1 AND key < ?1 || '~'";
    for (const table of ["compared", "unsure", "deferred"])
      database.prepare(`DELETE FROM temp.${table} WHERE ${own}`).run(name);
    this.isEmpty = once(() => database.prepare(`SELECT 1 FROM snapshot_keys WHERE ${own}`).get(name) === undefined);
    this.sql = {
      get: database.prepare<[string]>(`SELECT ${ITEM} FROM snapshot_keys WHERE key = ?`),
      keysFrom: database.prepare<[string]>("SELECT key FROM snapshot_keys WHERE key > ?1 AND key < ?1 || '~'"),
      see: database.prepareSet("temp.compared"),
      doubt: database.prepare("INSERT OR IGNORE INTO temp.unsure VALUES (?)"),
      edit: database.prepare("INSERT INTO snapshot_items VALUES (NULL, ?, ?, ?)"),
      defer: database.prepare("INSERT INTO temp.deferred VALUES (NULL, ?, ?)"),
      deferred: database.prepare<[number, string, number]>(
        boundedRead("id, json, key IN temp.unsure", "temp.deferred", "id", "substr(key, 1, length(?2)) = ?2"),
      ),
      unseen: database.prepare<[string, string, number]>(
        `SELECT key, ${ITEM}, key IN temp.unsure FROM snapshot_keys WHERE key > ? AND key < ? AND key NOT IN temp.compared
         ORDER BY key LIMIT 100`,
      ),
    };
  }

  /** A key is a JSON list. Other names hold the stage's own notes. */
  get(key: string): string | undefined {
    return this.isEmpty() ? undefined : this.sql.get.get(this.name + key)?.[0];
  }

  keysFrom(start: string): string[] {
    return this.isEmpty() ? [] : this.sql.keysFrom.all(this.name + start).map(([key]) => key.slice(this.name.length));
  }

  /** Gives whether this attempt meets the key for the first time. */
  see(key: string): boolean {
    return this.sql.see(this.name + key);
  }

  /** The item may be as it was. */
  doubt(key: string): void {
    this.sql.doubt.run(this.name + key);
  }

  /** It counts once the attempt is published. `null` removes the item. */
  edit(key: string, json: string | null): void {
    this.sql.edit.run(this.attempt, this.name + key, json);
  }

  defer(key: string, json: string): void {
    this.sql.defer.run(this.name + key, json);
  }

  *deferred(): Generator<[json: string, isDoubted: boolean]> {
    for (
      let after = 0, rows;
      (rows = this.sql.deferred.all(after, this.name)).length > 0;
      after = rows.at(-1)?.[0] ?? 0
    )
      for (const [, json, isDoubted] of rows) yield [json, isDoubted === 1];
  }

  *unseen(): Generator<[key: string, json: string, isDoubted: boolean]> {
    const { name } = this;
    for (
      let after = `${name}[`, rows;
      (rows = this.sql.unseen.all(after, `${name}\\`)).length > 0;
      after = rows.at(-1)?.[0] ?? ""
    )
      for (const [key, json, isDoubted] of rows) yield [key.slice(name.length), json, isDoubted === 1];
  }
}

/** The length of the digest that ends a change's identity. */
const VERSION_LENGTH = 8;

/** What delivery knows one change by, until the snapshot has moved past it. */
export function identityOfChange(name: string, key: string, version: string): string {
  return `^${name}${key}${version.slice(0, VERSION_LENGTH)}`;
}

/** `replaces`: the attempt takes the place of one that was published. */
export function publishEdits(database: Database, attempt: number, replaces: boolean): void {
  if (replaces) database.prepare("DELETE FROM published_attempts").run();
  database.prepare("INSERT OR IGNORE INTO published_attempts VALUES (?)").run(attempt);
}

/** For a new run. */
export function advanceSnapshots(database: Database): void {
  const [lastKept = 0] = database.prepare<[number]>("SELECT coalesce(max(item), 0) FROM snapshot_keys").get() ?? [];
  const edits = `FROM snapshot_items WHERE id > ${lastKept}`;
  const removed = "FROM snapshot_keys WHERE key IN (SELECT key FROM snapshot_items WHERE json IS NULL)";
  for (const sql of [
    `DELETE ${edits} AND attempt NOT IN published_attempts`,
    `DELETE FROM delivered_parts WHERE key > '^' AND key < '_'
       AND substr(key, 2, length(key) - ${VERSION_LENGTH + 1}) IN (SELECT key ${edits})`,
    `INSERT INTO snapshot_keys SELECT key, id ${edits} AND json IS NOT NULL ORDER BY id
       ON CONFLICT DO UPDATE SET item = excluded.item`,
    // If a page that is gone comes back, `once` must read it again.
    `DELETE FROM visited WHERE key IN (SELECT ${ITEM} ->> 3 ${removed})`,
    `DELETE ${removed}`,
    "DELETE FROM snapshot_items WHERE json IS NULL",
    "DELETE FROM published_attempts",
  ])
    database.prepare(sql).run();
}
