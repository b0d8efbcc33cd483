// Tells a forum's thread, and keeps of it the posts and who wrote them.
import { type Box, boxesBelow, greatest, holds, lookOf } from "./boxes.ts";
import { POST } from "./marks.ts";
import type { PageKind } from "./page-data.ts";

const LONGEST_NAME = 30;

const sumOf = (posts: Box[], part: "text" | "linked" | "prose"): number =>
  posts.reduce((sum, post) => sum + post[part], 0);

/** Posts of one look that hold most of the prose. Unless the page says that it is a thread, no one of them may hold nearly all. */
export function findPosts(boxes: Box[], root: Box, headline: Box | undefined, kind: PageKind): Box[] | undefined {
  const groups = new Map<string, Box[]>();
  for (const box of boxesBelow(boxes, root).filter(({ marks }) => marks & POST)) {
    const posts = groups.getOrInsertComputed(lookOf(box), () => []);
    if (posts.length === 0 || !holds(posts.at(-1) as Box, box)) posts.push(box);
  }
  const isThread = (posts: Box[]): boolean =>
    sumOf(posts, "prose") > 0.5 * root.prose &&
    sumOf(posts, "linked") < 0.3 * sumOf(posts, "text") &&
    // A blog calls its article a post, and the others that it shows beside it too.
    !(kind === "article" && posts.some((post) => holds(post, headline))) &&
    (kind === "thread" || (posts.length > 1 && posts.every(({ prose }) => prose < 0.8 * root.prose)));
  return greatest(
    [...groups.values()].filter(isThread),
    (posts) => 1.2 * sumOf(posts, "prose") - 0.2 * sumOf(posts, "text"),
  );
}

function isAuthor({ element, text }: Box): boolean {
  return (
    text <= LONGEST_NAME &&
    /(^|\s)(author|username|user-name|creator)(\s|$)/i.test(
      `${element.attribute("class")} ${element.attribute("itemprop")}`,
    )
  );
}

export function keepOnlyPosts(boxes: Box[], root: Box, posts: Box[]): void {
  const whole = new Set(posts);
  let author: Box | undefined;
  for (const box of boxesBelow(boxes, root)) {
    if (whole.has(box)) {
      if (author) whole.add(author);
      author = undefined;
    } else if (isAuthor(box) && !(author && holds(author, box))) author = box;
  }
  const above = new Set<Box>();
  for (const part of whole) for (let box = part.parent; box && !above.has(box); box = box.parent) above.add(box);
  for (let index = root.index + 1; index < root.end;) {
    const box = boxes[index] as Box;
    if (!whole.has(box) && !above.has(box)) box.isLeftOut = true;
    index = whole.has(box) || box.isLeftOut ? box.end : index + 1;
  }
}
