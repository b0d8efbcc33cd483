// Each item once, through limits, failed runs, edits and moves.
import { cpSync, renameSync, rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { project, until, withItems } from "./support/command.ts";
import { rowsInSqlite } from "./support/readers.ts";
import { startMongo, startRedis } from "./support/servers.ts";
import { ids, range, reply, serve, serveShop, shopCrawl } from "./support/site.ts";

const numbered = (count, first = 1) => range(count).map((id) => ({ id: id + first - 1 }));
const SQLITE = { to: "out.sqlite", table: "items" };
const REMEMBER = { dedupe: { key: "id", remember: true } };
const stage = (body) => `export default (options, context) => async function* (items) { ${body} }`;
const MODULES = {
  "passes items on": "for await (const item of items) yield item",
  "yields copies": "for await (const item of items) yield { ...item }",
  "yields new objects": "for await (const { id } of items) yield { id }",
  "gathers all, and yields copies":
    "const all = []; for await (const item of items) all.push(item); for (const item of all) yield { ...item }",
  "looks ahead, and yields new objects":
    "const all = []; for await (const { id } of items) if (all.push(id) > 2) yield { id: all.shift() }; for (const id of all) yield { id }",
};

async function nights(shop, count) {
  const given = [];
  while (given.length < count) given.push((await shop.ok()).items);
  return given;
}

/** A site whose products from the fourth on answer only after `open()`. */
async function stalledShop(count) {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  const site = await serveShop(count, {
    "*": async ({ path }) => {
      if (Number(path.slice(3)) > 3) await opened;
      return `<h1>${path.slice(3)}</h1>`;
    },
  });
  return Object.assign(site, { open });
}

async function kill({ child, done }) {
  child.kill("SIGKILL");
  await done;
}

describe("limits", () => {
  test.for(Object.keys(MODULES))("once, behind a module that %s", async (name) => {
    const site = await serveShop(6);
    const crawl = shopCrawl(site, { pipeline: [{ use: "my.mjs" }], limits: { items: 2 } }, { once: true });
    const given = await nights(project(crawl, { "my.mjs": stage(MODULES[name]) }), 4);
    expect([given.map((items) => items.length), ids(given.flat())]).toEqual([[2, 2, 2, 0], range(6)]);
  });

  test.for([false, true])("a once page of 30 rows comes in three runs of 10; its rows change: %s", async (changes) => {
    let views = 0;
    const site = await serve({
      "/": () =>
        range(30)
          .map((id) => `<p><b>${id}</b><i>${changes && id % 2 ? views++ : 0}</i>`)
          .join(""),
    });
    const page = { once: true, each: "p", fields: { id: "b", views: "i", at: "{{ $fetchedAt }}" } };
    const given = await nights(project({ start: site.url, pages: { page }, limits: { items: 10 } }), 4);
    expect([given.flat().map(({ id }) => Number(id)), site.hits("/")]).toEqual([range(30), 3]);
  });

  test("an item whose unwound rows a limit cut gives the rest in the next run", async () => {
    const items = [1, 2].map((id) => ({ id, size: ["S", "M"] }));
    const shop = await withItems(items, [REMEMBER, { unwind: "size" }], { limits: { items: 3 } });
    expect((await nights(shop, 3)).map((night) => night.map(({ id, size }) => id + size))).toEqual([
      ["1S", "1M", "2S"],
      ["2M"],
      [],
    ]);
  });
});

describe("parts", () => {
  test("the members that a limit left are known by their values, though the list has changed", async () => {
    const shop = await withItems([{ id: 1, size: ["a", "b", "c"] }], [REMEMBER, { unwind: "size" }], {
      limits: { items: 2 },
    });
    await shop.ok();
    shop.site.items = [{ id: 1, size: ["new", "b", "c"] }];
    expect((await shop.ok()).items.map(({ size }) => size)).toEqual(["new", "c"]);
  });

  test("an exporter gets an item once, though another destination keeps refusing it", async () => {
    const pipeline = [REMEMBER, { export: { to: "out.csv", encoding: "latin1" } }, { use: "my.mjs" }];
    const files = { "my.mjs": stage("for await (const { id } of items) console.log(JSON.stringify({ id }))") };
    const shop = await withItems(
      [{ id: "中" }, { id: 2 }, { id: 3 }],
      pipeline,
      { expect: { failed: "100%" }, limits: { items: 1 } },
      files,
    );
    expect((await nights(shop, 3)).map((night) => night.map(({ id }) => id))).toEqual([["中", 2], [3], []]);
  });

  test("retry pushes the member that was missing, after a reader has taken the others", async (context) => {
    const redis = await startRedis(context);
    const pipeline = [
      { unwind: "file_urls" },
      { files: { store: "files", required: true } },
      { export: { to: redis.url, fields: ["file_urls"] } },
    ];
    const shop = await withItems([{ file_urls: ["/a", "/b", "/c"] }], pipeline, {
      http: { retries: 0 },
      expect: { failed: "100%" },
    });
    Object.assign(shop.site.routes, { "/a": reply(500), "*": Buffer.from("x") });
    await shop.ok();
    await redis.client.del("shop:items");
    delete shop.site.routes["/a"];
    await shop.ok(["retry"]);
    expect(await redis.client.lrange("shop:items", 0, -1)).toEqual(['{"file_urls":"/a"}']);
  });
});

describe("what is dropped", () => {
  test("what a replay took out is given again by a later run", async () => {
    const exports = [{ export: "all.jsonl" }, { export: { ...SQLITE, live: true } }];
    const shop = await withItems(numbered(3), [REMEMBER, ...exports]);
    await shop.ok(["-o", "peek.csv"]);
    shop.write("shop.yaml", { ...shop.crawl, pipeline: [REMEMBER, { filter: "id != 2" }, ...exports] });
    await shop.ok(["replay"]);
    shop.write("shop.yaml", shop.crawl);
    await shop.ok();
    expect([shop.lines("all.jsonl"), rowsInSqlite(shop.path("out.sqlite"))].map(ids)).toEqual([range(3), range(3)]);
  });

  test("replay can mend repeats with dedupe and a key", async () => {
    const shop = await withItems(
      [
        { id: 1, n: 1 },
        { id: 1, n: 2 },
      ],
      [{ export: SQLITE }],
    );
    await shop.ok();
    shop.write("shop.yaml", {
      ...shop.crawl,
      pipeline: [{ dedupe: { key: "id" } }, { export: { ...SQLITE, key: "id" } }],
    });
    await shop.ok(["replay"]);
    expect(rowsInSqlite(shop.path("out.sqlite"))).toEqual([{ id: 1, n: 1 }]);
  });

  test("once reads a page again whose row validate dropped, and gives only that row", async () => {
    const shop = await withItems([{ id: 1, price: 5 }, { id: 2 }], [{ validate: { required: "price" } }]);
    shop.write("shop.yaml", { ...shop.crawl, pages: { page: { ...shop.crawl.pages.page, once: true } } });
    expect((await nights(shop, 2)).map(ids)).toEqual([[1], []]);
    shop.site.items = [
      { id: 0, price: 1 },
      { id: 1, price: 5 },
      { id: 2, price: 6 },
    ];
    expect([(await nights(shop, 2)).map(ids), shop.site.hits("/")]).toEqual([[[0, 2], []], 3]);
  });

  test("a module that passes nothing on to an export is no exporter", async () => {
    const files = { "my.mjs": stage("for await (const item of items);"), "out.json": '[{"id":1}]' };
    const shop = await withItems(numbered(6), [{ use: "my.mjs" }, { export: "out.json" }], {}, files);
    const { code, stats } = await shop.run();
    expect([code, stats.items.kept, shop.json("out.json")]).toEqual([1, 0, [{ id: 1 }]]);
  });
});

describe("files", () => {
  test("appended batches count on, though the first has been moved away", async () => {
    const shop = await withItems(numbered(6), [{ export: { to: "out/{{ $batch }}.jsonl", batch: 2, append: true } }]);
    await shop.ok();
    rmSync(shop.path("out/1.jsonl"));
    shop.site.items = numbered(6, 7);
    await shop.ok();
    expect(shop.list("out").map((name) => [name, ids(shop.lines(`out/${name}`))])).toEqual(
      [2, 3, 4, 5, 6].map((number) => [`${number}.jsonl`, [2 * number - 1, 2 * number]]),
    );
  });

  test("retry appends nothing twice, though a replay wrote elsewhere in between", async () => {
    const site = await serveShop(12, { "/p/3": reply(500) });
    const shop = project(shopCrawl(site, { http: { retries: 0 } }));
    await shop.ok(["-o", "all.jsonl"]);
    await shop.ok(["replay", "-O", "a.csv"]);
    delete site.routes["/p/3"];
    await shop.ok(["retry", "-o", shop.path("all.jsonl")]);
    expect(ids(shop.lines("all.jsonl"))).toEqual(range(12));
  });

  test("replay does not append other columns to a CSV", async () => {
    const shop = await withItems([{ id: 1, n: 1 }], [{ export: { to: "all.csv", append: true } }]);
    await nights(shop, 2);
    shop.write("shop.yaml", { ...shop.crawl, pipeline: [{ export: { to: "all.csv", append: true, fields: ["n"] } }] });
    expect(await shop.run(["replay"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("its columns are id, n"),
    });
  });

  test("a second crawl that writes the same file is refused", async () => {
    const [slow, quick] = [await stalledShop(5), await serveShop(2)];
    const pipeline = [{ export: "out/all.json" }];
    const shop = project(shopCrawl(slow, { pipeline }), { "other.yaml": shopCrawl(quick, { pipeline }) });
    const first = shop.start();
    await until(() => slow.hits("/p/5"));
    expect(await shop.command(["other.yaml"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("Another crawl is writing out/all.json"),
    });
    slow.open();
    expect([(await first.done).code, ids(shop.json("out/all.json")), shop.list("out")]).toEqual([
      0,
      range(5),
      ["all.json"],
    ]);
  });

  test("large items are read and written a few at a time, also after a kill", { timeout: 300_000 }, async () => {
    const text = "x".repeat(2_200_000);
    const site = await serveShop(260, { "*": ({ path }) => `<h1>${path.slice(3)}</h1><p>${text}` });
    const stall = stage("await new Promise(() => setInterval(() => {}, 1000))");
    const crawl = (pipeline) => shopCrawl(site, { pipeline }, { fields: { text: "p" } });
    const shop = project(crawl([{ use: "my.mjs" }]), { "my.mjs": stall });
    const first = shop.start();
    await until(
      () => shop.has(".runcrawl/shop/status.json") && shop.json(".runcrawl/shop/status.json").report.pages.read > 260,
    );
    await kill(first);
    shop.write("shop.yaml", crawl([{ export: "out.jsonl.gz" }]));
    const { stats } = await shop.ok([], { NODE_OPTIONS: "--max-old-space-size=200" });
    expect([stats.wasResumed, stats.files[0].items]).toEqual([true, 260]);
  });
});

describe("publishing", () => {
  test("failed runs leave a database untouched", async () => {
    const site = await serveShop(20);
    const crawl = (more) => shopCrawl(site, { pipeline: [{ export: SQLITE }], ...more }, { once: true });
    const shop = project(crawl({ expect: { items: 21 } }));
    expect([(await shop.run()).code, (await shop.run()).code, shop.has("out.sqlite")]).toEqual([1, 1, false]);
    shop.write("shop.yaml", crawl());
    await shop.ok();
    expect(ids(rowsInSqlite(shop.path("out.sqlite")))).toEqual(range(20));
  });

  test("a keyed table keeps its good values through a failed run", async () => {
    const shop = await withItems([{ id: 1, price: 5 }], [{ export: { ...SQLITE, key: "id" } }], {
      expect: { filled: { price: "90%" } },
    });
    await shop.ok();
    shop.site.items = [{ id: 1 }];
    const { code, stderr } = await shop.run();
    expect([code, stderr, rowsInSqlite(shop.path("out.sqlite"))]).toEqual([
      1,
      expect.stringContaining("Nothing was published"),
      [{ id: 1, price: 5 }],
    ]);
  });

  test("a live database has the rows of a failed run, and the next does not repeat them", async () => {
    const shop = await withItems(numbered(3), [REMEMBER, { export: { ...SQLITE, live: true } }], {
      expect: { items: 4 },
    });
    expect([(await shop.run()).code, ids(rowsInSqlite(shop.path("out.sqlite")))]).toEqual([1, range(3)]);
    shop.site.items = numbered(4);
    await shop.ok();
    expect(ids(rowsInSqlite(shop.path("out.sqlite")))).toEqual(range(4));
  });

  test("replay puts the rows of an edited pipeline in the place of the run's own", async (context) => {
    const [redis, mongo] = await Promise.all([startRedis(context), startMongo(context)]);
    const exports = [SQLITE, redis.url, mongo.url].map((to) => ({ export: to }));
    const shop = await withItems(
      [1, 2].map((id) => ({ id, size: ["S", "M"] })),
      exports,
      {},
      { "my.mjs": stage(MODULES["yields copies"]) },
    );
    const stored = async () =>
      [
        rowsInSqlite(shop.path("out.sqlite")),
        (await redis.client.lrange("shop:items", 0, -1)).map((json) => JSON.parse(json)),
        await mongo.documents("shop"),
      ].map(ids);
    await shop.ok();
    await shop.ok();
    for (const [added, expected] of [
      [{ use: "my.mjs" }, [1, 1, 2, 2]],
      [{ unwind: "size" }, [1, 1, 1, 2, 2, 2]],
      [{ filter: "id = 1" }, [1, 1, 2]],
    ]) {
      shop.write("shop.yaml", { ...shop.crawl, pipeline: [added, ...exports] });
      await shop.ok(["replay"]);
      expect(await stored()).toEqual([expected, expected, expected]);
    }
  });

  test("a row that its reader has taken from a Redis list is not pushed again", async (context) => {
    const redis = await startRedis(context);
    const shop = await withItems(numbered(2), [{ export: redis.url }]);
    await shop.ok();
    await redis.client.lpop("shop:items");
    shop.write("shop.yaml", { ...shop.crawl, pipeline: [{ set: { a: 1 } }, { export: redis.url }] });
    await shop.ok(["replay"]);
    expect(await redis.client.lrange("shop:items", 0, -1)).toEqual(['{"id":2,"a":1}']);
  });

  test("a Redis list that is not live is written in one step", async (context) => {
    const redis = await startRedis(context);
    const shop = await withItems(numbered(1200), [{ export: { to: redis.url, live: false } }], {
      expect: { items: 1201 },
    });
    expect([(await shop.run()).code, await redis.client.keys("*")]).toEqual([1, []]);
    shop.write("shop.yaml", { ...shop.crawl, expect: {} });
    await shop.ok(["replay"]);
    expect([await redis.client.llen("shop:items"), await redis.client.info("commandstats")]).toEqual([
      1200,
      expect.stringContaining("cmdstat_exec:calls=1,"),
    ]);
  });

  test("a MongoDB replica set is written in one transaction", async (context) => {
    const mongo = await startMongo(context, true);
    const shop = await withItems(numbered(1200), [{ export: mongo.url }]);
    await shop.ok();
    const { transactions } = await mongo.database.admin().serverStatus();
    await shop.ok(["replay"]);
    expect([Number(transactions.totalCommitted), ids(await mongo.documents("shop"))]).toEqual([1, range(1200)]);
  });

  test.for([false, true])("no document is lost when mongod is killed; live: %s", async (live, context) => {
    const [mongo, site] = [await startMongo(context), await stalledShop(50)];
    const shop = project(shopCrawl(site, { pipeline: [{ export: { to: mongo.url, live } }] }));
    const run = shop.start();
    await until(async () => site.hits("/p/4") && (!live || (await mongo.documents("shop")).length === 3));
    await mongo.kill();
    await mongo.start();
    site.open();
    expect((await run.done).code).toBe(0);
    await mongo.kill();
    await mongo.start();
    expect(ids(await mongo.documents("shop"))).toEqual(range(50));
  });

  const LISTENER = `import { appendFileSync, existsSync } from "node:fs";
    export default (options, context) => {
      let count = 0;
      context.onEnd(({ published }) => existsSync("die") ? process.kill(process.pid, "SIGKILL") : appendFileSync("ends", published + " " + count + "\\n"));
      return async function* (items) { for await (const item of items) { count++; yield item; } };
    }`;

  test("a module learns whether the run was published", async () => {
    const shop = await withItems(numbered(3), [{ use: "my.mjs" }], { expect: { items: 2 } }, { "my.mjs": LISTENER });
    await shop.ok();
    await shop.ok(["--limit", "2"]);
    shop.site.items = numbered(1);
    await shop.run();
    expect(shop.read("ends")).toBe("true 3\nfalse 2\nfalse 1\n");
  });

  test("after a kill while publishing, the same command prints every item again, and stores none twice", async () => {
    const pipeline = [REMEMBER, { use: "my.mjs" }, { export: "all.jsonl" }, { export: SQLITE }, { export: "-" }];
    const shop = await withItems(numbered(300), pipeline, {}, { "my.mjs": LISTENER, die: "" });
    expect((await shop.run()).signal).toBe("SIGKILL");
    rmSync(shop.path("die"));
    const { items } = await shop.ok();
    expect([items, shop.lines("all.jsonl"), rowsInSqlite(shop.path("out.sqlite"))].map(ids)).toEqual(
      Array(3).fill(range(300)),
    );
    expect([shop.read("ends"), shop.site.hits("/"), (await shop.ok()).items]).toEqual(["true 300\n", 1, []]);
  });
});

describe("an item that a destination cannot take", () => {
  const nested = (depth) => (depth === 0 ? 1 : { a: nested(depth - 1) });

  test("fails alone in MongoDB, by its URL and field; a large integer is a long", async (context) => {
    const mongo = await startMongo(context);
    const bad = ["x".repeat(17_000_000), nested(200), { "a\0b": 1 }, { _bsontype: "Long" }];
    const site = await serveShop(50, {
      "*": ({ path }) => ({ id: 3_000_000_000 + Number(path.slice(3)), data: bad[path.slice(3) - 1] ?? nested(160) }),
    });
    const crawl = (failed) => ({
      start: site.url,
      pages: {
        list: { follow: { select: "a", to: "product" } },
        product: { fields: { id: { select: "$.id", type: "integer" }, data: "$.data" } },
      },
      pipeline: [{ export: { to: mongo.url, key: "id" } }],
      expect: { failed },
    });
    const shop = project(crawl("5%"));
    expect(await shop.run()).toMatchObject({ code: 1, stderr: expect.stringContaining("4 of 50 items failed") });
    shop.write("shop.yaml", crawl("10%"));
    const { stats } = await shop.ok(["replay"]);
    expect(
      stats.failedItems.map(({ url, cause }) => `${new URL(url).pathname} ${cause.split(" ", 1)[0]}`).toSorted(),
    ).toEqual(range(4).map((id) => `/p/${id} data`));
    expect([
      stats.items.kept,
      await mongo.database.collection("shop").countDocuments({ id: { $type: "long" } }),
    ]).toEqual([46, 46]);
  });

  test("is tried again by later runs, for that destination only", async () => {
    const items = range(20).map((id) => ({ id, price: id === 7 ? null : 5 }));
    const shop = await withItems(items, [REMEMBER, { export: SQLITE }, { export: "all.jsonl" }]);
    rowsInSqlite(shop.path("out.sqlite"), "CREATE TABLE items (id, price NOT NULL)");
    expect((await shop.ok()).stderr).toContain("NOT NULL constraint failed: items.price");
    items[6].price = 6;
    await shop.ok();
    expect([rowsInSqlite(shop.path("out.sqlite")), shop.lines("all.jsonl")].map(ids)).toEqual([range(20), range(20)]);
  });

  test("fails the run even if only publishing shows it, and replay mends that", async (context) => {
    const mongo = await startMongo(context);
    await mongo.database.createCollection("shop", {
      validator: { $jsonSchema: { properties: { id: { maximum: 2 } } } },
    });
    const shop = await withItems(numbered(4), [{ export: mongo.url }]);
    expect(await shop.run()).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("2 refused: MongoDB refuses id"),
    });
    await mongo.database.command({ collMod: "shop", validator: {} });
    await shop.ok(["replay"]);
    expect(ids(await mongo.documents("shop"))).toEqual(range(4));
  });
});

describe("a state belongs to one crawl file", () => {
  async function twins(more = {}) {
    const [us, de] = [await serveShop(2), await serveShop(2)];
    const crawl = (site) => shopCrawl(site, { pipeline: [REMEMBER], ...more });
    const shop = project(undefined, { "us/shop.yaml": crawl(us), "de/shop.yaml": crawl(de) });
    const count = async (...args) => {
      const { code, stdout, stderr } = await shop.command(args);
      return code === 0 ? stdout.split("\n").length - 1 : stderr;
    };
    return { shop, us, de, count };
  }

  test("two files of one name have a state each, and keep it when they are moved", async () => {
    const { shop, de, count } = await twins();
    expect([await count("us/shop.yaml"), await count("de/shop.yaml")]).toEqual([2, 2]);
    for (const name of ["us", "de"]) renameSync(shop.path(name), shop.path(`${name}-moved`));
    de.count = 3;
    expect([await count("de-moved/shop.yaml"), await count("us-moved/shop.yaml")]).toEqual([1, 0]);
  });

  test("a state whose file is gone is not guessed to be another crawl's", async () => {
    const { shop, count } = await twins();
    await count("us/shop.yaml");
    rmSync(shop.path("us/shop.yaml"));
    expect(await count("de/shop.yaml")).toContain("run it once with --state .runcrawl/shop");
    expect([await count("de/shop.yaml", "--state", ".runcrawl/shop"), await count("de/shop.yaml")]).toEqual([0, 0]);
  });

  test("two files that give one name are refused", async () => {
    const { count } = await twins({ name: "shop" });
    expect([await count("us/shop.yaml"), await count("de/shop.yaml")]).toEqual([
      2,
      expect.stringContaining("belongs to us/shop.yaml, which has the name shop too"),
    ]);
  });

  test("a run that is resumed in another folder pushes nothing twice", async (context) => {
    const [redis, site] = [await startRedis(context), await stalledShop(50)];
    const [shop, moved] = [project(shopCrawl(site, { pipeline: [{ export: redis.url }] })), project()];
    const first = shop.start();
    await until(async () => (await redis.client.llen("shop:items")) === 3);
    await kill(first);
    cpSync(shop.folder, moved.folder, { recursive: true });
    site.open();
    await moved.ok();
    expect(await redis.client.llen("shop:items")).toBe(50);
  });
});

describe("recordings", () => {
  test("masking leaves the items' JSON whole", async () => {
    const shop = await withItems([{ site: "https://a.example", mail: "i@a.example" }], []);
    expect([
      (await shop.command(["test", "--record", "shop.yaml"])).code,
      shop.read("shop.recording/items.json"),
    ]).toEqual([0, expect.stringContaining("i@a.example")]);
  });

  test("a key that a page gave, and that was sent back as a credential, is masked", async () => {
    const key = "k3y/0123+456789";
    const site = await serve({
      "/": `<b>${key}</b>`,
      "/api": ({ headers }) => (headers.authorization === `Bearer ${key}` ? { id: 1 } : reply(403)),
    });
    const follow = {
      url: "/api",
      to: "api",
      carry: { _token: "b" },
      headers: { Authorization: "Bearer {{ _token }}" },
      form: { token: "{{ _token }}" },
    };
    const shop = project({ start: site.url, pages: { home: { follow }, api: { fields: { id: "$.id" } } } });
    expect([
      (await shop.command(["test", "--record", "shop.yaml"])).code,
      (await shop.command(["test", "shop.yaml"])).code,
    ]).toEqual([0, 0]);
    const recorded = shop
      .list("shop.recording")
      .map((name) => shop.read(`shop.recording/${name}`))
      .join("");
    expect([recorded.includes("456789"), recorded.includes('"id": 1')]).toEqual([false, true]);
  });
});
