// Start URLs from a Redis key. They wait in a holding list until their run is over, so that a kill loses none.
import { randomUUID } from "node:crypto";
import type { Redis } from "ioredis";
import { parseStartUrl, type Start } from "../engine/starts.ts";
import { parseJson } from "../document/json.ts";
import { Problem } from "../base/problem.ts";
import type { Batch } from "../state/run-state.ts";
import { isWithin } from "../values/url.ts";
import { isTable, type Item, toText } from "../values/value.ts";

const MOST_A_RUN = 5000;

/** KEYS: the source, the holding list. ARGV: a new token, how many, and whether to take them or only look. */
const TAKE = `
  if redis.call("EXISTS", KEYS[2]) == 1 then return redis.call("LRANGE", KEYS[2], 0, -1) end
  local kind, last, found = redis.call("TYPE", KEYS[1]).ok, ARGV[2] - 1, {}
  if kind == "list" then found = redis.call("LRANGE", KEYS[1], 0, last)
  elseif kind == "zset" then found = redis.call("ZREVRANGE", KEYS[1], 0, last)
  elseif kind == "set" then found = redis.call("SRANDMEMBER", KEYS[1], ARGV[2])
  elseif kind ~= "none" then return redis.error_reply("it holds a " .. kind .. ", not a list, set or sorted set") end
  if #found > 0 and ARGV[3] == "take" then
    redis.call("RPUSH", KEYS[2], ARGV[1], unpack(found))
    if kind == "list" then redis.call("LTRIM", KEYS[1], #found, -1)
    else redis.call(kind == "set" and "SREM" or "ZREM", KEYS[1], unpack(found)) end
  end
  table.insert(found, 1, ARGV[1])
  return found`;

/** KEYS: the holding list, then the lists for malformed and for failed messages. ARGV: the token, how many are malformed, the messages. */
const RELEASE = `
  if redis.call("LINDEX", KEYS[1], 0) ~= ARGV[1] then return end
  for i = 3, #ARGV do redis.call("RPUSH", i <= ARGV[2] + 2 and KEYS[2] or KEYS[3], ARGV[i]) end
  redis.call("DEL", KEYS[1])`;

/** A plain URL, or scrapy-redis's JSON: `url`, `method`, `meta`, and any other key as a form field. */
export function startFrom(message: string, entry: Start, domains: string[] | undefined): Start | Problem {
  const json = message.trimStart().startsWith("{") ? parseJson(message) : { url: message };
  if (!isTable(json) || json instanceof Problem || typeof json.url !== "string")
    return new Problem("not a URL, nor JSON with a url");
  const { url, method: written, meta, ...form } = json as Item & { url: string };
  const method = (["GET", "POST", "PUT", "PATCH", "DELETE"] as const).find(
    (known) => known === toText(written ?? "GET").toUpperCase(),
  );
  if (!method) return new Problem("an unknown method");
  try {
    const { hostname } = parseStartUrl(url);
    if (domains && !isWithin(hostname, new Set(domains))) return new Problem("outside the crawl's domains");
  } catch {
    return new Problem("not an http or https URL");
  }
  // Only names that the file declares are carried, since columns are fixed before the first item.
  const carry =
    entry.carry &&
    Object.fromEntries(
      Object.entries(entry.carry).map(([name, usual]) => [name, (isTable(meta) ? meta[name] : undefined) ?? usual]),
    );
  return { ...entry, pushed: url, carry, method, ...(Object.keys(form).length > 0 && { form }) };
}

export class StartQueue {
  readonly key: string;
  private readonly redis: Redis;
  private readonly holding: string;

  constructor(redis: Redis, key: string, owner: string) {
    this.redis = redis;
    this.key = key;
    this.holding = `${key}:holding:${owner}`;
  }

  /** Gives what is held already, if anything is. A trial only looks. */
  async take(isFirst: boolean, isTrial: boolean): Promise<Batch> {
    const [token = "", ...messages] = (await this.redis.eval(
      TAKE,
      2,
      this.key,
      this.holding,
      randomUUID(),
      MOST_A_RUN,
      isTrial ? "look" : "take",
    )) as string[];
    return { holding: this.holding, token, messages, isFirst };
  }

  /** Does nothing if the batch has been released already. */
  async release({ holding, token }: Batch, malformed: string[], failed: string[]): Promise<void> {
    await this.redis.eval(
      RELEASE,
      3,
      holding,
      `${this.key}:malformed`,
      `${this.key}:failed`,
      token,
      malformed.length,
      ...malformed,
      ...failed,
    );
  }
}
