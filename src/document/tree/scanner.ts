// The standard's tokenizer, over a page's bytes. It copies nothing: each token is a pair of offsets.
import type { Builder } from "./builder.ts";
import { asciiLower, type Markup } from "./markup.ts";
import { giveUp } from "./open-elements.ts";
import { endOfRawText } from "./raw-text.ts";
import { VERBATIM } from "./rows.ts";
import { FOREIGN, HOLDS_HTML, IN_MATH, RAW_TEXT, type Tag, tagNamed } from "./tags.ts";

const [BANG, QUOTE, APOSTROPHE, SLASH, LESS, EQUALS, GREATER, QUESTION] = [33, 34, 39, 47, 60, 61, 62, 63] as const;
const [SPACE, ENDS_TAG_NAME, ENDS_ATTRIBUTE_NAME, ENDS_VALUE, LETTER] = [1, 2, 4, 8, 16] as const;
const COMMENT_END = /--!?>/g;
const HASH_BITS = 10;

const CLASSES = Uint8Array.from({ length: 256 }, (_, code) => {
  const character = String.fromCharCode(code);
  if (/[a-z]/i.test(character)) return LETTER;
  if (/[ \t\n\f\r]/.test(character)) return SPACE | ENDS_TAG_NAME | ENDS_ATTRIBUTE_NAME | ENDS_VALUE;
  if (code === GREATER) return ENDS_TAG_NAME | ENDS_ATTRIBUTE_NAME | ENDS_VALUE;
  return code === SLASH ? ENDS_TAG_NAME | ENDS_ATTRIBUTE_NAME : code === EQUALS ? ENDS_ATTRIBUTE_NAME : 0;
});

/** The names met lately, by their hash. Finding one here takes no new string. */
const recentTags = Array.from({ length: 1 << HASH_BITS }, () => ({ spelling: new Uint8Array(0), tag: tagNamed("") }));

function classAt(bytes: Uint8Array, at: number): number {
  return CLASSES[bytes[at] as number] as number;
}

export class Scanner {
  private readonly builder: Builder;
  private readonly markup: Markup;
  private readonly bytes: Uint8Array;
  private readonly source: string;
  /** Of the last `>`. A search that ends at one and starts no later than this needs no other limit. */
  private readonly last: number;
  private isSelfClosing = false;
  private nameEnd = 0;

  constructor(builder: Builder) {
    this.builder = builder;
    this.markup = builder.tree.markup;
    this.bytes = this.markup.bytes;
    this.source = this.markup.source;
    this.last = this.source.lastIndexOf(">");
  }

  scan(): void {
    const { builder, bytes, source, last } = this;
    if (source.includes("\0")) giveUp("a zero byte");
    let textStart = 0;
    for (let at = 0; at < last;) {
      if (bytes[at] !== LESS && ((at = source.indexOf("<", at)) < 0 || at > last)) break;
      const next = bytes[at + 1] as number;
      const isStartTag = (CLASSES[next] as number) & LETTER;
      if (!isStartTag && next !== SLASH && next !== BANG && next !== QUESTION) {
        at++;
        continue;
      }
      if (at > textStart) builder.text(textStart, at);
      textStart = at = isStartTag
        ? this.startTag(at + 1)
        : next === SLASH
          ? this.endTag(at + 2)
          : this.declaration(at + 1);
    }
    if (source.includes("<", Math.max(textStart, last))) giveUp("the page ends inside a tag");
    if (textStart < source.length) builder.text(textStart, source.length);
    builder.finish();
  }

  // Each of these gives the offset past what it has read.

  private startTag(start: number): number {
    const { builder } = this;
    const tag = this.tagAt(start);
    const end = this.attributes(this.nameEnd);
    builder.startTag(tag, this.isSelfClosing, end);
    if (!(tag.traits & RAW_TEXT) || builder.current.traits & FOREIGN || builder.current.name !== tag.name) return end;
    const textEnd = endOfRawText(this.source, end, tag.name);
    if (textEnd > end) builder.text(end, textEnd);
    return textEnd;
  }

  private endTag(start: number): number {
    const { builder, bytes } = this;
    if (!(classAt(bytes, start) & LETTER)) return bytes[start] === GREATER ? start + 1 : this.bogusComment(start);
    const tag = this.tagAt(start);
    const end = bytes[this.nameEnd] === GREATER ? this.nameEnd + 1 : this.attributes(this.nameEnd);
    builder.endTag(tag);
    return end;
  }

  private declaration(start: number): number {
    const { builder, source } = this;
    if (source.startsWith("!--", start)) return this.comment(start + 3);
    if (source[start] === "?") return this.bogusComment(start);
    if (source.startsWith("![CDATA[", start) && builder.current.traits & FOREIGN) return this.characterData(start + 8);
    if (source.slice(start, start + 8).toLowerCase() !== "!doctype") return this.bogusComment(start + 1);
    const end = source.indexOf(">", start);
    builder.doctype(source.slice(start + 1, end));
    return end + 1;
  }

  private comment(start: number): number {
    const { builder, source } = this;
    const emptyLength = source[start] === ">" ? 1 : source.startsWith("->", start) ? 2 : 0;
    COMMENT_END.lastIndex = start;
    if (emptyLength === 0 && !COMMENT_END.test(source)) giveUp("the page ends inside a comment");
    const end = emptyLength > 0 ? start + emptyLength : COMMENT_END.lastIndex;
    builder.comment(start, emptyLength > 0 ? start : end - (source[end - 2] === "!" ? 4 : 3));
    return end;
  }

  private characterData(start: number): number {
    const end = this.source.indexOf("]]>", start);
    if (end < 0 || this.builder.current.traits & (HOLDS_HTML | IN_MATH)) giveUp("CDATA");
    if (end > start) this.builder.addText(start, end, VERBATIM);
    return end + 3;
  }

  private bogusComment(start: number): number {
    const end = this.source.indexOf(">", start);
    this.builder.comment(start, end);
    return end + 1;
  }

  private attributes(start: number): number {
    const { bytes, markup } = this;
    this.builder.firstSpan = markup.spans.length;
    this.isSelfClosing = false;
    let at = start;
    for (let code = bytes[at]; code !== GREATER; code = bytes[at]) {
      this.isSelfClosing = code === SLASH;
      if (code === SLASH || classAt(bytes, at) & SPACE) {
        at++;
        continue;
      }
      const name = at;
      const nameEnd = this.endOf(at + 1, ENDS_ATTRIBUTE_NAME);
      at = this.pastSpace(nameEnd);
      if (bytes[at] !== EQUALS) {
        markup.addAttribute(name, nameEnd, 0, 0);
        continue;
      }
      const value = this.pastSpace(at + 1);
      const quote = bytes[value];
      if (quote === QUOTE || quote === APOSTROPHE) {
        at = this.source.indexOf(quote === QUOTE ? '"' : "'", value + 1);
        if (at < 0 || at > this.last) giveUp("the page ends inside a tag");
        markup.addAttribute(name, nameEnd, value + 1, at++);
      } else markup.addAttribute(name, nameEnd, value, (at = this.endOf(value, ENDS_VALUE)));
    }
    return at + 1;
  }

  private endOf(start: number, ending: number): number {
    const { bytes } = this;
    let at = start;
    while (!(classAt(bytes, at) & ending)) at++;
    return at;
  }

  private pastSpace(start: number): number {
    const { bytes } = this;
    let at = start;
    while (classAt(bytes, at) & SPACE) at++;
    return at;
  }

  private tagAt(start: number): Tag {
    const { bytes } = this;
    let end = start;
    let hash = 0;
    while (!(classAt(bytes, end) & ENDS_TAG_NAME)) hash = Math.imul(hash + (bytes[end++] as number), 0x9e3779b1);
    this.nameEnd = end;
    const recent = recentTags[hash >>> (32 - HASH_BITS)] as (typeof recentTags)[number];
    const { spelling } = recent;
    let same = 0;
    if (spelling.length === end - start)
      while (same < spelling.length && spelling[same] === bytes[start + same]) same++;
    if (same === end - start) return recent.tag;
    recent.spelling = new Uint8Array(bytes.subarray(start, end));
    return (recent.tag = tagNamed(asciiLower(this.markup.slice(start, end))));
  }
}
