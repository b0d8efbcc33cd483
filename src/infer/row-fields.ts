// The fields of a list's rows: a title, a link and a picture, and whatever else has a name.
import type { Document } from "../document/document.ts";
import { imageSource } from "../document/text/image-source.ts";
import { type Element, inside } from "../document/tree/nodes.ts";
import { visibleText } from "../document/tree/text.ts";
import { headingOver } from "../extract/columns.ts";
import { ancestorsOf } from "../learn/find-rows.ts";
import { classesOf } from "../learn/steps.ts";
import { type DraftField, fieldName, withoutPermalink } from "./draft.ts";
import { isHeading, leadsToAnotherPage } from "./layout.ts";
import { type Meaning, meaningOf } from "./names.ts";
import { byPlace, firstOf, hasOwnText, type Part, partsIn, selectorOf, textPartsIn, textsOf } from "./parts.ts";
import { partsOf } from "./rows.ts";

interface Column extends Meaning {
  part: Part;
  isMany: boolean;
}

const [ROWS_LOOKED_AT, FEW_FIELDS, MOST_TEXTS] = [30, 3, 10];

const varietyOf = (values: (string | undefined)[]): number => new Set(values.filter(Boolean)).size;
const medianOf = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0;
const valuesOf = (part: Part, attribute: string): (string | undefined)[] =>
  [...part.values()].map(([element]) => element?.attribute(attribute));
const linkAt = (element: Element): Element | undefined =>
  [...ancestorsOf(element).slice(0, 4), ...inside(element)].find(leadsToAnotherPage);

function titleWorthOf(part: Part, rows: Element[]): number {
  const [texts, element] = [textsOf(part), firstOf(part)];
  const around = ancestorsOf(element)
    .filter((outer) => outer.index > (rows.findLast((row) => row.index <= element.index)?.index ?? 0))
    .slice(0, 3);
  const length = medianOf(texts.map((text) => text.replaceAll(/[\u3040-\ud7af]/g, "xx").match(/\p{L}/gu)?.length ?? 0));
  const isCalled = around.some(
    (outer) =>
      /title|name|head(line|ing)|subject/i.test(`${classesOf(outer).join()} ${outer.attribute("itemprop")}`) &&
      !/user|author|sub-?title/i.test(classesOf(outer).join()),
  );
  const link = linkAt(element);
  const linkVariety = varietyOf([...part.values()].map(([own]) => own && linkAt(own)?.attribute("href"))) / rows.length;
  const marks = Number(around.some(isHeading)) * 2 + Number(isCalled) * 1.5 + (link ? 2.5 * linkVariety : 0);
  return length < 2 || (length > 150 && marks < 2)
    ? 0
    : (marks + Math.log2(Math.min(length, 40)) / 2) * (varietyOf(texts) / rows.length) ** 1.5;
}

/** The link that leads to each row's own page: one with another address in each, and with the title in it or the most to show. */
function linkPartOf(rows: Element[]): Part | undefined {
  const worthOf = (part: Part): number => {
    const variety = varietyOf(valuesOf(part, "href").map((href) => href?.replace(/#.*/, ""))) / rows.length;
    const [row, href] = [[...part.keys()][0] as Element, firstOf(part).attribute("href")];
    const repeats = inside(row).filter((other) => other.attribute("href") === href).length;
    return variety < 0.6 ? 0 : variety * (1 + Math.min(repeats, 3) / 2) + titleWorthOf(part, rows);
  };
  const scored = partsIn(rows, leadsToAnotherPage)
    .flatMap(byPlace)
    .map((part) => ({ part, worth: worthOf(part) }));
  return scored.filter(({ worth }) => worth > 0).toSorted((a, b) => b.worth - a.worth)[0]?.part;
}

export function linkOfRows(all: Element[]): string | undefined {
  const rows = all.slice(0, ROWS_LOOKED_AT);
  const part = linkPartOf(rows);
  return part && selectorOf(part, rows, "title_link");
}

function imageField(rows: Element[]): DraftField[] {
  const sourcesOf = (part: Part): (string | undefined)[] =>
    [...part.values()].map(([image]) => image && imageSource(image));
  const part = partsIn(rows, ({ name }) => name === "img")
    .flatMap(byPlace)
    .find((one) => varietyOf(sourcesOf(one)) > Math.max(1, 0.6 * one.size));
  const [select, [source = ""] = []] = [part && selectorOf(part, rows, "image"), part && sourcesOf(part)];
  const [attribute] = (part && [...firstOf(part).attributes].find(([, value]) => value.includes(source))) ?? [];
  return select && attribute && !select.startsWith("/")
    ? [{ name: "image_urls", options: { select: `${select}::attr(${attribute})`, type: "url" }, sample: source }]
    : [];
}

function columnsOf(page: Document, rows: Element[]): Column[] {
  const cells =
    rows[0]?.name === "tr"
      ? partsIn(
          rows,
          ({ parent }) => rows.includes(parent as Element),
          ({ name }) => name !== "tr",
        )
      : [];
  // A cell that holds several things is read as a card is.
  const isPlain = (cell: Part): boolean =>
    [...cell.values()].every(([own]) => own && inside(own).filter(hasOwnText).length + Number(hasOwnText(own)) <= 1);
  const plain = cells.filter(
    (cell) =>
      isPlain(cell) ||
      (headingOver(firstOf(cell)) !== undefined && medianOf(textsOf(cell).map(({ length }) => length)) < 30),
  );
  const isInPlain = (part: Part): boolean =>
    plain.some((cell) => ancestorsOf(firstOf(part)).some((outer) => [...cell.values()].flat().includes(outer)));
  const columns = [...plain, ...textPartsIn(rows).filter((part) => !isInPlain(part))].flatMap((part) => {
    const counts = [...part.values()].map(({ length }) => length);
    const isLinks = linkAt(firstOf(part)) !== undefined && !isHeading(firstOf(part));
    const isMany =
      Math.max(...counts) > 1 &&
      ((isLinks && /tags|category|author/.test(meaningOf(part, page).name ?? "")) ||
        (new Set(counts).size > 2 && (isLinks || /^(li|p)$/.test(firstOf(part).name))) ||
        (isLinks && firstOf(part).parent?.name === "li" && Math.min(...counts) > 3));
    return (isMany ? [part] : byPlace(part)).map((own) => ({ part: own, isMany, ...meaningOf(own, page) }));
  });
  const seen = new Set<string>();
  return columns
    .filter(({ part }) => varietyOf(textsOf(part)) > 1 && seen.size < seen.add(textsOf(part).join()).size)
    .toSorted(
      (a, b) =>
        Number(rows.indexOf([...a.part.keys()][0] as Element) > 0) -
          Number(rows.indexOf([...b.part.keys()][0] as Element) > 0) || firstOf(a.part).index - firstOf(b.part).index,
    );
}

/** A list may cut its titles short, and have them whole in an attribute. */
function wholeTitle(part: Part, rows: Element[]): DraftField | undefined {
  const links: Part = new Map(
    [...part].map(([row, [own]]) => [
      row,
      [
        [own as Element, ...inside(own as Element)].find((one) => one.attribute("title")) ??
          linkAt(own as Element) ??
          (own as Element),
      ],
    ]),
  );
  const [texts, titles] = [textsOf(part), valuesOf(links, "title")];
  const isCut =
    texts.some((text) => /(\.\.\.|…)$/.test(text)) &&
    texts.every((text, at) => titles[at]?.trim().startsWith(text.replace(/\s*(\.\.\.|…)$/, "").slice(0, 20)));
  const select = isCut ? selectorOf(links, rows, "title") : undefined;
  return select && !select.startsWith("/")
    ? { name: "title", options: { select: `${select}::attr(title)` }, sample: titles[0] ?? "" }
    : undefined;
}

function fieldOf(
  { part, name = "text", isMany, type, regex }: Column,
  rows: Element[],
  isTitle: boolean,
): DraftField[] {
  const column = isMany ? undefined : headingOver(firstOf(part));
  const [own, [sample = ""]] = [
    column === undefined ? (isTitle ? "title" : name) : fieldName(column, name),
    textsOf(part),
  ];
  const select = column === undefined ? selectorOf(part, rows, own, isMany) : undefined;
  const isText = isMany && firstOf(part).name === "p";
  const options = { column, select, all: isMany || undefined, regex, type, join: isText ? " " : undefined };
  return (column ?? select)
    ? [(isTitle && wholeTitle(part, rows)) || withoutPermalink({ name: own, options, sample })]
    : [];
}

export function fieldsOfRows(page: Document, all: Element[]): DraftField[] {
  const rows = all.slice(0, ROWS_LOOKED_AT);
  const [[first], columns] = [rows as [Element], columnsOf(page, rows)];
  const worths = new Map(
    columns.map((column) => [
      column,
      column.isMany || column.type === "date" || column.type === "price"
        ? 0
        : titleWorthOf(column.part, rows) * (/^(author|category|comments)$/.test(column.name ?? "") ? 0.4 : 1),
    ]),
  );
  const [title] = columns
    .filter((column) => (worths.get(column) ?? 0) > (column.name === undefined ? 1 : 2.8))
    .toSorted((a, b) => (worths.get(b) ?? 0) - (worths.get(a) ?? 0));
  const isNamed = (column: Column): boolean =>
    column.name !== undefined || headingOver(firstOf(column.part)) !== undefined;
  // A line that holds other fields would say them again.
  const holdsOthers = ({ part }: Column): boolean =>
    columns.some(
      (other) =>
        other.part !== part &&
        [...other.part].some(
          ([row, [inner]]) =>
            inner && inner !== part.get(row)?.[0] && ancestorsOf(inner).includes(part.get(row)?.[0] as Element),
        ),
    );
  const others = columns.filter(
    (column) =>
      column !== title &&
      (column.type === "date" || column.type === "price" || column.name === "description" || !holdsOthers(column)),
  );
  const named = others.filter(isNamed);
  const spare = others
    .filter((column) => !isNamed(column))
    .slice(0, first.name === "tr" ? MOST_TEXTS : Math.max(0, FEW_FIELDS - named.length - 1));
  const chosen = columns.filter((column) => named.includes(column) || spare.includes(column)).slice(0, MOST_TEXTS);
  const texts = [
    ...(title ? fieldOf(title, rows, true) : []),
    ...chosen.flatMap((column) =>
      fieldOf(
        {
          ...column,
          name: column.name === "title" ? "subtitle" : (column.name ?? (column.isMany ? "entries" : undefined)),
        },
        rows,
        false,
      ),
    ),
  ];
  const [, definition] = partsOf(first);
  const link = linkOfRows(rows);
  const href = linkPartOf(rows);
  return [
    ...(texts.length > 0
      ? texts
      : [withoutPermalink({ name: "text", options: { select: ":scope" }, sample: visibleText(first) })]),
    ...(definition && inside(definition).every(({ name }) => name !== "dt")
      ? [{ name: "description", options: { select: ":scope + dd" }, sample: visibleText(definition) }]
      : []),
    ...(link && href
      ? [
          {
            name: "url",
            options: { select: link, type: "url" as const },
            sample: firstOf(href).attribute("href") ?? "",
          },
        ]
      : []),
    ...imageField(rows),
  ];
}
