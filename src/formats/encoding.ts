// Text formats in an encoding other than UTF-8.
import { normalizeEncoding } from "@exodus/bytes/encoding.js";
import type Iconv from "iconv-lite";
import { lazy } from "../base/lazy.ts";
import { Problem } from "../base/problem.ts";
import { excerpt, type Item, toText } from "../values/value.ts";
import type { Format, Layout } from "./format.ts";

const iconv = lazy<typeof Iconv>("iconv-lite");

const isUtf8 = (encoding: string): boolean => /^utf-?8$/i.test(encoding);
const isUtf16 = (encoding: string): boolean => /^utf-?16(le)?$/i.test(encoding);

export function canWrite(encoding: string): boolean {
  return (
    isUtf8(encoding) ||
    isUtf16(encoding) ||
    (iconv().encodingExists(encoding) && Buffer.from("<a>\n").equals(iconv().encode("<a>\n", encoding)))
  );
}

/** iconv knows an encoding by many names, and readers by fewer. */
export function standardName(encoding: string): string {
  if (isUtf16(encoding)) return "utf-16";
  if (/^(latin-?1|iso-?8859-?1)$/i.test(encoding)) return "iso-8859-1";
  if (/^(us-?)?ascii$/i.test(encoding)) return "us-ascii";
  const tidied = encoding.replace(/^(win|windows|cp)?-?(125\d)$/i, "windows-$2");
  return normalizeEncoding(tidied) ?? tidied;
}

/** UTF-16 is unreadable without its mark. */
export function openingOf(encoding: string): string {
  return isUtf16(encoding) ? "\ufeff" : "";
}

/** iconv would write "?" for a character that the encoding lacks. */
export function survives(text: string, encoding: string): boolean {
  if (isUtf8(encoding) || isUtf16(encoding)) return true;
  // iconv takes these names for windows-1252, as browsers do, but a file's readers take them at their word.
  const beyond = /^(us-?)?ascii$/i.test(encoding)
    ? /[^\0-\x7f]/
    : /^(latin-?1|iso-?8859-?1)$/i.test(encoding)
      ? /[^\0-\x7f\xa0-\xff]/
      : undefined;
  return !beyond?.test(text) && iconv().decode(iconv().encode(text, encoding), encoding) === text;
}

/** For a table with no way to write what its encoding lacks. */
export function refusalsIn(
  { encoding, columns }: Layout,
  format: Format,
): ((item: Item) => string | undefined) | undefined {
  if (format.escape || isUtf8(encoding) || isUtf16(encoding)) return undefined;
  return (item) => {
    const name = [...columns.keys()].find((column) => !survives(toText(item[column]), encoding));
    return name && `${name} has a character that ${encoding} lacks; leave out encoding to write UTF-8`;
  };
}

export function encodeText(text: string, encoding: string, format: Format): Uint8Array {
  if (isUtf8(encoding) || isUtf16(encoding)) return Buffer.from(text, isUtf8(encoding) ? "utf8" : "utf16le");
  const escape = (character: string, offset: number): string => {
    if (survives(character, encoding)) return character;
    if (format.escape) return format.escape(character);
    throw new Problem(
      `${encoding} has no "${character}", which is in: ${excerpt(text.slice(Math.max(0, offset - 30), offset + 30))}`,
      "Leave out encoding to write UTF-8, which has every character.",
    );
  };
  return iconv().encode(survives(text, encoding) ? text : text.replaceAll(/[^\0-~]/gu, escape), encoding);
}

export function decodeHead(bytes: Buffer, encoding: string): string {
  return isUtf8(encoding) ? new TextDecoder().decode(bytes) : iconv().decode(bytes, encoding);
}

/** The end of a document, where only ASCII matters, as characters of `width` bytes each. */
export function decodeTail(bytes: Buffer, encoding: string): { tail: string; width: number } {
  return isUtf16(encoding)
    ? { tail: bytes.subarray(bytes.length % 2).toString("utf16le"), width: 2 }
    : { tail: bytes.toString("latin1"), width: 1 };
}
