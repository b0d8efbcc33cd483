// Exit 0 means that the data is complete and fresh, and what is complete and fresh exits 0.
import { describe, expect, test } from "vitest";
import { counts, project, until } from "./support/command.ts";
import { accountRoutes } from "./support/example-sites.ts";
import { jpeg } from "./support/pictures.ts";
import { ids, links, range, redirect, reply, serve, serveShop, shopCrawl, typed } from "./support/site.ts";
import { FRAMES, serveStore } from "./support/store-site.ts";

const OUT = { http: { retries: 0 }, pipeline: [{ export: "out.jsonl" }] };
const REMEMBER = { dedupe: { key: "id", remember: true } };
const frame = FRAMES.plain;
const DENIED = "<h1>Access denied</h1>";

async function expectFailure(shop, message, args = []) {
  const before = shop.has("out.jsonl") && shop.read("out.jsonl");
  const { code, stderr } = await shop.run([...args, "--quiet"]);
  expect([code, stderr, shop.has("out.jsonl") && shop.read("out.jsonl")]).toEqual([
    1,
    expect.stringMatching(message),
    before,
  ]);
}

async function expectItems(shop, expected, args) {
  const result = await shop.ok(args);
  expect(ids(shop.lines("out.jsonl"))).toEqual(expected);
  return result;
}

/** Starts the crawl, and kills it when it asks for something for which `stalls` holds. */
async function cutOff(shop, site, stalls) {
  const state = { isStalled: false };
  site.intercept = (...asked) => (stalls(...asked) ? new Promise(() => (state.isStalled = true)) : undefined);
  const { child, done } = shop.start();
  await until(() => state.isStalled);
  child.kill("SIGTERM");
  await done;
  site.intercept = () => undefined;
}

describe("a chain ends only on evidence", () => {
  test.for([
    ["an error page", "<h1>Oops</h1>", /page=3 \(it has no rows, and it is another page, which reads "Oops"/],
    ["an empty body", "", /it is blank/],
    ["the frame alone", frame("<h1>Products</h1>"), /the site said that it would follow/],
    ["a redirect to maintenance", redirect("/maintenance"), /it redirects to \/maintenance/],
    ["a redirect to another domain", redirect("http://elsewhere.invalid/"), /redirected outside/],
    ["a redirect to the first page", redirect("/list"), /leads back to an earlier page/],
  ])("a linked page gives %s", async ([, answer, message]) => {
    const site = await serveStore({ count: 100 });
    site.intercept = (_, page) => (page === 3 ? answer : undefined);
    await expectFailure(project(site.crawl(1)), message);
  });

  test("an error page is tried again", async () => {
    const site = await serveStore({ count: 30 });
    site.intercept = (_, page) => (page === 2 && site.hits("/list?page=2") === 1 ? "<h1>Oops</h1>" : undefined);
    await expectItems(project(site.crawl(1, { http: {} })), range(30));
  });

  test("a captcha in the frame is no end, though the header says that there are no products", async () => {
    const site = await serveStore({ count: 10, size: 2, paging: "counted" });
    site.intercept = (_, page) => (page > 2 ? frame("<h1>Products</h1><iframe src=/challenge></iframe>") : undefined);
    await expectFailure(project(site.crawl(1)), /it has an embedded iframe/);
  });

  test.for([
    ["on one page", (page) => page === 3],
    ["from one request on", (_, requests) => requests >= 3],
  ])("an error in the frame, %s, is told from an end by the pages beside it", async ([, isBroken]) => {
    const site = await serveStore({ count: 50, paging: "counted" });
    site.intercept = (_, page) =>
      isBroken(page, site.paths().length) ? frame("<h1>Products</h1><p>Veuillez réessayer") : undefined;
    await expectFailure(project(site.crawl(1)), /it reads "Veuillez réessayer"/);
  });

  test.for([
    { error: "busy" },
    { data: null, errors: [{ message: "busy" }] },
    { status: "ok", items: [], errors: ["busy"] },
  ])("an API answers %j", async (answer) => {
    const site = await serveStore({ count: 30, paging: "cursor", isJson: true });
    site.intercept = (_, page) => (page === 2 ? answer : undefined);
    await expectFailure(project(site.crawl(1)), /it has \$\.error/);
  });

  test.for([
    [{ ending: "<ul class=items></ul>" }],
    [{ ending: "<p class=none>商品が見つかりません</p>" }],
    [
      {
        ending: "<h2>Ingen treff</h2><form action=/find><input type=search></form>",
        frame: FRAMES.rich,
        hasPager: true,
      },
    ],
    [{ isJson: true }],
    [{ isJson: true, paging: "cursor" }],
  ])("a list that ends in an empty page ends well: %j", async ([shape]) => {
    await expectItems(project((await serveStore({ count: 20, paging: "counted", ...shape })).crawl(1)), range(20));
  });

  test("a 400 past the last page is offered until, which settles it and hides no other failure", async () => {
    const site = await serveStore({ count: 20, paging: "counted", isJson: true });
    site.intercept = (_, page) => (page > 2 ? reply(400) : undefined);
    const crawl = site.crawl(1);
    const shop = project(crawl);
    await expectFailure(shop, /add until: \$status = 400 to list's paginate/);
    Object.assign(crawl.pages.list.paginate, {
      carry: { _status: "$.status" },
      until: '$status = 400 or _status != "ok"',
    });
    shop.write("shop.yaml", crawl);
    await expectItems(shop, range(20));
    site.intercept = (_, page) => (page > 1 ? reply(500) : undefined);
    await expectFailure(shop, /HTTP 500/);
  });

  test("until sees the last item, and try shows it", async () => {
    const site = await serveStore({ count: 50, paging: "counted", isJson: true });
    const crawl = site.crawl(1);
    crawl.pages.list.paginate.until = "id >= 15";
    const shop = project(crawl);
    await expectItems(shop, range(20));
    expect((await shop.command(["try", "shop.yaml", `${site.url}/list?page=2`])).stdout).toContain("until holds");
  });

  test("$new stops where the last run began, unless that run left something undone", async () => {
    const site = await serveStore({ count: 50 });
    site.ids = () => range(site.count).toReversed();
    const crawl = site.crawl(2);
    crawl.pages.list.paginate = { select: "a.next", until: "$new = 0" };
    crawl.pages.product.once = true;
    const shop = project(crawl);
    site.intercept = (kind, id) => (kind === "product" && id === 3 ? reply(500) : undefined);
    await shop.ok();
    site.intercept = () => undefined;
    await expectItems(shop, range(50));
    [site.count, site.requests.length] = [53, 0];
    await expectItems(shop, range(53));
    expect(site.paths().filter((path) => path.startsWith("/list"))).toEqual(["/list", "/list?page=2"]);
  });

  test("a postback whose cursor is empty is not sent", async () => {
    const site = await serve({
      "/": ({ body }) => `<form method=post></form><li>${body ? 2 : 1}</li>${body ? "" : "<b>p2</b>"}`,
    });
    const paginate = { submit: "form", carry: { _next: "b" }, form: { target: "{{ _next }}" } };
    await expectItems(
      project({ ...OUT, start: site.url, pages: { list: { each: "li", fields: { id: "::text" }, paginate } } }),
      [1, 2],
    );
    expect(site.hits("/")).toBe(2);
  });

  test.for([
    [{ step: 20 }, "20"],
    [{ step: 20, first: 1 }, "21"],
    [{ first: 0 }, "1"],
  ])("with %j, the second page is at %s", async ([options, offset]) => {
    const site = await serve({ "/": ({ query }) => `<li>${query.offset ?? "first"}</li>` });
    const paginate = { param: "offset", max: 2, ...options };
    const { items } = await project({
      start: site.url,
      pages: { list: { each: "li", fields: { id: "::text" }, paginate } },
    }).ok();
    expect(items[1].id).toBe(offset);
  });

  test.for(["linked", "counted"])(
    "a %s list that gains three pages between kill and resume goes on",
    async (paging) => {
      const site = await serveStore({ count: 200, paging });
      site.ids = () => range(site.count).toReversed();
      const shop = project(site.crawl(1));
      await cutOff(shop, site, (_, page) => page === 4);
      site.count = 230;
      await expectItems(shop, range(200));
    },
  );

  test("blocked names the site's own wall", async () => {
    const site = await serveShop(5, { "/p/2": "<h1>2</h1><div id=wall></div>" });
    await expectFailure(
      project(shopCrawl(site, { ...OUT, http: { retries: 1 } }, { blocked: "#wall" })),
      /it matches product's blocked/,
    );
    expect(site.hits("/p/2")).toBe(2);
  });
});

describe("merge", () => {
  const routes = Object.fromEntries(
    range(3).map((page) => [
      `/s/${page}`,
      `<h1>Story</h1><p>part ${page}</p>${page < 3 ? `<a href=/s/${page + 1}>on</a>` : ""}`,
    ]),
  );
  const story = { fields: { text: { select: "p", all: true, join: " / " } }, paginate: { select: "a", merge: true } };

  test.for([[["/s/1"]], [["/s/1", "/s/3"]], [["/s/3", "/s/2", "/s/1"]]])(
    "the list links to %j, and gives one whole item",
    async ([hrefs]) => {
      const site = await serve({ ...routes, "/": links(hrefs) });
      const pages = { list: { follow: { select: "a", to: "story" } }, story };
      expect((await project({ start: site.url, pages, http: { concurrency: 1 } }).ok()).items).toEqual([
        { text: "part 1 / part 2 / part 3" },
      ]);
    },
  );
});

describe("a page that is not what was asked for", () => {
  test.for([
    ["redirect off the site", redirect("http://elsewhere.invalid/"), /redirected outside/],
    ["redirect to one page", redirect("/denied"), /it redirects to \/denied, as many others do/],
    ["are plain text", typed("text/plain", "Busy"), /not a page \(text\/plain\)/],
    ["say that access is denied", DENIED, /the same page as many others, as at http/],
    ["answer 404", reply(404), /90 of 100 product pages failed.*HTTP 404/],
  ])("90 of 100 pages %s, on a first run", async ([, answer, message]) => {
    const site = await serveShop(100, {
      "/denied": DENIED,
      "*": ({ path }) => (path.slice(3) > 10 ? answer : `<h1>${path.slice(3)}</h1>`),
    });
    await expectFailure(
      project({
        ...OUT,
        start: site.url,
        pages: { list: { follow: { select: "a", to: "product" } }, product: { fields: { id: "h1" } } },
      }),
      message,
    );
  });

  test("a few error pages are left out of the file, and once reads them again", async () => {
    const site = await serveShop(
      100,
      Object.fromEntries([3, 4, 5].map((id) => [`/p/${id}`, `${DENIED}<p>Ray 7d1f0a${id}9c2`])),
    );
    const shop = project(shopCrawl(site, OUT, { once: true, fields: { id: "h1" } }));
    const { stats } = await expectItems(
      shop,
      range(100).filter((id) => id < 3 || id > 5),
    );
    expect(counts(stats.pages.failed)).toEqual({ "it is the same page as many others": 3 });
    for (const id of [3, 4, 5]) delete site.routes[`/p/${id}`];
    await expectItems(shop, range(100));
  });

  test("one error page is told by its frame, and a product with no price is not taken for one", async () => {
    const site = await serveStore({ count: 20, frame: FRAMES.rich });
    site.intercept = (kind, id) => (kind === "product" ? { 7: DENIED, 8: FRAMES.rich("<h1>8</h1>") }[id] : undefined);
    const { stderr } = await expectItems(project(site.crawl(2)), range(20).toSpliced(6, 1));
    expect(stderr).toContain(
      '1 failed: a product page has few of its fields, and it is another page, which reads "Access denied"',
    );
  });

  test.for(["sitemap", "category"])("one of two %s pages answers 500", async (kind) => {
    const site = await serveStore({
      count: 100,
      size: 50,
      paging: kind === "sitemap" ? kind : "linked",
      hasPager: false,
    });
    site.intercept = (what, page) => (what === "list" && page === 2 ? reply(500) : undefined);
    const start = kind === "sitemap" ? {} : { start: `${site.url}/list?page={1..2}` };
    await expectFailure(project(site.crawl(2, start)), /1 of (3 sitemaps|2 list pages) failed/);
  });

  test("once with each: error pages fail, and are fetched next time", async () => {
    const site = await serveStore({ count: 40, size: 2, hasPager: false });
    const crawl = site.crawl(1, { start: `${site.url}/list?page={1..20}`, expect: { failed: "100%" } });
    const shop = project({ ...crawl, pages: { list: { ...crawl.pages.list, once: true } } });
    site.intercept = (_, page) => (page > 2 ? "<h1>Oops</h1>" : undefined);
    expect(Object.values(counts((await expectItems(shop, range(4))).stats.pages.failed))).toEqual([18]);
    site.intercept = () => undefined;
    await expectItems(shop, range(40));
  });

  test.for([reply(403), "<h1>No hotlinking</h1>"])(
    "once: a night on which no image can be had loses none",
    async (answer) => {
      const photo = typed("image/jpeg", await jpeg(20, 20));
      const images = (served) => Object.fromEntries(range(12).map((id) => [`/i/${id}.jpg`, served]));
      const site = await serveShop(12, images(answer));
      const more = { ...OUT, pipeline: [{ images: { store: "images" } }, ...OUT.pipeline] };
      const shop = project(shopCrawl(site, more, { once: true, fields: { image_urls: "img::attr(src)" } }));
      await expectFailure(shop, /12 of 25 requests failed/);
      Object.assign(site.routes, images(photo));
      await shop.ok();
      expect(shop.lines("out.jsonl").map((item) => item.images.length)).toEqual(Array(12).fill(1));
    },
  );

  test("a login page is not stored as a file", async () => {
    const site = await serveShop(1, {
      "/p/1": `<h1>1</h1>${links(["/a.diff", "/get?id=1"])}`,
      "/a.diff": redirect("/login"),
      "/get": redirect("/login"),
      "/login": "<input type=password>",
    });
    const shop = project(
      shopCrawl(
        site,
        { pipeline: [{ files: { store: "files" } }] },
        { fields: { file_urls: { select: "a", type: "url", all: true } } },
      ),
    );
    const { stats, items } = await shop.ok();
    expect([items[0].files, counts(stats.stages[0].media.leftOut)]).toEqual([
      [],
      { "a web page, not a .diff file": 1, "a login page, not a file": 1 },
    ]);
  });

  test.for([
    [
      "an API says so with a 200",
      (id, isIn) => (isIn ? { id, price: 5 } : { error: "log in" }),
      { id: "$.id", price: "$.price" },
    ],
    ["pages lose their prices", (id, isIn) => `<h1>${id}</h1>${isIn ? "<b>5</b>" : ""}`, { id: "h1", price: "b" }],
    [
      "it lasts only five requests",
      (id, isIn) => `<h1>${id}</h1>${isIn ? "<b>5</b>" : ""}`,
      { id: "h1", price: "b" },
      5,
    ],
  ])("a session ends, and %s", async ([, page, fields, requests = 30]) => {
    const account = {};
    const site = await serveShop(100, {
      ...accountRoutes(account, requests),
      "*": (seen) => page(seen.path.slice(3), !account.guard(() => "")(seen).isReply),
    });
    const login = {
      url: `${site.url}/login`,
      submit: "form",
      form: { user: "ann@example.com", password: "open sesame" },
      check: "a.logout",
    };
    const { items } = await project(shopCrawl(site, { login }, { fields })).ok();
    expect(ids(items.filter((item) => item.price))).toEqual(range(100));
  });
});

describe("the last good run is the measure", () => {
  test("a run that finds less than half fails, until it is accepted", async () => {
    const site = await serveStore({ count: 100 });
    const shop = project(site.crawl(1));
    await shop.ok();
    site.count = 80;
    await expectItems(shop, range(80));
    site.count = 30;
    await expectFailure(shop, /found 30 items, and the last good run 80.*runcrawl replay shop.yaml --accept/s);
    await expectFailure(shop, /the last good run 80/);
    await expectItems(shop, range(30), ["replay", "--accept"]);
    await expectItems(shop, range(30));
  });

  test("a field that was filled must stay so", async () => {
    const site = await serveShop(20);
    const shop = project(shopCrawl(site, OUT));
    await shop.ok();
    site.routes["*"] = ({ path }) => `<h1>${path.slice(3)}</h1>`;
    await expectFailure(shop, /product.price has a value in 0% of the items, and had one in 100%/);
    shop.write("shop.yaml", shopCrawl(site, { ...OUT, expect: { ofLastRun: "0%" } }));
    await shop.ok();
  });

  test("other variables, other limits and a small site are not compared", async () => {
    const site = await serveShop(40);
    const shop = project(shopCrawl(site, { ...OUT, start: `${site.url}/?city=\${CITY:-a}` }));
    await shop.ok();
    site.count = 9;
    await expectItems(shop, range(9), ["--var", "CITY=b"]);
    site.count = 1;
    await expectItems(shop, [1], ["--var", "CITY=b"]);
    await expectFailure(shop, /the last good run 40/);
    shop.write("shop.yaml", shopCrawl(site, { ...OUT, start: `${site.url}/?city=\${CITY:-a}`, limits: { pages: 5 } }));
    await shop.ok();
  });

  test("limits.time never replaces a whole run's output with less", async () => {
    const site = await serveStore({ count: 6, size: 2 });
    const shop = project(site.crawl(1));
    await shop.ok();
    site.intercept = (_, page) => (page === 3 ? new Promise(() => {}) : undefined);
    shop.write("shop.yaml", site.crawl(1, { limits: { time: "2s" } }));
    await expectFailure(shop, /limits.time cut the run short/);
  });

  test("remember: a redesign fails, and a night with nothing new or an empty list does not", async () => {
    const site = await serveStore({ count: 5 });
    const shop = project(site.crawl(1, { pipeline: [REMEMBER, ...OUT.pipeline] }));
    for (const count of [5, 5, 0]) {
      site.count = count;
      await expectItems(shop, range(5));
    }
    site.intercept = () => frame("<h1>Products</h1><div class=card>6</div><div class=card>7</div>");
    await expectFailure(shop, /rows that its selectors no longer match/);
    await expectFailure(shop, /The run found no item/, ["--state", "other"]);
  });

  test("once: pages that are spared count as read and found", async () => {
    const site = await serveShop(100, Object.fromEntries([1, 2, 3].map((id) => [`/p/${id}`, reply(403)])));
    const shop = project(shopCrawl(site, OUT, { once: true }));
    for (const count of [100, 105, 110]) {
      site.count = count;
      await expectItems(shop, range(count).slice(3));
    }
  });
});

describe("no false alarm", () => {
  test("a few dead links, and duplicates that redirect to one page or are one page", async () => {
    const aliases = range(8).flatMap((id) => [`/old/${id}`, `/p/2?from=${"abcdefgh"[id - 1]}`]);
    const site = await serveShop(20, {
      "/p/19": reply(404),
      "/p/20": reply(410),
      ...Object.fromEntries(range(8).map((id) => [`/old/${id}`, redirect("/p/1")])),
    });
    site.routes["/"] = links([...range(20).map((id) => `/p/${id}`), ...aliases]);
    site.routes["*"] = ({ path }) => frame(`<h1>${path.slice(3)}</h1><p class=price>5</p>`);
    await expectItems(
      project(shopCrawl(site, { ...OUT, pipeline: [{ dedupe: { key: "id" } }, ...OUT.pipeline] })),
      range(18),
    );
  });

  test.for([1, 2])("an empty category among full ones, at depth %i", async (depth) => {
    const site = await serveStore({ count: 20, hasPager: false, ending: "<p class=none>Nothing here yet" });
    await expectItems(
      project(site.crawl(depth, { start: `${site.url}/list?page={3..1}`, http: { concurrency: 1 } })),
      range(20),
    );
  });
});

describe("stale and endless runs", () => {
  test("a run that has lain too long is dropped, also if start has changed", async () => {
    const site = await serveStore({ count: 30 });
    const shop = project(site.crawl(1));
    await cutOff(shop, site, (_, page) => page === 3);
    shop.write("shop.yaml", site.crawl(1, { start: `${site.url}/list?day=2` }));
    expect((await shop.run()).code).toBe(2);
    shop.write("shop.yaml", site.crawl(1, { start: `${site.url}/list?day=2`, resume: "1ms" }));
    const { stderr, stats } = await expectItems(shop, range(30));
    expect([stderr, stats.wasResumed]).toEqual([expect.stringContaining("so it is dropped"), false]);
  });

  test("an incremental crawl finishes its old run, and then makes a new one", async () => {
    const site = await serveStore({ count: 30 });
    const shop = project(site.crawl(1, { pipeline: [REMEMBER, ...OUT.pipeline], resume: "1ms" }));
    await cutOff(shop, site, (_, page) => page === 3);
    site.ids = () => [...range(10).map((id) => id + 30), ...range(30).slice(10)];
    await expectItems(shop, range(40));
  });

  test("a start file that changes between kill and resume is a changed start", async () => {
    const site = await serveStore({ count: 30 });
    const shop = project(site.crawl(1, { start: { file: "urls.txt" } }), { "urls.txt": `${site.url}/list` });
    await cutOff(shop, site, (_, page) => page === 3);
    shop.write("urls.txt", `${site.url}/list?page=2`);
    expect(await shop.run()).toMatchObject({
      code: 2,
      stats: { outcome: "stopped", reasons: [{ message: expect.stringContaining("has changed") }] },
    });
  });

  const everyLink = (site) =>
    project({ start: `${site.url}/`, pages: { page: { fields: { id: "h1" }, follow: "a" } } });

  test.for(["?PHPSESSID=", ";jsessionid=", "?sid="])("%s is no part of a page's identity", async (name) => {
    const site = await serve({
      "*": ({ path }) =>
        `<h1>${path}</h1>${links(["/a", "/b"].map((href) => href + name + String(site.requests.length).padStart(26, "f")))}`,
    });
    expect((await everyLink(site).ok()).items).toHaveLength(3);
  });

  test.for([
    ["echo their path", ({ path }) => `<h1>${path}</h1>${links(["about/"])}`, 3],
    ["are all the same", () => `<h1>Home</h1>${links(["about/", "shop/", "help/", "news/"])}`, 1],
  ])("a path that grows is cut, on pages that %s", async ([, page, count]) => {
    const { items, stderr } = await everyLink(await serve({ "*": page })).ok();
    expect([items.length, stderr]).toEqual([
      count,
      expect.stringMatching(/its path repeats itself|under a longer path/),
    ]);
  });

  test("an endless calendar is named, and cut", async () => {
    const site = await serve({
      "/": `<h1>Events</h1>${links(["/month/1"])}`,
      "*": ({ path }) => links([`/month/${Number(path.slice(7)) + 1}`]),
    });
    expect((await everyLink(site).ok()).stderr).toMatch(
      /100 links from its start, at .*month\/100.*1,000 pages in a row gave no item/s,
    );
  });

  test("a host that refuses everything stops the run, and the resumed run loses nothing", async () => {
    const site = await serveStore({ count: 60, size: 60 });
    const shop = project(site.crawl(2, { http: { timeout: "500ms", retries: 1 } }));
    site.intercept = (kind) => (kind === "product" ? reply(429) : undefined);
    await expectFailure(shop, /has answered 429 to everything.*run the same command again/s);
    site.intercept = () => undefined;
    shop.write("shop.yaml", site.crawl(2));
    await expectItems(shop, range(60));
  });
});

test("validate tells of a choice in braces, and of a pipeline that extends drops", async () => {
  const pages = { page: { fields: { id: "h1" } } };
  const shop = project(
    { extends: "base.yaml", start: "http://127.0.0.1/", pages, pipeline: [{ export: "out.jsonl" }] },
    {
      "base.yaml": { pipeline: [{ dedupe: null }, { export: "a.json" }] },
      "two.yaml": { start: "http://127.0.0.1/{us,de}/", pages },
    },
  );
  expect(await shop.command(["validate", "shop.yaml"])).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/warning: This pipeline takes the place.*which has dedupe\./),
  });
  expect(await shop.command(["validate", "two.yaml"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Braces in a start URL only count"),
  });
});

test.for([
  [{ success: false, items: [] }, 1],
  [{ success: true, has_more: true, items: [] }, 1],
  [{ success: true, items: null }, 0],
  [{ items: null }, 1],
  [reply(204), 0],
])("an API's page past the end, %j, exits %i", async ([end, code]) => {
  const site = await serve({
    "/": ({ query: { page = "1" } }) =>
      page > 2 ? end : { success: true, items: [{ id: `${page}a` }, { id: `${page}b` }] },
  });
  const page = { each: "$.items[*]", fields: { id: "$.id" }, paginate: { param: "page" } };
  expect((await project({ start: site.url, http: { retries: 0 }, pages: { page } }).run()).code).toBe(code);
});

test("a next page that is cut short fails the run", async () => {
  const site = await serve({ "/": "<html><li>One</li><a href=/2>next</a></html>", "/2": "<html><li>Tw" });
  const page = { each: "li", fields: { name: "::text" }, paginate: "a" };
  expect(await project({ start: site.url, pages: { page } }).run()).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("cut short"),
  });
});

test("a product's variants are not an error page", async () => {
  const hrefs = [1, 2, 3, 4, 5, 6].map((variant) => `<a href="/p/1?variant=${variant}">x</a>`);
  const site = await serve({ "/": hrefs.join(""), "/p/1": "<h1>A fine teapot</h1>" });
  const pages = { list: { follow: { select: "a", to: "product" } }, product: { fields: { name: "h1" } } };
  expect((await project({ start: site.url, pages }).ok()).items).toHaveLength(6);
});

test("two products that redirect to one error page have both failed", async () => {
  const product = ({ path }) =>
    `<nav class=menu><a class=home href=/>Shop</a></nav><main class=product><h1>${path.slice(3)}</h1><p class=price>$1</p><p class=sku>S</p></main>`;
  const away = { "/p/29": redirect("/away"), "/p/30": redirect("/away"), "/away": "<h1>Back in a moment</h1>" };
  const site = await serveShop(30, { "*": product, ...away });
  const { stats } = await project(shopCrawl(site, OUT, { fields: { id: "h1", sku: ".sku" } })).ok();
  expect([stats.failures.length, stats.pages.skipped]).toEqual([2, {}]);
});
