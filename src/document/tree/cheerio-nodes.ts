// A page's tree as cheerio's nodes. To copy it takes a fifth of the time that cheerio needs to parse the page again.
import * as dom from "domhandler";
import type * as Parse5 from "parse5";
import { lazy } from "../../base/lazy.ts";
import { Element, firstChild, nodeAfter } from "./nodes.ts";

const parse5 = lazy<typeof Parse5>("parse5");
const [HTML, SVG] = ["http://www.w3.org/1999/xhtml", "http://www.w3.org/2000/svg"];

/** Our names are all in lower case, and some of SVG's are not. */
function svgElementOf({ name, attributes }: Element): dom.Element {
  const { adjustTokenSVGAttrs, adjustTokenSVGTagName } = parse5().foreignContent;
  const token = {
    tagName: name,
    attrs: Array.from(attributes, ([key, value]) => ({ name: key, value })),
  } as Parse5.Token.TagToken;
  adjustTokenSVGTagName(token);
  adjustTokenSVGAttrs(token);
  return new dom.Element(token.tagName, Object.fromEntries(token.attrs.map((one) => [one.name, one.value])));
}

function elementOf(element: Element, isInSvg: boolean): dom.Element {
  const isSvg = isInSvg || element.name === "svg";
  const copy = isSvg
    ? svgElementOf(element)
    : new dom.Element(element.name, element.hasAttributes ? Object.fromEntries(element.attributes) : {});
  copy.namespace = isSvg ? SVG : HTML;
  if (element.name !== "template") copyChildren(element, copy, isSvg && element.name !== "foreignobject");
  else append(copy, cheerioNodesOf(element));
  return copy;
}

function append(parent: dom.ParentNode, child: dom.ChildNode): void {
  const last = parent.children.at(-1);
  if (last) (child.prev = last).next = child;
  child.parent = parent;
  parent.children.push(child);
}

function copyChildren(from: Element, into: dom.ParentNode, isInSvg: boolean): void {
  for (let node = firstChild(from); node; node = nodeAfter(node))
    append(
      into,
      node instanceof Element ? elementOf(node, isInSvg) : new (node.isText ? dom.Text : dom.Comment)(node.data),
    );
}

export function cheerioNodesOf(root: Element): dom.Document {
  const document = new dom.Document([]);
  copyChildren(root, document, false);
  return document;
}
