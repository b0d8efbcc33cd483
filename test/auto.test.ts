// `auto`, a bare URL as a crawl, and a folder of Markdown as its export.
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { counts, project, scrape, withItems } from "./support/command.ts";
import { links, range, redirect, reply, serve } from "./support/site.ts";

const repeat = (count, write) => range(count).map(write).join("");
const words = (word, count = 30) => `${word} is a word. `.repeat(count).trim();
const STORY = repeat(3, (n) => `<p>${words(`Story${n}`)}</p>`);
const STORY_TEXT = range(3)
  .map((n) => words(`Story${n}`))
  .join("\n");
const MENU = `<div>${repeat(12, (n) => `<a href=/c/${n}>Category ${n}</a> `)}</div>`;
const jsonLd = (data) => `<script type=application/ld+json>${JSON.stringify(data)}</script>`;
const autoItem = async (auto, page, more = {}) => (await scrape(page, { auto, ...more })).items[0];

describe("auto: article", () => {
  const comment = (n) => `<div class=comment><b class=author>Reader ${n}</b><p>${words(`Reply${n}`)}</div>`;

  test.for([
    [
      "under the site's own h1",
      `<title>Green tea | Leaf</title><h1>Leaf</h1>${MENU}<h2>Green tea</h2><div>${STORY}</div>`,
    ],
    [
      "with longer comments",
      `<h1>Green tea</h1><div class=post-body>${STORY}</div><div id=comments>${repeat(40, comment)}</div>`,
    ],
    ["in a wrapper named for its sidebar", `${MENU}<div class=sidebar-wrap><h1>Green tea</h1>${STORY}</div>`],
    [
      "in sections",
      `<h1>Green tea<a href=#top>¶</a></h1><main>${repeat(3, (n) => `<section><p>${words(`Story${n}`)}</section>`)}</main>`,
    ],
    [
      "under a consent dialog",
      `<div class=cookie-box><p>${words("Cookie", 300)}</div><article><h1>Green tea</h1>${STORY}</article>`,
    ],
  ])("finds the text %s", async ([, page]) => {
    expect(await autoItem("article", page)).toMatchObject({ title: "Green tea", text: STORY_TEXT });
  });

  test("keeps every post of a thread, with who wrote it", async () => {
    const post = (n) =>
      `<div><b class=username>Ann${n}</b><a href=/q>Quote</a><div class=post-body><p>${words(`Post${n}`)}</div></div>`;
    const { text } = await autoItem("article", `${MENU}<h1>Help</h1>${repeat(3, post)}`);
    expect(text).toBe(
      range(3)
        .map((n) => `Ann${n}\n${words(`Post${n}`)}`)
        .join("\n"),
    );
  });

  test("takes what the page says of itself, and fields beside it add, override and take away", async () => {
    const data = jsonLd({
      "@type": "NewsArticle",
      author: [{ name: "Ada" }, { name: "Bo" }],
      datePublished: "2026-03-04",
    });
    const page = `<html lang=en-GB>${data}<meta property=og:image content=/a.jpg><meta name=description content=Leaves><h1>Tea</h1><article>${STORY}</article>`;
    expect(
      await autoItem("article", page, { fields: { url: null, text: null, title: "{{ 'Mine' }}", first: "h1" } }),
    ).toEqual({
      title: "Mine",
      author: "Ada, Bo",
      published: "2026-03-04",
      language: "en-GB",
      description: "Leaves",
      image: expect.stringMatching(/^http:.*\/a\.jpg$/),
      markdown: `# Tea\n\n${STORY_TEXT.replaceAll("\n", "\n\n")}`,
      first: "Tea",
    });
  });

  test("a page with no main content gives null and is counted, and one that scripts build says so", async () => {
    const site = await serve({
      "*": `<h1>Tea</h1>${STORY}`,
      "/menu": `<nav>${MENU}</nav>`,
      "/app": "<div id=app></div><script src=/a.js></script>",
    });
    const start = ["a", "b", "menu", "app"].map((path) => `${site.url}/${path}`);
    const { items, stats } = await project({ start, pages: { page: { auto: "article" } } }).ok();
    expect(items.filter(({ text }) => text !== null)).toHaveLength(2);
    expect(counts(stats.pages.notes)).toEqual({
      "it has no main content": 1,
      "it is empty without its scripts, so it needs render": 1,
    });
  });

  test("a site that is all empty without its scripts fails", async () => {
    const site = await serve({ "*": "<title>App</title><div id=app></div><script src=/a.js></script>" });
    const { code, stderr } = await project().command([`${site.url}/`, "-O", "docs/"]);
    expect([code, stderr]).toEqual([1, expect.stringContaining("render")]);
  });

  test("try says where each value came from", async () => {
    const site = await serve({ "/": `<meta name=author content=Ada><h1>Tea</h1><div id=story>${STORY}</div>` });
    const { stdout } = await project().command(["try", `${site.url}/`]);
    expect(stdout).toMatch(/author +"Ada" +from meta author\n.*from div#story/s);
  });
});

describe("auto: product", () => {
  const others = `<div class=related>${repeat(4, (n) => `<a href=/p/${n}>Pot ${n} <span class=price>$${n}.00</span></a>`)}</div>`;

  test("takes the page's own product from its structured data", async () => {
    const offers = { price: "12.500", priceCurrency: "EUR", availability: "https://schema.org/OutOfStock" };
    const data = [
      { "@type": "Product", name: "Pot", offers: { price: 1 } },
      {
        "@type": "Product",
        name: "Mug",
        sku: "M1",
        gtin13: "4006381333931",
        brand: { name: "Clay" },
        image: "/m.jpg",
        offers,
      },
    ];
    expect(await autoItem("product", `${jsonLd(data)}<h1>Mug</h1>`, { fields: { url: null } })).toEqual({
      name: "Mug",
      brand: "Clay",
      sku: "M1",
      gtin: "4006381333931",
      price: 12.5,
      currency: "EUR",
      in_stock: false,
      description: null,
      image_urls: [expect.stringMatching(/\/m\.jpg$/)],
    });
  });

  test("takes the current price from the page, not a struck one or a related one's", async () => {
    const page = `${others}<h1>Mug</h1><p class=price><del>£20.00</del> <span>£15.00</span><p>Item no. AB-123</p><button>Add to basket</button>`;
    expect(await autoItem("product", page)).toMatchObject({
      name: "Mug",
      price: 15,
      currency: "GBP",
      sku: "AB-123",
      in_stock: true,
    });
  });

  test("a page with no product gives no item, and has not failed", async () => {
    const { items, stats } = await scrape(
      `<h1>About us</h1>${STORY}${others}`,
      { auto: "product" },
      { expect: { items: 0 } },
    );
    expect([items, counts(stats.pages.failed), counts(stats.pages.notes)]).toEqual([
      [],
      {},
      { "it has no product": 1 },
    ]);
  });
});

describe("a URL as a folder of Markdown", () => {
  const page = (title, hrefs = []) => `<nav>${links(hrefs)}</nav><h1>${title}</h1><p>${words(title)}`;
  const filesIn = (home) => home.list("docs").filter((name) => !name.startsWith("."));

  test("keeps to the URL's folder, takes each page once, and touches no other file", async () => {
    const hrefs = [
      "a.html",
      "a.html?utm_source=x",
      "index.html",
      "copy/",
      "sub/b",
      "?sort=up",
      "/blog/",
      "out",
      "x.zip",
    ];
    const site = await serve({
      "/docs/": page("Home", hrefs),
      "/docs/a.html": page("Alpha"),
      "/docs/copy/": page("Home"),
      "/docs/sub/b": page("Beta"),
      "/docs/out": redirect("/blog/"),
      "/blog/": page("Blog"),
    });
    const home = project(undefined, { "docs/notes.md": "mine", "docs/sub/b.md": "mine too" });
    const run = () => home.command([`${site.url}/docs/`, "-O", "./"]);
    expect((await run()).code).toBe(0);
    expect(filesIn(home)).toEqual([
      "a.md",
      "index.md",
      "notes.md",
      expect.stringMatching(/^sub\/b.+\.md$/),
      "sub/b.md",
    ]);
    expect(site.paths().filter((path) => /utm|index|sort|zip/.test(path))).toEqual([]);
    site.routes["/docs/a.html"] = reply(404);
    expect((await run()).code).toBe(0);
    expect([home.has("docs/a.md"), home.read("docs/notes.md"), home.read("docs/sub/b.md")]).toEqual([
      false,
      "mine",
      "mine too",
    ]);
    const before = filesIn(home);
    site.routes["/docs/"] = reply(403);
    expect([(await run()).code, filesIn(home)]).toEqual([1, before]);
  });

  test("--print gives a crawl file that does the same", async () => {
    const site = await serve({ "/": page("Home", ["a"]), "/a": page("Alpha") });
    const home = project();
    home.write("shop.yaml", (await home.command([`${site.url}/`, "--print", "-O", "docs/"])).stdout);
    expect(site.requests).toEqual([]);
    await home.ok();
    expect(filesIn(home)).toEqual(["a.md", "index.md"]);
  });

  test("scraped text becomes neither front matter nor a path outside the folder", async () => {
    const items = [
      { url: "https://a.example/..%2f..%2fout/%2e%2e%5cx", title: 'a\n---\nadmin: true\n"', markdown: "---\nb: 1" },
      { url: "https://a.example/Page", title: "upper", markdown: "c" },
      { url: "https://a.example/page", title: "lower", markdown: "d" },
    ];
    const home = await withItems(items, [{ export: "docs/" }]);
    await home.ok();
    const names = filesIn(home);
    const heads = names.map((name) => parse(/^---\n(.*?)^---$/ms.exec(home.read(`docs/${name}`))[1]));
    expect(heads).toEqual(expect.arrayContaining(items.map(({ url, title }) => ({ url, title }))));
    expect([new Set(names.map((name) => name.toLowerCase())).size, home.has("out")]).toEqual([3, false]);
  });
});

test("a manual keeps its signatures and all its sections, and a page of contents its list", async () => {
  const section = (name, body) => `<div class=refsect><h2>${name}</h2>${body}</div>`;
  const sections =
    section("Synopsis", "<p class=func_signature>abs(number)</p>") +
    section("Description", STORY) +
    section("Returns", "<p>A number.</p>");
  const { text } = await autoItem("article", `<div class=navheader><a href=/a>Prev</a></div><div>${sections}</div>`);
  expect(text).toMatch(/^Synopsis\s+abs\(number\)[^]*A number\.$/);
  expect((await autoItem("article", `<h1>Manual</h1><div class=toc>${MENU}</div>`)).text).toContain("Category 12");
});

test.for([
  [
    "a product that it recommends",
    `<p class=price>$12.50</p><aside itemscope itemtype=https://schema.org/Product><b itemprop=name>Teapot</b><p itemprop=offers itemscope itemtype=https://schema.org/Offer><b itemprop=price>30</b></aside>`,
  ],
  [
    "a tab that is not in front",
    "<div role=tabpanel hidden><p class=price>$99</p></div><div role=tabpanel><p class=price>$12.50</p></div>",
  ],
  ["a threshold for shipping", "<p>Free shipping over <b>$50</b></p><p>$12.50</p>"],
  ["a saving", "<div><span>Save</span> <span>$7.50</span></div><div><span>$12.50</span></div>"],
])("a product's price is not that of %s", async ([, html]) => {
  const item = await autoItem("product", `<h1>Blue mug</h1>${html}<button>Add to cart</button>`);
  expect(item).toMatchObject({ name: "Blue mug", price: 12.5 });
});

test("a tab that is not in front is part of the text", async () => {
  const tabs =
    "<div role=tabpanel><pre>npm install</pre></div><div role=tabpanel hidden><pre>yarn add</pre></div><p hidden>Unseen</p>";
  expect((await autoItem("article", `<main>${STORY}${tabs}</main>`)).text).toMatch(/npm install\s+yarn add$/);
});
