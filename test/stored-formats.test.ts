// What released versions stored opens whole. Each snapshot in test/stored is a project folder, named by its state's format.
// RELEASED_CLI=PATH/dist/cli.js has a release of that format write them anew: 1.0.1 for format 1, and 2.0.0 for format 2.
import { readFileSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { launch, project, until } from "./support/command.ts";
import { rowsInSqlite } from "./support/readers.ts";
import { startRedis } from "./support/servers.ts";
import { ids, range, reply, serve } from "./support/site.ts";

/** The stored URLs hold it. */
const PORT = 28_431;
const SQLITE = { export: { to: "out.sqlite", table: "items" } };

async function serveSite(count) {
  const site = await serve(
    {
      "/": () =>
        range(site.count)
          .map((id) => `<p><b>${id}</b><a href=/p/${id}>x</a>`)
          .join(""),
      "/p/2": reply(500),
      "*": ({ path }) =>
        path.startsWith("/f/") ? Buffer.from(path) : `<h1>one</h1><i>S</i><i>M</i><a href=/f${path}>x</a>`,
    },
    { port: PORT },
  );
  return Object.assign(site, { count });
}

function crawlOf(pipeline, once = false) {
  const fields = { title: "h1", size: { select: "i", all: true }, file_urls: "a::attr(href)" };
  const follow = { each: "p", select: "a", carry: { id: "b" }, optional: true, to: "product" };
  const pages = { list: { follow }, product: { once, fields } };
  return { start: `http://127.0.0.1:${PORT}/`, http: { retries: 0 }, expect: { failed: "100%" }, pages, pipeline };
}

/** `write` makes the snapshot, with the released command, and gives whatever a server holds. */
async function restore(name, write) {
  const file = join(import.meta.dirname, "stored", `${name}.json.gz`);
  if (process.env.RELEASED_CLI) {
    const old = project();
    const start = (args, env) =>
      launch(process.execPath, [process.env.RELEASED_CLI, ...args], { cwd: old.folder, env });
    const elsewhere = await write(old, start);
    const files = Object.fromEntries(old.list(".").map((path) => [path, old.bytes(path).toString("base64")]));
    writeFileSync(file, gzipSync(JSON.stringify({ files, elsewhere })));
  }
  const { files, elsewhere } = JSON.parse(String(gunzipSync(readFileSync(file))));
  const decoded = Object.entries(files).map(([path, base64]) => [path, Buffer.from(base64, "base64")]);
  return Object.assign(project(undefined, Object.fromEntries(decoded)), { elsewhere });
}

test("format 1: marks, stored files, batch numbers, the cache and a recording", async () => {
  const site = await serveSite(4);
  const shop = await restore("finished-1", async (old, start) => {
    const batches = { export: { to: "out/{{ $batch }}.jsonl", batch: 2 } };
    old.write(
      "shop.yaml",
      crawlOf([{ dedupe: { key: "id", remember: true } }, { files: { store: "files" } }, batches, SQLITE], true),
    );
    await start(["shop.yaml", "--cache"]).done;
    await start(["test", "--record", "shop.yaml"]).done;
  });
  site.requests.length = 0;
  expect((await shop.command(["status", "shop.yaml"])).stdout).toContain("4 kept");
  expect((await shop.command(["test", "shop.yaml"])).code).toBe(0);
  expect((await shop.ok(["--offline"])).stats.pages).toMatchObject({ read: 1, spared: 3 });
  expect(site.paths()).toEqual([]);
  rmSync(shop.path("out/1.jsonl"));
  site.count = 5;
  site.routes["/p/5"] = "<h1>five</h1><a href=/f/p/1>x</a>";
  await shop.ok();
  expect([shop.list("out"), site.paths().toSorted()]).toEqual([
    ["2.jsonl", "3.jsonl"],
    ["/", "/p/2", "/p/5"],
  ]);
  expect([shop.lines("out/3.jsonl"), rowsInSqlite(shop.path("out.sqlite"))].map(ids)).toEqual([[5], range(5)]);
});

test("format 1: a run that was cut off, with rows in its databases", async (context) => {
  const [site, redis] = [await serveSite(6), await startRedis(context)];
  const env = { REDIS: redis.url };
  const shop = await restore("cut-off-1", async (old, start) => {
    old.write(
      "shop.yaml",
      crawlOf([{ unwind: "size" }, { use: "my.mjs" }, { export: "out.json" }, SQLITE, { export: "${REDIS}" }], true),
    );
    old.write(
      "my.mjs",
      "export default () => async function* (items) { for await (const item of items) yield { ...item } }",
    );
    Object.assign(site.routes, { "/p/5": () => null, "/p/6": () => null });
    const { child, done } = start(["shop.yaml"], env);
    await until(async () => (await redis.client.llen("shop:items")) === 7);
    child.kill("SIGKILL");
    await done;
    for (const id of [5, 6]) delete site.routes[`/p/${id}`];
    const [set] = await redis.client.keys("runcrawl:*");
    return { set, members: await redis.client.smembers(set), list: await redis.client.lrange("shop:items", 0, -1) };
  });
  const { set, members, list } = shop.elsewhere;
  await redis.client.multi().flushall().sadd(set, members).rpush("shop:items", list).exec();
  const stored = async () =>
    [
      shop.json("out.json"),
      rowsInSqlite(shop.path("out.sqlite")),
      (await redis.client.lrange("shop:items", 0, -1)).map((json) => JSON.parse(json)),
    ].map(ids);
  site.requests.length = 0;
  // The snapshot has lain longer than a run may.
  await shop.ok(["--resume"], env);
  expect([site.paths().toSorted(), await stored()]).toEqual([
    ["/p/5", "/p/6"],
    Array(3).fill([1, 1, 2, 3, 3, 4, 4, 5, 5, 6, 6]),
  ]);
  delete site.routes["/p/2"];
  await shop.ok(["retry"], env);
  await shop.ok([], env);
  expect(await stored()).toEqual(Array(3).fill(range(6).flatMap((id) => [id, id])));
});

test("format 1: a run that was cut off while publishing", async () => {
  const site = await serveSite(3);
  const shop = await restore("publishing-1", async (old, start) => {
    const exports = [{ export: "a.jsonl" }, { export: { to: "b.jsonl", append: false } }];
    // A folder in the second file's place stops the release between the two.
    old.write(
      "my.mjs",
      'import fs from "node:fs"; export default () => async function* (items) { yield* items; fs.mkdirSync("b.jsonl") }',
    );
    old.write("shop.yaml", crawlOf([...exports, { use: "my.mjs" }], true));
    await start(["shop.yaml"]).done;
    rmdirSync(old.path("b.jsonl"));
    old.write("shop.yaml", crawlOf(exports, true));
  });
  site.requests.length = 0;
  expect([shop.has("a.jsonl"), shop.has("b.jsonl")]).toEqual([true, false]);
  await shop.ok();
  expect([site.paths(), ids(shop.lines("b.jsonl"))]).toEqual([[], range(3)]);
  await shop.ok();
  expect(ids(shop.lines("a.jsonl"))).toEqual(range(3));
});

test("format 2: what changes compares with, and the last run's edits to that", async () => {
  const site = await serveSite(0);
  const night = (prices) => (site.routes["/"] = Object.entries(prices).map(([id, price]) => ({ id, price })));
  const shop = await restore("changes-2", async (old, start) => {
    old.write("shop.yaml", {
      start: `http://127.0.0.1:${PORT}/`,
      pages: { list: { each: "$[*]", fields: { id: "$.id", price: "$.price" } } },
      pipeline: [{ changes: { key: "id" } }, { export: "out.jsonl" }],
    });
    for (const prices of [
      { a: 1, b: 1, c: 1, d: 1 },
      { a: 1, b: 2, d: 1, e: 1 },
    ]) {
      night(prices);
      await start(["shop.yaml"]).done;
    }
  });
  const told = (from) =>
    shop
      .lines("out.jsonl")
      .slice(from)
      .map(({ id, change, before }) => [id, change, before?.price]);
  night({ a: 1, b: 3, c: 1, e: 1 });
  await shop.ok();
  await shop.ok();
  expect(told(7)).toEqual([
    ["b", "changed", 2],
    ["c", "new", undefined],
    ["d", "gone", undefined],
  ]);
});
