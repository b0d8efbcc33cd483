// Finds a page's main content: the element that holds it, and what to leave out of that. An article is cut close, around its
// paragraphs; of a thread the posts are kept; and of any other page, all that is not its surroundings.
import { type Element, elementBefore } from "../document/tree/nodes.ts";
import { visibleText } from "../document/tree/text.ts";
import { type Box, boxesBelow, boxesIn, greatest, holds, isProse, lookOf, sumUp, weightOf } from "./boxes.ts";
import { BODY, CONTENT, FINE_PRINT, NOTE, SIGNATURE } from "./marks.ts";
import type { PageKind } from "./page-data.ts";
import { leaveOutSurroundings } from "./surroundings.ts";
import { findPosts, keepOnlyPosts } from "./thread.ts";

export interface MainContent {
  root: Element;
  /** It is one running text, not a thread or a page of parts. */
  isArticle: boolean;
  /** It is several articles, whose authors and dates are not the page's. */
  isListing: boolean;
  isLeftOut: (element: Element) => boolean;
}

/** How much prose must stand side by side to make an article: a length, and a share of all the prose. */
const ARTICLE = { stated: { length: 300, share: 0.35 }, unstated: { length: 1000, share: 0.6 } };
/** A note or a list of links that is more than this share of the content is no aside. */
const ASIDE_SHARE = 0.3;
const [SHORTEST_REPEAT, SEVERAL] = [15, 3];
const PART_OF_TEXT = /^([uo]l|li|table|tbody|tr|td|d[ld]|section|blockquote|p|pre|code|h\d)$/;

function isMain({ element, marks }: Box): boolean {
  return element.name === "main" || ((marks & CONTENT) !== 0 && element.attribute("role") === "main");
}

/** The box in which the most prose stands side by side, if that makes the page an article. */
function findParagraphs(boxes: Box[], root: Box, headline: Box | undefined, kind: PageKind): Box | undefined {
  const lengths = new Map<Box, number>();
  for (const box of boxesBelow(boxes, root).filter(isProse)) {
    let holder = box.line > 1000 ? box : (box.parent ?? root);
    // Wrappers, lists and quotes do not part a paragraph from its neighbours.
    while (
      holder !== box &&
      holder !== root &&
      (holder.text < 1.3 * box.line || /^([uo]l|li|blockquote)$/.test(holder.element.name))
    )
      holder = holder.parent ?? root;
    lengths.set(holder, (lengths.get(holder) ?? 0) + box.line);
  }
  const [holder, length = 0] = greatest(lengths, ([, sum]) => sum) ?? [];
  const least = ARTICLE[kind === "article" ? "stated" : "unstated"];
  const between = boxes.slice(headline?.index ?? holder?.index, holder?.index).reduce((sum, { line }) => sum + line, 0);
  return length > least.length && length > least.share * root.prose && between < length ? holder : undefined;
}

/** The innermost box that is named as a body of text, and has most of the prose. */
function namedBody(boxes: Box[], root: Box): Box {
  const named = boxesBelow(boxes, root).filter(
    ({ marks, prose }) => marks & BODY && prose > Math.max(300, 0.6 * root.prose),
  );
  return named.reduce((best, box) => (best === root || box.prose > 0.85 * best.prose ? box : best), root);
}

function worthInArticle({ prose, text, linked }: Box): number {
  return prose + 0.1 * Math.max(0, text - linked - prose) - 0.4 * Math.min(linked, text - prose);
}

/** The smallest box around `core` that is worth nearly as much as any. */
function innermost(boxes: Box[], root: Box, core: Box, worthOf: (box: Box) => number): Box {
  const holders = [root, ...boxesBelow(boxes, root)].filter(
    (box) => holds(box, core) && !PART_OF_TEXT.test(box.element.name),
  );
  const most = worthOf(greatest(holders, worthOf) ?? root);
  return holders.findLast((box) => worthOf(box) >= 0.8 * most) ?? root;
}

/** The heading that a box begins with. */
function headingOf(boxes: Box[], { index, end }: Box): Box | undefined {
  let first = boxes[index];
  while (first && first.index < end && first.line === 0) first = boxes[first.isLeftOut ? first.end : first.index + 1];
  return first && first.index < end && /^h\d$/.test(first.element.name) ? first : undefined;
}

/** One section may have most of a document's prose, and so may a long list after a short paragraph. */
function wholeDocument(boxes: Box[], root: Box, part: Box, headline: Box | undefined): Box {
  const { parent } = part;
  if (!parent || part === root || holds(part, headline)) return part;
  const siblings = boxesBelow(boxes, parent).filter((box) => box.parent === parent && box !== part);
  const level = headingOf(boxes, part)?.element.name;
  const isSection = (box: Box): boolean =>
    lookOf(box) === lookOf(part) && headingOf(boxes, box)?.element.name === level;
  const isLeadIn = (box: Box): boolean => box.element.name === "p" && !box.element.hasAttributes && isProse(box);
  return siblings.some((box) => (level !== undefined && isSection(box)) || isLeadIn(box))
    ? wholeDocument(boxes, root, parent, headline)
    : part;
}

function isLinkList(box: Box): boolean {
  const { prose, linked, text, element } = box;
  return (
    box.block === box &&
    prose === 0 &&
    linked > 0.7 * text &&
    !/^(li|t[dhr]|tbody|table|h\d|dt|pre)$/.test(element.name)
  );
}

/** A line of the text leads up to it, and ends in a colon. */
function isIntroduced({ element }: Box): boolean {
  const before = /^[uo]l$/.test(element.name) ? elementBefore(element) : null;
  return before?.name === "p" && /.{15}[:：]$/.test(visibleText(before));
}

/** In a listing, that is an entry's title. */
function isLinkedHeading(boxes: Box[], { index, end, text }: Box): boolean {
  return (
    end - index < 8 && boxes.slice(index, end).some((inner) => /^h\d$/.test(inner.element.name) && inner.text === text)
  );
}

function leaveOutAsides(
  boxes: Box[],
  root: Box,
  headline: Box | undefined,
  isArticle: boolean,
  isThread: boolean,
): void {
  const isMostlyProse = !isThread && (isArticle || root.prose > 0.6 * root.text);
  // In the news, a paragraph of links leads to other stories. Beside code it is a reference.
  const isManual = boxesBelow(boxes, root).some(({ element }) => element.name === "code");
  const lines = new Set<string>();
  for (const box of boxesBelow(boxes, root)) {
    const isSmall = box.text < ASIDE_SHARE * root.text;
    // A marked word within a sentence stays.
    const standsAlone = box.block === box || box.text > box.block.line / 2;
    const isNote = (box.marks & (isArticle ? NOTE | FINE_PRINT : FINE_PRINT)) !== 0 && standsAlone && isSmall;
    const isMenu =
      isLinkList(box) &&
      !isIntroduced(box) &&
      (isArticle || !isLinkedHeading(boxes, box)) &&
      !/^(li|t[dh]|dd)$/.test(box.parent?.element.name ?? "") &&
      !(isManual && box.element.name === "p") &&
      ((isMostlyProse && isSmall) ||
        (headline !== undefined &&
          box.end <= headline.index &&
          isSmall &&
          box.parent !== undefined &&
          holds(box.parent, headline)));
    // Pages say things twice, for a wide and a narrow screen or in a carousel.
    const isRepeat =
      !isArticle &&
      !isThread &&
      box.line > SHORTEST_REPEAT &&
      box.line === box.text &&
      !/^(pre|t[dh]|d[dt])$/.test(box.element.name) &&
      lines.size === lines.add(visibleText(box.element)).size;
    if (isNote || isMenu || isRepeat || (isThread && box.marks & SIGNATURE)) box.isLeftOut = true;
  }
}

/** Headings at the end, whose sections have been left out. */
function leaveOutLastHeadings(boxes: Box[], root: Box): void {
  for (const box of boxes.slice(root.index + 1, root.end).toReversed()) {
    if (box.line === 0) continue;
    if (!/^h\d$/.test(box.element.name)) return;
    box.isLeftOut = true;
  }
}

/** How many `article` elements there are, unless one of them is most of the page. */
function entriesIn(boxes: Box[], root: Box): number {
  const entries = boxesBelow(boxes, root).filter(({ element }) => element.name === "article");
  const lengths = entries.map(({ text }) => text);
  return lengths.reduce((sum, length) => sum + length, 0) > 0.7 * root.text &&
    lengths.every((length) => length < 0.5 * root.text)
    ? entries.length
    : 0;
}

/** Gives nothing for a page that has only its surroundings. */
export function findMainContent(body: Element, heading: Element | undefined, kind: PageKind): MainContent | undefined {
  const boxes = sumUp(boxesIn(body));
  const top = boxes[0] as Box;
  const headline = boxes.find(({ element }) => element === heading);
  const main = greatest(boxes.filter(isMain), weightOf);
  leaveOutSurroundings(boxes, headline, main, kind === "article");
  let root = main && weightOf(main) > (holds(main, headline) ? 0.1 : 0.3) * weightOf(top) ? main : top;
  // The page's own word outweighs any amount of other prose.
  const [stated, other] = boxes.filter(
    ({ marks, element }) => marks & BODY && element.attribute("itemprop") === "articleBody",
  );
  if (stated && !other && kind !== "thread" && stated.prose > ARTICLE.unstated.length) root = stated;
  const posts = findPosts(boxes, root, headline, kind);
  const isListing = !kind && entriesIn(boxes, root) >= SEVERAL;
  const paragraphs = posts || isListing ? undefined : findParagraphs(boxes, root, headline, kind);
  if (posts) keepOnlyPosts(boxes, root, posts);
  else root = namedBody(boxes, root);
  if (paragraphs) root = wholeDocument(boxes, root, innermost(boxes, root, paragraphs, worthInArticle), headline);
  else if (root === top && headline && !posts) root = innermost(boxes, root, headline, weightOf);
  leaveOutAsides(boxes, root, headline, paragraphs !== undefined, posts !== undefined);
  if (headline) headline.isLeftOut = true;
  sumUp(boxes);
  if (paragraphs) leaveOutLastHeadings(boxes, root);
  // Links alone are a menu, unless they stand under a headline, as in an index, or are as long as headlines themselves.
  const hasLongLinks =
    boxesBelow(boxes, root).filter(({ lineLinked, end, index }) => lineLinked > 30 && end - index < 8).length >= 5;
  const isContent =
    root.text > 1.2 * root.linked || (root.text > 0 && (headline !== undefined || root === main || hasLongLinks));
  if (!isContent) return undefined;
  const kept = new Set<Element>();
  for (const box of boxes.slice(root.index, root.end)) if (!box.isLeftOut) kept.add(box.element);
  return {
    root: root.element,
    isArticle: paragraphs !== undefined,
    isListing,
    isLeftOut: (element) => !kept.has(element),
  };
}
