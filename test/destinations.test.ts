import { execFileSync, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { DatabaseSync } from "node:sqlite";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { xlsx } from "../src/formats/xlsx.ts";
import { parseLines, project, until, withItems } from "./support/command.ts";
import { startGcs } from "./support/gcs.ts";
import { jpeg } from "./support/pictures.ts";
import { need } from "./support/programs.ts";
import { startMongo, startRedis, startS3 } from "./support/servers.ts";
import { freePort, ids, range, reply, serve, serveShop, shopCrawl } from "./support/site.ts";

/** Runs Python that prints one JSON value. */
function python(context, modules, code, cwd) {
  const program = need(context, "python3");
  const prelude = `import json, ${modules}\n`;
  if (!process.env.CI && spawnSync(program, ["-c", prelude]).status !== 0) context.skip(`Python lacks ${modules}`);
  return JSON.parse(execFileSync(program, ["-c", prelude + code], { cwd, encoding: "utf8", maxBuffer: 1e8 }));
}

const TYPED = {
  each: "li",
  fields: {
    name: "b",
    price: { select: "i", type: "price" },
    count: { select: "u", type: "integer" },
    sale: { select: "s", type: "exists" },
    day: { select: "time", type: "date" },
    tags: { select: "em", all: true },
  },
};
const ROWS =
  "<li><b>=1+1 &lt;é&gt; _x0041_</b><li><b>007</b><i>$1.50</i><u>3000000000</u><s></s><time>2026-03-04</time><em>a</em><em>b</em>";

async function typedShop(pipeline) {
  const crawl = { start: `${(await serve({ "/": ROWS })).url}/`, pages: { list: TYPED }, pipeline };
  return Object.assign(project(crawl), { crawl });
}

describe("formats", () => {
  test.for(["pickle", "marshal"])("Python loads any items from %s, also appended", async (format, context) => {
    const scalar = fc.oneof(
      fc.boolean(),
      fc.integer(),
      fc.maxSafeInteger(),
      fc.double({ noNaN: true, min: -1e15, max: 1e15 }).map((n) => n + 0),
      fc.string({ unit: "grapheme" }).map((text) => `a${text}z`),
    );
    const shape = fc.record({ a: scalar, b: fc.array(fc.record({ 键: fc.option(scalar) }), { minLength: 1 }) });
    const items = (await fc.sample(shape, { numRuns: 200 })).map((item) => JSON.parse(JSON.stringify(item)));
    const shop = await withItems(items, []);
    for (const _ of range(2)) await shop.ok(["-o", `out.${format}`]);
    const code = `f = open("out.${format}", "rb"); print(json.dumps([${format}.load(f) for _ in range(400)] + [len(f.read())]))`;
    expect(python(context, format, code, shop.folder)).toEqual([...items, ...items, 0]);
  });

  test("xlsx keeps numbers, truth values and days as such, and text as text", async (context) => {
    const shop = await typedShop([{ export: "out.xlsx" }]);
    await shop.ok();
    const code =
      'print(json.dumps([[[c.data_type, openpyxl.utils.escape.unescape(str(c.value))] for c in row if c.value is not None] for row in openpyxl.load_workbook("out.xlsx").active][1:]))';
    expect(python(context, "openpyxl, openpyxl.utils.escape", code, shop.folder)).toEqual([
      [
        ["s", "=1+1 <é> _x0041_"],
        ["b", "False"],
        ["s", "[]"],
      ],
      [
        ["s", "007"],
        ["n", "1.5"],
        ["n", "3000000000"],
        ["b", "True"],
        ["d", "2026-03-04 00:00:00"],
        ["s", '["a","b"]'],
      ],
    ]);
  });

  test("xlsx refuses what a cell cannot hold", async () => {
    const shop = await withItems([{ text: "x".repeat(40_000) }], [{ export: "out.xlsx" }]);
    expect(await shop.run()).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("text is longer than the 32,767 characters"),
    });
    const writer = await xlsx.open(async () => {}, { columns: new Map([["a", "any"]]), encoding: "utf-8" });
    await expect(writer.write(Array.from({ length: 1_048_576 }))).rejects.toThrow("A sheet holds 1,048,575 items");
  });

  test("Parquet has the crawl file's types, whatever the first rows hold", async (context) => {
    const shop = await typedShop([{ export: "out.parquet" }]);
    await shop.ok();
    const read = (folder) =>
      python(
        context,
        "pyarrow.parquet",
        't = pyarrow.parquet.read_table("out.parquet"); print(json.dumps([[str(f.type) for f in t.schema], t.to_pylist()]))',
        folder,
      );
    const [types, rows] = read(shop.folder);
    expect(types).toEqual(["string", "double", "int64", "bool", "string", "list<element: string>"]);
    expect(rows).toEqual([
      { name: "=1+1 <é> _x0041_", price: null, count: null, sale: false, day: null, tags: [] },
      { name: "007", price: 1.5, count: 3e9, sale: true, day: "2026-03-04", tags: ["a", "b"] },
    ]);
    const many = await withItems(
      range(45_000).map((id) => ({ id })),
      [{ export: "out.parquet" }],
    );
    await many.ok();
    expect(ids(read(many.folder)[1])).toEqual(range(45_000));
  });
});

describe("databases", () => {
  const query = (shop, sql) => {
    const database = new DatabaseSync(shop.path("out.sqlite"));
    const rows = database.prepare(sql).all();
    database.close();
    return rows.map((row) => ({ ...row }));
  };

  test("SQLite has typed columns, gains one for a new field, and a replay repeats no row", async () => {
    const shop = await typedShop([{ export: "out.sqlite" }]);
    await shop.ok(["--limit", "1"]);
    await shop.ok();
    await shop.ok(["replay"]);
    expect(query(shop, "SELECT type FROM pragma_table_info('shop')").map(({ type }) => type)).toEqual([
      "TEXT",
      "REAL",
      "INTEGER",
      "BOOLEAN",
      "TEXT",
      "TEXT",
    ]);
    shop.write("shop.yaml", { ...shop.crawl, pipeline: [{ set: { 'new "one"': 1 } }, ...shop.crawl.pipeline] });
    await shop.ok();
    const rows = query(shop, "SELECT * FROM shop");
    expect([rows.length, rows[3]]).toEqual([
      4,
      { name: "007", price: 1.5, count: 3e9, sale: 1, day: "2026-03-04", tags: '["a","b"]', 'new "one"': 1 },
    ]);
  });

  test("key makes an upsert in SQLite and MongoDB, and an empty key equals nothing", async (context) => {
    const mongo = await startMongo(context);
    const pipeline = ["out.sqlite", mongo.url].map((to) => ({ export: { to, key: "id", table: "things" } }));
    const shop = await withItems(
      [
        { id: 1, "a.b": "old" },
        { id: { $ne: 0 }, "a.b": "$id" },
        { id: null, "a.b": "x" },
      ],
      pipeline,
    );
    await shop.ok();
    await mongo.database.collection("things").updateOne({ id: 1 }, { $set: { mine: true } });
    shop.site.items = [
      { id: 1, "a.b": "new" },
      { id: null, "a.b": "y" },
    ];
    await shop.ok();
    await shop.ok(["replay"]);
    expect(query(shop, "SELECT * FROM things").map((row) => row["a.b"])).toEqual(["new", "$id", "x", "y"]);
    expect(await mongo.documents("things")).toMatchObject([
      { id: 1, "a.b": "new", mine: true },
      { "a.b": "$id" },
      { "a.b": "x" },
      { "a.b": "y" },
    ]);
  });

  test("a Redis list holds one JSON object an entry, as scrapy-redis's does", async (context) => {
    const redis = await startRedis(context);
    const shop = await withItems([{ id: 1 }, { id: 1 }], [{ export: redis.url }]);
    const { stderr } = await shop.ok();
    expect([await redis.client.lpop("shop:items", 9), stderr.includes("hunter22")]).toEqual([
      ['{"id":1}', '{"id":1}'],
      false,
    ]);
    await shop.ok(["retry"]);
    expect(await redis.client.llen("shop:items")).toBe(0);
  });

  test.for(["redis://:hunter22@HOST", "mongodb://ann:hunter22@HOST/data?serverSelectionTimeoutMS=300"])(
    "an unreachable %s stops the run before the first page",
    async (target) => {
      const shop = await withItems([{ id: 1 }], [{ export: target.replace("HOST", `127.0.0.1:${await freePort()}`) }]);
      expect(await shop.run()).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(/^Cannot .*:\*\*\*@127.*ECONNREFUSED/),
      });
      expect(shop.site.requests).toEqual([]);
    },
  );

  test("a destination that goes away is retried, and then the run stops with nothing lost", async (context) => {
    const redis = await startRedis(context, ["--appendonly", "yes", "--appendfsync", "always"]);
    const gate = {};
    gate.promise = new Promise((resolve) => (gate.resolve = resolve));
    const site = await serveShop(20, { "/p/11": () => gate.promise });
    const shop = project(shopCrawl(site, { pipeline: [{ export: redis.url }] }));
    const running = shop.run();
    await until(async () => (await redis.client.llen("shop:items")) === 19);
    await redis.kill();
    gate.resolve("<h1>11</h1>");
    expect(await running).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/Trying again.*Cannot write to redis.*run the same command again/s),
    });
    await redis.start();
    await shop.ok();
    expect(ids((await redis.client.lrange("shop:items", 0, -1)).map((text) => JSON.parse(text)))).toEqual(range(20));
  });
});

describe("buckets", () => {
  async function check(scheme, env, objectAt) {
    const [photo, large] = [await jpeg(), randomBytes(17 * 1024 ** 2)];
    const root = `${scheme}://data/crawls`;
    const pipeline = [
      { images: { store: root, path: "a b/{{ $file.name }}.jpg", thumbs: { t: [9, 9] } } },
      { files: { store: `${root}/`, path: "large.bin" } },
      { export: { to: `${root}/out.jsonl`, append: true } },
    ];
    const shop = await withItems([{ image_urls: "/图", file_urls: "/large" }], pipeline);
    Object.assign(shop.site.routes, { "/%E5%9B%BE": photo, "/large": large });
    for (const _ of range(2)) await shop.ok([], env);
    const [image, thumb, file, out] = await Promise.all(
      ["a b/图.jpg", "thumbs/t/a b/图.jpg", "large.bin", "out.jsonl"].map((path) => objectAt(`crawls/${path}`)),
    );
    expect([image.bytes.equals(photo), file.bytes.equals(large), image.type, thumb.type, out.type]).toEqual([
      true,
      true,
      "image/jpeg",
      "image/jpeg",
      "application/x-ndjson",
    ]);
    expect(parseLines(String(out.bytes)).map(({ images, files }) => [images[0].status, files[0].status])).toEqual([
      ["downloaded", "downloaded"],
      ["uptodate", "uptodate"],
    ]);
    pipeline[0].images.expires = 0;
    shop.write("shop.yaml", shop.crawl);
    expect((await shop.ok([], env)).stats.stages[0].media.downloaded).toBe(1);
    const requests = shop.site.requests.length;
    expect(
      await shop.run(
        ["-O", `${scheme}://other/out.csv`],
        scheme === "s3" ? { ...env, AWS_SECRET_ACCESS_KEY: "wrong" } : env,
      ),
    ).toMatchObject({ code: 1, stderr: expect.stringContaining(`Cannot write to ${scheme}://`) });
    expect(shop.site.requests).toHaveLength(requests);
  }

  test("S3 is a media store and an export target", async (context) => {
    const { client, env } = await startS3(context);
    await check("s3", env, async (Key) => {
      const { Body, ContentType } = await client.getObject({ Bucket: "data", Key });
      return { bytes: Buffer.from(await Body.transformToByteArray()), type: ContentType };
    });
    expect((await client.headObject({ Bucket: "data", Key: "crawls/large.bin" })).ETag).toMatch(/-3"$/);
  });

  test("so is Cloud Storage", async () => {
    const { objects, env } = await startGcs("data");
    await check("gs", env, (name) => ({
      bytes: objects.get(name).bytes,
      type: objects.get(name).metadata.contentType,
    }));
    expect(objects.size).toBe(4);
  });
});

test("a plain crawl loads none of the destinations' packages", async () => {
  const spy = 'process.on("exit", () => console.error(Object.keys(require.cache).join("\\n")));';
  const hooks =
    'import { appendFileSync } from "node:fs"; export const load = (url, context, next) => (appendFileSync("loaded", url + "\\n"), next(url, context));';
  const shop = await withItems(
    [{ id: 1 }],
    [{ export: "out.jsonl" }],
    {},
    {
      "spy.cjs": `${spy} require("module").register("./hooks.mjs", require("url").pathToFileURL(__filename));`,
      "hooks.mjs": hooks,
    },
  );
  const loaded = (await shop.ok([], { NODE_OPTIONS: "--require ./spy.cjs" })).stderr + shop.read("loaded");
  expect(loaded).toMatch(/cli\.js/);
  expect(loaded).not.toMatch(/mongodb|ioredis|bullmq|\/s3-|google|hyparquet|yazl|sharp|xmlbuilder|fast-csv/);
});

test("an S3 service that is named in the AWS config file, and takes the bucket only in the host", async () => {
  const stored = new Map();
  const service = await serve({
    "*": ({ method, path, headers, body }) => {
      if (!headers.host.startsWith("data.") || Object.keys(headers).some((name) => name.includes("checksum")))
        return reply(400);
      if (method === "PUT") stored.set(path, body);
      return reply(method === "HEAD" && path !== "/" && !stored.has(path) ? 404 : 200);
    },
  });
  const shop = await withItems(
    [{ id: 1 }],
    [{ export: "s3://data/out.jsonl" }],
    {},
    {
      config: `[default]\nendpoint_url = http://s3.localhost:${service.port}\n`,
      // Not every system's resolver knows that these names are loopback.
      "hosts.cjs":
        "const { lookup } = require('dns'); require('dns').lookup = (_, ...rest) => lookup('127.0.0.1', ...rest);",
    },
  );
  await shop.ok([], {
    AWS_CONFIG_FILE: shop.path("config"),
    AWS_ACCESS_KEY_ID: "a",
    AWS_SECRET_ACCESS_KEY: "b",
    AWS_EC2_METADATA_DISABLED: "true",
    NODE_OPTIONS: "-r ./hosts.cjs",
  });
  expect(stored.get("/out.jsonl")).toBe('{"id":1}\n');
});

test("a SQLite table may be renamed, or have very large ids of its own", async () => {
  const id = "1234567890123456789";
  const shop = await withItems([{ id, name: "a" }], [{ export: { to: "out.sqlite", table: "goods", key: "id" } }]);
  await shop.ok();
  using database = new DatabaseSync(shop.path("out.sqlite"));
  database.exec("ALTER TABLE goods RENAME TO old_goods; CREATE TABLE goods (id INTEGER PRIMARY KEY, name TEXT)");
  for (const _ of range(2)) await shop.ok();
  expect(database.prepare("SELECT CAST(id AS TEXT) AS id, name FROM goods").all()).toEqual([{ id, name: "a" }]);
});

test("MongoDB holds the last item of each key, whether it was new, the same or changed", async (context) => {
  const mongo = await startMongo(context);
  const item = fc.record(
    { shop: fc.constantFrom("a", "1", 1, 2 ** 40), sku: fc.nat(5), price: fc.constantFrom(1, 2.5, null, [1]) },
    { noNullPrototype: true },
  );
  const nights = await fc.sample(fc.array(item, { minLength: 20, maxLength: 30 }), { numRuns: 4 });
  const shop = await withItems(nights[0], [{ export: { to: mongo.url, table: "goods", key: ["shop", "sku"] } }]);
  const expected = new Map();
  for (const night of nights) {
    shop.site.items = night;
    await shop.ok();
    for (const one of night)
      expected.set(JSON.stringify([one.shop, one.sku]), JSON.stringify([one.shop, one.sku, one.price]));
    const stored = await mongo.database.collection("goods").find().toArray();
    expect(stored.map((one) => JSON.stringify([one.shop, one.sku, one.price])).toSorted()).toEqual(
      [...expected.values()].toSorted(),
    );
  }
});

test("two crawls that add the same keys to MongoDB at once leave one document for each", async (context) => {
  const mongo = await startMongo(context);
  const shop = await withItems(
    range(2000).map((id) => ({ id })),
    [],
  );
  for (const name of ["one", "two"])
    shop.write(`both/${name}.yaml`, {
      ...shop.crawl,
      pipeline: [{ set: { [name]: true } }, { export: { to: mongo.url, table: "goods", key: "id" } }],
    });
  expect((await shop.command(["both"])).code).toBe(0);
  const stored = await mongo.documents("goods");
  expect([stored.length, stored.every(({ one, two }) => one && two)]).toEqual([2000, true]);
  await mongo.database.collection("goods").updateOne({ id: 1 }, { $set: { id: "edited" } });
  expect((await shop.command(["both/one.yaml"])).code).toBe(0);
  expect(await mongo.documents("goods")).toHaveLength(2001);
});
