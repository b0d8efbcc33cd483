// The parts that a list's rows share, such as a title or a price, and a selector for each.
import { marksOf, CONTROL } from "../content/marks.ts";
import { type Element, inside } from "../document/tree/nodes.ts";
import { collapse, isUnseen, textNodes, visibleText } from "../document/tree/text.ts";
import { ancestorsOf, matchesOf } from "../learn/find-rows.ts";
import { pathsTo } from "../learn/paths.ts";
import { fold } from "../learn/similarity.ts";
import { classesOf, lookOf } from "../learn/steps.ts";
import { childrenOf, isHeading, leadsToAnotherPage } from "./layout.ts";

/** For each row that has it, its elements there: one, unless the part is a list. */
export type Part = Map<Element, Element[]>;

/** What such a selector finds in a row of another make is the same part. */
const TELLING = 3.2;
const [MOST_ELEMENTS, MOST_TRIED] = [250, 80];

export const hasOwnText = (element: Element): boolean =>
  textNodes(element, false).some((text) => /[\p{L}\p{N}]/u.test(text));
export const firstOf = (part: Part): Element => part.values().next().value?.[0] as Element;
export const textsOf = (part: Part): string[] =>
  [...part.values()].map((elements) => elements.map((element) => visibleText(element)).join(", "));

export const varietyOf = (values: (string | undefined)[]): number => new Set(values.filter(Boolean)).size;
export const medianOf = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0;
export const linkAt = (element: Element): Element | undefined =>
  [...ancestorsOf(element).slice(0, 4), ...inside(element)].find(leadsToAnotherPage);

/** Its text is one value, though some words in it may be marked. */
function isWhole(element: Element): boolean {
  const inner = inside(element);
  if (isHeading(element) || element.name === "time")
    return (
      inner.filter(({ name }) => name === "a").length < 2 && !inner.some(({ name }) => name === "div" || name === "p")
    );
  if (/title/.test(classesOf(element).join()) && inner.length > 2 && inner.every((one) => lookOf(one) === "span"))
    return true;
  const isSentence =
    visibleText(element).length > 100 &&
    collapse(textNodes(element, false).join("")).length > 60 &&
    !inner.some(isHeading);
  return (
    isSentence ||
    (hasOwnText(element) && !inner.some((one) => classesOf(one).length > 0 || /^(a|time|div|p|h\d)$/.test(one.name)))
  );
}

/** Elements are the same part if the same looks lead to them, in the same order among their like. */
export function partsIn(
  rows: Element[],
  isWanted: (element: Element) => boolean,
  stopsAt: (element: Element) => boolean = () => false,
): Part[] {
  const found = new Map<string, Part>();
  const visit = (element: Element, row: Element, key: string, budget: { left: number }): void => {
    if (isWanted(element))
      found
        .getOrInsertComputed(key, (): Part => new Map())
        .getOrInsertComputed(row, () => [])
        .push(element);
    if (stopsAt(element)) return;
    for (const [index, child] of childrenOf(element).entries())
      if (budget.left-- > 0 && !isUnseen(child) && !(marksOf(child) & CONTROL))
        visit(child, row, `${key}>${lookOf(child)}${element.name === "tr" ? index : ""}`, budget);
  };
  for (const row of rows) visit(row, row, "", { left: MOST_ELEMENTS });
  return [...found.values()].filter(({ size }) => size >= 0.4 * rows.length);
}

/** Each place of a part that stands several times in a row, as a part of its own. */
export function byPlace(part: Part): Part[] {
  const most = Math.min(6, Math.max(...[...part.values()].map(({ length }) => length)));
  return Array.from(
    { length: most },
    (_, place): Part =>
      new Map([...part].flatMap(([row, elements]) => (elements[place] ? [[row, [elements[place]]]] : []))),
  ).filter(({ size }) => 2 * size >= part.size);
}

export const textPartsIn = (rows: Element[]): Part[] =>
  partsIn(rows, (element) => hasOwnText(element) || isWhole(element), isWhole);

/** The cheapest selector that finds the part in the most rows, and nothing in rows that lack it. */
export function selectorOf(part: Part, rows: Element[], name: string, isMany = false): string | undefined {
  const [[row, [element]]] = [...part] as [[Element, [Element]]];
  const values = rows.slice(0, 3).flatMap((one) =>
    inside(one)
      .slice(0, 60)
      .map((inner) => fold(visibleText(inner))),
  );
  const isLabel = (text: string): boolean =>
    values.filter((other) => other === text).length >= Math.min(3, rows.length);
  const hints = {
    words: new Set(name.split("_")),
    values: [...new Set(values)].filter((text) => text !== "" && !isLabel(text)),
    isMany,
  };
  let best: { select: string; score: number } | undefined;
  for (const { select, cost } of pathsTo(element, row, hints).slice(0, MOST_TRIED)) {
    const fits = (one: Element): number => {
      const [found, own] = [matchesOf(select, one), part.get(one)];
      if (!own) return found.length === 0 || cost < TELLING ? 1 : 0.7;
      return Number(found[0] === own[0] && (!isMany || found.length === own.length));
    };
    if (best && best.score >= 1 - cost / 100) break;
    const score = fits(row) && rows.reduce((sum, one) => sum + fits(one), 0) / rows.length - cost / 100;
    if (score > (best?.score ?? 0.4)) best = { select, score };
  }
  return best?.select;
}
