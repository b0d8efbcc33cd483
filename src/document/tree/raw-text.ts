// Where the text of a script, a style sheet or the like ends.
import { BANG, classAt, ENDS_TAG_NAME, LESS, SLASH, spellsName } from "./bytes.ts";
import type { Markup } from "./markup.ts";

function hasTagName(bytes: Buffer, at: number, name: string): boolean {
  const end = at + name.length;
  return end < bytes.length && spellsName(bytes, at, name) && (classAt(bytes, end) & ENDS_TAG_NAME) !== 0;
}

/** The offset of its end tag, or the page's length. */
export function endOfRawText(markup: Markup, start: number, name: string): number {
  const { bytes } = markup;
  // Between `<!--` and `-->`, a script may write a whole script element.
  let commentEnd = 0;
  let isNested = false;
  for (let at = markup.find(LESS, start); at >= 0; at = markup.find(LESS, at + 1)) {
    const next = bytes[at + 1];
    isNested &&= at < commentEnd;
    if (next === SLASH && hasTagName(bytes, at + 2, name)) {
      if (!isNested) return at;
      isNested = false;
    } else if (at < commentEnd) isNested ||= hasTagName(bytes, at + 1, "script");
    else if (next === BANG && name === "script" && markup.has("<!--", at)) commentEnd = markup.endOfDashes(at + 2);
  }
  return bytes.length;
}
