// A collection. A document's `_id` is made of the run and the item, so writing it again adds nothing.
import type * as Mongodb from "mongodb";
import { hex } from "../base/hash.ts";
import { lazy } from "../base/lazy.ts";
import { Problem } from "../base/problem.ts";
import { toList } from "../values/value.ts";
import { type DatabaseKind, hasKey, type Outgoing } from "./sink.ts";

const driver = lazy<typeof Mongodb>("mongodb");

const DUPLICATE_KEY = 11_000;
const PATIENCE_MS = 5000;

function isOnlyRepeats(error: unknown): boolean {
  const failed =
    error instanceof driver().MongoBulkWriteError && !error.result.getWriteConcernError()
      ? toList(error.writeErrors as Mongodb.WriteError[])
      : [];
  return (
    failed.length > 0 && failed.every(({ code, errmsg }) => code === DUPLICATE_KEY && errmsg?.includes("index: _id_ "))
  );
}

export const mongodb: DatabaseKind = {
  schemes: ["mongodb", "mongodb+srv"],
  takesKey: true,
  isRetryable: (error) =>
    /network|selection|connection|closed|shutdown|primary|interrupted|timed out|ECONN/i.test(String(error)),
  async open({ target, table, crawl, key: given, columns, run, startedAt }) {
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
      socketTimeoutMS: 12 * PATIENCE_MS,
    });
    const collection = client.db().collection(table ?? crawl);
    try {
      // A write that matches nothing shows whether writes are allowed.
      await collection.updateOne({ _id: new ObjectId() }, { $set: { probe: true } });
      if (key.length > 0 && key[0] !== "_id")
        await collection
          .createIndex(Object.fromEntries(key.map((name) => [name, 1])))
          .catch((error: Mongodb.MongoError) => error.code === 85 || error.code === 86 || Promise.reject(error));
    } catch (error) {
      await client.close();
      throw error;
    }
    const seconds = Math.floor(startedAt / 1000)
      .toString(16)
      .padStart(8, "0");
    const idOf = ({ id }: Outgoing): Mongodb.ObjectId =>
      new ObjectId(seconds + hex("sha1", `${run} ${id}`).slice(0, 16));
    const insertOf = (outgoing: Outgoing): Mongodb.Document => ({ ...outgoing.item, _id: idOf(outgoing) });
    // `$eq` and `$literal` keep scraped text from being read as an operator or a path.
    const upsertOf = ({ item }: Outgoing): Mongodb.AnyBulkWriteOperation => ({
      updateOne: {
        filter: Object.fromEntries(key.map((name) => [name, { $eq: item[name] }])),
        update: [{ $replaceWith: { $mergeObjects: ["$$ROOT", { $literal: item }] } }],
        upsert: true,
      },
    });
    return {
      async write(batch) {
        const [keyed, plain] = [
          batch.filter(({ item }) => hasKey(item, key)),
          batch.filter(({ item }) => !hasKey(item, key)),
        ];
        if (keyed.length > 0) await collection.bulkWrite(keyed.map(upsertOf));
        if (plain.length > 0)
          await collection
            .insertMany(plain.map(insertOf), { ordered: false })
            .catch((error: unknown) => isOnlyRepeats(error) || Promise.reject(error as Error));
      },
      retract: async (batch) => void (await collection.deleteMany({ _id: { $in: batch.map(idOf) } })),
      close: () => client.close(),
    };
  },
};
