// Tells whether two values may be the same, although their rough dates were read at different times.
import { digest } from "../../base/hash.ts";
import { isTable, type Value } from "../value.ts";
import { isDateText, overlaps, type RoughDates, type TimeRange } from "./rough.ts";

/** An exact date, or what a rough one stands for. */
type Time = string | TimeRange;

export interface Undated {
  /** The value as JSON, without its dates. */
  rest: string;
  times: Time[];
}

export function takeOutDates(value: Value, rangeOf: (date: string) => TimeRange | undefined): Undated {
  const times: Time[] = [];
  const strip = (part: Value): Value => {
    if (Array.isArray(part)) return part.map(strip);
    if (isTable(part))
      return Object.fromEntries(
        Object.keys(part)
          .toSorted()
          .map((name) => [name, strip(part[name] ?? null)]),
      );
    if (typeof part !== "string" || !isDateText(part)) return part;
    times.push(rangeOf(part) ?? part);
    return "0000-00-00";
  };
  return { rest: JSON.stringify(strip(value)), times };
}

export function isRough({ times }: Undated): boolean {
  return times.some((time) => typeof time !== "string");
}

export function mayCoincide(some: Time[], others: Time[]): boolean {
  return some.every((one, index) => {
    const other = others[index] ?? "";
    if (typeof one !== "string") return overlaps(one, other);
    return typeof other === "string" ? one === other : overlaps(other, one);
  });
}

/**
 * The keys of the earlier runs' values that this one may be or, if there are none, a new key for a value with rough dates.
 * `keysFrom` gives the stored keys that begin with a text. A value that needs no such key gets none.
 */
export function lastingKeys(
  value: Value,
  known: RoughDates | undefined,
  keysFrom: (start: string) => string[],
): string[] {
  const undated = takeOutDates(value, (date) => known?.[date]?.range);
  if (undated.times.length === 0) return [];
  // No other key is a list that begins with a list.
  const start = `[["${digest(undated.rest)}"],`;
  const earlier = keysFrom(start).filter((key) => mayCoincide(undated.times, (JSON.parse(key) as Time[]).slice(1)));
  return earlier.length > 0 || !isRough(undated) ? earlier : [start + JSON.stringify(undated.times).slice(1)];
}
