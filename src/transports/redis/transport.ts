// The transport for many machines. Redis holds only copies: the coordinator knows every open task, and sends again what is lost.
import { randomBytes } from "node:crypto";
import type { Queue, Worker } from "bullmq";
import type { Redis } from "ioredis";
import { version } from "../../../package.json";
import type { SiteSpec } from "../../extract/page-graph.ts";
import { formatDuration } from "../../values/units.ts";
import { atMost, unlessAborted } from "../../base/waiting.ts";
import type { Line, Outcome, Task, Transport } from "../../tasks/task.ts";
import { post, readMailbox } from "./mailbox.ts";
import * as wire from "./protocol.ts";
import { QueueConsumer } from "./queue-consumer.ts";

/** After an outage this long, the run stops, resumably. */
const OUTAGE_MS = 60_000;
/** Quick tasks share a job, which costs far more than they do. Slow ones each have their own, and so spread evenly. */
const [QUICK_MS, QUICK_TASKS_A_JOB] = [50, 16];

interface Open {
  task: Task;
  line: Line | undefined;
  resolve: (outcome: Outcome) => void;
  job?: string | undefined;
  /** How many checks in a row have not found its job. */
  missed: number;
}

export interface SharingSettings {
  url: string;
  /** Names the state, so that a resumed run clears what its killed predecessor left. */
  owner: string;
  /** How many tasks this machine takes at a time. */
  tasks: number;
  tell: (message: string) => void;
}

export class RedisTransport implements Transport {
  private readonly redis: Redis;
  private readonly local: Transport;
  private readonly settings: SharingSettings;
  private readonly crawl: string;
  private readonly notice: string;
  private readonly queue: Queue<wire.TaskBatch, void, string, wire.TaskBatch, void, string>;
  private readonly collector: Worker<wire.OutcomeBatch>;
  private readonly consumer: QueueConsumer | undefined;
  private readonly open = new Map<number, Open>();
  private readonly timer = setInterval(() => this.beat(), wire.HEARTBEAT_MS);
  private outbox: number[] = [];
  private stopAnswering: (() => void) | undefined;
  private lastId = 0;
  private latency = Infinity;
  private silentBeats = 0;
  private closed: Promise<void> | undefined;

  static async connect(site: SiteSpec, local: Transport, settings: SharingSettings): Promise<RedisTransport> {
    const redis = await wire.connectForQueues(settings.url);
    for (const crawl of await redis.smembers(wire.CRAWLS))
      if (crawl.startsWith(settings.owner)) await wire.erase(crawl, redis);
    const transport = new RedisTransport(redis, site, local, settings);
    await transport.announce();
    return transport;
  }

  private constructor(redis: Redis, site: SiteSpec, local: Transport, settings: SharingSettings) {
    this.redis = redis;
    this.local = local;
    this.settings = settings;
    this.crawl = `${settings.owner}-${randomBytes(4).toString("hex")}`;
    this.notice = JSON.stringify({
      version,
      site: { ...site, code: undefined, login: site.login && { url: "", check: site.login.check } },
    } satisfies wire.Notice);
    this.queue = wire.openQueue(wire.taskQueue(this.crawl), redis);
    const collect = ({ data }: { data: wire.OutcomeBatch }): Promise<void> =>
      Promise.resolve(data.forEach(([id, outcome]) => this.settle(id, outcome)));
    this.collector = new (wire.bullmq().Worker)(wire.outcomeQueue(this.crawl), collect, {
      ...wire.STALLS,
      connection: redis,
      prefix: wire.PREFIX,
      concurrency: 16,
      runRetryDelay: 500,
    });
    this.collector.on("error", () => undefined);
    const inTurn = atMost(settings.tasks);
    this.consumer =
      settings.tasks > 0
        ? new QueueConsumer(this.crawl, redis, settings.tasks, (task, line) => inTurn(() => local.run(task, line)))
        : undefined;
  }

  run(task: Task, line?: Line): Promise<Outcome> {
    if (!wire.isShared(task)) return this.local.run(task, line);
    if (line?.ask)
      this.stopAnswering ??= readMailbox(
        this.redis,
        wire.questionsKey(this.crawl),
        (question) => void this.answer(question as wire.Question),
      );
    return new Promise((resolve) => {
      this.open.set(++this.lastId, { task, line, resolve, missed: 0 });
      this.post(this.lastId);
    });
  }

  close(): Promise<void> {
    clearInterval(this.timer);
    this.stopAnswering?.();
    const leave = async (): Promise<void> => {
      await Promise.all([this.consumer?.end(true), this.collector.close(true), this.queue.close()]);
      await wire.erase(this.crawl, this.redis);
    };
    // If Redis is away, the notice runs out by itself and a worker clears the rest.
    return (this.closed ??= unlessAborted(leave(), AbortSignal.timeout(1000))
      .catch(() => undefined)
      .then(() => {
        this.redis.disconnect();
        return this.local.close();
      }));
  }

  private async answer({ task, worker, number, asked }: wire.Question): Promise<void> {
    const answer = (await this.open.get(task)?.line?.ask?.(asked)) ?? { cause: "its page has been read", isOwn: true };
    const message: wire.AnswerMessage = [number, answer];
    await post(this.redis, wire.answersKey(this.crawl, worker), message).catch(() => undefined);
  }

  /** An outcome that arrives twice counts once. */
  private settle(id: number, outcome: Outcome): void {
    this.latency =
      outcome.kind === "page" ? Math.min(this.latency, 4 * QUICK_MS) * 0.9 + (outcome.latency ?? 0) * 0.1 : Infinity;
    this.open.get(id)?.resolve(wire.fromWire(outcome));
    this.open.delete(id);
  }

  private post(id: number): void {
    if (this.outbox.push(id) === 1)
      wire.afterGathering(this.latency < QUICK_MS ? this.open.size : 0, () => this.flush());
  }

  private flush(): void {
    const jobs = [];
    while (this.outbox.length > 0) {
      const job = this.open.get(this.outbox[0] ?? 0)?.task.job;
      const isQuick = this.latency < QUICK_MS && job?.kind === "page" && !job.browser;
      const ids = this.outbox.splice(0, isQuick ? Math.max(QUICK_TASKS_A_JOB, this.open.size >> 3) : 1);
      const jobId = `t${++this.lastId}`;
      const data = ids.flatMap((id): wire.TaskBatch => {
        const open = this.open.get(id);
        return open ? [[id, Object.assign(open, { job: jobId, missed: 0 }).task]] : [];
      });
      jobs.push({ name: "tasks", data, opts: { ...wire.FORGOTTEN, jobId } });
    }
    this.queue.addBulk(jobs).catch(() => undefined);
  }

  private async announce(): Promise<void> {
    await this.redis.set(wire.noticeKey(this.crawl), this.notice, "PX", wire.NOTICE_TTL_MS);
    await this.redis.sadd(wire.CRAWLS, this.crawl);
  }

  private beat(): void {
    if (++this.silentBeats === 4) this.settings.tell("Redis does not answer. Waiting for it.");
    if (this.silentBeats * wire.HEARTBEAT_MS > OUTAGE_MS) {
      for (const { resolve } of this.open.values())
        resolve({ kind: "halt", cause: `Redis has not answered for ${formatDuration(OUTAGE_MS)}.` });
    }
    if (this.redis.status === "ready") this.check().catch(() => undefined);
  }

  /** A task whose job is gone, and whose outcome has not come by the next check, was lost. */
  private async check(): Promise<void> {
    await this.announce();
    this.silentBeats = 0;
    const entries = [...this.open];
    const found = await this.redis
      .pipeline(entries.map(([, { job = "" }]) => ["exists", this.queue.toKey(job)]))
      .exec();
    entries.forEach(([id, open], index) => {
      open.missed = found?.[index]?.[1] === 0 ? open.missed + 1 : 0;
      if (open.missed === 3 && this.open.has(id)) this.post(id);
    });
  }
}
