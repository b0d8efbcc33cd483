// Rows in the text format of PostgreSQL's COPY.
import { isTable, mapTexts, type Value } from "../values/value.ts";
import { textOf } from "./sql.ts";

const ESCAPES: Record<string, string> = { "\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r" };
const SPECIAL = /[\\\t\n\r]/g;
/** Text that is the same in a cell as it is here and, between quotes, in JSON. */
const PLAIN = /^[ !#-[\]-\ud7ff]*$/;

function jsonOf(value: Value): string {
  const json = JSON.stringify(value);
  // jsonb takes neither a NUL nor half of a surrogate pair.
  return json.includes("\\u") ? JSON.stringify(mapTexts(value, (text) => textOf(text).toWellFormed())) : json;
}

function arrayOf(members: Value[]): string {
  return `{${members.map((member) => (member === null ? "NULL" : `"${textOf(member).replaceAll(/["\\]/g, "\\$&")}"`)).join(",")}}`;
}

/** `type` is the column's, as PostgreSQL names it. */
export function cellOf(value: Value, type: string): string {
  if (value === null) return "\\N";
  if (typeof value === "number" && !type.endsWith("[]")) return String(value);
  if (typeof value === "string" && (type === "text" || type === "jsonb") && PLAIN.test(value))
    return type === "text" ? value : `"${value}"`;
  const text = type.endsWith("[]")
    ? arrayOf(Array.isArray(value) ? value : [value])
    : type === "jsonb" || type === "json" || isTable(value)
      ? jsonOf(value)
      : textOf(value);
  return text.replaceAll(SPECIAL, (character) => ESCAPES[character] ?? "");
}
