// Works out what a page offers: a list, a feed, structured data, or one article or product.
import { readProduct } from "../content/product.ts";
import { readArticle } from "../content/article.ts";
import { findMainContent } from "../content/main-content.ts";
import { PageData } from "../content/page-data.ts";
import type { Document } from "../document/document.ts";
import { textLines } from "../document/text/lines.ts";
import { Element } from "../document/tree/nodes.ts";
import { findNextLink } from "../learn/next-link.ts";
import { findPaginate } from "../learn/find-paginate.ts";
import { matchesOf, selectorOfRows } from "../learn/find-rows.ts";
import { formatCount } from "../values/units.ts";
import { type Draft, withUniqueNames } from "./draft.ts";
import { guessFeed } from "./feed.ts";
import { fieldsOfObjects, guessJson } from "./json-rows.ts";
import { fieldsOfRows, linkOfRows } from "./row-fields.ts";
import { findRows, partsOf } from "./rows.ts";

const THINGS = ["Product", "JobPosting", "Event", "Recipe", "Book", "Movie"];

function linkedData(page: Document, data: PageData, rows: number): Draft | undefined {
  for (const type of THINGS) {
    const objects = data.allThings(type);
    const fields = fieldsOfObjects(objects);
    const isList = objects.length > 1;
    // A list may describe only its first few rows, or others besides.
    if (fields.length >= 3 && (objects.length === rows || objects.length >= 2 * rows) && (isList || type !== "Product"))
      return {
        summary: `${objects.length} ${type} in structured data`,
        each: { jsonld: type },
        fields,
        paginate: isList ? findPaginate(page) : undefined,
      };
  }
  return undefined;
}

/** The page's running text lies outside the list, which then only stands beside it. */
function isArticle(page: Document, data: PageData, rows: Element[]): boolean {
  const [body] = page.named("body");
  const content = body && findMainContent(body, data.headline(), data.kind());
  if (!content?.isArticle) return false;
  const parts = new Set(rows.flatMap(partsOf));
  const { index } = content.root;
  if (rows.some((row) => row.index <= index && index < row.end)) return false;
  const lengthOf = (isLeftOut: (element: Element) => boolean): number => textLines(content.root, isLeftOut).length;
  const outside = lengthOf((element) => parts.has(element) || content.isLeftOut(element));
  const isStated = data.kind() === "article";
  return (
    outside > (isStated ? 500 : 1000) &&
    2 * outside > lengthOf(content.isLeftOut) &&
    (isStated || findPaginate(page, rows) === undefined)
  );
}

function guessHtml(page: Document): Draft | undefined {
  const data = new PageData(page);
  // A post may link to the next one, but only a list numbers its pages.
  const isPaged = findNextLink(page, [])?.isNumbered === true;
  const found = findRows(page, isPaged);
  const product = readProduct(page, {});
  const isProduct =
    product?.price?.() !== undefined &&
    (!found || (data.allThings("Product").length <= 2 && data.kind() === "product" && !findPaginate(page, found)));
  const rows = found && !isProduct && !isArticle(page, data, found) ? found : [];
  const structured = linkedData(page, data, rows.length);
  if (isProduct) return { summary: "a product", auto: "product", fields: [] };
  if (structured) return structured;
  if (rows.length === 0)
    return (
      readArticle(page, {}).text?.() && {
        summary: "no list, so the page gives one item",
        auto: "article",
        paginate: isPaged ? findPaginate(page) : undefined,
        fields: [],
      }
    );
  const { select: each } = selectorOfRows(rows);
  return {
    summary: formatCount(matchesOf(each, page.root).length, "row"),
    each,
    fields: fieldsOfRows(page, rows),
    link: linkOfRows(rows),
    paginate: findPaginate(page, rows),
  };
}

export function guess(page: Document): Draft | undefined {
  const draft =
    page.root instanceof Element
      ? (page.syntax === "xml" ? guessFeed : guessHtml)(page)
      : guessJson(page.root, page.facts.url);
  return draft && (draft.auto || draft.fields.length > 0)
    ? { ...draft, fields: withUniqueNames(draft.fields) }
    : undefined;
}
