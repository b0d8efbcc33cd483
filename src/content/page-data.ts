// What a page says of itself in its head and its structured data.
import { decodeHTML } from "entities/decode";
import { once } from "../base/lazy.ts";
import type { Document } from "../document/document.ts";
import { pageDataIn, searchLinkedData } from "../document/linked-data.ts";
import { findAll, isObject } from "../document/selectors/match.ts";
import type { Element } from "../document/tree/nodes.ts";
import { parseHtml } from "../document/tree/parse.ts";
import { collapse, textContent, visibleText } from "../document/tree/text.ts";
import { isTable, type Item, toList, type Value } from "../values/value.ts";
import type { Source } from "./findings.ts";

export type PageKind = "thread" | "article" | "product" | undefined;

const MOST_HEADINGS = 60;

/** Sites put entities and markup into their structured data. */
export function plainTextOf(value: Value | undefined): string | undefined {
  const [first] = toList(value);
  if (isTable(first)) return plainTextOf(first.name);
  if (typeof first !== "string") return typeof first === "number" ? String(first) : undefined;
  const text = decodeHTML(first);
  return (/<\/?[a-z][^<>]*>/i.test(text) ? visibleText(parseHtml(`<body>${text}`).root) : collapse(text)) || undefined;
}

/** Only letters and digits, for comparing two spellings of a title. */
export const lettersOf = (text: string): string => text.toLowerCase().replaceAll(/[^\p{L}\p{N}]+/gu, "");

export const headingText = (heading: Element): string =>
  visibleText(heading).replace(/\s*(¶|🔗|\u200b|(?<!\b\w)#)$/u, "");

export function nameOfElement(element: Element): string {
  const [id, name] = [element.attribute("id"), element.attribute("class")?.trim().split(/\s+/, 1)[0]];
  return element.name + (id ? `#${id}` : name ? `.${name}` : "");
}

export class PageData {
  private readonly page: Document;
  private readonly metas = new Map<string, string>();

  constructor(page: Document) {
    this.page = page;
    for (const element of page.named("meta")) {
      const name = (
        element.attribute("property") ??
        element.attribute("name") ??
        element.attribute("itemprop")
      )?.toLowerCase();
      const content = name && collapse(element.attribute("content") ?? "");
      if (content && !this.metas.has(name)) this.metas.set(name, content);
    }
  }

  readonly windowTitle = once(() => {
    const title = this.page.named("title").find(({ parent }) => parent?.name !== "svg");
    return title ? collapse(textContent(title)) : "";
  });

  /** The heading that the page's own title repeats. The first h1 is often the site's name. */
  readonly headline = once((): Element | undefined => {
    const titles = [this.windowTitle(), this.meta("og:title") ?? ""].map(lettersOf);
    const site = lettersOf(this.meta("og:site_name") ?? "");
    const [firsts, seconds] = ["h1", "h2"].map((name) =>
      this.page
        .named(name)
        .slice(0, MOST_HEADINGS)
        .map((element) => ({ element, letters: lettersOf(headingText(element)) }))
        .filter(({ letters }) => letters !== "" && letters !== site),
    );
    const repeated = (headings: typeof firsts = [], share: number): Element | undefined =>
      headings
        .filter(({ letters }) =>
          titles.some((title) => title.includes(letters) && letters.length >= share * title.length),
        )
        .toSorted((a, b) => b.letters.length - a.letters.length)[0]?.element;
    return repeated(firsts, 0.5) ?? repeated(seconds, 0.5) ?? repeated(firsts, 0) ?? firsts?.[0]?.element;
  });

  /** The kind of page that it says it is. */
  readonly kind = once((): PageKind => {
    const root = this.page.root as Element;
    const types = `${JSON.stringify(pageDataIn(root).jsonLd)
      .match(/"@type":\[?"\w+/g)
      ?.join()} ${this.page.elements.flatMap((element) => element.attribute("itemtype") ?? []).join()}`;
    if (/DiscussionForumPosting|QAPage/.test(types)) return "thread";
    if (/product/.test(this.meta("og:type") ?? "") || (/Product\b/.test(types) && !/Article|BlogPosting/.test(types)))
      return "product";
    return this.meta("og:type") === "article" || /Article|BlogPosting/.test(types) ? "article" : undefined;
  });

  meta(name: string): string | undefined {
    return this.metas.get(name);
  }

  fromMeta(...names: string[]): Source<string>[] {
    return names.map((name) => [`meta ${name}`, () => this.meta(name)]);
  }

  /** The page's own things of these schema.org types, from JSON-LD or microdata. */
  things(...types: string[]): Item[] {
    return types.flatMap((type) => findAll(searchLinkedData(type, false), this.page.root).filter(isObject));
  }

  /** Those of its lists too. */
  allThings(type: string): Item[] {
    return findAll(searchLinkedData(type, true), this.page.root).filter(isObject);
  }

  webUrl(value: Value | undefined): string | undefined {
    const [first] = toList(value);
    if (isTable(first)) return this.webUrl(first.url ?? first.contentUrl);
    const url = typeof first === "string" && first.trim() !== "" ? this.page.resolve(first.trim()) : null;
    return url?.protocol.startsWith("http") ? url.href : undefined;
  }
}
