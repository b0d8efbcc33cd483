// A list in Redis that one process reads. By these, a page in a worker's browser and the coordinator talk.
import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";
import { NOTICE_TTL_MS } from "./protocol.ts";

export async function post(redis: Redis, key: string, message: unknown): Promise<void> {
  await redis.pipeline().rpush(key, JSON.stringify(message)).pexpire(key, NOTICE_TTL_MS).exec();
}

/** Gives the way to stop. `onBreak` is called when messages may have been lost. */
export function readMailbox(
  redis: Redis,
  key: string,
  onMessage: (message: unknown) => void,
  onBreak?: () => void,
): () => void {
  const own = redis
    .duplicate()
    .on("error", () => undefined)
    .on("close", () => onBreak?.());
  let isOpen = true;
  const read = async (): Promise<void> => {
    const [, text] = (await own.blpop(key, 0).catch(() => sleep(100, undefined, { ref: false }))) ?? [];
    if (text !== undefined) onMessage(JSON.parse(text));
    if (isOpen) void read();
  };
  void read();
  return () => {
    isOpen = false;
    own.disconnect();
  };
}
