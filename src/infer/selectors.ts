// Short selectors for given elements.
import { compileCss } from "../document/selectors/css.ts";
import { findAll, type Match, textOf } from "../document/selectors/match.ts";
import type { Element } from "../document/tree/nodes.ts";

/** Classes that say how something looks or where it stands in a list, or that a build tool made up. */
const NOISE =
  /\d{2}|[_-]\d$|^(odd|even|first|last|active|current|selected|clearfix|row-(odd|even)|pre|notranslate|internal|external)$|^(col|[mp][trblxy]?|d|text|bg|w|h|js|is|has|css|sc)-|^(flex|grid|block|hidden)/;

export function classesOf(element: Element): string[] {
  return (element.attribute("class")?.split(/\s+/) ?? []).filter(
    (name) => /^[a-z][\w-]*$/i.test(name) && !NOISE.test(name),
  );
}

/** Its tag, with its most telling mark. */
export function stepOf(element: Element): string {
  const tag = /^[a-z][a-z\d-]*$/i.test(element.name) ? element.name : "*";
  const property = element.attribute("itemprop");
  if (property && /^\w+$/.test(property)) return `${tag}[itemprop=${property}]`;
  const [name] = classesOf(element);
  return name ? `${tag}.${name}` : tag;
}

export function matchesOf(selector: string, scope: Element): Match[] {
  return findAll(compileCss(selector).search, scope);
}

function withPosition(element: Element): string {
  const same = element.parent?.children.filter((sibling) => "name" in sibling && sibling.name === element.name) ?? [];
  return same.length > 1
    ? `${stepOf(element).split(/[.[]/)[0]}:nth-of-type(${same.indexOf(element) + 1})`
    : stepOf(element);
}

/** The shortest selector whose first match inside `row` is this element. */
export function selectorInRow(element: Element, row: Element): string {
  const chain: Element[] = [];
  for (let step: Element | null = element; step && step !== row; step = step.parent) chain.unshift(step);
  const own = stepOf(element);
  const candidates = [
    own,
    ...chain
      .slice(0, -1)
      .toReversed()
      .map((outer) => `${stepOf(outer)} ${own}`),
  ];
  return (
    candidates.find((selector) => matchesOf(selector, row)[0] === element) ??
    `:scope > ${chain.map(withPosition).join(" > ")}`
  );
}

/** A selector whose first match on the page is this element, by marks that the site's other pages may share. */
export function selectorOnPage(element: Element): string {
  const { root } = element.tree;
  const marked = (one: Element): string[] => {
    const id = one.attribute("id") ?? "";
    return [
      ...(/^(article|main|body|h\d)$/.test(one.name) ? [one.name] : []),
      ...(one.attribute("role") === "main" ? ["[role=main]"] : []),
      ...(stepOf(one) === one.name ? [] : [stepOf(one)]),
      ...classesOf(one).map((name) => `.${name}`),
      ...(/^[a-z][a-z_-]*$/i.test(id) ? [`#${id}`] : []),
    ];
  };
  const candidates = marked(element);
  let path = withPosition(element);
  for (let outer = element.parent; outer?.parent; outer = outer.parent) {
    for (const mark of marked(outer)) candidates.push(`${mark} ${stepOf(element)}`, `${mark} > ${path}`);
    path = `${withPosition(outer)} > ${path}`;
  }
  return candidates.find((selector) => matchesOf(selector, root)[0] === element) ?? path;
}

/** The shortest selector that matches all of these rows and least else. */
export function selectorOfRows(rows: Element[]): string {
  const [first] = rows as [Element];
  const { root } = first.tree;
  const candidates = [stepOf(first)];
  let path = stepOf(first);
  for (let outer = first.parent; outer?.parent && candidates.length < 24; outer = outer.parent) {
    const id = outer.attribute("id") ?? "";
    if (/^[a-z][a-z_-]*$/i.test(id)) candidates.push(`#${id} > ${path}`);
    candidates.push(`${stepOf(outer)} > ${path}`, `${withPosition(outer)} > ${path}`);
    path = `${stepOf(outer)} > ${path}`;
  }
  const extra = (selector: string): number => {
    const found = new Set(matchesOf(selector, root));
    return rows.every((row) => found.has(row)) ? found.size : Infinity;
  };
  const placed = candidates
    .map((selector) => (first.name === "tr" ? `${selector}:has(td)` : selector))
    .map((selector) => ({ selector, size: extra(selector) }))
    .reduce((best, one) => (one.size < best.size ? one : best)).selector;
  if (rows.filter((row) => matchesOf("a", row).length > 0).length < rows.length * 0.8) return placed;
  // Among rows with links, those with a class of their own and no link are headings and spacers.
  const own = new Set(rows.flatMap(classesOf));
  const others = new Set((matchesOf(placed, root) as Element[]).flatMap(classesOf).filter((name) => !own.has(name)));
  const spacers = [...others].filter((name) => matchesOf(`${placed}.${name}:has(a)`, root).length === 0);
  return spacers.length > 0 ? `${placed}:not(${spacers.map((name) => `.${name}`).join(", ")})` : placed;
}

/** What a selector gives in each row, if that is worth a field: most rows have it, and not all the same. */
export function valuesOf(selector: string, rows: Element[]): string[] | undefined {
  const values = rows
    .flatMap((row) =>
      matchesOf(selector, row)
        .slice(0, 1)
        .map((match: Match) => textOf(match).trim()),
    )
    .filter(Boolean);
  return values.length >= rows.length * 0.4 && new Set(values).size > 1 ? values : undefined;
}
