// Finds the time of day among a text's tokens.
import type { Token } from "./tokens.ts";
import { takeZone, type Zone } from "./zones.ts";

export interface Clock {
  hour: number;
  minute: number;
  second: number;
  millisecond: number;
  zone: Zone | undefined;
  /** It could be on a 12-hour clock, and a word beside it is not known. */
  isDoubtful: boolean;
}

const isSmall = (token: Token | undefined): token is Token & { value: number } =>
  token?.value !== undefined && token.text.length <= 2 && !token.isTaken;
const isHourWord = (token: Token | undefined): boolean =>
  token?.meaning?.isClock === true || token?.meaning?.unit === "hour";
const isPeriod = (token: Token | undefined): boolean => token?.meaning?.hours !== undefined && !token.isTaken;

/** The hour, minutes and seconds that begin at `at`, and the index after them. */
function numbersAt(
  tokens: Token[],
  at: number,
  takesWords: boolean,
): { numbers: number[]; fraction?: string; end: number } | undefined {
  const [first, next] = [tokens[at], tokens[at + 1]];
  if (!isSmall(first)) return undefined;
  const numbers = [first.value];
  let end = at + 1;
  const mark = isSmall(next) && next.text.length === 2 ? next.gap.trim() : "";
  if (mark === ":" || (mark === "." && next?.gap === "." && !/^[./-]$/.test(first.gap))) {
    for (let token; numbers.length < 3 && isSmall((token = tokens[end])) && token.gap.trim() === mark; end++)
      numbers.push(token.value);
    const after = tokens[end];
    if (numbers.length === 3 && after?.value !== undefined && /^[.,]$/.test(after.gap))
      return mark === ":" ? { numbers, fraction: after.text, end: end + 1 } : undefined;
    // With dots it may as well be a date, unless there is one beside it.
    const others = tokens.filter(
      (token, index) =>
        (index < at || index >= end) && (token.value !== undefined || token.meaning?.month || token.meaning?.offset),
    );
    const isDate =
      mark === "." &&
      ((after?.gap === "." && after.value !== undefined) ||
        (!isPeriod(after) &&
          !isHourWord(after) &&
          (others.length === 0 || !others.some((token) => token.meaning || tokens.indexOf(token) < at))));
    return isDate ? undefined : { numbers, end };
  }
  if (isPeriod(next) && /^[ap]m$/.test(next?.key ?? "") && tokens[at + 2]?.value === undefined) return { numbers, end };
  if (
    !takesWords ||
    !(isHourWord(next) || (isPeriod(next) && !/^[./-]$/.test(first.gap) && !isHourWord(tokens[at + 3])))
  )
    return undefined;
  if (!isHourWord(next)) return { numbers, end };
  // As in 14h30 and 9時30分.
  end++;
  for (const unit of ["minute", "second"]) {
    const [token, word] = [tokens[end], tokens[end + 1]];
    const isNamed = word?.meaning?.unit === unit;
    if (
      !isSmall(token) ||
      !(isNamed || (unit === "minute" && token.text.length === 2 && token.gap.length < 2 && !word?.meaning?.month))
    )
      break;
    numbers.push(token.value);
    end += isNamed ? 2 : 1;
  }
  return { numbers, end };
}

function hourIn(hours: number[], hour: number): number | undefined {
  if (hour > 12) return hours.some((one) => one >= 12) ? hour : undefined;
  const distance = (one: number): number =>
    Math.min(...hours.map((other) => Math.min(Math.abs(one - other), 24 - Math.abs(one - other))));
  const [early, late] = [hour % 12, (hour % 12) + 12];
  return distance(early) === distance(late) ? undefined : distance(early) < distance(late) ? early : late;
}

/** Marks its tokens as taken. Gives `null` for a time that cannot be read. `takesWords`: "7 hours" is a time, not a span. */
export function takeClock(tokens: Token[], ownZone: string, takesWords: boolean): Clock | null | undefined {
  // A time with a colon is surer than any other.
  const colon = tokens.findIndex(
    (token, index) => isSmall(token) && tokens[index + 1]?.gap.trim() === ":" && isSmall(tokens[index + 1]),
  );
  let [at, found] = [colon, colon < 0 ? undefined : numbersAt(tokens, colon, takesWords)];
  for (let index = 0; index < tokens.length && !found; index++)
    [at, found] = [index, numbersAt(tokens, index, takesWords)];
  if (!found) {
    at = tokens.findIndex(({ meaning }) => typeof meaning?.hour === "number");
    if (at < 0) return undefined;
    found = { numbers: [tokens[at]?.meaning?.hour ?? 0], end: at + 1 };
  }
  let { end } = found;
  if (isHourWord(tokens[end])) end++;
  // German's "am 5." is no morning.
  const isPreposition = tokens[end]?.text === "am" && tokens[end]?.meaning?.isFiller;
  const period =
    isPeriod(tokens[end]) && !isPreposition
      ? tokens[end++]
      : [tokens[at - 1], tokens[at - 2]].find(
          (token, index) =>
            isPeriod(token) && token?.text !== "am" && (index === 0 || tokens[at - 1]?.value === undefined),
        );
  for (const token of [...tokens.slice(at, end), period]) if (token) token.isTaken = true;
  const [written = 0, minute = 0, second = 0] = found.numbers;
  const hour = period ? hourIn(period.meaning?.hours ?? [], written) : written;
  const zone = takeZone(tokens, end, ownZone, (hours) => found.numbers.length < 3 && hours >= written);
  if (hour === undefined || hour > 24 || minute > 59 || second > 59 || zone === null) return null;
  const isDoubtful =
    !period &&
    written <= 12 &&
    [tokens[at - 1], tokens[end]].some((token) => token?.key && !token.meaning && !token.isTaken);
  return { hour, minute, second, millisecond: Number(`${found.fraction ?? ""}000`.slice(0, 3)), zone, isDoubtful };
}
