// The addresses in a sitemap, a sitemap index, a feed, a robots.txt or a plain list. It builds no tree.
import { Parser } from "htmlparser2";
import { Problem } from "../base/problem.ts";
import { withPlainEntities } from "./xml-text.ts";

/** The protocol's limit for one file, unpacked. */
export const MAX_SITEMAP_BYTES = 50 * 1024 ** 2;

export interface Listing {
  pages: string[];
  sitemaps: string[];
  /** For each page, when it last changed. */
  lastmods?: (string | null)[];
}

/** Where each kind of file has its addresses. `image:loc` lies deeper, and does not count. */
const ADDRESSES = new Set([
  "urlset/url/loc",
  "sitemapindex/sitemap/loc",
  "rss/channel/item/link",
  "rdf/item/link",
  "feed/entry/link",
]);

function readXml(text: string): Listing {
  const lastmods: (string | null)[] = [];
  const listing: Listing = { pages: [], sitemaps: [], lastmods };
  let lastmod = "";
  const path: string[] = [];
  let root: string | undefined;
  let address = "";
  let isClosed = false;
  /** The path's length where an address is open. */
  let addressDepth = -1;
  const inAddress = (): boolean => path.length === addressDepth;
  const parser = new Parser(
    {
      onopentag(name, { href = "", rel = "alternate" }) {
        path.push(name.replace(/^.*:/, "").toLowerCase());
        root ??= path[0];
        if (path.length <= 4 && /^(loc|link)$/.test(path.at(-1) ?? "") && ADDRESSES.has(path.join("/")))
          addressDepth = path.length;
        if (rel === "alternate" && inAddress()) address = href;
      },
      ontext(part) {
        if (inAddress()) address += part;
        else if (path.length === 3 && path[2] === "lastmod") lastmod += part;
      },
      onclosetag(_, isImplied) {
        if (path.length === 1)
          isClosed ||= !isImplied || (parser.endIndex < text.length && text[parser.endIndex - 1] === "/");
        if (inAddress() && address !== "") {
          (root === "sitemapindex" ? listing.sitemaps : listing.pages).push(address.trim());
          address = "";
        }
        if (path.length === 2) {
          while (lastmods.length < listing.pages.length) lastmods.push(lastmod.trim() || null);
          lastmod = "";
        }
        if (inAddress()) addressDepth = -1;
        path.pop();
      },
    },
    { xmlMode: true },
  );
  parser.end(text);
  if (![...ADDRESSES].some((known) => known.startsWith(`${root}/`)))
    throw new Problem(`it is not a sitemap: it starts with <${root ?? "?"}>`);
  if (!isClosed) throw new Problem("the sitemap is cut short");
  return listing;
}

export function readSitemap(text: string): Listing {
  if (text.trimStart().startsWith("<")) return readXml(withPlainEntities(text));
  const lines = text.split(/[\r\n]+/).map((line) => line.trim());
  const sitemaps = lines.flatMap((line) => /^sitemap\s*:\s*(\S+)/i.exec(line)?.[1] ?? []);
  const pages = lines.filter((line) => /^https?:\/\//i.test(line));
  if (sitemaps.length + pages.length === 0) throw new Problem("it names no sitemap and no page");
  return { pages, sitemaps };
}
