// Names and types a part of a row, by its label, its marks or its values.
import type { Document } from "../document/document.ts";
import { Element, nodeBefore } from "../document/tree/nodes.ts";
import type { FieldOptions } from "../extract/field-options.ts";
import { textOfNode } from "../learn/page-text.ts";
import { classesOf, wordsOf } from "../learn/steps.ts";
import { readDate } from "../values/dates/date.ts";
import { fieldName, typeOf } from "./draft.ts";
import { firstOf, type Part, textsOf } from "./parts.ts";

export interface Meaning extends Pick<FieldOptions, "type" | "regex"> {
  /** Absent if nothing says what it is. */
  name: string | undefined;
}

const BY_WORD: [name: string, words: RegExp][] = [
  ["author", /^(author|byline|by|user(name)?|poster|creator|profile|members?|memberlist)$/],
  ["category", /^(cat|cats|category|categories|genre)$/],
  ["tags", /^(tags?|labels|keywords)$/],
  ["comments", /^comments?$/],
  ["description", /^(desc|description|summary|excerpt|teaser|intro|snippet|abstract|lead|dek|blurb)$/],
  ["location", /^(location|where)$/],
  ["rating", /^(rating|stars?|score)$/],
];
/** These say how a part is laid out, not what it is. */
const VAGUE =
  /^(item|items|list|row|col|cell|box|block|card|wrap|wrapper|container|inner|content|body|text|txt|info|meta|data|details?|value|field|views|link|links|label|head|header|footer|left|right|main|entry|post|product|result|node|el|span|small|icon|btn|button|wp|font|light|dark|medium|large|big|\w{1,2}|\d+)$/;

const shareOf = (texts: string[], test: (text: string) => boolean): number => texts.filter(test).length / texts.length;

/** The words that stand before the part in every row, as in `Price:`. */
function labelOf(part: Part): string | undefined {
  const labels = [...part].map(([row, [element]]) => {
    let before = element && nodeBefore(element);
    for (
      let outer = element?.parent;
      !before && outer && outer !== row && textOfNode(outer) === textOfNode(element as Element);
      outer = outer.parent
    )
      before = nodeBefore(outer);
    while (before && !/\p{L}/u.test(textOfNode(before))) before = nodeBefore(before);
    const text = before ? textOfNode(before) : "";
    return /[:：]$/.test(text) ||
      (before instanceof Element && /^(dt|th|label)$/.test(before.name)) ||
      /(^|\s)by$/i.test(text)
      ? text.replace(/.*\s(?=by$)/i, "")
      : "";
  });
  return labels[0] && labels[0].length < 30 && shareOf(labels, (label) => label === labels[0]) > 0.7
    ? labels[0]
    : undefined;
}

function nameByMarks(part: Part): string | undefined {
  const [[row], element] = [[...part.keys()], firstOf(part)];
  const around = [element];
  for (let outer = element.parent; outer && outer !== row && element !== row && around.length < 3; outer = outer.parent)
    around.push(outer);
  const rowWords = new Set(row ? classesOf(row).flatMap(wordsOf) : []);
  const linkWords = wordsOf(
    `${element.attribute("rel") ?? ""} ${element.attribute("href")?.replace(/^\w+:\/\/[^/]*|[^/?]*\/?(\?.*)?$/g, "") ?? ""}`,
  );
  for (const [level, outer] of around.entries()) {
    const property = outer.attribute("itemprop");
    if (property && property !== "name" && property !== "url") return fieldName(property, "text");
    const names = classesOf(outer).map((name) =>
      wordsOf(name.replace(/^.*__/, "")).filter((word) => !rowWords.has(word)),
    );
    const words = [...names.flat(), ...(level === 0 ? linkWords : [])];
    const [known] = BY_WORD.find(([, pattern]) => words.some((word) => pattern.test(word))) ?? [];
    const own = names.map((some) => some.filter((word) => !VAGUE.test(word))).find(({ length }) => length > 0);
    // A box around several parts names none of them.
    if (level > 0 && textOfNode(outer).length > 1.5 * (textsOf(part)[0]?.length ?? 0) + 15) return undefined;
    if (known ?? own) return known ?? own?.slice(-2).join("_");
  }
  return undefined;
}

export function meaningOf(part: Part, page: Document): Meaning {
  const texts = textsOf(part).filter(Boolean);
  const [label, marked] = [labelOf(part), nameByMarks(part)];
  const named = label === undefined ? marked : /^by$/i.test(label) ? "author" : fieldName(label, "text");
  // To try every language takes half a second, which only years or foreign letters throughout are worth.
  const mayBeForeign = shareOf(texts, (text) => /(19|20)\d\d|[^\P{L}a-zA-Z]/u.test(text)) >= 0.9;
  const settings = mayBeForeign ? {} : { locale: page.language || "en" };
  const isDate = (text: string): boolean =>
    text.length < 60 &&
    !/%/.test(text) &&
    /\d/.test(text) &&
    /[^\d\s.,]|\d\.\d+\.\d/.test(text) &&
    readDate(text, /\p{L}/u.test(text) ? settings : {}, page.facts.fetchedAt, page.language) !== undefined;
  const type = firstOf(part).name === "time" || shareOf(texts, isDate) >= 0.9 ? "date" : typeOf(texts);
  if (type === "date") return { name: label ? named : /start|end/.test(marked ?? "") ? marked : "date", type };
  if (type === "price")
    return { name: label ? named : /old|was|regular|original/.test(marked ?? "") ? "old_price" : "price", type };
  // Words that every value has, as in `12 comments` or `Size: 3`, name it.
  const [, unit] = /^\(?[\d.,]+ (\p{L}{3,20})\)?$/u.exec(texts.toSorted((a, b) => b.length - a.length)[0] ?? "") ?? [];
  if (unit && shareOf(texts, (text) => text.toLowerCase().includes(unit.toLowerCase().slice(0, -2))) > 0.8)
    return { name: fieldName(unit, "count"), type: "number" };
  const [lead] = /^\p{L}[\p{L} ]{1,24}[:：]/u.exec(texts[0] ?? "") ?? [];
  if (lead && shareOf(texts, (text) => text.startsWith(`${lead} `)) > 0.8)
    return { name: fieldName(lead, "text"), regex: String.raw`[:：]\s*(.+)`.replace("[:：]", lead.slice(-1)) };
  return { name: named ?? (shareOf(texts, ({ length }) => length > 60) > 0.5 ? "description" : undefined), type };
}
