// Finds, at the crawl's end, the pages that answered well but were not what was asked for.
import { CAPTCHA, type Outline } from "../extract/outline.ts";
import { followsOf, isList, type SiteSpec } from "../extract/page-graph.ts";
import { selectedFields } from "../extract/page.ts";
import type { Database } from "../state/database.ts";
import type { Frontier, PageRequest } from "../state/frontier.ts";
import type { Outlines } from "../state/outlines.ts";
import { figuresOf, type Progress } from "../state/progress.ts";
import { ODD, type Suspect, type SuspectGroup, Suspects } from "../state/suspects.ts";
import { type Failure, failure } from "../tasks/task.ts";
import { requestKey, type WebRequest } from "../values/url.ts";
import { compareOutlines, isEmptyList } from "./likeness.ts";

/** A page is kept in mind for this many others, in case the same comes again. */
const REMEMBERED = 2000;
/** A class or an id. Those are English in any language. */
const ERROR_NAME = /^n.*(error|danger|fail)/i;
const [FEW, MANY] = [3, 5];
const TRY = "runcrawl try FILE URL shows what the selectors see.";

/** One page under several folders, or with other words in its query, has been asked for only once. So have the variants of a page that its path names. */
function nameOf(url: string, body = ""): string {
  const { host, pathname, search: query } = new URL(url);
  const search =
    /[\d-][^/.]*(\/|\.html?)?$/.test(pathname) && /[?&](variant|sku|size|colou?r|attribute)/i.test(query) ? "" : query;
  return `${host} ${/[^/]*\/?(index\.\w+)?$/.exec(pathname)?.[0]} ${(pathname + search).match(/\d+/g)?.join() ?? ""} ${body.slice(0, 200)}`;
}

interface PageAuditParts {
  database: Database;
  site: SiteSpec;
  progress: Progress;
  outlines: Outlines;
  frontier: Frontier;
}

export class PageAudit {
  private readonly site: SiteSpec;
  private readonly progress: Progress;
  private readonly outlines: Outlines;
  private readonly frontier: Frontier;
  private readonly suspects: Suspects;
  /** By fingerprint: the one page that had it, or `null` once there are more. */
  private recent = new Map<string, Suspect | null>();
  private older = new Map<string, Suspect | null>();

  constructor({ database, site, progress, outlines, frontier }: PageAuditParts) {
    this.frontier = frontier;
    this.site = site;
    this.progress = progress;
    this.outlines = outlines;
    this.suspects = new Suspects(database);
  }

  noteOdd(page: Suspect): void {
    this.suspects.add(ODD, "", page);
  }

  noteRead(print: string, page: Suspect): void {
    const fingerprint = `${page.lease.request.to} ${print}`;
    const first = this.recent.has(fingerprint) ? this.recent.get(fingerprint) : this.older.get(fingerprint);
    if (this.recent.size >= REMEMBERED) [this.older, this.recent] = [this.recent, new Map()];
    this.recent.set(fingerprint, first === undefined ? page : null);
    for (const one of first === undefined ? [] : [first ?? [], page].flat())
      this.suspects.add(fingerprint, nameOf(one.lease.request.url, one.lease.request.body), one);
  }

  /** Whether the other pages of its type are to be compared with this one. */
  isModel(type: string, url: string, filled: number): boolean {
    if (isList(this.site.pages[type])) return true;
    return filled === figuresOf(this.progress, type).mostFilled && 2 * filled > this.mostFilled(type, url);
  }

  withFills(type: string, outline: Outline, filled: number): Outline {
    return { ...outline, fills: [filled, selectedFields(this.site.pages[type] ?? {}).length] };
  }

  /** A list with no rows may be in the site's own layout, and have an error message in their place. */
  showsError(type: string, url: string, outline: Outline): boolean {
    const full = this.outlines.ofType(type, url);
    const known = new Set(full?.kind === "markup" ? full.frame : []);
    return (
      outline.kind === "markup" && outline.frame.some((feature) => ERROR_NAME.test(feature) && !known.has(feature))
    );
  }

  /** A shop sends the links of products that it no longer has to their list, or to its home page. */
  judgeRedirect(asked: PageRequest, landing: WebRequest): Failure | undefined {
    const { pages } = this.site;
    const isTakenAs = (type: string, { url }: WebRequest): boolean => this.frontier.has(requestKey(type, { url }));
    if (isList(pages[asked.to]) || asked.isStart) return undefined;
    const list = Object.entries(pages).find(
      ([type, page]) =>
        isList(page) && followsOf(page).length > 0 && isTakenAs(type, landing) && !isTakenAs(type, asked),
    );
    return (
      list &&
      failure(`it redirects to a ${list[0]} page`, "lasting", "If such links are to be expected, raise expect.failed.")
    );
  }

  /** A run with `once` may read no other page of the type, so earlier runs count too, if the type has as many fields. */
  private mostFilled(type: string, url: string): number {
    const [filled = 0, of] = this.outlines.ofType(type, url)?.fills ?? [];
    const earlier = of === selectedFields(this.site.pages[type] ?? {}).length ? filled : 0;
    return Math.max(earlier, figuresOf(this.progress, type).mostFilled);
  }

  /** Gives each page that has failed after all, once. */
  *failures(): Generator<[Suspect, Failure]> {
    for (const page of this.suspects.withFingerprint(ODD)) {
      const verdict = page.entry === undefined ? this.judgeEmpty(page) : this.judgeSparse(page);
      for (const one of verdict ? [page, ...this.suspects.ledTo(page)] : []) yield* this.ifFailed(one, verdict);
    }
    for (const group of this.suspects.groups().filter((one) => this.isError(one))) {
      for (const page of this.suspects.withFingerprint(group.fingerprint)) {
        const isRedirected = page.url !== page.lease.request.url;
        const cause = isRedirected
          ? `it redirects to ${new URL(page.url).pathname}, as many others do`
          : "it is the same page as many others";
        // The page that the others lead to is what it is.
        const isTarget = !isRedirected && group.redirects === group.size - 1;
        yield* this.ifFailed(
          page,
          isTarget ? undefined : failure(cause, "transient", `A block, an outage or an ended session? ${TRY}`),
        );
      }
    }
  }

  private *ifFailed(page: Suspect, verdict: Failure | undefined): Generator<[Suspect, Failure]> {
    if (!verdict) return;
    this.suspects.remove(page);
    yield [page, verdict];
  }

  private isError({ type, names, filled, redirects, size }: SuspectGroup): boolean {
    const { requested, mostFilled } = figuresOf(this.progress, type);
    if (2 * filled <= mostFilled) return names >= FEW;
    // A page that the site also lists by itself may well have many old addresses.
    const share = redirects > 0 && redirects < size ? 0.5 : 0.1;
    return names >= MANY && size > share * requested;
  }

  /** By the pages that have been read so far. */
  judgeSparse({ lease: { request }, url, outline, filled }: Suspect): Failure | undefined {
    const { to } = request;
    if (outline?.kind !== "markup") return undefined;
    const isSparse = 2 * filled <= this.mostFilled(to, url);
    const full = isSparse || outline.challenges.includes(CAPTCHA) ? this.outlines.ofType(to, url) : undefined;
    if (full === undefined) return undefined;
    // A contact page has a captcha too, but in the site's own layout.
    const { kind, difference } = compareOutlines(full, isSparse ? outline : { ...outline, challenges: [] }, false);
    if (kind !== "other") return undefined;
    const sign = isSparse ? "few of its fields" : CAPTCHA;
    return failure(`a ${to} page has ${sign}, and ${difference}`, "transient", `A block or an outage? ${TRY}`);
  }

  private judgeEmpty({ lease: { request }, url, outline }: Suspect): Failure | undefined {
    const { to } = request;
    const full = this.outlines.ofType(to, request.url);
    const likeness = full && outline && compareOutlines(full, outline, false);
    const isRedesign = likeness?.hasUnmatchedRows === true && !figuresOf(this.progress, to).hasRows;
    const moved = url === request.url ? "" : `it redirects to ${new URL(url).pathname}; `;
    if (likeness?.kind === "other" || (likeness?.kind === "changed" && outline?.kind === "json"))
      return failure(
        `${moved}a ${to} page has no rows, and ${likeness.difference}`,
        "transient",
        `A block or an outage? ${TRY}`,
      );
    if (isRedesign) return failure(`a ${to} page has rows that its selectors no longer match`, "lasting", TRY);
    if (likeness || (outline && isEmptyList(outline))) return void (this.progress.hasEmptyList = true);
    // With nothing to go by, a page of rows may be empty. One that is there only for its links may not.
    const { fields, use } = this.site.pages[to] ?? {};
    return (fields ?? use) === undefined ? nothingFound(to) : undefined;
  }
}

export function nothingFound(type: string): Failure {
  return failure(`nothing found on a ${type} page`, "lasting", `A captcha or a redesign? ${TRY}`);
}
