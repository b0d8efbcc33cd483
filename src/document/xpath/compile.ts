// XPath 1.0, compiled once to closures over our tree.
import { once } from "../../base/lazy.ts";
import { nearest } from "../../base/nearest.ts";
import { Problem } from "../../base/problem.ts";
import { asElement, type Selector } from "../selectors/match.ts";
import { Element } from "../tree/nodes.ts";
import { CONVERSIONS, FUNCTIONS } from "./functions.ts";
import { applyPredicates, compileOnlyText, compileSteps, isDoubleSlash, type Predicate } from "./steps.ts";
import { kindOf, parseXPath, type Syntax } from "./syntax.ts";
import {
  compare,
  type Context,
  equals,
  type Evaluate,
  inDocumentOrder,
  stringValue,
  toBoolean,
  toNumber,
  toString,
  type XNode,
  type XValue,
} from "./values.ts";

interface Compiled {
  evaluate: Evaluate;
  gives: "nodes" | "number" | "other";
  /** A quicker way to the text of a value that is one text, or at most one node. */
  text?: Evaluate<string | undefined> | undefined;
}

type Comparison = Parameters<typeof compare>[2];

const COMPARISONS: Record<string, Comparison> = {
  EqualsOperation: equals,
  NotEqualOperation: (a, b) => !equals(a, b),
  LessThanOperation: (a, b) => toNumber(a) < toNumber(b),
  GreaterThanOperation: (a, b) => toNumber(a) > toNumber(b),
  LessThanOrEqualOperation: (a, b) => toNumber(a) <= toNumber(b),
  GreaterThanOrEqualOperation: (a, b) => toNumber(a) >= toNumber(b),
};

const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  PlusOperation: (a, b) => a + b,
  MinusOperation: (a, b) => a - b,
  MultiplyOperation: (a, b) => a * b,
  DivOperation: (a, b) => a / b,
  ModOperation: (a, b) => a % b,
};

function nodesOf({ evaluate, gives }: Compiled): Evaluate<XNode[]> {
  if (gives !== "nodes") throw new Problem("This XPath uses text or a number where it needs nodes.");
  return evaluate as Evaluate<XNode[]>;
}

function compileCall({ functionName: name, arguments: given }: Syntax, isXml: boolean): Compiled {
  const definition = Object.hasOwn(FUNCTIONS, name) ? FUNCTIONS[name] : undefined;
  if (!definition) {
    const near = nearest(name, Object.keys(FUNCTIONS));
    throw new Problem(`XPath 1.0 has no function ${name}().`, near && `Did you mean ${near}()?`);
  }
  const { takes, gives } = definition;
  if (given.length > takes.length || given.length < takes.replaceAll(/[A-Z]/g, "").length) {
    throw new Problem(`XPath's ${name}() does not take ${given.length} argument${given.length === 1 ? "" : "s"}.`);
  }
  const values = given.map((syntax, index): Evaluate => {
    const argument = compile(syntax, isXml);
    const { text } = argument;
    const convert = CONVERSIONS[takes.charAt(index).toLowerCase()];
    if (text && convert === toString) return (context) => text(context) ?? "";
    return convert ? (context) => convert(argument.evaluate(context)) : nodesOf(argument);
  });
  return { gives, evaluate: (context) => definition.run(context, ...values.map((value) => value(context))) };
}

function compilePath({ filter, filterPredicates = [], locationPath }: Syntax, isXml: boolean): Compiled {
  if (filter && filterPredicates.length === 0 && !locationPath) return compile(filter, isXml);
  const compilePredicate = (syntax: Syntax): Predicate => {
    const { evaluate, gives } = compile(syntax, isXml);
    const positional = gives === "number" || /"functionName":"(position|last)"/.test(JSON.stringify(syntax));
    return { evaluate, positional, constant: syntax.filter?.num };
  };
  const { absolute = false, steps = [] } = locationPath ?? {};
  let start: Evaluate<XNode[]> = ({ node }) => [node];
  if (filter) start = nodesOf(compile(filter, isXml));
  else if (absolute) start = isDoubleSlash(steps[0]) ? ({ scope }) => [scope] : ({ scope }) => [scope.tree.root];
  const predicates = filterPredicates.map(compilePredicate);
  const moves = compileSteps(steps, isXml, compilePredicate);
  const evaluate = (context: Context): XNode[] => {
    let nodes = applyPredicates(start(context), predicates, context.scope);
    for (const move of moves) nodes = move(nodes, context.scope);
    return nodes;
  };
  return { evaluate, gives: "nodes", text: filter || absolute ? undefined : compileOnlyText(steps, isXml) };
}

function compileComparison(left: Compiled, right: Compiled, test: Comparison): Evaluate<boolean> {
  const [leftText, rightText] = [left.text, right.text];
  if (!leftText || !rightText) return (context) => compare(left.evaluate(context), right.evaluate(context), test);
  return (context) => {
    const a = leftText(context);
    const b = rightText(context);
    return a !== undefined && b !== undefined && test(a, b);
  };
}

function compileOperation(kind: string, left: Compiled, right: Compiled): Compiled {
  const [a, b] = [left.evaluate, right.evaluate];
  const [test, calculate] = [COMPARISONS[kind], ARITHMETIC[kind]];
  if (test) return { gives: "other", evaluate: compileComparison(left, right, test) };
  if (calculate)
    return { gives: "number", evaluate: (context) => calculate(toNumber(a(context)), toNumber(b(context))) };
  if (kind === "OrOperation")
    return { gives: "other", evaluate: (context) => toBoolean(a(context)) || toBoolean(b(context)) };
  if (kind === "AndOperation")
    return { gives: "other", evaluate: (context) => toBoolean(a(context)) && toBoolean(b(context)) };
  const sides = [nodesOf(left), nodesOf(right)];
  return {
    gives: "nodes",
    evaluate: (context) => inDocumentOrder(sides.flatMap((side) => side(context))),
  };
}

function compile(syntax: Syntax, isXml: boolean): Compiled {
  const kind = kindOf(syntax);
  if (kind === "PathExpr") return compilePath(syntax, isXml);
  if (kind === "FunctionCall") return compileCall(syntax, isXml);
  if (kind === "XString") return { gives: "other", evaluate: () => syntax.str, text: () => syntax.str };
  if (kind === "XNumber") return { gives: "number", evaluate: () => syntax.num };
  if (kind === "VariableReference") throw new Problem("An XPath here cannot use variables.");
  const left: Compiled =
    kind === "UnaryMinusOperation" ? { gives: "number", evaluate: () => 0 } : compile(syntax.lhs, isXml);
  return compileOperation(kind.replace("Unary", ""), left, compile(syntax.rhs, isXml));
}

export function compileXPath(source: string): Selector {
  const syntax = parseXPath(source);
  const inHtml = compile(syntax, false);
  const inXml = once(() => compile(syntax, true));
  return {
    language: "xpath",
    forMachines: /@[\w:-]+$/.test(source),
    search(within, visit) {
      const scope = asElement(within);
      if (!scope) return false;
      const value: XValue = (scope.tree.isXml ? inXml() : inHtml).evaluate({
        node: scope,
        position: 1,
        size: 1,
        scope,
      });
      if (!Array.isArray(value)) return value !== "" && !Number.isNaN(value) && visit(value);
      return value.some((node) => (node instanceof Element ? visit(node) : visit(stringValue(node), node.parent)));
    },
  };
}
