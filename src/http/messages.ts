import { Problem } from "../base/problem.ts";
import { type WebRequest, withoutBodyHeaders, withoutFragment } from "../values/url.ts";

export interface CacheSettings {
  folder: string;
  /** `offline` never asks the server; `refresh` always does. */
  mode: "use" | "refresh" | "offline";
  /** What the crawl reads of a reply besides its body. */
  reads?: { headers: boolean; cookies: string[] | undefined };
}

/** One request, with all that is needed to send it from any thread or machine. */
export interface HttpRequest extends WebRequest {
  timeout: number;
  maxSize: number;
  /** A body past `maxSize` is cut off there, and is no failure. */
  wantsOnlyStart?: boolean | undefined;
  verifyTls: boolean;
  allowPrivate: boolean;
  proxy?: string | undefined;
  cache?: CacheSettings | undefined;
}

export interface Head {
  status: number;
  /** Names are in lower case. Values hold a character a byte. */
  headers: Record<string, string | string[] | undefined>;
}

export interface Reply extends Head {
  /** Unpacked. Empty if it was not wanted. */
  body: Buffer;
  /** Milliseconds until the head came. */
  latency: number;
  /** The server was not asked. */
  cached?: boolean;
}

export function headerOf({ headers }: Head, name: string): string | undefined {
  const value = headers[name];
  return Array.isArray(value) ? value.at(-1) : value;
}

export function isSuccess({ status }: Head): boolean {
  return status >= 200 && status < 300;
}

/** `transient` may go away on another try. So may `silent`, where the server gave no answer at all. */
export type FailureKind = "lasting" | "transient" | "silent";

export class HttpProblem extends Problem {
  readonly failureKind: FailureKind;

  constructor(message: string, failureKind: FailureKind = "lasting", fix?: string) {
    super(message, fix);
    this.failureKind = failureKind;
  }
}

/** Where a redirect leads. Each byte beyond ASCII is escaped once, whatever its encoding. */
export function redirectOf(head: Head, from: string): string | undefined {
  const location = [301, 302, 303, 307, 308].includes(head.status) ? headerOf(head, "location") : undefined;
  if (location === undefined) return undefined;
  const url = URL.parse(
    location.replaceAll(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`),
    from,
  );
  if (!url) throw new HttpProblem("it redirects to something that is not a URL");
  return url.href;
}

/** The request that a browser sends after a redirect. */
export function afterRedirect(request: WebRequest, status: number, location: string): WebRequest {
  const url = withoutFragment(location);
  const keepsBody =
    status === 307 || status === 308 || ((status === 301 || status === 302) && request.method !== "POST");
  return keepsBody
    ? { url, method: request.method, headers: request.headers, body: request.body }
    : { url, headers: withoutBodyHeaders(request.headers) };
}
