import { type Leaf, textAt } from "./nodes.ts";
import * as R from "./rows.ts";
import { MAX_NESTING, tooDeep, type Tree } from "./tree.ts";
import { FOREIGN, MARKER, type Tag, tagNamed } from "./tags.ts";

/** Thrown at markup whose repair is left to the standard's parser. It is no Error, since a stack trace would cost time. */
export class Unsupported {
  readonly reason: string;

  constructor(reason: string) {
    this.reason = reason;
  }
}

export function giveUp(reason: string): never {
  // oxlint-disable-next-line typescript/only-throw-error -- see Unsupported
  throw new Unsupported(reason);
}

/** An element while its content is being read. */
export interface Open {
  readonly name: string;
  readonly traits: number;
  parent: Open | null;
  index: number;
  /** The index of its last child so far. */
  last: number;
  isClosed: boolean;
}

/** The standard's stack of open elements. No supported repair puts a node anywhere but in the current element, so the stack is the chain of parents. */
export class OpenElements {
  readonly tree: Tree;
  readonly document: Open = { name: "", traits: 0, parent: null, index: 0, last: 0, isClosed: false };
  current: Open;
  /** The standard's form element pointer. */
  form: Open | null = null;
  /** Those that are open or were cut short. A `null` stands for an element past which they do not reach. */
  readonly formatting: (Open | null)[] = [];
  /** Unknown for an old doctype that we do not list. */
  quirks: boolean | undefined = true;
  /** A browser has written the page from a tree that scripts built, so nothing in it is to be repaired. */
  isBuilt = false;
  /** Counts of open elements, which spare most tags a walk up the stack. */
  paragraphs = 0;
  templates = 0;
  selects = 0;
  /** Where the attributes of the tag in hand begin in the markup's spans. */
  firstSpan = 0;
  depth = 0;

  constructor(tree: Tree) {
    this.tree = tree;
    this.current = this.document;
  }

  /** Those of the start tag in hand. */
  get attributes(): Map<string, string> {
    const { markup } = this.tree;
    return markup.attributes(this.firstSpan, markup.spans.length);
  }

  /** Adds an element for the start tag in hand, without opening it. */
  insert(tag: Tag, traits = tag.traits, endSpan = this.tree.markup.spans.length, firstSpan = this.firstSpan): Open {
    const { tree, current: parent } = this;
    const kind = tree.kindOf(tag, this.templates > 0);
    const index = (parent.last = tree.add(kind, parent.index, parent.last, firstSpan, endSpan));
    return { name: tag.name, traits, parent, index, last: 0, isClosed: false };
  }

  push(tag: Tag, traits = tag.traits, endSpan = this.tree.markup.spans.length, firstSpan = this.firstSpan): Open {
    this.current = this.insert(tag, traits, endSpan, firstSpan);
    if (traits & MARKER) this.formatting.push(null);
    this.count(this.current, 1);
    if (this.depth > MAX_NESTING) throw tooDeep();
    return this.current;
  }

  /** Opens an element that the page left out. */
  imply(name: string): Open {
    return this.push(tagNamed(name), undefined, this.firstSpan);
  }

  pop(): void {
    this.count(this.current, -1);
    this.current.isClosed = true;
    if (this.current.traits & MARKER) while (this.formatting.pop());
    this.current = this.current.parent ?? this.current;
  }

  /** Closes `target` and all inside it. */
  popThrough(target: Open): void {
    while (this.current !== target) {
      if (this.current.traits & MARKER) giveUp("an element left open");
      this.pop();
    }
    this.pop();
  }

  /** The nearest open element of this name, looking no further than one with a `boundary` trait. */
  find(name: string, boundary: number, alsoStopAt?: string, orAt?: string): Open | null {
    for (let open: Open | null = this.current; open; open = open.parent) {
      if (open.name === name) return open;
      if (open.traits & boundary || open.name === alsoStopAt || open.name === orAt) return null;
    }
    return null;
  }

  /** The nearest open element with one of these traits. */
  nearest(traits: number): Open | null {
    let open: Open | null = this.current;
    while (open && !(open.traits & traits)) open = open.parent;
    return open;
  }

  addLeaf(parent: Open, kind: number, start: number, end: number): void {
    parent.last = this.tree.add(kind, parent.index, parent.last, start, end);
  }

  addText(start: number, end: number, kind: number): void {
    const { tree, current } = this;
    const lastKind = tree.cell(current.last, R.KIND);
    if (lastKind !== R.TEXT && lastKind !== R.VERBATIM) this.addLeaf(current, kind, start, end);
    else if (tree.cell(current.last, R.END) === start) tree.setCell(current.last, R.END, end);
    else (tree.nodeAt(current.last) as Leaf).data += textAt(tree, kind, start, end);
  }

  private count({ name, traits }: Open, change: number): void {
    this.depth += change;
    if (traits & FOREIGN) return;
    if (name === "p") this.paragraphs += change;
    else if (name === "template") this.templates += change;
    else if (name === "select") this.selects += change;
  }
}
