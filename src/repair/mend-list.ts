// Mends an `each` and the fields that are read from its rows.
import type { Document, Locale } from "../document/document.ts";
import type { Match } from "../document/selectors/match.ts";
import { headingsOf, withoutHeadings } from "../extract/columns.ts";
import type { FieldOptions, Fields } from "../extract/field-options.ts";
import { fieldOptionsOf } from "../extract/fields.ts";
import type { RowOptions } from "../extract/page-options.ts";
import { compileRows } from "../extract/rows.ts";
import { findLists, holdersOf, pairRows } from "../learn/find-list.ts";
import { readerOf } from "../learn/reading.ts";
import { QUIET } from "../schema/place.ts";
import { formatCount } from "../values/units.ts";
import { isEmpty, type Item } from "../values/value.ts";
import { mendField, stepsOf } from "./mend-field.ts";
import { type Judgement, unsure, WORKS } from "./verdict.ts";

/** A page as it is now, and the items that it gave. */
export interface Listed {
  page: Document;
  items: Item[];
}

export interface ListJudgements {
  each: Judgement | undefined;
  fields: Map<string, Judgement | undefined>;
}

const MOST_ROWS = 24;

function selectedOf(fields: Fields): [string, FieldOptions][] {
  const all = Object.entries(fields).map(([name, field]): [string, FieldOptions] => [name, fieldOptionsOf(field)]);
  return all.filter(([, { value, auto }]) => value === undefined && !auto);
}

export function mendFields(
  fields: Fields,
  scoped: { page: Document; scope: Match; item: Item }[],
  noun: string,
  locale: Locale,
): ListJudgements["fields"] {
  const others = scoped.flatMap(({ item }) => Object.values(item));
  return new Map(
    selectedOf(fields).map(([name, options]) => {
      const examples = scoped.flatMap(({ page, scope, item }) =>
        name in item ? { page, scope, value: item[name] ?? null } : [],
      );
      return [name, mendField({ name, options, examples, noun, locale, others })];
    }),
  );
}

export function mendList(each: RowOptions, fields: Fields, listed: Listed[], locale: Locale): ListJudgements {
  const plain = selectedOf(fields).filter(([, options]) => !options.fields && options.type !== "exists");
  const steps = Object.fromEntries(plain.map(([name, options]) => [name, stepsOf(options)]));
  const pages = listed
    .filter(({ items }) => items.length > 0)
    .map(({ page, items }) => {
      const own = items.map((item) => Object.fromEntries(plain.map(([name]) => [name, item[name] ?? null])));
      return { page, items, holders: holdersOf(page, own, steps, locale) };
    });
  if (pages.length === 0) return { each: undefined, fields: new Map() };
  const pairedBy = (
    rowOptions: RowOptions,
  ): { page: Document; rows: Match[]; pairs: { page: Document; scope: Match; item: Item }[]; fits: boolean }[] => {
    const findRows = compileRows(rowOptions, QUIET);
    return pages.map(({ page, items, holders }) => {
      const rows = withoutHeadings(findRows(page), headingsOf(fields));
      const pairs = pairRows(rows, holders).flatMap((scope, at) =>
        scope === undefined ? [] : { page, scope, item: items[at] as Item },
      );
      return {
        page,
        rows,
        pairs,
        fits:
          pairs.length >= Math.min(2, items.length) && 2 * pairs.length > holders.filter(({ size }) => size > 0).length,
      };
    });
  };
  const countOf = (all: ReturnType<typeof pairedBy>): number => all.filter(({ fits }) => fits).length;
  let current = pairedBy(each);
  const rowsNow = current.flatMap(({ page, rows }) => rows.slice(0, MOST_ROWS).map((scope) => ({ page, scope })));
  const isFilled = ([, options]: [string, FieldOptions]): boolean =>
    2 * rowsNow.map(readerOf(options, locale)).filter((value) => !isEmpty(value)).length > rowsNow.length;
  const hadValue = ([name]: [string, FieldOptions]): boolean =>
    pages.every(({ items }) => 2 * items.filter((item) => !isEmpty(item[name])).length > items.length);
  const usual = plain.filter(hadValue);
  // A list may have all new rows since, and is then known only by its fields.
  const isNewButWhole =
    rowsNow.length > 0 && countOf(current) === 0 && 2 * usual.filter(isFilled).length >= usual.length;
  let judgement = WORKS;
  if (2 * countOf(current) < pages.length && !isNewButWhole) {
    const lists = pages.slice(0, 3).flatMap(({ page, holders }) => findLists(page, holders).slice(0, 2));
    const [best] = lists
      .map((list) => ({ select: list.each, paired: pairedBy(list.each) }))
      .toSorted((a, b) => countOf(b.paired) - countOf(a.paired));
    if (best && countOf(best.paired) > countOf(current)) {
      current = best.paired;
      judgement = {
        kind: "mended",
        source: { select: best.select },
        evidence: `it finds old rows on ${countOf(current)} of ${formatCount(pages.length, "page")}`,
      };
    } else if (countOf(current) === 0)
      return {
        each: unsure(`it finds ${rowsNow.length > 0 ? "other" : "no"} rows, and no list holds the old ones`),
        fields: new Map(),
      };
  }
  // Rows from every page, and not all from the first.
  const pairs = current.flatMap((one) => (one.fits ? one.pairs.slice(0, Math.ceil(MOST_ROWS / countOf(current))) : []));
  const withoutEvidence = usual.map((field): [string, Judgement] => [
    field[0],
    isFilled(field) ? WORKS : unsure("it finds nothing, and the rows that it read are no longer listed"),
  ]);
  return {
    each: judgement,
    fields: pairs.length > 0 ? mendFields(fields, pairs, "row", locale) : new Map(withoutEvidence),
  };
}
