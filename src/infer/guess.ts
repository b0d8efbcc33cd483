// Works out what a page offers: a list, a feed, structured data, or one article.
import type { Document } from "../document/document.ts";
import { searchLinkedData } from "../document/linked-data.ts";
import { findAll, isObject } from "../document/selectors/match.ts";
import { Element, inside } from "../document/tree/nodes.ts";
import { ARTICLE_TYPES, singleItem } from "./article.ts";
import { type Draft, withUniqueNames } from "./draft.ts";
import { guessFeed } from "./feed.ts";
import { fieldsOfObjects, guessJson } from "./json-rows.ts";
import { nextPage } from "./next-page.ts";
import { type Block, blocksOf, isParagraph } from "./prose.ts";
import { fieldsOfRows } from "./row-fields.ts";
import { findRows, partsOf } from "./rows.ts";
import { matchesOf, selectorOfRows } from "./selectors.ts";

const THINGS = ["Product", "JobPosting", "Event", "Recipe", "Book", "Movie", ...ARTICLE_TYPES];

function linkedData(page: Document, hasList: boolean): Draft | undefined {
  for (const type of THINGS) {
    const objects = findAll(searchLinkedData(type, true), page.root).filter(isObject);
    const fields = fieldsOfObjects(objects);
    // An article's JSON-LD seldom holds its text, and it may describe a few related articles too.
    const fewest = ARTICLE_TYPES.includes(type) ? (hasList ? 2 : 5) : hasList && type !== "Product" ? 2 : 1;
    if (fields.length >= 2 && objects.length >= fewest)
      return {
        summary: `${objects.length} ${type} in JSON-LD`,
        each: { jsonld: type },
        fields,
        paginate: objects.length > 1 ? nextPage(page) : undefined,
      };
  }
  return undefined;
}

/** A page whose text is mostly paragraphs outside the list is an article, and the list only stands beside it. */
function isArticle({ root }: Document, blocks: Block[], rows: Element[]): boolean {
  const inRows = new Set(rows.flatMap(partsOf).flatMap((part) => [part, ...inside(part)]));
  const lengthOf = (some: Block[]): number => some.reduce((sum, { plain, linked }) => sum + plain + linked, 0);
  const prose = lengthOf(blocks.filter((block) => isParagraph(block) && !block.isBeside && !inRows.has(block.element)));
  const list = lengthOf(blocks.filter(({ element, isBeside }) => !isBeside && inRows.has(element)));
  const saysSo =
    matchesOf('meta[property="og:type"][content=article]', root as Element).length > 0 ||
    matchesOf("[itemprop=articleBody]", root as Element).length === 1 ||
    ARTICLE_TYPES.some((type) => findAll(searchLinkedData(type, true), root).length === 1);
  return saysSo ? prose > 500 : prose > 1000 && prose > list * 0.8;
}

function guessHtml(page: Document): Draft | undefined {
  const blocks = blocksOf(page);
  const found = findRows(page.elements);
  const rows = found && !isArticle(page, blocks, found) ? found : undefined;
  const structured = linkedData(page, rows !== undefined);
  if (structured) return structured;
  if (!rows) return singleItem(page, blocks);
  const fields = fieldsOfRows(rows);
  const link = fields.find(({ name, options }) => name === "url" && options.type === "url")?.options.select as
    | string
    | undefined;
  const each = selectorOfRows(rows);
  return {
    summary: `${matchesOf(each, page.root as Element).length} rows`,
    each,
    fields,
    link,
    paginate: nextPage(page, rows),
  };
}

export function guess(page: Document): Draft | undefined {
  const draft =
    page.root instanceof Element
      ? (page.syntax === "xml" ? guessFeed : guessHtml)(page)
      : guessJson(page.root, page.facts.url);
  return draft && draft.fields.length > 0 ? { ...draft, fields: withUniqueNames(draft.fields) } : undefined;
}
