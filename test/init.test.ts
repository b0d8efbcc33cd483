// What `init` makes of the page layouts that mislead it most easily.
import { describe, expect, test } from "vitest";
import { project } from "./support/command.ts";
import { range, serve } from "./support/site.ts";

const repeat = (count, write) => range(count).map(write).join("");
const words = (word, count = 30) => `${word} is a word. `.repeat(count);
const STORY = repeat(5, (n) => `<p>${words(`Story${n}`)}</p>`);
const ONLY_THE_STORY = expect.stringMatching(/^Story1 .*Story5 is a word\.$/s);
const MENU = `<div>${repeat(12, (n) => `<a href=/c/${n}>Category number ${n}</a> `)}</div>`;

async function initAndRun(page) {
  const site = await serve({ "/": `<!doctype html><meta charset=utf-8>${page}` });
  const shop = project();
  const { stdout } = await shop.command(["init", `${site.url}/`]);
  shop.write("shop.yaml", stdout.replace(/^ +paginate:.*\n/m, ""));
  await shop.ok();
  const items = JSON.parse(JSON.stringify(shop.lines("out/crawl.jsonl")).replaceAll(site.url, ""));
  return { items, paginate: /paginate: "?(.*?)"?$/m.exec(stdout)?.[1] };
}

describe("an article is one item", () => {
  const comment = (n) =>
    `<div class=entry><h3><a href=/u/${n}>Reader ${n}</a></h3><span class=when>Day ${n}</span><p>${words(`Reply${n}`)}</div>`;
  const linkedData = { "@type": "NewsArticle", author: { name: "Ada" }, datePublished: "2026-03-04" };

  test.for([
    [
      "under the site's own h1",
      `<title>Green tea | Leaf</title><h1>Leaf</h1>${MENU}<h2>Green tea</h2><div id=story>${STORY}</div>`,
      {},
    ],
    [
      "with longer comments",
      `<h1>Green tea</h1><div class=story>${STORY}</div><div id=comments>${repeat(20, comment)}</div>`,
      {},
    ],
    ["in a wrapper named for its sidebar", `<h1>Green tea</h1>${MENU}<div class=with-sidebar>${STORY}</div>`, {}],
    [
      "in sections",
      `<title>Green tea</title><h1>Green tea<a href=#top>¶</a></h1><main>${repeat(5, (n) => `<section><p>${words(`Story${n}`)}</section>`)}</main>`,
      {},
    ],
    [
      "marked as such, before longer ones",
      `<h1>Green tea</h1><main><div itemprop=articleBody>${STORY}</div><div><p>${words("Other", 400)}</div></main>`,
      {},
    ],
    [
      "in boxes",
      `<h1>Green tea</h1><article>${repeat(5, (n) => `<div class=content><p>${words(`Story${n}`)}</div>`)}</article>`,
      {},
    ],
    [
      "with JSON-LD that lacks its text",
      `<script type=application/ld+json>${JSON.stringify(linkedData)}</script><h1>Green tea</h1><article>${STORY}</article>`,
      { author: "Ada", published: "2026-03-04" },
    ],
  ])("%s", async ([, page, more]) => {
    expect((await initAndRun(page)).items).toMatchObject([{ title: "Green tea", text: ONLY_THE_STORY, ...more }]);
  });
});

describe("a list gives an item a row", () => {
  const sections = (n, write) => repeat(6, (m) => write(`<a href=/${n}#${m}>Section ${n}.${m}</a>`));
  const chapter = { title: "Chapter 4", entries: range(6).map((m) => `Section 4.${m}`), url: "/4" };
  const modules = (n) =>
    `<tr class=letter><td>${n}<td><tr class=group-${n}><td><a href=/${n}>mod${n}</a><td>Does thing ${n}`;

  test.for([
    [
      "nested contents",
      `<ul>${repeat(4, (n) => `<li><a href=/${n}>Chapter ${n}</a><ul>${sections(n, (link) => `<li>${link}`)}</ul>`)}</ul>`,
      chapter,
    ],
    [
      "contents as terms",
      `<dl class=toc>${repeat(4, (n) => `<dt><a href=/${n}>Chapter ${n}</a><dd><dl>${sections(n, (link) => `<dt>${link}`)}</dl>`)}</dl>`,
      chapter,
    ],
    [
      "a glossary",
      `<dl>${repeat(4, (n) => `<dt>Term ${n}<dd>${words(`Sense${n}`)}`)}</dl>`,
      { term: "Term 4", description: words("Sense4").trim() },
    ],
    [
      "a table with spacers and no heads",
      `<table>${repeat(4, modules)}</table>`,
      { title: "mod4", column_2: "Does thing 4", url: "/4" },
    ],
    [
      "tables with the same heads",
      repeat(2, (t) => `<table><tr><th>City<th>People${repeat(2, (n) => `<tr><td>Town ${t}${n}<td>${t}${n}`)}</table>`),
      { city: "Town 22", people: 22 },
    ],
    [
      "posts with long excerpts and tags",
      repeat(
        4,
        (n) =>
          `<div><h2><a href=/${n}>Post ${n}</a></h2><p>${words(`Post${n}`)}</p><ul class=tags>${repeat(2, (m) => `<li><a href=/t/${m}>tag${n}${m}</a>`)}</ul></div>`,
      ),
      { title: "Post 4", description: words("Post4").trim(), tags: ["tag41", "tag42"], url: "/4" },
    ],
    [
      "quotations without links",
      repeat(
        4,
        (n) => `<div><span class=saying>${words(`Quote${n}`)}</span><small class=author>Poet ${n}</small></div>`,
      ),
      { saying: words("Quote4").trim(), author: "Poet 4" },
    ],
    [
      "cards without classes",
      repeat(
        4,
        (n) =>
          `<div><a href=/${n}><img src=/${n}.jpg></a><b>Pot ${n}</b><p>${words(`Clay${n}`, 8)}</p><i>$${n}.50</i></div>`,
      ),
      expect.objectContaining({ price: 4.5, url: "/4", image_urls: "/4.jpg" }),
    ],
  ])("%s", async ([, page, last]) => {
    const { items } = await initAndRun(page);
    expect([items.length, items.at(-1)]).toEqual([4, last]);
  });
});

test.for([
  ["<link rel=next href=/?page=2>", "link[rel=next]"],
  ['<a aria-label="Go to next page" href=/page/2><svg></svg></a>', expect.stringContaining("aria-label")],
  ["<link rel=next href=/chapter1>", undefined],
  ["<a href=/appendix>Next</a>", undefined],
])("the next page is more of the list, not the next chapter: %s", async ([link, paginate]) => {
  const contents = `<ul>${repeat(5, (n) => `<li><a href=/chapter${n}>The chapter numbered ${n}</a>`)}</ul>`;
  expect((await initAndRun(link + contents)).paginate).toEqual(paginate);
});
