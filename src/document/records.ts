// Replies that are a list of records: CSV and JSON Lines.
import { messageOf, Problem } from "../base/problem.ts";
import { excerpt, type Item, type Value } from "../values/value.ts";
import { filledIn, layoutOf, rowsOf, separatorsFor, withoutHeaders } from "./csv-layout.ts";
import { parseLooseJson } from "./loose-json.ts";
import { headingKey } from "./table.ts";

export interface Records {
  records: Value[];
  /** Why some could not be read. */
  faults: string[];
}

const CUT_SHORT = "the reply is cut short";

export function parseCsv(whole: string, headings: string[]): Records {
  if (/^\s*<(!doctype|html|head|body)/i.test(whole)) throw new Problem("the reply is a web page, not CSV");
  const { separators, skipped } = separatorsFor(whole);
  const text = whole.slice(skipped);
  const { separator, header } = layoutOf(text, separators, new Set(headings.map(headingKey)));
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
    records: withoutHeaders(body, names)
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
