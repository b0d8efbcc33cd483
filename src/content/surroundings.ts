// Leaves out what a page marks as standing around its content, unless the content turns out to be in there.
import { type Box, boxesBelow, greatest, holds, isProse, lookOf, sumUp, weightOf } from "./boxes.ts";
import { BESIDE, BODY, COMMENTS, CONTENTS, FRAME, OVERLAY } from "./marks.ts";

/** A marked part that holds the headline and this share of the page is a wrapper, such as `with-sidebar`. */
const WRAPPER_SHARE = 0.3;
/** So is one that is nearly all of the main element. */
const MAIN_SHARE = 0.8;
const LEAST_RIVAL = 100;

/** How much the prose in a marked part counts, against that in the rest of the page. */
function trustIn({ isLeftOut, marks }: Box, hasArticle: boolean): number {
  if (!isLeftOut) return 1;
  if (hasArticle && marks & COMMENTS) return 0;
  return marks & OVERLAY ? 0 : marks & (FRAME | COMMENTS) ? 0.22 : 0.6;
}

function keepWithAncestors(box: Box | undefined, done: Set<Box>): void {
  for (let outer = box; outer && !done.has(outer); outer = outer.parent) {
    outer.isLeftOut = false;
    done.add(outer);
  }
}

/** The marked parts of one look that have the most prose of their own. A page builder may call every paragraph a widget. */
function strongestRival(
  boxes: Box[],
  lines: number[],
  hasArticle: boolean,
): { members: Box[]; worth: number } | undefined {
  const prose = new Float64Array(boxes.length);
  for (const box of boxes.toReversed()) {
    const own = (prose[box.index] = (prose[box.index] ?? 0) + (lines[box.index] ?? 0));
    if (box.parent && !box.isLeftOut) prose[box.parent.index] = (prose[box.parent.index] ?? 0) + own;
  }
  const trusts = new Float64Array(boxes.length).fill(1);
  const groups = new Map<string, { members: Box[]; worth: number }>();
  for (const box of boxes) {
    const trust = (trusts[box.index] = Math.min(trustIn(box, hasArticle), trusts[box.parent?.index ?? 0] ?? 1));
    if (!box.isLeftOut || !prose[box.index]) continue;
    const group = groups.getOrInsertComputed(lookOf(box), () => ({ members: [], worth: 0 }));
    group.members.push(box);
    group.worth += (prose[box.index] ?? 0) * trust;
  }
  return greatest(groups.values(), ({ worth }) => worth);
}

/** `boxes` have the sums of the whole page, and afterwards those of what is left. */
export function leaveOutSurroundings(
  boxes: Box[],
  headline: Box | undefined,
  main: Box | undefined,
  isStated: boolean,
): void {
  const [top, kept] = [boxes[0] as Box, new Set<Box>()];
  for (const box of boxes) {
    const isSiteHeader = box.element.name === "header" && !holds(box, headline) && !(main && holds(main, box));
    // Whatever a word of a sentence or of a heading is called, it belongs to that.
    const isInText =
      box.block !== box &&
      (/^h\d$/.test(box.block.element.name) || (isProse(box.block) && box.text < box.block.line / 2));
    box.isLeftOut = isSiteHeader || (!isInText && (box.marks & (FRAME | BESIDE | COMMENTS | OVERLAY)) !== 0);
  }
  keepWithAncestors(main, kept);
  for (let box = headline; box; box = box.parent)
    if (weightOf(box) > WRAPPER_SHARE * weightOf(top) && box.element.name !== "nav" && box.prose > 0)
      box.isLeftOut = false;
  for (const box of main ? boxesBelow(boxes, main) : [])
    if (weightOf(box) > MAIN_SHARE * weightOf(main ?? top) && !(box.marks & OVERLAY) && box.element.name !== "nav")
      box.isLeftOut = false;
  const wholeLines = boxes.map((box) => (isProse(box) ? box.line : 0));
  sumUp(boxes);
  // However short an article is, its comments are not the content.
  const hasArticle = boxes.some(({ marks, prose }) => prose > LEAST_RIVAL && (isStated || marks & BODY));
  const rival = strongestRival(boxes, wholeLines, hasArticle);
  if (rival && rival.worth > Math.max(weightOf(top), LEAST_RIVAL))
    for (const box of rival.members) keepWithAncestors(box, kept);
  // A table of contents is the content of a page that has no other.
  else if (weightOf(top) < LEAST_RIVAL) for (const box of boxes) box.isLeftOut &&= !(box.marks & CONTENTS);
  else return;
  sumUp(boxes);
}
