// `changes` and `reuse`. MODEL_KILLS makes the last test longer.
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { counts, project, withItems } from "./support/command.ts";
import { rowsInSqlite } from "./support/readers.ts";
import { ids, links, range, reply, serve, shopCrawl } from "./support/site.ts";

const told = (items) => items.map(({ id, change }) => `${id} ${change}`).toSorted();
const lenient = { http: { retries: 0 }, expect: { failed: "100%", ofLastRun: "0%" } };

/** Lists lead to products. `site.prices` is by id, and `site.down` gives paths a status. */
async function serveCatalog(prices) {
  const idsIn = (list) => Object.keys(site.prices).filter((id) => id % 2 === Number(list));
  const site = await serve({
    "*": ({ path, headers }) => {
      site.onRequest();
      if (site.down[path]) return reply(site.down[path]);
      if (path === "/") return links(["/list/0", "/list/1"]);
      const [, kind, id] = path.split("/");
      if (kind === "list")
        return `<ul>${idsIn(id)
          .map((one) => `<li><a href=/p/${one}>x</a>`)
          .join("")}</ul>`;
      const etag = `"${site.prices[id]}"`;
      if (headers["if-none-match"] === etag) return reply(304);
      return reply(200, { etag, "content-type": "text/html" }, `<h1>${id}</h1><p class=price>${site.prices[id]}</p>`);
    },
  });
  const crawl = (pipeline, product = {}, follow = {}) => ({
    start: `${site.url}/`,
    ...lenient,
    pages: {
      home: { follow: { select: "a", to: "list" } },
      list: { follow: { each: "li", select: "a", to: "product", ...follow } },
      product: shopCrawl(site, {}, product).pages.product,
    },
    pipeline,
  });
  return Object.assign(site, { prices, down: {}, crawl, onRequest: () => {} });
}

describe("changes", () => {
  test("tells a price that goes 10, 8, 10, and what is new and gone", async () => {
    const shop = await withItems(
      [
        { id: 1, price: 10 },
        { id: 2, price: 5 },
      ],
      [
        { set: { seen: "{{ $fetchedAt }}", day: "{{ $substring(seen, 11) }}" } },
        { export: "all.jsonl" },
        { changes: { key: "id" } },
        { export: { to: "changes.jsonl", fields: ["id", "price", "change", "before"] } },
      ],
    );
    await shop.ok();
    await shop.ok();
    shop.site.items = [
      { id: 1, price: 8 },
      { id: 3, price: 1 },
    ];
    await shop.ok();
    await shop.ok(["replay"]);
    shop.site.items[0].price = 10;
    expect((await shop.ok()).stderr).toContain("0 new, 1 changed, 0 gone, 1 the same");
    expect(shop.lines("changes.jsonl").slice(2)).toEqual([
      { id: 1, price: 8, change: "changed", before: { price: 10 } },
      { id: 3, price: 1, change: "new", before: null },
      { id: 2, price: 5, change: "gone", before: null },
      { id: 1, price: 10, change: "changed", before: { price: 8 } },
    ]);
    expect(shop.lines("all.jsonl")).toHaveLength(2);
  });

  test("a relative date changes only if it cannot be the same time, wherever it is carried or copied", async () => {
    const day = (ago) => new Date(Date.now() - ago * 86_400_000).toISOString().slice(0, 10);
    const nights = [
      ["2 hours ago", "2 hours ago", "same"],
      ["2 hours ago", "3 hours ago", "same"],
      ["23 hours ago", "1 day ago", "same"],
      ["13 days ago", "2 weeks ago", "same"],
      ["1 week ago", day(8), "same"],
      ["just now", "1 minute ago", "same"],
      ["2 hours ago", "5 minutes ago", "changed"],
      ["1 year ago", "2 days ago", "changed"],
      ["1 week ago", day(20), "changed"],
      [day(3), day(4), "changed"],
    ];
    let night = 0;
    const site = await serve({
      "/": () =>
        nights.map((texts, id) => `<li><a href=/p/${id}>${id}</a><i>${texts[night]}</i></li>`).join("") +
        `<li><a href=/p/99>99</a><i>5 days ago</i><b>${day(5 + night)}</b>`,
      "*": ({ path }) => `<h1>${path}</h1><p><i>${nights[path.slice(3)]?.[night] ?? ""}</i></p>`,
    });
    const date = (select) => ({ select, type: "date" });
    const board = project({
      start: `${site.url}/`,
      pages: {
        list: {
          follow: { each: "li", select: "a", to: "post", carry: { id: "a", posted: date("i"), due: date("b") } },
        },
        post: { fields: { title: "h1", replies: { select: "p", all: true, fields: { at: date("i") } } } },
      },
      pipeline: [
        { set: { copy: "{{ posted }}" } },
        { changes: { key: "id", emit: ["changed", "same"] } },
        { export: "out.jsonl" },
      ],
    });
    await board.ok();
    night++;
    await board.ok();
    const items = board.lines("out.jsonl");
    expect(told(items)).toEqual([...nights.map(([, , change], id) => `${id} ${change}`), "99 changed"]);
    expect(Object.keys(items.find(({ id }) => id === "6").before)).toEqual(["posted", "replies", "copy"]);
    expect(Object.keys(items.find(({ id }) => id === "99").before)).toEqual(["due"]);
  });

  test("a relative date does not hide that a next page is the last one again", async () => {
    const site = await serve({ "/": "<ul><li><b>1</b><i>2 hours ago</i><li><b>2</b><i>3 hours ago</i></ul>" });
    const fields = { id: { select: "b", type: "integer" }, at: { select: "i", type: "date" } };
    const pages = { list: { each: "li", fields, paginate: { param: "page", max: 3 } } };
    // With the delay, each page is read in another second.
    const { items } = await project({ start: `${site.url}/`, http: { delay: "1100ms" }, pages }).ok();
    expect(ids(items)).toEqual([1, 2]);
  });

  test("emit and watch pick what is told", async () => {
    const items = range(3).map((id) => ({ id, price: 1, stock: 1 }));
    const shop = await withItems(items, [{ changes: { key: "id", watch: "price", emit: ["changed", "same"] } }]);
    expect((await shop.ok()).items).toEqual([]);
    shop.site.items = [
      { ...items[0], price: 2 },
      { ...items[1], stock: 2 },
    ];
    expect(told((await shop.ok()).items)).toEqual(["1 changed", "2 same"]);
  });

  test("a key that repeats or is empty is counted, and makes no false change", async () => {
    const [one, twin, two, three] = [
      { id: 1, price: 1 },
      { id: 1, price: 2 },
      { id: 2, price: 1 },
      { id: 3, price: 1 },
    ];
    const shop = await withItems([one, two, three], [{ changes: { key: "id" } }]);
    await shop.ok();
    shop.site.items = [twin, one, { ...two, id: null }, three];
    const { items, stats } = await shop.ok();
    expect([items, stats.stages[0].notes]).toEqual([[], { "its id repeats": { count: 1, example: "1" } }]);
    expect(counts(stats.stages[0].dropped)["its id is empty"]).toBe(1);
    shop.site.items = [one, two];
    expect(told((await shop.ok()).items)).toEqual(["3 gone"]);
  });

  test("an item that is invalid tonight is not gone, and a limit loses no change", async () => {
    const shop = await withItems(
      range(4).map((id) => ({ id, price: 1 })),
      [{ validate: { required: "price" } }, { changes: { key: "id" } }],
      { expect: { items: 2 } },
    );
    await shop.ok();
    shop.site.items = range(4).map((id) => ({ id, price: id === 1 ? null : 2 }));
    shop.write("shop.yaml", { ...shop.crawl, limits: { items: 2 } });
    expect(told((await shop.ok()).items)).toEqual(["2 changed", "3 changed"]);
    shop.write("shop.yaml", shop.crawl);
    expect(told((await shop.ok()).items)).toEqual(["4 changed"]);
  });

  test("pages that a limit left unfetched give no removal, even in a replay", async () => {
    const site = await serveCatalog(Object.fromEntries(range(300).map((id) => [id, 1])));
    const crawl = site.crawl([{ export: "all.jsonl" }, { changes: { key: "id" } }, { export: "changes.jsonl" }]);
    const shop = project(crawl);
    await shop.ok();
    shop.write("shop.yaml", { ...crawl, limits: { items: 2 } });
    await shop.ok();
    shop.write("shop.yaml", crawl);
    await shop.ok(["replay"]);
    expect(shop.lines("changes.jsonl")).toHaveLength(300);
  });

  test("what remember knows is not gone, and a once page that comes back is new", async () => {
    const site = await serveCatalog({ 1: 1, 2: 1, 3: 1 });
    const remembers = project(site.crawl([{ dedupe: { key: "id", remember: true } }, { changes: { key: "id" } }]));
    await remembers.ok();
    expect((await remembers.ok()).items).toEqual([]);
    const shop = project(site.crawl([{ changes: { key: "id" } }], { once: true }));
    await shop.ok();
    delete site.prices[3];
    expect(told((await shop.ok()).items)).toEqual(["3 gone"]);
    site.prices[3] = 1;
    expect(told((await shop.ok()).items)).toEqual(["3 new"]);
  });

  test("a limit in the middle of an unwind repeats no row", async () => {
    const items = range(2).map((id) => ({ id, size: ["S", "M"] }));
    const pipeline = [{ changes: { key: "id" } }, { unwind: "size" }, { export: "out.jsonl" }];
    const shop = await withItems(items, pipeline, { limits: { items: 3 } });
    for (const _ of range(3)) await shop.ok();
    expect(shop.lines("out.jsonl").map(({ id, size }) => id + size)).toEqual(["1S", "1M", "2S", "2M"]);
  });

  test.for([{}, { optional: true, carry: { link: "a" } }])(
    "a failed page hides only what it led to: %j",
    async (follow) => {
      const site = await serveCatalog({ 1: 1, 2: 1, 3: 1, 4: 1, 5: 1, 7: 1 });
      const shop = project(site.crawl([{ changes: { key: "id" } }], {}, follow));
      await shop.ok();
      site.down = { "/list/0": 500, "/p/1": 500, "/p/3": 404 };
      for (const id of [2, 5]) delete site.prices[id];
      expect(told((await shop.ok()).items)).toEqual(["3 gone", "5 gone"]);
      expect((await shop.ok()).items).toEqual([]);
      site.down = { "/p/3": 404 };
      expect(told((await shop.ok()).items)).toEqual(["2 gone"]);
    },
  );
});

describe("reuse", () => {
  test("asks by ETag, gives the whole data set with tonight's time, and ends with an edit", async () => {
    const site = await serveCatalog({ 1: 1, 2: 2, 3: 3 });
    const shop = project(site.crawl([], { reuse: true, fields: { seen: "{{ $fetchedAt }}" } }));
    await shop.ok();
    site.prices[2] = 9;
    const began = new Date().toISOString();
    const { items, stats } = await shop.ok();
    expect([items.map(({ price }) => price).toSorted(), stats.requests.reused]).toEqual([[1, 3, 9], 2]);
    expect(items.filter(({ seen }) => seen < began)).toEqual([]);
    shop.write("shop.yaml", site.crawl([], { reuse: true, fields: { year: "{{ $substring($fetchedAt, 0, 4) }}" } }));
    await shop.ok();
    expect((await shop.ok()).stats.requests.reused).toBe(0);
  });

  test("a long sitemap gives each page once, whether it is unchanged, changed or past a limit", async () => {
    const lastmod = (id) => (night === 2 && id % 500 === 0 ? "2020-02-01" : "2020-01-01");
    let night = 1;
    const site = await serve({
      "/map.xml": () =>
        `<urlset>${[...range(2100), 7].map((id) => `<url><loc>${site.url}/p/${id}</loc><lastmod>${lastmod(id)}</lastmod></url>`).join("")}</urlset>`,
      "*": ({ path }) => `<h1>${path.slice(3)}</h1><i>${night}</i>`,
    });
    const crawl = {
      start: { sitemap: `${site.url}/map.xml` },
      pages: { product: { reuse: true, fields: { id: { select: "h1", type: "integer" }, night: "i" } } },
    };
    const shop = project(crawl);
    await shop.ok();
    night = 2;
    const { items, stats } = await shop.ok();
    expect([ids(items), ids(items.filter((item) => item.night === "2"))]).toEqual([
      range(2100),
      [500, 1000, 1500, 2000],
    ]);
    expect(stats.requests.reused).toBe(2096);
    shop.write("shop.yaml", { ...crawl, limits: { pages: 11 } });
    expect((await shop.ok(["--accept"])).items).toHaveLength(10);
  });

  test("by lastmod it makes no request, unless the day is not over or the run failed", async () => {
    const lastmods = { 1: "2020-01-01", 2: "2020-01-01T10:00:00Z", 3: new Date().toISOString().slice(0, 10) };
    const entries = () =>
      Object.entries(lastmods).map(([id, day]) => `<url><lastmod>${day}</lastmod><loc>/p/${id}</loc></url>`);
    const site = await serve({
      "/map.xml": () => `<urlset>${entries().join("")}</urlset>`,
      "*": ({ path }) => `<h1>${path}</h1>`,
    });
    const crawl = { start: { sitemap: `${site.url}/map.xml` }, pages: { page: { reuse: true, fields: { id: "h1" } } } };
    const shop = project({ ...crawl, expect: { items: 9 } });
    expect((await shop.run()).code).toBe(1);
    shop.write("shop.yaml", crawl);
    await shop.ok();
    lastmods[2] = "2020-01-01T11:00:00Z";
    expect((await shop.ok()).items).toHaveLength(3);
    expect(range(3).map((id) => site.hits(`/p/${id}`))).toEqual([2, 3, 3]);
  });
});

const HISTORIES = Math.ceil(Number(process.env.MODEL_KILLS ?? 20) / 10);
const nights = fc.record({
  edits: fc.array(fc.tuple(fc.integer({ min: 3, max: 8 }), fc.option(fc.constantFrom(8, 10), { freq: 3 })), {
    minLength: 1,
    maxLength: 4,
  }),
  down: fc.option(fc.constantFrom("/list/0", "/p/3", "/p/4", "/p/5"), { freq: 2 }),
  fails: fc.constantFrom(false, false, false, true),
  afterwards: fc.constantFrom(undefined, "retry", "replay"),
  kill: fc.tuple(fc.integer({ min: 1, max: 9 }), fc.nat(60)),
});

test.for(range(HISTORIES))(
  "through kills and bad nights, each change is told once: history %i",
  { timeout: 300_000 },
  async (seed) => {
    const site = await serveCatalog({ 1: 1, 2: 1 });
    const pipeline = [
      { changes: { key: "id" } },
      { export: "changes.jsonl" },
      { export: { to: "changes.sqlite", table: "items" } },
    ];
    const crawl = site.crawl(pipeline, { reuse: true });
    const shop = project();
    const [known, expected] = [{}, []];
    for (const { edits, down, fails, afterwards, kill } of await fc.sample(nights, {
      seed,
      numRuns: 8,
      unbiased: true,
    })) {
      for (const [id, price] of edits)
        if (price === null) delete site.prices[id];
        else site.prices[id] = price;
      site.down = { [down]: 500 };
      shop.write("shop.yaml", { ...crawl, expect: { ...crawl.expect, items: fails ? 99 : 0 } });
      const { child, done } = shop.start();
      let [left, pause] = kill;
      site.onRequest = () => --left === 0 && setTimeout(() => child.kill("SIGKILL"), pause);
      await done;
      site.onRequest = () => {};
      expect((await shop.run()).code).toBe(fails ? 1 : 0);
      if (fails) continue;
      if (afterwards === "retry") site.down = {};
      if (afterwards) await shop.ok([afterwards]);
      for (const id of range(8)) {
        const [was, is] = [known[id], site.prices[id]];
        if (was === is || site.down[`/list/${id % 2}`] || (is && site.down[`/p/${id}`])) continue;
        expected.push(`${id} ${was ? (is ? "changed" : "gone") : "new"} ${is ?? was}`);
        known[id] = is;
      }
      for (const rows of [shop.lines("changes.jsonl"), rowsInSqlite(shop.path("changes.sqlite"))])
        expect(rows.map(({ id, change, price }) => `${id} ${change} ${price}`).toSorted()).toEqual(expected.toSorted());
    }
  },
);
