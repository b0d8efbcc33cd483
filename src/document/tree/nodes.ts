// A tree's nodes, as objects.
import { decodeHTML } from "entities/decode";
import * as R from "./rows.ts";
import type { Tree } from "./tree.ts";

export type Node = Element | Leaf;

/** Text or a comment. */
export class Leaf {
  readonly index: number;
  readonly parent: Element;
  readonly isText: boolean;
  private decoded: string | undefined = undefined;

  constructor(index: number, parent: Element, isText: boolean) {
    this.index = index;
    this.parent = parent;
    this.isText = isText;
  }

  get tree(): Tree {
    return this.parent.tree;
  }

  get data(): string {
    const { tree, index } = this;
    return (this.decoded ??= textAt(
      tree,
      tree.cell(index, R.KIND),
      tree.cell(index, R.START),
      tree.cell(index, R.END),
    ));
  }

  set data(data: string) {
    this.decoded = data;
    this.tree.setCell(this.index, R.END, -1);
  }
}

export function textAt({ markup }: Tree, kind: number, start: number, end: number): string {
  const text = markup.slice(start, end);
  return kind === R.TEXT && text.includes("&") ? decodeHTML(text) : text;
}

/** An element, or the document, whose name is empty. */
export class Element {
  readonly tree: Tree;
  /** Grows in document order. */
  readonly index: number;
  readonly parent: Element | null;
  readonly name: string;
  private table: Map<string, string> | undefined = undefined;
  /** Asked for again by every selector that passes by. */
  private classes: string | undefined | null = null;
  private childList: Node[] | undefined = undefined;

  constructor(tree: Tree, index: number, parent: Element | null, name: string) {
    this.tree = tree;
    this.index = index;
    this.parent = parent;
    this.name = name;
  }

  attribute(name: string): string | undefined {
    if (this.table) return this.table.get(name);
    if (name === "class" && this.classes !== null) return this.classes;
    const { tree, index } = this;
    const value = tree.markup.attribute(tree.cell(index, R.START), tree.cell(index, R.END), name);
    if (name === "class") this.classes = value;
    return value;
  }

  /** It may have some. */
  get hasAttributes(): boolean {
    return this.table !== undefined || this.tree.cell(this.index, R.START) !== this.tree.cell(this.index, R.END);
  }

  get attributes(): Map<string, string> {
    const { tree, index } = this;
    return (this.table ??= tree.markup.attributes(tree.cell(index, R.START), tree.cell(index, R.END)));
  }

  get children(): Node[] {
    if (this.childList) return this.childList;
    this.childList = [];
    for (let child = firstChild(this); child; child = nodeAfter(child)) this.childList.push(child);
    return this.childList;
  }

  /** The index of the first element past this one's descendants. */
  get end(): number {
    const { tree } = this;
    for (let { index } = this; index !== 0; index = tree.cell(index, R.PARENT)) {
      const next = tree.siblingElement(index, R.NEXT);
      if (next !== 0) return next;
    }
    return tree.end;
  }
}

export const firstChild = ({ tree, index }: Node): Node | null => tree.linked(index, R.FIRST);
export const nodeAfter = ({ tree, index }: Node): Node | null => tree.linked(index, R.NEXT);
export const nodeBefore = ({ tree, index }: Node): Node | null => tree.linked(index, R.PREV);

function elementBeside({ tree, index }: Node, column: number): Element | null {
  const sibling = tree.siblingElement(index, column);
  return sibling === 0 ? null : (tree.nodeAt(sibling) as Element);
}

export const elementAfter = (node: Node): Element | null => elementBeside(node, R.NEXT);
export const elementBefore = (node: Node): Element | null => elementBeside(node, R.PREV);

export function inside(element: Element): Element[] {
  return element.tree.between(element.index + R.ROW, element.end);
}

/** Visits the nodes below `root` in order, without recursion. If `enter` gives false, that node's children are skipped. */
export function walk(root: Element, enter: (node: Node) => boolean, leave?: (element: Element) => void): void {
  let node = firstChild(root);
  while (node) {
    let next: Node | null = null;
    if (enter(node) && node instanceof Element && !(next = firstChild(node))) leave?.(node);
    while (!(next ??= nodeAfter(node))) {
      if (!node.parent || node.parent === root) return;
      node = node.parent;
      leave?.(node);
    }
    node = next;
  }
}
