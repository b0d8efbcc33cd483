// The fields of a list's rows: a title, a link and a picture, and whatever else has a name.
import type { Document } from "../document/document.ts";
import { imageSource } from "../document/text/image-source.ts";
import { type Element, inside } from "../document/tree/nodes.ts";
import { visibleText } from "../document/tree/text.ts";
import { ancestorsOf } from "../learn/find-rows.ts";
import { classesOf } from "../learn/steps.ts";
import { type DraftField, fieldName, withoutPermalink } from "./draft.ts";
import { childrenOf, isHeading, leadsToAnotherPage } from "./layout.ts";
import { type Column, columnsOf } from "./columns.ts";
import { byPlace, firstOf, linkAt, type Part, partsIn, selectorOf, textsOf, medianOf, varietyOf } from "./parts.ts";
import { partsOf } from "./rows.ts";

const [ROWS_LOOKED_AT, FEW_FIELDS, MOST_TEXTS] = [30, 2, 10];

/** Such a link is a row's own only in a list of people or topics, where it is the title. */
const [LEADS_ASIDE, SURE_TITLE] = [/\/(tags?|authors?|users?|members?|profi\w+)\//, 5.5];

const valuesOf = (part: Part, attribute: string): (string | undefined)[] =>
  [...part.values()].map(([element]) => element?.attribute(attribute));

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
  return length < 2 || (length > 120 && !around.some(isHeading))
    ? 0
    : (marks + Math.log2(Math.min(length, 40)) / 2) * (varietyOf(texts) / rows.length) ** 1.5;
}

/** The link that leads to each row's own page: one with another address in each, and with the title in it or the most to show. */
function linkPartOf(rows: Element[]): Part | undefined {
  const worthOf = (part: Part): number => {
    const variety = varietyOf(valuesOf(part, "href").map((href) => href?.replace(/#.*/, ""))) / rows.length;
    const [row, href] = [[...part.keys()][0] as Element, firstOf(part).attribute("href")];
    const repeats = inside(row).filter((other) => other.attribute("href") === href).length;
    return variety < 0.6 || (LEADS_ASIDE.test(href ?? "") && titleWorthOf(part, rows) < SURE_TITLE)
      ? 0
      : variety * (1 + Math.min(repeats, 3) / 2) + titleWorthOf(part, rows);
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
  { part, name, heading: column, isMany, type, regex }: Column,
  rows: Element[],
  isTitle: boolean,
): DraftField[] {
  const element = firstOf(part);
  const unnamed = /^t[dh]$/.test(element.name)
    ? `column_${childrenOf(element.parent).indexOf(element) + 1}`
    : isMany
      ? "entries"
      : element.name === "dt"
        ? "term"
        : "text";
  const plain = isTitle ? "title" : name === "title" ? "subtitle" : (name ?? unnamed);
  const [own, [sample = ""]] = [fieldName(column ?? "", plain), textsOf(part)];
  const select = column === undefined ? selectorOf(part, rows, own, isMany) : undefined;
  const options = {
    column,
    select,
    all: isMany || undefined,
    regex,
    type,
    join: isMany && element.name === "p" ? " " : undefined,
  };
  return (column ?? select)
    ? [(isTitle && wholeTitle(part, rows)) || withoutPermalink({ name: own, options, sample })]
    : [];
}

function titleAmong(columns: Column[], rows: Element[]): Column | undefined {
  const worthOf = ({ part, isMany, type, regex, name = "" }: Column): number =>
    isMany || regex || type === "date" || type === "price"
      ? 0
      : titleWorthOf(part, rows) * (/^(author|category|tags|comments)$/.test(name) ? 0.4 : 1);
  const scored = columns.map((column) => ({ column, worth: worthOf(column) }));
  return scored
    .filter(({ column, worth }) => worth > (column.name === undefined ? 1 : 2.8))
    .toSorted((a, b) => b.worth - a.worth)[0]?.column;
}

/** Of the parts that would share a name, the fullest. A part with no name is kept only in a table, or where there is little else. */
function chosenOf(columns: Column[], isTable: boolean): Column[] {
  const sizeOf = ({ part, name }: Column): number => (name === "description" ? textsOf(part).join().length : part.size);
  const named = columns.filter(
    (column) =>
      column.heading ??
      (column.name &&
        column === columns.filter(({ name }) => name === column.name).toSorted((a, b) => sizeOf(b) - sizeOf(a))[0]),
  );
  const spare = columns
    .filter(({ name, heading }) => (name ?? heading) === undefined)
    .slice(0, isTable ? MOST_TEXTS : Math.max(0, FEW_FIELDS - named.length));
  return columns.filter((column) => named.includes(column) || spare.includes(column)).slice(0, MOST_TEXTS);
}

/** A term's definition stands after it. In a table of contents, that is a list of its own. */
function definitionField(row: Element): DraftField[] {
  const [, definition] = partsOf(row);
  if (!definition) return [];
  const entry = inside(definition).find(({ name }) => name === "dt");
  const options = entry ? { select: ":scope + dd > dl > dt", all: true } : { select: ":scope + dd" };
  return [{ name: entry ? "entries" : "description", options, sample: visibleText(entry ?? definition) }];
}

export function fieldsOfRows(page: Document, all: Element[]): DraftField[] {
  const rows = all.slice(0, ROWS_LOOKED_AT);
  const [[first], columns] = [rows as [Element], columnsOf(page, rows)];
  const title = titleAmong(columns, rows);
  const others = chosenOf(
    columns.filter((column) => column !== title),
    first.name === "tr",
  );
  const texts = [
    ...(title ? fieldOf(title, rows, true) : []),
    ...others.flatMap((column) => fieldOf(column, rows, false)),
  ];
  const link = linkOfRows(rows);
  const href = linkPartOf(rows);
  return [
    ...(texts.length > 0
      ? texts
      : [
          withoutPermalink({
            name: first.name === "dt" ? "term" : "text",
            options: { select: ":scope" },
            sample: visibleText(first),
          }),
        ]),
    ...definitionField(first),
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
