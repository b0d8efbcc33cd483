// Checks `domains`, `http` and `login` for meaning, and brings them to the form that the engine takes.
import { normalizeEncoding } from "@exodus/bytes/encoding.js";
import type { HostOptions, HttpOptions } from "../engine/options.ts";
import { parseStartUrl } from "../engine/starts.ts";
import { checkRequest } from "../extract/request.ts";
import { expressionsIn } from "../extract/time-fields.ts";
import type { Place } from "../schema/place.ts";
import { amountOf } from "../values/units.ts";
import type { CrawlFile } from "./schema.ts";

function hostOf(written: string, withPort: boolean): string | undefined {
  const url = /[/*\s@]|^\./.test(written) ? null : URL.parse(`http://${written}`);
  if (!url || (!withPort && /:\d+$/.test(written))) return undefined;
  return url.hostname + (/:\d+$/.exec(written)?.[0] ?? "");
}

function hostFix(written: string): string | undefined {
  const bare = URL.parse(written.includes("://") ? written : `http://${written.replace(/^\*?\./, "")}`)?.hostname;
  return bare && !bare.includes("*") ? `Write ${bare}. Its subdomains are included.` : undefined;
}

export function planDomains(domains: CrawlFile["domains"], place: Place): string[] | undefined {
  if (domains === undefined) return undefined;
  return place.members(domains).map(([written, at]) => {
    const host = hostOf(written, false);
    if (host === undefined) at.report(`"${written}" is not a bare domain.`, hostFix(written));
    return host ?? written;
  });
}

function checkHost({ proxy, encoding, timeout }: HostOptions, place: Place): void {
  for (const [url, at] of place.at("proxy").members(proxy)) {
    if (url !== "" && !(/^(https?|socks5h?):\/\//.test(url) && URL.canParse(url)))
      at.report("A proxy is a URL that starts with http://, https:// or socks5://.");
  }
  if (encoding !== undefined && !normalizeEncoding(encoding))
    place
      .at("encoding")
      .report(`"${encoding}" is not an encoding that browsers know.`, "Examples: utf-8, gbk, windows-1252, shift_jis.");
  if (timeout !== undefined && !(amountOf(timeout) >= 1 && amountOf(timeout) <= amountOf("1d")))
    place.at("timeout").report("A timeout lies between 1ms and 1d.");
}

export function planHttp(http: HttpOptions = {}, place: Place): HttpOptions {
  checkHost(http, place);
  const hosts = Object.entries(http.hosts ?? {}).map(([written, options]) => {
    const host = hostOf(written, true);
    if (host === undefined) place.at("hosts", written).reportKey(`"${written}" is not a host.`, hostFix(written));
    checkHost(options, place.at("hosts", written));
    return [host ?? written, options] as const;
  });
  return { ...http, hosts: Object.fromEntries(hosts) };
}

export function checkLogin({ login, http, start, pages }: CrawlFile, root: Place): void {
  const place = root.at("login");
  const user = Object.entries({ http, start, pages }).find(([, part]) =>
    expressionsIn(part).some((source) => /\$token\b/.test(source)),
  );
  if (user && login?.token === undefined)
    root.at(user[0]).reportKey("A header here uses $token, but the crawl has no login with a token.");
  if (!login) return;
  place.at("url").attempt(() => parseStartUrl(login.url), undefined);
  checkRequest(login, place);
  if (login.check === undefined && login.token === undefined)
    place.reportKey("login needs check or token, to tell that it has worked.");
  if (!login.form && !login.json && login.token === undefined) place.reportKey("login needs form or json.");
}
