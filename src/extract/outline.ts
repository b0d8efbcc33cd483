// A page without its rows. By it, a list that is empty is told from some other page that has no rows either.
import type { Document } from "../document/document.ts";
import type { Match } from "../document/selectors/match.ts";
import { Element, walk } from "../document/tree/nodes.ts";
import { collapse, visibleText } from "../document/tree/text.ts";
import { isTable, type Value } from "../values/value.ts";

/** A feature's first letter tells its kind: `n` a class, id or file name, `p` an element in its parent, `t` a text. */
export interface MarkupOutline {
  kind: "markup";
  /** The features around the rows, and those in the rows and the pager. */
  frame: string[];
  inner: string[];
  /** Elements that stand beside their like, as rows do. */
  repeated: string[];
  /** What asks something of the visitor or their browser. */
  challenges: string[];
  headings: [title: string, h1: string];
  /** The element that holds the rows. */
  holder?: string | undefined;
}

export interface JsonOutline {
  kind: "json";
  /** By path, all that lies outside lists. A list is its length, in a list. */
  values: Record<string, Value>;
  /** The path of the list that holds the rows. */
  holder?: string | undefined;
}

export type Outline = (MarkupOutline | JsonOutline) & {
  /** Of a stored one: how many selectors found something on its page, how many there are, and whether it had its closing tags. */
  fills?: [filled: number, of: number];
  isClosed?: boolean | undefined;
};

export const [PASSWORD, CAPTCHA] = ["a password field", "a captcha"];
const [MOST_FEATURES, MOST_DEPTH] = [2000, 6];
const IMPLIED = /^(html|head|body|title|meta|link|br|script|style)$/;
const UNREAD = /^(script|style|template|svg|title)$/;

/** Numbers change from page to page. */
const steady = (text: string): string => text.replaceAll(/\d+/g, "0").slice(0, 48);

function namesOf(element: Element): string[] {
  // These two are often given a class for each kind of page.
  if (element.name === "html" || element.name === "body") return [];
  const file =
    element.name === "link"
      ? element.attribute("href")
      : element.name === "script"
        ? element.attribute("src")
        : undefined;
  const id = element.attribute("id");
  const names = [...(element.attribute("class")?.match(/\S+/g) ?? []), ...(id ? [`#${id}`] : [])];
  return (
    file && !/^(canonical|next|prev|alternate)$/.test(element.attribute("rel") ?? "")
      ? [file.replace(/\?.*|^.*\//g, "")]
      : names
  ).map(steady);
}

function placeOf(element: Element): string {
  const describe = (one: Element): string => `${one.name}.${namesOf(one)[0] ?? ""}`;
  return `p${element.parent ? describe(element.parent) : ""}>${describe(element)}`;
}

function challengeIn(element: Element, page: Document): string | undefined {
  const { name } = element;
  if (name === "input" && element.attribute("type")?.toLowerCase() === "password") return PASSWORD;
  if (element.attribute("data-sitekey") !== undefined) return CAPTCHA;
  if (name === "iframe" || name === "canvas")
    return `an embedded ${name} ${steady(element.attribute("src")?.split("?", 1)[0] ?? "")}`.trim();
  if (name === "script" && element.attribute("src") !== undefined) {
    const host = page.resolve(element.attribute("src") ?? "")?.host;
    return host && host !== URL.parse(page.facts.url)?.host ? `a script from ${host}` : undefined;
  }
  if (name !== "form") return undefined;
  // A page with no results often offers another search.
  const isSearch = element.tree
    .between(element.index, element.end)
    .some(
      (part) =>
        part.attribute("type") === "search" ||
        part.attribute("role") === "search" ||
        /^(q|s|query|search)$/.test(part.attribute("name") ?? ""),
    );
  const action = page.resolve(element.attribute("action") ?? "")?.pathname ?? "";
  return isSearch ? undefined : `a form for ${steady(action)}`;
}

function holderOf(rows: Element[]): Element | undefined {
  const [first, last] = [rows[0], rows.at(-1)];
  let holder = first?.parent;
  while (holder?.parent && last && !(holder.index < last.index && last.index < holder.end)) holder = holder.parent;
  return holder ?? undefined;
}

function outlineOfMarkup(page: Document, root: Element, rows: Element[]): MarkupOutline {
  const holder = holderOf(rows);
  const apart = new Set<Element>();
  for (let row of rows) {
    while (row.parent && row.parent !== holder) row = row.parent;
    apart.add(row);
  }
  const listUrl = (url = ""): string =>
    url
      .replace(/[?#].*/, "")
      .replace(/(\/[a-z]+)?\/\d+\/?$|\/$/, "")
      .replaceAll(/\d+/g, "");
  const isPager = (element: Element): boolean =>
    element.name === "a" &&
    /\d/.test(element.attribute("href") ?? "") &&
    listUrl(page.resolve(element.attribute("href") ?? "")?.href) === listUrl(page.facts.url);
  const [frame, inner, repeated, challenges] = [
    new Set<string>(),
    new Set<string>(),
    new Set<string>(),
    new Set<string>(),
  ];
  const lastChild = new Map<Element | null, string>();
  let inside: Element | undefined;
  const add = (feature: string, into = inside ? inner : frame): unknown =>
    into.size < MOST_FEATURES && into.add(feature);
  walk(
    root,
    (node) => {
      if (!(node instanceof Element)) {
        // A row's own words say nothing of the next page's.
        const text = node.isText && !(inside && apart.has(inside)) ? collapse(node.data) : "";
        if (text) add(`t${steady(text)}`);
        return false;
      }
      const challenge = challengeIn(node, page);
      if (challenge) add(challenge, challenges);
      if (!inside && (apart.has(node) || isPager(node))) inside = node;
      const into = inside || node === holder ? inner : frame;
      for (const name of namesOf(node)) add(`n${name}`, into);
      const place = placeOf(node);
      if (!IMPLIED.test(node.name)) add(place, into);
      if (lastChild.get(node.parent) === place && !IMPLIED.test(node.name) && node.name !== "p") add(place, repeated);
      lastChild.set(node.parent, place);
      if (UNREAD.test(node.name) && inside === node) inside = undefined;
      return !UNREAD.test(node.name);
    },
    (element) => {
      if (inside === element) inside = undefined;
    },
  );
  const rowSet = new Set(rows);
  const isInRow = (element: Element | null): boolean =>
    element !== null && (rowSet.has(element) || isInRow(element.parent));
  const heading = (name: string): string => {
    const element = page.named(name).find((one) => !isInRow(one));
    return element ? visibleText(element).slice(0, 200) : "";
  };
  return {
    kind: "markup",
    frame: [...frame],
    inner: [...inner],
    repeated: [...repeated],
    challenges: [...challenges],
    headings: [heading("title"), heading("h1")],
    holder: holder && !IMPLIED.test(holder.name) ? placeOf(holder) : undefined,
  };
}

function outlineOfJson(root: Value, [row]: Match[]): JsonOutline {
  const values: Record<string, Value> = {};
  let [holder, longest]: [string | undefined, number] = [undefined, 0];
  let room = MOST_FEATURES;
  const visit = (value: Value, path: string, depth: number): void => {
    if (room-- <= 0) return;
    const members = Array.isArray(value) ? value : isTable(value) ? Object.values(value) : [];
    const hasRow = typeof row === "object" && members.includes(row as Value);
    // Some APIs give a list of results, each with its rows.
    if (Array.isArray(value) && !hasRow && value.length === 1 && isTable(value[0]) && depth < MOST_DEPTH)
      visit(value[0], `${path}[0]`, depth + 1);
    if (Array.isArray(value) || hasRow || (isTable(value) && members.length === 0)) {
      values[path] = [members.length];
      const weight = hasRow ? Infinity : members.length;
      if (weight > longest) [holder, longest] = [path, weight];
    } else if (!isTable(value)) values[path] = typeof value === "string" ? value.slice(0, 100) : value;
    else if (depth < MOST_DEPTH)
      for (const [name, member] of Object.entries(value)) visit(member, `${path}.${name}`, depth + 1);
  };
  visit(root, "$", 0);
  return { kind: "json", values, holder };
}

/** `rows` are what `each` found, or the links that were taken, in the page's order. */
export function outlineOf(page: Document, rows: Match[]): Outline {
  const { root } = page;
  return root instanceof Element
    ? outlineOfMarkup(
        page,
        root,
        rows.filter((row): row is Element => row instanceof Element && row.tree === root.tree),
      )
    : outlineOfJson(root, rows);
}
