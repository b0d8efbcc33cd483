// The standard's tokenizer, over a page's bytes. It copies nothing: each token is a pair of offsets.
import type { Builder } from "./builder.ts";
import {
  APOSTROPHE,
  BANG,
  classAt,
  DASH,
  ENDS_ATTRIBUTE_NAME,
  ENDS_TAG_NAME,
  ENDS_VALUE,
  EQUALS,
  GREATER,
  LESS,
  LETTER,
  nextOfClass,
  pastSpace,
  QUESTION,
  QUOTE,
  SLASH,
  SPACE,
  spellsName,
} from "./bytes.ts";
import { asciiLower, type Markup } from "./markup.ts";
import { giveUp } from "./open-elements.ts";
import { endOfRawText } from "./raw-text.ts";
import { VERBATIM } from "./rows.ts";
import { FOREIGN, HOLDS_HTML, IN_MATH, RAW_TEXT, type Tag, tagNamed } from "./tags.ts";

const HASH_BITS = 10;

/** The names met lately, by their hash. Finding one here takes no new string. */
const recentTags = Array.from({ length: 1 << HASH_BITS }, () => ({ spelling: new Uint8Array(0), tag: tagNamed("") }));

export class Scanner {
  private readonly builder: Builder;
  private readonly markup: Markup;
  private readonly bytes: Buffer;
  /** Of the last `>`. A search that ends at one and starts no later than this needs no other limit. */
  private readonly last: number;
  private isSelfClosing = false;
  private nameEnd = 0;

  constructor(builder: Builder) {
    this.builder = builder;
    this.markup = builder.tree.markup;
    this.bytes = this.markup.bytes;
    this.last = this.bytes.lastIndexOf(GREATER);
  }

  scan(): void {
    const { builder, bytes, markup, last } = this;
    if (bytes.includes(0)) giveUp("a zero byte");
    let textStart = 0;
    for (let at = 0; at < last;) {
      if (bytes[at] !== LESS && ((at = markup.find(LESS, at)) < 0 || at > last)) break;
      const next = bytes[at + 1] as number;
      const isStartTag = classAt(bytes, at + 1) & LETTER;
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
    if (bytes.includes(LESS, Math.max(textStart, last))) giveUp("the page ends inside a tag");
    if (textStart < bytes.length) builder.text(textStart, bytes.length);
    builder.finish();
  }

  // Each of these gives the offset past what it has read.

  private startTag(start: number): number {
    const { builder } = this;
    const tag = this.tagAt(start);
    const end = this.attributes(this.nameEnd);
    builder.startTag(tag, this.isSelfClosing, end);
    if (!(tag.traits & RAW_TEXT) || builder.current.traits & FOREIGN || builder.current.name !== tag.name) return end;
    const textEnd = endOfRawText(this.markup, end, tag.name);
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
    const { builder, bytes, markup } = this;
    if (markup.has("!--", start)) return this.comment(start + 3);
    if (bytes[start] === QUESTION) return this.bogusComment(start);
    if (markup.has("![CDATA[", start) && builder.current.traits & FOREIGN) return this.characterData(start + 8);
    if (!spellsName(bytes, start, "!doctype")) return this.bogusComment(start + 1);
    const end = markup.find(GREATER, start);
    builder.doctype(markup.slice(start + 1, end));
    return end + 1;
  }

  private comment(start: number): number {
    const { builder, bytes, markup } = this;
    // The opening dashes may be the closing ones too, as in `<!-->`.
    for (let end = markup.find(GREATER, start); end >= 0; end = markup.find(GREATER, end + 1)) {
      const dashes = end - (bytes[end - 1] === BANG && end >= start + 3 ? 3 : 2);
      if (bytes[dashes] !== DASH || bytes[dashes + 1] !== DASH) continue;
      builder.comment(start, Math.max(start, dashes));
      return end + 1;
    }
    return giveUp("the page ends inside a comment");
  }

  private characterData(start: number): number {
    const end = this.bytes.indexOf("]]>", start);
    if (end < 0 || this.builder.current.traits & (HOLDS_HTML | IN_MATH)) giveUp("CDATA");
    if (end > start) this.builder.addText(start, end, VERBATIM);
    return end + 3;
  }

  private bogusComment(start: number): number {
    const end = this.markup.find(GREATER, start);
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
      const nameEnd = nextOfClass(bytes, at + 1, ENDS_ATTRIBUTE_NAME);
      at = pastSpace(bytes, nameEnd);
      if (bytes[at] !== EQUALS) {
        markup.addAttribute(name, nameEnd, 0, 0);
        continue;
      }
      const value = pastSpace(bytes, at + 1);
      const quote = bytes[value];
      if (quote === QUOTE || quote === APOSTROPHE) {
        at = markup.find(quote, value + 1);
        if (at < 0 || at > this.last) giveUp("the page ends inside a tag");
        markup.addAttribute(name, nameEnd, value + 1, at++);
      } else markup.addAttribute(name, nameEnd, value, (at = nextOfClass(bytes, value, ENDS_VALUE)));
    }
    return at + 1;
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
