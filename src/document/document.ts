// A response's bytes as something to select from.
import { isUtf8 } from "node:buffer";
import { escapeText } from "entities/escape";
import type { DateSettings } from "../values/dates/date.ts";
import type { PageFacts } from "../values/expression.ts";
import { Problem } from "../base/problem.ts";
import { resolveUrl, withoutFragment } from "../values/url.ts";
import { toList, type Value } from "../values/value.ts";
import { type Body, decode, encodingOf } from "./encoding.ts";
import { parseLooseJson } from "./loose-json.ts";
import { parseCsv, parseJsonLines } from "./records.ts";
import { withPlainEntities } from "./xml-text.ts";
import type { Match } from "./selectors/match.ts";
import { Element } from "./tree/nodes.ts";
import { parseHtml } from "./tree/parse.ts";
import { parseXml } from "./tree/standard-parser.ts";
import { tagNamed, VOID } from "./tree/tags.ts";
import type { Tree } from "./tree/tree.ts";

export type Syntax = "html" | "xml" | "json" | "csv" | "jsonl";

/** Something to count in the summary that does not fail the page. */
export interface Note {
  kind: "unreadable" | "link" | "page" | "item" | "hint";
  subject: string;
  example: string;
  fix?: string | undefined;
}

/** What fields and links need to know of the page that they are read from. */
export interface Surroundings {
  readonly facts: PageFacts;
  readonly notes: Note[];
  readonly language: string;
  /** `at` is where in the page the address stands, if that is known. */
  resolve(href: string, at?: Element): URL | null;
}

export type Locale = Omit<DateSettings, "format">;

const UTF8 = /^utf-8$/i;

export function isRecords(syntax: string | undefined): boolean {
  return syntax === "csv" || syntax === "jsonl";
}

export function syntaxOf(contentType: string): Syntax {
  const type = contentType.split(";", 1)[0]?.trim().toLowerCase() ?? "";
  if (/[/+]json$/.test(type)) return "json";
  if (/\/(x-)?(nd-?json|json-?l(ines)?)$/.test(type)) return "jsonl";
  if (/\/(x-)?(csv|tsv|(tab|comma)-separated-values)$/.test(type)) return "csv";
  return /[/+]xml$/.test(type) && !type.includes("xhtml") ? "xml" : "html";
}

const XML_FORMS = /<([a-z][\w:-]*)(?:\s[^<>]*)?\/>|<script\b[^]*?(?:<\/script|$)|<!\[CDATA\[([^]*?)(?:\]\]>|$)/g;

/** In XHTML, `<script/>` is whole and CDATA is text. Read as HTML, one would swallow the page and the other be lost. */
function xhtmlAsHtml(xhtml: string): string {
  return xhtml.replaceAll(XML_FORMS, (whole, name?: string, data?: string) => {
    if (data !== undefined) return escapeText(data);
    return name === undefined || tagNamed(name).traits & VOID ? whole : `${whole.slice(0, -2)}></${name}>`;
  });
}

function parse(body: Body, syntax: Syntax, encoding: string): Match {
  const { content } = body;
  if (syntax === "html" && /xhtml\+xml/i.test(body.contentType))
    return parseHtml(xhtmlAsHtml(decode(body, false, encoding))).root;
  if (syntax === "html" && typeof content !== "string" && UTF8.test(encoding)) {
    return parseHtml(content.subarray(content.toString("latin1", 0, 3) === "\xef\xbb\xbf" ? 3 : 0)).root;
  }
  const text = decode(body, false, encoding);
  if (syntax === "html") return parseHtml(text).root;
  if (syntax === "xml") {
    const { root, elements } = parseXml(withPlainEntities(text));
    const [top, inner] = elements;
    if (top && inner && !text.includes(`</${top.name}`)) throw new Problem("the reply is cut short");
    return root;
  }
  const value = parseLooseJson(text);
  if (value instanceof Problem) throw new Problem("the reply is not JSON", value.message);
  return value;
}

function xmlBaseOf(element: Element | null, url: string): string {
  const outer = element?.parent ? xmlBaseOf(element.parent, url) : url;
  const base = element?.parent ? element.attribute("xml:base") : undefined;
  return (base !== undefined && URL.parse(base, outer)?.href) || outer;
}

export class Document implements Surroundings {
  readonly facts: PageFacts;
  readonly notes: Note[] = [];
  readonly root: Match;
  /** For CSV and JSON Lines, which are then a JSON list like any other. */
  readonly records: Value[] | undefined;
  readonly syntax: Syntax;
  readonly encoding: string;
  private baseUrl: string | undefined;
  private readonly resolved = new Map<string, URL | null>();

  /** `headings` are the columns that will be read, by which a CSV's header is told from a title. */
  constructor(body: Body, syntax: Syntax, facts: PageFacts, headings: string[] = []) {
    const encoding = encodingOf(body, syntax !== "html" && syntax !== "xml");
    if (UTF8.test(encoding) && typeof body.content !== "string" && !isUtf8(body.content)) {
      this.notes.push({
        kind: "page",
        subject: "not valid UTF-8, so some text is garbled; set http.encoding",
        example: facts.url,
      });
    }
    const text = isRecords(syntax) ? decode(body, true, encoding) : undefined;
    const { records, faults = [] } =
      text === undefined ? {} : syntax === "csv" ? parseCsv(text, headings) : parseJsonLines(text);
    for (const subject of faults) this.notes.push({ kind: "item", subject, example: facts.url });
    this.records = records;
    this.root = records ?? parse(body, syntax, encoding);
    this.syntax = records ? "json" : syntax;
    this.encoding = encoding;
    this.facts = facts;
  }

  get tree(): Tree | undefined {
    return this.root instanceof Element ? this.root.tree : undefined;
  }

  get elements(): Element[] {
    return this.tree?.elements ?? [];
  }

  named(name: string): Element[] {
    return this.tree?.between(0, this.tree.end, name) ?? [];
  }

  get language(): string {
    const top = this.syntax === "html" ? this.tree?.top : undefined;
    return (top?.attribute("lang") ?? top?.attribute("xml:lang") ?? "").trim();
  }

  /** The caller must not change the result, which is shared. */
  resolve(href: string, at?: Element): URL | null {
    if (at?.tree.isXml) return URL.parse(href, xmlBaseOf(at, this.facts.url));
    let url = this.resolved.get(href);
    if (url !== undefined) return url;
    if (this.baseUrl === undefined) {
      const base = this.named("base").find((element) => element.attribute("href") !== undefined);
      const declared = base ? resolveUrl(base.attribute("href") ?? "", this.facts.url, this.encoding) : null;
      this.baseUrl = declared && !/^(data|javascript):/.test(declared.href) ? declared.href : this.facts.url;
    }
    this.resolved.set(href, (url = resolveUrl(href, this.baseUrl, this.encoding)));
    return url;
  }

  /** Where a `Refresh` header, or its `meta`, leads. One inside `noscript` is for browsers without scripts, and is no redirect. */
  refresh(header: string | undefined): { seconds: number; url: string } | undefined {
    const orders = toList(header);
    for (const element of this.named("meta")) {
      if (element.attribute("http-equiv")?.toLowerCase() !== "refresh") continue;
      let outer = element.parent;
      while (outer && outer.name !== "noscript") outer = outer.parent;
      if (!outer) orders.push(element.attribute("content") ?? "");
    }
    for (const order of orders) {
      const parts = /^\s*(\d+)[\d.]*(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.+))/is.exec(order);
      const url = parts && this.resolve(parts[2] ?? parts[3] ?? parts[4] ?? "");
      if (url && withoutFragment(url.href) !== this.facts.url) return { seconds: Number(parts[1]), url: url.href };
    }
    return undefined;
  }
}
