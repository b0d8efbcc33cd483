// Time zones, as texts name them.
import { once } from "../../base/lazy.ts";
import { keyOf } from "./lexicon.ts";
import type { Token } from "./tokens.ts";

/** Minutes ahead of UTC, or a zone's name. */
export type Zone = number | string;

/** Those that mean one zone, or nearly always one. IST and AST are not among them. */
const ABBREVIATIONS =
  "z 0,ut 0,utc 0,gmt 0,wet 0,west 1,bst 1,cet 1,mez 1,wat 1,cest 2,mesz 2,eet 2,sast 2,cat 2,eest 3,msk 3,мск 3,eat 3,trt 3,pkt 5,wib 7,ict 7,hkt 8,sgt 8,awst 8,pht 8,myt 8,jst 9,kst 9,acst 9.5,aest 10,acdt 10.5,aedt 11,nzst 12,nzdt 13,brt -3,art -3,adt -3,edt -4,est -5,cdt -5,cst -6,mdt -6,mst -7,pdt -7,pst -8,akdt -8,akst -9,hst -10";
const NAMED =
  "America/New_York America/Chicago America/Denver America/Los_Angeles America/Anchorage America/Halifax Pacific/Honolulu Europe/London Europe/Lisbon Europe/Paris Europe/Athens Europe/Moscow Asia/Kolkata Asia/Shanghai Asia/Tokyo Asia/Seoul Asia/Singapore Australia/Sydney Pacific/Auckland";
const MOST_WORDS = 5;

function namesIn(
  zone: string,
  locale: string,
  timeZoneName: NonNullable<Intl.DateTimeFormatOptions["timeZoneName"]>,
): string[] {
  const format = new Intl.DateTimeFormat(locale, { timeZone: zone, timeZoneName });
  const year = new Date().getUTCFullYear();
  return [0, 6].map(
    (month) => format.formatToParts(Date.UTC(year, month, 15)).find(({ type }) => type === "timeZoneName")?.value ?? "",
  );
}

function addNames(names: Map<string, Zone>, zone: string, isOwn: boolean): void {
  const offsets = namesIn(zone, "en", "longOffset").map((text) => {
    const [, sign = "+", hours = "0", minutes = "0"] = /([+-])(\d+):(\d+)/.exec(text) ?? [];
    return Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes));
  });
  const initials = (name: string): string => name.replaceAll(/[^A-Z]/g, "");
  const [generic = ""] = namesIn(zone, "en", "longGeneric");
  const isAmerican = zone.startsWith("America/") && !generic.startsWith("A");
  for (const name of [generic, ...(isAmerican ? [initials(generic), generic.replace(/ Time$/, "")] : [])])
    names.set(keyOf(name), zone);
  for (const [index, name] of namesIn(zone, "en", "long").entries())
    for (const form of isOwn ? [name, initials(name)] : [name]) names.set(keyOf(form), offsets[index] ?? 0);
}

const abbreviations = once(
  () =>
    new Map(
      ABBREVIATIONS.split(",").map((pair): [string, Zone] => [
        pair.split(" ")[0] ?? "",
        60 * Number(pair.split(" ")[1]),
      ]),
    ),
);
const commonNames = once(() => {
  const names = new Map<string, Zone>([["coordinateduniversaltime", 0]]);
  for (const zone of NAMED.split(" ")) addNames(names, zone, false);
  return names;
});
/** The first words of the cities that zones are named after. Such a word may also be a mere place, so it is never read. */
const cities = once(
  () => new Set(Intl.supportedValuesOf("timeZone").map((zone) => keyOf(zone.replace(/^.*\/|_.*/g, "")))),
);
const ownNames = new Map<string, Map<string, Zone>>();

/** The crawl's own zone decides what IST and CST mean. */
function lookUp(key: string, ownZone: string): Zone | undefined {
  const own = ownNames.getOrInsertComputed(ownZone, () => {
    const names = new Map<string, Zone>();
    if (ownZone.includes("/")) addNames(names, ownZone, true);
    return names;
  });
  return own.get(key) ?? abbreviations().get(key) ?? commonNames().get(key);
}

/** `mayBeRange`: a dash and a time may be the end of a range. */
function takeOffset(tokens: Token[], at: number, mayBeRange: (hours: number) => boolean): number | undefined {
  const [first, second] = [tokens[at], tokens[at + 1]];
  const sign = first?.value === undefined ? undefined : /^ ?\(?([+\-−])$/.exec(first.gap)?.[1];
  if (!first || sign === undefined) return undefined;
  const hasColon = second?.gap === ":" && second.value !== undefined;
  const { value = 0 } = first;
  const [hours, minutes] =
    first.text.length > 2 ? [Math.floor(value / 100), value % 100] : [value, hasColon ? (second.value ?? 0) : 0];
  if (hours > 14 || minutes > 59 || (sign !== "+" && first.text.length < 4 && mayBeRange(hasColon ? hours : Infinity)))
    return undefined;
  first.isTaken = true;
  if (hasColon) second.isTaken = true;
  return (sign === "+" ? 1 : -1) * (hours * 60 + minutes);
}

function takeName(tokens: Token[], at: number, ownZone: string): Zone | undefined {
  const words = tokens.slice(at, at + MOST_WORDS);
  const end = words.findIndex(({ value, isTaken }) => value !== undefined || isTaken);
  for (let size = end < 0 ? words.length : end; size > 0; size--) {
    const some = words.slice(0, size);
    const written = some.map(({ gap, text }, index) => (index > 0 ? gap : "") + text).join("");
    // In small letters, `est` and `et` are words.
    if (
      size === 1 &&
      written.length < 5 &&
      written === written.toLowerCase() &&
      !/^(utc|gmt|мск|[ecmp][sd]t)$/.test(written)
    )
      return undefined;
    const isPlace = written.includes("/") && Intl.supportedValuesOf("timeZone").includes(written);
    const zone = isPlace ? written : lookUp(some.map(({ key }) => key).join(""), ownZone);
    if (zone === undefined) continue;
    for (const token of some) token.isTaken = true;
    return zone;
  }
  return undefined;
}

/** Reads the zone that follows a time, at `at`. Gives `null` for one that it does not know. */
export function takeZone(
  tokens: Token[],
  at: number,
  ownZone: string,
  mayBeRange: (hours: number) => boolean,
): Zone | null | undefined {
  const first = tokens[at];
  if (!first || first.isTaken) return undefined;
  const offset = takeOffset(tokens, at, mayBeRange);
  const name =
    first.value === undefined && !first.meaning?.month && !first.meaning?.isWeekday
      ? takeName(tokens, at, ownZone)
      : undefined;
  if (offset !== undefined || name !== undefined)
    return name === 0 ? (takeOffset(tokens, at + 1, () => false) ?? 0) : (offset ?? name);
  const next = tokens.slice(at, at + MOST_WORDS);
  const isNamed = next.some(
    ({ key, value }, index) =>
      /^(time|zeit)$/.test(key) &&
      next.slice(0, index).every((word) => word.value === undefined) &&
      value === undefined,
  );
  const isCity = !first.meaning && first.gap.endsWith("(") && cities().has(first.key);
  return isNamed || isCity || (!first.meaning && /^[A-Z]{1,4}T$/.test(first.text)) ? null : undefined;
}
