// Writes down what came of a page. Each method runs without a pause, so all that it writes falls in one transaction.
import { emptyValueOf } from "../extract/fields.ts";
import { usableUrl } from "../extract/links.ts";
import { mapSite, paginateOf, type SiteSpec } from "../extract/page-graph.ts";
import type { Listing } from "../document/sitemap.ts";
import { describeWall } from "../extract/walls.ts";
import type { PageFacts } from "../values/expression.ts";
import { digest } from "../base/hash.ts";
import { tally } from "../values/tally.ts";
import { requestKey } from "../values/url.ts";
import type { Item } from "../values/value.ts";
import { type Failure, failure, type PageResult, type Receipt } from "../tasks/task.ts";
import { ChainStore } from "../state/chain-store.ts";
import type { Database, Statement } from "../state/database.ts";
import { type ChainEvidence, type ChainVerdict, judgeChain } from "./chain-verdict.ts";
import type { Fetched } from "./fetcher.ts";
import type { Lease, PageRequest } from "../state/frontier.ts";
import type { Intake } from "./intake.ts";
import type { ItemLog } from "../state/item-log.ts";
import type { IncrementalState, Visit } from "../state/incremental-state.ts";
import { note, type Progress } from "../state/progress.ts";
import { pageRequestFor, sitemapRequestFor, type Start } from "./starts.ts";

export interface PageCommitterParts {
  database: Database;
  site: SiteSpec;
  starts: Start[];
  intake: Intake;
  log: ItemLog;
  memory: IncrementalState;
  progress: Progress;
}

const END_OF_CHAIN = "past the last page";

export class PageCommitter {
  private readonly parts: PageCommitterParts;
  private readonly chains: ChainStore;
  private readonly shapes: ReturnType<typeof mapSite>;
  private readonly saveFailure: Statement<[]>;

  constructor(parts: PageCommitterParts) {
    this.parts = parts;
    this.chains = new ChainStore(parts.database);
    this.shapes = mapSite(parts.site);
    this.saveFailure = parts.database.prepare("INSERT INTO failures VALUES (?, ?, ?, ?, ?)");
  }

  /** For `once`: if an earlier run took this page, follows its stored links and gives true. */
  spare(lease: Lease, key = lease.request.key): boolean {
    const { site, memory, progress } = this.parts;
    const visit = site.pages[lease.request.to]?.once ? memory.earlierVisit(key) : undefined;
    if (!visit) return false;
    progress.spared++;
    if (!this.follow(lease, visit, lease.request.url)) this.endChain(lease);
    return true;
  }

  record(lease: Lease, { outcome, request, redirected }: Fetched): void {
    const { progress, intake } = this.parts;
    progress.requested++;
    if (outcome.kind === "sitemap") return this.sitemap(lease.request.sitemap ?? 0, outcome, request.url);
    if (outcome.kind === "failure") return this.fail(lease, outcome);
    if (outcome.kind === "skipped") return this.skip(lease, outcome.reason, request.url, true);
    if (outcome.kind !== "page") throw new Error(`A page's task gave "${outcome.kind}".`);
    const isEmpty = outcome.count + outcome.links.length + outcome.unlinkedRows.length === 0;
    const sign =
      isEmpty && outcome.signs ? this.chains.wallIn(lease.request.chain ?? lease.id, outcome.signs) : undefined;
    if (sign !== undefined && this.judge(lease, { isWall: true }).kind === "blocked")
      return this.fail(lease, { kind: "failure", failureKind: "lasting", ...describeWall(sign) });
    if (
      redirected &&
      this.hasLostCount(lease.request, request.url) &&
      this.judge(lease, { isMissing: true }).kind === "ended"
    )
      return this.skip(lease, END_OF_CHAIN, lease.request.url, false);
    const keys = [lease.request.key];
    const final = redirected
      ? { key: requestKey(lease.request.to, request), variant: lease.request.variant }
      : lease.request;
    // A blank page is a failure wherever it is: many pages may redirect to one captcha.
    if (final.key !== lease.request.key && !outcome.blank) {
      if (!intake.claim(final)) return this.skip(lease, "redirected to a page already taken", lease.request.url, false);
      if (this.spare(lease, final.key)) return void progress.requested--;
      keys.push(final.key);
    }
    this.page(lease, outcome, request.url, keys);
  }

  /** A limit has ended the crawl. Part of a merged item would pass for the whole, so it is left out. */
  noteUnmerged(): void {
    const count = this.chains.unmerged;
    if (count > 0)
      this.parts.progress.notes.page["a merged item is left out, since a limit cut its chain short"] = { count };
  }

  private page(lease: Lease, result: PageResult & Receipt, url: string, keys: string[]): void {
    const { site, log, memory, progress } = this.parts;
    const { to, chain = lease.id, pageNumber = 1, optional } = lease.request;
    for (const found of result.notes)
      note(progress, found.kind === "unreadable" ? { ...found, subject: `${to}.${found.subject}` } : found);
    for (const [part, gave] of Object.entries({
      items: result.count,
      follow: result.links.length,
      paginate: result.next,
    })) {
      if (gave && !progress.fruitful.includes(`${to} ${part}`)) progress.fruitful.push(`${to} ${part}`);
    }
    if (result.signs && result.next && pageNumber === 1) this.chains.noteSigns(chain, result.signs);
    const verdict = this.judge(lease, {
      isBlank: result.blank,
      hasNext: result.next !== undefined,
      newRows: result.rowHashes ? this.chains.countNew(chain, result.rowHashes) : 1,
      newRuledOut: this.chains.countNew(chain, result.passedOver ?? []),
    });
    if (verdict.kind === "ended") return this.skip(lease, END_OF_CHAIN, url, false);
    if (verdict.kind === "blocked")
      return this.fail(
        lease,
        failure(
          `nothing found on a ${to} page`,
          "lasting",
          "A captcha or a redesign? runcrawl try shows what the selectors see.",
        ),
      );
    const { staleness } = verdict;
    const isNew = staleness !== undefined;
    progress.read++;
    const facts = this.factsOf(lease.request, url, result.status ?? 200, result.fetchedAt);
    const visit = { links: result.links, next: isNew ? result.next : undefined };
    const isWhole = !result.notes.some(({ kind }) => kind === "item");
    const visits = site.pages[to]?.once && isWhole ? keys.map((key): [string, Visit] => [key, visit]) : [];
    const goesOn = this.follow(lease, visit, url, staleness);
    let entry: number | undefined;
    for (const row of result.unlinkedRows) entry = this.placeholder(row.to, row.carry, facts) ?? entry;
    if (this.merges(to)) {
      this.chains.addPart(chain, { facts, items: JSON.parse(result.items) as Item[], visits });
      return goesOn ? undefined : this.endChain(lease);
    }
    if (result.count > 0) entry = log.append(facts, result.items, result.count);
    else if (optional && site.pages[to]?.fields) entry = this.placeholder(to, lease.request.carry, facts);
    for (const [key] of visits) memory.take(key, entry, visit);
  }

  /** Gives whether a next page was queued. */
  private follow({ id, request }: Lease, { links, next }: Visit, referer: string, staleness?: number): boolean {
    const { intake } = this.parts;
    const { depth, chain = id, pageNumber = 1, variant } = request;
    for (const link of links) {
      const added = intake.offer(link, depth + 1, referer);
      if (added === "refused" && link.optional) this.placeholder(link.to, link.carry, this.factsOf(request, referer));
    }
    return (
      next !== undefined &&
      intake.offer({ ...next, variant, chain, staleness, pageNumber: pageNumber + 1 }, depth, referer) === "queued"
    );
  }

  private sitemap(index: number, listing: Listing, from: string): void {
    const { starts, intake, progress } = this.parts;
    const start = starts[index];
    const notes: Parameters<typeof usableUrl>[2] = [];
    const usable = (written: string): string[] => [usableUrl(URL.parse(written, from), written, notes) ?? []].flat();
    progress.read++;
    if (!start) return;
    for (const url of listing.sitemaps.flatMap(usable)) intake.offer(sitemapRequestFor(index, url), 0);
    for (const url of listing.pages.flatMap(usable)) if (start.admits(url)) intake.offer(pageRequestFor(start, url), 0);
    for (const found of notes) note(progress, found);
  }

  /** `isLoss`: the page's content is not had by another way. */
  private skip(lease: Lease, reason: string, url: string, isLoss: boolean): void {
    const { progress } = this.parts;
    const { request } = lease;
    tally(progress.skipped, reason, url);
    if (isLoss && request.isStart) progress.skippedStarts++;
    if (isLoss && request.optional) this.placeholder(request.to, request.carry, this.factsOf(request, request.url));
    this.endChain(lease);
  }

  private fail(lease: Lease, { cause, fix, status }: Failure & Receipt): void {
    const { failures } = this.parts.progress;
    const { request } = lease;
    const isGone = status === 404 || status === 410;
    if (isGone && this.judge(lease, { isMissing: true }).kind === "ended")
      return this.skip(lease, END_OF_CHAIN, request.url, false);
    tally(failures.pages, cause, request.url, fix);
    if (!isGone || request.isStart || request.sitemap !== undefined) failures.counted++;
    if (request.isStart) failures.starts++;
    if (request.chain !== undefined) tally(failures.chains, cause, request.url);
    const placeholder = request.optional
      ? this.placeholder(request.to, request.carry, this.factsOf(request, request.url, status))
      : undefined;
    this.saveFailure.run(lease.id, request.url, cause, JSON.stringify(request), placeholder ?? null);
  }

  private endChain({ id, request }: Lease): void {
    const { log, memory } = this.parts;
    const merged = this.merges(request.to)
      ? this.chains.merge(request.chain ?? id, Object.keys(request.carry ?? {}))
      : undefined;
    const entry = merged?.items.length ? log.append(merged.facts, JSON.stringify(merged.items), 1) : undefined;
    for (const [key, visit] of merged?.visits ?? []) memory.take(key, entry, visit);
  }

  /** The item of an optional row whose page cannot be had. Under `once`, only one run gives it, though each tries the page. */
  private placeholder(page: string, carry: Item | undefined, facts: PageFacts): number | undefined {
    const { site, memory, log } = this.parts;
    const { fields = {}, once } = site.pages[page] ?? {};
    const key = once && digest(JSON.stringify([page, carry]));
    if (key && memory.earlierVisit(key)) return undefined;
    const blank = Array.from(this.shapes.get(page)?.columns.keys() ?? [], (name) => [name, emptyValueOf(fields[name])]);
    const entry = log.append({ ...facts, page }, JSON.stringify([{ ...Object.fromEntries(blank), ...carry }]), 1, true);
    if (key) memory.take(key, entry, { links: [] });
    return entry;
  }

  private factsOf(
    { to, depth, pageNumber = 1 }: PageRequest,
    url: string,
    status = 0,
    fetchedAt = new Date().toISOString(),
  ): PageFacts {
    return { url, page: to, pageNumber, depth, status, fetchedAt, crawl: this.parts.site.name };
  }

  private judge({ request }: Lease, seen: Partial<ChainEvidence>): ChainVerdict {
    const usual = { isMissing: false, isBlank: false, isWall: false, hasNext: false, newRows: 0, newRuledOut: 0 };
    const { to, chain, staleness = 0 } = request;
    return judgeChain({ ...usual, isGuessed: this.guessesNext(to), isFirst: chain === undefined, staleness, ...seen });
  }

  private merges(type: string): boolean {
    return paginateOf(this.parts.site.pages[type] ?? {})?.merge === true;
  }

  /** Past its last page, a site may redirect to the first, whose links then differ enough to look new. */
  private hasLostCount({ to, url, chain }: PageRequest, landing: string): boolean {
    const { param } = paginateOf(this.parts.site.pages[to] ?? {}) ?? {};
    const asked = chain === undefined || param === undefined ? null : new URL(url).searchParams.get(param);
    const { pathname, search } = new URL(landing);
    return asked !== null && !(pathname + search).match(/\d+/g)?.map(Number).includes(Number(asked));
  }

  /** A counted next page may not exist, which ends the chain well. One that the page pointed to must. */
  private guessesNext(type: string): boolean {
    const paginate = paginateOf(this.parts.site.pages[type] ?? {});
    if (!paginate) return false;
    const { param, url, form, json } = paginate;
    return param !== undefined || /\$(pageNumber|query)/.test(JSON.stringify([url, form, json]));
  }
}
