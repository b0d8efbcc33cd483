// The standard's list of active formatting elements: a `b` or an `a` that another tag cuts short goes on after it.
import { giveUp, type Open, type OpenElements } from "./open-elements.ts";
import * as R from "./rows.ts";
import * as T from "./tags.ts";

/** From this many of one name on, the standard may forget the earliest. */
const MOST_ALIKE = 3;
/** The standard stops after this many. */
const MOST_MOVES = 8;

/** Its place in the list, or -1. */
function placeOf({ formatting }: OpenElements, name: string): number {
  for (let place = formatting.length - 1; place >= 0 && formatting[place]; place--)
    if (formatting[place]?.name === name) return place;
  return -1;
}

export function reopenFormatting(open: OpenElements): void {
  const { formatting, tree } = open;
  let place = formatting.length;
  while (place > 0 && formatting[place - 1]?.isClosed) place--;
  for (; place < formatting.length; place++) {
    const { name, index } = formatting[place] as Open;
    formatting[place] = open.push(T.tagNamed(name), undefined, tree.cell(index, R.END), tree.cell(index, R.START));
  }
}

export function startFormatting(open: OpenElements, tag: T.Tag): void {
  const { formatting } = open;
  if (formatting.length > 0 && (tag.name === "a" || tag.name === "nobr")) {
    if (tag.name === "nobr") reopenFormatting(open);
    if (placeOf(open, tag.name) >= 0) endFormatting(open, tag.name);
  }
  reopenFormatting(open);
  let alike = 0;
  for (let place = formatting.length - 1; place >= 0 && formatting[place]; place--)
    if (formatting[place]?.name === tag.name && ++alike === MOST_ALIKE) giveUp("much formatting left open");
  formatting.push(open.push(tag));
}

/**
 * `<b>1<p>2` becomes `<b>1</b><p><b>2`. Gives the new `b`. No node changes its place in document order.
 * `path` is the stack from the current element up to `element`, without it.
 */
function moveBlockOut(open: OpenElements, element: Open, block: Open, path: Open[]): Open {
  const { tree, formatting } = open;
  const inner = path.slice(0, path.indexOf(block));
  const between = path.slice(inner.length + 1);
  const { parent } = element;
  if (
    !parent ||
    parent.last !== element.index ||
    between.some(({ traits }) => traits & (T.FORMATTING | T.FOREIGN)) ||
    tree.lastObject >= block.index
  )
    giveUp("misnested formatting");
  tree.moveAfter(block.index, element.index);
  const index = tree.wrapChildren(block.index, element.index);
  const copy = { ...element, parent: block, index, last: block.last && block.last + R.ROW };
  for (const moved of new Set([...inner, ...formatting]))
    if (moved && moved.index > block.index)
      Object.assign(moved, { index: moved.index + R.ROW, last: moved.last && moved.last + R.ROW });
  Object.assign(block, { parent, last: index });
  parent.last = block.index;
  open.depth -= between.length;
  const child = inner.at(-1);
  if (child) child.parent = copy;
  else open.current = copy;
  return copy;
}

/** The standard's adoption agency. */
export function endFormatting(open: OpenElements, name: string): void {
  const place = placeOf(open, name);
  if (place < 0) return;
  let element = open.formatting[place] as Open;
  if (element === open.current && place === open.formatting.length - 1) {
    open.formatting.pop();
    return open.pop();
  }
  for (let moves = 0; !element.isClosed; moves++) {
    if (moves === MOST_MOVES || open.find(name, T.SCOPE) !== element) giveUp("misnested formatting");
    const path: Open[] = [];
    for (let at = open.current; at !== element; at = at.parent ?? element) path.push(at);
    const block = path.findLast(({ traits }) => traits & T.SPECIAL);
    if (block) open.formatting[place] = element = moveBlockOut(open, element, block, path);
    else open.popThrough(element);
  }
  open.formatting.splice(place, 1);
}
