// `auto`: the fields that a page gives by itself. A crawl file's `auto` is turned into such fields before it is compiled.
import { suggest } from "../base/nearest.ts";
import { readArticle } from "../content/article.ts";
import type { Findings } from "../content/findings.ts";
import { readProduct } from "../content/product.ts";
import { Document, type Locale } from "../document/document.ts";
import type { Place } from "../schema/place.ts";
import type { FieldKind, Value } from "../values/value.ts";
import type { FieldOptions, Fields } from "./field-options.ts";
import type { PageOptions } from "./page-options.ts";

type Auto = NonNullable<FieldOptions["auto"]>;

const FIELDS: Record<Auto["kind"], Record<string, FieldKind>> = {
  article: {
    url: "text",
    title: "text",
    author: "text",
    published: "date",
    language: "text",
    description: "text",
    image: "text",
    text: "text",
    markdown: "text",
  },
  product: {
    url: "text",
    name: "text",
    brand: "text",
    sku: "text",
    gtin: "text",
    price: "number",
    currency: "text",
    in_stock: "boolean",
    description: "text",
    image_urls: "text[]",
  },
};

const READERS = { article: readArticle, product: readProduct };
const found = new WeakMap<Document, Findings | undefined>();

/** Gives nothing for a page that has no such thing. */
export function findingsOn(page: Document, kind: Auto["kind"], locale: Locale): Findings | undefined {
  if (!found.has(page)) found.set(page, page.syntax === "html" ? READERS[kind](page, locale) : undefined);
  return found.get(page);
}

export function kindOfAuto({ kind, name }: Auto): FieldKind {
  return FIELDS[kind][name] ?? "any";
}

export function compileAuto(auto: Auto, locale: Locale): (row: { page: object; found: boolean }) => Value {
  return (row) => {
    const findings = row.page instanceof Document ? findingsOn(row.page, auto.kind, locale) : undefined;
    row.found = true;
    return findings?.[auto.name]?.()?.value ?? (kindOfAuto(auto).endsWith("[]") ? [] : null);
  };
}

/** `written.fields` may hold `null`, which takes a field away. */
export function withAutoFields(written: PageOptions, place: Place): PageOptions {
  const { auto: kind, each, as } = written;
  const own = Object.entries((written.fields ?? {}) as Record<string, Fields[string] | null>);
  const names = kind ? Object.keys(FIELDS[kind]) : [];
  for (const [name] of own.filter(([one, field]) => field === null && !names.includes(one)))
    place
      .at("fields", name)
      .reportKey(
        kind ? `auto: ${kind} has no field ${name} to take away.` : `${name} has no value.`,
        kind ? suggest(name, names, "fields") : "Give it a selector.",
      );
  if (kind && each !== undefined)
    place.at("each").reportKey("each has no meaning beside auto, which gives one item a page.");
  if (kind && as && as !== "html" && as !== "pdf") place.at("as").reportKey(`auto cannot read ${as}.`);
  const all = new Map([...(kind ? names.map((name) => [name, { auto: { kind, name } }] as const) : []), ...own]);
  const fields = Object.fromEntries([...all].filter(([, field]) => field !== null)) as Fields;
  return all.size > 0 ? { ...written, fields } : written;
}
