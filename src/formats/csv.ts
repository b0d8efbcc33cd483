import type * as FastCsv from "fast-csv";
import { lazy } from "../base/lazy.ts";
import { Problem } from "../base/problem.ts";
import { toText, type Value } from "../values/value.ts";
import { type Format, trailingSpace } from "./format.ts";

const fastCsv = lazy<typeof FastCsv>("fast-csv");

const FORMULA = /^\s*[=+\-@＝＋－＠]|^[\t\r]/;
const NUMBER_OR_PHONE = /^[+-][\d\s().,-]*$|^[+-]\d+(\.\d+)?(e[+-]?\d+|%)$/i;

function cell(value: Value | undefined, raw = false): string {
  // The library drops NUL, which must not uncover a formula.
  const text = toText(value).replaceAll("\0", "");
  return !raw && typeof value === "string" && FORMULA.test(text) && !NUMBER_OR_PHONE.test(text) ? `'${text}` : text;
}

async function firstRow(head: string, delimiter: string): Promise<string[]> {
  try {
    const rows = (await fastCsv()
      .parseString(head.split(/[\r\n]/, 1)[0] ?? "", { delimiter })
      .toArray()) as string[][];
    return rows[0] ?? [];
  } catch {
    throw new Problem("its first line is not a header");
  }
}

function separatedBy(usual: string, endings: string[]): Format {
  return {
    endings,
    isText: true,
    isTabular: true,
    takes: ["delimiter", "raw"],
    async reopen(head, tail, { columns, delimiter = usual, raw }) {
      const [found, wanted] = [await firstRow(head, delimiter), Array.from(columns.keys(), (name) => cell(name, raw))];
      if (JSON.stringify(found) === JSON.stringify(wanted))
        return { closing: trailingSpace(tail), glue: "\r\n", hasItems: true };
      throw new Problem(
        `its columns are ${found.join(", ")}, but this crawl's are ${wanted.join(", ")}`,
        "List the file's columns in the export's fields, or write to another file.",
      );
    },
    async open(emit, { columns, delimiter = usual, raw, encoding }, from) {
      const names = [...columns.keys()];
      const write = async (rows: string[][]): Promise<void> => {
        // A row of one empty cell would be a blank line, which readers skip. And the library looks for the delimiter
        // with a pattern, in which these three mean something else.
        const quoteColumns = (names.length === 1 && rows.some(([only]) => only === "")) || "]^\\".includes(delimiter);
        return emit(
          await fastCsv().writeToString(rows, {
            delimiter,
            quoteColumns,
            rowDelimiter: "\r\n",
            includeEndRowDelimiter: true,
          }),
        );
      };
      if (!from && !raw && /^utf-?8$/i.test(encoding)) await emit("\ufeff");
      if (!from) await write([names.map((name) => cell(name, raw))]);
      return {
        write: (items) => write(items.map((item) => names.map((name) => cell(item[name], raw)))),
        end: () => Promise.resolve(),
      };
    },
  };
}

export const csv = separatedBy(",", ["csv"]);
export const tsv = separatedBy("\t", ["tsv"]);
