// Reads the files that `for` names, and checks what no single entry can see.
import { statSync } from "node:fs";
import { suggest } from "../base/nearest.ts";
import { Problem } from "../base/problem.ts";
import { filledIn, layoutOf, rowsOf, separatorsFor, withoutHeaders } from "../document/csv-layout.ts";
import { headingKey } from "../document/table.ts";
import { textIn } from "../document/text-file.ts";
import { fileOf, type FileRows, type Loop } from "../extract/loops.ts";
import type { PageShape } from "../extract/page-graph.ts";
import { expressionsIn } from "../extract/time-fields.ts";
import { checkFile } from "../schema/module-option.ts";
import type { Place } from "../schema/place.ts";
import { formatSize } from "../values/units.ts";
import type { Item } from "../values/value.ts";
import type { CrawlFile } from "./schema.ts";

const MAX_FILE_BYTES = 256 * 1024 ** 2;

/** A start or a link that has `for`. */
export interface LoopEntry {
  loop: Loop;
  /** The entry as it is written, and its place. */
  written: object;
  place: Place;
  /** The page type that it stands on, if it is a link, and the one that it leads to. */
  from?: string;
  to: string;
}

export function loopEntriesOf({ start, pages = {} }: CrawlFile, root: Place): LoopEntry[] {
  const entriesOf = (
    place: Place,
    entries: CrawlFile["start"] | (typeof pages)[string]["follow"],
    from?: string,
  ): LoopEntry[] =>
    place
      .members<string | { for?: Loop; to?: string }>(entries)
      .flatMap(([written, at]) =>
        typeof written === "object" && written.for
          ? { loop: written.for, written, place: at, from, to: written.to ?? from ?? Object.keys(pages)[0] ?? "" }
          : [],
      );
  return [
    ...entriesOf(root.at("start"), start),
    ...Object.entries(pages).flatMap(([type, { follow }]) => entriesOf(root.at("pages", type, "follow"), follow, type)),
  ];
}

/** The columns that expressions read as `name.column`. */
function columnsRead(name: string, definitions: unknown): string[] {
  const paths =
    /"[^"]*"|'[^']*'|(?<![\p{L}\p{N}_$.])(`[^`]+`|[\p{L}_][\p{L}\p{N}_]*)\.(`[^`]+`|[\p{L}_][\p{L}\p{N}_]*)/gu;
  return expressionsIn(definitions).flatMap((source) =>
    Array.from(source.matchAll(paths)).flatMap(([, head, column = ""]) =>
      head?.replaceAll("`", "") === name ? column.replaceAll("`", "") : [],
    ),
  );
}

/** A column that is `wanted` gets that name, however its heading is spelt. */
function readRows(file: string, wanted: string[]): Item[] {
  if (statSync(file).size > MAX_FILE_BYTES) throw new Problem(`${file} is larger than ${formatSize(MAX_FILE_BYTES)}.`);
  const whole = [...textIn(file)].join("");
  if (whole.trim() === "") throw new Problem(`${file} is empty.`);
  const { separators, skipped } = separatorsFor(whole);
  const text = whole.slice(skipped);
  const { separator, header } = layoutOf(text, separators, new Set(wanted.map(headingKey)));
  let rows: string[][];
  try {
    rows = rowsOf(text, separator);
  } catch (error) {
    throw new Problem(`${file} is not CSV: ${(error as Error).message}.`);
  }
  const headings = (rows[header] ?? []).map((heading) => heading.trim());
  const columns = new Map(headings.flatMap((heading, index) => (heading === "" ? [] : [[heading, index]])));
  for (const name of wanted) {
    const [found, twin] = headings.filter((heading) => headingKey(heading) === headingKey(name));
    if (found === undefined) throw new Problem(`${file} has no column "${name}".`, suggest(name, headings, "columns"));
    if (twin !== undefined) throw new Problem(`${file} has two columns called "${name}".`);
    if (!wanted.includes(found)) columns.delete(found);
    columns.set(name, headings.indexOf(found));
  }
  const tooWide = rows.findIndex((row, index) => index > header && filledIn(row.slice(headings.length)) > 0);
  if (tooWide >= 0)
    throw new Problem(
      `Row ${tooWide + 1} of ${file} has more cells than the header.`,
      `Put quotes around a cell that holds "${separator}".`,
    );
  const body = withoutHeaders(rows.slice(header + 1).filter(filledIn), headings);
  if (body.length === 0) throw new Problem(`${file} has no rows below its header.`);
  return body.map((row) =>
    Object.fromEntries(Array.from(columns, ([name, index]) => [name, row[index]?.trim() || null])),
  );
}

export function readLoopFiles(
  entries: LoopEntry[],
  { pages, pipeline }: CrawlFile,
  resolve: (place: Place, path: string) => string,
): FileRows {
  const rows: FileRows = {};
  const filesOf = (name: string): number => entries.filter(({ loop }) => fileOf(loop[name] ?? []) !== undefined).length;
  for (const { loop, written, place } of entries)
    for (const [name, values] of Object.entries(loop)) {
      const [given, at] = [fileOf(values), place.at("for", name)];
      const file = given === undefined ? undefined : resolve(at.at("file"), given);
      if (file === undefined || !checkFile(file, at.at("file"))) continue;
      // Where two files go by one name, the pages beyond may mean either.
      const wanted = columnsRead(name, filesOf(name) > 1 ? written : [written, pages, pipeline]);
      rows[at.path.join("/")] = at.at("file").attempt(() => readRows(file, wanted), []);
    }
  return rows;
}

/** A link's value would replace one of the same name that is carried to its page. */
export function checkLoopNames(entries: LoopEntry[], shapes: Map<string, Pick<PageShape, "leadsTo">>): void {
  for (const entry of entries) {
    const { from = "", loop, place } = entry;
    for (const earlier of entries.filter(({ to }) => to === from || shapes.get(to)?.leadsTo.has(from)))
      for (const name of earlier === entry ? [] : Object.keys(loop).filter((one) => Object.hasOwn(earlier.loop, one)))
        place
          .at("for", name)
          .reportKey(
            `${name} is carried here already, from the for at ${place.source.locate(earlier.place.at("for", name).path)}.`,
            "Give one of them another name.",
          );
  }
}
