// Queues what a sitemap lists.
import { merged } from "../base/merged.ts";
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
}

/** `from` is where the sitemap was found, after any redirects. */
export function commitSitemap(
  { starts, intake, progress, pageLinks, site }: SitemapParts,
  { sitemap: index = 0, key, carry }: PageRequest,
  listing: Listing,
  from: string,
): void {
  const start = starts[index] && { ...starts[index], carry: carry ?? starts[index].carry };
  progress.read++;
  if (!start) return;
  const notes: Note[] = [];
  const usable = (written: string): string | undefined =>
    usableUrl(URL.parse(written, from), written, notes, trimFor(start.renders));
  const offer = (request: PageRequest): unknown =>
    intake.offer(request, 0) !== "refused" && pageLinks?.add(request.key, key);
  const lastmods = site.pages[start.to]?.reuse ? listing.lastmods : undefined;
  for (const url of listing.sitemaps.map(usable)) if (url !== undefined) offer(sitemapRequestFor(index, url, carry));
  for (const [at, written] of listing.pages.entries()) {
    const url = usable(written);
    if (url !== undefined && start.admits(url))
      offer(merged(pageRequestFor(start, url), { lastmod: lastmods?.[at] ?? undefined }));
  }
  for (const found of notes) note(progress, found);
}
