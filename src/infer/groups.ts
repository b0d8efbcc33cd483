// The groups of elements that one template may have made.
import { type Element, inside } from "../document/tree/nodes.ts";
import { visibleText } from "../document/tree/text.ts";
import { classesOf, isState } from "../learn/steps.ts";
import { childrenOf } from "./layout.ts";

/** Tables with the same heads are parts of one list. */
function kindOfTable(table: Element): string {
  const cells = childrenOf(inside(table).find(({ name }) => name === "tr"));
  return `${cells.length}:${cells
    .filter(({ name }) => name === "th")
    .map((element) => visibleText(element))
    .join()}`;
}

/** Without what tells one row from the next, as in `row1`, `odd` or `post-17`. */
const marksOf = (element: Element): string[] =>
  element
    .attribute("class")
    ?.split(/\s+/)
    .filter((name) => name && !isState(name))
    .map((name) => name.replaceAll(/\d+/g, "")) ?? [];

/** Each element goes with the others that have its tag and its commonest class. */
function clustersOf(elements: Element[]): Element[][] {
  const counts = new Map<string, number>();
  const marks = elements.map((element) => marksOf(element).map((name) => `${element.name}.${name}`));
  for (const name of marks.flat()) counts.set(name, (counts.get(name) ?? 0) + 1);
  const clusters = new Map<string, Element[]>();
  for (const [index, element] of elements.entries()) {
    const [mark = element.name] =
      marks[index]?.toSorted((a, b) => (counts.get(b) ?? 0) - (counts.get(a) ?? 0) || a.localeCompare(b)) ?? [];
    const shape =
      element.name === "table"
        ? kindOfTable(element)
        : element.name === "tr"
          ? childrenOf(element).filter(({ name }) => name === "td").length
          : "";
    clusters.getOrInsertComputed(`${mark} ${shape}`, () => []).push(element);
  }
  return [...clusters.values()];
}

const isHeader = (element: Element): boolean =>
  element.name === "tr" && !childrenOf(element).some(({ name }) => name === "td");

/** Rows share a path from the top, so that a grid's cards count together, or else a class. */
export function groupsIn(body: Element, hasText: (element: Element) => boolean): Element[][] {
  const groups = [[body]];
  const byClass = new Map<string, Element[]>();
  const merged: Element[][] = [];
  for (const group of groups) {
    const children = group.flatMap(childrenOf).filter((child) => hasText(child) && !isHeader(child));
    const clusters = clustersOf(children);
    for (const cluster of clusters) groups.push(cluster);
    // Rows may take turns in two styles.
    const [first = [], second = []] = clusters.toSorted((a, b) => b.length - a.length);
    const isLike =
      second.length > 1 &&
      first[0]?.name === second[0]?.name &&
      childrenOf(first[0]).length === childrenOf(second[0]).length;
    if (isLike && first[0]?.parent === second[0]?.parent && /^(tr|li)$/.test(first[0]?.name ?? ""))
      merged.push([...first, ...second].toSorted((a, b) => a.index - b.index));
  }
  for (const element of inside(body).filter(hasText))
    for (const name of classesOf(element))
      byClass.getOrInsertComputed(`${element.name}.${name}`, () => []).push(element);
  const isFlat = (rows: Element[]): boolean =>
    rows.every((row, index) => index === 0 || row.index >= (rows[index - 1]?.end ?? 0));
  const all = [...groups, ...merged, ...[...byClass.values()].filter(isFlat)];
  return [...new Map(all.map((rows) => [`${rows[0]?.index} ${rows.length} ${rows.at(-1)?.index}`, rows])).values()];
}
