// Kills real processes at seeded random points. KILL_ROUNDS=200 makes it the long check.
import { cpSync, existsSync, watch } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { DatabaseSync } from "node:sqlite";
import * as fc from "fast-check";
import sharp from "sharp";
import { expect, test } from "vitest";
import { project } from "./support/command.ts";
import { noisyJpeg } from "./support/pictures.ts";
import { readExport, rowsInSqlite, TEXT_FORMATS } from "./support/readers.ts";
import { startMongo, startRedis } from "./support/servers.ts";
import { ids, range, serveShop, shopCrawl } from "./support/site.ts";

const ROUNDS = Number(process.env.KILL_ROUNDS ?? 5);
const PRODUCTS = 40;
const FILES = [...TEXT_FORMATS.map((format) => `out/all.${format}`), "out/new.json.gz"];
const EARLIER = {
  "out/all.json": '[{"id":0}]',
  "out/all.jsonl": '{"id":0}\n',
  "out/all.csv": "id\n0\n",
  "out/all.xml": "<items><item><id>0</id></item></items>",
};

/** Each point is an event, its number among its kind, and a pause after it. */
const point = fc.record({
  event: fc.constantFrom("page", "image", "partial", "partial", "publish"),
  count: fc.integer({ min: 1, max: 12 }),
  pause: fc.integer({ min: 0, max: 30 }),
});

async function runAndKill(shop, site, { event, count, pause }) {
  const { child, done } = shop.start();
  let left = event === "publish" ? 1 + (count % 4) : count;
  const notice = (kind) =>
    kind === event &&
    --left === 0 &&
    void (event === "publish" ? child.kill("SIGKILL") : sleep(pause).then(() => child.kill("SIGKILL")));
  site.notice = notice;
  const watcher = watch(shop.path("out"), (_, name) => notice(/\.partial|\.lock/.test(name) ? "partial" : "publish"));
  const { signal } = await done;
  watcher.close();
  return signal === "SIGKILL";
}

/** A kill in the instant between the run's last commit and its exit leaves a finished run, which nobody would resume. */
function phaseOf(shop) {
  // It reads a copy, so that the next run finds the state just as the kill left it.
  const copy = project();
  cpSync(shop.path(".runcrawl/shop"), copy.folder, { recursive: true });
  const database = new DatabaseSync(copy.path("state.sqlite"));
  const hasRecords = database.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'records'").get();
  const phase =
    hasRecords && database.prepare("SELECT json ->> 'phase' AS phase FROM records WHERE name = 'run'").get()?.phase;
  database.close();
  return phase;
}

test(
  "killed anywhere, the same command gives every item once, everywhere",
  { timeout: 60_000 + ROUNDS * 30_000 },
  async (context) => {
    const [redis, mongo, photo] = [await startRedis(context), await startMongo(context), await noisyJpeg(320, 240)];
    const site = await serveShop(PRODUCTS, {
      "*": async ({ path }) => {
        site.notice(path.startsWith("/i/") ? "image" : "page");
        await sleep(25);
        return path.startsWith("/i/")
          ? photo
          : `<h1>${Math.min(Number(path.slice(3)), PRODUCTS - 2)}</h1><img src="/i/${path.slice(3)}">`;
      },
    });
    const kills = {};
    for (const [round, points] of (
      await fc.sample(fc.array(point, { minLength: 1, maxLength: 3 }), { numRuns: ROUNDS })
    ).entries()) {
      const exports = [
        ...FILES.map((to) => ({ to, fields: ["id"], append: to.includes("all") })),
        { to: "items.sqlite", table: "items" },
        ...[redis.url, mongo.url].map((to) => ({ to, table: `round${round}` })),
      ];
      const pipeline = [
        { dedupe: { key: "id" } },
        { images: { store: "store", path: "{{ id }}.jpg", thumbs: { t: [50, 50] } } },
        ...exports.map((options) => ({ export: options })),
      ];
      const shop = project(
        shopCrawl(site, { pipeline, http: { perHost: 4 } }, { fields: { image_urls: "img::attr(src)" } }),
        EARLIER,
      );
      const wholeImages = async () => {
        const paths = existsSync(shop.path("store"))
          ? shop.list("store").filter((path) => !path.startsWith(".partial"))
          : [];
        for (const path of paths)
          await sharp(shop.bytes(`store/${path}`))
            .raw()
            .toBuffer();
        return paths.length;
      };
      let ended = false;
      for (const where of points) {
        const wasKilled = await runAndKill(shop, site, where);
        const phase = phaseOf(shop);
        ended = phase === "ended";
        const label = phase === "publishing" ? "while publishing" : `after a ${where.event}`;
        if (wasKilled && !ended) kills[label] = (kills[label] ?? 0) + 1;
        await wholeImages();
        for (const name of Object.keys(EARLIER)) expect([1, PRODUCTS - 1]).toContain(readExport(shop, name).length);
        if (ended) break;
      }
      site.notice = () => {};
      if (!ended) await shop.ok();
      const expected = range(PRODUCTS - 2);
      const pushed = (await redis.client.lrange(`round${round}`, 0, -1)).map((text) => JSON.parse(text));
      for (const name of FILES)
        expect(ids(readExport(shop, name)), name).toEqual(name.includes("all") ? [0, ...expected] : expected);
      expect(
        [pushed, await mongo.documents(`round${round}`), rowsInSqlite(shop.path("items.sqlite"))].map(ids),
      ).toEqual([expected, expected, expected]);
      expect([await wholeImages(), shop.list("store").length, shop.list("out").length]).toEqual([
        2 * expected.length,
        2 * expected.length,
        FILES.length,
      ]);
    }
    if (process.env.KILL_ROUNDS) console.log(kills);
    expect(Object.values(kills).reduce((sum, count) => sum + count, 0)).toBeGreaterThanOrEqual(ROUNDS / 2);
  },
);
