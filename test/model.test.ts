// Plays seeded random histories through the real command, and compares every destination with the model after each step.
// MODEL_KILLS=1000 makes it the long check.
import { cpSync, existsSync, mkdirSync, watch } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { project } from "./support/command.ts";
import { Model, nameOf } from "./support/model.ts";
import { rowsInSqlite } from "./support/readers.ts";
import { startMongo, startPostgres, startRedis } from "./support/servers.ts";
import { range, reply, serve } from "./support/site.ts";

const KILLS = Number(process.env.MODEL_KILLS ?? 24) / 2;
const MODULES = {
  same: "for await (const item of items) yield item",
  copies: "const all = []; for await (const item of items) all.push(item); for (const item of all) yield { ...item }",
  fresh: "for await (const item of items) yield JSON.parse(JSON.stringify(item))",
};

const condition = fc.constantFrom("ok", "ok", "ok", "down", "invalid", "no file");
const steps = fc.record({
  command: fc.constantFrom("night", "night", "night", "limited", "limited", "failing", "retry", "replay"),
  added: fc.integer({ min: 0, max: 3 }),
  changes: fc.array(fc.tuple(fc.nat(30), condition), { maxLength: 3 }),
  limit: fc.integer({ min: 1, max: 4 }),
  edit: fc.option(fc.record({ unwinds: fc.boolean(), module: fc.constantFrom(undefined, ...Object.keys(MODULES)) }), {
    freq: 2,
  }),
  // An event, its number among its kind, and a pause after it.
  kills: fc.array(
    fc.tuple(fc.constantFrom("request", "partial", "publish", "publish"), fc.integer({ min: 1, max: 5 }), fc.nat(160)),
    { maxLength: 2 },
  ),
});
const histories = fc.array(steps, { minLength: 8, maxLength: 8 });

async function serveProducts() {
  const site = await serve({
    "*": ({ path }) => {
      site.notice("request");
      if (path === "/") return site.products.map(({ id }) => `<p><b>${id}</b><a href=/p/${id}>x</a>`).join("");
      const { id, page, hasFile, sizes } = site.products[path.split("/")[2] - 1];
      if (path.startsWith("/f/")) return hasFile ? Buffer.from(path) : reply(500);
      const body = `<h1>x</h1>${sizes.map((size) => `<i>${size}</i>`).join("")}<a href=/f/${id}/${site.night}>x</a>`;
      return page === "down" ? reply(500) : body + (page === "ok" ? "<u>5</u>" : "");
    },
  });
  return Object.assign(site, { products: [], night: 0, notice: () => {} });
}

function crawlFor(site, mode, { unwinds, module, edition, limit, fails }, servers) {
  const follow = {
    each: "p",
    select: "a",
    carry: { id: { select: "b", type: "integer" } },
    optional: true,
    to: "product",
  };
  const fields = { title: "h1", price: "u", size: { select: "i", all: true }, file_urls: "a::attr(href)" };
  const targets = [
    { to: "out/all.jsonl", append: true },
    { to: "out/batch-{{ $batch }}.jsonl", append: true, batch: 3 },
    { to: "out/last.json", append: false },
    { to: "out/all.sqlite", table: "items" },
    { to: "out/keyed.sqlite", table: "items", key: "id" },
    ...servers,
  ];
  return {
    start: `${site.url}/`,
    http: { retries: 0, robots: false },
    pages: { list: { follow }, product: { once: mode === "once", fields } },
    limits: { items: limit },
    expect: { failed: "100%", ofLastRun: "0%", items: fails ? 1000 : 0 },
    pipeline: [
      mode === "remember" && { dedupe: { key: "id", remember: true } },
      { validate: { required: "price" }, when: "title != null" },
      { files: { store: "files", into: "stored" } },
      unwinds ? { unwind: "size" } : { set: { size: "{{ size[0] }}" } },
      module && { use: `${module}.mjs` },
      { set: { edition, files: "{{ $count(stored) }}" } },
      ...targets.map((target) => ({ export: { ...target, fields: ["id", "size", "edition", "files"] } })),
    ].filter(Boolean),
  };
}

/** It reads a copy, so that the next run finds the state just as the kill left it. */
function recordOf(shop) {
  if (!shop.has(".runcrawl/shop/state.sqlite")) return {};
  const copy = project();
  cpSync(shop.path(".runcrawl/shop"), copy.folder, { recursive: true });
  const database = new DatabaseSync(copy.path("state.sqlite"));
  const hasRecords = database.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'records'").get();
  const { json = "{}" } = (hasRecords && database.prepare("SELECT json FROM records WHERE name = 'run'").get()) || {};
  database.close();
  return JSON.parse(json);
}

async function runAndKill(shop, site, args, [event, count, pause]) {
  const { child, done } = shop.start(args);
  let left = count;
  const kill = () => child.kill("SIGKILL");
  site.notice = (kind) => kind === event && --left === 0 && (event === "publish" ? kill() : setTimeout(kill, pause));
  const watcher = watch(shop.path("out"), (_, name) =>
    site.notice(/\.partial|\.lock/.test(name) ? "partial" : "publish"),
  );
  const result = await done;
  watcher.close();
  site.notice = () => {};
  return result;
}

const sorted = (rows) =>
  rows.map(({ id, size, edition, files }) => `${id} ${size ?? null} ${edition} ${files}`).toSorted();

/** Each destination's kind in the model, and what reads it. */
function readersFor(shop, table, { redis, mongo, postgres }) {
  const ifThere = (name, read) => () => (existsSync(shop.path(name)) ? read(name) : []);
  const inSqlite = (name) => rowsInSqlite(shop.path(name));
  const batches = () =>
    shop
      .list("out")
      .filter((name) => /^batch-\d+\.jsonl$/.test(name))
      .flatMap((name) => shop.lines(`out/${name}`));
  return [
    ["appended", "all.jsonl", ifThere("out/all.jsonl", shop.lines)],
    ["appended", "batches", batches],
    ["replaced", "last.json", ifThere("out/last.json", shop.json)],
    ["appended", "all.sqlite", ifThere("out/all.sqlite", inSqlite)],
    ["keyed", "keyed.sqlite", ifThere("out/keyed.sqlite", inSqlite)],
    redis && ["queue", "Redis", async () => (await redis.client.lrange(table, 0, -1)).map((json) => JSON.parse(json))],
    postgres && ["appended", "PostgreSQL", () => postgres.rows(table)],
    mongo && ["appended", "MongoDB", () => mongo.documents(table)],
  ].filter(Boolean);
}

async function play(history, number, servers, kills) {
  const [site, table, mode] = [
    await serveProducts(),
    `history${number}`,
    ["once", "remember", "once", "plain"][number % 4],
  ];
  const modules = Object.entries(MODULES).map(([name, body]) => [
    `${name}.mjs`,
    `export default () => async function* (items) { ${body} }`,
  ]);
  const shop = project(undefined, Object.fromEntries(modules));
  mkdirSync(shop.path("out"));
  const model = new Model(mode !== "plain");
  const readers = readersFor(shop, table, servers);
  const pipeline = { unwinds: number % 3 > 0, module: undefined };
  let mayReopen = false;
  for (const [edition, step] of history.entries()) {
    const reopens = mayReopen && ["retry", "replay"].includes(step.command);
    if (!reopens) {
      site.night++;
      for (const _ of range(step.added + (edition === 0 ? 4 : 0))) {
        const id = site.products.length + 1;
        site.products.push({ id, page: "ok", hasFile: true, sizes: id % 2 ? ["S", "M"] : ["S"] });
      }
    }
    for (const [index, state] of step.changes) {
      // Most changes strike what is new, which no run has delivered yet.
      const product = site.products.at(-1 - (index % Math.min(site.products.length, 5)));
      // A placeholder is no part of a row that has been given in part.
      if (state === "down" && model.unfinished.includes(product.id)) continue;
      Object.assign(product, { page: state === "no file" ? "ok" : state, hasFile: state !== "no file" });
    }
    // A queue keeps a row that a failed run pushed, so a placeholder is taken back only for a whole item.
    if (reopens) for (const product of site.products) if (product.page === "invalid") product.page = "ok";
    if (step.edit) Object.assign(pipeline, step.edit, model.unfinished.length > 0 && { unwinds: pipeline.unwinds });
    const [limit, fails] = [step.command === "limited" ? step.limit : undefined, step.command === "failing"];
    const exports = Object.values(servers).map(({ url }) => ({ to: url, table }));
    shop.write("shop.yaml", crawlFor(site, mode, { ...pipeline, edition, limit, fails }, exports));
    if (!reopens) model.beginRun(site.products);
    else if (step.command === "retry") model.mend(site.products);

    const where = `history ${number} (${mode}), step ${edition} (${step.command})`;
    const args = [...(reopens ? [step.command] : []), "shop.yaml"];
    const [before, published] = [
      recordOf(shop),
      await Promise.all(readers.map(async ([, , read]) => sorted(await read()))),
    ];
    let hasEnded = false;
    for (const point of step.kills) {
      const { signal } = await runAndKill(shop, site, args, point);
      const { phase, id, attempts } = recordOf(shop);
      // A kill between the last commit and the exit leaves a finished run.
      hasEnded = signal === null || (!reopens && phase === "ended" && (id !== before.id || attempts > before.attempts));
      if (hasEnded) break;
      kills[phase === "publishing" ? "publishing" : "running"]++;
      if (phase === "publishing" || (reopens && attempts > before.attempts)) continue;
      for (const [index, [kind, name, read]] of readers.entries())
        if (kind !== "queue") expect(sorted(await read()), `${where}: ${name}, after a kill`).toEqual(published[index]);
    }
    if (!hasEnded) expect(await shop.command(args), where).toMatchObject({ code: fails ? 1 : 0 });

    // Which rows a limit lets through is not promised.
    const due = model.due({ ...pipeline, edition });
    const seen = new Set(shop.json(fails ? "out/last.partial.json" : "out/last.json").map(nameOf));
    const rows = due
      .filter(({ row, isCertain }) => seen.has(nameOf(row)) || (isCertain && seen.size !== limit))
      .map(({ row }) => row);
    expect(rows.length, where).toBeLessThanOrEqual(limit ?? Infinity);
    model.attempt(rows, due, { isPublished: !fails, isLimited: seen.size === limit });
    for (const [kind, name, read] of readers)
      expect(sorted(await read()), `${where}: ${name}`).toEqual(sorted(model.destinations[kind]));
    mayReopen = limit === undefined;
  }
  site.close();
}

async function playUntilEnough(servers, seed) {
  const kills = { running: 0, publishing: 0 };
  let count = 0;
  for (; count < 4 || kills.running + kills.publishing < KILLS; count++)
    await play(
      (await fc.sample(histories, { seed: seed + count, numRuns: 1, unbiased: true }))[0],
      count,
      servers,
      kills,
    );
  if (process.env.MODEL_KILLS) console.log(`${count} histories`, kills);
  return kills;
}

const timeout = 300_000 + KILLS * 10_000;

test("files and SQLite hold what the model holds, after every step", { timeout }, async () => {
  expect((await playUntilEnough({}, 1000)).running).toBeGreaterThan(0);
});

test("so do Redis, MongoDB and PostgreSQL", { timeout }, async (context) => {
  const [redis, mongo, postgres] = await Promise.all([
    startRedis(context),
    startMongo(context),
    startPostgres(context),
  ]);
  expect((await playUntilEnough({ redis, mongo, postgres }, 2000)).running).toBeGreaterThan(0);
});
