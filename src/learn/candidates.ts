// The fields that might give an example's value, each with its cost.
import type { Locale } from "../document/document.ts";
import { Element } from "../document/tree/nodes.ts";
import { textContent } from "../document/tree/text.ts";
import { headingOver } from "../extract/columns.ts";
import type { FieldOptions } from "../extract/field-options.ts";
import { toList, toText, type Value } from "../values/value.ts";
import { type JsonSource, linkedSources, scriptSources, valuesIn, writePath } from "./json-sources.ts";
import type { PathHints } from "./labels.ts";
import { pathsTo } from "./paths.ts";
import { readerOf, type Scope } from "./reading.ts";
import { NEARLY, resemblance, similarity } from "./similarity.ts";
import { type Spot, spotsOf } from "./spots.ts";
import { wordsOf } from "./steps.ts";

export interface Example extends Scope {
  /** `null` where the field must give nothing. */
  value: Value;
}

export interface Candidate {
  options: FieldOptions;
  cost: number;
}

export interface Wish extends Omit<PathHints, "isMany"> {
  /** The keys that the field has besides its source. */
  steps: FieldOptions;
  locale: Locale;
  /** The values are from an earlier day. */
  mayHaveChanged: boolean;
}

const [PATHS_A_SPOT, PATHS_A_PATTERN] = [70, 8];
const SEPARATORS = /^\s*([,;|/·•、，>›])\s*$/;

function inJson(
  { json, cost, at }: JsonSource,
  { page, value }: Example,
  { steps, locale, words, mayHaveChanged }: Wish,
): Candidate[] {
  const read = readerOf({ ...steps, all: undefined, join: undefined }, locale);
  const isLike = (got: Value | undefined): boolean =>
    toList(value)
      .slice(0, 3)
      .some((one) => (mayHaveChanged ? resemblance : similarity)(got, one) >= NEARLY);
  const candidates: Candidate[] = [];
  for (const [member, path] of valuesIn(json)) {
    if (typeof member === "object" || !isLike(toList(read({ page, scope: member }))[0])) continue;
    const isList = (key: unknown): boolean => typeof key === "number";
    const paths = steps.all
      ? [
          path.map((key, index) => (index === path.findLastIndex(isList) ? -1 : key)),
          path.map((key) => (isList(key) ? -1 : key)),
        ]
      : [path];
    const isNamed = wordsOf(path.join(" ")).some((word) => words.has(word));
    for (const one of paths)
      candidates.push({
        options: { ...steps, ...at(writePath(one)) },
        cost:
          cost +
          one.reduce<number>(
            (sum, key) => sum + (typeof key === "number" && key >= 0 ? 1 + Math.min(key, 4) : 0.2),
            isNamed ? -0.5 : 0,
          ),
      });
    if (candidates.length > 40) break;
  }
  return candidates;
}

function atSpot({ node, attribute, regex, cost }: Spot, scope: Element, wish: Wish, steps: FieldOptions): Candidate[] {
  const paths = pathsTo(node, scope, { ...wish, isMany: steps.all === true }, attribute);
  const most = regex === undefined ? PATHS_A_SPOT : PATHS_A_PATTERN;
  // The last are those by position, which fit where nothing else does.
  const chosen =
    paths.length > most
      ? [
          ...paths.slice(0, most),
          ...paths
            .slice(most)
            .filter(({ select }) => select.includes("-of-type"))
            .slice(0, most / 4),
        ]
      : paths;
  const candidates: Candidate[] = chosen.map((path) => ({
    options: { ...steps, select: path.select, ...(regex && { regex }) },
    cost: cost + path.cost,
  }));
  const column =
    scope.name === "tr" && node instanceof Element && attribute === undefined && regex === undefined
      ? headingOver(node)
      : undefined;
  return column === undefined ? candidates : [...candidates, { options: { ...steps, column }, cost: 1.5 }];
}

function inMarkup(example: Example, scope: Element, wish: Wish): Candidate[] {
  const { steps, locale, mayHaveChanged } = wish;
  const members = toList(example.value);
  const single = { ...steps, all: undefined, join: undefined, default: undefined };
  const spotsFor = (value: Value, own: FieldOptions = single): Spot[] =>
    spotsOf(example, value, own, locale, mayHaveChanged);
  const text = toText(members[0]);
  const pieces = steps.join ? text.split(steps.join) : steps.join === "" ? [text.slice(0, 20)] : members;
  const some = [
    ...new Set([pieces[0], pieces[pieces.length >> 1], pieces.at(-1), ...(mayHaveChanged ? pieces.slice(1, 2) : [])]),
  ].filter((piece) => piece !== undefined);
  const spots = some.flatMap((piece) =>
    spotsFor(piece).filter(({ regex }) => regex === undefined || pieces.length === 1),
  );
  const found = spots.flatMap((spot) => atSpot(spot, scope, wish, steps));
  if (members.length < 2 || steps.split !== undefined || mayHaveChanged) return found;
  // A list may stand in one text, with a sign between its members.
  const between = (node: Spot["node"]): string =>
    (node instanceof Element ? textContent(node) : node.data).split(text)[1]?.split(toText(members[1]))[0] ?? "";
  const signs = new Set(spotsFor(text).flatMap(({ node }) => SEPARATORS.exec(between(node))?.[1] ?? []));
  return [
    ...found,
    ...[...signs].flatMap((split) =>
      spotsFor(members.map(toText).join(`${split} `), {}).flatMap((spot) =>
        atSpot(spot, scope, wish, { ...single, split }),
      ),
    ),
  ];
}

export function candidatesFor(example: Example, wish: Wish): Candidate[] {
  const { scope, value } = example;
  if (!(scope instanceof Element)) return inJson({ json: scope, cost: 1, at: (select) => ({ select }) }, example, wish);
  const clue = /[\w ]{3,20}/.exec(toText(toList(value)[0]))?.[0].trim() ?? "";
  const shown = inMarkup(example, scope, wish);
  const canReadJson = wish.steps.regex === undefined && wish.steps.remove === undefined;
  const sources = canReadJson
    ? [...linkedSources(example), ...(shown.length > 0 ? [] : scriptSources(example, (text) => text.includes(clue)))]
    : [];
  return [...shown, ...sources.flatMap((source) => inJson(source, example, wish))];
}
