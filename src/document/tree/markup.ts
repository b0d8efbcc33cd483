// A page's source. Text and attributes stay offsets into it until a selector asks for them.
import { decodeHTMLAttribute } from "entities/decode";
import { Integers } from "./integers.ts";

export function asciiLower(name: string): string {
  return /[A-Z]/.test(name) ? name.replaceAll(/[A-Z]+/g, (letters) => letters.toLowerCase()) : name;
}

function isAscii(name: string): boolean {
  for (let index = 0; index < name.length; index++) if (name.charCodeAt(index) > 127) return false;
  return true;
}

/** Whether the source has this lower-case name at `start`, in either case. */
function spellsName(source: string, start: number, name: string): boolean {
  for (let index = 0; index < name.length; index++) {
    const code = source.charCodeAt(start + index);
    if ((code >= 65 && code <= 90 ? code + 32 : code) !== name.charCodeAt(index)) return false;
  }
  return true;
}

/** Four offsets into the source: the start and end of an attribute's name, then of its value. */
const SPAN = 4;

export class Markup {
  readonly bytes: Buffer;
  /** The same, a character a byte. Markup is ASCII, so only what a selector reads need be decoded. */
  readonly source: string;
  readonly spans: Integers;

  /** A tree that another parser has built needs no bytes. */
  constructor(bytes: Buffer = Buffer.alloc(0)) {
    this.bytes = bytes;
    this.source = bytes.toString("latin1");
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
      if (values[span + 1] === start + name.length && spellsName(this.source, start, name)) return this.valueAt(span);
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
    const text = this.source.slice(start, end);
    return /[\r\x80-\xff]/.test(text) ? this.bytes.toString("utf8", start, end).replaceAll(/\r\n?/g, "\n") : text;
  }

  private valueAt(span: number): string {
    const value = this.slice(this.spans.values[span + 2], this.spans.values[span + 3]);
    return value.includes("&") ? decodeHTMLAttribute(value) : value;
  }
}
