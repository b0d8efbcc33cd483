// Where a crawl may go, and who may be told its secrets.
import type * as Tldts from "tldts";
import { lazy } from "../base/lazy.ts";
import { isWithin } from "../values/url.ts";

const tldts = lazy<typeof Tldts>("tldts");

function registrableDomain(hostname: string): string {
  return /^\[|\.\d+$|^[^.]*$/.test(hostname)
    ? hostname
    : (tldts().getDomain(hostname, { allowPrivateDomains: true }) ?? hostname);
}

export class Scope {
  /** Hosts that the crawl file names. Only these may have private addresses. */
  readonly named = new Set<string>();
  /** Domains that get the crawl's headers and cookies. A redirect never adds to them. */
  readonly trusted = new Set<string>();
  private readonly listed: Set<string> | undefined;
  private readonly adopted: string[];
  private readonly reached: Set<string>;
  private readonly passwords = new Map<string, string>();

  /** `adopted` is kept up to date, for a resumed run. */
  constructor(domains: string[] | undefined, adopted: string[]) {
    this.listed = domains && new Set(domains);
    this.adopted = adopted;
    this.reached = new Set(adopted);
    for (const domain of domains ?? []) {
      this.named.add(domain);
      this.trusted.add(domain);
    }
  }

  /**
   * Takes in a URL from the crawl file. A `user:password@` moves out of it, so that no item or log shows it.
   * Whoever can push a URL to Redis must not get the crawl's credentials by that, so such a URL is not trusted.
   */
  name(url: URL, isTrusted = true): void {
    const authorization = takeUserInfo(url);
    if (authorization !== undefined) this.passwords.set(url.origin, authorization);
    if (this.named.has(url.hostname)) return;
    this.named.add(url.hostname);
    (isTrusted ? this.trusted : this.reached).add(this.listed ? url.hostname : registrableDomain(url.hostname));
  }

  /** A start URL redirected here. */
  adopt(hostname: string): void {
    if (this.listed || this.contains(hostname)) return;
    this.reached.add(registrableDomain(hostname));
    this.adopted.push(registrableDomain(hostname));
  }

  contains(hostname: string): boolean {
    if (this.named.has(hostname)) return true;
    return this.listed ? isWithin(hostname, this.listed) : this.trusts(hostname) || isWithin(hostname, this.reached);
  }

  trusts(hostname: string): boolean {
    return isWithin(hostname, this.trusted);
  }

  authorizationFor(url: URL): string | undefined {
    return takeUserInfo(url) ?? (this.passwords.size > 0 ? this.passwords.get(url.origin) : undefined);
  }
}

function takeUserInfo(url: URL): string | undefined {
  if (url.username === "" && url.password === "") return undefined;
  const authorization = `Basic ${Buffer.from(unescape(`${url.username}:${url.password}`), "latin1").toString("base64")}`;
  url.username = "";
  url.password = "";
  return authorization;
}
