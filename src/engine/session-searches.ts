// Some sites keep a search in the session, so that one address gives the results of whichever search came last.
// Two pages that lead to the same request may be such searches. Only trying them, while nothing else is under way, can tell.
import { FinalProblem } from "../base/problem.ts";
import { decode } from "../document/encoding.ts";
import { selectedFields } from "../extract/page.ts";
import type { SiteSpec } from "../extract/page-graph.ts";
import { headerOf } from "../http/messages.ts";
import { fullKey, type PageRequest } from "../state/frontier.ts";
import type { Progress } from "../state/progress.ts";
import type { DataReply, Outcome } from "../tasks/task.ts";
import { requestKey, type WebRequest } from "../values/url.ts";
import { type Item, toList, toText, type Value } from "../values/value.ts";
import { dataKeyOf } from "./browser-requests.ts";
import type { Fetched } from "./fetcher.ts";

export interface SessionSearchesParts {
  site: SiteSpec;
  progress: Progress;
  /** One page is read at a time. */
  isSerial: boolean;
  /** What a search leads to is read before the next search. */
  isDepthFirst: boolean;
  hasCookies: (url: string) => boolean;
  /** Neither takes a stored reply. */
  fetchPage(request: PageRequest, inspects?: true): Promise<Fetched>;
  fetchData(request: WebRequest): Promise<Outcome>;
}

/** How a search leads to its results. */
type Way = "redirect" | "next page" | "link" | "script";

interface Pair {
  way: Way;
  /** The key of the request that both lead to. */
  key: string;
  first: PageRequest;
  second: PageRequest;
}

/** Of the first search: the values that the shared request gave it, and those of them that it lacks once the second was made. */
interface Trial {
  /** It found nothing, and so shows nothing. */
  isEmpty: boolean;
  values: Set<string>;
  lost: string[];
}

const [MOST_REMEMBERED, ROUNDS] = [5000, 3];
/** For each way and page type: how many pairs may be tried, and how many that do no harm end the trying. */
const [MOST_PAIRS, ENOUGH_HARMLESS] = [30, 3];

function textsIn(value: Value | undefined): string[] {
  if (typeof value === "object" && value !== null) return Object.values(value).flatMap(textsIn);
  return toText(value) === "" ? [] : [toText(value)];
}

function problemOf({ way, first }: Pair): FinalProblem {
  const order = way === "next page" || way === "link" ? " and order: depth" : "";
  const carry = way === "script" ? "" : ", and give each search a carry of its own, as for does";
  return new FinalProblem(
    `The site keeps a search in its session, so the results of ${first.url} would be mixed up with those of other ${first.to} pages.`,
    `Set http.concurrency: 1${order}${carry}.`,
  );
}

export class SessionSearches {
  private readonly parts: SessionSearchesParts;
  /** By what it led to, the last page that did so. `null` once that has proved harmless. */
  private readonly leaders = new Map<string, PageRequest | null>();
  private readonly counts = new Map<string, { pairs: number; harmless: number }>();
  private readonly due: Pair[] = [];
  private readonly open = new Map<PageRequest, Promise<Fetched>>();
  private checking: Promise<void> | undefined;

  constructor(parts: SessionSearchesParts) {
    this.parts = parts;
  }

  /** No page may begin until `check` is done. */
  get isDue(): boolean {
    return this.due.length > 0;
  }

  /** Every page is fetched through this. */
  async watch(page: PageRequest, fetching: Promise<Fetched>): Promise<Fetched> {
    this.open.set(page, fetching);
    try {
      const fetched = await fetching;
      this.note(page, fetched);
      return fetched;
    } finally {
      this.open.delete(page);
    }
  }

  /** A limit has ended the crawl, but a search that was under way may have changed what an earlier one gave. */
  async checkLast(): Promise<void> {
    const types = new Set(this.leaders.values().map((page) => page?.to));
    const mayPair = ({ to, url, chain }: PageRequest): boolean =>
      chain === undefined && types.has(to) && this.parts.hasCookies(url);
    await Promise.allSettled([...this.open].flatMap(([page, fetching]) => (mayPair(page) ? fetching : [])));
    await this.check();
  }

  /** Throws if the site keeps a search in its session. */
  check(): Promise<void> {
    return (this.checking ??= this.tryPairs().finally(() => (this.checking = undefined)));
  }

  private note(page: PageRequest, { outcome, request, redirected }: Fetched): void {
    if (outcome.kind !== "page" || page.chain !== undefined) return;
    if (redirected) this.noteLead("redirect", requestKey(page.to, request), page);
    if (outcome.next) this.noteLead("next page", outcome.next.key, page);
    // One trial covers all of a page's requests, and one link stands for the rest.
    outcome.dataKeys?.some((key) => this.noteLead("script", `${page.to} ${key}`, page));
    if (page.body !== undefined || page.url.includes("?"))
      outcome.links.some(({ to, key }) => to !== page.to && this.noteLead("link", key, page));
  }

  private async tryPairs(): Promise<void> {
    for (const pair of this.due) {
      const { way, key, first, second } = pair;
      const count = this.countOf(way, second);
      if (count.harmless >= ENOUGH_HARMLESS || this.leaders.get(`${way} ${key}`) === null) continue;
      const mixesUp = (await this.mixesUp(pair)) ?? (await this.mixesUp({ ...pair, first: second, second: first }));
      if (mixesUp) throw problemOf(pair);
      if (mixesUp === undefined) continue;
      count.harmless++;
      this.leaders.set(`${way} ${key}`, null);
    }
    this.due.length = 0;
  }

  private countOf(way: Way, { to }: PageRequest): { pairs: number; harmless: number } {
    return this.counts.getOrInsertComputed(`${way} ${to}`, () => ({ pairs: 0, harmless: 0 }));
  }

  /** Gives whether it makes a pair that must be tried. */
  private noteLead(way: Way, key: string, second: PageRequest): boolean {
    const { isSerial, isDepthFirst, hasCookies } = this.parts;
    const name = `${way} ${key}`;
    const [first, count] = [this.leaders.get(name), this.countOf(way, second)];
    if (first === null || count.pairs >= MOST_PAIRS || count.harmless >= ENOUGH_HARMLESS) return false;
    if (!first && this.leaders.size >= MOST_REMEMBERED) this.leaders.clear();
    this.leaders.set(name, second);
    if (!first) return false;
    // Only a browser makes something else of one request, by what it types.
    const isSame = way === "script" ? fullKey(first) === fullKey(second) : first.key === second.key;
    // Without a carry of its own, the second search's results would be taken for a page that the run has had.
    const isSafe =
      isSerial && (way === "script" || (first.variant !== second.variant && (way === "redirect" || isDepthFirst)));
    if (isSame || !hasCookies(second.url)) return false;
    if (isSafe) {
      if (way === "next page" || way === "link") this.parts.progress.mayDependOnSession = true;
      return false;
    }
    count.pairs++;
    this.due.push({ way, key, first, second });
    return true;
  }

  /** A page that changes by itself also loses values, but not the same ones each time, and not more than it varies in. Gives nothing if the first search finds nothing. */
  private async mixesUp(pair: Pair): Promise<boolean | undefined> {
    const trials: Trial[] = [];
    while (trials.length < ROUNDS) {
      const trial = await (pair.way === "script" ? this.tryScripts(pair) : this.tryPages(pair));
      if (trial.lost.length === 0) return trial.isEmpty ? undefined : false;
      trials.push(trial);
    }
    const [{ values, lost }] = trials as [Trial];
    const varying = [...values].filter((value) => trials.some((trial) => !trial.values.has(value)));
    const losses = trials.map((trial) => new Set(trial.lost));
    return lost.filter((value) => losses.every((loss) => loss.has(value))).length > varying.length;
  }

  private async tryPages({ way, key, first, second }: Pair): Promise<Trial> {
    const { parts } = this;
    const { outcome, request } = await parts.fetchPage(first);
    const links = outcome.kind === "page" ? (way === "link" ? outcome.links : toList(outcome.next)) : [];
    const link = way === "redirect" ? undefined : links.find((one) => one.key === key);
    if (!link && way !== "redirect") return { isEmpty: true, values: new Set(), lost: [] };
    const { url, method, body, headers } = request;
    const results: PageRequest = link
      ? { ...link, depth: first.depth, pageNumber: way === "link" ? 1 : 2, referer: url }
      : { ...first, url, method, body, headers };
    // A row's page may well link back to the last search, and be the same page all the same.
    const valuesIn = (read: Outcome): Set<string> =>
      this.valuesOf(results, way === "link" && read.kind === "page" && read.count > 0 ? { ...read, links: [] } : read);
    const values = valuesIn(link ? (await parts.fetchPage(results)).outcome : outcome);
    await parts.fetchPage(second);
    const { outcome: later } = await parts.fetchPage(results);
    const lost = later.kind === "page" ? [...values.difference(valuesIn(later))] : [];
    return { isEmpty: values.size === 0, values, lost };
  }

  private async tryScripts({ first, second }: Pair): Promise<Trial> {
    const { parts } = this;
    const { outcome } = await parts.fetchPage(first, true);
    const { plain = "", data = [] } = outcome.inspection ?? {};
    const theirs = (await parts.fetchPage(second, true)).outcome.dataKeys ?? [];
    const isShared = ({ request }: DataReply): boolean => theirs.includes(dataKeyOf(request));
    const elsewhere = [plain, ...data.filter((reply) => !isShared(reply)).map(({ text }) => text)].join(" ");
    const given = this.valuesOf(first, outcome);
    const isEmpty = given.size === 0;
    const found = [...given].filter((value) => !elsewhere.includes(value));
    const givers = data.filter((reply) => isShared(reply) && found.some((value) => reply.text.includes(value)));
    const values = new Set(found.filter((value) => givers.some(({ text }) => text.includes(value))));
    let later = "";
    for (const { request } of givers) {
      const { kind, raw } = await parts.fetchData(request);
      if (kind !== "resource" || !raw) return { isEmpty, values, lost: [] };
      later += decode(
        { content: Buffer.from(raw.body, "base64"), contentType: headerOf(raw, "content-type") ?? "" },
        true,
      );
    }
    return { isEmpty, values, lost: [...values].filter((value) => !later.includes(value)) };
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
