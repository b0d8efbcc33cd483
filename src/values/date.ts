import type * as Chrono from "chrono-node";
import type * as Luxon from "luxon";
import { entryOf, lazy } from "../base/lazy.ts";
import { asciiDigits } from "./number.ts";

const luxon = lazy<typeof Luxon>("luxon");
const chrono = lazy<typeof Chrono>("chrono-node");

export interface DateSettings {
  format?: string | undefined;
  locale?: string | undefined;
  timezone?: string | undefined;
}

interface Reading {
  moment: Luxon.DateTime;
  hasTime: boolean;
}

const ISO = /(?<!\d)(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(Z|[+-]\d\d(?::?\d\d)?)?)?/;
const YEAR_FIRST = /(?<!\d)(\d{4})\s*[-/.年년]\s*(\d\d?)\s*[-/.月월]\s*(\d\d?)(?!\d)[日일号]?/;
const YEAR_LAST = /(?<![\d.])(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?!\d)/;
const NO_YEAR = /(?<![\d/])(\d\d?)\/(\d\d?)(?![\d/])/;
const CHINESE_DAY = /(?<!\d)(\d\d?)\s*[月월]\s*(\d\d?)\s*[日일号]/;
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
/** A weekday in brackets, or a bar or dot, between the day and the time. The parser would stop there. */
const BEFORE_TIME =
  /(?<=[\d日일])\s*(?:[(（][^\d()（）]{1,10}[)）]|(?:星期|周)[一二三四五六日天]|[|·•])\s*(?=\d\d?:\d\d)/;
const CHINESE_AGO = /(\d+)\s*(秒|分钟|小时|天|周|个月|年)前/;
const CHINESE_UNITS: Record<string, string> = {
  秒: "second",
  分钟: "minute",
  小时: "hour",
  天: "day",
  周: "week",
  个月: "month",
  年: "year",
};

export function isTimezone(name: string): boolean {
  return luxon().Info.normalizeZone(name).isValid;
}

const dayFirstByLocale = new Map<string, boolean>();

function writesDayFirst(locale: string): boolean {
  return entryOf(dayFirstByLocale, locale, () => {
    const parts = new Intl.DateTimeFormat(locale).formatToParts(0).map((part) => part.type);
    return parts.indexOf("day") < parts.indexOf("month");
  });
}

/** `03/04` gets its month's name, or is taken out if the order would be a guess. */
function withNamedMonth(text: string, locale: string | undefined): string {
  const [, first, second] = NO_YEAR.exec(text) ?? [];
  if (first === undefined || first === second || Number(first) > 12 || Number(second) > 12) return text;
  if (locale === undefined) return text.replace(NO_YEAR, " ");
  const [day, month] = writesDayFirst(locale) ? [first, second] : [second, first];
  return text.replace(NO_YEAR, `${MONTHS[Number(month) - 1]} ${day}`);
}

/** Rewrites a date in digits as ISO's, which every parser reads alike. Nothing if the order would be a guess. */
function withIsoDay(text: string, locale: string | undefined): string | undefined {
  const pad = (digits = ""): string => digits.padStart(2, "0");
  const yearFirst = YEAR_FIRST.exec(text);
  if (yearFirst)
    return text
      .replace(YEAR_FIRST, ` ${yearFirst[1]}-${pad(yearFirst[2])}-${pad(yearFirst[3])} `)
      .replace(/(?<=\d) +(T(?=\d))?/g, " ");
  const [, first, , second, year = ""] = YEAR_LAST.exec(text) ?? [];
  if (first === undefined) return withNamedMonth(text, locale);
  const [a, b] = [Number(first), Number(second)];
  if (a <= 12 && b <= 12 && a !== b && locale === undefined) return undefined;
  const dayFirst = a > 12 || (b <= 12 && locale !== undefined && writesDayFirst(locale));
  const fullYear = year.length === 4 ? year : `${Number(year) > 68 ? 19 : 20}${year}`;
  return text.replace(YEAR_LAST, `${fullYear}-${pad(dayFirst ? second : first)}-${pad(dayFirst ? first : second)}`);
}

function readIso(text: string, zone: string): Reading | undefined {
  const [whole, day, time, offset = ""] = ISO.exec(text) ?? [];
  if (whole !== text.trim()) return undefined;
  const moment = luxon().DateTime.fromISO(time ? `${day}T${time}${offset}` : `${day}`, { zone, setZone: true });
  return { moment, hasTime: time !== undefined };
}

function readWords(text: string, language: string, now: Luxon.DateTime): Reading | undefined {
  const { DateTime, FixedOffsetZone } = luxon();
  const parsers = chrono() as unknown as Record<string, { casual?: Chrono.Chrono } | undefined>;
  const english = text
    .replace(CHINESE_AGO, (_, amount: string, unit: string) => ` ${amount} ${CHINESE_UNITS[unit]}s ago `)
    .replace(CHINESE_DAY, (_, month: string, day: string) => ` ${MONTHS[Number(month) - 1]} ${day} `);
  for (const name of new Set([language, /\p{sc=Han}/u.test(text) ? "zh" : "en", "en"])) {
    // CST is China's time there, and America's elsewhere.
    const options = now.offset === 480 ? { timezones: { CST: 480 } } : {};
    const results =
      parsers[name]?.casual?.parse(english, { instant: now.toJSDate(), timezone: now.offset }, options) ?? [];
    // A weekday or a time alone is no date: "Sun cream", "5 pm".
    const start = results.find((result) => result.start.isCertain("day") || /\d.* ago/i.test(result.text))?.start;
    if (!start) continue;
    const units = ["year", "month", "day", "hour", "minute", "second"] as const;
    const parts = Object.fromEntries(units.map((unit) => [unit, start.get(unit) ?? 0]));
    const offset = start.isCertain("timezoneOffset") ? start.get("timezoneOffset") : null;
    if (offset !== null && start.tags().has("result/relativeDate")) {
      return {
        moment: DateTime.fromJSDate(start.date(), { zone: now.zone }).startOf("second"),
        hasTime: start.isCertain("hour"),
      };
    }
    const zone = offset === null ? now.zone : FixedOffsetZone.instance(offset);
    return { moment: DateTime.fromObject(parts, { zone }), hasTime: start.isCertain("hour") };
  }
  return undefined;
}

const formatParsers = new Map<string, Luxon.TokenParser>();

function read(text: string, settings: DateSettings, now: string, pageLanguage: string): Reading | undefined {
  const { DateTime } = luxon();
  const { format, locale, timezone: zone = "UTC" } = settings;
  if (format !== undefined) {
    const moment = DateTime.fromFormatParser(
      text,
      entryOf(formatParsers, `${locale} ${format}`, () =>
        DateTime.buildFormatParser(format, { locale: locale ?? "en" }),
      ),
      { zone, setZone: true, locale: locale ?? "en" },
    );
    return { moment, hasTime: /[HhTtFf]/.test(format.replaceAll(/'[^']*'/g, "")) };
  }
  if (/^\d{9,10}(\.\d+)?$|^\d{12,13}$/.test(text)) {
    return { moment: DateTime.fromMillis(Number(text) * (Number(text) < 1e11 ? 1000 : 1), { zone }), hasTime: true };
  }
  if (/^(19|20)\d{6}$/.test(text)) return { moment: DateTime.fromISO(text, { zone }), hasTime: false };
  const exact = readIso(text, zone);
  if (exact) return exact;
  const ordered = withIsoDay(text.replace(BEFORE_TIME, " "), locale);
  if (ordered === undefined) return undefined;
  const language = (locale ?? pageLanguage).slice(0, 2).toLowerCase();
  return readIso(ordered, zone) ?? readWords(ordered, language, DateTime.fromMillis(Date.parse(now), { zone }));
}

/** ISO 8601: a day, or a moment with its offset. Relative dates count from `now`. */
export function readDate(text: string, settings: DateSettings, now: string, pageLanguage: string): string | undefined {
  const reading = read(asciiDigits(text).slice(0, 1000), settings, now, pageLanguage);
  if (!reading) return undefined;
  return (
    (reading.hasTime ? reading.moment.toISO({ suppressMilliseconds: true }) : reading.moment.toISODate()) ?? undefined
  );
}
