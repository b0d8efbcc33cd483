// An element as text: what a reader sees, what the markup holds, or the markup itself.
import { escapeAttribute, escapeText } from "entities/escape";
import { Element, firstChild, Leaf, nodeAfter, walk } from "./nodes.ts";
import { tagNamed, VOID } from "./tags.ts";

const UNSEEN = new Set([
  "script",
  "style",
  "template",
  "head",
  "iframe",
  "noembed",
  "noframes",
  "title",
  "desc",
  "datalist",
  "rp",
]);
const HIDING = /(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden)/i;
const VERBATIM = new Set(["script", "style", "xmp", "iframe", "noembed", "noframes", "plaintext"]);
const BLOCKS = new Set(
  `address article aside blockquote br caption center dd details dialog dir div dl dt fieldset figcaption figure footer
  form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol optgroup option p pre search section summary table
  tbody td tfoot th thead tr ul`.split(/\s+/),
);

export function collapse(text: string): string {
  return text.replaceAll(/\s{2,}|[^\S ]/g, " ").trim();
}

export const isBlock = ({ name }: Element): boolean => BLOCKS.has(name);

export function isUnseen(element: Element): boolean {
  if (UNSEEN.has(element.name)) return true;
  if (!element.hasAttributes) return false;
  const hidden = element.attribute("hidden");
  return (hidden !== undefined && hidden !== "until-found") || HIDING.test(element.attribute("style") ?? "");
}

/** For a whole document: a tab that is not in front is one click away. */
export function isOutOfReach(element: Element): boolean {
  return isUnseen(element) && element.attribute("role") !== "tabpanel";
}

export function textNodes(element: Element, deep: boolean): string[] {
  const texts: string[] = [];
  walk(element, (node) => {
    if (node instanceof Leaf && node.isText) texts.push(node.data);
    return deep;
  });
  return texts;
}

export function textContent(element: Element): string {
  const first = firstChild(element);
  return first instanceof Leaf && first.isText && !nodeAfter(first) ? first.data : textNodes(element, true).join("");
}

/**
 * Scripts, styles and hidden elements left out, blocks parted by a space, white space collapsed. A script itself gives its source.
 * `markOf` may put something where an inner element begins, and `isLeftOut` may leave out more.
 */
export function visibleText(
  element: Element,
  markOf?: (inner: Element) => string,
  isLeftOut?: (inner: Element) => boolean,
): string {
  const { isXml } = element.tree;
  if (!isXml && (element.name === "script" || element.name === "style")) return textContent(element).trim();
  let text = "";
  const part = (inner: Element): void => {
    if (isXml || BLOCKS.has(inner.name)) text += " ";
  };
  walk(
    element,
    (node) => {
      if (node instanceof Element && !isXml && (isUnseen(node) || isLeftOut?.(node))) return false;
      if (markOf && node instanceof Element) text += markOf(node);
      if (node instanceof Element) part(node);
      else if (node.isText) text += node.data;
      return node instanceof Element;
    },
    part,
  );
  return collapse(text);
}

export function innerHtml(element: Element): string {
  const isHtml = !element.tree.isXml;
  let html = "";
  walk(
    element,
    (node) => {
      if (node instanceof Element) {
        html += `<${node.name}${Array.from(node.attributes, ([name, value]) => ` ${name}="${escapeAttribute(value)}"`).join("")}>`;
      } else if (node.isText) {
        html += isHtml && VERBATIM.has(node.parent.name) ? node.data : escapeText(node.data);
      } else {
        html += `<!--${node.data}-->`;
      }
      return true;
    },
    ({ name }) => {
      if (!isHtml || !(tagNamed(name).traits & VOID)) html += `</${name}>`;
    },
  );
  return html;
}
