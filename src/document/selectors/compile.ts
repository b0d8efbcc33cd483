import type { Place } from "../../schema/place.ts";
import { compileXPath } from "../xpath/compile.ts";
import { compileCss } from "./css.ts";
import { compileJsonPath } from "./jsonpath.ts";
import type { Search, Selector } from "./match.ts";

const NOTHING: Selector = { search: () => false, language: "css", forMachines: false };

export function languageOf(source: string): Selector["language"] {
  if (/^\s*(\/|\.\.?(\/|\s*$)|@|\(|xpath=|(re:)?[a-z][a-z-]*\()/.test(source)) return "xpath";
  return source.trimStart().startsWith("$") ? "jsonpath" : "css";
}

export function compileSelector(source: string, place: Place): Selector {
  const compilers = {
    css: (): Selector => compileCss(source),
    xpath: (): Selector => compileXPath(source.trim().replace(/^xpath=/, "")),
    jsonpath: (): Selector => compileJsonPath(source.trim()),
  };
  return place.attempt(compilers[languageOf(source)], NOTHING);
}

/** A selector, or a list of which the first that matches anything wins, unless all are to count. */
export function compileSearch(select: string | string[], place: Place, counts: "first" | "all" = "first"): Search {
  const selectors = place.members(select).map(([source, at]) => compileSelector(source, at));
  if (counts === "all") return (scope, visit) => selectors.some(({ search }) => search(scope, visit));
  return (scope, visit) => {
    let matched = false;
    for (const { search } of selectors) {
      const stopped = search(scope, (match, owner) => match !== null && (matched = true) && visit(match, owner));
      if (matched) return stopped;
    }
    return false;
  };
}
