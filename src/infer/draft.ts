// What `init` has worked out of a page.
import type { FieldOptions } from "../extract/field-options.ts";
import type { PageOptions } from "../extract/page-options.ts";

export interface DraftField {
  name: string;
  options: FieldOptions;
  sample: string;
}

export interface Draft {
  summary: string;
  auto?: PageOptions["auto"];
  render?: PageOptions["render"];
  /** What does not come out as the examples have it. */
  doubts?: string[];
  each?: PageOptions["each"];
  fields: DraftField[];
  /** A row's link to its own page. */
  link?: string | undefined;
  paginate?: PageOptions["paginate"];
}

export const MOST_FIELDS = 16;

/** A name that expressions can use as it is. */
export function fieldName(text: string, otherwise: string): string {
  const words =
    text
      .replaceAll(/(?<=[a-z])(?=[A-Z])/g, " ")
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? [];
  const name = words.slice(0, 4).join("_");
  return name === "" ? otherwise : /^\d/.test(name) ? `n${name}` : name;
}

export function withUniqueNames(fields: DraftField[]): DraftField[] {
  const counts = new Map<string, number[]>();
  return fields.slice(0, MOST_FIELDS).map((field) => {
    const count = counts.getOrInsertComputed(field.name, () => []).push(0);
    return count > 1 ? { ...field, name: `${field.name}_${count}` } : field;
  });
}

/** Manuals end each heading with a sign that links to it. */
export function withoutPermalink(field: DraftField): DraftField {
  const { options, sample } = field;
  return /(¶|[a-z]{2}#)$/.test(sample)
    ? { ...field, options: { ...options, replace: [` ?${sample.at(-1)}$`, ""] }, sample: sample.slice(0, -1) }
    : field;
}

const PRICE =
  /^[^\d]{0,12}(\p{Sc}|\b(USD|EUR|GBP|CHF|RMB)\b) ?\d[\d.,' ]*[^\d]{0,12}$|^[^\d]{0,12}\d[\d.,' ]* ?(\p{Sc}|[万亿]?元|万|円|zł|kr|USD|EUR)[^\d]{0,12}$/u;
const DATE =
  /^\d{4}[-/.年]\d\d?[-/.月]\d\d?(?!\d)|^(\w{3}, )?(\d\d? )?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? (\d\d?,? )?\d{4}\b/i;

/** The type that nearly all of these values have. */
export function typeOf(values: string[]): FieldOptions["type"] {
  const share = (pattern: RegExp): number => values.filter((value) => pattern.test(value)).length / values.length;
  if (share(PRICE) >= 0.75) return "price";
  if (share(DATE) >= 0.9) return "date";
  // Leading zeros and long runs of digits mark a code, not an amount; 3.10 may be a version.
  if (share(/^-?(0|[1-9]\d{0,8}|[1-9]\d{0,2}(,\d{3})+)$/) === 1) return "integer";
  return share(/^-?(0|[1-9]\d{0,8})(\.\d+)?$/) === 1 &&
    !values.some((value) => /\.\d0$/.test(value) && values.some((other) => /\.\d$/.test(other)))
    ? "number"
    : undefined;
}
