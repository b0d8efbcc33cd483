// Where the text of a script, a style sheet or the like ends.

const endTags = new Map<string, RegExp>();
/** Between `<!--` and `-->`, a script may write a whole script element. */
const SCRIPT_MARKS = /<!(?=--)|-->|<\/?script[\t\n\f\r />]/gi;

function endOfScriptWithComment(source: string, start: number): number {
  let depth = 0;
  SCRIPT_MARKS.lastIndex = start;
  for (let found; (found = SCRIPT_MARKS.exec(source));) {
    const [mark] = found;
    if (mark === "-->") depth = 0;
    else if (mark === "<!") depth ||= 1;
    else if (mark[1] !== "/") depth &&= 2;
    else if (depth === 2) depth = 1;
    else return found.index;
  }
  return source.length;
}

/** The offset of its end tag, or the page's length. */
export function endOfRawText(source: string, start: number, name: string): number {
  const endTag = endTags.getOrInsertComputed(name, () => new RegExp(`</${name}[\\t\\n\\f\\r />]`, "iy"));
  // Searching for one character is many times as fast as for a pattern.
  for (let at = source.indexOf("<", start); at >= 0; at = source.indexOf("<", at + 1)) {
    const next = source[at + 1];
    if (next === "!" && name === "script" && source.startsWith("<!--", at)) return endOfScriptWithComment(source, at);
    endTag.lastIndex = at;
    if (next === "/" && endTag.test(source)) return at;
  }
  return source.length;
}
