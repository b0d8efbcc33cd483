// A crawl file's `start`, as the requests that it stands for.
import { merged } from "../base/merged.ts";
import { PlacedProblem } from "../schema/place.ts";
import { addressesIn } from "./start-file.ts";
import type { RequestOptions } from "../extract/page-options.ts";
import { combinations, type Series } from "../values/series.ts";
import { buildRequest } from "../extract/request.ts";
import { digest } from "../base/hash.ts";
import { Problem, UsageProblem } from "../base/problem.ts";
import { formatCount } from "../values/units.ts";
import { isWebUrl, MAX_URL_LENGTH, requestKey, trimFor } from "../values/url.ts";
import { excerpt, type Item } from "../values/value.ts";
import type { PageRequest } from "../state/frontier.ts";
import type { StartOptions } from "./options.ts";

export const MAX_RANGE = 100_000_000;
const RANGE = /\{(\d+)\.\.(\d+)(?:\.\.(\d+))?\}/g;

export interface Start extends StartOptions {
  to: string;
  /** A URL that came from Redis. It is taken as it is, with no counting. */
  pushed?: string;
  /** `allow` and `deny`, compiled. */
  admits: (url: string) => boolean;
  /** Its page type has `render`. */
  renders?: boolean;
  /** `for`, compiled. */
  loop?: {
    valuesAt(now: string): Series<Item>;
    fill(values: Item, now: string): Promise<RequestOptions & { addresses: string[]; carry: Item }>;
  };
  /** For a sample: how many of its combinations and numbers to take. */
  most?: number;
}

/** Hears of a row or a combination that gives no URL. */
export type OnSkip = (why: string, example: string) => void;

/** One start URL, and its entry with the templates filled in. */
export interface Seed {
  start: Start;
  url: URL;
}

export function parseStartUrl(written: string): URL {
  const url = URL.parse(written.trim());
  if (isWebUrl(url) && url.href.length <= MAX_URL_LENGTH) return url;
  const fix = /^[\w-]+(\.[\w-]+)*(:\d+)?(\/|$)/.test(written.trim())
    ? `Start it with the scheme: https://${excerpt(written.trim())}`
    : undefined;
  throw new Problem(
    `"${excerpt(written)}" is not an http or https URL${isWebUrl(url) ? ` of at most ${MAX_URL_LENGTH} characters` : ""}.`,
    fix,
  );
}

function rangeOf([, from = "", to = "", by = "1"]: RegExpExecArray): Series<string> {
  const step = Math.max(1, Number(by)) * (Number(to) < Number(from) ? -1 : 1);
  const width = /^0\d/.test(from) ? from.length : 0;
  return {
    count: Math.floor((Number(to) - Number(from)) / step) + 1,
    at: (index) => String(Number(from) + index * step).padStart(width, "0"),
  };
}

/** `{1..50}`, `{001..050}` and `{0..100..20}` count, as in a shell. */
export function expandRanges(url: string): Series<string> {
  const ranges = combinations(Array.from(url.matchAll(RANGE), rangeOf));
  if (ranges.count > MAX_RANGE) throw new Problem(`This URL counts to more than ${formatCount(MAX_RANGE)} addresses.`);
  return {
    count: ranges.count,
    at(index) {
      const numbers = ranges.at(index);
      return url.replaceAll(RANGE, () => numbers.shift() ?? "");
    },
  };
}

/** For a start with `url` or `sitemap`. `now` fixes `today`. */
export function seedSeries(start: Start, now: string, onSkip?: OnSkip): Series<Promise<Seed[]> | Seed[]> {
  const urls = expandRanges(start.url ?? start.sitemap ?? "");
  const { loop, most = Infinity } = start;
  if (!loop)
    return { count: Math.min(most, urls.count), at: (index) => [{ start, url: parseStartUrl(urls.at(index)) }] };
  const chosen = loop.valuesAt(now);
  return {
    count: Math.min(most, chosen.count * urls.count),
    async at(index) {
      const values = chosen.at(Math.floor(index / urls.count));
      const made = await loop
        .fill(values, now)
        .catch((error: unknown) => (error instanceof PlacedProblem ? error : Promise.reject(error as Error)));
      if (made instanceof Problem || made.addresses.length === 0) {
        onSkip?.(
          made instanceof Problem ? made.message : "all that a start URL inserts is empty",
          excerpt(JSON.stringify(values), 200),
        );
        return [];
      }
      const { addresses, ...filled } = made;
      return addresses.map((address) => ({
        start: { ...start, ...filled },
        url: parseStartUrl(
          urls.count > 1 ? expandRanges(address).at(index % urls.count) : address.replaceAll(RANGE, "$1"),
        ),
      }));
    },
  };
}

export async function* seedsOf(start: Start, now: string, onSkip?: OnSkip): AsyncGenerator<Seed> {
  if (start.file !== undefined) {
    for await (const [written, line] of addressesIn(start.file)) {
      try {
        if (written.trim() === "") onSkip?.("a row of the start file has no URL", `${start.file}:${line}`);
        else yield { start, url: parseStartUrl(written) };
      } catch (error) {
        throw error instanceof Problem ? new UsageProblem(`${start.file}:${line}: ${error.message}`, error.fix) : error;
      }
    }
  } else if (start.pushed !== undefined) yield { start, url: parseStartUrl(start.pushed) };
  else if (start.redis === undefined) {
    const series = seedSeries(start, now, onSkip);
    for (let index = 0; index < series.count; index++) yield* await series.at(index);
  }
}

export function pageRequestFor(start: Start, url: string): PageRequest {
  const { to, carry } = start;
  const request = buildRequest({ url: trimFor(start.renders)(url) }, start);
  return merged(request, {
    to,
    key: requestKey(to, request),
    depth: 0,
    carry,
    variant: carry && digest(JSON.stringify(carry)),
  });
}

export function sitemapRequestFor(index: number, url: string, carry?: Item): PageRequest {
  return { url, to: "", key: requestKey(`sitemap ${index}`, { url }), depth: 0, sitemap: index, carry };
}
