// The standard's rules inside `select`, SVG and MathML, for well-formed content.
import { giveUp, type Open, type OpenElements } from "./open-elements.ts";
import * as T from "./tags.ts";

/** The elements whose children are HTML again. */
const [SVG_TEXT, MATH_TEXT] = [/^(foreignobject|desc|title)$/, /^(mi|mo|mn|ms|mtext|annotation-xml)$/];

function isPassedOver({ name, traits }: T.Tag): boolean {
  return name === "div" || !(traits & (T.SPECIAL | T.SELECT_PART));
}

export function startInSelect(open: OpenElements, tag: T.Tag): void {
  if (isPassedOver(tag)) return;
  if (tag.name !== "option" && tag.name !== "optgroup") giveUp("stray content in a select");
  if (open.current.name === "option") open.pop();
  if (tag.name === "optgroup" && open.current.name === "optgroup") open.pop();
  open.push(tag);
}

export function endInSelect(open: OpenElements, tag: T.Tag): void {
  if (isPassedOver(tag)) return;
  if (!(tag.traits & T.SELECT_PART)) giveUp("stray content in a select");
  const element = open.find(tag.name, T.SPECIAL);
  if (element) open.popThrough(element);
}

export function startInForeign(open: OpenElements, tag: T.Tag, selfClosing: boolean): void {
  const { name, traits } = tag;
  const isInMath = open.current.traits & T.IN_MATH;
  // The rules for tables and templates find their elements by name alone.
  if (
    traits & (T.LEAVES_FOREIGN | T.TABLE_PART) ||
    /^(template|html|form|select)$/.test(name) ||
    (isInMath && MATH_TEXT.test(open.current.name))
  )
    giveUp("HTML inside SVG or MathML");
  open.push(tag, T.FOREIGN | isInMath | (!isInMath && SVG_TEXT.test(name) ? T.HOLDS_HTML | T.SCOPE | T.SPECIAL : 0));
  if (selfClosing) open.pop();
}

export function endInForeign(open: OpenElements, { name }: T.Tag): void {
  for (let element: Open | null = open.current; element && element.traits & T.FOREIGN; element = element.parent) {
    if (element.name === name) return open.popThrough(element);
  }
  giveUp("a misplaced end tag in SVG or MathML");
}
