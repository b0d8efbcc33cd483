// Tries a field out, by the same compiler that a run uses.
import type { Document, Locale, Surroundings } from "../document/document.ts";
import type { Match } from "../document/selectors/match.ts";
import type { FieldOptions } from "../extract/field-options.ts";
import { compileField } from "../extract/fields.ts";
import { QUIET } from "../schema/place.ts";
import type { Value } from "../values/value.ts";

/** Where a field is read: a page, or one of its rows. */
export interface Scope {
  page: Document;
  scope: Match;
}

export type Read = (where: Scope) => Value;

/** Only for a field with no template and no inner fields. */
export function readerOf(options: FieldOptions, locale: Locale = {}): Read {
  const read = compileField("", options, QUIET, { fields: undefined }, locale);
  return ({ page, scope }) => {
    const { facts, language } = page;
    // What a guess cannot read is no note of the page's.
    const apart: Surroundings = { facts, language, notes: [], resolve: (href, at) => page.resolve(href, at) };
    return read({ page: apart, scope, item: {}, found: false }) as Value;
  };
}
