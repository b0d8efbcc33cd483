import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { counts, project } from "./support/command.ts";
import { ids, links, range, redirect, reply, serve, typed } from "./support/site.ts";

const LEAF = { fields: { title: "h1" } };
const ONE_AT_A_TIME = { http: { concurrency: 1 } };
const titles = (items) => items.map((item) => item.title).toSorted();

async function crawl(routes, pages, more = {}) {
  const site = await serve({ "*": ({ url }) => `<h1>${url}</h1>`, ...routes });
  return { site, ...(await project({ start: `${site.url}/`, pages, ...more }).run()) };
}

describe("follow", () => {
  const toLeaf = (entry = {}) => ({ list: { follow: [{ select: "a", to: "leaf", ...entry }] }, leaf: LEAF });

  test("a request is made once, and sent as written", async () => {
    const hrefs = ["/p/aB3", "/p/Ab3", "/p/aB3#reviews", "/s?k=%D6%D0", "/s?k=%CE%C4", "/q?b=2&a=1", "/q?a=1&b=2"];
    const { site } = await crawl({ "/": links(hrefs) }, toLeaf());
    expect(site.paths().toSorted()).toEqual(["/", "/p/Ab3", "/p/aB3", "/q?b=2&a=1", "/s?k=%CE%C4", "/s?k=%D6%D0"]);
  });

  test("a GBK page sends its paths in UTF-8, and its queries and forms in GBK", async () => {
    const phone = Buffer.from([0xca, 0xd6, 0xbb, 0xfa]).toString("latin1");
    const page = typed(
      "text/html; charset=gbk",
      Buffer.from(`<a href="/${phone}/s?k=${phone}"></a><form action=/f method=post><input name=k></form>`, "latin1"),
    );
    const { site } = await crawl(
      { "/": page },
      {
        list: {
          follow: [
            { select: "a", to: "leaf" },
            { submit: "form", form: { k: "手机" }, to: "leaf" },
          ],
        },
        leaf: LEAF,
      },
    );
    expect(site.hits("/%E6%89%8B%E6%9C%BA/s?k=%CA%D6%BB%FA")).toBe(1);
    expect(site.requests.find(({ path }) => path === "/f").body).toBe("k=%CA%D6%BB%FA");
  });

  test("links resolve against the final URL and the base", async () => {
    const { items } = await crawl(
      { "/": redirect("/shop/list/"), "/shop/list/": "<!-- <base href=/x/> --><base href=../p/><a href=1.html>" },
      toLeaf(),
    );
    expect(titles(items)).toEqual(["/shop/p/1.html"]);
  });

  test("a bad link costs only itself, and is counted", async () => {
    const page = `<h1>home</h1>${links(["http://", "http://[x", "javascript:;", "file:///etc/passwd", "http://elsewhere.invalid/", `/${"x".repeat(20_000)}`, "/ok"])}`;
    const { items, stats } = await crawl({ "/": page }, { page: { ...LEAF, follow: ["a"] } });
    expect(titles(items)).toEqual(["/ok", "home"]);
    expect(counts(stats.pages.linksNotFollowed)).toEqual({
      "not a URL": 2,
      "not http or https": 2,
      "outside the crawl's domains": 1,
      "longer than 16384 characters": 1,
    });
  });

  test("allow, deny and priority", async () => {
    const pages = {
      list: {
        follow: [
          { select: "a", allow: "/p/", deny: ["2$"], to: "leaf" },
          { select: "a", allow: "/hot", priority: 5, to: "leaf" },
        ],
      },
      leaf: LEAF,
    };
    const { site } = await crawl({ "/": links(["/p/1", "/p/2", "/p/3", "/about", "/hot"]) }, pages, ONE_AT_A_TIME);
    expect(site.paths()).toEqual(["/", "/hot", "/p/1", "/p/3"]);
  });

  test.for([
    ["breadth", ["/", "/a", "/b", "/a1", "/b1"]],
    ["depth", ["/", "/b", "/b1", "/a", "/a1"]],
  ])("order: %s", async ([order, paths]) => {
    const { site } = await crawl(
      { "/": links(["/a", "/b"]), "/a": links(["/a1"]), "/b": links(["/b1"]) },
      { page: { ...LEAF, follow: "a" } },
      { ...ONE_AT_A_TIME, order },
    );
    expect(site.paths()).toEqual(paths);
  });

  const ROWS = `<li><b>A</b><i>1</i><a href=/p/1></a><li><b>B</b><i>2</i><a href=/p/1></a><li><b>C</b><i>3</i><li><b>D</b><i>4</i><a href=/gone></a><li><b>E</b><i>99</i><a href=/p/9></a>`;
  const rows = (entry) => ({
    list: {
      follow: [
        {
          each: "li",
          select: "a",
          to: "leaf",
          carry: { name: "b", price: { select: "i", type: "number" } },
          when: "price < 50",
          ...entry,
        },
      ],
    },
    leaf: { fields: { title: "h1", price: "s", tags: { select: "u", all: true } }, follow: ["a"] },
  });

  test("carried fields lead the item, and two rows with one link give two items", async () => {
    const { items, stats } = await crawl(
      { "/": ROWS, "/p/1": "<h1>one</h1><a href=/p/1></a>", "/gone": reply(404) },
      rows(),
    );
    expect(items.map((item) => JSON.stringify(item)).toSorted()).toEqual([
      '{"name":"A","price":1,"title":"one","tags":[]}',
      '{"name":"B","price":2,"title":"one","tags":[]}',
    ]);
    expect(counts(stats.pages.linksNotFollowed)).toEqual({ "a row of list has no link": 1 });
  });

  test("an optional row gives an item without its page, and a page's own value wins", async () => {
    const { items } = await crawl(
      { "/": ROWS, "/p/1": "<h1>one</h1><s>new</s>", "/gone": reply(404) },
      rows({ optional: true }),
    );
    expect(items.toSorted((a, b) => a.name.localeCompare(b.name))).toEqual([
      { name: "A", price: "new", title: "one", tags: [] },
      { name: "B", price: "new", title: "one", tags: [] },
      { name: "C", price: 3, title: null, tags: [] },
      { name: "D", price: 4, title: null, tags: [] },
    ]);
  });

  test("URL templates, and POST with a form or JSON", async () => {
    const follow = [
      { url: "/item/{{ _ids }}?q={{ _q }}", to: "leaf" },
      { url: "/form", form: { q: "{{ _q }}", n: [1, 2] }, headers: { "X-Q": "{{ _q }}\r\nX-Evil: 1" }, to: "leaf" },
      { url: "/json", json: { filter: { ids: "{{ _ids }}" } }, to: "leaf" },
    ];
    const { site } = await crawl(
      { "/": "<i>7</i><i>8</i><q>a&amp;b é</q>" },
      { list: { fields: { _ids: { select: "i", all: true, type: "integer" }, _q: "q" }, follow }, leaf: LEAF },
    );
    const sent = Object.fromEntries(site.requests.map((seen) => [seen.url, seen]));
    expect(Object.keys(sent)).toEqual(expect.arrayContaining(["/item/7?q=a%26b%20%C3%A9", "/item/8?q=a%26b%20%C3%A9"]));
    expect(sent["/form"]).toMatchObject({
      method: "POST",
      body: "q=a%26b+%C3%A9&n=1&n=2",
      headers: { "content-type": "application/x-www-form-urlencoded" },
    });
    expect(sent["/form"].headers["x-evil"]).toBeUndefined();
    expect(sent["/json"]).toMatchObject({
      method: "POST",
      body: '{"filter":{"ids":[7,8]}}',
      headers: { "content-type": "application/json" },
    });
  });

  test("a form is sent as a browser would", async () => {
    const form = `<form id=f action="/find?old=1"><input name=q value=x><input type=hidden name=t value="a b"><input type=checkbox name=c checked><input type=checkbox name=no>
      <input type=radio name=r value=1><input type=radio name=r value=2 checked><input name=off disabled value=1><select name=s><option>one<option selected value=2>two</select>
      <textarea name=x>\nl1\nl2</textarea><button name=go value=1>Go</button><button name=other>No</button></form><input form=f name=late value=z>`;
    const { site } = await crawl(
      { "/": form },
      { list: { follow: [{ submit: "#f", form: { q: "tea", extra: 1 }, to: "leaf" }] }, leaf: LEAF },
    );
    expect(site.paths()[1]).toBe("/find?q=tea&t=a+b&c=on&r=2&s=2&x=l1%0D%0Al2&go=1&late=z&extra=1");
  });

  test("a missing form, or a reply that is not JSON, fails the page with the crawl file's line", async () => {
    expect(await crawl({}, { list: { follow: [{ submit: "#f", to: "leaf" }] }, leaf: LEAF })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("shop.yaml:5:17: no form matches #f"),
    });
    expect(await crawl({}, { api: { each: "$[*]", fields: { id: "$.id" } } })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("shop.yaml:3:3: the reply is not JSON"),
    });
  });
});

describe("paginate", () => {
  const rowsOf = (page) =>
    range(2)
      .map((row) => `<li>${(page - 1) * 2 + row}</li>`)
      .join("");
  const list = (paginate) => ({
    list: { each: "li", fields: { id: "::text", page: "{{ $pageNumber }}/{{ $depth }}" }, paginate },
  });
  const pageOf = ({ query }) => Number(query.page ?? 1);

  test("by a link, up to max", async () => {
    const routes = { "/": (seen) => `${rowsOf(pageOf(seen))}<a href="?page=${pageOf(seen) + 1}"></a>` };
    const { items } = await crawl(routes, list({ select: "a", max: 3 }));
    expect(items.map(({ id, page }) => `${id}@${page}`)).toEqual([
      "1@1/0",
      "2@1/0",
      "3@2/0",
      "4@2/0",
      "5@3/0",
      "6@3/0",
    ]);
  });

  test.for([
    ["an empty page", () => "<p>No more</p>"],
    ["a 404", () => reply(404)],
    ["the last page again", () => rowsOf(3)],
    ["a redirect to the first", () => redirect("/")],
  ])("by a counted parameter, which ends at %s", async ([, pastTheEnd]) => {
    const { items, code, site } = await crawl(
      { "/": (seen) => (pageOf(seen) > 3 ? pastTheEnd() : rowsOf(pageOf(seen))) },
      list({ param: "page" }),
    );
    expect([code, ids(items), site.hits("/?page=5")]).toEqual([0, range(6), 0]);
  });

  test("a pager that repeats itself under new URLs ends", async () => {
    const { items } = await crawl(
      { "/": (seen) => `${rowsOf(Math.min(2, pageOf(seen)))}<a href="?page=${pageOf(seen) + 1}"></a>` },
      list("a"),
    );
    expect(ids(items)).toEqual(range(4));
  });

  test("by a URL template", async () => {
    const { items } = await crawl(
      { "/": rowsOf(1), "/2.html": rowsOf(2), "/3.html": reply(404) },
      list({ url: "/{{ $pageNumber + 1 }}.html" }),
    );
    expect(ids(items)).toEqual(range(4));
  });

  test("by an offset, and by a cursor, in a JSON body", async () => {
    const api = ({ body }) => {
      const {
        query,
        variables: { offset, after },
      } = JSON.parse(body);
      const from = after ? Number(after) : offset;
      return {
        rows: range(5)
          .slice(from, from + 2)
          .map((id) => ({ id, query })),
        next: from + 2 < 5 ? String(from + 2) : null,
      };
    };
    for (const [paginate, requests] of [
      [{ param: "variables.offset", step: 2 }, 4],
      [{ carry: { _next: "$.next" }, json: { variables: { after: "{{ _next }}" } } }, 3],
    ]) {
      const site = await serve({ "/": api });
      const start = {
        url: `${site.url}/`,
        json: { query: "q", variables: { offset: 0 } },
        headers: { "X-Client": "me" },
      };
      const { items } = await project({
        start,
        pages: { api: { each: "$.rows", fields: { id: "$.id", query: "$.query" }, paginate } },
      }).ok();
      expect(items).toEqual(range(5).map((id) => ({ id, query: "q" })));
      expect(site.requests.filter(({ headers }) => headers["x-client"] === "me")).toHaveLength(requests);
    }
  });

  test("by a postback", async () => {
    const page = ({ body }) => {
      const sent = new URLSearchParams(body);
      const number =
        sent.get("__EVENTTARGET") === "next" && !sent.has("search")
          ? Math.min(3, Number(sent.get("__VIEWSTATE")) + 1)
          : 1;
      return `<form method=post><input type=hidden name=__VIEWSTATE value=${number}><input type=submit name=search></form>${rowsOf(number)}`;
    };
    const { items } = await crawl({ "/": page }, list({ submit: "form", form: { __EVENTTARGET: "next" } }));
    expect(ids(items)).toEqual(range(6));
  });

  test("merge makes one item of a chain", async () => {
    const routes = {
      "/": "<h1>Story</h1><p>a</p><a href=/2></a>",
      "/2": "<h1>Story, 2</h1><p>b</p><b>Ann</b><a href=/3></a>",
      "/3": "<p>c</p>",
    };
    const { items } = await crawl(routes, {
      story: {
        fields: { title: "h1", by: "b", text: { select: "p", all: true } },
        paginate: { select: "a", merge: true },
      },
    });
    expect(items).toEqual([{ title: "Story", by: "Ann", text: ["a", "b", "c"] }]);
  });

  test("a linked next page that fails, fails the run", async () => {
    const { code, stderr } = await crawl({ "/": `${rowsOf(1)}<a href=/2></a>`, "/2": reply(404) }, list("a"));
    expect([code, stderr]).toEqual([1, expect.stringMatching(/A next page failed.*\/2 \(HTTP 404/)]);
  });
});

describe("start", () => {
  test("ranges, a file as people save it, to and carry", async () => {
    const site = await serve({ "*": ({ url }) => `<h1>${url}</h1>` });
    const start = [
      `${site.url}/{08..10}`,
      { url: `${site.url}/o/{0..20..20}`, to: "other", carry: { kind: "o" } },
      { file: "lists/urls.txt" },
    ];
    const files = {
      "crawls/shop.yaml": { start, pages: { leaf: LEAF, other: LEAF } },
      "crawls/lists/urls.txt": Buffer.from(`\ufeff# mine\r\n ${site.url}/f \r\n\r\n${site.url}/09\r\n`, "utf16le"),
    };
    const { stdout } = await project(undefined, files).command(["crawls/shop.yaml"]);
    expect(stdout.trim().split("\n").toSorted()).toEqual([
      '{"kind":"o","title":"/o/0"}',
      '{"kind":"o","title":"/o/20"}',
      '{"title":"/08"}',
      '{"title":"/09"}',
      '{"title":"/10"}',
      '{"title":"/f"}',
    ]);
  });

  test("a bad line in a start file stops the run before any request", async () => {
    const site = await serve({});
    const result = await project(
      { start: { file: "urls.txt" }, pages: { leaf: LEAF } },
      { "urls.txt": `${site.url}/\nshop.test/a\n` },
    ).run();
    expect([result.code, result.stderr, site.requests]).toEqual([
      2,
      expect.stringContaining('urls.txt:2: "shop.test/a" is not an http or https URL'),
      [],
    ]);
  });

  test("sitemaps, through robots.txt and an index, however they are packed", async () => {
    const site = await serve({ "*": ({ url }) => `<h1>${url}</h1>` });
    const urlset = (...paths) =>
      `\ufeff<?xml version="1.0"?><urlset xmlns="urn:s">${paths.map((path) => `<url><loc>\n${site.url}${path}</loc><image:image><image:loc>${site.url}/p/image</image:loc></image:image></url>`).join("")}</urlset>`;
    Object.assign(site.routes, {
      "/robots.txt": `User-agent: *\nSitemap: ${site.url}/index.xml`,
      "/index.xml": `<sitemapindex>${["1.gz", "2.gz", "3", "index.xml"].map((name) => `<sitemap><loc><![CDATA[${site.url}/${name}]]></loc></sitemap>`).join("")}</sitemapindex>`,
      "/1.gz": gzipSync(urlset("/p/1?a=1&amp;b=2", "/about")),
      "/2.gz": reply(200, { "content-encoding": "gzip" }, gzipSync(gzipSync(urlset("/p/2", "/p/old")))),
      "/3": urlset("/p/3", "/p/2"),
    });
    const { items } = await project({
      start: { sitemap: `${site.url}/robots.txt`, allow: "/p/", deny: "old" },
      pages: { leaf: LEAF },
    }).ok();
    expect(titles(items)).toEqual(["/p/1?a=1&b=2", "/p/2", "/p/3"]);
  });

  test("a sitemap of 50,000 URLs is queued whole", async () => {
    const site = await serve({ "*": "<h1>x</h1>" });
    site.routes["/map.xml"] = `<urlset>${range(50_000)
      .map((id) => `<url><loc>${site.url}/${id}</loc></url>`)
      .join("")}</urlset>`;
    const { stats } = await project({
      start: { sitemap: `${site.url}/map.xml` },
      pages: { leaf: LEAF },
      limits: { pages: 3 },
    }).ok();
    expect(stats.pages).toMatchObject({ read: 3, queued: 49_998 });
  });
});

test("a sitemap may be a feed, may be empty, and may lie on another host; one that is cut short fails", async () => {
  const site = await serve({ "*": ({ path }) => `<h1>${path.slice(1)}</h1>` });
  const maps = {
    "/rss": `<rss><channel><link>${site.url}/9</link><item><link>${site.url}/1</link></item></channel></rss>`,
    "/atom": `<feed><entry><link rel="edit" href="${site.url}/9"/><link href="${site.url}/2"/></entry></feed>`,
    "/empty": '<urlset xmlns="x"/>',
    "/cut": `<urlset><url><loc>${site.url}/3</loc></url><url><loc>${site.url}/4`,
  };
  Object.assign(site.routes, maps);
  const listed = [...Object.keys(maps).map((path) => site.url + path), "http://maps.invalid/"];
  site.routes["/robots.txt"] = typed("text/plain", listed.map((url) => `Sitemap: ${url}`).join("\n"));
  const mapped = {
    start: { sitemap: `${site.url}/robots.txt` },
    pages: { page: { fields: { id: "h1" } } },
    http: { retries: 0 },
    expect: { failed: "50%" },
  };
  const { items, stats } = await project(mapped).ok();
  expect([ids(items), counts(stats.pages.failed)]).toEqual([
    [1, 2],
    { "the sitemap is cut short": 1, "no such host": 1 },
  ]);
});

test("a multipart form sends an empty file input as a file with no name", async () => {
  const site = await serve({
    "/": "<form method=post enctype=multipart/form-data action=/sent><input type=file name=cv></form>",
    "/sent": "<h1>1</h1>",
  });
  await project({
    start: site.url,
    pages: { form: { follow: { submit: "form", to: "page" } }, page: { fields: { id: "h1" } } },
  }).ok();
  expect(site.requests.at(-1).body).toContain(
    'name="cv"; filename=""\r\nContent-Type: application/octet-stream\r\n\r\n\r\n',
  );
});
