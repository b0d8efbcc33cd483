// `inFolder`: keeps a crawl to the folder of its start page.
import type { Document } from "../document/document.ts";
import { type Item, toText } from "../values/value.ts";

/** The helper field that carries the folder from page to page. */
export const FOLDER = "_folder";

const REPLY_FORM = /(?<=[?&])replytocom=[^&]*/g;
const INDEX = /(?<=\/)(index|default)\.(html?|php|aspx?)(?=$|\?)/i;

/** `asked` is the start URL, if it redirected to this page. */
export function folderOf(page: Document, carry: Item, asked = page.facts.url): string {
  if (carry[FOLDER]) return toText(carry[FOLDER]);
  const { origin, pathname } = new URL(page.facts.url);
  const wanted = new URL(asked).pathname;
  const above = (path: string): string => path.replace(/[^/]*$/, "");
  // `/docs` is a folder if there are pages under it.
  const leadsBelow = (anchor: { attribute(name: string): string | undefined }): boolean =>
    page.resolve(anchor.attribute("href") ?? "")?.href.startsWith(`${origin}${pathname}/`) === true;
  if (pathname.startsWith(`${wanted}/`)) return `${origin}${wanted}/`;
  if (page.named("a").some(leadsBelow)) return `${origin}${pathname}/`;
  return origin + (pathname.startsWith(above(wanted)) ? above(wanted) : above(pathname));
}

export function isInFolder(url: string, folder: string): boolean {
  return url.startsWith(folder) || url === folder.slice(0, -1);
}

/** The same for the addresses under which a site shows one page. */
export function plainAddress(url: string): string {
  return url.replaceAll(REPLY_FORM, "").replace(INDEX, "");
}
