// The pages still to fetch, and the keys of all that were ever queued. SQLite holds them; memory holds a few per host.
import type { Link } from "../extract/links.ts";
import type { WebRequest } from "../values/url.ts";
import type { Item } from "../values/value.ts";
import type { Database } from "./database.ts";
import type { Progress } from "./progress.ts";

export interface PageRequest extends Link {
  depth: number;
  referer?: string | undefined;
  /** A start URL, whose redirects widen the default domains. */
  isStart?: true | undefined;
  /** For a sitemap: the index of its start entry. */
  sitemap?: number | undefined;
  /** When a sitemap says that it last changed. */
  lastmod?: string | undefined;
  /** For a next page: the id of its chain's first request, and its own place in the chain. */
  chain?: number | undefined;
  pageNumber?: number | undefined;
  trail?: Trail | undefined;
  /** For a page that the site no longer lists: in how many runs it has failed since it did. */
  missedRuns?: number | undefined;
  /** For `init` and `repair`: the outcome brings the page itself. */
  keepsReply?: boolean | undefined;
}

/** What a chain's pages have shown, up to the one before. */
export interface Trail {
  /** The rows and links of that page, and of the fullest. */
  rows: number;
  mostRows: number;
  /** How many pages in a row brought no new row. */
  idle: number;
  /** Whether that page's own pager leads to this one, and whether an earlier page's led on. */
  isListed: boolean;
  wasListed: boolean;
  /** That page had its closing tags. */
  wasClosed?: boolean | undefined;
  /** How many rows the chain has had, and how many that page said that there are. */
  taken?: number;
  total?: number | undefined;
  /** The last rows that were new. */
  lastRows?: string[] | undefined;
  /** What else `paginate.select` has matched, in case this page leads nowhere new. */
  otherNexts?: Link[] | undefined;
  previous?: WebRequest;
  untilFields?: Item | undefined;
}

export interface Lease {
  id: number;
  host: string;
  request: PageRequest;
}

type Order = "breadth" | "depth";

interface Queue {
  pending: number;
  /** The next rows in order, last first. */
  ahead: [id: number, rank: number, json: string][];
  /** Leases live in memory only: after a crash, every row is simply due again. */
  leased: Set<number>;
}

const RECENT_KEYS = 20_000;
const MOST_ROWS_AHEAD = 4096;

export class Frontier {
  pending = 0;
  private readonly progress: Progress;
  private readonly order: Order;
  private readonly queues = new Map<string, Queue>();
  /** Most links on a page were on the page before too. */
  private readonly recent = new Set<string>();
  private readonly sql;

  constructor(database: Database, progress: Progress, order: Order) {
    this.progress = progress;
    this.order = order;
    this.sql = {
      see: database.prepareSet("seen"),
      has: database.prepare("SELECT 1 FROM seen WHERE key = ?"),
      add: database.prepare("INSERT INTO requests VALUES (?, ?, ?, ?)"),
      remove: database.prepare("DELETE FROM requests WHERE id = ?"),
      next: database.prepare<Queue["ahead"][number]>(
        "SELECT id, rank, json FROM requests WHERE host = ? ORDER BY rank, id LIMIT ?",
      ),
    };
    for (const [host, count] of database
      .prepare<[string, number]>("SELECT host, count(*) FROM requests GROUP BY host")
      .all()) {
      this.queueOf(host).pending = count;
      this.pending += count;
    }
  }

  hosts(): Iterable<string> {
    return this.queues.keys();
  }

  pendingOn(host: string): number {
    return this.queues.get(host)?.pending ?? 0;
  }

  wasSeenLately(key: string): boolean {
    return this.recent.size > 0 && this.recent.has(key);
  }

  has(key: string): boolean {
    return this.sql.has.get(key) !== undefined;
  }

  /** Marks a key as seen. Gives whether it was new. */
  see(key: string): boolean {
    if (this.sql.see(key)) return true;
    if (this.recent.size >= RECENT_KEYS) this.recent.clear();
    this.recent.add(key);
    return false;
  }

  add(host: string, request: PageRequest): void {
    const queue = this.queueOf(host);
    const rank = 0 - (request.priority ?? 0);
    const id = this.nextId();
    this.sql.add.run(id, host, rank, JSON.stringify(request));
    if (this.order === "depth" || rank < (queue.ahead[0]?.[1] ?? rank)) queue.ahead = [];
    queue.pending++;
    this.pending++;
  }

  /** For a page that is dealt with at once, and so is never queued. */
  leaseFor(host: string, request: PageRequest): Lease {
    return { id: this.nextId(), host, request };
  }

  take(host: string): Lease | undefined {
    const queue = this.queues.get(host);
    if (!queue || queue.pending === queue.leased.size) return undefined;
    if (queue.ahead.length === 0) {
      const batch =
        this.order === "depth" ? 1 : Math.max(2, Math.min(128, Math.floor(MOST_ROWS_AHEAD / this.queues.size)));
      queue.ahead = this.sql.next
        .all(host, queue.leased.size + batch)
        .filter(([id]) => !queue.leased.has(id))
        .toReversed();
    }
    const [id, , json] = queue.ahead.pop() as Queue["ahead"][number];
    queue.leased.add(id);
    return { id, host, request: JSON.parse(json) as PageRequest };
  }

  finish({ id, host }: Lease): void {
    const queue = this.queueOf(host);
    this.sql.remove.run(id);
    queue.leased.delete(id);
    this.pending--;
    if (--queue.pending === 0) this.queues.delete(host);
  }

  /** With ids that count down, one index serves both orders. */
  private nextId(): number {
    return ++this.progress.lastId * (this.order === "depth" ? -1 : 1);
  }

  private queueOf(host: string): Queue {
    return this.queues.getOrInsertComputed(host, () => ({ pending: 0, ahead: [], leased: new Set() }));
  }
}

/** Carried values make a request distinct from the same one with others. */
export function fullKey({ key, variant }: Pick<Link, "key" | "variant">): string {
  return variant === undefined ? key : `${key} ${variant}`;
}
