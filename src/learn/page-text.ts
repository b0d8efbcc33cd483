// A page's text as one string, with the stretch of it that each node holds. It finds a value however markup splits it.
import { Element, type Leaf, type Node, walk } from "../document/tree/nodes.ts";
import { visibleText } from "../document/tree/text.ts";
import type { Tree } from "../document/tree/tree.ts";
import { fold, overlap } from "./similarity.ts";

const NOT_TEXT = /^(script|style|template|svg|iframe)$/;
const [MOST_OCCURRENCES, GRAM] = [200, 3];

export type Span = [start: number, end: number];

export const textOfNode = (node: Node): string => (node instanceof Element ? visibleText(node) : node.data.trim());

export class PageText {
  private static readonly made = new WeakMap<Tree, PageText>();
  private readonly text: string;
  /** Only of the nodes that have text. */
  private readonly spans = new Map<Node, Span>();
  private readonly leaves: Leaf[] = [];

  static of({ tree }: Node): PageText {
    if (!this.made.has(tree)) this.made.set(tree, new PageText(tree.root));
    return this.made.get(tree) as PageText;
  }

  private constructor(root: Element) {
    const [pieces, starts]: [string[], number[]] = [[], []];
    let length = 0;
    const enter = (node: Node): boolean => {
      if (node instanceof Element) return !NOT_TEXT.test(node.name) && starts.push(length) > 0;
      const piece = node.isText ? fold(node.data) : "";
      if (piece === "") return false;
      pieces.push(piece);
      this.leaves.push(node);
      this.spans.set(node, [length, (length += piece.length)]);
      return false;
    };
    walk(root, enter, (element) => {
      const start = starts.pop() ?? 0;
      if (start < length) this.spans.set(element, [start, length]);
    });
    this.spans.set(root, [0, length]);
    this.text = pieces.join("");
  }

  lengthOf(node: Node): number {
    const [start, end] = this.spanOf(node);
    return end - start;
  }

  /** Its text, folded. */
  of(node: Node): string {
    return this.text.slice(...this.spanOf(node));
  }

  /** The node, and the elements around it that hold nothing else. */
  withWrappers(node: Node): Node[] {
    const nodes = [node];
    for (let outer = node.parent; outer?.parent && this.lengthOf(outer) === this.lengthOf(node); outer = outer.parent)
      nodes.push(outer);
    return nodes;
  }

  /** For each place where `value` stands in `scope`, the smallest node that holds all of it. */
  holdersOf(value: string, scope: Element): Node[] {
    const [wanted, [from]] = [fold(value), this.spanOf(scope)];
    const [text, holders] = [this.of(scope), new Set<Node>()];
    for (
      let at = text.indexOf(wanted), left = 20 * MOST_OCCURRENCES;
      wanted && at >= 0 && left-- > 0;
      at = text.indexOf(wanted, at + wanted.length)
    ) {
      let node: Node = this.leafAt(from + at);
      while (node.parent && this.spanOf(node)[1] < from + at + wanted.length) node = node.parent;
      holders.add(node);
    }
    return [...holders].toSorted((a, b) => this.lengthOf(a) - this.lengthOf(b)).slice(0, MOST_OCCURRENCES);
  }

  /** The nodes in `scope` whose text is most like `value`, the best first. */
  nearest(value: string, scope: Element): { node: Node; share: number }[] {
    const wanted = fold(value);
    const grams = new Set(Array.from({ length: wanted.length }, (_, at) => wanted.slice(at, at + GRAM)));
    const [from, to] = this.spanOf(scope);
    const hits = new Int32Array(to - from + 1);
    for (let at = from; at < to; at++)
      hits[at - from + 1] = (hits[at - from] ?? 0) + Number(grams.has(this.text.slice(at, at + GRAM)));
    const rough = new Map<Node, number>();
    for (let at = from; at < to;) {
      const leaf = this.leafAt(at);
      for (let node: Node | null = leaf; node && node !== scope.parent && !rough.has(node); node = node.parent) {
        const [start, end] = this.spanOf(node);
        const shared = (hits[end - from] ?? 0) - (hits[start - from] ?? 0);
        rough.set(node, (2 * Math.min(shared, wanted.length)) / (end - start + wanted.length));
      }
      at = this.spanOf(leaf)[1];
    }
    return [...rough]
      .filter(([, share]) => share > 0.2)
      .toSorted((a, b) => b[1] - a[1])
      .slice(0, 12)
      .map(([node]) => ({ node, share: overlap(this.of(node), value) }))
      .toSorted((a, b) => b.share - a.share);
  }

  private spanOf(node: Node): Span {
    return this.spans.get(node) ?? [0, 0];
  }

  private leafAt(offset: number): Leaf {
    let [low, high] = [0, this.leaves.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.spanOf(this.leaves[middle] as Leaf)[1] <= offset) low = middle + 1;
      else high = middle;
    }
    return this.leaves[low] as Leaf;
  }
}
