// What a later run takes for the same item or page, although something about it differs.
import { DatabaseSync } from "node:sqlite";
import { describe, expect, test } from "vitest";
import { project } from "./support/command.ts";
import { ids, links, range, reply, serve, serveShop, shopCrawl } from "./support/site.ts";

const NO_RETRIES = { http: { retries: 0 } };
const told = (items) => items.map(({ id, change }) => `${id} ${change}`);
const POSTED = { select: "i", type: "date" };
const dayOf = (ago) => new Date(Date.now() - ago * 86_400_000).toISOString().slice(0, 10);

describe("relative dates", () => {
  async function board(pipeline, page) {
    const site = await serve({ "/": () => site.rows.map(([id, at]) => `<li><b>${id}</b><i>${at}</i></li>`).join("") });
    const pages = page ?? { list: { each: "li", fields: { id: "b", posted: POSTED, read: "{{ $fetchedAt }}" } } };
    const crawl = project({ start: `${site.url}/`, pages, pipeline, expect: { items: 0 } });
    return async (...rows) => {
      site.rows = rows;
      return (await crawl.ok()).items;
    };
  }
  const FIRST = [
    [1, "2 hours ago"],
    [2, "1 week ago"],
    [3, "3 hours ago"],
    [3, "9 hours ago"],
  ];
  const LATER = [
    [1, "5 minutes ago"],
    [1, "3 hours ago"],
    [2, dayOf(8)],
    [3, "4 hours ago"],
    [3, "10 hours ago"],
  ];
  const AGE = { set: { stamp: "{{ $toMillis(posted) }}" } };
  const REWRITTEN = { set: { posted: "{{ $fromMillis($toMillis(posted), '[D] [MNn], [H]:[m]') }}" } };

  test.for([
    ["the whole item", [{ dedupe: { remember: true } }]],
    ["a key", [{ dedupe: { key: ["id", "posted"], remember: true } }]],
    ["a value computed from one", [AGE, { dedupe: { remember: true } }]],
    ["one that set rewrites", [REWRITTEN, { dedupe: { remember: true } }]],
  ])("remember knows them in %s", async ([, pipeline]) => {
    const night = await board(pipeline);
    expect(ids(await night(...FIRST, FIRST[0]))).toEqual([1, 2, 3, 3]);
    expect(ids(await night(...LATER))).toEqual([1]);
    expect(await night(...LATER)).toEqual([]);
  });

  test("once knows a row that has no link by them", async () => {
    const follow = { each: "li", select: "a", to: "post", optional: true, carry: { id: "b", posted: POSTED } };
    const night = await board([], { list: { follow }, post: { once: true, fields: { title: "h1" } } });
    expect(await night(...FIRST)).toHaveLength(4);
    expect(ids(await night(...LATER))).toEqual([1]);
  });

  test("changes knows them in a key", async () => {
    const night = await board([{ changes: { key: ["id", "posted"] } }]);
    await night(...FIRST);
    expect(told(await night(...LATER))).toEqual(["1 new"]);
  });

  test.for([AGE, REWRITTEN])("what is computed from one changes only with it: %j", async (set) => {
    const night = await board([set, { changes: { key: "id", watch: Object.keys(set.set) } }]);
    await night([1, "2 hours ago"], [2, "1 week ago"], [3, "2 hours ago"]);
    expect(told(await night([1, "3 hours ago"], [2, dayOf(8)], [3, "5 minutes ago"]))).toEqual(["3 changed"]);
  });

  test("what is computed from one and from a helper changes with the helper", async () => {
    const fields = { id: "{{ $rowNumber }}", _name: "b", posted: POSTED, label: "{{ _name }} at {{ posted }}" };
    const night = await board([{ changes: { key: "id" } }], { list: { each: "li", fields } });
    await night(["Ann", "2 hours ago"], ["Bob", "2 hours ago"]);
    expect(told(await night(["Ann", "3 hours ago"], ["Cy", "3 hours ago"]))).toEqual(["2 changed"]);
  });
});

describe("changes", () => {
  async function shop(hrefs, broken) {
    const site = await serve({
      "/": () => links(hrefs),
      ...Object.fromEntries(broken.map((path) => [path, reply(503)])),
      "*": ({ path }) => `<h1>${/\d+/.exec(path)[0]}</h1><h2>${path === "/p/1" ? "Café table" : "Chair"}</h2>`,
    });
    const pages = { list: { follow: { select: "a", to: "product" } }, product: { fields: { id: "h1", name: "h2" } } };
    return project({ start: site.url, ...NO_RETRIES, pages, pipeline: [{ changes: { key: "id" } }] });
  }

  test.for([
    ["/products/1-table", ["2 gone"]],
    ["/products/cafe-table", ["2 gone"]],
    ["/p/21", ["1 gone", "2 gone"]],
  ])("two links are gone, and a new one to %s fails", async ([path, changes]) => {
    const hrefs = range(20).map((id) => `/p/${id}`);
    const crawl = await shop(hrefs, [path]);
    await crawl.ok();
    hrefs.splice(0, 2, path);
    expect(told((await crawl.ok()).items)).toEqual(changes);
  });

  test("it is no change that dedupe keeps another of an item's rows", async () => {
    const rows = [
      { id: 1, shelf: "a" },
      { id: 1, shelf: "b" },
      { id: 2, shelf: "a" },
    ];
    const site = await serve({ "/": () => rows });
    const pages = { list: { each: "$[*]", fields: { id: "$.id", shelf: "$.shelf" } } };
    const crawl = project({
      start: site.url,
      pages,
      pipeline: [{ dedupe: { key: "id" } }, { changes: { key: "id" } }],
    });
    await crawl.ok();
    rows.reverse()[0].shelf = "c";
    expect(told((await crawl.ok()).items)).toEqual(["2 changed"]);
  });

  test.for([
    ["alert-error", []],
    ["notice", ["31 gone", "32 gone"]],
  ])("a list has a message of the class %s in place of its rows", async ([name, changes]) => {
    const frame = (main) =>
      `<nav class=menu><a href=/>Home</a></nav><main><h1>Shop</h1>${main}</main><p class=foot>Ltd`;
    const site = await serve({
      "/": links(range(5).map((id) => `/c/${id}`)),
      "*": ({ path }) => frame(`<ul><li>${path.at(-1)}1<li>${path.at(-1)}2</ul>`),
    });
    const pages = { home: { follow: { select: "a", to: "list" } }, list: { each: "li", fields: { id: "::text" } } };
    const crawl = project({ start: site.url, pages, pipeline: [{ changes: { key: "id" } }] });
    await crawl.ok();
    site.routes["/c/3"] = frame(`<p class=${name}>Nothing to show.</p>`);
    expect(told((await crawl.ok()).items)).toEqual(changes);
  });
});

describe("once", () => {
  test("tracking parameters make no new page", async () => {
    let night = 0;
    const site = await serveShop(2, {
      "/": () => links([`/p/1?utm_campaign=${night}`, `/p/1?gclid=${night}&utm_source=a`, `/p/2?size=${night}`]),
    });
    const crawl = project(shopCrawl(site, {}, { once: true }));
    expect(ids((await crawl.ok()).items)).toEqual([1, 2]);
    night++;
    expect(ids((await crawl.ok()).items)).toEqual([2]);
  });

  test("a page that an older state knows with its tracking parameters is not given again", async () => {
    const site = await serveShop(1, { "/": links(["/p/1?utm_source=feed"]) });
    const crawl = project(shopCrawl(site, {}, { once: true }));
    await crawl.ok();
    using state = new DatabaseSync(crawl.path(".runcrawl/shop/state.sqlite"));
    expect(state.prepare("UPDATE visited SET key = key || '?utm_source=feed'").run().changes).toBe(1);
    expect((await crawl.ok()).items).toEqual([]);
  });

  test("a page that failed is asked for by two more runs, although the site no longer lists it", async () => {
    const site = await serveShop(30, { "/p/29": reply(500), "/p/30": reply(500) });
    const crawl = project(shopCrawl(site, NO_RETRIES, { once: true }));
    await crawl.ok();
    site.count = 15;
    delete site.routes["/p/29"];
    expect(ids((await crawl.ok()).items)).toEqual([29]);
    for (const _ of range(2)) expect((await crawl.ok()).items).toEqual([]);
    expect([site.hits("/p/29"), site.hits("/p/30")]).toEqual([2, 3]);
  });

  test("a run's only new page is compared with those of earlier runs", async () => {
    const product = ({ path }) =>
      `<nav class=menu><a href=/>Shop</a></nav><main><h1>${path.slice(3)}</h1><p class=price>$5</p></main>`;
    const site = await serveShop(20, { "*": product, "/p/21": "<div class=sorry><h1>Back at 9</h1></div>" });
    const crawl = project(shopCrawl(site, {}, { once: true }));
    await crawl.ok();
    site.count = 21;
    expect((await crawl.ok()).items).toEqual([]);
    delete site.routes["/p/21"];
    expect(ids((await crawl.ok()).items)).toEqual([21]);
  });
});

test("a folder keeps the files of pages that a run could not read or reach, until they are gone", async () => {
  const page = (name, hrefs = []) => `<h1>${name}</h1><p>${`All about ${name}. `.repeat(20)}</p>${links(hrefs)}`;
  const hrefs = [...range(20).map((id) => `p${id}`), "api/"];
  const site = await serve({
    "/docs/": () => page("Docs", hrefs),
    "/docs/api/": page("API", ["a", "b"]),
    "*": ({ path }) => page(path),
  });
  const folder = project();
  const missing = async () => {
    expect((await folder.command([`${site.url}/docs/`, "-O", "site/"])).code).toBe(0);
    return ["p1", "api/index", "api/a"].filter((name) => !folder.has(`site/docs/${name}.md`));
  };
  expect(await missing()).toEqual([]);
  site.routes["/docs/api/"] = reply(403);
  hrefs.shift();
  expect(await missing()).toEqual(["p1"]);
  expect(await missing()).toEqual(["p1"]);
  site.routes["/docs/api/"] = reply(404);
  expect(await missing()).toEqual(["p1", "api/index", "api/a"]);
});

test("a table that breaks off fails, since it was whole before", async () => {
  const whole = "<!doctype html><html><body><table><tr><td>1500<tr><td>15000</table></body></html>";
  const site = await serve({ "/": whole });
  const crawl = project({ start: site.url, pages: { list: { each: "tr", fields: { price: "td" } } } });
  await crawl.ok();
  site.routes["/"] = whole.slice(0, whole.indexOf("000<"));
  expect(await crawl.run()).toMatchObject({ code: 1, stderr: expect.stringContaining("cut short") });
  site.routes["/"] = whole.replace("</body></html>", "");
  await crawl.ok();
});

test("files: a web page that many URLs give is no file, and all of them are fetched again", async () => {
  const site = await serve({
    "/": range(6).map((id) => ({ file_urls: `/get?id=${id}` })),
    "/get": "<h1>Limit reached</h1>",
  });
  const pages = { list: { each: "$[*]", fields: { file_urls: { select: "$.file_urls", type: "url" } } } };
  const crawl = project({ start: site.url, pages, pipeline: [{ files: { store: "files" } }] });
  expect(await crawl.run()).toMatchObject({ code: 1, stderr: expect.stringContaining("the same web page") });
  const resumed = await crawl.run();
  expect([resumed.code, resumed.items.flatMap(({ files }) => files)]).toEqual([1, []]);
  site.routes["/get"] = ({ query }) => Buffer.from(`%PDF-1.4 ${query.id}`);
  const { items } = await crawl.ok();
  expect(items.map(({ files }) => files[0].path.slice(-4))).toEqual(range(6).map(() => ".pdf"));
});

test("a reused page's item waits for its download like any other", async () => {
  const page = reply(200, { "content-type": "text/html", etag: '"1"' }, "<h1>1</h1><a href=/1.bin>File</a>");
  const site = await serve({
    "/": () => links(site.hrefs),
    "/p/1": ({ headers }) => (headers["if-none-match"] ? reply(304) : page),
    "/p/2": "<h1>2</h1>",
    "/1.bin": reply(403),
  });
  const product = { reuse: true, fields: { id: "h1", file_urls: { select: "a", type: "url" } } };
  const crawl = project({
    start: site.url,
    pages: { list: { follow: { select: "a", to: "product" } }, product },
    pipeline: [{ dedupe: { key: "id", remember: true } }, { files: { store: "files" } }],
  });
  site.hrefs = ["/p/1", "/p/2"];
  expect(ids((await crawl.ok()).items)).toEqual([2]);
  expect(await crawl.ok()).toMatchObject({ items: [], stats: { requests: { reused: 1 } } });
  site.hrefs.shift();
  site.routes["/1.bin"] = Buffer.from("one");
  expect((await crawl.ok()).items).toMatchObject([{ id: "1", files: [{ status: "downloaded" }] }]);
});
