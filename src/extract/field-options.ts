import * as o from "../schema/options.ts";
import type { Value } from "../values/value.ts";

export const TYPES = ["text", "number", "integer", "price", "date", "url", "exists", "markdown", "lines"] as const;

export const selectors = (description: string): ReturnType<typeof o.oneOrList<ReturnType<typeof o.filledText>>> =>
  o.oneOrList(o.filledText(), { description, expected: "a selector, or a list of them" });

export const localeOptions = {
  locale: o.text({
    description:
      "A language tag. It tells whether `1.299` has a decimal point and whether `03/04/2026` starts with the day.",
    pattern: "^[a-zA-Z]{2,3}(-[a-zA-Z]{4})?(-([a-zA-Z]{2}|\\d{3}))?$",
    expected: "a language tag such as en-GB or de",
  }),
  timezone: o.filledText({ description: "The zone of dates that state none, such as `Europe/Paris`.", default: "UTC" }),
};

export const sourceOptions = {
  select: selectors("A selector, or a list of them, of which the first to give a value wins."),
  jsonld: o.filledText({ description: "Finds the things of this schema.org type, in JSON-LD or else in microdata." }),
  regex: o.filledText({ description: "Keeps the first group, or the whole match. No match: no value." }),
  json: o.filledText({ description: "Applies this JSONPath, parsing text as JSON first." }),
};

const replacePart = o.shaped<string | string[]>({
  type: ["string", "array"],
  items: o.text(),
  minItems: 2,
  maxItems: 2,
  expected: "[pattern, replacement], both as text",
});

const stepOptions = {
  stripHtml: o.flag({ description: "Turns text that holds markup into the text that a reader sees." }),
  replace: o.list(replacePart, {
    minItems: 1,
    description:
      "`[pattern, replacement]`, or a list of such pairs. Regular expressions, every occurrence, `$1` for groups.",
    expected: "[pattern, replacement], or a list of such pairs",
  }),
  split: o.filledText({ description: "Splits into a list at this text." }),
  map: o.table(o.shaped<Value>({}), {
    description:
      'A table from value to value. `"*"` catches the rest, which otherwise stay as they are. JSON\'s `null` is no value, so it gets the `default`.',
  }),
  type: o.choice(TYPES, {
    description:
      "Reads the value as this type. An unreadable value is `null`. `markdown` and `lines` say how an element becomes text, before the other keys. Default: as found.",
  }),
  ...localeOptions,
  format: o.filledText({ description: "For a date, its layout in Luxon's tokens, such as `dd.MM.yyyy`." }),
  join: o.text({ description: "Joins a list with this text." }),
  default: o.shaped<Value>({ description: "Used when there is no value." }),
};

const value = o.shaped<Value>({ description: "A constant, or a template over earlier fields." });
const all = o.flag({
  description: "Gives a list of every match. Default: the first match that still has a value after the other keys.",
});

const column = o.filledText({
  description:
    "The row's cell under this heading, in an HTML table or in CSV. With `select` too, that looks inside the cell.",
});

const remove = selectors("Selects descendants to leave out of each match.");

const { select, jsonld, regex, json } = sourceOptions;
const flatKeys = o.keys({ column, select, value, jsonld, all, remove, regex, json, ...stepOptions });

export type FieldOptions = o.Static<typeof flatKeys> & {
  fields?: Fields;
  /** Not in crawl files: `auto` stands for fields that have this. */
  auto?: { kind: "article" | "product"; name: string };
};
export type Field = string | string[] | FieldOptions;
export type Fields = Record<string, Field>;

export const fieldNames = { minLength: 1, not: { const: "__proto__" } };

export function fieldTable(description: string): ReturnType<typeof o.shaped<Fields>> {
  return o.shaped({
    type: "object",
    description,
    propertyNames: fieldNames,
    minProperties: 1,
    additionalProperties: { $ref: "#/definitions/field" },
    expected: "a table of fields",
  });
}

export const fieldSchema = o.either(
  [
    o.filledText(),
    o.list(o.filledText(), { minItems: 1 }),
    o.keys(
      {
        column,
        select,
        value,
        jsonld,
        all,
        remove,
        regex,
        json,
        fields: fieldTable("Makes each match an object of these fields. By itself, it groups fields of the row."),
        ...stepOptions,
      },
      o.exactlyOne("select", "value", "jsonld"),
    ),
  ],
  {
    description: "A selector, a template, or a table whose keys apply in the order listed.",
    expected: "a selector, a template or a table with `select`",
    placeholder: { value: null },
  },
);
// A column is a source by itself, and may have select beside it. Bare `fields` group others.
Object.assign(fieldSchema, {
  if: { type: "object", not: { anyOf: [{ required: ["column"] }, { required: ["fields"], maxProperties: 1 }] } },
});

/** A field that has no page to select from. */
export const computedField = o.keys({ value, regex, json, ...stepOptions }, { required: ["value"] });
