// Counts and keeps the pages that gave nothing, and why.
import type { SiteSpec } from "../extract/page-graph.ts";
import type { Database } from "../state/database.ts";
import { FailedPages } from "../state/failures.ts";
import type { Lease, PageRequest } from "../state/frontier.ts";
import { figuresOf, type Progress, typeOf } from "../state/progress.ts";
import { type Failure, failure, isGone, type Receipt, type Skip } from "../tasks/task.ts";
import type { PageFacts } from "../values/expression.ts";
import { tally } from "../values/tally.ts";
import type { Placeholders } from "./placeholders.ts";

export function factsOf(
  crawl: string,
  { to, key, depth, pageNumber = 1 }: PageRequest,
  url: string,
  status = 0,
  fetchedAt = new Date().toISOString(),
): PageFacts {
  return { url, page: to, pageNumber, depth, status, fetchedAt, crawl, source: key };
}

export class FailureRecorder {
  private readonly site: SiteSpec;
  private readonly progress: Progress;
  private readonly placeholders: Placeholders;
  private readonly failed: FailedPages;

  constructor(database: Database, site: SiteSpec, progress: Progress, placeholders: Placeholders) {
    this.site = site;
    this.progress = progress;
    this.placeholders = placeholders;
    this.failed = new FailedPages(database);
  }

  fail(lease: Lease, outcome: Failure & Receipt): void {
    const { failures } = this.progress;
    const { request } = lease;
    const { cause, fix, status } = outcome;
    const figures = figuresOf(this.progress, typeOf(request));
    const isDeadLink =
      request.missedRuns !== undefined || (isGone(outcome) && !request.isStart && request.sitemap === undefined);
    tally(failures.pages, cause, request.url, fix);
    tally(isDeadLink ? figures.gone : figures.failed, cause, request.url, fix);
    if (!isDeadLink) failures.counted++;
    if (request.isStart) failures.starts++;
    if (request.chain !== undefined) tally(failures.chains, cause, request.url, fix);
    const facts = factsOf(this.site.name, request, request.url, status);
    this.failed.add(
      lease,
      cause,
      request.optional ? this.placeholders.forPage(request, facts, !isGone(outcome)) : undefined,
    );
  }

  /** A page that may not be had, or that is something else. Gives whether that is a failure. */
  skip(lease: Lease, { reason, miss }: Skip, url: string): boolean {
    const { progress, site } = this;
    const { request } = lease;
    // A crawl that takes every link meets downloads and ways out. One that asks for products must get products.
    const takesAnyLink = [site.pages[request.to]?.follow]
      .flat()
      .some((entry) => entry !== undefined && (typeof entry === "string" || (entry.to ?? request.to) === request.to));
    if (miss === "wrong" && !takesAnyLink) {
      this.fail(
        lease,
        failure(
          reason,
          "lasting",
          "If such links are to be expected, leave them out with deny, or raise expect.failed.",
        ),
      );
      return true;
    }
    tally(progress.skipped, reason, url);
    if (miss) tally(figuresOf(progress, typeOf(request)).missed, reason, url);
    if (request.isStart) progress.skippedStarts++;
    if (request.optional) this.placeholders.forPage(request, factsOf(site.name, request, request.url), false);
    return false;
  }
}
