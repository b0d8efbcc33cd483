// A text such as "2 hours ago" gives another date each time that it is read. All that it tells is a range of time.
import { isTable, type Value } from "../value.ts";

/** Its first and last moment, in the zone that the text was read in. */
export type TimeRange = [from: string, to: string];

export interface RoughDate {
  text: string;
  range: TimeRange;
  /** The fields that read it. Another field may hold the same date, exactly. */
  fields: string[];
}

/** By the date that was read. */
export type RoughDates = Record<string, RoughDate>;

const DAY_LENGTH = "2000-01-01".length;
const DATE = /^\d{4}-\d\d-\d\d(T[\d:.+Z-]+)?$/;

export function isDateText(text: string): boolean {
  return DATE.test(text);
}

/** Two texts may give one date, as "1 week ago" and "7 days ago" do. */
export function noteRoughDate(known: RoughDates, date: string, found: RoughDate): void {
  const { text, range, fields } = known[date] ?? found;
  known[date] = {
    text,
    range: [
      Date.parse(found.range[0]) < Date.parse(range[0]) ? found.range[0] : range[0],
      Date.parse(found.range[1]) > Date.parse(range[1]) ? found.range[1] : range[1],
    ],
    fields: [...new Set([...fields, ...found.fields])],
  };
}

/** Those that occur in a value, at any depth. */
export function roughDatesIn(value: Value | undefined, known: RoughDates): RoughDates | undefined {
  if (typeof value === "string")
    return Object.hasOwn(known, value) ? { [value]: known[value] as RoughDate } : undefined;
  let found: RoughDates | undefined;
  for (const member of Array.isArray(value) || isTable(value) ? Object.values(value) : []) {
    const inner = roughDatesIn(member, known);
    if (inner) found = Object.assign(found ?? {}, inner);
  }
  return found;
}

/** Whether a date, rough or exact, may stand for a time in this range. */
export function overlaps([from, to]: TimeRange, other: TimeRange | string): boolean {
  if (typeof other !== "string")
    return Date.parse(from) <= Date.parse(other[1]) && Date.parse(other[0]) <= Date.parse(to);
  if (!isDateText(other)) return false;
  if (other.length > DAY_LENGTH) return overlaps([from, to], [other, other]);
  return from.slice(0, DAY_LENGTH) <= other && other <= to.slice(0, DAY_LENGTH);
}

/** JSON that is the same if the page is read again a moment later. */
export function steadyJson(value: unknown, known: RoughDates | undefined): string {
  const asWritten = (_: string, member: unknown): unknown =>
    (typeof member === "string" && member.length > DAY_LENGTH && known?.[member]?.text) || member;
  return JSON.stringify(value, known && asWritten);
}
