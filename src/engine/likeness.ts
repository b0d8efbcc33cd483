// Compares a page that has no rows with one of its kind that had some. It goes by structure, since words differ by language.
import { HAS_MORE } from "../extract/list-signs.ts";
import type { JsonOutline, MarkupOutline, Outline } from "../extract/outline.ts";
import { excerpt, isEmpty, toText } from "../values/value.ts";

export interface Likeness {
  /**
   * `empty`: the same page without its rows. `remark`: the same, but it says something. `changed`: it says something under
   * another heading. `other`: some other page.
   */
  kind: "empty" | "remark" | "changed" | "other";
  /** What is different, for a message. */
  difference: string;
  /** The rows' place is still there. */
  hasHolder: boolean;
  /** It has things like rows, which the selectors do not match. */
  hasUnmatchedRows: boolean;
  /** The other page was nothing but its rows, so there is little to go by. */
  isBare: boolean;
  /** It differs only in saying that the list goes on. */
  saysMore?: boolean;
}

/** A filter bar and a pager go with the rows, so most of a frame may be missing, but not nearly all. */
const LEAST_KEPT = 0.15;

/** An API's keys are English, whatever its language. These say how the request went. */
const OUTCOME = /\.(is_?)?(success|ok|status|(status|err|error|ret)?_?code|errno)$/i;

const likeness = (kind: Likeness["kind"], difference = "", more: Partial<Likeness> = {}): Likeness => ({
  kind,
  difference,
  hasHolder: false,
  hasUnmatchedRows: false,
  isBare: false,
  ...more,
});

function isOtherHeading(before: string, after: string): boolean {
  const words: string[] = before.toLowerCase().match(/\p{L}+/gu) ?? [];
  const kept = words.filter((word) => after.toLowerCase().includes(word));
  return words.length === 0 ? /\p{L}/u.test(after) : kept.length <= words.length / 2 && kept.length < words.length;
}

function compareMarkup(full: MarkupOutline, page: MarkupOutline, isSameList: boolean): Likeness {
  const [has, had] = [new Set(page.frame), new Set([...full.frame, ...full.inner])];
  // Another list of the site has words of its own.
  const kinds = isSameList ? ["n", "p", "t"] : ["n", "p"];
  const frames = kinds.map((kind) => full.frame.filter((feature) => feature.startsWith(kind)));
  const kept = frames.map((frame) => frame.filter((feature) => has.has(feature)).length);
  const [frameSize, keptSize] = [frames.flat().length, kept.reduce((a, b) => a + b)];
  const ownSize = page.frame.filter((feature) => kinds.includes(feature.charAt(0))).length;
  const hasHolder = full.holder !== undefined && has.has(full.holder);
  const isInFrame =
    (hasHolder && frameSize < 10) ||
    (frames.every(({ length }, index) => length < 2 || (kept[index] ?? 0) >= LEAST_KEPT * length) &&
      (hasHolder || frameSize < 2 || 2 * keptSize >= Math.min(frameSize, ownSize)));
  const added = page.frame.filter((feature) => !had.has(feature));
  const remark = added.find((feature) => feature.startsWith("t"))?.slice(1);
  const heading = page.headings.findLast(Boolean) ?? remark;
  if (!isInFrame || (page.frame.length === 0 && frameSize > 0))
    return likeness("other", heading ? `it is another page, which reads "${excerpt(heading)}"` : "it is blank");
  const challenge = page.challenges.find((one) => !full.challenges.includes(one));
  if (challenge !== undefined && (isSameList || !hasHolder))
    return likeness("other", `it has ${challenge} in their place`);
  const inRows = new Set(full.inner.filter((feature) => !full.frame.includes(feature)));
  const hasUnmatchedRows =
    page.repeated.some((place) => !full.frame.includes(place)) ||
    page.frame.filter((feature) => inRows.has(feature) && feature.startsWith("n")).length > 2;
  const more = { hasHolder, hasUnmatchedRows, isBare: frameSize === 0 };
  if (isSameList && page.headings.some((text, index) => isOtherHeading(full.headings[index] ?? "", text)))
    return likeness("changed", `it reads "${excerpt(heading ?? "")}"`, more);
  if (remark !== undefined) return likeness("remark", `it reads "${remark}"`, more);
  return added.length > 0 && !hasHolder
    ? likeness("changed", "it has an empty element in their place", more)
    : likeness("empty", "", more);
}

function compareJson(full: JsonOutline, page: JsonOutline): Likeness {
  const { holder = "$" } = full;
  const [first] = Object.entries(page.values).filter(([path, value]) => {
    // A later page may gain a link to the one before.
    const isSaid = Array.isArray(value)
      ? value[0] !== 0
      : value === true || (typeof value === "string" && /^(?!https?:|[/?])\D/.test(value));
    return isSaid && isEmpty(full.values[path]);
  });
  const said = first && `it has ${first[0]}${Array.isArray(first[1]) ? "" : `: "${excerpt(toText(first[1]))}"`}`;
  const list = page.values[holder];
  const rest = Object.entries(page.values);
  // Some APIs leave out what is empty, and give the rest as before.
  if (
    list === undefined &&
    rest.length > 0 &&
    rest.every(([path, value]) => value === full.values[path] && !HAS_MORE.test(path))
  )
    return likeness("remark", `it has no list at ${holder}`, { hasHolder: true });
  // Some languages write an empty list as null. An error can be written so too, so that takes more evidence.
  if (!Array.isArray(list) && (list !== null || said || holder === "$"))
    return likeness("other", said ?? `it has no list at ${holder}`);
  const more = { hasHolder: true, hasUnmatchedRows: list !== null && list[0] !== 0 };
  if (said) return likeness("changed", said, more);
  const denial = rest.find(
    ([path, value]) =>
      OUTCOME.test(path) && full.values[path] !== undefined && toText(value) !== toText(full.values[path]),
  );
  if (denial) return likeness("changed", `it has ${denial[0]}: ${excerpt(JSON.stringify(denial[1]))}`, more);
  const [flag] = rest.find(([path, value]) => value === true && HAS_MORE.test(path)) ?? [];
  if (flag !== undefined) return likeness("changed", `it has ${flag}: true`, { ...more, saysMore: true });
  if (list === null)
    return likeness(
      Object.keys(page.values).some((path) => OUTCOME.test(path)) ? "remark" : "changed",
      `it has ${holder}: null`,
      more,
    );
  const changed = Object.entries(page.values).find(
    ([path, value]) => typeof value === "string" && value !== "" && value !== full.values[path],
  );
  return changed
    ? likeness("remark", `it has ${changed[0]}: "${excerpt(toText(changed[1]))}"`, more)
    : likeness("empty", "", more);
}

/** `isSameList`: `full` is an earlier page of the same chain. */
export function compareOutlines(full: Outline, page: Outline, isSameList: boolean): Likeness {
  if (full.kind === "json" && page.kind === "json") return compareJson(full, page);
  if (full.kind === "markup" && page.kind === "markup") return compareMarkup(full, page, isSameList);
  return likeness("other", page.kind === "json" ? "it is JSON" : "it is not JSON");
}

/** With nothing to compare it with, only JSON can show that it is a list. */
export function isEmptyList(page: Outline): boolean {
  return page.kind === "json" && Object.values(page.values).some((value) => Array.isArray(value) && value[0] === 0);
}
