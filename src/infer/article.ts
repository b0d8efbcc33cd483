// A page that is one item: its title, what it says about itself, and its text.
import type { Document } from "../document/document.ts";
import type { FieldOptions } from "../extract/field-options.ts";
import { searchLinkedData } from "../document/linked-data.ts";
import { findAll, isObject, textOf } from "../document/selectors/match.ts";
import type { Element } from "../document/tree/nodes.ts";
import { visibleText } from "../document/tree/text.ts";
import { type Draft, type DraftField, withoutPermalink } from "./draft.ts";
import { fieldsOfObjects } from "./json-rows.ts";
import { type Block, findBody } from "./prose.ts";
import { matchesOf, selectorOnPage } from "./selectors.ts";

export const ARTICLE_TYPES = ["NewsArticle", "BlogPosting", "Article"];

const meta = (name: string): string =>
  `meta[${name.includes(":") ? `property="${name}"` : `name=${name}`}]::attr(content)`;

/** The heading that the window's title repeats; failing that, one within the text. The first h1 is often the site's name. */
function titleSelectors({ root, elements }: Document, body: Element | undefined): string[] {
  const windowTitle = textOf(matchesOf("title", root as Element)[0] ?? "").toLowerCase();
  const wordsOf = (heading: Element): string =>
    visibleText(heading)
      .replace(/\s*[¶#]$/, "")
      .toLowerCase();
  const headings = elements.filter((element) => /^h[1-3]$/.test(element.name) && wordsOf(element) !== "");
  const isInBody = ({ index }: Element): boolean => body !== undefined && index > body.index && index < body.end;
  const repeated = headings
    .filter((heading) => windowTitle.includes(wordsOf(heading)) && wordsOf(heading).length > windowTitle.length / 4)
    .toSorted((a, b) => wordsOf(b).length - wordsOf(a).length);
  const opening = headings.find((heading) => heading.name === "h1" && isInBody(heading));
  const heading = repeated.find(isInBody) ?? repeated[0] ?? opening;
  return [...(heading ? [selectorOnPage(heading)] : []), meta("og:title"), "title", "h1"];
}

export function singleItem(page: Document, blocks: Block[]): Draft {
  const root = page.root as Element;
  const body = findBody(page, blocks);
  const jsonld = ARTICLE_TYPES.find((type) => findAll(searchLinkedData(type, true), root).length > 0);
  const stated = jsonld
    ? fieldsOfObjects(findAll(searchLinkedData(jsonld, true), root).filter(isObject).slice(0, 1))
    : [];
  // Sources that start with $ are paths in the JSON-LD.
  const read = (source: string): Omit<DraftField, "name"> =>
    source.startsWith("$")
      ? {
          options: { jsonld, json: source },
          sample: stated.find(({ options }) => options.select === source)?.sample ?? "",
        }
      : { options: { select: source }, sample: textOf(matchesOf(source, root)[0] ?? "").trim() };
  const titles = titleSelectors(page, body);
  const wanted: [string, string[], FieldOptions["type"]?][] = [
    ["title", titles],
    ["description", [meta("description"), meta("og:description"), "$.description"]],
    ["author", ["$.author.name", "$.author", meta("author"), "[rel=author]", "[itemprop=author] [itemprop=name]"]],
    [
      "published",
      [
        "$.datePublished",
        meta("article:published_time"),
        "[itemprop=datePublished]::attr(content)",
        "time::attr(datetime)",
        "time",
      ],
      "date",
    ],
    ["image_urls", [meta("og:image"), "$.image.url", "$.image"], "url"],
    ["text", [...(body ? [selectorOnPage(body)] : []), "article", "main", "[role=main]", "body"]],
  ];
  const fields = wanted.flatMap(([name, sources, type]) => {
    const found = sources.map(read).find(({ sample }) => sample);
    if (!found) return [];
    const field = { name, options: { ...found.options, type }, sample: found.sample };
    return [name === "title" ? withoutPermalink(field) : field];
  });
  return { summary: "no list, so the page gives one item", fields };
}
