// A table of fields, compiled to a function from a row to an item.
import { merged } from "../base/merged.ts";
import { isTimezone } from "../values/dates/date.ts";
import type { Names } from "../values/names.ts";
import type { Place } from "../schema/place.ts";
import { compileValue, isTemplate } from "../values/template.ts";
import {
  type Columns,
  excerpt,
  type FieldKind,
  isEmpty,
  isTable,
  type Item,
  type ScalarKind,
  toList,
  toText,
  type Value,
  withoutHelpers,
} from "../values/value.ts";
import type { Locale, Surroundings } from "../document/document.ts";
import type { Field, FieldOptions, Fields } from "./field-options.ts";
import { compileAuto, kindOfAuto } from "./auto.ts";
import { compileSteps, Harvest } from "./field-steps.ts";
import { FIELD_TYPES } from "./field-types.ts";
import { pageDataIn, searchLinkedData } from "../document/linked-data.ts";
import { Element } from "../document/tree/nodes.ts";
import { cellsUnder, headingsOf, withoutHeadings } from "./columns.ts";
import { compileSelector, languageOf } from "../document/selectors/compile.ts";
import { asOneRow } from "../document/selectors/jsonpath.ts";
import type { Match, Search, Visit } from "../document/selectors/match.ts";

export interface Row {
  scope: Match;
  page: Surroundings;
  /** Starts as the fields that templates may read, and gains each field in turn. */
  item: Item;
  /** Some selector found a value. */
  found: boolean;
}

export type ReadField = (row: Row) => Value | Promise<Value>;
export type ReadFields = (row: Row) => Promise<Item>;

export function fieldOptionsOf(field: Field): FieldOptions {
  if (isTable(field)) return field as FieldOptions;
  return isTemplate(field) ? { value: field as string } : { select: field as string | string[] };
}

function readsJson({ select, jsonld, json }: FieldOptions): boolean {
  return (
    jsonld !== undefined || json !== undefined || toList(select).some((source) => languageOf(source) === "jsonpath")
  );
}

export function kindOfField(options: FieldOptions): FieldKind {
  const { value, type, select, auto } = options;
  if (auto) return kindOfAuto(auto);
  if (options.join !== undefined) return "text";
  if (options.fields) return "nested";
  let kind: ScalarKind | "any" = "text";
  if (type) kind = FIELD_TYPES[type].kind;
  else if (options.map || readsJson(options) || toList(select).some((source) => /^(xpath=)?[a-z-]+\(/.test(source)))
    kind = "any";
  else if (value !== undefined && (typeof value !== "string" || /^\s*\{\{.*\}\}\s*$/s.test(value))) kind = "any";
  if (options.all || options.split !== undefined)
    return kind === "any" || !isEmpty(options.default) ? "nested" : `${kind}[]`;
  const defaultFits =
    options.default == null ||
    typeof options.default === ({ integer: "number", text: "string" }[kind as string] ?? kind);
  return defaultFits ? kind : "any";
}

export function columnsOf(fields: Fields = {}): Columns {
  return new Map(Object.entries(fields).map(([name, field]) => [name, kindOfField(fieldOptionsOf(field))]));
}

export function checkTimezone(timezone: string | undefined, place: Place): void {
  if (timezone !== undefined && !isTimezone(timezone))
    place.report(`"${timezone}" is not a time zone.`, "Write a name such as Europe/Paris, or an offset such as UTC+8.");
}

function checkCombination(options: FieldOptions, place: Place): void {
  const refuse = (keys: (keyof FieldOptions)[], why: string, fix?: string): void => {
    for (const key of keys) if (options[key] !== undefined) place.at(key).reportKey(`${key} ${why}.`, fix);
  };
  if (options.fields)
    refuse(
      ["remove", "stripHtml", "replace", "split", "map", "type", "join"],
      "has no meaning beside fields",
      "Move it into one of the inner fields.",
    );
  if (options.type === "exists")
    refuse(["all", "join", "default"], "has no meaning for type: exists, which is always true or false");
  if (toList(options.select).some((source) => /::(text|attr|html)/.test(source)) && !options.stripHtml)
    refuse(["remove"], "needs elements, but the selector gives text", "Leave out its ending.");
  if (options.column !== undefined) refuse(["value", "jsonld"], "has no meaning beside column");
  if (options.type !== "date") refuse(["format", "timezone"], "belongs to type: date");
  if (!["number", "integer", "price", "date"].includes(options.type ?? ""))
    refuse(["locale"], "belongs to a number, integer, price or date");
  if (!options.all && options.split === undefined && options.select !== undefined && !readsJson(options)) {
    refuse(["join"], "needs a list, but this field takes only its first match", "Add all: true.");
  }
  if (isTemplate(options.default))
    place
      .at("default")
      .report(
        "A default is a constant, not a template.",
        'For one that is computed, add a field such as "{{ a ?? b }}".',
      );
  checkTimezone(options.timezone, place.at("timezone"));
}

/** Notes a broken script, once a page. */
function brokenDataIn(scope: Element, page: Surroundings): string | undefined {
  const { broken } = pageDataIn(scope);
  const subject = "its JSON-LD is broken";
  if (broken !== undefined && !page.notes.some((note) => note.subject === subject))
    page.notes.push({ kind: "page", subject, example: page.facts.url });
  return broken;
}

/** Finds a field's matches and takes them through its steps. `selectAt` is where the selector is written. */
export function compileGather(
  options: FieldOptions,
  place: Place,
  selectAt: Place,
  locale: Locale,
  headings: string[] = [],
  name = "",
): (scope: Match, page: Surroundings) => Harvest {
  const stepsFor = compileSteps(options, place);
  const sources: { search: Search; forMachines: boolean; path?: string }[] = selectAt
    .members(options.select)
    .map(([source, at]) => ({ ...compileSelector(source, at), path: source }));
  if (options.jsonld !== undefined)
    sources.push({ search: searchLinkedData(options.jsonld, options.all === true), forMachines: true });
  if (sources.length === 0)
    sources.push({ search: (value, visit) => visit(value), forMachines: options.column === undefined });
  const settings = {
    format: options.format,
    locale: options.locale ?? locale.locale,
    timezone: options.timezone ?? locale.timezone,
  };
  const routes = sources.map(({ search, forMachines, path = "" }) => ({
    search,
    path,
    step: stepsFor({
      ...settings,
      forMachines: forMachines || options.json !== undefined,
      isSchemaOrg: options.jsonld !== undefined,
    }),
  }));
  const takesFirst = options.all !== true;
  return (scope, page) => {
    const harvest = new Harvest(page, name);
    const cells = options.column === undefined ? undefined : cellsUnder(options.column, scope, headings);
    if (typeof cells === "string") return Object.assign(harvest, { unreadable: cells });
    for (const { search, step, path } of routes) {
      const visit: Visit = (match, owner) => {
        harvest.owner = match instanceof Element ? match : (owner ?? (scope instanceof Element ? scope : undefined));
        step(takesFirst ? match : asOneRow(path, match), harvest);
        return takesFirst && harvest.values.length > 0;
      };
      if (cells) cells.some((cell) => search(cell, visit));
      else search(scope, visit);
      if (harvest.values.length > 0) return harvest;
    }
    if (options.jsonld !== undefined && scope instanceof Element) harvest.unreadable ??= brokenDataIn(scope, page);
    return harvest;
  };
}

export function compileField(
  name: string,
  field: Field,
  place: Place,
  names: Names,
  locale: Locale,
  headings?: string[],
): ReadField {
  const options = fieldOptionsOf(field);
  if (options.auto) return compileAuto(options.auto, locale);
  const at = (key: string): Place => (isTable(field) ? place.at(key) : place);
  checkCombination(options, place);
  const gather = compileGather(options, place, at("select"), locale, headings, name);
  const alwaysList = options.all === true || options.split !== undefined;
  const finish = ({ isList, unreadable, advice, page }: Harvest, values: Value[]): Value => {
    if (options.type === "exists") return values.length > 0;
    const asList = alwaysList || isList;
    if (unreadable !== undefined && (asList || values.length === 0))
      page.notes.push({ kind: "unreadable", subject: name, example: excerpt(unreadable), fix: advice });
    if (values.length === 0 && options.default !== undefined) return options.default;
    if (options.join === "")
      return (
        values
          .map(toText)
          .reduce((text, piece) => text + (text.endsWith(" ") ? piece.trimStart() : piece), "")
          .trim() || null
      );
    if (options.join !== undefined) return values.map(toText).join(options.join) || null;
    return asList ? values : (values[0] ?? null);
  };
  const inner = options.fields && compileFields(options.fields, place.at("fields"), names, locale);
  const readInner = async (read: ReadFields, harvest: Harvest, { item, page }: Row): Promise<Value> => {
    const keys = Object.keys(options.fields ?? {});
    const objects: Item[] = [];
    for (const scope of withoutHeadings(harvest.values, headingsOf(options.fields))) {
      const filled = await read({ scope, page, item: merged(item, {}), found: false });
      objects.push(withoutHelpers(Object.fromEntries(keys.map((key) => [key, filled[key] ?? null]))));
    }
    return finish(harvest, objects);
  };
  const take = (harvest: Harvest, row: Row): Value | Promise<Value> =>
    inner ? readInner(inner, harvest, row) : finish(harvest, harvest.values as Value[]);
  if (options.value === undefined) {
    return (row) => {
      const harvest = gather(row.scope, row.page);
      row.found ||= harvest.values.length > 0;
      return take(harvest, row);
    };
  }
  const evaluate = compileValue(options.value, at("value"), names);
  return (row) => {
    const value = evaluate(row.item, row.page.facts);
    return value instanceof Promise
      ? value.then((given) => take(gather(given, row.page), row))
      : take(gather(value, row.page), row);
  };
}

/** A field that comes out empty leaves in place the value that it had, if `keeps` says so. */
export function compileFields(
  fields: Fields,
  place: Place,
  given: Names,
  locale: Locale,
  keeps?: (name: string) => boolean,
): ReadFields {
  const known = given.fields && new Set(given.fields.keys());
  const readers = Object.entries(fields).map(([name, field]) => {
    const read = compileField(name, field, place.at(name), { ...given, fields: known }, locale, headingsOf(fields));
    known?.add(name);
    return { name, read, yields: keeps?.(name) === true };
  });
  return async (row) => {
    const { item } = row;
    for (const { name, read, yields } of readers) {
      const result = read(row);
      const value = result instanceof Promise ? await result : result;
      if (!yields || !isEmpty(value) || isEmpty(item[name])) item[name] = value;
    }
    return item;
  };
}

/** What a field holds when there is no page to read it from. */
export function emptyValueOf(field: Field | undefined): Value {
  const options = fieldOptionsOf(field ?? {});
  return (options.all || options.split !== undefined) && options.join === undefined ? [] : null;
}
