// Finds, at the crawl's end, the pages that answered well but were not what was asked for.
import type { SiteSpec } from "../extract/page-graph.ts";
import type { Database } from "../state/database.ts";
import type { Outlines } from "../state/outlines.ts";
import { figuresOf, type Progress } from "../state/progress.ts";
import { ODD, type Suspect, type SuspectGroup, Suspects } from "../state/suspects.ts";
import { type Failure, failure } from "../tasks/task.ts";
import { compareOutlines, isEmptyList } from "./likeness.ts";

/** A page is kept in mind for this many others, in case the same comes again. */
const REMEMBERED = 2000;
const [FEW, MANY] = [3, 5];
const TRY = "runcrawl try FILE URL shows what the selectors see.";

/** One page under several folders, or with other words in its query, has been asked for only once. So have the variants of a page that its path names. */
function nameOf(url: string, body = ""): string {
  const { host, pathname, search: query } = new URL(url);
  const search =
    /[\d-][^/.]*(\/|\.html?)?$/.test(pathname) && /[?&](variant|sku|size|colou?r|attribute)/i.test(query) ? "" : query;
  return `${host} ${/[^/]*\/?(index\.\w+)?$/.exec(pathname)?.[0]} ${(pathname + search).match(/\d+/g)?.join() ?? ""} ${body.slice(0, 200)}`;
}

export class PageAudit {
  private readonly site: SiteSpec;
  private readonly progress: Progress;
  private readonly outlines: Outlines;
  private readonly suspects: Suspects;
  /** By fingerprint: the one page that had it, or `null` once there are more. */
  private recent = new Map<string, Suspect | null>();
  private older = new Map<string, Suspect | null>();

  constructor(database: Database, site: SiteSpec, progress: Progress, outlines: Outlines) {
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

  private judgeSparse({ lease: { request }, url, outline, filled }: Suspect): Failure | undefined {
    const { to } = request;
    const full = 2 * filled <= figuresOf(this.progress, to).mostFilled ? this.outlines.ofType(to, url) : undefined;
    const likeness = full && outline && compareOutlines(full, outline, false);
    if (likeness?.kind !== "other" || outline?.kind === "json") return undefined;
    return failure(
      `a ${to} page has few of its fields, and ${likeness.difference}`,
      "transient",
      `A block or an outage? ${TRY}`,
    );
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
