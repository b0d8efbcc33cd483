// The URLs in a start file: one a line, or a column of a table. The file is read as it is needed, so it may be of any size.
import { createInterface } from "node:readline";
import { pipeline, Readable } from "node:stream";
import type * as CsvParse from "csv-parse";
import { lazy } from "../base/lazy.ts";
import { messageOf, Problem, UsageProblem } from "../base/problem.ts";
import { CSV_OPTIONS, filledIn, sampleOf, separatorsFor } from "../document/csv-layout.ts";
import { headingKey } from "../document/table.ts";
import { textIn } from "../document/text-file.ts";

const csv = lazy<typeof CsvParse>("csv-parse");

interface Layout {
  /** Absent where a line is one URL. */
  separator?: string;
  column: number;
  /** The rows above the URLs, without blank lines and comments. */
  headRows: number;
  width: number;
}

const isUrl = (cell = ""): boolean => /^\s*https?:\/\//i.test(cell);
const isComment = (line: string): boolean => /^\s*(#(?![,;\t|])|$)/.test(line);
/** A URL with a slip in it, which must not pass for a heading. */
const mayBeUrl = (cell: string): boolean => /^\s*(\S*:\/|[\w-]+(\.[\w-]+)+(\/\S*)?\s*$|\/\S)/.test(cell);
const unquoted = (line: string): string => line.trim().replace(/^"(.*)"$/, "$1");

/** With no header, a comma or the like may be part of the URLs. It parts cells only on evidence. */
function partsCells(rows: string[][], separator: string, file: string): boolean {
  if (separator === "\t" || rows.some((row) => !isUrl(row[0]) && row.some(isUrl))) return true;
  const others = rows.flatMap((row) => row.slice(1));
  if (others.some((cell) => /\s/.test(cell.trimEnd()) || isUrl(cell)) || others.every((cell) => cell === ""))
    return true;
  if (!/\.[ct]sv$/i.test(file) || rows.some(({ length }) => length !== rows[0]?.length)) return false;
  if (rows.every(([url = ""]) => !url.includes("?")) && others.every((cell) => !/[/=&]|\.html?$/.test(cell)))
    return true;
  throw new Problem(
    `In ${file}, "${separator}" may be a part of each URL, or may end it.`,
    "Add a first line that names the columns, with url for the URLs.",
  );
}

function tableLayout(rows: string[][], separator: string, file: string): Layout | undefined {
  const first = rows.findIndex((row) => row.some(isUrl));
  const [head, body] = [rows.slice(0, first), rows.slice(first).filter(filledIn)];
  const named = rows.findIndex((row) => row.length > 1 && row.some((cell) => headingKey(cell) === "url"));
  if (named >= 0) {
    const header = rows[named] ?? [];
    return {
      separator,
      column: header.findIndex((cell) => headingKey(cell) === "url"),
      headRows: named + 1,
      width: header.length,
    };
  }
  if (first < 0 || body.every(({ length }) => length === 1)) return undefined;
  const header = head.findLast((row) => row.length > 1 && row.length >= (body[0]?.length ?? 0) && !row.some(mayBeUrl));
  if (
    !header &&
    ((head.some(filledIn) && !body.every(({ length }) => length > 1)) || !partsCells(body, separator, file))
  )
    return undefined;
  const [column = 0, other] = new Set(body.flatMap((row) => row.flatMap((cell, index) => (isUrl(cell) ? index : []))));
  if (other !== undefined)
    throw new Problem(`${file} has more than one column of URLs.`, "Give the one to crawl the heading url.");
  const slip = head.findIndex((row) => mayBeUrl(row[column] ?? ""));
  return { separator, column, headRows: slip < 0 ? first : slip, width: header?.length ?? Infinity };
}

function layoutOf(file: string): Layout {
  const [start = ""] = textIn(file);
  const { separators, skipped } = separatorsFor(start);
  const lines = start
    .slice(skipped)
    .split(/\r\n|[\r\n]/)
    .filter((line) => !isComment(line));
  const order = skipped > 0 ? 1 : 0;
  const samples = separators.map((separator) => ({ separator, rows: sampleOf(lines.join("\n"), separator) }));
  // The separator is the one that most rows have, and a tab is never part of a URL.
  const rank = ({ separator, rows }: (typeof samples)[number]): number =>
    rows.filter(({ length }) => length > 1).length + (separator === "\t" ? 0.5 : separator === ";" ? 0.25 : 0);
  const first = lines.findIndex((line) => mayBeUrl(unquoted(line)));
  const isOneColumn = first > 0 && headingKey(unquoted(lines[first - 1] ?? "")) === "url";
  for (const { separator, rows } of isOneColumn ? [] : samples.toSorted((a, b) => rank(b) - rank(a))) {
    const layout = tableLayout(rows, separator, file);
    if (layout) return { ...layout, headRows: layout.headRows + order };
  }
  return { column: 0, headRows: Math.max(first, 0) + order, width: 1 };
}

async function* linesOf(file: string): AsyncGenerator<[cells: string[], line: number]> {
  let number = 0;
  for await (const line of createInterface({ input: Readable.from(textIn(file)), crlfDelay: Infinity })) {
    number++;
    // A spreadsheet puts quotes around a cell that holds a comma.
    if (!isComment(line)) yield [[unquoted(line)], number];
  }
}

async function* rowsOf(file: string, delimiter: string): AsyncGenerator<[cells: string[], line: number]> {
  const parser = csv().parse({ ...CSV_OPTIONS, delimiter, info: true, raw: true });
  pipeline(Readable.from(textIn(file)), parser, () => undefined);
  for await (const { record, info, raw } of parser as AsyncIterable<{
    record: string[];
    info: CsvParse.Info;
    raw: string;
  }>)
    if (!isComment(raw)) yield [record, info.lines];
}

export async function* addressesIn(file: string): AsyncGenerator<[written: string, line: number]> {
  try {
    const { separator, column, headRows, width } = layoutOf(file);
    let count = 0;
    for await (const [cells, line] of separator === undefined ? linesOf(file) : rowsOf(file, separator)) {
      if (++count <= headRows || /^[\s,;|]*$/.test(cells.join(""))) continue;
      if (filledIn(cells.slice(width)) > 0)
        throw new Problem(
          `${file}:${line}: This row has more cells than the header.`,
          `Put quotes around a cell that holds "${separator}".`,
        );
      yield [cells[column] ?? "", line];
    }
  } catch (error) {
    throw error instanceof Problem
      ? new UsageProblem(error.message, error.fix)
      : new UsageProblem(`${file} is not CSV: ${messageOf(error)}`);
  }
}
