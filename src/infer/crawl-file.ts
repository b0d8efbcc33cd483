// A draft, written as a commented crawl file.
import { stringify } from "yaml";
import type { Document } from "../document/document.ts";
import { collapse } from "../document/tree/text.ts";
import { excerpt } from "../values/value.ts";
import type { Draft, DraftField } from "./draft.ts";

/** One line of YAML. What comes from a page must not be read as a variable or a template. */
function inline(value: unknown): string {
  return stringify(value, { collectionStyle: "flow", lineWidth: 0, blockQuote: false })
    .trim()
    .replaceAll("${", "$$${")
    .replaceAll("{{", "{ {");
}

function fieldLine({ name, options, sample }: DraftField): string {
  const isShort = Object.values(options).filter((value) => value !== undefined).length === 1;
  const line = `      ${inline(name)}: ${inline(isShort ? options.select : options)}`;
  return `${line.padEnd(62)}  # ${excerpt(collapse(sample), 48)}`.trimEnd();
}

export function writeCrawlFile(url: URL, page: Document, { summary, each, fields, link, paginate }: Draft): string {
  const name = /([a-z][\w-]*)(\.\w{2,3})?\.[a-z]+$/.exec(url.hostname.replace(/^www\./, ""))?.[1] ?? "crawl";
  const has = (field: string): boolean => fields.some((one) => one.name === field);
  const password = url.password ? `:\${PASSWORD}@` : undefined;
  const lines = [
    `# Found ${summary}. Each field's comment shows its first value.`,
    `name: ${inline(name)}`,
    `start: ${password ? inline(url.href).replace(`:${url.password}@`, password) : inline(url.href)}`,
    "",
    "pages:",
    `  ${each ? "list" : "page"}:`,
    page.syntax === "xml" && "    as: xml",
    each !== undefined && `    each: ${inline(each)}`,
    "    fields:",
    ...fields.map(fieldLine),
    paginate !== undefined && `    paginate: ${inline(paginate)}`,
    ...(link === undefined
      ? []
      : [
          "  # To read each row's own page too, take the # off these lines:",
          `  #   follow: [${inline({ each, select: link, to: "detail" })}]`,
          "  # detail:",
          "  #   fields:",
          "  #     title: h1",
        ]),
    "",
    "pipeline:",
    has("image_urls") && "  # - images: { store: out/images }",
    `  - export: out/${name}.jsonl`,
  ];
  return lines.filter((line) => line !== false).join("\n");
}
