// A list inside a row, such as a chapter's sections or a post's tags: one field, not one for each entry.
import { type Element, inside } from "../document/tree/nodes.ts";
import { visibleText } from "../document/tree/text.ts";
import { type DraftField, fieldName } from "./draft.ts";
import { childrenOf } from "./layout.ts";
import { partsOf } from "./rows.ts";
import { classesOf, matchesOf, selectorInRow, stepOf } from "./selectors.ts";

/** Entries that are marked differently, or are not links, may be a card's facts: each is then a field. */
function isSublist(list: Element): boolean {
  const entries = childrenOf(list).filter(({ name }) => name === "li" || name === "dt");
  return (
    /^[uod]l$/.test(list.name) &&
    new Set(entries.map(stepOf)).size === 1 &&
    entries.filter((entry) => inside(entry).some(({ name }) => name === "a")).length > entries.length / 2
  );
}

export function sublistsOf(row: Element): Element[] {
  return partsOf(row).flatMap(inside).filter(isSublist);
}

export function sublistFields(rows: Element[]): DraftField[] {
  const row = rows.find((one) => sublistsOf(one).length > 0);
  const [list] = row ? sublistsOf(row) : [];
  if (!row || !list) return [];
  const path =
    list.index >= row.end
      ? ":scope + dd > dl"
      : list.parent === row
        ? `:scope > ${list.name}`
        : selectorInRow(list, row);
  const entries = `${path} > ${list.name === "dl" ? "dt" : "li"}`;
  const select = [`${entries} > a`, `${entries} a`].find((selector) => matchesOf(selector, row).length > 0);
  if (!select) return [];
  const sample = visibleText(matchesOf(select, row)[0] as Element);
  return [{ name: fieldName(classesOf(list)[0] ?? "", "entries"), options: { select, all: true }, sample }];
}
