// What SQLite and PostgreSQL have in common: how fields become columns, and a key an upsert.
import { type Columns, type Item, toText, type Value } from "../values/value.ts";

export const quote = (name: string): string => `"${name.replaceAll('"', '""')}"`;
export const listOf = (names: Iterable<string>): string => Array.from(names, quote).join(", ");
export const keyIndexOf = (table: string): string => `runcrawl_key_${table}`;

/** Neither database keeps a NUL in a text. */
export const textOf = (value: Value): string => toText(value).replaceAll("\0", "\ufffd");

/** Adds the fields that the crawl file does not name. Gives whether there were any. */
export function widen(columns: Columns, item: Item): boolean {
  const known = columns.size;
  for (const name in item) if (!columns.has(name)) columns.set(name, "any");
  return columns.size > known;
}

/** An empty key is stored as NULL, which a unique index lets repeat. */
export function valueIn(item: Item, name: string, key: string[]): Value {
  return item[name] === "" && key.includes(name) ? null : (item[name] ?? null);
}

/** The end of an INSERT that updates the row with the same key, and leaves the table's other columns alone. */
export function upsertClause(key: string[], names: Iterable<string>): string {
  // The key is the same already, and an identity column cannot be set.
  const settings = [...names]
    .filter((name) => !key.includes(name))
    .map((name) => `${quote(name)} = excluded.${quote(name)}`);
  const action = settings.length > 0 ? `UPDATE SET ${settings.join(", ")}` : "NOTHING";
  return key.length > 0 ? `ON CONFLICT (${listOf(key)}) DO ${action}` : "";
}
