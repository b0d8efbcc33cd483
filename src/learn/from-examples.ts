// From pages and the values that a user wants of them, to a page type.
import { Problem } from "../base/problem.ts";
import type { Document } from "../document/document.ts";
import type { Match } from "../document/selectors/match.ts";
import { Element } from "../document/tree/nodes.ts";
import { textContent } from "../document/tree/text.ts";
import type { FieldOptions } from "../extract/field-options.ts";
import { excerpt, isEmpty, type Item, toList, toText, type Value } from "../values/value.ts";
import type { Example } from "./candidates.ts";
import { findField, type Finding } from "./find-field.ts";
import { findLists, holdersOf, pairRows } from "./find-list.ts";
import { matchesOf } from "./find-rows.ts";
import { PageText, textOfNode } from "./page-text.ts";
import { readerOf } from "./reading.ts";
import { EXACT, fold, similarity } from "./similarity.ts";
import { spotsOf } from "./spots.ts";

/** One item. Two for the same page are two of its rows. */
export interface Lesson {
  page: Document;
  fields: Item;
}

export interface Learned {
  each: string | undefined;
  /** Those of the first page. */
  rows: Match[];
  fields: Record<string, FieldOptions>;
  /** What the selectors do not give as it was asked for. */
  doubts: string[];
}

/** A field that costs no more than this, and matches once, is the page's own and no row's. */
const PAGE_OWN = 3.3;

export function stepsFor(values: Value[]): FieldOptions[] {
  const all = values.some(Array.isArray) ? { all: true } : {};
  const members = values.flat().filter((value) => !isEmpty(value));
  const are = (pattern: RegExp): boolean => members.every((value) => typeof value === "string" && pattern.test(value));
  if (members.every((value) => typeof value === "number"))
    return [
      { ...all, type: "price" },
      { ...all, type: "number" },
    ];
  if (are(/^https?:\/\/\S+$/)) return [{ ...all, type: "url" }, all];
  return are(/^\d{4}-\d\d-\d\d(T[\d:.]+(Z|[+-][\d:]+)?)?$/) ? [{ ...all, type: "date" }, all] : [all];
}

/** Where the pages differ too much for one selector, a list of them does. */
function withFallback(examples: Example[], found: Finding, find: (some: Example[]) => Finding | undefined): Finding {
  const isRight =
    (values: Value[]) =>
    ({ value }: Example, index: number): boolean =>
      similarity(values[index], value) > EXACT;
  const missed = examples.filter((example, index) => !isRight(found.values)(example, index));
  const other = missed.length > 0 && missed.length < examples.length ? find(missed) : undefined;
  const stepsOf = ({ options }: Finding): string => JSON.stringify({ ...options, select: undefined });
  if (!other || stepsOf(other) !== stepsOf(found)) return found;
  for (const pair of [
    [found, other],
    [other, found],
  ]) {
    const options = { ...found.options, select: pair.flatMap((one) => toList(one.options.select)) };
    const values = examples.map(readerOf(options));
    const right = examples.filter(isRight(values)).length;
    if (right > examples.length - missed.length) return { ...found, options, values, right };
  }
  return found;
}

function findAllFields(lessons: Lesson[], scopes: (Match | undefined)[]): Map<string, Finding | undefined> {
  const names = [...new Set(lessons.flatMap(({ fields }) => Object.keys(fields)))];
  return new Map(
    names.map((name) => {
      const examples = lessons.flatMap(({ page, fields }, at) =>
        name in fields && scopes[at] !== undefined ? { page, scope: scopes[at], value: fields[name] ?? null } : [],
      );
      const search = {
        name,
        steps: stepsFor(examples.map(({ value }) => value)),
        others: lessons.flatMap(({ fields }) => Object.values(fields)),
      };
      const found = findField(examples, search);
      return [name, found && withFallback(examples, found, (some) => findField(some, search))];
    }),
  );
}

/** For a value that is not on the page, says what is there in its place. */
function explainAbsence(page: Document, name: string, value: Value): string | undefined {
  const { root, facts } = page;
  const isShown = (member: Value): boolean =>
    root instanceof Element
      ? PageText.of(root).holdersOf(toText(member), root).length > 0
      : fold(toText(root)).includes(fold(toText(member)));
  const isAbsent = (member: Value): boolean =>
    !isShown(member) &&
    stepsFor([member]).every((steps) => !steps.type || spotsOf({ page, scope: root }, member, steps, {}).length === 0);
  const wanted = toText(toList(value).find(isAbsent));
  const lead = `${name}: ${JSON.stringify(excerpt(wanted))}`;
  if (wanted === "") return undefined;
  if (!(root instanceof Element)) return `${lead} is not in ${facts.url}.`;
  const [nearest] = PageText.of(root).nearest(wanted, root);
  const scripts = page.named("script");
  const hint = scripts.some((script) => fold(textContent(script)).includes(fold(wanted)))
    ? "A script has it, though not as JSON that can be read: try --render."
    : scripts.length > 0
      ? "No script's JSON has it. If the page's scripts fetch it, try --render."
      : "The page has no scripts, so render would not bring it.";
  return `${lead} is not on ${facts.url}. ${nearest ? `The nearest text is ${JSON.stringify(excerpt(textOfNode(nearest.node), 100))}. ` : ""}${hint}`;
}

function asList(
  lessons: Lesson[],
):
  | (Pick<Learned, "each" | "rows"> & { scopes: (Match | undefined)[]; found: Map<string, Finding | undefined> })
  | undefined {
  const pages = [...new Set(lessons.map(({ page }) => page))];
  const steps = Object.fromEntries(
    lessons.flatMap(({ fields }) => Object.entries(fields).map(([name, value]) => [name, stepsFor([value])[0] ?? {}])),
  );
  const own = pages.map((page) => lessons.filter((lesson) => lesson.page === page));
  const holders = pages.map((page, at) => holdersOf(page, own[at]?.map(({ fields }) => fields) ?? [], steps, {}));
  const [first] = pages as [Document];
  for (const { each, rows } of findLists(first, holders[0] ?? []).slice(0, 3)) {
    const paired = pages.flatMap((page, at) => pairRows(matchesOf(each, page.root), holders[at] ?? []));
    const scopes = lessons.map((lesson) => paired[own.flat().indexOf(lesson)]);
    const found = findAllFields(lessons, scopes);
    const isInMostRows = (field: Finding | undefined): boolean => {
      const values = field ? rows.slice(0, 50).map((scope) => readerOf(field.options)({ page: first, scope })) : [];
      return (
        2 * values.filter((value) => !isEmpty(value)).length > values.length && new Set(values.map(toText)).size > 1
      );
    };
    const fields = [...found.values()];
    if (
      !scopes.includes(undefined) &&
      fields.every(Boolean) &&
      fields.some(isInMostRows) &&
      (rows.length > 2 || lessons.length > pages.length)
    )
      return { each, rows, scopes, found };
  }
  return undefined;
}

function isPageOwn(found: Finding | undefined): boolean {
  const goesByPlace = /\$.*\[\d+\]/.test(toText(found?.options.json ?? found?.options.select));
  return found !== undefined && found.isUnique && found.cost <= PAGE_OWN && !goesByPlace;
}

/** Throws if some field is on none of its pages, or is one text that its only page does not quite have. */
export function learnPageType(lessons: Lesson[]): Learned {
  const hasRows = new Set(lessons.map(({ page }) => page)).size < lessons.length;
  const ofPages = findAllFields(
    lessons,
    lessons.map(({ page }) => page.root),
  );
  const list = hasRows || ![...ofPages.values()].some(isPageOwn) ? asList(lessons) : undefined;
  const [errors, doubts, fields]: [string[], string[], Learned["fields"]] = [[], [], {}];
  for (const [name, found] of list?.found ?? ofPages) {
    const own = lessons.filter((lesson) => name in lesson.fields);
    for (const [at, lesson] of own.entries()) {
      const [got, value] = [found?.values[at] ?? null, lesson.fields[name] ?? null];
      if (similarity(got, value) > EXACT) continue;
      const absence = explainAbsence(lesson.page, name, value);
      const [gives, asked] = [got, value].map((one) => excerpt(JSON.stringify(one), 100));
      if (absence !== undefined && (!found || own.length === 1)) errors.push(absence);
      else
        doubts.push(
          absence ??
            `${name}: ${found ? `the best selector gives ${gives}, not` : "it is left out, since no selector gives just"} ${asked} on ${lesson.page.facts.url}.`,
        );
    }
    if (found) fields[name] = found.options;
  }
  if (errors.length > 0 || Object.keys(fields).length === 0)
    throw new Problem([...errors, ...doubts].slice(0, 10).join("\n") || "No example has a value.");
  return { each: list?.each, rows: list?.rows ?? [], fields, doubts };
}
