// A list of JSON objects, as scrapy-redis writes it. A set beside it notes which items the run has pushed.
import { connectRedis } from "../drivers/redis.ts";
import { Problem } from "../base/problem.ts";
import type { DatabaseKind, Outgoing } from "./sink.ts";

/** KEYS: the list, the set. ARGV: the run, then an id and its JSON for each item. */
const PUSH_ONCE = `
  if redis.call("SISMEMBER", KEYS[2], ARGV[1]) == 0 then
    redis.call("UNLINK", KEYS[2])
    redis.call("SADD", KEYS[2], ARGV[1])
  end
  for i = 2, #ARGV, 2 do
    if redis.call("SISMEMBER", KEYS[2], ARGV[i]) == 0 then
      redis.call("RPUSH", KEYS[1], ARGV[i + 1])
      redis.call("SADD", KEYS[2], ARGV[i])
    end
  end`;

const RETRACT = `
  for i = 2, #ARGV, 2 do
    if redis.call("SREM", KEYS[2], ARGV[i]) == 1 then redis.call("LREM", KEYS[1], -1, ARGV[i + 1]) end
  end`;

export const redis: DatabaseKind = {
  schemes: ["redis", "rediss"],
  takesKey: false,
  isRetryable: (error) => !/NOPERM|NOAUTH|WRONGTYPE|CROSSSLOT|MOVED/.test(String(error)),
  async open({ target, table, crawl, run, owner }) {
    const list = table ?? `${crawl}:items`;
    const written = `runcrawl:written:${list}:${owner}`;
    const client = await connectRedis(target, { maxRetriesPerRequest: 2, commandTimeout: 30_000 });
    const withScript =
      (script: string) =>
      async (batch: Outgoing[]): Promise<void> =>
        void (await client.eval(
          script,
          2,
          list,
          written,
          run,
          ...batch.flatMap(({ id, item }) => [id, JSON.stringify(item)]),
        ));
    try {
      const type = await client.type(list);
      if (type !== "none" && type !== "list")
        throw new Problem(`The Redis key ${list} holds a ${type}, not a list.`, "Name another with table.");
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
    return {
      write: withScript(PUSH_ONCE),
      retract: withScript(RETRACT),
      close: () => Promise.resolve(client.disconnect()),
    };
  },
};
