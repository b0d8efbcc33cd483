// `use` on a page type, `functions`, and PDFs.
import { expect, test } from "vitest";
import { counts, project } from "./support/command.ts";
import { pdf } from "./support/pdf.ts";
import { startRedis } from "./support/servers.ts";
import { ids, range, reply, serve, serveShop, typed } from "./support/site.ts";

const LIST = `export default ({ kind }) => async function* (page) {
  console.log("reading");
  for (const link of page.$("a")) yield page.follow(link.attribs.href, { to: "product", carry: { kind } });
  yield page.follow("http://other.invalid/");
};`;
const PRODUCT = `export default () => function* ({ $ }) {
  const id = Number($("h1").text());
  yield { id, ...(id === 20 && { at: new Date(0) }) };
};`;
const codeCrawl = (shop, more = {}) => ({
  start: shop.url,
  pages: { list: { use: { module: "list.mjs", options: { kind: "mug" } } }, product: { use: "product.mjs" } },
  ...more,
});
const FILES = { "list.mjs": LIST, "product.mjs": PRODUCT };

test("a page's code gives items and links, within scope, and every field becomes a column", async () => {
  const site = await serveShop(20);
  const shop = project(codeCrawl(site), FILES);
  const { items, stderr } = await shop.ok();
  expect([ids(items), items.find(({ id }) => id === 1)]).toEqual([range(20), { kind: "mug", id: 1 }]);
  expect(stderr).toContain("outside the crawl's domains");
  await shop.ok(["-O", "out.csv"]);
  expect(shop.read("out.csv")).toMatch(/^\ufeffkind,id,at\r\n[^]*mug,20,1970-01-01T/);
  expect((await shop.command(["try", "shop.yaml", "--page", "product"])).stdout).toMatch(/kind +"mug"\n +id +1/);
  await shop.command(["test", "shop.yaml", "--record"]);
  shop.write("product.mjs", PRODUCT.replace("yield { id,", "yield { id: -id,"));
  expect((await shop.command(["test", "shop.yaml"])).code).toBe(1);
});

test("a page has its headers, bytes and JSON, and a link may be a POST", async () => {
  const site = await serve({
    "/": reply(200, { "content-type": "application/zip", "X-Next": "/b" }, "PK"),
    "/b": ({ body }) => ({ body }),
  });
  const code = `export default () => async function* (page) {
    if (page.carry.size) yield { echo: page.json.body };
    else yield page.follow(page.headers["x-next"], { json: { a: 1 }, carry: { size: page.bytes.length } });
  };`;
  expect((await project({ start: site.url, pages: { page: { use: "a.mjs" } } }, { "a.mjs": code }).ok()).items).toEqual(
    [{ size: 2, echo: '{"a":1}' }],
  );
});

test.for([
  ["null.oops", /product\.mjs:3:\d+: Cannot read properties of null/],
  ["yield $('h1')", /product\.mjs.*is not data/],
  ["return { id }", /must yield/],
  ["for (;;);", /ran for more than 10/],
])("code that goes wrong fails its page alone, with all that it yielded: %s", async ([mistake, cause]) => {
  const code = PRODUCT.replace("  yield {", `  if (id === 3) { yield { id }; ${mistake} }\n  yield {`);
  const { items, stats } = await project(codeCrawl(await serveShop(20)), { ...FILES, "product.mjs": code }).ok();
  expect(ids(items)).toEqual(range(20).filter((id) => id !== 3));
  expect(JSON.stringify(stats.pages)).toMatch(cause);
});

test("validate loads no code, and a module that cannot be loaded stops the run", async () => {
  const shop = project(codeCrawl(await serveShop(2)), { ...FILES, "product.mjs": "throw new Error('loaded');" });
  expect((await shop.command(["validate", "shop.yaml"])).code).toBe(0);
  expect(await shop.run()).toMatchObject({ code: 1, stderr: expect.stringMatching(/product\.mjs:1:\d+: loaded/) });
});

const FUNCTIONS =
  "export const twice = (n) => 2 * n;\nexport async function odd(n) { if (n === 4) throw new Error('four'); return n % 2 === 1; }\n";
const withFunctions = (site, expression = "$twice(id)") => ({
  start: { for: { n: [1] }, url: `${site.url}/?{{ $twice(n) }}` },
  functions: "lib.mjs",
  expect: { failed: "50%" },
  pages: {
    list: { follow: { select: "a", to: "product" } },
    product: { fields: { id: { select: "h1", type: "integer" }, more: `{{ ${expression} }}` } },
  },
  pipeline: [{ filter: "$odd(id)" }],
});

test("expressions call the user's functions, whose errors fail one item", async () => {
  const site = await serveShop(4);
  const { items, stderr } = await project(withFunctions(site), { "lib.mjs": FUNCTIONS }).ok();
  expect([items.map(({ more }) => more).toSorted((a, b) => a - b), site.hits("/?2")]).toEqual([[2, 6], 1]);
  expect(stderr).toMatch(/lib\.mjs:2:\d+: four/);
  expect(await project(withFunctions(site, "$thrice(id)"), { "lib.mjs": FUNCTIONS }).run()).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("There is no $thrice"),
  });
});

test("with --redis, pages with code are read at the coordinator", async (context) => {
  const [redis, site] = [await startRedis(context), await serveShop(3)];
  project().start(["worker", "--redis", redis.url]);
  const { items } = await project(withFunctions(site), { "lib.mjs": FUNCTIONS }).ok([
    "--redis",
    redis.url,
    "--tasks",
    "0",
  ]);
  expect(ids(items)).toEqual([1, 3]);
});

test("a PDF is sections and paragraphs, and one that cannot be read says why", async () => {
  const text = pdf([
    [
      [700, 20, "Caf\xe9 <b>"],
      [670, 10, "One para-"],
      [658, 10, "graph that"],
      [646, 10, "goes on."],
      [620, 10, "Another."],
    ],
    "picture",
    [[700, 10, "Last."]],
  ]);
  const files = [
    text,
    pdf([[[700, 10, "Secret"]]], { isLocked: true }),
    pdf(["picture"]),
    text.subarray(0, 600),
    "<h1>Gone</h1>",
  ];
  const site = await serve({ "*": ({ path }) => typed("application/pdf", files[path.slice(1)]) });
  const fields = { pages: { select: "section", all: true, fields: { blocks: { select: "p", all: true } } } };
  const { items, stats, stderr } = await project({
    start: `${site.url}/{0..4}`,
    expect: { failed: "90%" },
    pages: { page: { as: "pdf", fields } },
  }).ok();
  expect(items[0].pages.map(({ blocks }) => blocks)).toEqual([
    ["Café <b>", "One paragraph that goes on.", "Another."],
    [],
    ["Last."],
  ]);
  expect(Object.keys(counts(stats.pages.failed)).toSorted().join()).toMatch(/cut short.*encrypted.*scanned.*not a PDF/);
  expect(stderr).toContain("some pages of the PDF are scanned");
});

test("what page code prints goes to standard error, with secrets masked", async () => {
  const site = await serveShop(0);
  const code = `export default ({ token }) => function* () { console.log("using", token); yield { id: 1 } }`;
  const shop = project(
    { start: site.url, pages: { page: { use: { module: "page.mjs", options: { token: "${API_TOKEN}" } } } } },
    { "page.mjs": code },
  );
  const { stdout, stderr } = await shop.ok([], { API_TOKEN: "0123456789abcdef" });
  expect([stdout, stderr]).toEqual(['{"id":1}\n', expect.stringContaining("using ***")]);
});
