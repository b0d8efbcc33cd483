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
export function spellsName(source: string, start: number, name: string): boolean {
  for (let index = 0; index < name.length; index++) {
    const code = source.charCodeAt(start + index);
    if ((code >= 65 && code <= 90 ? code + 32 : code) !== name.charCodeAt(index)) return false;
  }
  return true;
}

/** Four offsets into the source: the start and end of an attribute's name, then of its value. */
const SPAN = 4;

export class Markup {
  readonly source: string;
  readonly spans: Integers;
  /** `source` is UTF-8, a character a byte. Markup is ASCII, so only what a selector reads need be decoded. */
  private readonly isBytes: boolean;

  constructor(source: string, isBytes = false) {
    this.source = source;
    this.spans = new Integers(source.length >> 4);
    this.isBytes = isBytes;
  }

  /** Begins an attribute, whose value is empty so far. */
  addAttribute(start: number, end: number): void {
    const span = this.spans.extend(SPAN);
    const { values } = this.spans;
    values[span] = start;
    values[span + 1] = end;
    values[span + 2] = values[span + 3] = 0;
  }

  setValue(start: number, end: number): void {
    const { values, length } = this.spans;
    values[length - 2] = start;
    values[length - 1] = end;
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
    return this.isBytes && /[\x80-\xff]/.test(text) ? Buffer.from(text, "latin1").toString() : text;
  }

  private valueAt(span: number): string {
    const value = this.slice(this.spans.values[span + 2], this.spans.values[span + 3]);
    return value.includes("&") ? decodeHTMLAttribute(value) : value;
  }
}
