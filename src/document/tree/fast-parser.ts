// Builds a browser's tree straight from htmlparser2's tokens, for the markup that most pages keep to.
import type { TokenizerCallbacks } from "htmlparser2";
import { Builder } from "./builder.ts";
import { asciiLower, Markup, spellsName } from "./markup.ts";
import { giveUp, Unsupported } from "./open-elements.ts";
import { SkippingTokenizer } from "./skipping-tokenizer.ts";
import { FOREIGN, type Tag, tagNamed } from "./tags.ts";
import { Tree } from "./tree.ts";

const shortNames = new Map<number, Tag>();

class Tokens implements TokenizerCallbacks {
  private readonly builder: Builder;
  private readonly source: string;
  private readonly markup: Markup;
  private tag: Tag | null = null;

  constructor(tree: Tree) {
    this.builder = new Builder(tree);
    this.markup = tree.markup;
    this.source = tree.markup.source;
  }

  ontext(start: number, end: number): void {
    if (start < 0) giveUp("the page ends inside a tag");
    this.builder.text(start, end);
  }

  onopentagname(start: number, end: number): void {
    this.tag = this.tagAt(start, end);
    this.builder.firstSpan = this.markup.spans.length;
  }

  onattribname(start: number, end: number): void {
    this.markup.addAttribute(start, end);
  }

  onattribdata(start: number, end: number): void {
    this.markup.setValue(start, end);
  }

  onopentagend(end: number, selfClosing = false): void {
    if (this.tag) this.builder.startTag(this.tag, selfClosing, end + 1);
    this.tag = null;
  }

  onselfclosingtag(end: number): void {
    this.onopentagend(end, true);
  }

  onclosetag(start: number, end: number): void {
    const { builder, source } = this;
    if (source[end] !== ">" && /["']/.test(source.slice(end, source.indexOf(">", end))))
      giveUp("an end tag with attributes");
    const { name } = builder.current;
    const isCurrent = name.length === end - start && spellsName(source, start, name);
    if (isCurrent && builder.closesPlainly()) builder.endCurrent();
    else builder.endTag(this.tagAt(start, end));
  }

  oncomment(start: number, end: number, offset: number): void {
    if (end >= this.source.length) giveUp("the page ends inside a comment");
    this.builder.comment(start, end - offset);
  }

  ondeclaration(start: number, end: number): void {
    this.builder.doctype(this.source.slice(start, end));
  }

  oncdata(): void {
    giveUp("CDATA");
  }

  onend(): void {
    if (this.tag) giveUp("the page ends inside a tag");
    this.builder.finish();
  }

  isInForeignContext(): boolean {
    return (this.builder.current.traits & FOREIGN) !== 0;
  }

  // Entities are decoded later, and only in what a selector reads. HTML has no processing instructions.
  onattribend(): void {}
  onattribentity(): void {}
  ontextentity(): void {}
  onprocessinginstruction(): void {}

  private tagAt(start: number, end: number): Tag {
    // Most names are short and lower case, and are looked up by a number made of their letters.
    let code = end - start <= 6 ? 0 : -1;
    for (let index = start; index < end && code >= 0; index++) {
      const letter = this.source.charCodeAt(index) - 96;
      code = letter > 0 && letter <= 26 ? code * 32 + letter : -1;
    }
    const known = shortNames.get(code);
    if (known) return known;
    const tag = tagNamed(asciiLower(this.markup.slice(start, end)));
    if (code >= 0 && shortNames.size < 1000) shortNames.set(code, tag);
    return tag;
  }
}

/** The page's tree, or why the standard's parser must build it. Bytes must be UTF-8. */
export function parseFast(page: string | Buffer): Tree | Unsupported {
  const html = page.toString("latin1");
  // The tokenizer takes U+000F and U+001C for "/" and "<" when it looks for the end of a script.
  if (html.includes("\0") || html.includes("\x0f") || html.includes("\x1c"))
    return new Unsupported("control characters");
  if (html.lastIndexOf("<") > html.lastIndexOf(">")) return new Unsupported("the page ends inside a tag");
  const source = html.includes("\r") ? html.replaceAll(/\r\n?/g, "\n") : html;
  const tree = new Tree(new Markup(source, typeof page !== "string"));
  const tokenizer = new SkippingTokenizer({ decodeEntities: false }, new Tokens(tree));
  try {
    tokenizer.write(source);
    tokenizer.end();
    return tree;
  } catch (error) {
    tree.release();
    if (error instanceof Unsupported) return error;
    throw error;
  }
}
