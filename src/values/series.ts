// Runs of numbers and of days. Their members are worked out when asked for, so a long one costs nothing.
import type * as Luxon from "luxon";
import { lazy } from "../base/lazy.ts";
import { Problem } from "../base/problem.ts";
import { toText, type Value } from "./value.ts";

const luxon = lazy<typeof Luxon>("luxon");

export interface Series<T = Value> {
  count: number;
  at(index: number): T;
}

export interface Range {
  from: Value;
  to: Value;
  step?: Value | undefined;
}

/** What `today` means. */
export interface Clock {
  now: string;
  timezone?: string | undefined;
}

const UNITS = { d: "days", w: "weeks", mo: "months", y: "years" } as const;
const SPAN = /^([+-]?\d+) ?(d|w|mo|y)$/;

export function seriesOf<T>(members: T[]): Series<T> {
  return { count: members.length, at: (index) => members[index] as T };
}

/** Every combination, with the last series changing fastest. */
export function combinations<T>(all: Series<T>[]): Series<T[]> {
  return {
    count: all.reduce((product, { count }) => product * count, 1),
    at(index) {
      let rest = index;
      const members = all.toReversed().map((series) => {
        const member = series.at(rest % series.count);
        rest = Math.floor(rest / series.count);
        return member;
      });
      return members.toReversed();
    },
  };
}

export function isNumeric(value: Value): boolean {
  return typeof value === "number" || /^-?\d+(\.\d+)?$/.test(toText(value));
}

function numbersIn({ from, to, step = 1 }: Range): Series<number> {
  if (!isNumeric(step) || Number(step) <= 0) throw new Problem("Between numbers, step is a number above 0.");
  // 0.1 three times must be 0.3.
  const tidy = (number: number): number => (Number.isInteger(number) ? number : Number(number.toPrecision(12)));
  return {
    count: Math.max(0, Math.floor(tidy((Number(to) - Number(from)) / Number(step))) + 1),
    at: (index) => tidy(Number(from) + index * Number(step)),
  };
}

function dayOf(written: Value, { now, timezone = "UTC" }: Clock): Luxon.DateTime {
  const { DateTime } = luxon();
  const text = toText(written).replace(/^today$/, "0d");
  const [, count, unit] = SPAN.exec(text) ?? [];
  const date = unit ? DateTime.fromISO(now, { zone: timezone }).toISODate() : /^\d{4}-\d\d-\d\d(?=$|T)/.exec(text)?.[0];
  const day = DateTime.fromISO(date ?? "", { zone: "UTC" });
  const moved = unit ? day.plus({ [UNITS[unit as keyof typeof UNITS]]: Number(count) }) : day;
  if (moved.isValid) return moved;
  throw new Problem(
    `"${toText(written)}" is not a day.`,
    "Write 2026-03-31, today, or a distance from today: -7d, +2w, -1mo, -1y.",
  );
}

function daysIn({ from, to, step = "1d" }: Range, clock: Clock): Series<string> {
  const [first, last] = [dayOf(from, clock), dayOf(to, clock)];
  const [, size = "0", short = "d"] = SPAN.exec(toText(step)) ?? [];
  if (Number(size) <= 0) throw new Problem("Between days, step is a span such as 1d, 2w, 1mo or 1y.");
  const unit = UNITS[short as keyof typeof UNITS];
  return {
    count: last < first ? 0 : Math.floor(last.diff(first, unit).get(unit) / Number(size)) + 1,
    at: (index) => first.plus({ [unit]: index * Number(size) }).toISODate() ?? "",
  };
}

/** Both ends are included. One that runs backwards is empty. */
export function rangeSeries(range: Range, clock: Clock): Series {
  const [first, last] = [range.from, range.to].map(isNumeric);
  if (first !== last)
    throw new Problem(`"${toText(first ? range.to : range.from)}" is not a number, as the range's other end is.`);
  return first ? numbersIn(range) : daysIn(range, clock);
}
