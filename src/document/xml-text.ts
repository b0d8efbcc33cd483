// Makes XML as feeds are written into XML as parsers want it.
import { decodeHTMLStrict } from "entities/decode";
import { escapeUTF8 } from "entities/escape";
import { Problem } from "../base/problem.ts";

const MOST_EXPANDED = 10_000_000;
const MOST_DEPTH = 8;
const DOCTYPE = /<!DOCTYPE[^[>]*\[[^]*?\]\s*>/;
const PART = /<!\[CDATA\[[^]*?(?:\]\]>|$)|&lt;!\[CDATA\[|\]\]&gt;|&(?!(?:lt|gt|amp|quot|apos);)([\w.-]+);/g;

/** Entities are those of the document's own DTD, or else HTML's. Nothing outside the document is read. */
export function withPlainEntities(xml: string): string {
  const [doctype = ""] = DOCTYPE.exec(xml.slice(0, 100_000)) ?? [];
  const own = new Map(
    Array.from(doctype.matchAll(/<!ENTITY\s+([\w.-]+)\s+(?:"([^"]*)"|'([^']*)')/g), ([, name, double, single]) => [
      name,
      double ?? single ?? "",
    ]),
  );
  const hasEscapedCdata = xml.includes("&lt;![CDATA[");
  let room = MOST_EXPANDED;
  const expand = (text: string, depth: number): string =>
    text.replaceAll(PART, (whole, name?: string) => {
      if (name === undefined) return whole.startsWith("<") || !hasEscapedCdata ? whole : "";
      const value = own.get(name);
      if (value === undefined) return decodeHTMLStrict(whole) === whole ? whole : escapeUTF8(decodeHTMLStrict(whole));
      if ((room -= value.length + 10) < 0 || depth > MOST_DEPTH) throw new Problem("its XML entities expand too far");
      return expand(value, depth + 1);
    });
  return expand(xml.replace(doctype, ""), 0);
}
