// `type: markdown`, `type: lines` and `remove`. A CommonMark parser is the judge of what the Markdown says.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import * as fc from "fast-check";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { toMarkdown } from "../src/document/text/markdown.ts";
import { inside } from "../src/document/tree/nodes.ts";
import { parseHtml } from "../src/document/tree/parse.ts";
import { isUnseen, visibleText } from "../src/document/tree/text.ts";
import { read } from "./support/command.ts";

const BASE = "https://site.example/a/";
const parser = Object.assign(new MarkdownIt({ html: true, maxNesting: 200 }), { normalizeLink: (url) => url });
const bodyOf = (html) => inside(parseHtml(html).root).find(({ name }) => name === "body");
const markdownOf = (body) => toMarkdown(body, { resolve: (href) => URL.parse(href, BASE) });
const lettersOf = (element) => visibleText(element).replaceAll(/[\s\p{Cc}]/gu, "");

/** The addresses of the links that a reader can see, outside of code blocks. */
function linksOf(body) {
  const isShown = (element) =>
    element === body || (!isUnseen(element) && element.name !== "pre" && isShown(element.parent));
  const anchors = inside(body).filter((element) => element.name === "a" && isShown(element));
  const ownText = (anchor) => visibleText(anchor, undefined, ({ name }) => name === "pre" || name === "a");
  const urls = anchors
    .filter(ownText)
    .map((anchor) => URL.parse(anchor.attribute("href") ?? "about:", BASE)?.href ?? "");
  return new Set(urls.filter((url) => /^(https?|mailto):/.test(url)).map((url) => unescape(url)));
}

function expectToReadBack(html, name) {
  const body = bodyOf(html);
  const [text, links, markdown] = [lettersOf(body), linksOf(body), markdownOf(body)];
  const back = bodyOf(`<body>${parser.render(markdown)}`);
  expect(lettersOf(back), name ?? markdown).toBe(text);
  const found = linksOf(back);
  expect(
    [...links].filter((url) => !found.has(url)),
    name ?? markdown,
  ).toEqual([]);
  expect(
    [...found].filter((url) => !links.has(url)),
    name ?? markdown,
  ).toEqual([]);
}

test.for([
  ["<h2>Tea <em>time</em></h2><p>One<br>two", "## Tea *time*\n\nOne\\\ntwo"],
  ["<ol start=3><li>a<ul><li>b<li>c</ul><li>d</ol>", "3. a\n   - b\n   - c\n\n4. d"],
  ["<blockquote><p>a<p>b</blockquote>", "> a\n>\n> b"],
  ['<pre><code class="language-js">if (a)\n  b("```")</code></pre>', '````js\nif (a)\n  b("```")\n````'],
  [
    "<table><tr><th>A<th>B<th>C<tr><td colspan=2>x|y<td rowspan=2>z<tr><td>1<td>2</table>",
    "| A | B | C |\n| --- | --- | --- |\n| x\\|y |  | z |\n| 1 | 2 |  |",
  ],
  [
    '<a href=b>B</a> <img src="data:," data-src=/c.png alt=C> <a href="javascript:go()">D</a>',
    "[B](https://site.example/a/b) ![C](https://site.example/c.png) D",
  ],
  ["<p># 1 *not* &lt;b> [x](y)<p>---<p>1. no", "\\# 1 \\*not\\* \\<b> \\[x\\](y)\n\n\\---\n\n1\\. no"],
])("%s", ([html, markdown]) => expect(markdownOf(bodyOf(html))).toBe(markdown));

test("any markup reads back as its text and its links", async () => {
  const words = fc.constantFrom(
    ..."a|b c| |\n|é|字|*|**|_|`|``|~~|#|&gt;|&lt;b&gt;|&amp;|&amp;amp;|amp;|[|]|(x)|!|\\|-|+|1.|2)|=|:|---|.".split(
      "|",
    ),
    "|",
  );
  const tags = "p div b i s code em strong span h2 ul ol li blockquote pre table tr td th".split(" ");
  const { markup } = fc.letrec((tie) => ({
    markup: fc
      .array(fc.oneof({ maxDepth: 4 }, words, words, fc.constant("<br>"), tie("element"), tie("link")), {
        maxLength: 5,
      })
      .map((parts) => parts.join("")),
    element: fc.tuple(fc.constantFrom(...tags), tie("markup")).map(([tag, inner]) => `<${tag}>${inner}</${tag}>`),
    link: fc
      .tuple(fc.constantFrom("x", "y(1", "?a=1&amp;b_c=*", "z z"), tie("markup"))
      .map(([href, inner]) => `<a href="${href}">${inner}</a>`),
  }));
  await fc.assert(
    fc.property(markup, (html) => expectToReadBack(`<!doctype html><body>${html}`)),
    { seed: 19, numRuns: 3000 },
  );
});

test("real pages read back as their text and their links", (context) => {
  const data = process.env.RUNCRAWL_TEST_DATA;
  context.skip(!data, "RUNCRAWL_TEST_DATA names no folder of real pages");
  for (const name of readdirSync(join(data, "pages")).filter((file) => file.endsWith(".html.gz")))
    expectToReadBack(gunzipSync(readFileSync(join(data, "pages", name))).toString(), name);
});

test("however a page nests or spans, its Markdown stays in proportion", () => {
  for (const part of ["<ul><li>word", "<blockquote>word", "<table><tr><td colspan=1000 rowspan=900>a<td>b"]) {
    const html = part.repeat(900);
    expect(markdownOf(bodyOf(html)).length).toBeLessThan(6 * html.length);
  }
});

test("a field gives Markdown or lines, without what it removes", async () => {
  const page = "<main><h1>Tea</h1><p class=ad>Buy</p><p>Hot <b>water</b><br>Leaves<pre>a\n  b</pre></main>";
  const fields = Object.fromEntries(
    ["markdown", "lines", "text"].map((type) => [type, { select: "main", type, remove: [".ad", "h1"] }]),
  );
  expect(await read(page, fields)).toEqual({
    markdown: "Hot **water**\\\nLeaves\n\n```\na\n  b\n```",
    lines: "Hot water\nLeaves\na\n  b",
    text: "Hot water Leaves a b",
  });
});

test("markup in a JSON reply is read as markup", async () => {
  expect(await read({ body: "<p>a</p><p><i>b</i></p>" }, { body: { select: "$.body", type: "markdown" } })).toEqual({
    body: "a\n\n*b*",
  });
});
