// A response's bytes as something to select from.
import { isUtf8 } from "node:buffer";
import { TextDecoder } from "@exodus/bytes/encoding.js";
import { ResultType, Sniffer } from "encoding-sniffer/sniffer";
import { escapeText } from "entities/escape";
import type { DateSettings } from "../values/date.ts";
import type { PageFacts } from "../values/expression.ts";
import { Problem } from "../base/problem.ts";
import { resolveUrl, withoutFragment } from "../values/url.ts";
import { toList } from "../values/value.ts";
import { parseJson } from "./json.ts";
import type { Match } from "./selectors/match.ts";
import { Element } from "./tree/nodes.ts";
import { parseHtml } from "./tree/parse.ts";
import { parseXml } from "./tree/standard-parser.ts";
import { tagNamed, VOID } from "./tree/tags.ts";
import type { Tree } from "./tree/tree.ts";

export type Syntax = "html" | "xml" | "json";

/** Something to count in the summary that does not fail the page. */
export interface Note {
  kind: "unreadable" | "link" | "page" | "item" | "hint";
  subject: string;
  example: string;
}

export interface Body {
  /** Text if a browser has decoded it already. */
  content: Buffer | string;
  contentType: string;
  forcedEncoding?: string | undefined;
}

/** What fields and links need to know of the page that they are read from. */
export interface Surroundings {
  readonly facts: PageFacts;
  readonly notes: Note[];
  readonly language: string;
  resolve(href: string): URL | null;
}

export type Locale = Omit<DateSettings, "format">;

/** Browsers look at 1,024 bytes, but start again if they meet a `meta` later in the head. */
const SNIFFED_BYTES = 65_536;
const UTF8 = /^utf-8$/i;
const SNIFFED_FIRST = 64;

function encodingOf({ content, contentType, forcedEncoding }: Body, isJson: boolean): string {
  if (typeof content === "string") return forcedEncoding ?? "utf-8";
  const sniffer = new Sniffer({
    defaultEncoding: "utf-8",
    maxBytes: SNIFFED_BYTES,
    userEncoding: forcedEncoding,
    transportLayerEncodingLabel: /charset\s*=\s*["']?([\w:.-]+)/i.exec(contentType)?.[1],
  });
  sniffer.write(content.subarray(0, 3));
  // Left to itself, the sniffer reads on after it has its answer.
  const end = isJson ? 0 : Math.min(content.length, SNIFFED_BYTES);
  for (let at = 3, to = SNIFFED_FIRST; at < end && sniffer.resultType >= ResultType.XML_ENCODING; at = to, to *= 2)
    sniffer.write(content.subarray(at, to));
  if (sniffer.encoding === "replacement") throw new Problem("the page is in an encoding that browsers refuse to read");
  return sniffer.encoding;
}

export function decode(body: Body, isJson = false, encoding = encodingOf(body, isJson)): string {
  return typeof body.content === "string" ? body.content : new TextDecoder(encoding).decode(body.content);
}

export function syntaxOf(contentType: string): Syntax {
  const type = contentType.split(";", 1)[0]?.trim().toLowerCase() ?? "";
  if (/[/+]json$/.test(type)) return "json";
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
  if (syntax !== "json") return (syntax === "xml" ? parseXml(text) : parseHtml(text)).root;
  const value = parseJson(text);
  if (value instanceof Problem) throw new Problem("the reply is not JSON", value.message);
  return value;
}

export class Document implements Surroundings {
  readonly facts: PageFacts;
  readonly notes: Note[] = [];
  readonly root: Match;
  readonly syntax: Syntax;
  readonly encoding: string;
  private baseUrl: string | undefined;
  private readonly resolved = new Map<string, URL | null>();

  constructor(body: Body, syntax: Syntax, facts: PageFacts) {
    const encoding = encodingOf(body, syntax === "json");
    if (UTF8.test(encoding) && typeof body.content !== "string" && !isUtf8(body.content)) {
      this.notes.push({
        kind: "page",
        subject: "not valid UTF-8, so some text is garbled; set http.encoding",
        example: facts.url,
      });
    }
    this.root = parse(body, syntax, encoding);
    this.syntax = syntax;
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
  resolve(href: string): URL | null {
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
