// One machine's work for one crawl: takes tasks from its queue, runs them here, and queues their outcomes.
import type { Queue, Worker } from "bullmq";
import type { Redis } from "ioredis";
import { failure, type Outcome, type Task } from "../../tasks/task.ts";
import {
  bullmq,
  FORGOTTEN,
  isShared,
  openQueue,
  type OutcomeBatch,
  outcomeQueue,
  PREFIX,
  STALLS,
  type TaskBatch,
  taskQueue,
  toWire,
} from "./protocol.ts";

export class QueueConsumer {
  private readonly outcomes: Queue<OutcomeBatch, void, string, OutcomeBatch, void, string>;
  private readonly worker: Worker<TaskBatch>;
  private outbox: { batch: OutcomeBatch; sent: Promise<unknown> } | undefined;

  constructor(crawl: string, redis: Redis, concurrency: number, run: (task: Task) => Promise<Outcome>) {
    this.outcomes = openQueue(outcomeQueue(crawl), redis);
    const perform = async ([id, task]: TaskBatch[number]): Promise<unknown> =>
      this.send(id, isShared(task) ? toWire(await run(task)) : failure("a worker refused this kind of task"));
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
    await this.outcomes.close();
  }

  /** Outcomes of one turn of the event loop travel together. */
  private send(id: number, outcome: Outcome): Promise<unknown> {
    if (!this.outbox) {
      const batch: OutcomeBatch = [];
      const sent = new Promise((resolve) => setImmediate(resolve)).then(() => {
        this.outbox = undefined;
        return this.outcomes.add("outcomes", batch, FORGOTTEN);
      });
      this.outbox = { batch, sent };
    }
    this.outbox.batch.push([id, outcome]);
    return this.outbox.sent;
  }
}
