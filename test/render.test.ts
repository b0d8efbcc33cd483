import { expect, test } from "vitest";
import { counts, project } from "./support/command.ts";
import { need } from "./support/programs.ts";
import { redirect, reply, serve, typed } from "./support/site.ts";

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

test("each page has a fresh context; scrolling, a script's redirect and a waitFor that never comes", async (context) => {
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
    http: { retries: 0, timeout: "12s" },
    expect: { failed: "50%" },
  }).ok();
  expect(items.map(({ path, n }) => path + n).toSorted()).toEqual(["a1", "b1", "c1", "feed4"]);
  expect(counts(stats.pages.failed)).toEqual({ "waitFor: nothing matched h1:not(:empty) within 12s": 1 });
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
