// Healthy generated sites, broken in one way from one point on. BROKEN_SITES=400 makes it the long check.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { project } from "./support/command.ts";
import { ids, range, redirect, reply, typed } from "./support/site.ts";
import { FRAMES, serveStore } from "./support/store-site.ts";

const BREAKS = {
  500: () => reply(500),
  403: () => reply(403),
  "an error page": () => "<title>Error</title><h1>Что-то пошло не так</h1><p>Попробуйте позже",
  "an error page with an id": (_, number) => `<h1>Access denied</h1><p>Reference 18.${number}a7c3f09.1700000000`,
  "an empty body": () => "",
  "plain text": () => typed("text/plain", "Service unavailable"),
  "a JSON error": () => ({ error: "rate limit" }),
  "a null list": () => ({ status: "failed", items: null }),
  "a redirect to maintenance": () => redirect("/maintenance"),
  "a redirect off the site": () => redirect("http://elsewhere.invalid/"),
  "a captcha in the frame": (frame) =>
    frame("<h1>Products</h1><form method=post action=/check><div data-sitekey=k></div></form>"),
  "an error in the frame": (frame) => frame("<h1>エラーが発生しました</h1>"),
};

const cases = fc.record({
  paging: fc.constantFrom("linked", "counted", "counted", "cursor", "sitemap"),
  isJson: fc.boolean(),
  frame: fc.constantFrom(...Object.keys(FRAMES)),
  hasPager: fc.boolean(),
  ending: fc.constantFrom(
    "<ul class=items></ul>",
    "",
    "<p class=none>Keine Artikel gefunden.</p>",
    "<ul class=items></ul><div class=note>没有更多了</div>",
  ),
  size: fc.integer({ min: 3, max: 8 }),
  count: fc.integer({ min: 5, max: 40 }),
  depth: fc.constantFrom(1, 2),
  way: fc.constantFrom(...Object.keys(BREAKS)),
  strikes: fc.constantFrom("list", "list", "product", "all"),
  from: fc.integer({ min: 0, max: 99 }),
  hasLastRun: fc.boolean(),
});
const numRuns = Number(process.env.BROKEN_SITES ?? 40);

test.for(await fc.sample(cases, { numRuns, unbiased: true, seed: Number(process.env.BROKEN_SEED ?? 1) }))(
  "$paging, $strikes, $way (%#)",
  async ({ frame: name, depth, way, strikes, from, hasLastRun, ...shape }) => {
    const { paging, count, size } = shape;
    const frame = FRAMES[name];
    const site = await serveStore({
      ...shape,
      frame,
      isJson: shape.isJson || paging === "cursor",
      hasPager: shape.hasPager || paging === "linked",
    });
    const shop = project(site.crawl(depth));
    await shop.ok(hasLastRun ? [] : ["--state", "other"]);
    const good = shop.read("out.jsonl");
    expect(ids(shop.lines("out.jsonl"))).toEqual(range(count));

    let requests = 0;
    const pages = Math.ceil(count / size);
    site.intercept = (kind, number) => {
      const [place, total] =
        strikes === "all" ? [++requests, pages + count * (depth - 1)] : [number, kind === "list" ? pages : count];
      return [kind, "all"].includes(strikes) && place > (total * from) / 100 ? BREAKS[way](frame, number) : undefined;
    };
    const { code, stats, stderr } = await shop.run();
    const got = ids(shop.lines("out.jsonl").filter(({ id }) => /^\d+$/.test(id)));
    const counted = Object.values({ ...stats.pages.failed, ...stats.items.failed }).reduce(
      (sum, one) => sum + one.count,
      0,
    );
    if (code !== 0) return expect(shop.read("out.jsonl")).toBe(good);
    expect(shop.lines("out.jsonl").length, stderr).toBe(got.length);
    expect(count - got.length, stderr).toBeLessThanOrEqual(
      Math.min(counted * (paging === "sitemap" ? size : 1), paging === "sitemap" ? count : count / 10),
    );
  },
);
