// The words in which each part of the product states its options. The crawl file's schema is assembled from them.
import * as Type from "typebox";
import type { Static, TSchema } from "typebox";

export type { Static, TSchema };

/** `expected` words the error when a value does not fit. */
type Notes = { description?: string; default?: unknown; expected?: string } & Record<string, unknown>;
type Schema<T> = Type.TUnsafe<T>;

export const text = (notes: Notes = {}): Type.TString => Type.String(notes);
export const filledText = (notes: Notes = {}): Type.TString => Type.String({ minLength: 1, ...notes });
export const flag = (notes: Notes = {}): Type.TBoolean => Type.Boolean(notes);
export const whole = (notes: Notes = {}): Type.TInteger => Type.Integer(notes);
export const count = (notes: Notes = {}): Type.TInteger => Type.Integer({ minimum: 1, ...notes });
export const list = <T extends TSchema>(member: T, notes: Notes = {}): Type.TArray<T> => Type.Array(member, notes);
export const shaped = <T>(schema: Notes): Schema<T> => Type.Unsafe<T>(schema);

export function choice<const T extends string>(values: readonly T[], notes: Notes = {}): Schema<T> {
  return shaped({ type: "string", enum: values, ...notes });
}

/** A table whose keys the user chooses. */
export function table<T extends TSchema>(value: T, notes: Notes = {}): Schema<Record<string, Static<T>>> {
  return shaped({ type: "object", additionalProperties: value, ...notes });
}

type Options<P extends Record<string, TSchema>, R extends keyof P> = { [K in R]: Static<P[K]> } & {
  [K in Exclude<keyof P, R>]?: Static<P[K]>;
};

/** A table of known keys, optional unless listed in `required`. */
export function keys<P extends Record<string, TSchema>, const R extends keyof P = never>(
  properties: P,
  notes: Notes & { required?: R[] } = {},
): Schema<Options<P, R>> & { properties: P } {
  return Object.assign(shaped<Options<P, R>>({ type: "object", additionalProperties: false, ...notes }), {
    properties,
  });
}

export function exactlyOne(...names: string[]): Notes {
  return { oneOf: names.map((name) => ({ required: [name] })) };
}

/**
 * A choice between forms of different JSON types. A keyword binds only its own type, so they merge into one schema,
 * whose errors point at the real mistake as those of `anyOf` never do.
 */
export function either<const T extends TSchema[]>(forms: T, notes: Notes = {}): Schema<Static<T[number]>> {
  const type = forms.flatMap((form) => (form as { type: string | string[] }).type);
  const merged: Notes = Object.assign({}, ...forms, { type }, notes);
  // Unlike the other keywords, `oneOf` would also bind the forms that are not tables.
  const { oneOf, ...rest } = merged;
  // oxlint-disable-next-line unicorn/no-thenable -- JSON Schema's keyword
  return shaped(oneOf ? { ...rest, if: { type: "object" }, then: { oneOf } } : rest);
}

export function oneOrList<T extends TSchema>(member: T, notes: Notes = {}): Schema<Static<T> | Static<T>[]> {
  return either([member, list(member, { minItems: 1 })], notes) as Schema<Static<T> | Static<T>[]>;
}

/** One of the values, or a list of them. Unlike `enum`, a pattern binds only the single form. */
export function choices<const T extends string>(values: readonly T[], notes: Notes = {}): Schema<T | T[]> {
  const single = text({ pattern: `^(${values.join("|")})$`, expected: `${values.join(", ")}, or a list of those` });
  return either([single, list(choice(values), { minItems: 1 })], notes) as Schema<T | T[]>;
}

export function scalar(notes: Notes = {}): Schema<string | number | boolean> {
  return shaped({ type: ["string", "number", "boolean"], ...notes });
}

export function duration(notes: Notes = {}): Schema<string | 0> {
  const expected = "a duration such as 250ms, 3s, 5m, 2h or 30d";
  const pattern = "^(0|\\d+(\\.\\d+)? ?(ms|s|m|h|d))$";
  return shaped({ type: ["string", "integer"], pattern, minimum: 0, maximum: 0, expected, ...notes });
}

export function size(notes: Notes = {}): Type.TString {
  return text({ pattern: "^\\d+(\\.\\d+)? ?[kKMG]?B$", expected: "a size such as 500kB, 32MB or 2GB", ...notes });
}

export function share(notes: Notes = {}): Type.TString {
  return text({ pattern: "^(100|\\d?\\d(\\.\\d+)?) ?%$", expected: "a share from 0% to 100%, such as 15%", ...notes });
}

/** Fills in the defaults that the schema states, so that docs and behaviour cannot differ. */
export function withDefaults<T extends object, const K extends keyof T & string>(
  schema: TSchema,
  given: T,
  ...names: K[]
): T & Required<Pick<T, K>> {
  const { properties } = schema as { properties: Record<string, Notes> };
  const defaults = Object.fromEntries(names.map((name) => [name, given[name] ?? properties[name]?.default]));
  return { ...given, ...defaults } as T & Required<Pick<T, K>>;
}
