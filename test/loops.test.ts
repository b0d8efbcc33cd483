// `for`, and start files as people save them.
import { gzipSync } from "node:zlib";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { combinations, rangeSeries, seriesOf } from "../src/values/series.ts";
import { project, until } from "./support/command.ts";
import { ids, range, serve } from "./support/site.ts";

const echo = () => serve({ "*": ({ url, body }) => ({ url, body }) });
const pages = { page: { fields: { url: "$.url" } } };
const membersOf = (series) => Array.from({ length: series.count }, (_, index) => series.at(index));
const sorted = (items, name = "url") => items.map((item) => item[name]).toSorted((a, b) => a.localeCompare(b));

test("a start makes a request for each combination, and carries it", async () => {
  const site = await echo();
  const start = {
    for: {
      city: ["a&b", "c/d"],
      day: { from: "2024-02-28", to: "2024-03-01", step: "2d" },
      _shop: { file: "shops.csv" },
    },
    url: `${site.url}/in/{{ city }}`,
    json: { date: "{{ day }}", shop: "{{ _shop.id }}" },
  };
  const shop = project(
    { start, pages: { page: { fields: { url: "$.url", body: "$.body" } } } },
    { "shops.csv": "\ufeffOur shops\r\n\r\nName; ID \r\nOne;007\r\n;\r\n" },
  );
  const { items } = await shop.ok();
  expect(items).toHaveLength(4);
  expect(items).toContainEqual({
    city: "c/d",
    day: "2024-03-01",
    url: "/in/c%2Fd",
    body: '{"date":"2024-03-01","shop":"007"}',
  });
  expect((await shop.command(["try", "shop.yaml"])).stdout).toContain("2024-02-28");
});

test("days count from today in the crawl's zone, and months keep their day", () => {
  const clock = { now: "2024-03-31T20:00:00Z", timezone: "Asia/Tokyo" };
  expect(membersOf(rangeSeries({ from: "-1d", to: "today" }, clock))).toEqual(["2024-03-31", "2024-04-01"]);
  expect(membersOf(rangeSeries({ from: "2024-01-31", to: "-1d", step: "1mo" }, clock))).toEqual([
    "2024-01-31",
    "2024-02-29",
    "2024-03-31",
  ]);
  expect(membersOf(rangeSeries({ from: 0, to: 0.3, step: 0.1 }, clock))).toEqual([0, 0.1, 0.2, 0.3]);
});

test("combinations are those of nested loops", async () => {
  const lists = fc.array(fc.array(fc.nat(), { maxLength: 4 }), { maxLength: 4 });
  const nested = (all) =>
    all.reduce((heads, list) => heads.flatMap((head) => list.map((member) => [...head, member])), [[]]);
  await fc.assert(
    fc.property(lists, (all) => void expect(membersOf(combinations(all.map(seriesOf)))).toEqual(nested(all))),
    { seed: 18 },
  );
});

test("a link repeats for an expression, a computed range and a file", async () => {
  const site = await serve({ "/": { tags: ["x", "y#z"], last: 3 }, "*": ({ url }) => ({ url }) });
  const follow = {
    for: { tag: "_tags", n: { from: 2, to: "{{ _last }}" }, _row: { file: "rows.csv" } },
    url: "/t/{{ tag }}/{{ n }}?k={{ _row.key }}",
    when: "tag = 'x' or n = 3",
    to: "page",
  };
  const crawl = {
    start: site.url,
    pages: { list: { fields: { _tags: "$.tags", _last: "$.last" }, follow }, ...pages },
    pipeline: [{ filter: "$page = 'page'" }],
  };
  const { items } = await project(crawl, { "rows.csv": "key\nv\n" }).ok();
  expect(sorted(items)).toEqual(["/t/x/2?k=v", "/t/x/3?k=v", "/t/y%23z/3?k=v"]);
  expect(items).toContainEqual({ tag: "x", n: 2, url: "/t/x/2?k=v" });
});

test("a huge range begins at once, and a long one resumes with each request once", async () => {
  const site = await serve({ "*": ({ query }) => ({ id: query.n }) });
  const crawl = (to, limits) => ({
    start: { for: { n: { from: 1, to } }, url: `${site.url}/?n={{ n }}` },
    http: { perHost: 32 },
    pages: { page: { fields: { id: "$.id" } } },
    pipeline: [{ export: "out.jsonl" }],
    limits,
  });
  expect((await project(crawl(100_000_000, { pages: 5 })).ok()).stats.pages.read).toBe(5);
  const shop = project(crawl(16_000));
  const first = shop.start();
  await until(() => site.requests.length > 7000);
  first.child.kill("SIGKILL");
  await first.done;
  await shop.ok();
  expect(ids(shop.lines("out.jsonl"))).toEqual(range(16_000));
});

test.for([
  [{ day: { from: "today", to: "-1d" } }, "runs backwards"],
  [{ day: { from: "2024-02-30", to: "today" } }, '"2024-02-30" is not a day'],
  [{ day: { from: 1, to: 1e5 }, other: { from: 1, to: 1e4 } }, "the limit is 100,000,000"],
  [{ day: { file: "days.csv" } }, 'days.csv has no column "name"'],
  [{ day: [1], n: [1] }, "n is carried here already"],
])("a mistake in for is refused before any request: %j", async ([loop, message]) => {
  const site = await echo();
  const follow = { for: { n: [1] }, url: "/{{ n }}" };
  const crawl = { start: { for: loop, url: `${site.url}/{{ day.name }}` }, pages: { page: { ...pages.page, follow } } };
  const { code, stderr } = await project(crawl, { "days.csv": "nome\nx\n" }).run();
  expect([code, site.requests]).toEqual([2, []]);
  expect(stderr).toContain(message);
});

test("what a template puts in a path stays one part of it, unless it begins the path", async () => {
  const site = await serve({ "/": ["c#1", "d?e", "../x", "caf%C3%A9", "5%"], "*": ({ url }) => ({ url }) });
  const follow = [
    { each: "$[*]", carry: { _id: "$" }, url: "/item/{{ _id }}", to: "page" },
    { url: "/{{ 'a/b?c' }}", to: "page" },
  ];
  const { items } = await project({ start: site.url, pages: { list: { follow }, ...pages } }).ok();
  expect(new Set(sorted(items))).toEqual(
    new Set(["/a/b?c", ...["..%2Fx", "5%25", "c%231", "caf%C3%A9", "d%3Fe"].map((id) => `/item/${id}`)]),
  );
});

const FILES = {
  "a.txt": "@/a\tShoes\n@/b,c\tHats\n",
  "b.csv": "Export of 3 May\n\nName;Link\nShoes;@/a\n;\nHats;@/b,c\n",
  "c.csv": 'image,URL\r\n@/i.jpg,@/a\r\n@/j.jpg,"@/b,c"\r\n',
  "d.csv": 'sep=,\nShoes,@/a\nHats,"@/b,c"',
  "e.csv": "url\n@/a\n@/b,c\n",
  "f.txt": "# Shops\n@/a\n\n@/b,c\n",
};

test.for(Object.keys(FILES))("the start file %s gives its URLs, in UTF-8 and UTF-16", async (file) => {
  const site = await echo();
  const text = FILES[file].replaceAll("@", site.url);
  for (const content of [text, Buffer.from(`\ufeff${text}`, "utf16le")])
    expect(sorted((await project({ start: { file }, pages }, { [file]: content }).ok()).items)).toEqual(["/a", "/b,c"]);
});

test.for([
  ["@/caf\xe9\n", "is not valid UTF-8"],
  ["page,image\n@/a,@/i.jpg\n", "more than one column of URLs"],
  ["@/a?at=1,2\n@/a?at=3,4\n", "may be a part of each URL"],
  ["example.invalid/a\n@/b\n", 'urls.csv:1: "example.invalid/a" is not an http'],
])("a start file that cannot be read for sure is refused: %j", async ([text, message]) => {
  const site = await echo();
  const { code, stderr } = await project(
    { start: { file: "urls.csv" }, pages },
    { "urls.csv": Buffer.from(text.replaceAll("@", site.url), "latin1") },
  ).run();
  expect([code, site.requests]).toEqual([2, []]);
  expect(stderr).toContain(message);
});

test("a link's for sees its carry, and a page of helpers alone exports nothing", async () => {
  const site = await serve({ "/": { last: 2 }, "*": ({ url }) => ({ url }) });
  const follow = {
    carry: { _last: "$.last" },
    for: { _n: { from: 1, to: "{{ _last }}" } },
    url: "/{{ _n }}",
    to: "page",
  };
  const { items } = await project({
    start: site.url,
    pages: { list: { fields: { _any: "$.last" }, follow }, ...pages },
  }).ok();
  expect(sorted(items)).toEqual(["/1", "/2"]);
});

test("a packed data file, row numbers, a group of fields, any letter, and a zone by name", async () => {
  const site = await serve({ "/": gzipSync('{"name":"ω"}\n{"name":"7"}\n') });
  const fields = {
    number: "{{ $rowNumber }}",
    group: { fields: { name: "$.name" } },
    isWord: String.raw`{{ $contains(group.name, /\p{L}/) }}`,
    time: "{{ $fromMillis(0, '[D] [H01]:[m01]', 'America/Chicago') }} {{ $fromMillis(0) }}",
  };
  const time = "31 18:00 1970-01-01T00:00:00.000Z";
  expect((await project({ start: site.url, pages: { page: { as: "jsonl", fields } } }).ok()).items).toEqual([
    { number: 1, group: { name: "ω" }, isWord: true, time },
    { number: 2, group: { name: "7" }, isWord: false, time },
  ]);
});

test("a number in for that YAML would change is refused", async () => {
  const crawl =
    "start: { for: { zip: [01234] }, url: 'http://127.0.0.1:1/{{ zip }}' }\npages: { page: { fields: { a: h1 } } }";
  expect(await project(crawl).run()).toMatchObject({ code: 2, stderr: expect.stringContaining('write "01234"') });
});

test("--resume takes in the rows that a file has gained, and a row that gives no URL is counted", async () => {
  const site = await serve({ "*": ({ path }) => (path === "/p/2" && !site.isOpen ? null : { url: path }) });
  const crawl = { start: { for: { _row: { file: "ids.csv" } }, url: `${site.url}/p/{{ _row.id }}` }, pages };
  const shop = project(crawl, { "ids.csv": "id\n1\n2\n" });
  const first = shop.start();
  await until(() => first.output.stdout);
  first.child.kill("SIGKILL");
  await first.done;
  site.isOpen = true;
  shop.write("ids.csv", "id\n0\n..\n1\n2\n");
  const { items, stderr } = await shop.ok(["--resume"]);
  expect([sorted(items), stderr]).toEqual([["/p/0", "/p/1", "/p/2"], expect.stringContaining('".." cannot be a part')]);
});
