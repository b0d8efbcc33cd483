// Checks that an expression reads only fields, variables and functions that exist.
import { nearest, suggest } from "../base/nearest.ts";
import { isNode, type SyntaxNode } from "./null-rules.ts";
import type { Place } from "../schema/place.ts";

/** What an expression may read. `fields` is absent where they cannot be known. */
export interface Names {
  fields?: { has(name: string): boolean; keys(): Iterable<string> } | undefined;
  variables?: string[];
}

const PAGE_VARIABLES = [
  "url",
  "query",
  "page",
  "pageNumber",
  "depth",
  "status",
  "fetchedAt",
  "crawl",
  "headers",
  "cookies",
];

export function isReserved(name: string): boolean {
  return BUILT_INS.has(name) || PAGE_VARIABLES.includes(name);
}

export const BUILT_INS: ReadonlySet<string> = new Set(
  `sum count max min average string substring substringBefore substringAfter lowercase uppercase length trim pad match
  contains replace split join formatNumber formatBase formatInteger parseInteger number floor ceil round abs sqrt power
  random boolean not map zip filter single reduce sift keys lookup append exists spread merge reverse each error assert
  type sort shuffle distinct base64encode base64decode encodeUrlComponent encodeUrl decodeUrlComponent decodeUrl
  toMillis fromMillis clone now millis`.split(/\s+/),
);

export interface Reads {
  fields: Set<string>;
  variables: Set<string>;
}

/** The item's fields, and the variables, that an expression reads. */
export function findReads(root: SyntaxNode): Reads {
  const reads: Reads = { fields: new Set(), variables: new Set() };
  const bound = new Set(["", "$"]);
  const visit = (part: unknown, onItem: boolean): void => {
    if (typeof part !== "object" || part === null) return;
    if (isNode(part)) {
      if (part.type === "name" && onItem) reads.fields.add(String(part.value));
      if (part.type === "variable") reads.variables.add(String(part.value));
      const binds = part.type === "bind" ? [part.lhs] : part.type === "lambda" ? (part.arguments as unknown[]) : [];
      for (const name of [...binds.map((node) => (node as SyntaxNode).value), part.focus, part.index])
        bound.add(String(name));
      if (part.type === "index") bound.add(String(part.value));
    }
    for (const [key, inner] of Object.entries(part)) {
      // Past a path's first step, and in brackets, names belong to some other value.
      if (key === "steps") (inner as unknown[]).forEach((step, index) => visit(step, onItem && index === 0));
      else visit(inner, onItem && !["stages", "predicate", "group", "pattern", "update", "delete"].includes(key));
    }
  };
  visit(root, true);
  for (const name of bound) reads.variables.delete(name);
  return reads;
}

export function checkField(name: string, { fields }: Names, place: Place): void {
  if (!fields || fields.has(name)) return;
  place.report(`Nothing before this gives a field "${name}".`, suggest(name, fields.keys(), "fields"));
}

export function checkReads(source: string, reads: Reads, names: Names, place: Place): void {
  const variables = [...PAGE_VARIABLES, ...(names.variables ?? [])];
  for (const name of reads.variables) {
    if (variables.includes(name) || BUILT_INS.has(name) || place.source.functions?.get(name)) continue;
    if (name === "token") {
      place.report("$token can be used only in a header.");
      continue;
    }
    const near = nearest(name, [...variables, ...BUILT_INS]);
    const fix = names.fields?.has(name)
      ? `A field has no $: write ${name}.`
      : near && name !== "eval"
        ? `Did you mean $${near}?`
        : undefined;
    place.report(`There is no $${name}.`, fix);
  }
  const [, table, key = ""] =
    /\$(headers|cookies)\.(\w+(?:-[a-z]\w*)+|(?<=headers\.)`?[\w-]*[A-Z][\w-]*)/.exec(source) ?? [];
  if (table) {
    const name = table === "headers" ? key.replace("`", "").toLowerCase() : key;
    place.report(`$${table} has no ${key.replace("`", "")} as it is written here.`, `Write $${table}.\`${name}\`.`);
    return;
  }
  const unknown = [...reads.fields].filter((name) => names.fields?.has(name) === false);
  const hyphenated = [...(names.fields?.keys() ?? [])].find(
    (name) => name.includes("-") && source.includes(name) && unknown.some((part) => name.split("-").includes(part)),
  );
  if (hyphenated) {
    place.report(`${hyphenated} is read as a subtraction.`, `Put the field's name in backticks: \`${hyphenated}\`.`);
    return;
  }
  for (const name of unknown) {
    if (variables.includes(name))
      place.report(`Nothing before this gives a field "${name}".`, `Did you mean $${name}?`);
    else checkField(name, names, place);
  }
}
