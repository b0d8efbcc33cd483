// A draft from a user's examples.
import { Element } from "../document/tree/nodes.ts";
import { findPaginate } from "../learn/find-paginate.ts";
import { learnPageType, type Lesson } from "../learn/from-examples.ts";
import { formatCount } from "../values/units.ts";
import { toList, toText } from "../values/value.ts";
import type { Draft } from "./draft.ts";
import { paginateOfJson } from "./json-pages.ts";
import { linkOfRows } from "./row-fields.ts";

export function draftOfExamples(lessons: Lesson[]): Draft {
  const { each, rows, fields, doubts } = learnPageType(lessons);
  const [{ page }] = lessons as [Lesson];
  const sampleOf = (name: string): string =>
    toList(lessons.find((lesson) => lesson.fields[name])?.fields[name])
      .map(toText)
      .join(", ");
  const named = Object.entries(fields).map(([name, options]) => ({ name, options, sample: sampleOf(name) }));
  const summary = formatCount(named.length, "field");
  if (each === undefined) return { summary, fields: named, doubts };
  const elements = rows.filter((row) => row instanceof Element);
  const paginate =
    page.root instanceof Element
      ? findPaginate(page, elements)
      : paginateOfJson(page.root, new URL(page.facts.url), rows.length);
  return {
    summary: `${summary} in ${formatCount(rows.length, "row")}`,
    each,
    fields: named,
    doubts,
    paginate,
    link: linkOfRows(elements),
  };
}
