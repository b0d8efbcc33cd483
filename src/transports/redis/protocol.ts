// What a coordinator and its workers keep in Redis, and how tasks and outcomes are written there.
import { randomUUID } from "node:crypto";
import type * as Bullmq from "bullmq";
import type { Redis } from "ioredis";
import type { SiteSpec } from "../../extract/page-graph.ts";
import { connectRedis } from "../../drivers/redis.ts";
import { lazy } from "../../base/lazy.ts";
import { messageOf, Problem } from "../../base/problem.ts";
import { maskPasswords } from "../../values/url.ts";
import type { Answer, BrowserRequest, Outcome, Picture, Task } from "../../tasks/task.ts";

export const bullmq = lazy<typeof Bullmq>("bullmq");

export const PREFIX = "runcrawl";
/** A set of the names of the crawls under way. */
export const CRAWLS = `${PREFIX}:crawls`;
export const HEARTBEAT_MS = 1000;
/** A crawl whose coordinator has been silent this long is over. */
export const NOTICE_TTL_MS = 15_000;
/** A dead worker's tasks are free again after the lock has run out and two checks have seen it. */
export const STALLS = { lockDuration: 6000, lockRenewTime: 1500, stalledInterval: 1500, maxStalledCount: 100 };
const [MANY_TASKS, GATHERING_MS] = [64, 4];
export const FORGOTTEN = { removeOnComplete: true, removeOnFail: true };

/** What a worker must know of a crawl. */
export interface Notice {
  version: string;
  site: SiteSpec;
}

export type TaskBatch = [id: number, task: Task][];
export type OutcomeBatch = [id: number, outcome: Outcome][];

export interface Question {
  task: number;
  worker: string;
  number: number;
  asked: BrowserRequest;
}
export type AnswerMessage = [number: number, answer: Answer];

export const questionsKey = (crawl: string): string => `${PREFIX}:questions:${crawl}`;
export const answersKey = (crawl: string, worker: string): string => `${PREFIX}:answers:${crawl}:${worker}`;
export const noticeKey = (crawl: string): string => `${PREFIX}:notice:${crawl}`;
export const taskQueue = (crawl: string): string => `${crawl}-tasks`;
export const outcomeQueue = (crawl: string): string => `${crawl}-outcomes`;

/** While many tasks are under way, none is idle for a short wait, and the message that follows it carries more of them. */
export function afterGathering(tasksUnderWay: number, send: () => void): void {
  if (tasksUnderWay > MANY_TASKS) setTimeout(send, GATHERING_MS);
  else setImmediate(send);
}

export function openQueue<T>(name: string, connection: Redis): Bullmq.Queue<T, void, string, T, void, string> {
  const queue = new (bullmq().Queue)<T, void, string, T, void, string>(name, {
    connection,
    prefix: PREFIX,
    streams: { events: { maxLen: 10 } },
  });
  return queue.on("error", () => undefined);
}

/** Connects, and sees that queues work there. Once a crawl runs, BullMQ's errors are taken for an outage and waited out. */
export async function connectForQueues(url: string): Promise<Redis> {
  const redis = await connectRedis(url, { maxRetriesPerRequest: null });
  let queue: ReturnType<typeof openQueue> | undefined;
  try {
    await redis.info("server");
    queue = openQueue(`check-${randomUUID()}`, redis);
    await redis.smembers(CRAWLS);
    await queue.add("check", null);
    await queue.obliterate({ force: true });
    return redis;
  } catch (error) {
    redis.disconnect();
    throw new Problem(
      `Cannot share work through ${maskPasswords(url)}: ${messageOf(error).replace(/\.$/, "")}.`,
      `It needs one Redis 5 or later, or Valkey, that is no cluster, and the right to run INFO, and scripts on the keys ${PREFIX}:*.`,
    );
  } finally {
    await queue?.close();
  }
}

/** Redis takes no less, whatever `proto-max-bulk-len` is set to. */
export const SURE_BYTES = 1024 ** 2;

/**
 * Whether the server takes a message of this size. It hangs up on one that it does not, and the client would then send it
 * again for ever, so a connection of its own tries it first. Hosted servers do not tell their limit.
 */
export function sizeCheckerFor(redis: Redis): (bytes: number) => Promise<boolean> {
  let largest = SURE_BYTES;
  const takes = async (bytes: number): Promise<boolean> => {
    const probe = redis
      .duplicate({ lazyConnect: true, retryStrategy: null, maxRetriesPerRequest: 0 })
      .on("error", () => undefined);
    try {
      await probe.connect();
      return await probe.eval("return 1", 0, Buffer.alloc(bytes)).then(
        () => true,
        () => false,
      );
    } finally {
      probe.disconnect();
    }
  };
  return async (bytes) => {
    if (bytes <= largest) return true;
    largest = (await takes(2 * bytes)) ? 2 * bytes : (await takes(bytes)) ? bytes : largest;
    return bytes <= largest;
  };
}

/** Leaves nothing of a crawl in Redis. */
export async function erase(crawl: string, redis: Redis): Promise<void> {
  await redis.del(noticeKey(crawl), questionsKey(crawl));
  for (const name of [taskQueue(crawl), outcomeQueue(crawl)]) {
    const queue = openQueue(name, redis);
    await queue.obliterate({ force: true }).finally(() => queue.close());
  }
  await redis.srem(CRAWLS, crawl);
}

function mapPictures(outcome: Outcome, convert: (bytes: Uint8Array) => unknown): Outcome {
  if (outcome.kind !== "image") return outcome;
  const picture = ({ bytes, ext }: Picture): Picture => ({ ext, bytes: convert(bytes) as Uint8Array });
  return {
    ...outcome,
    ...picture(outcome),
    thumbs: Object.fromEntries(Object.entries(outcome.thumbs).map(([name, thumb]) => [name, picture(thumb)])),
  };
}

/** BullMQ carries JSON. */
export const toWire = (outcome: Outcome): Outcome =>
  mapPictures(outcome, (bytes) => Buffer.from(bytes).toString("base64"));
export const fromWire = (outcome: Outcome): Outcome =>
  mapPictures(outcome, (text) => Buffer.from(text as unknown as string, "base64"));

/** Only these are shared out: they write no file, hold no password, and run no code of the user's. */
export function isShared({ job, request }: Task): boolean {
  return (
    ((job.kind === "page" && !job.hasCode) || job.kind === "image") &&
    request.cache === undefined &&
    /^https?:/.test(request.url)
  );
}
