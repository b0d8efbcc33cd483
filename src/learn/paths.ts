// Selectors that may lead to a node: by its own marks, by those of the elements around it, by a label, or by its position.
import { Element, type Node } from "../document/tree/nodes.ts";
import { countedTextPaths, labelledPaths, type PathHints } from "./labels.ts";
import { type Choice, COST, positionOf, stepsOf, tagOf } from "./steps.ts";

const [MOST_LEVELS, MOST_CHAINED] = [12, 6];

function placedSteps(element: Element): Choice[] {
  const [tag, [place, isLast]] = [tagOf(element), positionOf(element)];
  if (place === 1 && isLast) return [{ select: tag, cost: 0 }];
  const counted = { select: `${tag}:nth-of-type(${place})`, cost: COST.position / 2 + Math.log2(place) / 2 };
  return isLast ? [counted, { select: `${tag}:last-of-type`, cost: counted.cost + 0.3 }] : [counted];
}

function cssPaths(element: Element, scope: Element, { words, isMany }: PathHints): Choice[] {
  if (element === scope) return [{ select: ":scope", cost: COST.meaningful }];
  const own = stepsOf(element, words);
  const ends = [...new Set([...own.slice(0, 3), ...own.filter(({ select }) => select === tagOf(element))])];
  const paths = [...own];
  // The ways down from the current ancestor, a child at a time.
  let chains = [
    ...ends,
    ...(isMany ? [] : placedSteps(element).map(({ select, cost }) => ({ select, cost: cost + COST.tag }))),
  ];
  let nearest: Choice[] = [];
  for (let outer = element.parent, level = 0; outer; outer = outer.parent, level++) {
    const isTop = outer === scope || outer.name === "body";
    const anchors =
      outer === scope && scope.parent
        ? [{ select: ":scope", cost: 3 }]
        : level < MOST_LEVELS || isTop
          ? stepsOf(outer, words).slice(0, 3)
          : [];
    for (const anchor of outer.parent ? anchors : []) {
      const join = (link: string, { select, cost }: Choice, more: number): number =>
        paths.push({ select: anchor.select + link + select, cost: 0.45 * cost + 0.55 * anchor.cost + 0.6 + more });
      if (outer !== scope) for (const end of ends) join(" ", end, 0.15 * level);
      if (outer !== scope && anchor.cost < COST.tag) for (const inner of nearest) join(" ", inner, 0.6 + 0.15 * level);
      for (const chain of level < MOST_CHAINED || anchor.cost < COST.tag || isTop ? chains : [])
        join(" > ", chain, 0.1 + 0.3 * level);
    }
    if (isTop) break;
    const [mark] = anchors;
    const [placed = { select: "*", cost: 0 }] = placedSteps(outer);
    if (level < 4 && mark && mark.cost < COST.styling && nearest.length < 4)
      nearest = [
        ...nearest,
        ...ends
          .slice(0, 1)
          .map(({ select, cost }) => ({ select: `${mark.select} ${select}`, cost: (cost + mark.cost) / 2 + 0.5 })),
      ];
    const under =
      (step: string, more: number) =>
      ({ select, cost }: Choice): Choice => ({ select: `${step} > ${select}`, cost: cost + more });
    const exact = chains.at(-1) as Choice;
    const placedChains =
      placed.cost > 0 ? [...new Set([chains[0] as Choice, exact])].map(under(placed.select, 2 * placed.cost)) : [];
    chains = [...chains.map(under(tagOf(outer), 0)), ...placedChains];
    if (chains.length > 8) chains = [...chains.slice(0, 5), ...chains.slice(-3)];
  }
  return paths;
}

/** `attribute` is the one that holds the value. */
export function pathsTo(node: Node, scope: Element, hints: PathHints, attribute?: string): Choice[] {
  const ending = node instanceof Element ? (attribute === undefined ? "" : `::attr(${attribute})`) : "::text";
  const element = node instanceof Element ? node : node.parent;
  const css = cssPaths(element, scope, hints).map(({ select, cost }) => ({
    select: select + ending,
    cost: cost + (ending === "::text" ? 0.5 : 0),
  }));
  return [
    ...css,
    ...(node instanceof Element ? [] : countedTextPaths(node, scope)),
    ...labelledPaths(node, scope, hints, attribute),
  ].toSorted((a, b) => a.cost - b.cost);
}
