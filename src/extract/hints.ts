// Explains what came out empty on a page, for `try` and for a run's summary.
import { isEmpty, toList } from "../values/value.ts";
import type { Note } from "../document/document.ts";
import { explainEmpty } from "./explain.ts";
import type { Field } from "./field-options.ts";
import { fieldOptionsOf } from "./fields.ts";
import type { PageType } from "./follow.ts";
import type { Extracted } from "./page.ts";
import { compileRows } from "./rows.ts";
import type { Match } from "../document/selectors/match.ts";
import { followsOf, paginateOf } from "./page-graph.ts";

function isConstant(field: Field): boolean {
  const { value } = fieldOptionsOf(field);
  return value !== undefined && !JSON.stringify(value).includes("{{");
}

/** A hint's subject is `TYPE.FIELD`, or `TYPE each`, `TYPE follow` or `TYPE paginate`. `wanted` is asked before the work is done. */
export function hintsFor(type: PageType, result: Extracted, wanted: (subject: string) => boolean): Note[] {
  const { document: page, items, links, next } = result;
  const { each, fields = {} } = type.options;
  const hints: Note[] = [];
  const firstRow = (rows: typeof each): Match | undefined =>
    rows === each && result.rows.length > 0 && (each !== undefined || page.records)
      ? result.rows[0]
      : rows === undefined
        ? page.root
        : compileRows(rows, type.place)(page)[0];
  const add = (subject: string, field: Field, rows?: typeof each): void => {
    if (!wanted(subject)) return;
    const scope = firstRow(rows);
    hints.push({
      kind: "hint",
      subject,
      example: scope === undefined ? explainEmpty(rows ?? field, page.root, page) : explainEmpty(field, scope, page),
    });
  };
  // A failed item has its own message, and its other fields were never read.
  if (items.length === 0 && result.notes.some(({ kind }) => kind === "item")) return hints;
  if (each !== undefined && items.length === 0) add(`${type.name} each`, each);
  else
    for (const [name, field] of Object.entries(fields))
      if (items.every((item) => isEmpty(item[name])) && !isConstant(field) && !fieldOptionsOf(field).auto)
        add(`${type.name}.${name}`, field, each);
  const [follow] = followsOf(type.options);
  if (follow?.select !== undefined && links.length === 0)
    add(`${type.name} follow`, { select: follow.select, type: "url" }, follow.each);
  const select = toList(paginateOf(type.options)?.select);
  if (select.length > 0 && !next && page.facts.pageNumber === 1) add(`${type.name} paginate`, { select, type: "url" });
  return hints;
}

/** For `try`: where each of `auto`'s values came from. */
export function originsOf({ options }: PageType, { findings }: Extracted): Record<string, string> {
  return Object.fromEntries(
    Object.entries(options.fields ?? {}).flatMap(([name, field]) => {
      const origin = fieldOptionsOf(field).auto && findings?.[name]?.()?.origin;
      return origin ? [[name, origin]] : [];
    }),
  );
}
