import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { Queue } from "bullmq";
import { describe, expect, test } from "vitest";
import { version } from "../package.json";
import { project, until } from "./support/command.ts";
import { jpeg } from "./support/pictures.ts";
import { need } from "./support/programs.ts";
import { startRedis } from "./support/servers.ts";
import { freePort, ids, range, reply, serve, serveShop, shopCrawl } from "./support/site.ts";

const OUT = [{ export: "out.jsonl" }];

async function startWorker(url, args = [], env = {}) {
  const home = project();
  const worker = home.start(["worker", "--redis", url, "--threads", "1", ...args], env);
  await until(() => worker.output.stderr.includes("Waiting"));
  return { ...worker, home, stop: (signal = "SIGTERM") => worker.child.kill(signal) && worker.done };
}

/** A shop whose pages past the 20th are held back until `open` is called. */
async function gatedShop(count) {
  let open;
  const gate = new Promise((resolve) => (open = resolve));
  const site = await serveShop(count, {
    "*": async ({ path }) => {
      if (Number(path.slice(3)) > 20) await gate;
      return `<h1>${path.slice(3)}</h1>`;
    },
  });
  return Object.assign(site, { open, isHeld: () => site.hits("/p/28") > 0 });
}

describe("workers", () => {
  test("they share pages and images, keep to one set of limits and cookies, and leave nothing in Redis", async (context) => {
    const [redis, photo] = [await startRedis(context), await jpeg()];
    let [active, peak] = [0, 0];
    const site = await serveShop(30, {
      "/robots.txt": reply(200, { "set-cookie": "seen=1" }, "User-agent: *\nDisallow: /p/30"),
      "*": async ({ path, headers }) => {
        peak = Math.max(peak, ++active);
        await sleep(70);
        active--;
        return path.startsWith("/i/")
          ? photo
          : headers.cookie && `<h1>${path.slice(3)}</h1><img src=/i/${path.slice(3)}>`;
      },
    });
    const workers = [await startWorker(redis.url, ["--tasks", "2"]), await startWorker(redis.url, ["--tasks", "2"])];
    const shop = project(
      shopCrawl(
        site,
        {
          http: { perHost: 3 },
          pipeline: [{ images: { store: "store", path: "{{ id }}.jpg", thumbs: { t: [9, 9] } } }, ...OUT],
        },
        { fields: { image_urls: "img::attr(src)" } },
      ),
    );
    await shop.ok(["--redis", redis.url, "--tasks", "0"]);
    expect([
      ids(shop.lines("out.jsonl")),
      shop.bytes("store/7.jpg").equals(photo),
      shop.list("store").length,
      peak,
    ]).toEqual([range(29), true, 58, 3]);
    await until(async () => (await redis.client.keys("*")).length === 0);
    const done = await Promise.all(
      workers.map(async (worker) => Number(/Did (\d+) tasks/.exec((await worker.stop()).stderr)[1])),
    );
    expect([done[0] + done[1], Math.min(...done) > 0, workers[0].home.list(".")]).toEqual([59, true, []]);
  });

  test("one worker serves several crawls, and a coordinator with none works by itself", async (context) => {
    const [redis, site] = [await startRedis(context), await serveShop(10)];
    expect((await project(shopCrawl(site)).ok(["--redis", redis.url])).items).toHaveLength(10);
    await startWorker(redis.url);
    const runs = await Promise.all(
      range(2).map(() => project(shopCrawl(site)).ok(["--redis", redis.url, "--tasks", "0"])),
    );
    expect(runs.map(({ items }) => ids(items))).toEqual([range(10), range(10)]);
  });

  test.for(["a worker", "Redis, with all its data,", "the coordinator"])(
    "%s is killed: every item comes exactly once",
    async (victim, context) => {
      const [redis, site] = [await startRedis(context), await gatedShop(60)];
      const worker = await startWorker(redis.url);
      const shop = project(shopCrawl(site, { pipeline: OUT, http: { timeout: "5m" } }));
      const args = ["shop.yaml", "--redis", redis.url, "--tasks", "0"];
      let running = shop.start(args);
      await until(site.isHeld);
      if (victim === "a worker") await Promise.all([worker.stop("SIGKILL"), startWorker(redis.url)]);
      else if (victim === "the coordinator")
        running = (await (running.child.kill("SIGKILL") && running.done)) && shop.start(args);
      else await redis.kill().then(() => redis.start());
      site.open();
      const { code, stderr } = await running.done;
      expect([code, stderr.includes("retried"), ids(shop.lines("out.jsonl"))]).toEqual([0, false, range(60)]);
      await until(async () => (await redis.client.keys("*")).length === 0);
    },
  );

  test("a worker refuses another version, and any task that would write a file", async (context) => {
    const [redis, site] = [await startRedis(context), await serveShop(1)];
    const worker = await startWorker(redis.url);
    const spec = { name: "x", pages: { page: { fields: { id: "h1" } } }, entries: {}, locations: {} };
    for (const [name, theirs] of [
      ["old", "0.0.1"],
      ["same", version],
    ])
      await redis.client
        .multi()
        .set(`runcrawl:notice:${name}`, JSON.stringify({ version: theirs, site: spec }))
        .sadd("runcrawl:crawls", name)
        .exec();
    const [tasks, outcomes] = ["tasks", "outcomes"].map(
      (name) => new Queue(`same-${name}`, { connection: redis.client, prefix: "runcrawl" }),
    );
    const request = { url: `${site.url}/p/1`, timeout: 9999, maxSize: 9999, allowPrivate: true };
    await tasks.add("tasks", [
      [1, { request, job: { kind: "file", spool: "spool" } }],
      [2, { request: { ...request, cache: { folder: "cache", mode: "use" } }, job: { kind: "page", type: "page" } }],
    ]);
    await until(() => outcomes.getWaitingCount());
    expect((await outcomes.getWaiting())[0].data.map(([, { cause }]) => cause)).toEqual(
      range(2).map(() => "a worker refused this kind of task"),
    );
    await Promise.all([tasks.close(), outcomes.close()]);
    expect([(await worker.stop()).stderr, site.requests, worker.home.list(".")]).toEqual([
      expect.stringContaining("Refused a crawl: its coordinator is runcrawl 0.0.1"),
      [],
      [],
    ]);
  });

  test("rediss:// works, and a wrong password is a clear error", async (context) => {
    const [keys, port] = [project(), await freePort()];
    execFileSync(
      need(context, "openssl"),
      "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key -out cert -subj /CN=test -addext subjectAltName=IP:127.0.0.1".split(
        " ",
      ),
      { cwd: keys.folder, stdio: "ignore" },
    );
    const redis = await startRedis(context, [
      "--tls-port",
      String(port),
      "--tls-cert-file",
      keys.path("cert"),
      "--tls-key-file",
      keys.path("key"),
      "--tls-auth-clients",
      "no",
    ]);
    const [url, env] = [`rediss://:hunter22@127.0.0.1:${port}`, { NODE_EXTRA_CA_CERTS: keys.path("cert") }];
    await startWorker(url, [], env);
    const shop = project(shopCrawl(await serveShop(3)));
    expect((await shop.ok(["--redis", url, "--tasks", "0"], env)).items).toHaveLength(3);
    expect(await shop.run(["--redis", redis.url.replace("hunter22", "hunter23")])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^Cannot reach redis:\/\/:\*\*\*@.*WRONGPASS/),
    });
  });
});

describe("start URLs from Redis", () => {
  async function fedByRedis(context, start = {}, routes = {}) {
    const redis = await startRedis(context);
    const site = await serve({ "*": ({ path }) => `<h1>${path.slice(1)}</h1>`, ...routes });
    const shop = project({
      start: { redis: redis.url, ...start },
      pages: { page: { fields: { id: "h1" } } },
      pipeline: OUT,
    });
    return { redis: redis.client, site, shop, urls: (...paths) => paths.map((path) => `${site.url}/${path}`) };
  }

  test("a list, a set and a sorted set, appended run after run", async (context) => {
    const { redis, shop, urls } = await fedByRedis(context);
    for (const push of [
      () => redis.rpush("shop:start_urls", urls(1, 2)),
      () => redis.sadd("shop:start_urls", urls(3, 4)),
      () => redis.zadd("shop:start_urls", 1, ...urls(5)),
      async () => {},
    ]) {
      await push();
      await shop.ok(["--limit", "1"]);
      await shop.ok();
    }
    expect([ids(shop.lines("out.jsonl")), await redis.keys("*")]).toEqual([range(5), []]);
  });

  test("scrapy-redis's JSON is read; what is malformed or fails is set aside and counted", async (context) => {
    const { redis, shop, site, urls } = await fedByRedis(
      context,
      { key: "todo", carry: { job: "none" } },
      { "/gone": reply(404) },
    );
    const malformed = ["{broken", "ftp://127.0.0.1/x", '{"meta":{}}'];
    await redis.rpush(
      "todo",
      JSON.stringify({ url: urls(1)[0], method: "post", q: "tea", meta: { job: 7, other: 1 } }),
      ...urls(2, "gone"),
      ...malformed,
    );
    const { stderr } = await shop.ok();
    expect(shop.lines("out.jsonl").toSorted((a, b) => a.id - b.id)).toEqual([
      { job: 7, id: "1" },
      { job: "none", id: "2" },
    ]);
    expect(site.requests.find(({ path }) => path === "/1")).toMatchObject({ method: "POST", body: "q=tea" });
    expect([await redis.lrange("todo:malformed", 0, -1), await redis.lrange("todo:failed", 0, -1)]).toEqual([
      malformed,
      urls("gone"),
    ]);
    expect(stderr).toContain("3 start messages moved to todo:malformed");
  });

  test("as a service, it publishes each batch, and a kill loses no URL", async (context) => {
    const { redis, shop, site, urls } = await fedByRedis(context, { idle: "forever" }, { "/3": () => null });
    let service = shop.start();
    await redis.rpush("shop:start_urls", urls(1));
    await until(() => shop.has("out.jsonl"));
    await redis.rpush("shop:start_urls", urls(2, 3));
    await until(() => site.hits("/3"));
    await (service.child.kill("SIGKILL") && service.done);
    delete site.routes["/3"];
    await redis.rpush("shop:start_urls", urls(4));
    service = shop.start();
    await until(async () => (await redis.keys("*")).length === 0);
    expect([(await (service.child.kill("SIGTERM") && service.done)).code, ids(shop.lines("out.jsonl"))]).toEqual([
      143,
      range(4),
    ]);
  });
});

test.for([
  ["a cluster", ["--cluster-enabled", "yes"], "", "Cannot share work through"],
  [
    "a server without scripts",
    ["--rename-command", "EVAL", "", "--rename-command", "EVALSHA", ""],
    "",
    "Cannot share work through",
  ],
  ["a database that does not exist", [], "/99", "DB index is out of range"],
])("%s is refused before the first page", async ([, settings, path, message], context) => {
  const [redis, site] = [await startRedis(context, settings), await serveShop(1)];
  const { code, stderr } = await project(shopCrawl(site)).run(["--redis", redis.url + path]);
  expect([code, site.requests.length, stderr.includes(message), stderr.includes("hunter22")], stderr).toEqual([
    1,
    0,
    true,
    false,
  ]);
});

test("a result that Redis will not take, and an ACL without INFO, are named", async (context) => {
  const redis = await startRedis(context, ["--proto-max-bulk-len", "1mb"]);
  const site = await serve({ "/": `<h1>${"x".repeat(2_000_000)}</h1>` });
  const shop = project({
    start: site.url,
    pages: { page: { fields: { text: "h1" } } },
    pipeline: [{ export: "out.jsonl" }],
  });
  expect(await shop.run(["--redis", redis.url])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("proto-max-bulk-len"),
  });
  await redis.client.config("SET", "proto-max-bulk-len", "3mb");
  await shop.ok(["--redis", redis.url]);
  await redis.client.acl("SETUSER", "default", "-info");
  expect(await shop.run(["--redis", redis.url])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("the right to run INFO"),
  });
});

test("a pushed URL's host gets the crawl's credentials only if the file names it", async (context) => {
  const [redis, site] = [await startRedis(context), await serveShop(1)];
  const crawl = {
    ...shopCrawl(site),
    start: { redis: redis.url },
    http: { headers: { Authorization: "Bearer hunter22" } },
  };
  const sent = [];
  for (const more of [{}, { domains: "127.0.0.1" }]) {
    await redis.client.rpush("shop:start_urls", site.url);
    await project({ ...crawl, ...more }).ok();
    sent.push(site.requests.splice(0).filter(({ headers }) => headers.authorization).length);
  }
  expect(sent).toEqual([0, 3]);
});
