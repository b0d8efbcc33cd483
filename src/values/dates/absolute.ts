// Reads a day of the calendar from a text's tokens. Every number in it must be a part of that day.
import { fromCalendar, OWN_CALENDARS } from "./calendar-words.ts";
import type { Language } from "./languages.ts";
import type { Calendar } from "./lexicon.ts";
import type { Token } from "./tokens.ts";

export interface Day {
  /** Absent if the text has none. */
  year: number | undefined;
  month: number;
  day: number;
  weekday?: number | undefined;
}

interface Parts {
  year: Token | undefined;
  month: number | undefined;
  day: Token | undefined;
  calendar?: Calendar | null | undefined;
}

const BUDDHIST_YEARS = 543;

const isLong = (token: Token | undefined): boolean => (token?.text.length ?? 0) > 2;

function monthWordIn(tokens: Token[], { lexicon, code }: Language, guessesForms: boolean): Token | null | undefined {
  const named = tokens.filter(({ meaning, isTaken }) => meaning?.month !== undefined && !isTaken);
  // "mar" is both March and Tuesday in Spanish.
  const sure = named.filter(({ meaning }) => !meaning?.isWeekday && !meaning?.isFiller);
  const candidates = sure.length > 0 ? sure : named.slice(-1);
  if (candidates.length > 0) return candidates.length === 1 ? candidates[0] : null;
  for (const [index, token] of guessesForms ? tokens.entries() : []) {
    const isByNumber = [tokens[index - 1], tokens[index + 1], tokens[index - 2]].some(
      (other) => other?.value !== undefined,
    );
    const meaning =
      token.meaning || token.isTaken || !isByNumber ? undefined : lexicon.resembled(token.key, "month", code !== "en");
    if (meaning) return Object.assign(token, { meaning });
  }
  return undefined;
}

function aroundMonth(
  tokens: Token[],
  numbers: Token[],
  word: Token,
  month: Parts["month"],
  order: string | undefined,
): Parts | undefined {
  const [first, second] = numbers;
  const { calendar } = word.meaning ?? {};
  if (!second)
    return isLong(first) || /['’]$/.test(first?.gap ?? "")
      ? undefined
      : { year: undefined, month, day: first, calendar };
  const isYear = (token: Token | undefined): boolean =>
    isLong(token) ||
    /['’]$/.test(token?.gap ?? "") ||
    tokens[tokens.indexOf(token as Token) - 1]?.meaning?.era !== undefined;
  if (isYear(first)) return isYear(second) ? undefined : { year: first, month, day: second, calendar };
  if (isYear(second)) return { year: second, month, day: first, calendar };
  // Two short numbers may be a range, as in "March 15-17" and "15 to 17 March".
  const [one = 0, two = 0, name = 0] = [first, second, word].map((token) => tokens.indexOf(token as Token));
  const isAround = one < name && name < two;
  const isPlain = name < one && two === one + 1 && (/^,? $/.test(second.gap) || second.gap === first?.gap);
  if (second.text.length !== 2 || !(isAround || isPlain)) return undefined;
  return isAround && order === "ymd" && first?.text.length === 2
    ? { year: first, month, day: second, calendar }
    : { year: second, month, day: first, calendar };
}

function inDigits(tokens: Token[], numbers: Token[], order: string | undefined, hasTime: boolean): Parts | undefined {
  const [a, b, c] = numbers as [Token, Token, Token | undefined];
  const mark = b.gap.trim();
  const isRun = tokens.indexOf(c ?? b) - tokens.indexOf(a) === numbers.length - 1 && (!c || c.gap.trim() === mark);
  // A pair of numbers is seldom a date.
  const isMarked = c
    ? /^[-/.]$/.test(mark) || (mark === "" && (isLong(a) || isLong(c)))
    : mark === "/" ||
      (hasTime && /^[-.]$/.test(mark)) ||
      (mark === "." && order === "dmy" && tokens.at(-1)?.gap === "." && tokens.at(-1) !== b);
  if (!isRun || !isMarked || isLong(b) || (!c && isLong(a))) return undefined;
  if (c && (isLong(a) || (!isLong(c) && (order === "ymd" || (a.value ?? 0) > 31)))) {
    const isSwapped = order === "ydm" && (c.value ?? 0) <= 12;
    return isLong(c) ? undefined : { year: a, month: (isSwapped ? c : b).value, day: isSwapped ? b : c };
  }
  const [first = 0, second = 0] = [a.value, b.value];
  const isDayFirst =
    first > 12
      ? true
      : second > 12 || first === second
        ? false
        : order === undefined || (c && order.startsWith("y"))
          ? undefined
          : order.indexOf("d") < order.indexOf("m");
  if (isDayFirst === undefined || (c && c.text.length === 1)) return undefined;
  return { year: c, month: isDayFirst ? second : first, day: isDayFirst ? a : b };
}

function partsOf(
  tokens: Token[],
  language: Language,
  order: string | undefined,
  hasTime: boolean,
  guessesForms: boolean,
): Parts | undefined {
  const numbers = tokens.filter(({ value, isTaken }) => value !== undefined && !isTaken);
  if (numbers.length === 0 || numbers.length > 3) return undefined;
  const word =
    numbers.length < 3 || tokens.some(({ meaning }) => meaning?.month && !meaning.isWeekday && !meaning.isFiller)
      ? monthWordIn(tokens, language, guessesForms)
      : undefined;
  if (word === null || (word && numbers.length === 3)) return undefined;
  if (word)
    return aroundMonth(
      tokens,
      numbers,
      Object.assign(word, { isTaken: true }),
      word.meaning?.month ?? undefined,
      order,
    );
  // The label follows its number in 3月, and leads it in "tháng 3".
  const at = tokens.findIndex(({ meaning, isTaken }) => meaning?.label === "month" && !isTaken);
  const label = tokens[at];
  const month = label && tokens[/^\p{sc=Latin}/u.test(label.text) ? at + 1 : at - 1];
  if (label && month && numbers.includes(month)) {
    const others = numbers.filter((token) => token !== month);
    const day = others.find((token) => !isLong(token) && tokens[tokens.indexOf(token) + 1]?.meaning?.label !== "year");
    return { year: others.find((token) => token !== day), month: month.value, day };
  }
  return numbers.length > 1 ? inDigits(tokens, numbers, order, hasTime) : undefined;
}

function inGregorian(
  { year: written, month = 0, day: dayToken, calendar }: Parts,
  tokens: Token[],
  code: string,
): Day | undefined {
  const { value: day = 0 } = dayToken ?? {};
  let year = written?.value;
  const era = tokens.find(({ meaning }) => typeof meaning?.era === "number")?.meaning?.era ?? undefined;
  const isShort = written?.text.length === 2 && era === undefined;
  const isOwnYear = year !== undefined && year >= 1200 && year < 1600;
  const other =
    calendar === undefined && isOwnYear ? OWN_CALENDARS[code] : calendar === "gregory" ? undefined : calendar;
  if (other) {
    const date = new Date((isOwnYear ? fromCalendar(other, year ?? 0, month, day) : undefined) ?? Number.NaN);
    return Number.isNaN(date.getTime())
      ? undefined
      : { year: date.getUTCFullYear(), month: date.getUTCMonth() + 1, day: date.getUTCDate() };
  }
  if (year === undefined) return day > 0 && month > 0 ? { year, month, day } : undefined;
  if (era !== undefined) year += era;
  else if (code === "th" && (year > 2400 || (isShort && year > 40))) year += (isShort ? 2500 : 0) - BUDDHIST_YEARS;
  else if (isShort) year += year > 68 ? 1900 : 2000;
  // Digits alone may be of another calendar.
  return year >= (calendar ? 1000 : 1600) && year < 2400 && day > 0 && month > 0 ? { year, month, day } : undefined;
}

/** `order` is how the writer orders a date in digits, if that is known. */
export function readDay(
  tokens: Token[],
  language: Language,
  order: string | undefined,
  hasTime: boolean,
  guessesForms: boolean,
): Day | undefined {
  const parts = partsOf(tokens, language, order, hasTime, guessesForms);
  const isLeftOver = ({ meaning, isTaken, isFragment, key }: Token, index: number): boolean => {
    if (
      !meaning ||
      isTaken ||
      isFragment ||
      meaning.isFiller ||
      meaning.isWeekday ||
      meaning.label ||
      meaning.era ||
      meaning.month
    )
      return false;
    const isByNumber = tokens[index - 1]?.value !== undefined || tokens[index + 1]?.value !== undefined;
    // Many languages say "in" and "at" with one word, so only a past, or English, is sure to be a direction.
    if (meaning.direction) return key.length > 2 && (meaning.direction < 0 || language.code === "en") && key !== "for";
    return (
      Boolean(meaning.unit) &&
      key.length > 1 &&
      !(isByNumber && /^(year|month|day)$/.test(meaning.unit ?? "")) &&
      !(hasTime && meaning.unit === "hour")
    );
  };
  const day = parts && !tokens.some(isLeftOver) ? inGregorian(parts, tokens, language.code) : undefined;
  // Shorter words may be anything.
  const named = tokens.find(
    ({ meaning, isTaken, key }) => meaning?.weekday && !isTaken && !meaning.isFiller && key.length > 2,
  );
  return day && { ...day, weekday: named?.meaning?.weekday ?? undefined };
}
