// What the coordinator needs of a page to judge whether it is the one that was asked for.
import { digest } from "../base/hash.ts";
import type { Document } from "../document/document.ts";
import type { Match } from "../document/selectors/match.ts";
import { Element } from "../document/tree/nodes.ts";
import { visibleText } from "../document/tree/text.ts";
import { urlIdentity } from "../values/url.ts";
import { toText } from "../values/value.ts";
import type { Link } from "./links.ts";
import { secondPagesOf, withoutFirstNumber } from "./list-signs.ts";
import type { Extracted } from "./page.ts";

/** Up to these sizes a page's text is read, which costs more than a checksum. Error pages are small, and fill few fields. */
const [SMALL_PAGE, SPARSE_PAGE] = [4096, 32_768];

const WALL_PAGE = 16_384;

const WORD = /\p{L}{5}|\p{L}{2} \p{L}{2}|[^\P{L}a-zA-Z]{2}/u;

function anchorsTo(page: Document, test: (url: URL) => boolean): Element[] {
  return page.named("a").filter((anchor) => {
    const href = anchor.attribute("href");
    const url = href === undefined ? null : page.resolve(href);
    return url !== null && test(url);
  });
}

export function rowsOf({ document, rows, links }: Extracted): Match[] {
  if (rows.length > 0) return rows;
  const taken = new Set(links.map(({ url }) => url));
  return anchorsTo(document, (url) => taken.has(url.href));
}

/** `/list` and `/list?page=1` are one page if they have the same rows. */
export function listNameOf({ document, links, values, items }: Extracted, type: string): string | undefined {
  if (items.length === 0 || !links.some(({ to }) => to === type)) return undefined;
  return `=${digest(JSON.stringify([type, urlIdentity(withoutFirstNumber(document.facts.url)), values()]))}`;
}

/** A small page that asks for a captcha, whatever the selectors find on it. */
export function isWallLike(markup: Buffer | string): boolean {
  return markup.length <= WALL_PAGE && markup.includes("data-sitekey");
}

/** Whether a whole page goes on to its end. A fragment, as "load more" gives, has no end to look for. */
export function isClosed(markup: Buffer | string): boolean | undefined {
  if (["</html", "</body", "</HTML", "</BODY"].some((tag) => markup.lastIndexOf(tag) >= 0)) return true;
  return /<(html|!doctype|head|body)\b/i.test(markup.slice(0, 2048).toString()) ? false : undefined;
}

export function breaksOff(markup: Buffer | string): boolean {
  const end = markup.slice(-1024).toString().trimEnd();
  return !end.endsWith(">") || /Fatal error|Traceback|Exception/.test(end);
}

/** Whether the page has a link of its own to a next page that was only counted up. */
export function linksTo(page: Document, next: Link, param: string | undefined): boolean {
  const wanted = new URL(next.url);
  const number = param === undefined ? null : wanted.searchParams.get(param);
  const isNext = (url: URL): boolean =>
    number === null
      ? urlIdentity(url.href) === urlIdentity(next.url)
      : url.pathname === wanted.pathname && url.searchParams.get(param ?? "") === number;
  return next.body === undefined && anchorsTo(page, isNext).length > 0;
}

/** The address of a link to page 2 that does not use `param`. */
export function otherPagerOf(page: Document, param: string): string | undefined {
  return secondPagesOf(page).find(
    (url) => !url.searchParams.has(param) && /[=/]2(\/|&|$)/.test(url.pathname + url.search),
  )?.href;
}

/**
 * The same for two URLs that gave one and the same page, but for a request's id, a time or the URL itself. A page that says
 * too little is no error message, and has none.
 */
export function fingerprintOf(
  { document, links, values }: Extracted,
  body: Buffer | string,
  checksumOf: (body: Buffer | string) => number,
  isSparse: boolean,
): string | undefined {
  const { root, facts } = document;
  if (!(root instanceof Element) || body.length > (isSparse ? SPARSE_PAGE : SMALL_PAGE))
    return `${body.length} ${checksumOf(body)}`;
  const { pathname, search } = new URL(facts.url);
  const words = visibleText(root).split(" ");
  const lasting = words.filter((word) => !word.includes(pathname + search) && !(word.length >= 8 && /\d/.test(word)));
  if (!WORD.test([words.join(" "), ...values().flat().map(toText)].join("|"))) return undefined;
  return digest(JSON.stringify([lasting, values(), links.map(({ url }) => url.split("/").at(-1))]));
}
