// Rows that stand in a frame of the page's own site.
import { findIfAble } from "./find.ts";

/** Those that hold rows. One that the crawl selects is left to it, since it may follow it as a link. */
export function framesWithRows(each: string[], wanted: string[]): HTMLIFrameElement[] {
  const frames = [...document.querySelectorAll("iframe")].filter(
    ({ contentDocument: inner }) =>
      inner?.URL.startsWith("http") && each.some((selector) => findIfAble(selector, inner)?.length),
  );
  const selected = new Set(frames.length > 0 ? wanted.flatMap((selector) => findIfAble(selector) ?? []) : []);
  return frames.filter((frame) => !selected.has(frame));
}

/** Puts a frame's body after `copy`, with addresses that still lead where they did. */
export function addContentOf({ contentDocument: inner }: HTMLIFrameElement, copy: Element): void {
  if (!inner) return;
  const holder = copy.ownerDocument.createElement("div");
  holder.append(...copy.ownerDocument.importNode(inner.body, true).childNodes);
  for (const name of ["href", "src"])
    for (const element of holder.querySelectorAll(`[${name}]`)) {
      const url = URL.parse(element.getAttribute(name) ?? "", inner.baseURI);
      if (url) element.setAttribute(name, url.href);
    }
  copy.after(holder);
}
