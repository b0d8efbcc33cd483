// Makes what was read from a page into what the coordinator needs: its items and links, and the signs by which it is judged.
import { claimsOf, missedNextOf } from "../extract/list-signs.ts";
import { outlineOf } from "../extract/outline.ts";
import { isList, paginateOf } from "../extract/page-graph.ts";
import { hintsFor, originsOf } from "../extract/hints.ts";
import type { Extracted } from "../extract/page.ts";
import {
  breaksOff,
  fingerprintOf,
  isClosed,
  isWallLike,
  linksTo,
  listNameOf,
  otherPagerOf,
  rowsOf,
} from "../extract/page-signs.ts";
import type { Site, SitePage } from "../extract/site.ts";
import { validatorsOf } from "../http/cache.ts";
import { type Head, headerOf, type Reply } from "../http/messages.ts";
import { checksumOf } from "../http/unpack.ts";
import { toText } from "../values/value.ts";
import { failure, type PageJob, type Result } from "./task.ts";

/** A page with more main content than this is no error message, however often it comes. */
const LONGEST_ERROR = 600;
const MOST_OUTLINED = 10_000;
export const NOT_TEXT =
  /^\s*(image\/(?!svg)|audio\/|video\/|font\/|application\/(pdf|zip|gzip|x-(gzip|tar|bzip|xz|7z|rar)|octet-stream|msword|epub|vnd\.(ms-|openxml|oasis)))/i;
const MARKUP_OR_JSON = /^\s*$|html|xml|json|csv|separated/i;

export function contentTypeOf(head: Head): string {
  return headerOf(head, "content-type") ?? "";
}

export function notAPage(head: Head, url: string): Result {
  const type = contentTypeOf(head);
  const isDownload = NOT_TEXT.test(type) || /\.(?!html?$|php$|aspx?$|jsp$)[a-z]\w{0,4}$/i.test(new URL(url).pathname);
  return { kind: "skipped", reason: `not a page (${type.split(";", 1)[0]})`, miss: isDownload ? "download" : "wrong" };
}

export class PageResults {
  private readonly site: Site;
  /** Each empty field is explained once. */
  private readonly explained = new Set<string>();
  /** By page type and host, the fullest page of which an outline has been given. */
  private readonly outlined = new Map<string, { filled: number; size: number }>();

  constructor(site: Site) {
    this.site = site;
  }

  resultOf(type: SitePage, job: PageJob, found: Extracted, reply: Reply, content: Buffer | string): Result {
    const { document, items, links, unlinkedRows, next, rowHashes, passedOver, notes, emptyFields, untilFields } =
      found;
    const { url, fetchedAt, roughDates } = document.facts;
    if (found.isBlocked)
      return failure(
        `it matches ${job.type}'s blocked`,
        "transient",
        "Slow down with http.delay, and use runcrawl retry later.",
      );
    const gaveNothing = items.length + links.length + unlinkedRows.length === 0;
    // A page that refreshes later, such as to a logout, is first of all a page.
    const refresh = document.refresh(headerOf(reply, "refresh"));
    if (refresh && refresh.seconds <= (gaveNothing ? 60 : 1)) return { kind: "redirect", location: refresh.url };
    const isEmpty =
      gaveNothing && !found.hasRuledOut && !passedOver?.length && !notes.some((note) => note.kind === "item");
    if (isEmpty && type.syntax === undefined && !MARKUP_OR_JSON.test(contentTypeOf(reply))) return notAPage(reply, url);
    const isFirst = (subject: string): boolean => this.explained.size < this.explained.add(subject).size;
    notes.push(...hintsFor(type, found, isFirst));
    const { auto } = type.options;
    const paginate = paginateOf(type.options);
    const missed = paginate && !next && !isEmpty ? missedNextOf(document, paginate) : undefined;
    if (missed !== undefined)
      return failure(
        `${job.type}'s paginate finds no next page, but ${missed}`,
        "lasting",
        "Correct it, or say where to stop with max or until.",
      );
    const claims = paginate && claimsOf(document);
    const mayBeEmpty = isList(type.options) || document.records !== undefined;
    const filled = items.length > 0 ? type.selected.length - emptyFields.length : 0;
    const isSparse = 2 * filled <= type.selected.length || type.selected.length === 1;
    // An API may well give many the same short answer.
    const hasContent = auto !== undefined && toText(found.findings?.text?.()?.value).length > LONGEST_ERROR;
    const mayBeError =
      !gaveNothing && !hasContent && job.pageNumber === 1 && (document.syntax !== "json" || emptyFields.length > 0);
    const validators = type.options.reuse ? validatorsOf(reply) : undefined;
    const mayBeWall = !mayBeEmpty && !paginate && isWallLike(content);
    const hasEnd = (paginate ?? type.options.each) && document.syntax === "html" ? isClosed(content) : undefined;
    const needsOutline = isEmpty
      ? mayBeEmpty || paginate
      : mayBeWall ||
        (next && job.pageNumber <= 2) ||
        this.standsOut(job.type, url, mayBeEmpty ? 1 : filled, content.length);
    return {
      kind: "page",
      items: JSON.stringify(items),
      count: items.length,
      links,
      unlinkedRows,
      next,
      rowHashes,
      passedOver,
      untilFields,
      notes,
      isEmpty,
      blank: isEmpty && !mayBeEmpty,
      outline: needsOutline && (paginate || !auto) ? outlineOf(document, rowsOf(found)) : undefined,
      mayBeWall: mayBeWall || undefined,
      isClosed: hasEnd,
      breaksOff: hasEnd === false && breaksOff(content) ? true : undefined,
      listsNext:
        next && (paginate?.select ?? paginate?.header) === undefined && linksTo(document, next, paginate?.param),
      hasMore: claims?.hasMore,
      rowIds: found.rowIds,
      otherNexts: found.otherNexts,
      total: claims?.total,
      listName: paginate || type.options.each === undefined ? undefined : listNameOf(found, job.type),
      otherPager: job.pageNumber === 2 && paginate?.param ? otherPagerOf(document, paginate.param) : undefined,
      fingerprint: mayBeError ? fingerprintOf(found, content, checksumOf, isSparse) : undefined,
      origins: found.findings && isFirst(`${job.type} origins`) ? originsOf(type, found) : undefined,
      filled,
      emptyFields,
      session: document.syntax === "html" ? this.site.login?.sessionOf(document) : undefined,
      fetchedAt,
      roughDates,
      validators: validators && Object.keys(validators).length > 0 ? validators : undefined,
    };
  }

  /** An outline takes time, so only the fullest page so far gives one, and those much emptier that are small or have but one field. */
  private standsOut(type: string, url: string, filled: number, size: number): boolean {
    const name = `${type} ${url.split("/", 3)[2]}`;
    const fullest = this.outlined.get(name);
    if (fullest && filled <= fullest.filled)
      return 2 * filled <= fullest.filled && (filled <= 1 || 2 * size < fullest.size);
    if (this.outlined.size > MOST_OUTLINED) this.outlined.clear();
    this.outlined.set(name, { filled, size });
    return true;
  }
}
