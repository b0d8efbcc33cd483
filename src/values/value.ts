export type Value = null | boolean | number | string | Value[] | { [name: string]: Value };
export type Item = Record<string, Value>;

/** What the crawl file promises about a field's values; `any` where only the site knows. */
export type FieldKind = ScalarKind | `${ScalarKind}[]` | "nested" | "any";
export type ScalarKind = "text" | "number" | "integer" | "boolean" | "date";
export type Columns = Map<string, FieldKind>;

export function isEmpty(value: Value | undefined): boolean {
  return value === undefined || value === null || value === "" || (Array.isArray(value) && value.length === 0);
}

export function isTable(value: unknown): value is Item {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function toText(value: Value | undefined): string {
  if (value === undefined || value === null) return "";
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

export function toList<T>(value: T | T[] | undefined | null): T[] {
  if (value === undefined || value === null) return [];
  return Array.isArray(value) ? value : [value];
}

export function isHelper(field: string): boolean {
  return field.startsWith("_");
}

/** Adds columns to `into`; a name that both have with different kinds can hold anything. */
export function mergeColumns(into: Columns, more: Columns): Columns {
  for (const [name, kind] of more) into.set(name, (into.get(name) ?? kind) === kind ? kind : "any");
  return into;
}

/** An item as users get it: helper fields are for expressions only. */
export function withoutHelpers(item: Item): Item {
  for (const name in item) {
    if (isHelper(name)) return Object.fromEntries(Object.entries(item).filter(([field]) => !isHelper(field)));
  }
  return item;
}

/** Changes every text in a value, names too. */
export function mapTexts(value: Value, change: (text: string) => string): Value {
  if (typeof value !== "object" || value === null) return typeof value === "string" ? change(value) : value;
  if (Array.isArray(value)) return value.map((member) => mapTexts(member, change));
  return Object.fromEntries(Object.entries(value).map(([name, member]) => [change(name), mapTexts(member, change)]));
}

/** Roughly the length of its JSON, for bounding what is held in memory. */
export function sizeOf(value: Value | undefined): number {
  if (typeof value !== "object" || value === null) return typeof value === "string" ? value.length + 3 : 8;
  let size = 2;
  if (Array.isArray(value)) for (const member of value) size += sizeOf(member);
  else for (const name in value) size += name.length + 3 + sizeOf(value[name]);
  return size;
}

export function excerpt(text: string, length = 60): string {
  return text.length > length ? `${text.slice(0, length - 1).toWellFormed()}…` : text;
}
