// The coordinator: begins pages while there is room, records what comes of them, and knows when the crawl is over.
import type { SiteSpec } from "../extract/page-graph.ts";
import type { CacheSettings } from "../http/messages.ts";
import { releaseData, type Transport } from "../tasks/task.ts";
import { Cookies } from "../state/cookies.ts";
import type { Database } from "../state/database.ts";
import type { Fetched, FetcherParts } from "./fetcher.ts";
import { PageFetcher } from "./page-fetcher.ts";
import { Frontier, fullKey, type Lease, type PageRequest } from "../state/frontier.ts";
import { ChainStore } from "../state/chain-store.ts";
import { FailedPages } from "../state/failures.ts";
import { Outlines } from "../state/outlines.ts";
import { ChainJudge, type Judged } from "./chain-judge.ts";
import { Hosts } from "./hosts.ts";
import { Intake } from "./intake.ts";
import { type Entry, ItemLog } from "../state/item-log.ts";
import type { IncrementalState } from "../state/incremental-state.ts";
import type { HttpOptions, Limits, Order } from "./options.ts";
import type { Progress } from "../state/progress.ts";
import { PageCommitter } from "./page-committer.ts";
import type { Host, PageSource } from "../politeness/host.ts";
import type { Politeness } from "../politeness/politeness.ts";
import { KeptReplies } from "../state/kept-replies.ts";
import { PageLinks } from "../state/page-links.ts";
import { ReusablePages } from "../state/reusable-pages.ts";
import { Reuse } from "./reuse.ts";
import { Scope } from "./scope.ts";
import { SessionSearches } from "./session-searches.ts";
import { Seeder } from "./seeder.ts";
import { queueListing, type SitemapParts } from "./sitemaps.ts";
import type { Start } from "./starts.ts";

/** The part of a plan that the engine runs. */
export interface CrawlSpec {
  site: SiteSpec;
  starts: Start[];
  http: HttpOptions;
  domains: string[] | undefined;
  order: Order;
  limits: Limits;
  /** Each run gives only what earlier ones did not. */
  isIncremental: boolean;
  /** Some stage asks which pages the run has missed. */
  tracksLinks: boolean;
  /** Masks the crawl's secrets. */
  redact: (text: string) => string;
  /** Masks this too, from now on. */
  keepSecret: (secret: string) => void;
}

export interface CrawlerParts extends Pick<FetcherParts, "politeness" | "signal" | "tell"> {
  database: Database;
  run: string;
  /** When the run began, which fixes `today`. */
  startedAt: string;
  progress: Progress;
  incremental: IncrementalState;
  transport: Transport;
  cache: CacheSettings | undefined;
  /** How many items the crawl may be ahead of the pipeline. */
  maxLead: number;
  /** Stops the run, resumably. */
  fail: (error: unknown) => void;
  /** Fixes `$fetchedAt`, for a recording. */
  now?: string | undefined;
  /** Each rendered page gives an inspection too. */
  inspects?: true | undefined;
}

/** Enough for the tabs of many workers. Each page that waits holds its reply in memory. */
const MOST_RENDERING = 64;

export class Crawler {
  readonly log: ItemLog;
  readonly frontier: Frontier;
  private readonly mostRendering: number;
  readonly intake: Intake;
  readonly scope: Scope;
  readonly chainJudge: ChainJudge;
  /** The limit that ended the crawl. */
  limit: "pages" | "items" | "time" | undefined;
  private readonly spec: CrawlSpec;
  private readonly parts: CrawlerParts;
  private readonly politeness: Politeness;
  readonly pageFetcher: PageFetcher;
  private readonly committer: PageCommitter;
  private readonly reuse: Reuse | undefined;
  private readonly keptReplies: KeptReplies;
  private readonly sitemaps: SitemapParts;
  private readonly seeder: Seeder;
  readonly searches: SessionSearches | undefined;
  private isChecking = false;
  private isSeeding = false;
  private phase: "preparing" | "crawling" | "over" = "preparing";
  private underWay = 0;

  constructor(spec: CrawlSpec, parts: CrawlerParts) {
    const { database, progress } = parts;
    this.spec = spec;
    this.parts = parts;
    this.mostRendering = Math.min(MOST_RENDERING, spec.http.concurrency ?? Infinity);
    this.politeness = parts.politeness;
    const scope = (this.scope = new Scope(spec.domains, progress.adopted));
    const { politeness } = parts;
    const hosts = new Hosts(politeness, spec.http, scope);
    const source: PageSource = { mayBegin: () => this.mayBegin(), begin: (host) => this.begin(host) };
    this.log = new ItemLog(database, progress);
    this.frontier = new Frontier(database, progress, spec.order);
    const cookies = new Cookies(database);
    this.pageFetcher = new PageFetcher(spec, {
      ...parts,
      hosts,
      scope,
      cookies,
      redact: spec.redact,
      cache: parts.cache && { ...parts.cache, reads: spec.site.reads },
    });
    this.intake = new Intake({
      frontier: this.frontier,
      announce: (host) => politeness.offerPages(hosts.get(host), source),
      scope,
      progress,
      maxDepth: spec.limits.depth ?? Infinity,
      isLoggedIn: spec.site.login !== undefined,
    });
    this.seeder = new Seeder({ ...parts, starts: spec.starts, scope, intake: this.intake, frontier: this.frontier });
    const stores = {
      chains: new ChainStore(database, parts.run, progress.requested > 0),
      outlines: new Outlines(database),
    };
    const pageLinks = spec.tracksLinks ? new PageLinks(database, parts.run) : undefined;
    this.sitemaps = {
      ...spec,
      intake: this.intake,
      progress,
      pageLinks,
      takeUnchanged: (host, request) => this.takeUnchanged(host, request),
    };
    this.committer = new PageCommitter({
      ...parts,
      ...spec,
      ...stores,
      frontier: this.frontier,
      intake: this.intake,
      log: this.log,
      pageLinks,
    });
    this.keptReplies = new KeptReplies(database);
    // The cache does the same by itself.
    this.reuse = parts.cache
      ? undefined
      : new Reuse(spec.site, spec.http, new ReusablePages(database, parts.run), progress);
    this.chainJudge = new ChainJudge({
      ...stores,
      site: spec.site,
      signal: parts.signal,
      isTaken: (request) => this.frontier.has(fullKey(request)),
      fetchAgain: (request) => this.pageFetcher.fetchPage(request, undefined, { needsFresh: true }),
      retriesFor: (url) =>
        parts.cache?.mode === "offline" ? 0 : hosts.settingsOf(hosts.get(new URL(url).host)).retries,
    });
    if (parts.cache?.mode !== "offline")
      this.searches = new SessionSearches({
        site: spec.site,
        progress,
        isSerial: spec.http.concurrency === 1,
        isDepthFirst: spec.order === "depth",
        hasCookies: (url) => cookies.header(url, hosts.settingsOf(hosts.get(new URL(url).host)).cookies) !== "",
        fetchPage: (request, inspects) =>
          this.pageFetcher.fetchPage(request, undefined, { needsFresh: true, inspects }),
        fetchData: async (request) =>
          (await this.pageFetcher.fetcher.fetch({ request, job: { kind: "resource" }, needsFresh: true })).outcome,
      });
    parts.signal.addEventListener("abort", () => {
      this.phase = "over";
      politeness.withdraw(source);
      this.log.end();
    });
  }

  get hasPagesLeft(): boolean {
    return this.frontier.pending > 0 || !this.parts.progress.seeded;
  }

  /** Learns the crawl's own hosts from all of its start URLs, which also checks them. */
  learnHosts(): Promise<void> {
    const { login } = this.spec.site;
    if (login) this.scope.name(new URL(login.url));
    return this.seeder.learnHosts();
  }

  /** Queues the start URLs of a new run, or takes up the queue of an old one. */
  async prepare(): Promise<void> {
    await this.learnHosts();
    this.intake.announceAll();
    await this.seeder.seed();
  }

  start(): void {
    if (this.phase === "preparing") this.phase = "crawling";
    this.advance();
  }

  entries(): AsyncIterable<Entry[]> {
    return this.log.read((count) => this.pulled(count));
  }

  /** The pipeline has taken items, which may leave room for more pages. */
  pulled(count: number): void {
    this.log.pulled += count;
    if (this.log.lead < this.parts.maxLead) this.politeness.pumpSoon();
  }

  /** Begins no more pages, and passes over those under way. Media can still be fetched. */
  end(limit?: Crawler["limit"]): void {
    if (this.phase === "over") {
      if (limit === "items") this.limit = limit;
      return;
    }
    this.phase = "over";
    this.limit = limit;
    if (limit !== "items" && limit) this.parts.progress.limit = limit;
    if (limit && this.hasPagesLeft) this.parts.progress.hasUnfetched = true;
    this.committer.conclude(limit !== undefined);
    this.parts.database.commit();
    this.log.end();
  }

  private mayBegin(): boolean {
    const { progress, maxLead } = this.parts;
    const { pages = Infinity } = this.spec.limits;
    return (
      this.phase === "crawling" &&
      this.log.lead < maxLead &&
      progress.requested + this.underWay < pages &&
      this.pageFetcher.fetcher.rendering < this.mostRendering &&
      // A page that waits for a retry has given its turn back.
      (this.underWay === 0 || this.spec.http.concurrency !== 1) &&
      !this.searches?.isDue &&
      !this.pageFetcher.isRenewing
    );
  }

  private begin(host: Host): boolean {
    const lease = this.attempt(() => this.frontier.take(host.name));
    if (lease) this.visit(lease, host).catch(this.parts.fail);
    return lease !== undefined;
  }

  private async visit(lease: Lease, host: Host): Promise<void> {
    host.openPages++;
    this.underWay++;
    try {
      if (this.committer.spare(lease)) {
        this.frontier.finish(lease);
        await this.skipTurn(host);
      } else {
        const fetching = this.fetchOrReuse(lease.request, host);
        const fetched = await (this.searches?.watch(lease.request, fetching) ?? fetching);
        const judged: Judged = this.chainJudge.judges(lease.request)
          ? await this.chainJudge.judge(lease, fetched)
          : fetched;
        const slices =
          judged.outcome.kind === "sitemap"
            ? queueListing(this.sitemaps, lease.request, judged.outcome, judged.request.url)
            : this.committer.followEarly(lease, judged);
        while (this.phase !== "over" && !slices.next().done) await new Promise(setImmediate);
        if (this.phase === "over") return;
        this.committer.record(lease, judged);
        if (fetched.outcome.reply && judged.verdict?.kind !== "ended")
          this.keptReplies.add(lease, fetched.outcome.reply);
        this.frontier.finish(lease);
        releaseData(fetched.outcome);
      }
    } finally {
      host.openPages--;
      this.underWay--;
      this.politeness.wake(host);
    }
    this.advance();
  }

  /** A page that needs no request need not wait for a turn, unless a limit or a chain's judge has a say. */
  private takeUnchanged(host: string, request: PageRequest): boolean {
    const { pages, items } = this.spec.limits;
    const mayBeTaken = (pages ?? items) === undefined && !this.chainJudge.judges(request);
    const fetched = mayBeTaken ? this.reuse?.unchanged(request) : undefined;
    if (fetched) this.committer.record(this.frontier.leaseFor(host, request), fetched);
    return fetched !== undefined;
  }

  private fetchOrReuse(request: PageRequest, turn: Host): Promise<Fetched> {
    if (!this.reuse?.covers(request)) return this.pageFetcher.fetchPage(request, turn);
    return this.reuse.fetch(
      request,
      (unlessMatches) => this.pageFetcher.fetchPage(request, turn, { unlessMatches }),
      () => this.skipTurn(turn),
    );
  }

  /** The turn is kept for a moment, or a long run of pages that need no request would hold up everything else. */
  private async skipTurn(host: Host): Promise<void> {
    await Promise.resolve();
    this.politeness.release(host);
  }

  private async refill(): Promise<void> {
    this.isSeeding = true;
    await this.seeder.refill();
    this.isSeeding = false;
    setImmediate(() => this.attempt(() => this.advance()));
  }

  private async checkSearches(): Promise<void> {
    this.isChecking = true;
    await this.searches?.check();
    this.isChecking = false;
    this.advance();
  }

  private attempt<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      return void this.parts.fail(error);
    }
  }

  private advance(): void {
    const { progress, database, maxLead } = this.parts;
    if (this.phase !== "crawling") return;
    if (this.searches?.isDue) {
      if (this.underWay === 0 && !this.isChecking) this.checkSearches().catch(this.parts.fail);
      return;
    }
    if (!this.isSeeding && this.seeder.isDue) this.refill().catch(this.parts.fail);
    if (!this.hasPagesLeft) {
      if (this.spec.isIncremental) this.intake.offerOverdue(new FailedPages(database), this.spec.site.pages);
      if (this.hasPagesLeft) return this.politeness.pumpSoon();
      if (this.spec.isIncremental) this.committer.logOverdue();
      return this.end();
    }
    if (progress.requested >= (this.spec.limits.pages ?? Infinity)) return this.end("pages");
    // The pipeline sees only what is committed, and must not be the one to wait.
    const { uncommitted } = this.log;
    const areFirst = uncommitted > 0 && uncommitted === progress.items;
    if (areFirst || uncommitted >= maxLead / 2) database.commit();
    this.politeness.pumpSoon();
  }
}
