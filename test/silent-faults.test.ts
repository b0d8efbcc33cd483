// Cases that could end well with wrong, missing or repeated data.
import { renameSync } from "node:fs";
import { expect, test } from "vitest";
import { parseLines, project, read, until, withItems } from "./support/command.ts";
import { rowsInSqlite } from "./support/readers.ts";
import { startMongo } from "./support/servers.ts";
import { ids, links, range, redirect, reply, serve, serveShop, shopCrawl, typed } from "./support/site.ts";

const NO_RETRIES = { http: { retries: 0 } };
const told = (items) => items.map(({ id, change }) => `${id} ${change}`);
const rowsOf = (page, count = 3) =>
  range(count)
    .map((row) => `<li>${page}-${row}</li>`)
    .join("");
const listOf = (paginate) => ({ page: { each: "li", fields: { id: "::text" }, paginate } });

test.for([
  [3, 1],
  [2, 0],
])("linked pages that keep repeating one of %i rows exit %i", async ([rows, code]) => {
  const site = await serve({
    "/": ({ query: { p = 1 } }) => `${p === 1 ? rowsOf(1) : rowsOf(2, rows)}<a href="?p=${Number(p) + 1}">next</a>`,
  });
  expect((await project({ start: site.url, ...NO_RETRIES, pages: listOf("a") }).run()).code).toBe(code);
});

test.for([
  ["<a href=?p=2>2</a>", 1],
  ["<a rel=next href=/page/2/>Older</a>", 1],
  ["<a href=?category=2>Teapots</a>", 0],
])("a param that the site ignores, beside %s, exits %i", async ([link, code]) => {
  const site = await serve({ "/": rowsOf(1) + link });
  const run = await project({ start: site.url, ...NO_RETRIES, pages: listOf({ param: "page" }) }).run();
  expect([run.code, run.stderr.includes("its own pager")]).toEqual([code, code === 1]);
});

test("values that contradict themselves are null, and pence are pence", async () => {
  const texts = { zone: "Mar 5, 2024 3pm (Tokyo)", pence: "50p" };
  const today = new Date();
  const tomorrow = new Date(Number(today) + 86_400_000);
  const write = (weekday, day) =>
    `${weekday.toLocaleString("en", { weekday: "short", timeZone: "UTC" })} ${day.toLocaleString("en", { month: "short", day: "numeric", timeZone: "UTC" })}`;
  Object.assign(texts, { weekday: write(tomorrow, today), fitting: write(today, today) });
  const page = `<html lang=en>${Object.entries(texts)
    .map(([id, text]) => `<p id=${id}>${text}`)
    .join("")}`;
  const fields = Object.fromEntries(
    Object.keys(texts).map((id) => [id, { select: `#${id}`, type: id === "pence" ? "price" : "date" }]),
  );
  expect(await read(page, fields)).toEqual({
    weekday: null,
    zone: null,
    pence: 0.5,
    fitting: today.toISOString().slice(0, 10),
  });
});

test("a replay without the key that the run was published with is refused", async () => {
  const shop = await withItems([{ id: 1 }], [{ export: { to: "a.sqlite", table: "items", key: "id" } }]);
  await shop.ok();
  shop.write("shop.yaml", { ...shop.crawl, pipeline: [{ export: { to: "a.sqlite", table: "items" } }] });
  expect([(await shop.run(["replay"])).code, rowsInSqlite(shop.path("a.sqlite")).length]).toEqual([2, 1]);
});

test("a row that is refused while publishing, and that no later run would give, fails the run", async (context) => {
  const mongo = await startMongo(context);
  await mongo.database.createCollection("shop", { validator: { id: { $ne: 7 } } });
  const shop = await withItems(
    range(30).map((id) => ({ id })),
    [{ dedupe: { key: "id", remember: true } }, { export: mongo.url }],
  );
  expect(await shop.run()).toMatchObject({ code: 1, stderr: expect.stringContaining("runcrawl replay") });
  await mongo.database.command({ collMod: "shop", validator: {} });
  await shop.ok(["replay"]);
  expect(await mongo.documents("shop")).toHaveLength(30);
});

test("reuse ends when the cookies that choose a page's content change", async () => {
  const site = await serve({
    "/map.xml": "<urlset><url><loc>/p</loc><lastmod>2020-01-01</lastmod></url></urlset>",
    "/p": ({ headers }) => `<h1>${headers.cookie}</h1>`,
  });
  const crawlIn = (currency) => ({
    start: { sitemap: `${site.url}/map.xml` },
    http: { cookies: { currency } },
    pages: { page: { reuse: true, fields: { id: "h1" } } },
  });
  const shop = project(crawlIn("EUR"));
  await shop.ok();
  shop.write("shop.yaml", crawlIn("USD"));
  expect((await shop.ok()).items).toEqual([{ id: "currency=USD" }]);
});

test("a crawl with changes that is moved and edited does not start anew in silence", async () => {
  const shop = await withItems([{ id: 1 }], [{ changes: { key: "id" } }]);
  await shop.ok();
  shop.write("shop.yaml", { ...shop.crawl, start: `${shop.site.url}/?all` });
  shop.write("moved/shop.yaml", "");
  renameSync(shop.path("shop.yaml"), shop.path("moved/shop.yaml"));
  expect(await shop.command(["moved/shop.yaml"])).toMatchObject({ code: 2, stdout: "" });
});

test("changes: a page that fails under a new query is not gone", async () => {
  const link = "/p/1?v=2";
  const hrefs = range(20).map((id) => `/p/${id}`);
  const site = await serve({
    "/": () => links(hrefs),
    [link]: reply(503),
    "*": ({ path }) => `<h1>${path.slice(3)}</h1>`,
  });
  const pages = { list: { follow: { select: "a", to: "product" } }, product: { fields: { id: "h1" } } };
  const shop = project({ start: site.url, ...NO_RETRIES, pages, pipeline: [{ changes: { key: "id" } }] });
  await shop.ok();
  hrefs.splice(0, 2, link);
  expect(told((await shop.ok()).items)).toEqual(["2 gone"]);
});

test("changes: a new file whose download fails is told once, when it has come", async () => {
  const shop = await withItems(
    [{ id: 1, file_urls: "/1.bin" }],
    [{ files: { store: "files" } }, { changes: { key: "id" } }],
    { ...NO_RETRIES, expect: { failed: "90%" } },
  );
  Object.assign(shop.site.routes, { "/1.bin": Buffer.from("one"), "/2.bin": reply(500) });
  await shop.ok();
  shop.site.items[0].file_urls = "/2.bin";
  expect((await shop.ok()).items).toEqual([]);
  shop.site.routes["/2.bin"] = Buffer.from("two");
  expect((await shop.ok()).items).toMatchObject([{ change: "changed", before: { file_urls: "/1.bin" } }]);
});

test.for([
  ["has few of their fields", { id: "h1", price: ".price" }, "class=g-recaptcha"],
  ["has all of their fields", { id: "h1" }, "data-sitekey=abc"],
])("a captcha that is as large as the pages around it, and %s, is never printed", async ([, fields, mark]) => {
  const product = ({ path }) =>
    `<nav class=menu><a href=/>Shop</a><a href=/help>Help</a></nav><main><h1>${path}</h1><p class=price>$5</p></main>`;
  const captcha = `<div class=wall><h1>Are you human?</h1><div ${mark}></div></div><script>${"/**/".repeat(99)}</script>`;
  // The crawl cannot end before the pipeline has passed the captcha's place.
  const last = async (seen) => (await until(() => run.output.stdout.includes("/p/19")), product(seen));
  const site = await serveShop(20, { "*": product, "/p/15": captcha, "/p/20": last });
  const pages = { list: { follow: { select: "a", to: "product" } }, product: { fields } };
  const run = project({ start: site.url, http: { concurrency: 1 }, pages }).start();
  const { code, stdout, stderr } = await run.done;
  expect([code, parseLines(stdout).length, stderr]).toEqual([0, 19, expect.stringContaining("Are you human?")]);
});

test("a page with a captcha in the site's own layout is an item", async () => {
  const product = ({ path }, _, form = "") =>
    `<nav class=menu><a href=/>Shop</a></nav><main><h1>${path}</h1>${form}</main>`;
  const site = await serveShop(5, {
    "*": product,
    "/p/5": (seen) => product(seen, null, "<form><p data-sitekey=abc></form>"),
  });
  const pages = { list: { follow: { select: "a", to: "product" } }, product: { fields: { id: "h1" } } };
  expect((await project({ start: site.url, http: { concurrency: 1 }, pages }).ok()).items).toHaveLength(5);
});

test("a product that redirects to its list is no item", async () => {
  const list = `<h1>0</h1><p class=price>$1</p>${links(range(20).map((id) => `/p/${id}`))}`;
  const site = await serveShop(20, { "/": list, "/p/20": redirect("/", 301) });
  const { items, stats } = await project(shopCrawl(site)).ok();
  expect([ids(items), Object.keys(stats.pages.failed)]).toEqual([range(19), ["it redirects to a list page"]]);
});

test.for([
  [{ price: "12.500" }, "$.price", undefined, null],
  [{ price: "12.500" }, "$.price", "en", 12.5],
  [{ price: "12.500" }, "$.price", "de", 12_500],
  [{ price: "12.500 €" }, "$.price", undefined, 12_500],
  ["<html lang=en><p>$3.459/gal", "p", undefined, null],
  ["<html lang=es><p>$3.459", "p", undefined, 3459],
])("three digits after the point in %j (%s), with the locale %s, give %s", async ([content, select, locale, price]) => {
  expect(await read(content, { price: { select, type: "price" }, found: select }, { locale })).toMatchObject({ price });
});

test("an amount in a table that may be a debit is unreadable", async () => {
  const cells = ["($1,200.50)", "(3.5)", "5.00-", "(45)", "5,-", "$2 (net)"];
  const html = `<table><tr><td>${cells.join("<td>")}</table><p>(4.5)</p>`;
  const fields = {
    amounts: { select: "td, p", all: true, type: "price" },
    numbers: { select: "td, p", all: true, type: "number" },
  };
  expect(await read(html, fields)).toEqual({ amounts: [45, 5, 2, 4.5], numbers: [45, 5, 2, 4.5] });
});

test("a feed that is cut short fails", async () => {
  const site = await serve({
    "/": typed("application/rss+xml", "<rss><channel><item><title>One</title></item><item><title>Tw"),
  });
  const run = await project({ start: site.url, pages: { feed: { each: "item", fields: { title: "title" } } } }).run();
  expect(run).toMatchObject({ code: 1, items: [], stderr: expect.stringContaining("cut short") });
});

test.for([
  ["/tee", "M"],
  ["/tee?variant=S", "S"],
])("auto: product at %s is the variant %s", async ([path, sku]) => {
  const variant = (size, availability) => ({
    "@type": "Product",
    sku: size,
    offers: { price: "14", availability, url: `/tee?variant=${size}` },
  });
  const group = {
    "@type": "ProductGroup",
    name: "Tee",
    hasVariant: [variant("S", "OutOfStock"), variant("M", "InStock")],
  };
  const site = await serve({
    "/tee": `<script type="application/ld+json">${JSON.stringify(group)}</script><h1>Tee</h1>`,
  });
  const { items } = await project({ start: site.url + path, pages: { product: { auto: "product" } } }).ok();
  expect(items).toMatchObject([{ sku, in_stock: sku === "M" }]);
});
