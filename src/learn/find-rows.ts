// The selector for a list's rows, and the rows in which given values stand.
import { compileSearch } from "../document/selectors/compile.ts";
import { findAll, type Match } from "../document/selectors/match.ts";
import { Element, inside, type Node } from "../document/tree/nodes.ts";
import { QUIET } from "../schema/place.ts";
import { pathsTo } from "./paths.ts";
import { type Choice, classesOf, COST, lookOf, stepsOf } from "./steps.ts";

const MOST_TRIED = 150;

export function matchesOf(selector: string, scope: Match): Match[] {
  return findAll(compileSearch(selector, QUIET), scope);
}

export function ancestorsOf(node: Node): Element[] {
  const chain: Element[] = [];
  for (let outer = node instanceof Element ? node : node.parent; outer.parent; outer = outer.parent) chain.push(outer);
  return chain;
}

/** Elements that one template made have the same tags above them, and the same look. */
export function kinOf(row: Element): Element[] {
  const [own, { tree }] = [ancestorsOf(row), row];
  const isAlike = (a: Element, b: Element): boolean =>
    a.name === b.name && (lookOf(a) === lookOf(b) || classesOf(a).some((name) => classesOf(b).includes(name)));
  return tree.between(0, tree.end, row.name).filter((other) => {
    let outer: Element | null = other;
    for (const step of own) {
      if (outer === step) return true;
      if (!outer || !isAlike(outer, step)) return false;
      outer = outer.parent;
    }
    return false;
  });
}

/** Tests that all of the rows pass, and that may keep other elements out. */
function refinementsOf(rows: Element[], others: Element[]): string[] {
  const counts = new Map<string, Set<Element>>();
  const some = rows.slice(0, 40);
  for (const row of some)
    for (const inner of inside(row).slice(0, 60)) counts.getOrInsertComputed(lookOf(inner), () => new Set()).add(row);
  const shared = [...counts].filter(([, having]) => having.size === some.length).map(([look]) => `:has(${look})`);
  const own = new Set(rows.flatMap(classesOf));
  const foreign = [...new Set(others.flatMap(classesOf))].filter((name) => !own.has(name));
  return [
    ...shared.toSorted((a, b) => a.length - b.length).slice(0, 12),
    ...(foreign.length > 0 && foreign.length <= 3 ? [`:not(${foreign.map((name) => `.${name}`).join(", ")})`] : []),
  ];
}

/** The cheapest selector that finds these rows and least else. `mayMatch` are other rows that do no harm. */
export function selectorOfRows(rows: Element[], mayMatch: ReadonlySet<Match> = new Set()): Choice {
  const [first] = rows as [Element];
  const [{ root }, wanted] = [first.tree, new Set<Match>(rows)];
  const hints = {
    words: new Set(["item", "product", "row", "card", "post", "result", "entry"]),
    values: [],
    isMany: true,
  };
  const samples = [...new Set([first, rows[rows.length >> 1] as Element])];
  const paths = samples
    .flatMap((row) => pathsTo(row, root, hints))
    .map(({ select, cost }) => ({ select, cost: cost + (/contains|normalize/.test(select) ? 4 : 0) }))
    .toSorted((a, b) => a.cost - b.cost);
  let best = { select: stepsOf(first, hints.words)[0]?.select ?? "*", cost: Infinity, others: [] as Element[] };
  const consider = ({ select, cost }: Choice): void => {
    const found = matchesOf(select, root);
    const others = found.filter((match) => !wanted.has(match) && !mayMatch.has(match)) as Element[];
    const missing = rows.length - found.filter((match) => wanted.has(match)).length;
    const total =
      cost +
      (missing > 0 ? 30 + (100 * missing) / rows.length : 0) +
      (others.length > 0 ? 2 * COST.position + Math.log2(others.length) : 0);
    if (total < best.cost) best = { select, cost: total, others };
  };
  for (const path of [...new Map(paths.map((one) => [one.select, one])).values()].slice(0, MOST_TRIED))
    if (path.cost < best.cost) consider(path);
  const plain = paths.filter(({ select }) => !select.startsWith("/") && !select.includes("-of-type"));
  for (const { select, cost } of best.others.length > 0 || best.cost > 2 * COST.tag ? plain.slice(0, 6) : []) {
    const others = matchesOf(select, root).filter((match) => !wanted.has(match)) as Element[];
    for (const test of others.length < 3 * rows.length + 20 ? refinementsOf(rows, others) : [])
      consider({ select: select + test, cost: cost + 2 });
  }
  return { select: best.select, cost: best.cost };
}
