import type * as JsonPath from "jsonpath-rfc9535";
import type * as JsonPathParser from "jsonpath-rfc9535/parser";
import { lazy } from "../../base/lazy.ts";
import { messageOf, Problem } from "../../base/problem.ts";
import type { Value } from "../../values/value.ts";
import { parseLooseJson } from "../loose-json.ts";
import { Element } from "../tree/nodes.ts";
import { textContent } from "../tree/text.ts";
import { isObject, type Match, type Search, type Selector } from "./match.ts";

const library = lazy<typeof JsonPath>("jsonpath-rfc9535");
const parser = lazy<typeof JsonPathParser>("jsonpath-rfc9535/parser");

type Query = (json: Value, visit: (match: Value) => boolean) => boolean;
type Segment = JsonPathParser.JsonPathQuery["segments"][number];

/** The objects and lists of schema.org data, in which a value and a list of one are the same. */
export const LINKED = new WeakSet<object>();

const isLinked = (json: Value): boolean => typeof json === "object" && json !== null && LINKED.has(json);

/** Lets a step that wants a list take a lone value, and one that wants an object take each of a list's. */
function leniently({ node }: Segment, query: Query | undefined): Query | undefined {
  const type = node.type === "BracketedSelection" ? node.selectors[0]?.type : "NameSelector";
  if (!query || node.type === "WildcardSelector") return query;
  if (type !== "NameSelector") return (json, visit) => query(Array.isArray(json) ? json : [json], visit);
  return (json, visit) => (Array.isArray(json) ? json.some((member) => query(member, visit)) : query(json, visit));
}

function compileSegment(segment: Segment, rest: Query): Query | undefined {
  if (segment.type !== "ChildSegment") return undefined;
  const [step, ...others] = segment.node.type === "BracketedSelection" ? segment.node.selectors : [segment.node];
  if (!step || others.length > 0 || step.type === "SliceSelector" || step.type === "FilterSelector") return undefined;
  if (step.type === "WildcardSelector") {
    return (json, visit) =>
      typeof json === "object" && json !== null && Object.values(json).some((member) => rest(member, visit));
  }
  const key = step.value;
  return (json, visit) => {
    const member =
      typeof key === "number"
        ? Array.isArray(json)
          ? json.at(key)
          : undefined
        : isObject(json) && Object.hasOwn(json, key)
          ? json[key]
          : undefined;
    return member !== undefined && rest(member, visit);
  };
}

function parse(source: string): Segment[] {
  try {
    return parser().default(source).segments;
  } catch (error) {
    const found = /but (.*) found/.exec(messageOf(error))?.[1] ?? "text";
    throw new Problem(
      `This JSONPath does not parse: unexpected ${found}.`,
      /\.[^.[]*[-@:]/.test(source) ? "Put a name with punctuation in brackets, as in $['a-b']." : undefined,
    );
  }
}

/** The library parses its query again at every call, so plain names, indexes and wildcards are followed here. */
export function compileJsonQuery(source: string): Query {
  const segments = parse(source).toReversed();
  let plain: Query | undefined = (json, visit) => visit(json);
  let lenient: Query | undefined = (json, visit) =>
    visit(Array.isArray(json) && json.length === 1 ? (json[0] ?? null) : json);
  for (const segment of segments) {
    plain &&= compileSegment(segment, plain);
    lenient &&= leniently(segment, compileSegment(segment, lenient));
  }
  if (!plain || !lenient)
    return (json, visit) => (library().query(json, source) as Value[]).some((match) => visit(match));
  return (json, visit) => (isLinked(json) ? lenient : plain)(json, visit);
}

/** A list that a path ends on is taken apart, unless the path has done that itself: in `$.rows[*]`, each list is one row. */
export function asOneRow(path: string, found: Match): Match {
  return Array.isArray(found) && /(\.\*|\[(\*|[\d-]*:[\d:-]*|\?.*)\])\s*$/.test(path) ? [found] : found;
}

export function compileJsonPath(source: string): Selector {
  const query = compileJsonQuery(source);
  const search: Search = (scope, visit) => {
    const json = scope instanceof Element ? (scope.parent ? parseLooseJson(textContent(scope)) : undefined) : scope;
    return json !== undefined && !(json instanceof Problem) && query(json, visit);
  };
  return { search, language: "jsonpath", forMachines: true };
}
