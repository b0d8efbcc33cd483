import { expect, test } from "vitest";
import { counts, project, read, scrape } from "./support/command.ts";
import { serve, typed } from "./support/site.ts";

const all = (select, more = {}) => ({ select, all: true, ...more });

test("CSS endings, and the text that a reader sees", async () => {
  const html = `<div id=a><p>12</p><p>34<br>56</p><script>a=1</script></div><div id=b><b>12</b>.50</div>
    <h1 DATA-X=" y&amp;z "> One <i>two</i>\n three </h1><div><noscript><img src=a.jpg></noscript></div><table><tr><td>1</table>
    <template><h2>inert</h2></template><ul><li>a<li class=on>b<li>c <ul><li>d</ul></ul>`;
  expect(
    await read(html, {
      blocks: "#a",
      inline: "#b",
      script: "script",
      own: all("h1::text"),
      deep: all("h1 ::text"),
      nestedOnce: all("ul ::text"),
      attr: "h1::attr(data-X)",
      html: "h1::html",
      hidden: "img::attr(src)",
      implied: "table > tbody > tr",
      inert: "h2",
      has: "div:has(b)",
      contains: "p:contains(34)",
      nth: all("li:nth-child(odd)::text"),
      last: "li:nth-last-of-type(2)",
      sibling: "li.on + li::text",
      mixed: all("img::attr(src), #b"),
      fallback: ["h2", "h3::text", "#b b"],
      none: all("h5"),
    }),
  ).toEqual({
    blocks: "12 34 56",
    inline: "12.50",
    script: "a=1",
    own: ["One", "three"],
    deep: ["One", "two", "three"],
    nestedOnce: ["a", "b", "c", "d"],
    attr: "y&z",
    html: "One <i>two</i>\n three",
    hidden: "a.jpg",
    implied: "1",
    inert: null,
    has: "12.50",
    contains: "34 56",
    nth: ["a", "c", "d"],
    last: "b",
    sibling: "c",
    mixed: ["12.50", "a.jpg"],
    fallback: "12",
    none: [],
  });
});

test("a field's keys apply in order", async () => {
  const html = `<p></p><p>no digits</p><p>Ref: AB-12</p><span>red, green ,, blue</span><em>In stock</em><em>Soon</em><s>n/a</s><input disabled>`;
  const { items, stats } = await scrape(html, {
    fields: {
      first: "p",
      regex: { select: "p", regex: "(?i)ref: (\\S+)" },
      whole: { select: "p", regex: "\\d+", type: "integer" },
      replaced: {
        select: "p",
        regex: "AB.*",
        replace: [
          ["(\\w+)-(\\d+)", "$2/$1"],
          ["B", ""],
        ],
      },
      split: { select: "span", split: "," },
      joined: { select: "span", split: ",", map: { red: "R" }, join: "|" },
      mapped: all("em", { map: { "In stock": true, "*": false } }),
      fallback: { select: "h1", default: 0 },
      unreadable: { select: "s", type: "number" },
      there: { select: "input::attr(disabled)", type: "exists" },
      absent: { select: "p", regex: "xyz", type: "exists" },
      _helper: "em",
      template: "{{ _helper }} ({{ whole + 1 }})",
      constant: { value: 5 },
      facts: "{{ $page }} {{ $depth }} {{ $status }} {{ $pageNumber }} {{ $crawl }}",
    },
  });
  expect(Object.entries(items[0])).toEqual(
    Object.entries({
      first: "no digits",
      regex: "AB-12",
      whole: 12,
      replaced: "12/A",
      split: ["red", "green", "blue"],
      joined: "R|green|blue",
      mapped: [true, false],
      fallback: 0,
      unreadable: null,
      there: true,
      absent: false,
      template: "In stock (13)",
      constant: 5,
      facts: "page 0 200 1 shop",
    }),
  );
  expect(stats.fields.find(({ field }) => field === "unreadable")).toMatchObject({
    filled: 0,
    of: 1,
    unreadable: 1,
    example: "n/a",
  });
});

test("rows and nested fields look inside the row, unless they step out", async () => {
  const html = `<div class=outer><table><tr class=row data-id=1><td><a>A</a><i>x</i><i>y</i></tr><tr><td>about A</tr>
    <tr class=row data-id=2><td><a>B</a></tr><tr><td>about B</tr></table></div>`;
  const { items } = await scrape(html, {
    each: "tr.row",
    fields: {
      id: "::attr(data-id)",
      name: "a",
      outside: ".outer a",
      about: ":scope + tr td",
      path: "//a",
      out: "./following-sibling::tr[1]",
      own: "@data-id",
      tags: all("i", { fields: { tag: "::text", of: "{{ name }}", _no: "::text" } }),
    },
  });
  expect(items).toEqual([
    {
      id: "1",
      name: "A",
      outside: null,
      about: "about A",
      path: "A",
      out: "about A",
      own: "1",
      tags: [
        { tag: "x", of: "A" },
        { tag: "y", of: "A" },
      ],
    },
    { id: "2", name: "B", outside: null, about: "about B", path: "B", out: "about B", own: "2", tags: [] },
  ]);
});

test("a URL resolves as in a browser", async () => {
  const html = `<!-- <base href=/x/> --><base href=/p/><a href=" 1.html ">x</a><img src=//cdn.test/i.png srcset="/c/w_200,h_100/a.jpg 200w,/c/w_800,h_400/a.jpg 800w"><b>../t</b><u><a href="javascript:;"></a></u>`;
  const url = (select) => ({ select, type: "url" });
  const { items, site } = await scrape(html, {
    fields: {
      link: url("a"),
      image: url("img"),
      largest: url("img::attr(srcset)"),
      text: url("b"),
      script: url("u a"),
    },
  });
  expect(items).toEqual([
    {
      link: `${site.url}/p/1.html`,
      image: "http://cdn.test/i.png",
      largest: `${site.url}/c/w_800,h_400/a.jpg`,
      text: `${site.url}/t`,
      script: null,
    },
  ]);
});

test("1.299 is read by the locale, the page's language or its place", async () => {
  const html =
    "<html lang=de><p data-n=1.299>1.299</p><time datetime=2026-03-04T10:00>a while back</time><b>03/04/2026</b>";
  const fields = {
    number: { select: "p", type: "number" },
    attribute: { select: "p::attr(data-n)", type: "number" },
    price: { select: "p", type: "price" },
    english: { select: "p", type: "price", locale: "en" },
    time: { select: "time", type: "date" },
    day: { select: "b", type: "date" },
  };
  expect(await read(html, fields)).toEqual({
    number: 1299,
    attribute: 1.299,
    price: 1299,
    english: 1.299,
    time: "2026-03-04T10:00:00Z",
    day: "2026-04-03",
  });
  expect(await read(html, fields, { locale: "en-GB", timezone: "Asia/Tokyo" })).toMatchObject({
    number: 1.299,
    price: 1.299,
    time: "2026-03-04T10:00:00+09:00",
    day: "2026-04-03",
  });
});

test("XPath on HTML", async () => {
  const html = "<table><tr><th>SKU<td>A-1<tr><th>Size<td> 4 <b>kg</b></table>";
  expect(
    await read(html, {
      sku: '//th[.="SKU"]/following-sibling::td',
      texts: all("//td/text()"),
      count: "count(//TR)",
      named: "xpath=normalize-space(//tr[2]/td)",
    }),
  ).toEqual({ sku: "A-1", texts: ["A-1", "4"], count: 2, named: "4 kg" });
});

test("JSON keeps its types, whatever the server calls it", async () => {
  const json =
    '{"data":{"items":[{"id":12345678901234567890,"n":1.5,"ok":false,"tags":["a"," b "],"html":"<p>x</p><p>y &amp; z</p>","v":[{"s":"S","q":0},{"s":"M","q":3}]}]}}';
  const fields = {
    id: "$.id",
    n: "$.n",
    ok: "$.ok",
    tags: "$.tags",
    joined: { select: "$.tags", join: "," },
    text: { select: "$.html", stripHtml: true },
    inStock: all("$.v[?@.q > 0].s"),
    v: { select: "$.v", fields: { size: "$.s" } },
    none: "$.no",
  };
  const { items } = await scrape(typed("text/html", json), { each: "$.data.items[*]", fields });
  expect(items).toEqual([
    {
      id: "12345678901234567890",
      n: 1.5,
      ok: false,
      tags: ["a", "b"],
      joined: "a,b",
      text: "x y & z",
      inStock: ["M"],
      v: [{ size: "S" }, { size: "M" }],
      none: null,
    },
  ]);
});

test("XML keeps its letter case and needs no namespace", async () => {
  const xml = `<?xml version="1.0"?><rss xmlns:dc="urn:dc"><channel><item><title>A &amp; B</title><link>http://a.test/1</link><pubDate>Wed, 04 Mar 2026 10:20:30 +0100</pubDate>
    <dc:creator>Ann</dc:creator><description><![CDATA[<p>Hello <b>you</b></p>]]></description></item></channel></rss>`;
  const fields = {
    title: "title",
    link: "link",
    date: { select: "pubDate", type: "date" },
    lower: "pubdate",
    css: "dc|creator",
    path: "./dc:creator",
    text: { select: "description", stripHtml: true },
  };
  const expected = [
    {
      title: "A & B",
      link: "http://a.test/1",
      date: "2026-03-04T10:20:30+01:00",
      lower: null,
      css: "Ann",
      path: "Ann",
      text: "Hello you",
    },
  ];
  expect((await scrape(typed("application/rss+xml", xml), { each: "item", fields })).items).toEqual(expected);
  expect((await scrape(typed("text/html", xml), { as: "xml", each: "//item", fields })).items).toEqual(expected);
});

test("JSON-LD, and state in a script", async () => {
  const html = `<script type="application/ld+json">{broken</script><script>var a = 1</script><script>window.STATE = {"stock": {"left": 7}};</script>
    <script type="application/ld+json">//<![CDATA[\n{"@graph":[{"@type":"WebPage","about":{"@type":["Thing","Product"],"name":"Tea\npot","offers":{"price":"9.50"}}}]}\n//]]></script>`;
  const fields = {
    name: { jsonld: "Product", json: "$.name" },
    offer: { jsonld: "Product", fields: { price: { select: "$.offers.price", type: "price" } } },
    left: { select: "script", regex: "STATE = (.*);", json: "$.stock.left" },
  };
  expect(await read(html, fields)).toEqual({ name: "Tea pot", offer: { price: 9.5 }, left: 7 });
});

test("invalid JSON is null, and a type error fails that item alone, with the crawl file's line", async () => {
  const html = `<li data-j='{"n":1}'></li><li data-j='{"n":'></li><li data-j='{"n":"x"}'></li>`;
  const { items, stats } = await scrape(
    html,
    { each: "li", fields: { n: { select: "::attr(data-j)", json: "$.n" }, next: "{{ n + 1 }}" } },
    { expect: { failed: "100%" } },
  );
  expect(items).toEqual([
    { n: 1, next: 2 },
    { n: null, next: null },
  ]);
  expect(Object.keys(counts(stats.items.failed))).toEqual([expect.stringMatching(/^shop.yaml:9:13: n \+ 1: /)]);
});

const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
const CHINESE = [0xd6, 0xd0, 0xce, 0xc4];
const META = '<meta http-equiv=Content-Type content="text/html; charset=gbk">';

test.for([
  ["four-byte GBK", "text/html; charset=gb2312", bytes("<p>", [0xe9, 0x46, 0x80, 0x95, 0x34, 0xb2, 0x35]), "镕€𠮷"],
  ["a meta", "text/html", bytes(META, "<p>", CHINESE), "中文"],
  [
    "a meta after a long comment",
    "text/html",
    bytes(`<!-- <meta charset=big5> ${"x".repeat(1500)} -->`, META, "<p>", CHINESE),
    "中文",
  ],
  ["Latin-1, which is windows-1252", "text/html; charset=iso-8859-1", bytes("<p>", [0x80, 0x35, 0x92]), "€5’"],
  ["a BOM over the header", 'text/html; charset="gbk"', Buffer.from("\ufeff<p>é中", "utf16le"), "é中"],
  ["an unknown label", "text/html; charset=nonsense", bytes("<meta charset=shift_jis><p>", [0x93, 0xfa]), "日"],
  ["an XML declaration", "text/xml", bytes('<?xml version="1.0" encoding="GBK"?><p>', CHINESE, "</p>"), "中文"],
  ["nothing declared", "text/html", bytes("<p>é中"), "é中"],
])("encoding: %s", async ([, type, body, text]) => {
  expect(await read(typed(type, body), { text: "p" })).toEqual({ text });
});

test("a page that is not the UTF-8 it is taken for is counted, and http.encoding reads it", async () => {
  const page = typed("text/html", bytes("<p>", CHINESE));
  expect((await scrape(page, { fields: { text: "p" } })).stderr).toMatch(/1 noted: not valid UTF-8.*http\.encoding/);
  expect(await read(page, { text: "p" }, { http: { encoding: "gbk" } })).toEqual({ text: "中文" });
});

test("a JSON list keeps its gaps, a row that is a list stays one row, and false does not exist", async () => {
  const json = {
    sold: false,
    sizes: [1, null, "", 4],
    rows: [
      ["a", 1],
      ["b", null],
    ],
  };
  const fields = {
    sold: { select: "$.sold", type: "exists" },
    sizes: "$.sizes",
    rows: { select: "$.rows[*]", all: true },
  };
  expect(await read(json, fields)).toEqual(json);
  const { items } = await scrape(json, { each: "$.rows[*]", fields: { name: "$[0]", count: "$[1]" } });
  expect(items).toEqual([
    { name: "a", count: 1 },
    { name: "b", count: null },
  ]);
});

test("raised cents are cents", async () => {
  const page =
    "<p>$19<sup>99</sup><p>1.299<span class=cents>50</span> €<p>$19.<sup>99</sup><p>$25<sup>*</sup><p>$199 <s>$249<sup>99</sup></s><p>$<b class=fraction>25</b><b class=cents>50</b>";
  const { prices } = await read(page, { prices: { select: "p", all: true, type: "price" } });
  expect(prices).toEqual([19.99, 1299.5, 19.99, 25, 199, 25.5]);
});

test("in XHTML, a tag may close itself", async () => {
  const page = typed(
    "application/xhtml+xml",
    '<html><head><script src="a.js"/></head><body><b/>plain<br/><h1><![CDATA[Lamp]]></h1></body></html>',
  );
  expect(await read(page, { title: "h1", bold: "b" })).toEqual({ title: "Lamp", bold: null });
});

test("a map's keys are text as written", async () => {
  const site = await serve({ "/": "<b>True</b><b>1.0</b><b>007</b>" });
  const shop = project(
    `start: ${site.url}/\npages: { page: { fields: { all: { select: b, all: true, map: { True: a, 1.0: b, 007: c } } } } }`,
  );
  expect((await shop.ok()).items).toEqual([{ all: ["a", "b", "c"] }]);
});
