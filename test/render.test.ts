import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync } from "node:fs";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { expect, test } from "vitest";
import { counts, project, until } from "./support/command.ts";
import { need } from "./support/programs.ts";
import { startRedis } from "./support/servers.ts";
import { listen, range, redirect, reply, serve, typed } from "./support/site.ts";

const show = (code) =>
  `<h1></h1><script>(async () => { document.querySelector("h1").textContent = ${code} })()</script>`;

test("the browser shares the crawl's cookies, headers and guards, and loads no image or font", async (context) => {
  need(context, "chromium");
  const inner = await serve({ "*": "secret" }, { host: "127.0.0.2" });
  const site = await serve({
    "/robots.txt": "User-agent: *\nDisallow: /closed",
    "/": reply(200, { "set-cookie": "first=1" }, "<a href=/app></a>"),
    "/app": `<img src=/i.png><style>@font-face{font-family:f;src:url(/f.woff)}*{font-family:f}</style><iframe src="${inner.url}/frame"></iframe><a href=/plain></a><script src=/moved.js></script>
      <script>for (const url of ["${inner.url}/a", "/out", "/closed"]) fetch(url); new WebSocket("ws://127.0.0.2:${inner.port}/"); document.cookie = "script=2"</script>${show('word + await (await fetch("/api")).text()')}`,
    "/moved.js": redirect("/real.js"),
    "/real.js": typed("text/javascript", 'var word = "got "'),
    "/api": ({ headers }) => `${headers.cookie.split("; ").toSorted()} ${headers["x-key"]}`,
    "/out": redirect(`${inner.url}/b`),
    "/plain": ({ headers }) =>
      `<h1>${headers.cookie.includes("script=2")}</h1><script>document.querySelector("h1").remove()</script>`,
  });
  const pages = {
    home: { follow: { select: "a", to: "app" } },
    app: { render: true, fields: { title: "h1" }, follow: { select: "a", to: "plain" } },
    plain: { fields: { title: "h1" } },
  };
  const { items, stats } = await project({
    start: site.url,
    pages,
    http: { headers: { "X-Key": "k" }, cookies: { given: 0 } },
  }).ok();
  expect(items).toEqual([{ title: "got first=1,given=0,script=2 k" }, { title: "true" }]);
  expect([inner.requests, site.paths().filter((path) => /png|woff|closed/.test(path)), site.hits("/app")]).toEqual([
    [],
    [],
    1,
  ]);
  expect(counts(stats.pages.notes)).toEqual({
    "a request by its scripts failed: a private address that the crawl file does not name": 2,
    "a request by its scripts failed: it is a WebSocket": 1,
    "a request by its scripts failed: disallowed by robots.txt": 1,
  });
});

test("each page has fresh storage; scrolling, a script's redirect and a waitFor that never comes", async (context) => {
  need(context, "chromium");
  const site = await serve({
    "*": show("localStorage.visits = Number(localStorage.visits ?? 0) + 1"),
    "/leaves": '<script>location = "/c"</script>',
    "/never": "<p>",
    "/feed":
      '<h1 style="height:200vh">1</h1><script>onscroll = () => { const h = document.querySelector("h1"); if (h.textContent < 4) h.style.height = 200 * ++h.textContent + "vh" }</script>',
  });
  const fields = { path: '{{ $split($url, "/")[-1] }}', n: "h1" };
  const start = [
    ...["a", "b", "leaves", "never"].map((path) => `${site.url}/${path}`),
    { url: `${site.url}/feed`, to: "feed" },
  ];
  const pages = { page: { render: { waitFor: "h1:not(:empty)" }, fields }, feed: { render: { scroll: true }, fields } };
  const { items, stats } = await project({
    start,
    pages,
    http: { retries: 0, timeout: "5s" },
    expect: { failed: "50%" },
  }).ok();
  expect(items.map(({ path, n }) => path + n).toSorted()).toEqual(["a1", "b1", "c1", "feed4"]);
  expect(counts(stats.pages.failed)).toEqual({ "waitFor: nothing matched h1:not(:empty) within 5s": 1 });
});

test("a missing browser stops the run before any request, with the command that installs one", async () => {
  const site = await serve({});
  const result = await project({ start: site.url, pages: { page: { render: true, fields: { title: "h1" } } } }).run(
    [],
    { RUNCRAWL_BROWSER: "no-such-browser" },
  );
  expect([result.code, result.stderr, site.requests]).toEqual([
    1,
    expect.stringContaining("npx playwright-core install chromium"),
    [],
  ]);
});

function rendering(site, paths, more = {}, render = true) {
  return { start: paths.map((path) => site.url + path), pages: { page: { render, fields: { title: "h1" } } }, ...more };
}

const titles = ({ items }) => items.map(({ title }) => title).toSorted();

test("a page's requests take the host's turns, and a script is fetched once a run", async (context) => {
  need(context, "chromium");
  const site = await serve({
    "/app.js": typed(
      "text/javascript",
      "var all = (count) => Promise.all([...Array(count).keys()].map((n) => fetch('/api' + location.pathname + n)))",
    ),
    "*": ({ path }) => (path.startsWith("/api") ? {} : `<script src=/app.js></script>${show("(await all(3)).length")}`),
  });
  const shop = project(rendering(site, ["/a", "/b", "/c"], { http: { delay: "150ms" } }));
  expect(titles(await shop.ok(["--cache"]))).toEqual(["3", "3", "3"]);
  const times = site.requests.map(({ at }) => at);
  // A delay varies by half. A slow machine can only make this longer.
  expect(times.at(-1) - times[1]).toBeGreaterThan(11 * 75);
  expect([site.hits("/app.js"), site.paths().length]).toEqual([1, 13]);
  shop.write("shop.yaml", rendering(site, ["/a", "/b", "/c"], { http: { delay: "10m" } }));
  expect([titles(await shop.ok(["--cache"])), site.paths().length]).toEqual([["3", "3", "3"], 13]);
});

test("nothing of one page reaches the next in its tab", async (context) => {
  need(context, "chromium");
  const traces = `const found = [localStorage.x, sessionStorage.x, name, window.x, (await indexedDB.databases())[0]?.name].join("");
    localStorage.x = sessionStorage.x = name = window.x = "left";
    if (location.pathname.endsWith("7")) indexedDB.open("left");
    setInterval(() => { localStorage.x = "late"; fetch("/late") }, 2500);
    onpagehide = () => (localStorage.x = "last");`;
  const site = await serve({ "*": show(`await (async () => { ${traces} return location.pathname + found })()`) });
  const paths = range(30).map((n) => `/${n}`);
  expect(titles(await project(rendering(site, paths)).ok())).toEqual(paths.toSorted());
});

test("a page that hangs or crashes costs only itself, and the browser leaves nothing", async (context) => {
  need(context, "chromium");
  const site = await serve({
    "/hangs": "<h1>x</h1><script>for (;;);</script>",
    "/grows": "<h1>x</h1><script>for (const all = []; ; ) all.push(Array(1e7).fill(0.5))</script>",
    "*": show("location.pathname"),
  });
  const paths = range(8).map((n) => `/${n}`);
  const shop = project(
    rendering(site, ["/hangs", "/grows", ...paths], { http: { timeout: "6s", retries: 0 }, expect: { failed: "50%" } }),
  );
  mkdirSync(shop.path("tmp"));
  const run = await shop.ok([], { TMPDIR: shop.path("tmp") });
  expect([titles(run), Object.values(counts(run.stats.pages.failed)).reduce((a, b) => a + b)]).toEqual([paths, 2]);
  expect(readdirSync(shop.path("tmp")).filter((name) => name !== "node-compile-cache")).toEqual([]);
  expect(String(execFileSync("ps", ["-A", "-ww", "-o", "args"]))).not.toContain(shop.path("tmp"));
});

test("cookies that a browser would refuse are still sent", async (context) => {
  need(context, "chromium");
  const site = await serve({
    "/": show('await (await fetch("/api")).text()'),
    "/api": ({ headers }) =>
      headers.cookie
        .split("; ")
        .map((pair) => pair.length)
        .toSorted((a, b) => a - b)
        .join(),
  });
  const cookies = { "__Secure-x": "1", big: "x".repeat(4196) };
  expect(titles(await project(rendering(site, ["/"], { http: { cookies } })).ok())).toEqual(["12,4200"]);
});

test("a script's bytes and a form that posts itself are sent as they are", async (context) => {
  need(context, "chromium");
  const pages = {
    "/bytes": show('await (await fetch("/echo", { method: "POST", body: new Uint8Array([0, 128, 255]) })).text()'),
    "/form": "<form method=post action=/shown><input name=a value=é></form><script>document.forms[0].submit()</script>",
  };
  const server = createServer(async (request, response) => {
    const { url, method } = request;
    const body = await buffer(request);
    response.setHeader("content-type", "text/html; charset=utf-8");
    response.end(pages[url] ?? (url === "/echo" ? body.toString("hex") : `<h1>${method} ${body}</h1>`));
  });
  const site = { url: `http://127.0.0.1:${(await listen(server)).port}` };
  expect(titles(await project(rendering(site, ["/bytes", "/form"])).ok())).toEqual(["0080ff", "POST a=%C3%A9"]);
});

test("an application whose routes are in the fragment is crawled whole", async (context) => {
  need(context, "chromium");
  const site = await serve({
    "/": `<a href="#/item/1"></a><a href="#/item/2"></a><a href="#top"></a>${show('location.hash || "home"')}`,
  });
  const crawl = rendering(site, ["/", "/#!start"]);
  crawl.pages.page.follow = "a";
  expect(titles(await project(crawl).ok())).toEqual(["#!start", "#/item/1", "#/item/2", "home"]);
});

test("on a worker, a page's requests still go by the coordinator's rules", async (context) => {
  need(context, "chromium");
  const redis = await startRedis(context);
  const site = await serve({
    "/robots.txt": "User-agent: *\nDisallow: /closed",
    "/app.js": typed("text/javascript", 'fetch("/closed"); var ask = async () => (await fetch("/api")).text()'),
    "/api": ({ headers }) => headers.cookie,
    "*": `<script src=/app.js></script>${show("await ask()")}`,
  });
  const shop = project(rendering(site, ["/a", "/b"], { http: { cookies: { given: 1 } } }));
  const worker = shop.start(["worker", "--redis", redis.url]);
  await until(() => worker.output.stderr.includes("Waiting"));
  expect(titles(await shop.ok(["--redis", redis.url]))).toEqual(["given=1", "given=1"]);
  expect([site.hits("/app.js"), site.hits("/closed")]).toEqual([1, 0]);
});

test("with a concurrency of 1, a page is done before the next changes the session", async (context) => {
  need(context, "chromium");
  let town;
  const site = await serve({
    "/api": () => town,
    "*": ({ path }) => ((town = path), show('location.pathname + await (await fetch("/api")).text()')),
  });
  const run = await project(rendering(site, ["/a", "/b", "/c"], { http: { concurrency: 1 } })).ok();
  expect(titles(run)).toEqual(["/a/a", "/b/b", "/c/c"]);
});
