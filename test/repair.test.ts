// `repair`: a crawl that worked, a redesign, and the selectors that come of it.
import { expect, test } from "vitest";
import { project } from "./support/command.ts";
import { range, serve } from "./support/site.ts";

const repeat = (list, write) => list.map(write).join("");
const NAMES = "Amber Birch Cedar Dune Elm Fern Gorse Heath Iris Jade Kelp Larch Moss".split(" ");
const nameOf = (n) => `${NAMES[n - 1]} mug`;
const OLD = {
  list: (ids, next) =>
    `<ul>${repeat(ids, (n) => `<li class=mug><a class=more href=/p/${n}>${nameOf(n)}</a> <i class=town>Town ${n}</i>`)}</ul>${next ? `<a class=next href=${next}>More</a>` : ""}`,
  product: (n, price) =>
    `<h1>${nameOf(n)}</h1><p class=price>$${price}</p><p class=sku>SKU-${n}</p><ul class=tags><li>clay<li>size ${n}</ul>`,
};
const NEW = {
  list: (ids, next) =>
    `<nav><a href=/about>About</a></nav><main>${repeat(ids, (n) => `<article class=card><h2><a href=/p/${n}>${nameOf(n)}</a></h2><span class=origin>Town ${n}</span><a href=/cart/${n}>Buy</a></article>`)}</main>${next ? `<div class=pager><a aria-label="Next page" href=${next}><svg></svg></a></div>` : ""}`,
  product: (n, price) =>
    `<h1>${nameOf(n)}</h1><div class=buy><del>$${n}.50</del><b class=amount>$${price}</b></div><dl><dt>Colour<dd>Red<dt>SKU<dd>SKU-${n}</dl><div class=chips><span>clay</span><span>size ${n}</span></div>`,
};
const CRAWL = `# The shop.
start: \${SITE}/
pages:
  list:
    follow:
      - each: li.mug    # a row
        select: a.more
        to: product
        carry: { town: .town }
    paginate: a.next
  product:
    fields:
      name: h1
      price: { select: ".price", type: price } # in dollars
      sku: '.sku'

      tags:
        select: .tags li
        all: true
`;

async function shop(crawl = CRAWL, files = {}) {
  const state = { design: OLD, count: 12, priceOf: (n) => `${n}.50` };
  const site = await serve({
    "/": () => state.design.list(range(6), "/?page=2"),
    "/?page=2": () => state.design.list(range(state.count).slice(6)),
    "*": ({ path }) => state.design.product(Number(path.slice(3)), state.priceOf(Number(path.slice(3)))),
  });
  const [home, env] = [project(crawl, files), { SITE: site.url }];
  const sorted = ({ items }) => items.toSorted((a, b) => a.name.localeCompare(b.name));
  return Object.assign(state, {
    home,
    env,
    items: async () => sorted(await home.ok([], env)),
    repair: (...args) => home.command(["repair", "shop.yaml", ...args], env),
  });
}

test("after a redesign, the failed run suggests repair, which mends each, follow, paginate and the fields", async () => {
  const site = await shop();
  const before = await site.items();
  expect(await site.repair()).toMatchObject({ code: 0, stdout: expect.stringContaining("Selectors: 8 still work.") });
  Object.assign(site, { design: NEW, count: 13, priceOf: (n) => (n === 2 ? "1.25" : `${n}.50`) });
  expect(await site.home.run([], site.env)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("runcrawl repair shop.yaml"),
  });
  const { code, stdout } = await site.repair();
  expect([code, site.home.read("shop.yaml")]).toEqual([1, CRAWL]);
  expect(stdout).toMatch(/product\.price: 11 of 12 pages; 2\.5 is now 1\.25 .*\n-.*\.price.*\n\+.*b\.amount/);
  expect((await site.repair("--write")).code).toBe(0);
  const selectors = [
    ["li.mug", "article.card"],
    ["a.more", "h2 a"],
    [".town", ".origin"],
    ["a.next", `'a[aria-label="Next page"]'`],
    ['".price"', "b.amount"],
    ["'.sku'", 'dt:contains("SKU") + dd'],
    [".tags li", ".chips span"],
  ];
  expect(site.home.read("shop.yaml")).toBe(selectors.reduce((text, [old, mended]) => text.replace(old, mended), CRAWL));
  before[1].price = 1.25;
  expect((await site.items()).slice(0, 12)).toEqual(before);
});

test("it leaves alone prices that have all moved, and says that it is not sure of a value that is gone", async () => {
  const site = await shop();
  await site.items();
  site.priceOf = (n) => `${n}.99`;
  site.design = {
    ...OLD,
    product: (n, price) => OLD.product(n, price).replace(/<p class=sku>.*?<\/p>/, `<p class=code>${7 * n}</p>`),
  };
  const { code, stdout } = await site.repair("--write");
  expect([code, site.home.read("shop.yaml")]).toEqual([1, CRAWL]);
  expect(stdout).toMatch(/product\.sku: not sure.*Selectors: 1 not sure, 7 still work/s);
});

test("with only a recording, it writes to the file that holds the selectors, with its BOM and line ends", async () => {
  const base = `\ufeff${CRAWL.replaceAll("\n", "\r\n")}`;
  const site = await shop("extends: base.yaml\n", { "base.yaml": base });
  expect(await site.repair()).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/neither a good run.*nor a recording/),
  });
  await site.home.command(["test", "--record", "shop.yaml"], site.env);
  site.design = { ...OLD, product: (n, price) => OLD.product(n, price).replace("class=sku", "class=code") };
  expect((await site.repair("--write")).stdout).toMatch(/the recording.*3 of 3 pages/s);
  expect([site.home.read("shop.yaml"), site.home.read("base.yaml")]).toEqual([
    "extends: base.yaml\n",
    base.replace("'.sku'", "p.code"),
  ]);
});

test("a field moves to structured data, and a run that ended well without it has not made repair forget it", async () => {
  const site = await serve({ "/": "<h1>Tea</h1><p class=by>Ada Lovelace</p>" });
  const home = project(
    `start: ${site.url}/\npages:\n  page:\n    fields:\n      title: h1\n      by:\n        select: .by # who\n        default: nobody\n`,
  );
  await home.ok();
  site.routes["/"] =
    '<h1>Tea</h1><script type=application/ld+json>{"@type":"Article","author":{"name":"Ada Lovelace"}}</script>';
  home.write("shop.yaml", home.read("shop.yaml").replace("        default: nobody\n", ""));
  await home.ok();
  await home.command(["repair", "shop.yaml", "--write"]);
  expect(home.read("shop.yaml")).toContain("by:\n        jsonld: Article\n        json: $.author.name # who\n");
  expect((await home.ok()).items).toEqual([{ title: "Tea", by: "Ada Lovelace" }]);
});

test("an API that renames its keys is mended too", async () => {
  const site = await serve({ "/": { items: range(3).map((n) => ({ name: nameOf(n) })) } });
  const home = project({ start: site.url, pages: { api: { each: "$.items[*]", fields: { name: "$.name" } } } });
  const { items } = await home.ok();
  site.routes["/"] = { data: { edges: range(3).map((n) => ({ node: { title: nameOf(n) } })) } };
  await home.command(["repair", "shop.yaml", "--write"]);
  expect((await home.ok()).items).toEqual(items);
});

test("a selector that an anchor shares with one that works is not written", async () => {
  const site = await serve({ "/a": "<h1>Green tea</h1>", "/b": "<h1>Black tea</h1>" });
  const crawl = `start: [{ url: ${site.url}/a, to: a }, { url: ${site.url}/b, to: b }]\npages:\n  a: { fields: &own { name: h1 } }\n  b: { fields: *own }\n`;
  const home = project(crawl);
  await home.ok();
  site.routes["/a"] = "<h2 class=name>Green tea</h2>";
  expect([(await home.command(["repair", "shop.yaml", "--write"])).stdout, home.read("shop.yaml")]).toEqual([
    expect.stringContaining("an anchor shares it with pages.b"),
    crawl,
  ]);
});
