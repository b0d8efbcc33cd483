// The standard's tokenizer, over a page's bytes. It copies nothing: each token is a pair of offsets.
import type { Builder } from "./builder.ts";
import { asciiLower, type Markup } from "./markup.ts";
import { giveUp } from "./open-elements.ts";
import { endOfRawText } from "./raw-text.ts";
import { FOREIGN, RAW_TEXT, type Tag, tagNamed } from "./tags.ts";

const [BANG, QUOTE, APOSTROPHE, SLASH, LESS, EQUALS, GREATER, QUESTION] = [33, 34, 39, 47, 60, 61, 62, 63] as const;
const [SPACE, ENDS_TAG_NAME, ENDS_ATTRIBUTE_NAME, ENDS_VALUE, LETTER] = [1, 2, 4, 8, 16] as const;
const COMMENT_END = /--!?>/g;
const MOST_SHORT_NAMES = 1000;

const CLASSES = Uint8Array.from({ length: 256 }, (_, code) => {
  const character = String.fromCharCode(code);
  if (/[a-z]/i.test(character)) return LETTER;
  if (/[ \t\n\f\r]/.test(character)) return SPACE | ENDS_TAG_NAME | ENDS_ATTRIBUTE_NAME | ENDS_VALUE;
  if (code === GREATER) return ENDS_TAG_NAME | ENDS_ATTRIBUTE_NAME | ENDS_VALUE;
  return code === SLASH ? ENDS_TAG_NAME | ENDS_ATTRIBUTE_NAME : code === EQUALS ? ENDS_ATTRIBUTE_NAME : 0;
});

/** Most names are short, and are looked up by a number made of their characters. */
const shortNames = new Map<number, Tag>();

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
    if (source.includes("<", last + 1)) giveUp("the page ends inside a tag");
    let textStart = 0;
    for (let at = 0; at < last;) {
      if (bytes[at] !== LESS && (at = source.indexOf("<", at)) < 0) break;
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
    if (textStart < source.length) builder.text(textStart, source.length);
    builder.finish();
  }

  // Each of these gives the offset past what it has read.

  private startTag(start: number): number {
    const { builder } = this;
    const nameEnd = this.endOf(start, ENDS_TAG_NAME);
    const tag = this.tagAt(start, nameEnd);
    const end = this.attributes(nameEnd);
    builder.startTag(tag, this.isSelfClosing, end);
    if (!(tag.traits & RAW_TEXT) || builder.current.traits & FOREIGN || builder.current.name !== tag.name) return end;
    const textEnd = endOfRawText(this.source, end, tag.name);
    if (textEnd > end) builder.text(end, textEnd);
    return textEnd;
  }

  private endTag(start: number): number {
    const { builder, bytes } = this;
    if (!(classAt(bytes, start) & LETTER)) return bytes[start] === GREATER ? start + 1 : this.bogusComment(start);
    const nameEnd = this.endOf(start, ENDS_TAG_NAME);
    const tag = this.tagAt(start, nameEnd);
    const end = this.attributes(nameEnd);
    builder.endTag(tag);
    return end;
  }

  private declaration(start: number): number {
    const { builder, source } = this;
    if (source.startsWith("!--", start)) return this.comment(start + 3);
    if (source[start] === "?") return this.bogusComment(start);
    if (source.startsWith("![CDATA[", start) && builder.current.traits & FOREIGN) giveUp("CDATA");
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

  private tagAt(start: number, end: number): Tag {
    const { bytes } = this;
    let code = end - start <= 6 ? 0 : -1;
    for (let index = start; index < end && code >= 0; index++) {
      const byte = bytes[index] as number;
      // The digits of h1 to h5 take the places past z.
      const place = byte >= 97 && byte <= 122 ? byte - 96 : byte >= 49 && byte <= 53 ? byte - 22 : -1;
      code = place < 0 ? -1 : code * 32 + place;
    }
    const known = shortNames.get(code);
    if (known) return known;
    const tag = tagNamed(asciiLower(this.markup.slice(start, end)));
    if (code >= 0 && shortNames.size < MOST_SHORT_NAMES) shortNames.set(code, tag);
    return tag;
  }
}
