// The types that a page's own code is written against.
import type { CheerioAPI } from "cheerio";
import type { Item, Value } from "../values/value.ts";

export interface LinkOptions {
  /** The target's page type. Default: this one. */
  to?: string;
  /** Leads every item found beyond the link. */
  carry?: Item;
  /** Higher goes first. */
  priority?: number;
  /** If the page fails, its carried fields still give an item. */
  optional?: boolean;
  method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  headers?: Record<string, string | number | boolean>;
  form?: Item;
  json?: Item | Value[];
}

/** What `page.follow` gives. The link is followed only if it is yielded. */
export interface PageLink {
  readonly url: string;
}

export interface Page {
  /** After any redirects. */
  readonly url: string;
  readonly status: number;
  /** By lower-case name. */
  readonly headers: Record<string, string>;
  readonly carry: Item;
  readonly bytes: Buffer;
  readonly text: string;
  // oxlint-disable-next-line typescript/no-explicit-any -- as with JSON.parse, only the caller knows its shape
  readonly json: any;
  readonly $: CheerioAPI;
  /** A relative URL is taken as a link on the page would be. */
  follow(url: string | URL, options?: LinkOptions): PageLink;
}

type Yielded = Record<string, unknown> | PageLink;

export type PageReader = (page: Page) => AsyncIterable<Yielded> | Iterable<Yielded>;

/** The default export of a page type's `use` module. */
export type PageModule<Options = Item> = (options: Options) => PageReader | Promise<PageReader>;
