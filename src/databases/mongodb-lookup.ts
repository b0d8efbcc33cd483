// What a collection holds under a batch's keys. One query costs a tenth of an upsert for each document.
import { isDeepStrictEqual } from "node:util";
import type * as Mongodb from "mongodb";

/** `other`: it differs from what is stored, or that cannot be told. */
export type Standing = "new" | "same" | "other";

/** With several key fields, the query also finds other combinations of their values. */
const MOST_FOUND_FOR_EACH = 4;

/** Nothing unless MongoDB compares each part as we do. */
function identityOf(document: Mongodb.Document, key: string[]): string | undefined {
  const parts = key.map((name): unknown => document[name]);
  const isPlain = parts.every(
    (part) => typeof part === "string" || typeof part === "bigint" || Number.isSafeInteger(part),
  );
  return isPlain
    ? parts.map((part) => (typeof part === "string" ? JSON.stringify(part) : String(part))).join()
    : undefined;
}

export async function standingsOf(
  collection: Mongodb.Collection,
  documents: Mongodb.Document[],
  key: string[],
  session: Mongodb.ClientSession | undefined,
): Promise<Standing[]> {
  const unknown = documents.map((): Standing => "other");
  const identities = documents.map((document) => identityOf(document, key));
  if (identities.includes(undefined)) return unknown;
  const filter = Object.fromEntries(key.map((name) => [name, { $in: documents.map((one): unknown => one[name]) }]));
  const limit = MOST_FOUND_FOR_EACH * documents.length;
  const found = await collection
    .find(filter, { limit, useBigInt64: true, readPreference: "primary", session })
    .toArray();
  const stored = Map.groupBy(found, (document) => identityOf(document, key));
  if (found.length === limit || stored.has(undefined)) return unknown;
  const met = new Set<string | undefined>();
  return documents.map((document, index) => {
    const identity = identities[index];
    if (met.size === met.add(identity).size) return "other";
    const twins = stored.get(identity);
    if (!twins) return "new";
    const holdsAll = (twin: Mongodb.Document): boolean =>
      Object.entries(document).every(([name, value]) => isDeepStrictEqual(twin[name], value));
    return twins.every(holdsAll) ? "same" : "other";
  });
}
