// Finds the list that a page is about: the repeated elements that hold most of its varied content.
import type { Document } from "../document/document.ts";
import { type Element, elementAfter, inside } from "../document/tree/nodes.ts";
import { visibleText } from "../document/tree/text.ts";
import { type Box, boxesIn, lengthOf, sumUp } from "../content/boxes.ts";
import { BESIDE, COMMENTS, CONTROL, FRAME, OVERLAY } from "../content/marks.ts";
import { groupsIn } from "./groups.ts";
import { childrenOf, isHeading, leadsToAnotherPage, outwards } from "./layout.ts";
import { classesOf, lookOf } from "../learn/steps.ts";

const ROW_TAGS = /^(li|div|article|tr|section|a|dl|dt|figure|td|p|\w+-[\w-]+)$/;
const PROSE_NAMES = /^$|sect|chapter|para|text|block|content|body/i;
const [FEWEST_ROWS, ROWS_LOOKED_AT, GROUPS_LOOKED_AT] = [3, 24, 60];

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
  if (rows[0]?.name === "article") return false;
  const longest = Math.max(...texts.map(({ length }) => length));
  const holdsList = (cell: Element): boolean => inside(cell).filter(({ name }) => /^(p|li|tr)$/.test(name)).length > 2;
  const isGrid = (row: Element): boolean => row.name === "tr" && childrenOf(row).every(holdsList);
  return (longest > 2000 && longest > texts.join("").length * 0.7) || rows.filter(isGrid).length >= rows.length / 4;
}

function isListOfTerms(element: Element): boolean {
  return childrenOf(element).filter(({ name }) => name === "dt").length > 1 && !classesOf(element).length;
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

/** Takes away from a list that stands in the page's frame or beside its content. */
function placeWorthOf(row: Element, boxes: Map<Element, Box>, top: Box): number {
  let worth = 1;
  for (const outer of outwards(row)) {
    const { marks = CONTROL, text = 0 } = boxes.get(outer) ?? {};
    // A wrapper around most of the page may be called "with-sidebar", and a row "has-comments".
    if (text > 0.7 * top.text && outer.name !== "nav") continue;
    const isSide = marks & BESIDE || /(^|[\s_-])side/i.test(`${outer.attribute("class")} ${outer.attribute("id")}`);
    if (marks & (CONTROL | OVERLAY | FRAME) || /^(pre|header|thead)$/.test(outer.name)) worth = Math.min(worth, 0.03);
    else if (isSide || marks & COMMENTS) worth = Math.min(worth, outer === row ? 0.4 : 0.12);
  }
  return worth;
}

function score(rows: Element[]): number {
  const sample = rows.filter((_, index) => index % Math.ceil(rows.length / ROWS_LOOKED_AT) === 0);
  if (isProse(sample)) return 0;
  const texts = sample.map(textOfRow);
  if (isFrame(sample, texts)) return 0;
  const inner = sample.map((row) => [row, ...inside(row).slice(0, 200)]);
  const parts = new Map<string, Set<number>>();
  for (const [index, elements] of inner.entries())
    for (const element of elements.slice(1))
      parts
        .getOrInsertComputed(`${element.parent === sample[index] ? ">" : ""}${lookOf(element)}`, () => new Set())
        .add(index);
  const shared = [...parts.values()].filter((having) => having.size >= sample.length * 0.7).length;
  const sum = [...parts.values()].reduce((total, { size }) => total + size, 0);
  const regularity = (shared + 1) / (sum / sample.length + 1);
  const length = texts.map(lengthOf).toSorted((a, b) => a - b)[sample.length >> 1] ?? 0;
  const variety = new Set(texts.filter(Boolean)).size / sample.length;
  const has = (test: (element: Element) => boolean): number =>
    inner.filter((elements) => elements.some(test)).length / sample.length;
  const [first] = rows as [Element];
  // A menu's entry is one link and nothing else.
  const isBare =
    inner.filter(
      (elements, index) =>
        elements.some((element) => element.name === "a" && visibleText(element) === texts[index]) &&
        !elements.some(({ name }) => name === "img"),
    ).length >
    0.8 * sample.length;
  const shape =
    first.name === "tr" ? 1.5 : first.name === "p" || first.name === "td" || isListOfTerms(first) ? 0.25 : 1;
  return (
    Math.min(rows.length, 50) ** 0.7 *
    Math.sqrt(Math.min(length, 250)) *
    variety *
    (1 + Math.min(shared, 8)) *
    (0.2 + Math.min(regularity, 1)) *
    shape *
    (isBare && length < 30 ? 0.4 : 1) *
    (0.4 + has(leadsToAnotherPage) + has(({ name }) => name === "img") / 3 + has(isHeading) / 2)
  );
}

interface Scored {
  rows: Element[];
  score: number;
}

/** `outer` are the lines of a grid, or boxes, and `inner` the cards that fill them. */
function fills({ rows: inner }: Scored, { rows: outer }: Scored, lengthIn: (rows: Element[]) => number): boolean {
  const around = new Set(outer);
  const isCard = (row: Element): boolean => inside(row).length > 2 && inside(row).some(leadsToAnotherPage);
  return (
    inner.length >= 1.6 * outer.length &&
    lengthIn(inner) >= 0.85 * lengthIn(outer) &&
    inner.filter(isCard).length > 0.9 * inner.length &&
    inner.filter((row) =>
      outwards(row)
        .slice(1)
        .some((one) => around.has(one)),
    ).length >
      0.9 * inner.length
  );
}

/** Leaves out what has a row's tag and class but few of its parts, such as a heading or an advertisement. */
function withoutStrangers(rows: Element[]): Element[] {
  const looks = rows.slice(0, 500).map((row) => new Set(inside(row).slice(0, 100).map(lookOf)));
  const counts = new Map<string, number>();
  for (const look of looks.flatMap((own) => [...own])) counts.set(look, (counts.get(look) ?? 0) + 1);
  const usual = [...counts].filter(([, count]) => count > 0.6 * looks.length).map(([look]) => look);
  const isStranger = (own: Set<string> | undefined): boolean =>
    own !== undefined && usual.filter((look) => own.has(look)).length < 0.4 * usual.length;
  return usual.length < 4 ? rows : rows.filter((_, index) => !isStranger(looks[index]));
}

/** A row that only wraps one element goes by the better name of the two. */
function bestNamed(rows: Element[]): Element[] {
  const lines = new Set(rows.map(({ parent }) => parent as Element));
  if (rows[0]?.name === "td" && lines.size === rows.length) return [...lines];
  const inner = rows
    .map((row) => childrenOf(row))
    .flatMap(([only, other], index) =>
      only && !other && visibleText(only) === visibleText(rows[index] as Element) ? only : [],
    );
  const isBetter =
    inner.length === rows.length &&
    new Set(inner.map(lookOf)).size === 1 &&
    inner[0]?.name !== "a" &&
    classesOf(rows[0] as Element).length === 0;
  return isBetter && classesOf(inner[0] as Element).length > 0 ? inner : rows;
}

/** With a pager, two rows may be a list. */
export function findRows(page: Document, isPaged: boolean): Element[] | undefined {
  const [body] = page.named("body");
  if (!body) return undefined;
  const all = sumUp(boxesIn(body));
  const boxes = new Map(all.map((box) => [box.element, box]));
  const lengthIn = (rows: Element[]): number =>
    rows.flatMap(partsOf).reduce((sum, row) => sum + (boxes.get(row)?.text ?? 0), 0);
  const groups = groupsIn(body, (element) => (boxes.get(element)?.text ?? 0) > 0).filter(
    (rows) => rows.length >= (isPaged ? 2 : FEWEST_ROWS) && ROW_TAGS.test(rows[0]?.name ?? ""),
  );
  const placed = groups.map((rows) => {
    const worths = [rows[0], rows[rows.length >> 1], rows.at(-1)].map((row) =>
      placeWorthOf(row as Element, boxes, all[0] as Box),
    );
    const place = worths.reduce((sum, worth) => sum + worth) / worths.length;
    return { rows, place, rough: place * Math.sqrt(lengthIn(rows) * Math.min(rows.length, 50)) };
  });
  const scored = placed
    .toSorted((a, b) => b.rough - a.rough)
    .slice(0, GROUPS_LOOKED_AT)
    .map(({ rows, place }) => ({ rows, score: place * score(rows) }))
    .toSorted((a, b) => b.score - a.score);
  const [best] = scored;
  if (!best || best.score < 5) return undefined;
  const { rows } = scored.find((other) => other.score > 0.3 * best.score && fills(other, best, lengthIn)) ?? best;
  return bestNamed(
    topLevelOf(
      withoutStrangers(rows),
      new Map(groups.toReversed().flatMap((group) => group.map((row) => [row, group]))),
    ),
  );
}
