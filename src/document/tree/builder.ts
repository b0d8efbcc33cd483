// Takes a page's tokens through the standard's insertion modes, from before `<html>` to after `</html>`.
import { endInBody, mergeAttributes, startInBody } from "./body-rules.ts";
import { pastSpace } from "./bytes.ts";
import { reopenFormatting } from "./formatting.ts";
import { endInForeign, endInSelect, startInForeign, startInSelect } from "./island-rules.ts";
import { giveUp, type Open, OpenElements } from "./open-elements.ts";
import { COMMENT, TEXT, VERBATIM } from "./rows.ts";
import { endTablePart, startInTableFrame, startTablePart } from "./table-rules.ts";
import * as T from "./tags.ts";

const [BEFORE_HTML, BEFORE_HEAD, IN_HEAD, AFTER_HEAD, IN_BODY, AFTER_BODY, AFTER_HTML] = [0, 1, 2, 3, 4, 5, 6];
const STANDARD_DOCTYPE =
  /^doctype\s+html\s*$|^doctype html\s+public\s+"-\/\/W3C\/\/DTD X?HTML (1\.0|1\.1|4\.01)( Strict| Transitional)?\/\/EN"\s+"http:\/\/www\.w3\.org\/[^"]*"\s*$/i;
const SPACE_ENTITIES = ["&#", "&Tab", "&NewLine"];

export class Builder extends OpenElements {
  private phase = BEFORE_HTML;
  private sawDoctype = false;
  private head: Open | null = null;
  /** Where a line break would be the first thing in a `pre` or `textarea`. */
  private droppedNewline = -1;

  doctype(text: string): void {
    if (this.phase === BEFORE_HTML && !this.sawDoctype) this.quirks = STANDARD_DOCTYPE.test(text) ? false : undefined;
    this.sawDoctype = true;
  }

  comment(start: number, end: number): void {
    if (this.phase === BEFORE_HTML && this.tree.markup.slice(start, end) === "runcrawl:built") this.isBuilt = true;
    const parent = this.phase === AFTER_HTML ? this.document : this.phase === AFTER_BODY ? this.find("html", 0) : null;
    this.addLeaf(parent ?? this.current, COMMENT, start, end);
  }

  text(from: number, end: number): void {
    let start = from;
    const { traits, name } = this.current;
    if (start === this.droppedNewline) {
      this.refuseSpaceEntity(start);
      if (this.tree.markup.has("\r", start)) start++;
      if (this.tree.markup.has("\n", start)) start++;
      if (start === end) return;
    }
    if (traits & T.RAW_TEXT) return this.addText(start, end, name === "title" || name === "textarea" ? TEXT : VERBATIM);
    if (
      this.formatting.length > 0 &&
      this.selects === 0 &&
      (traits & T.HOLDS_HTML || !(traits & (T.TABLE_FRAME | T.FOREIGN)))
    )
      reopenFormatting(this);
    if (this.inContent() && !(traits & T.TABLE_FRAME)) return this.addText(start, end, TEXT);
    const firstWord = Math.min(pastSpace(this.tree.markup.bytes, start), end);
    if (firstWord > start && this.phase >= IN_HEAD) this.addText(start, firstWord, TEXT);
    if (firstWord === end) return;
    if (traits & T.TABLE_FRAME) giveUp("stray table content");
    this.refuseSpaceEntity(firstWord);
    this.advanceTo(IN_BODY);
    this.addText(firstWord, end, TEXT);
  }

  startTag(tag: T.Tag, selfClosing: boolean, contentStart: number): void {
    const { traits } = this.current;
    if (traits & T.FOREIGN && !(traits & T.HOLDS_HTML)) return startInForeign(this, tag, selfClosing);
    if (tag.traits & T.UNSUPPORTED) giveUp(`<${tag.name}>`);
    if (tag.name === "html") return this.startHtml(tag);
    if (!this.inContent() && this.startOutsideBody(tag)) return;
    if (this.selects > 0) startInSelect(this, tag);
    else if (tag.traits & T.TABLE_PART) startTablePart(this, tag);
    else if (traits & T.TABLE_FRAME) startInTableFrame(this, tag);
    else startInBody(this, tag, selfClosing);
    if (tag.name !== "pre" && tag.name !== "textarea") return;
    if (this.tree.markup.has("</>", contentStart)) giveUp("an empty end tag");
    this.droppedNewline = contentStart;
  }

  /** The common end tag: it closes the current element and nothing else. */
  private closesPlainly(): boolean {
    const { traits, name } = this.current;
    return traits & T.RAW_TEXT
      ? true
      : this.phase === IN_BODY && (this.isBuilt || (!(traits & T.FORMATTING) && name !== "form")) && name !== "body";
  }

  private endCurrent(): void {
    this.pop();
    // What belongs in the head goes there even after `</head>`.
    if (this.phase === AFTER_HEAD && this.current === this.head) this.current = this.head.parent ?? this.current;
  }

  endTag(tag: T.Tag): void {
    const { name } = tag;
    if (name === this.current.name && this.closesPlainly()) return this.endCurrent();
    if (this.current.traits & T.FOREIGN) return endInForeign(this, tag);
    if (!this.inContent() && this.endOutsideBody(name)) return;
    if (this.selects > 0) return endInSelect(this, tag);
    if (tag.traits & (T.TABLE_PART | T.TABLE_FRAME)) return endTablePart(this, tag);
    if (this.current.name === "colgroup" && name !== "template") this.pop();
    if (name !== "body" && name !== "html") endInBody(this, tag);
    else if (this.find("body", T.SCOPE)) this.phase = name === "body" ? AFTER_BODY : AFTER_HTML;
  }

  finish(): void {
    if (this.templates > 0) giveUp("the page ends inside a template");
    if (this.current.traits & T.RAW_TEXT) this.endCurrent();
    this.advanceTo(IN_BODY);
  }

  private inContent(): boolean {
    return this.phase === IN_BODY || this.templates > 0;
  }

  private refuseSpaceEntity(offset: number): void {
    if (SPACE_ENTITIES.some((entity) => this.tree.markup.has(entity, offset)))
      giveUp("an entity where white space is dropped");
  }

  /** Opens and closes what the page left out on the way to `phase`. */
  private advanceTo(phase: number): void {
    if (this.phase > IN_BODY) this.phase = IN_BODY;
    for (; this.phase < phase; this.phase++) {
      if (this.phase === BEFORE_HTML) this.imply("html");
      else if (this.phase === BEFORE_HEAD) this.head = this.imply("head");
      else if (this.phase === AFTER_HEAD) this.imply("body");
      else if (this.head) this.popThrough(this.head);
    }
  }

  private startHtml(tag: T.Tag): void {
    if (this.phase !== BEFORE_HTML) return mergeAttributes(this, tag);
    this.push(tag);
    this.phase = BEFORE_HEAD;
  }

  /** Gives false if the tag begins or resumes the body, whose rules must then take it. */
  private startOutsideBody(tag: T.Tag): boolean {
    const { name } = tag;
    const inNoscript = this.phase === IN_HEAD && this.current.name === "noscript";
    if (this.phase < IN_BODY && (name === "head" || name === "body")) {
      const before = name === "head" ? BEFORE_HEAD : AFTER_HEAD;
      if (this.phase > before) return true;
      this.advanceTo(before);
      this.push(tag);
      if (name === "head") this.head = this.current;
      this.phase++;
      return true;
    }
    const forHead =
      tag.traits & T.HEAD_CONTENT ? this.phase <= AFTER_HEAD : name === "noscript" && this.phase <= IN_HEAD;
    if (!forHead) {
      this.advanceTo(IN_BODY);
      return false;
    }
    if (inNoscript && name === "noscript") return true;
    if (inNoscript && ["base", "script", "title", "template"].includes(name)) this.pop();
    this.advanceTo(IN_HEAD);
    if (this.phase === AFTER_HEAD && name === "template") giveUp("a template between head and body");
    if (this.phase === AFTER_HEAD && this.head) this.current = this.head;
    this.push(tag);
    if (tag.traits & T.VOID) this.endCurrent();
    return true;
  }

  private endOutsideBody(name: string): boolean {
    if (this.phase === IN_HEAD && this.current.name === "noscript" && name !== "br") {
      if (name === "noscript") this.pop();
    } else if (this.phase > IN_BODY || name === "body" || name === "html" || name === "br") {
      this.advanceTo(IN_BODY);
      return false;
    } else if (name === "head") {
      this.advanceTo(AFTER_HEAD);
    } else if (this.phase === BEFORE_HTML) {
      this.sawDoctype = true;
    }
    return true;
  }
}
