// Some sites keep a search in the session, so that one address gives the results of whichever search came last.
// Two pages that lead to the same request may be such searches. Only trying them, while nothing else is under way, can tell.
import { FinalProblem } from "../base/problem.ts";
import { decode } from "../document/encoding.ts";
import { selectedFields } from "../extract/page.ts";
import type { SiteSpec } from "../extract/page-graph.ts";
import { headerOf } from "../http/messages.ts";
import { fullKey, type PageRequest } from "../state/frontier.ts";
import type { DataReply, Outcome } from "../tasks/task.ts";
import { requestKey, type WebRequest } from "../values/url.ts";
import { type Item, toText, type Value } from "../values/value.ts";
import { dataKeyOf } from "./browser-requests.ts";
import type { Fetched } from "./fetcher.ts";

export interface SessionSearchesParts {
  site: SiteSpec;
  /** One page is read at a time, and a chain of next pages ends before the next begins. */
  isSerial: boolean;
  isDepthFirst: boolean;
  hasCookies: (url: string) => boolean;
  /** Neither takes a stored reply. */
  fetchPage(request: PageRequest, inspects?: true): Promise<Fetched>;
  fetchData(request: WebRequest): Promise<Outcome>;
}

/** How a search leads to its results. */
type Way = "redirect" | "next page" | "script";

interface Pair {
  way: Way;
  first: PageRequest;
  second: PageRequest;
}

/** Of the first search: the values that the shared request gave it, and those of them that it lacks once the second was made. */
interface Trial {
  values: Set<string>;
  lost: string[];
}

const [MOST_REMEMBERED, PAIRS_A_TYPE, ROUNDS] = [5000, 3, 3];

function textsIn(value: Value | undefined): string[] {
  if (typeof value === "object" && value !== null) return Object.values(value).flatMap(textsIn);
  return toText(value) === "" ? [] : [toText(value)];
}

export class SessionSearches {
  private readonly parts: SessionSearchesParts;
  /** By what it led to, the first page that did so. `null` once that has been tried. */
  private readonly leaders = new Map<string, PageRequest | null>();
  private readonly tried = new Map<string, number>();
  private readonly due: Pair[] = [];

  constructor(parts: SessionSearchesParts) {
    this.parts = parts;
  }

  /** No page may begin until `check` is done. */
  get isDue(): boolean {
    return this.due.length > 0;
  }

  note(page: PageRequest, { outcome, request, redirected }: Fetched): void {
    if (outcome.kind !== "page" || page.chain !== undefined) return;
    if (redirected) this.noteLead("redirect", requestKey(page.to, request), page);
    if (outcome.next) this.noteLead("next page", outcome.next.key, page);
    // One trial covers all of a page's requests.
    for (const key of outcome.dataKeys ?? []) if (!this.isDue) this.noteLead("script", `${page.to} ${key}`, page);
  }

  /** Throws if the site keeps a search in its session. */
  async check(): Promise<void> {
    for (const pair of this.due)
      if (await this.mixesUp(pair)) {
        const { way, first } = pair;
        const order = way === "next page" ? " and order: depth" : "";
        const carry = way === "script" ? "" : ", and give each search a carry of its own, as for does";
        throw new FinalProblem(
          `The site keeps a search in its session, so the results of ${first.url} would be mixed up with those of other ${first.to} pages.`,
          `Set http.concurrency: 1${order}${carry}.`,
        );
      }
    this.due.length = 0;
  }

  private noteLead(way: Way, key: string, second: PageRequest): void {
    const { isSerial, isDepthFirst, hasCookies } = this.parts;
    const [name, kind] = [`${way} ${key}`, `${way} ${second.to}`];
    const [first, count] = [this.leaders.get(name), this.tried.get(kind) ?? 0];
    if (first === undefined && this.leaders.size >= MOST_REMEMBERED) this.leaders.clear();
    if (first === undefined) this.leaders.set(name, second);
    if (!first || count >= PAIRS_A_TYPE) return;
    // Only a browser makes something else of one request, by what it types.
    const isSame = way === "script" ? fullKey(first) === fullKey(second) : first.key === second.key;
    // Without a carry of its own, the second search's results would be taken for a page that the run has had.
    const isSafe =
      isSerial && (way === "script" || (first.variant !== second.variant && (way === "redirect" || isDepthFirst)));
    if (isSame || isSafe || !hasCookies(second.url)) return;
    this.leaders.set(name, null);
    this.tried.set(kind, count + 1);
    this.due.push({ way, first, second });
  }

  /** A page that changes by itself also loses values, but not the same ones each time, and not more than it varies in. */
  private async mixesUp(pair: Pair): Promise<boolean> {
    const trials: Trial[] = [];
    while (trials.length < ROUNDS) {
      const trial = await (pair.way === "script" ? this.tryScripts(pair) : this.tryPages(pair));
      if (trial.lost.length === 0) return false;
      trials.push(trial);
    }
    const [{ values, lost }] = trials as [Trial];
    const varying = [...values].filter((value) => trials.some((trial) => !trial.values.has(value)));
    const losses = trials.map((trial) => new Set(trial.lost));
    return lost.filter((value) => losses.every((loss) => loss.has(value))).length > varying.length;
  }

  private async tryPages({ way, first, second }: Pair): Promise<Trial> {
    const { parts } = this;
    const { outcome, request } = await parts.fetchPage(first);
    const { url, method, body, headers } = (way === "next page" && outcome.kind === "page" && outcome.next) || request;
    const pageNumber = way === "next page" ? 2 : 1;
    const results = {
      ...first,
      url,
      method,
      body,
      headers,
      pageNumber,
      referer: pageNumber > 1 ? request.url : first.referer,
    };
    const values = this.valuesOf(first, way === "next page" ? (await parts.fetchPage(results)).outcome : outcome);
    await parts.fetchPage(second);
    const { outcome: later } = await parts.fetchPage(results);
    return { values, lost: later.kind === "page" ? [...values.difference(this.valuesOf(first, later))] : [] };
  }

  private async tryScripts({ first, second }: Pair): Promise<Trial> {
    const { parts } = this;
    const { outcome } = await parts.fetchPage(first, true);
    const { plain = "", data = [] } = outcome.inspection ?? {};
    const theirs = (await parts.fetchPage(second, true)).outcome.dataKeys ?? [];
    const isShared = ({ request }: DataReply): boolean => theirs.includes(dataKeyOf(request));
    const elsewhere = [plain, ...data.filter((reply) => !isShared(reply)).map(({ text }) => text)].join(" ");
    const found = [...this.valuesOf(first, outcome)].filter((value) => !elsewhere.includes(value));
    const givers = data.filter((reply) => isShared(reply) && found.some((value) => reply.text.includes(value)));
    const values = new Set(found.filter((value) => givers.some(({ text }) => text.includes(value))));
    let later = "";
    for (const { request } of givers) {
      const { kind, raw } = await parts.fetchData(request);
      if (kind !== "resource" || !raw) return { values, lost: [] };
      later += decode(
        { content: Buffer.from(raw.body, "base64"), contentType: headerOf(raw, "content-type") ?? "" },
        true,
      );
    }
    return { values, lost: [...values].filter((value) => !later.includes(value)) };
  }

  /** What the page itself gave. */
  private valuesOf({ to }: PageRequest, outcome: Outcome): Set<string> {
    if (outcome.kind !== "page") return new Set();
    const options = this.parts.site.pages[to] ?? {};
    const names = options.use === undefined ? selectedFields(options) : undefined;
    const items = (JSON.parse(outcome.items) as Item[]).map((item) => names?.map((name) => item[name] ?? null) ?? item);
    return new Set([...textsIn(items), ...outcome.links.map(({ url }) => url)]);
  }
}
