import { Element, firstChild, type Node, nodeAfter, nodeBefore, walk } from "../tree/nodes.ts";
import { ROW } from "../tree/rows.ts";
import type { Tag } from "../tree/tags.ts";
import { isAttribute, type XNode } from "./values.ts";

/** Shows `visit` the nodes along an axis, nearest first, until that gives true. Gives whether it was stopped. */
export type Axis = (node: XNode, visit: (node: XNode) => boolean) => boolean;

function chain(first: (node: XNode) => Node | null, next: (node: Node) => Node | null): Axis {
  return (node, visit) => {
    for (let other = first(node); other; other = next(other)) if (visit(other)) return true;
    return false;
  };
}

const self: Axis = (node, visit) => visit(node);
const orSelf =
  (axis: Axis): Axis =>
  (node, visit) =>
    visit(node) || axis(node, visit);
const parentOf = (node: XNode): Node | null => node.parent;
const ancestor = chain(parentOf, parentOf);
const followingSibling = chain((node) => (isAttribute(node) ? null : nodeAfter(node)), nodeAfter);
const precedingSibling = chain((node) => (isAttribute(node) ? null : nodeBefore(node)), nodeBefore);

const descendant: Axis = (node, visit) => {
  let stopped = false;
  if (node instanceof Element) walk(node, (inner) => !(stopped ||= visit(inner)));
  return stopped;
};

const subtreeBackwards: Axis = (node, visit) => {
  const nodes: XNode[] = [];
  orSelf(descendant)(node, (inner) => !nodes.push(inner));
  return nodes.toReversed().some((inner) => visit(inner));
};

function across(siblings: Axis, subtree: Axis): Axis {
  return (node, visit) => orSelf(ancestor)(node, (outer) => siblings(outer, (sibling) => subtree(sibling, visit)));
}

/** The descendant axis for a test that only elements pass: they are one stretch of rows. */
export function descendantElements(tags: Tag[] | undefined): Axis {
  return (node, visit) => node instanceof Element && node.tree.search(node.index + ROW, node.end, tags, visit);
}

export const AXES: Record<string, Axis> = {
  self,
  ancestor,
  descendant,
  "ancestor-or-self": orSelf(ancestor),
  "descendant-or-self": orSelf(descendant),
  "following-sibling": followingSibling,
  "preceding-sibling": precedingSibling,
  child: chain((node) => (node instanceof Element ? firstChild(node) : null), nodeAfter),
  parent: (node, visit) => node.parent !== null && visit(node.parent),
  attribute: (node, visit) =>
    node instanceof Element && [...node.attributes].some(([name, value]) => visit({ parent: node, name, value })),
  following: (node, visit) =>
    (isAttribute(node) && descendant(node.parent, visit)) || across(followingSibling, orSelf(descendant))(node, visit),
  preceding: across(precedingSibling, subtreeBackwards),
  namespace: () => false,
};
