// A worker's side of the talk: puts its pages' requests to the coordinator.
import { randomUUID } from "node:crypto";
import type { Redis } from "ioredis";
import type { Answer, Ask } from "../../tasks/task.ts";
import { post, readMailbox } from "./mailbox.ts";
import { type AnswerMessage, answersKey, type Question, questionsKey } from "./protocol.ts";

export class Questions {
  private readonly crawl: string;
  private readonly redis: Redis;
  private readonly name = randomUUID();
  private readonly open = new Map<number, (answer: Answer) => void>();
  private stopReading: (() => void) | undefined;
  private lastNumber = 0;

  constructor(crawl: string, redis: Redis) {
    this.crawl = crawl;
    this.redis = redis;
  }

  askFor(task: number): Ask {
    return (asked) =>
      new Promise((resolve) => {
        const { crawl, redis, name } = this;
        this.stopReading ??= readMailbox(
          redis,
          answersKey(crawl, name),
          (message) => this.settle(...(message as AnswerMessage)),
          () => this.failAll(),
        );
        const number = ++this.lastNumber;
        this.open.set(number, resolve);
        post(redis, questionsKey(crawl), { task, worker: name, number, asked } satisfies Question).catch(() =>
          this.failAll(),
        );
      });
  }

  close(): void {
    this.stopReading?.();
    this.failAll();
  }

  private settle(number: number, answer: Answer): void {
    this.open.get(number)?.(answer);
    this.open.delete(number);
  }

  private failAll(): void {
    for (const number of this.open.keys())
      this.settle(number, { cause: "the connection to Redis broke", isOwn: true, isLost: true });
  }
}
