// The page as a reader sees it: what is in an open shadow root stands in its host's place in the markup.
import { observe, shadowRoots } from "./activity.ts";

/** Nothing loads or runs in this document. */
let inert: Document | undefined;

export function hasShadows(): boolean {
  // A root that the markup declares is made with no call that we could see.
  for (const { shadowRoot } of document.querySelectorAll("*"))
    if (shadowRoot && !shadowRoots.includes(shadowRoot)) observe(shadowRoot);
  return shadowRoots.length > 0;
}

function shownIn(node: Node): Iterable<Node> {
  const assigned = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
  return assigned.length > 0 ? assigned : ((node instanceof Element && node.shadowRoot) || node).childNodes;
}

/** `onCopy` is told of each element. */
export function flatCopy(element: Element, onCopy?: (original: Element, copy: Element) => void): Element {
  inert ??= document.implementation.createHTMLDocument();
  const copy = inert.importNode(element, element instanceof HTMLTemplateElement);
  onCopy?.(element, copy);
  const addChildrenOf = (parent: Node): void => {
    for (const child of shownIn(parent)) {
      if (child instanceof HTMLSlotElement && child.getRootNode() instanceof ShadowRoot) addChildrenOf(child);
      else copy.append(child instanceof Element ? flatCopy(child, onCopy) : child.cloneNode());
    }
  };
  addChildrenOf(element);
  return copy;
}
