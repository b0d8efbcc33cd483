// Items as MongoDB's documents, and what no document can hold.
import type * as Mongodb from "mongodb";
import { lazy } from "../base/lazy.ts";
import { formatSize } from "../values/units.ts";
import { type Columns, type Item, sizeOf, type Value } from "../values/value.ts";

export const driver = lazy<typeof Mongodb>("mongodb");

/** The server stores 16 MiB and 180 levels, of which the command around an upsert takes a little. */
const [MOST_BYTES, MOST_DEPTH] = [16 * 1024 ** 2 - 16_384, 170];

function flawIn(value: Value, depth: number): string | undefined {
  if (typeof value !== "object" || value === null) return undefined;
  if (depth > MOST_DEPTH) return `nests deeper than ${MOST_DEPTH} levels`;
  for (const [name, member] of Object.entries(value)) {
    const flaw = flawInName(name) ?? flawIn(member, depth + 1);
    if (flaw) return flaw;
  }
  return undefined;
}

function flawInName(name: string): string | undefined {
  return name.includes("\0") ? "has a key with NUL in it" : name === "_bsontype" ? "has the key _bsontype" : undefined;
}

export function refusalOf(item: Item): string | undefined {
  for (const [name, value] of Object.entries(item)) {
    const flaw = flawInName(name) ?? flawIn(value, 1);
    if (flaw) return `${name} ${flaw}, which MongoDB cannot store`;
  }
  if (sizeOf(item) < MOST_BYTES / 4 || driver().BSON.calculateObjectSize(item) <= MOST_BYTES) return undefined;
  const [largest] = Object.keys(item).toSorted((a, b) => sizeOf(item[b]) - sizeOf(item[a]));
  return `${largest} makes the item larger than the ${formatSize(MOST_BYTES)} that MongoDB can store`;
}

/** The driver would write a whole number past 32 bits as a double. */
function withLongs(value: Value, isInteger: boolean): unknown {
  if (Array.isArray(value)) return value.map((member) => withLongs(member, isInteger));
  if (typeof value === "object" && value !== null)
    return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, withLongs(member, false)]));
  if (typeof value === "number") return Number.isSafeInteger(value) && (value | 0) !== value ? BigInt(value) : value;
  const long = isInteger && typeof value === "string" && /^-?\d+$/.test(value) ? BigInt(value) : undefined;
  return long !== undefined && BigInt.asIntN(64, long) === long ? long : value;
}

export function documentOf(item: Item, columns: Columns): Mongodb.Document {
  const document: Mongodb.Document = { ...item };
  for (const [name, value] of Object.entries(item)) {
    const kind = columns.get(name) ?? "any";
    if (!kind.startsWith("number")) document[name] = withLongs(value, kind.startsWith("integer"));
  }
  return document;
}
