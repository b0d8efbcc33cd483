// `${NAME}` and `${NAME:-default}`.
import type { Path } from "../schema/place.ts";
import { isTable, toList, type Value } from "../values/value.ts";
import { schemaAt } from "./schema-nodes.ts";

export type Variables = Record<string, string | undefined>;

export interface Use {
  path: Path;
  name: string;
  /** Absent if the variable is unset and has no default. */
  value: string | undefined;
}

const VARIABLE = /(\$?)\$\{([A-Za-z_]\w*)(?::-((?:[^{}]|\{[^{}]*\})*))?\}/g;

export function expand(
  text: string,
  variables: Variables,
  onUse?: (name: string, value: string | undefined) => void,
): string {
  return text.replaceAll(VARIABLE, (whole, escaped: string, name: string, fallback: string | undefined) => {
    if (escaped) return whole.slice(1);
    const given = Object.hasOwn(variables, name) ? variables[name] : undefined;
    // As in a shell, the default also stands in for an empty value.
    const value = given === "" || given === undefined ? (fallback ?? given) : given;
    onUse?.(name, value);
    return value ?? whole;
  });
}

/** A variable is text; where the schema wants none, it is read as the number or truth value that it spells. */
function asSchemaAsks(text: string, path: Path): Value {
  const types = toList(schemaAt(path)?.type);
  if (types.length === 0 || types.includes("string")) return text;
  if (/^(true|false)$/i.test(text.trim())) return text.trim().toLowerCase() === "true";
  return /^-?\d+(\.\d+)?$/.test(text.trim()) ? Number(text) : text;
}

/** Fills in every value, once, and adds each use of a variable to `uses`. */
export function fillVariables(value: Value, variables: Variables, uses: Use[], path: Path = []): Value {
  if (Array.isArray(value))
    return value.map((member, index) => fillVariables(member, variables, uses, [...path, index]));
  if (isTable(value)) {
    const entries = Object.entries(value).filter(([key]) => path.length > 0 || !key.startsWith("x-"));
    return Object.fromEntries(
      entries.map(([key, member]) => [key, fillVariables(member, variables, uses, [...path, key])]),
    );
  }
  if (typeof value !== "string" || !value.includes("${")) return value;
  return asSchemaAsks(
    expand(value, variables, (name, found) => uses.push({ path, name, value: found })),
    path,
  );
}
