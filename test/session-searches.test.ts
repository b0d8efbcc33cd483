// A site that keeps a search in its session must never give one search the results of another.
import { describe, expect, test } from "vitest";
import { project, until } from "./support/command.ts";
import { need } from "./support/programs.ts";
import { range, redirect, reply, serve } from "./support/site.ts";

const WORDS = ["mug", "lamp", "desk", "rug"];
const COOKIE = { "set-cookie": "session=1" };
const ONE_AT_A_TIME = { http: { concurrency: 1 }, order: "depth" };
const page = (html) => reply(200, { ...COOKIE, "content-type": "text/html" }, html);
const rowsOf = (word, number) => range(2).map((row) => `${word} ${number}.${row}`);
const listOf = (word, number, next) =>
  page(
    `<ul>${rowsOf(word, number)
      .map((name) => `<li><b>${name}</b>`)
      .join("")}</ul>${next ? `<a href="${next}">Next</a>` : ""}`,
  );
const found = ({ items }) => items.map(({ word, name }) => `${word}: ${name}`).toSorted();
const expected = (pages) =>
  WORDS.flatMap((word) =>
    range(pages).flatMap((number) => rowsOf(word, number).map((name) => `${word}: ${name}`)),
  ).toSorted();

function crawlOf(site, start, options = {}) {
  return {
    start: { for: { word: WORDS }, url: `${site.url}/search?q={{ word }}`, ...start },
    pages: { list: { each: "li", fields: { name: "b" }, ...options } },
  };
}

const SCRIPT = `<input id=box><button id=go>Go</button><ul id=list></ul><script>
  go.onclick = async () => {
    await fetch("/choose", { method: "POST", body: box.value });
    list.innerHTML = (await (await fetch("/results")).json()).map((name) => "<li><b>" + name + "</b>").join("");
  }</script>`;
const TYPING = { render: { steps: [{ fill: "#box", with: "{{ word }}" }, { click: "#go" }, { waitFor: "li" }] } };

describe("the run fails, and its advice gives each search its own results", () => {
  async function expectAdvice(crawl, pages) {
    const run = await project(crawl).run();
    expect([run.code, run.stderr]).toEqual([
      1,
      expect.stringMatching(/keeps a search in its session[^]*concurrency: 1/),
    ]);
    expect(found(await project({ ...crawl, ...ONE_AT_A_TIME }).ok())).toEqual(expected(pages));
  }

  test("where a form redirects to its results", async () => {
    let word;
    const site = await serve({
      "/search": ({ body }) => ((word = body.slice(2)), redirect("/results", 303, COOKIE)),
      "/results": () => listOf(word, 1),
    });
    await expectAdvice(crawlOf(site, { url: `${site.url}/search`, form: { q: "{{ word }}" } }), 1);
  });

  test("where the next page does not name the search", async () => {
    let word;
    const site = await serve({
      "/search": ({ query }) => listOf((word = query.q), 1, "/more?page=2"),
      "/more": ({ query }) => listOf(word, query.page, query.page < 3 && "/more?page=3"),
    });
    const crawl = crawlOf(site, {}, { paginate: "a" });
    await expectAdvice(crawl, 3);
    const start = WORDS.map((one) => `${site.url}/search?q=${one}`);
    expect((await project({ ...crawl, ...ONE_AT_A_TIME, start }).run()).stderr).toContain("a carry of its own");
  });

  test("where a row's link names only its place in the results", async () => {
    let word;
    const site = await serve({
      "/search": ({ query }) => (
        (word = query.q),
        page(
          range(2)
            .map((row) => `<a href=/row/${row}>${word}</a>`)
            .join(""),
        )
      ),
      "*": ({ path }) => page(`<h1>${word} 1.${path.slice(5)}</h1>`),
    });
    const pages = { list: { follow: { select: "a", to: "row" } }, row: { fields: { name: "h1" } } };
    await expectAdvice({ ...crawlOf(site), pages }, 1);
  });

  test("where the first searches find nothing", async () => {
    let word;
    const site = await serve({
      "/search": ({ query }) => ((word = query.q), redirect("/results", 302, COOKIE)),
      "/results": () => (WORDS.includes(word) ? listOf(word, 1) : page("<ul></ul><p>No results</p>")),
    });
    await expectAdvice(crawlOf(site, { for: { word: ["a", "b", "c", "d", "e", ...WORDS] } }), 1);
  });

  test("where a script asks for the results", async (context) => {
    need(context, "chromium");
    let word;
    const site = await serve({
      "/search": page(SCRIPT),
      "/choose": ({ body }) => ((word = body), {}),
      "/results": () => rowsOf(word, 1),
    });
    await expectAdvice(crawlOf(site, { url: `${site.url}/search` }, TYPING), 1);
  });
});

test("a limit that ends the run during the second search does not hide it", async () => {
  let word;
  const site = await serve({
    "/search": ({ query }) => ((word = query.q), redirect(`/results`, 302, COOKIE)),
    "/results": async () => {
      const isSecond = site.hits("/results") === 2;
      await until(() => site.paths().length > 3 && (!isSecond || run.output.stdout !== ""));
      return listOf(word, 1);
    },
  });
  const run = project({ ...crawlOf(site, { for: { word: WORDS.slice(0, 2) } }), limits: { items: 1 } }).start();
  expect(await run.done).toMatchObject({ code: 1, stderr: expect.stringContaining("keeps a search in its session") });
});

test("retry refuses a page that may show another search's results", async () => {
  let word;
  const site = await serve({
    "/search": ({ query }) => listOf((word = query.q), 1, "/more"),
    "/more": () => (word === "mug" ? reply(403) : listOf(word, 2)),
  });
  const shop = project({ ...crawlOf(site, {}, { paginate: "a" }), ...ONE_AT_A_TIME });
  expect((await shop.run()).code).toBe(1);
  expect(await shop.run(["retry"])).toMatchObject({ code: 2, stderr: expect.stringContaining("whole crawl again") });
});

describe("the run goes on", () => {
  test.for([
    ["is the same for all", () => listOf("all", 1)],
    ["is another each time", () => listOf(Math.random(), 1)],
  ])("where pages redirect to one that %s", async ([, results]) => {
    const site = await serve({ "/search": redirect("/results", 302, COOKIE), "/results": results });
    expect((await project(crawlOf(site)).ok()).items).toHaveLength(8);
  });

  test("where two searches find one page, which links back to the last of them", async () => {
    let word;
    const site = await serve({
      "/search": ({ query }) => ((word = query.q), page(`<a href=/both>${word}</a>`)),
      "/both": () => page(`<h1>Both</h1><a href=/search?q=${word}>Back</a>`),
    });
    const pages = {
      list: { follow: { select: "a", to: "row" } },
      row: { fields: { name: "h1" }, follow: { select: "a", to: "list" } },
    };
    const start = WORDS.map((one) => `${site.url}/search?q=${one}`);
    expect((await project({ start, pages }).ok()).items).toEqual([{ name: "Both" }]);
  });

  test("where a script's request depends on the session, but gives none of the items", async (context) => {
    need(context, "chromium");
    let word;
    const site = await serve({
      "/search": page(
        SCRIPT.replace('fetch("/results")', 'fetch("/recent").then(() => fetch("/results?q=" + box.value))'),
      ),
      "/choose": ({ body }) => ((word = body), {}),
      "/recent": () => rowsOf(word, 1),
      "/results": ({ query }) => rowsOf(query.q, 1),
    });
    expect(found(await project(crawlOf(site, { url: `${site.url}/search` }, TYPING)).ok())).toEqual(expected(1));
  });
});
