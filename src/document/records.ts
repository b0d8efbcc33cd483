// Replies that are a list of records: CSV and JSON Lines.
import type * as CsvParse from "csv-parse/sync";
import { lazy } from "../base/lazy.ts";
import { messageOf, Problem } from "../base/problem.ts";
import { excerpt, type Item, type Value } from "../values/value.ts";
import { parseLooseJson } from "./loose-json.ts";
import { headingKey } from "./table.ts";

const csv = lazy<typeof CsvParse>("csv-parse/sync");

export interface Records {
  records: Value[];
  /** Why some could not be read. */
  faults: string[];
}

const SEPARATORS = [",", ";", "\t", "|"];
const ROWS_SAMPLED = 30;
const CUT_SHORT = "the reply is cut short";

const filledIn = (row: string[]): number => row.filter((cell) => cell.trim() !== "").length;

function rowsOf(text: string, delimiter: string, to?: number): string[][] {
  const options = { delimiter, record_delimiter: ["\r\n", "\n", "\r"], relax_column_count: true, relax_quotes: true };
  return csv().parse(text, { ...options, ...(to && { to }) });
}

/** The separator and the header's row: where most of the wanted headings are or, failing that, most cells. */
function layoutOf(text: string, separators: string[], wanted: Set<string>): { separator: string; header: number } {
  const candidates = separators.map((separator) => {
    let rows: string[][] = [];
    try {
      rows = rowsOf(text, separator, ROWS_SAMPLED);
    } catch {
      // Its quotes make no sense with this separator.
    }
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

export function parseCsv(whole: string, headings: string[]): Records {
  if (/^\s*<(!doctype|html|head|body)/i.test(whole)) throw new Problem("the reply is a web page, not CSV");
  // Excel takes such a first line as an order.
  const [order = "", given] = /^sep=(.)\r?\n/i.exec(whole) ?? [];
  const text = whole.slice(order.length);
  const { separator, header } = layoutOf(text, given ? [given] : SEPARATORS, new Set(headings.map(headingKey)));
  let rows: string[][];
  try {
    rows = rowsOf(text, separator);
  } catch (error) {
    throw new Problem(/Quote Not Closed/.test(messageOf(error)) ? CUT_SHORT : "the reply is not CSV", messageOf(error));
  }
  const [names = [], ...body] = rows.slice(header).filter(filledIn);
  if (
    headings.length > 0 &&
    !headings.some((heading) => names.some((name) => headingKey(name) === headingKey(heading)))
  )
    throw new Problem(`the reply has none of the columns; it begins "${excerpt(text.trim())}"`);
  if (!/[\r\n]$/.test(text) && (body.at(-1)?.length ?? Infinity) < (body.at(-2) ?? names).length)
    throw new Problem(CUT_SHORT);
  const isTooWide = (row: string[]): boolean => filledIn(row.slice(names.length)) > 0;
  const columns = [...names.entries()].filter(([index, name]) => names.indexOf(name) === index);
  return {
    records: body
      .filter((row) => !isTooWide(row))
      .map((row): Item => Object.fromEntries(columns.map(([index, name]) => [name.trim(), row[index] ?? null]))),
    faults: body.filter(isTooWide).map(() => "a row has more cells than the header"),
  };
}

export function parseJsonLines(text: string): Records {
  const values = text.split(/\r?\n/).flatMap((line) => (line.trim() === "" ? [] : [parseLooseJson(line)]));
  const records = values.filter((value): value is Value => !(value instanceof Problem));
  if (records.length === 0 && values.length > 0) throw new Problem("the reply is not JSON Lines");
  if (values.at(-1) instanceof Problem) throw new Problem(CUT_SHORT);
  return { records, faults: Array.from({ length: values.length - records.length }, () => "a line is not JSON") };
}
