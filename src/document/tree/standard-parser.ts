// parse5 for HTML that needs the whole standard, and cheerio for XML, with their trees copied into our nodes.
import type * as Cheerio from "cheerio/slim";
import type { AnyNode, ParentNode } from "domhandler";
import type * as Parse5 from "parse5";
import { lazy } from "../../base/lazy.ts";
import { asciiLower, Markup } from "./markup.ts";
import type { Element, Leaf } from "./nodes.ts";
import { COMMENT, KIND, VERBATIM } from "./rows.ts";
import { tagNamed } from "./tags.ts";
import { MAX_NESTING, tooDeep, Tree } from "./tree.ts";

const cheerio = lazy<typeof Cheerio>("cheerio/slim");
const parse5 = lazy<typeof Parse5>("parse5");

/** Adds the children of one element, or of the document. */
class Copier {
  private readonly tree: Tree;
  private readonly parent: number;
  private readonly depth: number;
  private readonly isInert: boolean;
  private last = 0;

  constructor(tree: Tree, parent = 0, depth = 0, isInert = false) {
    if (depth > MAX_NESTING) throw tooDeep();
    this.tree = tree;
    this.parent = parent;
    this.depth = depth;
    this.isInert = isInert;
  }

  leaf(kind: number, data: string): void {
    const { tree } = this;
    const joins = kind === VERBATIM && tree.cell(this.last, KIND) === kind;
    if (!joins) this.last = tree.add(kind, this.parent, this.last, 0, 0);
    (tree.nodeAt(this.last) as Leaf).data += data;
  }

  /** Gives the copier for its children. */
  element(name: string, attributes: [string, string][]): Copier {
    const { tree, isInert } = this;
    this.last = tree.add(tree.kindOf(tagNamed(name), isInert), this.parent, this.last, 0, 0);
    for (const pair of attributes) (tree.nodeAt(this.last) as Element).attributes.set(...pair);
    return new Copier(tree, this.last, this.depth + 1, isInert || (name === "template" && !tree.isXml));
  }
}

function copyHtml(from: Parse5.DefaultTreeAdapterTypes.ParentNode, into: Copier): void {
  for (const node of ("content" in from ? from.content : from).childNodes) {
    if ("tagName" in node) {
      const attributes = node.attrs.map(({ prefix, name, value }): [string, string] => [
        asciiLower(prefix ? `${prefix}:${name}` : name),
        value,
      ]);
      copyHtml(node, into.element(asciiLower(node.tagName), attributes));
    } else if ("value" in node) into.leaf(VERBATIM, node.value);
    else if ("data" in node) into.leaf(COMMENT, node.data);
  }
}

function copyXml(from: ParentNode, into: Copier): void {
  for (const node of from.children as AnyNode[]) {
    if ("attribs" in node) copyXml(node, into.element(node.name, Object.entries(node.attribs)));
    else if ("children" in node) copyXml(node, into);
    else if (node.nodeType !== 1) into.leaf(node.nodeType === 3 ? VERBATIM : COMMENT, node.data);
  }
}

export function parseStandard(html: string): Tree {
  const { parse, defaultTreeAdapter } = parse5();
  let depth = 0;
  const treeAdapter: typeof defaultTreeAdapter = {
    ...defaultTreeAdapter,
    // The parser's time grows with the square of the depth, so the limit must stop it on the way.
    onItemPush() {
      if (++depth > MAX_NESTING) throw tooDeep();
    },
    onItemPop() {
      depth--;
    },
  };
  const tree = new Tree(new Markup(Buffer.from(html)));
  copyHtml(parse(html, { scriptingEnabled: false, treeAdapter }), new Copier(tree));
  return tree;
}

export function parseXml(xml: string): Tree {
  const tree = new Tree(new Markup(), true);
  for (const root of cheerio().load(xml.replaceAll(/\r\n?/g, "\n"), { xml: true }).root())
    copyXml(root, new Copier(tree));
  return tree;
}
