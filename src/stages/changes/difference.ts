// Tells how an item differs from what it was.
import { isDeepStrictEqual } from "node:util";
import { isHelper, isTable, type Item, type Value } from "../../values/value.ts";

export interface Watch {
  /** Absent where the user has named none. */
  fields: string[] | undefined;
  /** Fields that depend on the time, and those that hold downloads. */
  timeFields: Set<string>;
  downloadFields: Set<string>;
}

function withoutStatus(value: Value): Value {
  if (Array.isArray(value)) return value.map(withoutStatus);
  return isTable(value) ? { ...value, status: null } : value;
}

/** The old values of the watched fields that differ. A field that the crawl did not have then has not changed. */
export function differences(old: Item, item: Item, { fields, timeFields, downloadFields }: Watch): Item | undefined {
  let before: Item | undefined;
  for (const name of fields ?? Object.keys(item)) {
    const [was, is = null] = [old[name], item[name]];
    if (was === is || was === undefined || (!fields && (isHelper(name) || timeFields.has(name)))) continue;
    const isDownload = downloadFields.has(name);
    if (!isDeepStrictEqual(isDownload ? withoutStatus(was) : was, isDownload ? withoutStatus(is) : is))
      (before ??= {})[name] = was;
  }
  return before;
}
