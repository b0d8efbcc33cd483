// Keeps the rows that a list drops, or fills anew, as it is scrolled or paged.
import { findIfAble } from "./find.ts";
import { flatCopy } from "./flat-tree.ts";

interface Row {
  element: Element;
  parent: Element | null;
  copy: Element;
  /** Its texts and addresses. */
  parts: string[];
  /** Those that no row beside it has. */
  own: string[];
  /** The last look that found it. */
  look: number;
}

interface List {
  /** By content, in the order in which they came. */
  seen: Map<string, Row>;
  /** The name under which each element was last seen. */
  names: Map<Element, string>;
}

const lists = new Map<string, List>();
let look = 0;

function partsOf(copy: Element): string[] {
  const parts: string[] = [];
  const walker = copy.ownerDocument.createTreeWalker(copy, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
  for (let node: Node | null = copy; node; node = walker.nextNode()) {
    const part = node instanceof Element ? (node.getAttribute("href") ?? node.getAttribute("src")) : node.nodeValue;
    if (part?.trim()) parts.push(part.trim());
  }
  return parts;
}

/** A row whose price ticks, or whose teaser unfolds, keeps most of what was its own. One that was recycled does not. */
function isUpdate({ own }: Row, parts: string[]): boolean {
  const isKept = (old: string): boolean =>
    parts.some((part) => part === old || (/(…|\.{3})$/.test(old) && part.startsWith(old.replace(/\W+$/, ""))));
  return 2 * own.filter(isKept).join("").length >= own.join("").length;
}

function lookAt({ seen, names }: List, elements: Element[]): void {
  const rows = elements.map((element) => {
    const copy = flatCopy(element);
    return { element, parent: element.parentElement, copy, parts: partsOf(copy), look };
  });
  const counts = new Map<string, number>();
  for (const { parts } of rows) for (const part of new Set(parts)) counts.set(part, (counts.get(part) ?? 0) + 1);
  for (const row of rows) {
    const content = row.parts.join("\0");
    let name = content;
    for (let twin = 1; seen.get(name)?.look === look; twin++) name = `${content}\0\0${twin}`;
    const earlierName = names.get(row.element) ?? name;
    const earlier = seen.get(earlierName);
    if (earlier?.element === row.element && earlierName !== name && earlier.look < look && isUpdate(earlier, row.parts))
      seen.delete(earlierName);
    if (content !== "") seen.set(name, { ...row, own: row.parts.filter((part) => counts.get(part) === 1) });
    names.set(row.element, name);
  }
}

export function keepRows(selectors: string[]): void {
  look++;
  for (const selector of selectors) {
    if (!lists.has(selector)) lists.set(selector, { seen: new Map(), names: new Map() });
    const elements = findIfAble(selector) ?? [];
    // What lies within a row that is kept comes back with it.
    const inOthers = new Set([...lists].flatMap(([other, { names }]) => (other === selector ? [] : [...names.keys()])));
    const isOutermost = (element: Element): boolean => {
      for (let at: Element | null = element; at; at = at.parentElement) if (inOthers.has(at)) return false;
      return true;
    };
    lookAt(lists.get(selector) as List, elements.filter(isOutermost));
  }
}

export function hasLostRows(): boolean {
  return [...lists.values()].some(({ seen }) => [...seen.values()].some((row) => row.look < look));
}

/** Puts each row that has gone before the first later one that is still there. `copies` are of the page's elements. */
export function restoreRows(copies: Map<Element, Element>): void {
  for (const { seen } of lists.values()) {
    const gone: Row[] = [];
    let last: Element | undefined;
    for (const row of seen.values()) {
      const present = row.look === look ? copies.get(row.element) : undefined;
      if (present) (last = present).before(...gone.splice(0).map(({ copy }) => copy));
      else gone.push(row);
    }
    if (!last)
      for (const { parent, copy } of gone) ((parent && copies.get(parent)) ?? copies.get(document.body))?.append(copy);
    else last.after(...gone.map(({ copy }) => copy));
  }
}
