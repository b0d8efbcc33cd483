// The things that a page describes in schema.org's terms, by JSON-LD or else by microdata.
import { decodeHTML } from "entities/decode";
import { once } from "../base/lazy.ts";
import { Problem } from "../base/problem.ts";
import { isTable, type Item, toList, type Value } from "../values/value.ts";
import { parseLooseJson } from "./loose-json.ts";
import { microdataIn } from "./microdata.ts";
import { LINKED } from "./selectors/jsonpath.ts";
import type { Match, Search } from "./selectors/match.ts";
import { Element } from "./tree/nodes.ts";
import { textContent } from "./tree/text.ts";

export interface PageData {
  jsonLd: Value[];
  microdata: () => Value[];
  byType: Map<string, Value[]>;
  /** The start of a script that could not be read. */
  broken: string | undefined;
}

/** What these lead to is not what the page is about. */
const ASIDE = /^(isRelatedTo|isSimilarTo|isAccessoryOrSparePartFor|isConsumableFor|predecessorOf|successorOf)$/;
const ASIDE_OR_LISTED = new RegExp(`${ASIDE.source}|^itemListElement$`);
const MOST_COPIED = 20_000;

const pages = new WeakMap<Element, PageData>();

/** Sites wrap these scripts in comments, and escape them as if they were text. */
function readScript(script: Element): Value | Problem {
  const text = textContent(script)
    .replace(/^[\s/*]*(<!--|<!\[CDATA\[)[\s/*]*/, "")
    .replace(/(-->|\]\]>)[\s/*]*$/, "")
    .trimEnd()
    .replace(/(\/\/|\/\*|\*\/)$/, "");
  const value = text.trim() === "" ? null : parseLooseJson(text);
  return value instanceof Problem && /&(quot|#34|#x22);/.test(text) ? parseLooseJson(decodeHTML(text)) : value;
}

export function pageDataIn(scope: Element): PageData {
  let data = pages.get(scope);
  if (data) return data;
  data = { jsonLd: [], microdata: once(() => microdataIn(scope)), byType: new Map(), broken: undefined };
  for (const script of scope.tree.between(scope.index, scope.end, "script")) {
    const value = script.attribute("type")?.toLowerCase().includes("ld+json") ? readScript(script) : null;
    if (value instanceof Problem) data.broken ??= textContent(script).trim();
    else if (value !== null) data.jsonLd.push(value);
  }
  pages.set(scope, data);
  return data;
}

/** Every object, the outer ones first, and whether it only stands beside the page's subject. */
function objectsIn(root: Value, aside: RegExp): [Item, isAside: boolean][] {
  const queue: [Value, boolean][] = [[root, false]];
  const found: [Item, boolean][] = [];
  const add = (value: Value, isAside: boolean): void => {
    if (Array.isArray(value)) for (const member of value) add(member, isAside);
    else if (isTable(value)) queue.push([value, isAside]);
  };
  for (const [value, isAside] of queue) {
    if (!isTable(value)) add(value, isAside);
    else {
      found.push([value, isAside]);
      for (const [name, member] of Object.entries(value)) add(member, isAside || aside.test(name));
    }
  }
  return found;
}

/** A copy in which each reference has become what it refers to. */
function expanded(object: Item, byId: Map<Value | undefined, Item>): Value {
  let room = MOST_COPIED;
  const copy = (value: Value, path: Value[]): Value => {
    if (typeof value !== "object" || value === null) return value;
    if (isTable(value) && value["@value"] !== undefined) return value["@value"];
    const id = isTable(value) ? value["@id"] : undefined;
    const whole =
      id !== undefined && room-- > 0 && !path.includes(id) ? { ...byId.get(id), ...(value as Item) } : value;
    const inner = id === undefined ? path : [...path, id];
    const result = Array.isArray(whole)
      ? whole.map((member) => copy(member, inner))
      : Object.fromEntries(Object.entries(whole).map(([name, member]) => [name, copy(member, inner)]));
    LINKED.add(result);
    return result;
  };
  return copy(object, []);
}

function findIn(root: Value, type: string, aside = ASIDE): Value[] {
  const isType = (name: Value): boolean =>
    typeof name === "string" && (name === type || name.replace(/^.*[/#:]/, "") === type);
  const objects = objectsIn(root, aside);
  const byId = new Map<Value | undefined, Item>();
  for (const [object] of objects.toReversed())
    if (object["@id"] !== undefined) byId.set(object["@id"], Object.assign(byId.get(object["@id"]) ?? {}, object));
  const seen = new Set(
    objects.flatMap(([object, isAside]) => (isAside && Object.keys(object).length === 1 ? (object["@id"] ?? []) : [])),
  );
  return objects.flatMap(([object, isAside]) => {
    const { "@id": id, "@type": types, name } = object;
    // Some sites give all of their things one id.
    const key = id === undefined || (name !== undefined && name !== byId.get(id)?.name) ? undefined : id;
    if (isAside || !toList(types).some(isType) || (key !== undefined && seen.size === seen.add(key).size)) return [];
    return [expanded(object, byId)];
  });
}

/** A list's members stand for the page only if nothing else can, not even a script that is broken. */
function findOnPage({ jsonLd, microdata, broken }: PageData, type: string, takesAll: boolean): Value[] {
  for (const source of takesAll || type === "ListItem" ? [] : [() => jsonLd, microdata]) {
    const own = findIn(source(), type, ASIDE_OR_LISTED);
    if (own.length > 0 || (source === microdata && broken !== undefined)) return own;
  }
  const found = findIn(jsonLd, type);
  return found.length > 0 ? found : findIn(microdata(), type);
}

/** Finds the things of one type. Unless `takesAll`, only the first, and what has no other name and so may be more of it. */
export function searchLinkedData(type: string, takesAll: boolean): Search {
  const nameOf = (match: Match | undefined): Value | undefined =>
    (match as Item | undefined)?.name ?? (match as Item | undefined)?.headline;
  return (scope, visit) => {
    const data = scope instanceof Element ? pageDataIn(scope) : undefined;
    const found = data
      ? data.byType.getOrInsertComputed(`${type} ${takesAll}`, () => findOnPage(data, type, takesAll))
      : findIn(scope as Value, type);
    const name = nameOf(found.find(nameOf));
    return found.some((one) => (takesAll || (nameOf(one) ?? name) === name) && visit(one));
  };
}
