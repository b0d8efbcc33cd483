// Dresses a request for one hop: the headers, cookies, credentials and proxy that its host may have.
import { merged } from "../base/merged.ts";
import { getProxyForUrl } from "proxy-from-env";
import type { CacheSettings, HttpRequest } from "../http/messages.ts";
import type { WebRequest } from "../values/url.ts";
import type { BrowserCookie, Job, Task } from "../tasks/task.ts";
import type { Cookies } from "../state/cookies.ts";
import { cookiePairs, harmlessOnly, type HostSettings } from "./host-settings.ts";
import type { Scope } from "./scope.ts";

/** Something to fetch, through all of its redirects and retries. */
export interface FetchRequest {
  request: WebRequest;
  job: Job;
  referer?: string | undefined;
  isStart?: boolean | undefined;
  renders?: boolean;
  inspects?: true | undefined;
  /** For a page's own request in the browser: fires when that page has been read. */
  signal?: AbortSignal | undefined;
  maxSize?: number | undefined;
  /** A stored reply will not do. */
  needsFresh?: boolean | undefined;
  /** Headers that let this URL answer 304. */
  unlessMatches?: { url: string; headers: Record<string, string> } | undefined;
}

export interface TaskBuilderParts {
  scope: Scope;
  cookies: Cookies;
  cache: CacheSettings | undefined;
  redact: (text: string) => string;
  /** The login's, as it is now. */
  token: () => string | undefined;
}

const PAGE_ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8";
const hasProxyVariable = (): boolean => Object.keys(process.env).some((name) => /^(https?|all)_proxy$/i.test(name));

/** Scraped text cannot end a header, and what is not ASCII goes as UTF-8. */
function headerText(value: string): string {
  return /[^ -~]/.test(value) ? Buffer.from(value.replaceAll(/\p{Cc}+/gu, " ").trim()).toString("latin1") : value;
}

const TOKEN = /\{\{\s*\$token\s*\}\}/g;

/** With no token, for a host that may not have it, the headers that would hold it go. */
function addToken(headers: Record<string, string>, token: string | undefined): void {
  const holders = Object.entries(headers).filter(([, value]) => value.search(TOKEN) >= 0);
  for (const [name, value] of holders) {
    if (token === undefined) delete headers[name];
    else headers[name] = value.replaceAll(TOKEN, () => token);
  }
  if (token !== undefined && holders.length === 0) headers.authorization ??= `Bearer ${token.replace(/^bearer /i, "")}`;
}

export class TaskBuilder {
  private readonly parts: TaskBuilderParts;
  private readonly asksEnvironment = hasProxyVariable();
  private turn = 0;

  constructor(parts: TaskBuilderParts) {
    this.parts = parts;
  }

  taskFor(wanted: FetchRequest, request: WebRequest, url: URL, settings: HostSettings): Task {
    const { scope, cookies, cache } = this.parts;
    // What a page's scripts send is theirs to send, to any host.
    const isScripts = wanted.job.kind === "resource";
    const own =
      request.headers && (isScripts || scope.trusts(url.hostname) ? request.headers : harmlessOnly(request.headers));
    const authorization = scope.authorizationFor(url);
    const headers: Record<string, string> = { accept: wanted.job.kind === "page" ? PAGE_ACCEPT : "*/*" };
    if (wanted.referer !== undefined) headers.referer = this.refererFor(wanted.referer, url);
    if (authorization !== undefined) headers.authorization = authorization;
    Object.assign(headers, settings.headers, own);
    const token = wanted.job.kind === "login" ? undefined : this.parts.token();
    if (token !== undefined) addToken(headers, scope.trusts(url.hostname) ? token : undefined);
    if (wanted.job.kind === "file") headers["accept-encoding"] = "identity";
    for (const name in headers) headers[name] = headerText(headers[name] ?? "");
    if (wanted.unlessMatches?.url === request.url) Object.assign(headers, wanted.unlessMatches.headers);
    const given =
      headers.cookie === undefined ? settings.cookies : [...settings.cookies, ...cookiePairs(headers.cookie)];
    // The jar's cookies are bytes as they came, and go back as they are.
    const cookie = cookies.header(
      url.href,
      given.map(([name, value]) => [headerText(name), headerText(value)]),
      isScripts ? cookiePairs(headers.cookie).map(([name]) => name) : undefined,
    );
    if (cookie) headers.cookie = cookie;
    const http: HttpRequest = {
      url: url.href,
      method: request.method,
      body: request.body,
      hasBase64Body: request.hasBase64Body,
      occasion: request.occasion,
      headers,
      timeout: settings.timeout,
      maxSize: wanted.maxSize ?? settings.maxSize,
      verifyTls: settings.verifyTls,
      allowPrivate: scope.named.has(url.hostname),
      proxy: settings.proxies
        ? settings.proxies[this.turn++ % settings.proxies.length]
        : (this.asksEnvironment && getProxyForUrl(url.href)) || undefined,
      cache: cache?.mode === "use" && wanted.needsFresh ? { ...cache, mode: "refresh" } : cache,
    };
    const { job } = wanted;
    if (job.kind === "login")
      return { request: { ...http, cache: undefined }, job: { ...job, encoding: settings.encoding } };
    if (job.kind !== "page") return { request: http, job };
    return {
      request: http,
      job: merged(job, {
        asked: request === wanted.request ? undefined : wanted.request.url,
        headers: request.headers,
        encoding: settings.encoding,
      }),
    };
  }

  /** The cookies that a page's scripts may see. */
  cookiesFor({ headers }: WebRequest, url: URL, settings: HostSettings): BrowserCookie[] {
    const own = this.parts.scope.trusts(url.hostname) ? cookiePairs(headers?.cookie) : [];
    return this.parts.cookies.forBrowser(url, [...settings.cookies, ...own]);
  }

  /** Another site learns the page, since many guard their images by it, but never its query or a secret. */
  private refererFor(referer: string, url: URL): string {
    if (referer.startsWith(`${url.origin}/`) && referer.length < 4096) return referer;
    const { origin, pathname } = new URL(referer);
    return this.parts.redact(pathname) === pathname && pathname.length < 4096 ? origin + pathname : `${origin}/`;
  }
}
