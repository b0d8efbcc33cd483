// Tells how an item differs from what it was.
import { isDeepStrictEqual } from "node:util";
import { type RoughDates, roughDatesIn, type TimeRange } from "../../values/dates/rough.ts";
import { isRough, mayCoincide, takeOutDates, type Undated } from "../../values/dates/undated.ts";
import { isHelper, type Item } from "../../values/value.ts";
import { type Inputs, sourceOf, asDownloaded } from "../steady-values.ts";

export interface Watch {
  /** Absent where the user has named none. */
  fields: string[] | undefined;
  /** Fields that depend on the time, those that hold downloads, and those with `type: date`. */
  timeFields: Set<string>;
  downloadFields: Set<string>;
  dateFields: Set<string>;
  inputs: Inputs;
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

/** Whether it differs only by what its rough dates, or those that it was computed from, leave open. */
function hasOnlyDrifted(old: Version, fresh: Version, name: string, { inputs }: Watch): boolean {
  const [was, is] = [old, fresh].map(({ item, ranges = {} }) => {
    const own = inputs.has(name) ? Object.values(ranges) : [ranges[name]];
    return takeOutDates(sourceOf(item, name, inputs), (date) => own.find((some) => some?.[date])?.[date]);
  }) as [Undated, Undated];
  return (isRough(was) || isRough(is)) && was.rest === is.rest && mayCoincide(was.times, is.times);
}

/** The old values of the watched fields that differ. A field that the crawl did not have then has not changed. */
export function differences(old: Version, fresh: Version, watch: Watch): Item | undefined {
  const { fields, timeFields, downloadFields } = watch;
  let before: Item | undefined;
  for (const name of fields ?? Object.keys(fresh.item)) {
    const [was, is = null] = [old.item[name], fresh.item[name]];
    if (was === is || was === undefined || (!fields && (isHelper(name) || timeFields.has(name)))) continue;
    const isDownload = downloadFields.has(name);
    if (isDeepStrictEqual(isDownload ? asDownloaded(was) : was, isDownload ? asDownloaded(is) : is)) continue;
    if (!(old.ranges ?? fresh.ranges) || !hasOnlyDrifted(old, fresh, name, watch)) (before ??= {})[name] = was;
  }
  return before;
}
