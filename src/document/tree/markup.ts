// A page's source. Text and attributes stay offsets into it until a selector asks for them.
import { decodeHTMLAttribute } from "entities/decode";
import { spellsName } from "./bytes.ts";
import { Integers } from "./integers.ts";

export function asciiLower(name: string): string {
  return /[A-Z]/.test(name) ? name.replaceAll(/[A-Z]+/g, (letters) => letters.toLowerCase()) : name;
}

function isAscii(name: string): boolean {
  for (let index = 0; index < name.length; index++) if (name.charCodeAt(index) > 127) return false;
  return true;
}

/** Four offsets into the source: the start and end of an attribute's name, then of its value. */
const SPAN = 4;
const NEAR = 48;

export class Markup {
  readonly bytes: Buffer;
  readonly spans: Integers;
  /** The last answer of `endOfDashes`, which a page without any would otherwise be searched for again and again. */
  private dashes = -1;

  /** A tree that another parser has built needs no bytes. */
  constructor(bytes: Buffer = Buffer.alloc(0)) {
    this.bytes = bytes;
    this.spans = new Integers(bytes.length >> 4);
  }

  addAttribute(name: number, nameEnd: number, value: number, valueEnd: number): void {
    const span = this.spans.extend(SPAN);
    const { values } = this.spans;
    values[span] = name;
    values[span + 1] = nameEnd;
    values[span + 2] = value;
    values[span + 3] = valueEnd;
  }

  attribute(firstSpan: number, endSpan: number, name: string): string | undefined {
    if (!isAscii(name)) return this.attributes(firstSpan, endSpan).get(name);
    const { values } = this.spans;
    for (let span = firstSpan; span < endSpan; span += SPAN) {
      const start = values[span] ?? 0;
      if (values[span + 1] === start + name.length && spellsName(this.bytes, start, name)) return this.valueAt(span);
    }
    return undefined;
  }

  attributes(firstSpan: number, endSpan: number): Map<string, string> {
    const { values } = this.spans;
    const table = new Map<string, string>();
    for (let span = firstSpan; span < endSpan; span += SPAN) {
      const name = asciiLower(this.slice(values[span], values[span + 1]));
      if (!table.has(name)) table.set(name, this.valueAt(span));
    }
    return table;
  }

  slice(start: number | undefined, end: number | undefined): string {
    const text = this.bytes.toString("utf8", start, end);
    return text.includes("\r") ? text.replaceAll(/\r\n?/g, "\n") : text;
  }

  /** The next such byte, or -1. Most are nearer than a call to the native search is worth. */
  find(byte: number, start: number): number {
    const { bytes } = this;
    const near = Math.min(start + NEAR, bytes.length);
    for (let at = start; at < near; at++) if (bytes[at] === byte) return at;
    return bytes.indexOf(byte, near);
  }

  /** The offset of the next `-->`, or the page's length. */
  endOfDashes(start: number): number {
    if (start > this.dashes) this.dashes = this.bytes.indexOf("-->", start) >>> 0;
    return Math.min(this.dashes, this.bytes.length);
  }

  /** Whether this ASCII text stands at `start`. */
  has(text: string, start: number): boolean {
    for (let index = 0; index < text.length; index++)
      if (this.bytes[start + index] !== text.charCodeAt(index)) return false;
    return true;
  }

  private valueAt(span: number): string {
    const value = this.slice(this.spans.values[span + 2], this.spans.values[span + 3]);
    return value.includes("&") ? decodeHTMLAttribute(value) : value;
  }
}
