import { load } from "cheerio";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { cheerioNodesOf } from "../src/document/tree/cheerio-nodes.ts";
import { compileCss } from "../src/document/selectors/css.ts";
import { findAll } from "../src/document/selectors/match.ts";
import { parseHtml } from "../src/document/tree/parse.ts";
import { compareTrees, markup } from "./support/trees.ts";

test("generated markup gets parse5's tree, most of it on the fast path", async () => {
  const results = (await fc.sample(markup, { numRuns: 8000 })).map((html) => ({ html, ...compareTrees(html) }));
  expect(results.filter((result) => result.wrong)).toEqual([]);
  expect(results.filter((result) => !result.fellBack).length).toBeGreaterThan(4000);
});

test("scripts and comments end where parse5 ends them", async () => {
  const piece = fc.constantFrom(..."<script>|</script>|<SCRIPT |</scripts|<!--|-->|--!>|<!|-|!|>|<|a| ".split("|"));
  const pages = await fc.sample(fc.array(piece, { maxLength: 14, size: "max" }), { numRuns: 20_000 });
  const results = pages.map((pieces) => compareTrees(`<p>${pieces.join("")}<i>`));
  expect(results.filter((result) => result.wrong)).toEqual([]);
  expect(results.filter((result) => !result.fellBack).length).toBeGreaterThan(10_000);
});

test.for([
  "<p>a<p>b<ul><li>c<li>d</ul>",
  "<table><tr><td>1<td><b>2<tr><th>3</table>",
  "<head><noscript><img src=a></noscript><meta a=b></head><body class=x>",
  "<svg viewBox='0 0 1 1'><title>t</title><use xlink:href=#a /></svg><template><p>x</template>",
  "<select><optgroup><option>a<option>b</select>\r\n<pre>\r\nx</pre>",
])("everyday repairs need no fallback: %s", (html) => {
  expect(compareTrees(html)).toEqual({ fellBack: undefined, wrong: undefined });
});

test.for(["<div>", "<a><table><i>"])("markup nested past the limit is refused: %s", (tag) => {
  expect(() => parseHtml(`${tag}${"<div>".repeat(200_000)}`)).toThrow("more than 4096 deep");
});

test("a search by name finds just those elements, among many names of a page's own", () => {
  const names = Array.from({ length: 100 }, (_, index) => `x-${index}`);
  const { root } = parseHtml(`${names.map((name) => `<${name}></${name}>`).join("")}<p><template><x-3></template>`);
  const found = (selector) => findAll(compileCss(selector).search, root).map(({ name }) => name);
  for (const name of names) expect(found(`p, ${name}, x-absent`)).toEqual([name, "p"]);
  expect(root.tree.between(0, root.tree.end, "x-35").map(({ name }) => name)).toEqual(["x-35"]);
});

test("page code's cheerio is the one that cheerio builds from the same markup", () => {
  const html = `<p class=a>x &amp; y<br><!--c--><script>a<b</script><template><i>t</i></template>
    <svg viewBox="0 0 1 1"><linearGradient/><foreignObject><img src=a></foreignObject></svg><table><td>1</table>`;
  const [ours, theirs] = [cheerioNodesOf(parseHtml(html).root), html].map((source) => load(source));
  const read = ($) => [
    $.html(),
    $("p").text(),
    $("svg").attr("viewBox"),
    $("br").next().prop("tagName"),
    $("td").clone().html(),
  ];
  expect(read(ours)).toEqual(read(theirs));
});
