// A `paginate` for the next link. Its place in the pager changes from page to page, so it goes by what does not.
import type { Document } from "../document/document.ts";
import { Element, elementAfter, inside } from "../document/tree/nodes.ts";
import { visibleText } from "../document/tree/text.ts";
import type { PaginateOptions } from "../extract/page-options.ts";
import { ancestorsOf, matchesOf } from "./find-rows.ts";
import { findNextLink, type NextLink } from "./next-link.ts";
import { ARROW, DOUBLE_ARROW, NAMES_NEXT, SAYS_MORE, SAYS_NEXT } from "./next-words.ts";
import { COST, isQuotable, stepsOf, tagOf } from "./steps.ts";

const PAGER_WORDS = new Set(["pagination", "pager", "paging", "pages", "page", "nav"]);
const asNumber = (path: string): string => `number(translate(${path}, "[]()|,·\u00a0", ""))`;
const AFTER_PLAIN_NUMBER = `//a[${asNumber(".")} > 1][${asNumber(".")} = ${asNumber("preceding::text()[normalize-space(translate(., '[]()|,·\u00a0', ''))][1][not(ancestor::a/@href)]")} + 1]`;

/** The marks of an element that say "next". */
function nextMarksOf(element: Element): string[] {
  const classes =
    element
      .attribute("class")
      ?.split(/\s+/)
      .filter((name) => /^[a-z][\w-]*$/i.test(name) && NAMES_NEXT.test(name)) ?? [];
  const tests = ["id", "data-testid", "aria-label", "title", "alt", "src"].flatMap((name) => {
    const value = element.attribute(name)?.replace(/.*\//, "") ?? "";
    const [lasting = ""] = value.split(/\d/);
    const says = (NAMES_NEXT.test(lasting) || SAYS_NEXT.test(lasting)) && isQuotable(lasting);
    return says ? `[${name}${lasting === element.attribute(name) ? "" : "*"}="${lasting}"]` : [];
  });
  return [...classes.map((name) => `.${name}`), ...tests];
}

function byOwnMarks(link: Element): string[] {
  const text = visibleText(link);
  const [words = ""] = text.split(/\s*\d/);
  const isTelling =
    [SAYS_NEXT, SAYS_MORE, ARROW, DOUBLE_ARROW].some((pattern) => pattern.test(text)) &&
    words !== "" &&
    isQuotable(text);
  return [
    ...(/next/i.test(link.attribute("rel") ?? "") ? [`${link.name}[rel=next]`, `${link.name}[rel~=next]`] : []),
    ...nextMarksOf(link).map((mark) => `a${mark}`),
    ...(link.parent ? nextMarksOf(link.parent).map((mark) => `${mark} a`) : []),
    ...inside(link).flatMap((inner) =>
      nextMarksOf(inner).map((mark) => `a:has(${inner.name === "img" ? "img" : ""}${mark})`),
    ),
    ...(isTelling ? [`a:contains("${words}")`, `//a[normalize-space(translate(., "\u00a0", " "))="${text}"]`] : []),
  ];
}

/** By the pager's mark on this page's number. */
function byCurrentNumber({ number, link }: NonNullable<NextLink["current"]>): string[] {
  const boxes = ancestorsOf(number).filter(({ end }) => end <= link.index);
  const outer = boxes.at(-1);
  let after = outer && elementAfter(outer);
  while (after && after.end <= link.index) after = elementAfter(after);
  if (!outer || !after) return [AFTER_PLAIN_NUMBER];
  const way = `${elementAfter(outer) === after ? "+" : "~"} ${after === link ? "a" : `${tagOf(after)} a`}`;
  const isShared = (step: string): boolean =>
    matchesOf(step, outer.parent ?? outer).filter((match) => match !== outer.parent).length > 1;
  const marks = boxes.toReversed().flatMap((box) => {
    const steps = [
      ...(box.attribute("aria-current") === undefined ? [] : ["[aria-current]"]),
      ...stepsOf(box, new Set(["current", "active", "selected"])).map(({ select }) => select),
    ];
    return steps
      .filter((step) => !isShared(step) && !/\d|href/.test(step))
      .map((step) => (box === outer ? step : `${tagOf(outer)}:has(${step})`));
  });
  return [
    ...marks.toSorted((a, b) => Number(/[.[]/.test(b)) - Number(/[.[]/.test(a))).map((mark) => `${mark} ${way}`),
    AFTER_PLAIN_NUMBER,
  ];
}

/** If the two addresses differ in one number of their query. */
function byParameter(here: URL, next: URL): PaginateOptions | undefined {
  const [changed, other] = [...next.searchParams].filter(([name, own]) => here.searchParams.get(name) !== own);
  const [param, value] = changed ?? ["", ""];
  if (param === "" || other || here.pathname !== next.pathname || !/^\d+$/.test(value)) return undefined;
  const first = Number(here.searchParams.get(param) ?? (value === "2" || /^\d+1$/.test(value) ? 1 : 0));
  const step = Number(value) - first;
  return step > 0
    ? {
        param,
        ...(step > 1 && { step }),
        ...(!here.searchParams.has(param) && first !== (step > 1 ? 0 : 1) && { first }),
      }
    : undefined;
}

export function linksBy(select: string, page: Document): string[] {
  return matchesOf(select, page.root).flatMap((match) => {
    const href = match instanceof Element ? match.attribute("href") : undefined;
    return (href && page.resolve(href)?.href) || [];
  });
}

export function findPaginate(page: Document, rows: Element[] = []): string | PaginateOptions | undefined {
  const next = findNextLink(page, rows);
  if (!next) return undefined;
  const { links, current, url } = next;
  const inPager =
    (link: Element) =>
    (select: string): string[] => {
      const pagers = select.startsWith("/")
        ? []
        : ancestorsOf(link)
            .slice(1, 6)
            .flatMap((outer) => stepsOf(outer, PAGER_WORDS).filter(({ cost }) => cost < COST.tag));
      const scoped = pagers
        .toSorted((a, b) => a.cost - b.cost)
        .slice(0, 3)
        .map((pager) => `${pager.select} ${select}`);
      // Such a selector may match anything on another page.
      return /contains|[+~] /.test(select) ? [...scoped, select] : [select, ...scoped];
    };
  const candidates = [
    ...links.slice(0, 6).flatMap((link) => byOwnMarks(link).flatMap(inPager(link))),
    ...(current ? byCurrentNumber(current).flatMap(inPager(current.link)) : []),
  ];
  const isNext = (href: string | undefined): boolean =>
    href !== undefined && new URL(href).pathname + new URL(href).search === url.pathname + url.search;
  const fitting = candidates
    .map((select) => ({ select, hrefs: linksBy(select, page) }))
    .filter(({ hrefs }) => isNext(hrefs[0]));
  const sure = fitting.filter(({ hrefs }) => hrefs.every(isNext));
  const isMarked = ({ select }: { select: string }): boolean => !/contains|normalize|[+~] /.test(select);
  return (sure.find(isMarked) ?? sure[0] ?? fitting[0])?.select ?? byParameter(new URL(page.facts.url), url);
}
