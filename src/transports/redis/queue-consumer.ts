// One machine's work for one crawl: takes tasks from its queue, runs them here, and queues their outcomes.
import type { Queue, Worker } from "bullmq";
import type { Redis } from "ioredis";
import { formatSize } from "../../values/units.ts";
import { failure, type Outcome, type Transport } from "../../tasks/task.ts";
import {
  afterGathering,
  bullmq,
  FORGOTTEN,
  isShared,
  openQueue,
  type OutcomeBatch,
  outcomeQueue,
  PREFIX,
  sizeCheckerFor,
  STALLS,
  SURE_BYTES,
  type TaskBatch,
  taskQueue,
  toWire,
} from "./protocol.ts";
import { Questions } from "./questions.ts";

/** More than an outcome's id and brackets take. */
const FRAME_BYTES = 64;

export class QueueConsumer {
  private readonly outcomes: Queue<OutcomeBatch, void, string, OutcomeBatch, void, string>;
  private readonly worker: Worker<TaskBatch>;
  private readonly questions: Questions;
  private outbox: { batch: OutcomeBatch; sent: Promise<unknown>; bytes: number } | undefined;
  private running = 0;
  private readonly takes: (bytes: number) => Promise<boolean>;

  constructor(crawl: string, redis: Redis, concurrency: number, run: Transport["run"]) {
    this.questions = new Questions(crawl, redis);
    this.outcomes = openQueue(outcomeQueue(crawl), redis);
    this.takes = sizeCheckerFor(redis);
    const perform = async ([id, task]: TaskBatch[number]): Promise<unknown> => {
      if (!isShared(task)) return this.send(id, failure("a worker refused this kind of task"));
      this.running++;
      const outcome = await run(task, { ask: this.questions.askFor(id) }).finally(() => this.running--);
      return this.send(id, toWire(outcome));
    };
    this.worker = new (bullmq().Worker)<TaskBatch>(
      taskQueue(crawl),
      async ({ data }) => void (await Promise.all(data.map(perform))),
      { ...STALLS, connection: redis, prefix: PREFIX, concurrency, runRetryDelay: 500 },
    );
    // The coordinator sends again whatever an outage loses.
    this.worker.on("error", () => undefined);
  }

  /** With `force`, tasks in hand are left for others. */
  async end(force: boolean): Promise<void> {
    await this.worker.close(force);
    this.questions.close();
    await this.outcomes.close();
  }

  /** Outcomes that come together travel together, while they are small. */
  private async send(id: number, outcome: Outcome): Promise<unknown> {
    const bytes = Buffer.byteLength(JSON.stringify(outcome)) + FRAME_BYTES;
    if (bytes > SURE_BYTES && !(await this.takes(bytes)))
      return this.send(id, {
        kind: "halt",
        cause: `Redis refuses a page's or an image's result of ${formatSize(bytes)}.`,
        fix: "Raise the server's proto-max-bulk-len, and run again.",
      });
    if (!this.outbox || this.outbox.bytes + bytes > SURE_BYTES) {
      const batch: OutcomeBatch = [];
      const sent = new Promise<void>((resolve) => afterGathering(this.running, resolve)).then(() => {
        this.outbox = undefined;
        return this.outcomes.add("outcomes", batch, FORGOTTEN);
      });
      this.outbox = { batch, sent, bytes: 0 };
    }
    this.outbox.bytes += bytes;
    this.outbox.batch.push([id, outcome]);
    return this.outbox.sent;
  }
}
