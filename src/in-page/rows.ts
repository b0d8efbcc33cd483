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
  id: string;
  /** The last look that found it. */
  look: number;
}

interface List {
  /** By content, in the order in which they came. */
  seen: Map<string, Row>;
  /** The name under which each element was last seen. */
  names: Map<Element, string>;
  /** Above 0, rows mostly keep their ids. Some lists only number the places on the screen. */
  trustInIds: number;
}

const ID = /^(id|aria-rowindex|data-.*(id|key|index))$/;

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

/** What the page itself tells its rows apart by. */
function idOf(row: Element): string {
  return [...row.attributes].flatMap(({ name, value }) => (ID.test(name) ? value : [])).join(" ");
}

function isKeptIn(parts: string[], old: string): boolean {
  return parts.some((part) => part === old || (/(…|\.{3})$/.test(old) && part.startsWith(old.replace(/\W+$/, ""))));
}

/** A row whose price ticks, or whose teaser unfolds, keeps most of what was its own. One that was recycled does not. */
function isUpdate({ own }: Row, parts: string[]): boolean {
  return own.length > 0 && 2 * own.filter((old) => isKeptIn(parts, old)).join("").length > own.join("").length;
}

const longestOf = (parts: string[]): string =>
  parts.reduce((best, part) => (part.length > best.length ? part : best), "");

function rowsOf(elements: Element[]): Row[] {
  const rows = elements.map((element): Row => {
    const copy = flatCopy(element);
    return { element, parent: element.parentElement, copy, parts: partsOf(copy), own: [], id: idOf(element), look };
  });
  const counts = new Map<string, number>();
  for (const { parts } of rows) for (const part of new Set(parts)) counts.set(part, (counts.get(part) ?? 0) + 1);
  for (const row of rows) row.own = row.parts.filter((part) => counts.get(part) === 1);
  return rows;
}

function lookAt(list: List, elements: Element[], isAfterClick: boolean): void {
  const { seen, names } = list;
  const rows = rowsOf(elements);
  const last = [...seen].filter(([, row]) => row.look === look - 1);
  // A list may draw its rows anew, in other elements.
  const lastByText = new Map(last.map(([name, { own }]) => [longestOf(own), name]));
  // A click that adds no row has turned the page, however alike the new rows are to the old.
  const isNewPage = isAfterClick && rows.length <= last.length;
  for (const { parts, id } of rows) {
    const known = seen.get(parts.join("\0"));
    if (known?.look === look - 1) list.trustInIds += known.id === id ? 1 : -1;
  }
  for (const row of rows) {
    const { element, parts, own, id } = row;
    const content = parts.join("\0");
    const isTwin = (known: Row | undefined): boolean =>
      known !== undefined && (known.look === look || (list.trustInIds > 0 && known.id !== id));
    let name = content;
    for (let twin = 1; isTwin(seen.get(name)); twin++) name = `${content}\0\0${twin}`;
    for (const earlierName of [names.get(element) ?? name, lastByText.get(longestOf(own)) ?? name]) {
      const earlier = earlierName === name ? undefined : seen.get(earlierName);
      if (!earlier || isTwin(earlier)) continue;
      if (isNewPage ? earlier.parts.every((old) => isKeptIn(parts, old)) : isUpdate(earlier, parts))
        seen.delete(earlierName);
    }
    if (content !== "") seen.set(name, row);
    names.set(element, name);
  }
}

export function keepRows(selectors: string[], isAfterClick: boolean): void {
  look++;
  for (const selector of selectors) {
    if (!lists.has(selector)) lists.set(selector, { seen: new Map(), names: new Map(), trustInIds: 0 });
    const elements = findIfAble(selector) ?? [];
    // What lies within a row that is kept comes back with it.
    const inOthers = new Set([...lists].flatMap(([other, { names }]) => (other === selector ? [] : [...names.keys()])));
    const isOutermost = (element: Element): boolean => {
      for (let at: Element | null = element; at; at = at.parentElement) if (inOthers.has(at)) return false;
      return true;
    };
    lookAt(lists.get(selector) as List, elements.filter(isOutermost), isAfterClick);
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
