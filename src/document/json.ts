import { messageOf, Problem } from "../base/problem.ts";
import { toList, type Value } from "../values/value.ts";
import { isObject, type Match, type Search } from "./selectors/match.ts";
import { Element } from "./tree/nodes.ts";
import { textContent } from "./tree/text.ts";

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Integers too large for a double stay whole, as text. */
export function parseJson(text: string): Value | Problem {
  const quote = (token: string): string =>
    /^-?\d{16,}$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token;
  try {
    const value = JSON.parse(text) as Value;
    return /(?<![\d."])\d{16}/.test(text) ? (JSON.parse(text.replaceAll(STRING_OR_NUMBER, quote)) as Value) : value;
  } catch (error) {
    return new Problem(messageOf(error));
  }
}

const linkedData = new WeakMap<Element, Value[]>();

/** Sites wrap these scripts in comments and leave line breaks in their strings. One that is still not JSON is passed over. */
export function linkedDataIn(scope: Element): Value[] {
  const known = linkedData.get(scope);
  if (known) return known;
  const values = scope.tree
    .between(scope.index, scope.end, "script")
    .filter((element) => element.attribute("type")?.toLowerCase().includes("ld+json"))
    .map((script) =>
      textContent(script)
        .replace(/^[\s/*]*(<!--|<!\[CDATA\[)[\s/*]*/, "")
        .replace(/(-->|\]\]>|;)[\s/*]*$/, ""),
    )
    .map((text) => parseJson(text.replaceAll(/[\t\n\r]/g, " ").replace(/(?<=[}\]])[ /*]+$/, "")))
    .filter((value): value is Value => !(value instanceof Problem));
  linkedData.set(scope, values);
  return values;
}

/** Finds the JSON-LD objects of one `@type`, wherever they are nested. */
export function searchLinkedData(type: string): Search {
  const isType = (name: Value): boolean =>
    typeof name === "string" && (name === type || name.replace(/^.*[/#:]/, "") === type);
  const descend = (value: Value, visit: (match: Match) => boolean): boolean => {
    if (typeof value !== "object" || value === null) return false;
    if (isObject(value) && toList(value["@type"]).some(isType) && visit(value)) return true;
    return Object.values(value).some((member) => descend(member, visit));
  };
  return (scope, visit) => descend(scope instanceof Element ? linkedDataIn(scope) : scope, visit);
}
