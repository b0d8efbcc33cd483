// Values as sites really publish them: hidden text, loose JSON, schema.org, tables, records and feeds.
import { execFileSync } from "node:child_process";
import sharp from "sharp";
import { describe, expect, test } from "vitest";
import { counts, project, read, scrape, withItems } from "./support/command.ts";
import { noisyJpeg } from "./support/pictures.ts";
import { need } from "./support/programs.ts";
import { readExport, rowsInSqlite } from "./support/readers.ts";
import { serve, typed } from "./support/site.ts";

const ld = (data) =>
  `<script type="application/ld+json">${typeof data === "string" ? data : JSON.stringify(data)}</script>`;
const product = (json, more = {}) => ({ jsonld: "Product", json, ...more });

describe("text", () => {
  test("is what a reader sees", async () => {
    const page = `<p id=a><span style="color:red; display: none">(1977-08-21)</span>21 August 1977<b hidden>x</b><svg><title>icon</title></svg><p id=b>\u200f Mug\u200b<p id=c>Big <b>Mug</b> <i>XL</i>, red`;
    const fields = {
      a: "#a",
      b: "#b",
      hidden: "#a span",
      icon: "svg title",
      c: { select: "#c ::text", all: true, join: "" },
    };
    expect(await read(page, fields)).toEqual({
      a: "21 August 1977",
      b: "Mug",
      hidden: "(1977-08-21)",
      icon: "icon",
      c: "Big Mug XL, red",
    });
  });

  test("a date goes by the page's language, and the summary says when locale would settle one", async () => {
    const fields = { id: "h1", date: { select: "p", type: "date" } };
    expect((await read("<html lang=de><h1>1</h1><p>03.04.2026", fields)).date).toBe("2026-04-03");
    const { items, stderr } = await scrape("<html lang=en><h1>1</h1><p>03/04/2026", { fields });
    expect([items[0].date, stderr]).toEqual([null, expect.stringMatching(/1 unreadable.*Setting locale would settle/)]);
  });

  test("fields keep their order, though some are named by numbers", async () => {
    const site = await serve({ "/": "<h1>x</h1>" });
    const shop = project(
      `start: ${site.url}\npages:\n  page:\n    fields: { name: h1, "2025": h1, "2024": "{{ \`2025\` }}" }\npipeline: [export: a.csv, export: a.jsonl]`,
    );
    await shop.ok();
    expect([shop.read("a.csv"), shop.read("a.jsonl")]).toEqual([
      "\ufeffname,2025,2024\r\nx,x,x\r\n",
      '{"name":"x","2025":"x","2024":"x"}\n',
    ]);
  });
});

describe("JSON as sites publish it", () => {
  test.for([
    "state = {id: 7, name: 'Mug',};",
    'cb({"id": 7, "name": "Mug"});',
    '/**/ window.cb && window.cb({"id": 7, "name": "Mug", "x": NaN})',
    ')]}\',\n{"id": 7, /* c */ "name": "Mug", "x": -Infinity} // end',
    "while(1);{id: 7, name: `Mug`, ok: !0, no: void 0}",
    'var state = JSON.parse(\'{"id":7,"name":"Mug"}\');',
  ])("%s", async (text) => {
    expect(await read(typed("text/javascript", text), { id: "$.id", name: "$.name" })).toEqual({ id: 7, name: "Mug" });
    expect(await read(`<script>${text}</script>`, { id: { select: "script", json: "$.id" } })).toEqual({ id: 7 });
  });

  test.for([
    '{"id": 7, "name": "Mu',
    '{"id": 7, "all": [1, 2',
    "{id: 7, x: process.exit(9)}",
    "{id: 3 + 4}",
    '{"id":7}\n{"id":8}',
  ])("%s is not read", async (text) => {
    const site = await serve({ "/": typed("application/json", text) });
    expect(await project({ start: site.url, pages: { page: { fields: { id: "$.id" } } } }).run()).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining("the reply is not JSON"),
    });
  });

  test("text that is no JSON gives the default, and is counted", async () => {
    const { items, stats } = await scrape("<h1>1</h1><p>oops", {
      fields: { id: "h1", n: { select: "p", json: "$.n", default: 0 } },
    });
    expect([items, stats.fields[1]]).toEqual([
      [{ id: "1", n: 0 }],
      expect.objectContaining({ unreadable: 1, example: "oops" }),
    ]);
  });
});

describe("schema.org", () => {
  test.for([
    '{"@type":"Product","name":"Mug",}',
    '// made by a plug-in\n{"@type":"Product","name":"Mug","text":"a\nb"}',
    "{&quot;@type&quot;:&quot;Product&quot;,&quot;name&quot;:&quot;Mug&quot;}",
  ])("%s is read", async (text) => {
    expect(await read(ld(text), { name: product("$.name") })).toEqual({ name: "Mug" });
  });

  test("a script that cannot be read is counted as broken", async () => {
    const { stats } = await scrape(`<h1>1</h1>${ld('{"@type":"Product","name":"M')}`, {
      fields: { id: "h1", name: product("$.name") },
    });
    expect([counts(stats.pages.notes), stats.fields[1].hint]).toEqual([
      { "its JSON-LD is broken": 1 },
      expect.stringContaining("script is broken"),
    ]);
  });

  test("references are followed, and a value and a list of one are the same", async () => {
    const mug = {
      "@type": "Product",
      "@id": "#p",
      brand: { "@id": "#b" },
      offers: [{ price: "12.500" }],
      review: { author: "Ann" },
      image: ["a.jpg"],
    };
    const page = ld({ "@graph": [mug, { "@id": "#b", name: "Acme", makes: { "@id": "#p" } }] });
    const fields = {
      brand: product("$.brand.name"),
      price: product("$.offers.price", { type: "price", locale: "de" }),
      first: product("$.review[0].author"),
      all: product("$.review[*].author", { all: true }),
      image: product("$.image"),
    };
    expect(await read(page, fields)).toEqual({
      brand: "Acme",
      price: 12.5,
      first: "Ann",
      all: ["Ann"],
      image: "a.jpg",
    });
  });

  const other = { "@type": "Product", "@id": "#o", name: "Cup", offers: { price: 3 } };
  test.for([
    ["nested", { "@type": "Product", name: "Mug", isRelatedTo: other }],
    ["referred to", [other, { "@type": "Product", name: "Mug", isSimilarTo: { "@id": "#o" } }]],
    [
      "in a list beside it",
      [
        { "@type": "ItemList", itemListElement: [{ item: other }] },
        { "@type": "Product", name: "Mug" },
      ],
    ],
  ])("a product with no price does not get that of one %s", async ([, data]) => {
    expect(await read(ld(data), { name: product("$.name"), price: product("$.offers.price") })).toEqual({
      name: "Mug",
      price: null,
    });
  });

  test("microdata has the same shape", async () => {
    const page = `<div itemscope itemtype="https://schema.org/Product" itemref=far><h1 itemprop=name>Mug</h1><img itemprop=image src=a.jpg><img itemprop=image src=b.jpg>
      <p itemprop=offers itemscope itemtype="http://schema.org/Offer"><meta itemprop=price content="12.500"><b itemprop=name>Sale</b></p></div><i id=far itemprop=sku>7</i>`;
    const fields = {
      name: product("$.name"),
      images: product("$.image"),
      sku: product("$.sku"),
      price: product("$.offers.price", { type: "price" }),
      meta: { select: "[itemprop=price]::attr(content)", type: "price" },
    };
    expect(await read(page, fields)).toEqual({
      name: "Mug",
      images: ["a.jpg", "b.jpg"],
      sku: "7",
      price: 12.5,
      meta: 12.5,
    });
  });
});

describe("column", () => {
  const TABLE = `<table><tr><td colspan=4>Prices<tr><th rowspan=2> City <th rowspan=2>Shop<th colspan=2>Price<tr><th>2024<th>2025
    <tr><th rowspan=2>Oslo<td><a href=/a>A</a><td>1<td>2<tr><td>B<td colspan=2>3<tr><th>City<th>Shop<th>2024<th>2025<tr><th>Rome<td>C<td>4</table>`;

  test("finds a cell through spans, below a title and between headers", async () => {
    const fields = {
      city: { column: "CITY" },
      link: { column: "shop", select: "a::attr(href)" },
      old: { column: "2024", type: "integer" },
      now: { column: "Price 2025" },
    };
    expect((await scrape(TABLE, { each: "tr", fields })).items).toEqual([
      { city: "Oslo", link: "/a", old: 1, now: "2" },
      { city: "Oslo", link: null, old: 3, now: "3" },
      { city: "Rome", link: null, old: 4, now: null },
    ]);
  });

  test("a heading that is missing, or over several columns, is explained", async () => {
    const { stderr } = await scrape(TABLE, {
      each: "tr",
      fields: { city: { column: "City" }, town: { column: "Town" }, price: { column: "Price" } },
    });
    expect(stderr).toMatch(
      /No column is headed "Town". The headings: City, Shop, 2024, 2025.*several columns are headed Price/s,
    );
  });

  const fields = { id: { column: "Id", type: "integer" }, name: { column: "name" } };
  test.for([
    ["text/csv", 'id,name\n1,"Mug, big"\n2,Café\n'],
    ["text/plain", "\ufeffReport;\r\n\r\n ID ;Name\r\n1;Mug, big\r\n;\r\n2;Café"],
    ["application/vnd.ms-excel", Buffer.from("\ufeffid\tname\n1\tMug, big\n2\tCafé\n", "utf16le")],
    ["text/csv; charset=latin1", Buffer.from("sep=|\nid|name\n1|Mug, big\n2|Café\n", "latin1")],
    ["application/x-ndjson", '{"id":1,"name":"Mug, big"}\r\n\r\n{"id":2,"name":"Café"}'],
  ])("reads the records of %s", async ([type, body]) => {
    expect((await scrape(typed(type, body), { fields })).items).toEqual([
      { id: 1, name: "Mug, big" },
      { id: 2, name: "Café" },
    ]);
  });

  test.for([
    ["csv", 'id,name\n1,Mug\n2,"Cu', "cut short"],
    ["csv", "id,name\n1,Mug\n2", "cut short"],
    ["csv", "<html><h1>Error</h1>", "a web page"],
    ["csv", "Too many requests", "none of the columns"],
    ["jsonl", '{"id":1}\n{"id":', "cut short"],
  ])("as %s, %j fails", async ([as, body, message]) => {
    const site = await serve({ "/": typed("text/plain", body) });
    expect(await project({ start: site.url, pages: { page: { as, fields } } }).run()).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining(message),
    });
  });

  test("each record can lead to a page", async () => {
    const site = await serve({ "/": typed("text/csv", "id\n1\n2\n"), "*": ({ path }) => `<h1>${path}</h1>` });
    const pages = {
      list: { follow: { carry: { _id: { column: "id" } }, url: "/p/{{ _id }}", to: "page" } },
      page: { fields: { at: "h1" } },
    };
    expect((await project({ start: site.url, pages, http: { concurrency: 1 } }).ok()).items).toEqual([
      { at: "/p/1" },
      { at: "/p/2" },
    ]);
  });
});

describe("feeds", () => {
  test("entities, escaped CDATA and xml:base are taken as a reader takes them", async () => {
    const feed = `<!DOCTYPE feed [<!ENTITY shop "Ann&apos;s &amp; Co">]><feed xml:base="http://127.0.0.1/blog/"><entry xml:base="2026/"><title>Caf&eacute; &shop;</title>
      <summary>&lt;![CDATA[Hot]]&gt;</summary><content><![CDATA[&eacute;]]></content><link href="a.html"/></entry></feed>`;
    const fields = {
      title: "title",
      summary: "summary",
      content: "content",
      css: { select: "link::attr(href)", type: "url" },
      xpath: { select: "//link/@href", type: "url" },
    };
    const url = "http://127.0.0.1/blog/2026/a.html";
    expect(await read(typed("application/atom+xml", feed), fields)).toEqual({
      title: "Café Ann's & Co",
      summary: "Hot",
      content: "&eacute;",
      css: url,
      xpath: url,
    });
  });

  test("entities that multiply are refused", async () => {
    const entities = Array.from(
      { length: 8 },
      (_, level) => `<!ENTITY e${level + 1} "${`&e${level};`.repeat(10)}">`,
    ).join("");
    const site = await serve({ "/": typed("text/xml", `<!DOCTYPE a [<!ENTITY e0 "x">${entities}]><a>&e8;</a>`) });
    expect((await project({ start: site.url, pages: { page: { fields: { a: "a" } } } }).run()).stderr).toContain(
      "entities expand too far",
    );
  });
});

test("selectors give what Scrapy's parsel gives", async (context) => {
  const page = `<html><body><div class="a" id="x">one<p id="y">two <b id="z">three</b></p><p class="n-12">four</p></div><ul><li><a href="/1">five</a></li><li class="On"><a href="/2">six</a></li></ul></body></html>`;
  const selectors = [
    "p *::text",
    "p ::text",
    "p::text",
    "div > *::text",
    "::text",
    "*::text",
    ".a ::attr(id)",
    ".a *::attr(id)",
    "::attr(href)",
    "li:nth-child(2) a::attr(href)",
    "b::text, a::text",
    'a:contains("six")::text',
    "//p[re:test(@class, 'n-\\d+$')]/text()",
    "//li[re:test(@class, '^on', 'i')]//@href",
    "//p//text()",
    "//div[has-class('a')]/@id",
    "normalize-space(//p)",
  ];
  const script = `import json, sys, parsel
page = parsel.Selector(sys.argv[1])
find = lambda s: page.xpath(s) if s.startswith(("/", "normalize")) else page.css(s)
print(json.dumps([[text.strip() for text in find(s).getall()] for s in sys.argv[2:]]))`;
  const python = need(context, "python3");
  const hasParsel =
    execFileSync(python, ["-c", "import importlib.util as u; print(bool(u.find_spec('parsel')))"], {
      encoding: "utf8",
    }).trim() === "True";
  if (!hasParsel && !process.env.CI) context.skip("parsel is not installed");
  const theirs = JSON.parse(execFileSync(python, ["-c", script, page, ...selectors], { encoding: "utf8" }));
  const ours = await read(page, Object.fromEntries(selectors.map((select) => [select, { select, all: true }])));
  expect(ours).toEqual(Object.fromEntries(selectors.map((select, index) => [select, theirs[index]])));
});

test("a row that is itself a link answers to a::attr(href)", async () => {
  expect((await scrape("<a href=/1>x</a>", { each: "a", fields: { href: "a::attr(href)" } })).items).toEqual([
    { href: "/1" },
  ]);
});

test("images are taken as a browser shows them", async () => {
  const bmp = (height, depth, pixels) => {
    const header = Buffer.alloc(54);
    header.write("BM");
    for (const [at, value] of [
      [2, 54 + pixels.length],
      [10, 54],
      [14, 40],
      [18, 1],
      [22, height],
      [26, 1 + (depth << 16)],
    ])
      header.writeInt32LE(value, at);
    return Buffer.concat([header, Buffer.from(pixels)]);
  };
  const photo = await noisyJpeg(200, 200);
  const [blue, red] = [
    [255, 0, 0, 0],
    [0, 0, 255, 0],
  ];
  const files = {
    "/no-end": photo.subarray(0, -2),
    "/padded": bmp(2, 32, [...blue, ...red]),
    "/top-down": bmp(-2, 24, [...red, ...blue]),
    "/cut": photo.subarray(0, photo.length / 2),
  };
  const shop = await withItems(
    [{ image_urls: Object.keys(files) }],
    [{ images: { store: "store", format: "original", thumbs: { t: [2, 2] } } }],
  );
  Object.assign(shop.site.routes, files);
  const [{ images }] = (await shop.ok()).items;
  expect(images.map(({ url }) => new URL(url).pathname)).toEqual(["/no-end", "/padded", "/top-down"]);
  for (const { thumbs } of images.slice(1))
    expect([
      ...(await sharp(shop.bytes(`store/${thumbs.t}`))
        .raw()
        .toBuffer()),
    ]).toEqual([255, 0, 0, 255, 0, 0, 255, 255]);
});

describe("exports", () => {
  test.for([
    ["iso-8859-1", "iso-8859-1"],
    ["utf8", "utf-8"],
    ["win1252", "windows-1252"],
  ])("XML in %s has names and a declaration that parse", async ([encoding, declared]) => {
    const shop = await withItems([{ 价格: "5" }], [{ export: { to: "out.xml", encoding } }]);
    await shop.ok();
    expect([shop.read("out.xml").includes(`encoding="${declared}"`), readExport(shop, "out.xml")]).toEqual([
      true,
      [{ 价格: "5" }],
    ]);
  });

  test("a CSV's odd delimiter is quoted, and SQLite tells цена from Цена", async () => {
    const items = [{ цена: "a]b", Цена: "c" }];
    const shop = await withItems(items, [
      { export: { to: "out.csv", delimiter: "]", raw: true } },
      { export: { to: "out.sqlite", table: "items" } },
    ]);
    await shop.ok();
    expect([shop.read("out.csv").split("\r\n")[1], rowsInSqlite(shop.path("out.sqlite"))]).toEqual([
      '"a]b"]"c"',
      items,
    ]);
  });
});

describe("what stands beside a value is not taken for it", () => {
  test("in prices and numbers", async () => {
    const cases = [
      ["<div>$25</div><div>500 sold</div>", 25],
      ["$199<sup>1</sup>", 199],
      ["$19.99<sup>1</sup>", 19.99],
      ["<del>$29.99</del> <ins>$19.99</ins>", 19.99],
      ["<s>$29.99</s>", 29.99],
      ["Was $50 Now $35", 35],
      ["$80-100k", 80_000],
      ["₹ 2.5 Cr", 25_000_000],
      ["99¢", 0.99],
      ["Call for price: 1-800-555-1234", null],
    ];
    const page = `${cases.map(([markup], at) => `<div id=p${at}>${markup}</div>`).join("")}<p>1,234<sup>5</sup>`;
    const fields = Object.fromEntries(cases.map((_, at) => [`p${at}`, { select: `#p${at}`, type: "price" }]));
    const item = await read(page, { ...fields, count: { select: "p", type: "number" } });
    expect(Object.values(item)).toEqual([...cases.map(([, price]) => price), 1234]);
  });

  test("in dates", async () => {
    const texts = ["5 min read", "half an hour ago", "Sep '24", "202403051430"];
    const fields = Object.fromEntries(texts.map((_, at) => [`d${at}`, { select: `#d${at}`, type: "date" }]));
    const item = await read(`<html lang=en>${texts.map((text, at) => `<p id=d${at}>${text}`).join("")}`, fields);
    expect(Object.values(item)).toEqual([null, null, null, "2024-03-05T14:30:00Z"]);
  });

  test.for([
    ["<p itemscope itemtype=https://schema.org/Product><b itemprop=name>Main</b>", "Main"],
    [ld({ "@type": "WebPage", mainEntity: { "@type": "Product", name: "Main" } }), "Main"],
    [ld('{"@type":"Product","name":"Main 24" monitor"}'), null],
    ["", "Listed"],
  ])("in schema.org data: %s", async ([own, name]) => {
    const list = ld({ "@type": "ItemList", itemListElement: [{ "@type": "Product", name: "Listed" }] });
    expect((await read(`<h1>x</h1>${list}${own}`, { id: "h1", name: product("$.name") })).name).toBe(name);
  });

  test("in tables", async () => {
    const page = `<table><tr><th>City<th>Price<sup>[1]</sup><tr><td>A<td style="display:none">77<td>1</table>`;
    expect((await scrape(page, { each: "tr", fields: { price: { column: "Price" } } })).items).toEqual([
      { price: "1" },
    ]);
  });
});
