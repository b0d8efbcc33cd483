// Where on a page a value stands: in an element, in a text node, in a part of either, or in an attribute.
import type { Locale } from "../document/document.ts";
import { isStruck } from "../document/tree/amount-text.ts";
import { Element, inside, type Node } from "../document/tree/nodes.ts";
import type { FieldOptions } from "../extract/field-options.ts";
import { toText, type Value } from "../values/value.ts";
import { PageText, textOfNode } from "./page-text.ts";
import { patternsFor } from "./patterns.ts";
import { readerOf, type Scope } from "./reading.ts";
import { EXACT, fold, similarity } from "./similarity.ts";

export interface Spot {
  node: Node;
  attribute?: string | undefined;
  /** Cuts the value out of the node's text. */
  regex?: string | undefined;
  cost: number;
}

const [MOST_WHOLE, MOST_PARTS, LONGEST_READ, LONGEST_CUT] = [30, 6, 120, 600];
/** How much of its text an edited value still has. */
const LIKE = 0.4;
const ATTRIBUTE_COSTS: Record<string, number> = {
  content: 0.4,
  datetime: 0,
  href: 0,
  src: 0,
  title: 1.5,
  alt: 2,
  value: 2,
  class: 3,
  "aria-label": 2,
};
const TRANSFORMS = ["type", "regex", "json", "replace", "split", "map", "stripHtml"] as const;

/** The value is in a part that shows a former one, or leads to other pages. */
function costOfSurroundings(node: Node): number {
  let cost = 0;
  for (let outer = node instanceof Element ? node : node.parent; outer.parent; outer = outer.parent) {
    if (isStruck(outer)) return Infinity;
    if (
      /^(nav|footer|aside|option|noscript|title)$/.test(outer.name) ||
      /crumb|related|sidebar/i.test(outer.attribute("class") ?? "")
    )
      cost = 1.5;
  }
  return cost;
}

function* attributesIn(scope: Element): Generator<[Element, name: string, text: string]> {
  for (const element of [scope, ...inside(scope)])
    if (element.parent && element.hasAttributes)
      for (const [name, text] of element.attributes)
        if (/^(?!style$|on)[a-z][\w-]*$/.test(name)) yield [element, name, text];
}

const attributeSpot = (node: Element, attribute: string): Spot => ({
  node,
  attribute,
  // A `link` to the next page or the like tells of that page.
  cost:
    node.name === "link" && !/canonical|image/.test(node.attribute("rel") ?? "") && !node.attribute("itemprop")
      ? 5
      : (ATTRIBUTE_COSTS[attribute] ?? 1.2),
});

function partsOf(value: string, scope: Element, holders: Node[]): Spot[] {
  const page = PageText.of(scope);
  const cut = (spot: Spot, text: string): Spot[] =>
    patternsFor(text, value).map(({ select, cost }) => ({ ...spot, regex: select, cost: spot.cost + cost + 1.2 }));
  const inText = holders
    .filter((node) => page.lengthOf(node) < LONGEST_CUT + value.length)
    .map((holder) => {
      const nodes =
        holder instanceof Element || page.lengthOf(holder.parent) > LONGEST_CUT + value.length
          ? [holder]
          : page.lengthOf(holder.parent) > page.lengthOf(holder)
            ? [holder, holder.parent]
            : [holder.parent];
      return nodes.flatMap((node) => cut({ node, cost: page.lengthOf(node) / 150 }, textOfNode(node)));
    })
    .filter(({ length }) => length > 0);
  if (inText.length > 0 || holders.length > 0) return inText.slice(0, MOST_PARTS).flat();
  const inAttributes = [...attributesIn(scope)].filter(
    ([, , text]) => text.length < LONGEST_CUT && text.includes(value),
  );
  return inAttributes.slice(0, MOST_PARTS).flatMap(([node, name, text]) => cut(attributeSpot(node, name), text));
}

/** A number or a date may be written in many ways, so each short text is read as the field would read it. */
function transformedSpots(
  { page, scope }: Scope & { scope: Element },
  value: Value,
  steps: FieldOptions,
  locale: Locale,
): Spot[] {
  const [text, read] = [PageText.of(scope), readerOf(steps, locale)];
  const isAmount = typeof value === "number" && !steps.map && !steps.replace;
  // The first digits of an amount, and the end of an address, are written as they are.
  const clue = isAmount
    ? /[1-9]/.exec(String(value))?.[0]
    : steps.type === "url"
      ? /\w+(?=\W*$)/.exec(toText(value))?.[0]
      : undefined;
  const mayGive = (written: string): boolean =>
    clue === undefined ? steps.type !== "date" || /\d|\p{L}{4}/u.test(written) : written.includes(clue);
  const gives = (match: Element | string): boolean =>
    similarity([read({ page, scope: match })].flat()[0], value) > EXACT;
  const longest = steps.type === "url" ? 0 : steps.regex ? LONGEST_CUT : LONGEST_READ + 2 * toText(value).length;
  const elements = [scope, ...inside(scope)].filter(
    (node) => node.parent && text.lengthOf(node) > 0 && text.lengthOf(node) <= longest && mayGive(text.of(node)),
  );
  const attributes = [...attributesIn(scope)].filter(
    ([, name, written]) =>
      mayGive(written) &&
      (steps.type === "url" || steps.regex || /^(content|datetime|value|title|data-.*)$/.test(name)),
  );
  return [
    ...elements.filter(gives).map((node) => ({ node, cost: text.lengthOf(node) / 100 })),
    ...attributes.filter(([, , written]) => gives(written)).map(([node, name]) => attributeSpot(node, name)),
  ];
}

/** `steps` are the field's keys that make its value of what is selected. With `mayHaveChanged`, an edited text will do. */
export function spotsOf(
  where: Scope,
  value: Value,
  steps: FieldOptions,
  locale: Locale,
  mayHaveChanged = false,
): Spot[] {
  const { page, scope } = where;
  if (!(scope instanceof Element)) return [];
  const text = PageText.of(scope);
  const isTransformed =
    TRANSFORMS.some((key) => steps[key] !== undefined) && !/^(text|lines|markdown)$/.test(steps.type ?? "");
  const written =
    steps.type === "markdown"
      ? toText(value).replaceAll(/!\[[^\]]*|\]\([^)]*\)|^[ #>|-]+|[*`[\\|]/gm, "")
      : toText(value);
  const holders = text.holdersOf(written, scope);
  const isWhole = (node: Node): boolean =>
    text.of(node) === fold(written) || (text.lengthOf(node) < LONGEST_CUT && fold(textOfNode(node)) === fold(written));
  const wrapped = (node: Node): Spot[] => {
    const nodes = text.withWrappers(node).filter(({ index }) => index >= scope.index || !(node instanceof Element));
    const own = nodes.filter((one) => one instanceof Element && one.index >= scope.index);
    return (own.length > 0 ? own : [node]).slice(0, 4).map((one, level) => ({ node: one, cost: level / 10 }));
  };
  const whole = isTransformed
    ? transformedSpots({ page, scope }, value, steps, locale)
    : [
        ...holders.filter(isWhole).flatMap(wrapped),
        ...[...attributesIn(scope)]
          .filter(([, , own]) => own.length < 2 * written.length + 20 && fold(own) === fold(written))
          .map(([node, name]) => attributeSpot(node, name)),
      ];
  const parts =
    steps.regex === undefined && steps.type !== "url"
      ? partsOf(
          written,
          scope,
          holders.filter((node) => !isWhole(node)),
        )
      : [];
  const isMissing =
    !whole.some(({ attribute }) => attribute === undefined) && typeof value === "string" && steps.type !== "url";
  const edited =
    isMissing && (mayHaveChanged || holders.length === 0)
      ? text
          .nearest(written, scope)
          .filter(({ share }) => share >= LIKE)
          .flatMap(({ node }) => wrapped(node))
      : [];
  const placed = (spots: Spot[]): Spot[] =>
    spots
      .map((spot) => ({
        ...spot,
        cost: spot.cost + (scope.parent && !isStruck(spot.node.parent ?? scope) ? 0 : costOfSurroundings(spot.node)),
      }))
      .filter(({ cost }) => cost < Infinity);
  return [
    ...placed([...whole, ...edited].slice(0, 10 * MOST_WHOLE))
      .toSorted((a, b) => a.cost - b.cost)
      .slice(0, MOST_WHOLE),
    ...placed(parts),
  ];
}
