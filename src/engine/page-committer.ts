// Writes down what came of a page. Each method runs without a pause, so all that it writes falls in one transaction.
import type { Link } from "../extract/links.ts";
import { isList } from "../extract/page-graph.ts";
import type { ChainPage } from "../state/chain-pages.ts";
import type { Database } from "../state/database.ts";
import type { Lease } from "../state/frontier.ts";
import type { IncrementalState, Visit } from "../state/incremental-state.ts";
import { asLogged, type EntryHead, type ItemLog, type LoggedItems } from "../state/item-log.ts";
import { figuresOf, note, noteFruitful, type Progress, typeOf } from "../state/progress.ts";
import { PageSampler } from "../state/samples.ts";
import { failure, type PageResult, type Receipt } from "../tasks/task.ts";
import { tally, untally } from "../values/tally.ts";
import { formatCount } from "../values/units.ts";
import { keyWithTracking, requestKey } from "../values/url.ts";
import type { Item } from "../values/value.ts";
import type { Judged } from "./chain-judge.ts";
import { MOST_IDLE_PAGES } from "./chain-verdict.ts";
import { EndlessSites } from "./endless-sites.ts";
import { factsOf, FailureRecorder } from "./failure-recorder.ts";
import { Merger } from "./merger.ts";
import { NextPages, type NextPagesParts } from "./next-pages.ts";
import { nothingFound, PageAudit } from "./page-audit.ts";
import { Placeholders } from "./placeholders.ts";

export interface PageCommitterParts extends NextPagesParts {
  database: Database;
  log: ItemLog;
  incremental: IncrementalState;
  progress: Progress;
  maxLead: number;
  tell: (level: "notice", message: string) => void;
}

const MOST_WAITING_CHAINS = 100;

const LINKS_A_SLICE = 20_000;

export class PageCommitter {
  private readonly parts: PageCommitterParts;
  private readonly placeholders: Placeholders;
  private readonly failures: FailureRecorder;
  private readonly merger: Merger;
  private readonly nextPages: NextPages;
  private readonly audit: PageAudit;
  private readonly endless: EndlessSites;
  private readonly sampler: PageSampler;
  private readonly followed = new WeakMap<Link[], Link[]>();

  constructor(parts: PageCommitterParts) {
    const { database, site, progress } = parts;
    this.parts = parts;
    this.sampler = new PageSampler(database);
    this.placeholders = new Placeholders(site, parts.log, parts.incremental);
    this.failures = new FailureRecorder(database, site, progress, this.placeholders);
    this.audit = new PageAudit(parts);
    this.endless = new EndlessSites(parts.frontier, (message) => parts.tell("notice", message));
    this.merger = new Merger({
      ...parts,
      mostWaiting: Math.min(MOST_WAITING_CHAINS, parts.maxLead),
      log: (whole, variant) => void this.logItems(whole, variant, asLogged(whole.items)),
    });
    this.nextPages = new NextPages(parts, this.merger);
  }

  /** For `once`: if an earlier run took this page, follows its stored links and gives true. */
  spare(lease: Lease, key = lease.request.key): boolean {
    const { site, incremental, progress } = this.parts;
    const { to, variant, url } = lease.request;
    if (!site.pages[to]?.once) return false;
    const former = keyWithTracking(to, lease.request);
    const visit = incremental.earlierVisit(key, variant) ?? (former && incremental.earlierVisit(former, variant));
    if (!visit) return false;
    this.parts.pageLinks?.noteUnread(lease.request.key);
    progress.spared++;
    progress.sparedItems += visit.items ?? Number(site.pages[to]?.fields !== undefined);
    figuresOf(progress, to).spared++;
    this.follow(lease, visit, url);
    this.nextPages.goOn(lease, visit.next, url);
    return true;
  }

  /**
   * Queues the links of a page that has very many, a slice at a time, so that Ctrl-C is heard between slices. If the run is
   * cut off before `record`, the page is read again and its links are found to be seen.
   */
  *followEarly(lease: Lease, { outcome, request, verdict }: Judged): Generator<void> {
    if (outcome.kind !== "page" || verdict || outcome.links.length <= LINKS_A_SLICE) return;
    // One of these may give an item, which must be committed with its page.
    if (outcome.links.some(({ optional }) => optional)) return;
    const links = this.endless.linksToFollow(lease.request, outcome, this.parts.progress);
    this.followed.set(outcome.links, links);
    for (let start = 0; start < links.length; start += LINKS_A_SLICE)
      yield this.follow(lease, { links: links.slice(start, start + LINKS_A_SLICE) }, request.url);
  }

  record(lease: Lease, judged: Judged): void {
    const { progress, intake } = this.parts;
    const { outcome, request, redirected, verdict } = judged;
    const asked = lease.request;
    progress.requested++;
    figuresOf(progress, typeOf(asked)).requested++;
    if (verdict?.kind === "ended") return this.passOver(lease, "past the last page");
    if (verdict?.kind === "endless") {
      const fix = "If the list ends there, say so with paginate's max or until.";
      return this.failures.fail(
        lease,
        failure(`${formatCount(MOST_IDLE_PAGES)} pages in a row gave nothing new`, "lasting", fix),
      );
    }
    if (outcome.kind === "sitemap") return void progress.read++;
    if (outcome.kind === "failure") return this.failures.fail(lease, outcome);
    if (outcome.kind === "skipped") {
      if (this.failures.skip(lease, outcome, request.url)) return;
      this.parts.pageLinks?.noteUnread(asked.key);
      return this.nextPages.end(lease);
    }
    if (outcome.kind !== "page") throw new Error(`A page's task gave "${outcome.kind}".`);
    const wasClosed =
      asked.trail?.wasClosed ?? (outcome.breaksOff && this.parts.outlines.ofType(asked.to, request.url)?.isClosed);
    if (wasClosed && outcome.isClosed === false)
      return this.failures.fail(
        lease,
        failure("it is cut short: it lacks the closing tags that earlier pages had", "transient"),
      );
    const misled = redirected ? this.audit.judgeRedirect(asked, request) : undefined;
    if (misled) return this.failures.fail(lease, misled);
    this.count(asked.to, outcome);
    const leadsOn = verdict !== undefined && "leadsOn" in verdict && verdict.leadsOn;
    if (verdict?.kind === "repeats") {
      tally(
        progress.skipped,
        outcome.isEmpty ? "it has no rows, but leads on" : "its rows are all repeats",
        request.url,
      );
      return this.nextPages.goOnFrom(lease, outcome, request.url);
    }
    if (outcome.blank && !leadsOn) return this.failures.fail(lease, nothingFound(asked.to));
    const keys = [asked.key];
    const final = redirected ? { key: requestKey(asked.to, request), variant: asked.variant } : asked;
    // Many pages may redirect to one that has no rows, and each of them must be judged.
    if (final.key !== asked.key && !outcome.isEmpty) {
      if (!intake.claim(final) && !this.nextPages.merges(asked.to)) {
        if (outcome.fingerprint)
          this.audit.noteRead(outcome.fingerprint, { lease, url: request.url, wasRead: false, filled: outcome.filled });
        return this.passOver(lease, "redirected to a page already taken");
      }
      if (this.spare(lease, final.key)) {
        figuresOf(progress, asked.to).requested--;
        return void progress.requested--;
      }
      keys.push(final.key);
    }
    if (this.endless.isOwnParent(asked, outcome.fingerprint))
      return this.passOver(lease, "it is the page above it again, under a longer path");
    const isTwin = outcome.listName !== undefined && !intake.claim({ key: outcome.listName, variant: asked.variant });
    const result = leadsOn || !outcome.next ? outcome : { ...outcome, next: undefined };
    const repeats = isTwin ? [...Array.from({ length: result.count }).keys()] : (judged.repeats ?? []);
    this.page(lease, this.withoutRepeats(result, new Set(repeats), request.url), request.url, keys);
    if (result.rowHashes) this.nextPages.goOnFrom(lease, result, request.url);
  }

  /** The crawl has ended, at a limit or with nothing left. */
  conclude(isLimited: boolean): void {
    const { log, incremental, progress } = this.parts;
    const { open } = this.merger;
    // Part of a merged item would pass for the whole.
    if (isLimited && open > 0)
      progress.notes.page["a merged item is left out, since a limit cut its pages short"] = { count: open };
    this.merger.flush();
    for (const [{ lease, entry, wasRead }, verdict] of this.audit.failures()) {
      if (wasRead) progress.read--;
      else untally(progress.skipped, "redirected to a page already taken");
      if (entry !== undefined) log.retract(entry);
      incremental.forgetPage(lease.request.key, entry);
      this.failures.fail(lease, verdict);
    }
  }

  /** Gives what earlier runs held back another try, though the site may no longer list it. */
  logOverdue(): void {
    const { log, incremental, progress } = this.parts;
    if (progress.hasOverdue) return;
    progress.hasOverdue = true;
    for (const { entry, visit } of incremental.overdue()) {
      const { id: _, items, ...head } = entry;
      const id = log.append({ ...head, isOverdue: true }, asLogged(items));
      if (head.once && visit) incremental.addPage(head.once.key, head.once.variant, id, visit);
    }
  }

  private count(type: string, result: PageResult): void {
    const { progress } = this.parts;
    const figures = figuresOf(progress, type);
    figures.hasRows ||= !result.isEmpty;
    figures.mostFilled = Math.max(figures.mostFilled, result.filled);
    for (const found of result.notes)
      note(progress, found.kind === "unreadable" ? { ...found, subject: `${type}.${found.subject}` } : found);
    if (result.count > 0) noteFruitful(progress, type, "items");
    if (result.links.length > 0) noteFruitful(progress, type, "follow");
    if (result.next) noteFruitful(progress, type, "paginate");
  }

  private page(lease: Lease, result: PageResult & Receipt, url: string, keys: string[]): void {
    const { site, progress, outlines } = this.parts;
    const { to, chain = lease.id, optional, variant } = lease.request;
    const { outline, isEmpty, filled, next, count } = result;
    progress.read++;
    this.sampler.add(lease.request, result);
    if (outline && !isEmpty && (next || (!result.mayBeWall && this.audit.isModel(to, url, filled))))
      outlines.save(to, url, next && chain, {
        ...this.audit.withFills(to, outline, filled),
        isClosed: result.isClosed,
      });
    if (isEmpty && !result.blank) this.audit.noteOdd({ lease, url, wasRead: true, filled, outline });
    if (isEmpty && outline && this.audit.showsError(to, url, outline))
      this.parts.pageLinks?.noteUnread(lease.request.key);
    const facts = factsOf(site.name, lease.request, url, result.status ?? 200, result.fetchedAt);
    facts.roughDates = result.roughDates;
    if (result.replyFacts) Object.assign(facts, result.replyFacts);
    const isIncomplete = result.notes.some(({ kind }) => kind === "item") || result.isPartial || undefined;
    if (isIncomplete) this.parts.pageLinks?.noteUnread(lease.request.key);
    const followed = this.followed.get(result.links);
    const links = followed ?? this.endless.linksToFollow(lease.request, result, progress);
    const visit = { links, next, items: this.nextPages.merges(to) && chain !== lease.id ? 0 : count };
    // A page that gave nothing may have been an error, and costs little to read again.
    const visits = site.pages[to]?.once && !isEmpty ? keys.map((key): [string, Visit] => [key, visit]) : [];
    if (!followed) this.follow(lease, visit, url);
    for (const row of result.unlinkedRows)
      if (this.placeholders.forRow(row, facts) === undefined) this.parts.pageLinks?.noteUnread(lease.request.key);
    if (this.nextPages.merges(to))
      this.merger.add(chain, { facts, key: keys[0], items: JSON.parse(result.items) as Item[], visits, isIncomplete });
    else if (count === 0 && optional && site.pages[to]?.fields)
      this.placeholders.forPage(lease.request, facts, isIncomplete ?? false);
    else {
      const odd = outline && count > 0 && !isList(site.pages[to]) && { lease, url, wasRead: true, filled, outline };
      const isDoubtful = odd && this.audit.judgeSparse(odd) ? true : undefined;
      const entry = this.logItems({ facts, visits, isIncomplete, isDoubtful }, variant, result);
      if (odd) this.audit.noteOdd({ ...odd, entry });
      if (result.fingerprint) this.audit.noteRead(result.fingerprint, { lease, url, wasRead: true, entry, filled });
    }
  }

  private withoutRepeats<T extends PageResult>(result: T, repeats: Set<number>, url: string): T {
    if (repeats.size === 0) return result;
    tally(this.parts.progress.notes.page, "it repeats rows of another page of its list, which are left out", url);
    const items = (JSON.parse(result.items) as Item[]).filter((_, at) => !repeats.has(at));
    return { ...result, ...asLogged(items) };
  }

  private logItems(
    { facts, visits, isIncomplete, isDoubtful }: Omit<ChainPage, "items"> & Pick<EntryHead, "isDoubtful">,
    variant: string | undefined,
    logged: LoggedItems,
  ): number | undefined {
    const { log, incremental } = this.parts;
    const once = visits[0] && { key: visits[0][0], variant };
    const entry = logged.count > 0 ? log.append({ facts, once, isIncomplete, isDoubtful }, logged) : undefined;
    if (entry !== undefined || !isIncomplete)
      for (const [key, visit] of visits) incremental.addPage(key, variant, entry, visit);
    return entry;
  }

  private follow({ request }: Lease, { links }: Pick<Visit, "links">, referer: string): void {
    for (const link of links) {
      const added = this.parts.intake.offer(link, request.depth + 1, referer);
      // Pages of one type that link to each other would make a record of every link on the site.
      if (added === "queued" || (added === "seen" && link.to !== request.to))
        this.parts.pageLinks?.add(link.key, request.key);
      if (added === "refused" && link.optional)
        this.placeholders.forRow(link, factsOf(this.parts.site.name, request, referer));
    }
  }

  /** Nothing is lost by leaving the page out. */
  private passOver(lease: Lease, reason: string): void {
    tally(this.parts.progress.skipped, reason, lease.request.url);
    this.nextPages.end(lease);
  }
}
