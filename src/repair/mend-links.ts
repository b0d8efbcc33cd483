// Mends the selectors of `follow` and `paginate`, by the addresses that they gave.
import type { Document } from "../document/document.ts";
import type { Match } from "../document/selectors/match.ts";
import type { Element } from "../document/tree/nodes.ts";
import { findField } from "../learn/find-field.ts";
import { findPaginate } from "../learn/find-paginate.ts";
import { kinOf, selectorOfRows } from "../learn/find-rows.ts";
import { readerOf } from "../learn/reading.ts";
import { formatCount } from "../values/units.ts";
import { withoutFragment } from "../values/url.ts";
import { toList, toText } from "../values/value.ts";
import { type Judgement, unsure, WORKS } from "./verdict.ts";

/** A page as it is now, and the addresses that it gave. */
export interface Linked {
  page: Document;
  urls: string[];
}

type Select = string | string[];

const MOST = 0.8;

export function urlsBy(select: Select, page: Document): string[] {
  return toList(readerOf({ select, all: true, type: "url" })({ page, scope: page.root })).map((url) =>
    withoutFragment(toText(url)),
  );
}

const urlOf = (link: Element, page: Document): string =>
  withoutFragment(page.resolve(link.attribute("href") ?? "")?.href ?? "");

/** A follow's selector gives an element's `href` by itself. */
export const asLinkSelector = (select: Select | undefined): string =>
  toText(select).replace(/::attr\(href\)$|\/@href$/, "");

/** A selector for the links that are made like those to the old addresses. */
function selectorOfLinks({ page, urls }: Linked, admits: (url: string) => boolean): string | undefined {
  const links = page.named("a").filter((link) => link.attribute("href") !== undefined);
  const left = new Set(urls);
  const known = links.filter((link) => left.has(urlOf(link, page)));
  const groups: Element[][] = [];
  for (const link of known)
    if (groups.length < 20 && !groups.some((group) => group.includes(link))) groups.push(kinOf(link));
  const present = new Set(known.map((link) => urlOf(link, page)));
  const harmless = new Set<Match>(links.filter((link) => present.has(urlOf(link, page)) || !admits(urlOf(link, page))));
  const parts: string[] = [];
  for (const missing = new Set(present); missing.size > (1 - MOST) * present.size && parts.length < 3;) {
    const scored = groups.map((group) => {
      const own = new Set(group.map((link) => urlOf(link, page)).filter(admits));
      const gained = [...own].filter((url) => missing.has(url)).length;
      return { group, worth: gained - (own.size - gained) / 10, gained };
    });
    const most = Math.max(...scored.map(({ worth }) => worth));
    const [best] = scored
      .filter(({ worth, gained }) => worth === most && gained > 0)
      .map(({ group }) => {
        // Among links that are made alike, a few may lead elsewhere, as to an author.
        const old = group.filter((link) => present.has(urlOf(link, page)));
        return { group, ...selectorOfRows(old, new Set([...harmless, ...group])) };
      })
      .toSorted((a, b) => a.cost - b.cost);
    if (!best || (parts.length > 0 && best.select.startsWith("/"))) break;
    parts.push(best.select);
    for (const link of best.group) missing.delete(urlOf(link, page));
  }
  return parts.join(", ") || undefined;
}

/** `admits` is the entry's `allow` and `deny`. */
export function mendFollow(select: Select, all: Linked[], admits: (url: string) => boolean): Judgement | undefined {
  const linked = all.filter(({ urls }) => urls.length > 0);
  if (linked.length === 0) return undefined;
  const pages = linked.map(({ page, urls }) => {
    const onPage = new Set(urlsBy("a[href]", page));
    return { page, urls, present: urls.filter((url) => onPage.has(url)) };
  });
  const fitsOf = (own: Select): number =>
    pages.filter(({ page, urls, present }) => {
      const found = new Set(urlsBy(own, page).filter(admits));
      const kept = present.filter((url) => found.has(url)).length;
      // Old links may stand elsewhere on a list that has moved on, so its own selector needs to find only some.
      if (own === select) return found.size > 0 && (2 * kept >= present.length || 4 * present.length <= urls.length);
      return kept > 0 && kept >= MOST * present.length && found.size <= 3 * urls.length + 3;
    }).length;
  if (2 * fitsOf(select) >= pages.length) return WORKS;
  const candidates = pages
    .filter(({ present }) => present.length > 0)
    .slice(0, 3)
    .flatMap((one) => selectorOfLinks(one, admits) ?? []);
  const [best] = candidates.map((own) => ({ own, fits: fitsOf(own) })).toSorted((a, b) => b.fits - a.fits);
  if (!best || 2 * best.fits < pages.filter(({ present }) => present.length > 0).length)
    return unsure(`it no longer finds its links, such as ${linked[0]?.urls[0]}, and no other selector does`);
  return {
    kind: "mended",
    source: { select: best.own },
    evidence: `it finds the old links on ${best.fits} of ${formatCount(pages.length, "page")}`,
  };
}

/** Each page has one address, or none if it was the last. */
export function mendPaginate(select: Select, all: Linked[]): Judgement | undefined {
  const linked = all.filter(({ urls }) => urls.length > 0);
  const [first] = linked;
  if (!first) return undefined;
  const fitsOf = (own: Select): number => linked.filter(({ page, urls }) => urlsBy(own, page)[0] === urls[0]).length;
  const isStillLinked = ({ page, urls }: Linked): boolean => urlsBy("[href]", page).includes(urls[0] ?? "");
  const leadsOn = linked.filter((one) => urlsBy(select, one.page).length > 0 && !isStillLinked(one)).length;
  // The list may have grown shorter.
  if (fitsOf(select) + leadsOn >= Math.min(linked.length, Math.max(2, linked.length / 2))) return WORKS;
  const guesses = linked
    .slice(0, 3)
    .flatMap(({ page }) => (page.tree ? toList(findPaginate(page)).filter((guess) => typeof guess === "string") : []));
  const examples = all.map(({ page, urls }) => ({ page, scope: page.root, value: urls[0] ?? null }));
  const found = findField(examples, { name: "next", steps: [{ type: "url" }] });
  // One page cannot show that a selector does not go by the link's place.
  const learned = found && (found.right > 1 || !first.page.tree) ? [asLinkSelector(found.options.select)] : [];
  const [best] = [...guesses, ...learned]
    .map((own) => ({ own, fits: fitsOf(own) }))
    .toSorted((a, b) => b.fits - a.fits);
  if (best && best.fits >= MOST * linked.length)
    return {
      kind: "mended",
      source: { select: best.own },
      evidence: `it finds the old next page on ${best.fits} of ${formatCount(linked.length, "page")}`,
    };
  if (fitsOf(select) > 0 && (best?.fits ?? 0) <= fitsOf(select)) return WORKS;
  return unsure(
    `no selector leads to the old next page, ${first.urls[0]}${guesses[0] ? `; ${guesses[0]} leads to another` : ""}`,
  );
}
