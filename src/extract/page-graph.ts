// How the page types lead to each other, and so which fields each one's items have.
import { type Columns, mergeColumns, toList } from "../values/value.ts";
import { isRecords, type Locale } from "../document/document.ts";
import { columnsOf } from "./fields.ts";
import type { FollowOptions, LoginOptions, PageOptions, PaginateOptions } from "./page-options.ts";

/** All that a worker needs to read a crawl's pages. It is plain data, since closures cannot cross threads. */
export interface SiteSpec extends Locale {
  name: string;
  pages: Record<string, PageOptions>;
  login?: LoginOptions | undefined;
  /** The fields that `start` carries to each page type that it names. */
  entries: Record<string, string[]>;
  /** `FILE:LINE:COLUMN` by path, for errors at run time. */
  locations: Record<string, string>;
}

export interface PageShape {
  carried: Columns;
  /** Carried fields, then its own. */
  columns: Columns;
  /** The page types that can be reached from it. */
  leadsTo: Set<string>;
  givesItems: boolean;
}

export function followsOf(page: PageOptions): FollowOptions[] {
  return toList(page.follow).map((entry) => (typeof entry === "string" ? { select: entry } : entry));
}

/** Its pages are there for their rows or links, and may have none. */
export function isList({ each, fields, as }: PageOptions = {}): boolean {
  return each !== undefined || fields === undefined || isRecords(as);
}

export function paginateOf({ paginate }: PageOptions): PaginateOptions | undefined {
  return typeof paginate === "string" ? { select: paginate } : paginate;
}

export function mapSite({ pages, entries }: Pick<SiteSpec, "pages" | "entries">): Map<string, PageShape> {
  const shapes = new Map<string, PageShape>();
  for (const [type, page] of Object.entries(pages)) {
    const carried: Columns = new Map(entries[type]?.map((name) => [name, "any"]));
    shapes.set(type, {
      carried,
      columns: new Map(),
      leadsTo: new Set(),
      givesItems: page.fields !== undefined || page.each !== undefined,
    });
  }
  // Each round takes what is known one link further.
  for (let round = 0; round <= shapes.size; round++) {
    for (const [type, shape] of shapes) {
      const page = pages[type] as PageOptions;
      mergeColumns(shape.carried, columnsOf(paginateOf(page)?.carry));
      for (const { to = type, carry, optional } of followsOf(page)) {
        const target = shapes.get(to);
        if (!target) continue;
        mergeColumns(mergeColumns(target.carried, shape.carried), columnsOf(carry));
        for (const reached of [to, ...target.leadsTo]) shape.leadsTo.add(reached);
        target.givesItems ||= optional === true;
      }
    }
  }
  for (const [type, shape] of shapes)
    mergeColumns(mergeColumns(shape.columns, shape.carried), columnsOf(pages[type]?.fields));
  return shapes;
}
