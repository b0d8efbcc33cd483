// Webhooks, folders of crawls, history, and the page that broke overnight.
import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { project, until, withItems } from "./support/command.ts";
import { need } from "./support/programs.ts";
import { freePort, reply, serve, serveShop, shopCrawl } from "./support/site.ts";

async function serveHook(answers = []) {
  const hook = await serve({ "*": () => (answers.length > 0 ? answers.shift() : reply(204)) });
  return Object.assign(hook, {
    address: `${hook.url}/T1/sesame`,
    bodies: () => hook.requests.map(({ body }) => JSON.parse(body)),
  });
}

describe("notify", () => {
  test("lists changes as plain text, is retried, and is silent on a quiet night", async () => {
    const hook = await serveHook([reply(503)]);
    const shop = await withItems(
      [{ id: "<!channel>\n@here", price: 10 }],
      [{ changes: { key: "id" } }, { export: "c.csv" }],
      {
        notify: { url: "${HOOK}", on: "items", json: { content: "{{ text }}", found: "{{ report.items.found }}" } },
      },
    );
    const env = { HOOK: hook.address };
    await shop.ok([], env);
    await shop.ok([], env);
    shop.site.items[0].price = 8;
    await shop.ok([], env);
    await shop.ok(["replay"], env);
    expect(hook.bodies()).toHaveLength(3);
    expect(hook.bodies()[2]).toEqual({
      content: expect.stringMatching(/1 changed, 0 gone\n• ‹!channel› ＠here: price 10 → 8$/),
      found: 1,
    });
    for (const name of shop.list(".")) expect(shop.read(name), name).not.toContain("sesame");
  });

  test("tells of a failed run, and of one that could not begin; its own failure undoes nothing", async () => {
    const hook = await serveHook([reply(404)]);
    const shop = await withItems([{ id: 1 }], [{ export: "a.jsonl" }], {
      notify: [hook.address, { url: hook.address, on: "finished" }],
    });
    expect((await shop.ok(["--quiet"])).stderr).toBe("The notification to webhook 2 was not sent: HTTP 404.\n");
    shop.site.items = [];
    expect((await shop.run()).code).toBe(1);
    expect((await shop.run(["-O", "a.jsonl/b.csv"])).code).toBe(1);
    expect(hook.bodies().map(({ report }) => report.outcome)).toEqual(["finished", "failed", "stopped"]);
    expect((await shop.command(["status", "shop.yaml"])).code).toBe(1);
  });

  test("a recording replays with the webhook's variable unset, and nobody is told", async () => {
    const hook = await serveHook();
    const shop = await withItems([{ id: 1 }], [], { notify: { url: "${HOOK}", on: ["finished", "failed"] } });
    expect((await shop.command(["test", "--record", "shop.yaml"], { HOOK: hook.address })).code).toBe(0);
    expect(await shop.command(["test", "shop.yaml"])).toMatchObject({ code: 0 });
    expect(hook.requests).toEqual([]);
  });

  test("after a retry, lists only what that added", async () => {
    const [hook, site] = [await serveHook(), await serveShop(2, { "/p/2": reply(500) })];
    const more = { http: { retries: 0 }, expect: { failed: "90%" }, notify: { url: hook.address, on: "items" } };
    const shop = project(shopCrawl(site, { ...more, pipeline: [{ changes: { key: "id" } }, { export: "out.jsonl" }] }));
    await shop.ok();
    delete site.routes["/p/2"];
    await shop.ok(["retry"]);
    expect(hook.bodies().map(({ text }) => text.match(/•.*/g))).toEqual([["• 1: new"], ["• 2: new"]]);
  });

  test("is sent although a kill came in between", async () => {
    const hook = await serveHook([null]);
    const shop = await withItems([{ id: 1 }], [{ changes: { key: "id" } }], {
      notify: { url: hook.address, on: "items" },
    });
    const { child, done } = shop.start();
    await until(() => hook.requests.length);
    child.kill("SIGKILL");
    await done;
    await shop.ok();
    expect(hook.bodies().map(({ text }) => text.split("\n").at(-1))).toEqual(["• 1: new", "• 1: new"]);
  });
});

describe("a folder", () => {
  test("one broken or failing crawl stops no other, and status shows them all", async (context) => {
    const site = await serveShop(20);
    const pipeline = [{ export: "out/{{ $crawl }}.jsonl" }];
    const home = project(undefined, {
      "crawls/base.yaml": { pipeline },
      "crawls/a.yaml": shopCrawl(site, { extends: "base.yaml" }),
      "crawls/b.yaml": shopCrawl(site, { pipeline, expect: { items: 99 } }),
      "crawls/c.yaml": shopCrawl(site, { pipeline, limits: { items: 3 } }),
      "crawls/d.yaml": shopCrawl(site, { pipeline }, { fields: { more: "h1" } }),
    });
    const { code, stderr } = await home.command(["crawls", "--jobs", "3", "--stats", "stats.json"]);
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/b.yaml +failed[^]*must give at least 99[^]*3 of 4 crawls finished/),
    ]);
    expect(["a", "c", "d"].map((name) => home.lines(`out/${name}.jsonl`).length)).toEqual([20, 3, 20]);
    expect([home.lines("out/d.jsonl")[0].more, home.json("stats.json").length]).toEqual([expect.any(String), 4]);
    home.write("crawls/e.yaml", "start: [");
    expect((await home.command(["crawls/e.yaml", "crawls/a.yaml"])).code).toBe(2);
    const files = ["crawls/a.yaml", "crawls/b.yaml"];
    expect(await home.command(["status", ...files])).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/a.yaml .* finished/),
    });
    const json = JSON.parse((await home.command(["status", ...files, "--format", "json"])).stdout);
    expect(json.map(({ runs }) => runs.map(({ outcome }) => outcome))).toEqual([["finished", "finished"], ["failed"]]);
    const { stdout } = await home.command(["status", ...files, "--format", "prometheus"]);
    expect(stdout).toContain('runcrawl_last_run_success{crawl="b",file="crawls/b.yaml"} 0');
    execFileSync(need(context, "promtool"), ["check", "metrics"], { input: stdout });
  });

  test("one crawl's dead proxy is not the host's failure", async () => {
    const site = await serveShop(3);
    const dead = { http: { proxy: `http://127.0.0.1:${await freePort()}`, retries: 0 } };
    const home = project(undefined, { "a.yaml": shopCrawl(site, dead), "b.yaml": shopCrawl(site) });
    expect((await home.command([".", "--jobs", "1"])).stderr).toMatch(/a.yaml +failed.*\nb.yaml +finished/);
  });

  test("a host gets the strictest politeness", async () => {
    let [open, most] = [0, 0];
    const site = await serveShop(6, {
      "*": async ({ path }) => {
        most = Math.max(most, ++open);
        await new Promise((resolve) => setTimeout(resolve, 5));
        open--;
        return `<h1>${path.slice(3)}</h1>`;
      },
    });
    const home = project(undefined, { "a.yaml": shopCrawl(site), "b.yaml": shopCrawl(site, { http: { perHost: 1 } }) });
    expect((await home.command(["."])).code).toBe(0);
    expect([most, site.hits("/robots.txt"), site.hits("/p/6")]).toEqual([1, 1, 2]);
  });
});

test("the report shows changes and the trend", async () => {
  const shop = await withItems([{ id: 1, name: "old" }], [{ changes: { key: "id" } }]);
  await shop.ok();
  shop.site.items[0].name = "<b>new";
  await shop.ok(["--report", "report.html"]);
  expect(shop.read("report.html")).toMatch(/>old<[^]*b(&gt;|&#62;)new<[^]*2 runs from/);
});

test("try --last reads the page as it was, with today's crawl file and no request", async () => {
  const site = await serveShop(2, { "/p/2": "<h2>2</h2>" });
  const shop = project(shopCrawl(site));
  expect((await shop.run()).code).toBe(1);
  site.close();
  expect(await shop.command(["try", "shop.yaml", "--last"])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("/p/2"),
  });
  shop.write("shop.yaml", shopCrawl(site, {}, { fields: { id: "h2" } }));
  expect(await shop.command(["try", "shop.yaml", "--last"])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/id.*2/),
  });
});
