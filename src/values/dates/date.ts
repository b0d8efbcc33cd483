// A text as a date. The whole text is read: a number, unit, zone or direction that is left over makes it unreadable.
import type * as Luxon from "luxon";
import { lazy } from "../../base/lazy.ts";
import { plainText } from "../characters.ts";
import { type Day, readDay } from "./absolute.ts";
import { type Clock, takeClock } from "./clock.ts";
import { type Language, languageOf, languagesFor } from "./languages.ts";
import { UNITS } from "./lexicon.ts";
import { readSpan, type Span } from "./relative.ts";
import type { TimeRange } from "./rough.ts";
import { type Piece, piecesOf, type Token, tokensOf } from "./tokens.ts";

const luxon = lazy<typeof Luxon>("luxon");

export interface DateSettings {
  format?: string | undefined;
  locale?: string | undefined;
  timezone?: string | undefined;
}

export interface DateReading {
  iso: string;
  /** For a relative date with no time of day written. */
  range?: TimeRange | undefined;
}

interface Reading extends DateReading {
  /** How many letters of the text the language does not know. */
  unknown: number;
  isDoubtful: boolean;
}

/** One text, and all that its reading depends on but the language. */
interface Task {
  pieces: Piece[];
  zone: string;
  now: () => Luxon.DateTime;
  order: string | undefined;
}

const [LONGEST, REMEMBERED] = [300, 5000];
/** A page takes a while to reach us, so its seconds are not exact. */
const SHORTEST_UNIT_MS = 60_000;
const ISO =
  /^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:Z|[+-]\d\d(?::?\d\d)?)?)?$|^(?:19|20)\d{6}(?:T\d{4}(?:\d\d)?(?:Z|[+-]\d{4})?)?$/;
const EPOCH = /^(\d{9,10}(?:\.\d+)?|\d{12,13})$|^\\?\/Date\((-?\d+)(?:[+-]\d{4})?\)\\?\/$/;

export function isTimezone(name: string): boolean {
  return luxon().Info.normalizeZone(name).isValid;
}

function isoOf(moment: Luxon.DateTime, hasTime: boolean): string | undefined {
  return (hasTime ? moment.toISO({ suppressMilliseconds: true }) : moment.toISODate()) ?? undefined;
}

/** A day with no year is the nearest such. */
function nearest(inYear: (year: number) => Luxon.DateTime, now: Luxon.DateTime): Luxon.DateTime {
  const distance = (moment: Luxon.DateTime): number =>
    moment.isValid ? Math.abs(moment.toMillis() - now.toMillis()) : Infinity;
  return [0, -1, 1, -2, 2]
    .map((years) => inYear(now.year + years))
    .reduce((best, one) => (distance(one) < distance(best) ? one : best));
}

function momentOf({ year, month, day, weekday }: Day, clock: Clock | undefined, task: Task): string | undefined {
  const { DateTime, FixedOffsetZone } = luxon();
  const { hour = 0, minute = 0, second = 0, millisecond = 0, zone: written = clock ? task.zone : 0 } = clock ?? {};
  const zone = typeof written === "number" ? FixedOffsetZone.instance(written) : written;
  const inYear = (one: number): Luxon.DateTime =>
    DateTime.fromObject({ year: one, month, day, hour, minute, second, millisecond }, { zone });
  const moment = year === undefined ? nearest(inYear, task.now()) : inYear(year);
  // With no year, a weekday that does not fit shows that the nearest year is the wrong one.
  const isOtherYear = year === undefined && weekday !== undefined && hour < 24 && moment.weekday !== weekday;
  return isOtherYear ? undefined : isoOf(moment, clock !== undefined);
}

/** Sites round an age down or to the nearest unit, so "3 hours ago" is from 2.5 to 4. "Yesterday" is just that day. */
function rangeOf(moment: Luxon.DateTime, span: Span, hasTime: boolean, isNamedDay: boolean): TimeRange {
  const { Duration } = luxon();
  const smallest = UNITS.findLast((unit) => unit in span) ?? "second";
  const unit = isNamedDay ? 0 : Math.max(Duration.fromObject({ [smallest]: 1 }).toMillis(), SHORTEST_UNIT_MS);
  const [before, after] = (span[smallest] ?? 0) > 0 ? [unit / 2, unit] : [unit, unit / 2];
  const [first, last] = hasTime ? [moment, moment] : [moment.startOf("day"), moment.endOf("day")];
  const from = moment.minus(Math.max(before, moment.toMillis() - first.toMillis()));
  const to = moment.plus(Math.max(after, last.toMillis() - moment.toMillis()));
  return [from.toISO() ?? "", to.toISO() ?? ""];
}

function unknownIn(tokens: Token[]): number {
  return tokens.reduce((sum, { key, meaning, isTaken }) => sum + (meaning || isTaken ? 0 : key.length), 0);
}

function readIn(language: Language, task: Task, guessesForms: boolean, isStrict: boolean): Reading | undefined {
  const { pieces, zone, order } = task;
  let tokens = tokensOf(pieces, language.lexicon);
  const readingOf = (iso: string | undefined, clock?: Clock): Reading | undefined => {
    const unknown = unknownIn(tokens);
    return iso === undefined ? undefined : { iso, unknown, isDoubtful: clock?.isDoubtful === true };
  };
  let clock = takeClock(tokens, zone, true);
  const day = clock === null ? undefined : readDay(tokens, language, order, clock !== undefined, guessesForms);
  // In one language or another, nearly any short word is a month.
  const isSure =
    !isStrict ||
    day?.year !== undefined ||
    clock ||
    tokens.some(({ key, meaning }) => meaning?.label || (meaning?.month && !/^[a-z]{0,3}$/.test(key)));
  if (day) return isSure ? readingOf(momentOf(day, clock ?? undefined, task), clock ?? undefined) : undefined;
  tokens = tokensOf(pieces, language.lexicon);
  const isNamedDay = tokens.some(({ meaning }) => meaning?.offset?.startsWith("day"));
  clock = takeClock(tokens, zone, isNamedDay);
  const span = clock === null ? undefined : readSpan(tokens, language, guessesForms, isStrict);
  if (!span) return undefined;
  const hasTime = Object.entries(span).some(
    ([unit, amount]) => /^(hour|minute|second)$/.test(unit) || (unit === "day" && !Number.isInteger(amount)),
  );
  const moment = task.now().plus(span);
  if (!moment.isValid || moment.year < 1 || moment.year > 9999) return undefined;
  if (clock) return hasTime ? undefined : readingOf(momentOf(moment, clock, task), clock);
  const reading = readingOf(isoOf(moment.startOf("second"), hasTime));
  return reading && { ...reading, range: rangeOf(moment, span, hasTime, isNamedDay && !hasTime) };
}

const languagesByWords = new Map<string, Language[]>();

/** A language that knows more of the words and cannot read them outweighs one that knows few and can. */
function likeliestLanguages(text: string, pieces: Piece[]): Language[] {
  if (languagesByWords.size > REMEMBERED) languagesByWords.clear();
  return languagesByWords.getOrInsertComputed(pieces.map(({ key }) => key).join(" "), () => {
    const all = languagesFor(text);
    const unknown = all.map(({ lexicon }) => unknownIn(tokensOf(pieces, lexicon)));
    const fewest = Math.min(...unknown);
    const knowsAny = ({ lexicon }: Language): boolean =>
      pieces.some(({ key }) => lexicon.resembled(key, "month", true) ?? lexicon.resembled(key, "unit", true));
    const letters = pieces.reduce((sum, { key }) => sum + key.length, 0);
    return all.filter(
      (language, index) => (unknown[index] ?? 0) <= fewest + 1 && (unknown[index] !== letters || knowsAny(language)),
    );
  });
}

/** What the likeliest languages agree on. */
function readInAny(text: string, task: Task, others: Reading[]): Reading | undefined {
  const languages = likeliestLanguages(text, task.pieces);
  for (const guessesForms of [false, true]) {
    const readings = [...others, ...languages.flatMap((language) => readIn(language, task, guessesForms, true) ?? [])];
    const fewest = Math.min(...readings.map((one) => one.unknown));
    const best = readings.filter((one) => one.unknown === fewest);
    if (best[0]) return best.every(({ iso }) => iso === best[0]?.iso) ? best[0] : undefined;
  }
  return undefined;
}

const formatParsers = new Map<string, Luxon.TokenParser>();

function readByFormat(
  text: string,
  format: string,
  locale: string,
  zone: string,
  now: () => Luxon.DateTime,
): string | undefined {
  const { DateTime } = luxon();
  const tokens = format.replaceAll(/'[^']*'/g, "");
  const parse = (written: string, layout: string): Luxon.DateTime => {
    const parser = formatParsers.getOrInsertComputed(`${locale} ${layout}`, () =>
      DateTime.buildFormatParser(layout, { locale }),
    );
    return DateTime.fromFormatParser(written, parser, { zone, setZone: true, locale });
  };
  const lacksYear = /[dML]/.test(tokens) && !/[ykDFf]/.test(tokens);
  return isoOf(
    lacksYear ? nearest((year) => parse(`${text} ${year}`, `${format} yyyy`), now()) : parse(text, format),
    /[HhTtFf]/.test(tokens),
  );
}

function exactly(iso: string | undefined): DateReading | undefined {
  return iso === undefined ? undefined : { iso };
}

/** ISO 8601: a day, or a moment with its offset. Relative dates count from `fetchedAt`. */
export function readDate(
  written: string,
  settings: DateSettings,
  fetchedAt: string,
  pageLanguage: string,
): DateReading | undefined {
  const { DateTime } = luxon();
  const { format, locale, timezone: zone = "UTC" } = settings;
  const text = written.length > LONGEST ? "" : plainText(written).trim();
  const now = (): Luxon.DateTime => DateTime.fromMillis(Date.parse(fetchedAt), { zone });
  if (format !== undefined) return exactly(readByFormat(text, format, locale ?? "en", zone, now));
  if (ISO.test(text))
    return exactly(
      isoOf(
        DateTime.fromISO(text.replace(/(?<=^.{10}) /, "T").replace(" ", ""), { zone, setZone: true }),
        text.length > 10,
      ),
    );
  // As milliseconds, these digits would be a day in 1976.
  if (/^20\d{10}(\d\d)?$/.test(text))
    return exactly(isoOf(DateTime.fromFormat(text.padEnd(14, "0"), "yyyyMMddHHmmss", { zone }), true));
  const [, epoch, millis] = EPOCH.exec(text) ?? [];
  if (epoch ?? millis)
    return exactly(
      isoOf(DateTime.fromMillis(Number(epoch ?? millis) * (Number(epoch) < 1e11 ? 1000 : 1), { zone }), true),
    );
  const tag = locale ?? pageLanguage;
  const own = languageOf(tag);
  const english = languageOf("en") as Language;
  // English is written in both orders.
  const order = locale === undefined && /^en$/i.test(tag) ? undefined : own?.order();
  const task = { pieces: piecesOf(text.replace(/(?<=\d)T(?=\d\d:)/, " ")), zone, now, order };
  const isLatin = !/[^\P{L}\p{sc=Latin}]/u.test(text);
  const reading =
    (own && readIn(own, task, true, false)) ??
    (own?.code !== "en" && (isLatin || own) ? readIn(english, task, true, false) : undefined);
  const isOwn = locale !== undefined || (own !== undefined && (own.code !== "en" || isLatin));
  if (reading && (!reading.isDoubtful || isOwn)) return reading;
  // Every language's words take a second or two to gather, so a text must first look as if it might be a date in one.
  const hasUnknown = task.pieces.some(({ key }) => key !== "" && !(own ?? english).lexicon.words.has(key));
  const mayBeDate = /\d/.test(text) ? task.pieces.length <= 24 : own === undefined && task.pieces.length <= 5;
  return locale === undefined && hasUnknown && mayBeDate ? readInAny(text, task, reading ? [reading] : []) : reading;
}

/** For a text that is unreadable with no `locale`: whether it is readable with some. */
export function needsLocale(written: string, settings: DateSettings, fetchedAt: string): boolean {
  if (settings.locale !== undefined || settings.format !== undefined || written.length > LONGEST) return false;
  const text = plainText(written);
  const hasWords = /[^\P{L}a-zA-Z]|\p{L}{4}.*\d{4}/u.test(text) && /\d/.test(text);
  const locales = ["en-GB", ...(hasWords ? likeliestLanguages(text, piecesOf(text)).map(({ code }) => code) : [])];
  return locales.some((locale) => readDate(written, { ...settings, locale }, fetchedAt, "") !== undefined);
}
