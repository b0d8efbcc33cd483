// Where things stand on a page.
import { Element } from "../document/tree/nodes.ts";

export const isHeading = (element: Element | null): boolean => /^h[1-6]$/.test(element?.name ?? "");

export function childrenOf(element: Element | null | undefined): Element[] {
  return element?.children.filter((child) => child instanceof Element) ?? [];
}

/** The element and those around it, innermost first, short of the page's own frame. */
export function outwards(element: Element): Element[] {
  const chain: Element[] = [];
  for (let outer = element; outer.parent && !/^(html|body|main)$/.test(outer.name); outer = outer.parent)
    chain.push(outer);
  return chain;
}

export function leadsToAnotherPage(element: Element): boolean {
  return element.name === "a" && /^(?!#|javascript:|mailto:)./.test(element.attribute("href") ?? "");
}
