// The JSON that holds a value: a reply, a page's structured data, or a script's state.
import { Problem } from "../base/problem.ts";
import { pageDataIn } from "../document/linked-data.ts";
import { parseLooseJson } from "../document/loose-json.ts";
import { Element } from "../document/tree/nodes.ts";
import { textContent } from "../document/tree/text.ts";
import type { FieldOptions } from "../extract/field-options.ts";
import { isTable, toList, type Value } from "../values/value.ts";
import { readerOf, type Scope } from "./reading.ts";
import { stepsOf } from "./steps.ts";

export type JsonPath = (string | number)[];

export interface JsonSource {
  json: Value;
  cost: number;
  /** The keys of a field that reads this path. */
  at: (path: string) => FieldOptions;
}

/** These describe the site, or the way to the page, and say its subject's name only by chance. */
const ABOUT_THE_SITE = /^(BreadcrumbList|ItemList|WebSite|WebPage|Organization|ImageObject|VideoObject|Person)$/;
const ASSIGNMENT = /([\w$.]{4,40})\s*=\s*([[{].*[\]}])/s;
const MOST_DEPTH = 16;

export function writePath(path: JsonPath): string {
  const stepTo = (key: string | number): string =>
    typeof key === "number"
      ? `[${key < 0 ? "*" : key}]`
      : /^[a-z_]\w*$/i.test(key)
        ? `.${key}`
        : `[${JSON.stringify(key)}]`;
  return `$${path.map(stepTo).join("")}`;
}

export function* valuesIn(value: Value, path: JsonPath = []): Generator<[Value, JsonPath]> {
  yield [value, path];
  if (typeof value !== "object" || value === null || path.length >= MOST_DEPTH) return;
  for (const [key, member] of Array.isArray(value) ? value.entries() : Object.entries(value))
    yield* valuesIn(member, [...path, key]);
}

export function linkedSources(where: Scope): JsonSource[] {
  if (!(where.scope instanceof Element) || where.scope.parent) return [];
  const { jsonLd, microdata } = pageDataIn(where.scope);
  const things = [...jsonLd, ...microdata()]
    .flat()
    .filter(isTable)
    .flatMap((thing) => [thing, ...toList(thing["@graph"]), ...toList(thing.mainEntity)]);
  const types = things.filter(isTable).flatMap((thing) => toList(thing["@type"]).slice(0, 1));
  return [...new Set(types)].flatMap((type) => {
    const jsonld = typeof type === "string" ? /\w+$/.exec(type)?.[0] : undefined;
    if (jsonld === undefined) return [];
    return {
      json: readerOf({ jsonld })(where),
      cost: ABOUT_THE_SITE.test(jsonld) ? 4.5 : 1,
      at: (json: string) => ({ jsonld, json }),
    };
  });
}

export function scriptSources({ scope }: Scope, mentions: (text: string) => boolean): JsonSource[] {
  const scripts = scope instanceof Element ? scope.tree.between(scope.index, scope.end, "script") : [];
  return scripts.flatMap((script) => {
    const [text, type = ""] = [textContent(script), script.attribute("type")];
    if (type.includes("ld+json") || !mentions(text)) return [];
    const [, name, literal = text] = type.includes("json") ? [] : (ASSIGNMENT.exec(text) ?? []);
    const json = parseLooseJson(literal);
    const select = stepsOf(script, new Set())[0]?.select.replace(
      /^script$/,
      type.includes("json") ? `script[type="${type}"]` : "script",
    );
    const regex =
      name === undefined ? {} : { regex: String.raw`(?s)${name.replaceAll(/[$.]/g, "\\$&")}\s*=\s*([\[{].*[\]}])` };
    return json instanceof Problem ? [] : { json, cost: 7, at: (path: string) => ({ select, ...regex, json: path }) };
  });
}
