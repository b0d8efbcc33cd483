// The standard's rules inside `select`, SVG and MathML, for well-formed content.
import { giveUp, type Open, type OpenElements } from "./open-elements.ts";
import * as T from "./tags.ts";

export function startInSelect(open: OpenElements, tag: T.Tag): void {
  if (tag.name !== "option" && tag.name !== "optgroup") giveUp("stray content in a select");
  if (open.current.name === "option") open.pop();
  if (tag.name === "optgroup" && open.current.name === "optgroup") open.pop();
  open.push(tag);
}

export function endInSelect(open: OpenElements, tag: T.Tag): void {
  if (!(tag.traits & T.SELECT_PART)) giveUp("stray content in a select");
  const element = open.find(tag.name, T.SPECIAL);
  if (element) open.popThrough(element);
}

export function startInForeign(open: OpenElements, tag: T.Tag, selfClosing: boolean): void {
  if (tag.traits & T.LEAVES_FOREIGN || tag.name === "template" || T.HOLDS_HTML.has(open.current.name))
    giveUp("HTML inside SVG or MathML");
  open.push(tag, T.FOREIGN);
  if (selfClosing) open.pop();
}

export function endInForeign(open: OpenElements, { name }: T.Tag): void {
  for (let element: Open | null = open.current; element && element.traits & T.FOREIGN; element = element.parent) {
    if (element.name === name) return open.popThrough(element);
  }
  giveUp("a misplaced end tag in SVG or MathML");
}
