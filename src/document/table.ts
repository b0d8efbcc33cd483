// An HTML table as a grid, in which a row's cell is found by its column's heading.
import { Problem } from "../base/problem.ts";
import { plainText } from "../values/characters.ts";
import { Element } from "./tree/nodes.ts";
import { isUnseen, visibleText } from "./tree/text.ts";

const [WIDEST, MOST_CELLS] = [1000, 5_000_000];
/** A title may stand above the header. */
const ROWS_SEARCHED = 6;

/** A footnote's mark or a sorting arrow is no part of a heading. */
export const headingKey = (text: string): string =>
  plainText(text)
    .replace(/(?<=\S)(\s*(\[\w{1,3}\]|[*†‡▲▼▴▾↑↓↕⇅]))+\s*$/u, "")
    .trim()
    .toLowerCase();

const childrenNamed = (element: Element, names: RegExp): Element[] =>
  element.children.filter((child): child is Element => child instanceof Element && names.test(child.name));

/** A cell that is not displayed has no place in the grid, and the others move up. */
const takesRoom = (cell: Element): boolean => !isUnseen(cell) || /visibility/i.test(cell.attribute("style") ?? "");

function spanOf(cell: Element, name: string, most: number): number {
  const span = Number.parseInt(cell.attribute(name) ?? "", 10);
  return span === 0 && name === "rowspan" ? most : Math.min(span > 0 ? span : 1, most);
}

/** Each row's cell in each column. */
export type PlacedCells = Map<Element, (Element | undefined)[]>;

/** Gives nothing if the cells cover more than `most` places. */
export function placeCells(table: Element, most: number): PlacedCells | undefined {
  const grid: PlacedCells = new Map();
  let cells = 0;
  for (const section of childrenNamed(table, /^t(head|body|foot)$/)) {
    const rows = childrenNamed(section, /^tr$/);
    for (const [top, row] of rows.entries()) {
      const own = grid.getOrInsertComputed(row, () => []);
      let left = 0;
      for (const cell of childrenNamed(row, /^t[dh]$/).filter(takesRoom)) {
        while (own[left]) left++;
        const [width, height] = [spanOf(cell, "colspan", WIDEST), spanOf(cell, "rowspan", rows.length - top)];
        if ((cells += width * height) > most) return undefined;
        for (const covered of rows.slice(top, top + height))
          for (let column = left; column < left + width; column++)
            grid.getOrInsertComputed(covered, () => [])[column] ??= cell;
        left += width;
      }
    }
  }
  return grid;
}

export class Grid {
  private readonly rows: PlacedCells;
  private readonly header: Element[];
  /** For each column, its headings from the top down. */
  private readonly headings: string[][] = [];
  private readonly columns = new Map<string, number[]>();

  /** `wanted` tells the header of a table that does not mark one. */
  constructor(table: Element, wanted: string[]) {
    const rows = placeCells(table, MOST_CELLS);
    if (!rows) throw new Problem("a table's cells span too much");
    this.rows = rows;
    this.header = this.findHeader(new Set(wanted.map(headingKey)));
    for (const row of this.header)
      for (const [column, cell] of this.rows.get(row)?.entries() ?? []) {
        const [above, text] = [(this.headings[column] ??= []), cell ? visibleText(cell) : ""];
        if (text !== "" && above.at(-1) !== text) above.push(text);
      }
  }

  get names(): string[] {
    return this.headings.flatMap((levels) => levels.at(-1) ?? []);
  }

  /** It is the header, a repeat of it, or a title across the whole table. */
  isHeading(row: Element): boolean {
    const cells = this.rows.get(row) ?? [];
    const last = this.header.at(-1);
    if (this.header.includes(row) || (cells.length > 1 && cells.every((cell) => cell === cells[0]))) return true;
    const repeats = (cell: Element | undefined, column: number): boolean =>
      cell !== undefined && visibleText(cell) === (this.headings[column]?.at(-1) ?? "");
    return last !== undefined && cells.length > 0 && cells.every(repeats);
  }

  /** The row's cells under a heading: its own, that of a group, or both with a space between. */
  cellsUnder(heading: string, row: Element): Element[] {
    const columns = this.columns.getOrInsertComputed(heading, () => {
      const key = headingKey(heading);
      const where = (test: (levels: string[]) => boolean): number[] =>
        this.headings.flatMap((levels, column) => (test(levels) ? column : []));
      const own = where((levels) => levels.some((_, from) => headingKey(levels.slice(from).join(" ")) === key));
      return own.length > 0 ? own : where((levels) => levels.some((level) => headingKey(level) === key));
    });
    return [...new Set(columns.flatMap((column) => this.rows.get(row)?.[column] ?? []))];
  }

  /** Whether two of the row's cells under a heading lie under cells of their own, so that either may be meant. */
  isAmbiguous(cells: Element[], row: Element): boolean {
    const last = this.rows.get(this.header.at(-1) ?? row) ?? [];
    return new Set(cells.map((cell) => last[this.rows.get(row)?.indexOf(cell) ?? 0])).size > 1;
  }

  private findHeader(wanted: Set<string>): Element[] {
    const top = [...this.rows.keys()].slice(0, ROWS_SEARCHED);
    const cellsOf = (row: Element): Element[] => childrenNamed(row, /^t[dh]$/);
    const isMarked = (row: Element | undefined): boolean =>
      row !== undefined &&
      (row.parent?.name === "thead" || cellsOf(row).every((cell) => cell.name === "th" || visibleText(cell) === ""));
    const named = top.findIndex((row) => cellsOf(row).some((cell) => wanted.has(headingKey(visibleText(cell)))));
    let last = named < 0 ? Math.max(0, top.findIndex(isMarked)) : named;
    const continues = (row: Element | undefined): boolean =>
      row !== undefined &&
      isMarked(row) &&
      cellsOf(row).some((cell) => cell.name === "th" || row.parent?.name === "thead") &&
      new Set(this.rows.get(row)).size > 1;
    while (isMarked(top[last]) && continues(top[last + 1])) last++;
    return top.slice(0, last + 1);
  }
}

const grids = new WeakMap<Element, Map<string, Grid>>();

/** The table row that an element is or lies in, and its table's grid. */
export function rowAround(element: Element, wanted: string[]): { row: Element; grid: Grid } | undefined {
  let row: Element | null = element;
  while (row && row.name !== "tr") row = row.parent;
  const table = row?.parent?.parent;
  if (!row || table?.name !== "table") return undefined;
  const known = grids.get(table) ?? new Map<string, Grid>();
  grids.set(table, known);
  return { row, grid: known.getOrInsertComputed(wanted.join("\0"), () => new Grid(table, wanted)) };
}
