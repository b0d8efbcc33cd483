import { expect, test } from "vitest";
import { counts, project, withItems } from "./support/command.ts";
import { startPostgres } from "./support/servers.ts";
import { range, serve, serveShop, shopCrawl } from "./support/site.ts";

test("columns are typed from the crawl file, text stays text, and a new field adds a column", async (context) => {
  const postgres = await startPostgres(context);
  const title = String.raw`a\N "b" \. '); DROP TABLE x; --`;
  const site = await serve({
    "/": `<h1>${title}</h1><p>$1.50</p><u>7</u><time>2026-03-04</time><i>x,"y"</i><i>NULL</i>`,
  });
  const fields = {
    Title: "h1",
    price: { select: "p", type: "price" },
    stock: { select: "u", type: "integer" },
    day: { select: "time", type: "date" },
    tags: { select: "i", all: true },
    isNew: { select: "b", type: "exists" },
    inner: { select: "body", fields: { text: "u" } },
  };
  const crawl = {
    start: site.url,
    pages: { page: { fields } },
    pipeline: [{ export: { to: postgres.url, table: "sales.items" } }],
  };
  const shop = project(crawl);
  expect((await shop.run()).stderr).toMatch(/schema "sales" does not exist/);
  await postgres.query("CREATE SCHEMA sales");
  expect((await shop.ok()).stderr).not.toContain("hunter22");
  expect(await postgres.rows("sales.items")).toEqual([
    {
      Title: title,
      price: "1.5",
      stock: "7",
      day: new Date("2026-03-04Z"),
      tags: ['x,"y"', "NULL"],
      isNew: false,
      inner: { text: "7" },
    },
  ]);
  fields.more = "u";
  shop.write("shop.yaml", crawl);
  await shop.ok();
  await shop.ok(["replay"]);
  expect((await postgres.rows("sales.items")).map(({ more }) => more)).toEqual([null, "7"]);
});

test("a key updates, a table's own columns and rules hold, and a refused row fails alone", async (context) => {
  const postgres = await startPostgres(context);
  await postgres.query(
    "CREATE TABLE shop (id int PRIMARY KEY, unitprice numeric CHECK (unitprice > 0), note text DEFAULT 'mine')",
  );
  const items = range(30).map((id) => ({ id, unitPrice: id === 7 ? -1 : id, name: "a\0\t\nb" }));
  const shop = await withItems([...items, { id: 1, unitPrice: 5 }], [{ export: { to: postgres.url, key: "id" } }]);
  expect(counts((await shop.ok()).stats.stages[0].dropped)).toEqual({
    'PostgreSQL refuses it: new row for relation "shop" violates check constraint "shop_unitprice_check"': 1,
  });
  await postgres.query("UPDATE shop SET note = 'edited' WHERE id = 2");
  shop.site.items[1].unitPrice = 9;
  await shop.ok();
  expect(await postgres.rows("shop")).toHaveLength(29);
  expect(await postgres.query("SELECT * FROM shop WHERE id <= 2 ORDER BY id")).toEqual([
    { id: 1, unitprice: "5", note: "mine", name: null },
    { id: 2, unitprice: "9", note: "edited", name: "a\ufffd\t\nb" },
  ]);
});

test("a server that is away at publishing leaves the run to the same command", async (context) => {
  const postgres = await startPostgres(context);
  const site = await serveShop(3, { "/p/3": () => postgres.stop().then(() => "<h1>3</h1><p class=price>$3</p>") });
  const shop = project(shopCrawl(site, { pipeline: [{ export: postgres.url }, { export: "items.jsonl" }] }));
  expect(await shop.run()).toMatchObject({ code: 1, stderr: expect.stringContaining("run the same command again") });
  expect(shop.has("items.jsonl")).toBe(false);
  await postgres.start();
  await shop.ok();
  expect([(await postgres.rows("shop")).length, site.hits("/p/3")]).toEqual([3, 1]);
});

test("TLS and the PG variables work as in psql", async (context) => {
  const postgres = await startPostgres(context, true);
  const shop = await withItems([{ id: 1 }], [{ export: "postgres://" }]);
  const env = {
    PGHOST: "localhost",
    PGPORT: String(postgres.port),
    PGUSER: "shop",
    PGPASSWORD: "hunter22",
    PGDATABASE: "postgres",
  };
  await shop.ok([], env);
  expect((await shop.run([], { ...env, PGSSLMODE: "verify-full" })).stderr).toMatch(/self.signed certificate/);
  await shop.ok([], { ...env, PGSSLMODE: "verify-full", PGSSLROOTCERT: postgres.certificate });
  expect(await postgres.rows("shop")).toHaveLength(2);
});

test("a key that comes twice in an empty table's first load is one row", async (context) => {
  const postgres = await startPostgres(context);
  const rows = range(12_000).map((index) => ({ id: index % 11_000, night: index <= 11_000 ? "first" : 'la"st' }));
  const site = await serve({ "/": JSON.stringify(rows) });
  await project({
    start: site.url,
    pages: { page: { each: "$[*]", fields: { id: "$.id", night: "$.night" } } },
    pipeline: [{ export: { to: postgres.url, table: "items", key: "id" } }],
  }).ok();
  const stored = await postgres.rows("items");
  expect([stored.length, stored.filter(({ night }) => night === 'la"st').length]).toEqual([11_000, 1000]);
});

test("a keyed table may be renamed or have an identity for its key, and a system column is named", async (context) => {
  const postgres = await startPostgres(context);
  const shop = await withItems([{ id: 1, name: "a" }], [{ export: { to: postgres.url, table: "goods", key: "id" } }]);
  await shop.ok();
  await postgres.query("ALTER TABLE goods RENAME TO old_goods");
  await shop.ok();
  await postgres.query(
    "DROP TABLE goods; CREATE TABLE goods (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name text)",
  );
  await shop.ok();
  shop.site.items[0].name = "b";
  await shop.ok();
  expect(await postgres.rows("goods")).toEqual([{ id: "1", name: "b" }]);
  const boxes = await withItems([{ xmin: 1 }], [{ export: { to: postgres.url, table: "boxes" } }]);
  expect((await boxes.run()).stderr).toMatch(/xmin/);
});
