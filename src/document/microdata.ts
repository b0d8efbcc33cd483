// Microdata, in the shape of JSON-LD.
import type { Item, Value } from "../values/value.ts";
import { Element, walk } from "./tree/nodes.ts";
import { amountText } from "./tree/amount-text.ts";
import { visibleText } from "./tree/text.ts";

const MOST_DEPTH = 32;
const VALUE_ATTRIBUTES: Record<string, string> = {
  a: "href",
  area: "href",
  link: "href",
  img: "src",
  audio: "src",
  video: "src",
  source: "src",
  embed: "src",
  iframe: "src",
  object: "data",
  data: "value",
  meter: "value",
  time: "datetime",
};

const wordsIn = (element: Element, name: string): string[] => element.attribute(name)?.match(/\S+/g) ?? [];
const isScope = (element: Element): boolean => element.attribute("itemscope") !== undefined;

/** The outermost items at or below `scope`. */
export function microdataIn(scope: Element): Item[] {
  const roots = scope.tree.between(scope.index, scope.end).filter(isScope);
  const ids = roots.some((root) => root.attribute("itemref"))
    ? new Map(scope.tree.elements.map((element) => [element.attribute("id"), element]))
    : undefined;
  // Each element is read once, which also ends a circle of references.
  const items = new Map<Element, Item | null>();
  const read = (root: Element, depth: number): Item | null => {
    if (items.has(root) || depth > MOST_DEPTH) return null;
    const types = wordsIn(root, "itemtype").map((type) => type.replace(/^https?:\/\/(www\.)?schema\.org\//, ""));
    const id = root.attribute("itemid");
    const values = new Map<string, Value[]>(types.length > 0 ? [["@type", types]] : []);
    if (id !== undefined) values.set("@id", [id]);
    items.set(root, null);
    const visit = (element: Element): boolean => {
      const names = wordsIn(element, "itemprop");
      if (names.length === 0) return !isScope(element);
      const attribute = Object.hasOwn(VALUE_ATTRIBUTES, element.name)
        ? element.attribute(VALUE_ATTRIBUTES[element.name] ?? "")
        : undefined;
      const value = isScope(element)
        ? read(element, depth + 1)
        : (element.attribute("content") ??
          attribute ??
          (/price$/i.test(element.attribute("itemprop") ?? "") ? amountText(element, true) : visibleText(element)));
      for (const name of names) {
        const key = name.replace(/^.*\//, "");
        if (value !== null) values.getOrInsertComputed(key, () => []).push(value);
      }
      return !isScope(element);
    };
    walk(root, (node) => node instanceof Element && visit(node));
    for (const other of wordsIn(root, "itemref").flatMap((name) => ids?.get(name) ?? []))
      if (visit(other)) walk(other, (node) => node instanceof Element && visit(node));
    return Object.fromEntries(Array.from(values, ([name, all]) => [name, all.length > 1 ? all : (all[0] ?? null)]));
  };
  return roots.map((root) => read(root, 0)).filter((item) => item !== null);
}
