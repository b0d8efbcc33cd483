// `auto: article`: a page's main content, and who wrote it when.
import { once } from "../base/lazy.ts";
import type { Document, Locale } from "../document/document.ts";
import { pageDataIn } from "../document/linked-data.ts";
import { ROW } from "../document/tree/rows.ts";
import { textLines } from "../document/text/lines.ts";
import { escapeHeading, toMarkdown } from "../document/text/markdown.ts";
import type { Element } from "../document/tree/nodes.ts";
import { visibleText } from "../document/tree/text.ts";
import { readDate } from "../values/dates/date.ts";
import { isTable, toList, type Value } from "../values/value.ts";
import { type Findings, firstOf, type Source } from "./findings.ts";
import { findMainContent } from "./main-content.ts";
import { NEEDS_RENDER, NO_CONTENT } from "./no-content.ts";
import { headingText, lettersOf, nameOfElement, PageData, plainTextOf } from "./page-data.ts";

export const ARTICLE_TYPES = ["NewsArticle", "BlogPosting", "Article"];
const OTHER_TYPES = /"(\w*(?:Article|Posting)|Report|Recipe|Question|Review)"/;
const [LONGEST_NAME, NEARBY] = [80, 400];

function namesOf(value: Value | undefined): string | undefined {
  const names = toList(value).flatMap((one) => plainTextOf(one)?.replace(/^by:? /i, "") ?? []);
  return [...new Set(names.filter((name) => name.length <= LONGEST_NAME && !/^(https?:|@)/.test(name)))].join(", ");
}

function withoutSiteName(title: string, site = ""): string {
  const parts = title.split(/ [|–—·-] /);
  return parts.length > 1 && lettersOf(parts.at(-1) ?? "") === lettersOf(site)
    ? title.slice(0, -3 - (parts.at(-1)?.length ?? 0))
    : title;
}

function whyEmpty(page: Document, body: Element | undefined): { subject: string; fix?: string } {
  const isShell =
    page.named("script").length > 0 &&
    (body ? visibleText(body, undefined, ({ name }) => name === "noscript") : "").length < 100;
  return isShell
    ? { subject: NEEDS_RENDER, fix: "Add render: true to the page type. For a bare URL, --print gives its crawl file." }
    : { subject: NO_CONTENT };
}

export function readArticle(page: Document, locale: Locale): Findings {
  const data = new PageData(page);
  const [body] = page.named("body");
  const thing = once(() => {
    const other = (): string[] =>
      OTHER_TYPES.exec(JSON.stringify(pageDataIn(page.root as Element).jsonLd))?.slice(1) ?? [];
    return data.things(...ARTICLE_TYPES)[0] ?? data.things(...other(), "WebPage")[0];
  });
  const stated = <T extends Value>(key: string, read: (value: Value | undefined) => T | undefined): Source<T> => [
    `schema.org ${key}`,
    () => read(thing()?.[key]),
  ];
  const content = body && findMainContent(body, data.headline(), data.kind());
  if (!content) page.notes.push({ kind: "page", example: page.facts.url, ...whyEmpty(page, body) });
  const origin = content ? nameOfElement(content.root) : "";
  /** The elements just after the headline, where a byline stands. */
  const nearby = once(() => {
    if (content?.isListing) return [];
    const { tree, index = 0 } = data.headline() ?? content?.root ?? {};
    return tree?.between(index, Math.min(tree.end, index + NEARBY * ROW)) ?? [];
  });
  const byline = (): string | undefined => {
    const named = nearby().filter((element) =>
      /\bauthor\b|byline/i.test(
        `${element.attribute("rel")} ${element.attribute("itemprop")} ${element.attribute("class")}`,
      ),
    );
    const innermost = named.filter((element, index) => (named[index + 1]?.index ?? Infinity) >= element.end);
    return innermost.map((element) => namesOf(visibleText(element))).find((name) => name && !/\d/.test(name));
  };
  const date = (written: Value | undefined): string | undefined =>
    typeof written === "string" ? readDate(written, locale, page.facts.fetchedAt, page.language)?.iso : undefined;
  const headline = (): string | undefined => {
    const element = data.headline();
    return element && headingText(element);
  };
  const title = firstOf<string>(
    ["the headline", headline],
    stated("headline", plainTextOf),
    ["meta og:title", () => withoutSiteName(data.meta("og:title") ?? "", data.meta("og:site_name"))],
    ["the title element", () => withoutSiteName(data.windowTitle(), data.meta("og:site_name"))],
  );
  return {
    url: firstOf(["the page's address", () => page.facts.url]),
    title,
    author: firstOf<string>(
      stated("author", namesOf),
      ...["author", "article:author", "dc.creator", "citation_author"].map((name): Source<string> => [
        `meta ${name}`,
        () => namesOf(data.meta(name)),
      ]),
      ["the byline", byline],
    ),
    published: firstOf<string>(
      stated("datePublished", date),
      ...["article:published_time", "datepublished", "date", "pubdate", "dc.date", "citation_date"].map(
        (name): Source<string> => [`meta ${name}`, () => date(data.meta(name))],
      ),
      [
        "a time element by the headline",
        () =>
          date(
            nearby()
              .find(
                (element) =>
                  element.name === "time" &&
                  !/updated|modified/.test(element.attribute("class")?.replace(/.*published.*/, "") ?? ""),
              )
              ?.attribute("datetime"),
          ),
      ],
    ),
    language: firstOf<string>(
      ["the html element", () => page.language],
      ["meta og:locale", () => data.meta("og:locale")?.replace("_", "-")],
      stated("inLanguage", (value) => (isTable(value) ? undefined : plainTextOf(value))),
    ),
    description: firstOf<string>(...data.fromMeta("description", "og:description"), stated("description", plainTextOf)),
    image: firstOf<string>(
      ["meta og:image", () => data.webUrl(data.meta("og:image"))],
      stated("image", (value) => data.webUrl(value)),
      ["meta twitter:image", () => data.webUrl(data.meta("twitter:image"))],
    ),
    text: firstOf([origin, () => content && textLines(content.root, content.isLeftOut)]),
    markdown: firstOf([
      origin,
      () => {
        const markdown =
          content && toMarkdown(content.root, { resolve: (href) => page.resolve(href), isLeftOut: content.isLeftOut });
        return markdown && (headline() ? `# ${escapeHeading(headline() ?? "")}\n\n${markdown}` : markdown);
      },
    ]),
  };
}
