// Whether a chain of next pages goes on, has ended, or is cut short. It ends only on evidence.
import type { Trail } from "../state/frontier.ts";
import type { Likeness } from "./likeness.ts";

/** How a next page is found: the site links to it or says that there is one, it gives a cursor or a form, or we count. */
export type Paging = "linked" | "cursor" | "counted";

export interface ChainEvidence {
  paging: Paging;
  /** What the pages before have shown. Absent on the first. */
  trail: Trail | undefined;
  /** `gone`: 404, 410 or 204. `moved`: a redirect to a page that has no number, or that the run has had. */
  reply: "page" | "moved" | "gone" | "failed";
  /** The user's `until` holds. */
  isLast: boolean;
  hasNext: boolean;
  /** Its own pager leads on, or it says that there are more rows. */
  listsNext: boolean;
  /** It says that there are more rows, but its next page is one that the run has had. */
  isCircular: boolean;
  /** It links to a second page by some other way than `param`. */
  hasOtherPager: boolean;
  /** Its rows and links: all, and those new to the chain that were taken or ruled out. */
  rows: number;
  newRows: number;
  newRuledOut: number;
  /** Some of its rows were last seen before the run was cut off, and the list may have moved on since. */
  isNewSinceResume: boolean;
  /** For a page with no rows, if there is one to compare it with. */
  likeness: Likeness | undefined;
  isJson: boolean;
}

export type ChainVerdict =
  /** `repeats`: its rows are left out. */
  | { kind: "read" | "repeats"; leadsOn: boolean }
  /** `unsure`: it has ended, unless the pages on either side show otherwise. */
  | { kind: "ended" | "unsure" | "endless" }
  | { kind: "blocked" };

/** How many pages in a row may bring no row that is taken. */
export const MOST_IDLE_PAGES = 1000;
const MOST_REPEATS = 2;

function judgeEmptyPage(page: ChainEvidence, trail: Trail): ChainVerdict {
  const { paging, hasNext, listsNext, likeness, isJson, isCircular } = page;
  if (isCircular) return { kind: "blocked" };
  const { kind = "empty", hasHolder = true, isBare = false } = likeness ?? {};
  // An API that filters may give an empty page in the middle.
  if (isJson && paging !== "counted" && hasNext && (kind === "empty" || kind === "remark" || likeness?.saysMore))
    return { kind: "repeats", leadsOn: true };
  if (paging === "linked" || kind === "other") return { kind: "blocked" };
  if (kind === "empty") return { kind: "ended" };
  const wasLastPage = !trail.isListed && (trail.wasListed || trail.rows < trail.mostRows);
  if (wasLastPage) return { kind: "unsure" };
  if (kind === "changed" || (trail.isListed && !listsNext && !hasHolder && trail.rows === trail.mostRows))
    return { kind: "blocked" };
  return { kind: isBare ? "ended" : "unsure" };
}

export function judgeChain(page: ChainEvidence): ChainVerdict {
  const { paging, trail, reply, rows } = page;
  const leadsOn = page.hasNext && !page.isLast;
  const isRead = reply === "page" || reply === "moved";
  if (page.isLast && (!isRead || rows === 0)) return { kind: "ended" };
  if (!isRead)
    return { kind: reply === "gone" && paging === "counted" && trail?.isListed === false ? "ended" : "blocked" };
  if (!trail) return { kind: "read", leadsOn: leadsOn && (rows > 0 || paging !== "counted") };
  if (reply === "moved" && rows > 0 && paging === "counted") return { kind: "ended" };
  if (page.newRows > 0) return { kind: "read", leadsOn };
  if (trail.idle >= MOST_IDLE_PAGES) return { kind: "endless" };
  if (rows === 0) return judgeEmptyPage(page, trail);
  // Past its end, a list may still have a few links that are ruled out, such as advertisements.
  if (page.newRuledOut > 0)
    return { kind: "read", leadsOn: leadsOn && (paging !== "counted" || 2 * rows > trail.mostRows) };
  if (reply === "moved") return { kind: paging === "linked" ? "blocked" : "ended" };
  if (leadsOn && page.isCircular) return { kind: "blocked" };
  const mayHaveMoved = page.isNewSinceResume || ((paging === "linked" || page.listsNext) && trail.idle < MOST_REPEATS);
  if (leadsOn && mayHaveMoved) return { kind: "repeats", leadsOn };
  // A site may give its short last page for any later number. A full page that keeps leading on is no end.
  const isStuck = leadsOn && (paging === "linked" || page.listsNext) && rows >= trail.mostRows;
  return { kind: isStuck || page.hasOtherPager ? "blocked" : "ended" };
}
