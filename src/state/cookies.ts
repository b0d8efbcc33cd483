// The run's cookie jar. It is kept in the state, so a resumed run goes on in the same session.
import type * as Tough from "tough-cookie";
import { lazy } from "../base/lazy.ts";
import type { BrowserCookie } from "../tasks/task.ts";
import type { Database, Statement } from "./database.ts";

const tough = lazy<typeof Tough>("tough-cookie");
const JAR = { looseMode: true, allowSpecialUseDomain: true, rejectPublicSuffixes: true };

export class Cookies {
  private jar: Tough.CookieJar | undefined;
  private readonly save: Statement<[]>;

  constructor(database: Database) {
    this.save = database.prepare("INSERT OR REPLACE INTO cookies VALUES (?, ?)");
    const cookies = database
      .prepare<[string]>("SELECT json FROM cookies")
      .all()
      .map(([json]) => JSON.parse(json) as Tough.SerializedCookie);
    if (cookies.length > 0)
      this.jar = tough().CookieJar.deserializeSync({
        ...JAR,
        version: "",
        storeType: null,
        enableLooseMode: true,
        cookies,
      });
  }

  set(url: string, line: string): void {
    this.jar ??= new (tough().CookieJar)(undefined, JAR);
    const cookie = this.jar.setCookieSync(line, url, { ignoreError: true });
    if (cookie) this.save.run(`${cookie.domain} ${cookie.path} ${cookie.key}`, JSON.stringify(cookie));
  }

  /** The jar's cookies, after those of the crawl file that the site has not replaced. A browser's own, `newer`, replace the jar's. */
  header(url: string, given: [string, string][], newer?: string[]): string {
    if (!this.jar && given.length === 0) return "";
    const fromSite = this.jar?.getCookiesSync(url).filter(({ key }) => !newer?.includes(key)) ?? [];
    const kept = [...new Map(given)].filter(([name]) => !fromSite.some((cookie) => cookie.key === name));
    return [...kept.map((pair) => pair.join("=")), ...fromSite.map((cookie) => cookie.cookieString())].join("; ");
  }

  forBrowser(url: URL, given: [string, string][]): BrowserCookie[] {
    const fromSite = this.jar?.getCookiesSync(url.href, { allPaths: true }) ?? [];
    return [
      ...given.map(([name, value]) => ({
        name,
        value,
        domain: url.hostname,
        path: "/",
        secure: /^__(secure|host)-/i.test(name),
        httpOnly: false,
      })),
      ...fromSite.map(({ key, value, domain, hostOnly, path, secure, httpOnly }) => ({
        name: key,
        value,
        domain: `${hostOnly ? "" : "."}${domain}`,
        path: path ?? "/",
        secure,
        httpOnly,
      })),
    ];
  }
}
