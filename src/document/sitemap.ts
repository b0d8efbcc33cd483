// The addresses in a sitemap, a sitemap index, a feed, a robots.txt or a plain list. It builds no tree.
import { decodeXML } from "entities/decode";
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

const MOST_DEPTH = 4096;

/** A comment, a section of plain text or a tag, and the text after it. An XML parser takes four times as long. */
const TOKEN = /<(?:!--[^]*?(?:-->|$)|!\[CDATA\[([^]*?)(?:\]\]>|$)|[?!][^<>]*>|(\/?)([^\s/<>]+)([^<>]*)>)([^<]*)/g;

function hrefIn(attributes: string): string {
  const [rel = "alternate", href = ""] = [/\srel\s*=\s*(["'])(.*?)\1/s, /\shref\s*=\s*(["'])(.*?)\1/s].map(
    (pattern) => pattern.exec(attributes)?.[2],
  );
  return rel === "alternate" ? decodeXML(href) : "";
}

function readXml(xml: string): Listing {
  const lastmods: (string | null)[] = [];
  const listing: Listing = { pages: [], sitemaps: [], lastmods };
  const path: string[] = [];
  let [root, address, lastmod] = ["", "", ""];
  /** The path's length where an address is open. */
  let addressDepth = -1;
  const close = (): void => {
    if (path.length === addressDepth) {
      if (address !== "") (root === "sitemapindex" ? listing.sitemaps : listing.pages).push(address.trim());
      [address, addressDepth] = ["", -1];
    }
    if (path.length === 2) {
      while (lastmods.length < listing.pages.length) lastmods.push(lastmod.trim() || null);
      lastmod = "";
    }
    path.pop();
  };
  for (const { 1: plain = "", 2: slash, 3: written, 4: attributes = "", 5: text = "" } of xml.matchAll(TOKEN)) {
    const name = written?.slice(written.indexOf(":") + 1).toLowerCase();
    if (name !== undefined && slash) {
      for (const depth = path.lastIndexOf(name); depth >= 0 && path.length > depth;) close();
    } else if (name !== undefined) {
      if (path.push(name) > MOST_DEPTH) throw new Problem("its elements are nested too deeply");
      root ||= name;
      if (path.length <= 4 && (name === "loc" || name === "link") && ADDRESSES.has(path.join("/"))) {
        addressDepth = path.length;
        address = attributes && hrefIn(attributes);
      }
      if (attributes.endsWith("/")) close();
    }
    if (path.length === addressDepth) address += plain + (text.includes("&") ? decodeXML(text) : text);
    else if (path.length === 3 && path[2] === "lastmod") lastmod += plain + text;
  }
  if (![...ADDRESSES].some((known) => known.startsWith(`${root}/`)))
    throw new Problem(`it is not a sitemap: it starts with <${root || "?"}>`);
  if (path[0] === root) throw new Problem("the sitemap is cut short");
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
