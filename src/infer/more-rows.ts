// How a rendered list gets its other rows.
import type { Document } from "../document/document.ts";
import { visibleText } from "../document/tree/text.ts";
import type { RenderOptions } from "../extract/render-options.ts";
import { ancestorsOf, matchesOf } from "../learn/find-rows.ts";
import { SAYS_MORE, SAYS_NEXT } from "../learn/next-words.ts";
import { isQuotable } from "../learn/steps.ts";

/** `scrolled` is the same page after some scrolling. */
export function renderForRows(each: string, page: Document, scrolled: Document | undefined): RenderOptions | true {
  const rows = new Set(matchesOf(each, page.root));
  const label = page
    .named("button")
    .filter((button) => !ancestorsOf(button).some((outer) => rows.has(outer)))
    .map((button) => visibleText(button))
    .findLast((text) => text.length < 30 && isQuotable(text) && (SAYS_MORE.test(text) || SAYS_NEXT.test(text)));
  const scrolls = scrolled !== undefined && matchesOf(each, scrolled.root).length > rows.size;
  if (label === undefined && !scrolls) return true;
  return { ...(label !== undefined && { click: `button:contains("${label}")` }), ...(scrolls && { scroll: true }) };
}
