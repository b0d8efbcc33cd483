// What `changes` and `dedupe` go by: an item's values, without what differs from run to run by itself.
import { isDateText } from "../values/dates/rough.ts";
import { isTable, type Item, type Value } from "../values/value.ts";

/** By computed field, the names that its template reads. */
export type Inputs = Map<string, string[]>;

/** The helper in which `set` keeps a date that it overwrites. */
export const formerName = (name: string): string => `_former ${name}`;

/** A download's `status` says only whether the store had it already. */
export function asDownloaded(value: Value): Value {
  if (Array.isArray(value)) return value.map(asDownloaded);
  return isTable(value) && "status" in value ? { ...value, status: "downloaded" } : value;
}

function hasDate(value: Value): boolean {
  if (typeof value === "string") return isDateText(value);
  return typeof value === "object" && value !== null && Object.values(value).some(hasDate);
}

function withInnerSources(value: Value, inputs: Inputs): Value {
  if (Array.isArray(value)) return value.map((member) => withInnerSources(member, inputs));
  return isTable(value)
    ? Object.fromEntries(Object.keys(value).map((name) => [name, sourceOf(value, name, inputs)]))
    : value;
}

/** A field's value or, if that was computed from a date, the values that it was computed from. */
export function sourceOf(item: Item, name: string, inputs: Inputs, within: string[] = []): Value {
  const path = [...within, name];
  const sources = (inputs.get(name) ?? [])
    .map((input) => (path.includes(input) && Object.hasOwn(item, input) ? formerName(input) : input))
    .filter((input) => Object.hasOwn(item, input) || input.startsWith(formerName("")))
    .map((input) => (Object.hasOwn(item, input) ? sourceOf(item, input, inputs, path) : undefined));
  const isKnown = sources.every((source) => source !== undefined) && sources.some(hasDate);
  return isKnown ? sources : withInnerSources(item[name] ?? null, inputs);
}
