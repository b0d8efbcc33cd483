// The link to a list's next page.
import type { Document } from "../document/document.ts";
import { Element, inside } from "../document/tree/nodes.ts";
import { visibleText } from "../document/tree/text.ts";
import { matchesOf, selectorInRow } from "./selectors.ts";

const NEXT_MARKS = [
  "a[rel=next]",
  "a.next",
  ".next a",
  "link[rel=next]",
  'a[aria-label="next" i]',
  'a[aria-label*="next page" i]',
];
const NEXT_WORDS =
  /^(next( page)?|older( posts| entries)?|下一?页|次へ|weiter|nächste( seite)?|suivante?|siguiente|próxima|다음|далее)?\s*[›»>→]?$/i;

export function nextPage({ root, elements }: Document, rows: Element[] = []): string | undefined {
  const scope = root as Element;
  const addressOf = (link: Element): string => (link.attribute("href") ?? "").replace(/#.*/, "");
  const inRows = new Set(rows.flatMap((row) => [row, ...inside(row)]).map(addressOf));
  // In a manual, "next" is the next chapter: it is one of the rows, or has neither a number nor a query.
  const continues = (link: unknown): boolean =>
    link instanceof Element && /[\d?]/.test(addressOf(link)) && !inRows.has(addressOf(link));
  const marked = NEXT_MARKS.find((selector) => continues(matchesOf(`${selector}[href]`, scope)[0]));
  if (marked) return marked;
  const link = elements.find(
    (element) => element.name === "a" && continues(element) && NEXT_WORDS.test(visibleText(element) || "-"),
  );
  if (!link) return undefined;
  // Its place among the pager's links changes from page to page; its words do not.
  const byWords = `a:contains(${JSON.stringify(visibleText(link))})`;
  return matchesOf(byWords, scope)[0] === link ? byWords : selectorInRow(link, scope);
}
