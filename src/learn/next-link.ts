// Finds the link to a list's next page, by all that speaks for it: its words, its marks, its number and its address.
import type { Document } from "../document/document.ts";
import { Element, inside, type Leaf, walk } from "../document/tree/nodes.ts";
import { visibleText } from "../document/tree/text.ts";
import { routeOf } from "../values/url.ts";
import { ancestorsOf } from "./find-rows.ts";
import { ARROW, DOUBLE_ARROW, NAMES_NEXT, SAYS_MORE, SAYS_NEXT, SAYS_OTHER } from "./next-words.ts";

export interface NextLink {
  url: URL;
  /** All the links to it. */
  links: Element[];
  /** Its address or its text has a page's number. */
  isNumbered?: boolean;
  /** The pager's number of this page, which one of them follows. */
  current?: { number: Leaf; link: Element } | undefined;
}

type Evidence = Partial<Record<"rel" | "words" | "marks" | "number" | "address", number>>;

const ENOUGH = 3;
const CURRENT = /current|active|selected|(^|[\s_-])(on|cur|now|this)($|[\s_-])/i;
const PAGE_NUMBER =
  /(?:^|[^a-z])(?:p|pg|pn|page[a-z_]{0,8}|pagina|seite|start|offset|from|skip|index|list)[/=_-]?(\d+)/gi;
const OTHER_SEQUENCE = /calendar|month|carousel|slide|gallery|datepick/i;

const placeOf = (url: URL): string => url.pathname + url.search + routeOf(url.href);
const pageNumberOf = (url: URL): number | undefined =>
  [...placeOf(url).matchAll(PAGE_NUMBER)].map(([, digits]) => Number(digits)).at(-1);

/** What a link, the small box around it and its icon say besides its text. */
function marksOf(link: Element): { labels: string; names: string } {
  const box = link.parent && inside(link.parent).filter(({ name }) => name === "a").length === 1 ? [link.parent] : [];
  const all = [link, ...inside(link).slice(0, 6), ...box];
  const joined = (names: string[]): string =>
    all.flatMap((element) => names.map((name) => element.attribute(name)?.replace(/.*\//, "") ?? "")).join(" ");
  return {
    labels: joined(["title", "aria-label", "alt"]).trim(),
    names: joined(["class", "id", "src", "data-testid"]),
  };
}

function evidenceIn(link: Element, text: string): Evidence | undefined {
  const rel = /(^|\s)next(\s|$)/i.test(link.attribute("rel") ?? "") ? 5 : 0;
  if (text.length > 40) return { rel };
  const { labels, names } = marksOf(link);
  const said = /\p{L}/u.test(text) ? text : labels;
  const isShort = said.split(/\s+/).filter((word) => /\p{L}/u.test(word)).length <= (said === text ? 3 : 5);
  const words =
    isShort && SAYS_NEXT.test(said)
      ? 4
      : SAYS_MORE.test(said)
        ? 1.5
        : ARROW.test(text)
          ? 2.5
          : DOUBLE_ARROW.test(text)
            ? 1.5
            : 0;
  // A blog's older posts are its "previous" ones.
  const isOther =
    words < 4 &&
    !rel &&
    (SAYS_OTHER.test(said) || (!/^\d+$/.test(text) && /prev|last|first/i.test(names) && !NAMES_NEXT.test(names)));
  if (/month|year|week|slide|image|photo/i.test(said)) return undefined;
  return isOther
    ? undefined
    : { rel, words, marks: NAMES_NEXT.test(names) ? (/\p{L}{3}/u.test(text) && words === 0 ? 1.5 : 3) : 0 };
}

/** The links whose number is one more than that before them, if that stands for this page. */
function successorsIn(page: Document, here: string): Map<Element, { number: Leaf | undefined; worth: number }> {
  const found = new Map<Element, { number: Leaf | undefined; worth: number }>();
  let before: { leaf: Leaf; number: number } | undefined;
  walk(page.root as Element, (node) => {
    if (node instanceof Element) return !/^(script|style|select)$/.test(node.name);
    if (!node.isText || !/[\p{L}\p{N}]/u.test(node.data)) return false;
    const [, first, last = first] =
      /^[^\p{L}\p{N}]*(?:page )?(\d{1,6})(?: ?[-–] ?(\d{1,6}))?[^\p{L}\p{N}]*$/iu.exec(node.data) ?? [];
    const link =
      first === undefined
        ? undefined
        : ancestorsOf(node)
            .slice(0, 3)
            .find(({ name }) => name === "a");
    if (link && before?.number === Number(first) - 1) {
      const around = ancestorsOf(before.leaf)
        .slice(0, 3)
        .filter(({ end }) => end <= link.index);
      const href = around.find(({ name }) => name === "a")?.attribute("href");
      const url = href === undefined || /^(#|javascript:|$)/.test(href) ? null : page.resolve(href);
      const isMarked =
        !url ||
        around.some(
          (element) =>
            CURRENT.test(element.attribute("class") ?? "") || element.attribute("aria-current") !== undefined,
        );
      if (isMarked || placeOf(url) === here)
        found.set(link, { number: isMarked ? before.leaf : undefined, worth: 3.5 });
    }
    if (link && first === "2" && !found.has(link)) found.set(link, { number: undefined, worth: 1.5 });
    const ending = last ?? /(?:^|\D)(\d{1,6})[^\p{L}\p{N}]*$/u.exec(node.data.slice(-30))?.[1];
    if (!/^\W*current\W*$/i.test(node.data))
      before = ending === undefined ? undefined : { leaf: node, number: Number(ending) };
    return false;
  });
  return found;
}

/** `rows` are the list's own, whose links lead elsewhere. */
export function findNextLink(page: Document, rows: Element[]): NextLink | undefined {
  const here = new URL(page.facts.url);
  const [successors, inRows, ownNumber] = [successorsIn(page, placeOf(here)), new Set(rows), pageNumberOf(here)];
  const targets = new Map<string, NextLink & { evidence: Evidence }>();
  const rowTargets = new Set<string>();
  for (const link of [...page.named("a"), ...page.named("link")]) {
    const href = link.attribute("href")?.trim();
    const url = href && (!href.startsWith("#") || routeOf(href)) ? page.resolve(href) : null;
    if (!url?.protocol.startsWith("http") || placeOf(url) === placeOf(here)) continue;
    const [text, around, successor] = [visibleText(link), ancestorsOf(link), successors.get(link)];
    const own = evidenceIn(link, text);
    const isInRow = around.some((outer) => inRows.has(outer));
    if (isInRow && text.length > 8 && !own?.words) rowTargets.add(placeOf(url));
    if (
      !own ||
      (isInRow && (own.words ?? 0) < 4) ||
      around.slice(0, 5).some((outer) => OTHER_SEQUENCE.test(`${outer.attribute("class")} ${outer.attribute("id")}`))
    )
      continue;
    const number = pageNumberOf(url);
    const address =
      number === undefined ? 0 : number === (ownNumber ?? 1) + 1 ? 2 : number > (ownNumber ?? 0) ? 1.5 : 0;
    const target = targets.getOrInsertComputed(
      placeOf(url),
      () => ({ url, links: [], evidence: {} }) as NextLink & { evidence: Evidence },
    );
    target.links.push(link);
    if (successor?.number) target.current ??= { number: successor.number, link };
    for (const [kind, worth = 0] of Object.entries({ ...own, address, number: successor?.worth }) as [
      keyof Evidence,
      number | undefined,
    ][])
      target.evidence[kind] = Math.max(target.evidence[kind] ?? 0, worth);
  }
  const worthOf = ({ evidence }: { evidence: Evidence }): number =>
    Object.values(evidence).reduce((sum, worth) => sum + worth, 0);
  // In a manual, "next" is the next chapter: it is one of the rows, or has neither a number nor a query.
  const continues = ([place, { evidence }]: [string, { evidence: Evidence }]): boolean =>
    !rowTargets.has(place) && (/[\d?]/.test(place) || (evidence.number ?? 0) > ENOUGH);
  const [best] = [...targets]
    .filter(continues)
    .map(([, target]) => target)
    .toSorted((a, b) => worthOf(b) - worthOf(a));
  return best && worthOf(best) >= ENOUGH
    ? { ...best, isNumbered: Boolean(best.evidence.address) || Boolean(best.evidence.number) }
    : undefined;
}
