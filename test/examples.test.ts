// Every file in crawls/, run against a site on loopback.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { counts, project, ROOT, until } from "./support/command.ts";
import { serveExamples } from "./support/example-sites.ts";
import { sizeOf } from "./support/pictures.ts";
import { need } from "./support/programs.ts";

const CHECKS = {
  shop: (shop) =>
    expect(shop.read("out/shop.csv").split("\r\n").toSorted()).toEqual([
      "",
      "1030,Kettle,KETTLE-1,false,1236",
      "12.5,Teapot,TEAPOT-1,true,15",
      "3.29,Strainer,STRAINER-1,true,3.95",
      "\ufeffnet_price,name,sku,in_stock,price",
    ]),
  "price-watch": async (shop, env) => {
    await shop.ok([], env);
    expect(shop.lines("out/price-changes.jsonl").map(({ change }) => change)).toEqual(["new", "new", "new"]);
  },
  api: (shop) =>
    expect(shop.lines("out/events.jsonl")).toEqual(
      [1, 2, 3].map((id) => ({ id, title: `Event ${id}`, starts: "2026-03-04T10:20:30Z", tags: ["tea"] })),
    ),
  sitemap: (shop) =>
    expect(shop.lines("out/recipes.jsonl").toSorted((a, b) => a.author.localeCompare(b.author))).toEqual(
      [
        ["Green tea", "Ann"],
        ["Black tea", "Bo"],
      ].map(([name, author]) => ({ name, author, published: "2026-03-04", ingredients: ["water", "leaves"] })),
    ),
  login: (shop) =>
    expect(shop.json("out/orders.json")).toEqual([
      { order: "A-1", total: 9.9 },
      { order: "A-2", total: 9.9 },
    ]),
  rendered: (shop) =>
    expect(shop.lines("out/jobs.jsonl")).toEqual(
      [1, 2, 3].map((page) => ({ title: `Taster ${page}`, place: "Remote" })),
    ),
  gallery: (shop) => {
    const [{ images }, ...others] = shop.lines("out/gallery.jsonl");
    expect([others, images.map(({ width }) => width), shop.list("out/gallery")]).toEqual([
      [],
      [480, 480],
      images.map(({ checksum }) => `Spring/${checksum}.jpg`).toSorted(),
    ]);
  },
};

test("each example has a check here", () => {
  expect(
    readdirSync(join(ROOT, "crawls"))
      .filter((name) => name.endsWith(".yaml"))
      .toSorted(),
  ).toEqual([...Object.keys(CHECKS), "esf"].map((name) => `${name}.yaml`).toSorted());
});

test.for(Object.entries(CHECKS))("crawls/%s.yaml", async ([name, check], context) => {
  if (name === "rendered") need(context, "chromium");
  const shop = project(readFileSync(join(ROOT, "crawls", `${name}.yaml`), "utf8"));
  const { env } = await serveExamples();
  expect((await shop.ok([], env)).stats.pages.failed).toEqual({});
  await check(shop, env);
});

test("the demo runs crawls/esf.yaml, and leaves items, photos and thumbnails", async () => {
  const home = project();
  const { code, stderr } = await home.command(["demo"]);
  const items = home.lines("runcrawl-demo/out/esf.jsonl");
  const flat = items.find(({ url }) => url.endsWith("/102.htm"));
  expect([code, items.length, new Set(items.map(({ url }) => url)).size]).toEqual([0, 23, 23]);
  expect(flat).toMatchObject({ title: "梧桐里 4室1厅 近地铁 精装修", price: 5_755_750, price_excludes_vat: true });
  expect(flat.images[0].path).toBe(`full/${flat.title}/10201.jpg`);
  expect(await sizeOf(home.bytes(`runcrawl-demo/out/images/${flat.images[0].thumbs.big}`))).toBe("jpeg 270x203");
  expect(home.list("runcrawl-demo/out/images")).toHaveLength(65 * 3);
  expect(stderr).toMatch(/27 read, 2 skipped.*1 dropped by validate: no price.*4 left out: too small.*price +95.8%/s);
  await home.command([
    "status",
    "runcrawl-demo/esf.yaml",
    "--state",
    "runcrawl-demo/.runcrawl/esf",
    "--stats",
    "stats.json",
  ]);
  expect(counts(home.json("stats.json").stages[3].media.leftOut)).toEqual({ "too small": 4 });
});

test("the examples' recordings replay; RECORD_EXAMPLES=1 makes them anew", async () => {
  const home = project();
  const crawls = join(ROOT, "crawls");
  if (process.env.RECORD_EXAMPLES) {
    const { env } = await serveExamples(8791);
    const { output } = home.start(["demo", "--serve"]);
    await until(() => output.stderr.includes("Ctrl-C"));
    await home.command(["test", "--record", crawls], { ...env, ESF_URL: "http://127.0.0.1:8790/", ESF_DELAY: "0" });
  }
  // The one that renders needs a browser, so .ci/run replays that.
  const plain = [...Object.keys(CHECKS), "esf"].filter((name) => name !== "rendered");
  const { stderr } = await home.command(["test", ...plain.map((name) => join(crawls, `${name}.yaml`))]);
  expect(stderr).toContain(`${plain.length} passed, 0 failed\n`);
});
