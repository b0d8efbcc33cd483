// A collection. A document's `_id` is made of the run and the row, so writing it again adds nothing.
import type * as Mongodb from "mongodb";
import { hex } from "../base/hash.ts";
import { once } from "../base/lazy.ts";
import { Problem } from "../base/problem.ts";
import type { OutboxRow } from "../state/outbox.ts";
import { excerpt, toList } from "../values/value.ts";
import { documentOf, driver, refusalOf } from "./mongodb-documents.ts";
import { standingsOf } from "./mongodb-lookup.ts";
import { type Change, type DatabaseKind, hasKey, itemOf, type Refusal } from "./table.ts";

const DUPLICATE_KEY = 11_000;
const PATIENCE_MS = 5000;

const isRetryable = (error: unknown): boolean =>
  /network|selection|connection|closed|shutdown|primary|interrupted|timed out|ECONN/i.test(String(error));

/** The errors of single documents. Any other error is thrown again. */
function writeErrorsIn(error: unknown): Mongodb.WriteError[] {
  const isBulk = error instanceof driver().MongoBulkWriteError && !error.result.getWriteConcernError();
  const failed = isBulk ? toList(error.writeErrors as Mongodb.WriteError[]) : [];
  const isTheServers = ({ code, errmsg }: Mongodb.WriteError): boolean =>
    code !== DUPLICATE_KEY && (isRetryable(errmsg) || /quota|disk|authoriz/i.test(errmsg ?? ""));
  if (failed.length === 0 || failed.some(isTheServers)) throw error;
  return failed;
}

function reasonOf({ code, errmsg = "", errInfo }: Mongodb.WriteError): string {
  if (code === DUPLICATE_KEY)
    return `MongoDB's unique index ${/index: (\S+)/.exec(errmsg)?.[1] ?? ""} has this value already`;
  const field = /"(?:propertyName|missingProperties)":\[?"([^"]*)/.exec(JSON.stringify(errInfo ?? {}))?.[1];
  return `MongoDB refuses ${field ?? "it"}: ${excerpt(errmsg, 200)}`;
}

interface Write {
  row: OutboxRow;
  operation: Mongodb.AnyBulkWriteOperation;
  /** For an item with a key, which gets another try if its id is taken. */
  keyed?: Mongodb.Document | undefined;
}

/** `$eq` and `$literal` keep scraped text from being read as an operator or a path. */
function upsertOf(document: Mongodb.Document, key: string[], _id?: Mongodb.ObjectId): Mongodb.AnyBulkWriteOperation {
  const filter = Object.fromEntries(key.map((name) => [name, { $eq: document[name] as unknown }]));
  const merged = [_id ? { _id } : {}, "$$ROOT", { $literal: document }];
  return { updateOne: { filter, update: [{ $replaceWith: { $mergeObjects: merged } }], upsert: true } };
}

/** The key's index is not unique. Of two crawls that add one key at once, the second is refused by this. */
function idOfKey(document: Mongodb.Document, key: string[]): Mongodb.ObjectId {
  const { BSON, ObjectId } = driver();
  return new ObjectId(hex("sha1", BSON.EJSON.stringify(key.map((name): unknown => document[name]))).slice(0, 24));
}

/** The first one's id is taken: by another crawl, which may add the rest too, or by a document whose key was edited since. */
function asUpserts(writes: Write[], key: string[]): Write[] {
  return writes.map((write, place) => {
    const { row, keyed } = write;
    if (!keyed) return write;
    return place === 0
      ? { row, operation: upsertOf(keyed, key) }
      : { row, keyed, operation: upsertOf(keyed, key, idOfKey(keyed, key)) };
  });
}

export const mongodb: DatabaseKind = {
  schemes: ["mongodb", "mongodb+srv"],
  takesKey: true,
  isRetryable,
  refusals: () => refusalOf,
  async open({ target, table, crawl, key: given, columns }, { run, startedAt }) {
    const { MongoClient, ObjectId } = driver();
    if (!/^[^/]*\/\/[^/]*\/[^/?]/.test(target))
      throw new Problem(
        "A MongoDB address needs a database.",
        "Write it after the host, as in mongodb://localhost/shop.",
      );
    const key = given.length === 0 && columns.has("_id") ? ["_id"] : given;
    if (key.some((name) => /^\$|\./.test(name)))
      throw new Problem("In MongoDB, a key's name cannot hold a dot or start with $.", "Rename it with fields.");
    const client = new MongoClient(target, {
      ...(!target.includes("serverSelectionTimeoutMS") && { serverSelectionTimeoutMS: PATIENCE_MS }),
      // Unless asked, the server answers before a write is on its disk.
      ...(!/[?&]w=/.test(target) && { w: "majority" }),
      ...(!/[?&](j=|journal=|w=0)/.test(target) && { journal: true }),
      ...(!target.includes("socketTimeoutMS") && { socketTimeoutMS: 12 * PATIENCE_MS }),
    });
    const collection = client.db().collection(table ?? crawl);
    // A write that matches nothing shows whether writes are allowed.
    await collection.updateOne({ _id: new ObjectId() }, { $set: { probe: true } }).catch(async (error: unknown) => {
      await client.close();
      throw error;
    });
    const seconds = Math.floor(startedAt / 1000)
      .toString(16)
      .padStart(8, "0");
    const idOf = ({ mark }: OutboxRow): Mongodb.ObjectId =>
      new ObjectId(seconds + hex("sha1", `${run} ${mark}`).slice(0, 16));
    // Under a collation, keys that differ for us may be one for the server. A role may also lack the right to read.
    const canLookUp = once(() =>
      collection.options().then(
        ({ collation }) => collation === undefined,
        () => false,
      ),
    );
    const writesOf = async (rows: OutboxRow[], session?: Mongodb.ClientSession): Promise<Write[]> => {
      const entries = rows.map((row) => {
        const item = itemOf(row);
        return { row, document: documentOf(item, columns), isKeyed: hasKey(item, key) };
      });
      const keyed = entries.filter(({ isKeyed }) => isKeyed).map(({ document }) => document);
      const standings =
        keyed.length > 0 && (await canLookUp())
          ? await standingsOf(collection, keyed, key, session).catch((error: unknown) =>
              session || isRetryable(error) ? Promise.reject(error as Error) : [],
            )
          : [];
      const standingOf = new Map(keyed.map((document, place) => [document, standings[place]]));
      return entries.flatMap(({ row, document, isKeyed }): Write[] => {
        if (!isKeyed) return [{ row, operation: { insertOne: { document: { ...document, _id: idOf(row) } } } }];
        const standing = standingOf.get(document);
        if (standing === "same") return [];
        const _id = idOfKey(document, key);
        const operation =
          standing === "new" ? { insertOne: { document: { _id, ...document } } } : upsertOf(document, key, _id);
        return [{ row, operation, keyed: document }];
      });
    };
    const write = async (changes: Iterable<Change>, session?: Mongodb.ClientSession): Promise<Refusal[]> => {
      const refusals: Refusal[] = [];
      // Of two items with one key, the later wins.
      const ordered = key.length > 0;
      for (const { remove, add } of changes) {
        if (remove.length > 0) await collection.deleteMany({ _id: { $in: remove.map(idOf) } }, session && { session });
        for (let writes = await writesOf(add, session); writes.length > 0;) {
          const failed = await collection
            .bulkWrite(
              writes.map(({ operation }) => operation),
              { ordered, ...(session && { session }) },
            )
            .then(
              () => [],
              (error: unknown) => (session ? Promise.reject(error as Error) : writeErrorsIn(error)),
            );
          const [first] = failed;
          const isTaken = ({ errmsg }: Mongodb.WriteError): boolean => errmsg?.includes("index: _id_ ") === true;
          if (first && isTaken(first) && writes[first.index]?.keyed) {
            writes = asUpserts(writes.slice(first.index), key);
            continue;
          }
          for (const error of failed) {
            const { row, operation } = writes[error.index] as Write;
            // An item with no key finds its id taken only when it is written again.
            if (!isTaken(error) || "updateOne" in operation) refusals.push({ row, reason: reasonOf(error) });
          }
          writes = ordered && first ? writes.slice(first.index + 1) : [];
        }
      }
      return refusals;
    };
    const hasTransactions = once(async () => {
      const { setName, msg } = await client.db().command({ hello: 1 });
      return setName !== undefined || msg === "isdbgrid";
    });
    let isIndexed = key.length === 0 || key[0] === "_id";
    return {
      async apply(changes, inOneTransaction) {
        if (!isIndexed)
          await collection
            .createIndex(Object.fromEntries(key.map((name) => [name, 1])))
            .catch((error: Mongodb.MongoError) => error.code === 85 || error.code === 86 || Promise.reject(error));
        isIndexed = true;
        if (!inOneTransaction || !(await hasTransactions().catch(() => false))) return write(changes());
        const inTransaction = async (session: Mongodb.ClientSession): Promise<Refusal[]> => {
          session.startTransaction();
          await write(changes(), session);
          await session.commitTransaction();
          return [];
        };
        // A transaction has limits of time and size, and one refused document ends it.
        return client.withSession(inTransaction).catch(() => write(changes()));
      },
      close: () => client.close(),
    };
  },
};
