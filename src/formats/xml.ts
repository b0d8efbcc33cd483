import type * as XmlBuilder from "xmlbuilder2";
import { lazy } from "../base/lazy.ts";
import { Problem } from "../base/problem.ts";
import type { Value } from "../values/value.ts";
import { standardName, survives } from "./encoding.ts";
import type { Format } from "./format.ts";

const xmlbuilder = lazy<typeof XmlBuilder>("xmlbuilder2");

type Tags = [open: string, close: string];

const ESCAPES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;" };

/** XML has no way to write most control characters. */
function content(text: string): string {
  return text.toWellFormed().replaceAll(/[&<>\0-\x08\v-\x1f\ufffe\uffff]/g, (char) => ESCAPES[char] ?? "\ufffd");
}

/** A name cannot hold a character reference. */
function elementName(field: string, encoding: string): string {
  const name = field
    .replaceAll(/[^\w.\-À-ÖØ-öø-˿Ͱ-ͽͿ-\u1fff\u3041-\ud7a3]/g, "_")
    .replaceAll(/[^\w.-]/g, (char) => (survives(char, encoding) ? char : "_"));
  return /^[\d.-]|^$/.test(name) ? `_${name}` : name;
}

/** A name that XML cannot have is kept beside the one that stands for it. */
function tagsOf(field: string, encoding: string): Tags {
  const name = elementName(field, encoding);
  const tags = xmlbuilder()
    .fragment()
    .ele(name, name === field ? {} : { name: content(field) })
    .end({ allowEmptyTags: true });
  return [tags.slice(0, -name.length - 3), `</${name}>`];
}

/** The library takes over 20 µs for an element, so it writes each name's tags only once. */
function element(field: string, value: Value, known: (field: string) => Tags): string {
  const [open, close] = known(field);
  let inner = "";
  if (Array.isArray(value)) for (const member of value) inner += element("value", member, known);
  else if (typeof value === "object") for (const key in value) inner += element(key, value[key] ?? null, known);
  else inner = content(String(value));
  return open + inner + close;
}

export const xml: Format = {
  endings: ["xml"],
  isText: true,
  escape: (character) => `&#${character.codePointAt(0)};`,
  reopen(_, tail) {
    const [closing, emptyRoot] = /(?:[ \t\r\n]*<\/items>|(<items ?\/>))[ \t\r\n]*$/.exec(tail) ?? [];
    if (closing === undefined) throw new Problem("it does not end with </items>");
    return { closing: closing.length, glue: emptyRoot ? "<items>\n" : "\n", hasItems: true };
  },
  async open(emit, { encoding }, from) {
    if (!from) await emit(`<?xml version="1.0" encoding="${standardName(encoding)}"?>\n<items>\n`);
    return {
      write(items) {
        const tags = new Map<string, Tags>();
        const known = (field: string): Tags => tags.getOrInsertComputed(field, () => tagsOf(field, encoding));
        return emit(items.map((item) => `${element("item", item, known)}\n`).join(""));
      },
      end: () => emit("</items>\n"),
    };
  },
};
