// Where things stand on a page: what is inside an element, and what only stands beside the content.
import { Element, inside } from "../document/tree/nodes.ts";

const SIDE_TAGS = new Set(["nav", "header", "footer", "aside", "select", "thead", "svg"]);
const SIDE_NAMES =
  /(^|[\s_-])(nav|navbar|navigation|menu|footer|sidebar|sphinxsidebar|breadcrumbs?|pagination|pager|share|social|related|cookie|dropdown)($|[\s_-])/i;
const COMMENTS = /(^|[\s_-])(comments?|commentlist|disqus|replies)($|[\s_-])/i;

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

function marksOf(element: Element): string {
  return ["class", "id", "role"].map((name) => element.attribute(name) ?? "").join(" ");
}

export function isSidePart(element: Element): boolean {
  // A wrapper around most of the page may be called "has-sidebar" or "with-nav".
  const isSmall = (): boolean => inside(element).length + 1 < element.tree.elements.length * 0.6;
  return SIDE_TAGS.has(element.name) || (SIDE_NAMES.test(marksOf(element)) && isSmall());
}

/** A post's own wrapper may be called "has-comments", but it holds the heading. */
export function isComments(element: Element): boolean {
  return COMMENTS.test(marksOf(element)) && !inside(element).some(({ name }) => name === "h1");
}

export function leadsToAnotherPage(element: Element): boolean {
  return element.name === "a" && /^(?!#|javascript:|mailto:)./.test(element.attribute("href") ?? "");
}
