// A list's pages must join up: no row twice, and none passed over.
import { describe, expect, test } from "vitest";
import { counts, project } from "./support/command.ts";
import { ids, range, serve } from "./support/site.ts";

const ALL = range(45);
const html = (rows, pager = "") => `<h1>Shop</h1><ul>${rows.map((id) => `<li><b>${id}</b>`).join("")}</ul>${pager}`;
const json = (rows, more = {}) => ({ items: rows.map((id) => ({ id })), ...more });
const tenFrom = (start, rows = ALL) => rows.slice(start, start + 10);
const HTML_ROWS = { each: "li", fields: { id: "b" } };
const JSON_ROWS = { each: "$.items[*]", fields: { id: "$.id" } };
const CURSOR = { url: "/?after={{ _next }}", carry: { _next: "$.next" } };

async function crawl(answer, list) {
  const site = await serve({ "/": ({ query }) => answer(query) });
  return { site, ...(await project({ start: `${site.url}/`, http: { retries: 0 }, pages: { list } }).run()) };
}

const pager = (page, numbers) =>
  `<nav>${numbers
    .filter((number) => number >= 1 && number <= 5 && number !== page)
    .map((number) => `<a href="/?page=${number}">${number}</a>`)
    .join("")}</nav>`;
const numbered =
  (numbersFor) =>
  ({ page = 1 }) =>
    html(tenFrom(10 * page - 10), pager(Number(page), numbersFor(Number(page))));

describe("every row comes once", () => {
  test.for([
    [
      "where the pager counts from 0",
      ({ page = 0 }) =>
        html(tenFrom(10 * page), page < 4 ? `<a href="?page=${Number(page) + 1}">${Number(page) + 2}</a>` : ""),
      { ...HTML_ROWS, paginate: { param: "page" } },
    ],
    [
      "where the reply counts from 0",
      ({ page = 0 }) => json(tenFrom(10 * page), { paging: { number: Number(page) } }),
      { ...JSON_ROWS, paginate: { param: "page" } },
    ],
    [
      "where an offset grows by less than a page",
      ({ offset = 0 }) => json(tenFrom(Number(offset))),
      { ...JSON_ROWS, paginate: { param: "offset", step: 4 } },
    ],
    [
      "where a cursor includes its own row",
      ({ after = 1 }) => json(tenFrom(after - 1), { next: after < 36 ? Number(after) + 9 : null }),
      { ...JSON_ROWS, paginate: CURSOR },
    ],
    [
      "where the last reply leaves its empty list out",
      ({ after = 0 }) =>
        after > 45 ? { kind: "list" } : json(tenFrom(Number(after)), { kind: "list", next: Number(after) + 10 }),
      { ...JSON_ROWS, paginate: CURSOR },
    ],
    [
      "where a pinned row heads every page",
      ({ page = 1 }) => html([45, ...tenFrom(10 * page - 10, range(44))].map((id) => `<a href=/t/${id}>${id}</a>`)),
      { ...HTML_ROWS, paginate: { param: "page" } },
    ],
    [
      "where an empty page says that there is more",
      ({ after = 0 }) =>
        after === "x"
          ? json([], { has_more: true, next: 10 })
          : json(tenFrom(Number(after)), {
              has_more: after < 40,
              next: { 0: "x" }[after] ?? (after < 40 ? Number(after) + 10 : null),
            }),
      { ...JSON_ROWS, paginate: CURSOR },
    ],
    [
      "where the total counts rows that are not shown",
      ({ page = 1 }) => json(tenFrom(10 * page - 10), { total: 55 }),
      { ...JSON_ROWS, paginate: { param: "page" } },
    ],
    ["where paginate selects both ways", numbered((page) => [page - 1, page + 1]), { ...HTML_ROWS, paginate: "nav a" }],
    ["where paginate selects every page", numbered(() => range(5)), { ...HTML_ROWS, paginate: "nav a" }],
    ["where follow leads to the first page again", numbered(() => range(5)), { ...HTML_ROWS, follow: "nav a" }],
  ])("%s", async ([, answer, list]) => {
    const { code, items, stderr } = await crawl(answer, list);
    expect([code, ids(items)], stderr).toEqual([0, ALL]);
  });

  test.for([1, 2, 4, 13])("where %i are added on top while the list is read", async (added) => {
    const rows = [...ALL];
    const answer = ({ page = 1 }) => {
      if (page === "3" && rows.length === 45) rows.unshift(...range(added).map((id) => 100 + id));
      return html(
        tenFrom(10 * page - 10, rows),
        10 * page < rows.length ? `<a href="?page=${Number(page) + 1}">On</a>` : "",
      );
    };
    const { items, stats } = await crawl(answer, { ...HTML_ROWS, paginate: "a" });
    expect([ids(items), Object.values(counts(stats.pages.notes))]).toEqual([ALL, [1]]);
  });
});

test.for([
  ["two equal rows on either side of a page's end", [...range(10), ...range(19).slice(9)]],
  ["rows that their fields do not tell apart", [...range(6), 7, 7, 7, 7, 7, 7, 7, 7, ...range(13).slice(7)]],
])("%s are all kept", async ([, rows]) => {
  const answer = ({ page = 1 }) => html(tenFrom(10 * page - 10, rows));
  const { items } = await crawl(answer, { ...HTML_ROWS, paginate: { param: "page" } });
  expect(ids(items)).toEqual(rows);
});

test("rows with equal fields and other ids are all kept, after a cursor too", async () => {
  const answer = ({ after = 0 }) => ({
    items: tenFrom(Number(after)).map((id) => ({ id, amount: id === 11 ? 10 : id })),
    next: after < 40 ? Number(after) + 10 : null,
  });
  const { items } = await crawl(answer, { ...JSON_ROWS, fields: { amount: "$.amount" }, paginate: CURSOR });
  expect(items).toHaveLength(45);
});

test("a step that is larger than what each selects passes over nothing", async () => {
  const answer = ({ offset = 0 }) => json(tenFrom(Number(offset)));
  const list = { ...JSON_ROWS, each: "$.items[?@.id != 3]", paginate: { param: "offset", step: 10 } };
  const { code, items } = await crawl(answer, list);
  expect([code, items.length]).toEqual([0, 44]);
});

describe("the run fails and names the cause", () => {
  test.for([
    [
      "where the site gives fewer rows than step",
      ({ offset = 0 }) => json(tenFrom(Number(offset))),
      { ...JSON_ROWS, paginate: { param: "offset", step: 20 } },
      "Set step: 10",
    ],
    [
      "where that ends the list at once",
      ({ offset = 0 }) => json(tenFrom(Number(offset)), { total: 45 }),
      { ...JSON_ROWS, paginate: { param: "offset", step: 100 } },
      "Set step: 10",
    ],
    [
      "where only the total shows that pages count from 0",
      ({ page = 0 }) => json(tenFrom(10 * page), { total: 45 }),
      { ...JSON_ROWS, paginate: { param: "page" } },
      "Set first: 0",
    ],
    [
      "where an API ignores param",
      () => json(tenFrom(0), { total_count: 45 }),
      { ...JSON_ROWS, paginate: { param: "page" } },
      "it repeats earlier rows",
    ],
    [
      "where an API ignores its cursor",
      () => json(tenFrom(0), { has_more: true, next: 10 }),
      { ...JSON_ROWS, paginate: CURSOR },
      "it repeats earlier rows",
    ],
    [
      "where the cursor stays the same although the rows are new",
      ({ after = 0 }) => json(tenFrom(Number(after)), { has_more: true, next: 10 }),
      { ...JSON_ROWS, paginate: CURSOR },
      "its next page is itself",
    ],
    [
      "where the cursor is not found",
      () => json(tenFrom(0), { has_more: true, cursor: 10 }),
      { ...JSON_ROWS, paginate: CURSOR },
      "the reply says that there is more",
    ],
    [
      "where the next link is not found",
      () => html(tenFrom(0), '<a rel=next class=forward href="?page=2">On</a>'),
      { ...HTML_ROWS, paginate: "a.next" },
      "the page has one, at a[rel=next]",
    ],
  ])("%s", async ([, answer, list, message]) => {
    const { code, stderr } = await crawl(answer, list);
    expect([code, stderr]).toEqual([1, expect.stringContaining(message)]);
  });
});
