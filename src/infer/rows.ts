// Finds the list that a page is about: the repeated elements that hold most of its varied content.
import type { Document } from "../document/document.ts";
import { type Element, elementAfter, inside } from "../document/tree/nodes.ts";
import { visibleText } from "../document/tree/text.ts";
import { entryOf } from "../base/lazy.ts";
import { childrenOf, isComments, isHeading, isSidePart, leadsToAnotherPage, outwards } from "./layout.ts";
import { classesOf, lookOf } from "../learn/steps.ts";

const ROW_TAGS = /^(li|div|article|tr|section|a|dl|dt|figure|td|p|\w+-[\w-]+)$/;
const PROSE_NAMES = /^$|sect|chapter|para|text|block|content|body/i;
const [FEWEST_ROWS, ROWS_LOOKED_AT] = [3, 30];

/** A term's definition stands after it, not inside it. */
export function partsOf(row: Element): Element[] {
  const after = row.name === "dt" ? elementAfter(row) : undefined;
  return after?.name === "dd" ? [row, after] : [row];
}

const textOfRow = (row: Element): string =>
  partsOf(row)
    .map((element) => visibleText(element))
    .join(" ");

/** Paragraphs and sections repeat too, but they are long, and have no opening link, linked picture or marked parts. */
function isProse(rows: Element[]): boolean {
  const [first] = rows as [Element];
  if (!/^(p|div|section)$/.test(first.name) || !PROSE_NAMES.test(classesOf(first)[0] ?? "")) return false;
  const isRecord = (row: Element): boolean => {
    const text = visibleText(row);
    return (
      text.length < 100 ||
      inside(row).some((inner) => inner.name === "img" && inner.parent !== null && leadsToAnotherPage(inner.parent)) ||
      [row, ...inside(row).slice(0, 30)].some(
        (inner) =>
          leadsToAnotherPage(inner) &&
          (isHeading(inner.parent) || text.startsWith(visibleText(inner) || "\n") || inside(inner).some(isHeading)),
      ) ||
      childrenOf(row).filter((child) => classesOf(child).length > 0 && visibleText(child) !== "").length >= 2
    );
  };
  return rows.filter(isRecord).length < rows.length * 0.7;
}

/** The boxes of a page's layout repeat too: one holds nearly all the text, or each cell holds a list of its own. */
function isFrame(rows: Element[], texts: string[]): boolean {
  const longest = Math.max(...texts.map(({ length }) => length));
  const holdsList = (cell: Element): boolean => inside(cell).filter(({ name }) => /^(p|li|tr)$/.test(name)).length > 2;
  const isGrid = (row: Element): boolean => row.name === "tr" && childrenOf(row).every(holdsList);
  return (longest > 2000 && longest > texts.join("").length * 0.7) || rows.filter(isGrid).length >= rows.length / 4;
}

function isListOfTerms(element: Element): boolean {
  return childrenOf(element).filter(({ name }) => name === "dt").length > 1 && !classesOf(element).length;
}

/** Tables with the same heads are parts of one list. */
function kindOfTable(table: Element): string {
  const cells = childrenOf(inside(table).find(({ name }) => name === "tr"));
  const heads = cells.filter(({ name }) => name === "th").map((element) => visibleText(element));
  return heads.length > 0 || classesOf(table).length > 0 ? `${cells.length}:${heads.join()}` : `#${table.index}`;
}

/** In a table of contents, the lower levels have the most entries, but the top one is the list. */
function topLevelOf(rows: Element[], groupOf: Map<Element, Element[]>): Element[] {
  const [first] = rows as [Element];
  const isEntry = (row: Element): boolean => !inside(row).some((inner) => /^(img|h\d|div|p)$/.test(inner.name));
  if (!/^(li|dt|dl)$/.test(first.name) || !rows.every(isEntry)) return rows;
  const levels = outwards(first)
    .map((outer) => (outer.name === "dd" ? childrenOf(outer.parent).find(({ name }) => name === "dt") : outer))
    .map((outer) => (outer && /^(li|dt)$/.test(outer.name) ? (groupOf.get(outer) ?? []) : []));
  return levels.findLast((level) => level.length >= FEWEST_ROWS) ?? rows;
}

function score(rows: Element[]): number {
  const sample = rows.slice(0, ROWS_LOOKED_AT);
  if (isProse(sample)) return 0;
  const texts = sample.map(textOfRow);
  if (isFrame(rows, texts)) return 0;
  const share = (test: (row: Element) => boolean): number => sample.filter(test).length / sample.length;
  const parts = new Map<string, Set<Element>>();
  for (const row of sample)
    for (const inner of inside(row).slice(0, 200))
      entryOf(parts, `${inner.parent === row ? ">" : ""}${lookOf(inner)}`, () => new Set()).add(row);
  const shared = [...parts.values()].filter((having) => having.size >= sample.length * 0.7).length;
  const length = texts.map((text) => text.length).toSorted((a, b) => a - b)[sample.length >> 1] ?? 0;
  const variety = new Set(texts.filter(Boolean)).size / sample.length;
  const has = (name: string): number =>
    share((row) => row.name === name || inside(row).some((inner) => inner.name === name));
  const [first] = rows as [Element];
  const regularity = (shared + 1) / (parts.size + 1);
  const shape = first.name === "tr" ? 2 : first.name === "p" || first.name === "td" || isListOfTerms(first) ? 0.25 : 1;
  const size = Math.sqrt(Math.min(length, 200)) * (length > 1000 ? 0.2 : 1);
  return (
    Math.min(rows.length, 60) ** 0.8 *
    size *
    variety *
    (1 + Math.min(shared, 8)) *
    (0.3 + regularity) *
    shape *
    (0.4 + has("a") + has("img") / 2) *
    (outwards(first).some((outer) => outer.name === "pre" || isSidePart(outer) || isComments(outer)) ? 0.05 : 1)
  );
}

export function findRows({ elements }: Document): Element[] | undefined {
  const groups = new Map<string, Element[]>();
  const paths = new Map<Element | null, string>();
  const ids = new Map<string, string>();
  for (const element of elements) {
    // Rows share a path from the top, so a grid's cards count together.
    const path = `${paths.get(element.parent) ?? ""}>${lookOf(element)}${element.name === "table" ? kindOfTable(element) : ""}`;
    const id = entryOf(ids, path, () => String(ids.size));
    paths.set(element, id);
    const isHeader = element.name === "tr" && !childrenOf(element).some(({ name }) => name === "td");
    if (ROW_TAGS.test(element.name) && !isHeader) entryOf(groups, id, () => []).push(element);
  }
  const scored = [...groups.values()]
    .filter((rows) => rows.length >= FEWEST_ROWS)
    .map((rows) => ({ rows, score: score(rows) }));
  const [best] = scored.toSorted((a, b) => b.score - a.score);
  if (!best || best.score < 5) return undefined;
  return topLevelOf(best.rows, new Map([...groups.values()].flatMap((rows) => rows.map((row) => [row, rows]))));
}
