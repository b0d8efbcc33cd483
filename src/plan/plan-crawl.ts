// Checks `start`, `domains` and `http` for meaning, and brings them to the form that the engine takes.
import { existsSync } from "node:fs";
import { normalizeEncoding } from "@exodus/bytes/encoding.js";
import type { HostOptions, HttpOptions, StartOptions } from "../engine/options.ts";
import { expandRanges, parseStartUrl, type Start } from "../engine/starts.ts";
import { compileUrlFilter } from "../extract/links.ts";
import { checkRequest } from "../extract/request.ts";
import { suggest } from "../base/nearest.ts";
import type { Place } from "../schema/place.ts";
import { amountOf } from "../values/units.ts";
import type { CrawlFile } from "./schema.ts";

export function planStarts(
  start: CrawlFile["start"],
  place: Place,
  types: string[],
  resolve: (place: Place, path: string) => string,
): Start[] {
  return place.members(start).map(([written, at]) => {
    const options: StartOptions = typeof written === "string" ? { url: written } : written;
    const { to = types[0] ?? "", url, sitemap } = options;
    const address = url ?? sitemap;
    const addressAt = typeof written === "string" ? at : at.at(url === undefined ? "sitemap" : "url");
    if (address?.includes("{{"))
      addressAt.report("A start URL is not a template.", "Use ${NAME} for a variable, or {1..50} to count.");
    else if (address !== undefined && /[/=._-]\{[\w.-]+(,[\w.-]+)+\}/.test(address))
      addressAt.report(
        "Braces in a start URL only count, as in {1..50}.",
        "List a URL for each choice. To send the braces, write %7B and %7D.",
      );
    else if (address !== undefined)
      addressAt.attempt(() => parseStartUrl(expandRanges(address).next().value as string), undefined);
    if (types.length > 0 && !types.includes(to))
      at.at("to").report(`There is no page type "${to}".`, suggest(to, types, "page types"));
    for (const key of url === undefined ? (["method", "form", "json"] as const) : (["allow", "deny"] as const)) {
      if (options[key] !== undefined)
        at.at(key).reportKey(`${key} belongs beside ${url === undefined ? "url" : "sitemap or file"}.`);
    }
    for (const key of options.redis === undefined ? (["key", "idle"] as const) : [])
      if (options[key] !== undefined) at.at(key).reportKey(`${key} belongs beside redis.`);
    checkRequest(options, at);
    const file = options.file === undefined ? undefined : resolve(at.at("file"), options.file);
    if (file !== undefined && !existsSync(file))
      at.at("file").report(`There is no file ${file}.`, "The path is relative to the crawl file.");
    return { ...options, to, file, admits: compileUrlFilter(options, at) };
  });
}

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
