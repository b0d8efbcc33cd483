// Finds a page's running text, and the element that holds it with the least else.
import type { Document } from "../document/document.ts";
import { type Element, inside } from "../document/tree/nodes.ts";
import { collapse, textNodes } from "../document/tree/text.ts";
import { entryOf } from "../base/lazy.ts";
import { isComments, isSidePart } from "./layout.ts";

const INLINE = /^(a|abbr|b|big|cite|code|em|font|i|kbd|mark|q|s|small|span|strong|sub|sup|time|tt|u|var)$/;
const UNREAD = /^(head|script|style|template|noscript|iframe|textarea|svg)$/;
const [SHORTEST_PARAGRAPH, LONGEST_NOTICE] = [80, 1000];
/** One of these says about as much as three letters. */
const DENSE_SCRIPT = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]/gu;

/** The text that stands directly in an element, or in the inline elements within it. */
export interface Block {
  element: Element;
  plain: number;
  linked: number;
  isBeside: boolean;
}

export function isParagraph({ plain, linked }: Block): boolean {
  return plain >= SHORTEST_PARAGRAPH && plain > linked;
}

/** For each element, the sum over the blocks in it. */
function sumsOf(elements: Element[], blocks: Block[], measure: (block: Block) => number): (element: Element) => number {
  const sums = new Map<Element | null, number>(blocks.map((block) => [block.element, measure(block)]));
  for (const element of elements.toReversed())
    sums.set(element.parent, (sums.get(element.parent) ?? 0) + (sums.get(element) ?? 0));
  return (element) => sums.get(element) ?? 0;
}

function setAside(elements: Element[], blocks: Map<Element, Block>, test: (element: Element) => boolean): void {
  let covered = 0;
  for (const element of elements) {
    if (element.index < covered || /^(html|body|main)$/.test(element.name) || !test(element)) continue;
    covered = element.end;
    for (const block of [element, ...inside(element)].map((inner) => blocks.get(inner)))
      if (block) block.isBeside = true;
  }
}

export function blocksOf({ elements }: Document): Block[] {
  const blocks = new Map<Element, Block>();
  const states = new Map<Element | null, { owner: Element; isLinked: boolean }>();
  let unreadUntil = 0;
  for (const element of elements) {
    if (element.index >= unreadUntil && UNREAD.test(element.name)) unreadUntil = element.end;
    if (element.index < unreadUntil) continue;
    const outer = states.get(element.parent);
    const owner = outer && INLINE.test(element.name) ? outer.owner : element;
    const isLinked = outer?.isLinked === true || (element.name === "a" && element.attribute("href") !== undefined);
    states.set(element, { owner, isLinked });
    const block = entryOf(blocks, owner, () => ({ element: owner, plain: 0, linked: 0, isBeside: false }));
    const text = collapse(textNodes(element, false).join(" "));
    block[isLinked ? "linked" : "plain"] += text.replaceAll(DENSE_SCRIPT, "...").length;
  }
  const all = [...blocks.values()];
  setAside(elements, blocks, isComments);
  // What holds most of the paragraphs is no sidebar, whatever it is called.
  const proseIn = sumsOf(elements, all, (block) => (isParagraph(block) && !block.isBeside ? block.plain : 0));
  const half = elements[0] ? proseIn(elements[0]) / 2 : 0;
  const isLesser = (element: Element): boolean => proseIn(element) <= Math.max(half, LONGEST_NOTICE);
  setAside(elements, blocks, (element) => isSidePart(element) && isLesser(element));
  return all;
}

function worth(block: Block): number {
  const { plain, linked, isBeside } = block;
  if (isBeside) return -(plain + linked) / 2;
  return isParagraph(block) ? plain + linked : plain / 10 - linked / 2;
}

export function findBody({ elements }: Document, blocks: Block[]): Element | undefined {
  if (!blocks.some(isParagraph)) return undefined;
  const totalOf = sumsOf(elements, blocks, worth);
  // The page's own word outweighs any amount of other prose.
  const stated = elements.filter((element) => element.attribute("itemprop") === "articleBody");
  if (stated.length === 1 && stated.every((element) => totalOf(element) > 0)) return stated[0];
  const holders = elements.filter(
    (element) => !/^(html|p|pre|li|[uo]l)$/.test(element.name) && !INLINE.test(element.name),
  );
  const most = holders.reduce((best, element) => Math.max(best, totalOf(element)), 0);
  const good = holders.filter((element) => most > 0 && totalOf(element) >= most * 0.85);
  // A holder that the page itself marks is the likeliest to be the same on its other pages.
  return (
    good.findLast((element) => /^(article|main)$/.test(element.name) || element.attribute("role") === "main") ??
    good.at(-1)
  );
}
