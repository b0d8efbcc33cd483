import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { Pace, readRetryAfter } from "../src/politeness/pace.ts";
import { counts, project } from "./support/command.ts";
import {
  freePort,
  ids,
  links,
  range,
  redirect,
  reply,
  serve,
  serveRaw,
  serveShop,
  shopCrawl,
  typed,
} from "./support/site.ts";

const PAGES = { page: { fields: { title: "h1" } } };
const FORGIVING = { expect: { failed: "100%", items: 0 } };
const titles = (items) => items.map((item) => item.title).toSorted();
const fetchAll = (site, paths, more = {}) =>
  project({ start: paths.map((path) => site.url + path), pages: PAGES, ...FORGIVING, ...more }).run();

describe("redirects", () => {
  test("a cookie and a redirect to itself is one item; so are two ways to one page; a loop is one failure", async () => {
    const site = await serve({
      "/p": ({ headers }) =>
        headers.cookie === "seen=1" ? "<h1>p</h1>" : redirect("/p", 302, { "set-cookie": "seen=1" }),
      "/a": redirect("/final", 301),
      "/b": redirect("/final#top", 308),
      "/final": "<h1>final</h1>",
      "/loop": redirect("/loop"),
      "/ftp": redirect("ftp://127.0.0.1/x"),
    });
    const { items, stats } = await fetchAll(site, ["/p", "/a", "/b", "/loop", "/ftp"]);
    expect(titles(items)).toEqual(["final", "p"]);
    expect(counts(stats.pages.failed)).toEqual({
      "a redirect loop, or more than 20 redirects": 1,
      "it redirects to something other than http or https": 1,
    });
  });

  test("303 turns a POST into a GET, and 307 does not", async () => {
    const site = await serve({
      "/303": redirect("/a", 303),
      "/307": redirect("/b", 307),
      "*": ({ method, body }) => `<h1>${method} ${body}</h1>`,
    });
    const { items } = await project({
      start: ["303", "307"].map((path) => ({ url: `${site.url}/${path}`, form: { a: 1 } })),
      pages: PAGES,
    }).ok();
    expect(titles(items)).toEqual(["GET", "POST a=1"]);
  });

  test("each byte of a Location is escaped once", async () => {
    const moved = (bytes) => `HTTP/1.1 302 Found\r\nConnection: close\r\nLocation: /s?k=${bytes}\r\n\r\n`;
    const site = await serveRaw({ "/gbk": moved("\xd6\xd0"), "/utf8": moved("\xe4\xb8\xad%20") });
    await fetchAll(site, ["/gbk", "/utf8"]);
    expect(site.paths).toEqual(expect.arrayContaining(["/s?k=%D6%D0", "/s?k=%E4%B8%AD%20"]));
  });

  test("a meta refresh is followed, unless it is in noscript or comes later than the content", async () => {
    const site = await serve({
      "/a": `<base href=/n/><meta content="0; URL='b.html'" http-equiv=Refresh>`,
      "/n/b.html": "<h1>moved</h1>",
      "/b": "<noscript><meta http-equiv=refresh content='0;url=/nojs'></noscript><h1>b</h1>",
      "/c": "<meta http-equiv=refresh content='600;url=/logout'><h1>c</h1>",
    });
    expect(titles((await fetchAll(site, ["/a", "/b", "/c"])).items)).toEqual(["b", "c", "moved"]);
  });
});

describe("replies", () => {
  const packed = (coding, body) => reply(200, { "content-type": "text/html", "content-encoding": coding }, body);

  test("every coding is read, and half a body never is", async () => {
    const long = gzipSync(`<h1>cut</h1>${range(5000).join(" ")}`);
    const site = await serve({
      "/gzip": packed("gzip", gzipSync("<h1>gzip</h1>")),
      "/br": packed("br", brotliCompressSync("<h1>br</h1>")),
      "/zlib": packed("deflate", deflateSync("<h1>zlib</h1>")),
      "/raw": packed("deflate", deflateRawSync("<h1>raw</h1>")),
      "/trailer": packed("GZIP", gzipSync("<h1>trailer</h1>").subarray(0, -8)),
      "/twice": packed("gzip, br", brotliCompressSync(gzipSync("<h1>twice</h1>"))),
      "/slip": packed("utf-8", "<h1>slip</h1>"),
      "/cut": packed("gzip", long.subarray(0, 2000)),
    });
    const { items, stats } = await fetchAll(site, Object.keys(site.routes), { http: { retries: 0 } });
    expect(titles(items)).toEqual(["br", "gzip", "raw", "slip", "trailer", "twice", "zlib"]);
    expect(counts(stats.pages.failed)).toEqual({ "the reply's gzip data is damaged or cut short": 1 });
  });

  test("odd replies are read or fail alone, with the cause", async () => {
    const head = "HTTP/1.1 200 OK\r\nConnection: close\r\n";
    const site = await serveRaw({
      "/short": `${head}Content-Length: 900\r\n\r\n<h1>short</h1>`,
      "/header": `${head}X-Long: ${"x".repeat(20_000)}\r\n\r\n<h1>header</h1>`,
      "/syntax": "SSH-2.0\r\n\r\n<h1>syntax</h1>",
      "/unread": `${head}Content-Type: application/pdf\r\nContent-Length: 500000\r\n\r\n${"x".repeat(500_000)}`,
      "/old": "HTTP/1.0 200\r\n\r\n<h1>old</h1>",
      "/hints": `HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n${head}\r\n<h1>hints</h1>`,
    });
    const { items, stats } = await fetchAll(site, ["/short", "/header", "/syntax", "/unread", "/old", "/hints"], {
      http: { retries: 1 },
    });
    expect(titles(items)).toEqual(["header", "hints", "old"]);
    expect(Object.keys(stats.pages.failed).toSorted()).toEqual([
      expect.stringContaining("the reply breaks HTTP's syntax"),
      "the reply was cut short",
    ]);
    expect(counts(stats.pages.skipped)).toEqual({ "not a page (application/pdf)": 1 });
    expect(site.paths.filter((path) => path === "/short")).toHaveLength(2);
  });

  test("what may pass is retried, and what will not is not", async () => {
    const site = await serve({
      "/flaky": () => (site.hits("/flaky") < 3 ? reply(500) : "<h1>flaky</h1>"),
      "/reset": (_, response) => (site.hits("/reset") < 2 ? (response.destroy(), null) : "<h1>reset</h1>"),
      "/forbidden": reply(403),
    });
    const { items, stats } = await fetchAll(site, ["/flaky", "/reset", "/forbidden"]);
    expect([titles(items), site.hits("/forbidden"), stats.requests.retries]).toEqual([["flaky", "reset"], 1, 3]);
  });

  test("a bomb, a drip, a silence, a runaway pattern and a deep page each fail alone", async () => {
    const site = await serve({
      "/bomb": packed("gzip", gzipSync(Buffer.alloc(40 * 1024 ** 2))),
      "/drip": (_, response) => {
        const timer = setInterval(() => response.write("x"), 50);
        response.on("close", () => clearInterval(timer));
        return null;
      },
      "/silent": () => null,
      "/deep": "<div>".repeat(100_000),
      "/ok": "<h1>aaa</h1>",
    });
    const first = await fetchAll(site, Object.keys(site.routes), { http: { retries: 0, timeout: "3s" } });
    expect([titles(first.items), Object.keys(first.stats.pages.failed).toSorted()]).toEqual([
      ["aaa"],
      [
        "larger than 32MB",
        "no answer within 3s",
        "the page nests its elements more than 4096 deep",
        "the reply did not end within 3s",
      ],
    ]);
    site.routes["/runaway"] = `<h1>${"a".repeat(60)}!</h1>`;
    const second = await fetchAll(site, ["/runaway", ...range(20).map((id) => `/ok?${id}`)], {
      pages: { page: { fields: { title: { select: "h1", regex: "^(?:a+)+$" } } } },
    });
    expect([second.items.length, counts(second.stats.pages.failed)]).toEqual([
      20,
      { "its selectors, patterns or expressions ran for more than 10s": 1 },
    ]);
  });

  test("headers, cookies and per-host overrides", async () => {
    const site = await serve({
      "/": reply(200, { "set-cookie": ["b=site", "c=3; Path=/other"] }, "<a href=/2></a>"),
      "/2": "<h1>x</h1>",
    });
    const pages = { page: { ...PAGES.page, follow: "a" } };
    await project({
      start: site.url.replace("//", "//ann:p%40ss@"),
      pages,
      http: {
        headers: { "X-A": 1, "X-B": "all" },
        cookies: { a: 1, b: 2 },
        hosts: { "127.0.0.1": { headers: { "x-b": "own" } } },
      },
    }).ok();
    expect(site.requests.at(-1).headers).toMatchObject({
      "x-a": "1",
      "x-b": "own",
      cookie: "a=1; b=site",
      referer: `${site.url}/`,
      authorization: `Basic ${btoa("ann:p@ss")}`,
      "user-agent": expect.stringMatching(/^runcrawl\/\d/),
    });
  });
});

describe("robots.txt", () => {
  test("groups, wildcards and Crawl-delay", async () => {
    const robots =
      "\ufeffUser-agent: *\r\nDisallow: /\r\n\r\nUser-agent: other\r\nUser-agent: RunCrawl\r\nCrawl-delay: 0.2\r\n\r\nDisallow: /*.pdf$\r\nDisallow: /%7Eann # hers\r\nDisallow: /图\r\nAllow: /~ann/open";
    const site = await serve({ "/robots.txt": typed("text/plain", robots), "*": "<h1>x</h1>" });
    const { stats } = await fetchAll(site, ["/", "/a.pdf?x", "/a.pdf", "/~ann/a", "/~ann/open", "/图"]);
    expect([site.paths().toSorted(), counts(stats.pages.skipped)]).toEqual([
      ["/", "/a.pdf?x", "/~ann/open"],
      { "disallowed by robots.txt": 3 },
    ]);
    expect(Math.min(...site.requests.slice(1).map(({ at }, index) => at - site.requests[index].at))).toBeGreaterThan(
      195,
    );
  });

  test("503 forbids everything, and the message says why", async () => {
    const site = await serve({ "/robots.txt": reply(503), "*": "<h1>x</h1>" });
    const { code, stderr } = await fetchAll(site, ["/"], { http: { retries: 1 } });
    expect([code, site.paths(), stderr]).toEqual([
      1,
      [],
      expect.stringContaining("robots.txt could not be read (HTTP 503 Service Unavailable)"),
    ]);
  });

  test("it holds on every hop, and robots: false turns it off", async () => {
    const site = await serve({
      "/robots.txt": redirect("/rules"),
      "/rules": "User-agent: *\nDisallow: /secret",
      "/": redirect("/secret"),
      "/secret": "<h1>x</h1>",
    });
    expect([(await fetchAll(site, ["/"])).code, site.hits("/secret")]).toEqual([1, 0]);
    expect((await fetchAll(site, ["/"], { http: { robots: false } })).items).toHaveLength(1);
  });
});

describe("politeness", () => {
  test.for([
    [{ perHost: 3 }, 3],
    [{ concurrency: 2 }, 2],
    [{}, 8],
    [{ delay: "10ms" }, 1],
  ])("with %j, at most %i requests are under way", async ([http, most]) => {
    let [active, peak] = [0, 0];
    const shop = await serveShop(24, {
      "*": async () => {
        peak = Math.max(peak, ++active);
        await sleep(60);
        active--;
        return "<h1>1</h1>";
      },
    });
    await project(shopCrawl(shop, { http })).ok();
    expect(peak).toBeLessThanOrEqual(most);
    expect(peak).toBeGreaterThan(most / 2);
  });

  test("Retry-After holds the whole host", async () => {
    const shop = await serveShop(3, {
      "/p/1": () => (shop.hits("/p/1") === 1 ? reply(429, { "retry-after": "2" }) : "<h1>1</h1>"),
    });
    const { items } = await project(shopCrawl(shop, { http: { perHost: 1 } })).ok();
    const [refused, next] = shop.requests.slice(2);
    expect([ids(items), refused.path]).toEqual([range(3), "/p/1"]);
    expect(next.at - refused.at).toBeGreaterThan(1990);
  });

  test("Retry-After may be seconds, a date or nonsense, and is capped", () => {
    expect(["2", "Wed, 04 Mar 2020 10:20:30 GMT", "soon", "-1", "999999"].map(readRetryAfter)).toEqual([
      2000,
      0,
      undefined,
      undefined,
      300_000,
    ]);
    expect(readRetryAfter(new Date(Date.now() + 200_000).toUTCString())).toBeGreaterThan(100_000);
  });

  test("a host that refuses all but two at a time loses no page", async () => {
    let active = 0;
    const shop = await serveShop(40, {
      "*": async ({ path }) => {
        if (active >= 2) return reply(429, { "retry-after": "0" });
        active++;
        await sleep(30);
        active--;
        return `<h1>${path.slice(3)}</h1>`;
      },
    });
    const { items, stats } = await project(shopCrawl(shop)).ok();
    expect(ids(items)).toEqual(range(40));
    expect(stats.requests.retries).toBeLessThan(40);
  });

  test("a host that slows down gets fewer requests until it recovers", () => {
    const pace = new Pace(8, 0);
    const answer = (times, latency) => range(times).forEach(() => pace.served(latency, Infinity));
    answer(20, 50);
    answer(6, 3000);
    expect(pace.limit).toBe(1);
    answer(100, 50);
    expect(pace.limit).toBe(8);
  });

  test("a dead host fails fast, and retry gets its pages when it is back", async () => {
    const port = await freePort();
    const live = await serve({ "/": "<h1>0</h1>" });
    const shop = project({
      start: [`${live.url}/`, `http://127.0.0.1:${port}/{1..2000}`],
      pages: { page: { fields: { id: "h1" } } },
      http: { retries: 1, robots: false },
      pipeline: [{ export: "out.jsonl" }],
    });
    const { code, stats } = await shop.run();
    expect([code, stats.failures.length, shop.has("out.jsonl")]).toEqual([1, 1000, false]);
    expect(stats.requests.retries).toBeLessThan(600);
    await serve({ "*": ({ path }) => `<h1>${path.slice(1)}</h1>` }, { port });
    await shop.ok(["retry"]);
    expect([ids(shop.lines("out.jsonl")), live.hits("/")]).toEqual([[0, ...range(2000)], 1]);
  });
});

describe("guards", () => {
  test("a page cannot lead to a private address that the crawl file does not name", async () => {
    const inner = await serve({ "*": "<h1>inner</h1>" }, { host: "127.0.0.2" });
    const site = await serve({
      "/hop": redirect(`${inner.url}/a`),
      "/start": redirect(`${inner.url}/b`),
      "/name": () => redirect(`http://localhost:${site.port}/mine`),
    });
    site.routes["/"] =
      `<h1>home</h1>${links([`${inner.url}/c`, "/hop"])}${[`${inner.url}/d`, `http://2130706434:${inner.port}/e`, `http://[::ffff:127.0.0.2]:${inner.port}/f`, "/hop", "/name", "file:///etc/hosts"].map((src) => `<img src="${src}">`).join("")}`;
    const pages = {
      page: { fields: { title: "h1", image_urls: { select: "img::attr(src)", all: true } }, follow: "a" },
    };
    const { stats } = await fetchAll(site, ["/", "/start"], { pages, pipeline: [{ images: { store: "images" } }] });
    expect([inner.requests, site.hits("/mine")]).toEqual([[], 0]);
    expect(counts(stats.stages[0].media.leftOut)).toEqual({
      "a private address that the crawl file does not name": 5,
      "not an http or https URL": 1,
    });
    expect(titles((await fetchAll(site, ["/"], { pages, domains: ["127.0.0.1", "127.0.0.2"] })).items)).toEqual([
      "home",
      "inner",
      "inner",
    ]);
  });

  test("secrets and control codes reach neither the terminal nor the figures", async () => {
    const site = await serve({ "/": "<h1>x</h1><b>\x1b]0;owned\x07\x9b2J</b>" });
    const crawl = {
      start: [`${site.url}/?key=\${API_KEY}`, `${site.url}/gone?key=\${API_KEY}`],
      pages: { page: { fields: { title: "h1", n: { select: "b", regex: "\\D+", type: "number" } } } },
      ...FORGIVING,
    };
    const { stderr, stats } = await project(crawl).ok(["--verbose"], { API_KEY: "s3cret value" });
    expect(site.hits("/?key=s3cret%20value")).toBe(1);
    expect(stderr).toContain("/gone?key=***");
    expect(stderr + JSON.stringify(stats)).not.toContain("s3cret");
    expect(stderr.replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
  });
});

test("robots.txt rules match signs that a URL leaves unescaped", async () => {
  const paths = ["/a?f[x]=1", "/b|c", "/d?q=it's", "/e*", "/f$g", "/open"];
  const rules = ["/*f[", "/b|", "/d?q=it's", "/e%2A", "/f$g"].map((path) => `Disallow: ${path}`).join("\n");
  const site = await serveShop(0, { "/": links(paths), "/robots.txt": typed("text/plain", `User-agent: *\n${rules}`) });
  await project(shopCrawl(site)).ok();
  expect(site.paths()).toEqual(["/", "/open"]);
});

test("a Refresh header is followed, and part of a page is no page", async () => {
  const part = reply(206, { "content-type": "text/html", "content-range": "bytes 0-9/500" }, "<h1>2</h1>");
  const site = await serveShop(2, { "/p/1": reply(200, { refresh: "0; url=/p/7" }), "/p/2": part });
  const { items, stats } = await project(shopCrawl(site, { expect: { failed: "50%" } })).ok();
  expect([ids(items), counts(stats.pages.failed)]).toEqual([[7], { "the server sent only a part (HTTP 206)": 1 }]);
});

test("a token in a site's own link stays out of the summary, and a password out of a syntax error", async () => {
  const site = await serveShop(0, { "/": links(["/p/1", "/gone?access_token=0123456789abcdef"]), "/gone": reply(404) });
  expect((await project(shopCrawl(site)).ok(["--verbose"])).stderr).toMatch(
    /^(?![^]*0123456789)[^]*access_token=\*\*\*/,
  );
  const { code, stderr } = await project("login:\n  form: { password: hunter22 ]\n").run();
  expect([code, stderr.includes("hunter22"), stderr.includes("password: ****")]).toEqual([2, false, true]);
});

test("a host whose pages are slow from the first keeps its requests, however quick its robots.txt", async () => {
  const held = [];
  const site = await serve({
    // Each reply waits for seven others, so the crawl ends only if eight come at a time.
    "*": () =>
      new Promise(
        (resolve) =>
          held.push(resolve) === 8 && setTimeout(() => held.splice(0).forEach((answer) => answer("<h1>1</h1>")), 700),
      ),
  });
  const shop = project({
    start: `${site.url}/{1..32}`,
    pages: { page: { fields: { id: "h1" } } },
    http: { timeout: "10s", retries: 0 },
  });
  expect((await shop.ok()).items.length).toBe(32);
});
