// Names and types what each row of a list holds.
import { type Element, inside } from "../document/tree/nodes.ts";
import { textNodes, visibleText } from "../document/tree/text.ts";
import { cellFields } from "./cell-fields.ts";
import { type DraftField, fieldName, typeOf, withoutPermalink } from "./draft.ts";
import { isHeading } from "./layout.ts";
import { partsOf } from "./rows.ts";
import { classesOf, matchesOf, selectorInRow, valuesOf } from "./selectors.ts";
import { sublistFields, sublistsOf } from "./sublists.ts";

const hasOwnText = (element: Element): boolean => textNodes(element, false).some((text) => /[\p{L}\p{N}]/u.test(text));

const isOutline = ({ options }: DraftField): boolean => options.select === ":scope > a" && !options.type;

function nameOf(element: Element, row: Element, type: string | undefined): string {
  const around = element.parent === row ? null : element.parent;
  if (element.attribute("itemprop")) return fieldName(element.attribute("itemprop") ?? "", "text");
  if (isHeading(element) || isHeading(around)) return "title";
  if (type === "price" || type === "date") return type;
  const opensRow = element.name === "a" && visibleText(row).startsWith(visibleText(element));
  const hasTitle = inside(row).some((inner) => isHeading(inner) || /title|name/i.test(classesOf(inner).join()));
  if (opensRow && !hasTitle && type === undefined) return "title";
  const [name] = [
    ...classesOf(element).filter((one) => one !== "reference"),
    ...(around && visibleText(around) === visibleText(element) ? classesOf(around) : []),
  ];
  const rowName = classesOf(row)[0] ?? "";
  return fieldName(
    name?.replace(/^.*__/, "").replace(new RegExp(`^${rowName}[-_]`), "") ?? "",
    element.name === "a" ? "title" : "text",
  );
}

/** In a row that lacks this element, a bare selector would find one in the row's sublist. */
function ownSelector(element: Element, row: Element, rows: Element[]): string {
  const select = selectorInRow(element, row);
  const isNested = (other: Element): boolean =>
    sublistsOf(other)
      .flatMap(inside)
      .includes(matchesOf(select, other)[0] as Element);
  return element.parent === row && !select.startsWith(":scope") && rows.some(isNested) ? `:scope > ${select}` : select;
}

function textFields(rows: Element[]): DraftField[] {
  const fields = new Map<string, DraftField & { values: string }>();
  for (const row of rows.slice(0, 5)) {
    let covered = -1;
    const sublists = sublistsOf(row);
    for (const element of inside(row).slice(0, 200)) {
      if (sublists.includes(element)) covered = Math.max(covered, element.end);
      const isWhole =
        hasOwnText(element) ||
        isHeading(element) ||
        (element.name === "a" && visibleText(element).length < 100 && inside(element).length < 4);
      if (element.index < covered || !isWhole || /^(script|style|button)$/.test(element.name)) continue;
      // Marked parts of a line, such as an author or an area, are fields of their own.
      if (!inside(element).some((inner) => classesOf(inner).length > 0) || /^(a|p|h\d)$/.test(element.name))
        covered = element.end;
      const select = ownSelector(element, row, rows);
      const values = fields.has(select) ? undefined : valuesOf(select, rows);
      if (!values || [...fields.values()].some((field) => field.values === values.join("\n"))) continue;
      const type = element.name === "time" ? "date" : typeOf(values);
      fields.set(select, {
        name: nameOf(element, row, type),
        options: { select, type },
        sample: values[0] ?? "",
        values: values.join("\n"),
      });
    }
  }
  return [...fields.values()];
}

/** Adds what no element inside the row holds: its bare text, a term's definition, and a sublist. */
function withRest(fields: DraftField[], rows: Element[]): DraftField[] {
  const [first] = rows as [Element];
  const whole = withoutPermalink({
    name: first.name === "dt" ? "term" : "text",
    options: { select: ":scope" },
    sample: visibleText(first),
  });
  if (rows.filter((row) => sublistsOf(row).length > 0).length >= rows.length / 5 || fields.some(isOutline)) {
    // An entry that only groups others has bare text where the rest have a link.
    const orBare = (field: DraftField): DraftField =>
      isOutline(field) ? { ...field, options: { select: [":scope > a", "::text"] } } : field;
    const bare = { ...whole, options: { select: "::text" }, sample: textNodes(first, false).join(" ") };
    return [...(fields.length > 0 ? fields.map(orBare) : [hasOwnText(first) ? bare : whole]), ...sublistFields(rows)];
  }
  const definitions = partsOf(first).length > 1 ? valuesOf(":scope + dd", rows) : undefined;
  return [
    ...fields,
    ...(rows.filter(hasOwnText).length >= rows.length / 2 || fields.length === 0 ? [whole] : []),
    ...(definitions ? [{ name: "description", options: { select: ":scope + dd" }, sample: definitions[0] ?? "" }] : []),
  ];
}

function attributeField(
  name: string,
  rows: Element[],
  candidates: (row: Element) => [Element, string][],
): DraftField | undefined {
  for (const row of rows.slice(0, 5)) {
    for (const [element, attribute] of candidates(row)) {
      const select = `${element === row ? "" : ownSelector(element, row, rows)}::attr(${attribute})`;
      const values = valuesOf(select, rows);
      if (values && !/^(javascript|data):/.test(values[0] ?? ""))
        return { name, options: { select, type: "url" }, sample: values[0] ?? "" };
    }
  }
  return undefined;
}

export function fieldsOfRows(all: Element[]): DraftField[] {
  const rows = all.slice(0, 30);
  const named = (row: Element, name: string): Element[] =>
    [row, ...inside(row)].filter((element) => element.name === name);
  const weight = (link: Element): number =>
    isHeading(link.parent) || inside(link).some(isHeading) ? 1000 : Math.min(visibleText(link).length, 12);
  const ownLinks = (row: Element): Element[] => {
    const lower = new Set(sublistsOf(row).flatMap(inside));
    const links = named(row, "a").filter((link) => !/^[¶#§]$/.test(visibleText(link)));
    return links.filter((link) => !lower.has(link));
  };
  const link = attributeField("url", rows, (row) =>
    ownLinks(row)
      .toSorted((a, b) => weight(b) - weight(a))
      .slice(0, 5)
      .map((element) => [element, "href"]),
  );
  const image = attributeField("image_urls", rows, (row) =>
    named(row, "img")
      .slice(0, 3)
      .flatMap((element) =>
        [
          ...[...element.attributes.keys()].filter((name) => /^data-[a-z-]*(src|original)$/.test(name)),
          "src",
          "srcset",
        ].map((name): [Element, string] => [element, name]),
      ),
  );
  return [
    ...(rows[0]?.name === "tr" ? cellFields(rows) : withRest(textFields(rows), rows)).slice(0, 12),
    link,
    image,
  ].filter((field) => field !== undefined);
}
