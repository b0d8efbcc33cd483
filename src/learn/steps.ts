// The ways to name one element in CSS. Each has a cost, which is lower the likelier it is to outlast a change of the site.
import { Element, elementBefore } from "../document/tree/nodes.ts";

export interface Choice {
  select: string;
  cost: number;
}

export const COST = { stated: 1, meaningful: 2, tag: 4.5, styling: 6, position: 5, generated: 8 };

const STATE =
  /^(odd|even|first|last|alt|active|current|selected|open|hover|focus|loaded|lazy\w*|new|visible|hidden)$|^(is|has|no|with|row)[-_](?!title)|(^|[-_])(odd|even|first|last|active|selected)(?![a-z])/i;
const STYLING =
  /^-?([mp][trblxyse]?|[whdz]|col|cols|span|grid|flex|gap|text|font|bg|border|rounded|shadow|align|justify|items|self|float|pull|push|order|offset|space|leading|tracking|min|max|overflow|hidden|visible|display|position|width|small|medium|large|xs|sm|md|lg|xl|uk|u|has|js|fa|ng)(-|\d|$)|^(row|clear(fix)?|cf|clr|left|right|center|top|bottom|bold|italic|block|inline(-\w+)?|relative|absolute|container(-\w+)?|wrap(per)?|inner|outer|red|green|blue|gr[ae]y|black|white|pre|notranslate|internal|external|reference|uppercase|underline|truncate)$/i;
const NAMING =
  /^(itemprop|property|name|rel|data-(test-?id|test|qa|cy|automation(-id)?|field|role|type|component|hook|label|th))$/;
const TELLING_TAGS: Record<string, number> = {
  h1: 1.5,
  title: 3,
  time: 3,
  main: 3,
  address: 3,
  article: 3,
  h2: 3.5,
  h3: 3.5,
  h4: 3.8,
  img: 4,
};
const IDENTIFIER = /^[a-z_][\w-]*$/i;

export function wordsOf(name: string): string[] {
  return (
    name
      .replaceAll(/(?<=[a-z])(?=[A-Z])/g, " ")
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? []
  );
}

/** A build tool's hash, or a record's number. */
export function isGenerated(name: string): boolean {
  const isHash = (part: string): boolean =>
    /\d{3}|[a-z]\d+[a-z]+\d|^\d+[a-z]+\d|^[a-z]{0,3}\d+[a-z]{2,}$/i.test(part) ||
    (part.length >= 5 &&
      (!/[aeiouy]/i.test(part) || (part.match(/[A-Z]/g)?.length ?? 0) / part.length > 0.3) &&
      /[a-z]/.test(part) &&
      /^.+[A-Z\d]/.test(part));
  return /^(css|sc|jsx|jss|svelte|emotion|astro)-/.test(name) || name.split(/[-_]+/).some(isHash);
}

function costOfName(name: string): number {
  if (isGenerated(name)) return COST.generated;
  if (STATE.test(name) || STYLING.test(name)) return COST.styling;
  return (
    COST.meaningful + (/\d/.test(name) ? 1.5 : 0) + (name.length < 3 ? 1.5 : 0) + Math.max(0, name.length - 24) / 20
  );
}

const allClassesOf = (element: Element): string[] =>
  element
    .attribute("class")
    ?.split(/\s+/)
    .filter((name) => IDENTIFIER.test(name)) ?? [];

/** Those that say what it is, not how it looks or where it stands in a list. */
export function classesOf(element: Element): string[] {
  return allClassesOf(element).filter((name) => costOfName(name) < COST.styling && !/[-_a-z]\d+$/i.test(name));
}

export const tagOf = ({ name }: Element): string => (/^[a-z][a-z\d-]*$/i.test(name) ? name : "*");

/** Text that may stand in a selector of a crawl file as it is. */
export const isQuotable = (text: string): boolean => !/["\\{}\p{Cc}]/u.test(text);

/** The parts of a link's address that say what it leads to, such as `/author/`. */
function kindsOfLink(element: Element): string[] {
  const href = element.name === "a" ? (element.attribute("href") ?? "").replace(/^\w+:\/\/[^/]*/, "") : "";
  return [...href.matchAll(/^(?:mailto|tel):|\/[a-z_-]{2,16}(?=\/.)|[?&][a-z_]{3,16}(?==)/gi)]
    .slice(0, 3)
    .map(([part]) => (part.startsWith("/") ? `${part}/` : part));
}

/** The cheapest first. `words` are those of the field's name, which a fitting mark may have too. */
export function stepsOf(element: Element, words: ReadonlySet<string>): Choice[] {
  const tag = tagOf(element);
  const lead = /^(div|span|\*)$/.test(tag) ? "" : tag;
  const steps: Choice[] = [{ select: tag, cost: TELLING_TAGS[tag] ?? COST.tag }];
  const add = (select: string, name: string, cost: number): void => {
    const own = wordsOf(name);
    steps.push({ select, cost: cost - own.filter((word) => words.has(word)).length / Math.max(own.length, 1.2) });
  };
  if (!element.hasAttributes) return steps;
  const classes = allClassesOf(element);
  for (const name of classes) {
    add(`${lead}.${name}`, name, costOfName(name));
    if (!lead) add(`${tag}.${name}`, name, costOfName(name) + 0.3);
    // CSS modules end a lasting name with a hash.
    const stem = isGenerated(name) ? /^([a-z][\w-]{4,}?)(?:_+|-+)[\w-]{4,8}(?:_\d+)?$/i.exec(name)?.[1] : undefined;
    if (stem && !isGenerated(stem)) add(`${lead}[class*=${stem}]`, stem, COST.meaningful + 1);
  }
  const [first, second] = classes.toSorted((a, b) => costOfName(a) - costOfName(b));
  if (first && second)
    add(`${lead}.${first}.${second}`, first, Math.max(costOfName(first) + 1, costOfName(second) - 1));
  for (const [name, value] of element.attributes) {
    // A framework may put a number before a lasting id, as in `ctl00_price`.
    if (name === "id" && IDENTIFIER.test(value))
      add(`#${value}`, value, Math.min(costOfName(value), /^ctl\d+_/.test(value) ? 3 : Infinity) - 0.2);
    if (!/^[a-z][\w:. -]{1,40}$/i.test(value) || isGenerated(value)) continue;
    const test = `[${name}=${IDENTIFIER.test(value) ? value : `"${value}"`}]`;
    if (NAMING.test(name))
      add(
        name.startsWith("data") || name === "itemprop" ? test : lead + test,
        value,
        name === "itemprop" ? COST.stated : COST.meaningful + 0.4,
      );
    else if (name === "role") add(test, value, COST.tag - 0.5);
  }
  for (const part of kindsOfLink(element)) add(`a[href*="${part}"]`, part, COST.tag + 0.2);
  return steps.toSorted((a, b) => a.cost - b.cost);
}

/** The same for elements that one template made. */
export function lookOf(element: Element): string {
  const property = element.attribute("itemprop");
  if (property && /^\w+$/.test(property)) return `${tagOf(element)}[itemprop=${property}]`;
  const [name] = classesOf(element);
  return name ? `${tagOf(element)}.${name}` : tagOf(element);
}

/** Its place among the siblings that have its tag, from 1, and whether it is the last. */
export function positionOf(element: Element): [place: number, isLast: boolean] {
  let place = 1;
  for (let other = elementBefore(element); other; other = elementBefore(other))
    if (other.name === element.name) place++;
  return [
    place,
    element.parent?.children.findLast((other) => other instanceof Element && other.name === element.name) === element,
  ];
}

export const isState = (name: string): boolean => STATE.test(name);
