// Queues a run's start URLs. Those that are counted out on one host come a few thousand at a time, as the queue runs low.
import { merged } from "../base/merged.ts";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Frontier } from "../state/frontier.ts";
import { note, type Progress } from "../state/progress.ts";
import type { Intake } from "./intake.ts";
import type { Scope } from "./scope.ts";
import {
  type OnSkip,
  pageRequestFor,
  type Seed,
  seedSeries,
  seedsOf,
  sitemapRequestFor,
  type Start,
} from "./starts.ts";

export interface SeederParts {
  starts: Start[];
  scope: Scope;
  intake: Intake;
  frontier: Frontier;
  progress: Progress;
  signal: AbortSignal;
  /** When the run began. */
  startedAt: string;
}

const [SEEDS_A_TURN, AHEAD] = [2000, 5000];
/** In place of a start's count of seeds that have been queued. */
const ALL = -1;

/** Nothing in its host varies, so the host is known without making every URL. */
function originOf({ url, sitemap, pushed }: Start): URL | null {
  const [origin] = (pushed === undefined && /^\s*https?:\/\/[^/?#{]+(?=[/?#]|$)/i.exec(url ?? sitemap ?? "")) || [];
  return origin === undefined ? null : URL.parse(origin);
}

export class Seeder {
  private readonly parts: SeederParts;
  /** The starts that have more to give, with their hosts. */
  private readonly unfinished = new Map<number, string>();
  private sinceTurn = 0;
  private readonly noteSkipped: OnSkip = (subject, example) =>
    note(this.parts.progress, { kind: "link", subject, example });

  constructor(parts: SeederParts) {
    this.parts = parts;
  }

  /** Some start has more, and few pages are queued for its host. */
  get isDue(): boolean {
    for (const host of this.unfinished.values()) if (this.parts.frontier.pendingOn(host) < AHEAD) return true;
    return false;
  }

  /** Also checks every line of a start file. */
  async learnHosts(): Promise<void> {
    const { starts, scope, startedAt } = this.parts;
    for (const start of starts) {
      const origin = originOf(start);
      if (origin) scope.name(origin);
      else
        for await (const { url } of seedsOf(start, startedAt)) {
          scope.name(url, start.pushed === undefined);
          if (this.isTurnOver()) await this.breathe();
        }
    }
  }

  async seed(): Promise<void> {
    const { starts, progress, startedAt } = this.parts;
    for (const [index, start] of progress.seeded ? [] : starts.entries()) {
      if (progress.seedCounts[index] === ALL) continue;
      const origin = originOf(start);
      if (origin) {
        this.unfinished.set(index, origin.host);
        await this.queueSome(index);
        continue;
      }
      for await (const seed of seedsOf(start, startedAt, this.noteSkipped)) {
        this.offer(seed, index);
        if (this.isTurnOver()) await this.breathe();
      }
      progress.seedCounts[index] = ALL;
    }
    this.settle();
  }

  async refill(): Promise<void> {
    for (const [index, host] of this.unfinished)
      if (this.parts.frontier.pendingOn(host) < AHEAD) await this.queueSome(index);
    this.settle();
  }

  private async queueSome(index: number): Promise<void> {
    const { starts, progress, startedAt } = this.parts;
    const start = starts[index] as Start;
    const series = seedSeries(start, startedAt, this.noteSkipped);
    const first = progress.seedCounts[index] ?? 0;
    for (let at = first; at < Math.min(series.count, first + 2 * AHEAD); at++) {
      const made = series.at(at);
      const seeds = Array.isArray(made) ? made : await made;
      for (const seed of seeds) this.offer(seed, index);
      progress.seedCounts[index] = at + 1;
      if (this.isTurnOver()) await this.breathe();
    }
    if ((progress.seedCounts[index] ?? 0) < series.count) return;
    progress.seedCounts[index] = ALL;
    this.unfinished.delete(index);
  }

  private settle(): void {
    if (this.unfinished.size === 0) Object.assign(this.parts.progress, { seeded: true, seedCounts: {} });
  }

  private offer({ start, url }: Seed, index: number): void {
    const { scope, intake, progress } = this.parts;
    scope.name(url, start.pushed === undefined);
    const isSitemap = start.sitemap !== undefined;
    const request = isSitemap ? sitemapRequestFor(index, url.href, start.carry) : pageRequestFor(start, url.href);
    if (
      (isSitemap || start.admits(url.href)) &&
      intake.offer(merged(request, { isStart: true as const }), 0) === "queued"
    )
      progress.starts++;
  }

  private isTurnOver(): boolean {
    return ++this.sinceTurn % SEEDS_A_TURN === 0;
  }

  private async breathe(): Promise<void> {
    await nextTurn();
    this.parts.signal.throwIfAborted();
  }
}
