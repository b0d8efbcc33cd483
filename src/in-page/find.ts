// A crawl file's selectors, on the live page.
import { flatCopy, hasShadows } from "./flat-tree.ts";

const CONTAINS = /^(.*?):(?:contains|has-text)\(\s*(["']?)(.*?)\2\s*\)(.*)$/s;

function byXPath(path: string, root: Element): Element[] {
  const result = root.ownerDocument.evaluate(path, root, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
  return Array.from({ length: result.snapshotLength }, (_, index) => result.snapshotItem(index)).flatMap((node) =>
    node?.nodeType === Node.ELEMENT_NODE
      ? (node as Element)
      : ((node instanceof Attr ? node.ownerElement : node?.parentElement) ?? []),
  );
}

function byCss(selector: string, root: ParentNode): Element[] {
  const [, head, , text = "", tail = ""] = CONTAINS.exec(selector) ?? [];
  if (head === undefined) return [...root.querySelectorAll(selector)];
  const holders = byCss(/^$|[\s>]$/.test(head) ? `${head}*` : head, root).filter((element) =>
    element.textContent.replaceAll(/\s+/g, " ").includes(text),
  );
  if (tail === "") return holders;
  if (/^[.:[#]/.test(tail)) return holders.filter((holder) => holder.matches(tail));
  // What follows may be a sibling, so each holder is named by its place under its parent.
  return holders.flatMap((holder) => {
    const { parentNode } = holder;
    return parentNode
      ? byCss(`:scope > :nth-child(${[...parentNode.children].indexOf(holder) + 1})${tail}`, parentNode)
      : [];
  });
}

/** XPath is marked by `xpath=`. Throws if the browser cannot read the selector. */
export function findAll(selector: string, page = document): Element[] {
  const search = (root: Element): Element[] =>
    selector.startsWith("xpath=") ? byXPath(selector.slice(6), root) : byCss(selector, root.ownerDocument);
  const root = page.documentElement as Element | null;
  if (!root) return [];
  if (page !== document || !hasShadows()) return search(root);
  const originals = new Map<Element, Element>();
  const copy = flatCopy(root, (original, made) => originals.set(made, original));
  copy.ownerDocument.documentElement.replaceWith(copy);
  return search(copy).flatMap((found) => originals.get(found) ?? []);
}

/** For the selectors of fields and rows, which may use more than a browser knows. */
export function findIfAble(selector: string, page = document): Element[] | undefined {
  try {
    return findAll(selector, page);
  } catch {
    return undefined;
  }
}
