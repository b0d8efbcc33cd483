// Takes each chain from one page to the next: what the next is judged by, which link leads to it, and the chain's end.
import type { Link } from "../extract/links.ts";
import { paginateOf, type SiteSpec } from "../extract/page-graph.ts";
import { readsNew } from "../extract/until.ts";
import type { ChainStore } from "../state/chain-store.ts";
import { type Frontier, fullKey, type Lease, type Trail } from "../state/frontier.ts";
import type { Outlines } from "../state/outlines.ts";
import type { PageLinks } from "../state/page-links.ts";
import type { PageResult } from "../tasks/task.ts";
import { lastRowsOf } from "./chain-seams.ts";
import type { Intake } from "./intake.ts";
import type { Merger } from "./merger.ts";

export interface NextPagesParts {
  site: SiteSpec;
  frontier: Frontier;
  intake: Intake;
  chains: ChainStore;
  outlines: Outlines;
  pageLinks: PageLinks | undefined;
}

export class NextPages {
  private readonly parts: NextPagesParts;
  private readonly merger: Merger;

  constructor(parts: NextPagesParts, merger: Merger) {
    this.parts = parts;
    this.merger = merger;
  }

  merges(type: string): boolean {
    return paginateOf(this.parts.site.pages[type] ?? {})?.merge === true;
  }

  /** Notes the page's rows as its chain's, and goes on. */
  goOnFrom(lease: Lease, result: PageResult, url: string): void {
    const { variant, trail: earlier } = lease.request;
    const trail = this.trailAfter(lease, result);
    const others = (trail.idle > 0 && earlier?.otherNexts) || result.otherNexts;
    if (!result.next || !others) return this.goOn(lease, result.next, url, trail);
    const [next, ...otherNexts] = [result.next, ...others].filter(
      ({ key }) => !this.parts.frontier.has(fullKey({ key, variant })),
    );
    this.goOn(lease, next, url, { ...trail, otherNexts });
  }

  goOn(lease: Lease, next: Link | undefined, referer: string, trail?: Trail): void {
    const { intake, chains } = this.parts;
    const { depth, chain = lease.id, pageNumber = 1, variant, to, key } = lease.request;
    const link = next && { ...next, variant, chain, trail, pageNumber: pageNumber + 1 };
    // A merged item needs each of its pages, though the run has had that page by another way.
    if (link && this.merges(to)) chains.add(chain, [`>${key}`]);
    const isOwn = link !== undefined && this.merges(to) && chains.countNew(chain, [`>${link.key}`]) > 0;
    if (link) this.parts.pageLinks?.add(link.key, key);
    if (!link || intake.offer(link, depth, referer, { isWanted: isOwn }) !== "queued") this.end(lease);
  }

  end(lease: Lease): void {
    const { to, chain } = lease.request;
    if (chain !== undefined) this.parts.outlines.endChain(chain);
    if (this.merges(to)) this.merger.end(lease);
  }

  private trailAfter({ id, request }: Lease, result: PageResult): Trail {
    const { rowHashes = [], passedOver = [], listsNext = false, untilFields, isClosed, count, total } = result;
    const { chains, site } = this.parts;
    const { to, chain = id, trail, url, method, headers, body } = request;
    const news = chains.add(chain, rowHashes);
    const hasNews = news > 0;
    chains.add(chain, [...passedOver, ...(result.rowIds ?? [])]);
    if (readsNew(paginateOf(site.pages[to] ?? {})?.until)) chains.addKnown(to, rowHashes);
    const rows = rowHashes.length + passedOver.length;
    return {
      rows,
      mostRows: Math.max(rows, trail?.mostRows ?? 0),
      taken: (trail?.taken ?? 0) + (count > 0 ? Math.min(count, news) : news + passedOver.length),
      total,
      lastRows: hasNews ? lastRowsOf(result) : trail?.lastRows,
      idle: hasNews ? 0 : (trail?.idle ?? 0) + 1,
      isListed: listsNext,
      wasListed: trail !== undefined && (trail.wasListed || trail.isListed),
      untilFields,
      wasClosed: isClosed,
      previous: { url, method, headers, body },
    };
  }
}
