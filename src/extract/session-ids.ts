// A session's id in a link is no part of what the link leads to.
import type { Document } from "../document/document.ts";

/** These names may mean something else, such as a story or a talk. */
const MAYBE_SESSION = /[?&;]((?:s|sid|session|session_?id|sess_?id)=[\w-]{16,})/i;

/** Gives what takes the id out of a URL, if nearly all of the page's links have one and the same. */
export function sessionIdRemover(page: Document, sample = ""): ((url: string) => string) | undefined {
  const pair = MAYBE_SESSION.exec(sample)?.[1];
  if (pair === undefined) return undefined;
  const hrefs = page.named("a").flatMap((anchor) => anchor.attribute("href")?.replace(/^(#|\w+:(?!\/\/)).*/, "") || []);
  const having = hrefs.filter((href) => href.includes(pair));
  return having.length > 1 && having.length >= 0.8 * hrefs.length ? (url) => url.replace(pair, "") : undefined;
}
