import { parseFast } from "./fast-parser.ts";
import { parseStandard } from "./standard-parser.ts";
import { Tree } from "./tree.ts";

/** The tree that a browser with scripts off builds. Names are in lower case, in SVG too. Bytes must be UTF-8. */
export function parseHtml(html: string | Buffer): Tree {
  const tree = parseFast(html);
  return tree instanceof Tree ? tree : parseStandard(html.toString());
}
