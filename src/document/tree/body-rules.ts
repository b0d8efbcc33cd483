// The standard's "in body" insertion mode, for the repairs that move no node.
import type { Element } from "./nodes.ts";
import { endFormatting, reopenFormatting, startFormatting } from "./formatting.ts";
import { giveUp, type Open, type OpenElements } from "./open-elements.ts";
import * as T from "./tags.ts";

function close(open: OpenElements, element: Open | null): void {
  // parse5 closes it, though the standard does not. A page must not get two trees.
  if (element && element.traits & T.FOREIGN) giveUp("a misplaced end tag in SVG or MathML");
  if (element) open.popThrough(element);
}

function openParagraph(open: OpenElements): Open | null {
  return open.paragraphs > 0 ? open.find("p", T.SCOPE, "button") : null;
}

function closeListItem(open: OpenElements, name: string, sibling: string): void {
  for (let element: Open | null = open.current; element; element = element.parent) {
    if (element.name === name || element.name === sibling) return open.popThrough(element);
    if (element.traits & T.SPECIAL && element.name !== "div" && element.name !== "p" && element.name !== "address")
      return;
  }
}

/** `<html>` and `<body>` again add their attributes to the first. */
export function mergeAttributes(open: OpenElements, tag: T.Tag): void {
  const target = open.templates > 0 ? null : open.find(tag.name, 0);
  if (!target) return;
  const { attributes } = open.tree.nodeAt(target.index) as Element;
  for (const [name, value] of open.attributes) if (!attributes.has(name)) attributes.set(name, value);
}

export function startInBody(open: OpenElements, tag: T.Tag, selfClosing: boolean): void {
  const { name, traits } = tag;
  if (open.isBuilt && !/^(svg|math|body|head)$/.test(name))
    return void (traits & T.VOID ? open.insert(tag) : open.push(tag));
  if (traits & T.FORMATTING) return startFormatting(open, tag);
  switch (name) {
    case "li":
      closeListItem(open, "li", "li");
      break;
    case "dd":
    case "dt":
      closeListItem(open, "dd", "dt");
      break;
    case "button":
      close(open, open.find(name, T.SCOPE));
      break;
    case "table":
      if (!openParagraph(open)) break;
      if (open.quirks === undefined) giveUp("a table in a paragraph under an old doctype");
      if (!open.quirks) close(open, openParagraph(open));
      break;
    case "form":
      if (open.form && open.templates === 0) return;
      break;
    case "option":
    case "optgroup":
      if (open.current.name === "option") open.pop();
      break;
    case "rb":
    case "rp":
    case "rt":
    case "rtc":
      if (open.current.traits & T.IMPLIED_END) giveUp("ruby with implied end tags");
      break;
    case "svg":
    case "math":
      reopenFormatting(open);
      open.push(tag, name === "math" ? T.FOREIGN | T.IN_MATH : T.FOREIGN);
      if (selfClosing) open.pop();
      return;
    case "body":
      return mergeAttributes(open, tag);
    case "image":
      return startInBody(open, T.tagNamed("img"), selfClosing);
    case "head":
      return;
  }
  if (traits & T.CLOSES_P) close(open, openParagraph(open));
  else if (!(traits & T.NOT_FORMATTED)) reopenFormatting(open);
  if (traits & open.current.traits & T.HEADING) open.pop();
  if (traits & T.VOID) open.insert(tag);
  else open.push(tag);
  if (name === "form" && open.templates === 0) open.form = open.current;
}

function endForm(open: OpenElements): void {
  const { form } = open;
  if (open.templates > 0) return close(open, open.find("form", T.SCOPE));
  open.form = null;
  if (!form || !open.find("form", T.SCOPE)) return;
  while (open.current.traits & T.IMPLIED_END) open.pop();
  if (open.current === form) return open.pop();
  if (open.find("form", 0) !== form) giveUp("a misplaced end of a form");
  // What is open in it stays open.
  let inner = open.current;
  while (inner.parent && inner.parent !== form) inner = inner.parent;
  inner.parent = form.parent;
  open.depth--;
}

export function endInBody(open: OpenElements, { name, traits }: T.Tag): void {
  if (name === "form") return endForm(open);
  if (traits & T.FORMATTING) return endFormatting(open, name);
  if (name === "li") return close(open, open.find(name, T.SCOPE, "ul", "ol"));
  if (name === "template") return close(open, open.find(name, 0));
  if (traits & T.BLOCK) return close(open, open.find(name, T.SCOPE));
  if (traits & T.HEADING) {
    const heading = open.nearest(T.HEADING | T.SCOPE);
    return close(open, heading && heading.traits & T.HEADING ? heading : null);
  }
  if (name !== "p" && name !== "br") return close(open, open.find(name, T.SPECIAL));
  if (open.current.traits & T.TABLE_FRAME || open.current.name === "template") giveUp("stray table content");
  if (name === "br") reopenFormatting(open);
  // With nothing to close, these two end tags make an element.
  open.popThrough((name === "p" ? openParagraph(open) : null) ?? open.imply(name));
}
