// Items that lack their page or a download, across retries and later runs.
import { expect, test } from "vitest";
import { project } from "./support/command.ts";
import { jpeg } from "./support/pictures.ts";
import { rowsInSqlite } from "./support/readers.ts";
import { startMongo, startRedis } from "./support/servers.ts";
import { ids, reply, serve, serveShop, shopCrawl, typed } from "./support/site.ts";

async function listing(more, product = {}) {
  const site = await serve({
    "/": () => [1, 2].map((id) => `<p><b>${id}</b><i>${site.price}</i><a href=/p/${id}>x</a>`).join(""),
    "/p/1": "<h1>one</h1><img src=/1.jpg>",
    "/p/2": reply(500),
    "/1.jpg": reply(500),
  });
  site.price = 5;
  const follow = [{ each: "p", select: "a", carry: { id: "b", price: "i" }, optional: true, to: "product" }];
  const fields = { title: "h1", image_urls: "img::attr(src)" };
  const crawl = {
    start: `${site.url}/`,
    http: { retries: 0 },
    expect: { failed: "100%" },
    pages: { list: { follow }, product: { fields, ...product } },
    ...more,
  };
  return { site, shop: project(crawl) };
}

const titles = (items) => items.map(({ id, title }) => `${id} ${title}`).toSorted((a, b) => a.localeCompare(b));

test("retry replaces what a database holds of items that were not whole", async (context) => {
  const [redis, mongo] = await Promise.all([startRedis(context), startMongo(context)]);
  const pipeline = [
    { images: { store: "images" } },
    ...[{ to: "out.sqlite", table: "items" }, redis.url, mongo.url].map((to) => ({ export: to })),
  ];
  const { site, shop } = await listing({ pipeline });
  const stored = async () =>
    [
      rowsInSqlite(shop.path("out.sqlite")),
      (await redis.client.lrange("shop:items", 0, -1)).map((json) => JSON.parse(json)),
      await mongo.documents("shop"),
    ].map((items) => [...titles(items), JSON.stringify(items).includes("checksum")]);
  await shop.ok();
  await shop.ok(["retry"]);
  expect(await stored()).toEqual(Array(3).fill(["1 one", "2 null", false]));
  Object.assign(site.routes, { "/p/2": "<h1>two</h1>", "/1.jpg": typed("image/jpeg", await jpeg(20, 20)) });
  await shop.ok(["retry"]);
  await shop.ok(["replay"]);
  expect(await stored()).toEqual(Array(3).fill(["1 one", "2 two", true]));
});

const INCREMENTAL = [
  ["once", [], { once: true }],
  ["remember", [{ dedupe: { key: "id", remember: true } }], {}],
];

async function nights(shop, count) {
  const given = [];
  while (given.length < count) given.push(titles((await shop.ok()).items));
  return given;
}

test.for(INCREMENTAL)("with %s, a row waits for its page, and comes once", async ([, pipeline, product]) => {
  const { site, shop } = await listing({ pipeline }, product);
  const first = await shop.ok();
  expect([titles(first.items), first.stderr]).toEqual([
    ["1 one"],
    expect.stringContaining("1 held back for the next run: its page failed"),
  ]);
  site.routes["/p/2"] = "<h1>two</h1>";
  site.price = 6;
  expect(await nights(shop, 2)).toEqual([["2 two"], []]);
});

test.for(INCREMENTAL)(
  "with %s, the third run gives a row without its page, for good",
  async ([, pipeline, product]) => {
    const { site, shop } = await listing({ pipeline }, product);
    expect(await nights(shop, 4)).toEqual([["1 one"], [], ["2 null"], []]);
    site.routes["/p/2"] = "<h1>two</h1>";
    expect(await nights(shop, 1)).toEqual([[]]);
  },
);

test.for(INCREMENTAL)("with %s, the third run gives an item without its image", async ([, pipeline, product]) => {
  const photo = typed("image/jpeg", await jpeg(20, 20));
  const site = await serveShop(6, {
    "/i/2.jpg": reply(500),
    ...Object.fromEntries([1, 3, 4, 5, 6].map((id) => [`/i/${id}.jpg`, photo])),
  });
  const more = { http: { retries: 0 }, pipeline: [pipeline, { images: { store: "images" } }].flat() };
  const shop = project(shopCrawl(site, more, { once: product.once, fields: { image_urls: "img::attr(src)" } }));
  const given = [];
  while (given.length < 4) given.push(ids((await shop.ok()).items));
  expect(given).toEqual([[1, 3, 4, 5, 6], [], [2], []]);
});

test.for(INCREMENTAL)(
  "with %s, what waits is given although the site has stopped listing it",
  async ([, pipeline, product]) => {
    const { site, shop } = await listing({ pipeline: [pipeline, { images: { store: "images" } }].flat() }, product);
    await shop.ok();
    Object.assign(site.routes, {
      "/": "<p><b>3</b><a href=/p/3>x</a>",
      "/p/3": "<h1>three</h1>",
      "/1.jpg": typed("image/jpeg", await jpeg(20, 20)),
    });
    expect(await nights(shop, 3)).toEqual([["1 one", "3 three"], ["2 null"], []]);
  },
);

test("an item that waits for a download is not written again to an export before it", async () => {
  const pipeline = [{ export: "early.jsonl" }, { images: { store: "images" } }, { export: "late.jsonl" }];
  const { site, shop } = await listing({ pipeline }, { once: true });
  site.routes["/p/2"] = "<h1>two</h1>";
  await shop.ok();
  site.routes["/1.jpg"] = typed("image/jpeg", await jpeg(20, 20));
  await shop.ok();
  expect([ids(shop.lines("early.jsonl")), ids(shop.lines("late.jsonl"))]).toEqual([
    [1, 2],
    [1, 2],
  ]);
});

test("dedupe keeps the whole item, though a row with no page came first", async () => {
  const { site, shop } = await listing({ pipeline: [{ dedupe: { key: "id" } }] });
  site.routes["/"] = "<p><b>1</b><p><b>1</b><a href=/p/1>x</a><p><b>3</b>";
  expect(titles((await shop.ok()).items)).toEqual(["1 one", "3 null"]);
});
