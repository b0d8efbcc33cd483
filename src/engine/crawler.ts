// The coordinator: begins pages while there is room, records what comes of them, and knows when the crawl is over.
import { setImmediate as nextTurn } from "node:timers/promises";
import type { SiteSpec } from "../extract/page-graph.ts";
import type { CacheSettings } from "../http/messages.ts";
import type { Job, Transport } from "../tasks/task.ts";
import { Cookies } from "../state/cookies.ts";
import type { Database } from "../state/database.ts";
import type { FetchRequest } from "./task-builder.ts";
import { type Fetched, Fetcher, type FetcherParts } from "./fetcher.ts";
import { Frontier, fullKey, type Lease, type PageRequest } from "../state/frontier.ts";
import { ChainStore } from "../state/chain-store.ts";
import { Outlines } from "../state/outlines.ts";
import { ChainJudge, type Judged } from "./chain-judge.ts";
import { Hosts } from "./hosts.ts";
import { Intake } from "./intake.ts";
import { ItemLog } from "../state/item-log.ts";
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
import { Session } from "./session.ts";
import { pageRequestFor, sitemapRequestFor, type Start, urlsOf } from "./starts.ts";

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
  /** It has a `changes` stage. */
  comparesRuns: boolean;
  /** Masks the crawl's secrets. */
  redact: (text: string) => string;
}

export interface CrawlerParts extends Pick<FetcherParts, "politeness" | "signal" | "tell"> {
  database: Database;
  run: string;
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
}

const SEEDS_A_TURN = 2000;

export class Crawler {
  readonly log: ItemLog;
  readonly frontier: Frontier;
  readonly intake: Intake;
  readonly scope: Scope;
  readonly chainJudge: ChainJudge;
  /** Items that the pipeline has taken have turned out to be from error pages. */
  hasRetracted = false;
  /** The limit that ended the crawl. */
  limit: "pages" | "items" | "time" | undefined;
  private readonly spec: CrawlSpec;
  private readonly parts: CrawlerParts;
  private readonly politeness: Politeness;
  private readonly fetcher: Fetcher;
  private readonly committer: PageCommitter;
  private readonly reuse: Reuse | undefined;
  private readonly keptReplies: KeptReplies;
  private session: Session | undefined;
  private phase: "preparing" | "crawling" | "over" = "preparing";
  private underWay = 0;

  constructor(spec: CrawlSpec, parts: CrawlerParts) {
    const { database, progress } = parts;
    this.spec = spec;
    this.parts = parts;
    this.politeness = parts.politeness;
    const scope = (this.scope = new Scope(spec.domains, progress.adopted));
    const { politeness } = parts;
    const hosts = new Hosts(politeness, spec.http, scope);
    const source: PageSource = { mayBegin: () => this.mayBegin(), begin: (host) => this.begin(host) };
    this.log = new ItemLog(database, progress);
    this.frontier = new Frontier(database, progress, spec.order);
    this.fetcher = new Fetcher({ ...parts, hosts, scope, cookies: new Cookies(database), redact: spec.redact });
    this.intake = new Intake({
      frontier: this.frontier,
      announce: (host) => politeness.offerPages(hosts.get(host), source),
      scope,
      progress,
      maxDepth: spec.limits.depth ?? Infinity,
      isLoggedIn: spec.site.login !== undefined,
    });
    const stores = {
      chains: new ChainStore(database, parts.run, progress.requested > 0),
      outlines: new Outlines(database),
    };
    this.committer = new PageCommitter({
      ...parts,
      ...spec,
      ...stores,
      frontier: this.frontier,
      intake: this.intake,
      log: this.log,
      pageLinks: spec.comparesRuns ? new PageLinks(database, parts.run) : undefined,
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
      fetchAgain: (request) => this.fetchPage(request, undefined, true),
      retriesFor: (url) =>
        parts.cache?.mode === "offline" ? 0 : hosts.settingsOf(hosts.get(new URL(url).host)).retries,
    });
    parts.signal.addEventListener("abort", () => {
      this.phase = "over";
      politeness.withdraw(source);
      this.log.end();
    });
  }

  /** Learns the crawl's own hosts from all of its start URLs, which also checks them. */
  learnHosts(): Promise<void> {
    const { login } = this.spec.site;
    if (login) this.scope.name(new URL(login.url));
    return this.eachStart(() => undefined);
  }

  /** Queues the start URLs of a new run, or takes up the queue of an old one. */
  async prepare(): Promise<void> {
    const { progress } = this.parts;
    await this.learnHosts();
    this.intake.announceAll();
    if (progress.seeded) return;
    await this.eachStart((start, index, url) => {
      const request = start.sitemap === undefined ? pageRequestFor(start, url) : sitemapRequestFor(index, url);
      if (
        (start.sitemap !== undefined || start.admits(url)) &&
        this.intake.offer({ ...request, isStart: true }, 0) === "queued"
      )
        progress.starts++;
    });
    progress.seeded = true;
  }

  async logIn(): Promise<void> {
    const { login, locations } = this.spec.site;
    if (!login || this.parts.cache?.mode === "offline") return;
    this.session = new Session(login, locations.login ?? "login", this.fetcher, () => this.politeness.pumpSoon());
    await this.session.logIn();
  }

  start(): void {
    if (this.phase === "preparing") this.phase = "crawling";
    this.advance();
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
    if (limit && this.frontier.pending > 0) this.parts.progress.hasUnfetched = true;
    this.hasRetracted = this.committer.conclude(limit !== undefined).some((entry) => entry <= this.log.lastRead);
    this.parts.database.commit();
    this.log.end();
  }

  /** Fetches and reads one page, and records nothing. */
  fetchPage(
    request: PageRequest,
    turn?: Host,
    needsFresh = false,
    unlessMatches?: FetchRequest["unlessMatches"],
  ): Promise<Fetched> {
    const { to: type, depth, pageNumber = 1, carry, referer, isStart } = request;
    const job: Job =
      request.sitemap === undefined
        ? { kind: "page", type, depth, pageNumber, carry, now: this.parts.now }
        : { kind: "sitemap" };
    return (this.session ?? this.fetcher).fetch(
      {
        request,
        job,
        referer,
        isStart,
        needsFresh,
        unlessMatches,
        renders: Boolean(this.spec.site.pages[type]?.render),
      },
      turn,
    );
  }

  /** The crawl's own hosts may keep their media behind the login too. */
  fetchMedia(wanted: FetchRequest): Promise<Fetched> {
    const { session, scope, fetcher } = this;
    return (session && scope.trusts(URL.parse(wanted.request.url)?.hostname ?? "") ? session : fetcher).fetch(wanted);
  }

  private async eachStart(visit: (start: Start, index: number, url: string) => void): Promise<void> {
    let count = 0;
    for (const [index, start] of this.spec.starts.entries()) {
      for await (const url of urlsOf(start)) {
        this.scope.name(url);
        visit(start, index, url.href);
        if (++count % SEEDS_A_TURN > 0) continue;
        await nextTurn();
        this.parts.signal.throwIfAborted();
      }
    }
  }

  private mayBegin(): boolean {
    const { progress, maxLead } = this.parts;
    const { pages = Infinity } = this.spec.limits;
    return (
      this.phase === "crawling" &&
      this.log.lead < maxLead &&
      progress.requested + this.underWay < pages &&
      !this.session?.renewal
    );
  }

  private begin(host: Host): boolean {
    try {
      const lease = this.frontier.take(host.name);
      if (lease) this.visit(lease, host).catch(this.parts.fail);
      return lease !== undefined;
    } catch (error) {
      this.parts.fail(error);
      return false;
    }
  }

  private async visit(lease: Lease, host: Host): Promise<void> {
    host.openPages++;
    this.underWay++;
    try {
      if (this.committer.spare(lease)) {
        this.frontier.finish(lease);
        await this.skipTurn(host);
      } else {
        const fetched = await this.fetchOrReuse(lease.request, host);
        const judged: Judged = this.chainJudge.judges(lease.request)
          ? await this.chainJudge.judge(lease, fetched)
          : fetched;
        if (this.phase === "over") return;
        this.committer.record(lease, judged);
        if (fetched.outcome.reply && judged.verdict?.kind !== "ended")
          this.keptReplies.add(lease, fetched.outcome.reply);
        this.frontier.finish(lease);
      }
    } finally {
      host.openPages--;
      this.underWay--;
      this.politeness.wake(host);
    }
    this.advance();
  }

  private fetchOrReuse(request: PageRequest, turn: Host): Promise<Fetched> {
    if (!this.reuse?.covers(request)) return this.fetchPage(request, turn);
    return this.reuse.fetch(
      request,
      (unlessMatches) => this.fetchPage(request, turn, false, unlessMatches),
      () => this.skipTurn(turn),
    );
  }

  /** The turn is kept for a moment, or a long run of pages that need no request would hold up everything else. */
  private async skipTurn(host: Host): Promise<void> {
    await Promise.resolve();
    this.politeness.release(host);
  }

  private advance(): void {
    const { progress, database, maxLead } = this.parts;
    if (this.phase !== "crawling") return;
    if (this.frontier.pending === 0) {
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
