// Checks `start` for meaning, and compiles its templates.
import { suggest } from "../base/nearest.ts";
import type { StartOptions } from "../engine/options.ts";
import { expandRanges, MAX_RANGE, parseStartUrl, type Start } from "../engine/starts.ts";
import { compileUrlFilter } from "../extract/links.ts";
import { checkLoop, constantSeries, type FileRows } from "../extract/loops.ts";
import { checkRequest, compileRequest } from "../extract/request.ts";
import { checkFile } from "../schema/module-option.ts";
import type { Place } from "../schema/place.ts";
import { combinations } from "../values/series.ts";
import { compileUrlTemplate, compileValue, isTemplate } from "../values/template.ts";
import { isTable, type Item } from "../values/value.ts";
import type { CrawlFile } from "./schema.ts";

export interface StartSetting {
  types: string[];
  renders: (type: string) => boolean;
  crawl: string;
  timezone: string | undefined;
  fileRows: FileRows;
  resolve: (place: Place, path: string) => string;
}

function checkAddress(address: string, hasLoop: boolean, place: Place): void {
  if (isTemplate(address) && !hasLoop)
    place.report(
      "A start URL is a template only beside for.",
      "Use ${NAME} for a variable, {1..50} to count, or for: { day: { from: today, to: today } }.",
    );
  else if (/[/=._-]\{[\w.-]+(,[\w.-]+)+\}/.test(address))
    place.report(
      "Braces in a start URL only count, as in {1..50}.",
      "List the choices in for. To send the braces, write %7B and %7D.",
    );
  else if (!address.trimStart().startsWith("{{"))
    place.attempt(() => parseStartUrl(expandRanges(address.replace(/\{\{.*/s, "1")).at(0)), undefined);
}

function compileLoop(options: StartOptions, place: Place, { crawl, timezone, fileRows }: StartSetting): Start["loop"] {
  const { for: loop, url, sitemap } = options;
  if (!loop) return undefined;
  const address = url ?? sitemap;
  if (address === undefined)
    place
      .at("for")
      .reportKey("for belongs beside url or sitemap.", "To take more than URLs from a file, name it in for.");
  const counted = place.attempt(() => expandRanges(address ?? "").count, 1);
  checkLoop(options, place, fileRows, timezone, Math.floor(MAX_RANGE / counted));
  for (const [name, values] of Object.entries(loop))
    if (isTable(values) && Object.values(values).some(isTemplate))
      place.at("for", name).report("In a start, a range's ends are not templates.");
  const names = { fields: new Set(Object.keys(loop)) };
  const fillCarry = compileValue(options.carry ?? {}, place.at("carry"), names);
  const withCarry = { fields: new Set([...names.fields, ...Object.keys(options.carry ?? {})]) };
  const fillUrl = compileUrlTemplate(address ?? "", place.at(url === undefined ? "sitemap" : "url"), withCarry);
  const fillRequest = compileRequest(options, place, withCarry);
  return {
    valuesAt(now) {
      const entries = Object.entries(loop);
      const all = combinations(
        entries.map(([name, values]) => constantSeries(values, place.at("for", name), fileRows, { now, timezone })),
      );
      return {
        count: all.count,
        at: (index) => Object.fromEntries(all.at(index).map((value, at) => [entries[at]?.[0], value])) as Item,
      };
    },
    async fill(values, now) {
      const facts = { crawl, fetchedAt: now };
      const carry = { ...values, ...((await fillCarry(values, facts)) as Item) };
      return { ...(await fillRequest?.(carry, facts)), carry, addresses: await fillUrl(carry, facts) };
    },
  };
}

export function planStarts(start: CrawlFile["start"], place: Place, setting: StartSetting): Start[] {
  const { types, resolve } = setting;
  return place.members(start).map(([written, at]) => {
    const options: StartOptions = typeof written === "string" ? { url: written } : written;
    const { to = types[0] ?? "", url, sitemap } = options;
    const address = url ?? sitemap;
    const addressAt = typeof written === "string" ? at : at.at(url === undefined ? "sitemap" : "url");
    if (address !== undefined) checkAddress(address, options.for !== undefined, addressAt);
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
    if (file !== undefined) checkFile(file, at.at("file"));
    return {
      ...options,
      to,
      file,
      renders: setting.renders(to),
      admits: compileUrlFilter(options, at),
      loop: compileLoop(options, at, setting),
    };
  });
}
