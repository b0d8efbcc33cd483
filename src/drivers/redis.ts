// Connects to Redis, for exports, start URLs and workers alike.
import type * as Ioredis from "ioredis";
import { lazy } from "../base/lazy.ts";
import { messageOf, Problem, UsageProblem } from "../base/problem.ts";
import { maskPasswords } from "../values/url.ts";

const ioredis = lazy<typeof Ioredis>("ioredis");

const CONNECT_MS = 5000;

/** The first connection must succeed. After that, the client reconnects by itself. */
export async function connectRedis(url: string, options: Ioredis.RedisOptions = {}): Promise<Ioredis.Redis> {
  const address = /^rediss?:\/\//.test(url) ? URL.parse(url) : null;
  if (!address || address.hash || address.pathname.includes("@"))
    throw new UsageProblem(
      "A Redis server's address is a URL that starts with redis:// or rediss://.",
      url.includes("@") ? "In its password, write # as %23, / as %2F and ? as %3F." : undefined,
    );
  const redis = new (ioredis().Redis)(url, {
    lazyConnect: true,
    connectTimeout: CONNECT_MS,
    retryStrategy: () => 500,
    // The client sends no server name, which hosted servers route by.
    ...(address.protocol === "rediss:" &&
      /[a-z]$/i.test(address.hostname) && { tls: { servername: address.hostname } }),
    ...options,
  } as object);
  let cause: unknown;
  redis.on("error", (error) => (cause ??= error));
  const timer = setTimeout(() => {
    cause ??= "it does not answer as Redis does";
    redis.disconnect();
  }, CONNECT_MS);
  try {
    await redis.connect();
    // The client stays in database 0, without a word, if the one asked for does not exist.
    await (redis.options.db ? redis.select(redis.options.db) : redis.ping());
    return redis;
  } catch (error) {
    redis.disconnect();
    throw new Problem(`Cannot reach ${maskPasswords(url)}: ${messageOf(cause ?? error).replace(/\.$/, "")}.`);
  } finally {
    clearTimeout(timer);
  }
}
