// Fetches a page of a chain until there is a verdict on it. It reads the state, and changes nothing there.
import { setTimeout as sleep } from "node:timers/promises";
import type { Outline } from "../extract/outline.ts";
import { isList, paginateOf, type SiteSpec } from "../extract/page-graph.ts";
import type { PaginateOptions } from "../extract/page-options.ts";
import { compileUntil, type Until } from "../extract/until.ts";
import { placeFromSpec } from "../extract/site.ts";
import { backOff } from "../politeness/pace.ts";
import type { Place } from "../schema/place.ts";
import type { ChainStore } from "../state/chain-store.ts";
import type { Lease, PageRequest, Trail } from "../state/frontier.ts";
import type { Outlines } from "../state/outlines.ts";
import { failure, isGone, type Outcome } from "../tasks/task.ts";
import { requestKey } from "../values/url.ts";
import { gapBefore, type Refetch, repeatsOn } from "./chain-seams.ts";
import { type ChainEvidence, type ChainVerdict, judgeChain, type Paging } from "./chain-verdict.ts";
import type { Fetched } from "./fetcher.ts";
import { compareOutlines, type Likeness } from "./likeness.ts";

export interface Judged extends Fetched {
  /** Absent for a page of no chain. If it is `blocked`, the outcome says why. */
  verdict?: ChainVerdict;
  /** The places of its items that the list has given before. */
  repeats?: number[];
}

export interface ChainJudgeParts {
  site: SiteSpec;
  chains: ChainStore;
  outlines: Outlines;
  signal: AbortSignal;
  isTaken(request: Pick<PageRequest, "key" | "variant">): boolean;
  /** Fetches a page from the site itself, not from the cache. */
  fetchAgain(request: PageRequest): Promise<Fetched>;
  retriesFor(url: string): number;
}

interface ChainType {
  options: PaginateOptions;
  place: Place;
  until: Until | undefined;
}

/** A request that was queued under format 1 has none. */
const UNKNOWN_TRAIL: Trail = { rows: 0, mostRows: 0, idle: 0, isListed: false, wasListed: false };

function pagingOf({ select, header, when, param, url, form, json }: PaginateOptions): Paging {
  if ((select ?? header ?? when) !== undefined) return "linked";
  return param !== undefined || /\$(pageNumber|query)/.test(JSON.stringify([url, form, json])) ? "counted" : "cursor";
}

/** Past its last page, a site may redirect to the first, whose links then differ enough to look new. */
function hasLostCount(asked: string, landing: string, param: string | undefined): boolean {
  const number = param === undefined ? null : new URL(asked).searchParams.get(param);
  const { pathname, search } = new URL(landing);
  return number !== null && !(pathname + search).match(/\d+/g)?.map(Number).includes(Number(number));
}

const hasRows = (outcome: Outcome): boolean => outcome.kind === "page" && !outcome.isEmpty;

function describeBlock(
  { outcome, request, redirected }: Fetched,
  { paging, likeness, reply }: ChainEvidence,
  type: string,
): Outcome {
  const ifEnd = (expression: string): string =>
    `If that is how this list ends, add until: ${expression} to ${type}'s paginate.`;
  if (outcome.kind === "skipped") return outcome.miss ? failure(outcome.reason) : outcome;
  if (outcome.kind === "failure") {
    const { status = 0 } = outcome;
    return status >= 204 && status < 500 && status !== 429
      ? { ...outcome, fix: outcome.fix ?? ifEnd(`$status = ${status}`) }
      : outcome;
  }
  if (outcome.kind === "page" && hasRows(outcome) && reply !== "moved")
    return outcome.otherPager === undefined
      ? failure(
          "it repeats earlier rows, as the pages before it did, and still leads on",
          "transient",
          ifEnd("$pageNumber = LAST"),
        )
      : failure(
          `it is the first page again, and its own pager leads to ${outcome.otherPager}`,
          "lasting",
          `The site does not seem to read ${type}'s param. Name the one that it uses, or select its next link.`,
        );
  const expected = paging === "linked" ? "the site said that it would follow" : "it is not the list's empty page";
  const seen = hasRows(outcome)
    ? "it leads back to an earlier page"
    : `it has no rows, and ${likeness?.difference || expected}`;
  const cause = redirected && !hasRows(outcome) ? `it redirects to ${new URL(request.url).pathname}; ${seen}` : seen;
  const fix = `A block or an outage passes: use runcrawl retry. ${ifEnd("EXPRESSION")}`;
  return { ...failure(cause, "transient", fix), status: outcome.status ?? 200 };
}

export class ChainJudge {
  private readonly parts: ChainJudgeParts;
  private readonly types = new Map<string, ChainType>();

  constructor(parts: ChainJudgeParts) {
    this.parts = parts;
    for (const [type, page] of Object.entries(parts.site.pages)) {
      const options = paginateOf(page);
      const place = placeFromSpec(parts.site).at("pages", type, "paginate");
      if (options)
        this.types.set(type, {
          options,
          place,
          until: options.until === undefined ? undefined : compileUntil(options.until, place.at("until"), {}),
        });
    }
  }

  judges({ to }: PageRequest): boolean {
    return this.types.has(to);
  }

  async judge(lease: Lease, first: Fetched): Promise<Judged> {
    const { request } = lease;
    for (let [fetched, tries] = [first, 1]; ; tries++) {
      const evidence = await this.evidenceOf(lease, fetched);
      let verdict = judgeChain(evidence);
      if (verdict.kind === "unsure")
        verdict = { kind: (await this.isContradicted(lease, fetched)) ? "blocked" : "ended" };
      if (verdict.kind !== "blocked") return this.checkSeam(lease, { ...fetched, verdict }, evidence);
      if (request.chain === undefined) return fetched;
      // A failure has had its retries.
      if (fetched.outcome.kind !== "page" || tries > this.parts.retriesFor(request.url))
        return { ...fetched, verdict, outcome: describeBlock(fetched, evidence, request.to) };
      await sleep(backOff(tries), undefined, { signal: this.parts.signal });
      fetched = await this.parts.fetchAgain(request);
    }
  }

  private async checkSeam({ request }: Lease, judged: Judged, { paging, isLast }: ChainEvidence): Promise<Judged> {
    const { chain, to, pageNumber = 1 } = request;
    const { outcome, verdict } = judged;
    const { options, place } = this.types.get(to) as ChainType;
    const page = verdict?.kind === "read" && outcome.kind === "page" ? outcome : undefined;
    if (chain === undefined || options.merge || (!page && (verdict?.kind !== "ended" || isLast))) return judged;
    const refetch: Refetch = async (other) =>
      (await this.parts.fetchAgain({ ...request, ...other, pageNumber: pageNumber - 1 })).outcome;
    const list = { chain, chains: this.parts.chains, options, place, refetch };
    const isStuck = page?.hasMore && !isLast && !page.otherNexts && page.next?.key === request.key;
    const gap = isStuck
      ? failure(
          "it says that there is more, but its next page is itself",
          "lasting",
          `Check the cursor in ${to}'s paginate.`,
        )
      : await gapBefore(request, page, list);
    if (gap) return { ...judged, verdict: { kind: "blocked" }, outcome: gap };
    return page && isList(this.parts.site.pages[to])
      ? { ...judged, repeats: await repeatsOn(request, page, paging === "cursor", list) }
      : judged;
  }

  /** Whether the page's `until` holds. */
  async isLast(
    { to, depth, pageNumber = 1, carry = {}, trail }: PageRequest,
    { outcome, request }: Fetched,
  ): Promise<boolean> {
    const { until } = this.types.get(to) ?? {};
    if (!until || outcome.kind === "skipped") return false;
    const page = outcome.kind === "page" ? outcome : undefined;
    const { status = 0 } = outcome;
    const facts = {
      url: request.url,
      page: to,
      pageNumber,
      depth,
      status,
      crawl: this.parts.site.name,
      fetchedAt: page?.fetchedAt ?? "",
      ...page?.replyFacts,
    };
    const item = page?.untilFields ?? carry;
    if (!hasRows(outcome)) return until.holdsWithoutRows(item, facts, trail?.untilFields);
    return until.holds(item, {
      ...facts,
      new: until.readsNew ? this.parts.chains.countUnknown(to, page?.rowHashes ?? []) : 0,
    });
  }

  private async evidenceOf({ id, request }: Lease, fetched: Fetched): Promise<ChainEvidence> {
    const { chains } = this.parts;
    const { outcome, redirected } = fetched;
    const { to, chain = id, variant } = request;
    const { options = {} } = this.types.get(to) ?? {};
    const page = outcome.kind === "page" ? outcome : undefined;
    const { rowHashes = [], passedOver = [], outline } = page ?? {};
    const landing = redirected ? requestKey(to, fetched.request) : request.key;
    const hasMoved =
      landing !== request.key &&
      (hasLostCount(request.url, fetched.request.url, options.param) || this.parts.isTaken({ key: landing, variant }));
    const failedRows = page?.notes.filter(({ kind }) => kind === "item").length ?? 0;
    const saysMore =
      page !== undefined &&
      (page.hasMore || (rowHashes.length > 0 && (page.total ?? 0) > (request.trail?.taken ?? Infinity)));
    return {
      paging: pagingOf(options),
      trail: request.chain === undefined ? undefined : (request.trail ?? UNKNOWN_TRAIL),
      reply: page ? (hasMoved ? "moved" : "page") : isGone(outcome) || outcome.status === 204 ? "gone" : "failed",
      isLast: await this.isLast(request, fetched),
      hasNext: page?.next !== undefined,
      listsNext: page?.listsNext === true || (saysMore && rowHashes.length > 0),
      isCircular: saysMore && !page.otherNexts && this.parts.isTaken({ key: page.next?.key ?? "", variant }),
      hasOtherPager: page?.otherPager !== undefined,
      rows: rowHashes.length + passedOver.length + failedRows,
      newRows: chains.countNew(chain, rowHashes),
      newRuledOut: chains.countNew(chain, passedOver) + failedRows,
      isNewSinceResume: chains.isNewSinceResume(chain, [...rowHashes, ...passedOver]),
      likeness:
        outline && rowHashes.length === 0 && request.chain !== undefined
          ? this.likenessOf(request, chain, outline)
          : undefined,
      isJson: outline?.kind === "json",
    };
  }

  private likenessOf({ to, url }: PageRequest, chain: number, outline: Outline): Likeness | undefined {
    const own = this.parts.outlines.ofChain(chain);
    const full = own ?? this.parts.outlines.ofType(to, url);
    return full && compareOutlines(full, outline, own !== undefined);
  }

  /** A list's end has no rows after it, and still has its rows before it. A block or an outage takes those too. */
  private async isContradicted({ id, request }: Lease, { outcome }: Fetched): Promise<boolean> {
    const { chains } = this.parts;
    const { trail, chain = id, pageNumber = 1 } = request;
    if (outcome.kind !== "page" || outcome.cached) return false;
    const after =
      outcome.next &&
      (await this.parts.fetchAgain({ ...request, ...outcome.next, pageNumber: pageNumber + 1 })).outcome;
    if (after?.kind === "page" && chains.countNew(chain, after.rowHashes ?? []) > 0) return true;
    const before =
      trail?.previous &&
      (await this.parts.fetchAgain({ ...request, ...trail.previous, pageNumber: pageNumber - 1 })).outcome;
    return before?.status !== undefined && !hasRows(before);
  }
}
