// A location path's steps, as functions from nodes to nodes.
import { asciiLower } from "../tree/markup.ts";
import { Element, Leaf } from "../tree/nodes.ts";
import { tagNamed } from "../tree/tags.ts";
import { AXES, type Axis, descendantElements } from "./axes.ts";
import { namedAxis } from "./named-axes.ts";
import { ANY_IN_PREFIX, ANY_NAME, ANY_NODE, axisOf, COMMENT, NAME, type Step, type Syntax, TEXT } from "./syntax.ts";
import { type Evaluate, inDocumentOrder, isAttribute, stringValue, toBoolean, type XNode } from "./values.ts";

export interface Predicate {
  evaluate: Evaluate;
  /** It may depend on a node's place among the others. */
  positional: boolean;
  /** It is this number and nothing else. */
  constant?: number | undefined;
}

export type Move = (nodes: XNode[], scope: Element) => XNode[];

export function applyPredicates(nodes: XNode[], predicates: Predicate[], scope: Element): XNode[] {
  let kept = nodes;
  for (const { evaluate } of predicates) {
    const size = kept.length;
    kept = kept.filter((node, index) => {
      const value = evaluate({ node, position: index + 1, size, scope });
      return typeof value === "number" ? value === index + 1 : toBoolean(value);
    });
  }
  return kept;
}

function compileTest(
  { type, name = "", prefix }: Step["nodeTest"],
  onAttributes: boolean,
  isXml: boolean,
): (node: XNode) => boolean {
  if (type === ANY_NODE) return () => true;
  if (type > NAME) return (node) => node instanceof Leaf && type === (node.isText ? TEXT : COMMENT);
  const wanted = tagNamed(isXml ? name : asciiLower(name)).name;
  if (type === NAME && !onAttributes) return (node) => node instanceof Element && node.name === wanted;
  const start = type === ANY_IN_PREFIX ? `${prefix}:` : "";
  return (node) =>
    !(node instanceof Leaf) &&
    node.name !== "" &&
    isAttribute(node) === onAttributes &&
    (type === ANY_NAME || node.name.startsWith(start));
}

function compileStep(axisName: string, step: Step, predicates: Predicate[], isXml: boolean): Move {
  const { type, name = "" } = step.nodeTest;
  const wanted = isXml ? name : asciiLower(name);
  const namedAttribute: Axis = (node, visit) => {
    const value = node instanceof Element ? node.attribute(wanted) : undefined;
    return value !== undefined && visit({ parent: node as Element, name: wanted, value });
  };
  let axis = (type === NAME && namedAxis(axisName, wanted)) || (AXES[axisName] as Axis);
  if (axisName === "descendant" && type <= NAME)
    axis = descendantElements(type === NAME ? [tagNamed(wanted)] : undefined);
  if (axisName === "attribute" && type === NAME) axis = namedAttribute;
  const test = compileTest(step.nodeTest, axisName === "attribute", isXml);
  const enough = predicates[0]?.constant ?? Infinity;
  const backwards = /^(ancestor|preceding)/.test(axisName);
  const keepsOrder = axisName === "attribute" || axisName === "self";
  // Along these axes, reaching a node again means that all beyond it is known too.
  const overlaps = /sibling|ancestor/.test(axisName) && !predicates.some((predicate) => predicate.positional);
  return (nodes, scope) => {
    const reached = overlaps && nodes.length > 1 ? new Set<XNode>() : undefined;
    const from = (start: XNode): XNode[] => {
      const found: XNode[] = [];
      axis(
        start,
        (node) => reached?.size === (reached?.add(node).size ?? -1) || (test(node) && found.push(node) >= enough),
      );
      const kept = applyPredicates(found, predicates, scope);
      return backwards ? kept.toReversed() : kept;
    };
    if (nodes.length === 1) return from(nodes[0] as XNode);
    return keepsOrder ? nodes.flatMap(from) : inDocumentOrder(nodes.flatMap(from));
  };
}

export function isDoubleSlash(step: Step | undefined): boolean {
  return (
    step !== undefined &&
    axisOf(step) === "descendant-or-self" &&
    step.nodeTest.type === ANY_NODE &&
    step.predicates.length === 0
  );
}

export function compileSteps(steps: Step[], isXml: boolean, compilePredicate: (syntax: Syntax) => Predicate): Move[] {
  const moves: Move[] = [];
  steps.forEach((step, index) => {
    const predicates = step.predicates.map(compilePredicate);
    // `//a` is one scan of the elements, unless a predicate counts among each parent's children.
    const fuses =
      isDoubleSlash(steps[index - 1]) &&
      axisOf(step) === "child" &&
      !predicates.some((predicate) => predicate.positional);
    if (fuses) moves.pop();
    moves.push(compileStep(fuses ? "descendant" : axisOf(step), step, predicates, isXml));
  });
  return moves;
}

/** For `.` and `@name`, of which most predicates are made: the text of their one node, without a list to hold it. */
export function compileOnlyText([step, ...more]: Step[], isXml: boolean): Evaluate<string | undefined> | undefined {
  if (!step || more.length > 0 || step.predicates.length > 0) return undefined;
  const { type, name = "" } = step.nodeTest;
  if (axisOf(step) === "self" && type === ANY_NODE) return ({ node }) => stringValue(node);
  if (axisOf(step) !== "attribute" || type !== NAME) return undefined;
  const wanted = isXml ? name : asciiLower(name);
  return ({ node }) => (node instanceof Element ? node.attribute(wanted) : undefined);
}
