// Writes down what came of a page. Each method runs without a pause, so all that it writes falls in one transaction.
import { usableUrl } from "../extract/links.ts";
import { paginateOf, type SiteSpec } from "../extract/page-graph.ts";
import type { Listing } from "../document/sitemap.ts";
import { describeWall } from "../extract/walls.ts";
import type { PageFacts } from "../values/expression.ts";
import { tally } from "../values/tally.ts";
import { requestKey } from "../values/url.ts";
import type { Item } from "../values/value.ts";
import { type Failure, failure, type PageResult, type Receipt } from "../tasks/task.ts";
import { ChainStore, type Part } from "../state/chain-store.ts";
import type { Database } from "../state/database.ts";
import { FailedPages } from "../state/failures.ts";
import { type ChainEvidence, type ChainVerdict, judgeChain } from "./chain-verdict.ts";
import type { Fetched } from "./fetcher.ts";
import type { Lease, PageRequest } from "../state/frontier.ts";
import type { Intake } from "./intake.ts";
import type { ItemLog } from "../state/item-log.ts";
import type { IncrementalState, Visit } from "../state/incremental-state.ts";
import { note, type Progress } from "../state/progress.ts";
import { Placeholders } from "./placeholders.ts";
import { pageRequestFor, sitemapRequestFor, type Start } from "./starts.ts";

export interface PageCommitterParts {
  database: Database;
  site: SiteSpec;
  starts: Start[];
  intake: Intake;
  log: ItemLog;
  incremental: IncrementalState;
  progress: Progress;
}

const END_OF_CHAIN = "past the last page";

export class PageCommitter {
  private readonly parts: PageCommitterParts;
  private readonly chains: ChainStore;
  private readonly placeholders: Placeholders;
  private readonly failed: FailedPages;

  constructor(parts: PageCommitterParts) {
    this.parts = parts;
    this.chains = new ChainStore(parts.database);
    this.placeholders = new Placeholders(parts.site, parts.log, parts.incremental);
    this.failed = new FailedPages(parts.database);
  }

  /** For `once`: if an earlier run took this page, follows its stored links and gives true. */
  spare(lease: Lease, key = lease.request.key): boolean {
    const { site, incremental, progress } = this.parts;
    const visit = site.pages[lease.request.to]?.once ? incremental.earlierVisit(key, lease.request.variant) : undefined;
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

  /** At the crawl's end: gives what earlier runs held back another try, though the site may no longer list it. */
  logOverdue(): void {
    const { log, incremental, progress } = this.parts;
    if (progress.hasOverdue) return;
    progress.hasOverdue = true;
    for (const { entry, visit } of incremental.overdue()) {
      const { id: _, items, ...head } = entry;
      const id = log.append({ ...head, isOverdue: true }, JSON.stringify(items), items.length);
      if (head.once && visit) incremental.addPage(head.once.key, head.once.variant, id, visit);
    }
  }

  /** A limit has ended the crawl. Part of a merged item would pass for the whole, so it is left out. */
  noteUnmerged(): void {
    const count = this.chains.unmerged;
    if (count > 0)
      this.parts.progress.notes.page["a merged item is left out, since a limit cut its chain short"] = { count };
  }

  private page(lease: Lease, result: PageResult & Receipt, url: string, keys: string[]): void {
    const { site, progress } = this.parts;
    const { to, chain = lease.id, pageNumber = 1, optional, variant } = lease.request;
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
    const isIncomplete = result.notes.some(({ kind }) => kind === "item") || undefined;
    const visits = site.pages[to]?.once ? keys.map((key): [string, Visit] => [key, visit]) : [];
    const goesOn = this.follow(lease, visit, url, staleness);
    for (const row of result.unlinkedRows) this.placeholders.forRow(row, facts);
    if (this.merges(to)) {
      this.chains.addPart(chain, { facts, items: JSON.parse(result.items) as Item[], visits, isIncomplete });
      return goesOn ? undefined : this.endChain(lease);
    }
    if (result.count === 0 && optional && site.pages[to]?.fields)
      return void this.placeholders.forPage(lease.request, facts, isIncomplete ?? false);
    this.logItems({ facts, visits, isIncomplete }, variant, result.items, result.count);
  }

  private logItems(
    { facts, visits, isIncomplete }: Omit<Part, "items">,
    variant: string | undefined,
    items: string,
    count: number,
  ): void {
    const { log, incremental } = this.parts;
    const once = visits[0] && { key: visits[0][0], variant };
    const entry = count > 0 ? log.append({ facts, once, isIncomplete }, items, count) : undefined;
    if (entry === undefined && isIncomplete) return;
    for (const [key, visit] of visits) incremental.addPage(key, variant, entry, visit);
  }

  /** Gives whether a next page was queued. */
  private follow({ id, request }: Lease, { links, next }: Visit, referer: string, staleness?: number): boolean {
    const { intake } = this.parts;
    const { depth, chain = id, pageNumber = 1, variant } = request;
    for (const link of links) {
      const added = intake.offer(link, depth + 1, referer);
      if (added === "refused" && link.optional) this.placeholders.forRow(link, this.factsOf(request, referer));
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
    if (isLoss && request.optional) this.placeholders.forPage(request, this.factsOf(request, request.url), false);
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
      ? this.placeholders.forPage(request, this.factsOf(request, request.url, status), !isGone)
      : undefined;
    this.failed.add(lease, cause, placeholder);
  }

  private endChain({ id, request }: Lease): void {
    if (!this.merges(request.to)) return;
    const merged = this.chains.merge(request.chain ?? id, Object.keys(request.carry ?? {}));
    if (merged) this.logItems(merged, request.variant, JSON.stringify(merged.items), merged.items.length);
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
