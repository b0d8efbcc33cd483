// Lets css-select read our nodes.
import type { Options } from "css-select";
import type { Selector as Token } from "css-what";
import nthCheck from "nth-check";
import { Element, elementBefore, type Node } from "../tree/nodes.ts";
import { visibleText } from "../tree/text.ts";

export const adapter: NonNullable<Options<Node, Element>["adapter"]> = {
  isTag: (node): node is Element => node instanceof Element && node.parent !== null,
  getAttributeValue: (element, name) => element.attribute(name),
  hasAttrib: (element, name) => element.attribute(name) !== undefined,
  getChildren: (node) => (node instanceof Element ? node.children : []),
  getName: (element) => element.name,
  getParent: (element) => element.parent,
  getSiblings: (node) => node.parent?.children ?? [node],
  prevElementSibling: elementBefore,
  getText: (node) => (node instanceof Element ? visibleText(node) : node.isText ? node.data : ""),
  removeSubsets: (nodes) => nodes,
};

const ORDINALS = ["nth-child", "nth-of-type", "nth-last-child", "nth-last-of-type"];
const formulas = new Map<string, (position: number) => boolean>();

function ordinal(name: string): (element: Element, formula?: string | null) => boolean {
  const positions = new WeakMap<Element, number>();
  const number = (siblings: Node[]): void => {
    const counts = new Map<string, number>();
    for (const sibling of name.includes("last") ? siblings.toReversed() : siblings) {
      if (!(sibling instanceof Element)) continue;
      const kind = name.endsWith("type") ? sibling.name : "";
      positions.set(sibling, counts.get(kind) ?? 0);
      counts.set(kind, (counts.get(kind) ?? 0) + 1);
    }
  };
  return (element, formula) => {
    if (!positions.has(element)) number(adapter.getSiblings(element));
    return formulas.getOrInsertComputed(formula ?? "", nthCheck)(positions.get(element) ?? 0);
  };
}

/** css-select counts an element's siblings anew at each test, which is quadratic in a long table. These count once. */
export const pseudos = Object.fromEntries(ORDINALS.map((name) => [`counted-${name}`, ordinal(name)]));

/** Points ordinals at the versions above, and reads `dc|title` as the name `dc:title`. */
export function adaptTokens(selectors: Token[][]): Token[][] {
  for (const token of selectors.flat()) {
    if ((token.type === "tag" || token.type === "attribute") && token.namespace) {
      Object.assign(token, { name: `${token.namespace}:${token.name}`, namespace: null });
    }
    if (token.type !== "pseudo") continue;
    if (Array.isArray(token.data)) adaptTokens(token.data);
    else if (ORDINALS.includes(token.name) && token.data && !token.data.includes(" of ")) {
      formulas.getOrInsertComputed(token.data, nthCheck);
      token.name = `counted-${token.name}`;
    }
  }
  return selectors;
}
