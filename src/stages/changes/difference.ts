// Tells how an item differs from what it was.
import { isDeepStrictEqual } from "node:util";
import { overlaps, type RoughDates, roughDatesIn, type TimeRange } from "../../values/dates/rough.ts";
import { isHelper, isTable, type Item, type Value } from "../../values/value.ts";

export interface Watch {
  /** Absent where the user has named none. */
  fields: string[] | undefined;
  /** Fields that depend on the time, those that hold downloads, and those with `type: date`. */
  timeFields: Set<string>;
  downloadFields: Set<string>;
  dateFields: Set<string>;
}

/** By field, and then by date. */
export type Ranges = Record<string, Record<string, TimeRange>>;

export interface Version {
  item: Item;
  ranges?: Ranges | undefined;
}

/** A field with no type may hold a copy of any other's date. */
export function rangesOf(item: Item, known: RoughDates, { dateFields }: Watch): Ranges | undefined {
  let ranges: Ranges | undefined;
  for (const [name, value] of Object.entries(item))
    for (const [date, { range, fields }] of Object.entries(roughDatesIn(value, known) ?? {}))
      if (!dateFields.has(name) || fields.includes(name)) ((ranges ??= {})[name] ??= {})[date] = range;
  return ranges;
}

function withoutStatus(value: Value): Value {
  if (Array.isArray(value)) return value.map(withoutStatus);
  return isTable(value) ? { ...value, status: null } : value;
}

/** `is`, with the old date in place of each that may stand for the same time. */
function withOldDates(was: Value | undefined, is: Value, old: Ranges[string], fresh: Ranges[string]): Value {
  if (typeof was === "string" && typeof is === "string") {
    const [then, now] = [old[was], fresh[is]].map((range) => (Array.isArray(range) ? range : undefined));
    return (then ? overlaps(then, now ?? is) : now && overlaps(now, was)) ? was : is;
  }
  if (Array.isArray(was) && Array.isArray(is)) return is.map((member, at) => withOldDates(was[at], member, old, fresh));
  if (!isTable(was) || !isTable(is)) return is;
  return Object.fromEntries(
    Object.entries(is).map(([name, member]) => [name, withOldDates(was[name], member, old, fresh)]),
  );
}

/** The old values of the watched fields that differ. A field that the crawl did not have then has not changed. */
export function differences(
  old: Version,
  fresh: Version,
  { fields, timeFields, downloadFields }: Watch,
): Item | undefined {
  let before: Item | undefined;
  for (const name of fields ?? Object.keys(fresh.item)) {
    const [was, found = null] = [old.item[name], fresh.item[name]];
    if (was === found || was === undefined || (!fields && (isHelper(name) || timeFields.has(name)))) continue;
    const [oldRanges, ranges] = [old.ranges?.[name], fresh.ranges?.[name]];
    const is = (oldRanges ?? ranges) ? withOldDates(was, found, oldRanges ?? {}, ranges ?? {}) : found;
    const isDownload = downloadFields.has(name);
    if (!isDeepStrictEqual(isDownload ? withoutStatus(was) : was, isDownload ? withoutStatus(is) : is))
      (before ??= {})[name] = was;
  }
  return before;
}
