// How the page types lead to each other, and so which fields each one's items have.
import type { UserModule } from "../base/user-code.ts";
import { moduleOptionsOf } from "../schema/module-option.ts";
import { columnsOfLoop, type FileRows } from "./loops.ts";
import { type Columns, type FieldKind, mergeColumns, toList } from "../values/value.ts";
import { isRecords, type Locale } from "../document/document.ts";
import { columnsOf } from "./fields.ts";
import type { FollowOptions, LoginOptions, PageOptions, PaginateOptions } from "./page-options.ts";

/** All that a worker needs to read a crawl's pages. It is plain data, since closures cannot cross threads. */
export interface SiteSpec extends Locale {
  name: string;
  pages: Record<string, PageOptions>;
  login?: LoginOptions | undefined;
  /** The fields that `start` carries to each page type that it names. */
  entries: Record<string, [name: string, kind: FieldKind][]>;
  /** For each `for` of a link that names a file. */
  fileRows: FileRows;
  /** What expressions read of a reply. `cookies` are those that they name. */
  reads: { headers: boolean; cookies: string[] | undefined };
  /** Helper fields that only the link which carries them reads. */
  localHelpers: string[];
  /** The user's functions that expressions call. */
  functionNames: string[];
  /** The page types that call those, or have `use`. */
  typesWithCode: string[];
  /** A worker drops this, and so can load nothing. */
  code?: { functions: UserModule | undefined; pages: Record<string, UserModule>; digest: string } | undefined;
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
  renders: boolean;
  /** A page's code may have given it fields of any name. */
  isOpen: boolean;
}

export function followsOf(page: PageOptions): FollowOptions[] {
  return toList(page.follow).map((entry) => (typeof entry === "string" ? { select: entry } : entry));
}

/** Its pages are there for their rows or links, and may have none. */
export function isList({ each, fields, as }: PageOptions = {}): boolean {
  return each !== undefined || fields === undefined || isRecords(as);
}

export function isCapturing({ render }: PageOptions): boolean {
  return typeof render === "object" && render.capture !== undefined;
}

export function paginateOf({ paginate }: PageOptions): PaginateOptions | undefined {
  return typeof paginate === "string" ? { select: paginate } : paginate;
}

export function mapSite({ pages, entries }: Pick<SiteSpec, "pages" | "entries">): Map<string, PageShape> {
  const shapes = new Map<string, PageShape>();
  for (const [type, page] of Object.entries(pages)) {
    const carried: Columns = new Map(entries[type]);
    shapes.set(type, {
      carried,
      columns: new Map(),
      leadsTo: new Set(page.use === undefined ? [] : Object.keys(pages)),
      givesItems: page.fields !== undefined || page.each !== undefined || page.use !== undefined,
      renders: Boolean(page.render),
      isOpen: Object.values(pages).some(({ use }) => use !== undefined),
    });
  }
  // Each round takes what is known one link further.
  for (let round = 0; round <= shapes.size; round++) {
    for (const [type, shape] of shapes) {
      const page = pages[type] as PageOptions;
      mergeColumns(shape.carried, columnsOf(paginateOf(page)?.carry));
      for (const { to = type, carry, optional, for: loop } of followsOf(page)) {
        const target = shapes.get(to);
        if (!target) continue;
        [shape.carried, columnsOfLoop(loop), columnsOf(carry)].reduce(mergeColumns, target.carried);
        for (const reached of [to, ...target.leadsTo]) shape.leadsTo.add(reached);
        target.givesItems ||= optional === true;
      }
    }
  }
  for (const [type, shape] of shapes) {
    const { fields, use = "" } = pages[type] as PageOptions;
    const added: Columns = new Map(moduleOptionsOf(use).adds?.map((name) => [name, "any"]));
    [shape.carried, columnsOf(fields), added].reduce(mergeColumns, shape.columns);
  }
  return shapes;
}
