// ajv's errors, in a user's words.
import type { ErrorObject } from "ajv";
import { nearest, suggest } from "../base/nearest.ts";
import type { Mistake, Path } from "../schema/place.ts";
import { excerpt, isTable, type Item, toList, type Value } from "../values/value.ts";
import { schemaAt, type SchemaNode } from "./schema-nodes.ts";

const TYPE_WORDS: Record<string, string> = {
  string: "text",
  integer: "a whole number",
  number: "a number",
  boolean: "true or false",
  array: "a list",
  object: "a table",
  null: "nothing",
};

/** What people who know other crawlers type. */
const OTHER_NAMES: Record<string, string> = {
  starturls: "start",
  alloweddomains: "domains",
  selector: "select",
  css: "select",
  xpath: "select",
  next: "paginate",
  links: "follow",
  multiple: "all",
  path: "to",
  if: "when",
  item: "fields",
  stages: "pipeline",
};

function listed(names: string[], word: string): string {
  return names.length > 1 ? `${names.slice(0, -1).join(", ")} ${word} ${names.at(-1)}` : names.join("");
}

export function pathOf({ instancePath }: ErrorObject, data: Value): Path {
  let value: Value | undefined = data;
  return instancePath
    .split("/")
    .slice(1)
    .map((escaped) => {
      const step = Array.isArray(value) ? Number(escaped) : escaped.replaceAll("~1", "/").replaceAll("~0", "~");
      value = (value as Item)[step];
      return step;
    });
}

function nameOf(path: Path): string {
  const name = path.findLast((step) => typeof step === "string") ?? "A crawl file";
  return typeof path.at(-1) === "number" ? `An entry of ${name}` : name;
}

function shown(value: Value): string {
  if (value === null || value === "") return "empty";
  if (typeof value !== "object") return excerpt(JSON.stringify(value), 40);
  return Array.isArray(value) ? `a list of ${value.length}` : Object.keys(value).length > 0 ? "a table" : "empty";
}

function wanted(schema: SchemaNode, keyword: string): string {
  if (schema.expected) return schema.expected.replaceAll("`", "");
  if (schema.enum) return listed(schema.enum, "or");
  const kinds = listed(
    toList(schema.type).map((type) => TYPE_WORDS[type] ?? type),
    "or",
  );
  return keyword === "minimum"
    ? `at least ${schema.minimum}`
    : keyword === "maximum"
      ? `at most ${schema.maximum}`
      : kinds;
}

function fixFor(value: Value, schema: SchemaNode): string | undefined {
  if (typeof value === "number" && schema.expected?.includes("%"))
    return `Write ${value < 1 ? Number((value * 100).toPrecision(12)) : value}%.`;
  if (typeof value === "number" && schema.expected?.includes("duration"))
    return `Give it a unit, as in ${value}s or ${value}ms.`;
  if (
    typeof value === "string" &&
    toList(schema.type).includes("boolean") &&
    /^(yes|no|on|off|true|false)$/i.test(value)
  )
    return `Write ${/^(yes|on|true)$/i.test(value)}.`;
  if (typeof value === "string" && !schema.type?.includes("string") && Object.hasOwn(schema.properties ?? {}, value))
    return `Put a colon after it, and then its options: ${value}: …`;
  if (typeof value === "string" && /^-?\d+$/.test(value) && schema.type === "integer") return "Leave out the quotes.";
  const near =
    typeof value === "string" && schema.enum
      ? nearest(
          value === "string" ? "text" : /^(float|int)$/.test(value) ? (value === "int" ? "integer" : "number") : value,
          schema.enum,
        )
      : undefined;
  if (near) return `Did you mean "${near}"?`;
  return typeof value !== "object" &&
    typeof value !== "string" &&
    schema.type === "string" &&
    !schema.expected &&
    !schema.enum
    ? `Put it in quotes: "${value}".`
    : undefined;
}

function unknownKey(key: string, table: Item, schema: SchemaNode, path: Path): Mistake {
  const known = Object.keys(schema.properties ?? {});
  const unused = known.filter((name) => !(name in table));
  const owner = known.find(
    (name) => (path.length === 0 || name in table) && Object.hasOwn(schemaAt([...path, name])?.properties ?? {}, key),
  );
  const isOuter = [1, 2].some(
    (up) => path.length >= up && Object.hasOwn(schemaAt(path.slice(0, -up))?.properties ?? {}, key),
  );
  const other = OTHER_NAMES[key.toLowerCase().replaceAll("_", "")];
  let fix = suggest(key, nearest(key, unused) ? unused : known, "keys");
  if (other !== undefined && unused.includes(other)) fix = `Did you mean "${other}"?`;
  else if (owner) fix = `It belongs under ${owner}.`;
  else if (isOuter) fix = "It belongs further out: check how it is indented.";
  else if (table[key] === null && !nearest(key, unused))
    fix = `If it is part of the value before it, put that value in quotes: inside { }, a comma ends a value.`;
  return { path: [...path, key], message: `Unknown key "${key}".`, fix, onKey: true };
}

/** The mistake that an error stands for. Nothing if another error says it better. */
export function mistakeOf(error: ErrorObject, path: Path): Mistake | undefined {
  const { keyword, schemaPath } = error;
  const params = error.params as Record<string, string>;
  const schema = error.parentSchema as SchemaNode;
  const value = error.data as Value;
  if (keyword === "if" || keyword === "propertyNames" || /\/oneOf\/\d/.test(schemaPath)) return undefined;
  if (error.propertyName !== undefined)
    return {
      path: [...path, error.propertyName],
      message: `"${error.propertyName}" cannot be a name here${schema.expected ? `: it must be ${schema.expected}` : ""}.`,
      onKey: true,
    };
  if (keyword === "additionalProperties")
    return unknownKey(params.additionalProperty ?? "", value as Item, schema, path);
  if (keyword !== "required" && keyword !== "oneOf")
    return {
      path,
      message: `${nameOf(path)} must be ${wanted(schema, keyword)}, but it is ${shown(value)}.`,
      fix: fixFor(value, schema),
    };
  if (!isTable(value)) return undefined;
  const needed =
    keyword === "required"
      ? [params.missingProperty ?? ""]
      : (error.schema as { required: string[] }[]).flatMap(({ required }) => required);
  const present = needed.filter((name) => name in value);
  if (present[1])
    return {
      path: [...path, present[1]],
      message: `${listed(present, "and")} cannot stand together.`,
      fix: path[0] === "pipeline" ? "Each stage is an entry of its own, starting with -." : "Keep one.",
      onKey: true,
    };
  const unknownKeys = Object.keys(value).filter((key) => !Object.hasOwn(schemaAt(path)?.properties ?? {}, key));
  // A misspelt key is one mistake, not two.
  if (
    unknownKeys.some((key) => needed.includes(nearest(key, needed) ?? OTHER_NAMES[key] ?? "")) ||
    (unknownKeys.length > 0 && path.length === 2 && path[0] === "pipeline")
  )
    return undefined;
  return { path, message: `${nameOf(path)} needs ${listed(needed, "or")}.`, onKey: true };
}
