// The tree that selectors run on. Most nodes are never looked at, so each is a row until something asks for it as an object.
import { Problem } from "../../base/problem.ts";
import { Integers } from "./integers.ts";
import type { Markup } from "./markup.ts";
import { Element, Leaf, type Node } from "./nodes.ts";
import * as R from "./rows.ts";
import { KNOWN_NAMES, type Tag, tagNamed } from "./tags.ts";

export const MAX_NESTING = 4096;

export function tooDeep(): Problem {
  return new Problem(`the page nests its elements more than ${MAX_NESTING} deep`);
}

function isAmong(name: string, tags: Tag[] | undefined): boolean {
  for (const tag of tags ?? []) if (tag.name === name) return true;
  return tags === undefined;
}

export class Tree {
  readonly markup: Markup;
  readonly isXml: boolean;
  readonly root: Element;
  /** The highest index of a node that has an object. */
  lastObject = 0;
  private readonly rows: Integers;
  private readonly objects: Node[];
  /** The names that the standard does not know, and their codes. */
  private readonly ownNames: string[] = [];
  private readonly ownCodes = new Map<string, number>();
  /** By kind, the index of the last such element. */
  private readonly lastOfKind = KNOWN_NAMES.map(() => 0);
  private all: Element[] | undefined = undefined;

  constructor(markup: Markup, isXml = false) {
    this.markup = markup;
    this.isXml = isXml;
    this.rows = new Integers((markup.bytes.length >> 2) + R.ROW);
    this.rows.extend(R.ROW);
    this.rows.values.fill(0, 0, R.ROW);
    this.root = new Element(this, 0, null, "");
    this.objects = [this.root];
  }

  /** Every element, in document order. */
  get elements(): Element[] {
    return (this.all ??= this.between(0, this.end));
  }

  /** The outermost element. */
  get top(): Element | undefined {
    const first = this.cell(0, R.FIRST);
    const index = R.isLeafKind(this.cell(first, R.KIND)) ? this.siblingElement(first, R.NEXT) : first;
    return index === 0 ? undefined : (this.nodeAt(index) as Element);
  }

  /** The index past every node. */
  get end(): number {
    return this.rows.length;
  }

  cell(index: number, column: number): number {
    return this.rows.values[index + column] ?? 0;
  }

  setCell(index: number, column: number, value: number): void {
    this.rows.values[index + column] = value;
  }

  kindOf({ name, code }: Tag, isInert: boolean): number {
    const kind = code || this.codeOf(name);
    return isInert ? -kind : kind;
  }

  /**
   * Gives the new node's index. `prev` is the parent's last child so far.
   * Elements must be added in document order, which is what makes those of every subtree one stretch of rows.
   */
  add(kind: number, parent: number, prev: number, start: number, end: number): number {
    const index = this.rows.extend(R.ROW);
    const { values } = this.rows;
    values[index + R.KIND] = kind;
    values[index + R.PARENT] = parent;
    values[index + R.PREV] = prev;
    values[index + R.START] = start;
    values[index + R.END] = end;
    values[index + R.NEXT] = values[index + R.FIRST] = values[index + R.OBJECT] = 0;
    if (kind >= R.FIRST_NAME) this.lastOfKind[kind] = index;
    values[prev === 0 ? parent + R.FIRST : prev + R.NEXT] = index;
    return index;
  }

  /** Makes a last child the next sibling of `outer`, which it ends. */
  moveAfter(index: number, outer: number): void {
    const [parent, prev] = [this.cell(index, R.PARENT), this.cell(index, R.PREV)];
    this.setCell(prev || parent, prev ? R.NEXT : R.FIRST, 0);
    this.setCell(outer, R.NEXT, index);
    this.setCell(index, R.PREV, outer);
    this.setCell(index, R.PARENT, this.cell(outer, R.PARENT));
  }

  /** Puts a copy of `model` around the children of the element that all later rows lie in. Those move on by one row. */
  wrapChildren(index: number, model: number): number {
    const wrapper = index + R.ROW;
    const end = this.rows.extend(R.ROW);
    const { values } = this.rows;
    values.copyWithin(wrapper + R.ROW, wrapper, end);
    for (let row = wrapper + R.ROW; row <= end; row += R.ROW)
      for (let cell = row + R.PARENT; cell <= row + R.FIRST; cell++)
        if ((values[cell] as number) >= index) values[cell] = (values[cell] as number) + R.ROW;
    for (const [kind, last] of this.lastOfKind.entries()) if (last > index) this.lastOfKind[kind] = last + R.ROW;
    const kind = this.cell(model, R.KIND);
    const first = end > wrapper ? wrapper + R.ROW : 0;
    values.set([kind, index, 0, 0, first, this.cell(model, R.START), this.cell(model, R.END), 0], wrapper);
    if (kind > 0) this.lastOfKind[kind] = Math.max(this.lastOfKind[kind] ?? 0, wrapper);
    values[index + R.FIRST] = wrapper;
    return wrapper;
  }

  nodeAt(index: number): Node {
    const object = this.cell(index, R.OBJECT);
    return object > 0 || index === 0 ? (this.objects[object] as Node) : this.makeObject(index);
  }

  /** The node that a column of this row points to. */
  linked(index: number, column: number): Node | null {
    const other = this.cell(index, column);
    return other === 0 ? null : this.nodeAt(other);
  }

  /** The index of the nearest element along `PREV` or `NEXT`, or 0. */
  siblingElement(index: number, column: number): number {
    let sibling = this.cell(index, column);
    while (R.isLeafKind(this.cell(sibling, R.KIND))) sibling = this.cell(sibling, column);
    return sibling;
  }

  /** Shows `visit` the elements from one index up to another, until that gives true. Gives whether it was stopped. */
  search(from: number, to: number, tags: Tag[] | undefined, visit: (element: Element) => boolean): boolean {
    const { values } = this.rows;
    // A bit for each wanted kind turns away nearly every other at once.
    let bits = tags ? 0 : -1;
    let last = tags ? -1 : to;
    for (const tag of tags ?? []) {
      const kind = tag.code || (this.ownCodes.get(tag.name) ?? 0);
      bits |= 1 << kind;
      last = Math.max(last, this.lastOfKind[kind] ?? 0);
    }
    for (let index = from, end = Math.min(to, last + 1); index < end; index += R.ROW) {
      const kind = values[index] as number;
      if (kind < R.FIRST_NAME || !(bits & (1 << kind))) continue;
      if (isAmong(this.nameOf(kind), tags) && visit(this.nodeAt(index) as Element)) return true;
    }
    return false;
  }

  between(from: number, to: number, name?: string): Element[] {
    const found: Element[] = [];
    this.search(from, to, name === undefined ? undefined : [tagNamed(name)], (element) => !found.push(element));
    return found;
  }

  /** Hands the tree's memory on to the next one. Nothing of this one may be read afterwards. */
  release(): void {
    this.rows.release();
    this.markup.spans.release();
  }

  private codeOf(name: string): number {
    return this.ownCodes.getOrInsertComputed(name, () => KNOWN_NAMES.length + this.ownNames.push(name) - 1);
  }

  private nameOf(code: number): string {
    return (code < KNOWN_NAMES.length ? KNOWN_NAMES[code] : this.ownNames[code - KNOWN_NAMES.length]) ?? "";
  }

  private makeObject(index: number): Node {
    const kind = this.cell(index, R.KIND);
    const parent = this.nodeAt(this.cell(index, R.PARENT)) as Element;
    const name = this.nameOf(Math.abs(kind));
    const node = name ? new Element(this, index, parent, name) : new Leaf(index, parent, kind !== R.COMMENT);
    this.lastObject = Math.max(this.lastObject, index);
    this.setCell(index, R.OBJECT, this.objects.push(node) - 1);
    return node;
  }
}
