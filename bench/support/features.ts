// A crawl for each feature: its size, the size's unit, and the crawl at a size.
// Beside a crawl's own keys: `files` to write first, `before` for earlier runs, and `command` and `args` for the timed one.
import { existsSync } from "node:fs";
import { join } from "node:path";
import iconv from "iconv-lite";
import { range, WORK } from "./measure.ts";
import { productPage, writer } from "./pages.ts";
import { put, SITE } from "./sites.ts";

const http = { perHost: 32 };

function served(name, content) {
  put(`features/${name}`, content);
  return `features/${name}`;
}

const onePage = (path, page) => ({ start: `${SITE}/${path}`, http, pages: { page } });

/** The catalog's pages, edited. Many copies of one page would be taken for an error page. */
function products(count, fields, name, edit) {
  const folder = name ? `features/${name}` : "catalog/p";
  if (name && !existsSync(join(WORK, "site", folder, `${count - 1}.html`)))
    for (const id of range(count)) put(`${folder}/${id}.html`, edit(productPage(id)));
  return onePage(`${folder}/{0..${count - 1}}.html`, { fields });
}

const onPages = (...settings) => [5000, "pages", (count) => products(count, ...settings)];
const PRODUCT = { title: "h1", price: { select: "p.price", type: "price" }, tags: { select: ".tags li", all: true } };

function table(count) {
  const { next, words } = writer(count);
  const rows = range(count).map(
    (row) =>
      `<tr><th>${words(2)}</th><td>€ ${next(9)}.${100 + next(900)},${10 + next(90)}</td><td><a href="/tiny/${row}">${1 + next(28)} March 20${10 + next(16)}</a></td><td>2026-0${1 + next(9)}-1${next(9)}T10:${10 + next(50)}:00Z</td><td>${1 + next(50)} days ago</td></tr>`,
  );
  return served(`table${count}.html`, `<!doctype html><table>${rows.join("\n")}</table>`);
}

const onRows = (each, fields) => [50_000, "rows on a page", (count) => onePage(table(count), { each, fields })];

const API = { each: "$.data.items[*]", fields: { id: "$.id", name: "$.name", price: "$.price", tags: "$.tags" } };
const items = (count) => ({ start: `${SITE}/api/{0..${count / 100 - 1}}.json`, http, pages: { page: API } });
const through = (stage, more) => [
  200_000,
  "items",
  (count) => ({ ...items(count), pipeline: [stage, { export: "out.jsonl" }], ...more }),
];
const tiny = (count, page) => ({
  start: `${SITE}/tiny/{1..${count}}`,
  http,
  pages: { page: { fields: { title: "h1" }, ...page } },
});

export const FEATURES = {
  css: onPages(PRODUCT),
  "css-has": onPages({
    sku: "tr:has(th:contains(SKU)) td",
    last: ".review:nth-last-child(2) p",
    cost: { select: "a:has(img) + .cost", all: true },
  }),
  xpath: onPages({ sku: '//th[.="SKU"]/../td', last: "(//article)[last()]/p", tiles: "count(//li[a/img])" }),
  jsonpath: [
    2000,
    "pages",
    (count) => ({
      ...items(count * 100),
      pages: { page: { fields: { dear: { select: "$..items[?@.price > 500].name", all: true } } } },
    }),
  ],
  jsonld: onPages(
    { name: { jsonld: "Product", json: "$.name" }, event: { select: "script", regex: "= (.*);", json: "$[0].event" } },
    "jsonld",
    (html) =>
      html.replace(
        "</head>",
        '<script type="application/ld+json">{"@graph":[{"@type":"Product","name":"Lamp"}]}</script></head>',
      ),
  ),
  fallback: onPages(PRODUCT, "fallback", (html) => html.replace("<main>", "<main><table>stray</table>")),
  gbk: onPages(PRODUCT, "gbk", (html) =>
    iconv.encode(html.replace("utf-8", "gbk").replaceAll("kitchen", "南北通透"), "gbk"),
  ),
  article: [5000, "pages", (count) => ({ ...products(count), pages: { page: { auto: "article" } } })],
  product: [5000, "pages", (count) => ({ ...products(count), pages: { page: { auto: "product" } } })],
  xml: [
    50_000,
    "rows on a page",
    (count) =>
      onePage(
        served(
          `feed${count}.xml`,
          `<rss><channel>${range(count)
            .map((row) => `<item><title>Story ${row}</title><link>/${row}</link></item>`)
            .join("")}</channel></rss>`,
        ),
        { each: "item", fields: { title: "title", link: "./link" } },
      ),
  ],
  rows: onRows("tr:nth-child(n)", { name: "th", price: "td:nth-of-type(1)", next: ":scope + tr th" }),
  "xpath-rows": onRows("//tr[td]", {
    name: "./th",
    price: "./td[1]",
    next: "./following-sibling::tr[1]/th",
    last: "./preceding-sibling::tr[1]/th",
  }),
  numbers: onRows("tr", {
    price: { select: "td", type: "price" },
    number: { select: "td", type: "number" },
    day: { select: "a", type: "integer" },
    url: { select: "a", type: "url" },
  }),
  dates: onRows("tr", {
    day: { select: "a", type: "date" },
    iso: { select: "td:nth-of-type(3)", type: "date" },
    ago: { select: "td:last-child", type: "date" },
  }),
  "date-format": onRows("tr", { day: { select: "a", type: "date", format: "d MMMM yyyy", timezone: "Europe/Paris" } }),
  "text-steps": onRows("tr", {
    words: { select: "th", replace: ["e", "E"], split: " ", map: { oak: "Oak" }, join: "-" },
    plain: { select: "::html", stripHtml: true },
    label: "{{ words }} on {{ $url }}",
  }),
  carry: [
    50_000,
    "pages",
    (count) => {
      const crawl = onePage(table(count), {
        follow: [{ each: "tr", select: "a", carry: { name: "th" }, to: "detail" }],
      });
      return { ...crawl, pages: { ...crawl.pages, detail: { fields: { title: "h1" } } } };
    },
  ],
  paginate: [
    5000,
    "pages in a chain",
    (count) => tiny(1, { paginate: { url: "/tiny/{{ $pageNumber + 1 }}", max: count } }),
  ],
  sitemap: [
    50_000,
    "pages",
    (count) => ({
      ...tiny(1),
      start: {
        sitemap: `${SITE}/${served(
          `map${count}.xml`,
          `<urlset>${range(count)
            .map((row) => `<url><loc>${SITE}/tiny/${row}</loc></url>`)
            .join("")}</urlset>`,
        )}`,
      },
    }),
  ],
  once: [50_000, "pages to spare", (count) => ({ ...tiny(count, { once: true }), before: [[]] })],
  cache: [5000, "cached pages", (count) => ({ ...products(count, PRODUCT), before: [["--cache"]], args: ["--cache"] })],
  "fill-cache": [5000, "pages", (count) => ({ ...products(count, PRODUCT), args: ["--cache"] })],
  render: [50, "pages", (count) => tiny(count, { render: true })],
  "no-stage": [200_000, "items", items],
  "validate-stage": through({ validate: { required: ["name"], schema: { properties: { price: { minimum: 1 } } } } }),
  dedupe: through({ dedupe: { remember: true } }),
  vat: through({ vat: { rate: "19%", mode: "remove" } }),
  filter: through({ filter: 'price > 100 and $contains(name, "a")' }),
  set: through({ set: { label: "{{ $uppercase(name) }} ({{ price * 2 }})" } }),
  unwind: through({ unwind: "tags" }),
  use: through(
    { use: "./pass.mjs" },
    { files: { "pass.mjs": "export default () => async function* (items) { yield* items; };" } },
  ),
  append: through({ export: { to: "all.csv", append: true } }, { before: [[], []] }),
  replay: through({ dedupe: { key: "id" } }, { before: [[]], command: "replay" }),
  files: [
    5000,
    "files",
    (count) => ({
      ...tiny(count, { fields: { title: "h1", file_urls: "/catalog/p/7.html?{{ title }}" } }),
      pipeline: [{ files: { store: "files" } }],
    }),
  ],
};
