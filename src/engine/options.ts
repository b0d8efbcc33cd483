import { fieldNames } from "../extract/field-options.ts";
import { filterOptions, headersOption, requestOptions } from "../extract/page-options.ts";
import { startLoopOption } from "../extract/loops.ts";
import * as o from "../schema/options.ts";
import type { Value } from "../values/value.ts";

export const hostSchema = o.keys({
  perHost: o.count({ description: "Requests at a time to one host.", default: 8 }),
  delay: o.duration({ description: "If set, one request at a time per host, with this pause between.", default: 0 }),
  timeout: o.duration({
    description: "The longest that a request may take. For `files`, the longest with no progress.",
    default: "30s",
  }),
  retries: o.whole({
    minimum: 0,
    maximum: 100,
    description: "Further tries after a network error, a timeout, 408, 429 or most 5xx.",
    default: 3,
  }),
  maxSize: o.size({ description: "The largest page or image, unpacked.", default: "32MB" }),
  userAgent: o.filledText({
    description: "Default: `runcrawl/VERSION`. Its product name is what robots.txt is read for.",
  }),
  headers: headersOption(
    "Headers for every request. All but `Accept`, `Accept-Encoding`, `Accept-Language`, `Content-Type`, `Origin`, `Referer` and `User-Agent` go only to the crawl's own domains.",
  ),
  cookies: o.either([o.text(), o.table(o.scalar())], {
    description: "Cookies for the crawl's own domains: a table, or a `Cookie` header's text.",
  }),
  proxy: o.oneOrList(o.text(), {
    description:
      'An `http:`, `https:` or `socks5:` proxy, or a list to use in turn; `""` for none. Default: `HTTP_PROXY`, `HTTPS_PROXY`, `ALL_PROXY` and `NO_PROXY`.',
    expected: "a proxy's URL, or a list of them",
  }),
  robots: o.flag({ description: "Obeys robots.txt, with its `Crawl-delay`.", default: true }),
  encoding: o.filledText({ description: "Reads every page in this encoding, whatever it declares." }),
  verifyTls: o.flag({ description: "Refuses a certificate that does not check out.", default: true }),
});

export const httpSchema = o.keys(
  {
    concurrency: o.count({ maximum: 10_000, description: "Requests at a time, in all.", default: 32 }),
    ...hostSchema.properties,
    hosts: o.table({ $ref: "#/definitions/host" } as unknown as typeof hostSchema, {
      description: "From a host (with its subdomains), or `host:port`, to any of the keys above but `concurrency`.",
    }),
  },
  { description: "How requests are made." },
);

const startKeys = o.keys(
  {
    url: o.filledText({
      description: "A URL. `{1..50}` in it counts, and `{0..100..20}` counts in steps. Beside `for`, a template.",
    }),
    for: startLoopOption,
    file: o.filledText({
      description: "A file of one URL a line, or a table with a column of URLs, relative to the crawl file.",
    }),
    sitemap: o.filledText({
      description: "The URL of a sitemap, a sitemap index, an RSS or Atom feed, or a robots.txt.",
    }),
    redis: o.text({
      pattern: "^rediss?://",
      expected: "a URL that starts with redis:// or rediss://",
      description: "A Redis server that holds start URLs, or scrapy-redis's JSON messages.",
    }),
    key: o.filledText({ description: "For `redis`: a list, set or sorted set. Default: `NAME:start_urls`." }),
    idle: o.duration({
      pattern: "^(0|forever|\\d+(\\.\\d+)? ?(ms|s|m|h|d))$",
      expected: "a duration such as 30s, or forever",
      description: "For `redis`: how long to wait for more, or `forever`.",
      default: 0,
    }),
    to: o.filledText({ description: "The page type. Default: the first." }),
    carry: o.table(o.shaped<Value>({}), {
      propertyNames: fieldNames,
      description: "Constants that lead every item found from here.",
    }),
    ...filterOptions,
    ...requestOptions,
  },
  o.exactlyOne("url", "file", "sitemap", "redis"),
);

export const startSchema = o.oneOrList(
  o.either([o.filledText(), startKeys], { placeholder: "http://start.invalid/" }),
  {
    description: "Where the crawl begins: a URL, a table, or a list of them.",
    expected: "a URL, a table or a list of them",
  },
);

export const domainsSchema = o.oneOrList(o.filledText(), {
  description:
    "Where pages may come from, subdomains included. Default: the registrable domains of the start URLs and of where they redirect. A private or loopback address is reached only if `start` or `domains` names its host.",
  expected: "a domain, or a list of them",
});

export const orderSchema = o.choice(["breadth", "depth"], {
  description: "First in, first out, or last in, first out, within a host and a priority.",
  default: "breadth",
});

export const limitsSchema = o.keys(
  {
    pages: o.count({ description: "The most pages to request." }),
    items: o.count({ description: "The most items to reach the first export." }),
    depth: o.whole({ minimum: 0, description: "The most links to follow from a start URL. A next page is no deeper." }),
    time: o.duration({ description: "No page is requested after this long." }),
  },
  {
    description:
      "Reaching a limit ends the run well. But a run that `time` cut short never replaces a whole one with less.",
  },
);

export type HostOptions = o.Static<typeof hostSchema>;
export type HttpOptions = o.Static<typeof httpSchema>;
export type StartOptions = o.Static<typeof startKeys>;
export type Limits = o.Static<typeof limitsSchema>;
export type Order = o.Static<typeof orderSchema>;
