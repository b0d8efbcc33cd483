// What a page says of the list that it is part of.
import type { Document } from "../document/document.ts";
import type { Match } from "../document/selectors/match.ts";
import { Element, inside } from "../document/tree/nodes.ts";
import { visibleText } from "../document/tree/text.ts";
import { isEmpty, isTable, toText, type Value } from "../values/value.ts";
import { outlineOf } from "./outline.ts";
import type { PaginateOptions } from "./page-options.ts";

/** An API's keys are English, whatever its language. */
export const HAS_MORE = /\.has_?(more|next)(_?pages?)?$/i;
const TOTAL = /\.(total|total_?(count|elements|results|items|records|rows|hits|entries)|num_?found|count)$/i;
const PAGE_NUMBER = /\.(number|(current_?)?page(_?(number|index|no))?)$/i;

/** By path, what stands outside a JSON page's lists. */
function valuesOf(page: Document): [string, Value][] {
  const outline = page.root instanceof Element ? undefined : outlineOf(page, []);
  return outline?.kind === "json" ? Object.entries(outline.values) : [];
}

export function claimsOf(page: Document): { hasMore: boolean; total: number | undefined } {
  const values = valuesOf(page);
  const flags = values.filter(([path]) => HAS_MORE.test(path));
  const totals = values.flatMap(([path, value]) => (TOTAL.test(path) && Number.isInteger(value) ? Number(value) : []));
  return {
    // A reply may hold several lists.
    hasMore: flags.length > 0 && flags.every(([, value]) => value === true),
    total: totals.length > 0 ? Math.max(...totals) : undefined,
  };
}

/** Where the page's links that pass `test` lead, if that is another page of the same list. */
function pagerUrls(page: Document, test: (anchor: Element) => boolean): URL[] {
  const own = new URL(page.facts.url);
  const folder = own.pathname.replace(/\/$/, "");
  const anchors = page.root instanceof Element ? page.named("a").filter(test) : [];
  return anchors
    .flatMap((anchor) => page.resolve(anchor.attribute("href") ?? "") ?? [])
    .filter(({ origin, pathname }) => origin === own.origin && pathname.startsWith(folder))
    .filter(({ pathname, search }) => pathname + search !== own.pathname + own.search);
}

function isNextLink(anchor: Element): boolean {
  if (!/(^| )next( |$)/.test(anchor.attribute("rel") ?? "")) return false;
  const marks = [anchor, anchor.parent].map((one) => `${one?.attribute("class")} ${one?.attribute("aria-disabled")}`);
  return !/disabled|inactive|hidden|true/i.test(marks.join(" ")) && anchor.attribute("disabled") === undefined;
}

/** For a list's first page: its own links to the second. */
export function secondPagesOf(page: Document): URL[] {
  return pagerUrls(page, (anchor) => isNextLink(anchor) || visibleText(anchor) === "2");
}

/** For a page on which `paginate` found nothing: how it shows that the list goes on, unless that may be left out on purpose. */
export function missedNextOf(page: Document, options: PaginateOptions): string | undefined {
  if (["when", "until", "allow", "deny", "max"].some((key) => key in options)) return undefined;
  if (claimsOf(page).hasMore) return "the reply says that there is more";
  const isSecond = ({ pathname, search }: URL): boolean => /[=/-]2(\/|&|$|\.)/.test(pathname + search);
  const isLinked =
    options.select !== undefined && page.facts.pageNumber === 1 && pagerUrls(page, isNextLink).some(isSecond);
  return isLinked ? "the page has one, at a[rel=next]" : undefined;
}

/** For a list's first page, whose address has no `param`. */
export function countsFromZero(page: Document, param: string): boolean {
  return (
    valuesOf(page).some(([path, value]) => value === 0 && PAGE_NUMBER.test(path)) ||
    secondPagesOf(page).some((url) => url.searchParams.get(param) === "1")
  );
}

const FIRST_PAGE = /(?<=[?&])((page|paged|pg|p)=[01]|(offset|start)=0)(?=&|$)|\/page\/1(?=\/?($|\?))/i;

/** The address that a list's first page has without its number. */
export function withoutFirstNumber(url: string): string {
  return url.replace(FIRST_PAGE, "").replace(/\/(?=$|\?)/, "");
}

const ID_KEYS = ["id", "_id", "uuid", "guid", "slug", "url"];

/** The addresses in a row, as they are written. */
export function hrefsOf(row: Match): string {
  const inner = row instanceof Element ? [row, ...inside(row)] : [];
  return inner.flatMap((element) => element.attribute("href") ?? []).join(" ");
}

function idOf(row: Match): string {
  if (row instanceof Element) return hrefsOf(row);
  const own = isTable(row) && isTable(row.node) ? row.node : row;
  return isTable(own) ? toText(ID_KEYS.map((key) => own[key]).find((id) => !isEmpty(id))) : "";
}

/** Each row's id or links, if those tell the page's rows apart. */
export function idsOf(rows: Match[]): string[] | undefined {
  const ids = rows.map(idOf);
  return ids.includes("") || new Set(ids).size < ids.length ? undefined : ids;
}
