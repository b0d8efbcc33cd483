// A page's `follow` entries, as the links that they give.
import { compactKey, digest } from "../base/hash.ts";
import { suggest } from "../base/nearest.ts";
import type { Place } from "../schema/place.ts";
import { Problem } from "../base/problem.ts";
import { steadyJson } from "../values/dates/rough.ts";
import { requestKey, trimFor, type WebRequest } from "../values/url.ts";
import { isHelper, type Item, toList } from "../values/value.ts";
import type { Document, Locale } from "../document/document.ts";
import { compileLinks, type Link, type LinkSource, type ReadLinks } from "./links.ts";
import type { FollowOptions, PageOptions } from "./page-options.ts";
import { headingsOf, withoutHeadings } from "./columns.ts";
import { FOLDER, folderOf, isInFolder, plainAddress } from "./folder.ts";
import { compileFields } from "./fields.ts";
import { checkLoop, compileLoop, type FileRows, MAX_LINKS } from "./loops.ts";
import { readsAny } from "./time-fields.ts";
import { compileRows } from "./rows.ts";
import { type Match, textOf } from "../document/selectors/match.ts";
import { type PageShape, paginateOf } from "./page-graph.ts";
import { hrefsOf } from "./list-signs.ts";

export interface PageType {
  name: string;
  options: PageOptions;
  shape: PageShape;
  place: Place;
  locale: Locale;
  fileRows: FileRows;
  localHelpers: string[];
}

/** A page whose items have been read. */
export interface ReadPage {
  document: Document;
  request: WebRequest;
  /** The URL that was asked for, if it redirected. */
  asked: string | undefined;
  carry: Item;
  items: Item[];
  /** When the run began, which fixes `today`. */
  startedAt: string;
  /** On a paginated page, gathers a name for each row and link that is ruled out: they too show that the list goes on. */
  passedOver: string[] | undefined;
  onRow: (() => void) | undefined;
}

export interface Followed {
  links: Link[];
  /** The carried fields of optional rows that have no link. */
  unlinkedRows: Pick<Link, "to" | "carry" | "roughDates">[];
  /** What `each` found, on the page or in its first `follow` that has one. */
  rows: Match[];
  /** It had rows or links that `when` left out, or rows with no link. */
  hasRuledOut: boolean;
}

export function orNothing(carry: Item): Item | undefined {
  return Object.keys(carry).length > 0 ? carry : undefined;
}

const PAGE_NUMBER = /\b(page|paged|pg|offset|start)[/=_-]?\d+/gi;

/** A pager has no end, so a page's number is no part of a link's name, and a link to the page's like has none. */
function namesOf(urls: string[], pageUrl: string): string[] {
  const own = pageUrl.replaceAll(/\d+/g, "0");
  return urls
    .filter((url) => url.replaceAll(/\d+/g, "0") !== own)
    .map((url) => compactKey(url.replaceAll(PAGE_NUMBER, "")));
}

/** A row's text may hold a counter or a time, so its links name it if it has any. */
function nameOfRow(row: Match): string {
  return digest(hrefsOf(row).replaceAll(PAGE_NUMBER, "") || textOf(row));
}

/** Carried values make a request distinct, but never along a circle of links, which would then have no end. */
export function makesVariants(from: string, to: string, addsValues: boolean, shapes: Map<string, PageShape>): boolean {
  return to !== from && (addsValues || !shapes.get(to)?.leadsTo.has(from));
}

export function compileFollow(
  type: PageType,
  index: number,
  shapes: Map<string, PageShape>,
): (page: ReadPage, into: Followed) => Promise<void> {
  const written = toList(type.options.follow)[index] as string | FollowOptions;
  const place = Array.isArray(type.options.follow) ? type.place.at("follow", index) : type.place.at("follow");
  const {
    to = type.name,
    each,
    optional,
    priority,
    carry,
    url,
    for: loop,
    inFolder,
  } = typeof written === "string" ? ({} as FollowOptions) : written;
  if (!shapes.has(to))
    place.at("to").report(`There is no page type "${to}".`, suggest(to, shapes.keys(), "page types"));
  if (optional && !carry && !loop)
    place.at("optional").reportKey("optional has no meaning without carry, which gives the item its fields.");
  // On a page of many items, only a URL template has one of them to look at.
  const perItem = type.options.each !== undefined && url !== undefined && each === undefined;
  const columns = type.options.each === undefined || perItem ? type.shape.columns : type.shape.carried;
  const known = type.shape.isOpen ? undefined : columns;
  const { timezone } = type.locale;
  checkLoop({ for: loop, carry }, place, type.fileRows, timezone, MAX_LINKS);
  // Either may read the other. Whichever is read must come first.
  const isCarryFirst = carry !== undefined && readsAny({ for: loop }, Object.keys(carry));
  const readCarry = isCarryFirst ? compileFields(carry, place.at("carry"), { fields: known }, type.locale) : undefined;
  const fields = known && new Set([...known.keys(), ...(isCarryFirst ? Object.keys(carry) : [])]);
  const repeat = loop && compileLoop(loop, place.at("for"), { fields }, type.fileRows, timezone);
  const readLinks = compileLinks(
    written,
    place,
    known && [...known.keys(), ...Object.keys(loop ?? {})],
    type.locale,
    trimFor(shapes.get(to)?.renders),
  );
  const findRows = each === undefined ? undefined : compileRows(each, place.at("each"));
  const cursors = Object.keys(paginateOf(type.options)?.carry ?? {}).filter(isHelper);
  const hasVariants = makesVariants(type.name, to, (carry ?? loop) !== undefined, shapes);

  return async ({ document: page, carry: inherited, items, passedOver, onRow, startedAt, asked }, into) => {
    const own = (type.options.each === undefined && !page.records ? items[0] : undefined) ?? inherited;
    const isPerItem =
      perItem ||
      (page.records !== undefined && type.options.fields !== undefined && url !== undefined && each === undefined);
    const sources = isPerItem
      ? items.map((item) => ({ page, scope: page.root, item }))
      : withoutHeadings(findRows?.(page) ?? page.records ?? [page.root], headingsOf(carry)).map((scope) => ({
          page,
          scope,
          item: own,
        }));
    if (findRows && into.rows.length === 0) into.rows = sources.map(({ scope }) => scope);
    const passed = Object.fromEntries(Object.entries(inherited).filter(([name]) => !cursors.includes(name)));
    const folder = inFolder ? (passed[FOLDER] = folderOf(page, inherited, asked)) : undefined;
    const add = (source: LinkSource, read: Awaited<ReturnType<ReadLinks>>, chosen?: Item): void => {
      onRow?.();
      into.hasRuledOut ||= !read || findRows !== undefined;
      if (!read && findRows) passedOver?.push(nameOfRow(source.scope));
      if (!read) return;
      const { ruledOut = [] } = read;
      if (passedOver) for (const name of namesOf(ruledOut, page.facts.url)) passedOver.push(name);
      // A list of ids would otherwise go whole with the request for each of them.
      for (const name of type.localHelpers) if (Array.isArray(read.carry[name])) delete read.carry[name];
      const carried = orNothing({ ...passed, ...chosen, ...read.carry });
      const variant = hasVariants && carried ? digest(steadyJson(carried, page.facts.roughDates)) : undefined;
      for (const request of read.requests) {
        // Spreading the request would cost more than all else that is done for a link.
        const { url: target, method, headers, body } = request;
        if (folder !== undefined && !isInFolder(target, folder)) continue;
        const key = requestKey(to, inFolder ? { url: plainAddress(target), method, body } : request);
        into.links.push({ url: target, method, headers, body, to, key, priority, carry: carried, variant, optional });
      }
      if (read.requests.length > 0) return;
      if (optional) into.unlinkedRows.push({ to, carry: carried ?? {} });
      else if (findRows)
        page.notes.push({ kind: "link", subject: `a row of ${type.name} has no link`, example: page.facts.url });
    };
    for (const source of sources) {
      try {
        if (!repeat) add(source, await readLinks(source));
        else
          for await (const chosen of repeat(
            (await readCarry?.({ ...source, item: { ...source.item }, found: false })) ?? source.item,
            page.facts,
            startedAt,
          ))
            add(source, await readLinks({ ...source, item: { ...source.item, ...chosen } }), chosen);
      } catch (error) {
        if (!(error instanceof Problem) || (!findRows && !isPerItem)) throw error;
        page.notes.push({ kind: "item", subject: error.message, example: page.facts.url });
        add(source, undefined);
      }
      if (into.links.length > MAX_LINKS) return;
    }
  };
}
