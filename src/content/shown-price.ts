// The price that a product's page shows, where no structured data gives it.
import { amountText, isStruck } from "../document/tree/amount-text.ts";
import { type Element, elementBefore } from "../document/tree/nodes.ts";
import { collapse, textContent } from "../document/tree/text.ts";
import { hasCurrency } from "../values/number.ts";
import type { Box } from "./boxes.ts";
import { BESIDE, COMMENTS, FRAME, OVERLAY } from "./marks.ts";

export interface ShownPrice {
  element: Element;
  text: string;
  /** Many other prices look the same, as in a list. */
  isOneOfMany: boolean;
}

const [LONGEST_PRICE, MANY, LEAST_SCORE] = [32, 4, 0.25];
const SHORT_LABEL = 6;
const NAMING = ["class", "id", "itemprop", "data-testid"];
const PRICE = /price|preis|prix|prezzo|precio|pre[cç]o|prijs|cena|pris|amount/i;
/** With at most a short word for a currency that is not known. */
const BARE_AMOUNT = /^[\p{L}.]{0,4} ?\d[\d.,\s]*[\p{L}.]{0,4}$/u;
const CURRENT = /current|sale|special|final|(?<![a-z])(now|our|new)|deal|actual|offer|buy-?box|to-?pay/i;
const FORMER =
  /strike|line-?through|crossed|(?<![a-z])(old|was|list|rrp|msrp|uvp|before|prev)(?![a-oq-z])|regular|compare|original|retail|sav(e|ing)|shipping|delivery|postage|unit|install?ment|monthly|convert/i;
const OTHER_PRODUCTS =
  /related|recommend|similar|carousel|upsell|cross-?sell|also|accessor|recent|suggest|mini-?cart|basket/i;

function namesOf({ element }: Box): string {
  if (!element.hasAttributes) return "";
  return NAMING.map((name) => element.attribute(name) ?? "")
    .join(" ")
    .replaceAll(/(?<=[a-z])(?=[A-Z])/g, "-");
}

function labelOf({ element }: Box): string {
  const before = elementBefore(element);
  const text = before ? collapse(textContent(before)) : "";
  return text.length < 16 && !/\d/.test(text) ? text : "";
}

/** `boxes` have their sums. The page's own price stands near its headline, and outside every link and list of products. */
export function findShownPrice(boxes: Box[], headline: Box | undefined): ShownPrice | undefined {
  const around = new Set<Box>();
  for (let box = headline; box; box = box.parent) around.add(box);
  const candidates: { element: Element; text: string; score: number; look: string }[] = [];
  const amountsByLook = new Map<string, Set<string>>();
  let [position, since] = [0, 0];
  const origin = boxes.slice(0, headline?.index ?? 0).reduce((sum, { own }) => sum + own, 0);
  for (const box of boxes) {
    position += box.own;
    if (box.index < since || box.text === 0) continue;
    const names = namesOf(box);
    const isApart =
      (box.marks & (FRAME | COMMENTS | OVERLAY)) !== 0 ||
      OTHER_PRODUCTS.test(names) ||
      (box.isInLink && !box.element.attribute("href")?.startsWith("#"));
    if (!around.has(box) && (isApart || isStruck(box.element))) since = box.end;
    if (box.index < since || box.text > LONGEST_PRICE || !/\d/.test(textContent(box.element))) continue;
    const text = amountText(box.element, true);
    const outer = [box, box.parent, box.parent?.parent]
      .filter((one) => one !== undefined)
      .filter((one) => one.text < 200);
    const isNamed = outer.some((one) => PRICE.test(namesOf(one)));
    if (!hasCurrency(text) && !(PRICE.test(names) && BARE_AMOUNT.test(text))) continue;
    const words = collapse(text).match(/\p{L}{4,}/gu)?.length ?? 0;
    const amounts = text.match(/\d[\d.,]*( \d{3})*/g)?.length ?? 0;
    const distance = Math.abs(position - origin) * (position < origin ? 2 : 1);
    let score = (isNamed ? 3 : 1) / (1 + distance / 1500);
    if ([...outer.map(namesOf), labelOf(box)].some((said) => FORMER.test(said) && !CURRENT.test(said))) score *= 0.2;
    else if (CURRENT.test(names)) score *= 1.5;
    // An amount within a sentence is a threshold or a saving, as in "Free shipping over $50".
    if (!isNamed && (words > 1 || box.block.line > box.text + SHORT_LABEL)) score *= 0.5;
    if (box.marks & BESIDE || words > 0 || amounts > 1 || !hasCurrency(text)) score *= 0.6;
    if (!/[1-9]/.test(text)) score = 0;
    const look = outer.map(({ element }) => `${element.name} ${element.attribute("class")}`).join();
    amountsByLook.getOrInsertComputed(look, () => new Set()).add(text);
    candidates.push({ element: box.element, text, score, look });
  }
  const judged = candidates.map(({ element, text, score, look }) => {
    const isOneOfMany = (amountsByLook.get(look)?.size ?? 0) >= MANY;
    return { element, text, isOneOfMany, score: isOneOfMany ? score / 2 : score };
  });
  const [best] = judged.toSorted((a, b) => b.score - a.score);
  return best && best.score > LEAST_SCORE ? best : undefined;
}
