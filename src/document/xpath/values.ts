// XPath 1.0's four types, and how each converts to the others.
import { Element, elementAfter, Leaf, type Node } from "../tree/nodes.ts";
import { ROW } from "../tree/rows.ts";
import { textContent } from "../tree/text.ts";

export interface Attribute {
  parent: Element;
  name: string;
  value: string;
}

export type XNode = Node | Attribute;
export type XValue = XNode[] | string | number | boolean;

export interface Context {
  node: XNode;
  position: number;
  size: number;
  /** Where `//` starts: the row, or the document. */
  scope: Element;
}

export type Evaluate<T = XValue> = (context: Context) => T;

export function isAttribute(node: XNode): node is Attribute {
  return !(node instanceof Element || node instanceof Leaf);
}

export function stringValue(node: XNode): string {
  return node instanceof Element ? textContent(node) : node instanceof Leaf ? node.data : node.value;
}

export function toString(value: XValue): string {
  if (!Array.isArray(value)) return String(value);
  return value[0] ? stringValue(value[0]) : "";
}

export function toNumber(value: XValue): number {
  if (typeof value === "number" || typeof value === "boolean") return Number(value);
  const text = toString(value);
  return /^\s*-?(\d+\.?\d*|\.\d+)\s*$/.test(text) ? Number(text) : Number.NaN;
}

export function toBoolean(value: XValue): boolean {
  return Array.isArray(value) ? value.length > 0 : Boolean(value);
}

type Atom = string | number | boolean;

export function compare(left: XValue, right: XValue, test: (a: Atom, b: Atom) => boolean): boolean {
  const atoms = (value: XValue, other: XValue): Atom[] => {
    if (!Array.isArray(value)) return [value];
    return typeof other === "boolean" ? [value.length > 0] : value.map(stringValue);
  };
  const rights = atoms(right, left);
  return atoms(left, right).some((a) => rights.some((b) => test(a, b)));
}

export function equals(a: Atom, b: Atom): boolean {
  if (typeof a === "boolean" || typeof b === "boolean") return toBoolean(a) === toBoolean(b);
  return typeof a === "number" || typeof b === "number" ? toNumber(a) === toNumber(b) : a === b;
}

function rankOf(node: XNode): number {
  if (isAttribute(node)) {
    const names = [...node.parent.attributes.keys()];
    return node.parent.index + (names.indexOf(node.name) + 1) / (names.length + 1);
  }
  if (node instanceof Element || node.parent.parent?.parent) return node.index;
  // What stands beside head or body may have been read before the last of their content, so it ranks by what follows it.
  const { end } = node.tree;
  return (elementAfter(node)?.index ?? end + (node.parent.parent ? ROW : 2 * ROW)) - (ROW - 1) * (1 - node.index / end);
}

/** Puts nodes in document order, once each. */
export function inDocumentOrder(nodes: XNode[]): XNode[] {
  const ranks = nodes.map(rankOf);
  if (ranks.every((rank, index) => index === 0 || rank > (ranks[index - 1] as number))) return nodes;
  const ranked = new Map(nodes.map((node, index) => [ranks[index] as number, node]));
  return [...ranked].toSorted((a, b) => a[0] - b[0]).map(([, node]) => node);
}
