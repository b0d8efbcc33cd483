// A field's keys, as a chain of steps that each match passes through.
import { amountText } from "../document/tree/amount-text.ts";
import { trimmed } from "../values/characters.ts";
import { compilePattern, guarded } from "../values/pattern.ts";
import type { Place } from "../schema/place.ts";
import { Problem } from "../base/problem.ts";
import { isEmpty, type Value } from "../values/value.ts";
import type { Surroundings } from "../document/document.ts";
import type { FieldOptions } from "./field-options.ts";
import { FIELD_TYPES, type TypeSettings } from "./field-types.ts";
import { parseLooseJson } from "../document/loose-json.ts";
import { asOneRow, compileJsonQuery } from "../document/selectors/jsonpath.ts";
import { compileSearch } from "../document/selectors/compile.ts";
import { type LeaveOut, textLines } from "../document/text/lines.ts";
import { toMarkdown } from "../document/text/markdown.ts";
import { findAll, isObject, type Match, textOf } from "../document/selectors/match.ts";
import { Element } from "../document/tree/nodes.ts";
import { parseHtml } from "../document/tree/parse.ts";
import { textContent, visibleText } from "../document/tree/text.ts";

/** What one field gathers from one row. */
export class Harvest {
  readonly page: Surroundings;
  readonly field: string;
  readonly values: Match[] = [];
  /** One match gave a list. */
  isList = false;
  unreadable: string | undefined = undefined;
  /** What would make that readable. */
  advice: string | undefined = undefined;
  /** The element that the current match is or belongs to. */
  owner: Element | undefined = undefined;

  constructor(page: Surroundings, field: string) {
    this.page = page;
    this.field = field;
  }
}

export type Step = (match: Match, harvest: Harvest) => void;
type Wrap = (next: Step) => Step;

/**
 * Lets the later steps see a list's members, trimmed text, and nothing that is empty.
 * Where there is no later step, a JSON list keeps its gaps, since a member's place may be its meaning.
 */
function tidy(next: Step, keepsBlank: boolean, keepsGaps = false): Step {
  const step: Step = (match, harvest) => {
    if (Array.isArray(match)) {
      harvest.isList = true;
      const isRaw = keepsGaps && !match.every(isEmpty);
      for (const member of match)
        (Array.isArray(member) || (isRaw && isEmpty(typeof member === "string" ? member.trim() : member))
          ? next
          : step)(member, harvest);
    } else if (typeof match === "string") {
      const text = trimmed(match);
      if (text || keepsBlank) next(text, harvest);
    } else if (match !== null) {
      next(match, harvest);
    }
  };
  return step;
}

function readElement(element: Element, options: FieldOptions, page: Surroundings, isLeftOut?: LeaveOut): string {
  if (options.type === "lines") return textLines(element, isLeftOut);
  if (options.type === "markdown") return toMarkdown(element, { resolve: (href) => page.resolve(href), isLeftOut });
  if (options.type === "url" && !options.json)
    return element.attribute("href") ?? element.attribute("src") ?? element.attribute("srcset") ?? visibleText(element);
  const isAsFound = !options.regex && !options.replace && !options.format;
  const content =
    element.name === "meta" || (isAsFound && options.type && options.type !== "text")
      ? element.attribute("content")
      : undefined;
  if (content !== undefined) return content;
  if (/^(price|number|integer)$/.test(options.type ?? "") && !options.regex && !options.replace)
    return amountText(element, options.type === "price", isLeftOut);
  const readsTime = options.type === "date" && isAsFound;
  return (readsTime ? element.attribute("datetime") : undefined) ?? visibleText(element, undefined, isLeftOut);
}

function regexStep(written: string, place: Place): Wrap {
  const pattern = place.attempt(() => compilePattern(written), /$/);
  return (next) => (match, harvest) => {
    const text = textOf(match);
    const found = guarded(pattern, text, () => pattern.exec(text));
    if (found)
      next(found.length > 1 ? (found.slice(1).find((group) => group !== undefined) ?? null) : found[0], harvest);
  };
}

function jsonStep(path: string, place: Place, all: boolean): Wrap {
  const query = place.attempt(
    () => compileJsonQuery(path.trim()),
    () => false,
  );
  return (next) => (match, harvest) => {
    const json = typeof match === "string" ? parseLooseJson(match) : (match as Value);
    if (json instanceof Problem) {
      harvest.unreadable ??= textOf(match);
      return;
    }
    query(json, (found) => {
      next(all ? asOneRow(path, found) : found, harvest);
      return !all && harvest.values.length > 0;
    });
  };
}

function replaceStep(written: (string | string[])[], place: Place): Wrap {
  const isOnePair = written.every((part) => typeof part === "string");
  const pairs = (isOnePair ? [[written, place] as const] : place.members(written)).flatMap(([pair, at]) => {
    if (Array.isArray(pair) && pair.length === 2) {
      const [pattern = "", replacement = ""] = pair as string[];
      if (/\\[1-9]/.test(replacement))
        at.at(1).report("A replacement names a group with $, not \\.", "Write $1 for the first group.");
      return [{ pattern: at.at(0).attempt(() => compilePattern(pattern, "g"), /$/g), replacement }];
    }
    at.report("replace needs a pattern and a replacement.", 'To delete text, write [pattern, ""].');
    return [];
  });
  return (next) => (match, harvest) => {
    next(
      pairs.reduce(
        (text, { pattern, replacement }) => guarded(pattern, text, () => text.replace(pattern, replacement)),
        textOf(match),
      ),
      harvest,
    );
  };
}

function mapStep(table: Record<string, Value>): Wrap {
  const entries = new Map(Object.entries(table));
  // YAML has several ways to write a JSON value, such as True and 1.0.
  const spelling = (match: Match): string | undefined =>
    typeof match === "number" || typeof match === "boolean"
      ? [...entries.keys()].find((key) => key.toLowerCase() === String(match) || (key !== "" && Number(key) === match))
      : undefined;
  return (next) => (match, harvest) => {
    const key = entries.has(textOf(match)) ? textOf(match) : (spelling(match) ?? "*");
    next(entries.has(key) ? (entries.get(key) ?? null) : match, harvest);
  };
}

function typeStep(type: keyof typeof FIELD_TYPES, settings: TypeSettings): Wrap {
  const fieldType = FIELD_TYPES[type];
  return (next) => (match, harvest) => {
    const value = fieldType.read(match as Value, harvest, settings);
    if (value !== undefined) return type !== "exists" || value ? next(value, harvest) : undefined;
    harvest.unreadable ??= textOf(match);
    harvest.advice ??= fieldType.advise?.(textOf(match), harvest.page, settings);
  };
}

function textStep(change: (text: string) => Match): Wrap {
  return (next) => (match, harvest) => next(isObject(match) ? match : change(textOf(match)), harvest);
}

/** Pieces that are joined with nothing keep the spaces at their ends, which are those between the words. */
const keepWithSpaces: Step = (match, harvest) => {
  if (Array.isArray(match)) return match.forEach((member) => keepWithSpaces(member, harvest));
  const raw = match instanceof Element ? textContent(match) : textOf(match);
  const text = trimmed(textOf(match));
  if (text || (raw && harvest.values.length > 0))
    harvest.values.push(`${/^\s/.test(raw) ? " " : ""}${text}${/\s$/.test(raw) ? " " : ""}`);
};

/** Gives a function of the settings, since each selector of a fallback list may find another kind of text. */
export function compileSteps(options: FieldOptions, place: Place): (settings: TypeSettings) => Step {
  const { regex, json, stripHtml, replace, split, map, type } = options;
  const removal = options.remove === undefined ? undefined : compileSearch(options.remove, place.at("remove"), "all");
  const read = (element: Element, { page }: Harvest): string => {
    const removed = removal && new Set(findAll(removal, element));
    return readElement(element, options, page, removed && ((inner) => removed.has(inner)));
  };
  const keepsBlocks = type === "markdown" || type === "lines";
  // An API or a feed gives its markup as text.
  const readMarkup: Wrap = (next) => (match, harvest) =>
    next(typeof match === "string" ? read(parseHtml(`<body>${match}`).root, harvest) : match, harvest);
  const before = [
    regex !== undefined && regexStep(regex, place.at("regex")),
    json !== undefined && jsonStep(json, place.at("json"), options.all === true),
    (stripHtml === true || (keepsBlocks && json !== undefined)) &&
      (keepsBlocks || removal ? readMarkup : textStep((text) => visibleText(parseHtml(`<body>${text}`).root))),
    replace !== undefined && replaceStep(replace, place.at("replace")),
    split !== undefined && textStep((text) => text.split(split)),
    map !== undefined && mapStep(map),
  ].filter((wrap) => wrap !== false);
  // For `exists`, and for rows, an element counts even with no text in it.
  const keepsElements = before.length === 0 && (type === "exists" || options.fields !== undefined);
  const isPlain = [regex, stripHtml, replace, split, map, type, options.join, options.fields].every(
    (key) => key === undefined,
  );
  if (options.join === "" && before.length === 0 && !type && !removal) return () => keepWithSpaces;
  return (settings) => {
    const wraps = type ? [...before, typeStep(type, settings)] : before;
    const keep: Step = (match, harvest) => void harvest.values.push(match);
    const chain = wraps.reduceRight(
      (next, wrap, index) => tidy(wrap(next), keepsElements && index === 0),
      tidy(keep, false, isPlain),
    );
    return keepsElements
      ? chain
      : function begin(match, harvest): void {
          const holdsMarkup = stripHtml === true || json !== undefined;
          if (match instanceof Element && keepsBlocks && (holdsMarkup || match.tree.isXml))
            begin(textOf(match), harvest);
          else if (match instanceof Element) chain(read(match, harvest), harvest);
          else if (!keepsBlocks || holdsMarkup) chain(match, harvest);
          else tidy(readMarkup(chain), false)(match, harvest);
        };
  };
}
