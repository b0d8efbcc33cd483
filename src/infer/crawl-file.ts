// A draft, written as a commented crawl file.
import type * as Tldts from "tldts";
import { lazy } from "../base/lazy.ts";
import type { Document } from "../document/document.ts";
import { collapse } from "../document/tree/text.ts";
import { inlineYaml as inline } from "../plan/inline-yaml.ts";
import { excerpt } from "../values/value.ts";
import type { Draft, DraftField } from "./draft.ts";

const tldts = lazy<typeof Tldts>("tldts");

/** By its domain or, on a bare address, by what the page calls its site. */
function siteNameOf(page: Document): string {
  const stated = page
    .named("meta")
    .find((meta) => meta.attribute("property") === "og:site_name")
    ?.attribute("content");
  const domain = tldts().getDomainWithoutSuffix(page.facts.url, { allowPrivateDomains: true });
  return (
    (domain ?? stated ?? "")
      .toLowerCase()
      .match(/[a-z\d]+/g)
      ?.slice(0, 3)
      .join("-") ?? "crawl"
  );
}

function addressOf(href: string): string {
  const { password } = new URL(href);
  return password ? inline(href).replace(`:${password}@`, () => ":${PASSWORD}@") : inline(href);
}

function fieldLine({ name, options, sample }: DraftField): string {
  const { column, select, jsonld, all, ...steps } = options;
  const isShort = select !== undefined && Object.values(options).filter((value) => value !== undefined).length === 1;
  const line = `      ${inline(name)}: ${inline(isShort ? select : { column, select, jsonld, all, ...steps }).replaceAll("{{", "{ {")}`;
  return `${line.padEnd(62)}  # ${excerpt(collapse(sample), 48)}`.trimEnd();
}

export function writePageType(name: string, page: Document, draft: Draft): string {
  const { auto, render, each, fields, link, paginate } = draft;
  const lines = [
    `  ${inline(name)}:`,
    page.syntax === "xml" && "    as: xml",
    Boolean(render) && `    render: ${inline(render)}`,
    auto !== undefined && `    auto: ${auto}`,
    each !== undefined && `    each: ${inline(each)}`,
    fields.length > 0 && `    fields:${link === undefined ? "" : " &row"}`,
    ...fields.map(fieldLine),
    paginate !== undefined && `    paginate: ${inline(paginate)}`,
  ];
  return lines.filter((line) => line !== false).join("\n");
}

export function writeCrawlFile(urls: string[], page: Document, draft: Draft): string {
  const { summary, each, fields, link } = draft;
  const name = siteNameOf(page);
  const isShop = fields.some(({ options }) => options.type === "price");
  const detail = [
    "  # To read each row's own page too, take the # off these lines and off the last one:",
    `  #   follow: { each: ${inline(each)}, select: ${inline(link)}, to: detail, carry: *row }`,
    "  # detail:",
    `  #   auto: ${isShop ? "product" : "article"}`,
  ];
  const lines = [
    `# Found ${summary}.${fields.length > 0 ? " Each field's comment shows its first value." : ""}`,
    `name: ${inline(name)}`,
    ...(urls.length > 1
      ? ["start:", ...urls.map((url) => `  - ${addressOf(url)}`)]
      : urls.map((url) => `start: ${addressOf(url)}`)),
    "",
    "pages:",
    writePageType(each ? "list" : "page", page, draft),
    ...(link === undefined ? [] : detail),
    "",
    "pipeline:",
    fields.some((field) => field.name === "image_urls") && "  # - images: { store: out/images }",
    `  - export: out/${name}.jsonl`,
    link !== undefined && "  #   from: detail",
  ];
  return lines.filter((line) => line !== false).join("\n");
}
