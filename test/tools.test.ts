// The commands for writing a crawl file and keeping it working.
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { describe, expect, test } from "vitest";
import { project, withItems } from "./support/command.ts";
import { accountRoutes } from "./support/example-sites.ts";
import { jpeg } from "./support/pictures.ts";
import { need } from "./support/programs.ts";
import { ids, range, reply, serve, serveShop, shopCrawl, typed } from "./support/site.ts";

describe("try", () => {
  test("it shows the start page, finds its way to another type, guesses a URL's type, and writes nothing", async () => {
    const site = await serveShop(7);
    const shop = project(shopCrawl(site, { pipeline: [{ export: "out.json" }] }));
    expect((await shop.command(["try", "shop.yaml"])).stdout).toMatch(
      /^list .*7 links to product.*\/p\/5\n +and 2 more/s,
    );
    expect((await shop.command(["try", "shop.yaml", "--page", "product"])).stdout).toMatch(
      /^product .*\/p\/1 .*1 item\n +id +1\n +price +1.5/s,
    );
    expect((await shop.command(["try", "shop.yaml", `${site.url}/p/6`])).stdout).toMatch(/^product .*price +6.5/s);
    expect([site.hits("/p/6"), shop.list(".")]).toEqual([1, ["shop.yaml"]]);
  });

  test("it says why each field is empty, and so does a run's summary", async () => {
    const html = `<main><h1><b>Tea</b></h1><p class=product-price>n/a</p><table><tr><td>1</table><img data-src=a.jpg><a href=x></a>${"text ".repeat(20)}</main><script>render(".reviews")</script>`;
    const reasons = [
      ["main .price", "main matches once, but main .price does not. The page has .product-price."],
      ["table > tr", "write table > tbody > tr"],
      ["//table/tr", "write //table/tbody/tr"],
      ["img::attr(src)", "the image loads lazily: use ::attr(data-src)"],
      ["a::attr(title)", "has no title. Its attributes: href."],
      ["h1::text", "its text lies in inner elements"],
      [{ select: "p", regex: "\\d+" }, 'It finds "n/a", but the pattern \\d+ does not match that.'],
      [{ select: "p", type: "price" }, "cannot be read as a price"],
      [".reviews li", 'Only a script mentions "reviews", so scripts may build this content: try render: true.'],
      [{ jsonld: "Product" }, "No JSON-LD object has the type Product"],
    ];
    const fields = { title: "h1", ...Object.fromEntries(reasons.map(([field], index) => [`f${index}`, field])) };
    const shop = project({ start: (await serve({ "/": html })).url, pages: { page: { fields } } });
    for (const output of [(await shop.command(["try", "shop.yaml"])).stdout, (await shop.ok()).stderr])
      for (const [, reason] of reasons) expect(output).toContain(reason);
  });

  test("rows that match nothing are explained", async () => {
    const shop = project({
      start: (await serve({ "/": { data: { products: [] } } })).url,
      pages: { api: { each: "$.data.items[*]", fields: { id: "$.id" } } },
    });
    expect(await shop.command(["try", "shop.yaml"])).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("The keys there: products."),
    });
    expect(await shop.run()).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("api each: $.data matches once"),
    });
  });
});

describe("init", () => {
  const NAV = `<nav><ul>${range(12)
    .map((n) => `<li><a href=/c/${n}>Category number ${n}</a>`)
    .join("")}</ul></nav>`;
  const card = (id) =>
    `<div class="col-md-4 card"><a href=/p/${id}><img src=/blank.gif data-src=/i/${id}.jpg></a><h3><a href=/p/${id}>Teapot \${X} ${id}</a></h3><span class=card-price>€${id},50</span><time datetime=2026-03-0${id}>day ${id}</time><button>Buy</button></div>`;

  async function initAndRun(routes) {
    const site = await serve(routes);
    const shop = project();
    const { stdout } = await shop.command(["init", `${site.url}/`]);
    shop.write("shop.yaml", stdout);
    await shop.ok();
    return { site, shop, text: stdout, items: shop.lines("out/crawl.jsonl") };
  }

  test("cards, with their link, image and next page", async () => {
    const { site, shop, text, items } = await initAndRun({
      "/": `${NAV}<div class=row>${[1, 2].map(card).join("")}</div><div class=row>${card(3)}</div><a href=/2>Next »</a>`,
      "/2": `<div class=row>${card(4)}</div>`,
      "*": "<h1>x</h1>",
    });
    expect([items.length, items[3]]).toEqual([
      4,
      {
        title: "Teapot ${X} 4",
        price: 4.5,
        date: "2026-03-04",
        url: `${site.url}/p/4`,
        image_urls: `${site.url}/i/4.jpg`,
      },
    ]);
    shop.write("shop.yaml", text.replaceAll(/^ {2}# (?!To read)/gm, "  "));
    expect((await shop.ok()).stats.pages.read).toBe(6);
  });

  test.for([
    [
      "a table",
      `${NAV}<table><tr><th>City name<th>People${["Oslo", "Bern", "Lima"].map((city, n) => `<tr><td>${city}<td>1,00${n}`).join("")}</table>`,
      { city_name: "Lima", people: 1002 },
    ],
    [
      "JSON",
      { total: 2, hits: [1, 2].map((id) => ({ id, offer: { price: `${id}.50` } })) },
      { id: 2, offer_price: 2.5 },
    ],
    [
      "JSON-LD",
      `${NAV}<script type="application/ld+json">{"@type":"Product","name":"Pot","offers":{"price":"9.5"}}</script>`,
      expect.objectContaining({ name: "Pot", price: 9.5 }),
    ],
    [
      "a feed",
      typed(
        "text/xml",
        `<feed><id>0</id>${[1, 2].map((n) => `<entry><title>T${n}</title><link href="/${n}"/></entry>`).join("")}</feed>`,
      ),
      { title: "T2", link: "/2" },
    ],
    [
      "an article",
      `${NAV}<h1>Tea</h1><article>${range(9)
        .map((n) => `<p>${`Word ${n}. `.repeat(40)}`)
        .join("")}</article>`,
      expect.objectContaining({ title: "Tea", text: expect.stringMatching(/^Word 1/) }),
    ],
  ])("%s", async ([, page, last]) => {
    expect((await initAndRun({ "/": page })).items.at(-1)).toEqual(last);
  });
});

describe("--cache and --offline", () => {
  test("editing a file costs the site nothing, and a stale page is revalidated", async () => {
    const tagged = ({ headers }) =>
      headers["if-none-match"] === '"1"'
        ? reply(304)
        : reply(200, { etag: '"1"', "cache-control": "max-age=0" }, "<h1>2</h1>");
    const site = await serveShop(3, { "/p/2": tagged });
    const shop = project(shopCrawl(site));
    expect(await shop.run(["--offline"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("not in the cache"),
    });
    await shop.ok(["--cache"]);
    site.requests.length = 0;
    shop.write("shop.yaml", shopCrawl(site, { http: { delay: "1m" } }, { fields: { more: "h1" } }));
    expect([ids((await shop.ok(["--offline"])).items), site.requests]).toEqual([range(3), []]);
    shop.write("shop.yaml", shopCrawl(site));
    expect([
      ids((await shop.ok(["--cache"])).items),
      site.requests.map(({ url, headers }) => [url, headers["if-none-match"]]),
    ]).toEqual([range(3), [["/p/2", '"1"']]]);
  });
});

describe("test", () => {
  test("a recording is small, holds no secret, replays with no network, and shows a change field by field", async () => {
    const account = {};
    const routes = accountRoutes(account);
    const site = await serve({
      ...routes,
      "/": account.guard(({ query }) =>
        range(30)
          .map((id) => `<a class=p href="/p/${id}?key=${query.key}&token=written-in-the-file"></a>`)
          .join(""),
      ),
      "*": account.guard(
        ({ path, headers }) =>
          `<h1>${path.slice(3)}</h1><p class=price>$5</p><!-- ann@example.com ${headers.cookie} -->`,
      ),
    });
    const crawl = shopCrawl(
      site,
      {
        start: "${SITE}/?key=${API_KEY}&token=written-in-the-file",
        login: { url: "${SITE}/login", submit: "form", form: { user: "${WHO}", password: "${PW}" }, check: ".logout" },
        pipeline: [{ vat: { rate: "10%" } }, { export: "out.json" }, { export: "${DATABASE}" }],
      },
      { fields: { at: "{{ $fetchedAt }}" } },
    );
    crawl.pages.list.follow[0].select = "a.p";
    const shop = project(crawl);
    const env = {
      SITE: site.url,
      API_KEY: "k3y-k3y",
      WHO: "ann@example.com",
      PW: "open sesame",
      DATABASE: "redis://:hunter22@127.0.0.1:1",
    };
    expect(await shop.command(["test", "--record"], env)).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("5 responses and 3 items"),
    });
    expect(
      shop
        .list("shop.recording")
        .map((name) => name + shop.read(`shop.recording/${name}`))
        .join(""),
    ).not.toMatch(/k3y|written-in|ann@|sesame|session-of|hunter22/);
    site.close();
    expect(await shop.command(["test"])).toMatchObject({
      code: 0,
      stderr: "passed shop.yaml: 3 items\n1 passed, 0 failed\n",
    });
    crawl.pipeline[0].vat.rate = "20%";
    shop.write("shop.yaml", crawl);
    expect(await shop.command(["test"])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/\/p\/1\?.*\n +price: 5.5 is now 6\n/),
    });
    expect([shop.has("out.json"), shop.has(".runcrawl")]).toEqual([false, false]);
  });
});

test("the report is one page in which scraped text stays text", async (context) => {
  const executablePath = need(context, "chromium");
  const evil = '"><img src=x onerror="document.title=1"><script>document.title=2</script>';
  const shop = await withItems(
    [{ [evil]: evil, image_urls: ["/a", `/${evil}`] }, { image_urls: null }],
    [{ images: { store: "store", required: true } }],
  );
  shop.site.routes["/a"] = await jpeg();
  await shop.ok(["--report", "report.html"]);
  const browser = await chromium.launch({ executablePath, args: ["--host-resolver-rules=MAP * ~NOTFOUND"] });
  context.onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const loaded = [];
  page.on("request", (request) => loaded.push(request.url().split(":")[0]));
  await page.goto(pathToFileURL(shop.path("report.html")).href);
  expect([
    await page.title(),
    loaded.filter((scheme) => scheme !== "data"),
    await page.locator("script").count(),
  ]).toEqual(["shop: finished · runcrawl", ["file"], 0]);
  expect(await page.locator("img").evaluateAll((images) => images.map((image) => image.naturalWidth))).toEqual([200]);
  expect(await page.locator("dd").first().textContent()).toBe(evil);
  expect(await page.locator("main").innerText()).toMatch(/Pages over time.*−1 no images.*50%.*HTTP 404/s);
});

test("a recording hides the tokens in a site's links, and still tells its pages apart", async () => {
  const site = await serve({
    "/api": ({ query: { pageToken = "0" } }) => ({
      rows: [pageToken.at(-1)],
      next: `cursor+of/page${Number(pageToken.at(-1)) + 1}`,
    }),
  });
  const paginate = { carry: { _next: "$.next" }, url: "/api?pageToken={{ _next }}" };
  const shop = project({
    start: `${site.url}/api`,
    pages: { page: { each: "$.rows[*]", fields: { id: "$" }, paginate } },
  });
  expect((await shop.command(["test", "--record", "shop.yaml"])).stderr).toContain("3 items");
  expect(shop.read("shop.recording/recording.json")).not.toContain("cursor");
});
