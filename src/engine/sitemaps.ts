// Queues what a sitemap lists.
import type { Note } from "../document/document.ts";
import type { Listing } from "../document/sitemap.ts";
import { usableUrl } from "../extract/links.ts";
import type { SiteSpec } from "../extract/page-graph.ts";
import type { PageRequest } from "../state/frontier.ts";
import type { PageLinks } from "../state/page-links.ts";
import { note, type Progress } from "../state/progress.ts";
import { trimFor } from "../values/url.ts";
import type { Intake } from "./intake.ts";
import { pageRequestFor, sitemapRequestFor, type Start } from "./starts.ts";

export interface SitemapParts {
  site: SiteSpec;
  starts: Start[];
  intake: Intake;
  progress: Progress;
  pageLinks: PageLinks | undefined;
  /** Gives whether it has dealt with the page, which then needs no place in the queue. */
  takeUnchanged: (host: string, request: PageRequest) => boolean;
}

/** Parsing the base as well would double the cost. */
const ABSOLUTE = /^https?:\/\//;
const PAGES_A_SLICE = 1000;

/**
 * It pauses after each slice, so that Ctrl-C is heard and the first pages begin. If the run is cut off, the sitemap is read
 * again, and these are found to be seen. `from` is where the sitemap was found, after any redirects.
 */
export function* queueListing(
  { starts, intake, progress, pageLinks, site, takeUnchanged }: SitemapParts,
  { sitemap: index = 0, key, carry }: PageRequest,
  listing: Listing,
  from: string,
): Generator<void> {
  const start = starts[index] && { ...starts[index], carry: carry ?? starts[index].carry };
  if (!start) return;
  const notes: Note[] = [];
  const usable = (written: string): string | undefined =>
    usableUrl(URL.parse(written, ABSOLUTE.test(written) ? undefined : from), written, notes, trimFor(start.renders));
  const offer = (request: PageRequest): unknown =>
    intake.offer(request, 0, undefined, { takeAtOnce: takeUnchanged }) !== "refused" &&
    pageLinks?.add(request.key, key);
  const lastmods = site.pages[start.to]?.reuse ? listing.lastmods : undefined;
  for (const url of listing.sitemaps.map(usable)) if (url !== undefined) offer(sitemapRequestFor(index, url, carry));
  for (const [at, written] of listing.pages.entries()) {
    if (at > 0 && at % PAGES_A_SLICE === 0) yield;
    const url = usable(written);
    if (url !== undefined && start.admits(url))
      offer(Object.assign(pageRequestFor(start, url), { lastmod: lastmods?.[at] ?? undefined }));
  }
  for (const found of notes) note(progress, found);
}
