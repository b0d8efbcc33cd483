import { type Item, toText, type Value } from "../../values/value.ts";
import { Element } from "../tree/nodes.ts";
import { parseHtml } from "../tree/parse.ts";
import { visibleText } from "../tree/text.ts";

/** What a selector finds, and what it looks inside. */
export type Match = Element | Value;

/** Shows each match to `visit`, in document order, until that gives true. Gives whether it was stopped. */
export type Search = (scope: Match, visit: Visit) => boolean;

/** `owner` is the element that an attribute or a text belongs to. */
export type Visit = (match: Match, owner?: Element) => boolean;

export interface Selector {
  search: Search;
  language: "css" | "xpath" | "jsonpath";
  /** It finds text written for programs, not for readers: an attribute or JSON. */
  forMachines: boolean;
}

export function findAll(search: Search, scope: Match): Match[] {
  const matches: Match[] = [];
  search(scope, (match) => !matches.push(match));
  return matches;
}

export function textOf(match: Match): string {
  return match instanceof Element ? visibleText(match) : toText(match);
}

/** Text, such as a JSON field or a feed's description, is searched as the markup that it holds. */
export function asElement(scope: Match): Element | undefined {
  if (scope instanceof Element) return scope;
  return typeof scope === "string" ? parseHtml(scope).root : undefined;
}

export function isObject(match: Match | undefined): match is Item {
  return typeof match === "object" && match !== null && !Array.isArray(match) && !(match instanceof Element);
}
