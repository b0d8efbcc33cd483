// The xpath package's parser. Its evaluator needs a W3C DOM and is quadratic on large results, so only its syntax tree is used.
import { lazy } from "../../base/lazy.ts";
import { Problem } from "../../base/problem.ts";

export interface Step {
  axis: number;
  nodeTest: { type: number; name?: string; prefix?: string };
  predicates: Syntax[];
}

/** Which keys are there depends on the kind of node. */
export interface Syntax {
  lhs: Syntax;
  rhs: Syntax;
  str: string;
  num: number;
  functionName: string;
  arguments: Syntax[];
  filter?: Syntax;
  filterPredicates?: Syntax[];
  locationPath?: { absolute: boolean; steps: Step[] };
}

interface Library {
  parse(source: string): { expression: { expression: Syntax } };
  Step: { STEPNAMES: Record<number, string> };
}

const library = lazy<Library>("xpath");

export const [ANY_NAME, ANY_IN_PREFIX, NAME, COMMENT, TEXT, INSTRUCTION, ANY_NODE] = [0, 1, 2, 3, 4, 5, 6];

export function parseXPath(source: string): Syntax {
  // The parser takes any word before `::` for an axis.
  const axes = Array.from(source.replaceAll(/"[^"]*"|'[^']*'/g, "").matchAll(/([\w-]*)\s*::/g), ([, name]) => name);
  if (axes.some((name) => !Object.values(library().Step.STEPNAMES).includes(name ?? ""))) {
    throw new Problem(
      "This XPath has :: after something that is no axis.",
      "The endings ::text and ::attr() belong to CSS. In XPath, write /text() and /@name.",
    );
  }
  try {
    return library().parse(source).expression.expression;
  } catch {
    throw new Problem("This XPath does not parse.", "Check its brackets and quotes.");
  }
}

/** The name of a node's class, such as `PathExpr` or `OrOperation`. */
export function kindOf(node: Syntax): string {
  const prototype: unknown = Object.getPrototypeOf(node);
  return (
    Object.entries(library()).find(([, value]) => (value as { prototype?: unknown }).prototype === prototype)?.[0] ?? ""
  );
}

export function axisOf(step: Step): string {
  return library().Step.STEPNAMES[step.axis] ?? "";
}
