// Makes a PostgreSQL table fit the fields and the key. What its owner has made stays as it is.
import { randomUUID } from "node:crypto";
import type { Client } from "pg";
import type { Columns, FieldKind, ScalarKind } from "../values/value.ts";
import { keyIndexOf, listOf, quote } from "./sql.ts";

export interface Column {
  name: string;
  type: string;
}

export interface Shape {
  /** By field. A generated column is left out. */
  columns: Map<string, Column>;
  /** The table may refuse a row that fits the crawl file. */
  hasRules: boolean;
}

const TYPES: Record<ScalarKind, string> = {
  text: "text",
  number: "numeric",
  integer: "bigint",
  boolean: "boolean",
  date: "timestamp with time zone",
};

const COLUMNS = `SELECT attname AS name, format_type(atttypid, atttypmod) AS type, attnotnull AS "isRequired",
  attgenerated != '' AS "isGenerated" FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped`;
const UNIQUE_INDEXES = `SELECT indexrelid::regclass::text AS name, relname LIKE 'runcrawl\\_key\\_%' AS "isOurs",
  indpred IS NULL AND indexprs IS NULL AND indimmediate AS "isPlain",
  array(SELECT attname::text FROM pg_attribute WHERE attrelid = indrelid AND attnum = ANY (indkey)) AS names
  FROM pg_index JOIN pg_class ON oid = indexrelid WHERE indrelid = to_regclass($1) AND indisunique`;
const OTHER_RULES = `SELECT FROM pg_constraint WHERE conrelid = to_regclass($1)
  UNION ALL SELECT FROM pg_trigger WHERE tgrelid = to_regclass($1)`;

function typeOf(kind: FieldKind): string {
  if (kind === "any" || kind === "nested") return "jsonb";
  return kind.endsWith("[]") ? `${TYPES[kind.slice(0, -2) as ScalarKind]}[]` : TYPES[kind as ScalarKind];
}

/** Gives whether the table has a unique index of its owner's. */
async function fitKey(client: Client, table: string, key: string[]): Promise<boolean> {
  type Index = { name: string; isOurs: boolean; isPlain: boolean; names: string[] };
  const { rows } = await client.query<Index>(UNIQUE_INDEXES, [table]);
  const fits = ({ isPlain, names }: Index): boolean => isPlain && listOf(names.toSorted()) === listOf(key.toSorted());
  for (const index of rows) if (index.isOurs && !fits(index)) await client.query(`DROP INDEX ${index.name}`);
  // A table that was renamed has kept its index, whose name must not be needed again.
  if (key.length > 0 && !rows.some(fits))
    await client.query(`CREATE UNIQUE INDEX ${quote(keyIndexOf(randomUUID()))} ON ${table} (${listOf(key)})`);
  return rows.some(({ isOurs }) => !isOurs);
}

/** `table` is quoted. With no `key`, indexes are left alone. */
export async function shapeTable(client: Client, table: string, fields: Columns, key?: string[]): Promise<Shape> {
  const { rows } = await client.query<Column & { isRequired: boolean; isGenerated: boolean }>(COLUMNS, [table]);
  // A role that may only write rows is refused even this, if the table is there.
  if (rows.length === 0) await client.query(`CREATE TABLE IF NOT EXISTS ${table} ()`);
  const columns = new Map<string, Column>();
  let hasRules = rows.some(({ isRequired }) => isRequired);
  for (const [field, kind] of fields) {
    // A name that its owner did not quote is in lower case.
    const present =
      rows.find(({ name }) => name === field) ??
      rows.find(({ name }) => name === field.toLowerCase() && !fields.has(name));
    if (!present) await client.query(`ALTER TABLE ${table} ADD COLUMN ${quote(field)} ${typeOf(kind)}`);
    if (!present?.isGenerated) columns.set(field, present ?? { name: field, type: typeOf(kind) });
    hasRules ||= present !== undefined && present.type !== typeOf(kind);
  }
  const keyNames = key?.map((field) => columns.get(field)?.name ?? field);
  const hasOwnIndex = keyNames !== undefined && (await fitKey(client, table, keyNames));
  return { columns, hasRules: hasRules || hasOwnIndex || (await client.query(OTHER_RULES, [table])).rowCount !== 0 };
}
