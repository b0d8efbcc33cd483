// A run's life: stopping, resuming, publishing, limits, expectations, and what later runs remember.
import { statSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { describe, expect, test } from "vitest";
import { CLI, launch, project, until, withItems } from "./support/command.ts";
import { jpeg } from "./support/pictures.ts";
import { readExport } from "./support/readers.ts";
import { ids, range, redirect, reply, serve, serveShop, shopCrawl } from "./support/site.ts";

const OUT = { pipeline: [{ export: "out.json" }] };
const STATE = ".runcrawl/shop/state.sqlite";
const IMAGES = { fields: { image_urls: "img::attr(src)" } };

/** Starts a crawl of 50 products whose 21st never answers, and waits until 20 are safe. */
async function halfway(more = {}, files = {}) {
  const site = await serveShop(50, { "/p/21": () => null });
  const crawl = shopCrawl(site, { ...OUT, http: { concurrency: 1 }, ...more });
  const shop = project(crawl, files);
  const running = shop.start();
  await until(() => shop.has("out.partial.json") && shop.read("out.partial.json").includes('"id":20'));
  delete site.routes["/p/21"];
  const kill = (signal = "SIGKILL") => running.child.kill(signal) && running.done;
  return { site, shop, crawl, kill };
}

describe("resume", () => {
  test("after SIGKILL, the same command gives every item once, and fetches no page again", async () => {
    const { site, shop, kill } = await halfway();
    await kill();
    expect((await shop.command(["status", "shop.yaml"])).stdout).toContain("Its process was killed.");
    expect((await shop.ok()).stats).toMatchObject({ wasResumed: true, pages: { read: 51 } });
    expect([ids(shop.json("out.json")), site.hits("/p/20"), shop.has("out.partial.json")]).toEqual([
      range(50),
      1,
      false,
    ]);
  });

  test.for([
    ["SIGINT", 130],
    ["SIGTERM", 143],
  ])("%s leaves a valid partial file and the last good one, and says how to go on", async ([signal, code]) => {
    const { shop, kill } = await halfway({}, { "out.json": "last good" });
    expect(await kill(signal)).toMatchObject({
      code,
      stderr: expect.stringMatching(/out\.partial\.json.*To go on, run the same command again/s),
    });
    expect([ids(shop.json("out.partial.json")), shop.read("out.json")]).toEqual([range(20), "last good"]);
  });

  test("a second process is refused, but status works", async () => {
    const { shop } = await halfway();
    expect(await shop.run()).toMatchObject({ code: 2, stderr: expect.stringMatching(/Another runcrawl.*--state/s) });
    await until(async () => (await shop.command(["status", "shop.yaml"])).stdout.match(/has been running.*21 read/s));
    expect((await shop.run(["--state", "other", "--limit", "1"])).stderr).toContain(
      "Another crawl is writing out.json",
    );
  });

  test.for([
    ["--resume", 1],
    ["--fresh", 2],
  ])("changed pages are refused until %s", async ([flag, hits]) => {
    const { site, shop, crawl, kill } = await halfway();
    await kill();
    crawl.pages.product.fields.more = "h1";
    shop.write("shop.yaml", crawl);
    expect(await shop.run()).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/has changed.*--fresh.*--resume/s),
    });
    await shop.ok([flag]);
    expect([ids(shop.json("out.json")), site.hits("/p/1")]).toEqual([range(50), hits]);
  });

  test("a disk that takes no more stops the run, and nothing is lost", async (context) => {
    context.skip(process.platform === "win32", "it needs ulimit");
    const site = await serveShop(600, { "*": ({ path }) => `<h1>${path.slice(3)}</h1><p>${"x".repeat(3000)}` });
    const shop = project(shopCrawl(site, OUT, { fields: { text: "p" } }));
    const stopped = await launch(
      "bash",
      ["-c", 'trap "" XFSZ; ulimit -f 1000; exec "$@"', "-", process.execPath, CLI, "shop.yaml"],
      { cwd: shop.folder },
    ).done;
    expect(stopped).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/Cannot write.*To go on, run the same command again/s),
    });
    await shop.ok();
    expect(ids(shop.json("out.json"))).toEqual(range(600));
  });

  test("damaged state, and state from a newer version, is reported and left alone", async () => {
    const shop = await withItems([{ id: 1 }], []);
    await shop.ok();
    const database = new DatabaseSync(shop.path(STATE));
    database.exec("PRAGMA user_version = 99");
    database.close();
    const newer = shop.bytes(STATE);
    for (const [bytes, message] of [
      [newer, "is from a newer runcrawl"],
      [Buffer.from("garbage".repeat(999)), "is damaged"],
      [newer.subarray(0, 5000), "is damaged"],
    ]) {
      shop.write(STATE, bytes);
      expect(await shop.run(["--fresh"])).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
      expect(shop.bytes(STATE).equals(bytes)).toBe(true);
    }
  });

  test("an image behind a redirect that wants a Referer is saved after a resume", async () => {
    const photo = await jpeg();
    const site = await serveShop(1, { "/i/1.jpg": redirect("/cdn.jpg"), "/cdn.jpg": () => null });
    const shop = project(shopCrawl(site, { pipeline: [{ images: { store: "store" } }] }, IMAGES));
    const { child, done } = shop.start();
    await until(() => site.hits("/cdn.jpg"));
    await (child.kill("SIGKILL") && done);
    site.routes["/cdn.jpg"] = ({ headers }) => (headers.referer === `${site.url}/p/1` ? photo : reply(403));
    expect((await shop.ok()).items[0].images).toHaveLength(1);
  });
});

describe("limits and expectations", () => {
  test.for([
    [{ items: 7 }, 7],
    [{ pages: 4 }, 3],
  ])("%j ends the run well, and the next starts anew", async ([limits, count]) => {
    const shop = project(
      shopCrawl(await serveShop(300), { limits, pipeline: [{ filter: "id != 299" }, ...OUT.pipeline] }),
    );
    for (const _ of range(2))
      expect((await shop.ok()).stats).toMatchObject({ wasResumed: false, limit: Object.keys(limits)[0] });
    expect(shop.json("out.json")).toHaveLength(count);
  });

  test("limits.depth and limits.time end an endless site", async () => {
    const site = await serve({ "*": ({ path }) => `<h1>x</h1><a href="/${Number(path.slice(1)) + 1}"></a>` });
    const endless = (limits) =>
      project({
        start: `${site.url}/0`,
        pages: { page: { fields: { depth: "{{ $depth }}" }, follow: "a" } },
        limits,
        expect: { items: 0 },
      }).ok();
    expect((await endless({ depth: 2 })).items).toEqual([{ depth: 0 }, { depth: 1 }, { depth: 2 }]);
    expect((await endless({ time: "500ms" })).stats.limit).toBe("time");
  });

  test("a trial leaves its files partial, and remembers nothing", async () => {
    const shop = project(shopCrawl(await serveShop(9), OUT, { once: true }));
    await shop.ok(["--limit", "2"]);
    expect([shop.json("out.partial.json").length, shop.has("out.json")]).toEqual([2, false]);
    await shop.ok();
    expect(ids(shop.json("out.json"))).toEqual(range(9));
  });

  test.for([
    [
      "a redesign",
      { "*": "<h2>new</h2>" },
      {},
      /expect\.failed: 10 of 11 pages failed.*expect\.items: the run gave 0 items/s,
    ],
    [
      "a captcha wall",
      { "/p/3": redirect("/captcha"), "/p/4": redirect("/captcha"), "/captcha": "<p>Are you human?" },
      {},
      /2 failed: nothing found on a product page.*expect\.failed/s,
    ],
    ["an outage", { "/": reply(500) }, {}, /The start URL failed: HTTP 500/],
    [
      "a field that went missing",
      { "/p/3": "<h1>3</h1>" },
      { filled: { price: "95%" } },
      /expect\.filled: price has a value in 90% of the items/,
    ],
    ["too few items", {}, { items: 11 }, /must give at least 11/],
  ])("%s fails the run, and the last good file stays", async ([, routes, expectations, message]) => {
    const shop = project(
      shopCrawl(await serveShop(10, routes), { ...OUT, expect: expectations, http: { retries: 0 } }),
      { "out.json": "last good" },
    );
    const { code, stderr } = await shop.run(["--quiet"]);
    expect([code, shop.read("out.json"), stderr]).toEqual([
      1,
      "last good",
      expect.stringContaining("The items so far are in out.partial.json"),
    ]);
    expect((await shop.command(["status", "shop.yaml"])).stdout).toMatch(message);
  });

  test("links that are gone do not count against a run", async () => {
    expect(
      (await project(shopCrawl(await serveShop(3, { "/p/1": reply(404), "/p/2": reply(410) }))).ok(["--quiet"])).stderr,
    ).toBe("");
  });
});

describe("later runs", () => {
  test("a finished crawl that is run again finds the new product", async () => {
    const site = await serveShop(2);
    const shop = project(shopCrawl(site, OUT));
    await shop.ok();
    site.count = 3;
    await shop.ok();
    expect(ids(shop.json("out.json"))).toEqual(range(3));
  });

  test("once spares a page but follows its links, and appends by default", async () => {
    const site = await serveShop(2, { "/p/1": "<h1>1</h1><a href=/p/7></a>", "/p/7": reply(404) });
    const shop = project(shopCrawl(site, OUT, { once: true, follow: "a" }));
    await shop.ok();
    site.count = 3;
    delete site.routes["/p/7"];
    for (const _ of range(2)) await shop.ok();
    expect([ids(shop.json("out.json")), site.hits("/p/1"), site.hits("/p/3")]).toEqual([[1, 2, 3, 7], 1, 1]);
  });

  test.for(["once", "remember"])("%s does not mark what a limit cut off, or what a failed run found", async (way) => {
    const site = await serveShop(10);
    const pipeline = [{ dedupe: { key: "id", remember: way === "remember" } }, ...OUT.pipeline];
    const crawl = shopCrawl(site, { pipeline, limits: { items: 4 } }, { once: way === "once" });
    const shop = project({
      ...crawl,
      expect: { filled: { never: "100%" } },
      pipeline: [{ set: { never: null } }, ...pipeline],
    });
    expect((await shop.run()).code).toBe(1);
    shop.write("shop.yaml", crawl);
    for (const _ of range(4)) await shop.ok();
    expect(ids(shop.json("out.json"))).toEqual(range(10));
  });

  test("an item that lost a download waits, unless it is gone, and one that a later stage dropped may come again", async () => {
    const photo = await jpeg();
    const site = await serveShop(3, {
      "/i/1.jpg": reply(503),
      "/i/2.jpg": reply(404),
      "/i/3.jpg": photo,
      "/p/3": "<h1>3</h1>",
    });
    const pipeline = [
      { dedupe: { key: "id", remember: true } },
      { validate: { required: "price" } },
      { images: { store: "store" } },
    ];
    const shop = project(shopCrawl(site, { pipeline, http: { retries: 0 }, expect: { failed: "50%" } }, IMAGES));
    expect(ids((await shop.ok()).items)).toEqual([2]);
    Object.assign(site.routes, { "/i/1.jpg": photo, "/p/3": undefined });
    expect([ids((await shop.ok()).items), (await shop.ok()).items]).toEqual([[1, 3], []]);
  });

  test("state does not grow from run to run", async () => {
    const shop = await withItems(
      range(2000).map((id) => ({ id, text: "x".repeat(200) })),
      [{ dedupe: null }, ...OUT.pipeline],
    );
    const sizes = [];
    for (const _ of range(5)) sizes.push((await shop.ok()) && statSync(shop.path(STATE)).size);
    expect(sizes.at(-1)).toBe(sizes[1]);
  });
});

describe("retry and replay", () => {
  test("a page that fails every retry is listed, and retry completes the exports exactly once", async () => {
    const site = await serveShop(20, { "/p/7": reply(500) });
    const names = ["out.csv", "out.json.gz"];
    const shop = project(
      shopCrawl(site, { http: { retries: 0 }, pipeline: names.map((to) => ({ export: { to, append: true } })) }),
      { "out.csv": "id,price\n0,0\n" },
    );
    expect((await shop.ok()).stderr).toContain("To fetch what failed: runcrawl retry shop.yaml");
    expect((await shop.command(["status", "shop.yaml"])).stdout).toContain(`Failed pages\n  ${site.url}/p/7  HTTP 500`);
    delete site.routes["/p/7"];
    for (const _ of range(2)) await shop.ok(["retry"]);
    expect([...names.map((name) => ids(readExport(shop, name))), site.hits("/p/1")]).toEqual([
      [0, ...range(20)],
      range(20),
      1,
    ]);
    shop.write("out.csv", `${shop.read("out.csv")}99,0\r\n`);
    expect(await shop.run(["retry"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("out.csv has changed since this run appended to it"),
    });
  });

  test("retry takes back the item that stood in for an optional page", async () => {
    const site = await serveShop(1, { "/p/1": reply(404) });
    const crawl = shopCrawl(site);
    Object.assign(crawl.pages.list.follow[0], { optional: true, carry: { label: "a" } });
    const shop = project(crawl);
    expect((await shop.ok()).items).toEqual([{ label: "link", id: null, price: null }]);
    delete site.routes["/p/1"];
    expect((await shop.ok(["retry"])).items).toEqual([{ label: "link", id: 1, price: 1.5 }]);
  });

  test("replay runs the last run's items through today's pipeline, with no request", async () => {
    const shop = await withItems(
      [{ id: 1 }, { id: 2 }],
      [{ dedupe: { remember: true } }, { filter: "id = 1" }, ...OUT.pipeline],
    );
    expect(await shop.run(["replay"])).toMatchObject({ code: 2, stderr: expect.stringContaining("no earlier run") });
    await shop.ok();
    shop.site.close();
    shop.write("shop.yaml", {
      ...shop.crawl,
      pipeline: [{ dedupe: { remember: true } }, { set: { twice: "{{ id * 2 }}" } }, ...OUT.pipeline],
    });
    await shop.ok(["replay"]);
    expect(shop.json("out.json")).toEqual([
      { id: 1, twice: 2 },
      { id: 2, twice: 4 },
    ]);
  });
});
