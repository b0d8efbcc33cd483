import "@exodus/bytes/encoding.js";
import { percentEncodeAfterEncoding } from "@exodus/bytes/whatwg.js";
import { compactKey, digest } from "../base/hash.ts";

export const MAX_URL_LENGTH = 16_384;
export const MAX_REDIRECTS = 20;

/** A page in UTF-16 sends UTF-8, as in a browser. */
function outputEncoding(encoding: string): string {
  return /^utf|^replacement/i.test(encoding) ? "utf-8" : encoding;
}

/** Resolves a link as a browser does: the path is sent in UTF-8, but the query in the page's encoding. */
export function resolveUrl(href: string, base: string | undefined, encoding = "utf-8"): URL | null {
  if (!/[^\0-~]/.test(href) || outputEncoding(encoding) === "utf-8") return URL.parse(href, base);
  const encoded = href.replace(/^([^?#]*\?)([^#]*)/, (_, head: string, query: string) => {
    return head + percentEncodeAfterEncoding(encoding, query.replaceAll(/[\t\n\r]| +$/g, ""), "");
  });
  return URL.parse(encoded, base);
}

export function encodeForm(pairs: Iterable<[string, string]>, encoding = "utf-8"): string {
  const escape = (text: string): string =>
    percentEncodeAfterEncoding(outputEncoding(encoding), text, " !\"#$%&'()+,/:;<=>?@[\\]^`{|}~", true);
  return Array.from(pairs, ([name, value]) => `${escape(name)}=${escape(value)}`).join("&");
}

export function isWebUrl(url: URL | null): url is URL {
  return url !== null && (url.protocol === "http:" || url.protocol === "https:");
}

export function withoutFragment(url: string): string {
  const hash = url.indexOf("#");
  return hash < 0 ? url : url.slice(0, hash);
}

export type Trim = (url: string) => string;

/** How much of a fragment counts, in an address of a page type that is rendered or not. */
export function trimFor(renders: boolean | undefined): Trim {
  return renders ? withoutAnchor : withoutFragment;
}

/** In a page that scripts build, a fragment such as `#/item/3` names another page. */
export function withoutAnchor(url: string): string {
  return routeOf(url) === "" ? withoutFragment(url) : url;
}

export function routeOf(url: string): string {
  const hash = url.indexOf("#");
  return hash >= 0 && /^#(!|\/.)/.test(url.slice(hash, hash + 3)) ? url.slice(hash) : "";
}

function parameterName(pair: string): string {
  return pair.split("=", 1)[0] ?? "";
}

/** What makes two URLs the same request. It works on the raw query, whose bytes may be in any encoding. */
export function urlIdentity(url: string): string {
  let bare = withoutFragment(url);
  if (bare.includes("%")) bare = bare.replaceAll(/%[\da-f]{2}/gi, (escape) => escape.toUpperCase());
  const mark = bare.indexOf("?");
  if (mark < 0) return bare;
  const pairs = bare
    .slice(mark + 1)
    .split("&")
    .filter(Boolean);
  pairs.sort((a, b) => Number(parameterName(a) > parameterName(b)) - Number(parameterName(a) < parameterName(b)));
  return pairs.length > 0 ? `${bare.slice(0, mark + 1)}${pairs.join("&")}` : bare.slice(0, mark);
}

/** What is sent for one page, apart from the crawl's own settings. */
export interface WebRequest {
  url: string;
  method?: string | undefined;
  headers?: Record<string, string> | undefined;
  body?: string | undefined;
  /** For bytes that are no text, which only a page in the browser sends. */
  hasBase64Body?: true | undefined;
  /** For a script's request: which page asked, and for which time. The same address may answer each of those differently. */
  occasion?: string | undefined;
}

/** Scripts put the time or a random number into an address, only to get round caches. */
export function withoutCacheBusters(url: string): string {
  return url.replaceAll(/\b1\d{12}\b|\b0\.\d{8,}/g, "");
}

/** Names that servers give to nothing but a session's id, in the query or the path. */
const SESSION_ID =
  /(?<=[?&])(?:phpsessid|jsessionid|aspsessionid\w*|cfid|cftoken|oscsid|zenid)=[^&]*|;jsessionid=[^?/]*|\/\(S\(\w+\)\)/gi;

/** What advertisers and newsletters add to a link. It does not change the page. */
const TRACKING =
  /(?<=[?&])(?:utm_\w+|(?:fb|g|d|y|tt|tw)clid|msclkid|[gw]braid|srsltid|mc_[ce]id|_g[al]|_hs(?:enc|mi))=[^&#]*/g;

/** A request is made once a run for each key. */
export function requestKey(pageType: string, request: WebRequest): string {
  return keyOf(pageType, request.url.includes("?") ? request.url.replaceAll(TRACKING, "") : request.url, request);
}

/** States up to format 2 know a page with tracking parameters by this key. */
export function keyWithTracking(pageType: string, request: WebRequest): string | undefined {
  return request.url.search(TRACKING) < 0 ? undefined : keyOf(pageType, request.url, request);
}

function keyOf(pageType: string, url: string, { method = "GET", body = "" }: WebRequest): string {
  const payload = method === "GET" ? "" : ` ${method} ${digest(body)}`;
  return compactKey(`${pageType} ${urlIdentity(url.replaceAll(SESSION_ID, ""))}${routeOf(url)}${payload}`);
}

/** Sets query parameters and leaves the bytes of the others as they are. */
export function withParameters(url: string, pairs: [string, string][], encoding?: string): string {
  const target = new URL(url);
  const query = target.search.slice(1).split("&").filter(Boolean);
  target.search = layOver(query, encodeForm(pairs, encoding).split("&")).join("&");
  return target.href;
}

/** Lays encoded `name=value` pairs over others. A name keeps its place. */
export function layOver(pairs: string[], newer: string[]): string[] {
  const nameOf = (pair: string): string => unescape(parameterName(pair).replaceAll("+", " "));
  const waiting = new Map<string, string[]>();
  for (const pair of newer.filter(Boolean)) waiting.set(nameOf(pair), [...(waiting.get(nameOf(pair)) ?? []), pair]);
  const merged = pairs.filter(Boolean).flatMap((pair) => waiting.get(nameOf(pair))?.splice(0) ?? pair);
  return [...merged, ...[...waiting.values()].flat()];
}

/** The headers of a request whose body is left behind. */
export function withoutBodyHeaders(headers: WebRequest["headers"]): WebRequest["headers"] {
  return (
    headers &&
    Object.fromEntries(Object.entries(headers).filter(([name]) => name !== "content-type" && name !== "origin"))
  );
}

/** Headers that say nothing of who is asking. Any other might be a credential. */
export function isHarmlessHeader(name: string): boolean {
  return /^(accept|accept-language|accept-encoding|user-agent|referer|content-type|origin)$/.test(name);
}

/** The host itself, then each domain that it is under. */
export function enclosingDomains(hostname: string): string[] {
  const labels = hostname.replace(/\.$/, "").split(".");
  return /^\[|\.\d+$/.test(hostname) ? [hostname] : labels.map((_, index) => labels.slice(index).join("."));
}

export function isWithin(hostname: string, domains: ReadonlySet<string>): boolean {
  return domains.has(hostname) || enclosingDomains(hostname).some((domain) => domains.has(domain));
}

/** Masks the password of every URL in a text. */
export function maskPasswords(text: string): string {
  return text.replaceAll(/(:\/\/[^\s/:@]*:)(?!\$\{)[^\s/]+@/g, "$1***@");
}
