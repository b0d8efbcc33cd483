// Where a chain of next pages must go on, and where it must end.
import { expect, test } from "vitest";
import { project } from "./support/command.ts";
import { ids, links, range, redirect, serve } from "./support/site.ts";

const product = { fields: { id: "h1" } };
const detail = ({ path }) => `<h1>${path.split("/").at(-1)}</h1>`;
const rows = (page) =>
  range(2)
    .map((row) => `<li>${(page - 1) * 2 + row}</li>`)
    .join("");
const listed = (site, start = "/list") =>
  project({
    start: site.url + start,
    http: { retries: 0 },
    pages: { list: { each: "li", fields: { id: "::text" }, paginate: { param: "page" } } },
  });

test.for([
  ["deny", { select: "a", deny: "/ad/" }],
  ["when", { each: "p", select: "a", carry: { kind: "a::attr(href)" }, when: '$contains(kind, "/p/")' }],
])("a page whose links %s rules out does not end the chain", async ([, follow]) => {
  const pages = { 1: "/p/1", 2: "/ad/?id=2", 3: "/ad/?id=3", 4: "/p/4" };
  const site = await serve({
    "/list": ({ query }) =>
      `<p>${pages[query.page ?? 1] ? `<a href="${pages[query.page ?? 1]}">${query.page}</a>` : ""}`,
    "*": detail,
  });
  const shop = project({
    start: `${site.url}/list`,
    pages: { list: { follow: [{ ...follow, to: "product" }], paginate: { param: "page" } }, product },
  });
  expect(ids((await shop.ok()).items)).toEqual([1, 4]);
});

test.for([
  ["a pager", (page) => `?page=${page + 1}`, 4],
  ["another language", (page) => `/de/list/page/${page}`, 4],
  ["an advertisement", (page) => `/ad/${page * 7919}`, 9],
])("%s that is ruled out does not keep an empty list going", async ([, linkOn, unasked]) => {
  const site = await serve({
    "/list": ({ query: { page = 1 } }) => links([linkOn(Number(page)), ...(page < 3 ? [`/p/${page}`] : [])]),
    "*": detail,
  });
  const shop = project({
    start: `${site.url}/list`,
    pages: { list: { follow: [{ select: "a", allow: "/p/", to: "product" }], paginate: { param: "page" } }, product },
  });
  expect([ids((await shop.ok()).items), site.hits(`/list?page=${unasked}`)]).toEqual([[1, 2], 0]);
});

test.for([
  ["<h1>Bitte bestätigen Sie</h1>", 'it reads "Bitte bestätigen Sie"'],
  ["<p>Members only<input type=password>", "it has a password field"],
  ["<p>画像を選んでください<form method=post action=/verify></form>", "it has a form for /verify"],
  ["<div class=g-recaptcha></div>", "it has an empty element"],
])("a wall in mid-chain fails the run: %s", async ([wall, cause]) => {
  const site = await serve({ "/list": ({ query: { page = 1 } }) => (page < 3 ? rows(page) : wall) });
  const { code, stats } = await listed(site).run();
  expect([code, Object.keys(stats.pages.failed)]).toEqual([1, [expect.stringContaining(cause)]]);
});

test.for([
  "<div><h1>Sign in</h1><input type=password></div>",
  "<label>Captcha</label>",
  '<h2>Results for "access denied"</h2>',
])("what every page has is no wall: %s", async (furniture) => {
  const site = await serve({ "/list": ({ query: { page = 1 } }) => furniture + (page < 3 ? rows(page) : "") });
  expect(ids((await listed(site).ok()).items)).toEqual(range(4));
});

test("a page that says it has no results is no wall", async () => {
  const site = await serve({
    "/list": ({ query: { page = 1 } }) =>
      page < 3 ? rows(page) : "<p>No more results. Write to us: <div class=g-recaptcha>",
  });
  expect(ids((await listed(site).ok()).items)).toEqual(range(4));
});

test("a start URL's number counts, though a redirect drops it", async () => {
  const site = await serve({
    "/list": ({ query: { page } }) => (page === "0" ? redirect("/list") : rows(Math.min(Number(page ?? 0) + 1, 3))),
  });
  expect(ids((await listed(site, "/list?page=0").ok()).items)).toEqual(range(6));
});

test("a redirect that drops the page's number ends the chain", async () => {
  const site = await serve({
    "/list": ({ query: { page = 1, e } }) => (page > 2 ? redirect("/list?e=1") : rows(page) + (e ? "<li>1 again" : "")),
  });
  expect(ids((await listed(site).ok()).items)).toEqual(range(4));
});

test("a redirect that moves the number into the path does not", async () => {
  const site = await serve({
    "*": ({ path, query }) => {
      const page = Number(path.split("/")[2] ?? 1);
      return query.page ? redirect(`/list/${query.page}`) : page <= 3 ? rows(page) : undefined;
    },
  });
  expect(ids((await listed(site).ok()).items)).toEqual(range(6));
});

test("the summary tells of a merged item that a limit cut off", async () => {
  const site = await serve({ "*": ({ query: { page = 1 } }) => `<h1>${page}</h1>` });
  const shop = project({
    start: `${site.url}/a`,
    pages: { story: { ...product, paginate: { param: "page", merge: true } } },
    limits: { pages: 3 },
    expect: { items: 0 },
  });
  const { items, stderr } = await shop.ok();
  expect([items, stderr.includes("1 noted: a merged item is left out")]).toEqual([[], true]);
});
