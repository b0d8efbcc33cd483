// A crawl file's `start`, as the requests that it stands for.
import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import { DecodeStream } from "encoding-sniffer";
import { buildRequest } from "../extract/request.ts";
import { digest } from "../base/hash.ts";
import { cannot, Problem, UsageProblem } from "../base/problem.ts";
import { formatCount } from "../values/units.ts";
import { isWebUrl, MAX_URL_LENGTH, requestKey, withoutFragment } from "../values/url.ts";
import { excerpt } from "../values/value.ts";
import type { PageRequest } from "../state/frontier.ts";
import type { StartOptions } from "./options.ts";

export const MAX_RANGE = 100_000_000;
const RANGE = /\{(\d+)\.\.(\d+)(?:\.\.(\d+))?\}/;

export interface Start extends StartOptions {
  to: string;
  /** A URL that came from Redis. It is taken as it is, with no counting. */
  pushed?: string;
  /** `allow` and `deny`, compiled. */
  admits: (url: string) => boolean;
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

function rangeOf([, from = "", to = "", by = "1"]: RegExpExecArray): { count: number; at(index: number): string } {
  const step = Math.max(1, Number(by)) * (Number(to) < Number(from) ? -1 : 1);
  const width = /^0\d/.test(from) ? from.length : 0;
  return {
    count: Math.floor((Number(to) - Number(from)) / step) + 1,
    at: (index) => String(Number(from) + index * step).padStart(width, "0"),
  };
}

/** `{1..50}`, `{001..050}` and `{0..100..20}` count, as in a shell. */
export function* expandRanges(url: string): Generator<string> {
  const total = Array.from(url.matchAll(new RegExp(RANGE, "g")), (range) => rangeOf(range).count).reduce(
    (a, b) => a * b,
    1,
  );
  if (total > MAX_RANGE) throw new Problem(`This URL counts to more than ${formatCount(MAX_RANGE)} addresses.`);
  const match = RANGE.exec(url);
  if (!match) return yield url;
  const range = rangeOf(match);
  const [head, tail] = [url.slice(0, match.index), url.slice(match.index + match[0].length)];
  for (let index = 0; index < range.count; index++) {
    if (total === range.count) yield head + range.at(index) + tail;
    else yield* expandRanges(head + range.at(index) + tail);
  }
}

async function* urlsInFile(file: string): AsyncGenerator<URL> {
  const bytes = createReadStream(file);
  const input = bytes.pipe(new DecodeStream({ defaultEncoding: "utf-8", maxBytes: 3 }));
  bytes.on("error", (error) => input.destroy(error));
  let number = 0;
  try {
    for await (const line of createInterface({ input, crlfDelay: Infinity })) {
      number++;
      // A spreadsheet puts quotes around a cell that holds a comma.
      if (!/^\s*(#|$)/.test(line)) yield parseStartUrl(line.trim().replace(/^"(.*)"$/, "$1"));
    }
  } catch (error) {
    const { message, fix } = cannot(`read ${file}`, error);
    throw new UsageProblem(error instanceof Problem ? `${file}:${number}: ${message}` : message, fix);
  } finally {
    bytes.destroy();
  }
}

export async function* urlsOf(start: Start): AsyncGenerator<URL> {
  if (start.file !== undefined) yield* urlsInFile(start.file);
  else if (start.pushed !== undefined) yield parseStartUrl(start.pushed);
  else if (start.redis === undefined)
    for (const url of expandRanges(start.url ?? start.sitemap ?? "")) yield parseStartUrl(url);
}

export function pageRequestFor(start: Start, url: string): PageRequest {
  const { to, carry } = start;
  const request = buildRequest({ url: withoutFragment(url) }, start);
  return {
    ...request,
    to,
    key: requestKey(to, request),
    depth: 0,
    carry,
    variant: carry && digest(JSON.stringify(carry)),
  };
}

export function sitemapRequestFor(index: number, url: string): PageRequest {
  return { url, to: "", key: requestKey(`sitemap ${index}`, { url }), depth: 0, sitemap: index };
}
