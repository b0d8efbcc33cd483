// The crawl that a bare URL stands for.
import { hex } from "../base/hash.ts";
import type { Item } from "../values/value.ts";

const NOT_PAGES = String.raw`(?i)\.(pdf|zip|gz|bz2|xz|tgz|exe|dmg|jpe?g|png|gif|webp|svg|ico|mp[34]|css|txt|xml|epub)(\?|$)`;
/** The same content again in another order or form, and pages that change something. */
const TRAPS = String.raw`(?i)[?&](sort\w*|order\w*|filter\w*|share|print|oldid|diff|add-to-cart|ical|redirect_to)=|[?&]action=(?!(view|show|read)\b)|/feed/?$`;

export function isUrl(source: string): boolean {
  return /^https?:\/\//i.test(source);
}

export function crawlOfUrl(address: string): Item {
  const { host = "", pathname = "", search = "" } = URL.parse(address) ?? {};
  const words = `${host}${pathname}`.replaceAll(/[^\w.]+/g, "-").replaceAll(/^\W+|\W+$/g, "");
  return {
    // Each address has a state of its own.
    name: `${words.slice(0, 60)}-${hex("sha1", host + pathname + search).slice(0, 4)}`,
    start: address.replaceAll("${", "$$${"),
    pages: { page: { auto: "article", follow: { select: "a[href]", inFolder: true, deny: [NOT_PAGES, TRAPS] } } },
    pipeline: [{ dedupe: { key: ["title", "text"] } }],
  };
}
