// Why a field, a row selector or a link found nothing, in words that say what to change.
import { isTraversal, stringify, type Selector as Token } from "css-what";
import { Problem } from "../base/problem.ts";
import { parseLooseJson } from "../document/loose-json.ts";
import { nearest } from "../base/nearest.ts";
import { QUIET } from "../schema/place.ts";
import { excerpt, toList } from "../values/value.ts";
import type { Document } from "../document/document.ts";
import type { Field, FieldOptions } from "./field-options.ts";
import { compileGather, fieldOptionsOf } from "./fields.ts";
import { pageDataIn } from "../document/linked-data.ts";
import { explainColumn } from "./columns.ts";
import { compileSearch, languageOf } from "../document/selectors/compile.ts";
import { compileElements, parseCss } from "../document/selectors/css.ts";
import { findAll, isObject, type Match, textOf } from "../document/selectors/match.ts";
import { Element } from "../document/tree/nodes.ts";
import { textContent, visibleText } from "../document/tree/text.ts";

const matchesOf = (source: string, scope: Match): Match[] => findAll(compileSearch(source, QUIET), scope);
const quoted = (match: Match): string => JSON.stringify(excerpt(textOf(match).trim()));
const times = (count: number): string => (count === 1 ? "once" : `${count} times`);

function elementsOf(tokens: Token[], scope: Element): Element[] {
  const found: Element[] = [];
  compileElements([tokens], scope.tree.isXml)(scope, (element) => !found.push(element));
  return found;
}

function scriptHint(page: Document, word: string | undefined): string | undefined {
  const scripts = page.named("script");
  const [body] = page.named("body");
  const isShell = scripts.length > 0 && body !== undefined && visibleText(body).length < 50;
  const isNamed = word !== undefined && word.length > 3 && scripts.some((script) => textContent(script).includes(word));
  if (!isShell && !isNamed) return undefined;
  return `${isNamed ? `Only a script mentions "${word}"` : "The page has scripts and almost no text"}, so scripts may build this content: try render: true.`;
}

function similarName(token: Token, scope: Element): string | undefined {
  const elements = scope.tree.between(scope.index, scope.end);
  if (token.type === "tag")
    return nearest(token.name, new Set(elements.map(({ name }) => name).filter((name) => name.length > 2)));
  if (token.type !== "attribute" || (token.name !== "class" && token.name !== "id")) return undefined;
  const near = nearest(
    token.value,
    new Set(elements.flatMap((element) => element.attribute(token.name)?.split(/\s+/) ?? [])),
  );
  return near && `${token.name === "id" ? "#" : "."}${near}`;
}

function explainEnding(written: string, ending: string, [element]: Element[]): string {
  if (!element) return "";
  if (ending === "" && element.name === "input")
    return `${written} matches, but an input holds no text: use ::attr(value).`;
  if (!ending.startsWith("attr")) {
    return ending === "text" && visibleText(element)
      ? `${written} matches, but its text lies in inner elements: leave out ::text.`
      : `${written} matches, but holds no text.${element.attributes.size > 0 ? ` Its attributes: ${[...element.attributes.keys()].join(", ")}.` : ""}`;
  }
  const name = ending.slice(5, -1);
  const names = [...element.attributes.keys()];
  const lazy = name.startsWith("src") ? names.find((other) => /^data-.*(src|original|lazy)/.test(other)) : undefined;
  if (lazy) return `${written} matches, but the image loads lazily: use ::attr(${lazy}).`;
  return `${written} matches, but has no ${name}. Its attributes: ${names.join(", ") || "none"}.`;
}

function explainCss(source: string, scope: Element, page: Document): string {
  const [{ tokens, ending } = { tokens: [], ending: "" }] = parseCss(source);
  let matched = 0;
  for (let length = 1; length <= tokens.length; length++) {
    if (isTraversal(tokens[length - 1] as Token)) continue;
    if (elementsOf(tokens.slice(0, length), scope).length === 0) break;
    matched = length;
  }
  const head = stringify([tokens.slice(0, matched)]);
  const found = elementsOf(tokens.slice(0, matched), scope);
  if (matched === tokens.length)
    return [
      explainEnding(head || "The row", ending.replace(" attr", "attr"), found),
      ending === "" && scriptHint(page, undefined),
    ]
      .filter(Boolean)
      .join(" ");
  const failedAt = tokens.findIndex((token, index) => index >= matched && !isTraversal(token));
  const failed = tokens[failedAt] as Token;
  const tail = stringify([tokens.slice(0, failedAt + 1)]);
  const lead =
    matched > 0 ? `${head} matches ${times(found.length)}, but ${tail} does not.` : `Nothing matches ${tail}.`;
  if (found[0]?.name === "table" && tokens[matched]?.type === "child")
    return `${lead} A browser puts a tbody in every table: write ${head} > tbody > tr.`;
  if (scope.parent && elementsOf(tokens, scope.tree.root).includes(scope))
    return `${lead} It matches the row itself, which is written :scope.`;
  if (scope.parent && elementsOf(tokens, scope.tree.root).length > 0)
    return `${lead} It does match outside the row, but a row's selectors look only inside it; an XPath that starts with /html// looks everywhere.`;
  const near = similarName(failed, scope);
  if (near === stringify([[failed]])) return `${lead} ${near} is elsewhere on the page.`;
  if (near) return `${lead} The page has ${near}.`;
  return [lead, scriptHint(page, failed.type === "attribute" ? failed.value : undefined)].filter(Boolean).join(" ");
}

/** For XPath and JSONPath: the longest start of the path that still matches. */
function explainPath(source: string, scope: Match, page: Document): string {
  const isJson = languageOf(source) === "jsonpath";
  if (scope !== page.root && source.startsWith("//") && matchesOf(source, page.root).length > 0)
    return `${source} matches only outside the row. To look in the whole page, write /html${source}.`;
  const cuts = Array.from(source.matchAll(isJson ? /[.[]/g : /[/[]/g), (cut) => cut.index).filter((cut) => cut > 0);
  for (const cut of cuts.toReversed()) {
    const head = source.slice(0, cut);
    const found = head.endsWith("/") ? [] : matchesOf(head, scope);
    const [first] = found;
    if (first === undefined) continue;
    const lead = `${head} matches ${times(found.length)}, but ${source} does not.`;
    if (isObject(first)) return `${lead} The keys there: ${excerpt(Object.keys(first).join(", "), 200)}.`;
    if (Array.isArray(first)) return `${lead} It is a list of ${first.length}: reach its members with [*].`;
    return first instanceof Element && first.name === "table" && source.startsWith("/tr", cut)
      ? `${lead} A browser puts a tbody in every table: write ${head}/tbody/tr.`
      : lead;
  }
  return [`Nothing matches ${source}.`, scriptHint(page, /["']([^"']+)["']/.exec(source)?.[1])]
    .filter(Boolean)
    .join(" ");
}

function explainSelector(source: string, scope: Match, page: Document): string {
  const language = languageOf(source);
  if (language === "jsonpath" && scope === page.root && page.syntax !== "json")
    return `${source} is JSONPath, but the reply is ${page.syntax.toUpperCase()}.`;
  if (language !== "jsonpath" && typeof scope === "string" && page.syntax !== "json")
    return `${source} needs an element, but each gives text. Let each select elements, or use all: true and the unwind stage.`;
  if (language !== "jsonpath" && !(scope instanceof Element))
    return `${source} is for markup, but this is JSON: start it with $.`;
  if (language === "css" && scope instanceof Element) return explainCss(source, scope, page);
  return matchesOf(source, scope).length > 0
    ? `${source} matches, but holds no text.`
    : explainPath(source, scope, page);
}

const STEPS = ["regex", "json", "stripHtml", "replace", "split", "map", "type"] as const;

export function explainEmpty(field: Field, scope: Match, page: Document): string {
  const options = fieldOptionsOf(field);
  if (options.value !== undefined) return "Its value came out empty.";
  const noCell = options.column === undefined ? undefined : explainColumn(options.column, scope);
  if (noCell !== undefined) return noCell;
  const firstValue = (partial: FieldOptions): Match | undefined => {
    try {
      return compileGather(partial, QUIET, QUIET, {}, toList(options.column))(scope, page).values[0];
    } catch {
      return undefined;
    }
  };
  const partial: FieldOptions = {
    column: options.column,
    select: options.select,
    jsonld: options.jsonld,
    format: options.format,
    locale: options.locale,
  };
  let before = firstValue(partial);
  if (before === undefined && options.jsonld !== undefined) {
    const data = scope instanceof Element ? pageDataIn(scope) : undefined;
    if (data?.broken !== undefined)
      return `Nothing has the type ${options.jsonld}, and a JSON-LD script is broken: ${excerpt(data.broken)}`;
    const types = JSON.stringify(data ? [data.jsonLd, data.microdata()] : scope).matchAll(/"@type":\[?"([^"]+)"/g);
    return `No JSON-LD object has the type ${options.jsonld}. The page's types: ${[...new Set(Array.from(types, (type) => type[1]))].join(", ") || "none"}.`;
  }
  for (const step of STEPS) {
    if (before === undefined) break;
    const after = firstValue(Object.assign(partial, { [step]: options[step] }));
    if (after === undefined && step === "type")
      return `It finds ${quoted(before)}, which cannot be read as ${options.type === "integer" ? "an" : "a"} ${options.type}${options.format ? ` in the format ${options.format}` : ""}.`;
    if (
      after === undefined &&
      step === "json" &&
      typeof before === "string" &&
      parseLooseJson(before) instanceof Problem
    )
      return `It finds ${quoted(before)}, which is not JSON.`;
    if (after === undefined)
      return `It finds ${quoted(before)}, but ${step === "regex" ? `the pattern ${options.regex} does not match that` : `${step} leaves nothing of that`}.`;
    before = after;
  }
  if (before === undefined && options.column !== undefined)
    return `The cell under "${options.column}" holds nothing${options.select ? " that select finds" : ""}.`;
  return before === undefined
    ? explainSelector(toList(options.select)[0] ?? "", scope, page)
    : `It finds ${quoted(before)}, which gives nothing usable.`;
}
