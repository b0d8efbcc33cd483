// Builds a browser's tree in one pass over a page's bytes, for the markup that nearly all pages keep to.
import { Builder } from "./builder.ts";
import { Markup } from "./markup.ts";
import { Unsupported } from "./open-elements.ts";
import { Scanner } from "./scanner.ts";
import { Tree } from "./tree.ts";

/** The page's tree, or why the standard's parser must build it. Bytes must be UTF-8. */
export function parseFast(page: string | Buffer): Tree | Unsupported {
  const tree = new Tree(new Markup(typeof page === "string" ? Buffer.from(page) : page));
  try {
    new Scanner(new Builder(tree)).scan();
    return tree;
  } catch (error) {
    tree.release();
    if (error instanceof Unsupported) return error;
    throw error;
  }
}
