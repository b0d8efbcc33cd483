// The one way into the frontier: scope, depth and the seen set are checked here.
import { merged } from "../base/merged.ts";
import type { Link } from "../extract/links.ts";
import { isList, type SiteSpec } from "../extract/page-graph.ts";
import type { FailedPages } from "../state/failures.ts";
import { repeatsItself } from "./endless-sites.ts";
import { OUTSIDE } from "./fetcher.ts";
import { type Frontier, fullKey, type PageRequest } from "../state/frontier.ts";
import { figuresOf, noFailures, note, type Progress, typeOf } from "../state/progress.ts";
import type { Scope } from "./scope.ts";

export interface IntakeParts {
  frontier: Frontier;
  /** The frontier has pages for this host. */
  announce(host: string): void;
  scope: Scope;
  progress: Progress;
  maxDepth: number;
  isLoggedIn: boolean;
}

interface Offer {
  /** It is queued although the run has seen it. */
  isWanted?: boolean;
  /** Is shown a page that is new and allowed, and gives true if that needs no place in the queue. */
  takeAtOnce?: (host: string, request: PageRequest) => boolean;
}

/** Every URL here has been through the URL parser, so its host can be cut out without another. */
const AUTHORITY = /^https?:\/\/(?:[^/@]*@)?((\[[^\]]*\]|[^/:]*)[^/]*)/;

const LOGOUT = /[/?&=](log|sign)[-_]?(out|off)(\.\w+)?\/?($|[?&=;])/i;

export class Intake {
  private readonly parts: IntakeParts;

  constructor(parts: IntakeParts) {
    this.parts = parts;
  }

  /** Announces the pages that an earlier process left. */
  announceAll(): void {
    for (const host of this.parts.frontier.hosts()) this.parts.announce(host);
  }

  offer(
    link: Link & Partial<PageRequest>,
    depth: number,
    referer?: string,
    { isWanted = false, takeAtOnce }: Offer = {},
  ): "queued" | "seen" | "refused" {
    const { frontier, progress } = this.parts;
    if (!isWanted && frontier.wasSeenLately(fullKey(link))) return "seen";
    const [, host = "", hostname = ""] = AUTHORITY.exec(link.url) ?? [];
    const refusal = link.sitemap === undefined ? this.refusalOf(link.url, hostname, depth) : undefined;
    if (refusal !== undefined) {
      note(progress, { kind: "link", subject: refusal, example: link.url });
      return "refused";
    }
    if (!this.claim(link) && !isWanted) return "seen";
    const request = merged(link, { depth, referer });
    if (takeAtOnce?.(host, request)) return "queued";
    frontier.add(host, request);
    this.parts.announce(host);
    return "queued";
  }

  /** Gives whether this is the run's first claim to the request. */
  claim(link: Pick<Link, "key" | "variant">): boolean {
    const { frontier } = this.parts;
    if (!frontier.see(fullKey(link))) return false;
    // A plain link to the same page, such as its link to itself, must find it taken.
    if (link.variant !== undefined) frontier.see(link.key);
    return true;
  }

  /** Queues again all that failed, and takes back the items that stood in for it. */
  requeueFailures(failed: FailedPages): void {
    const { frontier, progress } = this.parts;
    progress.items -= failed.removePlaceholders();
    for (const request of failed.takeAll()) {
      const [, host = ""] = AUTHORITY.exec(request.url) ?? [];
      frontier.add(host, request);
      this.parts.announce(host);
      progress.requested--;
      figuresOf(progress, typeOf(request)).requested--;
    }
    progress.failures = noFailures();
    for (const figures of Object.values(progress.types)) Object.assign(figures, { failed: {}, gone: {} });
  }

  /** Queues the pages with items that earlier runs could not read, and that this run has not come to by itself. */
  offerOverdue(failed: FailedPages, types: SiteSpec["pages"]): void {
    for (const request of failed.takeOverdue()) {
      const { to, key, depth, referer, missedRuns = 0 } = request;
      if (!isList(types[to]) && !this.parts.frontier.has(key))
        this.offer({ ...request, missedRuns: missedRuns + 1 }, depth, referer);
    }
  }

  private refusalOf(url: string, hostname: string, depth: number): string | undefined {
    const { scope, maxDepth, isLoggedIn } = this.parts;
    if (!scope.contains(hostname)) return OUTSIDE;
    if (depth > maxDepth) return "deeper than limits.depth";
    if (depth > 1 && repeatsItself(url)) return "its path repeats itself";
    return isLoggedIn && depth > 0 && LOGOUT.test(url) ? "it would log out" : undefined;
  }
}
