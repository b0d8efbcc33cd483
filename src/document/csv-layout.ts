// How a CSV text is laid out: its separator, and where its header is.
import type * as CsvParse from "csv-parse/sync";
import { lazy } from "../base/lazy.ts";
import { headingKey } from "./table.ts";

const csv = lazy<typeof CsvParse>("csv-parse/sync");

const SEPARATORS = [",", ";", "\t", "|"];
const ROWS_SAMPLED = 30;
export const CSV_OPTIONS = { record_delimiter: ["\r\n", "\n", "\r"], relax_column_count: true, relax_quotes: true };

/** Excel takes a first line such as `sep=;` as an order. */
export function separatorsFor(text: string): { separators: string[]; skipped: number } {
  const [order = "", given] = /^"?sep=(.)"?[\r\n]+/i.exec(text) ?? [];
  return { separators: given ? [given] : SEPARATORS, skipped: order.length };
}

/** The first rows, or none if its quotes make no sense with this separator. */
export function sampleOf(text: string, separator: string): string[][] {
  try {
    return rowsOf(text, separator, ROWS_SAMPLED);
  } catch {
    return [];
  }
}

export const filledIn = (row: string[]): number => row.filter((cell) => cell.trim() !== "").length;

export function rowsOf(text: string, delimiter: string, to?: number): string[][] {
  return csv().parse(text, { ...CSV_OPTIONS, delimiter, ...(to && { to }) });
}

/** The separator and the header's row: where most of the wanted headings are or, failing that, most cells. */
export function layoutOf(
  text: string,
  separators: string[],
  wanted: Set<string>,
): { separator: string; header: number } {
  const candidates = separators.map((separator) => {
    const rows = sampleOf(text, separator);
    const named = rows.map((row) => row.filter((cell) => wanted.has(headingKey(cell))).length);
    const widths = rows.map(({ length }) => length).filter((width) => width > 1);
    const [width = 1] = widths.toSorted(
      (a, b) => widths.filter((one) => one === b).length - widths.filter((one) => one === a).length || b - a,
    );
    const most = Math.max(0, ...named);
    const header =
      most > 0 ? named.indexOf(most) : rows.findIndex((row) => row.length >= width && 2 * filledIn(row) > width);
    return {
      separator,
      header: Math.max(header, 0),
      score: 1e6 * most + 1e3 * widths.filter((one) => one === width).length + width,
    };
  });
  return candidates.reduce((best, one) => (one.score > best.score ? one : best));
}

/** Files that were joined, or printed in pages, repeat their header. */
export function withoutHeaders(rows: string[][], header: string[]): string[][] {
  return header.length < 2
    ? rows
    : rows.filter((row) => header.some((name, index) => row[index]?.trim() !== name.trim()));
}
