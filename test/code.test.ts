// Users' own code: `use` stages, and the library.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { counts, launch, project, ROOT, until, withItems } from "./support/command.ts";
import { ids, range, serveShop, shopCrawl } from "./support/site.ts";

const numbered = (count) => range(count).map((id) => ({ id }));

describe("use", () => {
  test("a stage opens, changes, drops, adds, logs and closes, in order with the items that pass it by", async () => {
    const stage = `export default (options, { drop, log }) => async function* (items) {
      try {
        for await (const item of items) {
          if (item.id === 2) drop(item, "even");
          else yield { ...item, tag: options.tag };
        }
        yield { id: 99, tag: new Date(0) };
      } finally { log("closed"); }
    }`;
    const pipeline = [
      { use: { module: "lib/tag.mjs", options: { tag: "t" }, adds: ["tag"] }, when: "id != 3" },
      { export: "out.csv" },
    ];
    const shop = await withItems(numbered(4), pipeline, {}, { "lib/tag.mjs": stage });
    const { stderr, stats } = await shop.ok();
    expect(shop.read("out.csv")).toBe("\ufeffid,tag\r\n1,t\r\n3,\r\n4,t\r\n99,1970-01-01T00:00:00.000Z\r\n");
    expect([stderr.includes("lib/tag.mjs: closed"), counts(stats.stages[0].dropped), stats.items]).toEqual([
      true,
      { even: 1 },
      { found: 4, held: {}, refused: {}, spared: 0, failed: {}, cut: 0, kept: 4 },
    ]);
  });

  test("an exporter need yield nothing, and what it took is remembered", async () => {
    const exporter =
      'import { appendFileSync } from "node:fs"; export default () => async function* (items) { for await (const { id } of items) appendFileSync("sent", id + " "); }';
    const shop = await withItems(
      numbered(2),
      [{ dedupe: { remember: true } }, { use: "send.mjs" }],
      {},
      { "send.mjs": exporter },
    );
    expect((await shop.ok()).stats.items.kept).toBe(2);
    shop.site.items = numbered(3);
    await shop.ok();
    expect(shop.read("sent")).toBe("1 2 3 ");
  });

  test("a stage that gathers items and yields copies loses none to a limit", async () => {
    const stage =
      "export default () => async function* (items) { const all = []; for await (const item of items) all.push({ ...item }); yield* all; }";
    const shop = await withItems(
      numbered(5),
      [{ dedupe: { remember: true } }, { use: "all.mjs" }],
      { limits: { items: 3 } },
      { "all.mjs": stage },
    );
    expect(ids((await shop.ok()).items)).toEqual(range(3));
    shop.write("shop.yaml", { ...shop.crawl, limits: {} });
    expect(ids((await shop.ok()).items)).toEqual(expect.arrayContaining([4, 5]));
    expect((await shop.ok()).items).toEqual([]);
  });

  test.for([
    [
      "export default () => async function* (items) {\n  for await (const item of items) yield item.no.such;\n}",
      /my\.mjs:2:\d+: Cannot read properties of undefined/,
    ],
    ["export const stage = 1", /my\.mjs: its default export must be/],
    ['import "no-such-package"', /my\.mjs: Cannot find package/],
    ["export default () => async function* () { yield 5 }", /my\.mjs: it yielded 5, not an item/],
  ])("its errors name the module: %s", async ([code, message]) => {
    const shop = await withItems(numbered(1), [{ use: "my.mjs" }], {}, { "my.mjs": code });
    expect(await shop.run()).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
  });

  test("it sees the abort signal, and validate never loads it", async () => {
    const stage = `import { once } from "node:events"; console.error("loaded");
      export default (_, { signal, log }) => async function* (items) { try { for await (const _ of items) { log("waiting"); await once(signal, "abort"); } } finally { log("closed"); } }`;
    const shop = await withItems(numbered(1), [{ use: "my.mjs" }], {}, { "my.mjs": stage });
    expect((await shop.command(["validate"])).stderr).toBe("1 file checked, no mistakes.\n");
    const { child, output, done } = shop.start();
    await until(() => output.stderr.includes("waiting"));
    child.kill("SIGINT");
    expect(await done).toMatchObject({ code: 130, stderr: expect.stringContaining("my.mjs: closed") });
  });
});

describe("the library", () => {
  /** The program must end by itself, which it does only if everything has been freed. */
  async function program(crawl, code) {
    const shop = project(crawl, {
      "main.mjs": `import { load, crawl, CrawlFileError, RunFailed } from "${pathToFileURL(join(ROOT, "dist/index.js"))}";\nconst object = ${JSON.stringify(crawl)};\nconst print = (...values) => console.log(JSON.stringify(values));\n${code}`,
    });
    const { stdout, stderr, code: exit } = await launch(process.execPath, ["main.mjs"], { cwd: shop.folder }).done;
    expect([exit, stderr]).toEqual([0, ""]);
    return { shop, printed: JSON.parse(stdout) };
  }

  test("it gives the items and the figures, prints nothing and installs no signal handler", async () => {
    const { printed, shop } = await program(
      shopCrawl(await serveShop(5)),
      `
      const runs = [crawl(await load(object)), crawl(await load(object))];
      const found = await Promise.all(runs.map(async (run) => { const ids = []; for await (const item of run) ids.push(item.id); return ids.sort(); }));
      print(found, runs[0].stats.outcome, runs[0].stats.pages.read, process.eventNames().filter((name) => /^SIG|uncaught/.test(String(name))));`,
    );
    expect([printed, shop.has(".runcrawl")]).toEqual([[[range(5), range(5)], "finished", 6, []], false]);
  });

  test("break stops the crawl and frees the state; an abort leaves it to resume", async () => {
    const site = await serveShop(9, {
      "/p/9": () => (site.hits("/") < 3 && site.hits("/p/9") < 3 ? null : "<h1>9</h1>"),
    });
    const crawl = shopCrawl(site, { pipeline: [{ export: "out.json" }] });
    const { printed, shop } = await program(
      crawl,
      `
      const loaded = await load("shop.yaml");
      for await (const item of crawl(loaded)) if (item.id === 8) break;
      const controller = new AbortController();
      const stopped = crawl(loaded, { signal: controller.signal });
      const error = await (async () => { for await (const item of stopped) if (item.id === 8) controller.abort(); })().catch((error) => error.name);
      print(error, stopped.stats.outcome, stopped.stats.wasResumed);`,
    );
    expect([printed, shop.has("out.json")]).toEqual([["AbortError", "stopped", false], false]);
    delete site.routes["/p/9"];
    expect([(await shop.ok()).stats.wasResumed, ids(shop.json("out.json"))]).toEqual([true, range(9)]);
  });

  test("a slow reader holds the crawl back", async () => {
    const site = await serveShop(400, { "*": "<li>1".repeat(100) });
    const { printed } = await program(
      shopCrawl(site, {}, { each: "li" }),
      `
      const run = crawl(await load(object));
      for await (const item of run) { await new Promise((resolve) => setTimeout(resolve, 1500)); print(run.stats.items.found); break; }`,
    );
    expect(printed[0]).toBeLessThan(7000);
  });

  test("mistakes and failed runs are errors of their own kinds", async () => {
    const { printed } = await program(
      shopCrawl(await serveShop(0)),
      `
      const mistake = await load({ ...object, limit: {} }).catch((error) => error);
      const failure = await (async () => { for await (const item of crawl(await load(object))); })().catch((error) => error);
      print(mistake instanceof CrawlFileError, mistake.message, failure instanceof RunFailed);`,
    );
    expect(printed).toEqual([true, 'the crawl at limit: Unknown key "limit". Did you mean "limits"?', true]);
  });
});
