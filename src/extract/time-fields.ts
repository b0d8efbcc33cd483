// What a definition's expressions read, and so which fields depend on the time of the run.
import { isTemplate } from "../values/template.ts";
import { isTable } from "../values/value.ts";

/** The expressions in a definition, with no selector or plain text among them. */
export function expressionsIn(definition: unknown, key = "", outer = ""): string[] {
  if (typeof definition === "string")
    return ["when", "until", "filter"].includes(key) || outer === "for"
      ? [definition]
      : (definition.match(/\{\{.*?\}\}/gs) ?? []);
  return typeof definition === "object" && definition !== null
    ? Object.entries(definition).flatMap(([name, member]) => expressionsIn(member, name, key))
    : [];
}

function wordsIn(definition: unknown): string[] {
  return expressionsIn(definition).flatMap((source) => source.match(/(?<=`)[^`]+(?=`)|[\p{L}\p{N}_$]+/gu) ?? []);
}

/** Whether some expression in it reads one of these fields. */
export function readsAny(definition: unknown, fields: Iterable<string>): boolean {
  const words = new Set(wordsIn(definition));
  return [...fields].some((name) => words.has(name));
}

export function readsTime(definition: unknown, timeFields: Iterable<string>): boolean {
  return readsAny(definition, ["$fetchedAt", "$now", "$millis", "$random", ...timeFields]);
}

export function timeFieldsOf(definitions: Definitions): Set<string> {
  const found = new Set<string>();
  for (let size = -1; size < found.size;) {
    size = found.size;
    for (const [name, definition] of definitions) if (readsTime(definition, found)) found.add(name);
  }
  return found;
}

type Definitions = [name: string, definition: unknown][];

const PAGE_FACTS = [
  "$url",
  "$query",
  "$page",
  "$pageNumber",
  "$depth",
  "$status",
  "$headers",
  "$cookies",
  "$rowNumber",
];

function withInner(definitions: Definitions): Definitions {
  return definitions.flatMap(([name, definition]): Definitions => [
    [name, definition],
    ...withInner(isTable(definition) && isTable(definition.fields) ? Object.entries(definition.fields) : []),
  ]);
}

/** What a field reads, if it reads nothing of its page. */
function inputsOfField(definition: unknown): string[] | undefined {
  const isComputed = isTemplate(isTable(definition) ? definition.value : definition);
  return isComputed && !readsAny(definition, PAGE_FACTS) ? wordsIn(definition) : undefined;
}

/** By field, what it is computed from. A field that some items get in another way is left out. */
export function inputsOf(
  ofPages: Definitions,
  settings: { fields: Record<string, unknown>; isForAll: boolean }[],
): Map<string, string[]> {
  const inputs = new Map<string, string[] | undefined>();
  const add = (name: string, more: string[] | undefined, replaces: boolean): void => {
    const known = replaces || !inputs.has(name) ? [] : inputs.get(name);
    inputs.set(name, known && more && [...new Set([...known, ...more])]);
  };
  for (const [name, definition] of withInner(ofPages)) add(name, inputsOfField(definition), false);
  for (const { fields, isForAll } of settings)
    for (const [name, definition] of Object.entries(fields)) {
      const more = inputsOfField(definition)?.flatMap((word) => (word === name ? (inputs.get(name) ?? word) : word));
      add(name, more, isForAll);
    }
  return new Map([...inputs].filter((entry): entry is [string, string[]] => entry[1] !== undefined));
}
