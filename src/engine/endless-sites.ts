// Sites that make up pages without end: paths that grow, and calendars.
import type { Link } from "../extract/links.ts";
import type { Frontier, PageRequest } from "../state/frontier.ts";
import { note, type Progress } from "../state/progress.ts";
import type { PageResult } from "../tasks/task.ts";
import { formatCount } from "../values/units.ts";

const [DEEP, LONG_RUN, REMEMBERED] = [100, 1000, 5000];

/** A relative link on a site that answers any path gives `about/about/about`. */
export function repeatsItself(url: string): boolean {
  const counts = new Map<string, number>();
  for (const name of url.split("?", 1)[0]?.split("/").slice(3) ?? [])
    if (name.length > 2) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts].some(([name, count]) => count > 2 && /\D/.test(name));
}

const folderOf = (url: string): string => url.replace(/[^/]*(\?.*)?$/, "");

export class EndlessSites {
  private readonly frontier: Frontier;
  private readonly notice: (message: string) => void;
  /** The fingerprints of pages that lead to their own type. */
  private readonly fingerprints = new Map<string, string>();
  private idlePages = 0;
  private noticeAt = DEEP;

  constructor(frontier: Frontier, notice: (message: string) => void) {
    this.frontier = frontier;
    this.notice = notice;
  }

  /** Whether the page is the one that linked to it, from a folder above. */
  isOwnParent({ url, referer }: PageRequest, fingerprint: string | undefined): boolean {
    if (referer === undefined || fingerprint === undefined || this.fingerprints.get(referer) !== fingerprint)
      return false;
    return folderOf(url).startsWith(folderOf(referer)) && folderOf(url).length > folderOf(referer).length;
  }

  linksToFollow(
    { to, depth, url }: PageRequest,
    { links, count, fingerprint }: PageResult,
    progress: Progress,
  ): Link[] {
    const leadsElsewhere = links.some((link) => link.to !== to);
    this.idlePages = count > 0 || leadsElsewhere ? 0 : this.idlePages + 1;
    if (fingerprint !== undefined && links.some((link) => link.to === to)) {
      if (this.fingerprints.size >= REMEMBERED) this.fingerprints.clear();
      this.fingerprints.set(url, fingerprint);
    }
    if (depth < DEEP || links.length === 0) return links;
    if (depth >= this.noticeAt && !leadsElsewhere) {
      this.noticeAt = 10 * depth;
      this.notice(
        `The crawl is ${formatCount(depth)} links from its start, at ${url}. If the site has no end, as a calendar has none, add deny or limits.depth.`,
      );
    }
    // Pages that pile up may be what a long list leads to.
    if (this.idlePages < LONG_RUN || this.frontier.pending > LONG_RUN) return links;
    note(progress, { kind: "link", subject: `${formatCount(LONG_RUN)} pages in a row gave no item`, example: url });
    return [];
  }
}
