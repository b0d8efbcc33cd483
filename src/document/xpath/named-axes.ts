// The axes that lead sideways, for a test by name. Walking them from each row of a long list would be quadratic.
import { Element, type Node } from "../tree/nodes.ts";
import type { Axis } from "./axes.ts";
import { isAttribute } from "./values.ts";

/** The place of the first element that lies at `index` or past it. */
function placeOf(elements: Element[], index: number): number {
  let [low, high] = [0, elements.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((elements[middle] as Element).index < index) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function namedAxis(axis: string, name: string): Axis | undefined {
  if (!/^(preceding|following)/.test(axis)) return undefined;
  const [isBackwards, isSiblings] = [axis.startsWith("preceding"), axis.endsWith("sibling")];
  const lists = new WeakMap<Element, Element[]>();
  const listIn = (holder: Element): Element[] =>
    isSiblings
      ? holder.children.filter((child): child is Element => child instanceof Element && child.name === name)
      : holder.tree.between(0, holder.tree.end, name);
  return (from, visit) => {
    const node: Node = isAttribute(from) ? from.parent : from;
    if (!node.parent || (isSiblings && node !== from)) return false;
    const elements = lists.getOrInsertComputed(isSiblings ? node.parent : node.tree.root, listIn);
    if (!isBackwards) {
      const start = !isSiblings && from instanceof Element ? from.end : node.index + 1;
      for (let place = placeOf(elements, start); place < elements.length; place++)
        if (visit(elements[place] as Element)) return true;
      return false;
    }
    for (let place = placeOf(elements, node.index) - 1, outer = node.parent; place >= 0; place--) {
      const element = elements[place] as Element;
      while (outer.parent && outer.index > element.index) outer = outer.parent;
      if (element !== outer && visit(element)) return true;
    }
    return false;
  };
}
