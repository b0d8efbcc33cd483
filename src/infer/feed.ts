// The entries of an XML feed.
import type { Document } from "../document/document.ts";
import { visibleText } from "../document/tree/text.ts";
import { type Draft, type DraftField, fieldName, typeOf } from "./draft.ts";
import { childrenOf } from "./layout.ts";

export function guessFeed({ elements }: Document): Draft | undefined {
  const rows = elements
    .map((parent) =>
      childrenOf(parent).filter((child, _, all) => child.name === all.at(-1)?.name && childrenOf(child).length > 0),
    )
    .reduce((most, some) => (some.length > most.length ? some : most), []);
  const [row] = rows;
  if (!row) return undefined;
  const fields = [...new Map(childrenOf(row).map((child) => [child.name, child])).values()].map((child): DraftField => {
    const sample = visibleText(child);
    const attribute = sample ? undefined : ["href", "url"].find((name) => child.attribute(name));
    const options = {
      select: `./${child.name}${attribute ? `/@${attribute}` : ""}`,
      type: typeOf([sample]) === "date" ? ("date" as const) : undefined,
      stripHtml: /<\w/.test(sample) || undefined,
    };
    return {
      name: fieldName(child.name.replace(/.*:/, ""), "value"),
      options,
      sample: sample || (child.attribute(attribute ?? "") ?? ""),
    };
  });
  return { summary: `${rows.length} ${row.name} elements`, each: `//${row.name}`, fields };
}
