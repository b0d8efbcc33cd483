// The texts that differ from row to row, each with what it seems to be.
import type { Document } from "../document/document.ts";
import { type Element, inside } from "../document/tree/nodes.ts";
import { headingOver } from "../extract/columns.ts";
import { ancestorsOf } from "../learn/find-rows.ts";
import { isHeading, leadsToAnotherPage } from "./layout.ts";
import { type Meaning, meaningOf } from "./names.ts";
import {
  byPlace,
  firstOf,
  hasOwnText,
  linkAt,
  medianOf,
  type Part,
  partsIn,
  textPartsIn,
  textsOf,
  varietyOf,
} from "./parts.ts";

export interface Column extends Meaning {
  part: Part;
  /** It is a list in each row, such as a post's tags. */
  isMany: boolean;
  /** Its table's heading. */
  heading: string | undefined;
}

function isWithin(inner: Part, outer: Part): boolean {
  const [[row, [element]]] = [...inner] as [[Element, [Element]]];
  return inner !== outer && ancestorsOf(element).some((one) => outer.get(row)?.includes(one));
}

/** A table's cell that holds several things is read as a card is. */
function plainCells(rows: Element[]): Part[] {
  const cells =
    rows[0]?.name === "tr"
      ? partsIn(
          rows,
          ({ parent }) => rows.includes(parent as Element),
          ({ name }) => name !== "tr",
        )
      : [];
  const holdsOne = (cell: Element): boolean => [cell, ...inside(cell)].filter(hasOwnText).length <= 1;
  return cells.filter((part) => {
    const own = [...part.values()].flat();
    const isShort =
      !inside(firstOf(part)).some(leadsToAnotherPage) && medianOf(textsOf(part).map(({ length }) => length)) < 60;
    return isShort || own.filter(holdsOne).length > 0.9 * own.length;
  });
}

function isList(part: Part, page: Document): boolean {
  const [counts, element] = [[...part.values()].map(({ length }) => length), firstOf(part)];
  if (Math.max(...counts) === 1 || isHeading(element)) return false;
  const { name = "" } = meaningOf(part, page);
  if (linkAt(element) && element.name !== "p")
    return (
      /tags|category|author/.test(name) ||
      new Set(counts).size > 2 ||
      (/^(li|dt)$/.test(element.parent?.name ?? "") && Math.min(...counts) > 3)
    );
  return new Set(counts).size > (element.name === "p" ? 1 : 2) && /^(li|p)$/.test(element.name);
}

export function columnsOf(page: Document, rows: Element[]): Column[] {
  const cells = plainCells(rows);
  const parts = [...cells, ...textPartsIn(rows).filter((part) => !cells.some((cell) => isWithin(part, cell)))];
  const seen = new Set<string>();
  const columns = parts
    .flatMap((part) =>
      isList(part, page) ? [{ part, isMany: true }] : byPlace(part).map((own) => ({ part: own, isMany: false })),
    )
    .filter(
      ({ part }) =>
        !ancestorsOf(firstOf(part))
          .slice(0, 2)
          .some((outer) => /pager|pagination/i.test(outer.attribute("class") ?? "")),
    )
    .filter(({ part }) => varietyOf(textsOf(part)) > 1 && seen.size < seen.add(textsOf(part).join()).size)
    .map(({ part, isMany }) => ({
      part,
      isMany,
      heading: isMany ? undefined : headingOver(firstOf(part)),
      ...meaningOf(part, page),
    }));
  for (const column of columns)
    if (column.isMany && column.name === "description" && linkAt(firstOf(column.part))?.parent?.name === "li")
      column.name = undefined;
  // A line that holds other fields would say them again, unless it is all that has the date or the price.
  const repeats = (column: Column): boolean => {
    const inner = columns.filter(({ part }) => isWithin(part, column.part));
    return column.type === "date" || column.type === "price"
      ? inner.some(({ type }) => type === column.type)
      : inner.length > 0 &&
          medianOf(textsOf(column.part).map(({ length }) => length)) <
            3 * inner.reduce((sum, { part }) => sum + (textsOf(part)[0]?.length ?? 0), 0) + 40;
  };
  const placeOf = ({ part }: Column): number => firstOf(part).index - ([...part.keys()][0]?.index ?? 0);
  return columns.filter((column) => !repeats(column)).toSorted((a, b) => placeOf(a) - placeOf(b));
}
