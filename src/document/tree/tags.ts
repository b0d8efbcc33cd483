// What the HTML standard's tree construction says of each tag, as bits.
import { FIRST_NAME } from "./rows.ts";

export const SPECIAL = 1 << 0;
export const VOID = 1 << 1;
export const CLOSES_P = 1 << 2;
/** Its end tag closes it if it is in scope. */
export const BLOCK = 1 << 3;
export const FORMATTING = 1 << 4;
export const SCOPE = 1 << 5;
/** Open formatting elements do not reach past it. */
export const MARKER = 1 << 6;
export const HEADING = 1 << 7;
export const TABLE_PART = 1 << 8;
/** A table, or a part of one that holds no content of its own. */
export const TABLE_FRAME = 1 << 9;
export const HEAD_CONTENT = 1 << 10;
export const RAW_TEXT = 1 << 11;
export const IMPLIED_END = 1 << 12;
export const LEAVES_FOREIGN = 1 << 13;
export const UNSUPPORTED = 1 << 14;
export const SELECT_PART = 1 << 15;
/** Formatting that was cut short does not go on at it. Nor does it at a tag that closes a paragraph. */
export const NOT_FORMATTED = 1 << 17;
/** These three are set on elements, not tags. It is in SVG or MathML. */
export const FOREIGN = 1 << 16;
export const IN_MATH = 1 << 18;
export const HOLDS_HTML = 1 << 19;

const CONTAINERS = `address article aside blockquote center details dir div dl fieldset figcaption figure footer header
  hgroup main menu nav ol section summary ul pre dd dt`;

const GROUPS: [traits: number, names: string][] = [
  [SPECIAL | CLOSES_P | BLOCK, CONTAINERS],
  [CLOSES_P | BLOCK, "dialog search"],
  [SPECIAL | CLOSES_P, "p li form hr"],
  [SPECIAL | CLOSES_P | HEADING | LEAVES_FOREIGN, "h1 h2 h3 h4 h5 h6"],
  [SPECIAL | VOID, "area base basefont bgsound br col embed hr img input keygen link meta param source track wbr"],
  [SPECIAL | RAW_TEXT, "iframe noembed noframes script style textarea title"],
  [SPECIAL | TABLE_PART, "caption col colgroup tbody td tfoot th thead tr"],
  [SPECIAL | TABLE_FRAME, "table colgroup tbody tfoot thead tr"],
  [SPECIAL | SCOPE | MARKER, "applet caption marquee object td th template"],
  [SPECIAL | SCOPE, "html table"],
  [SPECIAL, "body head noscript select button"],
  [BLOCK, "applet button marquee object"],
  [FORMATTING, "a b big code em font i nobr s small strike strong tt u"],
  [HEAD_CONTENT, "base basefont bgsound link meta noframes script style template title"],
  [NOT_FORMATTED, "base basefont bgsound link meta noframes script style template title"],
  [NOT_FORMATTED, "iframe noembed param rb rp rt rtc source table textarea track"],
  [IMPLIED_END, "dd dt li optgroup option p rb rp rt rtc"],
  [SELECT_PART, "select optgroup option"],
  [UNSUPPORTED, "frame frameset listing plaintext xmp"],
  [
    LEAVES_FOREIGN,
    `b big blockquote body br center code dd div dl dt em embed font head hr i img li listing menu meta nobr ol p pre ruby
    s small span strong strike sub sup table tt u ul var`,
  ],
];

/** The engine keeps one copy of each property name, and compares two such strings by address. */
function interned(name: string): string {
  return Object.keys({ [name]: true })[0] ?? name;
}

export interface Tag {
  name: string;
  traits: number;
  /** Its place in `KNOWN_NAMES`, or 0. */
  code: number;
}

export const KNOWN_NAMES = Array.from({ length: FIRST_NAME }, () => "");
const TAGS = new Map<string, Tag>();
for (const [traits, names] of GROUPS) {
  for (const name of names.split(/\s+/).map(interned))
    TAGS.getOrInsertComputed(name, () => ({ name, traits: 0, code: KNOWN_NAMES.push(name) - 1 })).traits |= traits;
}

export function tagNamed(name: string): Tag {
  return TAGS.get(name) ?? { name: interned(name), traits: 0, code: 0 };
}
