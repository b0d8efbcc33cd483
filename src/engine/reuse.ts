// For `reuse`: a page that has not changed gives what it gave before.
import { isDeepStrictEqual } from "node:util";
import { timestamp } from "../base/timestamp.ts";
import { version } from "../../package.json";
import { digest } from "../base/hash.ts";
import { followsOf, mapSite, type SiteSpec } from "../extract/page-graph.ts";
import { countsFromToday } from "../extract/loops.ts";
import { readsTime } from "../extract/time-fields.ts";
import { fullKey, type PageRequest } from "../state/frontier.ts";
import type { Progress } from "../state/progress.ts";
import type { ReusablePages } from "../state/reusable-pages.ts";
import type { PageResult, Receipt } from "../tasks/task.ts";
import { tally } from "../values/tally.ts";
import type { WebRequest } from "../values/url.ts";
import type { Fetched } from "./fetcher.ts";
import type { HttpOptions } from "./options.ts";
import type { FetchRequest } from "./task-builder.ts";

interface Stored extends Fetched {
  outcome: PageResult & Receipt;
}

interface Rules {
  edition: string;
  /** Some field is the time of the fetch itself. */
  hasTime: boolean;
  readsDepth: boolean;
  /** It computes with the time, which only reading the page again gets right. */
  mustRead: boolean;
}

/** What is known of a page from earlier runs, and what it is kept under. */
interface Earlier {
  key: string;
  edition: string;
  lastmod: string | null;
  knownLastmod: string | null | undefined;
  stored: Stored | undefined;
  isUnchanged: boolean;
}

const NOT_STORED = new Set(["items", "validators", "cookies", "reply", "latency", "size"]);
/** The log reads a few hundred pages at a time, and bounds their size only by what it holds itself. */
const MOST_UNCOPIED = 16_000;
const BARE_TIME = /^\s*\{\{\s*\$fetchedAt\s*\}\}\s*$/;
/** A day has ended in every zone this long after it began in UTC. */
const DAY_ENDS_MS = 36 * 3_600_000;

/** A `lastmod` with no time says nothing of a second change on the same day, nor does one in the future. */
function settled(lastmod: string | undefined): string | null {
  if (lastmod === undefined) return null;
  return Date.parse(lastmod) + (lastmod.includes(":") ? 0 : DAY_ENDS_MS) <= Date.now() ? lastmod : null;
}

/** What most pages have in common is not stored. */
function usualPage(): Partial<Stored["outcome"]> {
  return {
    kind: "page",
    count: 1,
    links: [],
    unlinkedRows: [],
    notes: [],
    emptyFields: [],
    isEmpty: false,
    blank: false,
    status: 200,
  };
}

function pack({ outcome, request: { url, method, body }, redirected }: Stored): string {
  const usual: Record<string, unknown> = usualPage();
  const own = Object.entries(outcome).filter(
    ([name, value]) => !NOT_STORED.has(name) && !isDeepStrictEqual(value, usual[name]),
  );
  return JSON.stringify([Object.fromEntries(own), redirected ? { url, method, body } : null]);
}

function unpack(json: string, items: string, asked: WebRequest): Stored {
  const [own, landing] = JSON.parse(json) as [Stored["outcome"], WebRequest | null];
  return {
    outcome: Object.assign(usualPage(), own, { items }),
    request: landing ?? asked,
    redirected: landing !== null,
  };
}

export class Reuse {
  private readonly rules = new Map<string, Rules>();
  private readonly pages: ReusablePages;
  private readonly progress: Progress;

  constructor(site: SiteSpec, http: HttpOptions, pages: ReusablePages, progress: Progress) {
    this.pages = pages;
    this.progress = progress;
    for (const [type, options] of Object.entries(site.pages)) {
      if (!options.reuse) continue;
      const { fields = {}, ...rest } = options;
      const times = Object.keys(fields).filter(
        (name) => typeof fields[name] === "string" && BARE_TIME.test(fields[name]),
      );
      const others = Object.entries(fields).filter(([name]) => !times.includes(name));
      const columns = [...(mapSite(site).get(type)?.columns ?? [])];
      const text = JSON.stringify([
        version,
        options,
        columns,
        site.name,
        site.locale,
        site.timezone,
        site.login,
        site.fileRows,
        site.typesWithCode.includes(type) && site.code?.digest,
        ...[http, ...Object.values(http.hosts ?? {})].map(({ headers, cookies, userAgent, encoding }) => [
          headers,
          cookies,
          userAgent,
          encoding,
        ]),
      ]);
      this.rules.set(type, {
        edition: digest(text).slice(0, 10),
        hasTime: times.length > 0,
        readsDepth: text.includes("$depth"),
        mustRead: readsTime([rest, others], times) || followsOf(options).some((entry) => countsFromToday(entry.for)),
      });
    }
  }

  covers({ to }: PageRequest): boolean {
    return this.rules.has(to);
  }

  /** What the page gave before, if its `lastmod` shows that it has not changed. */
  unchanged(request: PageRequest): Fetched | undefined {
    const rules = this.rules.get(request.to);
    if (!rules || rules.mustRead || request.lastmod === undefined) return undefined;
    const { stored, isUnchanged } = this.lookUp(request, rules);
    return stored && isUnchanged ? this.again(stored, rules) : undefined;
  }

  /** `skipTurn` is called in place of `fetch` if the page needs no request. */
  async fetch(
    request: PageRequest,
    fetch: (unlessMatches?: FetchRequest["unlessMatches"]) => Promise<Fetched>,
    skipTurn: () => Promise<void>,
  ): Promise<Fetched> {
    const { pages, progress } = this;
    const rules = this.rules.get(request.to) as Rules;
    if (rules.mustRead) {
      tally(progress.notes.page, `${request.to} computes with the time, so it is not reused`, request.url);
      return fetch();
    }
    const { key, edition, lastmod, knownLastmod, stored, isUnchanged } = this.lookUp(request, rules);
    if (stored && isUnchanged) {
      await skipTurn();
      return this.again(stored, rules);
    }
    const headers = request.method === undefined || request.method === "GET" ? stored?.outcome.validators : undefined;
    const fetched = await fetch(stored && headers && { url: stored.request.url, headers });
    const { outcome } = fetched;
    if (stored && headers && outcome.status === 304) {
      if (lastmod !== knownLastmod) pages.setLastmod(key, lastmod);
      return this.again(stored, rules);
    }
    if (outcome.kind === "page" && !outcome.isEmpty && (outcome.validators || lastmod !== null)) {
      pages.save(key, {
        edition,
        lastmod,
        json: pack({ ...fetched, outcome }),
        items: outcome.items,
        validators: outcome.validators,
      });
    } else if (stored && outcome.kind === "page") pages.forget(key);
    return fetched;
  }

  private lookUp(request: PageRequest, rules: Rules): Earlier {
    const key = fullKey(request);
    const edition = `${rules.edition}${request.pageNumber ?? ""} ${rules.readsDepth ? request.depth : ""}`;
    const [json, knownLastmod, items = "", row, validators] = this.pages.get(key, edition, request.lastmod) ?? [];
    const lastmod = knownLastmod && knownLastmod === request.lastmod ? knownLastmod : settled(request.lastmod);
    const stored = json === undefined ? undefined : unpack(json, items, request);
    if (stored && !rules.hasTime && items.length <= MOST_UNCOPIED) stored.outcome.itemsRow = row;
    if (stored && validators) stored.outcome.validators = JSON.parse(validators) as Record<string, string>;
    return { key, edition, lastmod, knownLastmod, stored, isUnchanged: lastmod !== null && lastmod === knownLastmod };
  }

  private again(stored: Stored, { hasTime }: Rules): Fetched {
    const [{ outcome }, now] = [stored, timestamp()];
    this.progress.reused++;
    if (hasTime) outcome.items = outcome.items.replaceAll(`"${outcome.fetchedAt}"`, `"${now}"`);
    outcome.fetchedAt = now;
    return stored;
  }
}
