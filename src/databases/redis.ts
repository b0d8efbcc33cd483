// A list of JSON objects, as scrapy-redis writes it. A set beside it notes which rows the run has pushed.
import type { Redis } from "ioredis";
import { Problem } from "../base/problem.ts";
import { connectRedis } from "../drivers/redis.ts";
import type { Change, DatabaseKind } from "./table.ts";

/**
 * KEYS: the list, the set. ARGV: the run, the number of rows to remove, then the id, mark and JSON of each row.
 * A row that a reader has taken cannot be removed, and its id then keeps any other version out.
 */
const APPLY = `
  if redis.call("SISMEMBER", KEYS[2], ARGV[1]) == 0 then
    redis.call("UNLINK", KEYS[2])
    redis.call("SADD", KEYS[2], ARGV[1])
  end
  for i = 3, #ARGV, 3 do
    if i <= 3 * ARGV[2] then
      if redis.call("SISMEMBER", KEYS[2], ARGV[i + 1]) == 1 and redis.call("LREM", KEYS[1], 1, ARGV[i + 2]) == 1 then
        redis.call("SREM", KEYS[2], ARGV[i], ARGV[i + 1])
      end
    elseif redis.call("SISMEMBER", KEYS[2], ARGV[i]) == 0 then
      redis.call("RPUSH", KEYS[1], ARGV[i + 2])
      redis.call("SADD", KEYS[2], ARGV[i], ARGV[i + 1])
    end
  end`;

async function setWith(run: string, prefix: string, client: Redis): Promise<string | undefined> {
  const match = `${prefix.replaceAll(/[*?[\]\\]/g, "\\$&")}*`;
  for await (const keys of client.scanStream({ match, count: 1000 }) as AsyncIterable<string[]>)
    for (const key of keys) if (await client.sismember(key, run)) return key;
  return undefined;
}

export const redis: DatabaseKind = {
  schemes: ["redis", "rediss"],
  takesKey: false,
  isQueue: true,
  isRetryable: (error) => !/NOPERM|NOAUTH|WRONGTYPE|CROSSSLOT|MOVED/.test(String(error)),
  async open({ target, table, crawl }, { run, state, isFromFormat1 }) {
    const list = table ?? `${crawl}:items`;
    const prefix = `runcrawl:written:${list}:`;
    let written = prefix + state;
    const client = await connectRedis(target, { maxRetriesPerRequest: 2, commandTimeout: 30_000 });
    try {
      const type = await client.type(list);
      if (type !== "none" && type !== "list")
        throw new Problem(`The Redis key ${list} holds a ${type}, not a list.`, "Name another with table.");
      if (isFromFormat1 && !(await client.sismember(written, run)))
        written = (await setWith(run, prefix, client)) ?? written;
      // This removes nothing, but a replica, a cluster or a user without the rights refuses it.
      await client.eval(
        'redis.call("LREM", KEYS[1], -1, ARGV[1]) redis.call("SREM", KEYS[2], "")',
        2,
        list,
        written,
        run,
      );
    } catch (error) {
      client.disconnect();
      throw error;
    }
    const send = ({ remove, add }: Change): Promise<unknown> =>
      client.eval(
        APPLY,
        2,
        list,
        written,
        run,
        remove.length,
        ...[...remove, ...add].flatMap(({ id, mark, json }) => [id, mark, json]),
      );
    return {
      async apply(changes, inOneTransaction) {
        if (inOneTransaction) await client.call("MULTI");
        try {
          for (const change of changes()) await send(change);
        } catch (error) {
          if (inOneTransaction) await client.call("DISCARD").catch(() => undefined);
          throw error;
        }
        const results = inOneTransaction ? ((await client.call("EXEC")) as unknown[]) : [];
        for (const result of results) if (result instanceof Error) throw result;
        return [];
      },
      close: () => Promise.resolve(client.disconnect()),
    };
  },
};
