// An element's text for reading an amount. Markup says which digits belong together, and which price is the old one.
import type { Element } from "./nodes.ts";
import { isBlock, visibleText } from "./text.ts";

const [RAISED, BLOCK] = ["\0", "\u0001"];
export const isStruck = (element: Element): boolean =>
  /^(del|s|strike)$/.test(element.name) || (element.attribute("style")?.includes("line-through") ?? false);

/** `$19<sup>99</sup>` is not 1999, nor is `$199<sup>1</sup>` 1991. */
export function amountText(element: Element, isPrice: boolean, isLeftOut?: (inner: Element) => boolean): string {
  const markOf = (inner: Element): string =>
    inner.name === "sup" || (isPrice && /cents|fraction|decimal/i.test(inner.attribute("class") ?? ""))
      ? RAISED
      : isBlock(inner)
        ? BLOCK
        : "";
  let text = visibleText(
    element,
    markOf,
    isPrice ? (inner) => isStruck(inner) || isLeftOut?.(inner) === true : isLeftOut,
  );
  if (isPrice && !/\d/.test(text)) text = visibleText(element, markOf, isLeftOut);
  if (!text.includes(RAISED) && !text.includes(BLOCK)) return text;
  return text
    .replaceAll(
      /(?<![\d.,])(\d+(?:([.,])\d{3})*) ?\0+ ?(\d\d)(?!\d|[.,]\d)/g,
      (whole, units: string, group: string | undefined, cents: string) =>
        isPrice ? `${units}${group === "." ? "," : "."}${cents}` : whole,
    )
    .replaceAll(/(?<=\d) ?\p{Cc}[ \p{Cc}]*(?=\d)/gu, " ; ")
    .replaceAll(RAISED, "")
    .replaceAll(/ ?\p{Cc}[ \p{Cc}]*/gu, " ")
    .trim();
}
