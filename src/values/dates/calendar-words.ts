// A language's months, weekdays, times of day and eras, as `Intl` writes them.
import type { Calendar, Lexicon } from "./lexicon.ts";

const DAY_MS = 86_400_000;
/** Days in Japan's last five eras, and in those that Thailand and Taiwan count by. */
const ERAS: Record<string, [calendar: string, ...years: number[]]> = {
  ja: ["japanese", 1900, 1920, 1950, 2000, 2020],
  th: ["buddhist", 2000],
  zh: ["roc", 2000],
};
export const OWN_CALENDARS: Record<string, Calendar> = { fa: "persian", ps: "persian", ar: "islamic-umalqura" };

function formatter(locale: string, options: Intl.DateTimeFormatOptions): (time: number) => Intl.DateTimeFormatPart[] {
  const format = new Intl.DateTimeFormat(locale, {
    timeZone: "UTC",
    calendar: "gregory",
    numberingSystem: "latn",
    ...options,
  });
  return (time) => format.formatToParts(time);
}

const partOf = (parts: Intl.DateTimeFormatPart[], type: string): string =>
  parts.find((part) => part.type === type)?.value ?? "";

function addMonths(lexicon: Lexicon, locale: string, calendar: Calendar): void {
  const numbered = calendar === "gregory" ? undefined : formatter("en", { calendar, month: "numeric" });
  const days = Array.from({ length: numbered ? 26 : 12 }, (_, index) =>
    numbered ? index * 15 * DAY_MS : Date.UTC(2001, index, 15),
  );
  // A month beside a day is often in another case than one by itself.
  for (const options of [
    { month: "long" },
    { month: "short" },
    { dateStyle: "full" },
    { month: "short", day: "numeric" },
  ] as const) {
    const format = formatter(locale, { calendar, ...options });
    for (const [index, day] of days.entries()) {
      const parts = format(day);
      const name = partOf(parts, "month");
      // Hebrew's "in" is a letter before the month's name.
      const prefix =
        /\p{L}+$/u.exec(parts[parts.findIndex(({ type }) => type === "month") - 1]?.value ?? "")?.[0] ?? "";
      const month = numbered ? Number(partOf(numbered(day), "month")) : index + 1;
      if (/\d/.test(name)) lexicon.add(name, { label: "month", isFiller: true });
      else for (const form of [name, prefix + name]) lexicon.add(form, { month, calendar });
      lexicon.add(partOf(parts, "weekday"), { isWeekday: true });
      if (index === 0) addLiterals(lexicon, parts);
    }
  }
}

function addLiterals(lexicon: Lexicon, parts: Intl.DateTimeFormatPart[]): void {
  for (const [index, { type, value }] of parts.entries()) {
    const before = parts[index - 1];
    const isLabel = before && /^\d+$/.test(before.value) && /^[\p{sc=Han}\p{sc=Hangul}]/u.test(value);
    for (const word of type === "literal" || type === "era" ? value.split(/\s+/) : [])
      lexicon.add(word, { isFiller: true, ...(isLabel && { label: before.type as "year" }) });
  }
}

function addTimesOfDay(lexicon: Lexicon, locale: string): void {
  for (const options of [{}, { dayPeriod: "long" }] as const) {
    const format = formatter(locale, { hour: "numeric", hourCycle: "h12", ...options });
    for (let hour = 0; hour < 24; hour++) lexicon.add(partOf(format(hour * 3_600_000), "dayPeriod"), { hours: [hour] });
  }
  const [first, second] = formatter(locale, { hour: "numeric", hourCycle: "h23" })(0);
  if (first?.type === "hour" && second) lexicon.add(second.value, { isClock: true });
  addLiterals(lexicon, formatter(locale, { dateStyle: "long", timeStyle: "medium" })(0));
}

export function addCalendarWords(lexicon: Lexicon, locale: string, language: string): void {
  addMonths(lexicon, locale, "gregory");
  if (OWN_CALENDARS[language]) addMonths(lexicon, locale, OWN_CALENDARS[language]);
  for (const weekday of ["long", "short"] as const) {
    const format = formatter(locale, { weekday });
    for (let day = 0; day < 7; day++)
      lexicon.add(partOf(format(day * DAY_MS), "weekday"), { isWeekday: true, weekday: ((day + 3) % 7) + 1 });
  }
  addTimesOfDay(lexicon, locale);
  const [calendar, ...years] = ERAS[language] ?? [];
  for (const year of years) {
    const parts = formatter(locale, { calendar, era: "short", year: "numeric" })(Date.UTC(year, 5));
    lexicon.add(partOf(parts, "era"), { era: year - Number(partOf(parts, "year")) });
  }
}

/** The Gregorian day of one in another calendar, as milliseconds. */
export function fromCalendar(calendar: Calendar, year: number, month: number, day: number): number | undefined {
  const format = formatter("en", { calendar, year: "numeric", month: "numeric", day: "numeric" });
  const monthDays = calendar === "persian" ? 365.2422 / 12 : 29.5306;
  let time = 0;
  for (let step = 0; step < 6; step++) {
    const parts = format(time);
    const [y = 0, m = 0, d = 0] = ["year", "month", "day"].map((type) => Number(partOf(parts, type)));
    if (y === year && m === month && d === day) return time;
    time += (Math.round(((year - y) * 12 + month - m) * monthDays + day - d) || (step % 2 ? 1 : -1)) * DAY_MS;
  }
  return undefined;
}
