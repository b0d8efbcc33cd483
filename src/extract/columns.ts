// `column`: a row's cell by its heading, in an HTML table or among records.
import { isObject, type Match } from "../document/selectors/match.ts";
import { headingKey, rowAround } from "../document/table.ts";
import { Element } from "../document/tree/nodes.ts";
import { tagNamed } from "../document/tree/tags.ts";
import { visibleText } from "../document/tree/text.ts";
import { isTable } from "../values/value.ts";
import type { Fields } from "./field-options.ts";

export function headingsOf(fields: Fields = {}): string[] {
  return Object.values(fields).flatMap((field) =>
    isTable(field) && typeof field.column === "string" ? field.column : [],
  );
}

/** `headings` are all that the row's fields name. Gives a text if the heading stands over several columns. */
export function cellsUnder(heading: string, scope: Match, headings: string[]): Match[] | string {
  if (isObject(scope)) {
    const name = Object.hasOwn(scope, heading)
      ? heading
      : Object.keys(scope).find((one) => headingKey(one) === headingKey(heading));
    return name === undefined ? [] : [scope[name] ?? null];
  }
  const { row, grid } = (scope instanceof Element && rowAround(scope, headings)) || {};
  const cells = row && grid ? grid.cellsUnder(heading, row) : [];
  return row && cells.length > 1 && grid?.isAmbiguous(cells, row) ? `several columns are headed ${heading}` : cells;
}

/** What `column` would be for a cell. Its heading is in one of the table's first rows, which looks unlike the cell's own. */
export function headingOver(cell: Element): string | undefined {
  const row = cell.parent;
  const table = row?.parent?.parent;
  if (row?.name !== "tr" || table?.name !== "table") return undefined;
  const cellsOf = (one: Element): Element[] => one.children.filter((child) => child instanceof Element);
  const lookOf = (one: Element): string =>
    [one, ...cellsOf(one).slice(0, 2)]
      .map((part) =>
        `${part.attribute("class")}${part.attribute("bgcolor")}`.replaceAll(/\d|odd|even|first|alt|\s/g, ""),
      )
      .join();
  const isHeader = (one: Element): boolean => {
    const texts = cellsOf(one).map((part) => visibleText(part));
    const isMarked = one.parent?.name === "thead" || cellsOf(one).every(({ name }) => name === "th");
    return (
      one.parent?.parent === table &&
      new Set(texts).size > 1 &&
      (isMarked || (lookOf(one) !== lookOf(row) && texts.every((text) => /^\D{0,30}$/.test(text))))
    );
  };
  const above: Element[] = [];
  table.tree.search(table.index, row.index, [tagNamed("tr")], (one) => above.push(one) > 3);
  const headings = above
    .filter(isHeader)
    .toReversed()
    .flatMap(cellsOf)
    .map((part) => visibleText(part));
  const isOnlyUnder = (heading: string): boolean => {
    const cells = cellsUnder(heading, row, [heading]);
    return cells.length === 1 && cells[0] === cell;
  };
  return headings.find((heading) => /^[^{}]+$/.test(heading) && isOnlyUnder(heading));
}

/** `each: tr` finds the header too. */
export function withoutHeadings(rows: Match[], headings: string[]): Match[] {
  if (headings.length === 0) return rows;
  return rows.filter((scope) => {
    const { row, grid } = (scope instanceof Element && rowAround(scope, headings)) || {};
    return !row || !grid?.isHeading(row);
  });
}

export function explainColumn(heading: string, scope: Match): string | undefined {
  const names = isObject(scope)
    ? Object.keys(scope)
    : scope instanceof Element
      ? rowAround(scope, [heading])?.grid.names
      : undefined;
  if (!names) return "column needs a table's row: select the rows with each, as in each: table tr.";
  const cells = cellsUnder(heading, scope, [heading]);
  if (typeof cells === "string")
    return `Several columns are headed "${heading}". Put the heading above it first, with a space between.`;
  return cells.length > 0
    ? undefined
    : `No column is headed "${heading}". The headings: ${names.slice(0, 30).join(", ") || "none"}.`;
}
