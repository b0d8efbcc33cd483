// A page's visible elements, each with how much text it holds and of what kind. One walk makes them all.
import { Element, type Node, walk } from "../document/tree/nodes.ts";
import { isBlock, isOutOfReach } from "../document/tree/text.ts";
import { CONTROL, marksOf } from "./marks.ts";

const SHORTEST_PROSE = 45;

export class Box {
  readonly element: Element;
  readonly parent: Box | undefined;
  /** Its place among the boxes, and that of the first box past its descendants. */
  readonly index: number;
  end = 0;
  readonly marks: number;
  /** The nearest box that is a block, which may be itself. */
  readonly block: Box;
  readonly isInLink: boolean;
  /** The length of the text that stands directly in it, and for a block, that of its lines, and of the links in them. */
  own = 0;
  line = 0;
  lineLinked = 0;
  /** Sums over all that it holds, without what is left out. */
  text = 0;
  linked = 0;
  prose = 0;
  isLeftOut = false;

  constructor(element: Element, parent: Box | undefined, index: number, marks: number) {
    this.element = element;
    this.parent = parent;
    this.index = index;
    this.marks = marks;
    this.block = !parent || isBlock(element) ? this : parent.block;
    // A link within the page, as a heading has to itself, leads nowhere else.
    this.isInLink =
      parent?.isInLink === true ||
      (element.name === "a" &&
        element.attribute("href") !== undefined &&
        !(parent && /^h\d$/.test(parent.block.element.name) && element.attribute("href")?.startsWith("#")));
  }
}

/** Its letters, not its spaces. A Chinese, Japanese or Korean character says as much as two or three letters. */
export function lengthOf(text: string): number {
  let length = 0;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code > 32 && code !== 0xa0) length += code >= 0x3040 && code <= 0xd7af ? 2.5 : 1;
  }
  return length;
}

/** In document order. Controls and hidden elements have no box. */
export function boxesIn(root: Element, isHidden = isOutOfReach): Box[] {
  let current = new Box(root, undefined, 0, 0);
  const boxes = [current];
  let code: Element | undefined;
  const enter = (node: Node): boolean => {
    if (!(node instanceof Element)) {
      if (node.isText) current.own += lengthOf(node.data);
      return false;
    }
    // A highlighter's classes name the parts of the code.
    // A question that unfolds its answer is a button in a heading.
    const isHeadingText =
      node.name === "button" && /^(h\d|dt|summary)$/.test(current.element.name) && current.own === 0;
    const marks = code || isHeadingText ? 0 : marksOf(node);
    if (marks & CONTROL || isHidden(node)) return false;
    if (node.name === "pre" || node.name === "code") code ??= node;
    boxes.push((current = new Box(node, current, boxes.length, marks)));
    return true;
  };
  const leave = (element: Element): void => {
    if (element === code) code = undefined;
    current.end = boxes.length;
    current = current.parent ?? current;
  };
  walk(root, enter, leave);
  current.end = boxes.length;
  return boxes;
}

/** A line of running text, not a label or a link. */
export function isProse({ line, lineLinked }: Box): boolean {
  return line - lineLinked >= SHORTEST_PROSE && lineLinked < line / 2;
}

/** Works out every box's sums, for what is left out now. */
export function sumUp(boxes: Box[]): Box[] {
  for (const box of boxes) box.text = box.linked = box.prose = box.line = box.lineLinked = 0;
  for (let index = 0; index < boxes.length;) {
    const box = boxes[index] as Box;
    index = box.isLeftOut ? box.end : index + 1;
    if (box.isLeftOut) continue;
    box.text = box.own;
    box.linked = box.isInLink ? box.own : 0;
    box.block.line += box.text;
    box.block.lineLinked += box.linked;
  }
  for (let index = boxes.length - 1; index >= 0; index--) {
    const box = boxes[index] as Box;
    const { parent } = box;
    if (isProse(box)) box.prose += box.line;
    if (!parent) continue;
    parent.text += box.text;
    parent.linked += box.linked;
    parent.prose += box.prose;
  }
  return boxes;
}

export function holds(outer: Box, inner: Box | undefined): boolean {
  return inner !== undefined && outer.index <= inner.index && inner.index < outer.end;
}

/** The boxes below `root` that have text. */
export function boxesBelow(boxes: Box[], root: Box): Box[] {
  return boxes.slice(root.index + 1, root.end).filter(({ text }) => text > 0);
}

/** How much it says: labels count for less than sentences, and links for less again. */
export function weightOf({ text, linked, prose }: Box): number {
  return prose + 0.3 * Math.max(0, text - linked - prose) + 0.1 * linked;
}

/** The same for the parts of a page that one template made. */
export function lookOf({ element }: Box): string {
  return `${element.name} ${element.attribute("class")?.trim().split(/\s+/, 1)[0] ?? ""}`;
}

export function greatest<T>(list: Iterable<T>, measure: (member: T) => number): T | undefined {
  let [best, most]: [T | undefined, number] = [undefined, -Infinity];
  for (const member of list) {
    const value = measure(member);
    if (value > most) [best, most] = [member, value];
  }
  return best;
}
