import { whenReady } from "../base/waiting.ts";
import { compileExpression, type Evaluate, isExpression, type Variables } from "./expression.ts";
import type { Names } from "./names.ts";
import type { Place } from "../schema/place.ts";
import { isEmpty, type Item, toList, toText, type Value } from "./value.ts";

/** A template taken apart: `literals` has one more member than `parts`, and they alternate. */
export interface Template {
  literals: string[];
  parts: Evaluate[];
}

export function isTemplate(value: unknown): boolean {
  return typeof value === "string" && value.includes("{{");
}

/** An expression may hold `}}` itself, so it ends at the first one before which it parses. */
function findEnd(source: string, start: number): number {
  const first = source.indexOf("}}", start);
  for (let end = first; end >= 0; end = source.indexOf("}}", end + 1)) {
    if (isExpression(source.slice(start, end))) return end;
  }
  return first;
}

export function parseTemplate(source: string, place: Place, names: Names): Template {
  const template: Template = { literals: [], parts: [] };
  let position = 0;
  for (let open = source.indexOf("{{"); open >= 0; open = source.indexOf("{{", position)) {
    const end = findEnd(source, open + 2);
    if (end < 0) {
      place.report("This template opens a {{ that it never closes.", "End the expression with }}.");
      break;
    }
    template.literals.push(source.slice(position, open));
    template.parts.push(compileExpression(source.slice(open + 2, end), place, names));
    position = end + 2;
  }
  template.literals.push(source.slice(position));
  return template;
}

/** In order, and with no promise unless a part gives one. */
export function evaluateParts(
  parts: Evaluate[],
  item: Item,
  variables: Variables,
  values: Value[] = [],
): Value[] | Promise<Value[]> {
  while (values.length < parts.length) {
    const value = (parts[values.length] as Evaluate)(item, variables);
    if (value instanceof Promise)
      return value.then((ready) => evaluateParts(parts, item, variables, [...values, ready]));
    values.push(value);
  }
  return values;
}

/** Text with `{{ }}` parts. One that is a single part keeps the value's type. */
export function compileTemplate(source: string, place: Place, names: Names): Evaluate {
  const { literals, parts } = parseTemplate(source, place, names);
  const [only] = parts;
  if (!only) return () => source;
  if (parts.length === 1 && literals.join("").trim() === "") return only;
  const join = (values: Value[]): string =>
    literals.reduce((text, literal, index) => text + literal + toText(values[index]), "");
  return (item, variables) => whenReady(evaluateParts(parts, item, variables), join);
}

/** A constant in which every text, however deep, is a template. */
export function compileValue(value: Value, place: Place, names: Names): Evaluate {
  if (typeof value === "string") return compileTemplate(value, place, names);
  if (typeof value !== "object" || value === null) return () => value;
  const keys = Object.keys(value);
  const parts = Object.values(value).map((member, index) =>
    compileValue(member, place.at(Array.isArray(value) ? index : (keys[index] ?? "")), names),
  );
  return async (item, variables) => {
    const values = await evaluateParts(parts, item, variables);
    return Array.isArray(value) ? values : (Object.fromEntries(keys.map((key, index) => [key, values[index]])) as Item);
  };
}

/** Characters beyond ASCII are left for the URL's resolver, which knows the page's encoding. */
function escapeForQuery(text: string): string {
  return text.replaceAll(/[\0-~]+/g, (ascii) => encodeURIComponent(ascii));
}

/** An escape that is there already stays, since such text was cut out of a URL. */
function escapeForPath(text: string): string {
  return text.replaceAll(/[\0- /\\?#{}]|%(?![\da-f]{2})/gi, (character) => encodeURIComponent(character));
}

/** All that may come before a part that begins the URL or its path. */
const BEFORE_PATH = /^((\w+:)?\/\/[^/?#]*)?\/?$/;

/** The URLs of a template: one for each member of a list that it inserts, and none if all that it inserts is empty. */
export function compileUrlTemplate(source: string, place: Place, names: Names): Evaluate<string[]> {
  const { literals, parts } = parseTemplate(source, place, names);
  return async (item, variables) => {
    const values = await evaluateParts(parts, item, variables);
    if (values.length > 0 && values.every(isEmpty)) return [];
    let urls = [""];
    const insert = (head: string, text: string, index: number): string => {
      if (head.includes("?")) return head + escapeForQuery(text);
      if (BEFORE_PATH.test(head) || literals.slice(0, index + 1).join("") === "") return head + text;
      // No escape keeps these from leading elsewhere.
      if (/^(\.|%2e){1,2}$/i.test(text) && head.endsWith("/"))
        throw place.problem(`"${text}" cannot be a part of a URL's path`);
      return head + escapeForPath(text);
    };
    literals.forEach((literal, index) => {
      const members = toList(values[index] ?? "").map(toText);
      urls = urls.flatMap((head) => members.map((text) => insert(head + literal, text, index)));
    });
    return urls;
  };
}
